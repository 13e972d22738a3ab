"""Measuring a workbook from its XML. calamine holds each sheet as a full rectangle of cells."""

import io
import re
import zipfile
from array import array
from collections.abc import Mapping
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np

from evalstats.errors import InputError
from evalstats.readers.formats.grids.opendocument import TABLE, number_of
from evalstats.readers.formats.grids.strays import are_strays, cell_name, too_far
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

Strays = dict[str, list[tuple[int, int]]]
"""The rows and columns of the stray cells, by the name of their sheet."""

_BYTES_A_CELL = 100  # Even an empty one is held by calamine, in a list and in the frame.
_LARGE_RECTANGLE = 10_000_000  # Cells: a third of a gigabyte in calamine alone.
_SPARSE = 0.01  # A table fills more of its rectangle than this.
_SHEET_ROWS = 1_048_576
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"([^>/]*)><(?!/)(?:\w+:)?(?:v>(\d{1,9}))?')


def within_limits(source: Source) -> tuple[Source, Strays]:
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
    names = _sheet_names(source.parts)
    by_sheet = {names.get(PurePosixPath(part).name, part): cells for part, cells in strays.items()}
    return _without_cells(source, strays), by_sheet


def _rectangle_size(
    lowest: tuple[int, int], rightmost: tuple[int, int], filled: int, name: str
) -> int:
    """The memory for a sheet that reaches as far as these two cells."""
    cells = lowest[0] * rightmost[1]
    if cells > _LARGE_RECTANGLE and filled < _SPARSE * cells:
        raise too_far(name, *(lowest if lowest[0] > filled else rightmost))
    return cells * _BYTES_A_CELL


def _xlsx_size(source: Source) -> tuple[int, Strays]:
    """The memory that the sheets need, each cell with its own text, and each part's strays."""
    strings = source.parts.get("xl/sharedStrings.xml")
    lengths = [*map(len, re.split(rb"<(?:\w+:)?si\b", strings.read()))] if strings else []
    size, strays = 0, {}
    for name, part in source.parts.items():
        if not name.startswith("xl/worksheets/"):
            continue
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


def _without_cells(source: Source, cells: Strays) -> Source:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name, part in source.parts.items():
            data = part.read()
            if names := "|".join(cell_name(*cell) for cell in cells.get(name, ())):
                cell = rf'(?s)<((?:\w+:)?c)\s[^>]*\br="(?:{names})"[^>/]*>.*?</\1>'
                data = re.sub(cell.encode(), b"", data)
            copy.writestr(name, data)
    return Source.from_bytes(source.name, stream.getvalue())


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
            if element.tag == f"{TABLE}table":
                _check_height(lowest[0], content.name)
                size += _rectangle_size(lowest, rightmost, filled, name)
                row_end = filled = 0
                lowest = rightmost = (0, 0)
            elif element.tag == f"{TABLE}table-row":
                rows, column_end = number_of(element, "rows-repeated"), 0
                row_end += rows
                for cell in element:
                    column_end += (columns := number_of(cell, "columns-repeated"))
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
