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
GOOD_SIDE = "#d5e6f8"
BAND = "#e3e8f0"
GRID = "#dde2ea"

BASELINE = "#b4bcc9"
OTHER_RUNS = ("#e69f00", "#882255", "#56b4e9", "#7a5c3e", "#ddcc77", "#cc6677", "#d55e00")
"""Chosen to stay apart, also from `GOOD` and `BASELINE`, in each kind of colour blindness."""

_ON_DARK = {
    PAPER: "#12161f",
    STRIPE: "#1c222e",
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


_TINT = 0x1A
"""The opacity of a highlight, out of 255."""


def tint(colour: str) -> str:
    """Return a colour as a highlight: nearly transparent, so that it suits either ground."""
    return f"{colour}{_TINT:02x}"


def on_ground(colour: str, *, dark: bool) -> str:
    """Return a colour as it is on the chosen ground, and opaque. Most have a dark counterpart."""
    if len(colour) > len(PAPER):
        ink, ground = (bytes.fromhex(on_ground(c, dark=dark)[1:]) for c in (colour[:-2], PAPER))
        share = _TINT / 255 * (2 if dark else 1)
        mixed = (round(share * a + (1 - share) * b) for a, b in zip(ink, ground, strict=True))
        return f"#{bytes(mixed).hex()}"
    return _ON_DARK.get(colour, colour) if dark else colour
