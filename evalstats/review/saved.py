"""A review in one file: a zip of JSON and Parquet, which holds data and nothing that runs.

Every release must open what earlier ones saved. Add fields with defaults; for anything else, raise
`VERSION` and migrate the older manifest in `_read`.
"""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from evalstats.agreement.choices import Choices
from evalstats.comparison import Settings
from evalstats.contamination import Scan
from evalstats.errors import InputError
from evalstats.metric import Metric
from evalstats.notes import Note
from evalstats.ratings import Ratings
from evalstats.readers.formats.grids.parquet import read_arrow
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.review.display import Display
from evalstats.review.review import Review
from evalstats.run import KEYS, Reading, Run
from evalstats.typed_json import ShapeError, from_json, to_json

VERSION = 1
SUFFIX = ".evalstats"
_MANIFEST = "review.json"
_SCAN = "contamination.json"
_RATINGS = "ratings.json"
_SIDES = ("baseline", "candidate")
_SCORE_NUMBERS = {"record": "int64", "score": "double"}


@dataclass(frozen=True, kw_only=True)
class _RunHeader:
    """A run without its two tables."""

    name: str
    metrics: Mapping[str, Metric]
    notes: tuple[Note, ...]
    has_ids: bool
    shared_lines: str | None
    layout: Literal["items", "totals", "preferences"]
    reading: Reading


@dataclass(frozen=True, kw_only=True)
class _SavedChoices:
    """The fields of a `Review` that the manifest holds as they are."""

    options: tuple[ReadOptions, ReadOptions]
    settings: Settings
    display: Display
    screened_columns: tuple[str, ...]
    exclude_flagged: bool
    rater_choices: Choices
    judged_metric: str | None
    synthetic: bool


def save_review(review: Review) -> bytes:
    """The file's content. The same review always gives the same bytes."""
    manifest = {"version": VERSION, **_as_json(_SavedChoices, review), "slice_by": None}
    members: dict[str, bytes] = {}
    for side, run in zip(_SIDES, (review.baseline, review.candidate), strict=True):
        manifest[side] = _as_json(_RunHeader, run)
        members[f"{side}/records.parquet"] = _parquet(run.records)
        members[f"{side}/scores.parquet"] = _parquet(run.scores)
    # Written even when absent, so that losing one cannot pass for never having had it.
    for name, part in ((_SCAN, review.scan), (_RATINGS, review.ratings)):
        members[name] = json.dumps(part and part.to_dict()).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {_MANIFEST: json.dumps(manifest, indent=1).encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def is_saved_review(source: Source) -> bool:
    """Whether a file is meant to be a saved review, by its name or its first member."""
    return source.name.endswith(SUFFIX) or (
        source.is_zip and source.start[30:].startswith(_MANIFEST.encode())
    )


def open_review(source: Source) -> Review:
    """Read a saved review, refusing one that is damaged or from a newer release."""
    try:
        return _read(source)
    except ShapeError as error:
        raise InputError(
            f"{source.name}: this saved review is damaged ({error}). "
            "Copy it again, or load the two runs and save a new one."
        ) from error


def _read(source: Source) -> Review:
    if not source.is_zip:
        raise ShapeError("it is not an archive")

    def member(name: str) -> Source:
        if name not in source.parts:
            raise ShapeError(f"{name} is missing")
        return source.parts[name]

    manifest = member(_MANIFEST).json()
    _check_version(manifest, source)
    baseline, candidate = (
        _run(
            from_json(_RunHeader, manifest.get(side), side),
            read_arrow(member(f"{side}/records.parquet")),
            read_arrow(member(f"{side}/scores.parquet")),
        )
        for side in _SIDES
    )
    scan, ratings = member(_SCAN).json(), member(_RATINGS).json()
    review = Review(
        baseline=baseline,
        candidate=candidate,
        scan=None if scan is None else _scan(scan),
        ratings=None if ratings is None else _ratings(ratings),
        **vars(from_json(_SavedChoices, manifest)),
    )
    column = from_json(str | None, manifest.get("slice_by"), "slice_by")
    return review.with_settings(by=column) if column else review


def _scan(data: Any) -> Scan:
    try:
        return Scan.from_dict(data)
    except InputError as error:
        raise ShapeError("its contamination scan cannot be read") from error


def _ratings(data: Any) -> Ratings:
    try:
        return Ratings.from_dict(data)
    except InputError as error:
        raise ShapeError(str(error)) from error


def _check_version(manifest: Any, source: Source) -> None:
    version = from_json(
        int, manifest.get("version") if isinstance(manifest, dict) else None, "the version"
    )
    if version > VERSION:
        raise InputError(
            f"{source.name} was saved by a newer evalstats (format {version}; this one reads up to "
            f"{VERSION}). Upgrade evalstats to open it."
        )


def _as_json(kind: Any, value: object) -> dict[str, Any]:
    return {field.name: to_json(getattr(value, field.name)) for field in fields(kind)}


def _parquet(frame: pd.DataFrame) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd")
    return buffer.getvalue()


def _run(header: _RunHeader, records: pa.Table, scores: pa.Table) -> Run:
    lines, scored = _frame(records, KEYS, {}), _frame(scores, ("metric",), _SCORE_NUMBERS)
    metrics = header.metrics
    whole = (
        lines[["task", "item"]].notna().all(axis=None)
        and scored["record"].between(0, len(lines) - 1).all()
        and scored["metric"].isin(metrics).all()
        and all(name == metric.name for name, metric in metrics.items())
        and all(low < high for low, high in filter(None, (m.bounds for m in metrics.values())))
    )
    if not whole:
        raise ShapeError(f"the tables of {header.name} do not fit together")
    known: dict[str, Any] = vars(header) | {"metrics": metrics.values()}
    return Run.build(records=lines, scores=scored, **known)


def _frame(table: pa.Table, texts: Sequence[str], numbers: Mapping[str, str]) -> pd.DataFrame:
    """A table that has these columns of text and of numbers, and only text in any others."""
    names = table.column_names
    if len(set(names)) < len(names) or not {*texts, *numbers} <= set(names):
        raise ShapeError("a table does not have the columns it should")
    columns = {}
    for name, values in zip(names, table.columns, strict=True):
        kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
        if str(kind) not in ([numbers[name]] if name in numbers else ["string", "large_string"]):
            raise ShapeError(f"the column {name!r} holds the wrong kind of value")
        columns[name] = values if name in numbers else values.cast(pa.large_string())
    return pa.table(columns).to_pandas()
