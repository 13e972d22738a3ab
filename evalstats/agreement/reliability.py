"""From ratings and choices to everything that the Judges page and command say."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from evalstats.agreement import caveats, judge_accuracy
from evalstats.agreement.assumptions import assumptions_of
from evalstats.agreement.caveats import StrayLabel
from evalstats.agreement.choices import Choices, LabelledRatings, apply_choices
from evalstats.agreement.coefficients.estimators import Level
from evalstats.agreement.coefficients.matrix import LabelMatrix
from evalstats.agreement.confusion import Confusion, confusion
from evalstats.agreement.estimation import Estimate, Estimation, pooled
from evalstats.agreement.judge_accuracy import Judge, JudgeComparison, standing_verdict
from evalstats.agreement.levels import guess_level
from evalstats.agreement.trust import CLOSE, FAIR, MODERATE, SLIGHT, STRONG
from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.notes import Note, counted, listed
from evalstats.model.ratings import Ratings
from evalstats.stats.constants import SEED
from evalstats.stats.weighted_bootstrap import WEIGHTED_RESAMPLES

_MOST_IN_PAIRS = 6
"""With more raters than this, each is set against all the others at once."""
_STRENGTHS = (
    (STRONG, "strongly"),
    (FAIR, "fairly well"),
    (MODERATE, "moderately"),
    (SLIGHT, "weakly"),
)


@dataclass(frozen=True)
class Pair:
    """Two raters, or one against all the others when `second` is None."""

    first: str
    second: str | None
    agreement: Estimate
    raw: Estimate


@dataclass(frozen=True)
class Field:
    """One field of a structured output, or one criterion."""

    name: str
    agreement: Estimate
    raw: Estimate


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How well raters agree, how judges stand beside people, and where they differ."""

    items: int
    """Items with two ratings or more. All the rated outputs and fields of one item count once."""
    raters: tuple[str, ...]
    """Whom `coefficients` cover: everyone but the truth, unless that leaves one."""
    people: tuple[str, ...]
    reference: str | None
    """What judges are measured against: the truth, the only person, or people's consensus."""
    level: Level
    confidence: float
    main: str
    """The coefficient that suits the data."""
    coefficients: Mapping[str, Estimate]
    """Every one that applies. Its p-value is that of raters who have nothing in common."""
    pairs: tuple[Pair, ...]
    fields: tuple[Field, ...]
    judges: tuple[Judge, ...]
    duels: tuple[JudgeComparison, ...]
    stray_labels: tuple[StrayLabel, ...]
    notes: tuple[Note, ...]
    assumptions: tuple[Assumption, ...] = ()
    _labelled: LabelledRatings = field(repr=False, compare=False)

    @property
    def headline(self) -> Estimate:
        """The figure to quote."""
        return self.coefficients[self.main]

    @property
    def strength(self) -> str | None:
        """How well the raters agree, in a word. None for little or no more than chance."""
        value = self.headline.value or 0
        return next((word for least, word in _STRENGTHS if value >= least), None)

    @property
    def questions(self) -> tuple[Assumption, ...]:
        """The assumptions that a verdict hangs on."""
        return tuple(own for own in self.assumptions if own.matters)

    @property
    def raw(self) -> Estimate:
        """The share of pairs of ratings that agree, to show beside it."""
        return self.coefficients["percent_agreement"]

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels in order, each as it is most often written."""
        return tuple(self._labelled.spelling[label] for label in self._labelled.table.labels)

    def confusion(self, first: str, second: str, field: str | None = None) -> Confusion:
        """The confusion matrix of any two of `raters` and `reference`."""
        return confusion(self._labelled, first, second, field)


def measure_agreement(
    ratings: Ratings,
    choices: Choices | None = None,
    *,
    confidence: float = 0.95,
    resamples: int = WEIGHTED_RESAMPLES,
    seed: int = SEED,
) -> Agreement:
    """Work out the agreement among the chosen raters, and whether it hangs on a guess."""
    choices = choices or Choices()
    labelled = apply_choices(ratings, choices)
    found = _measure(ratings, choices, labelled, confidence, resamples, seed)
    assumptions = []
    for own in assumptions_of(ratings, choices, labelled):
        answers, matters = [own.answers[0]], False
        for answer in own.answers[1:]:
            other = choices.with_answer(answer)
            with suppress(InputError):  # An answer that leaves nothing to measure is not offered.
                again = _measure(ratings, other, apply_choices(ratings, other), confidence, 0, seed)
                matters = matters or _verdicts_differ(found, again)
                answers.append(answer)
        assumptions.append(replace(own, answers=tuple(answers), matters=matters))
    return replace(found, assumptions=tuple(assumptions))


def _verdicts_differ(found: Agreement, again: Agreement) -> bool:
    """`again` has no intervals, so each of `found`'s is moved by as much as its estimate moves."""
    if found.strength != again.strength or abs(_shift(found.headline, again.headline)) >= CLOSE:
        return True
    if [judge.name for judge in found.judges] != [judge.name for judge in again.judges]:
        return True
    return any(map(_judge_differs, found.judges, again.judges))


