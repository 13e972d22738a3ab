"""Which of many runs should ship?"""

from functools import partial

import streamlit as st

from evalstats.analysis.resources import resource_name
from evalstats.report.exhibits.ranking import (
    frontier_plot,
    is_model_card,
    ranks_exhibit,
    tasks_exhibits,
)
from evalstats.report.text.words import capitalise
from evalstats.ui import launch, show, state, studies
from evalstats.workspace import runs
from evalstats.workspace.studies import ranking as ranking_of

space = studies.require_runs("your own runs, any number of them,")
ranking = studies.show_verdict(ranking_of, "These runs cannot be ranked yet")
names = [run.name for run in ranking.listed]


def choose_baseline(name: str | None) -> None:
    for run in (run for run in space.runs if space.name_of(run) == name):
        state.try_step(partial(runs.choose_run, side=0, run=run))


def baseline_choice() -> None:
    state.bind(
        st.selectbox,
        "Check for regressions against",
        names,
        key="ranking baseline",
        value=ranking.baseline,
        apply=choose_baseline,
        placeholder="Choose a baseline",
        width=280,
    )


studies.controls(ranking, "ranking", baseline_choice)


def open_run(position: int, row: tuple[str, str] | None = None) -> None:
    """Against the baseline, or else the best run; and that one against its nearest rival."""
    baseline, run = ranking.baseline or names[0], names[position]
    rival = next(name for name in names if name != baseline)
    studies.open_review(ranking, baseline, rival if run == baseline else run, row)


def open_cell(key: int) -> None:
    number, position = divmod(key, len(ranking.runs))
    open_run(position, (ranking.rows[number].task, ranking.rows[number].metric))


def ranks() -> None:
    exhibit = ranks_exhibit(ranking, studies.credit())
    show.chart(exhibit, "ranking", heading=False, on_pick=open_run, wide=True)
    st.caption(
        f"Click a run for its review against the {'baseline' if ranking.baseline else 'best'}."
    )


def tasks() -> None:
    tables = tasks_exhibits(ranking, studies.credit())
    parts = {n: label.capitalize() for n, (label, _) in enumerate(tables)}
    part = 0
    if len(tables) > 1:
        part = state.view_choice(
            st.selectbox,
            "Runs",
            parts,
            key="ranks shown",
            usual=0,
            format_func=parts.get,
            width=220,
        )
    show.table(tables[part][1], "tasks", on_pick=open_cell, export=True)
    st.caption("Click a score to read its examples.")


def frontier() -> None:
    if len(ranking.resources) > 1:
        labels = [capitalise(resource_name(name)) for name in ranking.resources]
        state.bind(
            st.selectbox,
            "Weigh the score against",
            ranking.resources,
            key="ranking resource",
            value=ranking.resource,
            apply=lambda name: state.set_choices(resource=name),
            format_func=show.unique_labels(ranking.resources, labels).get,
            width=220,
        )
    show.chart(frontier_plot(ranking, studies.credit()), "frontier", on_pick=open_run)


is_card, has_verdicts = is_model_card(ranking), ranking.baseline and ranking.is_tested
views = {"The runs in order": ranks}
if (has_verdicts or not is_card) and tasks_exhibits(ranking, studies.credit()):
    views["Task by task"] = tasks
if ranking.resource:
    views["Score against speed and cost"] = frontier
views[launch.TAB] = partial(launch.ranking_pictures, ranking, studies.credit())
show.views(views, key="ranking view", usual=launch.TAB if is_card else "")
studies.findings(ranking)
studies.notes(ranking)
