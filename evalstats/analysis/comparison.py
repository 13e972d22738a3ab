"""The result of comparing two runs, and its verdict in one sentence."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, get_args

from evalstats import analysis
from evalstats.analysis import serialise
from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.caveats import gap_notes
from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.guesses.metrics import left_out_rows
from evalstats.analysis.guesses.words import value_shares
from evalstats.analysis.hidden_losses import Collapse, ConfusionChange, find_collapses
from evalstats.analysis.resources import Resource, also_changed, compare_resources
from evalstats.analysis.scores import RowNames, row_names
from evalstats.analysis.sensitivity import OVERALL, WHOLE, Checks, Conclusions, Place
from evalstats.analysis.slices import slices_differ_p
from evalstats.analysis.verdict import CHANGES, Verdict, conclude, primary_of
from evalstats.model.assumption import Assumption
from evalstats.model.criteria import Requirement
from evalstats.model.notes import Note, counted, few_names, fitting, listed, short_name
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.computed import OF_LABELS

if TYPE_CHECKING:
    from evalstats.analysis.suite import Suite


_Finding = TypeVar("_Finding", Row, Overall)

_LARGE_DROP = 0.1
"""A share of the range. "No regression found" would mislead above a fall this large."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    alignment: Alignment = field(repr=False)
    rows: tuple[Row, ...]
    overall: Overall | None
    settings: Settings
    checks: Checks = field(default=Checks(), repr=False)
    unsliced: Comparison | None = field(default=None, repr=False)
    """When the rows are slices, the comparison by task that they were cut from."""

    @cached_property
    def slices_differ_p(self) -> float | None:
        """When the rows are slices, the p-value that they all changed alike."""
        slices = [row.aligned for row in self.rows]
        return slices_differ_p(slices, self.settings) if self.unsliced else None

    @property
    def slices_differ(self) -> bool:
        """Whether the change is confirmed to be larger in some slices than in others."""
        return self.slices_differ_p is not None and self.slices_differ_p < self.settings.alpha

    def with_checks(self, checks: Checks) -> Self:
        """Attach the sensitivity checks, and withhold the verdicts that rest on a guess."""
        if not (checks.all or self.checks.all):
            return self

        def withhold(finding: _Finding, place: Place) -> _Finding:
            test = replace(finding.row_test, in_doubt=place in checks.in_doubt)
            return replace(finding, row_test=test, guessed_losses=checks.guessed_losses(place))

        rows = tuple(withhold(row, row.key) for row in self.rows)
        overall = self.overall and withhold(self.overall, OVERALL)
        return replace(self, rows=rows, overall=overall, checks=checks)

    @property
    def runs(self) -> tuple[Run, Run]:
        """The whole runs, under their common names for tasks and metrics."""
        return self.alignment.runs

    @property
    def baseline(self) -> str:
        return self.runs[0].name

    @property
    def candidate(self) -> str:
        return self.runs[1].name

    @property
    def only_in_baseline(self) -> tuple[str, ...]:
        """Tasks, metrics, or "task (metric)", that the baseline has and the candidate lacks."""
        return self.alignment.unmatched[0]

    @property
    def only_in_candidate(self) -> tuple[str, ...]:
        return self.alignment.unmatched[1]

    @property
    def by_task(self) -> Comparison:
        """The comparison that a release is decided on."""
        return self.unsliced or self

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The family that the correction counts: every row, then the overall row."""
        return (*self.rows, self.overall) if self.overall else self.rows

    @property
    def primary(self) -> Finding | None:
        """The finding that speaks for the whole."""
        return primary_of(self.overall, ((row, row.hypothesis.guards) for row in self.rows))

    @cached_property
    def verdict(self) -> Verdict:
        verdicts = [finding.verdict for finding in self.findings]
        return self.checks.held_back(self._conclude(verdicts))

    @property
    def withheld(self) -> Verdict | None:
        """The verdict on the scores as they were read, where it is held back."""
        tested = self._tested_verdict
        return tested if tested != self.verdict else None

    @property
    def _tested_verdict(self) -> Verdict:
        verdicts = [finding.row_test.result.verdict for finding in self.findings]
        return self._conclude(verdicts)

    def _conclude(self, verdicts: Sequence[Verdict]) -> Verdict:
        family = [finding.hypothesis for finding in self.findings]
        return conclude(verdicts, family, has_overall=self.overall is not None)

    @property
    def headline(self) -> str:
        """The verdict in one sentence, regressions first."""
        return headline(self)

    def row_names(self, tasks: Mapping[str, str] | None = None) -> RowNames:
        """What to call each row. `tasks` are the user's own names for tasks."""
        return row_names([row.aligned for row in self.rows], tasks)

    @property
    def blocked(self) -> bool:
        """Whether a must-pass task got worse."""
        return any(row.blocks for row in self.rows)

    @property
    def hinges_on_gaps(self) -> bool:
        return any(finding.hinges_on_gaps for finding in self.findings)

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What was guessed, and whether a verdict hangs on it."""
        return self.checks.assumptions

    @property
    def questions(self) -> tuple[Assumption, ...]:
        """The assumptions that matter, the most pressing first."""
        return self.checks.questions

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        tasks = self.by_task.alignment
        lone = [
            Note("missing_tasks", f"Only the {run} has {listed([*names])}: not compared.")
            for run, names in zip(("baseline", "candidate"), self.alignment.unmatched, strict=True)
            if names
        ]
        return (*self.alignment.notes, *lone, *gap_notes(tasks.rows, tasks.settings))

    @cached_property
    def resources(self) -> tuple[Resource, ...]:
        """Latency, cost and tokens. They have no part in the verdict."""
        if self.unsliced:
            return self.unsliced.resources
        return compare_resources(self.alignment.resources, self.settings)

    @cached_property
    def also_changed(self) -> tuple[Resource, ...]:
        """Lengths, counts, settings and other columns that decide nothing, and moved."""
        if self.unsliced:
            return self.unsliced.also_changed
        metrics = (rows for _, rows in left_out_rows(self.alignment))
        shares = [*value_shares(self.alignment)]
        columns = {rows[0].metric: column for column, rows in shares if rows}
        changes = also_changed([*metrics, *(rows for _, rows in shares)], self.settings)
        return tuple(replace(change, value_of=columns.get(change.metric)) for change in changes)

    @cached_property
    def suite(self) -> Suite | None:
        """The tasks' weighted 0–100 score with its three intervals; None without bounds."""
        if self.unsliced:
            return self.unsliced.suite
        return analysis.suite.Suite.of(self.rows, self.overall, self.alignment)

    @cached_property
    def collapses(self) -> tuple[Collapse, ...]:
        """Confirmed falls of one class's recall, or of pass@k, that no row shows."""
        if self.unsliced:
            return self.unsliced.collapses
        return tuple(
            collapse
            for collapse in find_collapses(self.rows, self.alignment)
            if not self.checks.guessed_losses((collapse.task, collapse.metric))
        )

    @cached_property
    def confusion(self) -> ConfusionChange | None:
        """Which labels each run gave to each class, in the tasks where a result is about them."""
        if self.unsliced:
            return self.unsliced.confusion
        results: list[Row | Collapse] = [*self.rows, *self.collapses]
        tasks = {
            result.task
            for result in results
            if result.computed and result.computed.name in OF_LABELS
        }
        return ConfusionChange.of(self.alignment, tasks)

    def conclusions(self, *, with_losses: bool) -> Conclusions:
        """The verdicts, for `sensitivity`. Only a decisive assumption needs the losses too."""
        if not self.rows:
            return Conclusions({WHOLE: "unclear"})
        places: list[Place] = [*(row.key for row in self.rows), OVERALL]
        findings = dict(zip(places, self.findings, strict=False))
        verdicts = {place: finding.row_test.result.verdict for place, finding in findings.items()}
        losses = set()
        if with_losses:
            losses = {(place, loss) for place, row in findings.items() for loss in row.losses}
            losses |= {((fall.task, fall.metric), "hidden") for fall in self.collapses}
        met = (
            requirement
            for requirement in get_args(Requirement)
            if self.primary and self.primary.meets(requirement)
        )
        return Conclusions(
            verdicts | {WHOLE: self._tested_verdict}, frozenset(losses), frozenset(met)
        )

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        """Strict JSON values: unrounded, in each metric's own units, None where undefined."""
        return {
            "schema": serialise.SCHEMA,
            "baseline": self.baseline,
            "candidate": self.candidate,
            "verdict": self.verdict,
            "withheld": self.withheld,
            "decision": self.by_task.verdict,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [assumption.to_dict(texts=texts) for assumption in self.assumptions],
            "settings": self.settings.to_dict() | ({} if texts else {"unscored_when": None}),
            "overall": self.overall and serialise.overall_json(self.overall, self.settings),
            "rows": [*map(serialise.row_json, self.rows)],
            "slices_differ": None
            if self.slices_differ_p is None
            else {"pvalue": self.slices_differ_p, "confirmed": self.slices_differ},
            "resources": [*map(serialise.resource_json, self.resources)],
            "collapses": [*map(serialise.collapse_json, self.collapses)],
            "confusion": self.confusion and serialise.confusion_json(self.confusion),
            "also_changed": [serialise.change_json(change, texts) for change in self.also_changed],
            "suite": self.suite and serialise.suite_json(self.suite),
            "only_in_baseline": [*self.only_in_baseline],
            "only_in_candidate": [*self.only_in_candidate],
        }


