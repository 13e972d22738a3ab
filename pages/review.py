"""Is the candidate better, and where did it get worse?"""

import streamlit as st

from evalstats.report.exhibits.catalogue import main_picture, review_exhibits
from evalstats.report.exhibits.details import column_meanings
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
    settings,
    show,
    state,
    training,
)

review = frame.compared_review()
exhibits = review_exhibits(review)
open_verdict = review.comparison.hinges_on_gaps
to_examples = frame.open_examples if review.has_items else None

if review.synthetic:
    show.say("This is synthetic sample data. Drop your own two runs in the sidebar.", kind="notice")
card.above_verdict(review.comparison)
show.answer(ReviewReport.of(review).summary("full"), criteria.editor_button)
decision.decision(review)
policy_first = open_verdict or review.settings.unscored is not None
if policy_first:
    settings.unscored_policy()

with st.container(horizontal=True, vertical_alignment="bottom"):
    settings.group_by()
    settings.filter_choice()
    if review.computable:
        with st.popover("Metrics"), st.container(width=560):
            columns.metric_choice(review)
    st.space("stretch")
    worst = advice.worst_row(review.comparison)
    if to_examples and worst and st.button("Show what broke"):
        to_examples(review.comparison.rows.index(worst))
    export.panel_buttons()
export.panel()

views = {
    "changes": "What changed",
    "scores": "Each run’s score",
    "table": "Counts and tests",
    "classes": "Class by class",
    "resources": "Speed and cost",
}
views = {name: label for name, label in views.items() if name in exhibits}
views |= {} if review.is_side_by_side else {"launch": launch.TAB}
tabs = dict(zip(views, st.tabs([*views.values()], key="view", on_change="rerun"), strict=True))
with tabs["changes"]:
    titled = bool(review.display.title)
    show.chart(main_picture(review), "changes", heading=titled, on_pick=to_examples)
    if to_examples:
        st.caption("Click a row to read its examples.")
if "scores" in tabs:
    with tabs["scores"]:
        show.chart(exhibits["scores"], "scores", on_pick=to_examples)
with tabs["table"]:
    show.table(exhibits["table"], "table", heading=False, on_pick=to_examples, export=True)
    with st.expander("What the columns and verdicts mean"):
        show.say(*column_meanings(exhibits["table"]))
if "classes" in tabs:
    with tabs["classes"]:
        show.table(exhibits["classes"], "classes", export=True)
        if "confusion" in exhibits:
            show.table(exhibits["confusion"], "confusion", on_pick=frame.open_cell, export=True)
            st.caption("Click a count to read its examples.")
if "resources" in tabs:
    with tabs["resources"]:
        show.chart(exhibits["resources"], "resources")
if "launch" in tabs and tabs["launch"].open:
    with tabs["launch"]:
        launch.review_pictures(review)
settings.tasks_hint()
item_marks.regrading_section(review)

st.header("Were the questions in the training text?")
status, controls = st.columns([3, 2], gap="medium")
if review.scan and review.scan.status != "not_screened":
    with status:
        show.table(exhibits["contamination"], "contamination", export=True)
    with controls:
        training.exclusion_choice()
else:
    with status:
        training.not_screened(*health.why_not_screened(review, state.workspace().scan))
with controls:
    training.training_zone()
    frame.link("contamination", "See which questions, and their effect")

st.header("Data health")
show.say(health.health_line(review))
if health.has_gaps(review) and not policy_first:
    settings.unscored_policy()
if caveats := health.caveats(review):
    with st.expander(f"All notes on the data ({len(caveats):,})"):
        show.say(*caveats)
frame.link("data", "See how the files were read")
frame.link("questions", "Are the questions themselves right?")
