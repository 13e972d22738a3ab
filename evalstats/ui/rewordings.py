"""Looking for reworded copies, and confirming or dismissing each."""

import streamlit as st

from evalstats.contamination import Scan, ScannedItem
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.report.exhibits.contamination import matches_exhibit, rewording_line
from evalstats.report.text import words
from evalstats.ui import show, state, uploads
from evalstats.workspace import checks

_ANSWERS = {True: "Confirm", False: "Dismiss"}


def section(scan: Scan) -> None:
    items = scan.rewordings[::-1]
    if items:
        advice = "Those you confirm count as flagged. The least similar come first."
        show.say(f"{rewording_line(scan)} {advice}")
    elif scan.reworded_model:
        show.say(rewording_line(scan))
    if not scan.reworded_model:
        _offer()
    if items:
        _matches(items)


def _offer() -> None:
    if not state.workspace().screening.training:
        st.caption("Add the training text to look for them.")
        return
    asked = st.button("Look for reworded copies")
    st.caption(
        f"The first time, this downloads a 23 MB model ({DEFAULT_MODEL}) from Hugging Face."
        " None of your text is sent. Allow a minute or two for 1,000 questions."
    )
    if asked:
        with uploads.progress_bar() as report:
            report(0, "Fetching the model")
            state.change(
                lambda space: checks.find_rewordings(
                    space, lambda now: report(*words.scan_progress(now))
                )
            )
        st.rerun()


def _matches(items: list[ScannedItem]) -> None:
    left, right = st.columns([6, 9])
    with left:
        at = show.browse(
            "rewordings",
            len(items),
            [item.reworded for item in items],
            lambda some: matches_exhibit(items[some.start : some.stop]),
            most=5,
        )
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            state.bound(
                st.segmented_control,
                "Is it a copy?",
                _ANSWERS,
                key="rewording",
                value=items[at].confirmed,
                apply=lambda confirmed: _answer([items[at]], confirmed),
                format_func=_ANSWERS.__getitem__,
                label_visibility="collapsed",
            )
            if undecided := [item for item in items if item.confirmed is None]:
                label = f"Confirm all {len(undecided):,} undecided"
                st.button(
                    label,
                    key="confirm all",
                    type="tertiary",
                    on_click=_answer,
                    args=[undecided, True],
                )
        show.part("rewording", items[at], words.REWORDINGS[items[at].confirmed])


def _answer(items: list[ScannedItem], confirmed: bool | None) -> None:
    state.change(lambda space: checks.confirm_rewordings(space, items, confirmed))
