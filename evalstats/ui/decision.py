"""The decision: the one on record, and the form that records one."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from evalstats.report.text import marks
from evalstats.report.text.words import VERDICTS
from evalstats.review import Review
from evalstats.review.sign_off import Resolution
from evalstats.ui import show, state
from evalstats.workspace import marking

_COURSES: Mapping[Resolution, str] = {
    "ship": "Ship",
    "ship_accepting": "Ship, accepting named regressions",
    "hold": "Hold",
}


def decision(review: Review) -> None:
    made = review.sign_off
    with st.container(gap="xsmall"):
        if view := marks.decision_view(review):
            show.part("decision", view)
        # The key follows the decision, so the form folds when one is made, and follows an undo.
        key = f"decision {hash(repr(made))}"
        label = "Change the decision" if made else "Record the decision"
        with st.expander(label, key=key):
            _form(review, key)


def _form(review: Review, key: str) -> None:
    made, losses = review.sign_off, _losses(review)
    courses = [course for course in _COURSES if losses or course != "ship_accepting"]

    def record() -> None:
        given = {name: st.session_state[f"{key} {name}"] for name in ("note", "name")}
        accepted = st.session_state.get(f"{key} accepted", ())
        if (course := st.session_state[f"{key} course"]) is None:
            st.session_state.problem = "Choose whether to ship or hold, and record it again."
        else:
            state.change(partial(marking.signed_off, course=course, accepted=accepted, **given))

    with st.form(f"{key} form", enter_to_submit=False, border=False):
        st.radio(
            "Decision",
            courses,
            courses.index(made.course) if made and made.course in courses else None,
            format_func=_COURSES.__getitem__,
            key=f"{key} course",
            horizontal=True,
        )
        if losses:
            st.multiselect(
                "Regressions accepted",
                losses,
                [own for own in made.accepted if own in losses] if made else [],
                format_func=losses.__getitem__,
                key=f"{key} accepted",
                placeholder="Only if you ship with them",
            )
        st.text_area(
            "Note", made.note if made else "", key=f"{key} note", max_chars=2_000, height=70
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Your name", key=f"{key} name", max_chars=100, width=280)
            st.form_submit_button("Record", type="primary", on_click=record)
            if made:
                st.form_submit_button("Withdraw", on_click=state.change, args=[marking.withdrawn])


def _losses(review: Review) -> dict[tuple[str, str], str]:
    """The rows that could be accepted as regressions, the confirmed ones first."""
    every = review.decision.rows
    rows = [row for row in every if row.blocks or row.as_given in ("worse", "leans_worse")]
    rows.sort(key=lambda row: (not row.blocks, row.as_given != "worse", row.relative_gain))
    verdicts = ["must pass" if row.blocks else VERDICTS[row.as_given].label for row in rows]
    names = [
        f"{review.name_of(row)}: {own.lower()}" for row, own in zip(rows, verdicts, strict=True)
    ]
    return show.unique_labels([(row.task, row.metric) for row in rows], names)
