"""Cells so far off a metric's scale that they are codes for failure, or typing errors."""

from collections.abc import Iterator

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.scales import bounds_key
from evalstats.analysis.guesses.guess import Guess, answering, deciding
from evalstats.analysis.scale import STARS, UNIT, USUAL_BOUNDS, holds
from evalstats.model.assumption import Answer, Assumption, Doubt
from evalstats.model.metric import is_binary
from evalstats.model.notes import counted, listed
from evalstats.stats.checks import Floats

_FEWEST_SCORES = 8
"""Fewer show no scale for a cell to be off."""
_MOST_CODES = 2
_MOST_SLIPS = 0.05
"""As a share of the scores."""


def codes(alignment: Alignment) -> Iterator[Guess]:
    settings = alignment.settings
    for described, rows in deciding(alignment):
        name = rows[0].metric
        if any(own.bounds or own.resource for own in described):
            continue
        sizes = any(own.unbounded for own in described)
        scores = [
            np.concatenate([row.sides[side].values for side in alignment.pairing.sides])
            for row in rows
            if row.scale.bounds != UNIT and bounds_key(settings, row.task, name) is None
        ]
        if not (found := [own for values in scores if (own := _strays(values, sizes=sizes))]):
            continue
        strays, whole = np.concatenate([own for own, _ in found]), np.concatenate(scores)
        values = [f"{value:.15g}" for value in np.unique(strays)]
        named = listed([value.replace("-", "−") for value in values])
        failures = Answer(
            "Not scores",
            tuple(part for value in values for part in ("--unscored-when", f"{name}={value}")),
            {"unscored_when": {name: [*settings.unscored_when.get(name, ()), *values]}},
        )
        assumption = Assumption(
            code="off_scale",
            subject=name,
            status="doubted" if any(status == "doubted" for _, status in found) else "assumed",
            text=(
                f"In “{name}”, {named} ({counted(len(strays), 'cell')}) is taken for a score,"
                " though it is off the scale of the others."
            ),
            question=f"In “{name}”, is {named} a score, or a code or a typing error?",
            answers=(_as_scores(name, whole, unbounded=sizes), failures),
        )
        yield Guess(assumption, answering(alignment, failures, [name]))


def _strays(scores: Floats, *, sizes: bool) -> tuple[Floats, Doubt] | None:
    """The cells that are off the scale. `sizes` says that a large value is no surprise."""
    if len(scores) < _FEWEST_SCORES:
        return None
    negative, rest = scores[scores < 0], scores[scores >= 0]
    if len(negative):
        return _negative_codes(negative, rest)
    if sizes:
        return None
    if len(high := _far_above(scores)):
        return high, "doubted"
    rated = scores[scores > 0]
    if (
        0 < len(rated) < len(scores)
        and holds(STARS, rated)
        and rated.min() >= 2
        and rated.max() == 5
    ):
        return scores[scores == 0], "assumed"  # A scale of 0 to 5 would have ones too.
    return None


def _negative_codes(negative: Floats, rest: Floats) -> tuple[Floats, Doubt] | None:
    values = np.unique(negative)
    if not rest.any() or len(values) > _MOST_CODES or (values % 1).any():
        return None
    if -values[0] == rest.max() == len(values):  # From −1 to 1, or from −2 to 2.
        if len(values) > 1:
            return None
        return negative, "assumed" if is_binary(rest) else "doubted"
    return negative, "doubted"


def _far_above(scores: Floats) -> Floats:
    """The few cells, or the one code, beyond a wide gap above a usual scale."""
    for _, top in USUAL_BOUNDS if scores.max() > UNIT[1] else ():
        high = scores[scores > top]
        apart = len(high) and high.min() > max(2 * top, top + 3)
        if apart and 2 * len(high) < len(scores) and scores[scores <= top].any():
            few = len(high) <= max(1, _MOST_SLIPS * len(scores))
            if few or (not np.ptp(high) and set(f"{high[0]:.0f}") == {"9"}):
                return high
    return scores[:0]


def _as_scores(name: str, scores: Floats, *, unbounded: bool) -> Answer:
    low, high = min(float(scores.min()), 0.0), float(scores.max())
    flags = ("--bounds", f"{name}={'none' if unbounded else f'{low:.15g}:{high:.15g}'}")
    return Answer("Scores", flags, {"bounds": {name: None if unbounded else [low, high]}})
