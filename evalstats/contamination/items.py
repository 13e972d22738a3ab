"""Eval items, and reading them from a table of texts."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from evalstats.contamination.ngrams.text import printable
from evalstats.errors import InputError
from evalstats.notes import listed
from evalstats.readers.formats.streaming.corpus import READ_ERRORS, CorpusFile, explain, opened
from evalstats.readers.formats.streaming.fields import (
    TEXT_FIELDS,
    field_key,
    field_names,
    texts_in,
    values_named,
)
from evalstats.readers.formats.streaming.layout import recognize
from evalstats.readers.formats.streaming.records import Records, Unreadable

_TASK_FIELDS = ("task", "benchmark", "benchmark_id", "dataset", "subset")
_ID_FIELDS = (
    *("item", "item_id", "example_id", "question_id", "sample_id", "instance_id", "input_id"),
    *("doc_id", "test_id", "id", "№", "#"),
)


@dataclass(frozen=True)
class EvalItem:
    """One question to screen: its task, its id within the task, and its text."""

    task: str
    item: str
    text: str


def eval_items(
    file: CorpusFile | str | os.PathLike[str], fields: Sequence[str] = ()
) -> list[EvalItem]:
    """Read the items of a table of texts, which needs no scores.

    An item's text is its `fields`, joined; by default the first present of input, question,
    prompt, text and messages. Its id is the table's, else its row number, and its task the
    table's, else the file's name. Rows that repeat an item count once.
    """
    file = file if isinstance(file, CorpusFile) else CorpusFile(file)
    names = field_names(fields)
    records = _read(file)
    name = re.sub(r"(?<=.)(\.[A-Za-z]+)+$", "", PurePath(file.name).name)
    items = [
        EvalItem(
            task=printable(_label(record, _TASK_FIELDS) or name),
            item=printable(_label(record, _ID_FIELDS) or str(row)),
            text=printable(_text(record, names)),
        )
        for row, record in enumerate(records, 1)
    ]
    if not any(item.text for item in items):
        present = [key for record in records[:1] if isinstance(record, dict) for key in record]
        if not present:
            raise InputError(f"{file.name} has no text. Choose a file with the eval's questions.")
        raise InputError(
            f"{file.name} has no text in a field named {' or '.join(names or TEXT_FIELDS)}. "
            f"Its fields are {listed(present, most=12)}: choose the one with the questions."
        )
    return list(dict.fromkeys(items))


def _read(file: CorpusFile) -> list[Any]:
    try:
        with opened(file) as (_, stream):
            numbered = list(Records(stream, recognize(stream, file.name)))
    except READ_ERRORS as error:
        raise InputError(
            f"{file.name} cannot be read: {explain(error)}. Check the file, or choose another."
        ) from error
    for line, record in numbered:
        if isinstance(record, Unreadable):
            raise InputError(f"{file.name}, line {line}: {record.reason}. Correct or remove it.")
    records = [record for _, record in numbered]
    return _unwrapped(records[0]) if len(records) == 1 else records


def _unwrapped(record: Any) -> list[Any]:
    """The rows of a file like {"examples": [...]}, or else the file's only record."""
    values = record.values() if isinstance(record, dict) else []
    tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(tables) == 1 and not _speaker(tables[0][0]) and not _label(record, TEXT_FIELDS):
        return tables[0]
    return [record]


def _label(record: Any, names: Sequence[str]) -> str:
    cells = {field_key(k): v for k, v in record.items()} if isinstance(record, dict) else {}
    values = (cells.get(field_key(name)) for name in names)
    return next((str(v) for v in values if isinstance(v, str | int | float) and v != ""), "")


def _text(record: Any, fields: Sequence[str]) -> str:
    if not isinstance(record, dict):
        return _question(record)
    outermost = set(map(field_key, record))
    names = fields or sorted(TEXT_FIELDS, key=lambda name: name not in outermost)
    questions = ("\n".join(map(_question, values_named(record, name))) for name in names)
    present = filter(str.strip, questions)
    return "\n".join(present) if fields else next(present, "")


def _question(value: Any) -> str:
    """A value's text. Of a chat, the user's last turn: the rest is instructions and examples."""
    if isinstance(value, list):
        asked = [turn for turn in value if _speaker(turn) in ("user", "human")]
        if asked:
            value = asked[-1].get("content", asked[-1].get("value"))
            value = values_named(value, "text") or value
    return "\n".join(texts_in(value)).strip()


def _speaker(turn: Any) -> Any:
    return turn.get("role", turn.get("from")) if isinstance(turn, dict) else None
