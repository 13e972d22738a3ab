"""Which column is the item's id, where the headers mislead or say nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import Note, listed
from evalstats.model.run import KEYS
from evalstats.model.vocabulary.columns import may_name_items, plain, tells_attempts_apart
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.tables.table import Table
from evalstats.stats.checks import Integers
from evalstats.stats.crossing import is_crossed

_MOST_TASKS = 12
_FEWEST_IN_A_TASK = 15
"""More rows than problems are usually sampled for, short of pass@100."""
_FILLED = 0.8
"""The share of attempts that a run has, when some went missing."""
_LONGEST_ID = 40
_GLANCE = 200
_DIMENSIONS = {"category", "split", "turn", "language", "version", "promptversion", "temperature"}


def with_true_id(table: Table) -> tuple[Table, list[Assumption]]:
    """The table with the roles that its values bear out, and what that assumes."""
    if table.options.headers_for("item") is not None:
        return table, []
    if sampled := _with_sampled_problems(table):
        return sampled, []
    if "item" not in table.roles:
        return _with_unfamiliar_id(table), []
    coarse = table.roles["item"]
    if "input" not in table.roles and table.named("item") == [coarse]:
        return table, []  # Nothing could tell the rows of one id apart.
    items = _numbered(table, coarse)
    if _are_distinct(items) or (finer := _finer_column(table, items)) is None:
        return table, []
    roles = {role: column for role, column in table.roles.items() if role != "item"}
    if finer != table.roles.get("input"):
        roles["item"] = finer
    label, groups = table.label("item"), int(items.max()) + 1
    few = groups <= _MOST_TASKS and len(items) >= _FEWEST_IN_A_TASK * groups
    if few and plain(label) == "taskid" and "task" not in table.roles:
        note = Note("id_is_task", f"Many items share each {label!r}, so it is read as their task.")
        return replace(table, roles=roles | {"task": coarse}, notes=(*table.notes, note)), []
    if "cluster" in table.roles or table.options.headers_for("cluster") is not None:
        return replace(table, roles=roles), []
    return replace(table, roles=roles | {"cluster": coarse}), [_clusters(label)]


def refuse_metrics_in_ids(table: Table, ids: pd.Series) -> None:
    """Rows called "page1:cer" and "page1:length" cannot be averaged as one score."""
    parts = ids.head(_GLANCE).str.extract(r"^.+[:|/]([^:|/]+)$")[0]
    names = [] if parts.hasnans or table.chosen("item") else parts.unique().tolist()
    known = [meaning for meaning in map(meaning_of, names) if meaning.purpose != "unknown"]
    recurring = 2 <= len(names) <= len(parts) / 2 and 2 * len(known) > len(names)
    if recurring and any(meaning.settled for meaning in known):
        raise table.grid.unclear(
            f"the rows' ids end in the names of metrics ({listed(names)}). Move those to a column"
            " called 'metric'. If the rows are items of one score, choose the item's column."
        )


def repeated_items(table: Table) -> Integers | None:
    """A number for each row's item in its run; None when no item has two rows."""
    role = next((role for role in ("item", "input", "prompt") if role in table.roles), None)
    items = None if role is None else _numbered(table, table.roles[role])
    return None if items is None or _are_distinct(items) else items


def repeat_note(table: Table, records: pd.DataFrame) -> list[Note]:
    """Warn when lines that will be averaged as repeats look like different things."""
    rivals = {table.names[c] for role in ("run", "task", "item") for c in table.named(role)}
    suspects = [
        name
        for name in records.columns.drop(list(KEYS), errors="ignore")
        if name in rivals or name in ("input", "prompt") or plain(name) in _DIMENSIONS
    ]
    if "item" not in records or not suspects or records["item"].is_unique:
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


def _numbered(table: Table, *columns: int) -> Integers:
    """A number for each row, equal where the run, the task and these columns are."""
    keys = [*columns, *(table.roles[role] for role in ("run", "task") if role in table.roles)]
    numbers = pd.factorize(table.grid.cells[keys[0]])[0]
    for key in keys[1:] if not _are_distinct(numbers) else ():
        codes, values = pd.factorize(table.grid.cells[key])
        numbers = pd.factorize(numbers * len(values) + codes)[0]
    return numbers


