"""What a reader should know before trusting a coefficient."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalstats.agreement.choices import LabelledRatings
from evalstats.agreement.coefficients.matrix import MISSING, LabelMatrix
from evalstats.agreement.estimation import Estimate, holds_sets
from evalstats.model.labels import is_number
from evalstats.model.notes import Note, counted, listed
from evalstats.stats.bootstrap import ENOUGH_ITEMS

_MOST_NUMBERS_AS_LABELS = 20
_ITEMS_FOR_FULL_COVERAGE = 50


@dataclass(frozen=True)
class StrayLabel:
    """A label that only one rater uses, or a word among numbers: often another's spelling."""

    label: str
    raters: tuple[str, ...]
    count: int


def stray_labels(labelled: LabelledRatings) -> list[StrayLabel]:
    """The labels to map or drop, commonest first."""
    table = labelled.table
    if holds_sets(table):
        return []
    codes, raters = table.codes[table.present], np.nonzero(table.present)[1]
    counts = np.bincount(codes, minlength=len(table.labels))
    used = np.zeros((len(table.labels), len(labelled.raters)), dtype=bool)
    used[codes, raters] = True
    numbers = np.array([is_number(label) for label in table.labels], dtype=bool)
    stray = used.sum(axis=1) == 1
    if numbers.sum() > _MOST_NUMBERS_AS_LABELS:
        stray &= ~numbers  # On a fine scale, most values are given only once.
    if counts[numbers].sum() > 0.8 * counts.sum() and len(set(labelled.fields)) == 1:
        stray |= ~numbers & (counts > 0)
    found = [
        StrayLabel(
            labelled.spelling[table.labels[code]],
            tuple(labelled.raters[rater] for rater in np.flatnonzero(used[code])),
            int(counts[code]),
        )
        for code in np.flatnonzero(stray)
    ]
    return sorted(found, key=lambda stray: -stray.count)


def label_notes(labelled: LabelledRatings, strays: list[StrayLabel]) -> Iterator[Note]:
    """Notes on the labels themselves."""
    if strays:
        named = [
            f"{stray.label!r} ({counted(stray.count, 'time')} by {listed(list(stray.raters))})"
            for stray in strays
        ]
        yield Note(
            "stray_labels",
            f"Some labels do not match the other raters': {listed(named)}. They count as "
            "disagreements until you map them to another label or drop them.",
        )
    if missing := {own: count for own, count in labelled.suspects.items() if own.left_out}:
        named = [
            f"{labelled.spelling[own.label]!r} ({counted(count, 'time')})"
            for own, count in missing.items()
        ]
        yield Note("no_rating", f"Read as no rating: {listed(named)}.")
    if labelled.dropped:
        yield Note("dropped_labels", f"You dropped {counted(labelled.dropped, 'rating')}.")


def coverage_notes(table: LabelMatrix) -> Iterator[Note]:
    """Notes on how many items the coefficients rest on."""
    given = table.present.sum(axis=1)
    items = table.comparable().items
    if items < ENOUGH_ITEMS:
        yield Note(
            "few_items",
            f"Only {counted(items, 'item')} can be compared. Below {ENOUGH_ITEMS}, the figures "
            "are rough and their intervals may be too narrow.",
        )
    elif items < _ITEMS_FOR_FULL_COVERAGE:
        yield Note(
            "narrow_intervals",
            f"Below {_ITEMS_FOR_FULL_COVERAGE} items, the intervals may be a little too narrow.",
        )
    if alone := int((given == 1).sum()):
        yield Note(
            "single_ratings", f"Left out: {counted(alone, 'rating')} with no other to compare with."
        )
    if partial := int(((given >= 2) & (given < table.codes.shape[1])).sum()):
        yield Note(
            "missing_ratings",
            f"Some rater's label is missing on {counted(partial, 'row')}. The coefficients of "
            "Scott, Fleiss, Gwet and Kendall use only the rows that everyone rated.",
        )


def paradox_notes(
    labelled: LabelledRatings, table: LabelMatrix, coefficients: dict[str, Estimate], main: str
) -> Iterator[Note]:
    """Explain a low coefficient beside high agreement, when one common label is the cause."""
    raw, value = coefficients["percent_agreement"].value, coefficients[main].value
    if raw is None or labelled.level != "nominal" or holds_sets(table):
        return
    table = table.comparable()
    counts = np.bincount(table.codes[table.codes != MISSING])
    share, label = counts.max() / counts.sum(), labelled.spelling[table.labels[counts.argmax()]]
    if raw >= 0.8 and share >= 0.8 and (value is None or value < 0.6):
        chance = float(((counts / counts.sum()) ** 2).sum())
        yield Note(
            "common_label",
            f"Raters agree {raw:.0%} of the time, but {share:.0%} of ratings are {label!r}, so "
            f"they would agree about {chance:.0%} of the time by chance. These items say little "
            "about how well they agree on any other label: rate more items that deserve one.",
        )
