"""The eval items in a table of questions or a list of texts.

Tables need pandas, which a scan's workers must not load, so the package does not import this.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pandas as pd

from evalstats.contamination.ngrams.text import printable
from evalstats.contamination.results import EvalItem
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.model.vocabulary.columns import plain
from evalstats.model.vocabulary.known import require_known
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.delimited import has_known_header
from evalstats.readers.grids.fields import cell_text, speaker
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.parquet import is_parquet
from evalstats.readers.grids.workbook import is_workbook
from evalstats.readers.io.limits import parse_json
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.streaming.corpus import explain
from evalstats.readers.streaming.records import (
    TEXT_FIELDS,
    Records,
    Unreadable,
    field_names,
    is_header,
    recognize,
    texts_in,
    values_named,
)
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import NoScoresError

_WORDS_IN_A_NAME = 4  # A longer cell is a sentence, not the name of a column.


def eval_items(source: Source, fields: Sequence[str] = ()) -> list[EvalItem]:
    """Read the items of a file that needs no scores.

    An item's text is its `fields`, joined; by default its question, else its prompt, text or
    messages. Its id is the table's, else its position, and its task the table's, else the name of
    the sheet or file. Rows that repeat an item count once.
    """
    source, fields = source.decompressed(), field_names(fields)
    name = re.sub(r"(?<=.)(\.[A-Za-z]+)+$", "", PurePath(source.name).name)
    grids = _grids(source, fields)
    lines = [line for grid in grids for line in _table_items(grid, name, fields)]
    if not grids:
        lines = [(name, str(n), _question(text)) for n, text in enumerate(_bare_texts(source), 1)]
    if any(text for *_, text in lines):
        return list(dict.fromkeys(EvalItem(*map(printable, line)) for line in lines))
    if not (present := _labels(grids)):
        raise InputError(f"{source.name} has no text. Choose a file with the eval's questions.")
    sought = f"a field named {' or '.join(fields)}" if fields else "a field named like a question"
    raise InputError(
        f"{source.name} has no text in {sought}. "
        f"Its fields are {listed(present, most=12)}: choose the one with the questions."
    )


def eval_fields(source: Source) -> list[str]:
    """The fields that an eval's text could be in."""
    with suppress(InputError):
        return _labels(_grids(source.decompressed(), ()))
    return []


def _labels(grids: Sequence[Grid]) -> list[str]:
    return list(dict.fromkeys(label for grid in grids for label in grid.labels))


def _grids(source: Source, fields: Sequence[str]) -> list[Grid]:
    """The tables in a file: none if it only lists texts, a line or a JSON value each."""
    if is_parquet(source) or is_workbook(source):
        return read_grids(source)
    head = io.BytesIO(source.head.encode())
    try:
        format = recognize(head, source.name).format
    except InputError as error:
        raise InputError(
            f"{source.name} cannot be read: {explain(error)}. Check the file, or choose another."
        ) from error
    if format in ("json", "jsonl"):
        record = r"\s*\{" if format == "jsonl" else r"\s*\[?\s*\{"
        return _json_grids(source) if re.match(record, source.head) else []
    first = re.split(r"[\t;|,]", source.head.partition("\n")[0])
    short = all(len(cell.split()) <= _WORDS_IN_A_NAME for cell in first)
    if short and not {*TEXT_FIELDS, *map(plain, fields)}.isdisjoint(map(plain, first)):
        return read_grids(source, ReadOptions(header_row=1))
    by_position = any(re.fullmatch(r"column\d+", plain(field)) for field in fields)
    if format == "csv" and not is_header(first) and by_position:
        return [_without_header(*read_grids(source, ReadOptions(header_row=1)))]
    return read_grids(source) if format == "csv" or has_known_header(source) else []


def _json_grids(source: Source) -> list[Grid]:
    try:
        return read_grids(source)
    except NoScoresError:  # An object that holds no list of records is itself the only one.
        return read_grids(Source.from_bytes(source.name, f"[{source.text()}]".encode()))


def _without_header(grid: Grid) -> Grid:
    first = pd.DataFrame([grid.headers], index=[1], dtype="str")
    return replace(grid, headers=("",) * len(grid.headers), cells=pd.concat([first, grid.cells]))


