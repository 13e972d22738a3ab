"""From a file of any table type to cells of text."""

import re

from evalstats.errors import InputError
from evalstats.readers.grids.delimited import has_known_header, read_delimited
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.nested import is_json, read_json
from evalstats.readers.grids.parquet import is_parquet, read_parquet
from evalstats.readers.grids.workbook import is_workbook, read_workbook
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import suggestion

__all__ = ["Grid", "read_grids"]


def read_grids(source: Source, options: ReadOptions | None = None) -> list[Grid]:
    """The tables in a file: one, or one for each sheet of a workbook or list in a JSON object."""
    options = options or ReadOptions()
    limits.check_size(source.size, source.name)
    grids = _read(source, options.header_row)
    sheets = [grid.sheet for grid in grids if grid.sheet is not None]
    if options.sheet is None or not sheets:
        return grids
    if options.sheet not in sheets:
        raise InputError(
            f"{source.name}: there is no sheet {options.sheet!r}. "
            + suggestion(options.sheet, sheets)
        )
    return [grid for grid in grids if grid.sheet == options.sheet]


def _read(source: Source, header_row: int | None) -> list[Grid]:
    if is_parquet(source):
        return [read_parquet(source)]
    if is_workbook(source):
        return read_workbook(source, header_row)
    if not source.head.strip():
        raise InputError(f"{source.name}: the file is empty. Export the results again.")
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
