"""Excel and OpenDocument spreadsheets."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from evalstats.errors import InputError
from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.grids.fields import cell_text
from evalstats.readers.formats.grids.header import under_header
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BYTES_A_CELL = 100  # Even an empty one is held by calamine, in two lists and in the frame.
_SHEET_ROWS = 1_048_576
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
        if source.is_zip:
            parts = source.parts
            size = _ods_size(parts["content.xml"]) if "content.xml" in parts else _xlsx_size(parts)
            limits.check_size(size, source.name)
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheets = {name: _cells(book.get_sheet_by_name(name), source.name) for name in names}
    except (CalamineError, ElementTree.ParseError) as error:
        raise InputError(
            f"{source.name}: the spreadsheet is damaged or needs a password. Save it again."
        ) from error
    grids = []
    for name, cells in sheets.items():
        raw = Grid(
            file=source.name, sheet=name if len(sheets) > 1 else None, headers=(), cells=cells
        )
        grids.append(under_header(raw, header_row))
    return grids


def _cells(sheet: CalamineSheet, file: str) -> pd.DataFrame:
    _, last_column = sheet.end or (0, 0)
    limits.check_columns(last_column + 1, file)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A task or model is often written once, in a cell merged down the rows that it covers.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype="str")


def _xlsx_size(parts: Mapping[str, Source]) -> int:
    """The memory that the sheets need: a full rectangle of cells, each with its own text."""
    strings = parts.get("xl/sharedStrings.xml")
    lengths = (
        [len(text) for text in re.split(rb"<(?:\w+:)?si\b", strings.read())] if strings else []
    )
    size = 0
    for name, part in parts.items():
        if not name.startswith("xl/worksheets/"):
            continue
        xml = part.read()
        rows = columns = 0
        for cell in re.finditer(
            rb'\br="([A-Z]{1,3})(\d{1,9})"([^>/]*)><(?:\w+:)?(?:v>(\d{1,9}))?', xml
        ):
            rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
            if cell[4] and b't="s"' in cell[3] and int(cell[4]) + 1 < len(lengths):
                size += lengths[int(cell[4]) + 1]
        size += rows * columns * _BYTES_A_CELL
    return size


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _ods_size(content: Source) -> int:
    """As for Excel, but here one stored row or cell can stand for any number of equal ones."""
    size = row_end = last_row = last_column = 0
    with content.open() as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table":
                _check_height(last_row, content.name)
                size += last_row * last_column * _BYTES_A_CELL
                row_end = last_row = last_column = 0
            elif element.tag == f"{_TABLE}table-row":
                rows, column_end = _repeats(element, "rows"), 0
                row_end += rows
                for cell in element:
                    column_end += (columns := _repeats(cell, "columns"))
                    if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                        size += rows * columns * sum(map(len, cell.itertext()))
                        last_row, last_column = row_end, max(last_column, column_end)
                element.clear()
    return size


def _check_height(rows: int, name: str) -> None:
    if rows > _SHEET_ROWS:  # calamine would drop the rest without a word.
        raise InputError(
            f"{name}: a sheet has more than the limit of {_SHEET_ROWS:,} rows. Save it as CSV."
        )


def _repeats(element: ElementTree.Element, what: str) -> int:
    count = element.get(f"{_TABLE}number-{what}-repeated", "")
    return int(count[:18]) if count.isdecimal() else 1