def headline(
    comparison: Comparison, names: RowNames | None = None, candidate: str = "The candidate"
) -> str:
    """The verdict in one sentence: must-pass failures first, then regressions, then gains."""
    names = names or comparison.row_names()
    return comparison.settings.scoped(
        _blocked_headline(comparison, names)
        or _slices_headline(comparison, names, candidate)
        or _hidden_loss_headline(comparison, candidate)
        or _confirmed_headline(comparison, names, candidate)
        or _untested_headline(comparison)
        or _unconfirmed_headline(comparison, names)
    )


def _blocked_headline(comparison: Comparison, names: RowNames) -> str | None:
    if not (blocking := [row for row in comparison.rows if row.blocks]):
        return None
    broken = sum(row.worsened or 0 for row in blocking)
    what = f"{counted(broken, 'must-pass item')} got worse" if broken else "a must-pass score fell"
    lead = f"Blocked: {what} in {_list_rows(blocking, names)}"
    if not (losses := [r for r in comparison.rows if r.verdict == "worse" and not r.blocks]):
        return lead
    others = _list_rows(losses, names), f"{len(losses):,} more"
    return fitting(*(f"{lead}, and {rows} got worse too" for rows in others))


def _hidden_loss_headline(comparison: Comparison, candidate: str) -> str | None:
    if comparison.verdict in ("worse", "mixed") or not comparison.collapses:
        return None
    losses = few_names([*dict.fromkeys(collapse.subject for collapse in comparison.collapses)])
    return worse_in_part(comparison, candidate, f"on {losses}")


