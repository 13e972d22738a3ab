"""Cells that hold a whole object, as JSON or as pandas prints it."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from evalstats.errors import InputError
from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.grids.fields import flatten
from evalstats.readers.io.json_text import parse_json

USUALLY_PACKED = "(?i)scores|metrics|feedback|metadata"


def unpacked(grid: Grid, headers: str) -> Grid:
    """Give each field its own column, in the columns of objects whose headers match a pattern."""
    if not any(re.fullmatch(headers, header) for header in grid.headers):
        return grid
    columns: list[tuple[str, pd.Series]] = []
    for header, (_, cells) in zip(grid.headers, grid.cells.items(), strict=True):
        objects = _objects(cells, grid.name) if re.fullmatch(headers, header) else None
        fields = list(flatten(header, objects)) if objects else []
        columns += fields if any(name != header for name, _ in fields) else [(header, cells)]
    return _of_columns(grid, columns)


def with_columns(grid: Grid, columns: Mapping[str, pd.Series]) -> Grid:
    """The grid with these columns in place of those with their labels, or else at its end."""
    own = zip(grid.labels, grid.headers, grid.cells.items(), strict=True)
    kept = [(header, columns.get(label, cells)) for label, header, (_, cells) in own]
    return _of_columns(grid, kept + [new for new in columns.items() if new[0] not in grid.labels])


def _of_columns(grid: Grid, columns: Iterable[tuple[str, pd.Series]]) -> Grid:
    headers, texts = zip(*columns, strict=True)
    cells = pd.DataFrame({i: text.array for i, text in enumerate(texts)}, grid.cells.index)
    return replace(grid, headers=headers, cells=cells)


def _objects(cells: pd.Series, name: str) -> list[Any] | None:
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
