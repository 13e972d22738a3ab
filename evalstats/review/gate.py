"""The one shipping policy. The advice, the app, the command and Python all derive from it.

A rule is a function from a review to its concerns. A new one joins `_RULES`, and its code gets a
line in `advice.py`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, get_args

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.resources import percentage, resource_name, rises_beyond
from evalstats.analysis.verdict import Requirement
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.model.run import DEFAULT_TASK
from evalstats.review.review import Policy, Review

ConcernCode = Literal[
    "must_pass",
    "regression",
    "slice_regression",
    "overall_regression",
    "overall_drift",
    "collapse",
    "requirement",
    "limit",
    "leak",
    "leaked_gain",
    "people_find_loss",
    "people_doubt_gain",
    "depends_on_unscored",
    "incomplete",
    "different_evals",
    "doubted",
    "assumed",
    "could_not_fail",
    "not_screened",
]


class GateStatus(IntEnum):
    """The gate's answer, as the command's exit status."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3


PASSED, FAILED, UNDECIDED = GateStatus


@dataclass(frozen=True)
class Concern:
    """Something that speaks against shipping, and what it makes of the gate."""

    code: ConcernCode
    effect: GateStatus
    """With PASSED, it only stops the advice to ship."""
    text: str
    remedy: str = ""
    """For the command: it may name flags."""


@dataclass(frozen=True)
class Gate:
    concerns: tuple[Concern, ...]

    @property
    def status(self) -> GateStatus:
        effects = {concern.effect for concern in self.concerns}
        return next((status for status in (FAILED, UNDECIDED) if status in effects), PASSED)

    @property
    def reasons(self) -> tuple[Concern, ...]:
        """The concerns that gave a gate that did not pass its status."""
        status = self.status
        return () if status is PASSED else tuple(c for c in self.concerns if c.effect is status)

    @property
    def sentences(self) -> list[str]:
        """The reasons, and then their remedies."""
        remedies = dict.fromkeys(reason.remedy for reason in self.reasons if reason.remedy)
        return [*(reason.text for reason in self.reasons), *remedies]

    @property
    def text(self) -> str:
        lead = {PASSED: "passed", FAILED: "failed", UNDECIDED: "cannot decide"}
        return " ".join([f"Gate {lead[self.status]}.", *self.sentences])

    @property
    def reported(self) -> str:
        """The text for reports, without the flags that answer assumptions: they may quote cells."""
        guesses = ("doubted", "assumed")
        concerns = (
            replace(own, remedy="") if own.code in guesses else own for own in self.concerns
        )
        return Gate(tuple(concerns)).text


def gate(review: Review) -> Gate:
    """Every concern about a review, under its policy or else a plain one."""
    policy = review.policy or Policy()
    return Gate(tuple(concern for rule in _RULES for concern in rule(review, policy)))


def _must_pass(review: Review, _: Policy) -> Iterator[Concern]:
    for row in review.decision.rows:
        if row.blocks:
            what = (
                counted(row.worsened, "must-pass item") if row.worsened else "The must-pass score"
            )
            yield Concern("must_pass", FAILED, f"{what} got worse in {review.name_of(row)}.")


def _regressions(review: Review, _: Policy) -> Iterator[Concern]:
    decision, column = review.decision, review.settings.by
    for row in _worse(decision):
        name = review.name_of(row)
        name = "The score" if row.task == DEFAULT_TASK and decision.primary is row else name
        yield Concern("regression", FAILED, f"{name} is {_loss(row)}.")
    if (overall := decision.overall) and overall.as_given == "worse":
        yield Concern("overall_regression", FAILED, f"The overall score is {_loss(overall)}.")
    elif overall and decision.verdict == "mixed" and overall.gain < 0:
        text = f"The overall score fell by {overall.scale.amount(overall.gain)}."
        yield Concern("overall_drift", PASSED, text)
    for row in _worse(review.comparison) if column else ():
        text = f"{review.name_of(row)} (by {column}) is {_loss(row)}."
        yield Concern("slice_regression", FAILED, text)


def _worse(comparison: Comparison) -> list[Row]:
    return [row for row in comparison.rows if row.as_given == "worse"]


