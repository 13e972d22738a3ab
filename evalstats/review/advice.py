"""What to do about a review. It never advises shipping what the gate would stop."""

from evalstats.comparison import Comparison, Row
from evalstats.comparison.results import Finding
from evalstats.notes import counted
from evalstats.review import Review
from evalstats.review.gate import GateStatus, gate


def next_step(review: Review) -> str:
    """The one thing to do now."""
    comparison, answer = review.comparison, gate(review)
    if review.decision.blocked:
        return "Do not ship until the must-pass items are fixed."
    if review.slices and not (review.gated and answer.reasons):
        return "Use these slices to find examples worth reading, and confirm them on new items."
    if row := worst_row(comparison):
        place = f" in {review.name_of(row)}" * (len(comparison.rows) > 1)
        if not review.has_texts:
            return f"Before shipping, decide whether the loss{place} is acceptable."
        what = (
            f"the {counted(row.worsened, 'example')} that got worse"
            if row.worsened
            else "the examples"
        )
        return f"Before shipping, read {what}{place}, and decide whether that loss is acceptable."
    if comparison.hinges_on_gaps:
        return "Rerun the unscored or missing items, or choose how to count them."
    if _gain_may_be_leaked(review):
        return (
            "Decide on the items that did not leak, or replace the leaked questions and run again."
        )
    if answer.status is not GateStatus.PASSED and comparison.verdict not in ("worse", "mixed"):
        return f"Do not ship yet. {answer.reasons[0]}"
    if (people := review.usable_correction) and people.doubts_gain:
        return "Have people label more items before trusting the judge’s gain."
    return _advice(comparison, examples=review.has_texts)


def _gain_may_be_leaked(review: Review) -> bool:
    if review.leaks is None or review.excluded:
        return False
    gains = (row for row in review.all_items.rows if row.verdict == "better")
    return review.leak_stands or any(map(review.leaks.changes_verdict, gains))


def _advice(comparison: Comparison, *, examples: bool) -> str:
    if comparison.verdict in ("worse", "mixed"):
        return (
            "Hold the launch: many small losses add up."
            + " Read the examples that got worse." * examples
        )
    if comparison.verdict == "better":
        broke = examples and any(row.worsened for row in comparison.rows)
        return (
            "The evidence supports shipping." + " Skim the examples that got worse first." * broke
        )
    if comparison.verdict == "no_meaningful_change":
        return "Quality does not separate the two, so decide on cost, speed or other grounds."
    if all(row.improved == row.worsened == 0 for row in comparison.rows):
        return "Check that these are two different runs. If so, these items cannot tell them apart."
    needed = comparison.primary.items_to_settle if comparison.primary else None
    more = f"about {needed:,} items would settle it" if needed else "more items would settle it"
    return f"If that doubt is acceptable, decide on other grounds. If not, {more}."


def worst_row(comparison: Comparison) -> Row | None:
    """The must-pass failure or confirmed regression to look at first."""
    bad = [row for row in comparison.rows if row.blocks or row.verdict == "worse"]
    return min(bad, key=lambda row: (not row.blocks, row.gain / row.scores.reach), default=None)


def row_to_plan_for(comparison: Comparison) -> Finding:
    """The largest unconfirmed loss, where more items are of most use; else the whole."""
    unsettled = [
        row for row in comparison.rows if row.items_to_settle and row.interval and row.gain < 0
    ]
    return min(
        unsettled,
        key=lambda row: row.gain / row.scores.reach,
        default=comparison.primary or comparison.rows[0],
    )
