"""Side-by-side judgements: a table of A, B or tie, read as two runs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.metric import Metric
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.vocabulary.columns import (
    COMPARING_WORD,
    FIRST_OPTIONS,
    MAYBE_WINNERS,
    OUTCOME_WORDS,
    plain,
    words,
)
from evalstats.readers.grids.numbers import Profile
from evalstats.readers.tables.answers import holds_answers, with_answer_columns
from evalstats.readers.tables.ids import item_role, with_judged_item
from evalstats.readers.tables.rows import without_totals
from evalstats.readers.tables.table import Table
from evalstats.readers.tables.votes import (
    Votes,
    kinds_of_vote,
    names_two_columns,
    names_two_runs,
    order_notes,
    read_votes,
    with_answers,
)
from evalstats.readers.tables.wide import wide_views
from evalstats.readers.unclear import suggestion

_ITEM_ROLES = ("task", "item", "input", "prompt", "expected", "cluster")
_PAIR_ROLES = ("winner", "run_a", "run_b", "output_a", "output_b", "swapped", "reason")
JUDGEMENT_ROLES = (*_PAIR_ROLES, *_ITEM_ROLES)
_PREFERRED = Metric(name="preferred", bounds=(0, 1))


def with_winner(table: Table, items: Table) -> Table | None:
    """The table with its winner column found, or None if it holds no judgements."""
    if (chosen := table.options.headers_for("winner")) is not None:
        return table if chosen else None
    paired = any({f"{role}_a", f"{role}_b"} <= set(table.roles) for role in ("run", "output"))
    if paired and "winner" in table.roles and not items.chosen("score"):
        return table
    if "score" in items.roles or _has_scored_runs(table):
        return None
    cells = table.grid.cells
    scored = any(table.grid.profile(column).holds_scores for column in items.spare)
    if "winner" in table.roles:
        # Beside scores, a "preference" of "formal" or "casual" only describes the item.
        winner = cells[table.roles["winner"]]
        return (
            table
            if plain(table.label("winner")) == "winner" or _holds_votes(winner, scored)
            else None
        )
    if not paired and holds_answers(with_answer_columns(items)):
        return None  # Its classes, or groups of its items, may well be called A and B.
    votes = {column: kinds_of_vote(cells[column]) for column in table.spare}
    # Ties tell judgements from the answers to multiple-choice questions.
    evident = [
        column
        for column, kinds in votes.items()
        if (0 in kinds and len(kinds) > 1)
        or (not scored and names_two_columns(table, column))
        or (_asks_for_a_winner(table, column) and names_two_runs(table, column))
    ]
    _refuse_several(table, evident)
    named = [column for column in votes if plain(table.names[column]) in MAYBE_WINNERS]
    judged = paired and not (_has_options(table) and _has_outcomes(table))
    winners = evident or [column for column in named if judged or (votes[column] and not scored)]
    if winners:
        return _with_winner_in(table, winners[0])
    return _unfamiliar_winner(table, items, [column for column in votes if votes[column]])


def _has_scored_runs(table: Table) -> bool:
    """Whether a nested winner only remarks on objects that each hold a run's own rates."""
    if "winner" not in table.roles or "." not in table.label("winner"):
        return False
    nested = {c: name.rpartition(".")[2] for c, name in table.names.items() if "." in name}
    rates = [
        leaf
        for column, leaf in nested.items()
        if table.grid.profile(column).score_share == 1
        and np.nanmax(table.grid.numbers(column).values, initial=0) <= 1
    ]
    return len(set(rates)) < len(rates)


def _with_winner_in(table: Table, column: int) -> Table:
    return table.with_role("winner", column, "it holds votes")


def _asks_for_a_winner(table: Table, column: int) -> bool:
    return any(map(COMPARING_WORD.fullmatch, words(table.names[column])))


def _unfamiliar_winner(table: Table, items: Table, lettered: list[int]) -> Table | None:
    """Judgements without a tie, among columns of A and B that could also answer a quiz."""
    lettered = [column for column in lettered if column in items.spare]
    asking = [c for c in lettered if _asks_for_a_winner(table, c)]
    _refuse_several(table, asking)
    if len(asking or lettered) != 1:
        return None
    (column,) = asking or lettered
    judged = with_answers(_with_winner_in(table, column))
    if _has_outcomes(judged):
        return None
    if "expected" in table.roles and kinds_of_vote(table.text("expected")):
        return None
    scored = any(_may_be_scores(table.grid.profile(other)) for other in judged.spare)
    if scored and wide_views(items):
        return None
    two_answers = "output_b" in judged.roles and not _has_options(judged)
    if two_answers or (asking and not (scored and "output" in items.roles)):
        return judged
    if (
        scored
        or len(kinds_of_vote(table.grid.cells[column])) < 2
        or "answer" in words(table.names[column])
    ):
        return None
    text = (
        f"{table.names[column]!r} holds only A and B, so it is read as side-by-side judgements. "
        "If it is not, choose no column as the winner."
    )
    return judged.with_note(Note("guessed_winner", text))


