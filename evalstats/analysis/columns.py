"""Access to columns other than the deciding scores, and binning of numeric ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalstats.model.run import KEYS, TEXTS, Run, column_of, numbers_of
from evalstats.stats.checks import Floats, Integers

_PROBE = 1_000
"""Records enough to tell whether two runs give their items the same numbers."""


def label_columns(run: Run) -> list[str]:
    """The columns of `run.records` other than its keys and long texts, such as a category."""
    return [column for column in run.records if column not in (*KEYS, *TEXTS)]


def labels_of(run: Run, name: str) -> pd.Series:
    """Like `column_of`, but a column of yes and no keeps the words that its table used."""
    words = next((role.words for role in run.reading.roles if role.name == name), ())
    if words and name not in run.records and name in run.metrics:
        spelling = {f"{number:g}": word for word, number in words}
        return column_of(run, name).replace(spelling)
    return column_of(run, name)


def written_cells(run: Run, name: str) -> pd.Series | None:
    """A table's column of words as it was written, with "" for a blank. None if it has no such."""
    if name in run.records:
        return run.records[name].fillna("")
    role = next((role for role in run.reading.roles if role.name == name), None)
    if role and name not in run.metrics:
        return pd.Series("", index=run.records.index, dtype="str")
    if role and run.metrics[name].kind == "pass_fail":
        spelling = {1.0: "1", 0.0: "0"} | {number: word for word, number in role.words}
        return numbers_of(run, name).map(spelling).astype("str").fillna("")
    return None


def by_rarity(cells: Sequence[pd.Series]) -> list[str]:
    """The values of a column in several runs, the rarest first and a blank last."""
    counts = pd.concat(cells).value_counts()
    return sorted(counts.index, key=lambda value: (not value, counts[value], value))


def item_attributes(*runs: Run, any_metric: bool = False) -> list[str]:
    """The metrics that describe the item, such as an age: they vary, but not between the runs.

    Grouping by a run's own score would show only regression to the mean. Without
    `any_metric`, those that decide a comparison are left out too.
    """
    first = runs[0]
    names = [
        name
        for name, metric in first.metrics.items()
        if metric.resource or not metric.default or (any_metric and metric.purpose == "unknown")
        if all(name in run.metrics for run in runs)
    ]
    if not names:
        return []
    probed = pa.array(first.records["item"].head(_PROBE))
    some = [np.array(pc.is_in(pa.array(run.records["item"]), probed)) for run in runs]
    keys = pd.concat(
        run.records.loc[lines, ["task", "item"]] for run, lines in zip(runs, some, strict=True)
    )
    items = keys.groupby(["task", "item"]).ngroup().to_numpy()

    def is_steady(name: str) -> bool:
        parts = zip(runs, some, strict=True)
        numbers = np.concatenate([numbers_of(run, name).to_numpy()[lines] for run, lines in parts])
        lowest, highest = np.full((2, len(items)), np.nan)
        np.fmin.at(lowest, items, numbers)
        np.fmax.at(highest, items, numbers)
        return bool((lowest == highest).any() and not (lowest < highest).any())

    return [name for name in names if is_steady(name) and numbers_of(first, name).nunique() > 1]


BANDS = 4
FEW_VALUES = 12
"""Up to this many different numbers read better one by one: grades, levels, months."""

_NUMBER = r"[+-]?(\d{1,15}\.?\d*|\.\d+)([eE][+-]?\d{1,2})?"


def measurements(texts: pd.Series) -> Floats | None:
    """Parse a continuous column, NaN where blank. None if it has text or few distinct values."""
    texts = texts.mask(texts == "")
    known = texts.dropna()
    if not all(some.str.fullmatch(_NUMBER).all() for some in (known.head(50), known)):
        return None
    numbers = texts.astype("float64[pyarrow]").to_numpy("float64", na_value=np.nan)
    return numbers if known.nunique() > FEW_VALUES else None


def to_bands(numbers: Floats) -> tuple[Integers, list[str]]:
    """Bin numbers. Return each one's band (−1 for NaN), and the bands' names from low to high.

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
    ends = _distinct_labels(np.union1d(lows, highs))
    return labels, [
        ends[low] if low == high else f"{ends[low]} to {ends[high]}"
        for low, high in zip(lows, highs, strict=True)
    ]


def _distinct_labels(numbers: Floats) -> dict[float, str]:
    """The numbers in three digits, or as many more as tell them apart. Whole parts stay whole."""
    for digits in range(3, 18):
        written = {number: _format_number(number, digits) for number in numbers}
        if len(set(written.values())) == len(numbers):
            break
    return written


def _format_number(number: float, digits: int) -> str:
    digits = max(digits, len(f"{abs(number):.0f}"))
    text = np.format_float_positional(number, digits, fractional=False, trim="-")
    return text.replace("-", "−")
