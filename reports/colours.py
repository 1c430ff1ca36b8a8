"""A colour for each verdict, from Okabe and Ito's palette for colour-blind readers. Worse is darker or warmer."""

COLOURS = {
    "exact": "#ffffff",
    "rounding": "#cfe8f7",
    "tie": "#f0e442",
    "border": "#009e73",
    "convention": "#0072b2",
    "known": "#e69f00",
    "bug": "#a83c00",
    "unsupported": "#dddddd",
    "error": "#000000",
}
DARK = ("convention", "bug", "error")
"""Text on these is white."""
