"""Is the candidate better, and where did it get worse?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from evalstats.literal import markdown
from evalstats.model.notes import short_name
from evalstats.report.exhibits.catalogue import main_picture, review_exhibits
from evalstats.report.exhibits.details import column_meanings
from evalstats.report.exhibits.forest import scores_exhibit
from evalstats.report.reports import ReviewReport
from evalstats.report.text import health
from evalstats.review import advice
from evalstats.ui import (
    card,
    columns,
    criteria,
    decision,
    export,
    frame,
    item_marks,
    launch,
    panels,
    settings,
    show,
    state,
    training,
)
from evalstats.ui.chart_edits import chart_options
from evalstats.ui.panels import Panel

review = frame.compared_review()
report = ReviewReport.of(review)
opening = report.summary("short")
exhibits = review_exhibits(review, scores=False)
to_examples = frame.open_examples if review.has_items else None

card.above_verdict(review.comparison)
show.answer(opening)
decision.recorded(review)
policy_first = review.comparison.hinges_on_gaps or review.settings.unscored is not None
if policy_first:
    settings.unscored_policy()


def what_broke() -> None:
    worst = advice.worst_row(review.comparison)
    if loss := review.group_loss:
        group = partial(state.set_settings, by=loss.column)
        st.button(f"Group by {markdown(short_name(loss.column))}", on_click=group)
    elif to_examples and worst and st.button("Show what broke"):
        to_examples(review.comparison.rows.index(worst))


def group_or_filter() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        settings.group_by()
        settings.filter_choice()
        if review.computable:
            with st.container():
                columns.metric_choice(review)


space = state.workspace()
is_narrowed = review.settings.by or review.settings.where
offered = [criteria.panel()]
if is_narrowed or space.slice_columns or space.filter_values or review.computable:
    label = "Group or filter" if space.slice_columns or not review.computable else "Metrics"
    offered.insert(0, Panel("filter", label, group_or_filter))
if not review.settings.where:  # The advice says to clear the filter first.
    offered.append(decision.panel(review, done=partial(panels.reset, "review")))
offered.append(Panel("export", "Export", partial(export.downloads, report, "review")))
usual = "filter" if is_narrowed else "decision" if space.draft else ""
panels.bar(offered, key="review", before=what_broke, usual=usual)

titled = bool(review.display.title)
show.chart(main_picture(review), "changes", heading=titled, on_pick=to_examples)
settings.tasks_hint()


def findings() -> None:
    later = show.later_findings(opening, report.summary("full"))
    show.say(*later or ["There are no further findings."])
    st.caption(
        f"{'Click a row of the chart to read its examples. ' if to_examples else ''}The next tabs"
        " have the sign test, Fisher’s test and the normalized gain, and each run’s Wilson or"
        " bootstrap interval."
    )


def counts() -> None:
    show.table(exhibits["table"], "table", heading=False, on_pick=to_examples, export=True)
    with st.expander("What the columns and verdicts mean"):
        show.say(*column_meanings(exhibits["table"]))


def scores() -> None:
    show.chart(scores_exhibit(review), "scores", on_pick=to_examples)


def classes() -> None:
    show.table(exhibits["classes"], "classes", export=True)
    if "confusion" in exhibits:
        show.table(exhibits["confusion"], "confusion", on_pick=frame.open_cell, export=True)
        st.caption("Click a count to read its examples.")


views: dict[str, Callable[[], object]] = {"Findings": findings, "Counts and tests": counts}
if not review.is_side_by_side:
    views["Each run’s score"] = scores
if "classes" in exhibits:
    views["Class by class"] = classes
if "resources" in exhibits:
    views["Speed and cost"] = partial(show.chart, exhibits["resources"], "resources")
if not review.is_side_by_side:
    views[launch.TAB] = partial(launch.review_pictures, review)
views["Edit the charts"] = partial(chart_options, review)
show.views(views, key="view")
item_marks.regrading_section(review)

is_screened = review.scan is not None and review.scan.status != "not_screened"
if is_screened:
    st.header("Were the questions in the training text?")
    show.table(exhibits["contamination"], "contamination", export=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        training.exclusion_choice()
        frame.link("contamination", "See which questions, and their effect")

st.header("Data health")
show.say(health.health_line(review))
if not is_screened:
    reasons = health.why_not_screened(review, space.scan)
    hint = "Drop the training text in the sidebar to look for shared n-grams."
    show.say(f"Not screened for contamination. {' '.join(reasons) or hint}")
if health.has_gaps(review) and not policy_first:
    settings.unscored_policy()
if caveats := health.caveats(review):
    with st.expander(f"All notes on the data ({len(caveats):,})"):
        show.say(*caveats)
with st.container(horizontal=True):
    frame.link("data", "See how the files were read")
    frame.link("questions", "Are the questions themselves right?")
