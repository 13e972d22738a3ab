"""What can this eval detect, and how many items does a change need?"""

from typing import Any

import streamlit as st

from evalstats.analysis.findings import Finding
from evalstats.analysis.power import Plan
from evalstats.analysis.scale import UNIT
from evalstats.report.charts.palette import MUTED
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.sample_size import (
    guarantee_advice,
    new_eval_advice,
    plan_for_new_eval,
    plan_headline,
    plan_of,
    power_curve,
    row_advice,
    sample_size_exhibit,
)
from evalstats.report.text import words
from evalstats.review import Review, advice
from evalstats.ui import show, state

USUAL_SHARE = 0.05


def choose_row(review: Review) -> Finding:
    shown = [finding for _, finding in framing.shown_findings(review)]
    labels = show.unique_labels(
        range(len(shown)), [framing.name_cell(review, finding).text for finding in shown]
    )
    findings = dict(zip(labels.values(), shown, strict=True))
    first = advice.row_to_plan_for(review.comparison)
    usual = next(label for label, finding in findings.items() if finding is first)
    return findings[
        state.view_choice(st.selectbox, "Row", findings, key="planned row", usual=usual, width=250)
    ]


def number(label: str, *limits: Any, key: str, hint: str | None = None) -> Any:
    """`limits` are the least, the most, the usual value and the step."""
    shape = "%g" if isinstance(limits[0], float) else "%d"
    least, most, usual, step = limits
    return st.number_input(
        label, least, most, usual, step, shape, key, hint, persist_state="session", width=250
    )


def choose_change(finding: Finding | None) -> float:
    """In the row's own units, which for a percentage are not the points that are typed."""
    if finding is None or finding.scale.bounds in (UNIT, (0, 100)):
        label, hint = "Change you care about, in points", "From 80% to 85% is 5 points."
        points: float = number(label, 0.1, 100.0, 100 * USUAL_SHARE, 1.0, key="points", hint=hint)
        return points / 100 * (finding.score_range if finding else 1)
    scale, usual = finding.scale, float(f"{USUAL_SHARE * finding.score_range:.1g}")
    unit = (
        f"on the {scale.range} scale" if scale.span else f"in {scale.unit or 'the score’s units'}"
    )
    label, hint = (
        f"Change, {unit}",
        f"The baseline scores {scale.score(finding.baseline.mean or 0)}.",
    )
    limits = usual / 1000, scale.span and float(scale.span), usual, usual / 2
    return float(number(label, *limits, key=f"change {unit} {usual}", hint=hint))


space = state.workspace()
review = space.compared and space.compared.with_display(hidden=())
settings = space.choices.settings

answer = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    modes = ["The loaded runs", "A new eval"] if review else ["A new eval"]
    mode = state.view_choice(
        st.segmented_control, "Plan for", modes, key="plan for", usual=modes[0], required=True
    )
    finding = choose_row(review) if review and mode != "A new eval" else None
    change = choose_change(finding)
    power = st.selectbox(
        "Chance to catch it",
        [0.8, 0.9, 0.95],
        format_func=words.level,
        key="power",
        persist_state="session",
        help="How often an eval of this size should confirm a true change of this size (power).",
        width=150,
    )

plan: Plan | None
if review and finding:
    plan = plan_of(review, finding, power)
    part = "" if finding is review.comparison.primary else framing.name_cell(review, finding).text
    context = framing.subtitle(review)
    findings, step = row_advice(review, finding, plan, change) if plan else ([], "")
else:
    with st.container(horizontal=True):
        items = number("Items in a task", 1, 10**8, 200, 50, key="planned items")
        flips = number(
            "Items that pass in one run only, %",
            *(0.1, 100.0, 20.0, 5.0),
            key="planned flips",
            hint=(
                "Fixed plus broken, as a share of all items. It is lower for a small prompt change"
                " than for another model; a trial run will tell."
            ),
        )
        tasks = number(
            "Tasks", 1, 5_000, 1, 1, key="planned tasks", hint="More tasks raise the bar for each."
        )
    plan = plan_for_new_eval(items, flips / 100, tasks, settings, power)
    context = f"A planned pass/fail eval in which {flips:g}% of items change result"
    findings, step = [new_eval_advice(plan, change, tasks)], ""
    part = "each task" if tasks > 1 else ""

with answer:
    if plan is None:
        headline = "This row cannot show how noisy it is"
        findings = ["That takes at least five independent items, and some that changed."]
        step = "Choose another row, or plan for a new eval."
    else:
        headline = plan_headline(plan, part)
    show.part("verdict", MUTED, headline, findings, step, context)

if plan and plan.is_possible(change):
    show.chart(power_curve(plan, change, headline, context), "sample-size", heading=False)

if review and finding:
    show.table(sample_size_exhibit(review, finding, change, power), "sample-sizes", export=True)
if span := finding.scale.span if finding else 1:
    show.say(guarantee_advice(change / span, settings), kind="quiet")
