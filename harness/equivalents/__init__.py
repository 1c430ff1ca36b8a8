"""Which convention a resizer follows, and which library calls give its results."""
