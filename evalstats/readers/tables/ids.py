"""Which column is the item's id, as far as one table can tell.

The rules are tried in order, and the first that applies decides. What only two runs together can
show, that a column is unique and shared by both, is left to `analysis.align.roles`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import Note, listed
from evalstats.model.run import KEYS, Run
from evalstats.model.vocabulary.columns import (
    DIMENSIONS,
    ROW_IDS,
    TRACE_IDS,
    may_name_items,
    plain,
    tells_attempts_apart,
)
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.tables.table import Table
from evalstats.stats.checks import Integers
from evalstats.stats.crossing import is_crossed

_QUESTIONS = ("input", "prompt")
_MOST_TASKS = 12
_FEWEST_IN_A_TASK = 15
"""More rows than problems are usually sampled for, short of pass@100."""
_MOST_UNNUMBERED_TRIES = 5
"""A run of more rows than this, all under one id, is no single item that was tried again."""
_FILLED = 0.8
"""The share of attempts that a run has, when some went missing."""
_CODE = r"[^\s.:]{1,40}"


def with_item(table: Table) -> Table:
    """The table with the roles that say which rows are one item, as its values bear them out."""
    if table.options.headers_for("item") is not None:
        return table
    table = _without_false_keys(table)
    rules = (_sampled_problems, _finer_than_the_id, _labelled_rows, _recurring_id)
    return next(filter(None, (rule(table) for rule in rules)), table)


def with_judged_item(table: Table) -> Table:
    """The same for judgements, where an id that is new on every row would count an item twice."""
    if table.options.headers_for("item") is not None:
        return table
    if "item" in table.roles and plain(table.label("item")) in ROW_IDS:
        asked = [table.profile(role) for role in _QUESTIONS if role in table.roles][:1]
        recurs = any(not (question.is_unique or question.is_constant) for question in asked)
        if recurs and table.profile("item").is_unique:
            return table.without_role("item")
    return _without_false_keys(table)


def with_openings_as_questions(run: Run, openings: pd.Series) -> Run:
    """With nothing else to pair by, the user's first words serve, if they tell the items apart."""
    if run.has_ids or run.texts is not None:
        return run
    records = run.records.assign(input=openings.astype("str"))
    if records.duplicated(["task", "repeat", "input"]).any():
        return run
    return replace(run, records=records)


def item_role(table: Table) -> str | None:
    """The role whose column tells the items apart: the id, or else the question."""
    return next((role for role in ("item", *_QUESTIONS) if role in table.roles), None)


def repeated_items(table: Table) -> Integers | None:
    """A number for each row's item in its run; None when no item has two rows."""
    role = item_role(table)
    items = None if role is None else _groups(table, table.roles[role])
    return None if items is None or _are_distinct(items) else items


def refuse_metrics_in_ids(table: Table) -> None:
    """Refuse rows called "page1:cer" and "page1:length", which are no items of one score."""
    parts = table.profile("item").head.str.extract(r"^.+[:|/]([^:|/]+)$")[0]
    names = [] if parts.hasnans or table.chosen("item") else parts.unique().tolist()
    known = [meaning for meaning in map(meaning_of, names) if meaning.purpose != "unknown"]
    recurring = 2 <= len(names) <= len(parts) / 2 and 2 * len(known) > len(names)
    if recurring and any(meaning.settled for meaning in known):
        raise table.grid.unclear(
            f"the rows' ids end in the names of metrics ({listed(names)}). Move those to a column"
            " called 'metric'. If the rows are items of one score, choose the item's column."
        )