def _judge_differs(found: Judge, again: Judge) -> bool:
    leans = {bool(judge.lean and judge.lean.direction) for judge in (found, again)}
    if len(leans) > 1 or abs(_shift(found.agreement, again.agreement)) >= CLOSE:
        return True
    if found.trust.moved_to(again.trust).verdict != found.trust.verdict:
        return True
    if found.standing is None or again.standing is None:
        return found.standing != again.standing
    gap, shift = found.standing.gap.interval, _shift(found.standing.gap, again.standing.gap)
    moved = gap and replace(gap, low=gap.low + shift, high=gap.high + shift)
    return standing_verdict(moved) != found.standing.verdict


def _shift(found: Estimate, again: Estimate) -> float:
    return (again.value or 0) - (found.value or 0)


def _measure(
    ratings: Ratings,
    choices: Choices,
    labelled: LabelledRatings,
    confidence: float,
    resamples: int,
    seed: int,
) -> Agreement:
    raters = _compared(ratings, labelled)
    table, estimation = (
        labelled.of(*raters),
        Estimation(labelled.level, confidence, resamples, seed),
    )
    coefficients = estimation.with_pvalues(table)
    main, strays = estimation.main_coefficient(table), caveats.stray_labels(labelled)
    measured, reference = judge_accuracy.with_reference(labelled)
    assessed = [
        judge_accuracy.measure_judge(
            name, reference, measured, estimation, higher_is_better=choices.higher_is_better
        )
        for name in labelled.raters
        if reference and name not in labelled.trusted and name not in labelled.people
    ]
    return Agreement(
        items=table.comparable().items,
        raters=raters,
        people=labelled.people,
        reference=reference,
        level=labelled.level,
        confidence=confidence,
        main=main,
        coefficients=coefficients,
        pairs=tuple(_pairs(labelled, estimation)),
        fields=tuple(_fields(labelled, table, estimation, guess=choices.level is None)),
        judges=tuple(assessed),
        duels=tuple(
            judge_accuracy.compare_judges(assessed, reference, measured, estimation)
            if reference
            else ()
        ),
        stray_labels=tuple(strays),
        notes=(
            *(n for n in ratings.notes if n.code != "not_a_rater" or choices.raters is None),
            *caveats.label_notes(labelled, strays),
            *caveats.coverage_notes(table),
            *caveats.paradox_notes(labelled, table, coefficients, main),
            *(judge_accuracy.consensus_notes(measured) if assessed else ()),
        ),
        _labelled=measured,
    )


def _compared(ratings: Ratings, labelled: LabelledRatings) -> tuple[str, ...]:
    where = listed([file.name for file in ratings.files]) or "The ratings"
    if len(labelled.raters) < 2:
        raise InputError(
            f"{where}: agreement needs two raters, and there is "
            f"{f'only {labelled.raters[0]!r}' if labelled.raters else 'none'}. Choose raters among "
            f"the columns ({listed(list(ratings.cells), most=8)}), or add another rater's file."
        )
    if not labelled.table.comparable().items:
        raise InputError(
            f"{where}: no item has two ratings, among {counted(len(ratings.keys), 'row')}. "
            "Check that the raters' item ids match."
        )
    others = tuple(name for name in labelled.raters if name != labelled.truth)
    return (
        others if len(others) > 1 and labelled.of(*others).comparable().items else labelled.raters
    )


def _pairs(labelled: LabelledRatings, estimation: Estimation) -> list[Pair]:
    if len(labelled.raters) > _MOST_IN_PAIRS:
        return [_against_the_rest(rater, labelled, estimation) for rater in labelled.raters]
    return [
        Pair(*names, *_with_raw(labelled.of(*names), estimation))
        for names in combinations(labelled.raters, 2)
    ]


def _against_the_rest(rater: str, labelled: LabelledRatings, estimation: Estimation) -> Pair:
    table = labelled.of(rater, *(other for other in labelled.raters if other != rater))
    table = table.where(table.present[:, 0]).comparable()
    two, pairs = table.raters([0, 1]), [(0, other) for other in range(1, len(labelled.raters))]
    agreement, raw = (
        estimation.of(name, pooled(estimation.estimator(name, two), pairs), table)
        for name in (estimation.main_coefficient(two), "percent_agreement")
    )
    return Pair(rater, None, agreement, raw)


def _fields(
    labelled: LabelledRatings, table: LabelMatrix, estimation: Estimation, *, guess: bool
) -> list[Field]:
    names, of_row = np.unique(labelled.fields, return_inverse=True)
    found = []
    for position, name in enumerate(names.tolist() if len(names) > 1 else []):
        part = table.where(of_row == position)
        its_own = replace(estimation, level=guess_level(part)) if guess else estimation
        found.append(Field(name, *_with_raw(part, its_own)))
    return found


def _with_raw(table: LabelMatrix, estimation: Estimation) -> tuple[Estimate, Estimate]:
    return estimation.estimate(estimation.main_coefficient(table), table), estimation.estimate(
        "percent_agreement", table
    )
