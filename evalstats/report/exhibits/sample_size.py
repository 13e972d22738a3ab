"""What each row can detect, and how many items a change needs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalstats.analysis.allocation import TaskQuota, allocate
from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.power import Plan
from evalstats.analysis.scale import OVERALL
from evalstats.analysis.verdict import FIRM
from evalstats.model.notes import counted, listed, short_name
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import GOOD, GREY, INK, MUTED
from evalstats.report.charts.plot import Marker, Panel, Plot, PlotAxis, Series
from evalstats.report.charts.sheet import log_ticks, round_ticks
from evalstats.report.charts.table import Cell, Column, Line, Mark, Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.suite import task_name
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.fixed_suite import minimum_paired_clusters

_WORTH_IT = 0.8
"""Items are advised task by task when that takes less than this share of growing all alike."""
_MOST_OF_THE_NOISE = 2 / 3
_MOST_NAMED = 3
_NEARLY = 1.1
"""Repeats are advised if the change that they confirm is within this factor of more items'."""
_CURVE_POINTS = 120


def plan_of(review: Review, finding: Finding, power: float) -> Plan | None:
    """Return a row's power analysis, at the significance level corrected for the review's rows."""
    return finding.plan(review.settings.alpha_among(len(review.comparison.findings)), power)


def plan_for_new_eval(
    items: int, flips: float, tasks: int, settings: Settings, power: float
) -> Plan:
    """Return the power analysis of a planned pass/fail task, corrected for all its rows."""
    return Plan.for_pass_fail(items, flips, settings.alpha_among(tasks + (tasks > 1)), power)


def plan_headline(plan: Plan, row: str = "") -> str:
    """State a plan's minimum detectable change. `row` names the row, if it is one of several."""
    items = counted(plan.items, "item") + (f" in {short_name(row)}" if row else "")
    if (size := plan.detectable()) is None:
        return f"With {items}, no change of any size can be confirmed reliably"
    return f"With {items}, the smallest change reliably confirmed is {plan.scale.amount(size)}"


def new_eval_advice(plan: Plan, change: float, tasks: int) -> str:
    """Say how many items a planned eval needs to confirm a change."""
    if plan.is_possible(change):
        each = f"in each task ({tasks * plan.needed(change):,} in all)"
        return _items_needed_sentence(plan, change, each if tasks > 1 else "in all")
    return (
        f"A change of {plan.scale.amount(change)} is impossible if only {100 * plan.largest:g}% of"
        " items change result. Raise that share, or choose a smaller change."
    )


def row_advice(
    review: Review, finding: Finding, plan: Plan, change: float
) -> tuple[list[str], str]:
    """Return sentences on the items that a row needs to confirm a change, and the next step."""
    if not plan.is_possible(change):
        return [_impossible_sentence(finding, plan, change)], "Choose a smaller change."
    quotas = allocate(review.comparison, plan, change) if isinstance(finding, Overall) else []
    growing = [quota for quota in quotas if quota.more]
    uneven = (
        0 < sum(quota.more for quota in growing) < _WORTH_IT * (plan.needed(change) - plan.items)
    )
    own_items = (
        "in this task" if isinstance(finding, Row) and _where_to_add(review, finding) else "in all"
    )
    sentences = [
        _items_needed_sentence(
            plan, change, "in all, if every task grows alike" if uneven else own_items
        ),
        _ceiling_sentence(finding, change),
        _noisiest_task_sentence(review, quotas),
        _margin_sentence(finding, plan, change),
        _observed_change_sentence(finding, plan),
        _repeats_sentence(plan),
        _overall_sentence(review, plan) if isinstance(finding, Row) else "",
        f"This is rough: it rests on only {finding.units:,} independent items."
        if isinstance(finding, Row) and finding.units < ENOUGH_ITEMS
        else "",
    ]
    if uneven:
        step = _allocation_sentence(review, growing, plan.scale.amount(change))
    elif (more := plan.needed(change) - plan.items) > 0:
        step = f"Add about {counted(more, 'item')}{_where_to_add(review, finding)}."
    else:
        step = ""
    return [*filter(None, sentences)], step


def _where_to_add(review: Review, finding: Finding) -> str:
    if not isinstance(finding, Row):
        return ", in proportion to today’s tasks"
    several = len({row.task for row in review.comparison.rows}) > 1
    return f" to {task_name(review, finding.task)}" if several else ""


def _items_needed_sentence(plan: Plan, change: float, where: str) -> str:
    needed = plan.needed(change)
    enough = ", which you have" if needed <= plan.items else ""
    return f"Confirming {plan.scale.amount(change)} takes about {needed:,} items {where}{enough}."


