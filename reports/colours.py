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
BANDS = {0: "#ffffff", 1: "#fff3c4", 4: "#fecc5c", 16: "#f57d2c", 64: "#c81e3a", 255: "#3b0a45"}
"""The one scale of every picture of a difference: the colour for up to so many levels of 255. The last has no end."""
BAND_NAMES = ["none", *(f"up to {levels}" for levels in list(BANDS)[1:-1]), "more"]
