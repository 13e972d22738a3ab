"""Which answer of a side-by-side table is A, and whether it is the baseline's."""

import re
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.vocabulary.columns import words
from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.tables.table import Table

_BASELINE = {"baseline", "base", "control", "old", "before", "current", "previous", "prev"}
_BASELINE |= {"original", "existing", "prod", "production", "champion", "incumbent", "legacy"}
_CANDIDATE = {"candidate", "treatment", "new", "after", "challenger", "proposed", "experimental"}
_CANDIDATE |= {"updated", "revised", "next", "finetuned", "tuned"}
_PLACES = (("a", "b"), ("1", "2"), ("left", "right"), ("first", "second"))
_VERSION = re.compile(r"(?<![a-z])v(?:ersion)?[ _-]?(\d{1,9}(?:\.\d{1,9})*)", re.IGNORECASE)
_SEARCHED_COLUMNS = 100  # Every pair of them is tried.
_ANSWERS = ("output_a", "output_b")


def candidate_lead(first: str, second: str) -> int:
    """Positive if two names say that the first is the candidate, negative if the second, else 0.

    The size is 2 when both names say so, and 1 when only one does.
    """
    if lead := _side(first) - _side(second):
        return lead
    versions = [_VERSION.search(name) for name in (first, second)]
    numbers = [tuple(map(int, found[1].split("."))) for found in versions if found]
    if len(numbers) < 2 or numbers[0] == numbers[1]:
        return 0
    return 2 if numbers[0] > numbers[1] else -2


def _side(name: str) -> int:
    said = set(words(name))
    return int(not _CANDIDATE.isdisjoint(said)) - int(not _BASELINE.isdisjoint(said))


def with_answers(table: Table) -> Table:
    """The table with `output_a` as the answer that its judges call A, and `output_b` the other."""
    if any(table.options.headers_for(role) == () for role in _ANSWERS):
        return table
    pair = _answer_columns(table)
    if pair is None:
        return table
    a, b = sorted(pair)
    if _are_placed(table.names[b], table.names[a]):
        a, b = b, a
    if table.chosen("output_a") == [b] or table.chosen("output_b") == [a]:
        a, b = b, a
    return replace(table, roles={**table.roles, "output_a": a, "output_b": b})


def _answer_columns(table: Table) -> tuple[int, int] | None:
    known = [table.roles[role] for role in _ANSWERS if role in table.roles]
    if len(known) == 2:
        return known[0], known[1]
    cells = table.grid.cells
    columns = islice(known + table.spare, _SEARCHED_COLUMNS)
    merits = {
        # Beside the models' names or scores, their answers are what varies most.
        pair: (strength, min(cells[column].nunique() for column in pair))
        for pair in combinations(columns, 2)
        if set(known) <= set(pair)
        and (strength := _contrast(*(table.names[column] for column in pair)))
        and all(share_of_scores(cells[column]) < 1 or known for column in pair)
    }
    return max(merits, key=merits.__getitem__, default=None)


def _contrast(first: str, second: str) -> int:
    """How plainly two headers name the two sides of one thing."""
    ours, theirs = set(words(first)), set(words(second))
    alike = len(ours - theirs) <= 1 and len(theirs - ours) <= 1
    lead = abs(candidate_lead(first, second))
    if lead == 2:
        return 3 if alike else 2
    placed = _are_placed(first, second) or _are_placed(second, first)
    return int(alike and bool(ours & theirs) and (lead > 0 or placed))


def _are_placed(first: str, second: str) -> bool:
    """Whether two headers themselves say that these are answers A and B."""
    return any(a in words(first) and b in words(second) for a, b in _PLACES)


def a_is_candidate(table: Table) -> bool:
    return {*_ANSWERS} <= table.roles.keys() and candidate_lead(*map(table.label, _ANSWERS)) > 0


def headers_place_the_runs(table: Table) -> bool:
    """Whether the answers' headers give both a run and its place, as "Answer A (new)" does."""
    if not {*_ANSWERS} <= table.roles.keys():
        return False
    first, second = map(table.label, _ANSWERS)
    return _are_placed(first, second) and candidate_lead(first, second) != 0


def sides_assumption(table: Table, for_a: NDArray[np.float64]) -> tuple[Assumption, ...]:
    """The guess that A is the first answer, where it could also mean the baseline's.

    `for_a` is 1 for each row that A won, and -1 for each that B won.
    """
    if not a_is_candidate(table) or any(map(table.chosen, _ANSWERS)):
        return ()
    first, second = map(table.label, _ANSWERS)
    if _are_placed(first, second):
        return ()
    blank_a, blank_b = ((table.text(role).str.strip() == "").to_numpy() for role in _ANSWERS)
    blanks_win = np.nansum(for_a[blank_a & ~blank_b]) > np.nansum(for_a[blank_b & ~blank_a])
    text = f"In the judgements, A is taken to mean the first answer, {first!r}, not the baseline's"
    return (
        Assumption(
            code="sides",
            subject=table.label("winner"),
            status="doubted" if blanks_win else "assumed",
            text=f"{text}, though blank answers then win." if blanks_win else f"{text}.",
            question="Which answer do the judgements call A, or the first?",
            answers=(_as_a(first, second), _as_a(second, first)),
        ),
    )


def _as_a(a: str, b: str) -> Answer:
    flags = ("--column", f"output_a={a}", "--column", f"output_b={b}")
    return Answer(a, flags, {"columns": [["output_a", a], ["output_b", b]]})
