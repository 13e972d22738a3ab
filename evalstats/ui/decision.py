"""The decision: the one on record, and the form that records one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from evalstats.report.text import annotations
from evalstats.report.text.words import VERDICTS
from evalstats.review import Review
from evalstats.review.sign_off import Draft, Loss
from evalstats.ui import keeping, show, state
from evalstats.ui.panels import Panel
from evalstats.workspace import marking, release_log

NEXT = "Make this the baseline"
_COURSES = {True: "Ship", False: "Hold"}


def recorded(review: Review) -> None:
    """Show the recorded decision, if there is one, and the way on to the next review."""
    made = review.sign_off
    with st.container(gap="xsmall"):
        if view := annotations.decision_view(review):
            show.part("decision", view)
        if made and made.ships and made.basis.runs == review.basis.runs:
            show.say(*_repeated(made.losses), kind="notice")
            if not review.synthetic:
                help = "Start the next review from this candidate, with the same criteria."
                st.button(NEXT, on_click=keeping.start_next, help=help)


def panel(review: Review, done: Callable[[], object]) -> Panel:
    """The form that records or changes the decision. It calls `done` once one is recorded."""
    label = "Change the decision" if review.sign_off else "Record the decision"
    return Panel("decision", label, partial(_form, review, done))


def _form(review: Review, done: Callable[[], object]) -> None:
    """Each field goes into the workspace's draft as it is filled in, so that none is lost."""
    key = f"decision {hash(repr(review.sign_off))}"
    draft, losses = marking.draft_of(state.workspace()), _losses(review)

    def edit(name: str, value: Any) -> None:
        # A field's last edit may arrive just after the click that recorded it.
        if state.workspace().sign_off is review.sign_off:
            value = tuple(value) if name == "accepted" else value
            state.try_step(partial(marking.edit_draft, **{name: value}))

    def field(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        options.setdefault("value", getattr(draft, name))
        state.bind(widget, label, key=f"{key} {name}", apply=partial(edit, name), **options)

    def record() -> None:
        typed = {name: st.session_state[f"{key} {name}"] for name in ("ships", "note", "name")}
        accepted = tuple(st.session_state.get(f"{key} accepted", ()))
        state.try_step(partial(marking.record_decision, draft=Draft(accepted=accepted, **typed)))
        if "problem" not in st.session_state:
            done()

    field(
        st.radio, "Decision", "ships", options=_COURSES, format_func=_COURSES.get, horizontal=True
    )
    if losses and draft.ships is not False:
        field(
            st.multiselect,
            "Regressions accepted",
            "accepted",
            options=losses,
            value=[row for row in draft.accepted if row in losses],
            format_func=losses.__getitem__,
            placeholder="Only if you ship with them",
        )
    if draft.ships is not False:
        missed = [line.name for line in review.checklist if line.outcome == "missed"]
        phrase = annotations.missed_phrase([*dict.fromkeys(missed)])
        is_recorded = review.sign_off and not state.workspace().draft
        repeated = [] if is_recorded else _repeated(marking.shipped_losses(review, draft.accepted))
        show.say(f"Shipping accepts that {phrase}." if missed else "", *repeated, kind="notice")
    field(st.text_area, "Note", "note", max_chars=2_000, height=70)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field(st.text_input, "Your name", "name", max_chars=100, width=280)
        st.button("Record", key="record", type="primary", on_click=record)
        if review.sign_off:
            st.button("Withdraw", on_click=state.try_step, args=[marking.withdraw_decision])


def _repeated(losses: Sequence[Loss]) -> list[str]:
    """Say what these losses add up to with those of the releases before, in this browser's log."""
    if not losses or (session := state.store_session()) is None:
        return []
    entries = session.store.log(session.browser)
    present = next((entry for entry in entries if entry.address == session.address), None)
    if present and present.release and present.release.decision:
        entries = entries[entries.index(present) + 1 :]
    earlier = [entry.release for entry in entries if entry.release and entry.release.decision]
    if not earlier:
        return []
    lineage = release_log.lineage_of(state.workspace())
    return [repeat.text for repeat in release_log.repeated_losses(losses, lineage, earlier)]


def _losses(review: Review) -> dict[tuple[str, str], str]:
    """The rows that could be accepted as regressions, the confirmed ones first."""
    every = review.decision.rows
    rows = [row for row in every if row.blocks or row.as_given in ("worse", "leans_worse")]
    rows.sort(key=lambda row: (not row.blocks, row.as_given != "worse", row.relative_gain))
    verdicts = ["must pass" if row.blocks else VERDICTS[row.as_given].label for row in rows]
    names = [
        f"{review.name_of(row)}: {verdict.lower()}"
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    return show.unique_labels([(row.task, row.metric) for row in rows], names)
