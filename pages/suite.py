"""The suite as one weighted score, and three questions about its change."""

from dataclasses import replace

import streamlit as st

from evalstats.report.exhibit import MUTED
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import suite_exhibits
from evalstats.report.exhibits.suite import answers, scope, suite_headline
from evalstats.report.render.layout import SCREEN, lay_out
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
show.part(
    "verdict",
    MUTED,
    suite_headline(suite),
    [scope(review, suite)],
    context=framing.subtitle(review),
)
show.part("answers", answers(suite), words.level(review.settings.confidence))
if suite.rerun.interval or suite.guarantee.interval:
    show.plot(lay_out(replace(exhibits["suite"], footnotes=()), SCREEN.bare()), "suite")
show.offer(exhibits["suite"], "suite")
withheld = suite.guarantee.withheld
if review.settings.design_fixed or (withheld and withheld.code == "design_edited"):
    state.bound(
        st.checkbox,
        "These weights, metrics and exclusions were chosen before anyone saw the results",
        key="design_fixed",
        value=bool(review.settings.design_fixed),
        apply=lambda on: state.decide(design_fixed=on or None),
        help=(
            "The guarantee does not hold for a design that was tuned to the results. Any further"
            " edit asks again."
        ),
    )

tasks = sorted({row.task for row in review.decision.rows if row.scale.bounds})
if len(tasks) > 1:
    st.header("What drives the change, and what the noise?")
    if "suite-tasks" in exhibits:
        show.chart(exhibits["suite-tasks"], "suite-tasks")
    settings.weights(tasks)

if "suite-rerun" in exhibits:
    show.chart(exhibits["suite-rerun"], "suite-rerun")
