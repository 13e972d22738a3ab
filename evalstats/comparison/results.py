"""What a comparison found."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from typing import Any, Self

from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.align.scale import Scale
from evalstats.comparison.headline import headline
from evalstats.comparison.rows.evidence import Test
from evalstats.comparison.rows.scores import Design, RowScores
from evalstats.comparison.settings import Settings
from evalstats.comparison.suite.result import Suite
from evalstats.comparison.suite.scores import SuiteScores
from evalstats.comparison.verdict import Ruling, Verdict
from evalstats.metric import Kind
from evalstats.notes import Note
from evalstats.stats.intervals import Interval

SCHEMA = 1
_ON_MATCHING = ("task_renamed", "metric_renamed", "unit_assumed", "unit_converted")


@dataclass(frozen=True)
class Side:
    """One run's score in a row, over the compared items."""

    mean: float | None
    items: int
    unscored: int = 0
    wilson: Interval | None = None
    bootstrap: Interval | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a task's row and the overall row have in common. A difference is in `scale`'s units."""

    scale: Scale
    items: int
    baseline: Side
    candidate: Side
    difference: float | None
    interval: Interval | None
    bootstrap: Interval | None
    margin: float
    test: Test | None
    pvalue: float
    adjusted_p: float
    verdict: Verdict
    withheld: Verdict | None
    """The verdict that is held back because it depends on leaving out unscored or lost items."""
    items_to_settle: int | None
    """For an open verdict, roughly how many items in all would close it."""
    notes: tuple[Note, ...]
    answer: Ruling = field(repr=False)
    answer_at_worst: Ruling = field(repr=False)

    @property
    def gain(self) -> float:
        """The change, positive when it is an improvement."""
        return self.answer.question.gain

    @property
    def yardstick(self) -> float:
        """What a change is a share of, when rows on different scales are set side by side."""
        return self.scale.span or abs(self.baseline.mean or 0) or 1.0

    @property
    def hinges_on_gaps(self) -> bool:
        """Whether unscored or lost items hold back a verdict, or could hide a regression."""
        return self.withheld is not None or self.answer_at_worst.verdict == "worse" != self.verdict


@dataclass(frozen=True, kw_only=True)
class Row(Finding):
    """One task and one metric."""

    task: str
    metric: str
    kind: Kind
    design: Design
    prob_positive: float | None
    improved: int | None
    worsened: int | None
    sign_p: float | None
    fisher_p: float | None
    normalized_gain: float | None
    missing: int
    """How many of the baseline's items the candidate lacks."""
    effective_items: float | None
    """With clusters, how many independent items the row is worth."""
    win_rate: Interval | None
    """For side-by-side judgements, the candidate's share of those that were not ties."""
    must_pass: bool
    scores: RowScores = field(repr=False, compare=False)

    @property
    def higher_is_better(self) -> bool:
        return self.scale.higher_is_better

    @property
    def blocks(self) -> bool:
        """Whether this is a must-pass task in which an item, or unpaired the score, got worse."""
        return self.must_pass and (self.gain < 0 if self.worsened is None else self.worsened > 0)


@dataclass(frozen=True, kw_only=True)
class Overall(Finding):
    """All bounded quality metrics together, from 0 (worst) to 100 (best)."""

    standard_error: float
    weights: dict[str, float]
    scores: SuiteScores = field(repr=False, compare=False)


@dataclass(frozen=True)
class Usage:
    """How much of a resource one run took for an item."""

    mean: float
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class Resource:
    """Latency, cost or tokens over all compared tasks. It has no part in the verdict."""

    metric: str
    scale: Scale
    design: Design
    items: int
    baseline: Usage
    candidate: Usage
    difference: float
    interval: Interval | None
    verdict: Verdict

    @property
    def relative(self) -> float | None:
        """The change as a share of the baseline's mean."""
        return self.difference / abs(self.baseline.mean) if self.baseline.mean else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    baseline: str
    candidate: str
    verdict: Verdict
    rows: tuple[Row, ...]
    overall: Overall | None
    resources: tuple[Resource, ...]
    only_in_baseline: tuple[str, ...]
    only_in_candidate: tuple[str, ...]
    """Tasks, metrics, or "task (metric)", that one run has and the other lacks."""
    settings: Settings
    notes: tuple[Note, ...]
    pairing: Pairing = field(repr=False, compare=False)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The family that the correction counts: every row, then the overall row."""
        return (*self.rows, self.overall) if self.overall else self.rows

    @property
    def primary(self) -> Finding | None:
        """The row that speaks for the whole: the overall row, or the only one."""
        return self.overall or (self.rows[0] if len(self.rows) == 1 else None)

    @property
    def blocked(self) -> bool:
        """Whether a must-pass task got worse."""
        return any(row.blocks for row in self.rows)

    @property
    def hinges_on_gaps(self) -> bool:
        return any(found.hinges_on_gaps for found in self.findings)

    @property
    def headline(self) -> str:
        """The verdict in one sentence, regressions first."""
        return headline(self)

    @cached_property
    def suite(self) -> Suite | None:
        """The weighted 0–100 score with its three intervals; None without a bounded metric."""
        return Suite.of(self)

    def following(self, earlier: "Comparison") -> Self:
        """With the notes on matched names and units of the comparison whose runs this one took."""
        inherited = (note for note in earlier.notes if note.code in _ON_MATCHING)
        return replace(self, notes=(*inherited, *self.notes))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: unrounded, in each metric's own units, None where undefined."""
        weighting = self.settings.weights if isinstance(self.settings.weights, str) else "custom"
        overall = self.overall and _pick(self.overall, *_FINDING, "standard_error", "weights")
        return {
            "schema": SCHEMA,
            **_pick(self, "baseline", "candidate", "verdict", "headline", "notes"),
            "settings": self.settings.to_dict(),
            "overall": overall and {**overall, "weighting": weighting},
            "rows": [
                _pick(row, *_ROW, *_FINDING) | {"bounds": json_value(row.scale.bounds)}
                for row in self.rows
            ],
            "resources": [
                _pick(own, *_RESOURCE) | {"unit": own.scale.unit} for own in self.resources
            ],
            **_pick(self, "suite", "only_in_baseline", "only_in_candidate"),
        }


_FINDING = (
    *("items", "baseline", "candidate", "difference", "interval", "bootstrap", "margin", "test"),
    *("pvalue", "adjusted_p", "verdict", "withheld", "items_to_settle", "notes"),
)
_ROW = (
    *("task", "metric", "kind", "design", "higher_is_better", "prob_positive", "improved"),
    *("worsened", "sign_p", "fisher_p", "normalized_gain", "missing", "effective_items"),
    *("win_rate", "must_pass"),
)
_RESOURCE = (
    *("metric", "design", "items", "baseline", "candidate", "difference", "relative"),
    *("interval", "verdict"),
)


def json_value(value: Any) -> Any:
    """A field of a result, as JSON holds it."""
    match value:
        case Interval():
            return _pick(value, "low", "high", "method")
        case Side():
            return _pick(value, "mean", "items", "unscored", "wilson", "bootstrap")
        case tuple():
            return [json_value(element) for element in value]
        case Mapping():
            return {key: json_value(element) for key, element in value.items()}
    return json_value(vars(value)) if is_dataclass(value) else value


def _pick(result: object, *names: str) -> dict[str, Any]:
    return {name: json_value(getattr(result, name)) for name in names}
