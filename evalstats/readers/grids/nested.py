"""JSON and JSON Lines, in the shapes that people and libraries save tables in."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.run import LARGEST_SCORE
from evalstats.model.vocabulary.columns import NAMES, RESULT_LISTS, TEXT_HEADERS, is_known, plain
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.model.vocabulary.runs import names_a_model
from evalstats.readers.grids.fields import flatten, speaker
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.unclear import NoScoresError

_BATCH = 5_000
_SPEAKERS = ("system", "developer", "user", "human")
_MOST_SUMMARIES = 100  # More records than this are items themselves, whatever lists they hold.
_MOST_FIELDS = 20  # Of an item, among which to look for its results.
_ROUNDING = 0.005  # A stated mean has about three digits.
_INHERITED = (*NAMES["run"], *NAMES["task"])

Record = dict[str, Any]


def is_json(source: Source) -> bool:
    """Whether the file begins as JSON does, and not as a title such as "[Draft] results"."""
    return re.match(r'\s*(\{\s*("|\}|$)|\[\s*([\[\]{"]|-?[\d.]+\s*,|$))', source.head) is not None


def read_json(source: Source) -> list[Grid]:
    """Read records from JSON Lines, an array, or the lists and objects inside one object."""
    if source.record_unit == "record":
        return [records_grid(source, source.numbered_records(), "record")]
    if _has_several_lines(source):
        limits.check_observations(sum(part.count(b"\n") for part in source.chunks()), source.name)
        return [records_grid(source, source.numbered_records(), "line")]
    document = source.json()
    tables = dict(_tables(document, "", {})) if isinstance(document, dict) else {}
    if not tables:
        raise NoScoresError(
            f"{source.name}: it holds no list of results. Export one record for each item."
        )
    return [
        records_grid(source, enumerate(rows, start=1), "record", name if len(tables) > 1 else None)
        for name, rows in tables.items()
    ]


def only_record(source: Source) -> Record | None:
    """The file's content, if that is one item's record and no more."""
    if not is_json(source) or source.record_unit == "record" or _has_several_lines(source):
        return None
    document = source.json()
    return document if [*_tables(document, "", {})] == [("", [document])] else None


def _has_several_lines(source: Source) -> bool:
    if re.match(r"\s*\{\s*\n", source.head):
        return False
    if re.search(r"\n\{", source.head):
        return True
    # The first line may be longer than the head.
    return "\n" not in source.head.strip() and len(list(islice(source.records(), 2))) > 1


def _tables(value: Record, path: str, inherited: Record) -> Iterator[tuple[str, list[Record]]]:
    """The lists of records in an object, by their keys."""
    if isinstance(value.get("columns"), list) and _all(value.get("data"), list):
        yield (
            path,
            [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]],
        )
        return
    if _is_by_column(value):
        yield path, [inherited | row for row in _records_of_columns(value)]
        return
    is_item = any(plain(key) in NAMES["item"] + NAMES["score"] for key in value)
    if is_item and not _inner(value) and not _items_key([value]):
        yield path, [inherited | value]
        return
    inherited = inherited | _inheritance(value)
    tables: list[tuple[str, list[Record]]] = []
    if by_item := _results_by_item(value):
        tables.append((path, [inherited | row for rows in by_item.values() for row in rows]))
        value = {key: inner for key, inner in value.items() if key not in by_item}
    groups = list(value.values())
    keyed = not by_item and _all(groups, dict)
    if keyed and not all(map(_holds_tables, groups)) and _alike(value) and not _items_key(groups):
        yield path, [{"id": key} | inherited | inner for key, inner in value.items()]
        return
    for key, inner in value.items():
        name = f"{path}.{key}" if path and key not in RESULT_LISTS else path or key
        if _all(inner, dict) and speaker(inner[0]) not in _SPEAKERS:
            tables.append((name, [inherited | record for record in inner]))
        elif isinstance(inner, dict):
            tables += _tables(inner, name, inherited)
    yield from tables


def _results_by_item(value: Record) -> dict[str, list[Record]]:
    """The rows of an object that has a key for each item, and under it one for each run."""
    groups = {key: group for key, group in value.items() if isinstance(group, dict)}
    first = islice(groups.values(), _MOST_SUMMARIES)
    fields = Counter(field for group in first for field in group if isinstance(group[field], dict))
    for field in (None, *(field for field, _ in fields.most_common(_MOST_FIELDS))):
        inner = {
            key: group if field is None else group.get(field, {}) for key, group in groups.items()
        }
        results = {key: runs for key, runs in inner.items() if _are_results(runs, len(groups))}
        names = {run for runs in results.values() for run in runs}
        if 2 * len(results) <= len(value) or not _are_runs(names, results, field):
            continue
        return {
            key: [
                {name: cell for name, cell in groups[key].items() if isinstance(cell, str)}
                | attempt
                | {"item": key, "run": run}
                for run, attempts in runs.items()
                for attempt in _attempts(attempts)
            ]
            for key, runs in results.items()
        }
    return {}


def _attempts(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


def _are_results(runs: Any, items: int) -> bool:
    """Whether each key of an object has a record, or a few of them, and they share a field."""
    if not isinstance(runs, dict) or any(len(_attempts(run)) > items for run in runs.values()):
        return False  # So long a list holds the items themselves.
    records = [attempt for attempts in runs.values() for attempt in _attempts(attempts)]
    if not _all(records, dict) or any(plain(key) in NAMES["item"] for key in records[0]):
        return False
    return 2 * sum(not records[0].keys().isdisjoint(other) for other in records) > len(records)


def _are_runs(inner: Collection[str], outer: Collection[str], field: str | None) -> bool:
    """Whether the inner keys are the runs: by their names, or else since they are the fewer."""
    if len(outer) < 2 or any(map(names_a_model, outer)):
        return False
    if any(map(names_a_model, inner)) or plain(field or "").removesuffix("s") in NAMES["run"]:
        return True
    familiar = (is_known(key) or meaning_of(key).purpose != "unknown" for key in inner)
    return 1 < len(inner) < len(outer) and not (any(familiar) or all(map(str.isdigit, inner)))


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _holds_tables(value: Record) -> bool:
    fields = list(value.values())
    return _inner(value) is not None or (len(fields) > 1 and _all(fields, dict))


def _alike(value: Record) -> bool:
    first, *others = value.values()
    return bool(others) and all(first.keys() & other.keys() for other in others)


def _is_by_column(value: Record) -> bool:
    """Whether each key is a column, as pandas writes by default."""
    columns = list(value.values())
    if _all(columns, list):
        return len(set(map(len, columns))) == 1 and not any(_all(c, dict) for c in columns)
    if not _all(columns, dict) or any(column.keys() != columns[0].keys() for column in columns):
        return False
    numbered = bool(columns[0]) and all(key.isdigit() for key in columns[0])
    flat = not any(_all(list(column.values()), dict) for column in columns)
    return flat and (numbered or (any(map(is_known, value)) and not any(map(is_known, columns[0]))))


def _records_of_columns(value: Record) -> Iterator[Record]:
    first = next(iter(value.values()))
    named = isinstance(first, dict) and not all(key.isdigit() for key in first)
    for key in first if isinstance(first, dict) else range(len(first)):
        yield ({"id": key} if named else {}) | {name: cells[key] for name, cells in value.items()}


def _inner(record: Record) -> list[Record] | None:
    """The results inside a record that stands for a whole run or task."""
    return next((v for key, v in record.items() if key in RESULT_LISTS and _all(v, dict)), None)


def _items_key(groups: list[Any]) -> str | None:
    """The field, of any name, in which each of a few summaries holds its own scored items."""
    if not _all(groups, dict) or any(_has_texts(group) for group in groups):
        return None
    if any(plain(key) in NAMES["item"] and plain(key) != "id" for key in groups[0]):
        return None  # A plain "id" may be a run's, but this is an item, with its attempts.
    for key in groups[0]:
        lists = [group.get(key) for group in groups]
        if not all(_all(items, dict) and len(items) > len(groups) for items in lists):
            continue
        scored = _has_texts(lists[0][0]) and bool(_numbers(lists[0][0]))
        if (scored and not speaker(lists[0][0])) or all(map(_states_a_mean, groups, lists)):
            return key
    return None


def _has_texts(record: Record) -> bool:
    return any(plain(key) in TEXT_HEADERS for key in record)


def _leaves(record: Record, path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        else:
            yield f"{path}{key}", value


def _numbers(record: Record) -> dict[str, float]:
    numbers = ((name, v) for name, v in _leaves(record) if isinstance(v, int | float))
    return {name: number for name, number in numbers if abs(number) <= LARGEST_SCORE}


def _states_a_mean(group: Record, items: list[Record]) -> bool:
    """Whether a record holds the mean of a field of its items, as a share or a percentage."""
    fields = pd.DataFrame(map(_numbers, items), dtype="float64")
    means = fields.mean()[fields.nunique() > 1]
    stated = [number / scale for number in _numbers(group).values() for scale in (1, 100)]
    return any(math.isclose(a, b, rel_tol=_ROUNDING) for a in means for b in stated if b % 1)


def _items_of_summary(group: Record, key: str) -> Iterator[Record]:
    """A summary's items, each with the words that describe the summary, such as its model."""
    about = {f"group.{name}": v for name, v in _leaves(group) if isinstance(v, str)}
    return (about | item for item in group[key])


