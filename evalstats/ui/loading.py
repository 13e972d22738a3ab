"""From uploads to runs, and the questions to ask when a file cannot be read unaided."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import UnclearTableError
from evalstats.review.saved import is_saved_review, open_review
from evalstats.ui import show, state, uploads
from evalstats.ui.reading_form import reading_form
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace


@dataclass(frozen=True)
class FailedUpload:
    """Files that could not be read, kept so that the user can say how."""

    side: int
    sources: tuple[Source, ...]
    options: ReadOptions
    error: InputError
    again: bool
    """Whether these files are already loaded, under other options."""


def receive(side: int, files: uploads.Files) -> None:
    read(side, tuple(Source.from_bytes(*file) for file in files), None)


def correct(side: int, options: ReadOptions) -> None:
    """Read loaded files in another way, and the other run's too if they are laid out alike."""
    own, other = state.workspace().uploads[side], state.workspace().uploads[1 - side]
    alike = own and other and other.options == own.options and other.headers == own.headers != ()
    _reread(dict.fromkeys([side, 1 - side] if alike and not options.runs else [side], options))


def use_as_task(column: str) -> None:
    """Make the column that the review is grouped by its task."""
    state.revise(lambda review: review.with_settings(by=None))
    _reread(
        {
            side: replace(
                own.options,
                columns=(
                    *(pair for pair in own.options.columns if pair[0] != "task"),
                    ("task", column),
                ),
            )
            for side, own in enumerate(state.workspace().uploads)
            if own
        }
    )


def read(side: int, sources: tuple[Source, ...], options: ReadOptions | None) -> None:
    """Without `options`, they are guessed."""
    if len(sources) == 1 and is_saved_review(sources[0]):
        _take(lambda _: Workspace.of(open_review(sources[0])))
    elif upload := _upload(side, sources, options, again=False):
        _take(lambda space: space.loaded(side, upload))


def _reread(choices: Mapping[int, ReadOptions]) -> None:
    """All at once: with only one of them changed, the runs might have nothing in common."""
    found = {}
    for side, options in choices.items():
        if (old := state.workspace().uploads[side]) and old.sources:
            if not (upload := _upload(side, old.sources, options, again=True)):
                return
            found[side] = upload
    _take(lambda space: space.reread(found))


def _upload(
    side: int, sources: tuple[Source, ...], options: ReadOptions | None, *, again: bool
) -> Upload | None:
    try:
        with uploads.progress_bar() as report:
            return (
                Upload.read(sources, options, report)
                if options
                else state.workspace().read(sources, report)
            )
    except InputError as error:
        st.session_state.attempt = FailedUpload(
            side, sources, options or ReadOptions(), error, again
        )
        return None


def _take(step: Callable[[Workspace], Workspace]) -> None:
    before = state.workspace()
    st.session_state.pop("attempt", None)
    state.change(step)
    # Two readable runs may still have nothing in common, so keep the way back until that is known.
    if before.ready and not before.review.fault:
        st.session_state.last_good = before


def failed_attempt() -> None:
    """The reason that the last upload was not read, with the choices that could put it right."""
    attempt: FailedUpload | None = st.session_state.get("attempt")
    if attempt is None:
        return
    error = attempt.error
    unclear = error if isinstance(error, UnclearTableError) else UnclearTableError("")
    show.say(str(error), "What was loaded before is unchanged.", kind="problem")
    with st.expander("Say how to read this file", expanded=bool(unclear.headers)):
        if unclear.preview:
            headers = [*show.labelled(range(len(unclear.headers)), unclear.headers).values()]
            st.dataframe(pd.DataFrame(unclear.preview, columns=headers), hide_index=True)
        if options := reading_form("attempt", unclear.headers, attempt.options):
            if attempt.again:
                correct(attempt.side, options)
            else:
                read(attempt.side, attempt.sources, options)
            st.rerun()
    st.button("Dismiss", on_click=st.session_state.pop, args=["attempt", None])
    st.divider()
