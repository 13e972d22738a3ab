"""Greedy selection of the few patterns that best explain a row's broken items.

Kinds of feature are taken from the most telling down. Each pattern claims its items, and a later
one must pass both tests on the items that are left. So a cut-off is not named again as a missing
answer line, as shorter outputs and as a dozen lost words.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.columns import item_attributes
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Row
from evalstats.analysis.patterns import outputs, records
from evalstats.analysis.patterns.outputs import expected_in_output
from evalstats.analysis.patterns.pattern import (
    FEWEST,
    LEAST_ODDS,
    Explanation,
    Feature,
    Pattern,
    Trait,
    is_associated,
    is_everywhere,
    is_new,
)
from evalstats.analysis.patterns.phrases import PhraseSource, phrases
from evalstats.analysis.patterns.questions import subgroups
from evalstats.stats.multiplicity import tarone_count

MOST_PATTERNS = 5
_MOST_ALIKE = 2
_SHARES = {
    "named": 0.4,
    "output": 0.15,
    "error": 0.05,
    "reason": 0.1,
    "question": 0.25,
    "expected": 0.05,
}
"""How a row's chance of a false pattern is divided, so that thousands of phrases do not drown the
few named faults."""
_NEARLY_THE_SAME = 0.8
_FEWEST_BROKEN = 3
_LEAST_COVER = 0.05
"""The share of the broken items below which a symptom is not worth a sentence."""

_FAULTS = (
    outputs.empty,
    outputs.refusals,
    outputs.loops,
    outputs.scripts,
    outputs.length_caps,
    outputs.formats,
)
"""Each of these is a cause, however few items it covers. The other kinds may be symptoms."""


class _Contender(NamedTuple):
    feature: Feature
    alpha: float
    """The level for its whole family."""
    tried: int
    """How many of the family the sign test is corrected for."""
    passed: int = 1
    """How many passed, if it is the best of those."""


@dataclass
class _Claim:
    pattern: Pattern
    explained: float
    """How many broken items it accounts for that no earlier pattern does."""
    incidental: bool = False
    """Whether it is on nearly every item, many of which held."""


def find_patterns(
    attempts: AttemptPairs, numbers: Sequence[str], *, broken: int, alpha: float, characters: int
) -> tuple[tuple[Pattern, ...], Pattern | None]:
    """The patterns, and the failures that hold the expected answer.

    Between equal runs, the chance of any pattern is at most `alpha`. `numbers` are the metrics
    that describe the item, `broken` also counts items that the candidate lacks, and `characters`
    bounds the search for phrases.
    """
    search = _PatternTests(attempts, broken, alpha, characters, np.ones(len(attempts), dtype=bool))
    if attempts.broken.sum() >= FEWEST:
        search.try_attempts()
        search.try_questions(numbers)
    claims = sorted(search.claims, key=lambda claim: (claim.incidental, -claim.explained))
    patterns = tuple(claim.pattern for claim in claims)
    feature = expected_in_output(attempts)
    if not feature.after.any():
        return patterns[:MOST_PATTERNS], None
    suspects = replace(search.pattern(feature.trait, feature.after), remark="Check the grader.")
    if is_new(feature, attempts, attempts.gains != 0, alpha * _SHARES["expected"]):
        return (*patterns[: MOST_PATTERNS - 1], suspects), suspects
    return patterns[:MOST_PATTERNS], suspects


@dataclass
class _PatternTests:
    attempts: AttemptPairs
    broken: int
    alpha: float
    characters: int
    left: np.ndarray
    """The items that no pattern has claimed."""
    claims: list[_Claim] = field(default_factory=list)
    everywhere: list[Feature] = field(default_factory=list)
    """Features of nearly every item, which wait until those tied to breaking have had theirs."""

    def try_attempts(self) -> None:
        attempts = self.attempts
        texts = attempts.outputs and outputs.Outputs.of(attempts.outputs)
        *faults, unfinished, answer_lines, lengths = (
            _testable(kind(texts) if texts else ())
            for kind in (*_FAULTS, outputs.unfinished, outputs.answer_lines, outputs.lengths)
        )
        tools, columns, errors = (
            _testable(kind(attempts))
            for kind in (records.tools, records.changed_columns, records.errors)
        )
        every = chain(*faults, unfinished, answer_lines, lengths, tools, columns, errors)
        alpha = self.alpha * _SHARES["named"]
        tried = tarone_count(np.array([feature.discordant for feature in every]), alpha)
        named = partial(_Contender, alpha=alpha, tried=tried)

        self._claim_best(self._phrases("error")[0])
        for features in (*faults, tools):
            self._claim_best([*map(named, features)])
        said, unsaid = self._phrases("output")
        noted, unnoted = self._phrases("reason")
        symptoms = [
            *map(named, unfinished + answer_lines),
            *said,
            *map(named, lengths + columns),
            *unsaid,
            *noted,
            *unnoted,
        ]
        fewest = max(_FEWEST_BROKEN, _LEAST_COVER * self.broken)
        self._claim_best(symptoms, fewest)
        self._claim_best([*map(named, errors)], fewest)
        if self.everywhere and self._count_broken(self.everywhere[0].appeared) >= fewest:
            self._claim(self.everywhere[0], self.everywhere[1:], incidental=True)

    def try_questions(self, numbers: Sequence[str]) -> None:
        groups = subgroups(self.attempts, numbers, self.alpha * _SHARES["question"])
        cut_off = any(claim.pattern.code == "cut_off" for claim in self.claims)
        for subgroup in sorted(groups, key=lambda group: -group.excess):
            if cut_off and subgroup.trait.code == "question_length":
                continue  # Long questions have long answers, so this adds nothing.
            pattern = self.pattern(subgroup.trait, subgroup.having, subgroup.contrast)
            self._add(_Claim(pattern, subgroup.excess))

    def pattern(self, trait: Trait, having: np.ndarray, contrast: str = "") -> Pattern:
        """The pattern of the broken items with a trait, those of typical output length first."""
        items = np.flatnonzero(having & self.attempts.broken)
        if self.attempts.outputs:
            lengths = np.array([outputs.take(items).str.len() for outputs in self.attempts.outputs])
            oddness = np.abs(lengths - np.median(lengths, axis=1, keepdims=True)).sum(axis=0)
            items = items[np.argsort(oddness, kind="stable")]
        numbers = self.attempts.numbers[items]
        return Pattern(trait=trait, items=numbers, broken=self.broken, contrast=contrast)

    def _phrases(self, source: PhraseSource) -> tuple[list[_Contender], list[_Contender]]:
        alpha = self.alpha * _SHARES[source]
        result = phrases(self.attempts, source, self.left, alpha=alpha, characters=self.characters)
        tested = partial(_Contender, alpha=alpha, tried=result.tried, passed=result.passed)
        return [*map(tested, result.new)], [*map(tested, result.lost)]

    def _claim_best(self, contenders: Sequence[_Contender], fewest: float = _FEWEST_BROKEN) -> None:
        """Claim the strongest feature's items, under the first name for them, until none passes."""
        while passing := self._significant(contenders, fewest):
            strongest = max(passing, key=self._net_broken)
            rivals = [
                feature
                for feature in passing
                if self._net_broken(feature) >= _NEARLY_THE_SAME * self._net_broken(strongest)
                and 2 * self._count_broken(feature.after & strongest.appeared)
                >= self._count_broken(strongest.appeared)
            ] or [strongest]
            self._claim(rivals[0], rivals[1:])

    def _significant(self, contenders: Sequence[_Contender], fewest: float) -> list[Feature]:
        attempts, exposed = self.attempts, self.attempts.could_break & self.left
        new = [
            contender
            for contender in contenders
            if is_new(contender.feature, attempts, self.left, contender.alpha / contender.tried)
        ]
        notable = [contender for contender in new if self._is_notable(contender.feature, fewest)]
        if tied := [
            feature
            for feature, alpha, _, passed in notable
            if is_associated(
                feature.appeared, attempts.broken, exposed, alpha / max(len(new), passed)
            )
        ]:
            return tied
        features = [contender.feature for contender in notable]
        if self._count_broken(exposed) >= _NEARLY_THE_SAME * exposed.sum():
            return [feature for feature in features if is_everywhere(feature, exposed)]
        self.everywhere += [
            feature for feature in features if is_everywhere(feature, np.ones_like(exposed))
        ]
        return []

    def _is_notable(self, feature: Feature, fewest: float) -> bool:
        return (
            self._count_broken(feature.appeared) >= fewest
            and self._count_broken(feature.after) >= LEAST_ODDS * self._count_broken(feature.before)
            and not feature.restates_failure(self.attempts)
        )

    def _count_broken(self, having: np.ndarray) -> int:
        return int((having & self.attempts.broken & self.left).sum())

    def _net_broken(self, feature: Feature) -> int:
        """The broken items where it appeared, less the fixed ones where it vanished."""
        mended = feature.vanished & self.attempts.fixed & self.left
        return self._count_broken(feature.appeared) - int(mended.sum())

    def _claim(self, feature: Feature, rivals: Sequence[Feature], incidental: bool = False) -> None:
        broken = self.attempts.broken
        before = int((feature.before & broken).sum())
        contrast = "" if feature.relative else f"; {f'{before:,}' if before else 'none'} did before"
        pattern = replace(
            self.pattern(feature.trait, feature.after, contrast),
            remark="The same goes for nearly all the other items." if incidental else "",
        )
        for rival in rivals:
            shared = rival.after[feature.after & broken].mean() >= _NEARLY_THE_SAME
            if shared and rival.trait.code != "lost_phrase":
                pattern = _with_also(pattern, rival.trait)
        self._add(_Claim(pattern, self._count_broken(feature.appeared), incidental))
        self.left = self.left & ~feature.appeared

    def _add(self, new: _Claim) -> None:
        """Record a claim, or merge its trait into an earlier one on nearly the same items."""
        for old in self.claims:
            ours, theirs = new.pattern.items, old.pattern.items
            alike = np.isin(ours, theirs).sum() >= _NEARLY_THE_SAME * max(len(ours), len(theirs))
            if alike and not (old.incidental or new.incidental):
                old.pattern = _with_also(old.pattern, new.pattern.trait)
                return
        self.claims.append(new)


