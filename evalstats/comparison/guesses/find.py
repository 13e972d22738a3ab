"""Every guess about an alignment."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from evalstats.assumption import Assumption
from evalstats.comparison.align.alignment import Alignment
from evalstats.comparison.guesses.breakdowns import breakdowns
from evalstats.comparison.guesses.certainty import certainty
from evalstats.comparison.guesses.codes import codes
from evalstats.comparison.guesses.directions import directions
from evalstats.comparison.guesses.grades import grades
from evalstats.comparison.guesses.guess import Guess, unchecked
from evalstats.comparison.guesses.left_out import left_out
from evalstats.comparison.guesses.pooling import pooling
from evalstats.comparison.guesses.ranges import ranges
from evalstats.comparison.rows.scores import RowScores

_WITHOUT: Mapping[str, Callable[[RowScores], list[RowScores]]] = {
    "sides": lambda row: [replace(row, baseline=row.candidate, candidate=row.baseline)],
    "clusters": lambda row: [replace(row, cluster=None)],
    "same_metric": lambda _: [],
}
"""What a row would be without each assumption that travels with a run."""


def _carried(alignment: Alignment) -> Iterator[Guess]:
    def without(code: str) -> Alignment:
        rows = (own for row in alignment.rows for own in _WITHOUT[code](row))
        return replace(alignment, rows=tuple(rows))

    carried = {(own.code, own.subject): own for run in alignment.runs for own in run.assumptions}
    for assumption in carried.values():
        yield Guess(assumption, partial(without, assumption.code))


FINDERS = (_carried, pooling, breakdowns, codes, certainty, directions, left_out, grades, ranges)
"""In the order in which to ask: an early answer may change the later questions."""


def listed_guesses(alignment: Alignment) -> list[Assumption]:
    """The assumptions of a run on its own, where there is no verdict for them to change."""
    return [*filter(None, map(unchecked, find_guesses(alignment)))]


def find_guesses(alignment: Alignment) -> list[Guess]:
    return [guess for finder in FINDERS for guess in finder(alignment)]
