"""What readers say of a run's items: stars, tags, comments and grades that they re-read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.tracing import item_numbers
from evalstats.model.run import Run

ItemKey = tuple[str, str]
"""A task and an item, by the run's own names, which no slice, swap or match of names changes."""


@dataclass(frozen=True)
class Grade:
    """A score that someone re-read. They confirmed it if `right` equals `given`."""

    metric: str
    attempt: int
    """A position among the item's records."""
    given: float | None
    right: float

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

    def with_grade(self, metric: str, attempt: int, grade: Grade | None) -> Self:
        others = (own for own in self.grades if (own.metric, own.attempt) != (metric, attempt))
        return replace(self, grades=(*others, *filter(None, [grade])))


Annotations = Mapping[ItemKey, Annotation]
KeyedGrades = tuple[tuple[ItemKey, Grade], ...]


@dataclass(frozen=True)
class ItemMarks:
    """Both runs' annotations of one item. A star or a tag in either is the example's."""

    sides: tuple[Annotation, Annotation] = (Annotation(), Annotation())

    @property
    def starred(self) -> bool:
        return any(own.starred for own in self.sides)

    @property
    def tags(self) -> list[str]:
        return [*dict.fromkeys(tag for own in self.sides for tag in own.tags)]

    @property
    def comments(self) -> list[str]:
        return [own.comment for own in self.sides if own.comment]

    @property
    def grades(self) -> list[Grade]:
        return [grade for own in self.sides for grade in own.grades]


def marks_by_item(
    runs: Iterable[Run], annotations: Iterable[Annotations], comparison: Comparison
) -> dict[int, ItemMarks]:
    """The marks of each item that has any, by its number in the comparison of these runs."""
    before, after = (
        {
            int(item_numbers(comparison, side)[record]): own[key]
            for key, records in records_of(run, own).items()
            for record in records
        }
        for side, (run, own) in enumerate(zip(runs, annotations, strict=True))
    )
    return {
        number: ItemMarks((before.get(number, Annotation()), after.get(number, Annotation())))
        for number in before | after
    }


def key_of(run: Run, record: int) -> ItemKey:
    return run.records["task"].iloc[record], run.records["item"].iloc[record]


def records_of(run: Run, keys: Iterable[ItemKey]) -> dict[ItemKey, list[int]]:
    """The positions of the records of each of these items that the run has."""
    if not (wanted := set(keys)):
        return {}
    lines = run.records.loc[
        run.records["item"].isin({item for _, item in wanted}), ["task", "item"]
    ]
    found: dict[ItemKey, list[int]] = {}
    for record, task, item in lines.itertuples():
        if (task, item) in wanted:
            found.setdefault((task, item), []).append(record)
    return found


def grades_in(annotations: Annotations) -> KeyedGrades:
    return tuple((key, grade) for key, own in annotations.items() for grade in own.grades)


def corrections_of(run: Run, annotations: Annotations) -> KeyedGrades:
    """The grades that differ from the run's scores."""
    found = located(run, grades_in(annotations)).values()
    return tuple((key, grade) for key, grade in found if grade.is_correction)


def located(run: Run, grades: KeyedGrades) -> dict[int, tuple[ItemKey, Grade]]:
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
        position: found
        for position, record, metric, score in scores[["record", "metric", "score"]].itertuples()
        if (found := wanted.get((record, metric)))
        if found[1].given == (None if pd.isna(score) else score)
    }