def _testable(features: Iterable[Feature]) -> list[Feature]:
    return [feature for feature in features if feature.discordant >= FEWEST]


def _with_also(pattern: Pattern, trait: Trait) -> Pattern:
    if trait.code in {named.code for named in (pattern.trait, *pattern.also)}:
        return pattern
    return replace(pattern, also=(*pattern.also, trait)[:_MOST_ALIKE])


ALPHA = 0.05
"""The chance that equal runs show any pattern, in any row."""
_CHARACTERS = 6_000_000
"""How much text is searched for phrases, over all the rows."""


@dataclass(frozen=True, eq=False)
class Explainer:
    """Finds and caches the patterns in a comparison's broken items."""

    comparison: Comparison
    _known: dict[tuple[str | None, str], Explanation] = field(default_factory=dict, repr=False)

    def of_row(self, row: Row) -> Explanation | None:
        """Explain one row. None unless it is paired and some of its items broke."""
        return self._explain(row.task, row.metric, [row]) if row.worsened else None

    def across_tasks(self) -> list[Explanation]:
        """Explain each metric pooled over its tasks, since a fault may be too rare in any one."""
        return [
            self._explain(None, metric, rows)
            for metric, rows in self._shared_metrics.items()
            if any(row.worsened for row in rows)
        ]

    def of_regressions(self, most: int | None = None) -> list[Explanation]:
        """Explain the regressed rows, worst first; or across tasks, if only the overall fell."""
        rows = [row for row in self._worst_first if row.blocks or row.verdict == "worse"]
        overall = self.comparison.overall
        if not rows and overall and overall.verdict == "worse":
            return self.across_tasks()[:most]
        return [explanation for row in rows[:most] if (explanation := self.of_row(row))]

    def everything(self) -> list[Explanation]:
        """Explain the regressions, and then any other row that has a pattern."""
        explanations = self.of_regressions() + [
            result for row in self._worst_first if (result := self.of_row(row)) and result.filters
        ]
        if not any(result.patterns for result in explanations):
            explanations += [result for result in self.across_tasks() if result.patterns]
        return list(dict.fromkeys(explanations))

    @cached_property
    def _worst_first(self) -> list[Row]:
        return sorted(self.comparison.rows, key=lambda row: (not row.blocks, row.relative_gain))

    @cached_property
    def _item_numbers(self) -> list[str]:
        return item_attributes(*self.comparison.runs)

    @cached_property
    def _paired(self) -> list[Row]:
        return [row for row in self.comparison.rows if row.worsened is not None]

    @cached_property
    def _shared_metrics(self) -> dict[str, list[Row]]:
        by_metric: dict[str, list[Row]] = {}
        for row in self._paired:
            by_metric.setdefault(row.metric, []).append(row)
        return {metric: rows for metric, rows in by_metric.items() if len(rows) > 1}

    def _explain(self, task: str | None, metric: str, rows: list[Row]) -> Explanation:
        if (task, metric) not in self._known:
            attempts = AttemptPairs.of(self.comparison.runs, [row.aligned for row in rows])
            broken = sum(row.worsened or 0 for row in rows)
            # The rows share one half, and the metrics across the tasks the other.
            families = 2 if self._shared_metrics else 1
            peers = len(self._shared_metrics if task is None else self._paired)
            share = len(attempts) / sum(row.items for row in self._paired)
            patterns, holds_expected = find_patterns(
                attempts,
                self._item_numbers,
                broken=broken,
                alpha=ALPHA / families / peers,
                characters=int(_CHARACTERS * share),
            )
            self._known[task, metric] = Explanation(
                task=task,
                metric=metric,
                broken=broken,
                patterns=patterns,
                holds_expected=holds_expected,
                has_outputs=attempts.outputs is not None,
            )
        return self._known[task, metric]
