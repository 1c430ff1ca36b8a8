"""Finds the convention of a resizer that promises none, from its outputs."""
