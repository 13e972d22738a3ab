"""The suite as one weighted score, and three questions about its change."""

from dataclasses import replace

import streamlit as st

from evalstats.report.charts.palette import MUTED
from evalstats.report.charts.pictures import lay_out
from evalstats.report.charts.sheet import SCREEN
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import suite_exhibits
from evalstats.report.exhibits.suite import answers, suite_findings, suite_headline, unanswered
from evalstats.report.text import words
from evalstats.ui import frame, settings, show, state

review = frame.compared_review().with_settings(by=None)
suite = review.decision.suite
if suite is None:
    st.header("The suite as one score")
    show.say(
        "A suite score needs a metric with a lowest and a highest possible score, and these have"
        " none."
    )
    frame.link("data", "Give a metric its range on the Data page")
    st.stop()

exhibits = suite_exhibits(review)
overall = review.decision.primary
show.part(
    "verdict",
    words.VERDICTS[overall.verdict].colour if overall else MUTED,
    suite_headline(review, suite),
    suite_findings(review, suite),
    context=framing.subtitle(review),
)

if "suite-tasks" in exhibits:
    show.chart(exhibits["suite-tasks"], "suite-tasks")
if len(tasks := sorted({row.task for row in review.decision.rows if row.scale.bounds})) > 1:
    settings.weight_choice(tasks)

if suite.rerun.interval or suite.guarantee.interval:
    st.header("How sure is the change?")
    show.part("answers", answers(review, suite), words.level(review.settings.confidence))
    show.plot(lay_out(replace(exhibits["suite"], footnotes=()), SCREEN.without_heading()), "suite")
    show.offer_picture(exhibits["suite"], "suite")
show.say(*unanswered(suite), kind="quiet")
withheld = suite.guarantee.withheld
if review.settings.design_fixed or (withheld and withheld.code == "design_edited"):
    state.bind(
        st.checkbox,
        "These weights, metrics and exclusions were chosen before anyone saw the results",
        key="design_fixed",
        value=bool(review.settings.design_fixed),
        apply=lambda on: state.set_settings(design_fixed=on or None),
        help=(
            "The guarantee does not hold for a design that was tuned to the results. Any further"
            " edit asks again."
        ),
    )

if "suite-rerun" in exhibits:
    show.chart(exhibits["suite-rerun"], "suite-rerun")
