"""Labels that may stand for no rating, such as "skipped" or −1, told by how they are used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.agreement.coefficients.estimators import Level
from evalstats.agreement.coefficients.matrix import MISSING, LabelMatrix, rating_pairs
from evalstats.agreement.levels import CLEAR_Z, guess_level, near_miss_z
from evalstats.model.assumption import Doubt
from evalstats.model.labels import Label, is_number
from evalstats.stats.checks import Floats

_BLANK = re.compile(r"#?n[/.]?a\.?|<na>|null|[-–—?._]+")
"""How spreadsheets and programs write an empty cell."""
_MOST_LABELS = 20
"""Among more labels than this, many are too rare for raters ever to share."""
_UNSHARED, _HARDEST = 1 / 4, 1 / 2
"""Shares of all labels' kappa. Below the first, a label's own kappa says that it is unshared. The
second is about that of a scale's middle, the hardest real label to agree on."""
_RARE = 0.2
"""Raters seldom skip more than this share, so a commoner label needs clear evidence."""
_FEWEST_EXPECTED_MATCHES = 2.5
"""Where a real label would have been matched this often, never matching is worth a question."""
_TOP_OF_SCALE = 10


@dataclass(frozen=True)
class SuspectLabel:
    """A label that is read as no rating, or that perhaps should be."""

    label: Label
    left_out: bool
    doubt: Doubt | None
    """None when the values settle it."""
    number: float | None = None
    """The step of the scale that it may stand for instead."""


def suspect_labels(table: LabelMatrix, level: Level | None) -> Iterator[SuspectLabel]:
    """Those of one field. `level` is the user's choice, if any."""
    others = [label for label in table.labels if not is_number(label)]
    numbers, words = _without(table, others), [own for own in others if isinstance(own, str)]
    on_a_scale = len(numbers.labels) > 2 and (level or guess_level(numbers)) != "nominal"
    if on_a_scale and not _someone_rates_in_words(table):
        yield from (_beside_a_scale(word, table, numbers) for word in words)
    else:
        yield from filter(None, (_among_names(word, table) for word in words))
    yield from (SuspectLabel(code, False, "doubted") for code in _codes(numbers))


def _without(table: LabelMatrix, labels: list[Label]) -> LabelMatrix:
    """The table with these labels read as missing ratings."""
    gone = {*labels}
    codes = [code for code, label in enumerate(table.labels) if label in gone]
    blanked = replace(table, codes=np.where(np.isin(table.codes, codes), MISSING, table.codes))
    return blanked.where(np.ones(len(table.codes), dtype=bool))


def _someone_rates_in_words(table: LabelMatrix) -> bool:
    numeric = np.array([is_number(label) for label in table.labels])
    for column in table.codes.T:
        used, counts = np.unique(column[column != MISSING], return_counts=True)
        words = ~numeric[used]
        if words.sum() > max(1, (~words).sum()) and counts[words].sum() > counts[~words].sum():
            return True
    return False


def _beside_a_scale(word: str, table: LabelMatrix, numbers: LabelMatrix) -> SuspectLabel:
    """A word is no step of a numeric scale, unless it spells one or is used as the next one out."""
    steps: Floats = np.array(numbers.labels, dtype=np.float64)
    spelt = re.match(r"\d{1,9}(\.\d+)?", word)
    if spelt and steps[0] <= float(spelt[0]) <= steps[-1]:
        return SuspectLabel(word, True, "doubted", float(spelt[0]))
    if guess_level(numbers) == "interval":
        return SuspectLabel(word, True, None)
    rows = (table.codes == table.labels.index(word)).any(axis=1) & numbers.present.any(axis=1)
    if rows.any():
        given = steps[numbers.codes[numbers.present]]
        beside = steps[numbers.codes[rows][numbers.present[rows]]]
        shift = (beside.mean() - given.mean()) / given.std()
        if abs(shift) > 1 and abs(shift) * np.sqrt(rows.sum()) > 1 + CLEAR_Z:
            return SuspectLabel(word, True, "doubted", steps[0] - 1 if shift < 0 else steps[-1] + 1)
    # The numbers may be names too, as when raters pick the best of four outputs or say "tie".
    ordered = near_miss_z(numbers) >= CLEAR_Z
    settled = ordered or _BLANK.fullmatch(word) or _Sharing.of(word, table).unshared
    return SuspectLabel(word, True, None if settled else "assumed")


def _among_names(word: str, table: LabelMatrix) -> SuspectLabel | None:
    """Raters tend to give a real label to the same items, and to skip different ones."""
    blank, others = bool(_BLANK.fullmatch(word)), [own for own in table.labels if own != word]
    if len(others) < 2 or (len(others) > _MOST_LABELS and not blank):
        return None
    sharing = _Sharing.of(word, table)
    # "None" is a program's empty cell, but also the first of none, mild and severe.
    if blank or (word == "none" and all(map(is_number, others))):
        return SuspectLabel(word, True, None if sharing.unshared else "assumed")
    if word == "none" and sharing.doubt == "doubted":
        return SuspectLabel(word, True, "assumed")
    return SuspectLabel(word, False, sharing.doubt) if sharing.doubt else None


@dataclass(frozen=True)
class _Sharing:
    """Whether raters give one label to the same items more often than chance would."""

    unshared: bool
    doubt: Doubt | None
    """How far that speaks against its being a real label."""

    @classmethod
    def of(cls, label: Label, table: LabelMatrix) -> Self:
        row, first, second = rating_pairs(table.present)
        pairs = np.column_stack([table.codes[row, first], table.codes[row, second]])
        uses = pairs == table.labels.index(label)
        own, overall, used = _scott_pi(uses * 1), _scott_pi(pairs), uses.any(axis=1)
        if own >= _UNSHARED * overall:
            return cls(False, None)
        if _scott_pi(pairs[~used]) * len(np.unique(row[used])) / 2 < _FEWEST_EXPECTED_MATCHES:
            return cls(True, None)
        if (_HARDEST * overall - own) * np.sqrt(len(pairs)) >= CLEAR_Z:
            return cls(True, "doubted")
        return cls(True, "assumed" if uses.mean() <= _RARE else None)


def _scott_pi(pairs: np.ndarray) -> float:
    """Zero where it is undefined."""
    chance = float(((np.bincount(pairs.ravel()) / max(pairs.size, 1)) ** 2).sum())
    return 1 - float(np.mean(pairs[:, 0] != pairs[:, 1])) / (1 - chance) if 0 < chance < 1 else 0


def _codes(numbers: LabelMatrix) -> Iterator[Label]:
    """A whole number far outside the others, such as −1 or 99 beside 1 to 5."""
    if len(numbers.labels) < 3:
        return
    values = np.array(numbers.labels, dtype=np.float64)
    lowest, highest = numbers.labels[0], numbers.labels[-1]
    if isinstance(lowest, int) and lowest < 0 <= values[1]:
        symmetric = -lowest == highest  # As in −1, 0 and 1 for worse, same and better.
        if not symmetric or _Sharing.of(lowest, numbers).doubt:
            yield lowest
    if isinstance(highest, int) and values[-2] <= _TOP_OF_SCALE and highest > 2 * _TOP_OF_SCALE:
        yield highest
