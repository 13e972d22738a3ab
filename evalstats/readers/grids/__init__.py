"""From a file of any table type to cells of text."""

import re
from dataclasses import replace

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.vocabulary.columns import words
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.grids.delimited import has_known_header, read_delimited
from evalstats.readers.grids.fields import cell_text
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.markup import is_markup, read_markup
from evalstats.readers.grids.nested import is_json, read_json
from evalstats.readers.grids.parquet import is_parquet, read_parquet
from evalstats.readers.grids.workbook import is_workbook, read_workbook
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import suggestion

__all__ = ["Grid", "read_grids"]

_DURATION = r"(\d{1,4} days?,? )?\d{1,5}:\d\d:\d\d(\.\d+)?"
"""A cell that a spreadsheet stores as a duration has its days, as pandas writes them."""
_ROWS_SEARCHED = 50
_HOUR = 3600


def read_grids(
    source: Source, options: ReadOptions | None = None, *, with_hidden: bool = False
) -> list[Grid]:
    """The tables in a file: one, or one for each sheet of a workbook or list in a JSON object.

    A hidden sheet is left out unless the options name it, or `with_hidden` is set.
    """
    options = options or ReadOptions()
    limits.check_size(source.size, source.name)
    grids = _read(source, options.header_row)
    sheets = [grid.sheet for grid in grids if grid.sheet is not None]
    if options.sheet is not None and sheets:
        if options.sheet not in sheets:
            raise InputError(
                f"{source.name}: there is no sheet {options.sheet!r}. "
                + suggestion(options.sheet, sheets)
            )
        grids = [grid for grid in grids if grid.sheet == options.sheet]
    if all(grid.hidden for grid in grids):
        named = {grid.sheet for grid in grids}
    else:
        named = {*options.runs}
    grids = [replace(grid, hidden=False) if grid.sheet in named else grid for grid in grids]
    return [_with_seconds(grid) for grid in grids if with_hidden or not grid.hidden]


def _with_seconds(grid: Grid) -> Grid:
    """Durations such as 0:01:23 as numbers of seconds, under a header that ends in "(s)"."""
    for column, first_cells in enumerate(grid.cells.head(_ROWS_SEARCHED).to_numpy().T):
        if not re.fullmatch(_DURATION, next(filter(None, first_cells), "")):
            continue
        header, cells = grid.headers[column], grid.cells[column]
        is_duration = cells.str.fullmatch(_DURATION)
        seconds = pd.to_timedelta(cells[is_duration], errors="coerce").dt.total_seconds()
        # Under "Time" these may be times of day, which count upwards or keep to working hours.
        may_be_clock = seconds.is_monotonic_increasing or seconds.min() >= _HOUR
        is_named = meaning_of(header).unit is not None
        if cells[is_duration].str.contains("day").any() or (
            is_named and not (may_be_clock and "time" in words(header))
        ):
            table, headers = grid.cells.copy(deep=False), list(grid.headers)
            table[column] = seconds.dropna().map(cell_text).astype("str").combine_first(cells)
            headers[column] = f"{header.rsplit(' (', 1)[0] if ':' in header else header} (s)"
            grid = replace(grid, headers=tuple(headers), cells=table)
    return grid


def _read(source: Source, header_row: int | None) -> list[Grid]:
    if is_parquet(source):
        return [read_parquet(source)]
    if is_workbook(source):
        return read_workbook(source, header_row)
    if not source.head.strip():
        raise InputError(f"{source.name}: the file is empty. Export the results again.")
    if is_markup(source):
        return read_markup(source)
    if _is_binary(source.head) or source.head.lstrip().startswith(("%PDF", "<!", "<?", "<html")):
        raise InputError(
            f"{source.name}: this is not a table or a harness's results. "
            "Export the results as CSV, Excel, JSON, JSON Lines or Parquet."
        )
    meant_as_json = source.name.lower().endswith((".json", ".jsonl"))
    if is_json(source) or (meant_as_json and not has_known_header(source)):
        return read_json(source)
    return [read_delimited(source, header_row)]


def _is_binary(head: str) -> bool:
    return len(re.findall(r"[\x00-\x08]", head)) > max(1, len(head) / 100)
