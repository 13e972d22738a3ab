"""Finding the table in a sheet of cells: under its title, above its footnotes, beside strays."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import starmap, zip_longest
from statistics import median_high
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.errors import InputError
from evalstats.model.run import Tally
from evalstats.model.vocabulary.cells import (
    FOOTNOTE,
    NO_SCORE,
    SCORES_OR_HEADERS,
    UNIT_LABEL,
    shape_of,
)
from evalstats.model.vocabulary.columns import is_known
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.numbers import is_score

SEARCHED_ROWS = 50
_LABEL_ROWS = 8  # As many rows of "Model | oct-bot" as people put above a table.
_EVEN_GAPS = 3  # So many equal gaps between scores are the file's spacing, not chance.
STRAY = "a stray cell far from the table"
FAR_ROWS, FAR_COLUMNS = 100, 20
_MOST_STRAYS = 5  # More than a handful were put there on purpose.
_QUALIFIED_SCORE = re.compile(r"[~≈<>*†]+\d.*|\d[\d.,]* ?%? ?([±*†‡(/].*|(out )?of \d.*|m?s)")
"""As published: "~70", "71.2*", "71 ± 2", "412 of 500" or "5 ms"."""


def find_header(rows: list[list[str]]) -> int:
    """The position of the row that names the columns, among a table's first rows."""
    filled = [position for position, row in enumerate(rows) if any(map(str.strip, row))]
    if filled and _heads_scores([[cell.strip() for cell in rows[n]] for n in filled]):
        return filled[0]
    position = _likeliest_header(rows)
    while True:
        below = [n for n in range(position + 1, len(rows)) if any(map(str.strip, rows[n]))]
        heads = (n for n in below[:_LABEL_ROWS] if _is_header_under(rows[position:n], rows[n:]))
        if (lower := next(heads, None)) is None:
            return position
        position = lower


def _heads_scores(rows: list[list[str]]) -> bool:
    """Whether the first row is tidy, and has nothing but scores under one of its names.

    Then no lower row is the header, however familiar its words.
    """
    if len(rows) < 2 or not _is_tidy_header(rows[0], max(sum(map(bool, row)) for row in rows)):
        return False

    def are_scores(cells: Sequence[str]) -> bool:
        # A lone "passed" among them may be the real header, under a row of labels.
        lone = (cell for cell in cells if cell.lower() in SCORES_OR_HEADERS and len(cell) > 1)
        return all(map(is_score, cells)) and not any(cells.count(cell) == 1 for cell in lone)

    columns = zip_longest(*rows, fillvalue="")
    return any(name and are_scores(cells) for name, *cells in columns)


def _is_header_under(above: list[list[str]], rows: list[list[str]]) -> bool:
    """Whether `rows` begin with a header, and those above only hold labels and their values."""
    names, *body = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    if len(body) < 2 or not all(map(_may_hold_labels, above)):
        return False
    columns = [[cell for cell in cells if cell] for cells in zip_longest(*body, fillvalue="")]
    named = [(name, cells) for name, cells in zip_longest(names, columns) if name or cells]
    named = named if named[0][0] else named[1:]  # An index has no name.
    if len({name for name, _ in named}) < len(named) or not all(starmap(_may_name, named)):
        return False
    plainly = sum(is_known(name) or _stands_out(name, cells or []) for name, cells in named)
    # Any row can hold a rare category, so categories only back up other evidence.
    categories = any(
        cells and 2 * len(set(cells)) <= len(cells) and not _are_scores(cells) for _, cells in named
    )
    return plainly > 1 or (plainly == 1 and categories)


def _may_hold_labels(row: list[str]) -> bool:
    """Whether a row could be a title, or "Model | oct-bot | Dataset | v3"."""
    cells = [cell for cell in row if cell.strip()]
    labelled = len(cells) == 1 or not any(re.search(r"[\d?]", label) for label in cells[::2])
    return labelled and not any(map(is_known, cells[1::2]))


