"""Guesses about two runs' data. Each module finds one kind, and joins `FINDERS` below."""

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses import failures, items, metrics, words
from evalstats.analysis.guesses.guess import Guess

FINDERS = (
    items.readers_guesses,
    items.pooled_dates,
    items.mixed_repeats,
    failures.grader_failures,
    failures.off_scale_codes,
    words.blanks,
    metrics.confidence_as_score,
    metrics.directions,
    metrics.left_out_metrics,
    words.grades,
    words.moved_words,
    metrics.ranges,
    items.related_items,
)
"""In the order in which to ask: an early answer may change the later questions."""


def find_guesses(alignment: Alignment) -> list[Guess]:
    """What was guessed in reading and aligning these runs, each with its alternative."""
    guesses = [guess for finder in FINDERS for guess in finder(alignment)]
    # A column that marks failures to score is explained, and needs no second question.
    marks = {guess.assumption.subject for guess in guesses if guess.assumption.code == "failures"}
    return [
        guess
        for guess in guesses
        if not (guess.assumption.code == "two_values" and guess.assumption.subject in marks)
    ]
