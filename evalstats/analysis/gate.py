"""The one shipping policy, for a comparison, each candidate of a ranking, and a history.

A rule is a function from a comparison to its concerns. A new one joins `_RULES`, and its code gets
a line in `review/advice.py`. A review adds the concerns of its scan and its ratings.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal, Self, get_args

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.resources import percentage, resource_name, rises_beyond
from evalstats.analysis.scores import RowNames
from evalstats.analysis.sensitivity import Checks
from evalstats.analysis.verdict import Requirement
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.model.run import DEFAULT_TASK
from evalstats.stats.bootstrap import ENOUGH_ITEMS

ConcernCode = Literal[
    "must_pass",
    "regression",
    "slice_regression",
    "overall_regression",
    "overall_drift",
    "collapse",
    "steep_fall",
    "few_runs",
    "requirement",
    "limit",
    "leak",
    "leaked_gain",
    "people_find_loss",
    "people_doubt_gain",
    "one_order",
    "depends_on_unscored",
    "incomplete",
    "different_evals",
    "doubted",
    "decisive",
    "assumed",
    "could_not_fail",
    "not_screened",
]
QUESTIONS: tuple[ConcernCode, ...] = ("doubted", "decisive", "assumed")
"""The concerns that an answer about the data settles."""

RERUN = "Rerun what is missing, or choose what to do with it (--unscored)."
_SLIVER = 0.1
"""A run with under this share of an eval, and under `ENOUGH_ITEMS`, hardly took it."""


class GateStatus(IntEnum):
    """The gate's answer, as the command's exit status."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3


PASSED, FAILED, UNDECIDED = GateStatus


@dataclass(frozen=True)
class Policy:
    """What a gate asks for beyond the absence of a regression."""

    require: Requirement | None = None
    strict: bool = False
    """Whether an open assumption that matters leaves the gate undecided."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """For a resource, the share of the baseline's mean by which it may rise."""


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
    """Whether a candidate may ship, and why not."""

    concerns: tuple[Concern, ...]

    @classmethod
    def of(cls, concerns: Iterable[Concern], checks: Checks, policy: Policy) -> Self:
        """The gate of any result: its concerns, and then the questions that are still open."""
        if any(check.voids_gate for check in checks.all):
            concerns = (concern for concern in concerns if concern.effect is not FAILED)
        return cls((*concerns, *_open_questions(checks, policy)))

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
        concerns = (
            replace(concern, remedy="") if concern.code in QUESTIONS else concern
            for concern in self.concerns
        )
        return Gate(tuple(concerns)).text

    def to_dict(self) -> dict[str, object]:
        return {"status": self.status.name.lower(), "reasons": self.sentences}


def comparison_gate(
    comparison: Comparison, policy: Policy | None = None, names: RowNames | None = None
) -> Gate:
    """Apply every rule to a comparison, under a plain policy unless one is given."""
    policy = policy or Policy()
    return Gate.of(concerns_about(comparison, policy, names), comparison.checks, policy)


def concerns_about(
    comparison: Comparison, policy: Policy, names: RowNames | None = None
) -> list[Concern]:
    """What the rules find, its assumptions aside. With slices, they judge the tasks as well."""
    tasks = comparison.by_task
    names = names or {**tasks.row_names(), **comparison.row_names()}
    return [
        *_losses(tasks, names),
        *_slice_losses(comparison, names),
        *_requirement(tasks, policy),
        *_limits(tasks, policy),
        *_lacking(comparison),
        *(concern for rule in _RULES for concern in rule(tasks, names)),
    ]


def _open_questions(checks: Checks, policy: Policy) -> Iterator[Concern]:
    """The assumptions that the gate may not rest on."""
    for check in checks.all:
        assumption, is_needed = check.assumption, policy.require in check.requirements
        code: ConcernCode
        if assumption.decisive and (check.losses or check.voids_gate or is_needed):
            code = "decisive"
        elif (check.matters or is_needed) and (assumption.status == "doubted" or policy.strict):
            code = assumption.status
        else:
            continue
        yield Concern(code, UNDECIDED, assumption.text, assumption.remedy)


