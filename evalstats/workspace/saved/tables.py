"""A run's two tables as Parquet."""

import io
from collections.abc import Collection, Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import ValidationError

from evalstats.model.run import KEYS

_SCORE_NUMBERS = {"record": "int64", "score": "double"}


def parquet(frame: pd.DataFrame) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd")
    return buffer.getvalue()


def checked_tables(
    records: pa.Table, scores: pa.Table, metrics: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    lines, scored = _frame(records, KEYS, {}), _frame(scores, ("metric",), _SCORE_NUMBERS)
    if not (
        lines[["task", "item"]].notna().all(axis=None)
        and scored["record"].between(0, len(lines) - 1).all()
        and scored["metric"].isin(metrics).all()
    ):
        raise ValidationError("the tables of a run do not fit together")
    return lines, scored


def _frame(table: pa.Table, texts: Sequence[str], numbers: Mapping[str, str]) -> pd.DataFrame:
    """A table that has these columns of text and of numbers, and only text in any others."""
    names = table.column_names
    if len(set(names)) < len(names) or not {*texts, *numbers} <= set(names):
        raise ValidationError("a table does not have the columns it should")
    columns = {}
    for name, values in zip(names, table.columns, strict=True):
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        # Arrow gives an empty column of categories no type.
        if len(values) and str(kind) not in (
            [numbers[name]] if name in numbers else ["string", "large_string"]
        ):
            raise ValidationError(f"the column {name!r} holds the wrong kind of value")
        columns[name] = values if name in numbers else values.cast(pa.large_string())
    return pa.table(columns).to_pandas()
