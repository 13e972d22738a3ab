"""The marks on items, as remarks on a card, columns of a list, and filters."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from evalstats.analysis.examples import ROLES
from evalstats.analysis.facets import Facet, ItemColumn
from evalstats.analysis.findings import Row
from evalstats.report.text.marks import grades_in_use
from evalstats.report.text.words import item_score
from evalstats.review import Review
from evalstats.review.annotations import Grade, ItemMarks


def remarks(marks: ItemMarks) -> Iterator[str]:
    if marks.tags:
        yield f"Tags: {', '.join(marks.tags)}"
    yield from (f"Comment: {comment}" for comment in marks.comments)


def grade_remarks(review: Review, row: Row, number: int) -> Iterator[str]:
    """What readers found of the grades behind one item of a row."""
    sides = review.marks.get(number, ItemMarks()).sides
    runs = zip((review.baseline, review.candidate), review.comparison.runs, strict=True)
    for role, own, (run, aligned) in zip(ROLES, sides, runs, strict=True):
        names = dict(zip(run.metrics, aligned.metrics, strict=False))
        for grade in own.grades:
            if names.get(grade.metric) == row.metric:
                yield f"The {role}’s grade{_attempt(grade, own.grades)} {_finding(row, grade)}."


def _attempt(grade: Grade, among: tuple[Grade, ...]) -> str:
    return f" at attempt {grade.attempt + 1}" if any(own.attempt for own in among) else ""


def _finding(row: Row, grade: Grade) -> str:
    given, right = (item_score(row, score) for score in (grade.given, grade.right))
    return f"was corrected from {given} to {right}" if grade.is_correction else "was confirmed"


def summary(marks: ItemMarks) -> str:
    """All of an item's marks, in a few words."""
    corrected = any(grade.is_correction for grade in marks.grades)
    signs = {
        "★": marks.starred,
        "corrected": corrected,
        "confirmed": marks.grades and not corrected,
    }
    return " · ".join([*(sign for sign, has in signs.items() if has), *marks.tags, *marks.comments])


def mark_texts(review: Review, items: pd.DataFrame, text: Callable[[ItemMarks], str]) -> pd.Series:
    """A text for each line of `review.items`; missing where it is blank."""
    texts = {number: text(marks) or None for number, marks in review.marks.items()}
    return items["number"].map(pd.Series(texts, dtype="str"))


def mark_columns(review: Review, items: pd.DataFrame) -> dict[str, pd.Series]:
    """For a CSV of these lines of `review.items`; none until something is marked."""
    if not review.marks:
        return {}
    rows = review.comparison.rows
    marked = items.loc[items["number"].isin([*review.marks]), ["row", "number"]]
    reread = {
        at: " ".join(grade_remarks(review, rows[row], number))
        for at, row, number in marked.itertuples()
    }
    columns = {
        "starred": items["number"].isin([at for at, own in review.marks.items() if own.starred]),
        "tags": mark_texts(review, items, lambda marks: "; ".join(marks.tags)),
        "comment": mark_texts(review, items, lambda marks: "\n".join(marks.comments)),
        "reread": pd.Series(reread, items.index, dtype="str"),
    }
    if review.regrading:
        columns["grades"] = pd.Series(grades_in_use(review), items.index)
    return columns


def mark_facets(review: Review) -> list[Facet]:
    """One for each kind of mark and each tag in use, whose first value is that a line has it."""
    groups: dict[tuple[str, str], list[int]] = {}
    for number, marks in review.marks.items():
        kinds = {
            "starred": marks.starred,
            "commented": marks.comments,
            "grade corrected": any(grade.is_correction for grade in marks.grades),
        }
        names = [("mark", kind) for kind, has in kinds.items() if has]
        for name in (*names, *(("tag", tag) for tag in marks.tags)):
            groups.setdefault(name, []).append(number)

    def facet(name: str, value: str, numbers: list[int]) -> Facet:
        labels = np.where(review.items["number"].isin(numbers), 0, 1)
        column = ItemColumn(name, None, pd.Series(dtype="str"))
        return Facet(column, [value, f"not {value}"], labels, labels)

    return [facet(*key, numbers) for key, numbers in sorted(groups.items())]
