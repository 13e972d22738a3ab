"""From files to ratings: one table, or several joined by item."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.labels import canonical
from evalstats.model.notes import Note, counted
from evalstats.model.ratings import Key, Ratings
from evalstats.model.vocabulary.columns import plain
from evalstats.model.vocabulary.runs import LABEL_HEADERS, TRUTH_HEADERS
from evalstats.readers.files import sources_at
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.numbers import is_score, parse_numbers
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.ratings.layout import RatedTable, RatingColumns, fold_fields, lay_out
from evalstats.readers.ratings.raters import (
    Picked,
    describes_item,
    guess_people,
    guess_raters,
    is_named_as_rater,
    rater_candidates,
)


def read_ratings(
    *files: Source | str | os.PathLike[str],
    columns: Mapping[str, str] | None = None,
    options: ReadOptions | None = None,
) -> Ratings:
    """Read long or wide tables of ratings, and join them by item.

    `columns` corrects the guess of which header has which of `layout.ROLES`. Of `options`, the
    sheet, the header row and the decimal mark apply.
    """
    sources = [s for f in files for s in ([f] if isinstance(f, Source) else sources_at(f))]
    grids = [grid for source in sources for grid in read_grids(source.decompressed(), options)]
    # A workbook's sheet of instructions has one column.
    grids = [grid for grid in grids if grid.sheet is None or len(grid.headers) > 1]
    if not grids:
        raise InputError("There is no table of ratings. Choose a file with a column a rater.")
    parts = [lay_out(grid, columns or {}, alone=len(grids) == 1) for grid in grids]
    parts = _on_common_keys(parts) if len(parts) > 1 else parts
    keys = list(dict.fromkeys(key for part in parts for key in part.keys))
    joined = _join_tables(parts, keys)
    joined = fold_fields(joined, _raters_with_fields(joined))
    decimal = options.decimal if options else None
    joined = {name: _plain_numbers(cells, decimal) for name, cells in joined.items()}
    notes = [note for part in parts for note in (*part.notes, *_unmatched_notes(part, parts))]
    named = list(dict.fromkeys(rater for part in parts for rater in part.raters))
    raters = Picked(named, [])
    if not all(part.raters for part in parts):
        raters = guess_raters(joined, named)
        notes += [
            Note("not_a_rater", f"Left out: {name!r}, whose values do not behave like a rater's.")
            for name in rater_candidates(joined, named)
            if name not in (*raters.taken, *raters.unsure)
        ]
    people = _people(raters.taken, parts)
    return Ratings(
        keys=tuple(keys),
        columns=tuple((name, tuple(cells)) for name, cells in joined.items()),
        raters=tuple(raters.taken),
        people=tuple(people.taken),
        unsure_raters=tuple(raters.unsure),
        unsure_people=tuple(people.unsure),
        notes=tuple(notes),
        files=tuple(source.input_file for source in sources),
    )


def _people(raters: list[str], parts: list[RatedTable]) -> Picked:
    """A long table's header speaks for the names under it, and other names for themselves."""
    by_name = guess_people(raters)
    placed = {name for part in parts for name in (*part.people, *part.unsure_people)}
    taken = {*by_name.taken, *(name for part in parts for name in part.people)}
    unsure = {*by_name.unsure} - placed | {name for part in parts for name in part.unsure_people}
    return Picked(
        [name for name in raters if name in taken],
        [
            name
            for name in raters
            if name in unsure and plain(name) not in (*LABEL_HEADERS, *TRUTH_HEADERS)
        ],
    )


