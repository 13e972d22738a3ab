"""What a ranking found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from evalstats.analysis.against_baseline import AgainstBaseline
from evalstats.analysis.scale import Scale
from evalstats.analysis.shared_scores import SharedScores
from evalstats.model.assumption import Assumption
from evalstats.model.notes import Note
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval


@dataclass(frozen=True)
class ResourceSummary:
    """How much of a resource a run took for an item, on average."""

    mean: float
    interval: Interval | None
    scale: Scale
    clearly_less_than: frozenset[str]
    """The runs that took more, allowing for every pair that could have been picked."""


@dataclass(frozen=True, kw_only=True)
class RankedRun:
    name: str
    score: float
    interval: Interval | None
    rank: int
    rank_low: int
    rank_high: int
    may_be_best: bool
    resources: Mapping[str, ResourceSummary]
    on_frontier: bool | None
    """None for a run that did not measure the chosen resource."""
    against_baseline: AgainstBaseline | None
    run: Run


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
class Standings:
    """The findings of a ranking, from which its headline follows."""

    runs: tuple[RankedRun, ...]
    """Best first."""
    rows: tuple[RankedRow, ...]
    scale: Scale
    """The overall row's, or that of the only row."""
    is_overall: bool
    items: int
    paired: bool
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
    assumptions: tuple[Assumption, ...] = ()

    @property
    def contenders(self) -> list[RankedRun]:
        return [run for run in self.runs if run.may_be_best]

    def names_of(self, rows: Iterable[tuple[str, str]]) -> list[str]:
        """What to call rows, given by task and metric."""
        names = {(row.task, row.metric): row.name for row in self.rows}
        return [names.get(key, key[0]) for key in rows]

    @property
    def resources(self) -> list[str]:
        return [*dict.fromkeys(name for run in self.runs for name in run.resources)]

    @property
    def conclusions(self) -> set[tuple[str, ...]]:
        """Who may be best, and who is worse than the baseline where."""
        against = {run.name: own for run in self.runs if (own := run.against_baseline)}
        return {
            *(("may be best", run.name) for run in self.contenders),
            *(
                ("worse", metric, task, name)
                for name, own in against.items()
                for task, metric in own.worse_rows
            ),
        }
