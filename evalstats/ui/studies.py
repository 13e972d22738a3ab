"""What the Ranking and History pages share: their runs, questions, exports and ways to a review."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.errors import InputError
from evalstats.model.notes import counted
from evalstats.report.reports import study_report
from evalstats.report.text import provenance, study
from evalstats.ui import card, criteria, export, frame, panels, settings, show, state
from evalstats.ui.panels import Panel
from evalstats.workspace import studies
from evalstats.workspace.workspace import Workspace

Study = TypeVar("Study", Ranking, History)

_GAPS = {"unscored", "depends_on_unscored", "missing_items"}


def require_runs(wanted: str) -> Workspace:
    """The workspace, once it has runs enough. Until then, say what to load and end the page."""
    space = state.workspace()
    if len(space.runs) < 2:
        st.header("Add more runs")
        loaded = counted(len(space.runs), "run is", "runs are")
        show.say(f"{loaded} loaded. Drop {wanted} in the sidebar.")
        st.stop()
    show.say("These runs are synthetic sample data." if space.synthetic else "", kind="quiet")
    return space


def credit() -> str:
    """The line that credits the data under a picture."""
    space = state.workspace()
    return provenance.credit(space.choices.display, synthetic=space.synthetic)


def show_verdict(find: Callable[[Workspace], Study], failure: str) -> Study:
    """Show a study's questions and headline. If there can be none, say why and end the page."""
    try:
        result = find(state.workspace())
    except InputError as error:
        st.header(failure)
        show.say(str(error), kind="problem")
        frame.link("data", "See how the files were read, or correct their columns")
        if state.workspace().choices.settings.where:
            settings.filter_choice()
        metric_choice()
        if find is studies.ranking:
            runs_to_rank()
        if state.workspace().choices.order:
            st.button("Use the usual order", on_click=partial(state.set_choices, order=None))
        if state.undo_stack():
            st.button("Undo the last step", on_click=state.undo)
        if state.workspace().choices.policy.asks_for_more:
            criteria.editor()
        st.stop()
    card.above_verdict(result)
    show.answer(study_report(result, state.workspace()).summary("short"))
    return result


def metric_choice() -> None:
    """Show the choice of metrics, where the runs have several."""
    space = state.workspace()
    usable = {
        name: None
        for run in space.runs
        for name, metric in run.metrics.items()
        if metric.item_mean and not metric.resource
    }
    if len(usable) > 1:
        chosen = space.choices.settings.metrics
        state.bind(
            st.multiselect,
            "Metrics",
            [*{**usable, **dict.fromkeys(chosen)}],
            key="study metrics",
            value=[*chosen],
            apply=lambda names: state.set_settings(metrics=names),
            placeholder="Those that the files suggest",
            width=260,
        )


def runs_to_rank() -> None:
    """Offer to rank only some of the runs, where there are enough to choose among."""
    space = state.workspace()
    if len(names := [*map(space.name_of, studies.rankable(space))]) > studies.MANY:
        picked = [name for name in space.choices.ranked if name in names]
        state.bind(
            st.multiselect,
            "Runs to rank: choose one more" if len(picked) == 1 else "Runs to rank",
            names,
            key="ranked",
            value=picked,
            apply=lambda some: state.set_choices(ranked=tuple(some)),
            placeholder=f"All {len(names):,}. To rank only some, type or pick their names",
            help="The baseline, if you choose one, is always ranked too.",
        )


def controls(result: Ranking | History, name: str, own: Callable[[], None]) -> None:
    """Show a page's `own` control, and the panels that both pages have."""
    space = state.workspace()

    def before() -> None:
        own()
        if studies.poolable_groups(space):
            st.button(
                "Pool them as repeats",
                on_click=state.try_step,
                args=[studies.pool_runs],
                help="If a model’s dated runs are reruns of one thing, average them into one run.",
            )

    def narrow() -> None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            settings.filter_choice()
            metric_choice()
        if name == "ranking":
            runs_to_rank()

    offered = [
        Panel("filter", "Choose runs or items" if name == "ranking" else "Filter", narrow),
        criteria.panel(),
        Panel("export", "Export", lambda: export.downloads(study_report(result, space), name)),
    ]
    is_narrowed = space.choices.settings.where or space.choices.ranked
    panels.bar(offered, key=name, before=before, usual="filter" if is_narrowed else "")


def findings(result: Ranking | History) -> None:
    """Show the findings that the headline left for after the chart."""
    summary = study_report(result, state.workspace()).summary("short")
    show.say(*show.later_findings(summary, summary))


def notes(result: Ranking | History) -> None:
    """Show the notes on the data, and the choice about gaps where there are any."""
    if result.settings.unscored or any(note.code in _GAPS for note in result.notes):
        settings.unscored_policy()
    if caveats := study.caveats(result):
        with st.expander(f"All notes on the data ({len(caveats):,})"):
            show.say(*caveats)


def open_review(
    study: Ranking | History,
    baseline: str,
    candidate: str,
    row: tuple[str, str] | None = None,
    item: str = "",
) -> None:
    """Go to the review of two runs, or to the examples in one of its rows."""
    state.try_step(lambda space: studies.open_pair(space, study, baseline, candidate))
    review = state.workspace().compared
    if row and review and review.has_items:
        if item:
            frame.open_item(*row, item)
        frame.to_examples(focus=row, outcome=None)
    frame.go("review")