def _on_common_keys(parts: list[RatedTable]) -> list[RatedTable]:
    """Give a table without tasks those of the others. Any other gap in the keys is refused."""
    for part in parts:
        if part.numbered:
            raise part.grid.unclear(
                "it has no item ids, and files are never matched by row. Add an 'item' column."
            )
    for role in ("run", "repeat", "field"):
        varies = [p for p in parts if len({getattr(key, role) for key in p.keys}) > 1]
        lacks = [p for p in parts if not any(getattr(key, role) for key in p.keys)]
        if varies and lacks:
            raise lacks[0].grid.unclear(
                f"it has no {role!r} column, though {varies[0].grid.name} has. Add one."
            )
        if lacks:
            parts = [replace(p, keys=[k._replace(**{role: ""}) for k in p.keys]) for p in parts]
    tasks = defaultdict(set)
    for key in (key for part in parts for key in part.keys if key.task):
        tasks[key.item].add(key.task)
    return [
        replace(part, keys=[_with_task(key, tasks, part) for key in part.keys]) for part in parts
    ]


def _with_task(key: Key, tasks: Mapping[str, set[str]], part: RatedTable) -> Key:
    if key.task or key.item not in tasks:
        return key
    if len(tasks[key.item]) > 1:
        raise part.grid.unclear(f"several tasks have an item {key.item!r}. Add a 'task' column.")
    return key._replace(task=min(tasks[key.item]))


def _join_tables(parts: list[RatedTable], keys: list[Key]) -> RatingColumns:
    """Every table's columns. Two of one name are merged, unless they are two raters' labels."""
    versions = defaultdict(list)
    for part in parts:
        for name, cells in part.columns.items():
            by_key = {key: cell for key, cell in zip(part.keys, cells, strict=True) if cell}
            versions[name].append((part, by_key))
    joined: dict[str, dict[Key, str]] = {}
    for name, of_name in versions.items():
        merged = {key: cell for _, by_key in of_name for key, cell in by_key.items()}
        overlap = len(merged) < sum(len(by_key) for _, by_key in of_name)
        alike = all(by_key.items() <= merged.items() for _, by_key in of_name)
        a_rater = is_named_as_rater(name) or any(name in part.raters for part, _ in of_name)
        if not overlap or (alike and not a_rater):
            joined[name] = merged
            continue
        titles = Counter(part.title for part, _ in of_name)
        for part, by_key in of_name:
            title = part.title if titles[part.title] == 1 else part.grid.name
            bare = plain(name) in LABEL_HEADERS and title not in versions and title not in joined
            renamed = title if bare else f"{title}: {name}"
            if renamed in joined:
                raise InputError(f"{part.grid.name}: two files have this name. Rename one.")
            joined[renamed] = by_key
            for names in (part.raters, part.people, part.unsure_people):
                names[:] = [renamed if other == name else other for other in names]
    return {name: [by_key.get(key, "") for key in keys] for name, by_key in joined.items()}


def _raters_with_fields(columns: RatingColumns) -> list[str]:
    """The "judge" and "person" of columns such as "judge.topic" and "person.topic"."""
    fields = defaultdict(set)
    for name in columns:
        owner, _, inner = name.partition(".")
        # The dot of "gpt-3.5" is no field's.
        if inner and not inner[0].isdigit() and not describes_item(name):
            fields[owner].add(inner)
    return [a for a in fields if any(a != b and len(fields[a] & fields[b]) > 1 for b in fields)]


def _plain_numbers(cells: list[str], decimal: str | None) -> list[str]:
    """Respell a column of "3,5" or "80%" as plain numbers. Words among them stay as they are."""
    if not any("," in cell or "%" in cell for cell in set(cells) if cell[:1].isdigit()):
        return cells
    scores = sorted(filter(is_score, set(cells)))
    numbers = parse_numbers(pd.Series(scores, dtype="str"), decimal=decimal)
    if numbers.fault:
        return cells
    respelt = {cell: str(canonical(v)) for cell, v in zip(scores, numbers.values, strict=True)}
    return [respelt.get(cell, cell) for cell in cells]


def _unmatched_notes(part: RatedTable, parts: list[RatedTable]) -> Iterable[Note]:
    elsewhere = {key for other in parts if other is not part for key in other.keys}
    if elsewhere and (alone := [key for key in part.keys if key not in elsewhere]):
        yield Note(
            "unmatched_items",
            f"{part.grid.name} has {counted(len(alone), 'item')} that no other file has, "
            f"such as {alone[0]}.",
        )