def _inheritance(record: Record) -> Record:
    return {key: v for key, v in record.items() if isinstance(v, str) and plain(key) in _INHERITED}


def _inner_records(record: Record) -> list[Record]:
    inner = _inner(record)
    if inner is None or any(plain(key) in NAMES["score"] + NAMES["input"] for key in record):
        return [record]
    outer = {key: value for key, value in record.items() if isinstance(value, str)}
    return [row for child in inner for row in _inner_records(outer | child)]


def records_grid(
    source: Source, records: Iterable[tuple[int, Any]], unit: str, sheet: str | None = None
) -> Grid:
    """The table of some numbered records."""
    rows = _rows(source, records, unit)
    parts: list[pd.DataFrame] = []
    headers: dict[str, None] = {}
    count = 0
    while batch := list(islice(rows, _BATCH)):
        numbers, values = zip(*batch, strict=True)
        keys = dict.fromkeys(chain.from_iterable(values))
        count += len(batch)
        limits.check_observations(count, source.name)
        if len(headers | keys) > limits.MAX_COLUMNS:
            raise NoScoresError(
                f"{source.name}: its records have more than the limit of {limits.MAX_COLUMNS:,}"
                " different fields. Give every record the same fields, such as 'item' and 'score'."
            )
        columns = dict(c for key in keys for c in flatten(key, [v.get(key) for v in values]))
        headers |= dict.fromkeys(columns)
        parts.append(pd.DataFrame(columns, index=range(len(batch))).set_axis(list(numbers)))
    cells = pd.concat(parts).fillna("") if parts else pd.DataFrame()
    cells = cells[list(headers)].set_axis(range(len(headers)), axis="columns")
    return Grid(file=source.name, sheet=sheet, headers=tuple(headers), cells=cells, unit=unit)


def _rows(
    source: Source, records: Iterable[tuple[int, Any]], unit: str
) -> Iterator[tuple[int, Record]]:
    records = iter(records)
    first = list(islice(records, _MOST_SUMMARIES + 1))
    groups = [group for _, group in first]
    if len(first) <= _MOST_SUMMARIES and (key := _items_key(groups)) and key not in RESULT_LISTS:
        yield from (
            (number, row) for number, group in first for row in _items_of_summary(group, key)
        )
        return
    for position, (number, record) in enumerate(chain(first, records)):
        if not isinstance(record, dict):
            raise (InputError if position else NoScoresError)(
                f"{source.name}, {unit} {number}: this is not an object with named fields. "
                'Write each result like {"item": "q1", "score": 1}.'
            )
        if RESULT_LISTS.isdisjoint(record):
            yield number, record
        else:
            yield from ((number, row) for row in _inner_records(record))
