"""Excel and OpenDocument spreadsheets."""

import io
import re
import zipfile
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evalstats.errors import InputError
from evalstats.readers.grids.fields import cell_text
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.header import are_strays, cell_name, stray_tally, too_far, under_header
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first and last cell, counted from 0."""
Cells = list[tuple[int, int]]
"""Rows and columns, counted from 1."""
_BYTES_A_CELL = 100  # Even an empty one is held by calamine, in a list and in the frame.
_LARGE_RECTANGLE = 10_000_000  # Cells: a third of a gigabyte in calamine alone.
_SPARSE = 0.01  # A table fills more of its rectangle than this.
_SHEET_ROWS = 1_048_576
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"([^>/]*)><(?!/)(?:\w+:)?(?:v>(\d{1,9}))?')
_FORMULA_CELL = re.compile(
    rb'\br="([A-Z]{1,3})(\d{1,9})"([^<>/]*)><(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)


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
        source, cut_out = _within_limits(source)
        formulas = _uncalculated_formulas(source)
        sheets = [
            (sheet.name, hidden, *_cells(sheet, merges, formulas.get(sheet.name, []), source.name))
            for sheet, merges, hidden in _sheets(source)
        ]
    except (CalamineError, ElementTree.ParseError) as error:
        raise InputError(
            f"{source.name}: the spreadsheet is damaged or needs a password. Save it again."
        ) from error
    grids = []
    for name, hidden, cells, strays in sheets:
        raw = Grid(
            file=source.name, sheet=name if len(sheets) > 1 else None, headers=(), cells=cells
        )
        left_out = stray_tally(raw.name, cut_out.get(name, []) + strays)
        grid = under_header(replace(raw, left_out=left_out), header_row)
        uncalculated = _first_in_a_column(formulas.get(name, []), len(grid.cells))
        grids.append(replace(grid, hidden=hidden, uncalculated=uncalculated))
    return grids


def _sheets(source: Source) -> Iterator[tuple[CalamineSheet, list[Merge], bool]]:
    """Each worksheet, its merged cells, and whether it is hidden."""
    with source.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
    content = source.parts.get("content.xml") if source.is_zip else None
    ods_merges = dict(_merged_cells(content)) if content else {}
    for entry in book.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=not content)
            merges = ods_merges.get(entry.name, []) if content else sheet.merged_cell_ranges
            yield sheet, merges, entry.visible != SheetVisibleEnum.Visible


def _uncalculated_formulas(source: Source) -> dict[str, Cells]:
    """By sheet, the formulas that a script wrote and no spreadsheet has yet worked out.

    openpyxl leaves them without a value. XlsxWriter gives them all 0, and asks for a calculation.
    """
    if not source.is_zip or "xl/workbook.xml" not in source.parts:
        return {}
    formulas = {
        name: [
            (int(row), _column_number(letters), value)
            for letters, row, attributes, value in _FORMULA_CELL.findall(data)
            if value or b't="str"' not in attributes  # A formula may come to an empty text.
        ]
        for name, part in _worksheets(source.parts)
        if re.search(rb"[</:]f[ >]", data := part.read())
    }
    values = {value for cells in formulas.values() for *_, value in cells}
    is_asked = b'fullCalcOnLoad="1"' in source.parts["xl/workbook.xml"].read()
    missing = {b"", b"0"} if is_asked and values <= {b"", b"0"} else {b""}
    return {
        name: [(row, column) for row, column, value in cells if value in missing]
        for name, cells in formulas.items()
    }


def _first_in_a_column(cells: Cells, rows: int) -> str:
    """The name of the first of these cells to fill most of a table's column; "" if none do."""
    in_column = Counter(column for _, column in cells)
    filling = (cell for cell in cells if in_column[cell[1]] > max(1, rows / 2))
    return next((cell_name(*cell) for cell in filling), "")


def _cells(
    sheet: CalamineSheet, merges: list[Merge], blanks: Cells, file: str
) -> tuple[pd.DataFrame, Cells]:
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
    for number, column in blanks:
        if 0 < number <= height and column <= margin + width:
            rows[number - 1][column - 1] = ""
    # A task or model is often written once, in a cell merged down the rows that it covers.
    for (top, left), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    strays = zip((numbers[stray] + 1).tolist(), (columns[stray] + margin + 1).tolist(), strict=True)
    return pd.DataFrame(rows, index=range(1, height + 1), dtype="str"), list(strays)


def _merged_cells(content: Source) -> Iterator[tuple[str, list[Merge]]]:
    """Each sheet's name, with the cells in it that cover several rows."""
    row = 0
    merges: list[Merge] = []
    with content.open() as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table":
                yield element.get(f"{_TABLE}name", ""), merges
                row, merges = 0, []
            elif element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element:
                    if (height := _number_of(cell, "rows-spanned")) > 1:
                        merges.append(((row, column), (row + height - 1, column)))
                    column += _number_of(cell, "columns-repeated")
                row += _number_of(element, "rows-repeated")
                element.clear()


