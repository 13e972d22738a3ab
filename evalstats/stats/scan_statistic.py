"""The window of consecutive runs that differs most from the rest, and how often chance gives it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtr

from evalstats.stats.checks import Floats

_MOST_DRAWS, _FEWEST_DRAWS = 40_000, 200
_BUDGET = 60_000_000
"""Simulated windows in all."""


@dataclass(frozen=True)
class RunWindow:
    start: int
    stop: int
    size: float
    """The standardised contrast times one run's standard deviation: the root of the sum of
    squares that the window explains."""


def best_window(means: Floats) -> RunWindow:
    """A step is the window from the first run, since the rest of the series is the same split."""
    runs = len(means)
    sums = np.append(0, np.cumsum(means - means.mean()))
    start, stop = np.triu_indices(runs, 1)
    length = stop - start
    sizes = np.abs(sums[stop] - sums[start]) / np.sqrt(length * (runs - length) / runs)
    best = int(sizes.argmax())
    return RunWindow(int(start[best]), int(stop[best]), float(sizes[best]))


def local_scatter(means: Floats) -> Floats:
    """The root mean square of the smaller two thirds of the moves between neighbours.

    A few steps or a slope hardly raise it. Runs are on the first axis.
    """
    squares = np.sort(np.diff(means, axis=0) ** 2, axis=0)
    return np.sqrt(squares[: max(1, 2 * len(squares) // 3)].mean(axis=0))


@dataclass(frozen=True, eq=False)
class ScanNull:
    """The best window's size in steady series, over each of three measures of their noise.

    Where a tail is too thin to simulate, Bonferroni's bound over the windows stands in.
    """

    windows: int
    over_known: Floats
    over_residual: Floats
    over_local: Floats

    @classmethod
    @lru_cache(maxsize=32)
    def of(cls, runs: int, seed: int) -> Self:
        windows = runs * (runs - 1) // 2
        draws = int(np.clip(_BUDGET // windows, _FEWEST_DRAWS, _MOST_DRAWS))
        noise = np.random.default_rng(seed).standard_normal((runs, draws))
        noise -= noise.mean(axis=0)
        sums = np.cumsum(noise, axis=0, dtype=np.float32)
        sizes = np.zeros(draws)
        for length in range(1, runs):
            largest = np.abs(sums[length:] - sums[:-length]).max(axis=0)
            from_first = np.abs(sums[length - 1])
            scale = np.sqrt(length * (runs - length) / runs)
            sizes = np.maximum(sizes, np.maximum(largest, from_first) / scale)
        left = np.maximum((noise**2).sum(axis=0) - sizes**2, 1e-12)
        residual = np.sqrt(left / max(1, runs - 2))
        return cls(windows, sizes, sizes / residual, sizes / local_scatter(noise))

    def known_p(self, z: float) -> float:
        return min(_tail(self.over_known, z), float(2 * self.windows * ndtr(-z)))

    def residual_p(self, t: float, freedom: int) -> float:
        return min(_tail(self.over_residual, t), float(2 * self.windows * stdtr(freedom, -t)))

    def local_p(self, ratio: float) -> float:
        return _tail(self.over_local, ratio)


def _tail(draws: Floats, value: float) -> float:
    return (int((draws >= value).sum()) + 1) / (len(draws) + 1)
