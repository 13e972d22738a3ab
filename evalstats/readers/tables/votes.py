"""What each row of a side-by-side table says, once the order of showing is undone."""

import re
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import Note
from evalstats.model.vocabulary.cells import PLACE_VOTES, SWAPPED, TIES, UNSWAPPED, VOTE_FILLER
from evalstats.model.vocabulary.columns import ORDER_WORDS, plain, words
from evalstats.model.vocabulary.runs import are_placed, candidate_lead, side_of
from evalstats.readers.position_bias import position_notes
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import suggestion

_LETTERS = {"a": 1.0, "b": -1.0}
_RANKED = {"a>b": 1.0, "a>>b": 1.0, "b>a": -1.0, "b>>a": -1.0, "a=b": 0.0}
_NUMBERED = {"1": 1.0, "2": -1.0, "0": 0.0}
_SEARCHED_ROWS, _MOST_SPELLINGS = 5_000, 20
_SEARCHED_COLUMNS = 100  # Every pair of them is tried.
_ANSWERS = ("output_a", "output_b")


@dataclass(frozen=True, eq=False)
class Votes:
    """The judgements of one pair of runs."""

    runs: tuple[str, str]
    for_first: NDArray[np.float64]
    """For each row: 1 if the first run won, -1 if the second did, 0 for a tie, else NaN."""
    flipped: NDArray[np.bool_]
    """Where the first run's answer is in the column for answer B."""
    shown_second: NDArray[np.bool_] | None
    """Where the first run's answer was shown second. None if the table does not say."""
    assumptions: tuple[Assumption, ...] = ()


def kinds_of_vote(cells: pd.Series) -> set[float]:
    """Which of 1 for A, -1 for B and 0 for a tie a column holds: none if it holds anything else."""
    votes = {_vote(cell, _LETTERS | PLACE_VOTES) for cell in _spellings(cells) if cell.strip()}
    return set() if None in votes else {vote for vote in (1.0, 0.0, -1.0) if vote in votes}


def names_two_columns(table: Table, column: int) -> bool:
    """Whether each judgement is a tie or the header of one of two answers."""
    names = {plain(cell) for cell in _names_among(table.grid.cells[column])}
    answers = [table.grid.profile(c) for c, name in table.names.items() if plain(name) in names]
    return len(names) == len(answers) == 2 and not any(answer.holds_scores for answer in answers)


def names_two_runs(table: Table, column: int) -> bool:
    """Whether the cells are two names and ties, or names such as Old and New."""
    profile = table.grid.profile(column)
    names = [*{plain(cell): cell for cell in _names_among(profile.cells)}.values()]
    tied = any(_vote(cell, {}) == 0 for cell in _spellings(profile.cells))
    sided = all(map(side_of, names))
    if profile.score_share or any(kinds_of_vote(pd.Series([name])) for name in names):
        return False
    return (len(names) == 2 and (tied or sided)) or (len(names) == 1 and tied and sided)


def _spellings(cells: pd.Series) -> list[str]:
    """The first few different cells, which are all that a column of votes has."""
    return [*cells.head(_SEARCHED_ROWS).unique()[:_MOST_SPELLINGS]]


def _names_among(cells: pd.Series) -> list[str]:
    return [cell for cell in _spellings(cells) if _vote(cell, {}) is None]


def read_votes(table: Table, items: NDArray[np.intp]) -> Votes:
    """Read the winner column. `items` numbers each row's item."""
    if "run_a" in table.roles and "run_b" in table.roles:
        return _votes_beside_models(table)
    winner, moved = table.text("winner"), _rows_with_answers_swapped(table, items)
    placed = headers_place_the_runs(table)
    if names := _runs_among_winners(table, winner):
        sides = {plain(names[0]): 1.0, plain(names[1]): -1.0}
        flipped = moved != (a_is_candidate(table) != (candidate_lead(*names) > 0))
        known = placed and candidate_lead(*names) != 0 and "swapped" not in table.roles
        return Votes(
            names, _parse_votes(table, winner, sides).to_numpy(), flipped, _if_known(known, flipped)
        )
    by_place = _by_place(table, winner).to_numpy()
    marked = _swap_marks(table)
    if marked is not None and marked.any() and not (_votes_are_for_places(table) or moved.any()):
        raise table.grid.unclear(
            f"{table.label('swapped')!r} says that some rows showed B first, so 'A' could mean the "
            "answer shown first or always the same run. If it means the answer shown first, choose "
            "that column as 'swapped'; otherwise choose no column as 'swapped'."
        )
    b_first = moved if marked is None else marked
    known = marked is not None or bool(moved.any()) or placed or _votes_are_for_places(table)
    for_a = np.where(b_first, -by_place, by_place)
    flipped = b_first if moved.any() else moved
    if a_is_candidate(table):
        guesses = sides_assumption(table, for_a)
        return Votes(
            ("baseline", "candidate"), -for_a, ~flipped, _if_known(known, ~b_first), guesses
        )
    return Votes(("A", "B"), for_a, flipped, _if_known(known, b_first))


