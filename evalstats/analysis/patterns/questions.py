"""Subgroups in which the losses concentrate: values of a column, or lengths of question.

Hard questions break more often even between equal runs, but they are fixed as often. So broken
items are set against fixed ones. Only where next to none was fixed, which shows that chance
breaks next to none, are they set against all that could break.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.columns import FEW_VALUES, measurements, to_bands
from evalstats.analysis.patterns.pattern import FEWEST, NEARLY_ALL, Trait, is_associated, quoted
from evalstats.analysis.patterns.records import other_columns
from evalstats.analysis.slices import MOST_SLICES
from evalstats.stats.checks import Floats
from evalstats.stats.exact import heads_at_least

_NEXT_TO_NONE = 0.02
"""Fixed items for each broken one."""
_LOSS_ALPHA = 0.05

_Group = tuple[Trait, np.ndarray]


@dataclass(frozen=True, eq=False)
class Subgroup:
    """A group of questions with more than its share of the broken items."""

    trait: Trait
    having: np.ndarray
    excess: float
    """How many more broken items it has than its share."""
    contrast: str


def subgroups(attempts: AttemptPairs, numbers: Sequence[str], alpha: float) -> Iterator[Subgroup]:
    """For each column, the group of questions with the greatest excess of broken items, if any.

    `numbers` are the metrics that describe the item.
    """
    broken, fixed = attempts.broken, attempts.fixed
    noiseless = fixed.sum() < max(FEWEST, _NEXT_TO_NONE * broken.sum())
    others = attempts.could_break & ~broken if noiseless else fixed
    tested, moved = (_one_per_cluster(attempts, broken | compared) for compared in (others, fixed))
    columns = [
        [(trait, having) for trait, having in groups if (having & moved).sum() >= FEWEST]
        for groups in _groups(attempts, numbers)
    ]
    alpha /= max(1, sum(map(len, columns)))
    for groups in columns:
        candidates = [
            Subgroup(
                trait,
                having,
                (having & broken).sum() - having[others].mean() * broken.sum(),
                f", against {(having & others).sum():,} of the {others.sum():,} that"
                f" {'did not get worse' if noiseless else 'got better'}",
            )
            for trait, having in groups
            if _has_net_loss(broken[having & moved], alpha if noiseless else _LOSS_ALPHA)
            and is_associated(having, broken, tested, alpha)
        ]
        if candidates:
            yield max(candidates, key=lambda subgroup: subgroup.excess)


def _has_net_loss(broken: np.ndarray, alpha: float) -> bool:
    """Sign test on a group's items that moved. A group that only gained less holds no loss."""
    return heads_at_least(int(broken.sum()), len(broken)) <= alpha


def _one_per_cluster(attempts: AttemptPairs, items: np.ndarray) -> np.ndarray:
    if attempts.cluster is None:
        return items
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(items))
    first = np.unique(attempts.cluster[shuffled], return_index=True)[1]
    return np.isin(np.arange(len(items)), shuffled[first])


def _groups(attempts: AttemptPairs, numbers: Sequence[str]) -> Iterator[Iterator[_Group]]:
    for column in (*other_columns(attempts), *numbers):
        before, after = attempts.texts(column)
        same = before == after
        if same.mean() >= NEARLY_ALL:  # Otherwise it describes the attempt.
            yield _value_groups(column, before.where(same, ""))
    for column in ("input", "prompt"):
        lengths = np.maximum(
            *(side_texts.str.len().to_numpy(float) for side_texts in attempts.texts(column))
        )
        if lengths.any():
            yield _question_lengths(np.where(lengths > 0, lengths, np.nan))
            return


def _value_groups(column: str, texts: pd.Series) -> Iterator[_Group]:
    """A few numbers may be levels or codes, so both their spans and their values are tried."""
    if (numbers := measurements(texts)) is not None:
        yield from _range_groups(column, numbers)
        return
    codes, values = pd.factorize(texts.mask(texts == ""), sort=True)
    for code, value in enumerate(values if len(values) <= MOST_SLICES else ()):
        quoting = f"have {column} {quoted(value, 40)}"
        yield Trait("column", f"have a certain {column}", quoting), codes == code
    if 2 < len(values) <= FEW_VALUES:
        levels = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
        if np.isfinite(levels).all():
            yield from _range_groups(column, np.where(codes < 0, np.nan, levels[codes]))


def _range_groups(column: str, numbers: Floats) -> Iterator[_Group]:
    for _, span, having in _spans(numbers):
        yield Trait("column", f"have {column} {span}"), having


def _question_lengths(lengths: Floats) -> Iterator[_Group]:
    for high, span, having in _spans(lengths):
        size = "long" if high else "short"
        predicate = f"have a {size} question, of {span} characters"
        yield Trait("question_length", predicate), having


def _spans(numbers: Floats) -> Iterator[tuple[bool, str, np.ndarray]]:
    """The items on either side of each cut between bands, and whether that is the higher side."""
    labels, names = to_bands(numbers)
    for cut in range(1, len(names)):
        yield True, f"{names[cut].split()[0]} or more", labels >= cut
        yield False, f"{names[cut - 1].split()[-1]} or less", (labels >= 0) & (labels < cut)
