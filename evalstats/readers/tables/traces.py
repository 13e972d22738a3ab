"""Exports of tracing tools such as Braintrust and LangSmith, which are tables with two twists."""

from dataclasses import replace
from typing import Any

import pandas as pd

from evalstats.errors import InputError
from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.grids.fields import flatten
from evalstats.readers.io.json_text import parse_json
from evalstats.vocabulary.columns import plain

_PACKED = ("scores", "metrics", "feedback", "metadata")


def untangled(grid: Grid) -> Grid:
    """Leave out the steps inside a trace, and give each score packed in a cell its own column."""
    if {"span_id", "root_span_id"} <= set(grid.labels):
        span, root = (grid.cells[grid.find(name)] for name in ("span_id", "root_span_id"))
        if (span == root).any():
            grid = grid.without(span != root, "a step inside another row's trace")
    if not any(plain(header) in _PACKED for header in grid.headers):
        return grid
    columns: list[tuple[str, pd.Series]] = []
    for header, (_, cells) in zip(grid.headers, grid.cells.items(), strict=True):
        objects = _objects(cells, grid.name) if plain(header) in _PACKED else None
        columns += flatten(header, objects) if objects else [(header, cells)]
    cells = pd.DataFrame({i: text.array for i, (_, text) in enumerate(columns)}, grid.cells.index)
    return replace(grid, headers=tuple(header for header, _ in columns), cells=cells)


def _objects(cells: pd.Series, name: str) -> list[Any] | None:
    if not (cells.str.startswith("{") | cells.isin(["", "null"])).all():
        return None
    try:
        objects = parse_json(f"[{','.join(cells.replace('', 'null'))}]", name)
    except InputError:
        raise
    except ValueError:
        return None
    return objects if len(objects) == len(cells) else None
