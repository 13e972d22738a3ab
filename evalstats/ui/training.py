"""The controls for a contamination scan."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from evalstats.contamination import CorpusFile
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.readers.io.source import Source
from evalstats.report.text import words
from evalstats.ui import show, state, uploads
from evalstats.workspace import checks
from evalstats.workspace.screening import is_saved_scan, open_scan
from evalstats.workspace.workspace import Workspace


def training_zone(*, folder: bool = False) -> None:
    uploads.drop_zone(
        "Training text, or a saved scan",
        "training",
        _receive_training,
        folder=folder,
        help=(
            "Text, JSON Lines, CSV or Parquet, plain, compressed or zipped. For a large corpus, run"
            " `evalstats contamination --json` where it is stored, and drop the result here."
        ),
    )
    files = state.workspace().screening.training
    uploads.held(
        "training",
        [file.name for file in files],
        lambda some: state.change(
            lambda space: checks.without_training(space, [files[number] for number in some])
        ),
    )


def controls() -> None:
    """Both sides of a scan, and its options."""
    space = state.workspace()
    screening = space.screening
    left, right = st.columns(2)
    with left:
        training_zone(folder=st.session_state.get("training folder", False))
        st.toggle("Choose a folder", key="training folder")
    with right:
        uploads.drop_zone(
            "Eval questions, if not those of the loaded runs",
            "eval",
            _receive_eval,
            help="A table with an input, question, prompt or text column. It needs no scores.",
        )
        if screening.own_eval:
            show.say(f"✓ {listed([source.name for source in screening.own_eval])}", kind="quiet")
            st.button(
                "Screen the loaded runs instead",
                on_click=_receive_eval,
                args=[[]],
            )
    if space.scan and not screening.training:
        st.caption("This scan was saved earlier. Add the training text to scan in another way.")
        return
    ours, theirs = state.remembered(
        "fields",
        (screening, space.screened_runs),
        partial(screening.field_choices, space.screened_runs or space.runs),
    )
    cells = st.columns(3)
    with cells[0]:
        state.bound(
            st.number_input,
            "Words in a shared phrase (n)",
            1,
            100,
            key="n",
            value=screening.n,
            apply=lambda n: rescreen(n=n),
        )
    with cells[1]:
        _fields("Eval fields", "eval_fields", ours, "The question")
    with cells[2]:
        _fields("Training fields", "training_fields", theirs, "All text")


def rescreen(**changes: Any) -> None:
    _rescan(lambda space: space.with_screening(**changes))


def _rescan(step: Callable[[Workspace], Workspace]) -> None:
    """Change what is screened. A change that spoils a good scan is refused."""
    state.change(lambda space: _run_scan(step(space)) if space.scan else step(space))


def catch_up() -> str:
    """Scan if the runs or the screening have changed. Returns any failure, which is not retried."""
    space = state.workspace()
    if not space.needs_scan:
        return ""
    failure = state.remembered("scan failure", (space.screening, space.screened_runs), list[str])
    if not failure:
        try:
            state.keep(_run_scan(space))
        except InputError as error:
            failure.append(f"The contamination scan failed. {error}")
    return "".join(failure)


def _run_scan(space: Workspace) -> Workspace:
    with uploads.progress_bar() as report:
        return space.run_scan(lambda now: report(*words.scan_progress(now)))


def exclusion_choice() -> None:
    review = state.review()
    if review.leaks and review.leaks.remaining:
        state.bound(
            st.toggle,
            f"Decide without the {counted(int(review.leaks.removed.sum()), 'flagged item')}",
            key="exclude_flagged",
            value=review.choices.exclude_flagged,
            apply=lambda on: state.choose(exclude_flagged=on),
            help=(
                "The verdict, the charts and the reports then rest on the other items, and say so."
            ),
        )


def not_screened(*reasons: str) -> None:
    look = words.STATUSES["not_screened"]
    show.say(f"{look.label}. {look.meaning}", *reasons, kind="notice")


def _receive_training(files: uploads.Files) -> None:
    source = Source.from_bytes(*files[0])
    if len(files) == 1 and is_saved_scan(source):
        state.change(lambda space: checks.with_saved_scan(space, source.name, open_scan(source)))
    else:
        _rescan(lambda space: checks.with_training(space, [CorpusFile(*file) for file in files]))


def _receive_eval(files: uploads.Files) -> None:
    sources = tuple(Source.from_bytes(*file) for file in files)
    # The files are kept even if the scan fails, since choosing a field may be all that it needs.
    state.change(lambda space: checks.with_eval(space, sources))


def _fields(label: str, name: str, known: list[str], placeholder: str) -> None:
    chosen = getattr(state.workspace().screening, name)
    state.bound(
        st.multiselect,
        label,
        [*dict.fromkeys([*known, *chosen])],
        key=name,
        value=[*chosen],
        apply=lambda fields: rescreen(**{name: tuple(fields)}),
        accept_new_options=True,
        placeholder=placeholder,
        help="Choose or type the names of the fields to use.",
    )
