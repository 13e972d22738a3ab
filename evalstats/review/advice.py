"""What to do about a review: the gate's first concern in plain words, or else the verdict's."""

from collections.abc import Mapping, Sequence

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.gate import ConcernCode, Gate, GateStatus
from evalstats.analysis.resources import clear_changes
from evalstats.model.notes import counted, listed, short_name
from evalstats.review.gate import gate
from evalstats.review.review import Review

_LEAKED = "Decide on the items that did not leak, or replace the leaked questions and run again."
_ANSWER = "Answer the question about the data before you decide."
_SHIP = "The evidence supports shipping"
_NOT_YET = "Do not ship yet. {reason}"
_SMALL_LOSSES = "Hold the launch: many small losses add up.{read}"
_STEPS: Mapping[ConcernCode, str] = {
    "run_fault": "Do not ship yet. Fix what broke the candidate’s run, and run it again.",
    "must_pass": "Do not ship until the must-pass items are fixed.",
    "doubted": _ANSWER,
    "decisive": _ANSWER,
    "criterion": _NOT_YET,
    "regression": "Before shipping, {weigh}.",
    "collapse": "Do not ship on the average alone. Decide whether the hidden loss is acceptable.",
    "depends_on_unscored": "Rerun the unscored or missing items, or choose how to count them.",
    "leak": _LEAKED,
    "leaked_gain": _LEAKED,
    "overall_regression": _SMALL_LOSSES,
    "overall_drift": _SMALL_LOSSES,
    "steep_fall": _NOT_YET,
    "few_runs": _NOT_YET,
    "slice_regression": _NOT_YET,
    "people_find_loss": _NOT_YET,
    "incomplete": _NOT_YET,
    "could_not_fail": _NOT_YET,
    "different_evals": _NOT_YET,
    "not_screened": _NOT_YET,
    "group_loss": "{reason}",
    "one_order": "Judge the pairs in both orders before you decide: a judge may favour one place.",
    "people_doubt_gain": "Have people label more items before trusting the judge’s gain.",
    "assumed": _ANSWER,
}
"""The step that each concern calls for, most urgent first."""


def next_step(review: Review) -> str:
    """The advice shown under a verdict: what to do now, and any assumption to check first."""
    answer = gate(review)
    step = _unconditional_step(review, answer)
    open_questions = review.comparison.questions
    if not open_questions or step == _ANSWER or answer.has_run_fault:
        return step
    subjects = listed([f"“{question.subject}”" for question in open_questions], most=2)
    step = step.replace(_SHIP, "You can ship")
    rest = step if step.startswith("If ") else f"If it is right, {step[0].lower()}{step[1:]}"
    return f"Check what is assumed about {subjects}. {rest}"


def _unconditional_step(review: Review, answer: Gate) -> str:
    stopped = review.has_gate and answer.status is not GateStatus.PASSED
    if review.settings.where:
        return "This is a part of the eval. Clear the filter before you decide on the release."
    if review.settings.by and not (stopped or review.decision.blocked or answer.has_run_fault):
        return "Use these slices to find examples worth reading, and confirm them on new items."
    if not answer.concerns and answer.headline:
        return f"{_SHIP}: the candidate meets your criteria, and nothing else got worse."
    if not answer.concerns:
        return _advice_without_concerns(review.decision, examples=review.has_texts)
    # A criterion that is only open must not come before a failure.
    concerns = (c for c in answer.concerns if c.code != "criterion" or c in answer.reasons)
    first = min(concerns, key=lambda concern: [*_STEPS].index(concern.code))
    if first.code == "criterion" and answer.headline:
        return f"Do not ship yet. {_criterion_advice(review, answer) or first.text}"
    read = " Read the examples that got worse." if review.has_texts else ""
    return _STEPS[first.code].format(reason=first.text, read=read, weigh=_regression_advice(review))


def _criterion_advice(review: Review, answer: Gate) -> str:
    """What to do about the first criterion in the way. The checklist has its figures."""
    if missed := [line for line in answer.checklist if line.outcome == "missed"]:
        rows = [row for row in review.decision.rows if row.key in missed[0].rows and row.worsened]
        if not (rows and review.has_texts):
            return "Improve the candidate, or agree on another bar."
        examples = counted(rows[0].worsened or 0, "example") if len(rows) == 1 else "examples"
        return f"Read the {examples} that got worse{_place(review, rows)}."
    line = next(line for line in answer.checklist if line.outcome != "met")
    needed = line.items_to_settle
    return f"About {needed:,} items would settle “{line.subject}”." if needed else ""


def _place(review: Review, rows: Sequence[Row]) -> str:
    is_one_of_many = len(rows) == 1 < len(review.decision.rows)
    return f" in {short_name(review.name_of(rows[0]))}" if is_one_of_many else ""


def _regression_advice(review: Review) -> str:
    row, rows = worst_row(review.decision), review.decision.rows
    place = _place(review, [row] if row else [])
    losses = sum(finding.verdict == "worse" for finding in rows)
    if row is None or not review.has_texts:
        if losses > 1:
            return f"decide whether the {losses:,} losses are acceptable; the largest is{place}"
        return f"decide whether the loss{place} is acceptable"
    what = f"{counted(row.worsened, 'example')} that got worse" if row.worsened else "examples"
    loss = "that loss" if losses == 1 else "the losses"
    return f"read the {what}{place}, and decide whether to accept {loss}"


def _advice_without_concerns(comparison: Comparison, *, examples: bool) -> str:
    savings = listed(clear_changes(comparison.resources, "better"))
    rises = listed(clear_changes(comparison.resources, "worse"))
    if comparison.verdict == "better":
        broke = examples and any(row.worsened for row in comparison.rows)
        skim = " Skim the examples that got worse first." if broke else ""
        bonus = f", with {savings}" if savings else ""
        price = f", if the gain is worth {rises}" if rises else ""
        return f"{_SHIP}{bonus}{price}.{skim}"
    choice = _resource_advice(savings, rises)
    if comparison.verdict == "no_meaningful_change":
        choice = choice or "decide on cost, speed or other grounds"
        return f"Quality does not separate the two, so {choice}."
    if all(row.improved == row.worsened == 0 for row in comparison.rows):
        if choice:
            return f"These items cannot tell the two apart. If they are enough, {choice}."
        return "Check that these are two different runs. If so, these items cannot tell them apart."
    needed = comparison.primary.items_to_settle if comparison.primary else None
    more = f"about {needed:,} items would settle it" if needed else "more items would settle it"
    return f"If that doubt is acceptable, {choice or 'decide on other grounds'}. If not, {more}."


def _resource_advice(savings: str, rises: str) -> str:
    """Advice from latency and cost alone, for when quality does not decide."""
    if savings and rises:
        return f"weigh {savings} against {rises}"
    if savings:
        return f"ship the candidate for its saving: {savings}"
    return f"keep the baseline: the candidate has {rises}" if rises else ""


def worst_row(comparison: Comparison) -> Row | None:
    """The must-pass failure or confirmed regression to look at first."""
    bad = [row for row in comparison.rows if row.blocks or row.verdict == "worse"]
    return min(bad, key=lambda row: (not row.blocks, row.relative_gain), default=None)


def row_to_plan_for(comparison: Comparison) -> Finding:
    """The row to plan a sample size for: that leaning most to a loss, else the primary."""
    unsettled = [
        row for row in comparison.rows if row.items_to_settle and row.verdict == "leans_worse"
    ]
    return min(
        unsettled,
        key=lambda row: row.relative_gain,
        default=comparison.primary or comparison.rows[0],
    )
