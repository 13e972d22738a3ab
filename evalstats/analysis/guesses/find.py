"""Every guess about an alignment."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses.breakdowns import breakdowns
from evalstats.analysis.guesses.certainty import certainty
from evalstats.analysis.guesses.codes import codes
from evalstats.analysis.guesses.directions import directions
from evalstats.analysis.guesses.grades import grades
from evalstats.analysis.guesses.guess import Guess, unchecked
from evalstats.analysis.guesses.left_out import left_out
from evalstats.analysis.guesses.pooling import pooling
from evalstats.analysis.guesses.ranges import ranges
from evalstats.analysis.scores import RowScores
from evalstats.model.assumption import Assumption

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