def worse_in_part(comparison: Comparison, candidate: str, place: str) -> str:
    """The headline for a loss that the average hides. `place` follows the word "worse"."""
    gain = "better on average, but " if comparison.verdict == "better" else ""
    return f"{candidate} is {gain}worse {place}"


def _slices_headline(comparison: Comparison, names: RowNames, candidate: str) -> str | None:
    """The heterogeneity test in words. Slices' own verdicts do not show that they differ."""
    column, rows = short_name(comparison.settings.by or ""), comparison.rows
    if comparison.slices_differ_p is None or comparison.checks.doubts or comparison.hinges_on_gaps:
        return None
    if comparison.slices_differ:
        lead = f"The change differs by {column}"
        if losses := [row for row in rows if row.verdict == "worse"]:
            places = _list_rows(losses, names), f"{len(losses):,} of {len(rows):,} slices"
            return fitting(*(f"{lead}: it is worse on {place}" for place in places))
        worst, *_, best = sorted(rows, key=lambda row: row.relative_gain)
        return fitting(
            f"{lead}: {names[best.key]} fares best, and {names[worst.key]} least well", lead
        )
    overall = comparison.overall or comparison.by_task.primary
    if overall and overall.verdict in CHANGES:
        change = f"{overall.verdict} overall by {overall.scale.amount(overall.gain)}"
        lead = f"{candidate} is {change}"
        return fitting(f"{lead}, with no clear difference by {column}", lead)
    return f"No clear difference by {column}, and no overall change is confirmed"