def _loss(found: Finding) -> str:
    text = f"worse by {found.scale.amount(found.gain)}"
    return f"{text}, on the scores as given" if found.doubted else text


def _collapses(review: Review, policy: Policy) -> Iterator[Concern]:
    for collapse in review.decision.collapses:
        yield Concern("collapse", FAILED if policy.strict else PASSED, collapse.text)


def _not_computed(review: Review, _: Policy) -> Iterator[Concern]:
    for note in review.decision.notes:
        if note.code == "not_computed":
            yield Concern("incomplete", UNDECIDED, note.text)


def _requirement(review: Review, policy: Policy) -> Iterator[Concern]:
    require, primary = policy.require, review.decision.primary
    if require is None:
        return
    if require not in get_args(Requirement):
        raise InputError(f"Cannot require {require!r}. Choose better or no-worse.")
    if primary is None:
        raise InputError(
            "A requirement is judged on the overall row or the only row, and this comparison has "
            "several rows but no overall one. Choose one metric, or give the metrics bounds."
        )
    unflagged = review.leaks.remaining if review.leaks else None
    if not primary.meets(require):
        aim = "show a gain" if require == "better" else "rule out a loss"
        size = primary.scale.amount(primary.margin)
        text = f"The evidence does not {aim} of more than {size}, as required."
        yield Concern("requirement", FAILED, text)
    elif unflagged and unflagged.primary and not unflagged.primary.meets(require):
        text = "The requirement is met only with the items that occur in the training text."
        yield Concern("requirement", FAILED, text)
    elif review.settings.unscored is None and not primary.meets(require, at_worst=True):
        text = "The requirement is met only if unscored and missing items are left out."
        yield Concern("incomplete", UNDECIDED, text, _RERUN)


def _limits(review: Review, policy: Policy) -> Iterator[Concern]:
    decision = review.decision
    measured = {name for run in decision.runs for name, own in run.metrics.items() if own.resource}
    for asked, share in policy.limits.items():
        if not 0 <= share < math.inf:
            raise InputError(f"The limit on {asked} must be a rise of 0% or more.")
        names = {name for name in measured if asked.casefold() == resource_name(name).casefold()}
        names = {asked} & measured or names
        if not names:
            known = f"Choose from {listed(sorted(measured))}." if measured else "Leave it out."
            raise InputError(f"Neither run measured “{asked}” as a time or a cost. {known}")
        if not (compared := [own for own in decision.resources if own.metric in names]):
            text = f"The limit on {asked} cannot be checked, since a run did not measure it."
            yield Concern("incomplete", UNDECIDED, text)
        for own in compared:
            if rises_beyond(decision, own.metric, share):
                rise = percentage(own.relative) if own.relative else "from nothing"
                name, most = resource_name(own.metric), f"{100 * share:g}%"
                text = f"The {name} rose {rise}, past the limit of {most}."
                yield Concern("limit", FAILED, text)


def _contamination(review: Review, _: Policy) -> Iterator[Concern]:
    scan, leaks = review.scan, review.leaks
    if scan is None or leaks is None:
        return
    accepted = review.exclude_flagged and (review.excluded or not leaks.removed.any())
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
    elif files := [own.file for own in scan.skipped if own.records is None]:
        text = f"The contamination scan could not read all of {listed(files)}."
        yield Concern("not_screened", UNDECIDED, text)


def _people(review: Review, policy: Policy) -> Iterator[Concern]:
    if (check := review.usable_judge_check) and check.finds_loss:
        yield Concern("people_find_loss", FAILED, "People’s labels show a loss.")
    elif check and check.doubts_gain:
        effect = FAILED if policy.require == "better" else PASSED
        text = "People’s labels do not confirm the judge’s gain."
        yield Concern("people_doubt_gain", effect, text)


_RERUN = "Rerun what is missing, or choose what to do with it (--unscored)."


