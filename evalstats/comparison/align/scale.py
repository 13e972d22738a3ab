"""The range and direction of a row's scores, and how to write them with their units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalstats.comparison.settings import Settings
from evalstats.errors import InputError
from evalstats.metric import Metric
from evalstats.stats.checks import Floats
from evalstats.stats.intervals import FEWEST_ITEMS

Bounds = tuple[float, float]

UNIT: Bounds = (0, 1)
USUAL_BOUNDS: tuple[Bounds, ...] = (UNIT, (1, 5), (0, 10), (0, 100))


@dataclass(frozen=True)
class Scale:
    """What a row's numbers mean."""

    bounds: Bounds | None
    higher_is_better: bool = True
    unit: str = ""

    @property
    def sign(self) -> int:
        """Multiplies a change so that an improvement is positive."""
        return 1 if self.higher_is_better else -1

    @property
    def span(self) -> float | None:
        """The whole range, when there is one."""
        return None if self.bounds is None else self.bounds[1] - self.bounds[0]

    def share(self, scores: Floats) -> Floats:
        """Bounded scores from 0 (worst) to 1 (best)."""
        assert self.bounds is not None
        low, high = self.bounds
        return (scores - low if self.higher_is_better else high - scores) / (high - low)

    def score(self, value: float) -> str:
        """A score with its unit: "45.5%", "3.82", "412 ms"."""
        if self.bounds == UNIT:
            return f"{_decimal(100 * value, 1)}%"
        return self._with_unit(self._number(value))

    def change(self, value: float) -> str:
        """A signed change, in points for a percentage: "+17.3", "−0.28", "+96 ms"."""
        number = self._number(100 * value if self.bounds == UNIT else value)
        sign = "+" if value > 0 and number.strip("0.") else ""
        return sign + self._with_unit(number)

    def amount(self, value: float) -> str:
        """The size of a change, in words: "4.0 points", "0.28 on the 1–5 scale"."""
        size = self.change(abs(value)).removeprefix("+")
        if self.bounds in (UNIT, (0, 100)):
            return f"{size} points"
        return f"{size} on the {self.range} scale" if self.bounds else size

    @property
    def range(self) -> str:
        """The bounds as people write them: "1–5"."""
        if self.bounds is None:
            return "unbounded"
        low, high = self.bounds
        return f"{low:g}–{high:g}" if low >= 0 else f"−{-low:g} to {high:g}"

    def _number(self, value: float) -> str:
        if self.span is not None:
            return _decimal(value, 1 if self.bounds == UNIT or self.span > 10 else 2)
        if value and not 1e-6 <= abs(value) < 1e12:
            return f"{value:.2e}".replace("-", "−")
        return _decimal(value, max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0)

    def _with_unit(self, number: str) -> str:
        if self.unit == "USD":
            return f"−${number[1:]}" if number.startswith("−") else f"${number}"
        return f"{number} {self.unit}".rstrip()


OVERALL = Scale((0, 100))
"""Every bounded metric at once, from worst to best."""


def _decimal(value: float, places: int) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def scales_of(
    described: list[Metric], scores: Mapping[str, Floats], settings: Settings
) -> dict[str, Scale]:
    """One metric's scale in each task, given how each run describes it and both runs' scores.

    Tables often hold pass/fail and 1–5 tasks in one column, so a task that fits 0–1 keeps that
    range. The others share the first usual range that holds them all.
    """
    name = described[0].name
    higher = name in settings.higher_is_better or (
        name not in settings.lower_is_better
        and all(metric.higher_is_better for metric in described)
    )
    units = {metric.unit for metric in described} - {""}
    if len(units) > 1:
        raise InputError(
            f"The runs measure “{name}” in {' and '.join(sorted(units))}. Convert one."
        )
    unit = "".join(units)
    chosen = {task: _key(settings, task, name) for task in scores}
    guessed = _guess(described, {task: scores[task] for task, key in chosen.items() if key is None})
    scales = {}
    for task, key in chosen.items():
        bounds = guessed[task] if key is None else settings.bounds[key]
        scales[task] = scale = Scale(bounds, higher, unit)
        if bounds is not None and not _holds(bounds, scores[task]):
            raise InputError(
                f"“{name}” in {task} has scores from {scores[task].min():g} to"
                f" {scores[task].max():g}, outside the bounds {scale.range}. Widen the bounds."
            )
    return scales


def require_one_scale(
    described: list[Metric], runs: list[list[Floats]], settings: Settings
) -> None:
    """Refuse one run in shares and the other in percent or marks, unless its range was given."""
    name = described[0].name
    given = any(name in (key, key.rpartition("/")[2]) for key in settings.bounds)
    if given or not all(runs) or all(metric.bounds or metric.unbounded for metric in described):
        return
    scores = [np.concatenate(own) for own in runs]
    for side, (own, other) in enumerate((scores, scores[::-1])):
        shares = len(own) >= FEWEST_ITEMS and _holds(UNIT, own) and own.min() < own.max()
        if shares and (other > 1.001).sum() > (other != 0).sum() / 2:
            low, high = ("baseline", "candidate")[:: -1 if side else 1]
            raise InputError(
                f"The {low}’s “{name}” runs from 0 to 1, and the {high}’s up to {other.max():g}, so"
                " they seem to be on different scales. Convert one. If they are on one scale, give"
                " its range on the Data page or with --bounds."
            )


def is_binary(scores: Floats) -> bool:
    """Whether every score is 0 or 1."""
    return bool(((scores == 0) | (scores == 1)).all())


def _key(settings: Settings, task: str, metric: str) -> str | None:
    return next((key for key in (f"{task}/{metric}", metric) if key in settings.bounds), None)


def _guess(described: list[Metric], scores: Mapping[str, Floats]) -> Mapping[str, Bounds | None]:
    for own in sorted({metric.bounds for metric in described if metric.bounds}):
        if all(_holds(own, values) for values in scores.values()):
            return dict.fromkeys(scores, own)
    if any(metric.unbounded for metric in described):
        # A yes/no column named "error" is a rate, not the size of an error.
        rate = all(metric.kind == "pass_fail" for metric in described)
        return dict.fromkeys(scores, UNIT if rate else None)
    wider = {task: values for task, values in scores.items() if not _holds(UNIT, values)}
    pooled = np.concatenate([np.empty(0), *wider.values()])
    shared = next((bounds for bounds in USUAL_BOUNDS if _holds(bounds, pooled)), None)
    return {task: shared if task in wider else UNIT for task in scores}


def _holds(bounds: Bounds, scores: Floats) -> bool:
    slack = 1e-6 * (bounds[1] - bounds[0])  # A similarity of 1.0000001 is still a 1.
    return not scores.size or bounds[0] - slack <= scores.min() <= scores.max() <= bounds[1] + slack
