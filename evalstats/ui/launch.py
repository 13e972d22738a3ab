"""The launch pictures on a page, with their controls."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from evalstats.analysis.ranking import Ranking
from evalstats.analysis.scoreboard import roll_up_columns
from evalstats.literal import markdown
from evalstats.model.notes import short_name
from evalstats.model.run import Run
from evalstats.report.charts.pictures import lay_out
from evalstats.report.charts.sheet import SLIDE
from evalstats.report.exhibits.launch import (
    MOST_RUNS,
    Launch,
    ranking_launch,
    review_launch,
)
from evalstats.report.writers.markdown import table_markdown
from evalstats.report.writers.tables import table_csv, table_latex
from evalstats.review import Display, Review
from evalstats.ui import show, state
from evalstats.ui.chart_edits import display_widget, edit_table, picture_options
from evalstats.ui.settings import option_widget

TAB = "Launch pictures"
_FILES = {
    "Markdown table": (table_markdown, "md"),
    "LaTeX table": (table_latex, "tex"),
    "CSV table": (table_csv, "csv"),
}
_control = partial(display_widget, place="launch")


def review_pictures(review: Review) -> None:
    """Show the launch pictures of two runs, with their controls."""

    def order() -> None:
        _control(st.toggle, "Candidate first", name="candidate_first")

    tasks = None if review.settings.by else review.comparison.runs[0]
    rows = {(row.task, row.metric): review.name_of(row) for row in review.comparison.rows}
    _pictures(review_launch(review), tasks, rows, order)


def ranking_pictures(ranking: Ranking, credit: str) -> None:
    """Show the launch pictures of a ranking, with their controls."""
    inputs = (_display(), credit)
    launch = state.memoize(
        "launch", (ranking.shared, *inputs), lambda: ranking_launch(ranking, *inputs)
    )

    names = [run.name for run in ranking.listed]

    def order() -> None:
        _control(
            st.multiselect,
            "Runs, in order",
            names,
            name="runs",
            value=[name for name in _display().runs if name in names],
            convert=tuple,
            max_selections=MOST_RUNS,
            placeholder=f"The best {len(launch.runs)}",
            help="Choose two or more. The first that is not the baseline stands out.",
        )

    rows = {(row.task, row.metric): row.name for row in ranking.rows}
    _pictures(launch, ranking.shared.anchor, rows, order)


def _display() -> Display:
    return state.workspace().choices.display


def _pictures(
    launch: Launch, tasks: Run | None, rows: dict[tuple[str, str], str], order: Callable[[], None]
) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if tasks:
            _roll_up(tasks)
        order()

    def edits() -> None:
        _title(launch)
        _colours(launch)
        with st.container(horizontal=True):
            _hidden_rows(launch, rows)
            option_widget(Display, "hidden_columns", key="launch columns", placeholder="None")
        picture_options("launch")

    show.folded("Title, colours, rows and footnote", edits, key="launch")
    canvas, display = replace(show.screen(), margin=20, title_size=SLIDE.title_size), _display()
    if st.toggle("Edit the table", help="Names, order, categories, settings and footnotes."):
        edit_table(launch)
    for name, chart in (("benchmark", launch.benchmark), ("bars", launch.bars)):
        show.plot(lay_out(chart, canvas).with_ground(dark=display.dark), name)
        show.offer_picture(chart, name)
        with st.container(horizontal=True, horizontal_alignment="right"):
            for label, (write, suffix) in _FILES.items() if name == "benchmark" else ():
                make = partial(write, launch.benchmark)
                show.download(label, make, f"benchmark.{suffix}", "text/plain", type="tertiary")


def _roll_up(run: Run) -> None:
    if columns := state.memoize("roll-up columns", run, partial(roll_up_columns, run)):
        _control(
            st.selectbox,
            "Roll tasks up by",
            ["", "task", *columns],
            name="roll_up",
            value=_display().roll_up if _display().roll_up in ("task", *columns) else "",
            format_func=lambda column: {"": "As room allows", "task": "Nothing"}.get(
                column, column
            ),
            width=170,
        )


def _title(launch: Launch) -> None:
    usual = launch.usual_title
    others = {finding: title for finding, title in _display().titles.items() if finding != usual}
    _control(
        st.text_input,
        "Title of these pictures",
        name="titles",
        value=_display().titles.get(usual, ""),
        convert=lambda text: others | ({usual: text.strip()} if text.strip() else {}),
        placeholder=usual,
        max_chars=300,
    )


def _colours(launch: Launch) -> None:
    def paint(name: str, colour: str) -> None:
        state.set_display(colours={**_display().colours, name: colour})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for place, run in enumerate(launch.runs):
            state.bind(
                st.color_picker,
                markdown(short_name(run.name)),
                key=f"launch colour {place}",
                value=run.colour,
                apply=partial(paint, run.name),
            )
        if _display().colours:
            st.button("Usual colours", on_click=partial(state.set_display, colours={}))


def _hidden_rows(launch: Launch, rows: dict[tuple[str, str], str]) -> None:
    shown = {row.line.rows[0]: row.name for row in launch.rows if not row.line.group}
    rows = {key: key[0] for key in _display().hidden} | shown | rows
    keys, labels = [*rows], show.unique_labels(range(len(rows)), [*rows.values()])
    _control(
        st.multiselect,
        "Rows to leave out",
        labels,
        name="hidden",
        value=[number for number, key in enumerate(keys) if key in _display().hidden],
        convert=lambda numbers: tuple(keys[number] for number in numbers),
        format_func=labels.__getitem__,
        placeholder="None",
        help="They still count in the overall score and in any roll-up.",
    )
