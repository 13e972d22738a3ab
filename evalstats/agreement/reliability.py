"""From ratings and choices to everything that the Judges page and command say."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from evalstats.agreement.caveats import (
    StrayLabel,
    assumptions_of,
    coverage_notes,
    label_notes,
    paradox_notes,
    stray_labels,
)
from evalstats.agreement.choices import LabelledRatings, apply_choices
from evalstats.agreement.estimation import Estimate, Estimation, pool_rater_pairs
from evalstats.agreement.judges import (
    CLOSE,
    FAIR,
    MODERATE,
    SLIGHT,
    STRONG,
    Judge,
    JudgeComparison,
    compare_judges,
    consensus_notes,
    measure_judge,
    standing_verdict,
    with_reference,
)
from evalstats.agreement.label_guesses import guess_level
from evalstats.agreement.label_matrix import LabelMatrix
from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.notes import Note, counted, listed
from evalstats.model.ratings import Level, RaterChoices, Ratings
from evalstats.stats.checks import Integers
from evalstats.stats.constants import SEED
from evalstats.stats.weighted_bootstrap import WEIGHTED_RESAMPLES

_MOST_CONFUSION_LABELS = 12
_CONFUSION_RANGES = 8


@dataclass(frozen=True)
class Confusion:
    """A row for each label of the first rater, and a column for each of the second's."""

    first: str
    second: str
    labels: tuple[str, ...]
    lines: tuple[tuple[tuple[int, ...], ...], ...]
    """Each cell's lines of the ratings, for `Ratings.line`."""

    @property
    def counts(self) -> list[list[int]]:
        """How many ratings each cell holds."""
        return [[len(cell) for cell in row] for row in self.lines]


def confusion(
    labelled: LabelledRatings, first: str, second: str, field: str | None = None
) -> Confusion:
    """Cross two raters' labels. Many numbers are grouped in ranges, and rare labels as others."""
    table = labelled.of(first, second)
    rows = table.present.sum(axis=1) == 2
    if field is not None:
        rows &= np.array(labelled.fields) == field
    table = table.where(rows)
    group, names = _label_groups(table, labelled)
    lines, cells = np.array(labelled.lines)[rows], group[table.codes]
    span = range(len(names))
    held = ((tuple(lines[(cells == (a, b)).all(axis=1)].tolist()) for b in span) for a in span)
    return Confusion(first, second, tuple(names), tuple(map(tuple, held)))


def _label_groups(table: LabelMatrix, labelled: LabelledRatings) -> tuple[Integers, list[str]]:
    """Each label's group, and the groups' names."""
    names = [labelled.spelling[label] for label in table.labels]
    if len(names) <= _MOST_CONFUSION_LABELS:
        return np.arange(len(names)), names
    if labelled.level != "nominal":
        runs = np.array_split(np.arange(len(names)), _CONFUSION_RANGES)
        group = np.repeat(np.arange(_CONFUSION_RANGES), [len(run) for run in runs])
        ends = [dict.fromkeys(_short_number(names[code]) for code in run[[0, -1]]) for run in runs]
        return group, [" to ".join(end) for end in ends]
    common = np.sort(
        np.argsort(-np.bincount(table.codes.ravel()), kind="stable")[: _MOST_CONFUSION_LABELS - 1]
    )
    group = np.full(len(names), len(common))
    group[common] = np.arange(len(common))
    return group, [*(names[code] for code in common), f"{len(names) - len(common):,} other labels"]


def _short_number(name: str) -> str:
    """A label that is a number, to six digits. Any other is left as it is."""
    try:
        return f"{float(name):g}"
    except ValueError:
        return name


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
        return tuple(assumption for assumption in self.assumptions if assumption.matters)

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
    choices: RaterChoices | None = None,
    *,
    confidence: float = 0.95,
    resamples: int = WEIGHTED_RESAMPLES,
    seed: int = SEED,
) -> Agreement:
    """Work out the agreement among the chosen raters, and whether it hangs on a guess."""
    choices = choices or RaterChoices()
    labelled = apply_choices(ratings, choices)
    agreement = _measure(ratings, choices, labelled, confidence, resamples, seed)
    assumptions = []
    for assumption in assumptions_of(ratings, choices, labelled):
        answers, matters = [assumption.answers[0]], False
        for answer in assumption.answers[1:]:
            answered = choices.with_answer(answer)
            with suppress(InputError):  # An answer that leaves nothing to measure is not offered.
                relabelled = apply_choices(ratings, answered)
                other = _measure(ratings, answered, relabelled, confidence, 0, seed)
                matters = matters or _verdicts_differ(agreement, other)
                answers.append(answer)
        assumptions.append(replace(assumption, answers=tuple(answers), matters=matters))
    return replace(agreement, assumptions=tuple(assumptions))


