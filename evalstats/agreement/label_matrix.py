"""Ratings as an array of small integers."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalstats.model.labels import Label, Path, canonical, sort_key, split_fields
from evalstats.stats.checks import Integers

MISSING = -1

RatingRows = Iterable[Sequence[Any]]
"""Items × raters, with None for a missing rating."""


@dataclass(frozen=True, eq=False)
class LabelMatrix:
    """A row for each thing rated, which is an item or one part of it, and a column a rater."""

    codes: Integers
    """Positions in `labels`, or `MISSING`."""
    labels: tuple[Label, ...]
    clusters: Integers
    """Rows with the same number are resampled together."""
    parts: Integers
    """Which part of its cluster each row is, such as the field of a structured output."""
    declared: bool = False
    """Whether the labels and their order were given rather than observed."""

    @classmethod
    def of(cls, rows: list[list[Any]], categories: Iterable[Any] | None = None) -> Self:
        """Number the labels of independent rows, in the order of `categories` or else sorted."""
        cells = [canonical(rating) for row in rows for rating in row]
        seen = {cell for cell in cells if cell is not None}
        labels = (
            sorted(seen, key=sort_key) if categories is None else _category_labels(categories, seen)
        )
        position = {None: MISSING} | {label: code for code, label in enumerate(labels)}
        codes = np.array([position[cell] for cell in cells], dtype=np.int64)
        return cls(
            codes.reshape(len(rows), len(rows[0]) if rows else 2),
            tuple(labels),
            clusters=np.arange(len(rows)),
            parts=np.zeros(len(rows), dtype=np.int64),
            declared=categories is not None,
        )

    @property
    def present(self) -> NDArray[np.bool_]:
        """Where there is a rating."""
        return self.codes != MISSING

    @property
    def items(self) -> int:
        """How many independent items the rows come from."""
        return len(np.unique(self.clusters))

    def raters(self, columns: Sequence[int]) -> Self:
        """Only these columns."""
        return replace(self, codes=self.codes[:, list(columns)])

    def where(self, rows: NDArray[np.bool_]) -> Self:
        """Only these rows, and only their labels unless the labels were declared."""
        codes, labels = self.codes[rows], self.labels
        if not self.declared:
            used = np.unique(codes[codes != MISSING])
            codes = np.where(codes == MISSING, MISSING, np.searchsorted(used, codes))
            labels = tuple(labels[code] for code in used.tolist())
        return type(self)(codes, labels, self.clusters[rows], self.parts[rows], self.declared)

    def comparable(self) -> Self:
        """Only the rows with at least two ratings."""
        return self.where(self.present.sum(axis=1) >= 2)

    def complete(self) -> Self:
        """Only the rows that every rater rated."""
        return self.where(self.present.sum(axis=1) == self.codes.shape[1])


def as_rows(ratings: RatingRows, name: str = "ratings") -> list[list[Any]]:
    """The ratings as lists, provided that each item has a place for each of two raters or more."""
    given = list(np.asarray(ratings).tolist() if hasattr(ratings, "__array__") else ratings)
    if not all(isinstance(row, list | tuple | np.ndarray) for row in given):
        raise ValueError(f"{name} must have a list for each item, with one rating a rater.")
    widths = sorted({len(row) for row in given})
    if len(widths) > 1:
        raise ValueError(
            f"{name} has items with {widths[0]} and with {widths[-1]} raters. "
            "Use None for a missing rating."
        )
    if widths and widths[0] < 2:
        raise ValueError(f"Agreement needs at least two raters; {name} has {widths[0]}.")
    return [list(row) for row in given]


def tabulate(
    rows: list[list[Any]],
    categories: Iterable[Any] | None = None,
    clusters: Iterable[Hashable] | None = None,
) -> LabelMatrix:
    """The table of these items, in which the fields of a structured output share a cluster."""
    groups = np.arange(len(rows)) if clusters is None else factorize(clusters)
    if len(groups) != len(rows):
        raise ValueError(f"clusters has {len(groups)} labels for {len(rows)} items.")
    items: list[int] = []
    paths: list[Path] = []
    flat: list[list[Any]] = []
    for item, row in enumerate(rows):
        fields = split_fields(row)
        items += [item] * len(fields)
        paths += fields
        flat += fields.values()
    return replace(LabelMatrix.of(flat, categories), clusters=groups[items], parts=factorize(paths))


def factorize(names: Iterable[Hashable]) -> Integers:
    """A number for each name, from zero in order of first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.int64)


def rating_pairs(present: NDArray[np.bool_]) -> tuple[Integers, Integers, Integers]:
    """Every two ratings of one row: the row, the earlier rater and the later rater."""
    counts = present.sum(axis=1)
    # Packing each row to the left keeps the work small when a crowd rates a few items each.
    packed = np.argsort(~present, axis=1, kind="stable")
    first, second = np.triu_indices(counts.max(initial=0), k=1)
    row, pair = np.nonzero(second < counts[:, None])
    return row, packed[row, first[pair]], packed[row, second[pair]]


def _category_labels(categories: Iterable[Any], seen: set[Label]) -> list[Label]:
    """The categories as canonical labels, provided that they are distinct and hold all seen."""
    given = list(map(canonical, categories))
    labels = [label for label in dict.fromkeys(given) if label is not None]
    if len(labels) != len(given):
        raise ValueError(f"categories must name each label once and hold no blank, not {given}.")
    if unknown := sorted(seen.difference(labels), key=sort_key):
        raise ValueError(f"The rating {unknown[0]!r} is not among the categories {labels}.")
    return labels
