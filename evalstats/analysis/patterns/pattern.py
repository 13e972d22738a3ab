"""A feature of the attempts and its tests, the pattern that it makes, and their sentences."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalstats.analysis.attempts import AttemptPairs
from evalstats.stats.checks import Integers
from evalstats.stats.exact import fisher_exact_p, heads_at_least

PatternCode = Literal[
    "empty",
    "declined",
    "looping",
    "script",
    "cut_off",
    "wrapped",
    "malformed",
    "answer_line",
    "longer",
    "shorter",
    "new_phrase",
    "lost_phrase",
    "error",
    "reason_phrase",
    "new_tool",
    "dropped_tool",
    "changed_column",
    "column",
    "question_length",
    "holds_expected",
]


@dataclass(frozen=True)
class Trait:
    """What some items have in common, in words."""

    code: PatternCode
    predicate: str
    """What follows "175 of the 204". It holds no text from the runs but a column's name."""
    quoting: str = ""
    """The same with the phrase, the tool or the value, where there is one."""

    def said(self, *, texts: bool) -> str:
        return (texts and self.quoting) or self.predicate


@dataclass(frozen=True, eq=False, kw_only=True)
class Pattern:
    """A trait that significantly many of a row's broken items share."""

    trait: Trait
    items: Integers = field(repr=False)
    """The broken items that have it, by their numbers in the `Pairing`. The first is typical."""
    broken: int
    contrast: str = ""
    """What makes the count remarkable, such as "; none did before"."""
    also: tuple[Trait, ...] = ()
    """Other traits of nearly the same items."""
    remark: str = ""

    @property
    def code(self) -> PatternCode:
        return self.trait.code

    def sentence(self, *, texts: bool = True) -> str:
        """Describe the pattern with its count. Without `texts`, quote no cell."""
        count = len(self.items)
        subject = f"{count:,} of the {self.broken:,}"
        subject = f"All {count:,}" if count == self.broken > 1 else subject
        also = " and ".join(trait.said(texts=texts) for trait in self.also)
        sentences = [
            f"{subject} {self.trait.said(texts=texts)}{self.contrast}.",
            f"Most of those also {also}." if also else "",
            self.remark,
        ]
        return " ".join(filter(None, sentences))


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation:
    """What the broken items of one row share, or those of one metric across the tasks."""

    task: str | None
    """None across the tasks."""
    metric: str
    broken: int
    patterns: tuple[Pattern, ...] = ()
    """The one that explains most comes first."""
    holds_expected: Pattern | None = None
    """Failures whose output gives the expected answer. If that is new, it ends `patterns` too."""
    has_outputs: bool = True

    @property
    def filters(self) -> tuple[Pattern, ...]:
        """The patterns, and the failures that hold the expected answer."""
        return tuple(dict.fromkeys(filter(None, (*self.patterns, self.holds_expected))))

    def sentences(self, *, texts: bool = True) -> list[str]:
        """A sentence for each of `filters`, led by a remark if there is no pattern."""
        sentences = [pattern.sentence(texts=texts) for pattern in self.filters]
        if self.patterns:
            return sentences
        if not self.has_outputs:
            return ["No pattern was found. Add both runs’ outputs to the files to look for more."]
        return ["No pattern stands out from chance.", *sentences]


def quoted(text: str, most: int = 80) -> str:
    """Put a text in quotation marks, on one line and cut to `most` characters."""
    text = " ".join(text.split())
    return f"“{text}”" if len(text) <= most else f"“{text[: most - 1]}…”"


FEWEST = 5
"""Fewer items than this cannot pass a sign test at 5%, so such a feature is not even tried."""
NEARLY_ALL = 0.9
LEAST_ODDS = 2
"""On many items, slight leanings are significant and explain nothing. A feature must appear this
many times as often as it vanishes, and multiply the odds of breaking by as much."""


@dataclass(frozen=True, eq=False)
class Feature:
    """For each item, whether the baseline's attempt and the candidate's have a trait."""

    trait: Trait
    before: np.ndarray
    after: np.ndarray
    relative: bool = False
    """Whether the trait sets one attempt against the other, so that "before" means the reverse."""
    may_restate: bool = False
    """Whether it might only be another word for failing, as a judge's "incorrect" is."""

    @cached_property
    def appeared(self) -> np.ndarray:
        return self.after & ~self.before

    @cached_property
    def vanished(self) -> np.ndarray:
        return self.before & ~self.after

    @property
    def discordant(self) -> int:
        """How many items have it in one run only. Exchanging an item's runs leaves this alone."""
        return int((self.before != self.after).sum())

    def restates_failure(self, attempts: AttemptPairs) -> bool:
        """Whether the baseline's equally bad attempts have it at least half as often."""
        if not (self.may_restate and attempts.as_bad.any()):
            return False
        usual = self.before[attempts.as_bad].mean()
        return bool(LEAST_ODDS * usual >= self.after[attempts.broken].mean())

    def lacking(self, trait: Trait) -> Self:
        """The complement of this feature, described by `trait`."""
        return type(self)(trait, ~self.before, ~self.after, may_restate=self.may_restate)


def regex_mask(texts: pd.Series, pattern: str) -> np.ndarray:
    """Which texts hold a match of a regular expression in RE2's syntax, which takes linear time."""
    return pc.match_substring_regex(pa.array(texts), pattern).to_numpy(zero_copy_only=False)


def is_new(feature: Feature, attempts: AttemptPairs, among: np.ndarray, alpha: float) -> bool:
    """One-sided sign test that it appears more often than it vanishes. A cluster counts once."""
    moves = feature.appeared[among].astype(int) - feature.vanished[among]
    if (moves > 0).sum() < LEAST_ODDS * (moves < 0).sum():
        return False
    if attempts.cluster is not None:
        moves = np.bincount(attempts.cluster[among], moves)
    return heads_at_least(int((moves > 0).sum()), int((moves != 0).sum())) <= alpha


def is_associated(having: np.ndarray, broken: np.ndarray, among: np.ndarray, alpha: float) -> bool:
    """Fisher's test that, among some items, those having a trait are broken more often."""
    (held_without, broke_without), (held, broke) = (
        np.bincount(2 * having[among] + broken[among], minlength=4).reshape(2, 2).tolist()
    )
    if broke * held_without < LEAST_ODDS * held * broke_without:
        return False
    pvalue = fisher_exact_p(broke, broke + held, broke_without, broke_without + held_without)
    return pvalue is not None and pvalue <= alpha


def is_everywhere(feature: Feature, among: np.ndarray) -> bool:
    """Whether a feature is new on nearly every item, so that no association can be tested."""
    return bool(feature.appeared[among].sum() >= NEARLY_ALL * among.sum())
