"""Steps and trends in a series of runs, by circular binary segmentation under two nulls.

A change must stand out both from item noise and from the scatter between runs. The search has
little power at the newest run, so that run also faces a prediction interval from the earlier ones.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import stdtr, stdtrit

from evalstats.stats.checks import Floats
from evalstats.stats.intervals import normal_p, z_value
from evalstats.stats.joint_means import JointMeans
from evalstats.stats.scan_statistic import RunWindow, ScanNull, best_window, local_scatter

FEWEST_FOR_SCATTER = 6
"""Fewer runs measure their scatter so loosely that a change which it hides may well be real."""
_WINDOW, _MASKED, _TREND = 0.7, 0.1, 0.1
"""Each test's share of the false alarms allowed. The tenth left over is for simulation error."""
_NEWEST = 0.35
"""The newest run's share of the false falls, of which the search takes half. The rest is for
`_AFTER_CLIMB`, and for choosing among forecasts."""
_AFTER_CLIMB = 0.2
"""The share for an older fall that ended a climb. A steady series seldom seems to have climbed."""
_NOT_LEVEL = 0.5
"""The part of a share that a forecast gets if it is more than one level, since it was chosen."""
_SHORTEST_RAMP = 3
"""Moves between neighbouring runs. A change that is over in fewer is told as steps."""
_CLEARLY_BETTER = 10.0
"""Variances by which a fit must beat one that is simpler."""

Matters = Callable[[float, float], bool]
"""Whether a change from the first level to the second is large enough to tell."""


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


@dataclass(frozen=True)
class Changes:
    """A series' steps, oldest first, and its trend. Beside a trend, only steps against it."""

    steps: Sequence[Shift] = ()
    trend: Ramp | None = None

    @property
    def moves(self) -> list[Shift | Ramp]:
        return [*self.steps, *filter(None, [self.trend])]


def find_changes(
    joint: JointMeans,
    *,
    alpha: float,
    matters: Matters,
    sign: float,
    confidence: float,
    seed: int,
    scatter: bool = True,
) -> Changes:
    """Find the steps and the trend in the runs' means, with a chance `alpha` of a false fall.

    Args:
        joint: The means, oldest first, with their covariance from item noise.
        alpha: The chance that a steady series ends in a fall.
        matters: Whether a change between two levels is large enough to tell.
        sign: 1 where higher is better, and -1 where lower is.
        confidence: That of a step's position.
        seed: For the simulated null of the scan statistic.
        scatter: False to test against item noise alone.
    """
    if len(joint.means) < 2:
        return Changes()
    search = _Search(joint, alpha, matters, sign, confidence, seed, scatter)
    changes = search.changes()
    standing: list[Shift | Ramp] = [step for step in changes.steps if step.lasts]
    standing += [changes.trend] if changes.trend else []
    if any(sign * (move.after - move.before) < 0 for move in standing):
        return changes
    return search.newest_fall() or search.fall_after_climb() or changes


@dataclass(frozen=True, eq=False)
class _Forecast:
    """What a least-squares fit of the earlier runs expects of the later runs' mean."""

    level: float
    """The fit at the last of the earlier runs."""
    reach: float
    """The distance from `level` to the end of the one-sided prediction interval."""


