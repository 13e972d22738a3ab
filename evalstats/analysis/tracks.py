"""Each row of a series with its steps and trend, and the items that broke or keep flipping."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from evalstats.analysis.overall import OverallScores
from evalstats.analysis.panel_rows import PanelRow, RunMeans
from evalstats.analysis.scale import Scale
from evalstats.analysis.scores import row_names
from evalstats.analysis.verdict import Margin, margin_of
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.model.settings import Settings
from evalstats.stats.change_points import FEWEST_FOR_SCATTER, Ramp, Shift, find_changes
from evalstats.stats.checks import Integers
from evalstats.stats.intervals import Interval

Direction = Literal["better", "worse"]

_MOST_RUNS = 0.8
"""The share of runs that must have a row for it to count in the overall row."""
_SCATTERED = 0.05
"""A run that lacks no more than this share of the items has gaps, and is of the same eval."""
_LEAST_OVERLAP = 0.1
"""The share of the anchor's items that must stay common to all the runs."""


@dataclass(frozen=True, kw_only=True)
class Move:
    """A change of level. Runs are given by their positions in the history."""

    start: int
    end: int
    """A step's runs on either side, or the first and last of a trend."""
    before: float
    after: float
    verdict: Direction | Literal["unclear"]
    withheld: Direction | None = None
    """Its verdict, where that is held back because it rests on a decisive assumption."""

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
    """One row's time series, on the items that its runs share. The overall row has no task."""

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
    guards: bool = False
    """Whether other metrics are the primary ones."""
    unconfirmed: tuple[Move, ...] = ()
    """Changes beyond item noise, which too few runs cannot tell from their usual wobble."""

    @property
    def is_unnamed(self) -> bool:
        """Whether neither its task nor its metric has a name of its own."""
        return self.task == DEFAULT_TASK and self.metric in ("score", "preferred")

    @property
    def moves(self) -> list[Move]:
        return [*filter(None, [self.trend]), *self.steps]

    def withheld(self) -> Self:
        """With the verdict of every change held back."""

        def held(move: Any) -> Any:
            return move and replace(move, verdict="unclear", withheld=move.verdict)

        steps = tuple(map(held, self.steps))
        return replace(self, steps=steps, trend=held(self.trend), unconfirmed=())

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


@dataclass(frozen=True, eq=False)
class SeriesInput:
    """A row of all the runs, with a mask of the runs that have enough of it to be followed."""

    row: PanelRow
    name: str
    runs: np.ndarray

    def shared(self, runs: np.ndarray | None = None) -> PanelRow:
        """The row of its runs, or of these, on the items that they share."""
        return self.row.of_runs(self.runs if runs is None else runs).shared()


def series_inputs(rows: Sequence[PanelRow], settings: Settings) -> list[SeriesInput]:
    """The rows that at least two runs have enough of to be followed."""
    inputs = []
    for row, name in zip(rows, row_names(rows).values(), strict=True):
        row = _at_worst(row) if settings.unscored == "worst" else row
        has_error = [
            math.isfinite(side.error or 0) for side in row.sides
        ]  # Published ones may not.
        given = SeriesInput(row, name, _runs_to_follow(row) & has_error)
        if given.runs.sum() > 1 and given.shared().fewest_scores:
            inputs.append(given)
    return inputs


def _at_worst(row: PanelRow) -> PanelRow:
    """Items that left the eval earlier are gone for good, so only the newest run loses any."""
    lost = np.zeros((len(row.sides), len(row.items)), dtype=bool)
    lost[-1] = row.paired & row.sides[-2].present & ~row.sides[-1].present
    return row.at_worst([*lost])


def _runs_to_follow(row: PanelRow) -> np.ndarray:
    """The runs that a row's line goes through: not those cut short, nor those of another eval."""
    has, present = row.has_score, row.present
    if len(has) == 2:  # Neither is the odd one out, and their comparison says what they lack.
        return has.sum(axis=1) > 0
    # A metric that applies to few items is as blank in every run.
    scored_share = has.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    kept = (2 * scored_share >= scored_share.max()) & has.any(axis=1)
    if not row.paired:
        return kept
    earlier = np.logical_or.accumulate(present, axis=0)
    later = np.logical_or.accumulate(present[::-1], axis=0)[::-1]
    for run in range(1, len(has)):
        due = present[run - 1] if run == len(has) - 1 else earlier[run - 1] & later[run + 1]
        kept[run] &= 2 * (has[run] & due).sum() >= scored_share.max() * due.sum()
    shared, fewest = present.any(axis=0), max(2, _LEAST_OVERLAP * present.shape[1])
    for run in np.argsort(-present.sum(axis=1), kind="stable"):
        # Scattered absences are gaps, which `PanelRow.shared` deals with.
        if kept[run] and present[run].mean() < 1 - _SCATTERED:
            kept[run] = (shared & present[run]).sum() >= fewest
            shared = shared & present[run] if kept[run] else shared
    return kept


def tracks_of(
    inputs: Sequence[SeriesInput], settings: Settings
) -> tuple[list[Track], Track | None]:
    """Find each row's change points, and the overall row's, with a Bonferroni correction."""
    usual = [
        given for given in inputs if given.runs.mean() >= _MOST_RUNS and given.row.counts_in_overall
    ]
    in_all, overall = np.all([given.runs for given in usual], axis=0), None
    if usual and in_all.sum() > 1:
        overall = OverallScores.of([given.shared(in_all) for given in usual], settings)
    guarding = [not settings.is_primary(given.row.asked_as) for given in inputs]
    alpha = settings.alpha_among(guarding.count(False) + (overall is not None))
    rows = []
    for given, guards in zip(inputs, guarding, strict=True):
        share = settings.alpha_among(sum(guarding)) if guards else alpha
        row = given.shared()
        scores, margin = RunMeans.of_row(row), margin_of(row, settings)
        track = _track(given.name, scores, margin, given.runs, share, settings)
        items = 0 if row.is_summary else track.items
        rows.append(replace(track, items=items, task=row.task, metric=row.metric, guards=guards))
    if overall is None:
        return rows, None
    scores, margin = RunMeans.of_overall(overall), overall.margin(settings)
    return rows, _track("Overall", scores, margin, in_all, alpha, settings)


