"""What readers say of a run's items, and the comparison with the grades that they corrected.

The names of the fields of `Annotation` and `Grade` are keys in users' saved reviews.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Meta

from evalstats import analysis
from evalstats.analysis.align.alignment import align
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import decide
from evalstats.analysis.examples import item_numbers, place_of, scores_behind, whose_failure
from evalstats.analysis.findings import Row
from evalstats.model.run import LARGEST_SCORE, Run
from evalstats.model.settings import Settings

HINDSIGHT = "Leaving out questions after seeing the results flatters the runs that failed them."

_Score = Annotated[float, Meta(ge=-LARGEST_SCORE, le=LARGEST_SCORE)]
ItemKey = tuple[str, str]
"""A task and an item, by the run's own names, which no slice, swap or match of names changes."""


@dataclass(frozen=True)
class Grade:
    """A score that someone re-read. They confirmed it if `right` equals `given`."""

    metric: str
    attempt: Annotated[int, Meta(ge=0)]
    """A position among the item's records."""
    given: _Score | None
    right: _Score

    @property
    def is_correction(self) -> bool:
        return self.right != self.given


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """The marks on one item of one run."""

    starred: bool = False
    tags: tuple[str, ...] = ()
    comment: str = ""
    grades: tuple[Grade, ...] = ()
    wrong_question: bool = False
    """The question or its expected answer is at fault. Every run that asks it gets this mark."""

    def with_grade(self, metric: str, attempt: int, grade: Grade | None) -> Self:
        """With this grade for one attempt's score, or with none."""
        others = (old for old in self.grades if (old.metric, old.attempt) != (metric, attempt))
        return replace(self, grades=(*others, *filter(None, [grade])))


Annotations = Mapping[ItemKey, Annotation]
KeyedGrades = tuple[tuple[ItemKey, Grade], ...]


@dataclass(frozen=True)
class ItemMarks:
    """Both runs' annotations of one item. A star or a tag in either is the example's."""

    sides: tuple[Annotation, Annotation] = (Annotation(), Annotation())

    @property
    def starred(self) -> bool:
        return any(side.starred for side in self.sides)

    @property
    def wrong_question(self) -> bool:
        return any(side.wrong_question for side in self.sides)

    @property
    def tags(self) -> list[str]:
        return [*dict.fromkeys(tag for side in self.sides for tag in side.tags)]

    @property
    def comments(self) -> list[str]:
        return [side.comment for side in self.sides if side.comment]

    @property
    def grades(self) -> list[Grade]:
        return [grade for side in self.sides for grade in side.grades]


def marks_by_item(
    runs: Iterable[Run], annotations: Iterable[Annotations], comparison: Comparison
) -> dict[int, ItemMarks]:
    """The marks of each item that has any, by its number in the comparison of these runs."""
    before, after = (
        {
            int(item_numbers(comparison, side)[record]): marks[key]
            for key, records in records_of(run, marks).items()
            for record in records
        }
        for side, (run, marks) in enumerate(zip(runs, annotations, strict=True))
    )
    return {
        number: ItemMarks((before.get(number, Annotation()), after.get(number, Annotation())))
        for number in before | after
    }


def key_of(run: Run, record: int) -> ItemKey:
    """The task and item of the record at a position in a run."""
    return run.records["task"].iloc[record], run.records["item"].iloc[record]


def records_of(run: Run, keys: Iterable[ItemKey]) -> dict[ItemKey, list[int]]:
    """The positions of the records of each of these items that the run has."""
    if not (wanted := set(keys)):
        return {}
    lines = run.records.loc[
        run.records["item"].isin({item for _, item in wanted}), ["task", "item"]
    ]
    positions: dict[ItemKey, list[int]] = {}
    for record, task, item in lines.itertuples():
        if (task, item) in wanted:
            positions.setdefault((task, item), []).append(record)
    return positions


def grades_in(annotations: Annotations) -> KeyedGrades:
    """Every re-read grade, with its item's key."""
    return tuple((key, grade) for key, marks in annotations.items() for grade in marks.grades)


def wrong_questions_in(annotations: Annotations) -> tuple[ItemKey, ...]:
    """The items whose question is marked as wrong."""
    return tuple(key for key, marks in annotations.items() if marks.wrong_question)


def with_wrong_questions(
    marks: Annotations, keys: Iterable[ItemKey], *, wrong: bool
) -> Annotations:
    """One run's marks, with these questions marked as wrong or not."""
    edited = {key: replace(marks.get(key, Annotation()), wrong_question=wrong) for key in keys}
    return {**marks, **edited}


def matching_keys(
    run: Run, keys: Sequence[ItemKey], other: Run, settings: Settings
) -> list[ItemKey]:
    """The keys that some of a run's questions have in another run, as far as it asks them."""
    if other is run:
        return [*keys]
    records = [attempts[0] for attempts in records_of(run, keys).values()]
    return [
        key_of(other, record)
        for record in analysis.panel.same_questions(run, records, other, settings)
    ]


class Corrections(NamedTuple):
    """What readers would change in one run: scores to replace, and questions to leave out."""

    grades: KeyedGrades = ()
    questions: tuple[ItemKey, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.grades or self.questions)

    def is_wrong(self, run: Run) -> np.ndarray:
        """For each of the run's records, whether its question is one of these."""
        mask = np.zeros(len(run.records), dtype=bool)
        mask[[*chain(*records_of(run, self.questions).values())]] = True
        return mask

    def applied_to(self, run: Run) -> Run:
        """The run with the corrected grades, and without the wrong questions."""
        corrected = with_corrections(run, self.grades) if self.grades else run
        return corrected.subset(~self.is_wrong(run)) if self.questions else corrected


