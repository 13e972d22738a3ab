"""From one row's features to its few patterns.

Kinds of feature are taken from the most telling down. Each pattern claims its items, and a later
one must pass both tests on the items that are left. So a cut-off is not named again as a missing
answer line, as shorter outputs and as a dozen lost words.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.patterns import outputs, records
from evalstats.analysis.patterns.expected import holding_expected
from evalstats.analysis.patterns.feature import (
    FEWEST,
    LEAST_ODDS,
    Feature,
    goes_with,
    is_everywhere,
    is_new,
)
from evalstats.analysis.patterns.pattern import Pattern, Trait
from evalstats.analysis.patterns.phrases import PhraseSource, phrases
from evalstats.analysis.patterns.questions import gatherings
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
    outputs.declined,
    outputs.looping,
    outputs.scripts,
    outputs.capped,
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
    holding = holding_expected(attempts)
    if not holding.after.any():
        return patterns[:MOST_PATTERNS], None
    suspects = replace(search.pattern(holding.trait, holding.after), remark="Check the grader.")
    if is_new(holding, attempts, attempts.gains != 0, alpha * _SHARES["expected"]):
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
        tried = tarone_count(np.array([own.discordant for own in every]), alpha)
        named = partial(_Contender, alpha=alpha, tried=tried)

        self._take(self._phrases("error")[0])
        for features in (*faults, tools):
            self._take([*map(named, features)])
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
        self._take(symptoms, fewest)
        self._take([*map(named, errors)], fewest)
        if self.everywhere and self._broken_with(self.everywhere[0].appeared) >= fewest:
            self._claim(self.everywhere[0], self.everywhere[1:], incidental=True)

    def try_questions(self, numbers: Sequence[str]) -> None:
        found = gatherings(self.attempts, numbers, self.alpha * _SHARES["question"])
        cut_off = any(claim.pattern.code == "cut_off" for claim in self.claims)
        for gathering in sorted(found, key=lambda own: -own.excess):
            if cut_off and gathering.trait.code == "question_length":
                continue  # Long questions have long answers, so this adds nothing.
            pattern = self.pattern(gathering.trait, gathering.having, gathering.contrast)
            self._add(_Claim(pattern, gathering.excess))

    def pattern(self, trait: Trait, having: np.ndarray, contrast: str = "") -> Pattern:
        """Its items come in order of how usual their outputs' lengths are among them."""
        items = np.flatnonzero(having & self.attempts.broken)
        if self.attempts.outputs:
            lengths = np.array([own.take(items).str.len() for own in self.attempts.outputs])
            oddness = np.abs(lengths - np.median(lengths, axis=1, keepdims=True)).sum(axis=0)
            items = items[np.argsort(oddness, kind="stable")]
        numbers = self.attempts.numbers[items]
        return Pattern(trait=trait, items=numbers, broken=self.broken, contrast=contrast)

    def _phrases(self, source: PhraseSource) -> tuple[list[_Contender], list[_Contender]]:
        alpha = self.alpha * _SHARES[source]
        found = phrases(self.attempts, source, self.left, alpha=alpha, characters=self.characters)
        tested = partial(_Contender, alpha=alpha, tried=found.tried, passed=found.passed)
        return [*map(tested, found.new)], [*map(tested, found.lost)]

    def _take(self, contenders: Sequence[_Contender], fewest: float = _FEWEST_BROKEN) -> None:
        """Claim the strongest feature's items, under the first name for them, until none passes."""
        while passing := self._passing(contenders, fewest):
            strongest = max(passing, key=self._net)
            rivals = [
                own
                for own in passing
                if self._net(own) >= _NEARLY_THE_SAME * self._net(strongest)
                and 2 * self._broken_with(own.after & strongest.appeared)
                >= self._broken_with(strongest.appeared)
            ] or [strongest]
            self._claim(rivals[0], rivals[1:])

    def _passing(self, contenders: Sequence[_Contender], fewest: float) -> list[Feature]:
        attempts, exposed = self.attempts, self.attempts.could_break & self.left
        new = [
            own
            for own in contenders
            if is_new(own.feature, attempts, self.left, own.alpha / own.tried)
        ]
        notable = [own for own in new if self._is_notable(own.feature, fewest)]
        if tied := [
            feature
            for feature, alpha, _, passed in notable
            if goes_with(feature.appeared, attempts.broken, exposed, alpha / max(len(new), passed))
        ]:
            return tied
        features = [own.feature for own in notable]
        if self._broken_with(exposed) >= _NEARLY_THE_SAME * exposed.sum():
            return [own for own in features if is_everywhere(own, exposed)]
        self.everywhere += [own for own in features if is_everywhere(own, np.ones_like(exposed))]
        return []

    def _is_notable(self, feature: Feature, fewest: float) -> bool:
        return (
            self._broken_with(feature.appeared) >= fewest
            and self._broken_with(feature.after) >= LEAST_ODDS * self._broken_with(feature.before)
            and not feature.restates_failure(self.attempts)
        )

    def _broken_with(self, having: np.ndarray) -> int:
        return int((having & self.attempts.broken & self.left).sum())

    def _net(self, feature: Feature) -> int:
        """The broken items where it appeared, less the fixed ones where it vanished."""
        mended = feature.vanished & self.attempts.fixed & self.left
        return self._broken_with(feature.appeared) - int(mended.sum())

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
                pattern = _also(pattern, rival.trait)
        self._add(_Claim(pattern, self._broken_with(feature.appeared), incidental))
        self.left = self.left & ~feature.appeared

    def _add(self, new: _Claim) -> None:
        """A claim on nearly the same items as an earlier one only adds its name to that one."""
        for old in self.claims:
            ours, theirs = new.pattern.items, old.pattern.items
            alike = np.isin(ours, theirs).sum() >= _NEARLY_THE_SAME * max(len(ours), len(theirs))
            if alike and not (old.incidental or new.incidental):
                old.pattern = _also(old.pattern, new.pattern.trait)
                return
        self.claims.append(new)


def _testable(features: Iterable[Feature]) -> list[Feature]:
    return [feature for feature in features if feature.discordant >= FEWEST]


def _also(pattern: Pattern, trait: Trait) -> Pattern:
    if trait.code in {own.code for own in (pattern.trait, *pattern.also)}:
        return pattern
    return replace(pattern, also=(*pattern.also, trait)[:_MOST_ALIKE])
