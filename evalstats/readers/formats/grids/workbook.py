"""Excel and OpenDocument spreadsheets."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from evalstats.errors import InputError
from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.grids.fields import cell_text
from evalstats.readers.formats.grids.header import under_header
from evalstats.readers.formats.grids.opendocument import Merge, merged_cells
from evalstats.readers.formats.grids.sheet_size import within_limits
from evalstats.readers.formats.grids.strays import are_strays, stray_tally
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(source: Source) -> bool:
    """Whether the file is a spreadsheet."""
    if not source.is_zip:
        return (
            source.start.startswith(_OLD_EXCEL) and "Workbook".encode("utf-16-le") in source.read()
        )
    parts = source.parts
    if "mimetype" in parts:
        return b"opendocument.spreadsheet" in parts["mimetype"].start
    return "xl/workbook.xml" in parts or "xl/workbook.bin" in parts


def read_workbook(source: Source, header_row: int | None) -> list[Grid]:
    """Read every worksheet."""
    try:
        source, cut_out = within_limits(source)
        sheets = {own.name: _cells(own, merges, source.name) for own, merges in _sheets(source)}
    except (CalamineError, ElementTree.ParseError) as error:
        raise InputError(
            f"{source.name}: the spreadsheet is damaged or needs a password. Save it again."
        ) from error
    grids = []
    for name, (cells, strays) in sheets.items():
        raw = Grid(
            file=source.name, sheet=name if len(sheets) > 1 else None, headers=(), cells=cells
        )
        left_out = stray_tally(raw.name, cut_out.get(name, []) + strays)
        grids.append(under_header(replace(raw, left_out=left_out), header_row))
    return grids


def _sheets(source: Source) -> Iterator[tuple[CalamineSheet, list[Merge]]]:
    with source.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
    content = source.parts.get("content.xml") if source.is_zip else None
    merges = dict(merged_cells(content)) if content else {}
    for name in (own.name for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(name, load_merged_cells=not content)
        yield sheet, merges.get(name, []) if content else sheet.merged_cell_ranges


def _cells(
    sheet: CalamineSheet, merges: list[Merge], file: str
) -> tuple[pd.DataFrame, list[tuple[int, int]]]:
    """A sheet's table, and the strays beyond it."""
    lines = enumerate(sheet.iter_rows() if sheet.start else ())
    held = {number: row for number, row in lines if row.count("") < len(row)}
    if not held:
        return pd.DataFrame(), []
    _, margin = sheet.start or (0, 0)  # The rows begin at the first filled column.
    positions, columns = np.nonzero(np.array(list(held.values()), dtype=object) != "")
    numbers = np.array(list(held))[positions]
    stray = are_strays(numbers, columns)
    height, width = numbers[~stray].max() + 1, columns[~stray].max() + 1
    limits.check_columns(margin + width, file)
    rows = [
        [""] * margin + [*map(cell_text, held.get(number, [""] * width)[:width])]
        for number in range(height)
    ]
    # A task or model is often written once, in a cell merged down the rows that it covers.
    for (top, left), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    strays = zip((numbers[stray] + 1).tolist(), (columns[stray] + margin + 1).tolist(), strict=True)
    return pd.DataFrame(rows, index=range(1, height + 1), dtype="str"), list(strays)
