"""Every guess about an alignment."""

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses import failures, items, metrics
from evalstats.analysis.guesses.grades import grades
from evalstats.analysis.guesses.guess import Guess

FINDERS = (
    items.readers_guesses,
    items.days,
    items.mixed_repeats,
    failures.breakdowns,
    failures.codes,
    metrics.certainty,
    metrics.directions,
    metrics.left_out,
    grades,
    metrics.ranges,
    items.related_items,
)
"""In the order in which to ask: an early answer may change the later questions."""


def find_guesses(alignment: Alignment) -> list[Guess]:
    """What was guessed in reading and aligning these runs, each with its alternative."""
    return [guess for finder in FINDERS for guess in finder(alignment)]
