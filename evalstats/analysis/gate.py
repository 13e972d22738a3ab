"""The release gate: whether a comparison, a ranking's candidate or a history may ship.

A rule is a function from a comparison to its concerns. A new one joins `_RULES`, and its code gets
a line in `review/advice.py`. A review adds the concerns of its scan and its ratings.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, Self

from evalstats.analysis.checklist import RERUN, Line, checklist, is_sliver, tolerated_rows
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import without_rows
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.scores import RowNames
from evalstats.analysis.sensitivity import Checks
from evalstats.model.criteria import Policy
from evalstats.model.notes import counted, few_names, fitting, listed
from evalstats.model.run import DEFAULT_TASK

ConcernCode = Literal[
    "must_pass",
    "regression",
    "slice_regression",
    "group_loss",
    "overall_regression",
    "overall_drift",
    "collapse",
    "steep_fall",
    "few_runs",
    "criterion",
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
    "run_fault",
]
QUESTIONS: tuple[ConcernCode, ...] = ("doubted", "decisive", "assumed")
"""The concerns that an answer about the data settles."""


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
    """Whether a candidate may ship, and why not."""

    concerns: tuple[Concern, ...]
    checklist: tuple[Line, ...] = ()
    """A line for each release criterion. Those that are not met are among the concerns."""
    scope: str = ""
    """The filter that it is confined to, in words."""

    @classmethod
    def of(
        cls,
        concerns: Iterable[Concern],
        checks: Checks,
        policy: Policy,
        lines: Sequence[Line] = (),
        scope: str = "",
    ) -> Self:
        """The gate of any result: its checklist, its concerns, and the questions still open."""
        concerns = [*(_concern_of(line) for line in lines if line.outcome != "met"), *concerns]
        if any(check.voids_gate for check in checks.all):
            concerns = [concern for concern in concerns if concern.effect is not FAILED]
        return cls((*concerns, *_open_questions(checks, policy)), tuple(lines), scope)

    @property
    def headline(self) -> str | None:
        """Whether the candidate meets the bar, in one sentence.

        None without release criteria, and under a filter, since the bar is about every item.
        """
        if self.scope or not any(line.criterion for line in self.checklist):
            return None
        count = len(self.checklist)
        all_met = f"all {count:,} criteria are met" if count > 1 else "the criterion is met"
        if self.status is PASSED:
            lead = "The run looks broken, though" if self.has_run_fault else "Ready:"
            return f"{lead} {all_met}"
        lead = "Not ready" if self.status is FAILED else "No answer yet"
        lead += f", though {all_met}" if self.meets_every_criterion else ""
        other = f"{lead}: another check {'fails' if self.status is FAILED else 'is open'}"
        is_question = self.reasons[0].code in (*QUESTIONS, "one_order")
        return other if is_question else fitting(f"{lead}: {self.obstacle}", other)

    @property
    def has_run_fault(self) -> bool:
        """Whether the candidate's run looks broken. That never changes the status."""
        return any(concern.code == "run_fault" for concern in self.concerns)

    @property
    def obstacle(self) -> str:
        """What first keeps it from passing, as a clause; or nothing, if it passes."""
        if self.status is PASSED:
            return ""
        if (first := self.reasons[0]).code != "criterion":
            return first.text.removesuffix(".")
        outcomes = ("missed",) if self.status is FAILED else ("unproven", "unmeasured")
        names = [
            *dict.fromkeys(line.subject for line in self.checklist if line.outcome in outcomes)
        ]
        who, is_one = few_names(names), len(names) == 1
        if self.status is FAILED:
            return f"{who} {'misses' if is_one else 'miss'} the bar"
        return f"{who} {'is' if is_one else 'are'} not proven to meet the bar"

    @property
    def meets_every_criterion(self) -> bool:
        return all(line.outcome == "met" for line in self.checklist)

    @property
    def status(self) -> GateStatus:
        effects = {concern.effect for concern in self.concerns}
        return next((status for status in (FAILED, UNDECIDED) if status in effects), PASSED)

    @property
    def reasons(self) -> tuple[Concern, ...]:
        """The concerns behind a failed or undecided status; none if it passed."""
        status = self.status
        return () if status is PASSED else tuple(c for c in self.concerns if c.effect is status)

    @property
    def sentences(self) -> list[str]:
        """The reasons, and then their remedies."""
        remedies = dict.fromkeys(reason.remedy for reason in self.reasons if reason.remedy)
        return [*(reason.text for reason in self.reasons if reason.text), *remedies]

    @property
    def text(self) -> str:
        lead = {PASSED: "passed", FAILED: "failed", UNDECIDED: "cannot decide"}
        scope = f" on the items where {self.scope}" if self.scope else ""
        return " ".join([f"Gate {lead[self.status]}{scope}.", *self.sentences])

    def redact(self, *, texts: bool) -> Self:
        """Without `texts`, drop the flags that answer assumptions, since they may quote cells."""
        concerns = (
            concern if texts or concern.code not in QUESTIONS else replace(concern, remedy="")
            for concern in self.concerns
        )
        return replace(self, concerns=tuple(concerns))

    @property
    def reported(self) -> str:
        """The text for reports. It quotes no cell, and leaves criteria to their checklist."""
        concerns = (
            replace(concern, text="") if self.headline and concern.code == "criterion" else concern
            for concern in self.concerns
        )
        return replace(self, concerns=tuple(concerns)).redact(texts=False).text

    def to_dict(self, *, texts: bool = True) -> dict[str, object]:
        return {"status": self.status.name.lower(), "reasons": self.redact(texts=texts).sentences}

    def to_criteria_dict(self, *, texts: bool = True) -> dict[str, object]:
        """The keys that a checklist adds to a result's JSON."""
        criteria = [line.to_dict() for line in self.checklist]
        return {"criteria": criteria, "gate": self.to_dict(texts=texts)}


