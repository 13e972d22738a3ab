"""What a history found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from evalstats.analysis.order import RunLabel
from evalstats.analysis.scale import Scale
from evalstats.model.assumption import Assumption
from evalstats.model.notes import Note
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval

Direction = Literal["better", "worse"]


@dataclass(frozen=True, kw_only=True)
class Move:
    """A change of level. Runs are given by their positions in the history."""

    start: int
    end: int
    """A step's runs on either side, or the first and last of a trend."""
    before: float
    after: float
    verdict: Direction

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def stands(self) -> bool:
        """Whether this is a fall from which the newest run has not recovered."""
        return self.verdict == "worse" and (not isinstance(self, Step) or self.lasts)


@dataclass(frozen=True, kw_only=True)
class Step(Move):
    """A change from one run to the next."""

    earliest: int
    latest: int
    """The range in which `end` may lie."""
    lasts: bool
    """Whether the newest run is still on this side of the level before."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """One row over time, on the items that its runs share. The overall row has no task."""

    task: str | None
    metric: str | None
    name: str
    scale: Scale
    items: int
    scores: tuple[float | None, ...]
    """None for a run that lacks the row, or most of it."""
    intervals: tuple[Interval | None, ...]
    steps: tuple[Step, ...]
    trend: Move | None
    unconfirmed: tuple[Move, ...] = ()
    """Changes beyond item noise, which too few runs cannot tell from their usual wobble."""

    @property
    def moves(self) -> list[Move]:
        return [*filter(None, [self.trend]), *self.steps]

    def share(self, move: Move) -> float:
        """A change's size as a share of the range, which orders rows of any scale."""
        return abs(move.difference) / (self.scale.span or abs(move.before) or 1)

    @property
    def losses(self) -> list[Move]:
        """The falls that still stand at the newest run."""
        return [move for move in (*self.steps, self.trend) if move and move.stands]

    @property
    def possible_losses(self) -> list[Move]:
        """The unconfirmed falls that would still stand. No gate passes or fails on them."""
        return [move for move in self.unconfirmed if move.stands]


@dataclass(frozen=True)
class EvalChange:
    """Items that a run has and the one before lacks, and the reverse."""

    run: int
    added: int
    removed: int


@dataclass(frozen=True, kw_only=True)
class ItemCourse:
    """An item that broke and stayed broken, or one that keeps flipping."""

    task: str
    metric: str
    item: str
    question: str
    good: tuple[bool | None, ...]
    """For each run, whether the item was in the better half of its own range."""
    flips: int
    broke_at: int | None


@dataclass(frozen=True, kw_only=True)
class Course:
    """The findings of a history, from which its headline follows."""

    runs: tuple[Run, ...]
    moments: tuple[RunLabel, ...]
    """Oldest first, like `runs`."""
    ordered_by: str | None
    """Such as "the date in their names"; None when the runs stand as given."""
    rows: tuple[Track, ...]
    overall: Track | None
    eval_changes: tuple[EvalChange, ...]
    broken: tuple[ItemCourse, ...]
    flaky: tuple[ItemCourse, ...]
    set_aside: Mapping[str, str]
    blocks: tuple[str, ...]
    """What the newest run broke in must-pass tasks, a sentence each."""
    doubts: tuple[str, ...]
    """Why a fall in the newest run could go unseen, a sentence each."""
    settings: Settings
    notes: tuple[Note, ...]
    assumptions: tuple[Assumption, ...] = ()

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The overall row first."""
        return (self.overall, *self.rows) if self.overall else self.rows

    @property
    def whole(self) -> Track | None:
        """The overall row, or the only one."""
        return self.overall or (self.rows[0] if len(self.rows) == 1 else None)

    @property
    def conclusions(self) -> set[tuple[str, ...]]:
        """Which rows changed for the better or the worse, and which falls still stand."""
        return {
            (move.verdict, track.metric or "", track.task or "", str(move.stands))
            for track in self.tracks
            for move in (*track.moves, *track.possible_losses)
        }
