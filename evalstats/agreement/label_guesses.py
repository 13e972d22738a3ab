"""What the values tell of a table's labels: their level of measurement, and which mean no rating.

A label such as "skipped" or −1 is told by how raters use it, and not by a list of words.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.agreement.label_matrix import MISSING, LabelMatrix, rating_pairs
from evalstats.model.assumption import Doubt
from evalstats.model.labels import Label, is_number
from evalstats.model.ratings import Level
from evalstats.stats.checks import Floats

CLEAR_Z = 2.5
"""Standard errors that chance reaches, in one direction, less than once in a hundred."""

_MOST_STEPS = 11
"""A scale of 0 to 10 is the longest that is taken for ordinal."""


def guess_level(table: LabelMatrix) -> Level:
    """Guess the level of measurement from the labels.

    Words, and up to three whole numbers, are nominal: 0, 1 and 2 often mean tie, A and B.
    """
    if table.declared:
        return "ordinal"
    if len(table.labels) <= 2 or not all(map(is_number, table.labels)):
        return "nominal"
    if not all(isinstance(label, int) for label in table.labels):
        return "interval"
    if len(table.labels) == 3:
        return "nominal"
    return "ordinal" if len(table.labels) <= _MOST_STEPS else "interval"


def near_miss_z(table: LabelMatrix) -> float:
    """How much nearer than chance two differing labels are, in standard errors.

    Steps of a scale are confused with their neighbours, and names with any other. It takes three
    labels or more.
    """
    row, first, second = rating_pairs(table.present)
    steps = np.abs(table.codes[row, first] - table.codes[row, second])
    if not (rows := len(np.unique(row[steps > 0]))):
        return 0.0
    counts = np.bincount(table.codes[table.present])
    chances = np.correlate(counts, counts, "full")[len(counts) :]
    sizes = np.arange(1, len(counts))
    expected = np.average(sizes, weights=chances)
    variance = np.average((sizes - expected) ** 2, weights=chances)
    return float((expected - steps[steps > 0].mean()) / math.sqrt(variance / rows))


_BLANK = re.compile(r"#?n[/.]?a\.?|#[a-z/0]+[!?]|<na>|null|[-–—?._]+")
"""How spreadsheets and programs write an empty cell, or a failed formula."""
_MOST_SHARED_LABELS = 20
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
    """The labels of one field that may mean no rating. `level` is the user's choice, if any."""
    others = [label for label in table.labels if not is_number(label)]
    numbers, words = (
        _blank_labels(table, others),
        [label for label in others if isinstance(label, str)],
    )
    on_a_scale = len(numbers.labels) > 2 and (level or guess_level(numbers)) != "nominal"
    if on_a_scale and not _someone_rates_in_words(table):
        yield from (_suspect_on_scale(word, table, numbers) for word in words)
    else:
        yield from filter(None, (_suspect_among_categories(word, table) for word in words))
    yield from (SuspectLabel(code, False, "doubted") for code in _sentinel_codes(numbers))


def _blank_labels(table: LabelMatrix, labels: list[Label]) -> LabelMatrix:
    """The table with these labels read as missing ratings."""
    gone = {*labels}
    codes = [code for code, label in enumerate(table.labels) if label in gone]
    blanked = replace(table, codes=np.where(np.isin(table.codes, codes), MISSING, table.codes))
    return blanked.where(np.ones(len(table.codes), dtype=bool))


def _someone_rates_in_words(table: LabelMatrix) -> bool:
    """Whether some rater uses several words, and words more than numbers."""
    numeric = np.array([is_number(label) for label in table.labels])
    for column in table.codes.T:
        used, counts = np.unique(column[column != MISSING], return_counts=True)
        words = ~numeric[used]
        if words.sum() > max(1, (~words).sum()) and counts[words].sum() > counts[~words].sum():
            return True
    return False


def _suspect_on_scale(word: str, table: LabelMatrix, numbers: LabelMatrix) -> SuspectLabel:
    """Read a word among a numeric scale's ratings as no rating, with any doubt about that.

    It may instead spell a step of the scale, or be used as the next step out.
    """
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
    settled = ordered or _BLANK.fullmatch(word) or _LabelAgreement.of(word, table).unshared
    return SuspectLabel(word, True, None if settled else "assumed")


def _suspect_among_categories(word: str, table: LabelMatrix) -> SuspectLabel | None:
    """Whether a word among nominal labels may mean no rating; None if it is a real label.

    Raters tend to give a real label to the same items, and to skip different ones.
    """
    blank, others = (
        bool(_BLANK.fullmatch(word.casefold())),
        [label for label in table.labels if label != word],
    )
    if len(others) < 2 or (len(others) > _MOST_SHARED_LABELS and not blank):
        return None
    agreement = _LabelAgreement.of(word, table)
    # "None" is a program's empty cell, but also the first of none, mild and severe.
    if blank or (word == "none" and all(map(is_number, others))):
        return SuspectLabel(word, True, None if agreement.unshared else "assumed")
    if word == "none" and agreement.doubt == "doubted":
        return SuspectLabel(word, True, "assumed")
    return SuspectLabel(word, False, agreement.doubt) if agreement.doubt else None


@dataclass(frozen=True)
class _LabelAgreement:
    """Whether raters give one label to the same items more often than chance would."""

    unshared: bool
    doubt: Doubt | None
    """How far that speaks against its being a real label."""

    @classmethod
    def of(cls, label: Label, table: LabelMatrix) -> Self:
        """Set Scott's pi for this label against the rest beside that for all labels."""
        row, first, second = rating_pairs(table.present)
        pairs = np.column_stack([table.codes[row, first], table.codes[row, second]])
        uses = pairs == table.labels.index(label)
        label_pi, overall, used = _scott_pi(uses * 1), _scott_pi(pairs), uses.any(axis=1)
        if label_pi >= _UNSHARED * overall:
            return cls(False, None)
        if _scott_pi(pairs[~used]) * len(np.unique(row[used])) / 2 < _FEWEST_EXPECTED_MATCHES:
            return cls(True, None)
        if (_HARDEST * overall - label_pi) * np.sqrt(len(pairs)) >= CLEAR_Z:
            return cls(True, "doubted")
        return cls(True, "assumed" if uses.mean() <= _RARE else None)


def _scott_pi(pairs: np.ndarray) -> float:
    """Scott's pi of pairs of codes, pairs × 2. Zero where it is undefined."""
    chance = float(((np.bincount(pairs.ravel()) / max(pairs.size, 1)) ** 2).sum())
    return 1 - float(np.mean(pairs[:, 0] != pairs[:, 1])) / (1 - chance) if 0 < chance < 1 else 0


def _sentinel_codes(numbers: LabelMatrix) -> Iterator[Label]:
    """A whole number far outside the others, such as −1 or 99 beside 1 to 5."""
    if len(numbers.labels) < 3:
        return
    values = np.array(numbers.labels, dtype=np.float64)
    lowest, highest = numbers.labels[0], numbers.labels[-1]
    if isinstance(lowest, int) and lowest < 0 <= values[1]:
        symmetric = -lowest == highest  # As in −1, 0 and 1 for worse, same and better.
        if not symmetric or _LabelAgreement.of(lowest, numbers).doubt:
            yield lowest
    if isinstance(highest, int) and values[-2] <= _TOP_OF_SCALE and highest > 2 * _TOP_OF_SCALE:
        yield highest