def _may_name(name: str | None, cells: list[str] | None) -> bool:
    """Whether a cell could be its column's name, and is not just another of its values."""
    if not name or is_score(name) or (NO_SCORE.fullmatch(name) and _are_scores(cells or [])):
        return False
    if _QUALIFIED_SCORE.fullmatch(name):
        return False
    return not UNIT_LABEL.fullmatch(name) and shape_of(name) not in map(shape_of, cells or [])


def _stands_out(name: str, cells: list[str]) -> bool:
    """Whether a column holds scores or numbered ids, and its first cell is neither."""
    if len(cells) < 2:
        return False
    numbered = all("0" in shape_of(cell) for cell in cells) and "0" not in shape_of(name)
    return numbered or _are_scores(cells)


def _are_scores(cells: list[str]) -> bool:
    return 2 * sum(map(is_score, cells)) > len(cells)


def _likeliest_header(rows: list[list[str]]) -> int:
    """The row with most familiar names; else a tidy first row; else the wordiest early one."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    width = median_high([len(row) for row in filled if row] or [0])
    first = next((position for position, row in enumerate(filled) if row), 0)
    tidy = bool(rows) and _is_tidy_header(rows[first], max(map(len, filled)))
    known = [_familiar_names(rows, position, strict=tidy) for position in range(len(rows))]
    if max(known, default=0) >= 2:
        return known.index(max(known))
    if tidy:
        return first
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


def _is_tidy_header(row: list[str], width: int) -> bool:
    """Whether a row has a different word over every column, apart from an index."""
    names = [cell.strip() for cell in row if cell.strip()]
    words = not any(is_score(name) and not name.isalpha() for name in names)
    full = width > 1 and len(names) + (not row[0].strip()) >= width
    return words and full and len(set(names)) == len(names) and not names[0].endswith(":")


def _familiar_names(rows: list[list[str]], position: int, *, strict: bool) -> int:
    """How many of a row's cells read like headers, unless its values show it to be an item.

    A word that recurs in its column is one of its values. `strict` also rules out a row of scores.
    """
    row = rows[position]
    known = {column: cell for column, cell in enumerate(row) if is_known(cell)}
    below = [other for other in rows[position + 1 :] if other != row]
    if any(other[column : column + 1] == [known[column]] for other in below for column in known):
        return 0
    if strict and position and any(is_score(cell) and not cell.isalpha() for cell in row):
        return 0
    return len(set(known.values()))


def under_header(raw: Grid, header_row: int | None, *, stated_blanks: Sequence[int] = ()) -> Grid:
    """Turn all the cells of a file or sheet into the table that they hold.

    `stated_blanks` are the rows that the file wrote as an empty cell, not as an empty line.
    """
    blank = _blank_rows(raw.cells)
    if blank.all():
        return replace(raw, headers=(), cells=pd.DataFrame())
    if blank.sum() >= FAR_ROWS or _may_have_empty_columns(raw.cells):
        raw = _without_strays(raw)
        blank = _blank_rows(raw.cells)
    guessed = header_row is None
    if header_row is None:
        filled = np.flatnonzero(~blank)[:SEARCHED_ROWS]
        top = raw.cells.head(filled[-1] + 1).iloc[filled]  # Else Arrow copies whole columns.
        header_row = int(top.index[find_header(top.to_numpy().tolist())])
    elif header_row not in raw.cells.index:
        raise InputError(f"{raw.name}: it has no row {header_row}. Choose another header row.")
    header = raw.cells.loc[header_row].tolist()
    grid = replace(raw, headers=tuple(normalize("NFC", " ".join(c.split())) for c in header))
    footnotes = _footnotes(grid.cells, blank)
    rows = grid.cells.index
    empty = blank
    if blank[rows > header_row].any() and len(_filled_columns(grid)) == 1:
        filled = rows[(~blank | rows.isin(stated_blanks)) & (rows >= header_row)].to_numpy()
        empty = blank & ~_unscored_rows(rows.to_numpy(), filled)
    reasons = {
        "empty": empty,
        "above the header": ~blank & (rows < header_row),
        "the header": rows == header_row,
        "a note under the table": footnotes & (rows > header_row),
        "the header again": _equal_rows(grid.cells, header) & (rows > header_row),
    }
    tallies = [grid.tally(rows[mask], reason) for reason, mask in reasons.items() if mask.any()]
    start = rows.searchsorted(header_row, side="right")
    kept = ~np.logical_or.reduce(list(reasons.values()))[start:]
    body = grid.cells.iloc[start:] if kept.all() else grid.cells.iloc[start:][kept]
    remarks = tuple("".join(cells).strip() for cells in grid.cells[footnotes].to_numpy())
    grid = replace(grid, cells=body, left_out=(*raw.left_out, *tallies), remarks=remarks)
    grid = _without_empty_columns(grid)
    if guessed:
        _check_is_header(grid, header_row)
    return _without_units(grid)


def _may_have_empty_columns(cells: pd.DataFrame) -> bool:
    return bool((cells.head(SEARCHED_ROWS).to_numpy() == "").all(axis=0).sum() >= FAR_COLUMNS)


def _without_strays(raw: Grid) -> Grid:
    positions, columns = np.nonzero((raw.cells != "").to_numpy())
    rows = raw.cells.index.to_numpy()[positions]
    if not (stray := are_strays(rows, columns)).any():
        return raw
    cells = raw.cells.iloc[: positions[~stray].max() + 1, : columns[~stray].max() + 1]
    tally = stray_tally(raw.name, zip(rows[stray], columns[stray] + 1, strict=True))
    return replace(raw, cells=cells, left_out=(*raw.left_out, *tally))


def _unscored_rows(rows: NDArray[np.intp], filled: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The places of the items in a lone column, whose header is the first of the `filled` rows.

    An empty place is an item with no score, but the empty lines of a double-spaced file are not.
    """
    gaps = np.diff(filled[1:])
    if len(gaps) >= _EVEN_GAPS and (np.gcd.reduce(gaps) > 1 or gaps.max() == 1):
        filled = filled[1:]  # Evenly spaced scores: only the header may be set off otherwise.
    spacing = max(np.gcd.reduce(np.diff(filled)), 1)
    return (rows >= filled[0]) & (rows <= filled[-1]) & ((rows - filled[0]) % spacing == 0)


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
        if FOOTNOTE.match(filled[0]) or (blank[position - 1] and " " in filled[0]):
            notes[lone] = True
    return np.zeros_like(notes)  # A table of one column has nothing but lone cells.


