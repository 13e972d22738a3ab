"""A review's gate: its comparison's, with those of its scan, people's labels and a broken run."""

from collections.abc import Iterator
from dataclasses import replace

from evalstats.analysis.comparison import headline
from evalstats.analysis.gate import FAILED, PASSED, UNDECIDED, Concern, Gate
from evalstats.model.criteria import Policy
from evalstats.model.notes import listed, short_name
from evalstats.review.review import Review


def gate(review: Review) -> Gate:
    """Every concern about a review, under its policy."""
    policy = review.policy
    answer = review.comparison_gate
    faults = (Concern("run_fault", PASSED, fault.text) for fault in review.run_faults)
    more = (
        *faults,
        *_group_loss(review),
        *_contamination(review, policy),
        *_people(review, policy),
    )
    return replace(answer, concerns=(*answer.concerns, *more))


def answer_headline(review: Review) -> str:
    """The sentence that a decision is made on: the checklist's answer, or else the verdict."""
    on_criteria = review.policy.criteria and gate(review).headline
    return on_criteria or headline(review.decision, review.row_names)


def _group_loss(review: Review) -> Iterator[Concern]:
    """It fails no gate, since nobody planned that grouping."""
    if loss := review.group_loss:
        text = f"Group by “{short_name(loss.column)}”, and weigh that loss before you decide."
        yield Concern("group_loss", PASSED, text)


def _contamination(review: Review, policy: Policy) -> Iterator[Concern]:
    scan, leaks = review.scan, review.leaks
    if scan is None or leaks is None:
        return
    primary, unflagged = review.decision.primary, leaks.remaining and leaks.remaining.primary
    is_met = policy.require and primary and primary.meets(policy.require)
    if policy.require and is_met and unflagged and not unflagged.meets(policy.require):
        text = "The requirement is met only with the items that occur in the training text."
        yield Concern("leak", FAILED, text)
    if policy.criteria and leaks.remaining and leaks.removed.any() and not review.excluded:
        for line, clean in zip(review.checklist, review.unflagged_checklist, strict=False):
            if line.criterion and line.outcome == "met" and clean.outcome != "met":
                text = f"{line.label}: met only with the items in the training text."
                yield Concern("leak", FAILED if clean.outcome == "missed" else UNDECIDED, text)
    accepted = review.choices.exclude_flagged and (review.excluded or not leaks.removed.any())
    gains = [row for row in leaks.everything.rows if row.verdict == "better"]
    if scan.status == "stop" and leaks.flagged.any() and not accepted:
        remedy = "Replace them, or decide without them (--exclude-flagged)."
        yield Concern("leak", FAILED, "Eval items occur in the training text.", remedy)
    elif not review.excluded and any(map(leaks.changes_verdict, gains)):
        yield Concern("leaked_gain", PASSED, "A gain rests on items in the training text.")
    if not review.is_screened:
        text = (
            "The contamination scan could screen nothing. It needs the questions’ text and"
            " readable training text."
        )
        yield Concern("not_screened", UNDECIDED, text)
    elif files := [skipped.file for skipped in scan.skipped if skipped.records is None]:
        text = f"The contamination scan could not read all of {listed(files)}."
        yield Concern("not_screened", UNDECIDED, text)


def _people(review: Review, policy: Policy) -> Iterator[Concern]:
    if (check := review.usable_judge_check) and check.finds_loss:
        yield Concern("people_find_loss", FAILED, "People’s labels show a loss.")
    elif check and check.doubts_gain:
        effect = FAILED if policy.require == "better" else PASSED
        text = "People’s labels do not confirm the judge’s gain."
        yield Concern("people_doubt_gain", effect, text)