def _if_known(known: bool, shown_second: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    return shown_second if known else None


def _votes_beside_models(table: Table) -> Votes:
    """The votes of a table that names the models A and B of each row."""
    winner, model_a = table.text("winner"), table.text("run_a")
    first, second = _in_order([*model_a.unique(), *table.text("run_b").unique()])
    flipped = (model_a != first).to_numpy()
    # Where model A is always the same, only a column of swaps can tell the order of showing.
    fixed = model_a.nunique() == 1 and "swapped" in table.roles
    marked = _swap_marks(table, strict=False) if fixed else None
    shown_second = flipped if marked is None else flipped != marked
    named = winner.map({first: 1.0, second: -1.0}).to_numpy(dtype=float)
    by_place = _by_place(table, winner[np.isnan(named)]).reindex(winner.index).to_numpy()
    placed = np.where(shown_second if _votes_are_for_places(table) else flipped, -1, 1) * by_place
    # FastChat's tables have one row for the two orders, and mark those that disagreed.
    merged = winner.str.contains("inconsistent").any()
    unread = fixed and marked is None and table.text("swapped").nunique() == 2
    for_first = np.where(np.isnan(named), placed, named)
    return Votes(
        (first, second), for_first, flipped, _if_known(not (merged or unread), shown_second)
    )


def order_notes(table: Table, votes: Votes, items: NDArray[np.intp]) -> list[Note]:
    """The notes on position bias, or none where the table does not say who was shown first."""
    second = votes.shown_second
    first_run, second_run = (plain(run) for run in votes.runs)
    for column in table.spare:
        header, cells = set(words(table.names[column])), table.grid.cells[column]
        if header.isdisjoint(ORDER_WORDS) or cells.nunique() > 2:
            continue
        if "first" in header and set(map(plain, cells.unique())) <= {first_run, second_run}:
            second = (cells.map(plain) == second_run).to_numpy()
            break
        if second is not None and second.all() == second.any():
            second = None  # This column may say that the order changed, in words unknown to us.
    if second is None:
        return []
    runs = np.array(votes.runs, dtype=object)
    for_shown_first = np.where(second, -votes.for_first, votes.for_first)
    judgements = zip(items, runs[1 * second], runs[1 - second], for_shown_first, strict=True)
    return position_notes(table.grid.name, judgements)


def _in_order(names: list[str]) -> tuple[str, str]:
    """Two runs in an order that does not depend on the order of the rows."""
    shown_first = names[0] if len(names) == 2 else None
    first, second = sorted(set(names), key=lambda name: (name != shown_first, name))
    if shown_first is None and candidate_lead(first, second) > 0:
        return second, first
    return first, second


def _vote(cell: str, sides: dict[str, float]) -> float | None:
    word = plain(cell)
    if word in ("", "nan"):
        return np.nan
    if (ranked := re.sub(r"[\[\] ]", "", cell.lower())) in _RANKED:
        return _RANKED[ranked]
    if word in sides:
        return None if cell.startswith("-") else sides[word]
    return 0.0 if word in TIES else sides.get(VOTE_FILLER.sub("", word))


def _parse_votes(table: Table, cells: pd.Series, sides: dict[str, float]) -> pd.Series:
    votes = {cell: _vote(cell, sides) for cell in cells.unique()}
    for cell, vote in votes.items():
        if vote is None:
            raise table.grid.unclear(
                f"the judgement {cell[:60]!r} is not A, B, tie or the name of one of the two "
                "runs. Correct it, leave it blank, or choose another column as the winner.",
                row=(cells == cell).idxmax(),
            )
    return cells.map(votes).astype("float64")


def _by_place(table: Table, winner: pd.Series) -> pd.Series:
    # With only 0 and 1 there is no telling whether 0 is a tie, a loss or answer A.
    numbered = _NUMBERED if winner.str.endswith("2").any() else {}
    return _parse_votes(table, winner, _LETTERS | PLACE_VOTES | numbered)


def _runs_among_winners(table: Table, winner: pd.Series) -> tuple[str, str] | None:
    """The two runs, when the winner column gives names instead of A and B."""
    cells = {plain(cell): cell for cell in sorted(winner.unique(), reverse=True)}.values()
    places = _LETTERS | PLACE_VOTES | _NUMBERED
    names = [cell for cell in cells if _vote(cell, places) is None]
    if not names or any(_vote(cell, places) in (1, -1) for cell in cells):
        return None
    if len(chosen := table.options.runs) == 2:
        for name in names:
            if plain(name) not in map(plain, chosen):
                raise table.grid.unclear(
                    f"the winner {name[:60]!r} is neither of the chosen runs. "
                    + suggestion(name, chosen),
                    row=(winner == name).idxmax(),
                )
        return chosen[0], chosen[1]
    if len(names) == 1 and plain(names[0]) in ("baseline", "candidate"):
        return "baseline", "candidate"
    if len(names) == 1 and (side := side_of(names[0])):  # The other run never won.
        return ("baseline", names[0]) if side > 0 else (names[0], "candidate")
    return _in_order(names * 2) if len(names) == 2 else None


def _rows_with_answers_swapped(table: Table, items: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The rows that show an item's two answers the other way round from its first row."""
    if "output_a" not in table.roles or "output_b" not in table.roles:
        return np.zeros(len(items), dtype=bool)
    a, b = table.text("output_a"), table.text("output_b")
    first_a, first_b = (answers.groupby(items).transform("first") for answers in (a, b))
    return ((a != b) & (a == first_b) & (b == first_a)).to_numpy()


def _swap_marks(table: Table, *, strict: bool = True) -> NDArray[np.bool_] | None:
    """The rows that showed B first, by the column of swaps. None if no column says."""
    if "swapped" not in table.roles:
        return None
    marks = table.text("swapped").str.lower().str.replace(r"[\W_]+", "", regex=True)
    if not (unknown := ~marks.isin(SWAPPED | UNSWAPPED)).any():
        return marks.isin(SWAPPED).to_numpy()
    numbers_the_rows = plain(table.label("swapped")) == "order" and marks.nunique() > 2
    if not table.chosen("swapped") and (numbers_the_rows or not strict):
        return None
    raise table.grid.unclear(
        f"{table.label('swapped')!r} does not say whether A and B changed places. "
        "Write AB or BA, or yes or no, or choose no column as 'swapped'.",
        row=unknown.idxmax(),
    )


def _votes_are_for_places(table: Table) -> bool:
    """Whether a vote names the answer shown first or second, and not always the same run."""
    by_position = table.text("winner").str.lower().isin(PLACE_VOTES).any()
    return bool(by_position or table.chosen("swapped"))


def with_answers(table: Table) -> Table:
    """The table with `output_a` as the answer that its judges call A, and `output_b` the other."""
    if any(table.options.headers_for(role) == () for role in _ANSWERS):
        return table
    pair = _answer_columns(table)
    if pair is None:
        return table
    a, b = sorted(pair)
    if are_placed(table.names[b], table.names[a]):
        a, b = b, a
    if table.chosen("output_a") == [b] or table.chosen("output_b") == [a]:
        a, b = b, a
    return table.with_role("output_a", a, "its header").with_role("output_b", b, "its header")


def _answer_columns(table: Table) -> tuple[int, int] | None:
    known = [table.roles[role] for role in _ANSWERS if role in table.roles]
    if len(known) == 2:
        return known[0], known[1]
    profile = table.grid.profile
    columns = islice(known + table.spare, _SEARCHED_COLUMNS)

    def merit(pair: tuple[int, int]) -> tuple[bool, int, int]:
        """Beside the models' names or scores, their answers are what varies most."""
        are_texts = all(profile(column).score_share < 1 for column in pair)
        return are_texts, contrast(pair), min(profile(column).distinct for column in pair)

    def contrast(pair: tuple[int, int]) -> int:
        return _contrast(*(table.names[column] for column in pair))

    def may_be_answers(pair: tuple[int, int]) -> bool:
        """Numbers are scores, but a candidate's before the baseline's still say which A may be."""
        worded = all(profile(c).score_share < 1 or profile(c).score_words for c in pair)
        return bool(known or worded) or candidate_lead(*(table.names[c] for c in pair)) > 1

    pairs = (
        pair
        for pair in combinations(columns, 2)
        if set(known) <= set(pair) and contrast(pair) and may_be_answers(pair)
    )
    return max(pairs, key=merit, default=None)


def _contrast(first: str, second: str) -> int:
    """How plainly two headers name the two sides of one thing."""
    ours, theirs = set(words(first)), set(words(second))
    alike = len(ours - theirs) <= 1 and len(theirs - ours) <= 1
    lead = abs(candidate_lead(first, second))
    if lead == 2:
        return 3 if alike else 2
    placed = are_placed(first, second) or are_placed(second, first)
    return int(alike and bool(ours & theirs) and (lead > 0 or placed))


def a_is_candidate(table: Table) -> bool:
    """Whether the answers' headers say that answer A is the candidate's."""
    return {*_ANSWERS} <= table.roles.keys() and candidate_lead(*map(table.label, _ANSWERS)) > 0


def headers_place_the_runs(table: Table) -> bool:
    """Whether the answers' headers give both a run and its place, as "Answer A (new)" does."""
    if not {*_ANSWERS} <= table.roles.keys():
        return False
    first, second = map(table.label, _ANSWERS)
    return are_placed(first, second) and candidate_lead(first, second) != 0


def sides_assumption(table: Table, for_a: NDArray[np.float64]) -> tuple[Assumption, ...]:
    """The guess that A is the first answer, where it could also mean the baseline's.

    `for_a` is 1 for each row that A won, and -1 for each that B won.
    """
    if not a_is_candidate(table) or any(map(table.chosen, _ANSWERS)):
        return ()
    first, second = map(table.label, _ANSWERS)
    if are_placed(first, second):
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