def repeat_note(table: Table, records: pd.DataFrame) -> list[Note]:
    """Warn when lines that will be averaged as repeats look like different things."""
    rivals = {table.names[c] for role in ("run", "task", "item") for c in table.named(role)}
    suspects = [
        name
        for name in records.columns.drop(list(KEYS), errors="ignore")
        if name in rivals or name in _QUESTIONS or plain(name) in DIMENSIONS
    ]
    if "item" not in records or not suspects or table.profile("item").is_unique:
        return []
    keys = [key for key in ("task", "item") if key in records]
    repeated = records[records.duplicated(keys, keep=False)]
    firsts = (~repeated.duplicated(keys)).sum()
    for name in suspects:
        if (~repeated.duplicated([*keys, name])).sum() > firsts:
            text = (
                f"Lines with the same item id are averaged as repeats, though they differ in "
                f"{name!r}. If they are not repeats, choose other run, task or item columns."
            )
            return [Note("doubtful_repeats", text)]
    return []


def _without_false_keys(table: Table) -> Table:
    """Take the role from a tracing tool's id, and from a key that is the same in a whole run."""
    traced = not TRACE_IDS.isdisjoint(map(plain, table.names.values())) and "input" in table.roles
    if traced and "item" in table.roles and plain(table.label("item")) == "id":
        table = table.without_role("item")  # It is new in every run, so it would pair nothing.
    while (role := item_role(table)) and not table.chosen(role) and _is_constant(table, role):
        table = table.without_role(role)
    return table


def _is_constant(table: Table, role: str) -> bool:
    """Whether all of each run's rows have one value here, and nothing numbers them as attempts."""
    runs = table.profile("run").distinct if "run" in table.roles else 1
    if table.profile(role).head.nunique() > runs or table.profile(role).distinct > runs:
        return False
    attempts = _groups(table, table.roles[role], *_attempt_columns(table))
    one_a_run = _groups(table, table.roles[role], within=("run",)).max() + 1 == runs
    most = _MOST_UNNUMBERED_TRIES if role == "item" else 1
    return bool(one_a_run and np.bincount(attempts).max() > most)


def _sampled_problems(table: Table) -> Table | None:
    """Where a column such as "sample_id" counts anew for each of many problems, those are items."""
    roles = table.roles
    if "item" in roles:
        counters = [roles["item"]]
    elif item_role(table):
        return None
    else:
        counters = [*table.spare, *([roles["repeat"]] if "repeat" in roles else [])]
    for counter in (column for column in counters if tells_attempts_apart(table.names[column])):
        tries = table.grid.profile(counter).distinct
        if not 1 < tries < len(table.grid.cells) / _MOST_TASKS:
            continue
        for column in (c for c in table.spare if _is_tried(table, c, counter, tries)):
            if roles.get("item") == counter and "repeat" not in roles:
                table = table.with_role("repeat", counter, "it counts anew for each item")
            return _with_attempts_at(table, column)
    return None


def _is_tried(table: Table, column: int, counter: int, tries: int) -> bool:
    """Whether each of a column's values has about every number of the counter, and each once."""
    items = _groups(table, column)
    count = int(items.max()) + 1
    fewest = _MOST_TASKS if column in table.named("item") else max(tries, _MOST_TASKS)
    if table.grid.profile(column).distinct <= fewest or len(items) < _FILLED * count * tries:
        return False
    asked = [table.roles["input"]] if "input" in table.roles else []
    one_question = _groups(table, column, *asked).max() + 1 == count
    return bool(one_question) and _are_distinct(_groups(table, column, counter))


def _finer_than_the_id(table: Table) -> Table | None:
    """An id whose rows are different items is their task or their cluster."""
    if "item" not in table.roles:
        return None
    coarse, label = table.roles["item"], table.label("item")
    if "input" not in table.roles and table.named("item") == [coarse]:
        return table  # Nothing could tell the rows of one id apart.
    groups = _groups(table, coarse)
    if _are_distinct(groups) or (finer := _finer_column(table, groups)) is None:
        return table
    table, evidence = table.without_role("item"), "several items share each value"
    if finer != table.roles.get("input"):
        table = table.with_role("item", finer, "it tells the rows of one id apart")
    count = int(groups.max()) + 1
    few = count <= _MOST_TASKS and len(groups) >= _FEWEST_IN_A_TASK * count
    if few and plain(label) == "taskid" and "task" not in table.roles:
        note = Note("id_is_task", f"Many items share each {label!r}, so it is read as their task.")
        return table.with_role("task", coarse, evidence).with_note(note)
    if "cluster" in table.roles or table.options.headers_for("cluster") is not None:
        return table
    return replace(table.with_role("cluster", coarse, evidence), assumptions=(_clusters(label),))