def corrections_of(run: Run, annotations: Annotations) -> Corrections:
    """The grades that differ from the run's scores, and the questions that are marked as wrong."""
    located = locate_grades(run, grades_in(annotations)).values()
    grades = tuple((key, grade) for key, grade in located if grade.is_correction)
    return Corrections(grades, wrong_questions_in(annotations))


def locate_grades(run: Run, grades: KeyedGrades) -> dict[int, tuple[ItemKey, Grade]]:
    """Each grade by its position in the run's scores, unless that score is no longer as given."""
    if not grades:
        return {}
    records = records_of(run, (key for key, _ in grades))
    wanted = {
        (records[key][grade.attempt], grade.metric): (key, grade)
        for key, grade in grades
        if grade.attempt < len(records.get(key, ()))
    }
    scores = run.scores[np.isin(run.scores["record"], [record for record, _ in wanted])]
    return {
        position: keyed
        for position, record, metric, score in scores[["record", "metric", "score"]].itertuples()
        if (keyed := wanted.get((record, metric)))
        if keyed[1].given == (None if pd.isna(score) else score)
    }


_LOPSIDED, _LEAD = 2, 5
"""Re-reading is uneven when it covers twice the share of one run's failures, and five more."""


@dataclass(frozen=True)
class Gradable:
    """One score that a reader could correct."""

    key: ItemKey
    repeat: str | None
    metric: str
    attempt: int
    given: float | None


@dataclass(frozen=True, eq=False)
class Regrading:
    """The decision as scored, and with corrected grades and without the wrong questions."""

    as_scored: Comparison
    corrected: Comparison
    runs: tuple[Run, Run]
    """As they were read."""
    grades: tuple[KeyedGrades, KeyedGrades]
    wrong_questions: int
    """How many of the compared items `corrected` leaves out."""

    @property
    def count(self) -> int:
        """How many grades were corrected."""
        return sum(
            grade.is_correction for located in self._located for _, grade in located.values()
        )

    @cached_property
    def counts(self) -> Counter[tuple[str, str]]:
        """The same, for each row's task and metric."""
        return Counter(
            (row.task, row.metric) for _, row, _, grade in self._in_rows if grade.is_correction
        )

    @cached_property
    def failures_reread(self) -> tuple[int, int]:
        """For each run, how many of its failures had a grade corrected or confirmed."""
        failures = {
            (whose_failure(row, number, side), id(row), number)
            for side, row, number, _ in self._in_rows
        }
        losers = Counter(loser for loser, _, _ in failures)
        return losers[0], losers[1]

    @property
    def favoured(self) -> int | None:
        """The run whose failures were re-read far more, if either's were.

        Wherever one run is behind, a wrong grade can only have been against it. So re-reading those
        items alone moves the result its way, even under a grader that errs at random.
        """
        reread, rows = self.failures_reread, self.as_scored.rows
        behind = [sum(row.improved or 0 for row in rows), sum(row.worsened or 0 for row in rows)]
        shares = [count / max(1, among) for count, among in zip(reread, behind, strict=True)]
        for side, other in ((1, 0), (0, 1)):
            alone = reread[side] > 0 and reread[other] == 0
            leads = reread[side] >= reread[other] + _LEAD
            if alone or (leads and shares[side] >= _LOPSIDED * shares[other]):
                return side
        return None

    @cached_property
    def _located(self) -> list[dict[int, tuple[ItemKey, Grade]]]:
        return [*map(locate_grades, self.runs, self.grades)]

    @cached_property
    def _in_rows(self) -> list[tuple[int, Row, int, Grade]]:
        """Each grade of a compared row: its side, the row, and its item's number."""
        return [
            (side, *place, grade)
            for side, run in enumerate(self.runs)
            for position, (_, grade) in self._located[side].items()
            if (place := place_of(self.as_scored, run, side, position))
        ]


def decide_corrected(
    baseline: Run, candidate: Run, settings: Settings, *corrections: Corrections
) -> Comparison:
    """The comparison with each run's corrections. They edit the design, unless vouched for."""
    sides = [*zip((baseline, candidate), corrections, strict=True)]
    before, after = (with_corrections(run, side.grades) for run, side in sides)
    alignment = align(before, after, replace(settings, design_fixed=bool(settings.design_fixed)))
    is_wrong = alignment.item_maximum([side.is_wrong(run) for run, side in sides]) > 0
    return decide(alignment, keep=~is_wrong if is_wrong.any() else None)


def gradable_scores(
    run: Run, side: int, comparison: Comparison, row: Row, number: int
) -> Iterator[Gradable]:
    """The scores behind an item of a row. A preference is no grade of one run."""
    scores = scores_behind(comparison, run, side, row, number)
    if run.layout != "items" or scores.empty:
        return
    key = key_of(run, scores["record"].iloc[0])
    attempts = records_of(run, [key])[key]
    for record, metric, score in scores[["record", "metric", "score"]].itertuples(index=False):
        repeat = run.records["repeat"].iloc[record]
        yield Gradable(
            key,
            None if pd.isna(repeat) else repeat,
            metric,
            attempts.index(record),
            None if pd.isna(score) else score,
        )


def with_corrections(run: Run, grades: KeyedGrades) -> Run:
    """The run with the right score in place of each of these that a reader corrected."""
    score = run.scores["score"].to_numpy(copy=True)
    for position, (_, grade) in locate_grades(run, grades).items():
        score[position] = grade.right
    return replace(run, scores=run.scores.assign(score=score))
