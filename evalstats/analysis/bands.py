"""Numbers in a few bands of about equal counts, for slicing and filtering."""

import numpy as np
import pandas as pd

from evalstats.stats.checks import Floats, Integers

BANDS = 4
FEW_VALUES = 12
"""Up to this many different numbers read better one by one: grades, levels, months."""

_NUMBER = r"[+-]?(\d{1,15}\.?\d*|\.\d+)([eE][+-]?\d{1,2})?"


def measurements(texts: pd.Series) -> Floats | None:
    """A column as numbers, NaN where blank. None unless it is all numbers, and many different."""
    texts = texts.mask(texts == "")
    known = texts.dropna()
    if not all(some.str.fullmatch(_NUMBER).all() for some in (known.head(50), known)):
        return None
    numbers = texts.astype("float64[pyarrow]").to_numpy("float64", na_value=np.nan)
    return numbers if known.nunique() > FEW_VALUES else None


def banded(numbers: Floats) -> tuple[Integers, list[str]]:
    """Each number's band (−1 for NaN), and the bands' names from the lowest up.

    Bands are cut at quartiles and never between equal numbers, and each of a few different numbers
    is its own band. A name gives the least and the greatest number in its band.
    """
    known = ~np.isnan(numbers)
    ordered = np.sort(numbers[known])
    labels = np.full(len(numbers), -1)
    if not len(ordered):
        return labels, []
    quartiles = ordered[len(ordered) * np.arange(BANDS) // BANDS]
    # A number that fills a quarter or more is a band of its own.
    crowded = quartiles[1:][quartiles[1:] == quartiles[:-1]]
    after = np.searchsorted(ordered, crowded, side="right")
    lows = np.union1d(quartiles, ordered[after[after < len(ordered)]])
    if len(distinct := pd.unique(ordered)) <= FEW_VALUES:
        lows = distinct
    highs = ordered[np.append(np.searchsorted(ordered, lows[1:]), len(ordered)) - 1]
    labels[known] = np.searchsorted(lows, numbers[known], side="right") - 1
    ends = _distinctly(np.union1d(lows, highs))
    return labels, [
        ends[low] if low == high else f"{ends[low]} to {ends[high]}"
        for low, high in zip(lows, highs, strict=True)
    ]


def _distinctly(numbers: Floats) -> dict[float, str]:
    """The numbers in three digits, or as many more as tell them apart. Whole parts stay whole."""
    for digits in range(3, 18):
        written = {number: _written(number, digits) for number in numbers}
        if len(set(written.values())) == len(numbers):
            break
    return written


def _written(number: float, digits: int) -> str:
    digits = max(digits, len(f"{abs(number):.0f}"))
    text = np.format_float_positional(number, digits, fractional=False, trim="-")
    return text.replace("-", "−")