def _finer_column(table: Table, groups: Integers) -> int | None:
    """Another id, or else the question, if it shows the rows of one id to be different items."""
    coarse, attempts = table.roles["item"], _attempt_columns(table)
    if attempts and _are_distinct(_groups(table, coarse, *attempts)):
        return None
    if "input" in table.roles:
        more_questions = _groups(table, coarse, table.roles["input"]).max() - groups.max()
        # A few ids with two wordings are slips, which pairing reports.
        if more_questions < (len(groups) - groups.max() - 1) / 2:
            return None
    ids = (c for c in table.named("item") if c != coarse and table.grid.profile(c).is_full)
    finer = (column for column in ids if _are_distinct(_groups(table, column, *attempts)))
    return next(finer, table.roles.get("input"))


def _labelled_rows(table: Table) -> Table | None:
    """A first column with no header and a word of its own on each row is an index of pandas."""
    if table.grid.headers[0] or 0 not in table.spare:
        return None
    index = table.grid.profile(0)
    if index.holds_scores or not (index.is_full and index.is_unique):
        return None
    return table.with_role("item", 0, "it labels each row")


def _recurring_id(table: Table) -> Table | None:
    """Rows that share a "scenario_id" are repeats, where nothing else names the items."""
    named = [c for c in table.spare if may_name_items(table.names[c])]
    named = [column for column in named if table.grid.profile(column).is_full]
    if item_role(table) or not named or any(_is_key(table, column) for column in table.spare):
        return None
    column = max(named, key=lambda column: table.grid.profile(column).distinct)
    items = _groups(table, column)
    crossed = (is_crossed(items, table.grid.profile(c).codes) for c in table.names if c != column)
    if np.bincount(items).mean() > 2 and not any(crossed):
        return None
    return _with_attempts_at(table, column)


def _with_attempts_at(table: Table, column: int) -> Table:
    text = f"Rows with the same {table.names[column]!r} are read as attempts at one item."
    table = table.with_role("item", column, "its values recur as attempts do")
    return table.with_note(Note("id_guessed", text))


def _is_key(table: Table, column: int) -> bool:
    """Whether each row has a short code of its own here."""
    coded = table.grid.profile(column).head.str.fullmatch(_CODE).all()
    return bool(coded) and _are_distinct(_groups(table, column))


def _attempt_columns(table: Table) -> list[int]:
    return [table.roles[role] for role in ("repeat", "metric") if role in table.roles]


def _groups(table: Table, *columns: int, within: tuple[str, ...] = ("run", "task")) -> Integers:
    """A number for each row, equal where these columns and the roles `within` are."""
    first, *others = *columns, *(table.roles[role] for role in within if role in table.roles)
    numbers = table.grid.profile(first).codes
    for other in () if _are_distinct(numbers) else map(table.grid.profile, others):
        numbers = pd.factorize(numbers * other.distinct + other.codes)[0]
    return numbers


def _are_distinct(numbers: Integers) -> bool:
    return bool(numbers.max() + 1 == len(numbers))


def _clusters(label: str) -> Assumption:
    def answer(text: str, role: str, header: str) -> Answer:
        return Answer(text, ("--column", f"{role}={header}"), {"columns": [[role, header]]})

    return Assumption(
        code="clusters",
        subject=label,
        status="assumed",
        text=f"Items with the same “{label}” are taken to be related, and to move together.",
        question=f"Are items with the same “{label}” related?",
        answers=(
            answer("Related", "cluster", label),
            answer("It is their task", "task", label),
            answer("Unrelated", "cluster", ""),
        ),
    )
