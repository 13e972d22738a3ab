"""What each row can detect, and how many items a change needs."""

from evalstats.comparison import Settings
from evalstats.comparison.power import Plan
from evalstats.comparison.results import Finding
from evalstats.comparison.verdict import FIRM
from evalstats.notes import counted
from evalstats.report.exhibit import INK, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.stats.fixed_suite import minimum_paired_clusters


def plan_of(review: Review, found: Finding, power: float) -> Plan | None:
    """A row's plan, at the bar that it faces among this review's rows."""
    return found.plan(review.settings.alpha_among(len(review.comparison.findings)), power)


def plan_for_new_eval(
    items: int, flips: float, tasks: int, settings: Settings, power: float
) -> Plan:
    """Several tasks come with an overall row, which raises the bar too."""
    return Plan.for_pass_fail(items, flips, settings.alpha_among(tasks + (tasks > 1)), power)


def plan_headline(plan: Plan) -> str:
    items = counted(plan.items, "item")
    if (size := plan.detectable()) is None:
        return f"With {items}, no change of any size can be confirmed reliably"
    return f"With {items}, a change of about {plan.scale.amount(size)} can be confirmed reliably"


def plan_advice(plan: Plan, change: float, *, repeats: bool) -> list[str]:
    """What a change of this size takes, and whether items or repeats get there sooner."""
    needed, amount = plan.needed(change), plan.scale.amount
    enough = "which you have" if needed <= plan.items else f"{needed - plan.items:,} more than now"
    sentences = [f"Confirming a change of {amount(change)} takes about {needed:,} items, {enough}."]
    if not repeats:
        return sentences
    by_items, by_repeats = plan.detectable(2 * plan.items), plan.detectable(repeats=2)
    if plan.repeatable is None:
        sentences.append(
            "A new item always helps at least as much as a repeat. To see how much repeats would"
            " help, run each item twice."
        )
    elif by_items and by_repeats:
        close = by_repeats <= 1.1 * by_items
        sentences.append(
            f"Twice the items would confirm {amount(by_items)}, and twice the repeats"
            f" {amount(by_repeats)}: "
            + (
                "repeats help nearly as much, and may be cheaper."
                if close
                else "more items help more."
            )
        )
    return sentences


def guarantee_advice(share: float, settings: Settings) -> str:
    clusters = minimum_paired_clusters(share, settings.alpha, comparisons=1)
    return (
        "Plan by the figures above. A different aim, the Suite page’s guarantee, takes"
        f" {clusters:,} independent items to pin a change to within {100 * share:g} points"
        " (Hoeffding)."
    )


def method_note(plan: Plan) -> str:
    return (
        f"A true change of this size is confirmed in about {plan.power:.0%} of evals (power), where"
        f" a verdict needs a p-value below {plan.alpha:.2g}. These are rough figures, and"
        " optimistic below about 100 independent items."
    )


def sample_size_exhibit(review: Review, share: float, power: float) -> Exhibit:
    """`share` is the change that the user cares about, as a share of each row's range."""
    shown = [(key, found, plan_of(review, found, power)) for key, found in framing.shown(review)]
    plans = [plan for *_, plan in shown if plan]
    able = sum(
        bool(plan and plan.needed(share * found.yardstick) <= plan.items)
        for _, found, plan in shown
    )
    return Exhibit(
        f"{able:,} of {counted(len(shown), 'row')} can reliably confirm a change of {100 * share:g}"
        " points out of 100",
        framing.subtitle(review),
        [
            framing.name_column(review),
            framing.ITEMS,
            Column("Smallest change it reliably confirms", widest=170),
            Column(f"Items to confirm {100 * share:g} points"),
            Column("Change seen"),
            Column("Verdict", "left"),
            Column("Items to settle it", hint="In all, if the change seen is the true one."),
        ],
        [_line(review, *line, share) for line in shown],
        [
            *map(method_note, plans[:1]),
            "Where a score has no range, points are a share of the baseline’s score. "
            * any(found.scale.bounds is None for _, found, _ in shown)
            + "“Items to settle it” is the total that would confirm the change seen, or show that"
            " it is too small to matter.",
        ],
    )


def _line(review: Review, key: int | None, found: Finding, plan: Plan | None, share: float) -> Line:
    cells = [words.blank("too few items to tell")] * 2
    if plan:
        size, needed = plan.detectable(), plan.needed(share * found.yardstick)
        cells = [
            Cell(plan.scale.amount(size)) if size else words.blank("none"),
            Cell(f"{needed:,}", MUTED if needed <= plan.items else INK),
        ]
    settled = "settled" if found.verdict in FIRM else "set a margin first"
    if found.difference is None or found.hinges_on_gaps:
        settled = "rerun the gaps"
    return Line(
        [
            framing.name_cell(review, found),
            framing.items_cell(found),
            *cells,
            framing.change_cell(found.scale, found.difference),
            framing.verdict_cell(review, found),
            Cell(f"{found.items_to_settle:,}") if found.items_to_settle else words.blank(settled),
        ],
        total=key is None,
    )
