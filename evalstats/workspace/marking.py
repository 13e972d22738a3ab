"""The steps that mark examples, and draft, record and withdraw a decision."""

import datetime
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.review.annotations import (
    Annotation,
    Annotations,
    ItemKey,
    matching_keys,
    with_wrong_questions,
)
from evalstats.review.gate import answer_headline
from evalstats.review.review import Review
from evalstats.review.sign_off import CheckedCriterion, Draft, Loss, SignOff
from evalstats.workspace.workspace import Workspace


def annotate(
    space: Workspace, run: Run, key: ItemKey, edit: Callable[[Annotation], Annotation]
) -> Workspace:
    """Edit the marks on one item of a run. A grade that breaks the comparison is refused."""
    old = space.annotations.get(run, {})
    return _with_marks(space, {run: {**old, key: edit(old.get(key, Annotation()))}})


def mark_question(space: Workspace, run: Run, key: ItemKey, *, wrong: bool) -> Workspace:
    """Mark a run's question as wrong, or take that back, in every run that asks it."""
    edited = {
        other: with_wrong_questions(space.annotations.get(other, {}), keys, wrong=wrong)
        for other in space.runs
        if (keys := matching_keys(run, [key], other, space.choices.settings))
    }
    return _with_marks(space, edited)


def _with_marks(space: Workspace, edited: Mapping[Run, Annotations]) -> Workspace:
    by_run = {
        run: {item: marks for item, marks in annotations.items() if marks != Annotation()}
        for run, annotations in {**space.annotations, **edited}.items()
    }
    new = replace(space, annotations={run: marks for run, marks in by_run.items() if marks})
    if new.review and new.review.fault and space.compared:
        raise new.review.fault
    return new


def draft_of(space: Workspace) -> Draft:
    """What the decision's form holds: the draft, or else the recorded decision without its name."""
    if space.draft or not (made := space.sign_off):
        return space.draft or Draft()
    return Draft(ships=made.ships, accepted=made.accepted, note=made.note)


def edit_draft(space: Workspace, **changes: Any) -> Workspace:
    """Change fields of the decision's form, and record nothing."""
    draft = replace(draft_of(space), **changes)
    is_untouched = draft == draft_of(replace(space, draft=None))
    return replace(space, draft=None if is_untouched else draft)


def record_decision(space: Workspace, draft: Draft, date: datetime.date | None = None) -> Workspace:
    """Record a decision on the review as it stands, dated today unless a date is given."""
    review = space.compared
    assert review is not None
    if review.settings.where:
        raise InputError("A decision is about every item. Clear the filter, and record it again.")
    if draft.ships is None:
        raise InputError("Choose whether to ship or hold, and record it again.")
    accepts = draft.accepted or any(line.outcome == "missed" for line in review.checklist)
    sign_off = SignOff(
        course="hold" if not draft.ships else "ship_accepting" if accepts else "ship",
        accepted=draft.accepted if draft.ships else (),
        note=draft.note.strip(),
        name=draft.name.strip(),
        date=date or datetime.datetime.now().astimezone().date(),
        basis=review.basis,
        run_names=review.run_names,
        headline=answer_headline(review),
        checklist=checked_criteria(review),
        losses=shipped_losses(review, draft.accepted) if draft.ships else (),
    )
    return replace(space, sign_off=sign_off, draft=None)


def checked_criteria(review: Review) -> tuple[CheckedCriterion, ...]:
    """The review's checklist, in the form that is kept."""
    return tuple(
        CheckedCriterion(
            name=line.name,
            rule=line.rule,
            outcome=line.outcome,
            value="" if line.value is None else line.written(line.value),
        )
        for line in review.checklist
    )


def shipped_losses(review: Review, accepted: Collection[tuple[str, str]]) -> tuple[Loss, ...]:
    """The losses in shipping: rows accepted, confirmed worse, or that fell and miss a criterion.

    A confirmed loss counts even where a criterion tolerates it, since those add up too.
    """
    missed = {line.rows for line in review.checklist if line.outcome == "missed"}
    return tuple(
        Loss(
            task=row.task,
            metric=row.metric,
            name=review.name_of(row),
            baseline=row.baseline.mean,
            candidate=row.candidate.mean,
            scale=row.scale,
        )
        for row in sorted(review.decision.rows, key=lambda row: row.relative_gain)
        if row.key in accepted
        or row.blocks
        or row.as_given == "worse"
        or (row.gain < 0 and (row.key,) in missed)
        if row.baseline.mean is not None and row.candidate.mean is not None
    )


def withdraw_decision(space: Workspace) -> Workspace:
    """Remove the recorded decision."""
    return replace(space, sign_off=None, draft=None).with_notice("The decision was withdrawn.")
