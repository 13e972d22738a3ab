"""Where two raters differ, down to the items."""

from dataclasses import dataclass

import numpy as np

from evalstats.agreement.choices import LabelledRatings
from evalstats.agreement.coefficients.matrix import LabelMatrix
from evalstats.stats.checks import Integers

_MOST_LABELS = 12
_RANGES = 8


@dataclass(frozen=True)
class Confusion:
    """A row for each label of the first rater, and a column for each of the second's."""

    first: str
    second: str
    labels: tuple[str, ...]
    lines: tuple[tuple[tuple[int, ...], ...], ...]
    """Each cell's lines of the ratings, for `Ratings.line`."""

    @property
    def counts(self) -> list[list[int]]:
        """How many ratings each cell holds."""
        return [[len(cell) for cell in row] for row in self.lines]


def confusion(
    labelled: LabelledRatings, first: str, second: str, field: str | None = None
) -> Confusion:
    """Cross two raters' labels. Many numbers are grouped in ranges, and rare labels as others."""
    table = labelled.of(first, second)
    rows = table.present.sum(axis=1) == 2
    if field is not None:
        rows &= np.array(labelled.fields) == field
    table = table.where(rows)
    group, names = _groups(table, labelled)
    lines, cells = np.array(labelled.lines)[rows], group[table.codes]
    span = range(len(names))
    held = ((tuple(lines[(cells == (a, b)).all(axis=1)].tolist()) for b in span) for a in span)
    return Confusion(first, second, tuple(names), tuple(map(tuple, held)))


def _groups(table: LabelMatrix, labelled: LabelledRatings) -> tuple[Integers, list[str]]:
    """Each label's group, and the groups' names."""
    names = [labelled.spelling[label] for label in table.labels]
    if len(names) <= _MOST_LABELS:
        return np.arange(len(names)), names
    if labelled.level != "nominal":
        runs = np.array_split(np.arange(len(names)), _RANGES)
        group = np.repeat(np.arange(_RANGES), [len(run) for run in runs])
        ends = [dict.fromkeys(_short(names[code]) for code in run[[0, -1]]) for run in runs]
        return group, [" to ".join(end) for end in ends]
    common = np.sort(
        np.argsort(-np.bincount(table.codes.ravel()), kind="stable")[: _MOST_LABELS - 1]
    )
    group = np.full(len(names), len(common))
    group[common] = np.arange(len(common))
    return group, [*(names[code] for code in common), f"{len(names) - len(common):,} other labels"]


def _short(name: str) -> str:
    try:
        return f"{float(name):g}"
    except ValueError:
        return name
