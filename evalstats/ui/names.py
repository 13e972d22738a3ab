"""The controls that rename runs and tasks, and keep the launch pictures' edits through that."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.review import Review
from evalstats.ui import state
from evalstats.workspace import runs, studies
from evalstats.workspace.workspace import Workspace

_LONGEST_NAME = 300


def run_name(label: str, run: Run, *, key: str) -> None:
    """A box for the user's own name for a run."""
    state.bound(
        st.text_input,
        label,
        key=key,
        value=state.workspace().names.get(run, ""),
        apply=lambda name: _rename(partial(runs.rename_run, run=run, name=name)),
        placeholder=run.shown_name,
        max_chars=_LONGEST_NAME,
    )


def task_names(review: Review) -> None:
    """A choice of task, and a box for its name in charts."""
    names = review.display.tasks
    task = st.selectbox("Rename a task", sorted({row.task for row in review.comparison.rows}))

    def rename(new: str) -> None:
        tasks = {old: name for old, name in {**names, task: new.strip()}.items() if name}
        _rename(lambda space: space.with_display(tasks=tasks))

    state.bound(
        st.text_input,
        "Its name in charts",
        key="task name",
        value=names.get(task, ""),
        apply=rename,
        placeholder=task,
        max_chars=_LONGEST_NAME,
    )


def _rename(step: state.Step) -> None:
    state.change(lambda space: _follow_wording(step(space), space))


def _follow_wording(space: Workspace, before: Workspace) -> Workspace:
    """Launch titles and first rows go by the pictures' usual words, which quote names."""
    display = space.choices.display
    if not (display.titles or display.first_rows):
        return space
    new = dict(zip(_usual_wording(before), _usual_wording(space), strict=False))
    return space.with_display(
        titles={new.get(usual, usual): title for usual, title in display.titles.items()},
        first_rows=tuple(new.get(name, name) for name in display.first_rows),
    )


def _usual_wording(space: Workspace) -> Iterator[str]:
    """The title and the rows' names of the review's launch pictures, and then the ranking's."""
    plain = space.with_display(titles={}, first_rows=())
    review = plain.compared
    launches = [review_launch(review)] if review and not review.is_side_by_side else []
    with suppress(InputError):
        launches.append(ranking_launch(studies.ranking(plain), plain.choices.display))
    for launch in launches:
        yield from (launch.usual_title, *launch.row_names)
