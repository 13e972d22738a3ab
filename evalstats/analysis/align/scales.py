"""Each row's range and direction, from the user, the files or the scores."""

from collections.abc import Mapping

import numpy as np

from evalstats.analysis.scale import PERCENT, STARS, UNIT, Bounds, Scale, holds, usual_bounds
from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats
from evalstats.stats.intervals import FEWEST_ITEMS

_FEWEST_RATINGS = 2 * FEWEST_ITEMS


def scales_of(
    described: list[Metric], scores: Mapping[str, Floats], settings: Settings
) -> dict[str, Scale]:
    """One metric's scale in each task, given how each run describes it and both runs' scores.

    Tables often hold pass/fail and 1–5 tasks in one column, so a task that fits 0–1 keeps that
    range, as do ratings beside percentages. The others share the first usual range that holds them.
    """
    name = described[0].name
    higher = _higher_is_better(described, settings)
    units = {metric.unit for metric in described} - {""}
    if len(units) > 1:
        raise InputError(
            f"The runs measure “{name}” in {' and '.join(sorted(units))}. Convert one."
        )
    unit = "".join(units)
    chosen = {task: bounds_key(settings, task, name) for task in scores}
    guessed = _bounds(
        described, {task: scores[task] for task, key in chosen.items() if key is None}
    )
    scales = {}
    for task, key in chosen.items():
        bounds = guessed[task] if key is None else settings.bounds[key]
        scales[task] = scale = Scale(bounds, higher, unit)
        if bounds is not None and not holds(bounds, scores[task]):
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
    scores = [np.concatenate(tasks) for tasks in runs]
    for side, (ours, other) in enumerate((scores, scores[::-1])):
        shares = len(ours) >= FEWEST_ITEMS and holds(UNIT, ours) and ours.min() < ours.max()
        shares = shares or described[side].bounds == UNIT
        if shares and (other > 1.001).sum() > (other != 0).sum() / 2:
            low, high = ("baseline", "candidate")[:: -1 if side else 1]
            raise InputError(
                f"The {low}’s “{name}” runs from 0 to 1, and the {high}’s up to {other.max():g}, so"
                " they seem to be on different scales. Convert one. If they are on one scale, give"
                " its range (--bounds)."
            )


def bounds_key(settings: Settings, task: str, metric: str) -> str | None:
    """The key of `settings.bounds` that applies to this row, if any."""
    return next((key for key in (f"{task}/{metric}", metric) if key in settings.bounds), None)


def _higher_is_better(described: list[Metric], settings: Settings) -> bool:
    """The direction: the user's, else a settled one. Refuse runs that settle it both ways."""
    name = described[0].name
    if name in (*settings.higher_is_better, *settings.lower_is_better):
        return name in settings.higher_is_better
    settled = [metric.higher_is_better for metric in described if metric.direction_settled]
    if len(set(settled)) > 1:
        before, after = ("better" if higher else "worse" for higher in settled)
        raise InputError(
            f"A higher “{name}” is {before} in the baseline and {after} in the candidate, so the"
            " scores mean different things. Grade both runs with the same release of the grader."
        )
    return all(settled or (metric.higher_is_better for metric in described))


def _bounds(described: list[Metric], scores: Mapping[str, Floats]) -> Mapping[str, Bounds | None]:
    for stated in sorted({metric.bounds for metric in described if metric.bounds}):
        if all(holds(stated, values) for values in scores.values()):
            return dict.fromkeys(scores, stated)
    if any(metric.unbounded for metric in described):
        # A yes/no column named "error" is a rate, not the size of an error.
        rate = all(metric.kind == "pass_fail" for metric in described)
        return dict.fromkeys(scores, UNIT if rate else None)
    wider = {task: values for task, values in scores.items() if not holds(UNIT, values)}
    shared = usual_bounds(np.concatenate([np.empty(0), *wider.values()]))
    rated = {task: _rating_bounds(values) for task, values in wider.items() if shared == PERCENT}
    return {task: rated.get(task) or shared if task in wider else UNIT for task in scores}


def _rating_bounds(scores: Floats) -> Bounds | None:
    """A rating scale such as 1–5, if these scores can hardly be very low percentages."""
    bounds = usual_bounds(scores)
    stepped = not (2 * scores % 1).any()
    return bounds if len(scores) >= _FEWEST_RATINGS and (stepped or bounds == STARS) else None
