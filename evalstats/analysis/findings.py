"""What a comparison found.

`aligned` and `ruling` hold working arrays, which only this package and `study` read. Other code may
hand an `alignment` back to `decide`.
"""

from dataclasses import dataclass, field

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.evidence import Test
from evalstats.analysis.guesses.check import Checked
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.power import Plan, shows_its_noise
from evalstats.analysis.scale import Scale
from evalstats.analysis.scores import Computed, Design, RowScores
from evalstats.analysis.verdict import Requirement, TestResult, Verdict
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Kind
from evalstats.model.notes import Note
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval
from evalstats.stats.power import POWER


@dataclass(frozen=True)
class Side:
    """One run's score in a row, over the compared items."""

    mean: float | None
    items: int
    unscored: int = 0
    units: int = 0
    """How many independent items, clusters or repeats of a lone item the mean rests on."""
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
    """The verdict that is held back because it depends on leaving out unscored or lost items, or
    on a doubted assumption."""
    doubted: bool = False
    """Whether a doubted assumption is all that holds it back."""
    items_to_settle: int | None
    """For an open verdict, roughly how many items in all would close it."""
    notes: tuple[Note, ...]
    hinges_on_gaps: bool
    """Whether unscored or lost items hold back a verdict, or could hide a regression."""
    units: int
    """How many independent items or clusters the smallest of its samples has."""
    aligned: RowScores | OverallScores = field(repr=False, compare=False)
    ruling: TestResult = field(repr=False)
    ruling_at_worst: TestResult = field(repr=False)

    @property
    def as_given(self) -> Verdict:
        """The verdict on the scores as they were read, whatever is doubted about that."""
        return self.withheld if self.doubted and self.withheld else self.verdict

    @property
    def gain(self) -> float:
        """The change, positive when it is an improvement."""
        return self.ruling.hypothesis.gain

    @property
    def score_range(self) -> float:
        """What a change is a share of, when rows on different scales are set side by side."""
        return self.scale.span or abs(self.baseline.mean or 0) or 1.0

    def meets(self, requirement: Requirement, *, at_worst: bool = False) -> bool:
        """Whether the evidence is as required; `at_worst`, with every gap at the worst score."""
        return (self.ruling_at_worst if at_worst else self.ruling).hypothesis.meets(requirement)

    def plan(self, alpha: float, power: float = POWER) -> Plan | None:
        """What items like these can detect. None when they do not show their own noise."""
        lone = isinstance(self.aligned, RowScores) and self.aligned.single_item
        if lone or self.interval is None or not shows_its_noise(self.aligned):
            return None
        plan = Plan.of(self.aligned, alpha, self.interval.confidence, power)
        return plan if plan.variance or plan.step else None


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
    clustered: bool
    repeated: bool
    """Whether some item's score is the mean of several attempts."""
    too_small: bool
    """Whether it has too few items or clusters for any change to be confirmed."""
    single_item: bool
    """Whether each run has one item, so that its repeats are compared."""
    computed: Computed | None
    """None for a metric that the runs hold themselves."""
    aligned: RowScores = field(repr=False, compare=False)

    @property
    def higher_is_better(self) -> bool:
        return self.scale.higher_is_better

    @property
    def is_mean(self) -> bool:
        """Whether the score is the mean of the items' own, as BLEU and macro-F1 are not."""
        return self.aligned.is_mean

    @property
    def asked_as(self) -> str:
        """The name by which settings refer to the row's metric."""
        return self.computed.name if self.computed else self.metric

    @property
    def metric_title(self) -> str:
        """The metric's name for people."""
        return self.computed.title(self.metric) if self.computed else self.metric

    @property
    def relative_gain(self) -> float:
        """The gain as a share of how far an item could move, which orders rows of any scale."""
        return self.gain / self.max_change

    @property
    def max_change(self) -> float:
        return self.aligned.max_change

    @property
    def counts_are_independent(self) -> bool:
        """Whether each run is a set of independent passes and fails."""
        return self.aligned.counts_are_independent

    @property
    def may_hide_a_loss(self) -> bool:
        """Whether an item could have got worse unseen, for want of a score in one run."""
        before, after = self.aligned.sides
        # Without the baseline's score, only the best possible one shows that nothing was lost.
        new = after.means[(after.repeats > 0) & (before.repeats == 0)]
        short = len(new) and (self.scale.bounds is None or (self.scale.share(new) < 1).any())
        absent = (before.present & ~after.present).any() or self.aligned.dropped.any()
        return bool(short or absent or not after.is_scored.all())

    @property
    def blocks(self) -> bool:
        """Whether this is a must-pass task in which an item, or unpaired the score, got worse."""
        return self.must_pass and (self.gain < 0 if self.worsened is None else self.worsened > 0)


@dataclass(frozen=True, kw_only=True)
class Overall(Finding):
    """All bounded quality metrics together, from 0 (worst) to 100 (best)."""

    standard_error: float
    weights: dict[str, float]
    clusters_span_tasks: bool
    aligned: OverallScores = field(repr=False, compare=False)


@dataclass(frozen=True)
class Usage:
    """How much of a resource one run took for an item."""

    mean: float
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class Resource:
    """Latency, cost, tokens or a length, over all compared tasks. It has no part in the verdict."""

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
class Results:
    """The findings of one comparison, from which its headline and its suite score follow."""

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
    also_changed: tuple[Resource, ...] = ()
    """Lengths, counts, settings and other columns that decide nothing, and moved."""
    checks: tuple[Checked, ...] = field(default=(), repr=False)
    alignment: Alignment = field(repr=False, compare=False)

    @property
    def runs(self) -> tuple[Run, Run]:
        """The whole runs, under their common names for tasks and metrics."""
        return self.alignment.runs

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What was guessed, and whether a verdict hangs on it."""
        return tuple(own.assumption for own in self.checks)

    @property
    def questions(self) -> tuple[Assumption, ...]:
        """The assumptions that matter, the doubted ones first."""
        mattering = (own for own in self.assumptions if own.matters)
        return tuple(sorted(mattering, key=lambda own: own.status != "doubted"))

    def needed_for(self, requirement: Requirement | None) -> list[Assumption]:
        """The assumptions that matter, or without which a requirement would not be met."""
        needed = (own for own in self.checks if own.places or requirement in own.requirements)
        return [own.assumption for own in needed]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The family that the correction counts: every row, then the overall row."""
        return (*self.rows, self.overall) if self.overall else self.rows

    @property
    def primary(self) -> Finding | None:
        """The finding that speaks for the whole: the overall row, or the only one."""
        return self.overall or (self.rows[0] if len(self.rows) == 1 else None)

    @property
    def blocked(self) -> bool:
        """Whether a must-pass task got worse."""
        return any(row.blocks for row in self.rows)

    @property
    def hinges_on_gaps(self) -> bool:
        return any(found.hinges_on_gaps for found in self.findings)
