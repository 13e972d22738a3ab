"""From uploads to runs, or to the reason that they cannot be read unaided."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.model.assumption import Answer
from evalstats.model.notes import listed
from evalstats.readers.files import is_plain_text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import UnclearTableError
from evalstats.ui import show, state, uploads
from evalstats.ui.reading_form import unread_card
from evalstats.workspace import criteria, reading
from evalstats.workspace.criteria_file import is_criteria_file
from evalstats.workspace.saved import is_saved_review
from evalstats.workspace.upload import OnProgress
from evalstats.workspace.workspace import Workspace

ReadingStep = Callable[[Workspace, ReadOptions | None, OnProgress], Workspace]
"""A step that reads files, with the user's options or with guessed ones."""


@dataclass(frozen=True)
class FailedUpload:
    """Files that could not be read, kept so that the user can say how."""

    step: ReadingStep
    options: ReadOptions
    error: InputError
    table: UnclearTableError
    """The latest of its errors that showed the table."""
    as_text: "PlainText | None" = None


@dataclass(frozen=True)
class PlainText:
    """Files for one role that may be outputs, one a line, which only lack their references."""

    side: int | None
    sources: list[Source]


def receive_runs(side: int | None, files: uploads.Files) -> None:
    """Load dropped files in a role; or, without a side, beside the other runs."""
    sources = [Source.from_bytes(*file) for file in files]
    if len(sources) == 1 and is_saved_review(sources[0]):
        state.try_step(lambda space: reading.open_saved(space, sources[0]))
    elif all(map(is_criteria_file, sources)):
        state.try_step(lambda space: criteria.with_files(space, side, sources))
        return
    else:
        text = PlainText(side, sources) if all(map(is_plain_text, sources)) else None
        _attempt(lambda space, *how: criteria.with_files(space, side, sources, *how), None, text)
    # A new run for one role of a working review is for that review.
    if "attempt" not in st.session_state:
        st.session_state.arriving = side is None or not state.workspace().ready


def receive_paste(side: int | None, text: str) -> None:
    """Load pasted counts or a pasted table, in place of the chosen runs or else beside them."""

    def step(space: Workspace, options: ReadOptions | None, progress: OnProgress) -> Workspace:
        return reading.with_paste(space, side, text, options)

    _attempt(step, None)
    st.session_state.arriving = "attempt" not in st.session_state


def _receive_references(text: PlainText, files: uploads.Files) -> None:
    references = [Source.from_bytes(*file) for file in files]
    state.try_step(
        lambda space: reading.with_references(space, text.side, text.sources, references)
    )


def correct_reading(position: int, options: ReadOptions) -> None:
    """Read loaded files in another way, and any others that are laid out alike."""

    def step(space: Workspace, retried: ReadOptions | None, progress: OnProgress) -> Workspace:
        return reading.correct_reading(space, position, retried or options, progress)

    _attempt(step, options)


def apply_answer(answer: Answer) -> None:
    """Settle an assumption, as one step that can be undone."""
    with uploads.progress_bar() as report:
        state.try_step(lambda space: reading.apply_answer(space, answer, report))


def use_as_task(column: str) -> None:
    """Make the column that the review is grouped by its task."""
    with uploads.progress_bar() as report:
        state.try_step(lambda space: reading.with_task_column(space, column, report))


def _attempt(
    step: ReadingStep, options: ReadOptions | None, as_text: PlainText | None = None
) -> None:
    try:
        with uploads.progress_bar() as report:
            state.take_step(lambda space: step(space, options, report))
    except InputError as error:
        last: FailedUpload | None = st.session_state.get("attempt")
        table = last.table if last and last.step is step else UnclearTableError("")
        table = error if isinstance(error, UnclearTableError) else table
        options = options or reading.options_for(state.workspace(), table.headers)
        st.session_state.attempt = FailedUpload(step, options, error, table, as_text)


def failed_attempt() -> None:
    """The reason that the last upload was not read, with the choices that could put it right."""
    attempt: FailedUpload | None = st.session_state.get("attempt")
    if attempt is None:
        return
    error = attempt.error
    if text := attempt.as_text:
        show.say(
            f"{listed([source.name for source in text.sources])} could not be read as results."
            " If each line is one output, such as a translation, add the file that has the right"
            " text for each line.",
            kind="notice",
        )
        uploads.drop_zone("References", "references", partial(_receive_references, text))
    else:
        show.say(str(error), "What was loaded before is unchanged.", kind="problem")
    is_table = bool(attempt.table.headers and not text)
    with st.expander("Say how to read this file", expanded=is_table):
        show.say(str(error) if text else "", kind="problem")
        with st.container(key="card-unread"):
            unread_card(attempt.table, attempt.options, partial(_attempt, attempt.step))
    st.button("Dismiss", on_click=st.session_state.pop, args=["attempt", None])
    st.divider()
