"""What can this eval detect, and how many items does a change need?"""

import streamlit as st

from evalstats.comparison.power import Plan
from evalstats.report.exhibit import MUTED
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.curve import curve
from evalstats.report.exhibits.sample_size import (
    guarantee_advice,
    plan_advice,
    plan_for_new_eval,
    plan_headline,
    plan_of,
    sample_size_exhibit,
)
from evalstats.report.render.layout import SCREEN, canvas_for
from evalstats.report.text import words
from evalstats.review import advice
from evalstats.ui import show, state

space = state.workspace()
review = space.compared and space.compared.with_display(hidden=())
settings = space.choices.settings

answer = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    modes = ["The loaded runs", "A new eval"] if review else ["A new eval"]
    mode = state.lasting(
        st.segmented_control, "Plan for", modes, key="plan for", usual=modes[0], required=True
    )
    planning = mode == "A new eval"
    points = st.number_input(
        "Change you care about, in points",
        0.1,
        100.0,
        5.0,
        1.0,
        format="%g",
        key="points",
        persist_state="session",
        help="Out of 100. From 80% to 85% is 5 points; on a 1–5 scale, 5 points is 0.2.",
        width=240,
    )
    power = st.selectbox(
        "Chance of catching it",
        [0.8, 0.9, 0.95],
        format_func=words.level,
        key="power",
        persist_state="session",
        help="How often an eval of this size should confirm a true change of this size (power).",
        width=180,
    )

plan: Plan | None
if planning or review is None:
    with st.container(horizontal=True):
        items = st.number_input(
            "Items in a task", 1, 10**8, 200, 50, key="planned items", persist_state="session"
        )
        flips = st.number_input(
            "Items that pass in one run only, %",
            0.1,
            100.0,
            20.0,
            5.0,
            format="%g",
            key="planned flips",
            persist_state="session",
            help=(
                "Fixed plus broken, as a share of all items. It is lower for a small prompt change"
                " than for another model; a trial run will tell."
            ),
        )
        tasks = st.number_input(
            "Tasks",
            1,
            5_000,
            1,
            key="planned tasks",
            persist_state="session",
            help="More tasks raise the bar for each.",
        )
    plan = plan_for_new_eval(items, flips / 100, tasks, settings, power)
    change, context = (
        points / 100,
        f"A planned pass/fail eval in which {flips:g}% of items change result",
    )
else:
    shown = [own for _, own in framing.shown(review)]
    labels = show.labelled(
        range(len(shown)), [framing.name_cell(review, own).text for own in shown]
    )
    findings = dict(zip(labels.values(), shown, strict=True))
    first = advice.row_to_plan_for(review.comparison)
    usual = next(label for label, own in findings.items() if own is first)
    found = findings[
        state.lasting(st.selectbox, "Row", findings, key="planned row", usual=usual, width=420)
    ]
    plan, change = plan_of(review, found, power), points / 100 * found.yardstick
    context = framing.name_cell(review, found).text + framing.synthetic_note(review)

if plan is None:
    with answer:
        show.part(
            "verdict",
            MUTED,
            "This row has too few items to show how noisy it is",
            ["Choose another row, or plan for a new eval."],
            context=context,
        )
else:
    with answer:
        show.part(
            "verdict",
            MUTED,
            plan_headline(plan),
            plan_advice(plan, change, repeats=not planning),
            context=context,
        )
    show.plot(curve(plan, change, SCREEN.bare(), plan_headline(plan), context), "sample-size")
    show.picture_buttons(
        curve(plan, change, canvas_for(space.choices.display.size), plan_headline(plan), context),
        "sample-size",
    )
    show.say(guarantee_advice(points / 100, settings), kind="quiet")

if review and not planning:
    st.header("Every row")
    show.table(sample_size_exhibit(review, points / 100, power), "sample-sizes", export=True)
