"""Write and read the zip."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import msgspec
from msgspec import Struct, ValidationError
from msgspec.structs import asdict

from evalstats.contamination import Scan
from evalstats.errors import InputError
from evalstats.model.ratings import Ratings
from evalstats.model.run import Run
from evalstats.readers.grids.parquet import read_arrow
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.workspace.reading_rules import learned
from evalstats.workspace.saved import conversion, records
from evalstats.workspace.saved.answer import change_of_answer
from evalstats.workspace.saved.migrations import from_version_1
from evalstats.workspace.saved.tables import checked_tables, parquet
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace

SUFFIX = ".evalstats"
MANIFEST = "review.json"
_SCAN = "contamination.json"
_RATINGS = "ratings.json"


class _Versioned(Struct):
    version: int


def save_review(space: Workspace) -> bytes:
    """The file's content. The same workspace always gives the same bytes."""
    inputs = {name: encode(value) for name, (value, encode) in inputs_of(space).items()}
    return zipped({MANIFEST: manifest_bytes(space), **inputs})


def manifest_bytes(space: Workspace) -> bytes:
    return json.dumps(msgspec.to_builtins(conversion.manifest_of(space))).encode()


def inputs_of(space: Workspace) -> dict[str, tuple[Any, Callable[[Any], bytes]]]:
    """The large members, which seldom change, each as a value and the function that encodes it."""
    # The scan and the ratings are written even when absent, so that losing one cannot pass for
    # never having had it.
    inputs: dict[str, tuple[Any, Callable[[Any], bytes]]] = {
        _SCAN: (space.scan, lambda scan: _json(scan and _without_folders(scan))),
        _RATINGS: (space.ratings, _json),
    }
    for run, folder in conversion.run_ids(space).items():
        inputs[f"{folder}/records.parquet"] = (run.records, parquet)
        inputs[f"{folder}/scores.parquet"] = (run.scores, parquet)
    return inputs


def zipped(members: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression, compresslevel=1)
    return buffer.getvalue()


def _json(value: Scan | Ratings | None) -> bytes:
    return json.dumps(value and value.to_dict()).encode()


def is_saved_review(source: Source) -> bool:
    """Whether a file is meant to be a saved review, by its name or its first member."""
    return source.name.endswith(SUFFIX) or (
        source.is_zip and source.start[30:].startswith(MANIFEST.encode())
    )


def open_review(source: Source) -> Workspace:
    """Read a saved review, refusing one that is damaged or from a newer release.

    The workspace's notices say how it differs from what was saved.
    """
    try:
        manifest = _manifest(source)
        space = _workspace(manifest, source)
    except (ValidationError, UnicodeError) as error:
        raise InputError(
            f"{source.name}: this saved review is damaged ({error}). "
            "Copy it again, or load the runs and save a new one."
        ) from error
    return space.noting(change_of_answer(manifest, space.compared))


def _manifest(source: Source) -> records.SavedReview:
    if not source.is_zip:
        raise ValidationError("it is not an archive")
    data = _member(source, MANIFEST).json()
    version = msgspec.convert(data, _Versioned).version
    if version > records.VERSION:
        raise InputError(
            f"{source.name} was saved by a newer evalstats (format {version}; this one reads up to "
            f"{records.VERSION}). Upgrade evalstats to open it."
        )
    return msgspec.convert(from_version_1(data) if version == 1 else data, records.SavedReview)


def _workspace(manifest: records.SavedReview, source: Source) -> Workspace:
    saved_runs = [run for upload in manifest.uploads for run in upload.runs]
    runs = {run.id: _run(run, source) for run in saved_runs}
    saved_scan, saved_ratings = (_member(source, name).json() for name in (_SCAN, _RATINGS))
    try:  # These classes check their own ranges.
        choices = conversion.choices_of(manifest.choices)
        uploads = tuple(
            Upload(tuple(runs[run.id] for run in own.runs), (), ReadOptions(**asdict(own.options)))
            for own in manifest.uploads
        )
        sign_off = conversion.sign_off_of(manifest.decision) if manifest.decision else None
        scan = None if saved_scan is None else Scan.from_dict(saved_scan)
        ratings = None if saved_ratings is None else Ratings.from_dict(saved_ratings)
    except InputError as error:
        raise ValidationError(str(error).partition(". ")[0]) from error  # Without its remedy.
    baseline, candidate = (
        None if own is None else runs[own] for own in (manifest.baseline, manifest.candidate)
    )
    screening = Screening(eval_fields=manifest.screened_columns)
    return Workspace(
        uploads=uploads,
        chosen=(baseline, candidate),
        names={runs[own.id]: own.given_name for own in saved_runs if own.given_name},
        reading_rules=learned((), *uploads),
        choices=choices,
        choices_about=(*filter(None, (baseline, candidate)),) or (*runs.values(),)[:2],
        annotations=conversion.annotations_of(manifest.marks, runs),
        sign_off=sign_off,
        screening=replace(screening, n=scan.n) if scan else screening,
        scan=scan,
        scan_applies=scan is not None and manifest.scan_applies,
        rating_inputs=(ratings,) if ratings else (),
        ratings=ratings,
        synthetic=manifest.synthetic,
    )


def _member(source: Source, name: str) -> Source:
    if name not in source.parts:
        raise ValidationError(f"{name} is missing")
    return source.parts[name]


def _run(saved: records.SavedRun, source: Source) -> Run:
    lines, scores = (
        read_arrow(_member(source, f"{saved.id}/{table}.parquet"))
        for table in ("records", "scores")
    )
    metrics = [metric.name for metric in saved.metrics]
    return conversion.run_of(saved, *checked_tables(lines, scores, metrics))


def _without_folders(scan: Scan) -> Scan:
    """An absolute path tells of the machine and its user, so only the file's name is kept."""

    def located(part: Any) -> Any:
        path = part and PureWindowsPath(part.file)  # It knows both kinds of separator.
        return replace(part, file=path.name) if path and path.anchor else part

    notes = scan.notes
    for old in scan.skipped:
        name = located(old).file
        notes = tuple(replace(note, text=note.text.replace(old.file, name)) for note in notes)
    return replace(
        scan,
        notes=notes,
        skipped=tuple(map(located, scan.skipped)),
        items=tuple(
            replace(item, passage=located(item.passage), reworded=located(item.reworded))
            for item in scan.items
        ),
    )
