"""From dropped files to a workspace, or to the reason that they cannot be read unaided."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.model.assumption import Answer
from evalstats.model.notes import listed
from evalstats.readers.files import is_plain_text
from evalstats.readers.grids.markup import pasted_source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import NoScoresError, UnclearTableError
from evalstats.report.text import words
from evalstats.ui import show, state, uploads
from evalstats.ui.reading_form import unread_card
from evalstats.workspace import reading
from evalstats.workspace.drop import RUN_ROLES, Drop, Role
from evalstats.workspace.upload import OnProgress
from evalstats.workspace.workspace import Workspace

_OFFERED: dict[Role, str] = {
    "baseline": "Baseline",
    "candidate": "Candidate",
    "more": "Runs to rank or follow",
    "training": "Training text",
    "questions": "Questions to scan",
    "ratings": "Ratings",
    "references": "Reference texts",
    "unused": "Not used",
}
_ROLES: dict[Role, str] = {**_OFFERED, "results": "Results", "pair": "Baseline and candidate"}
"""Those with a menu. A criteria file, a saved scan or a saved review can be nothing else."""


@dataclass(frozen=True)
class FailedUpload:
    """Files that could not be read, kept so that the user can say how."""

    retry: Callable[[ReadOptions], None]
    options: ReadOptions
    error: InputError
    table: UnclearTableError
    """The latest of its errors that showed the table."""


def receive(files: uploads.Files) -> None:
    """Load dropped files, each in the role that suits it."""
    _load(Drop.of(state.workspace(), files))


def receive_paste(text: str) -> bool:
    """Load pasted counts or a pasted table. Returns whether they could be read."""
    try:
        source = pasted_source(text)
    except InputError as error:
        st.session_state.problem = str(error)
        return False
    receive([(source.name, source.read())])
    return "attempt" not in st.session_state


def _load(drop: Drop) -> None:
    def retry(options: ReadOptions) -> None:
        _load(replace(drop, options=options))

    is_loaded = _attempt(lambda _, progress: drop.load(progress), drop.options, retry)
    st.session_state.drop = drop
    if is_loaded:
        space, before = state.workspace(), drop.before
        st.session_state.arriving = bool({*space.runs} - {*before.runs, *space.chosen})
        st.session_state.chose_candidate = space.chosen[1] not in before.runs


def _roles() -> None:
    """Show what each file of the last drop was taken for, to be changed until the next step."""
    drop: Drop | None = st.session_state.get("drop")
    if drop is None:
        return
    roles = drop.roles if "attempt" in st.session_state else drop.roles_in(state.workspace())
    with st.container(horizontal=True, key="open-roles" if "unused" in roles.values() else None):
        for number, (entry, role) in enumerate(roles.items()):
            if role in _ROLES:
                state.bind(
                    st.selectbox,
                    markdown(words.excerpt(entry, 36)),
                    [*_OFFERED] if role in _OFFERED else [role, *_OFFERED],
                    key=f"role {number}",
                    value=role,
                    apply=partial(_change_role, drop, entry),
                    format_func=_ROLES.__getitem__,
                    width=260,
                )


def _change_role(drop: Drop, entry: str, role: Role) -> None:
    _load(drop.with_role(entry, role))


def correct_reading(position: int, options: ReadOptions) -> None:
    """Read loaded files in another way, and any others that are laid out alike."""
    st.session_state.pop("drop", None)
    _attempt(
        lambda space, progress: reading.correct_reading(space, position, options, progress),
        options,
        partial(correct_reading, position),
    )


def apply_answer(answer: Answer) -> None:
    """Settle an assumption, as one step that can be undone."""
    with uploads.progress_bar() as report:
        state.try_step(lambda space: reading.apply_answer(space, answer, report))


def use_as_task(column: str) -> None:
    """Make the column that the review is grouped by its task."""
    with uploads.progress_bar() as report:
        state.try_step(lambda space: reading.with_task_column(space, column, report))


def _attempt(
    step: Callable[[Workspace, OnProgress], Workspace],
    options: ReadOptions | None,
    retry: Callable[[ReadOptions], None],
) -> bool:
    """Take a step that reads files with these options, or unaided. Returns whether it worked."""
    try:
        with uploads.progress_bar() as report:
            state.take_step(lambda space: step(space, report))
    except InputError as error:
        last: FailedUpload | None = st.session_state.get("attempt")
        table = last.table if last and options else UnclearTableError("")
        table = error if isinstance(error, UnclearTableError) else table
        options = options or reading.options_for(state.workspace(), table.headers)
        st.session_state.attempt = FailedUpload(retry, options, error, table)
        return False
    return True


def last_upload() -> None:
    """Show the roles of the last files; or why they were not read, and what could put it right."""
    attempt: FailedUpload | None = st.session_state.get("attempt")
    drop: Drop | None = st.session_state.get("drop")
    if attempt is None:
        _roles()
        return
    results = drop.sources(*RUN_ROLES) if drop else []
    is_text = bool(results) and all(map(is_plain_text, results))
    if drop and is_text and not drop.sources("references"):
        show.say(
            f"{listed([source.name for source in results])} could not be read as results. If each"
            " line is one output, such as a translation, add the file that has the right text for"
            " each line. If it is training text, choose that role below.",
            kind="notice",
        )
        uploads.drop_zone(
            "References", "references", lambda files: _load(drop.with_references(dict(files)))
        )
    else:
        has_no_scores = drop and isinstance(attempt.error, NoScoresError)
        other = "If it is something else, such as training text, choose its role below. "
        unchanged = f"{other if has_no_scores else ''}What was loaded before is unchanged."
        show.say(str(attempt.error), unchanged, kind="problem")
    _roles()
    if results or not drop:
        with st.expander("Say how to read this file", bool(attempt.table.headers and not is_text)):
            show.say(str(attempt.error) if is_text else "", kind="problem")
            with st.container(key="card-unread"):
                unread_card(attempt.table, attempt.options, attempt.retry)
    st.button("Dismiss", on_click=state.forget_pending)
    st.divider()