def _number_of(element: ElementTree.Element, what: str) -> int:
    """How many rows or columns a stored row or cell stands for, or spans."""
    count = element.get(f"{_TABLE}number-{what}", "")
    return int(count[:18]) if count.isdecimal() else 1


def _within_limits(source: Source) -> tuple[Source, dict[str, Cells]]:
    """The workbook, less any strays that can be cut out before it is opened, and those strays."""
    if not source.is_zip:
        return source, {}
    if "content.xml" in source.parts:
        limits.check_size(_ods_size(source.parts["content.xml"], source.name), source.name)
        return source, {}
    size, strays = _xlsx_size(source)
    limits.check_size(size, source.name)
    if not strays:
        return source, {}
    return _without_cells(source, strays), strays


def _rectangle_size(
    lowest: tuple[int, int], rightmost: tuple[int, int], filled: int, name: str
) -> int:
    """The memory for a sheet that reaches as far as these two cells."""
    cells = lowest[0] * rightmost[1]
    if cells > _LARGE_RECTANGLE and filled < _SPARSE * cells:
        raise too_far(name, *(lowest if lowest[0] > filled else rightmost))
    return cells * _BYTES_A_CELL


def _xlsx_size(source: Source) -> tuple[int, dict[str, Cells]]:
    """The memory that the sheets need, each cell with its own text, and each sheet's strays."""
    strings = source.parts.get("xl/sharedStrings.xml")
    lengths = [*map(len, re.split(rb"<(?:\w+:)?si\b", strings.read()))] if strings else []
    size, strays = 0, {}
    for name, part in _worksheets(source.parts):
        coordinates = array("i")
        for cell in _FILLED_CELL.finditer(part.read()):
            coordinates.extend((int(cell[2]), _column_number(cell[1])))
            if cell[4] and b't="s"' in cell[3] and int(cell[4]) + 1 < len(lengths):
                size += lengths[int(cell[4]) + 1]
        cells = np.array(coordinates).reshape(-1, 2)
        if (stray := are_strays(*cells.T)).any():
            strays[name], cells = cells[stray].tolist(), cells[~stray]
        if len(cells):
            lowest, rightmost = cells[cells.argmax(axis=0)].tolist()
            size += _rectangle_size(lowest, rightmost, len(cells), source.name)
    return size, strays


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _without_cells(source: Source, cells: Mapping[str, Cells]) -> Source:
    in_part = {part: cells.get(sheet, []) for sheet, part in _worksheets(source.parts)}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name, part in source.parts.items():
            data = part.read()
            if names := "|".join(cell_name(*cell) for cell in in_part.get(part, ())):
                cell = rf'(?s)<((?:\w+:)?c)\s[^>]*\br="(?:{names})"[^>/]*>.*?</\1>'
                data = re.sub(cell.encode(), b"", data)
            copy.writestr(name, data)
    return Source.from_bytes(source.name, stream.getvalue())


def _worksheets(parts: Mapping[str, Source]) -> Iterator[tuple[str, Source]]:
    """Each sheet of an Excel file: its name, and the part of the zip that holds it."""
    names = _sheet_names(parts)
    for path, part in parts.items():
        if path.startswith("xl/worksheets/"):
            yield names.get(PurePosixPath(path).name, path), part


def _sheet_names(parts: Mapping[str, Source]) -> dict[str, str]:
    """Each sheet's name, by the name of the file that holds it."""
    if "xl/workbook.xml" not in parts or "xl/_rels/workbook.xml.rels" not in parts:
        return {}
    links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"].read())
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    return {
        files[value]: sheet.get("name", "")
        for sheet in ElementTree.fromstring(parts["xl/workbook.xml"].read()).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id") and value in files
    }


def _ods_size(content: Source, name: str) -> int:
    """As for Excel, but here one stored row or cell can stand for any number of equal ones."""
    size = row_end = filled = 0
    lowest = rightmost = (0, 0)
    with content.open() as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table":
                _check_height(lowest[0], content.name)
                size += _rectangle_size(lowest, rightmost, filled, name)
                row_end = filled = 0
                lowest = rightmost = (0, 0)
            elif element.tag == f"{_TABLE}table-row":
                rows, column_end = _number_of(element, "rows-repeated"), 0
                row_end += rows
                for cell in element:
                    column_end += (columns := _number_of(cell, "columns-repeated"))
                    if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                        size += rows * columns * sum(map(len, cell.itertext()))
                        filled += rows * columns
                        lowest = row_end, column_end
                        rightmost = lowest if column_end > rightmost[1] else rightmost
                element.clear()
    return size


def _check_height(rows: int, name: str) -> None:
    if rows > _SHEET_ROWS:  # calamine would drop the rest without a word.
        raise InputError(
            f"{name}: a sheet has more than the limit of {_SHEET_ROWS:,} rows. Save it as CSV."
        )
