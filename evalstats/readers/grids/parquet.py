"""Parquet files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalstats.errors import InputError
from evalstats.readers.grids.fields import arrow_text, flatten
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData, ParquetFile

_MEASURED_ROWS = 64


def is_parquet(source: Source) -> bool:
    """Whether the file begins as Parquet does."""
    return source.start.startswith(b"PAR1")


def read_parquet(source: Source) -> Grid:
    """Read a Parquet file's columns as text."""
    table = read_arrow(source)
    with _explain_errors(source):
        columns = [
            column
            for name, values in zip(table.column_names, table.columns, strict=True)
            for column in _as_text(name, values)
        ]
    cells = pd.DataFrame({position: text for position, (_, text) in enumerate(columns)})
    return Grid(
        file=source.name,
        headers=tuple(name for name, _ in columns),
        cells=cells.set_axis(cells.index + 1),
    )


@contextmanager
def open_parquet(source: Source) -> Iterator["ParquetFile"]:
    """The file with only its footer read. Damage found while it is open is explained."""
    from pyarrow.parquet import ParquetFile

    with _explain_errors(source), source.open() as stream:
        yield ParquetFile(stream)


def read_arrow(source: Source, columns: list[str] | None = None) -> pa.Table:
    """Read a Parquet file, or some of its columns, within the limits."""
    from pyarrow.parquet import ParquetFile

    with open_parquet(source) as file, source.open() as stream:
        about = file.metadata
        _check_footer(about, source.name)
        # A long text stored once can stand in millions of rows, so it is measured before copying.
        paths = [about.schema.column(column).path for column in range(about.num_columns)]
        try:
            table = _read(ParquetFile(stream, metadata=about, read_dictionary=paths), columns)
        except OSError:  # Arrow keeps no dictionary of delta-encoded text, as Spark writes it.
            _check_decoded(file.iter_batches(_MEASURED_ROWS, columns=columns), source.name)
            table = _read(file, columns)
        table.validate(full=True)
        _check_decoded(table.to_batches(), source.name)
    return table


def _read(file: "ParquetFile", columns: list[str] | None) -> pa.Table:
    groups = range(file.num_row_groups)
    parts = [file.read_row_group(group, columns, use_threads=False) for group in groups]
    return pa.concat_tables(parts) if parts else file.schema_arrow.empty_table()


def _check_footer(about: "FileMetaData", name: str) -> None:
    # Never ask a row group for its columns: on a damaged footer, Arrow aborts the process.
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    limits.check_observations(rows, name)
    limits.check_columns(about.num_columns, name)
    limits.check_size(sum(group.total_byte_size for group in groups), name)
    widths = (about.schema.column(column).length for column in range(about.num_columns))
    limits.check_size(rows * sum(max(width, limits.BYTES_A_CELL) for width in widths), name)


def _check_decoded(batches: Iterable[pa.RecordBatch], name: str) -> None:
    for size in accumulate(_decoded_size(values) for batch in batches for values in batch.columns):
        limits.check_size(size, name)


@contextmanager
def _explain_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{source.name}: the Parquet file is damaged or cut short. Copy or export it again."
        ) from error


def _decoded_size(values: pa.Array) -> int:
    if isinstance(values, pa.StructArray):
        return sum(map(_decoded_size, values.flatten()))
    if isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return _decoded_size(values.flatten())
    if isinstance(values, pa.DictionaryArray) and not pa.types.is_primitive(values.type.value_type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return values.nbytes


def _as_text(name: str, values: pa.ChunkedArray) -> Iterator[tuple[str, pd.Series]]:
    if pa.types.is_nested(values.type):
        yield from flatten(name, values.to_pylist())
        return
    try:
        yield name, arrow_text(values)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # Bytes that are no text, or a UUID.
        yield from flatten(name, values.to_pylist())
