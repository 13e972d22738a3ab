"""A workspace in one file: a zip of JSON and Parquet, which holds data and nothing that runs.

The manifest holds the program's own dataclasses, so the name of each of their fields is a key in
users' files, and every release must open what earlier ones saved. Add a field with a default, which
older releases ignore; for anything else, raise `VERSION` and add a migration. The files in
`tests/data/saved/` guard the keys.
"""

import io
import json
import math
import re
import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Meta, Struct, ValidationError

from evalstats import __version__
from evalstats.contamination import Scan
from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import Note, listed
from evalstats.model.ratings import Ratings
from evalstats.model.run import KEYS, PublishedScore, Reading, Run
from evalstats.readers.grids.parquet import read_arrow
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.review import Review
from evalstats.review.annotations import Annotation, ItemKey
from evalstats.review.choices import Choices
from evalstats.review.gate import answer_headline
from evalstats.review.sign_off import CheckedCriterion, Draft, SignOff
from evalstats.workspace.marking import checked_criteria
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload, learn_rules
from evalstats.workspace.workspace import Workspace

VERSION = 3
SUFFIX = ".evalstats"
MANIFEST = "review.json"
_SCAN = "contamination.json"
_RATINGS = "ratings.json"
_SCORE_NUMBERS = {"record": "int64", "score": "double"}

Members = dict[str, tuple[Any, Callable[[Any], bytes]]]
"""By a member's name, its value and the function that encodes it."""


class RunHeader(Struct):
    """A run without its two tables. Fields that `Run` has too are copied by name."""

    id: str
    """What the rest of the file knows the run by, and the folder of its tables."""
    name: str
    metrics: tuple[Metric, ...]
    notes: tuple[Note, ...]
    has_ids: bool
    shared_lines: str | None
    layout: Literal["items", "totals", "preferences"]
    reading: Reading
    assumptions: tuple[Assumption, ...] = ()
    published: tuple[PublishedScore, ...] = ()
    given_name: str = ""
    """What the user calls it, if not by its own name."""

    def __post_init__(self) -> None:
        if any(
            metric.bounds and not metric.bounds[0] < metric.bounds[1] for metric in self.metrics
        ):
            raise ValueError("a metric's bounds are not in order")
        if not all(assumption.answers for assumption in self.assumptions):
            raise ValueError("an assumption has no answers")


_SHARED_WITH_RUN = [
    column.name for column in fields(Run) if column.name in RunHeader.__struct_fields__
]