def _list_rows(rows: Sequence[Row], names: RowNames) -> str:
    """The rows' names: the primary ones first, and the largest change first."""

    def size(row: Row) -> tuple[bool, float]:
        return not row.hypothesis.guards, abs(row.gain) / row.score_range

    return few_names([names[row.key] for row in sorted(rows, key=size, reverse=True)])


def _confirmed_headline(comparison: Comparison, names: RowNames, candidate: str) -> str | None:
    if comparison.verdict not in CHANGES:
        return None
    changed = [row for row in comparison.rows if row.verdict in CHANGES]
    if comparison.settings.primary and changed == [comparison.primary] and len(comparison.rows) > 1:
        (row,) = changed
        name, amount = short_name(names[row.key]), row.scale.amount(row.gain)
        return f"{candidate} is {row.verdict} on {name}, by {amount}"
    if len(comparison.rows) == 1:
        row = comparison.rows[0]
        if row.win_rate:
            return (
                f"{candidate} is {row.verdict}: ties aside, it wins {row.win_rate.estimate:.0%}"
                " of the time"
            )
        return f"{candidate} is {row.verdict} by {row.scale.amount(row.gain)}"
    clauses = []
    for verdict in ("worse", "better"):
        rows = [row for row in comparison.rows if row.verdict == verdict]
        places = [f"on {_list_rows(rows, names)}"] if rows else []
        if comparison.overall and comparison.overall.verdict == verdict:
            places = ["overall", *places] if verdict == "worse" else ["overall"]
        if places and comparison.verdict in (verdict, "mixed"):
            clauses.append(f"{verdict} {' and '.join(places)}")
    if comparison.verdict != "mixed":
        return f"{candidate} is {clauses[0]}"
    if len(clauses) == 1 and (overall := comparison.overall):
        amount = overall.scale.amount(overall.gain)
        if overall.gain < 0:
            return f"Mixed: the overall score fell by {amount}, though {clauses[0]}"
        return f"Mixed: {clauses[0]}, though the overall score rose by {amount}"
    return fitting(f"Mixed: {'; '.join(clauses)}", f"Mixed: {clauses[0]}; better elsewhere")


def _untested_headline(comparison: Comparison) -> str | None:
    rows = comparison.rows
    if comparison.checks.doubts or not all(row.is_summary and not row.interval for row in rows):
        return None
    ahead, behind = (sum(way * row.gain > 0 for row in rows) for way in (1, -1))
    return (
        f"No verdict from scores alone: ahead on {ahead:,} and behind on {behind:,} of"
        f" {counted(len(rows), 'benchmark')}"
    )


