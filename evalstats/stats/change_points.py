"""Steps and trends in a series of runs, by circular binary segmentation under two nulls.

A change must stand out both from item noise and from the scatter between runs.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import stdtr

from evalstats.stats.checks import Floats
from evalstats.stats.intervals import normal_p, z_value
from evalstats.stats.joint_means import JointMeans
from evalstats.stats.scan_statistic import RunWindow, ScanNull, best_window, local_scatter

FEWEST_FOR_SCATTER = 6
"""With fewer runs, their scatter cannot be told from a change, and only item noise is tested."""
_WINDOW, _MASKED, _TREND = 0.7, 0.1, 0.1
"""Each test's share of the false alarms allowed. The tenth left over is for simulation error."""
_SHORTEST_RAMP = 3
"""Moves between neighbouring runs. A change that is over in fewer is told as steps."""
_CLEARLY_BETTER = 10.0
"""Variances by which a fit must beat one that is simpler."""


@dataclass(frozen=True)
class Shift:
    """A change of level. Positions are those of the first run after it."""

    at: int
    earliest: int
    latest: int
    before: float
    after: float
    lasts: bool
    """Whether the series still ends on this side of the level before."""


@dataclass(frozen=True)
class Ramp:
    """A steady change from one run to another, level before and after."""

    start: int
    end: int
    before: float
    after: float

    def fitted(self, runs: int) -> Floats:
        return np.interp(np.arange(runs), [self.start, self.end], [self.before, self.after])


def find_changes(
    joint: JointMeans, *, alpha: float, margin: float, confidence: float, seed: int
) -> tuple[list[Shift], Ramp | None]:
    """The steps and the trend of at least `margin`, with a chance `alpha` of a false one.

    Beside a trend, only steps against it are told. `confidence` is that of a step's position.
    """
    if len(joint.means) < 2:
        return [], None
    search = _Search(joint, alpha, margin, confidence, seed)
    cuts = search.cuts()
    if (ramp := search.ramp(cuts)) is None:
        return search.shifts(cuts), None
    fitted = ramp.fitted(search.runs)
    rest = replace(search, joint=replace(joint, means=joint.means - fitted))
    against = []
    for shift in rest.shifts(rest.cuts()):
        before, after = joint.means[shift.at - 1 : shift.at + 1].tolist()
        jump, rise = after - before, ramp.after - ramp.before
        if jump * rise < 0 and jump / (shift.after - shift.before) > 0.5 and abs(jump) >= margin:
            lasts = shift.lasts and (joint.means[-1] - before) * jump > 0
            against.append(replace(shift, before=before, after=after, lasts=bool(lasts)))
    return against, ramp


