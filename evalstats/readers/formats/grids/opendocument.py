"""What calamine does not tell of an OpenDocument spreadsheet."""

from collections.abc import Iterator
from xml.etree import ElementTree

from evalstats.readers.io.source import Source

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first and last cell, counted from 0."""


def merged_cells(content: Source) -> Iterator[tuple[str, list[Merge]]]:
    """Each sheet's name, with the cells in it that cover several rows."""
    row = 0
    merges: list[Merge] = []
    with content.open() as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{TABLE}table":
                yield element.get(f"{TABLE}name", ""), merges
                row, merges = 0, []
            elif element.tag == f"{TABLE}table-row":
                column = 0
                for cell in element:
                    if (height := number_of(cell, "rows-spanned")) > 1:
                        merges.append(((row, column), (row + height - 1, column)))
                    column += number_of(cell, "columns-repeated")
                row += number_of(element, "rows-repeated")
                element.clear()


def number_of(element: ElementTree.Element, what: str) -> int:
    """How many rows or columns a stored row or cell stands for, or spans."""
    count = element.get(f"{TABLE}number-{what}", "")
    return int(count[:18]) if count.isdecimal() else 1
