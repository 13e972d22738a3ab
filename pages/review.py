"""Is the candidate better, and where did it get worse?"""

import streamlit as st

from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.exhibits.details import column_meanings
from evalstats.report.text import health, narrative, patterns
from evalstats.review import advice
from evalstats.ui import export, frame, matching, settings, show, state, training
from evalstats.ui.questions import questions

review = frame.compared_review()
exhibits = review_exhibits(review)
open_verdict = review.comparison.hinges_on_gaps
to_examples = frame.open_examples if review.has_items else None

if review.synthetic:
    show.say("This is synthetic sample data. Drop your own two runs in the sidebar.", kind="notice")
questions(review.comparison.questions)
show.part(
    "verdict",
    narrative.colour(review),
    narrative.headline(review),
    [*narrative.findings(review), *patterns.regression_lines(review)],
    advice.next_step(review),
    framing.compared(review),
)
policy_first = open_verdict or review.settings.unscored is not None
if policy_first:
    settings.unscored_policy()

with st.container(horizontal=True, vertical_alignment="bottom"):
    settings.group_by()
    if "scores" in exhibits:
        export.interval_choice()
    if review.computable:
        with st.popover("Metrics"), st.container(width=560):
            matching.metric_choice(review)
    st.space("stretch")
    worst = advice.worst_row(review.comparison)
    if to_examples and worst and st.button("Show what broke"):
        to_examples(review.comparison.rows.index(worst))
    export.panel_buttons()
export.panel()
show.chart(exhibits["changes"], "changes", heading=bool(review.display.title), on_pick=to_examples)
if to_examples:
    st.caption("Click a row to read its examples.")
settings.tasks_hint()

if "classes" in exhibits:
    st.header("Class by class")
    show.table(exhibits["classes"], "classes", export=True)
if "confusion" in exhibits:
    show.table(exhibits["confusion"], "confusion", on_pick=frame.open_cell, export=True)
    st.caption("Click a count to read its examples.")

if "scores" in exhibits:
    st.header("Each run’s own score")
    show.chart(exhibits["scores"], "scores", on_pick=to_examples)

st.header("Counts and tests")
show.table(exhibits["table"], "table", heading=False, on_pick=to_examples, export=True)
with st.expander("What the columns and verdicts mean"):
    show.say(*column_meanings(exhibits["table"]))

if "resources" in exhibits:
    st.header("Speed and cost")
    show.chart(exhibits["resources"], "resources")

st.header("Were the questions in the training text?")
if review.scan and review.scan.status != "not_screened":
    show.table(exhibits["contamination"], "contamination", export=True)
    training.exclusion_choice()
else:
    training.not_screened(*health.why_not_screened(review, state.workspace().scan))
training.training_zone()
frame.link("contamination", "See which questions, and what they do to the result")

st.header("Data health")
show.say(health.health_line(review))
if health.has_gaps(review) and not policy_first:
    settings.unscored_policy()
if caveats := health.caveats(review):
    with st.expander(f"All notes on the data ({len(caveats):,})"):
        show.say(*caveats)
frame.link("data", "See how the files were read")