@dataclass(frozen=True, eq=False)
class _Search:
    """The arguments of `find_changes`. A cut is the position of the first run of a new level."""

    joint: JointMeans
    alpha: float
    matters: Matters
    sign: float
    confidence: float
    seed: int
    scatter: bool

    @property
    def runs(self) -> int:
        return len(self.joint.means)

    @cached_property
    def noise(self) -> float:
        return self.joint.residual_error

    def changes(self) -> Changes:
        """The levels between confirmed cuts, or else a trend and the steps against it."""
        cuts, means = self.cuts(), self.joint.means
        if (ramp := self.ramp(cuts)) is None:
            return Changes(self.shifts(cuts))
        residuals = replace(self.joint, means=means - ramp.fitted(self.runs))
        # Residuals are no levels, so whether a step matters is asked of the runs beside it.
        rest = replace(self, joint=residuals, matters=lambda before, after: True)
        against = []
        for shift in rest.shifts(rest.cuts()):
            before, after = means[shift.at - 1 : shift.at + 1].tolist()
            jump, rise = after - before, ramp.after - ramp.before
            is_sudden = jump / (shift.after - shift.before) > 0.5
            if jump * rise < 0 and is_sudden and self.matters(before, after):
                lasts = shift.lasts and (means[-1] - before) * jump > 0
                against.append(replace(shift, before=before, after=after, lasts=bool(lasts)))
        return Changes(against, ramp)

    def newest_fall(self) -> Changes | None:
        """The earlier runs' changes and a step at the newest, if it is below their forecast."""
        at, alpha = self.runs - 1, _NEWEST * self.alpha
        if at < 2 or not self._falls(*self.joint.means[-2:]):
            return None
        earlier = self._before(at).changes()
        if self.scatter:
            return self._with_fall(earlier, at, self._forecast(at, earlier, alpha))
        # No fit can be trusted, so the run before stands in.
        contrast = np.append(np.zeros(at - 1), [-1, 1]) / math.sqrt(2)
        reach = z_value(1 - 2 * alpha) * math.sqrt(2) * self._item_noise(contrast)
        return self._with_fall(earlier, at, _Forecast(float(self.joint.means[-2]), reach))

    def fall_after_climb(self) -> Changes | None:
        """A climb and the largest fall between neighbours, if the runs since have stayed down.

        The climb inflates the scatter about any levels, which hides such a fall from the search.
        """
        means = self.joint.means
        at = int((self.sign * np.diff(means)).argmin()) + 1
        is_placed = _SHORTEST_RAMP + 1 < at < self.runs - 1
        if not (is_placed and self._falls(means[at - 1], self.sign * max(self.sign * means[at:]))):
            return None
        earlier = self._before(at).changes()
        if not any(self._falls(move.after, move.before) for move in earlier.moves[-1:]):
            return None
        alpha = _AFTER_CLIMB * self.alpha / self.runs  # Bonferroni: any run might have been `at`.
        return self._with_fall(earlier, at, self._forecast(at, earlier, alpha))

    def _with_fall(self, earlier: Changes, at: int, forecast: _Forecast) -> Changes | None:
        """Add a step at `at`, if the mean from there on is below the forecast's interval."""
        level, after = forecast.level, float(self.joint.means[at:].mean())
        if not self._falls(level, after) or abs(after - level) <= forecast.reach:
            return None
        steps = [
            replace(step, lasts=False)
            if (after - step.before) * (step.after - step.before) <= 0
            else step
            for step in earlier.steps
        ]
        return Changes([*steps, Shift(at, at, at, level, after, lasts=True)], earlier.trend)

    def _forecast(self, at: int, earlier: Changes, alpha: float) -> _Forecast:
        """Of the levels, the trend and a straight line, the fit with the narrowest interval.

        The line is there for a climb too short or too gentle to have been confirmed. None is
        carried past the last earlier run, or a climb that levels off would be a fall.
        """
        position = np.arange(at)
        levels = [np.ones(at), *(position >= step.at for step in earlier.steps)]
        designs = [levels[:1], levels, [levels[0], position]]
        if earlier.trend:
            designs.append([*levels, earlier.trend.fitted(at)])
        forecasts = (
            self._fit(np.column_stack(terms), alpha) for terms in designs if len(terms) < at
        )
        return min(forecasts, key=lambda forecast: forecast.reach)

    def _fit(self, design: Floats, alpha: float) -> _Forecast:
        """Regress the first runs on `design`. The error is at least that of item noise."""
        (at, terms), later = design.shape, self.runs - len(design)
        hat, means = design @ np.linalg.pinv(design), self.joint.means[:at]
        scatter = math.sqrt(float(((means - hat @ means) ** 2).sum()) / (at - terms))
        contrast = np.append(-hat[-1], np.full(later, 1 / later))
        length = float(np.linalg.norm(contrast))
        error = length * max(scatter, self._item_noise(contrast / length))
        critical = -float(stdtrit(at - terms, alpha if terms == 1 else _NOT_LEVEL * alpha))
        return _Forecast(float(hat[-1] @ means), critical * error)

    def _before(self, at: int) -> "_Search":
        joint = JointMeans(self.joint.means[:at], self.joint.covariance[:at, :at])
        return replace(self, joint=joint)

    def _falls(self, before: float, after: float) -> bool:
        return self.sign * (after - before) < 0 and self.matters(float(before), float(after))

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
                float(means[slice(*runs)].mean()) for runs in (earlier, later, stretches[-1])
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
        return ramp if self.matters(ramp.before, ramp.after) else None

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
        if self.scatter and (left := self._left_by(line)):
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
        if not self.scatter:
            return True
        # A window of the whole series has one level on both its sides, as in the simulation.
        if stop - start == self.runs:
            freedom, left = self.runs - 2, max(0.0, self._left([]) - window.size**2)
        else:
            freedom, left = self.runs - len(cuts) - 1, self._left(cuts)
        if freedom < max(1, min(self.runs, FEWEST_FOR_SCATTER) - 2):
            return False
        scatter = math.sqrt(left / freedom)
        if self.runs < FEWEST_FOR_SCATTER:  # So few runs often agree by luck.
            scatter = max(scatter, self.noise)
        t = window.size / scatter if scatter else math.inf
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
        """Whether two stretches differ by enough to matter, and beyond their noise."""
        contrast = np.zeros(self.runs)
        for sign, (start, stop) in ((-1, first), (1, second)):
            contrast[start:stop] = sign / (stop - start)
        before, after = (float(self.joint.means[slice(*runs)].mean()) for runs in (first, second))
        error = max(self.joint.error_of(contrast), self._spread(cuts) * math.hypot(*contrast))
        return (
            self.matters(before, after) and abs(after - before) > z_value(self.confidence) * error
        )

    def _item_noise(self, contrast: Floats) -> float:
        """Items that change and stay changed make a contrast noisier than the residuals say."""
        return max(self.noise, self.joint.error_of(contrast))

    def _spread(self, cuts: Sequence[int]) -> float:
        """One run's standard deviation about its level: the larger of the two nulls'."""
        return max(self.noise, math.sqrt(self._left(cuts) / max(1, self.runs - len(cuts) - 1)))

    def _left(self, cuts: Sequence[int]) -> float:
        """The residual sum of squares about the levels."""
        return sum(float(level.var()) * len(level) for level in np.split(self.joint.means, cuts))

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
