"""The result of ranking many runs, and its answer in one sentence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from evalstats.analysis.family import RowTest
from evalstats.analysis.gate import FAILED, PASSED, Gate
from evalstats.analysis.scale import Scale
from evalstats.analysis.scoreboard import ScoreLine, SharedScores
from evalstats.analysis.scores import RowKey
from evalstats.analysis.sensitivity import Checks
from evalstats.analysis.serialise import SCHEMA, interval_json
from evalstats.analysis.verdict import Verdict, primary_of
from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.criteria import Policy
from evalstats.model.notes import Note, few_names, fitting, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval
from evalstats.stats.ranks import pareto_front


@dataclass(frozen=True, kw_only=True)
class Change:
    """A candidate's change in one row, on all the items that it shares with the baseline."""

    scale: Scale
    row_test: RowTest = field(repr=False)
    """Its test in one family with every row of every candidate."""
    alone: Verdict
    """The verdict in this pair's own review, which allows for no other candidate."""
    blocks: bool
    """Whether this is a must-pass task in which something got worse."""

    @property
    def verdict(self) -> Verdict:
        return self.row_test.verdict

    @property
    def difference(self) -> float | None:
        return self.row_test.result.hypothesis.evidence.difference

    @property
    def interval(self) -> Interval | None:
        return self.row_test.result.hypothesis.evidence.interval


@dataclass(frozen=True, kw_only=True)
class AgainstBaseline:
    """What is kept of a candidate's comparison with the baseline. It holds no item's score."""

    verdict: Verdict
    withheld: Verdict | None
    """The verdict on the scores as they were read, where it is held back."""
    alone: Verdict
    rows: Mapping[RowKey, Change]
    """By task and metric, as the baseline names them."""
    overall: Change | None
    gate: Gate
    """The answer that `compare --gate` gives for this pair."""
    checks: Checks = field(repr=False)

    @property
    def primary(self) -> Change | None:
        rows = ((row, row.row_test.result.hypothesis.guards) for row in self.rows.values())
        return primary_of(self.overall, rows)

    @property
    def worse_rows(self) -> list[RowKey]:
        return [key for key, row in self.rows.items() if row.verdict == "worse" or row.blocks]

    @property
    def regresses(self) -> bool:
        """Whether a loss is confirmed, in a row or hidden by an average."""
        hidden = self.gate.status is FAILED and any(
            concern.code == "collapse" for concern in self.gate.reasons
        )
        return hidden or bool(self.worse_rows) or self.verdict in ("worse", "mixed")

    @property
    def is_open(self) -> bool:
        """Whether the pair's own gate, criteria aside, stops it, whatever a ranking can confirm."""
        concerns = self.gate.concerns
        return any(c.effect is not PASSED and c.code != "criterion" for c in concerns)


@dataclass(frozen=True)
class ResourceSummary:
    """How much of a resource a run took for an item, on average."""

    mean: float
    interval: Interval | None
    scale: Scale
    clearly_less_than: frozenset[str]
    """The runs that took more, allowing for every pair that could have been picked."""


@dataclass(frozen=True, kw_only=True)
class ListedRun:
    """A run of a ranking, with or without a place in it."""

    name: str
    run: Run
    against_baseline: AgainstBaseline | None = None
    gate: Gate | None = None
    """Under a policy, a candidate's checklist and whether it may ship."""


@dataclass(frozen=True, kw_only=True)
class RankedRun(ListedRun):
    score: float
    interval: Interval | None
    rank: int
    rank_low: int
    rank_high: int
    may_be_best: bool
    resources: Mapping[str, ResourceSummary]
    on_frontier: bool | None
    """None for a run that did not measure the chosen resource."""


