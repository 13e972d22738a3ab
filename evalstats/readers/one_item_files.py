"""A folder with a file for each item, read as the one table that the files make together.

Reading a table costs as much for one row as for thousands, and one row says little about what its
columns hold.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.readers.grids.delimited import read_delimited
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.nested import only_record, records_grid
from evalstats.readers.io.source import HEAD_BYTES, Source
from evalstats.readers.merge import Part, merged_note
from evalstats.readers.options import ReadOptions
from evalstats.readers.tables import read_table

_Value = TypeVar("_Value")
MANY = 20
"""Fewer files than this are read one by one."""

_Stack = tuple[list[Source], Callable[[Source], Grid]]
"""The files that are alike, and how to make their table, given a source that stands for all."""


def read_one_item_files(
    sources: Sequence[Source], options: ReadOptions
) -> tuple[list[Part], list[Source]]:
    """The runs in folders of such files, and the files that are left to read one by one."""
    folders = defaultdict(list)
    for source in sources:
        path = PurePosixPath(source.name)
        if path.suffix.lower() in _STACKERS and options.header_row is None:
            folders[path.parent, path.suffix.lower()].append(source)
    parts: list[Part] = []
    taken: set[Source] = set()
    for (folder, suffix), files in folders.items():
        if len(files) >= MANY and not {file.stem for file in files} & set(options.runs):
            try:
                alike, grid_of = _STACKERS[suffix](files)
                stacked = _parts(folder, alike, grid_of, options) if len(alike) >= MANY else []
            except InputError:  # Read alone, the file at fault will say what is wrong, and where.
                continue
            parts += stacked
            taken.update(alike if stacked else ())
    return parts, [source for source in sources if source not in taken]


def _json_records(files: list[Source]) -> _Stack:
    """The lone records that have most of the usual fields."""
    records = {file: record for file in files if (record := only_record(file))}
    usual = _commonest([frozenset(record) for record in records.values()]) or frozenset()
    alike = [file for file, record in records.items() if 2 * len(usual & {*record}) > len(usual)]
    return alike, lambda folder: records_grid(folder, enumerate(map(records.get, alike)), "record")


def _delimited_rows(files: list[Source]) -> _Stack:
    """What is under the usual first line."""
    split = {file: file.head.partition("\n") for file in files if file.size <= HEAD_BYTES}
    header = _commonest([first for first, _, _ in split.values()])
    rows = {
        file: row
        for file, (first, _, rest) in split.items()
        if first == header and (row := rest.rstrip("\r\n"))
    }
    text = "\n".join([header or "", *rows.values()]).encode()
    return [*rows], lambda folder: read_delimited(Source.from_bytes(folder.name, text), None)


_STACKERS = {
    ".json": _json_records,
    ".jsonl": _json_records,
    ".csv": _delimited_rows,
    ".tsv": _delimited_rows,
}


def _commonest(values: list[_Value]) -> _Value | None:
    return next((value for value, _ in Counter(values).most_common(1)), None)


def _parts(
    folder: PurePosixPath,
    files: list[Source],
    grid_of: Callable[[Source], Grid],
    options: ReadOptions,
) -> list[Part]:
    """None, unless each file gave one row and no two files the same item of a run."""
    stems = [file.stem for file in files]
    name = folder.name or listed(stems)
    source = Source.from_bytes(str(folder) if folder.name else name, b"")
    grid = grid_of(source)
    if len(grid.cells) != len(files):
        return []
    names = tuple(PurePosixPath(file.name).name for file in files)
    cells = grid.cells.reset_index(drop=True)
    grid = replace(grid, cells=cells, unit="file", files=names, left_out=())
    runs = read_table(source, grid.with_words(options.words), options)
    if not all(map(_has_each_item_once, runs)):
        return []
    inputs = tuple(file.input_file for file in files)
    parts = []
    for run in runs:
        named = run.name != grid.name
        notes = run.notes if named else (*run.notes, merged_note(stems))
        run = replace(run, notes=notes, reading=replace(run.reading, files=inputs))
        parts.append(Part(run, folder / name, named))
    return parts


def _has_each_item_once(run: Run) -> bool:
    key = "item" if run.has_ids else "input"
    if run.layout != "items" or key not in run.records:
        return False
    return not run.records.duplicated(["task", key]).any()