@dataclass(frozen=True, eq=False)
class _Search:
    """A cut is the position of the first run of a new level."""

    joint: JointMeans
    alpha: float
    margin: float
    confidence: float
    seed: int

    @property
    def runs(self) -> int:
        return len(self.joint.means)

    @cached_property
    def noise(self) -> float:
        return self.joint.residual_error

    def cuts(self) -> list[int]:
        """Split at the best window of any level stretch, for as long as one is confirmed."""
        cuts: list[int] = []
        while splits := [*self._splits(cuts)]:
            cuts = max(splits)[1]
        return self._pruned(cuts)

    def shifts(self, cuts: list[int]) -> list[Shift]:
        stretches, means = self._stretches(cuts), self.joint.means
        shifts = []
        for earlier, later in pairwise(stretches):
            before, after, end = (
                float(means[slice(*own)].mean()) for own in (earlier, later, stretches[-1])
            )
            # The likelihood-ratio set for a change point (Siegmund, 1988).
            reach = -2 * math.log(1 - math.sqrt(self.confidence)) * self._spread(cuts) ** 2
            explained = _explained_by_cut(means[earlier[0] : later[1]])
            near = earlier[0] + 1 + np.flatnonzero(explained >= explained.max() - reach)
            lasts = later == stretches[-1] or (
                (end - before) * (after - before) > 0 and self._differ(earlier, stretches[-1], cuts)
            )
            at = later[0]
            shifts.append(
                Shift(at, min(at, int(near[0])), max(at, int(near[-1])), before, after, lasts)
            )
        return shifts

    def ramp(self, cuts: list[int]) -> Ramp | None:
        """The trend, if its linear contrast is confirmed and it fits better than steps do."""
        if self.runs <= _SHORTEST_RAMP + 1:
            return None
        means = self.joint.means
        line = _fit_ramp(means, 0, self.runs - 1)
        if not self._slopes(line):
            return None
        bent = _best_ramp(means)
        clearly = _CLEARLY_BETTER * max(self.noise**2, self._left_by(bent) / (self.runs - 4))
        one_window = float(np.var(means)) * self.runs - best_window(means).size ** 2
        is_bent = self._left_by(bent) + clearly < min(self._left_by(line), one_window)
        if not is_bent and self._left_by(line) >= one_window:
            return None
        ramp = bent if is_bent else line
        stairs = _CLEARLY_BETTER * len(cuts) * self._spread(cuts) ** 2
        if self._has_landings(cuts) and self._left(cuts) + stairs < self._left_by(ramp):
            return None
        return ramp if abs(ramp.after - ramp.before) >= self.margin else None

    def _has_landings(self, cuts: list[int]) -> bool:
        """Whether steps are separate events. Several in quick succession only trace a curve."""
        if len(cuts) < _SHORTEST_RAMP:
            return bool(cuts)
        return len(cuts) <= self.runs / 4 and bool(np.diff(cuts).min() > 1)

    def _slopes(self, line: Ramp) -> bool:
        contrast = np.linspace(-1, 1, self.runs, dtype=np.float64)
        contrast /= np.linalg.norm(contrast)
        size = abs(float(contrast @ self.joint.means))
        pvalue = normal_p(size, self._item_noise(contrast))
        if self.runs >= FEWEST_FOR_SCATTER and (left := self._left_by(line)):
            freedom = self.runs - 2
            pvalue = max(pvalue, 2 * stdtr(freedom, -size / math.sqrt(left / freedom)))
        return pvalue < _TREND * self.alpha

    def _splits(self, cuts: list[int]) -> Iterator[tuple[float, list[int]]]:
        """The size of each stretch's confirmed window, and the cuts with its edges added."""
        for start, stop in self._stretches(cuts):
            if stop - start > 1:
                window = best_window(self.joint.means[start:stop])
                more = sorted({*cuts, start + window.start, start + window.stop} - {0})
                if self._is_confirmed(window, start, stop, more):
                    yield window.size, more

    def _is_confirmed(self, window: RunWindow, start: int, stop: int, cuts: list[int]) -> bool:
        contrast = np.zeros(self.runs)
        contrast[start + window.start : start + window.stop] = 1
        contrast[start:stop] -= contrast[start:stop].mean()
        z = window.size / self._item_noise(contrast / np.linalg.norm(contrast))
        if normal_p(z, 1) >= self.alpha:  # Not even alone, which saves the simulation.
            return False
        null = ScanNull.of(self.runs, self.seed)
        if null.known_p(z) >= (_WINDOW + _MASKED) * self.alpha:
            return False
        if self.runs < FEWEST_FOR_SCATTER:
            return True
        # A window of the whole series has one level on both its sides, as in the simulation.
        if stop - start == self.runs:
            freedom, left = self.runs - 2, max(0.0, self._left([]) - window.size**2)
        else:
            freedom, left = self.runs - len(cuts) - 1, self._left(cuts)
        if freedom < FEWEST_FOR_SCATTER - 2:
            return False
        t = window.size / math.sqrt(left / freedom) if left else math.inf
        # Other steps inflate the residuals, and would mask this one.
        local = max(float(local_scatter(self.joint.means)), self.noise / 2)
        return (
            null.residual_p(t, freedom) < _WINDOW * self.alpha
            or null.local_p(window.size / local) < _MASKED * self.alpha
        )

    def _pruned(self, cuts: list[int]) -> list[int]:
        """Put each cut where it fits best between its neighbours, and drop those that idle."""
        means = self.joint.means
        while True:
            for index in range(len(cuts)):
                (start, _), (_, stop) = self._stretches(cuts)[index : index + 2]
                cuts[index] = start + 1 + int(_explained_by_cut(means[start:stop]).argmax())
            idle = [
                (abs(means[slice(*later)].mean() - means[slice(*earlier)].mean()), later[0])
                for earlier, later in pairwise(self._stretches(cuts))
                if not self._differ(earlier, later, cuts)
            ]
            if not idle:
                return cuts
            cuts.remove(min(idle)[1])

    def _differ(self, first: tuple[int, int], second: tuple[int, int], cuts: list[int]) -> bool:
        """Whether two stretches are the margin apart, and further than their noise explains."""
        contrast = np.zeros(self.runs)
        for sign, (start, stop) in ((-1, first), (1, second)):
            contrast[start:stop] = sign / (stop - start)
        gap = abs(float(contrast @ self.joint.means))
        error = max(self.joint.error_of(contrast), self._spread(cuts) * math.hypot(*contrast))
        return gap >= self.margin * (1 - 1e-9) and gap > z_value(self.confidence) * error

    def _item_noise(self, contrast: Floats) -> float:
        """Items that change and stay changed make a contrast noisier than the residuals say."""
        return max(self.noise, self.joint.error_of(contrast))

    def _spread(self, cuts: Sequence[int]) -> float:
        """One run's standard deviation about its level: the larger of the two nulls'."""
        return max(self.noise, math.sqrt(self._left(cuts) / max(1, self.runs - len(cuts) - 1)))

    def _left(self, cuts: Sequence[int]) -> float:
        """The residual sum of squares about the levels."""
        return sum(float(own.var()) * len(own) for own in np.split(self.joint.means, cuts))

    def _left_by(self, ramp: Ramp) -> float:
        return float(((self.joint.means - ramp.fitted(self.runs)) ** 2).sum())

    def _stretches(self, cuts: Sequence[int]) -> list[tuple[int, int]]:
        return list(pairwise([0, *cuts, self.runs]))


def _explained_by_cut(means: Floats) -> Floats:
    """The sum of squares that a cut explains, before the second run and each later one."""
    before = np.arange(1, len(means))
    return np.cumsum(means - means.mean())[:-1] ** 2 * len(means) / (before * before[::-1])


def _fit_ramp(means: Floats, start: int, end: int) -> Ramp:
    rise, before = np.polyfit(Ramp(start, end, 0, 1).fitted(len(means)), means, 1).tolist()
    return Ramp(start, end, before, before + rise)


def _best_ramp(means: Floats) -> Ramp:
    """By least squares, among ends on a grid of at most 50 runs."""
    runs = len(means)
    knots = np.unique(np.linspace(0, runs - 1, 50).round().astype(int))
    first, second = np.nonzero(knots - knots[:, None] >= _SHORTEST_RAMP)
    start, end = knots[first, None], knots[second, None]
    shapes = np.clip((np.arange(runs) - start) / (end - start), 0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    best = int(((shapes @ means) ** 2 / (shapes**2).sum(axis=1)).argmax())
    return _fit_ramp(means, int(start[best, 0]), int(end[best, 0]))
