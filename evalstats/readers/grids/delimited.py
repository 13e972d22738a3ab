"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from evalstats.errors import InputError
from evalstats.model.run import MAX_OBSERVATIONS
from evalstats.model.vocabulary.columns import is_known
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.header import (
    FAR_COLUMNS,
    SEARCHED_ROWS,
    find_header,
    too_far,
    under_header,
)
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

# Commas come last: they also occur in numbers and sentences, so they lose a tie.
_SEPARATORS = ("\t", ";", "|", ",")
_ONE_COLUMN = "\x1f"
_SAMPLE_CHARACTERS = 130_000  # The csv module refuses a cell much longer than this.
_BLOCK_BYTES = 16 * 1024**2


def has_known_header(source: Source) -> bool:
    """Whether a text file starts like a table of results, whatever its extension."""
    rows = _sample(source.head, _separator(source.head))
    if "\0" in source.head or len(rows) < 2:
        return False
    header = rows[find_header(rows)]
    return sum(map(is_known, header)) >= 2 and not any("{" in cell for cell in header)


def read_delimited(source: Source, header_row: int | None) -> Grid:
    """Read a text table. Rows are numbered as a spreadsheet would show them."""
    text = source.text()
    if text.startswith("```"):  # Pasted from a chat, with its code fence.
        text = re.sub(r"\A```\w*|```\s*\Z", "", text)
    if '"' not in text:  # Then every line is a row.
        limits.check_observations(text.count("\n") - 1, source.name)
    separator = _separator(text, header_row)
    ended = text.endswith(("\n", "\r"))
    text = text if ended else text + "\n"
    if re.search(f'[{separator}] +"[^"]', text[:_SAMPLE_CHARACTERS]):
        text = _without_padding(text, separator)
    rows = _sample(text, separator, SEARCHED_ROWS + (header_row or 0))
    position = min(header_row or find_header(rows) + 1, len(rows)) - 1
    width = max(len(rows[position]), 1)
    if width > limits.MAX_COLUMNS:
        _check_far_right(text, separator, source.name)
    limits.check_columns(width, source.name)
    cells, ragged = _split(text, separator, width, source.name)
    if '"' in text and len(cells) + len(ragged) != (text.count("\n") or text.count("\r")):
        _check_quotes(text, separator, source.name)
    if ragged:
        below = {number: row for number, row in ragged.items() if number > position + 1}
        _check_widths(below, width, None if ended else len(cells) + len(ragged), source.name)
        padded = {number: (row + [""] * width)[:width] for number, row in ragged.items()}
        cells = pd.concat([cells, pd.DataFrame.from_dict(padded, "index", "str")]).sort_index()
    raw = Grid(file=source.name, headers=(), cells=cells)
    if width > 1 or '""' not in text:
        return under_header(raw, header_row)
    stated = [number for number, line in enumerate(text.splitlines(), 1) if line == '""']
    return under_header(raw, header_row, stated_blanks=stated)


def _check_far_right(text: str, separator: str, name: str) -> None:
    """Name the stray cell for whose sake a spreadsheet padded every row."""
    gap = separator * FAR_COLUMNS
    for number, line in enumerate(text.split("\n"), 1):
        if gap in (filled := line.rstrip(f"{separator}\r")):
            raise too_far(name, number, len(_sample(filled, separator, 1)[0]))


def _sample(text: str, separator: str, count: int = SEARCHED_ROWS) -> list[list[str]]:
    lines = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="")
    return list(islice(csv.reader(lines, delimiter=separator), count))


def _separator(text: str, header_row: int | None = None) -> str:
    if stated := re.match(r'"?sep=([\t;|,])', text):
        return stated[1]
    merits = {each: _merit(_sample(text, each), header_row) for each in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    lines = text[:2000].split()
    decimals = "," not in "".join(lines[:1]) and all(
        re.fullmatch(r"-?\d+(,\d+)?%?", line) for line in lines[1:-1]
    )
    return best if merits[best] > (0, 0.0) and not (best == "," and decimals) else _ONE_COLUMN


def _merit(rows: list[list[str]], header_row: int | None) -> tuple[int, float]:
    """How well a separator splits: by the familiar names that it frees, then by even rows."""
    chosen = rows[header_row - 1] if header_row and header_row <= len(rows) else None
    rows = [row for row in rows if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0.0
    header = chosen or rows[find_header(rows)]
    known = sum(map(is_known, header))
    if len(header) == 1:
        return 0, 0.0
    return (known if known > 1 else 0), max(widths.values()) / len(rows)


def _without_padding(text: str, separator: str) -> str:
    """Close up `a, "b, c"`, in which the space would make the quotes part of the cell."""
    quoted = r'"(?:[^"]++|"")*+"'
    return re.sub(rf"(?:^|(?<=[{separator}])) *({quoted})", r"\1", text, flags=re.MULTILINE)


def _split(
    text: str, separator: str, width: int, name: str
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by row number."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        if row.number > MAX_OBSERVATIONS or len(row.text) > _SAMPLE_CHARACTERS:
            return "error"
        ragged[row.number] = next(iter(_sample(row.text, separator, 1)), [])
        return "skip"

    names = [str(position) for position in range(width)]
    batches, count = [], 0
    try:
        reader = arrow_csv.open_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
        for batch in reader:
            count += len(batch)
            limits.check_observations(count - 1, name)
            limits.check_size(count * width * limits.BYTES_A_CELL, name)
            batches.append(batch)
    except pa.ArrowInvalid as error:
        limits.check_observations(count + len(ragged) + 1, name)
        _check_quotes(text, separator, name)
        raise InputError(
            f"{name}: a row after row {count + len(ragged):,} is longer than 16 MB, or is long "
            "and has the wrong number of cells. Correct it, or export the results as JSON Lines."
        ) from error
    cells = pa.Table.from_batches(batches, reader.schema).to_pandas().astype("str")
    numbers = pd.RangeIndex(1, count + len(ragged) + 1).difference(list(ragged))
    return cells.set_axis(numbers).set_axis(range(width), axis="columns"), ragged


def _check_quotes(text: str, separator: str, name: str) -> None:
    """Refuse a stray quotation mark, which would swallow the rows after it."""
    end = rf"[{separator}\r\n]"
    rest = rf"[^{separator}\r\n]*+"
    cell = rf'"(?:[^"]++|"")*+" *(?={end})|"[^"\r\n]*+"{rest}|(?!"){rest}'
    sound = re.match(rf"(?:(?:{cell}){end})*+", text)
    if sound and sound.end() < len(text):
        line = text.count("\n", 0, sound.end()) + 1
        raise InputError(
            f"{name}, line {line}: a quotation mark opens a cell and is never properly closed, "
            "so the file may be cut short. Close or remove it, or export the file again."
        )


def _check_widths(rows: dict[int, list[str]], width: int, unended: int | None, name: str) -> None:
    for number, row in rows.items():
        if extra := [place for place, cell in enumerate(row[width:], 1) if cell.strip()]:
            if extra[0] > FAR_COLUMNS:
                raise too_far(name, number, width + extra[0])
            raise InputError(
                f"{name}, row {number}: it has {len(row)} cells, but the header has {width}. "
                "Put quotation marks around any cell that contains the separator."
            )
        if number == unended and len(row) < width and (len(row) > 1 or " " not in row[0]):
            raise InputError(
                f"{name}, row {number}: the file ends in the middle of this row, so it may be "
                "cut short. Complete the row, or export the file again."
            )