def _filled_columns(grid: Grid) -> list[int]:
    return [i for i, header in enumerate(grid.headers) if header or (grid.cells[i] != "").any()]


def _without_empty_columns(grid: Grid) -> Grid:
    kept = _filled_columns(grid)
    cells = grid.cells[kept].set_axis(range(len(kept)), axis="columns")
    return replace(grid, headers=tuple(grid.headers[i] for i in kept), cells=cells)


def _without_units(grid: Grid) -> Grid:
    if len(grid.cells) < 2:
        return grid
    units = [cell.strip() for cell in grid.cells.iloc[0]]
    below = [cell for unit, cell in zip(units, grid.cells.iloc[1], strict=True) if unit]
    if below and all(map(UNIT_LABEL.fullmatch, filter(None, units))) and all(map(is_score, below)):
        return grid.without(np.arange(len(grid.cells)) == 0, "units under the header")
    return grid


def _check_is_header(grid: Grid, row: int) -> None:
    if any(map(is_known, grid.headers)):
        return
    for position, header in enumerate(grid.headers):
        if is_score(header) and header.lower() not in SCORES_OR_HEADERS:
            scores_below = any(map(is_score, grid.cells[position].head()))
        else:
            scores_below = is_score(header) and header in grid.cells[position].head(50).tolist()
        if scores_below:
            raise grid.unclear(
                f"{header!r} looks like a score, so the table seems to have no column names. "
                "Add a first row with names such as 'item' and 'score', or choose the header row.",
                row=row,
            )


# More than a screen of empty rows or columns: nobody means what lies beyond as part of the table.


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
