"""Guessed ranges, which set the smallest change that matters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.scales import bounds_key
from evalstats.analysis.guesses.guess import Guess, deciding
from evalstats.analysis.margin import DEFAULT_SHARE, has_margin, margin_of
from evalstats.analysis.scores import RowScores
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.settings import Settings

_PLAIN_CHANGE = 0.1
"""A change by this share of the score itself is no small one, however wide the range."""
_FILLED = 0.5
"""Scores that reach this far into a range bear it out."""


def ranges(alignment: Alignment) -> Iterator[Guess]:
    """Rows whose change is under the margin only because the range may be far too wide."""
    settings = alignment.settings
    for described, rows in deciding(alignment):
        for row in [] if any(own.bounds for own in described) else rows:
            if (finer := _finer_margin(row, settings)) is not None:
                yield _guess(alignment, row, finer, alone=len(rows) == 1)


def _finer_margin(row: RowScores, settings: Settings) -> float | None:
    """The margin that the scores' own size suggests, if the change lies between the two."""
    stated = bounds_key(settings, row.task, row.metric) or has_margin(row, settings)
    if stated or row.scale.bounds is None or row.is_empty or row.pass_fail:
        return None
    low, high = row.scale.bounds
    if not 0 < abs(row.change) < margin_of(row, settings):
        return None
    reach = float(max(side.values.max() for side in row.sides)) - low
    margins = [_PLAIN_CHANGE * (row.levels[0] - low)]
    margins += [DEFAULT_SHARE * reach] if reach <= _FILLED * (high - low) else []
    finer = float(np.format_float_scientific(min(margins), precision=1))
    return finer if finer <= abs(row.change) else None


def _guess(alignment: Alignment, row: RowScores, finer: float, *, alone: bool) -> Guess:
    key = row.metric if alone else f"{row.task}/{row.metric}"
    name = f"“{row.metric}”" if alone else f"“{row.metric}” in {row.task}"
    before, after = (f"{level:.3g}" for level in row.levels)

    def answer(label: str, margin: float) -> Answer:
        return Answer(label, ("--margin", f"{key}={margin:g}"), {"margin": {key: margin}})

    answers = (answer("Too small", margin_of(row, alignment.settings)), answer("It matters", finer))
    assumption = Assumption(
        code="range",
        subject=row.metric,
        status="assumed",
        text=(
            f"{name} is taken to range over {row.scale.range}, so that a change from {before} to"
            f" {after} is too small to matter."
        ),
        question=f"Does a change in {name} from {before} to {after} matter?",
        answers=answers,
    )
    settings = alignment.settings.with_choices(answers[1].choices)
    return Guess(assumption, lambda: replace(alignment, settings=settings))