def _bare_texts(source: Source) -> Iterator[Any]:
    stream = io.BytesIO(source.text().encode())
    try:
        records = list(Records(stream, recognize(stream, source.name)))
    except InputError as error:
        raise InputError(f"{source.name}: {explain(error)}. Export the file again.") from error
    for line, record in records:
        if isinstance(record, Unreadable):
            raise InputError(f"{source.name}, line {line}: {record.reason}. Correct or remove it.")
        yield record


def _table_items(grid: Grid, name: str, fields: Sequence[str]) -> list[tuple[str, str, str]]:
    grid = (
        grid.without((grid.cells == "").all(axis="columns"), "empty")
        if grid.unit == "row"
        else grid
    )
    table = Table.of(grid, ReadOptions(), ("task", "item"), dict(enumerate(grid.labels)))
    blank = pd.Series("", index=grid.cells.index)
    tasks, ids = (table.text(role) if role in table.roles else blank for role in ("task", "item"))
    texts = (_text(_record(grid.labels, row), fields) for row in grid.cells.to_numpy())
    # A record that holds a list, as of test cases, can fill several rows.
    rows = dict.fromkeys(zip(grid.cells.index, tasks, ids, texts, strict=True))
    return [
        (task or grid.sheet or name, item or str(position), text)
        for position, (_, task, item, text) in enumerate(rows, 1)
    ]


def _record(labels: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    """A row with its nesting restored, so that a field is found as it is in training text."""
    record: dict[str, Any] = {}
    for label, cell in zip(labels, cells, strict=True):
        if not cell:
            continue
        *parents, leaf = re.split(r"(?<=\w)\.(?=\w)", label)
        inner = record
        for parent in parents:
            if not isinstance(inner.get(parent), dict):
                inner[parent] = {}
            inner = inner[parent]
        inner[leaf] = _parse_list(cell)
    return record


def _parse_list(cell: str) -> Any:
    """The list that a grid wrote into a cell. A question that only looks like JSON stays whole."""
    if cell.startswith("["):
        with suppress(ValueError):
            value = parse_json(cell, "A cell")
            if texts_in(value) and (cell_text(value) == cell or any(map(speaker, value))):
                return value
    return cell


def _text(record: dict[str, Any], fields: Sequence[str]) -> str:
    outermost = set(map(plain, record))
    names = fields or sorted(TEXT_FIELDS, key=lambda name: name not in outermost)
    questions = ("\n".join(map(_question, values_named(record, name))) for name in names)
    present = filter(str.strip, questions)
    return "\n".join(present) if fields else next(present, "")


def _question(value: Any) -> str:
    """A value's text. Of a chat, the user's last turn: the rest is instructions and examples."""
    if isinstance(value, list):
        asked = [turn for turn in value if speaker(turn) in ("user", "human")]
        if asked:
            value = asked[-1].get("content", asked[-1].get("value"))
            value = values_named(value, "text") or value
    return "\n".join(texts_in(value)).strip()


def question_texts(run: Run, columns: Sequence[str] = ()) -> pd.Series:
    """The text to screen for each record: its question, or else the chosen columns, joined."""
    blank = pd.Series("", index=run.records.index, dtype="str")
    if not columns:
        return blank if run.texts is None else run.texts.fillna("")
    first, *others = (run.records.get(column, blank).fillna("") for column in columns)
    return first.str.cat(others, sep="\n").str.strip() if others else first


def items_to_screen(runs: Sequence[Run], columns: Sequence[str] = ()) -> list[EvalItem]:
    """Each item's text, once. An item that the runs word differently is screened in both forms."""
    require_known(columns, {column for run in runs for column in run.records}, "column")
    tables = [
        run.records[["task", "item"]].assign(text=question_texts(run, columns)) for run in runs
    ]
    first, *others = (
        table[table["text"] != ""].drop_duplicates(["task", "item"]) for table in tables
    )
    items = pd.concat([first, *(table[~table["text"].isin(first["text"])] for table in others)])
    return [EvalItem(*line) for line in items.sort_values(["task", "item"]).itertuples(index=False)]