def _losses(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Broken must-pass items, confirmed regressions, and the losses that an average hides."""
    for row in (row for row in comparison.rows if row.blocks):
        what = counted(row.worsened, "must-pass item") if row.worsened else "The must-pass score"
        yield Concern("must_pass", FAILED, f"{what} got worse in {names[row.key]}.")
    for row in (row for row in comparison.rows if row.as_given == "worse"):
        is_all = row.task == DEFAULT_TASK and comparison.primary is row
        text = f"{'The score' if is_all else names[row.key]} is {_worse_by(row)}."
        yield Concern("regression", FAILED, text)
    if (overall := comparison.overall) and overall.as_given == "worse":
        yield Concern("overall_regression", FAILED, f"The overall score is {_worse_by(overall)}.")
    elif overall and comparison.verdict == "mixed" and overall.gain < 0:
        text = f"The overall score fell by {overall.scale.amount(overall.gain)}."
        yield Concern("overall_drift", PASSED, text)
    for collapse in comparison.collapses:
        yield Concern("collapse", FAILED, collapse.text)


def _slice_losses(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    if column := comparison.settings.by:
        for row in (row for row in comparison.rows if row.as_given == "worse"):
            text = f"{names[row.key]} (by {column}) is {_worse_by(row)}."
            yield Concern("slice_regression", FAILED, text)


def _worse_by(finding: Finding) -> str:
    text = f"worse by {finding.scale.amount(finding.gain)}"
    return f"{text}, on the scores as given" if finding.doubted else text


def _requirement(comparison: Comparison, policy: Policy) -> Iterator[Concern]:
    """Positive evidence of a gain, or against a loss, where the policy asks for it."""
    require, primary = policy.require, comparison.primary
    if require is not None and require not in get_args(Requirement):
        raise InputError(f"Cannot require {require!r}. Choose better or no-worse.")
    for note in comparison.notes:
        if note.code == "one_order":  # A judge's liking for one place is no evidence of either.
            remedy = "Judge the pairs in both orders."
            yield Concern("one_order", UNDECIDED if require else PASSED, note.text, remedy)
    if require is None:
        return
    if primary is None:
        raise InputError(
            "A requirement is judged on the overall row or the only row, and this comparison has "
            "several rows but no overall one. Choose one metric, or give the metrics bounds."
        )
    checks = comparison.checks.all
    if any(check.assumption.decisive and require in check.requirements for check in checks):
        return
    if not primary.meets(require):
        aim = "show a gain" if require == "better" else "rule out a loss"
        size = primary.scale.amount(primary.margin)
        text = f"The evidence does not {aim} of more than {size}, as required."
        yield Concern("requirement", FAILED, text)
    elif comparison.settings.unscored is None and not primary.meets(require, at_worst=True):
        text = "The requirement is met only if unscored and missing items are left out."
        yield Concern("incomplete", UNDECIDED, text, RERUN)


def _limits(comparison: Comparison, policy: Policy) -> Iterator[Concern]:
    """Resources that are confirmed to have risen past their limits."""
    metrics = (metric for run in comparison.runs for metric in run.metrics.values())
    measured = {metric.name for metric in metrics if metric.resource}
    scores = {row.metric: row for row in comparison.alignment.resources}
    for asked, share in policy.limits.items():
        if not 0 <= share < math.inf:
            raise InputError(f"The limit on {asked} must be a rise of 0% or more.")
        names = {name for name in measured if asked.casefold() == resource_name(name).casefold()}
        names = {asked} & measured or names
        if not names:
            known = f"Choose from {listed(sorted(measured))}." if measured else "Leave it out."
            raise InputError(f"Neither run measured “{asked}” as a time or a cost. {known}")
        compared = [resource for resource in comparison.resources if resource.metric in names]
        if not compared:
            text = f"The limit on {asked} cannot be checked, since a run did not measure it."
            yield Concern("incomplete", UNDECIDED, text)
        for resource in compared:
            name, most = resource_name(resource.metric), f"{100 * share:g}%"
            rise = percentage(resource.relative) if resource.relative else "from nothing"
            if rises_beyond(scores[resource.metric], share, comparison.settings):
                yield Concern("limit", FAILED, f"The {name} rose {rise}, past the limit of {most}.")
            elif resource.items < ENOUGH_ITEMS and _is_sliver(
                resource.items, len(scores[resource.metric].items)
            ):
                items = counted(resource.items, "item")
                text = f"The limit on {name} cannot be checked on the {items} that measured it."
                yield Concern("could_not_fail", UNDECIDED, text)


def _lacking(comparison: Comparison) -> Iterator[Concern]:
    """Tasks, slices and metrics that only one run has, or that could not be computed."""
    settings = comparison.settings
    if settings.unscored != "exclude" and (lacking := comparison.only_in_baseline):
        yield Concern("incomplete", UNDECIDED, f"The candidate lacks {listed([*lacking])}.", RERUN)
    compared = {row.task for row in comparison.by_task.rows if row.difference is not None}
    if unchecked := [task for task in settings.must_pass if task not in compared]:
        text = f"The must-pass items of {listed(unchecked)} were not checked: one run has none."
        yield Concern("incomplete", UNDECIDED, text, "Run both on the must-pass tasks.")
    for note in comparison.notes:
        if note.code == "not_computed":
            yield Concern("incomplete", UNDECIDED, note.text)


def _gaps(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """What a pass would rest on leaving out, unless the settings say what to do with it."""
    if comparison.settings.unscored is not None:
        return
    has_items = all(run.layout != "totals" for run in comparison.runs)
    for row in comparison.rows:
        name = names[row.key]
        if row.difference is None:
            yield Concern("incomplete", UNDECIDED, f"A run has no scores for {name}.", RERUN)
        elif row.hinges_on_gaps:
            text = f"The verdict on {name} depends on unscored or missing items."
            yield Concern("depends_on_unscored", UNDECIDED, text, RERUN)
        elif row.must_pass and (
            row.may_hide_a_loss if has_items else row.candidate.items < row.baseline.items
        ):
            text = f"Some must-pass items of {name} cannot be checked: one run has no score."
            yield Concern("incomplete", UNDECIDED, text, RERUN)
    if comparison.overall and comparison.overall.hinges_on_gaps:
        text = "The overall verdict depends on unscored or missing items."
        yield Concern("depends_on_unscored", UNDECIDED, text, RERUN)


def _unconfirmed_falls(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Large falls in rows that have too few items or clusters to confirm them."""
    for row in comparison.rows:
        fell = f"{names[row.key]} got {row.scale.amount(row.gain)} worse"
        if "steep_fall" in row.losses:
            text = f"{fell}, on too few items ({row.items:,}) to confirm it among so many rows."
            yield Concern(
                "steep_fall", UNDECIDED, text, "Read those items, and add more like them."
            )
        elif "few_clusters" in row.losses:
            text = (
                f"{fell}, but in too few independent groups ({row.units:,}) for any fall to be"
                " confirmed."
            )
            yield Concern("could_not_fail", UNDECIDED, text, "Add items from more groups.")


def _slivers(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Rows of which a run has so little that no loss could have been confirmed."""
    rows = () if comparison.settings.unscored == "exclude" else comparison.rows
    for row in (row for row in rows if row.difference is not None):
        name, before, after = names[row.key], row.baseline, row.candidate
        # A metric that applies to few items is as blank in the candidate, beside fuller ones.
        applies_to_few = after.unscored >= before.unscored and not all(map(_hardly_scored, rows))
        if _hardly_scored(row) and not applies_to_few:
            scored = f"{before.items:,} of {counted(before.items + before.unscored, 'item')}"
            text = f"The baseline has scores for only {scored} of {name}."
            yield Concern("could_not_fail", UNDECIDED, text, RERUN)
        elif _is_sliver(after.items, before.items + row.missing):
            text = (
                f"The candidate has only {counted(after.items, 'item')} of {name}, against the"
                f" baseline’s {before.items + row.missing:,}."
            )
            yield Concern("could_not_fail", UNDECIDED, text, RERUN)


def _hardly_scored(row: Row) -> bool:
    return _is_sliver(row.baseline.items, row.baseline.items + row.baseline.unscored)


def _is_sliver(items: int, of_items: int) -> bool:
    return items < min(ENOUGH_ITEMS, _SLIVER * of_items)


def _different_evals(comparison: Comparison, _: RowNames) -> Iterator[Concern]:
    guessed = any(note.code in ("task_renamed", "metric_renamed") for note in comparison.notes)
    if guessed and any(row.design == "unpaired" for row in comparison.rows):
        text = (
            "The runs have different names for their task or metric, and no items in common, so"
            " they may be of different evals."
        )
        remedy = "If they are the same, match them with --same-task and --same-metric."
        yield Concern("different_evals", UNDECIDED, text, remedy)


_RULES = (_gaps, _unconfirmed_falls, _slivers, _different_evals)