def _impossible_sentence(finding: Finding, plan: Plan, change: float) -> str:
    scale = plan.scale
    return (
        f"A change of {scale.amount(change)} is impossible: from the baseline’s"
        f" {scale.score(finding.baseline.mean or 0)}, the score can move by"
        f" {scale.amount(plan.largest)} at most."
    )


def _ceiling_sentence(finding: Finding, change: float) -> str:
    """Say so if the baseline is too near the top for a gain of this size."""
    _, to_gain = finding.scale.room(finding.baseline.mean or 0)
    if change <= to_gain:
        return ""
    return f"Only a loss can be that large: there is room to gain {finding.scale.amount(to_gain)}."


def _noisiest_task_sentence(review: Review, quotas: Sequence[TaskQuota]) -> str:
    worst = max(quotas, key=lambda quota: quota.noise, default=None)
    if worst is None or worst.noise < min(_MOST_OF_THE_NOISE, 2 / len(quotas)):
        return ""
    return (
        f"{task_name(review, worst.task)}, with {counted(worst.items, 'item')}, makes"
        f" {worst.noise:.0%} of the noise."
    )


def _allocation_sentence(review: Review, quotas: Sequence[TaskQuota], amount: str) -> str:
    named, rest = quotas[:_MOST_NAMED], quotas[_MOST_NAMED:]
    first, *others = ((quota.more, task_name(review, quota.task)) for quota in named)
    parts = [f"{counted(first[0], 'item')} to {first[1]}"]
    parts += [f"{more:,} to {name}" for more, name in others]
    if rest:
        parts.append(
            f"{sum(quota.more for quota in rest):,} across {counted(len(rest), 'other task')}"
        )
    return f"Add about {listed(parts, most=len(parts))}. That alone is enough for {amount}."


def _margin_sentence(finding: Finding, plan: Plan, change: float) -> str:
    """Warn that a real change is called better or worse only if it exceeds the margin."""
    margin = f"the smallest change that matters ({plan.scale.amount(finding.margin)}, in Settings)"
    if change <= finding.margin * (1 + 1e-9):
        return (
            f"That shows it is real, but it is no larger than {margin}, so it will mostly be called"
            " too small to matter."
        )
    needed = replace(plan, margin=finding.margin).needed(change)
    if needed <= max(plan.needed(change), plan.items):
        return ""
    return f"For it to come out above {margin} as reliably takes about {needed:,}."


def _observed_change_sentence(finding: Finding, plan: Plan) -> str:
    """Reconcile the change that was seen with the minimum detectable one."""
    seen = abs(finding.difference or 0)
    if finding.verdict == "leans_worse":
        return f"The change seen ({plan.scale.change(finding.difference or 0)}) only leans worse."
    if finding.verdict not in ("better", "worse") or seen >= (plan.detectable() or math.inf):
        return ""
    return (
        f"The change seen ({plan.scale.change(finding.difference or 0)}) is confirmed all the same:"
        f" “reliably” means in {plan.power:.0%} of evals. Smaller changes are caught less often."
    )


def _overall_sentence(review: Review, plan: Plan) -> str:
    overall = review.comparison.overall
    overall_plan = plan_of(review, overall, plan.power) if overall else None
    if not (overall_plan and (size := overall_plan.detectable())):
        return ""
    items = counted(overall_plan.items, "item")
    return (
        f"The overall score, on all {items}, can confirm about {overall_plan.scale.amount(size)}."
    )


def _repeats_sentence(plan: Plan) -> str:
    """Compare doubling the items with doubling the repeats."""
    by_items, by_repeats = plan.detectable(2 * plan.items), plan.detectable(repeats=2)
    if plan.repeatable is None or not (by_items and by_repeats):
        return ""
    close = by_repeats <= _NEARLY * by_items
    return (
        f"Twice the items would confirm {plan.scale.amount(by_items)}, and twice the repeats"
        f" {plan.scale.amount(by_repeats)}: "
        + ("repeats help nearly as much, and may be cheaper." if close else "more items help more.")
    )


def guarantee_advice(share: float, settings: Settings) -> str:
    """Say how many items Hoeffding's bound needs to be within a share of the range."""
    clusters = minimum_paired_clusters(share, settings.alpha, comparisons=1)
    return (
        f"A worst-case guarantee (Hoeffding) of ±{100 * share:.3g} points out of 100 takes"
        f" {clusters:,} independent items."
    )


def method_note(plan: Plan) -> str:
    """State a plan's power and significance level."""
    return (
        f"“Reliably” is in about {plan.power:.0%} of evals (power, at p < {plan.alpha:.2g}), if new"
        " items are like these."
    )


