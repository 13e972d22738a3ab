"""The steps that mark examples, and draft, record and withdraw a decision."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evalstats.analysis.comparison import headline
from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.review.annotations import Annotation, ItemKey
from evalstats.review.sign_off import Draft, SignOff
from evalstats.workspace.workspace import Workspace


def annotate(
    space: Workspace, run: Run, key: ItemKey, edit: Callable[[Annotation], Annotation]
) -> Workspace:
    """Edit the marks on one item of a run. A grade that breaks the comparison is refused."""
    old = space.annotations.get(run, {})
    edited = {**old, key: edit(old.get(key, Annotation()))}
    by_run = {
        **space.annotations,
        run: {item: marks for item, marks in edited.items() if marks != Annotation()},
    }
    new = replace(space, annotations={run: marks for run, marks in by_run.items() if marks})
    if new.review and new.review.fault and space.compared:
        raise new.review.fault
    return new


def draft_of(space: Workspace) -> Draft:
    """What the decision's form holds: the draft, or else the recorded decision without its name."""
    if space.draft or not (made := space.sign_off):
        return space.draft or Draft()
    return Draft(ships=made.course != "hold", accepted=made.accepted, note=made.note)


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
    sign_off = SignOff(
        course="hold" if not draft.ships else "ship_accepting" if draft.accepted else "ship",
        accepted=draft.accepted if draft.ships else (),
        note=draft.note.strip(),
        name=draft.name.strip(),
        date=date or datetime.datetime.now().astimezone().date(),
        basis=review.basis,
        run_names=review.run_names,
        headline=headline(review.decision, review.row_names),
    )
    return replace(space, sign_off=sign_off, draft=None)


def withdraw_decision(space: Workspace) -> Workspace:
    """Remove the recorded decision."""
    return replace(space, sign_off=None, draft=None).with_notice("The decision was withdrawn.")
