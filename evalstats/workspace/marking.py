"""The steps that mark examples and record a decision, and how marks follow a changed run."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from evalstats.analysis.comparison import headline
from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.review.annotations import (
    Annotation,
    Annotations,
    ItemKey,
    grades_in,
    key_of,
    located,
    records_of,
)
from evalstats.review.sign_off import Resolution, SignOff
from evalstats.workspace.carry_over import same_files
from evalstats.workspace.workspace import Workspace


def annotated(
    space: Workspace, run: Run, key: ItemKey, edit: Callable[[Annotation], Annotation]
) -> Workspace:
    """With the marks on one item of a run edited. A grade that breaks the comparison is refused."""
    old = space.annotations.get(run, {})
    edited = {**old, key: edit(old.get(key, Annotation()))}
    every = {
        **space.annotations,
        run: {at: own for at, own in edited.items() if own != Annotation()},
    }
    new = replace(space, annotations={run: own for run, own in every.items() if own}, notices=())
    if new.review and new.review.fault and space.compared:
        raise new.review.fault
    return new


def signed_off(
    space: Workspace,
    course: Resolution,
    *,
    name: str,
    note: str = "",
    accepted: Sequence[tuple[str, str]] = (),
    date: datetime.date | None = None,
) -> Workspace:
    """With a decision on the review as it stands, dated today unless a date is given."""
    review = space.compared
    assert review is not None
    sign_off = SignOff(
        course=course,
        accepted=tuple(accepted) if course == "ship_accepting" else (),
        note=note.strip(),
        name=name.strip(),
        date=date or datetime.datetime.now().astimezone().date(),
        basis=review.basis,
        run_names=review.run_names,
        headline=headline(review.decision, review.row_names),
    )
    return replace(space, sign_off=sign_off, notices=())


def withdrawn(space: Workspace) -> Workspace:
    return replace(space, sign_off=None, notices=("The decision was withdrawn.",))


def with_marks_of(
    space: Workspace, before: Workspace, successors: Mapping[Run | None, Run | None]
) -> Workspace:
    """With the marks that its runs had before, under whatever reading; a notice counts the rest."""
    kept, notices = {}, []
    for old, marks in before.annotations.items():
        namesakes = (run for run in space.runs if same_files(old, run))
        new = old if old in space.runs else successors.get(old) or next(namesakes, None)
        moved = marks if new is old else _moved(marks, old, new) if new else {}
        if new and moved:
            kept[new] = moved
        if lost := len(marks) - len(moved):
            what = f"marks on {counted(lost, 'item')}"
        elif lost := len(grades_in(marks)) - len(grades_in(moved)):
            what = counted(lost, "re-read grade")
        if lost:
            notices.append(
                f"That removed your {what} of {before.name_of(old)}. Undo takes it back."
            )
    return replace(space, annotations=kept).noting(*notices)


def _moved(marks: Annotations, old: Run, new: Run) -> Annotations:
    """Marks follow their records, whose task or id may now be read from another column."""
    texts = old.records.columns.intersection(new.records.columns).intersection(["input", "output"])
    same_lines = len(old.records) == len(new.records) and old.records[texts].equals(
        new.records[texts]
    )
    before = records_of(old, marks)
    keys = {key: key_of(new, own[0]) if same_lines else key for key, own in before.items()}
    after = records_of(new, keys.values())
    moved = {
        # Where an item now has other attempts, a position among them names none for certain.
        to: marks[key] if len(after[to]) == len(before[key]) else replace(marks[key], grades=())
        for key, to in keys.items()
        if to in after
    }
    valid = set(located(new, grades_in(moved)).values())
    checked = {
        key: replace(own, grades=tuple(grade for grade in own.grades if (key, grade) in valid))
        for key, own in moved.items()
    }
    return {key: own for key, own in checked.items() if own != Annotation()}