@dataclass(frozen=True, kw_only=True)
class RankedRow:
    """One task and metric, on the items that the ranked runs share."""

    task: str
    metric: str
    title: str
    name: str
    scale: Scale
    items: int
    scores: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Many runs in order. `to_dict` is the form that scripts can rely on."""

    runs: tuple[RankedRun, ...]
    """Best first."""
    unranked: tuple[ListedRun, ...] = ()
    """The runs that lack some rows, and so have no overall score."""
    rows: tuple[RankedRow, ...]
    scale: Scale
    """The overall row's, or that of the only row."""
    is_overall: bool
    items: int
    """0 if that is not known."""
    paired: bool
    is_tested: bool = True
    """False if some run's published scores come with neither counts nor standard errors."""
    baseline: str | None
    resource: str | None
    """The one that the frontier is drawn for."""
    set_aside: Mapping[str, str]
    """Why each of the other runs is not ranked."""
    identical: bool
    """Whether every run has the same score on every item."""
    hinges_on_gaps: bool
    """Whether the runs that may be best depend on how unscored and missing items count."""
    shared: SharedScores = field(repr=False, compare=False)
    settings: Settings
    notes: tuple[Note, ...]
    policy: Policy | None = None
    checks: Checks = field(default=Checks(), repr=False)
    """The assumptions behind who may be best. Each candidate has its own against the baseline."""

    @property
    def headline(self) -> str:
        """Who may be best, and whether it regresses."""
        return self.settings.scoped(_headline(self))

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What was guessed, and whether the ranking or a candidate's verdict hangs on it."""
        checks = self.checks
        for run in self.runs:
            if (against := run.against_baseline) and run.may_be_best:
                checks |= against.checks.where(lambda check: check.matters)
            elif against:  # Among many pairs, some are always close enough for a guess to decide.
                checks |= against.checks.where(lambda check: check.matters and check.withholds)
        return checks.assumptions

    @property
    def listed(self) -> list[ListedRun]:
        """The ranked runs, and then the unranked."""
        return [*self.runs, *self.unranked]

    @property
    def absent(self) -> dict[str, str]:
        """Why each run was set aside, for those that are not even listed as unranked."""
        unranked = {run.name for run in self.unranked}
        return {name: reason for name, reason in self.set_aside.items() if name not in unranked}

    @property
    def contenders(self) -> list[RankedRun]:
        return [run for run in self.runs if run.may_be_best]

    @property
    def ready(self) -> list[RankedRun]:
        """The candidates that meet the bar, best first."""
        return [run for run in self.runs if run.gate and run.gate.status is PASSED]

    @property
    def gate(self) -> Gate | None:
        """Under a policy, the gate of the best candidate that passes, or else could yet pass."""
        gates = [run.gate for run in self.listed if run.gate]
        best = min(
            gates, key=lambda gate: (gate.status is not PASSED, gate.status is FAILED), default=None
        )
        questions = self.checks.where(lambda check: check.withholds)
        return best and replace(best, concerns=Gate.of(best.concerns, questions, Policy()).concerns)

    def names_of(self, rows: Iterable[RowKey]) -> list[str]:
        """What to call rows, given by task and metric."""
        names = {(row.task, row.metric): row.name for row in self.rows}
        return [names.get(key, key[0]) for key in rows]

    @property
    def resources(self) -> list[str]:
        return [*dict.fromkeys(name for run in self.runs for name in run.resources)]

    def with_frontier(self, resource: str) -> Self:
        """With the Pareto frontier of score against this resource."""
        if not (runs := [run for run in self.runs if resource in run.resources]):
            known = f"Choose from {listed(self.resources)}." if self.resources else "Leave it out."
            raise InputError(f"No two runs measured “{resource}”. {known}")
        gains = np.array([self.scale.sign * run.score for run in runs])
        front = pareto_front(gains, np.array([run.resources[resource].mean for run in runs]))
        marks = dict(zip((run.name for run in runs), front.tolist(), strict=True))
        marked = tuple(replace(run, on_frontier=marks.get(run.name)) for run in self.runs)
        return replace(self, runs=marked, resource=resource)

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        """Strict JSON values, unrounded."""
        lines = self.shared.lines([run.name for run in self.listed], tested=False)
        return {
            "schema": SCHEMA,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [assumption.to_dict(texts=texts) for assumption in self.assumptions],
            "items": self.items or None,
            "baseline": self.baseline,
            "resource": self.resource,
            "set_aside": dict(self.set_aside),
            "runs": [
                {
                    **self._run_json(run, texts),
                    "tasks": [_task_json(line, position) for line in lines],
                }
                for position, run in enumerate(self.listed)
            ],
            **({"gate": gate.to_dict(texts=texts)} if (gate := self.gate) else {}),
        }

    def _run_json(self, run: ListedRun, texts: bool) -> dict[str, Any]:
        against, placed = run.against_baseline, run if isinstance(run, RankedRun) else None
        primary = against and against.primary
        return {
            "name": run.name,
            "score": placed and placed.score,
            "interval": interval_json(placed.interval if placed else None),
            "rank": placed and placed.rank,
            "rank_low": placed and placed.rank_low,
            "rank_high": placed and placed.rank_high,
            "may_be_best": placed and placed.may_be_best,
            "resources": [
                {
                    "metric": name,
                    "mean": usage.mean,
                    "interval": interval_json(usage.interval),
                    "unit": usage.scale.unit,
                }
                for name, usage in (placed.resources if placed else {}).items()
            ],
            "on_frontier": placed and placed.on_frontier,
            **(
                run.gate.to_criteria_dict(texts=texts)
                if run.gate
                else {"criteria": None, "gate": None}
            ),
            "against_baseline": against
            and {
                "verdict": against.verdict,
                "withheld": against.withheld,
                "difference": primary and primary.difference,
                "interval": interval_json(primary.interval if primary else None),
                "worse_rows": self.names_of(against.worse_rows),
                "gate": against.gate.to_dict(texts=texts),
            },
        }


