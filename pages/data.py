"""What was read and how, and the place to correct any guess."""

from functools import partial

import streamlit as st

from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.report.exhibits.run import account_exhibit, preview
from evalstats.report.text import words
from evalstats.ui import card, columns, frame, loading, show, state
from evalstats.ui.reading_form import file_form
from evalstats.workspace.workspace import SIDES

space = state.workspace()
if not space.runs:
    frame.loaded_review()
if space.review and space.review.fault:
    frame.explain_fault(space.review)

st.header("How the files were read")
card.every_column(space.compared.comparison if space.compared else None)
if space.compared:
    columns.name_matches(space.compared)


def first_rows(role: str, run: Run) -> None:
    rows = state.memoize(f"preview {role}", run, partial(preview, run))
    st.dataframe(rows, hide_index=True, height=215, placeholder="")


def reading_of(role: str, run: Run) -> None:
    position = space.upload_of(run)
    upload = space.uploads[position]
    sizes = f"{counted(len(run.records), 'result')} in {counted(len(run.tasks), 'task')}"
    show.say(
        f"{run.shown_name} was read as {words.format_name(run)}: {sizes}.",
        *words.full_name(run),
        *(note.text for note in run.notes),
    )
    if run.reading.account:
        show.table(account_exhibit(run), f"account-{role}")
    if run.layout != "totals":
        show.folded("The first rows", partial(first_rows, role, run), key=f"rows of {role}")
    if upload.sources:
        read = partial(loading.correct_reading, position)
        file_form(role, run.reading.headers, upload.options, read)
    elif run.reading.files:
        st.caption(
            "This run’s files were not kept with it. Load them again to read them in another way."
        )


shown = {role.capitalize(): run for role, run in zip(SIDES, space.chosen, strict=True) if run}
shown = shown or {"First run": space.runs[0]}
show.views({role: partial(reading_of, role, run) for role, run in shown.items()}, key="data view")