def comparison_gate(
    comparison: Comparison,
    policy: Policy | None = None,
    lines: Sequence[Line] | None = None,
    tasks: Mapping[str, str] | None = None,
) -> Gate:
    """Apply every rule to a comparison, under a plain policy unless one is given.

    `lines` are its checklist, if that is at hand, and `tasks` the user's own names for tasks.
    """
    policy = policy or Policy()
    lines = checklist(comparison.by_task, policy, tasks) if lines is None else lines
    concerns = concerns_about(comparison, policy, lines, tasks)
    return Gate.of(concerns, comparison.checks, policy, lines, comparison.settings.scope)


def concerns_about(
    comparison: Comparison,
    policy: Policy,
    lines: Sequence[Line] = (),
    tasks: Mapping[str, str] | None = None,
) -> list[Concern]:
    """Apply every rule but that on assumptions. For slices, the tasks are judged as well.

    A row whose loss a line of the checklist tolerates is judged by that line alone. `tasks` are
    the user's own names for tasks.
    """
    by_task = comparison.by_task
    names = {**by_task.row_names(tasks), **comparison.row_names(tasks)}
    guarded = without_rows(by_task, *tolerated_rows(lines))
    return [
        *_must_pass(by_task, names),
        *_losses(guarded, names),
        *(Concern("collapse", FAILED, collapse.text) for collapse in by_task.collapses),
        *_slice_losses(comparison, names, lines),
        *_one_order(by_task, policy),
        *_missing_results(comparison),
        *(concern for rule in _RULES for concern in rule(guarded, names)),
    ]


def _concern_of(line: Line) -> Concern:
    effect = FAILED if line.outcome == "missed" else UNDECIDED
    return Concern("criterion", effect, line.reason, line.remedy)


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