class _Upload(Struct):
    options: ReadOptions
    runs: Annotated[tuple[RunHeader, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        # This checks the options too. Opening a review must never lead anyone to a path.
        self.options = replace(self.options, references=())


@dataclass(frozen=True, kw_only=True)
class _Mark(Annotation):
    """The marks on an item, with its run's id. Its task and id are by that run's own names."""

    run: str
    task: str
    item: str


class _RowAnswer(Struct):
    task: str
    metric: str
    verdict: str
    difference: float | None


class _Answer(Struct):
    """What a release decided."""

    verdict: str
    headline: str
    rows: tuple[_RowAnswer, ...]
    checklist: tuple[CheckedCriterion, ...] = ()


class _Manifest(Struct, kw_only=True):
    version: Literal[2, 3]
    """Version 3 differs only in choices that an earlier release would ignore, such as criteria."""
    made_by: str | None
    """The release of evalstats that saved it."""
    answer: _Answer | None
    """None unless the chosen runs could be compared."""
    uploads: tuple[_Upload, ...]
    baseline: str | None
    candidate: str | None
    """The ids of the chosen runs."""
    choices: Choices
    screened_columns: tuple[str, ...]
    scan_applies: bool
    synthetic: bool
    marks: tuple[_Mark, ...] = ()
    decision: SignOff | None = None
    draft: Draft | None = None

    def __post_init__(self) -> None:
        ids = [run.id for upload in self.uploads for run in upload.runs]
        if len(set(ids)) < len(ids):
            raise ValueError("two runs have the same id")
        if not {self.baseline, self.candidate} <= {*ids, None}:
            raise ValueError("a chosen run is not among its runs")
        if not {mark.run for mark in self.marks} <= {*ids}:
            raise ValueError("a marked run is not among its runs")


class _Versioned(Struct):
    version: int


class _Version1(Struct):
    """The parts of version 1 that have moved. Today's types check what is inside them."""

    baseline: dict[str, Any]
    candidate: dict[str, Any]
    options: tuple[Any, Any]
    settings: dict[str, Any]
    display: dict[str, Any]
    screened_columns: Any
    exclude_flagged: Any
    rater_choices: Any
    judged_metric: Any
    synthetic: Any
    slice_by: str | None = None


def save_review(space: Workspace) -> bytes:
    """The file's content. The same workspace always gives the same bytes."""
    members = {name: encode(value) for name, (value, encode) in large_members(space).items()}
    return zip_members({MANIFEST: encode_manifest(space), **members})


def encode_manifest(space: Workspace) -> bytes:
    """The JSON of all that is small in a workspace: its runs' headers, choices and marks."""
    ids, review = _run_ids(space), space.compared
    baseline, candidate = (run and ids[run] for run in space.chosen)

    def header(run: Run) -> dict[str, Any]:
        values = {name: getattr(run, name) for name in _SHARED_WITH_RUN}
        named = {"id": ids[run], "given_name": space.names.get(run, "")}
        return values | named | {"metrics": [*run.metrics.values()]}

    values = {
        "version": VERSION,
        "made_by": __version__,
        "answer": review and _answer_of(review),
        "uploads": [
            {"options": upload.options, "runs": [*map(header, upload.runs)]}
            for upload in space.uploads
        ],
        "baseline": baseline,
        "candidate": candidate,
        "choices": space.choices,
        "screened_columns": space.screened_columns,
        "scan_applies": space.scan_applies,
        "synthetic": space.synthetic,
        "marks": [
            _Mark(run=ids[run], task=task, item=item, **vars(marks))
            for run in space.runs
            for (task, item), marks in space.annotations.get(run, {}).items()
        ],
        "decision": space.sign_off,
        "draft": space.draft,
    }
    # Reading it back proves that it can be read, and writes each number in one way: 1 as 1.0.
    manifest = msgspec.convert(msgspec.to_builtins(values, enc_hook=np.generic.item), _Manifest)
    return json.dumps(msgspec.to_builtins(manifest)).encode()


def large_members(space: Workspace) -> Members:
    """The members besides the manifest, which seldom change: the scan, the ratings and tables."""
    # The scan and the ratings are written even when absent, so that losing one cannot pass for
    # never having had it.
    members: Members = {
        _SCAN: (space.scan, lambda scan: _json(scan and _without_folders(scan))),
        _RATINGS: (space.ratings, _json),
    }
    for run, folder in _run_ids(space).items():
        members[f"{folder}/records.parquet"] = (run.records, _parquet)
        members[f"{folder}/scores.parquet"] = (run.scores, _parquet)
    return members


def zip_members(members: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    """A zip of these files, with no dates in it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression, compresslevel=1)
    return buffer.getvalue()


def is_saved_review(source: Source) -> bool:
    """Whether a file is meant to be a saved review, by its name or its first member."""
    return source.name.endswith(SUFFIX) or (
        source.is_zip and source.start[30:].startswith(MANIFEST.encode())
    )


def open_review(source: Source) -> Workspace:
    """Read a saved review, refusing one that is damaged or from a newer release.

    The workspace's notices say how its answer differs from the one that was saved.
    """
    try:
        manifest = _read_manifest(source)
        space = _read_workspace(manifest, source)
    except (ValidationError, UnicodeError) as error:
        without_remedy = re.sub(r"\.( .*?)??(?= - at `|$)", "", str(error), count=1)
        raise InputError(
            f"{source.name}: this saved review is damaged ({without_remedy}). "
            "Copy it again, or load the runs and save a new one."
        ) from error
    return space.with_notice(_change_of_answer(manifest, space.compared))


def _run_ids(space: Workspace) -> dict[Run, str]:
    return {run: f"run-{number}" for number, run in enumerate(space.runs, start=1)}


def _answer_of(review: Review) -> _Answer:
    rows = msgspec.convert(review.decision.rows, tuple[_RowAnswer, ...], from_attributes=True)
    return _Answer(review.decision.verdict, answer_headline(review), rows, checked_criteria(review))


def _json(value: Scan | Ratings | None) -> bytes:
    return json.dumps(value and value.to_dict()).encode()


def _parquet(frame: pd.DataFrame) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    buffer = io.BytesIO()
    pq.write_table(table, buffer, compression="zstd")
    return buffer.getvalue()


def _without_folders(scan: Scan) -> Scan:
    """An absolute path tells of the machine and its user, so only the file's name is kept."""

    def by_name(part: Any) -> Any:
        path = part and PureWindowsPath(part.file)  # It knows both kinds of separator.
        return replace(part, file=path.name) if path and path.anchor else part

    notes = scan.notes
    for old in scan.skipped:
        name = by_name(old).file
        notes = tuple(replace(note, text=note.text.replace(old.file, name)) for note in notes)
    return replace(
        scan,
        notes=notes,
        skipped=tuple(map(by_name, scan.skipped)),
        items=tuple(
            replace(item, passage=by_name(item.passage), reworded=by_name(item.reworded))
            for item in scan.items
        ),
    )


def _member(source: Source, name: str) -> Source:
    if name not in source.parts:
        raise ValidationError(f"{name} is missing")
    return source.parts[name]


def _read_manifest(source: Source) -> _Manifest:
    if not source.is_zip:
        raise ValidationError("it is not an archive")
    data = _member(source, MANIFEST).json()
    version = msgspec.convert(data, _Versioned).version
    if version > VERSION:
        raise InputError(
            f"{source.name} was saved by a newer evalstats (format {version}; this one reads up to "
            f"{VERSION}). Upgrade evalstats to open it."
        )
    manifest = msgspec.convert(_from_version_1(data) if version == 1 else data, _Manifest)
    for header in (run for upload in manifest.uploads for run in upload.runs):
        header.notes = tuple(map(_without_cell, header.notes)) if version < 3 else header.notes
    return manifest


def _without_cell(note: Note) -> Note:
    """Before version 3 one note quoted a cell, which would reach reports without texts."""
    quoting = re.fullmatch(r"(.* is not used as a metric): in (.*? \d+), .*", note.text, re.DOTALL)
    if note.code != "column_left_out" or quoting is None:
        return note
    return replace(note, text=f"{quoting[1]}: its cell in {quoting[2]} is not a score.")


def _read_workspace(manifest: _Manifest, source: Source) -> Workspace:
    headers = [header for upload in manifest.uploads for header in upload.runs]
    runs = {header.id: _read_run(header, source) for header in headers}
    saved_scan, saved_ratings = (_member(source, name).json() for name in (_SCAN, _RATINGS))
    try:
        scan = None if saved_scan is None else Scan.from_dict(saved_scan)
        ratings = None if saved_ratings is None else Ratings.from_dict(saved_ratings)
    except InputError as error:
        raise ValidationError(str(error)) from error
    uploads = tuple(
        Upload(tuple(runs[header.id] for header in upload.runs), (), upload.options)
        for upload in manifest.uploads
    )
    annotations: dict[Run, dict[ItemKey, Annotation]] = {}
    for mark in manifest.marks:
        values = {column.name: getattr(mark, column.name) for column in fields(Annotation)}
        annotations.setdefault(runs[mark.run], {})[mark.task, mark.item] = Annotation(**values)
    baseline, candidate = (
        None if key is None else runs[key] for key in (manifest.baseline, manifest.candidate)
    )
    screening = Screening(eval_fields=manifest.screened_columns)
    return Workspace(
        uploads=uploads,
        chosen=(baseline, candidate),
        names={runs[header.id]: header.given_name for header in headers if header.given_name},
        reading_rules=learn_rules((), *uploads),
        choices=manifest.choices,
        choices_about=(*filter(None, (baseline, candidate)),) or (*runs.values(),)[:2],
        annotations=annotations,
        sign_off=manifest.decision,
        draft=manifest.draft,
        screening=replace(screening, n=scan.n) if scan else screening,
        scan=scan,
        scan_applies=scan is not None and manifest.scan_applies,
        rating_inputs=(ratings,) if ratings else (),
        ratings=ratings,
        synthetic=manifest.synthetic,
    )


def _read_run(header: RunHeader, source: Source) -> Run:
    records, scores = (
        read_arrow(_member(source, f"{header.id}/{table}.parquet"))
        for table in ("records", "scores")
    )
    metrics = {metric.name: metric for metric in header.metrics}
    records, scores = _check_tables(records, scores, metrics)
    values = {name: getattr(header, name) for name in _SHARED_WITH_RUN}
    run = Run.build(records=records, scores=scores, **values)
    return replace(run, metrics=metrics)  # As they were saved, whatever today's guess would be.


def _check_tables(
    records: pa.Table, scores: pa.Table, metrics: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A run's two tables as frames, if each score is of one of its records and metrics."""
    lines, scored = _frame(records, KEYS, {}), _frame(scores, ("metric",), _SCORE_NUMBERS)
    if not (
        lines[["task", "item"]].notna().all(axis=None)
        and scored["record"].between(0, len(lines) - 1).all()
        and scored["metric"].isin(list(metrics)).all()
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


def _change_of_answer(manifest: _Manifest, review: Review | None) -> str:
    """A notice if a verdict, a row's change or a criterion's outcome is not what was saved."""
    if (then := manifest.answer) is None:
        return ""
    now = review and _answer_of(review)
    old = {(row.task, row.metric): row for row in then.rows}
    new = {(row.task, row.metric): row for row in now.rows} if now else {}
    changed = [
        f"{task} ({metric})"
        for task, metric in sorted({*old, *new})
        if not _agree(old.get((task, metric)), new.get((task, metric)))
    ]
    lines = zip(then.checklist, now.checklist if now else (), strict=False)
    changed += [line.name for line, today in lines if line.outcome != today.outcome]
    if now and now.verdict == then.verdict and not changed:
        return ""
    where = f" on {listed(changed)}" if changed else ""
    return (
        f"Today’s answer differs{where}. When this review was saved, evalstats {manifest.made_by}"
        f" said: “{then.headline}”."
    )


def _agree(old: _RowAnswer | None, new: _RowAnswer | None) -> bool:
    """Whether a row has the same verdict and, but for the last digits, the same change."""
    if old is None or new is None:
        return False
    is_close = math.isclose(old.difference or 0, new.difference or 0, abs_tol=1e-12)
    return is_close and old.verdict == new.verdict


def _from_version_1(manifest: Any) -> dict[str, Any]:
    """Migrate a manifest of version 1, which held exactly two runs and no verdict."""
    old = msgspec.convert(manifest, _Version1)
    runs = {"baseline": old.baseline, "candidate": old.candidate}
    return {
        "version": 2,
        "made_by": None,
        "answer": None,
        "uploads": [
            {"options": options, "runs": [_run_from_version_1(run, side, old.display)]}
            for (side, run), options in zip(runs.items(), old.options, strict=True)
        ],
        "baseline": "baseline",
        "candidate": "candidate",
        "choices": {
            "settings": old.settings | ({"by": old.slice_by} if old.slice_by else {}),
            "display": old.display,
            "exclude_flagged": old.exclude_flagged,
            "rater_choices": old.rater_choices,
            "judged_metric": old.judged_metric,
        },
        "screened_columns": old.screened_columns,
        "scan_applies": True,
        "synthetic": old.synthetic,
    }


def _run_from_version_1(run: dict[str, Any], side: str, display: dict[str, Any]) -> dict[str, Any]:
    metrics = msgspec.convert(run.get("metrics"), dict[str, Any])
    name, reading = run.get("name"), run.get("reading")
    if isinstance(name, str) and isinstance(reading, dict) and _is_a_prompt(name, reading):
        alias = (name, "Prompt 1" if side == "baseline" else "Prompt 2")
        run = run | {"reading": reading | {"alias": alias}}
    return run | {"id": side, "given_name": display.get(side, ""), "metrics": [*metrics.values()]}


def _is_a_prompt(name: str, reading: dict[str, Any]) -> bool:
    """Version 1 did not record this, so only a template or several lines can be told."""
    return str(reading.get("format")).startswith("promptfoo") and ("{" in name or "\n" in name)