def _gaps(review: Review, _: Policy) -> Iterator[Concern]:
    """What a pass would rest on leaving out, unless the settings say what to do with it."""
    decision, unscored = review.decision, review.settings.unscored
    if unscored != "exclude" and (lacking := review.comparison.only_in_baseline):
        yield Concern("incomplete", UNDECIDED, f"The candidate lacks {listed([*lacking])}.", _RERUN)
    if unscored is not None:
        return
    for row in decision.rows:
        name = review.name_of(row)
        if row.difference is None:
            yield Concern("incomplete", UNDECIDED, f"A run has no scores for {name}.", _RERUN)
        elif row.hinges_on_gaps:
            text = f"The verdict on {name} depends on unscored or missing items."
            yield Concern("depends_on_unscored", UNDECIDED, text, _RERUN)
        elif row.must_pass and _unchecked(row, has_items=review.has_items):
            text = f"Some must-pass items of {name} cannot be checked: one run has no score."
            yield Concern("incomplete", UNDECIDED, text, _RERUN)
    if decision.overall and decision.overall.hinges_on_gaps:
        text = "The overall verdict depends on unscored or missing items."
        yield Concern("depends_on_unscored", UNDECIDED, text, _RERUN)


def _unchecked(row: Row, *, has_items: bool) -> bool:
    return row.may_hide_a_loss if has_items else row.candidate.items < row.baseline.items


def _different_evals(review: Review, _: Policy) -> Iterator[Concern]:
    decision = review.decision
    guessed = any(note.code in ("task_renamed", "metric_renamed") for note in decision.notes)
    if guessed and any(row.design == "unpaired" for row in decision.rows):
        text = (
            "The runs have different names for their task or metric, and no items in common, so"
            " they may be of different evals."
        )
        remedy = "If they are the same, match them with --same-task and --same-metric."
        yield Concern("different_evals", UNDECIDED, text, remedy)


def _assumptions(review: Review, policy: Policy) -> Iterator[Concern]:
    for own in review.comparison.needed_for(policy.require):
        if own.status == "doubted":
            yield Concern("doubted", UNDECIDED, own.text, own.remedy)
        elif policy.strict:
            yield Concern("assumed", UNDECIDED, own.text, own.remedy)


_ENOUGH_ITEMS = 30
_SLIVER = 0.1
_LARGE_FALL = 0.1
"""A share of the range."""


def _could_not_have_failed(review: Review, _: Policy) -> Iterator[Concern]:
    """Rows in which no loss could have been confirmed, though the eval is no small one."""
    rows, accepted = review.decision.rows, review.settings.unscored == "exclude"
    for row in rows:
        name, before, after = review.name_of(row), row.baseline, row.candidate
        untestable = row.clustered and (row.too_small or row.interval is None)
        if untestable and row.items >= _ENOUGH_ITEMS and row.gain <= -_LARGE_FALL * row.score_range:
            text = (
                f"{name} fell by {row.scale.amount(row.gain)}, but in too few independent groups"
                f" ({row.units:,}) for any fall to be confirmed."
            )
            yield Concern("could_not_fail", UNDECIDED, text, "Add items from more groups.")
        if accepted or row.difference is None:
            continue
        # A metric that applies to few items is as blank in the candidate, beside fuller ones.
        applies_to_few = after.unscored >= before.unscored and not all(map(_hardly_scored, rows))
        if _hardly_scored(row) and not applies_to_few:
            scored = f"{before.items:,} of {counted(before.items + before.unscored, 'item')}"
            text = f"The baseline has scores for only {scored} of {name}."
            yield Concern("could_not_fail", UNDECIDED, text, _RERUN)
        elif _is_sliver(after.items, before.items + row.missing):
            text = (
                f"The candidate has only {counted(after.items, 'item')} of {name}, against the"
                f" baseline’s {before.items + row.missing:,}."
            )
            yield Concern("could_not_fail", UNDECIDED, text, _RERUN)


def _hardly_scored(row: Row) -> bool:
    return _is_sliver(row.baseline.items, row.baseline.items + row.baseline.unscored)


def _is_sliver(items: int, whole: int) -> bool:
    return items < min(_ENOUGH_ITEMS, _SLIVER * whole)


_RULES = (
    _must_pass,
    _regressions,
    _collapses,
    _requirement,
    _assumptions,
    _limits,
    _gaps,
    _not_computed,
    _could_not_have_failed,
    _different_evals,
    _contamination,
    _people,
)
