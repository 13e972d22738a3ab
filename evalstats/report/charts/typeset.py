"""Measure and wrap text in Arial, so that a chart can be laid out without a browser."""

import re
import unicodedata
from functools import cache

from evalstats.literal import one_line

FONT = "Arial, 'Liberation Sans', Helvetica, sans-serif"
LEADING = 1.25
"""The height of a line, for the size of its type."""

# Advance widths in ems, rounded up so that an estimate errs towards more room.
_WIDTHS = {
    "ijl'|’": 0.23,
    " ftI.,:;!/\\[]": 0.28,
    'r()-{}“”"*': 0.36,
    "cksvxyzJ": 0.5,
    "abdeghnopquL_#$?–0123456789": 0.56,
    "+−=<>FTZ": 0.61,
    "ABEKPSVXY&": 0.67,
    "CDGHNOQRUw": 0.78,
    "mM%": 0.89,
    "W@—…←→": 1.02,
}
_WIDTH = {character: width for characters, width in _WIDTHS.items() for character in characters}


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """Estimate the width of one line of text, in pixels."""
    return sum(map(_character_width, text)) * size * (1.1 if bold else 1)


def wrap(
    text: str, width: float, size: float, *, bold: bool = False, most: int = 99, prose: bool = False
) -> list[str]:
    """Break a text into at most so many lines. What does not fit is cut from its middle.

    Long names tend to differ at their ends, so both ends are kept. In `prose`, a name that fits
    a line is not broken at its hyphens.
    """
    text = one_line(text[:2000])
    if text_width(text, size, bold=bold) <= width:
        return [text]
    lines = [""]
    words = re.findall(r"[^ ]+ ?", text)
    unbroken = prose and all(text_width(word, size, bold=bold) <= width for word in words)
    for piece in words if unbroken else re.findall(r"[^ _/-]*[_/-]+ ?|[^ ]+ ?", text):
        fits = text_width(piece.rstrip(), size, bold=bold) <= width
        for part in [piece] if fits else piece:
            if lines[-1] and text_width(lines[-1] + part.rstrip(), size, bold=bold) > width:
                lines.append("")
            lines[-1] += part
    if len(lines) > most:
        end = "".join(lines[most - 1 :])[-int(width / size * 4) :]
        while end and text_width(f"…{end}", size, bold=bold) > width:
            end = end[1:]
        lines = [*lines[: most - 1], f"…{end}"]
    return [line.rstrip() for line in lines]


def wrap_evenly(title: str, width: float, size: float) -> list[str]:
    """Wrap a bold title evenly, so that its last line is not a stray word."""
    fewest = len(wrap(title, width, size, bold=True, prose=True))
    shares = (0.6, 0.7, 0.8, 0.9, 1)
    trials = (wrap(title, width * share, size, bold=True, prose=True) for share in shares)
    return next(lines for lines in trials if len(lines) == fewest)


@cache
def _character_width(character: str) -> float:
    if character in _WIDTH:
        return _WIDTH[character]
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if unicodedata.category(character) == "So" else 1.0
    return 0.78 if character.isupper() else 0.62
