"""From uploads to runs, and the questions to ask when a file cannot be read unaided."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import counted, listed
from evalstats.readers.files import is_plain_text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import UnclearTableError
from evalstats.ui import show, state, uploads
from evalstats.ui.reading_form import reading_form
from evalstats.workspace import reading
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
    else:
        text = PlainText(side, sources) if all(map(is_plain_text, sources)) else None
        _attempt(lambda space, *how: reading.with_files(space, side, sources, *how), None, text)
    # A new run for one role of a working review is for that review.
    if "attempt" not in st.session_state:
        st.session_state.arriving = side is None or not state.workspace().ready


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
        st.session_state.attempt = FailedUpload(step, options or ReadOptions(), error, as_text)


def failed_attempt() -> None:
    """The reason that the last upload was not read, with the choices that could put it right."""
    attempt: FailedUpload | None = st.session_state.get("attempt")
    if attempt is None:
        return
    error = attempt.error
    unclear = error if isinstance(error, UnclearTableError) else UnclearTableError("")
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
    with st.expander("Say how to read this file", expanded=bool(unclear.headers and not text)):
        show.say(str(error) if text else "", kind="problem")
        if unclear.preview:
            headers = [*show.unique_labels(range(len(unclear.headers)), unclear.headers).values()]
            st.dataframe(pd.DataFrame(unclear.preview, columns=headers), hide_index=True)
        if options := reading_form("attempt", unclear.headers, attempt.options, unclear.words):
            _attempt(attempt.step, options)
            st.rerun()
    st.button("Dismiss", on_click=st.session_state.pop, args=["attempt", None])
    st.divider()


_MOST_AT_ONCE = 3


def questions(
    assumptions: Sequence[Assumption], settle: Callable[[Answer], None] = apply_answer
) -> None:
    """Ask about the assumptions that a verdict hangs on. `settle` gets the clicked answer."""
    for number, assumption in enumerate(assumptions[:_MOST_AT_ONCE]):
        with st.container(key=f"question-{number}", horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{markdown(assumption.question)}**", width="content")
            for place, answer in enumerate(assumption.answers):
                st.button(
                    markdown(answer.label),
                    key=f"answer {number} {place}",
                    on_click=settle,
                    args=[answer],
                )
    if (waiting := len(assumptions) - _MOST_AT_ONCE) > 0:
        show.say(f"{counted(waiting, 'more question')} after these.", kind="quiet")