def _must_pass(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Must-pass items that got worse, or that cannot be checked. No criterion excuses them."""
    has_items = all(run.layout != "totals" for run in comparison.runs)
    for row in (row for row in comparison.rows if row.must_pass and row.difference is not None):
        name = names[row.key]
        is_short = row.may_hide_a_loss if has_items else row.candidate.items < row.baseline.items
        if row.blocks:
            items = row.worsened and counted(row.worsened, "must-pass item")
            yield Concern(
                "must_pass", FAILED, f"{items or 'The must-pass score'} got worse in {name}."
            )
        elif is_short and comparison.settings.unscored is None:
            text = f"Some must-pass items of {name} cannot be checked: one run has no score."
            yield Concern("incomplete", UNDECIDED, text, RERUN)


def _losses(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Confirmed regressions, in a row or overall."""
    for row in (row for row in comparison.rows if row.as_given == "worse"):
        is_all = row.task == DEFAULT_TASK and len(comparison.alignment.rows) == 1
        text = f"{'The score' if is_all else names[row.key]} is {_worse_by(row)}."
        yield Concern("regression", FAILED, text)
    if (overall := comparison.overall) and overall.as_given == "worse":
        yield Concern("overall_regression", FAILED, f"The overall score is {_worse_by(overall)}.")
    elif overall and overall.gain < 0 and comparison.verdict == "mixed":
        text = f"The overall score fell by {overall.scale.amount(overall.gain)}."
        yield Concern("overall_drift", PASSED, text)


def _slice_losses(
    comparison: Comparison, names: RowNames, lines: Sequence[Line]
) -> Iterator[Concern]:
    """Confirmed losses in slices, beyond any that is tolerated in the whole of their metric."""
    if column := comparison.settings.by:
        for row in (row for row in comparison.rows if row.as_given == "worse"):
            tasks = {task.key for task in comparison.by_task.rows if task.metric == row.metric}
            if any(
                tasks <= {*line.excused} and row.gain >= -abs(line.threshold or 0) for line in lines
            ):
                continue
            text = f"{names[row.key]} (by {column}) is {_worse_by(row)}."
            yield Concern("slice_regression", FAILED, text)


def _worse_by(finding: Finding) -> str:
    text = f"worse by {finding.scale.amount(finding.gain)}"
    return f"{text}, on the scores as given" if finding.doubted else text


def _one_order(comparison: Comparison, policy: Policy) -> Iterator[Concern]:
    """Position bias: pairs judged in one order show no gain, and rule out no loss."""
    effect = UNDECIDED if policy.require or policy.criteria else PASSED
    for note in comparison.notes:
        if note.code == "one_order":
            yield Concern("one_order", effect, note.text, "Judge the pairs in both orders.")


def _missing_results(comparison: Comparison) -> Iterator[Concern]:
    """Tasks, slices and metrics that only one run has, or that could not be computed."""
    settings = comparison.settings
    if settings.unscored != "exclude" and (lacking := comparison.only_in_baseline):
        yield Concern("incomplete", UNDECIDED, f"The candidate lacks {listed([*lacking])}.", RERUN)
    compared = {row.task for row in comparison.by_task.rows if row.difference is not None}
    if settings.where:  # A task that both runs have may lie outside the filter.
        before, after = (set(run.tasks) for run in comparison.runs)
        compared |= (before & after) - {row.task for row in comparison.by_task.rows}
    if unchecked := [task for task in settings.must_pass if task not in compared]:
        text = f"The must-pass items of {listed(unchecked)} were not checked: one run has none."
        yield Concern("incomplete", UNDECIDED, text, "Run both on the must-pass tasks.")
    for note in comparison.notes:
        if note.code in ("not_computed", "bad_cells"):
            yield Concern("incomplete", UNDECIDED, note.text)


def _gaps(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """What a pass would rest on leaving out, unless the settings say what to do with it."""
    if comparison.settings.unscored is not None:
        return
    for row in comparison.rows:
        name = names[row.key]
        if row.difference is None:
            yield Concern("incomplete", UNDECIDED, f"A run has no scores for {name}.", RERUN)
        elif row.hinges_on_gaps:
            text = f"The verdict on {name} depends on unscored or missing items."
            yield Concern("depends_on_unscored", UNDECIDED, text, RERUN)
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


def _too_few_scores(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Rows of which a run has so little that no loss could have been confirmed."""
    rows = () if comparison.settings.unscored == "exclude" else comparison.rows
    for row in (row for row in rows if row.difference is not None and not row.is_summary):
        name, before, after = names[row.key], row.baseline, row.candidate
        # A metric that applies to few items is as blank in the candidate, beside fuller ones.
        applies_to_few = after.unscored >= before.unscored and not all(map(_is_unscored, rows))
        if _is_unscored(row) and not applies_to_few:
            scored = f"{before.items:,} of {counted(before.items + before.unscored, 'item')}"
            text = f"The baseline has scores for only {scored} of {name}."
            yield Concern("could_not_fail", UNDECIDED, text, RERUN)
        elif is_sliver(after.items, before.items + row.missing):
            text = (
                f"The candidate has only {counted(after.items, 'item')} of {name}, against the"
                f" baseline’s {before.items + row.missing:,}."
            )
            yield Concern("could_not_fail", UNDECIDED, text, RERUN)


def _untestable_scores(comparison: Comparison, names: RowNames) -> Iterator[Concern]:
    """Published scores in which no loss could have been confirmed."""
    if bare := [names[row.key] for row in comparison.rows if row.is_summary and not row.interval]:
        text = f"Without counts or standard errors, no loss on {listed(bare)} can be ruled out."
        yield Concern("could_not_fail", UNDECIDED, text, "Add a column n, or stderr, to the table.")


def _is_unscored(row: Row) -> bool:
    return is_sliver(row.baseline.items, row.baseline.items + row.baseline.unscored)


def _different_evals(comparison: Comparison, _: RowNames) -> Iterator[Concern]:
    guessed = any(note.code in ("task_renamed", "metric_renamed") for note in comparison.notes)
    if guessed and any(row.design == "unpaired" for row in comparison.rows):
        text = (
            "The runs have different names for their task or metric, and no items in common, so"
            " they may be of different evals."
        )
        remedy = "If they are the same, match them with --same-task and --same-metric."
        yield Concern("different_evals", UNDECIDED, text, remedy)


_RULES = (_gaps, _unconfirmed_falls, _too_few_scores, _untestable_scores, _different_evals)
