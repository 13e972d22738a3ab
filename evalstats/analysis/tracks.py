"""Each row of a series, and the overall row, with its steps and trend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evalstats.analysis.course import Direction, Move, Step, Track
from evalstats.analysis.panel_rows import PanelRow
from evalstats.analysis.run_means import RunMeans
from evalstats.analysis.selection import in_series, row_name
from evalstats.model.settings import Settings
from evalstats.stats.change_points import FEWEST_FOR_SCATTER, Ramp, Shift, find_changes

_MOST_RUNS = 0.8
"""The share of runs that must have a row for it to count in the overall row."""


@dataclass(frozen=True, eq=False)
class SeriesInput:
    """A row of all the runs, and the runs that its line goes through."""

    row: PanelRow
    name: str
    runs: np.ndarray

    def shared(self, runs: np.ndarray | None = None) -> PanelRow:
        return self.row.of_runs(self.runs if runs is None else runs).shared()

    def at_worst(self) -> "SeriesInput":
        """Items that left the eval earlier are gone for good, so only the newest run loses any."""
        lost = np.zeros(self.row.scores.shape, dtype=bool)
        lost[-1] = self.row.paired & self.row.present[-2] & ~self.row.present[-1]
        return replace(self, row=self.row.at_worst(lost))


def followed_rows(rows: Sequence[PanelRow], settings: Settings) -> list[SeriesInput]:
    followed = []
    for row in rows:
        own = SeriesInput(row, row_name(row, rows), np.empty(0))
        own = own.at_worst() if settings.unscored == "worst" else own
        own = replace(own, runs=in_series(own.row))
        if own.runs.sum() > 1 and own.shared().items:
            followed.append(own)
    return followed


def tracks_of(
    followed: Sequence[SeriesInput], settings: Settings
) -> tuple[list[Track], Track | None]:
    """Each row and the overall row, which share the false alarms allowed equally."""
    usual = [own for own in followed if own.runs.mean() >= _MOST_RUNS and own.row.in_overall]
    whole, overall = np.all([own.runs for own in usual], axis=0), None
    if len({own.row.task for own in usual}) > 1 and whole.sum() > 1:
        overall = RunMeans.overall([own.shared(whole) for own in usual], settings)
    alpha = settings.alpha_among(len(followed) + (overall is not None))
    rows = [
        replace(
            _track(own.name, RunMeans.of_row(own.shared()), own.runs, alpha, settings),
            task=own.row.task,
            metric=own.row.metric,
        )
        for own in followed
    ]
    return rows, _track("Overall", overall, whole, alpha, settings) if overall else None


def _track(
    name: str, scores: RunMeans, runs: np.ndarray, alpha: float, settings: Settings
) -> Track:
    """Search one row's means for changes. `runs` marks the history's runs that have the row."""
    at = np.flatnonzero(runs).tolist()

    def matters(before: float, after: float) -> bool:
        return abs(after - before) >= scores.margin * (1 - 1e-9)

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
        matters=matters,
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
        trend=changes.trend and trend(changes.trend),
    )
    moves = (step(move) if isinstance(move, Shift) else trend(move) for move in suspected)
    told = {(move.verdict, move.stands) for move in track.moves}
    unconfirmed = (move for move in moves if (move.verdict, move.stands) not in told)
    return replace(track, unconfirmed=tuple(unconfirmed))
