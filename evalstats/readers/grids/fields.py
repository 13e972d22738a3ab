"""Typed and nested values as columns of text, and cells that hold a whole object as columns."""

import ast
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalstats.errors import InputError
from evalstats.model.vocabulary.columns import SCORE_OBJECTS, plain
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io.limits import parse_json

_MAX_FIELDS = 200
_SIMPLE = ({str}, {int}, {float}, {int, float}, {bool})
USUALLY_PACKED = "(?i)scores|metrics|feedback|metadata"


def flatten(name: str, values: Sequence[Any]) -> Iterator[tuple[str, pd.Series]]:
    """One field of many records as columns: an object gives one for each of its present fields."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list} and plain(name) in SCORE_OBJECTS - {"score"}:
        values = [_by_name(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds == {list} and plain(name) in ("score", "scores") and all(map(_is_pair, values)):
        for side in (0, 1):  # A judge's scores for two answers.
            yield from flatten(f"{name} {side + 1}", [pair and pair[side] for pair in values])
        return
    objects = [value if type(value) is dict else {} for value in values] if dict in kinds else []
    keys = dict.fromkeys(chain.from_iterable(objects))
    if not 0 < len(keys) <= _MAX_FIELDS:
        yield name, _column(values, kinds)
        return
    if plain(name) in ("input", "inputs") and len(keys) > 1:
        yield name, _column(values, kinds)  # Only all its parts together identify the question.
    elif kinds != {dict}:
        yield name, _column([None if type(value) is dict else value for value in values], kinds)
    for key in keys:
        yield from flatten(f"{name}.{key}", [value.get(key) for value in objects])


def _is_pair(value: list[Any] | None) -> bool:
    return value is None or (len(value) == 2 and {*map(type, value)} <= {int, float})


def arrow_text(values: pa.Array) -> pd.Series:
    """An array of simple values as text."""
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    return pd.Series(pc.cast(values, pa.large_string()).fill_null(""), dtype="str")


def cell_text(value: Any) -> str:
    """One value as text. A whole number has no ".0", so that ids agree between file types."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float():
            return repr(value).removesuffix(".0")
        case timedelta():
            return str(pd.Timedelta(value))
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
        case _:
            return str(value)


def _column(values: Sequence[Any], kinds: set[type]) -> pd.Series:
    if kinds in _SIMPLE:
        try:
            return arrow_text(pa.array(values))
        except (OverflowError, pa.ArrowInvalid):
            pass  # Ids too long for 64 bits.
    return pd.Series(list(map(cell_text, values)), dtype="str")


def _by_name(entries: list[Any] | None) -> Any:
    """Turn [{"name": "f1", "score": 0.5}] into {"f1": {"score": 0.5}}."""
    named = {}
    for entry in entries or []:
        keys = entry if isinstance(entry, dict) else ()
        key = next((key for key in ("name", "key", "metric") if key in keys), None)
        if key is None or str(entry[key]) in named:
            return entries
        named[str(entry[key])] = {field: entry[field] for field in entry if field != key}
    return named


def speaker(turn: Any) -> Any:
    """Who says a turn of a chat. None for any other value."""
    return turn.get("role", turn.get("from")) if isinstance(turn, dict) else None


def unpacked(grid: Grid, headers: str) -> Grid:
    """Give each field its own column, in the columns of objects whose headers match a pattern."""
    if not any(re.fullmatch(headers, header) for header in grid.headers):
        return grid
    columns: list[tuple[str, pd.Series]] = []
    for header, (_, cells) in zip(grid.headers, grid.cells.items(), strict=True):
        objects = parse_objects(cells, grid.name) if re.fullmatch(headers, header) else None
        fields = list(flatten(header, objects)) if objects else []
        columns += fields if any(name != header for name, _ in fields) else [(header, cells)]
    return _of_columns(grid, columns)


def with_columns(grid: Grid, columns: Mapping[str, pd.Series]) -> Grid:
    """The grid with these columns in place of those with their labels, or else at its end."""
    present = zip(grid.labels, grid.headers, grid.cells.items(), strict=True)
    kept = [(header, columns.get(label, cells)) for label, header, (_, cells) in present]
    return _of_columns(grid, kept + [new for new in columns.items() if new[0] not in grid.labels])


def _of_columns(grid: Grid, columns: Iterable[tuple[str, pd.Series]]) -> Grid:
    headers, texts = zip(*columns, strict=True)
    cells = pd.DataFrame({i: text.array for i, text in enumerate(texts)}, grid.cells.index)
    return replace(grid, headers=headers, cells=cells)


def parse_objects(cells: pd.Series, name: str) -> list[Any] | None:
    """The object in each cell, written as JSON or printed by Python; None if some cell is not."""
    if not (cells.str.startswith(("{", "[{")) | cells.isin(["", "null", "[]"])).all():
        return None
    try:
        objects = parse_json(f"[{','.join(cells.replace('', 'null'))}]", name)
    except InputError:
        raise
    except ValueError:
        return _printed_objects(cells)
    return objects if len(objects) == len(cells) else None


def _printed_objects(cells: pd.Series) -> list[Any] | None:
    literals = cells.str.replace(r": nan([,}])", r": None\1", regex=True).replace("", "None")
    try:
        return [ast.literal_eval(literal) for literal in literals]
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