def _task_json(line: ScoreLine, run: int) -> dict[str, Any]:
    (task, metric), cell = line.rows[0], line.standings[run]
    interval = interval_json(cell.interval)
    return {"task": task, "metric": metric, "score": cell.score, "interval": interval}


def _headline(ranking: Ranking) -> str:
    top = ranking.contenders
    rivals = (run.against_baseline.checks for run in top if run.against_baseline)
    if doubts := next(filter(None, (checks.doubts for checks in (ranking.checks, *rivals))), ""):
        return f"No answer yet: it depends on {doubts}"
    if ranking.policy and ranking.policy.criteria and not ranking.settings.where:
        return _who_meets_the_bar(ranking)
    if len(ranking.runs) == 1:
        return f"Only {_list_runs(top)} has a score on every benchmark, so there is no ranking"
    if ranking.identical:
        return f"All {len(ranking.runs):,} runs score the same on every item"
    if not ranking.is_tested:
        top = [run for run in ranking.runs if run.rank == 1]
        lead = f"{_list_runs(top)} {'has' if len(top) == 1 else 'have'} the best score"
        return f"{lead}, though scores alone cannot confirm a lead"
    if len(top) == 1:
        leads = [f"{_list_runs(top)} is best"]
    elif ranking.hinges_on_gaps:
        leads = ["Unscored or missing items leave it open which run is best"]
    elif len(top) == len(ranking.runs) > 2:
        leads = [f"All {len(top):,} runs are too close to call"]
    else:
        subjects = _list_runs(top), f"{len(top):,} runs"
        leads = [f"{who} are too close to call at the top" for who in subjects]
    return fitting(*(lead + loss for lead in leads for loss in _regressions(ranking, top)))


def _who_meets_the_bar(ranking: Ranking) -> str:
    """Which candidates are ready, and which of those scores highest."""
    ready, candidates = ranking.ready, [run for run in ranking.runs if run.gate]
    if not ready:
        gates = [run.gate for run in candidates if run.gate]
        if any(gate.status is not FAILED for gate in gates):
            return "No candidate is proven to meet the bar yet"
        if met := [run for run in candidates if run.gate and run.gate.meets_every_criterion]:
            return f"No candidate is ready: {_list_runs(met)} met the criteria, but lost elsewhere"
        return "No candidate meets the bar"
    best = _list_runs(ready[:1])
    if len(ready) == 1:
        return f"{'Only ' if len(candidates) > 1 else ''}{best} meets the bar"
    return f"{len(ready):,} of {len(candidates):,} candidates meet the bar, led by {best}"


def _list_runs(runs: Sequence[RankedRun]) -> str:
    return few_names([run.name for run in runs])


def _regressions(ranking: Ranking, top: Sequence[RankedRun]) -> list[str]:
    """Ways to end a headline with the leaders' losses, the fullest first."""
    against = [(run, pair) for run in top if (pair := run.against_baseline)]
    bad = [run for run, pair in against if pair.regresses]
    if not (runs := bad or [run for run, pair in against if pair.is_open]):
        return [""]
    keys = dict.fromkeys(key for _, pair in against for key in pair.worse_rows)
    places = [f" on {few_names(ranking.names_of(keys))}", " in places"] if keys else [""]
    verb = "may be" if not bad else "is" if len(bad) == 1 else "are"
    subjects = ["it"] if len(top) == 1 else [_list_runs(runs), f"{len(runs):,} of them"]
    return [
        f", but {who} {verb} worse than the baseline{place if len(ranking.rows) > 1 else ''}"
        for place in places
        for who in subjects
    ]