def _refuse_several(table: Table, columns: list[int]) -> None:
    if len(columns) > 1:
        raise table.grid.unclear(
            f"{listed([repr(table.names[column]) for column in columns])} all hold judgements. "
            "Choose one as the winner, or give each judgement a row of its own."
        )


def _has_options(table: Table) -> bool:
    """Whether the table lists the options of a multiple-choice question."""
    return any(plain(name) in FIRST_OPTIONS for name in table.names.values())


def _has_outcomes(table: Table) -> bool:
    """Whether a column marks each row right or wrong."""
    return any(
        not OUTCOME_WORDS.isdisjoint(words(table.names[column]))
        and table.grid.profile(column).holds_scores
        for column in table.spare
    )


def _may_be_scores(profile: Profile) -> bool:
    numbers_the_rows = profile.is_unique and profile.cells.str.isdigit().all()
    return profile.holds_scores and not numbers_the_rows


def _holds_votes(cells: pd.Series, scored: bool) -> bool:
    return bool(kinds_of_vote(cells)) or not scored or set(cells) - {""} in ({"1", "2"}, {*"012"})


def read_judgements(table: Table) -> list[Run]:
    """Two runs with a record for each item, scored 1 for the run that most judgements favour."""
    table = with_answers(_one_pair(with_judged_item(without_totals(table))))
    items = _item_numbers(table)
    votes = read_votes(table, items)
    net = pd.Series(votes.for_first).groupby(items).sum(min_count=1).to_numpy()
    _, first_rows = np.unique(items, return_index=True)
    columns = {role: table.text(role) for role in _ITEM_ROLES if role in table.roles}
    records = pd.DataFrame(columns | table.slices(table.spare), index=table.grid.cells.index)
    reasons = {"reason": _reasons(table, items)} if "reason" in table.roles else {}
    notes = (*table.notes, *_netting_note(votes, items), *order_notes(table, votes, items))
    runs = []
    for name, side in zip(votes.runs, (1, -1), strict=True):
        won = np.where(np.isnan(net), np.nan, net * side > 0)
        scores = {"record": np.arange(len(net)), "metric": _PREFERRED.name, "score": won}
        run = Run.build(
            name,
            records.assign(**_answers(table, votes, side)).take(first_rows),
            pd.DataFrame(scores | reasons),
            [_PREFERRED],
            layout="preferences",
            notes=notes,
            assumptions=votes.assumptions,
            reading=table.reading("judgements", np.arange(len(items))),
        )
        runs.append(run)
    return runs


def _one_pair(table: Table) -> Table:
    """Keep the rows that set the two chosen runs against each other."""
    if "run_a" not in table.roles or "run_b" not in table.roles:
        return table
    a, b = table.filled("run_a", "the model"), table.filled("run_b", "the model")
    names = sorted({*a.unique(), *b.unique()})
    pair = table.options.runs if len(names) != 2 else names
    for name in pair:
        if name not in names:
            raise table.grid.unclear(f"there is no run {name!r}. {suggestion(name, names)}")
    if len(set(pair)) != 2:
        raise table.grid.unclear(
            f"it holds judgements of {counted(len(names), 'run')}: {listed(names, most=12)}. "
            "Name the two runs to compare."
        )
    others = ~(a.isin(pair) & b.isin(pair) & (a != b))
    if others.all():
        raise table.grid.unclear(
            f"{pair[0]!r} and {pair[1]!r} were never judged against each other. Name another pair."
        )
    return replace(table, grid=table.grid.without(others, "another pair of runs"))


def _item_numbers(table: Table) -> NDArray[np.intp]:
    """Number the items in order of appearance. A row with no id or question is its own item."""
    role = item_role(table)
    rows = np.arange(len(table.grid.cells))
    if role is None:
        return rows
    key = table.filled(role, "the item's id") if role == "item" else table.text(role)
    keys = [key.to_numpy(), np.where(key == "", rows, -1)]
    keys += [table.text("task").to_numpy()] if "task" in table.roles else []
    return pd.Series(rows).groupby(keys, sort=False).ngroup().to_numpy()


def _answers(table: Table, votes: Votes, side: int) -> dict[str, pd.Series]:
    if "output_a" not in table.roles or "output_b" not in table.roles:
        return {}
    in_column_a = votes.flipped != (side == 1)
    return {"output": table.text("output_a").where(in_column_a, table.text("output_b"))}


def _reasons(table: Table, items: NDArray[np.intp]) -> NDArray[np.object_]:
    reasons = table.text("reason")
    if items.max() + 1 < len(items):
        reasons = (reasons + "\n\n").where(reasons != "", "").groupby(items).sum().str.strip()
    return reasons.to_numpy()


def _netting_note(votes: Votes, items: NDArray[np.intp]) -> list[Note]:
    by_item = pd.Series(votes.for_first).groupby(items)
    several = (by_item.count() > 1).sum()
    split = ((by_item.max() > 0) & (by_item.min() < 0)).sum()
    text = (
        f"{counted(several, 'item was', 'items were')} judged more than once, in both orders or "
        "by several judges. Each counts once, for the run with more votes, or as a tie. "
        f"{counted(split, 'item')} had votes for both runs."
    )
    return [Note("netted_judgements", text)] if several else []
