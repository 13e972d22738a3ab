"""The controls that edit pictures: titles, names, rows, size and ground."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.report.exhibits.benchmark import ShownRow
from evalstats.report.exhibits.launch import Launch, ranking_launch, review_launch
from evalstats.report.text import narrative
from evalstats.report.writers import html
from evalstats.review import Display, Review
from evalstats.ui import show, state
from evalstats.ui.settings import option_widget
from evalstats.workspace import runs, studies
from evalstats.workspace.workspace import Workspace


def picture_options(place: str) -> None:
    """Show the options of every picture. `place` keeps their keys apart from another set's."""
    with st.container(horizontal=True):
        for name in ("size", "dark", "method"):
            option_widget(Display, name, key=f"{place} {name}")
        option_widget(Display, "source", key=f"{place} source", placeholder="None", width=240)


def display_widget(
    widget: Callable[..., Any],
    label: str,
    *arguments: Any,
    name: str,
    place: str,
    convert: Callable[[Any], Any] = lambda value: value,
    **options: Any,
) -> None:
    """A widget for one field of `Display`, which it shows unless it is given a `value`."""
    options.setdefault("value", getattr(state.workspace().choices.display, name))
    state.bind(
        widget,
        label,
        *arguments,
        key=f"{place} {name}",
        apply=lambda value: state.set_display(**{name: convert(value)}),
        **options,
    )


def chart_options(review: Review) -> None:
    """Show the panel that "Edit the charts" opens."""
    first, second, third = st.columns(3)
    with first:
        option_widget(Display, "title", key="display title", placeholder=narrative.headline(review))
        option_widget(Display, "interval", key="display interval")
        option_widget(Display, "hidden_columns", key="display hidden_columns", placeholder="None")
    with second:
        run_name("Baseline’s name", review.baseline, key="display baseline")
        run_name("Candidate’s name", review.candidate, key="display candidate")
        with st.container(horizontal=True):
            task_names(review)
    with third:
        _rows(review)
    picture_options("display")


def _rows(review: Review) -> None:
    rows, display = review.comparison.rows, review.display
    keys = [(row.task, row.metric) for row in rows]

    labels = show.unique_labels(range(len(rows)), [review.name_of(row) for row in rows])
    state.bind(
        st.multiselect,
        "Rows to hide",
        labels,
        key="hidden",
        value=[number for number, key in enumerate(keys) if key in display.hidden],
        apply=lambda numbers: state.set_display(hidden=tuple(keys[number] for number in numbers)),
        format_func=labels.__getitem__,
        placeholder="None",
        help="The chart says how many rows are hidden, and how many of those are worse.",
    )
    quiet = tuple(
        key
        for key, row in zip(keys, rows, strict=True)
        if row.verdict in ("unclear", "no_meaningful_change") and not row.blocks
    )
    with st.container(horizontal=True):
        st.button(
            "Only rows that moved",
            on_click=partial(state.set_display, hidden=quiet),
            disabled=not quiet,
        )
        st.button(
            "All rows", on_click=partial(state.set_display, hidden=()), disabled=not display.hidden
        )


_LONGEST_NAME = 300


def run_name(label: str, run: Run, *, key: str) -> None:
    """A box for the user's own name for a run."""
    state.bind(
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

    state.bind(
        st.text_input,
        "Its name in charts",
        key="task name",
        value=names.get(task, ""),
        apply=rename,
        placeholder=task,
        max_chars=_LONGEST_NAME,
    )


def edit_table(launch: Launch) -> None:
    """Show the benchmark table with its names, categories, settings and notes in boxes."""
    tasks = state.workspace().choices.display.tasks
    names = [tasks.get(row.task, row.task) for row in launch.rows]
    component = st.components.v2.component(
        "evalstats_editor", html="<div></div>", js=show.asset("editor.js"), isolate_styles=False
    )

    def apply() -> None:
        if edit := st.session_state["table editor"].get("edit"):
            kind, row, run = edit["key"].split()
            text = str(edit["text"]).strip()[:_LONGEST_NAME]
            step = partial(_with_edit, launch, kind, int(row), launch.runs[int(run)].name, text)
            (_rename if kind in ("name", "run") else state.try_step)(step)

    component(data=html.part("editable", launch, names), key="table editor", on_edit_change=apply)


def _with_edit(
    launch: Launch, kind: str, number: int, run: str, text: str, space: Workspace
) -> Workspace:
    display, row = space.choices.display, launch.rows[number]
    match kind:
        case "run":
            named = {space.name_of(loaded): loaded for loaded in space.runs}
            if run not in named and (
                review := space.review
            ):  # Namesakes, which a review tells apart.
                named = dict(
                    zip(review.run_names, (review.baseline, review.candidate), strict=True)
                )
            return runs.rename_run(space, named[run], text)
        case "name":
            tasks = {old: new for old, new in {**display.tasks, row.task: text}.items() if new}
            return space.with_display(tasks=tasks)
        case "category":
            return space.with_display(categories={**display.categories, row.key: text})
        case "setting":
            return space.with_display(conditions={**display.conditions, row.key: text})
        case "note":
            notes = {**display.notes.get(run, {}), row.key: text}
            return space.with_display(notes={**display.notes, run: notes})
    return space.with_display(first_rows=_swapped(launch.rows, number - (kind == "up")))


def _swapped(rows: Sequence[ShownRow], number: int) -> tuple[str, ...]:
    """The rows' names after one changes places with the next: or its category, with the next."""
    first, second = rows[number : number + 2]
    upper, lower = [first], [second]
    if first.category != second.category:
        upper, lower = ([r for r in rows if r.category == row.category] for row in (first, second))
    before, after = rows[: number + 1 - len(upper)], rows[number + 1 + len(lower) :]
    return tuple(row.name for row in (*before, *lower, *upper, *after))


def _rename(step: state.Step) -> None:
    state.try_step(lambda space: _follow_wording(step(space), space))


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