def _unconfirmed_headline(comparison: Comparison, names: RowNames) -> str:
    rows, primary = comparison.rows, comparison.primary
    if moved := _change_of_unknown_direction(comparison, names):
        return f"No verdict yet: {moved}, and nothing says whether that is good"
    if doubts := comparison.checks.doubts:
        return f"No verdict yet: the result depends on {doubts}"
    if comparison.hinges_on_gaps:
        return "No verdict yet: the result depends on unscored or missing items"
    if any(row.difference is None for row in rows):
        return (
            "No verdict yet: a run has no scores for"
            f" {_list_rows([r for r in rows if r.difference is None], names)}"
        )
    if all(row.improved == row.worsened == 0 for row in rows):
        return "No item changed"
    if comparison.verdict == "no_meaningful_change" and all(
        row.verdict != "leans_worse" for row in rows
    ):
        if primary is None:
            return "No meaningful change on any metric"
        return (
            f"No meaningful change: any {_scope(comparison)}difference is within"
            f" {primary.scale.amount(primary.margin)}"
        )
    if primary and is_slight(primary, comparison):
        way, amount = primary.verdict.removeprefix("leans_"), primary.scale.amount(primary.gain)
        if way == "worse" or all(row.verdict != "leans_worse" for row in rows):
            return (
                f"The {_scope(comparison)}score is {amount} {way}: a real change, but too small to"
                " matter"
            )
    if primary and primary.verdict == "leans_worse":
        return (
            f"Not confirmed, but the {_scope(comparison)}score leans worse by"
            f" {primary.scale.amount(primary.gain)}"
        )
    if leaning := [row for row in rows if row.verdict == "leans_worse"]:
        verb = "leans" if len(leaning) == 1 else "lean"
        return f"No regression confirmed, but {_list_rows(leaning, names)} {verb} worse"
    return _no_regression_headline(comparison, names)


def _change_of_unknown_direction(comparison: Comparison, names: RowNames) -> str:
    """The largest confirmed change whose direction is a guess: "“refused” rose 35.0 points"."""
    guessed = {
        question.subject for question in comparison.questions if question.code == "direction"
    }
    rows = [row for row in comparison.rows if row.metric in guessed and row.withheld in CHANGES]
    if not (row := max(rows, key=lambda row: abs(row.relative_gain), default=None)):
        return ""
    is_named = len({task for task, _ in names}) > 1 and len(row.metric + row.task) < 45
    place = f" in {row.task}" if is_named else ""
    verb = "rose" if (row.difference or 0) > 0 else "fell"
    return f"“{short_name(row.metric)}” {verb} {row.scale.amount(row.gain)}{place}"


def is_slight(finding: Finding, comparison: Comparison) -> bool:
    """Whether a row only leans because its change, though significant, is under the margin."""
    return finding.verdict.startswith("leans") and finding.adjusted_p < comparison.settings.alpha


def _no_regression_headline(comparison: Comparison, names: RowNames) -> str:
    primary = comparison.primary
    if primary and primary.verdict == "leans_better":
        amount = primary.scale.amount(primary.gain)
        return (
            f"No regression found; the {_scope(comparison)}score leans better by {amount}, not"
            " confirmed"
        )
    if any(finding.interval is None for finding in ([primary] if primary else comparison.rows)):
        return "Too little data to tell whether anything changed"
    if primary:
        drop = "an overall drop" if comparison.overall else "a drop"
        amount = primary.scale.amount(_possible_drop(primary))
        lead = "No regression found"
        if -primary.gain >= _LARGE_DROP * (
            primary.scale.span or abs(primary.baseline.mean or 0) or math.inf
        ):
            lead = f"Too few items to confirm a fall of {primary.scale.amount(primary.gain)}"
        return f"{lead}; {drop} of up to {amount} remains possible"
    row = max(comparison.rows, key=lambda row: _possible_drop(row) / row.max_change)
    if _possible_drop(row) <= 0:
        return "No regression found; the candidate leans better, not confirmed"
    amount, name = row.scale.amount(_possible_drop(row)), short_name(names[row.key])
    return f"No regression found; {name} could still be up to {amount} worse"


def _possible_drop(finding: Finding) -> float:
    """The end of the interval that is worst for the candidate, as a loss."""
    assert finding.interval is not None
    drop = -finding.interval.low if finding.scale.higher_is_better else finding.interval.high
    return min(drop, finding.scale.span or math.inf)


def _scope(comparison: Comparison) -> str:
    if comparison.overall:
        return "overall "
    return "main " if comparison.primary and len(comparison.rows) > 1 else ""
