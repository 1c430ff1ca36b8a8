"""Pins: a resizer's behaviour, recorded so that a later run can say what changed. docs/pins.md has the design."""