def _verdicts_differ(original: Agreement, other: Agreement) -> bool:
    """Whether another reading of the ratings changes any conclusion.

    `other` has no intervals, so each of the original's is moved by as much as its estimate moves.
    """
    if (
        original.strength != other.strength
        or abs(_shift(original.headline, other.headline)) >= CLOSE
    ):
        return True
    if [judge.name for judge in original.judges] != [judge.name for judge in other.judges]:
        return True
    return any(map(_judge_differs, original.judges, other.judges))


def _judge_differs(original: Judge, other: Judge) -> bool:
    """Whether another reading changes a judge's lean, agreement, trust or standing."""
    leans = {bool(judge.lean and judge.lean.direction) for judge in (original, other)}
    if len(leans) > 1 or abs(_shift(original.agreement, other.agreement)) >= CLOSE:
        return True
    if original.trust.recentre_on(other.trust).verdict != original.trust.verdict:
        return True
    if original.standing is None or other.standing is None:
        return original.standing != other.standing
    gap, shift = original.standing.gap.interval, _shift(original.standing.gap, other.standing.gap)
    moved = gap and replace(gap, low=gap.low + shift, high=gap.high + shift)
    return standing_verdict(moved) != original.standing.verdict


def _shift(original: Estimate, other: Estimate) -> float:
    """How far a coefficient moves under another reading, with an undefined one as 0."""
    return (other.value or 0) - (original.value or 0)


def _measure(
    ratings: Ratings,
    choices: RaterChoices,
    labelled: LabelledRatings,
    confidence: float,
    resamples: int,
    seed: int,
) -> Agreement:
    """The whole analysis of one reading of the ratings, without its assumptions."""
    raters = _raters_to_compare(ratings, labelled)
    table = labelled.of(*raters)
    estimation = Estimation(labelled.level, confidence, resamples, seed)
    coefficients = estimation.with_pvalues(table)
    main, strays = estimation.main_coefficient(table), stray_labels(labelled)
    measured, reference = with_reference(labelled)
    assessed = [
        measure_judge(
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
        pairs=tuple(_pair_agreements(labelled, estimation)),
        fields=tuple(_field_agreements(labelled, table, estimation, guess=choices.level is None)),
        judges=tuple(assessed),
        duels=tuple(compare_judges(assessed, reference, measured, estimation) if reference else ()),
        stray_labels=tuple(strays),
        notes=(
            *(n for n in ratings.notes if n.code != "not_a_rater" or choices.raters is None),
            *label_notes(labelled, strays),
            *coverage_notes(table),
            *paradox_notes(labelled, table, coefficients, main),
            *(consensus_notes(measured) if assessed else ()),
        ),
        _labelled=measured,
    )


def _raters_to_compare(ratings: Ratings, labelled: LabelledRatings) -> tuple[str, ...]:
    """Everyone but the truth, unless that leaves nothing. Refuses ratings with no overlap."""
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


def _pair_agreements(labelled: LabelledRatings, estimation: Estimation) -> list[Pair]:
    """Agreement for every two raters, or with many, for each against the rest."""
    if len(labelled.raters) > _MOST_IN_PAIRS:
        return [_against_the_rest(rater, labelled, estimation) for rater in labelled.raters]
    return [
        Pair(*names, *_main_and_raw(labelled.of(*names), estimation))
        for names in combinations(labelled.raters, 2)
    ]


def _against_the_rest(rater: str, labelled: LabelledRatings, estimation: Estimation) -> Pair:
    """One rater's agreement, pooled over their pairs with every other rater."""
    table = labelled.of(rater, *(other for other in labelled.raters if other != rater))
    table = table.where(table.present[:, 0]).comparable()
    two, pairs = table.raters([0, 1]), [(0, other) for other in range(1, len(labelled.raters))]
    agreement, raw = (
        estimation.bootstrap(name, pool_rater_pairs(estimation.estimator(name, two), pairs), table)
        for name in (estimation.main_coefficient(two), "percent_agreement")
    )
    return Pair(rater, None, agreement, raw)


def _field_agreements(
    labelled: LabelledRatings, table: LabelMatrix, estimation: Estimation, *, guess: bool
) -> list[Field]:
    """Agreement in each field, if there are several. With `guess`, each has its own level."""
    names, of_row = np.unique(labelled.fields, return_inverse=True)
    fields = []
    for position, name in enumerate(names.tolist() if len(names) > 1 else []):
        part = table.where(of_row == position)
        for_field = replace(estimation, level=guess_level(part)) if guess else estimation
        fields.append(Field(name, *_main_and_raw(part, for_field)))
    return fields


def _main_and_raw(table: LabelMatrix, estimation: Estimation) -> tuple[Estimate, Estimate]:
    """The table's main coefficient, and its percent agreement."""
    main = estimation.main_coefficient(table)
    return estimation.estimate(main, table), estimation.estimate("percent_agreement", table)
