"""Finding the table in a sheet of cells: under its title, above its footnotes."""

import re
from collections.abc import Callable
from dataclasses import replace
from statistics import median_high
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.errors import InputError
from evalstats.readers.formats.grid import Grid
from evalstats.readers.formats.numbers import is_score
from evalstats.vocabulary.columns import is_known

SEARCHED_ROWS = 50
_UNIT = re.compile(r"[(\[].*[)\]]|%|ms|s|sec|seconds|usd|\$|€|tokens|points|\d+ ?[-–] ?\d+|-", re.I)
_REMARK = re.compile(r"(#|\*|notes?\b|source\b|generated\b|exported\b|created\b).* ", re.I)


def find_header(rows: list[list[str]]) -> int:
    """The position of the row that names the columns, among a table's first rows."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    width = median_high([len(row) for row in filled if row] or [0])
    known = [len({cell for cell in row if is_known(cell)}) for row in filled]
    if max(known, default=0) >= 2:
        return known.index(max(known))
    # With unfamiliar names, it is the wordiest row before the data starts.
    best, most, full_rows = 0, -1, 0
    for position, row in enumerate(filled):
        if not row or (row[0].endswith(":") and len(row) <= 2):
            continue
        wordy = sum(not is_score(cell) for cell in row)
        full = len(row) >= width
        if full and most >= min(2, width) and (wordy < len(row) or full_rows >= 2):
            break
        full_rows += full
        unnamed_index = not rows[position][0].strip() and len(row) == width - 1
        if (merit := wordy + known[position] + (full or unnamed_index)) > most:
            best, most = position, merit
    return best


def under_header(raw: Grid, header_row: int | None) -> Grid:
    """Turn all the cells of a file or sheet into the table that they hold."""
    blank = _blank_rows(raw.cells)
    if blank.all():
        return replace(raw, headers=(), cells=pd.DataFrame())
    guessed = header_row is None
    if header_row is None:
        top = raw.cells.iloc[np.flatnonzero(~blank)[:SEARCHED_ROWS]]
        header_row = int(top.index[find_header(top.to_numpy().tolist())])
    elif header_row not in raw.cells.index:
        raise InputError(f"{raw.name}: it has no row {header_row}. Choose another header row.")
    header = raw.cells.loc[header_row].tolist()
    grid = replace(raw, headers=tuple(normalize("NFC", " ".join(c.split())) for c in header))
    footnotes = _footnotes(grid.cells, blank)
    rows = grid.cells.index
    reasons = {
        "empty": blank,
        "above the header": ~blank & (rows < header_row),
        "the header": rows == header_row,
        "a note under the table": footnotes & (rows > header_row),
        "the header again": _equal_rows(grid.cells, header) & (rows > header_row),
    }
    tallies = [grid.tally(rows[mask], reason) for reason, mask in reasons.items() if mask.any()]
    start = rows.searchsorted(header_row, side="right")
    kept = ~np.logical_or.reduce(list(reasons.values()))[start:]
    body = grid.cells.iloc[start:] if kept.all() else grid.cells.iloc[start:][kept]
    grid = _without_empty_columns(replace(grid, cells=body, left_out=tuple(tallies)))
    if guessed:
        _check_is_header(grid, header_row)
    return _without_units(grid)


def _blank_rows(cells: pd.DataFrame) -> NDArray[np.bool_]:
    return _rows_where(cells, lambda _, column: (column == "") | column.str.isspace())


def _equal_rows(cells: pd.DataFrame, row: list[str]) -> NDArray[np.bool_]:
    return _rows_where(cells, lambda position, column: column == row[position])


def _rows_where(
    cells: pd.DataFrame, holds: Callable[[int, pd.Series], pd.Series]
) -> NDArray[np.bool_]:
    """The rows in which something holds for every cell. Few outlast the first column."""
    rows = np.ones(len(cells), dtype=bool)
    for position, column in cells.items():
        rows[rows] = holds(position, column[rows] if position else column).to_numpy()
        if not rows.any():
            break
    return rows


def _footnotes(cells: pd.DataFrame, blank: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Lone sentences at the end, which an empty row sets off or which begin like a remark."""
    notes = np.zeros(len(cells), dtype=bool)
    lone: list[int] = []
    for position in np.flatnonzero(~blank)[:-SEARCHED_ROWS:-1]:
        filled = [cell.strip() for cell in cells.iloc[position] if cell.strip()]
        if len(filled) > 1:
            return notes
        lone.append(position)
        if _REMARK.match(filled[0]) or (blank[position - 1] and " " in filled[0]):
            notes[lone] = True
    return np.zeros_like(notes)  # A table of one column has nothing but lone cells.


def _without_empty_columns(grid: Grid) -> Grid:
    kept = [i for i, header in enumerate(grid.headers) if header or (grid.cells[i] != "").any()]
    cells = grid.cells[kept].set_axis(range(len(kept)), axis="columns")
    return replace(grid, headers=tuple(grid.headers[i] for i in kept), cells=cells)


def _without_units(grid: Grid) -> Grid:
    if len(grid.cells) < 2:
        return grid
    units = [cell.strip() for cell in grid.cells.iloc[0]]
    below = [cell for unit, cell in zip(units, grid.cells.iloc[1], strict=True) if unit]
    if all(map(_UNIT.fullmatch, filter(None, units))) and all(map(is_score, below)):
        return grid.without(np.arange(len(grid.cells)) == 0, "units under the header")
    return grid


def _check_is_header(grid: Grid, row: int) -> None:
    if any(map(is_known, grid.headers)):
        return
    for position, header in enumerate(grid.headers):
        if is_score(header) and header.lower() not in ("pass", "passed", "correct", "failed"):
            scores_below = any(map(is_score, grid.cells[position].head()))
        else:
            scores_below = is_score(header) and header in grid.cells[position].head(50).tolist()
        if scores_below:
            raise grid.unclear(
                f"{header!r} looks like a score, so the table seems to have no column names. "
                "Add a first row with names such as 'item' and 'score', or choose the header row.",
                row=row,
            )
