"""The range and direction of a row's scores, and how to write them with their units."""

import math
from dataclasses import dataclass

from evalstats.model.vocabulary.metrics import CURRENCIES
from evalstats.stats.checks import Floats
from evalstats.stats.intervals import NEXT_TO_ZERO

Bounds = tuple[float, float]

UNIT: Bounds = (0, 1)
STARS: Bounds = (1, 5)
PERCENT: Bounds = (0, 100)
USUAL_BOUNDS: tuple[Bounds, ...] = (UNIT, STARS, (0, 10), PERCENT)


@dataclass(frozen=True)
class Scale:
    """A metric's range, direction and unit, and the formatting of its numbers."""

    bounds: Bounds | None
    higher_is_better: bool = True
    unit: str = ""
    digits: int | None = None
    """Significant digits to write, without trailing zeros, in place of the usual rounding."""

    @property
    def sign(self) -> int:
        """Multiplies a change so that an improvement is positive."""
        return 1 if self.higher_is_better else -1

    @property
    def span(self) -> float | None:
        """The whole range, when there is one."""
        return None if self.bounds is None else self.bounds[1] - self.bounds[0]

    @property
    def worst(self) -> float:
        """The worst score that its bounds allow."""
        assert self.bounds is not None
        return self.bounds[0 if self.higher_is_better else 1]

    def share(self, scores: Floats) -> Floats:
        """Rescale bounded scores to run from 0 (worst) to 1 (best)."""
        assert self.bounds is not None
        low, high = self.bounds
        return (scores - low if self.higher_is_better else high - scores) / (high - low)

    def room(self, score: float) -> tuple[float, float]:
        """How much worse, and how much better, a score could get."""
        low, high = self.bounds or (-math.inf, math.inf)
        return (score - low, high - score) if self.higher_is_better else (high - score, score - low)

    def score(self, value: float) -> str:
        """Format a score with its unit: "45.5%", "3.82", "412 ms"."""
        if self.bounds == UNIT:
            return f"{self._number(100 * value)}%"
        return self._with_unit(self._number(value))

    def change(self, value: float) -> str:
        """Format a signed change, in points for a percentage: "+17.3", "−0.28", "+96 ms"."""
        number = self._number(100 * value if self.bounds == UNIT else value)
        sign = "+" if value > 0 and number.strip("0.") else ""
        return sign + self._with_unit(number)

    def amount(self, value: float) -> str:
        """The size of a change, in words: "4.0 points", "0.28 on the 1–5 scale"."""
        size = self.change(abs(value)).removeprefix("+")
        if self.bounds in (UNIT, (0, 100)):
            return f"{size} {'point' if size == '1' else 'points'}"
        return f"{size} on the {self.range} scale" if self.bounds else size

    @property
    def range(self) -> str:
        """The bounds as people write them: "1–5"."""
        if self.bounds is None:
            return "unbounded"
        low, high = self.bounds
        return f"{low:g}–{high:g}" if low >= 0 else f"−{-low:g} to {high:g}"

    def decimals(self, value: float) -> int:
        """How many decimals a value is written with: without a range, three significant digits."""
        if self.span is not None:
            return 1 if self.bounds == UNIT or self.span > 10 else 2
        size = abs(value)
        return max(0, 2 - math.floor(math.log10(size))) if size > NEXT_TO_ZERO else 0

    def _number(self, value: float) -> str:
        if self.digits:
            return f"{value:z,.{self.digits}g}".replace("-", "−")
        if self.span is None and abs(value) > NEXT_TO_ZERO and not 1e-6 <= abs(value) < 1e12:
            return f"{value:.2e}".replace("-", "−")
        return f"{value:z,.{self.decimals(value)}f}".replace("-", "−")

    def _with_unit(self, number: str) -> str:
        if symbol := CURRENCIES.get(self.unit):
            return f"−{symbol}{number[1:]}" if number.startswith("−") else f"{symbol}{number}"
        return f"{number} {self.unit}".rstrip()


OVERALL = Scale((0, 100))
"""Every bounded metric at once, from worst to best."""


def holds(bounds: Bounds, scores: Floats) -> bool:
    """Whether every score lies within the bounds."""
    slack = 1e-6 * (bounds[1] - bounds[0])  # A similarity of 1.0000001 is still a 1.
    return not scores.size or bounds[0] - slack <= scores.min() <= scores.max() <= bounds[1] + slack


def usual_bounds(scores: Floats) -> Bounds | None:
    """The first of the usual ranges that holds every score."""
    return next((bounds for bounds in USUAL_BOUNDS if holds(bounds, scores)), None)