def sample_size_exhibit(review: Review, chosen: Finding, change: float, power: float) -> Table:
    """Tabulate what each row can detect. `change` is in the `chosen` row's units."""
    shown = [
        (key, finding, plan_of(review, finding, power), _equivalent_change(change, chosen, finding))
        for key, finding in framing.shown_findings(review)
    ]
    asked = [(plan, size) for *_, plan, size in shown if size is not None]
    able = sum(bool(plan and (plan.detectable() or math.inf) <= size) for plan, size in asked)
    amount = chosen.scale.amount(change)
    others = {finding.scale.amount(size) for _, finding, _, size in shown if size} - {amount}
    return Table(
        f"{able:,} of {counted(len(asked), 'row')} can reliably confirm a change of {amount}",
        framing.subtitle(review),
        [
            framing.name_column(review),
            framing.ITEMS,
            Column("Smallest change it reliably confirms", widest=170),
            Column(f"Items to confirm {amount}"),
            Column("Change seen"),
            Column("Verdict", "left"),
            Column("Items to settle it", hint="In all, if the change seen is the true one."),
        ],
        [_plan_line(review, *line) for line in shown],
        [
            *(method_note(plan) for plan in [plan for plan, _ in asked if plan][:1]),
            f"On other scales, {amount} is taken as {listed(sorted(others))}." if others else "",
            "“Items to settle it” is the total that would confirm the change seen, or show that it"
            " is too small to matter.",
            framing.verdict_marks(review),
        ],
    )


def _equivalent_change(change: float, chosen: Finding, finding: Finding) -> float | None:
    """Convert a change to the same share of another row's range; None if it cannot be."""
    if chosen.scale.span and finding.scale.span:
        return change * finding.scale.span / chosen.scale.span
    alike = isinstance(chosen, Row) and isinstance(finding, Row) and chosen.metric == finding.metric
    return change if alike and chosen.scale == finding.scale else None


def _plan_line(
    review: Review, key: int | None, finding: Finding, plan: Plan | None, change: float | None
) -> Line:
    cells = [words.blank("cannot tell yet")] * 2
    if plan:
        size = plan.detectable()
        cells = [
            Cell(plan.scale.amount(size)) if size else words.blank("none"),
            _needed_cell(plan, change),
        ]
    settled = "settled" if finding.verdict in FIRM else "set a margin first"
    if finding.difference is None or finding.hinges_on_gaps:
        settled = "rerun the gaps"
    return Line(
        [
            framing.name_cell(review, finding),
            framing.items_cell(finding),
            *cells,
            framing.change_cell(finding.scale, finding.difference),
            framing.verdict_cell(review, finding),
            Cell(f"{finding.items_to_settle:,}")
            if finding.items_to_settle
            else words.blank(settled),
        ],
        total=key is None,
    )


def _needed_cell(plan: Plan, change: float | None) -> Cell:
    if change is None or not plan.is_possible(change):
        return words.blank("other units" if change is None else "impossible")
    needed = plan.needed(change)
    return Cell(f"{needed:,}", MUTED if needed <= plan.items else INK)


def power_curve(plan: Plan, change: float, title: str, subtitle: str) -> Plot:
    """Plot the minimum detectable change against the number of items.

    `change` is the one that the user cares about, in the plan's units.
    """
    needed = plan.needed(change)
    ticks = log_ticks(max(1, min(plan.items, needed) / 2), 2 * max(plan.items, needed))
    counts = np.geomspace(ticks[0], ticks[-1], _CURVE_POINTS).tolist()
    tallest = min(1.6 * max(change, plan.detectable() or 4 * change), plan.scale.span or math.inf)
    sizes = round_ticks(0, tallest, 5)

    def curve(name: str, repeats: int, width: float, colour: str) -> Series:
        points = ((count, plan.detectable(count, repeats=repeats)) for count in counts)
        markers = [Marker(count, size) for count, size in points if size and size <= sizes[-1]]
        return Series(name, markers, width, colour)

    curves = [curve("As it is run now", 1, 3, GOOD)]
    curves += [curve("With twice the repeats", 2, 1.5, GREY)] if plan.repeatable else []
    landmarks = [
        Marker(
            count,
            size,
            size=10,
            symbol="circle" if count == plan.items else "circle-open",
            label=f"{name}: {count:,} items, {plan.scale.amount(size)}",
            strong=True,
        )
        for count, name in {needed: "Needed", plan.items: "Now"}.items()
        if (size := plan.detectable(count))
    ]
    unit = ", in points" if plan.scale.span in (1, 100) else ""
    items = "Items, if every task grows alike" if plan.scale is OVERALL else "Items"
    factor = words.display_factor(plan.scale)
    panel = Panel(
        x=PlotAxis(items, ticks, logarithmic=True),
        y=PlotAxis(f"Smallest change it reliably confirms{unit}", sizes, factor),
        series=[*curves, Series("", landmarks)],
    )
    legend = [(series.name, Mark(None, (0, 1), series.colour)) for series in curves]
    return Plot(title, subtitle, [panel], [method_note(plan)], legend if plan.repeatable else ())
