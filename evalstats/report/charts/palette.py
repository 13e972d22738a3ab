"""Every colour that a chart uses, and its counterpart on a dark ground."""

INK = "#1b2330"
MUTED = "#5b6678"
GREY = "#8590a2"
FAINT = "#c3cad6"
BAD = "#c23d12"
GOOD = "#0a67b5"
UNSURE = "#8f6200"

PAPER = "#ffffff"
STRIPE = "#f3f5f9"
HIGHLIGHT = "#eaf2fc"
GOOD_SIDE = "#d5e6f8"
BAND = "#e3e8f0"
GRID = "#dde2ea"

BASELINE = "#b4bcc9"
OTHER_RUNS = ("#e69f00", "#882255", "#56b4e9", "#7a5c3e", "#ddcc77", "#cc6677", "#d55e00")
"""Chosen to stay apart, also from `GOOD` and `BASELINE`, in each kind of colour blindness."""

_ON_DARK = {
    PAPER: "#12161f",
    STRIPE: "#1c222e",
    HIGHLIGHT: "#1b2b44",
    BAND: "#28303f",
    GRID: "#333c4b",
    INK: "#f2f4f8",
    MUTED: "#a9b3c2",
    FAINT: "#4d5768",
    BAD: "#ff8f66",
    GOOD: "#4d9fec",
    UNSURE: "#e8c15a",
    GOOD_SIDE: "#1f3a5c",
    BASELINE: "#667080",
    "#56b4e9": "#6fd0c0",
    "#cc6677": "#e07b54",
}


def on_ground(colour: str, *, dark: bool) -> str:
    """Return a colour as it is on the chosen ground. One without a counterpart stays as it is."""
    return _ON_DARK.get(colour, colour) if dark else colour