def _track(
    name: str, scores: RunMeans, margin: Margin, runs: np.ndarray, alpha: float, settings: Settings
) -> Track:
    """Search one row's means for changes. `runs` marks the history's runs that have the row."""
    at = np.flatnonzero(runs).tolist()

    def verdict(before: float, after: float) -> Direction:
        return "better" if scores.scale.sign * (after - before) > 0 else "worse"

    def possible(level: float) -> float:
        """A fitted line may end outside the scale."""
        return float(np.clip(level, *scores.scale.bounds or (level, level)))

    def spread(values: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(map(dict(zip(at, values, strict=True)).get, range(len(runs))))

    def step(shift: Shift) -> Step:
        return Step(
            start=at[shift.at - 1],
            end=at[shift.at],
            before=possible(shift.before),
            after=shift.after,
            verdict=verdict(shift.before, shift.after),
            earliest=at[shift.earliest - 1] + 1,  # It may have come in a run that has no score.
            latest=at[shift.latest],
            lasts=shift.lasts,
        )

    def trend(ramp: Ramp) -> Move:
        return Move(
            start=at[ramp.start],
            end=at[ramp.end],
            before=possible(ramp.before),
            after=possible(ramp.after),
            verdict=verdict(ramp.before, ramp.after),
        )

    search = partial(
        find_changes,
        scores.joint,
        alpha=alpha,
        matters=margin.is_reached,
        sign=scores.scale.sign,
        confidence=settings.confidence,
        seed=settings.seed,
    )
    is_pair = len(runs) == 2  # Which has no scatter, and is judged as a comparison is.
    changes = search(scatter=not is_pair)
    suspected = search(scatter=False).moves if len(at) < FEWEST_FOR_SCATTER else []
    track = Track(
        task=None,
        metric=None,
        name=name,
        scale=scores.scale,
        items=scores.items,
        scores=spread(scores.joint.means.tolist()),
        intervals=spread(scores.intervals(settings.confidence)),
        steps=tuple(map(step, changes.steps)),
        trend=trend(changes.trend) if changes.trend else None,
    )
    moves = (step(move) if isinstance(move, Shift) else trend(move) for move in suspected)
    told = {(move.verdict, move.stands) for move in track.moves}
    unconfirmed = (move for move in moves if (move.verdict, move.stands) not in told)
    return replace(track, unconfirmed=tuple(unconfirmed))


_LEAST_SWING = 0.25
"""The share of the range over which an item must move to count as having changed."""
_GOOD_BEFORE, _GOOD_SINCE = 0.8, 0.1
_FEWEST_A_SIDE = 3
"""Runs before an item broke, and since, unless it broke at a confirmed step."""
_FEWEST_FLIPS, _FLIPPING = 3, 0.25


@dataclass(frozen=True, kw_only=True)
class ItemHistory:
    """An item that broke and stayed broken, or one that keeps flipping."""

    task: str
    metric: str
    item: str
    question: str
    good: tuple[bool | None, ...]
    """For each run, whether the item was in the better half of its own range."""
    flips: int
    broke_at: int | None


def item_histories(
    row: PanelRow, positions: Integers, runs: int, anchor: Run, steps: Collection[int]
) -> Iterator[ItemHistory]:
    """Find the broken and flaky items. `row` has the runs at `positions`; `steps` are falls."""
    gains = row.scale.sign * row.scores
    low, high = gains.min(axis=0), gains.max(axis=0)
    swings = np.flatnonzero(high - low >= _LEAST_SWING * (row.scale.span or np.ptp(gains) or 1))
    good = (gains > (low + high) / 2)[:, swings]
    flips = (good[1:] != good[:-1]).sum(axis=0)
    earlier = np.arange(1, len(good))[:, None]
    so_far = np.cumsum(good, axis=0)
    before, since = so_far[:-1] / earlier, (so_far[-1] - so_far[:-1]) / earlier[::-1]
    settled = np.minimum(earlier, earlier[::-1]) >= _FEWEST_A_SIDE
    counts = np.isin(positions[1:], [*steps])[:, None] | settled
    breaks = counts & (before >= _GOOD_BEFORE) & (since <= _GOOD_SINCE) & ~good[1:] & ~good[-1]
    broke = breaks.any(axis=0)
    at = 1 + np.where(breaks, before - since, -1).argmax(axis=0)
    told = np.flatnonzero(broke | (flips >= max(_FEWEST_FLIPS, _FLIPPING * (len(good) - 1))))
    records = row.items[swings[told]]
    ids, texts = anchor.records["item"].take(records).tolist(), anchor.texts
    questions = [""] * len(ids) if texts is None else texts.take(records).fillna("").tolist()
    courses = np.full((len(told), runs), None)
    courses[:, positions] = good[:, told].T
    if row.estimated is not None:
        line, column = np.nonzero(row.estimated[:, swings[told]])
        courses[column, positions[line]] = None
    for item, name, question, course in zip(told, ids, questions, courses.tolist(), strict=True):
        yield ItemHistory(
            task=row.task,
            metric=row.metric,
            item=name,
            question=question,
            good=tuple(course),
            flips=int(flips[item]),
            broke_at=int(positions[at[item]]) if broke[item] else None,
        )