def _are_distinct(numbers: Integers) -> bool:
    return bool(numbers.max() + 1 == len(numbers))


def _finer_column(table: Table, items: Integers) -> int | None:
    """Another id, or else the question, if it shows the rows of one id to be different items."""
    coarse = table.roles["item"]
    attempts = [table.roles[role] for role in ("repeat", "metric") if role in table.roles]
    if attempts and _are_distinct(_numbered(table, coarse, *attempts)):
        return None
    differ = None
    if "input" in table.roles:
        asked = _numbered(table, coarse, table.roles["input"])
        # A few ids with two wordings are slips, which pairing reports.
        if not (differ := asked.max() - items.max() >= (len(items) - items.max() - 1) / 2):
            return None
    for column in table.named("item"):
        cells = table.grid.cells[column]
        if (
            column != coarse
            and (cells != "").all()
            and _are_distinct(_numbered(table, column, *attempts))
        ):
            return column
    return table.roles["input"] if differ else None


def _with_sampled_problems(table: Table) -> Table | None:
    """Where a column such as "sample_id" counts anew for each of many problems, those are items."""
    roles = table.roles
    if "item" in roles:
        counters = [roles["item"]]
    elif "input" in roles or "prompt" in roles:
        return None
    else:
        counters = [*table.spare, *([roles["repeat"]] if "repeat" in roles else [])]
    for counter in (own for own in counters if tells_attempts_apart(table.names[own])):
        tries = table.grid.cells[counter].nunique()
        if not 1 < tries < len(table.grid.cells) / _MOST_TASKS:
            continue
        for column in (own for own in table.spare if _is_tried(table, own, counter, tries)):
            text = f"Rows with the same {table.names[column]!r} are read as attempts at one item."
            repeat = {"repeat": counter} if roles.get("item") == counter else {}
            notes = (*table.notes, Note("id_guessed", text))
            return replace(table, roles={**repeat, **roles, "item": column}, notes=notes)
    return None


def _is_tried(table: Table, column: int, counter: int, tries: int) -> bool:
    """Whether each of a column's values has about every number of the counter, and each once."""
    items = _numbered(table, column)
    count = int(items.max()) + 1
    fewest = _MOST_TASKS if column in table.named("item") else max(tries, _MOST_TASKS)
    if table.grid.cells[column].nunique() <= fewest or len(items) < _FILLED * count * tries:
        return False
    asked = [table.roles["input"]] if "input" in table.roles else []
    one_question = _numbered(table, column, *asked).max() + 1 == count
    return bool(one_question) and _are_distinct(_numbered(table, column, counter))


def _with_unfamiliar_id(table: Table) -> Table:
    """Rows that share a "scenario_id" are repeats, where nothing else names the items.

    An id that no two rows share needs no role: pairing finds it if both runs have it.
    """
    if "input" in table.roles or "prompt" in table.roles:
        return table
    named = [c for c in table.spare if may_name_items(table.names[c])]
    named = [c for c in named if (table.grid.cells[c] != "").all()]
    if not named or any(_is_key(table, column) for column in table.spare):
        return table
    column = max(named, key=lambda column: table.grid.cells[column].nunique())
    items = _numbered(table, column)
    others = (c for c in table.names if c != column)
    crossed = (is_crossed(items, pd.factorize(table.grid.cells[c])[0]) for c in others)
    if np.bincount(items).mean() > 2 and not any(crossed):
        return table
    text = f"Rows with the same {table.names[column]!r} are read as attempts at one item."
    notes = (*table.notes, Note("id_guessed", text))
    return replace(table, roles={**table.roles, "item": column}, notes=notes)


def _is_key(table: Table, column: int) -> bool:
    """Whether each row has a short code of its own here."""
    cells = table.grid.cells[column]
    coded = cells.head(50).str.fullmatch(rf"[^\s.:]{{1,{_LONGEST_ID}}}").all()
    return bool(coded) and _are_distinct(_numbered(table, column))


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
