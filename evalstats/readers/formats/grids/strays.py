"""Cells typed by accident far below or beside a table."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from evalstats.errors import InputError
from evalstats.model.run import Tally

STRAY = "a stray cell far from the table"
# More than a screen of empty rows or columns: nobody means what lies beyond as part of the table.
FAR_ROWS, FAR_COLUMNS = 100, 20
_MOST_STRAYS = 5  # More than a handful were put there on purpose.


def are_strays(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of a sheet's filled cells, given by their coordinates, are strays."""
    return _beyond_a_gap(rows, FAR_ROWS) | _beyond_a_gap(columns, FAR_COLUMNS)


def _beyond_a_gap(positions: NDArray[np.intp], gap: int) -> NDArray[np.bool_]:
    most = min(_MOST_STRAYS, (len(positions) - 1) // 2)  # The table must outnumber its strays.
    last = np.sort(positions)[-most - 1 :]
    ends = last[:-1][np.diff(last) > gap]
    return positions > ends[0] if len(ends) else np.zeros(len(positions), dtype=bool)


def cell_name(row: int, column: int) -> str:
    """What a spreadsheet calls a cell, such as "B7". Both coordinates count from 1."""
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def stray_tally(name: str, cells: Iterable[tuple[int, int]]) -> tuple[Tally, ...]:
    """The entry in a file's account for its strays, if it has any."""
    places = tuple(f"cell {cell_name(*cell)}" for cell in cells)
    return (Tally(name, len(places), STRAY, places),) if places else ()


def too_far(name: str, row: int, column: int) -> InputError:
    """The refusal of a sheet that cannot be read around its stray."""
    return InputError(
        f"{name}: cell {cell_name(row, column)} holds a value far from the table. "
        "Delete it, and save the file again."
    )
