"""Notes on a row: missing scores, the design, and reasons to distrust its interval."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalstats.analysis.evidence import Evidence
from evalstats.analysis.scores import RowScores
from evalstats.model.notes import Note, counted
from evalstats.model.settings import Settings
from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.summary import skewness

NEAR_CEILING = 0.9
"""From this share of the best score, the gap left is too small for a normalized gain."""
_ITEMS_PER_SQUARED_SKEW = 25
"""Cochran's rule for when a mean is near enough to normal."""
_HEAVY_SKEW = 2
"""The skewness of an exponential distribution. Only a longer tail is worth a warning."""
_NARROW = 1.5
"""An interval that a rare collapse would widen this many times can miss one too often."""


def gap_notes(rows: Sequence[RowScores], settings: Settings) -> Iterator[Note]:
    """The items of these rows that have no score, or that only one run has."""
    if not (rows := [row for row in rows if not row.is_complete]):
        return
    treatment = "counted at the worst score" if settings.unscored == "worst" else "left out"
    for side, name in enumerate(("baseline", "candidate")):
        observed = [row.sides[side] for row in rows]
        if items := _count_items(rows, [run.present & (run.repeats == 0) for run in observed]):
            yield Note(
                "unscored", f"{counted(items, 'item')} without a score in the {name}, {treatment}."
            )
        partly = [
            (np.bincount(run.item[~run.is_scored], minlength=run.size) > 0) & (run.repeats > 0)
            for run in observed
        ]
        if items := _count_items(rows, partly):
            text = (
                f"{counted(items, 'item')} with some unscored repeats in the {name}; those repeats"
                f" are {treatment}."
            )
            yield Note("unscored", text)
    if items := _count_items(rows, [row.lost for row in rows]):
        yield Note(
            "missing_items", f"{counted(items, 'item')} missing from the candidate, {treatment}."
        )
    if items := _count_items(rows, [row.dropped > 0 for row in rows]):
        yield Note(
            "missing_items",
            f"{counted(items, 'item')} with repeats missing from the candidate; those repeats are"
            f" {treatment}.",
        )
    added = [
        row.candidate.present & ~row.baseline.present & (row.design == "paired") for row in rows
    ]
    if items := _count_items(rows, added):
        yield Note(
            "missing_items", f"{counted(items, 'item')} missing from the baseline, left out."
        )


def design_notes(scores: RowScores) -> Iterator[Note]:
    """How a row's items relate to each other."""
    if scores.is_empty or scores.is_summary:
        return
    if scores.single_item:
        yield Note(
            "unpaired",
            "There is one item, so its repeats are compared. The result is about that item only.",
        )
    elif scores.design == "unpaired":
        yield Note(
            "unpaired",
            "Too few items could be matched between the runs, so they are compared as two groups.",
        )
    if scores.repeated:
        before, after = (
            side.repeats[mask] for side, mask in zip(scores.sides, scores.compared, strict=True)
        )
        yield Note(
            "repeats", "Repeats of an item are averaged first; they do not count as more items."
        )
        if np.ptp(np.concatenate([before, after])):
            text = (
                f"Repeats for each item: {_count_range(before)} in the baseline,"
                f" {_count_range(after)} in the candidate."
            )
            unfair = scores.design == "paired" and (before != after).any()
            yield Note(
                "unequal_repeats", f"{text} This can fool the sign test." if unfair else text
            )


def interval_notes(scores: RowScores, evidence: Evidence) -> Iterator[Note]:
    """The chief reason, if any, that a row's interval may miss more often than it says."""
    if scores.is_empty or scores.is_summary:
        return
    units = min(len(sample) for sample in scores.samples)
    noun = "cluster" if scores.clustered else "repeat" if scores.single_item else "item"
    interval, cautious = evidence.interval, evidence.cautious
    if units < ENOUGH_ITEMS:
        yield Note(
            "few_items", f"Only {counted(units, noun)}: a rare but large change could go unseen."
        )
    elif _is_skewed(scores):
        yield Note(
            "skewed",
            f"A few extreme {noun}s weigh heavily on the mean, so the interval may be too narrow.",
        )
    elif interval and cautious and cautious.half_width > _NARROW * interval.half_width:
        # By the rule of three, a rate of 3 in n goes unseen one time in twenty.
        yield Note(
            "rare_changes",
            f"The interval assumes that no {noun} changes far more than these did. A collapse in"
            f" fewer than 1 {noun} in {units // 3:,} could go unseen.",
        )


def _is_skewed(scores: RowScores) -> bool:
    """Whether scores without bounds, or their changes, have too long a tail for so few units.

    With bounds, the cautious interval already allows for the longest tail that there can be.
    """
    if scores.scale.bounds is not None:
        return False
    samples = [*scores.samples, scores.differences] if scores.design == "paired" else scores.samples
    return any(
        abs(skew := skewness(sample.units)) > _HEAVY_SKEW
        and len(sample) < _ITEMS_PER_SQUARED_SKEW * skew**2
        for sample in samples
    )


def _count_items(rows: Sequence[RowScores], masks: Sequence[np.ndarray]) -> int:
    """How many items the masks pick, counting an item once however many metrics it has."""
    picked = [row.items[mask] for row, mask in zip(rows, masks, strict=True)]
    return len(pd.unique(np.concatenate(picked)))


def _count_range(repeats: np.ndarray) -> str:
    """ "3", or "1 to 8" if the items have different numbers of repeats."""
    return f"{repeats.min()} to {repeats.max()}" if np.ptp(repeats) else str(repeats[0])
