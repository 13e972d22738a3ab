"""Stamps: the date, step, version or commit that places a run in a series."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal, get_args

import pandas as pd

from evalstats.model.dates import dates_in, is_full_date, read_dates, without_dates
from evalstats.model.run import KEYS, TEXTS, Run, column_of
from evalstats.model.vocabulary.columns import plain, words

StampKind = Literal["step", "date", "version", "commit"]

IN_NAMES, IN_FILE_NAMES = "their names", "their files’ names"

_HEADERS: dict[StampKind, set[str]] = {
    "step": {"step", "globalstep", "trainingstep", "checkpoint", "ckpt", "iteration"},
    "version": {"version", "release", "build", "buildnumber", "modelversion", "promptversion"},
    "commit": {"commit", "sha", "gitsha", "githash", "gitcommit", "commitsha", "commithash"},
}
_DATE_WORDS = {"date", "day", "night", "timestamp", "tstamp", "datetime", "created", "started"}
_PATTERNS: dict[StampKind, re.Pattern[str]] = {
    "step": re.compile(r"(?i)(?<![a-z])(?:step|checkpoint|ckpt|epoch|iter)[-_ =]?(\d+k?)(?![a-z])"),
    "version": re.compile(r"(?i)(?<![a-z\d])(v\d+(?:\.\d+)*)(?![a-z\d])"),
    "commit": re.compile(
        r"(?<![^\W_])(?=\d*[a-f])(?=[a-f]*\d)([\da-f]{6,12}|[\da-f]{40})(?![^\W_])"
    ),
}
_POOLED_DAY, POOLED_ON_PURPOSE = "pooled day", ("pooled", "on purpose")
"""Kept among a reading's stamps, since a pooled run no longer shows what it was made of."""
_FEWEST_RERUN_ITEMS = 10
"""Items that a day must share with other days. A date that is an answer differs between attempts
too, but item by item."""
_LONGEST_DATE = 60
"""Characters. A longer cell is a text that mentions a date."""


@dataclass(frozen=True)
class Stamp:
    """A date, step, version or commit of a run, as it is written."""

    kind: StampKind
    texts: Sequence[str]
    """One, or for a column of dates each that it holds."""
    place: str
    """Where it was found, to follow "the date in": "their names"."""
    slot: tuple[int, ...] = ()
    """Tells apart the several dates that one name may hold."""


def stamps_of(run: Run) -> list[Stamp]:
    """A run's stamps, the most reliable first: from columns, the harness's metadata, names."""
    stamps = []
    for kind, header, column in stamp_columns(run):
        values = column.dropna().unique()
        if len(values) == 1 or (len(values) and kind == "date"):
            stamps.append(Stamp(kind, values, column_place(header)))
    return [*stamps, *outer_stamps(run)]


def outer_stamps(run: Run) -> Iterator[Stamp]:
    """The stamps outside a run's records: in the harness's metadata, and in names."""
    for stated, text in run.reading.stamps:
        for kind in get_args(StampKind):
            if kind == stated:
                yield Stamp(kind, [text], "the harness’s metadata")
    files = [file.name for file in run.reading.files[:1]]
    for place, names in ((IN_NAMES, [given_name(run)]), (IN_FILE_NAMES, files)):
        for name in names:
            yield from (Stamp("date", [text], place, slot) for slot, text in dates_in(name))
            yield from (Stamp(kind, [text], place) for kind, text in stamps_in_name(name))


def column_place(header: str) -> str:
    """The `Stamp.place` of a stamp that was read from this column."""
    return f"the column “{header}”"


def pooled_days(run: Run) -> list[str]:
    """The days, in ISO form, whose results for the same items a run averages as repeats.

    Empty if there are none, or if the user pooled them on purpose.
    """
    if POOLED_ON_PURPOSE in run.reading.stamps:
        return []
    days = {day for kind, day in run.reading.stamps if kind == _POOLED_DAY}
    columns = [column for kind, _, column in stamp_columns(run) if kind == "date"]
    if columns and not days:
        items = run.records.groupby(["task", "item"], sort=False).ngroup()
        for column in columns:
            days.update(_rerun_days(items, column))
    return sorted(days)


def with_pooled_days(run: Run, days: Sequence[str]) -> Run:
    """Record in a run's stamps the days of the files that were merged into it."""
    stamps = (*run.reading.stamps, *((_POOLED_DAY, day) for day in days))
    return replace(run, reading=replace(run.reading, stamps=stamps))


def _rerun_days(items: pd.Series, dates: pd.Series) -> list[str]:
    attempts = pd.DataFrame({"item": items, "date": dates}).dropna()
    # Parsing is the slow part, and an item with one date needs none.
    attempts = attempts[attempts.groupby("item")["date"].transform("nunique") > 1]
    if attempts.empty or not (readings := read_dates(attempts["date"])):
        return []
    by_day = attempts.assign(date=attempts["date"].map(readings[0].days())).dropna()
    by_day = by_day.drop_duplicates()
    again = by_day.loc[by_day["item"].duplicated(keep=False), "date"].value_counts()
    days = again.index[again >= min(_FEWEST_RERUN_ITEMS, items.nunique() / 2)]
    return days.tolist() if len(days) > 1 else []


def stamp_kind(header: str) -> StampKind | None:
    """The kind of stamp that a column's header announces, if any."""
    leaf = header.rpartition(".")[2]
    if header in (*KEYS, *TEXTS):
        return None
    if not _DATE_WORDS.isdisjoint(words(leaf)):
        return "date"
    return next((kind for kind, headers in _HEADERS.items() if plain(leaf) in headers), None)


def stamps_in_name(name: str) -> Iterator[tuple[StampKind, str]]:
    """The last step, version and commit in a name."""
    for kind, pattern in _PATTERNS.items():
        if matches := pattern.findall(without_dates(name, sure=True)):
            yield kind, matches[-1].lower().replace("k", "000")


def without_stamps(name: str) -> str:
    """Strip stamps, digits and punctuation, to leave the stem that a series' names share."""
    name = _PATTERNS["commit"].sub("", _PATTERNS["step"].sub("", without_dates(name)))
    return re.sub(r"[\d\W_]+", "", name)


def natural_sort_key(text: str) -> tuple[tuple[str, float], ...]:
    """A key that sorts "step 2" before "step 10", and 1.9 before 1.10."""
    parts = re.findall(r"(\D*)(\d{0,300})", text.casefold())
    return tuple((word, int(number) if number else -1) for word, number in parts)


def with_name(run: Run, name: str) -> Run:
    """Rename a run, and keep its old name, whose date or step may place it in a series."""
    if name == run.name:
        return run
    stamps = (*run.reading.stamps, ("name", run.name))
    return replace(run, name=name, reading=replace(run.reading, stamps=stamps, alias=None))


def given_name(run: Run) -> str:
    """What the run was called before `with_name`."""
    return dict(run.reading.stamps).get("name", run.name)


def with_distinct_names(runs: Sequence[Run]) -> list[Run]:
    """Tell runs of one name apart by what differs in their files' paths, or else by a number."""
    names = [run.name for run in runs]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        alike = [index for index, run in enumerate(runs) if run.name == name]
        paths = [_path(runs[index]) for index in alike]
        shared = set.intersection(*map(set, paths))
        endings = ["/".join([part for part in path if part not in shared][:1]) for path in paths]
        if len(set(endings)) < len(endings):
            endings = ["/".join(part for part in path if part not in shared) for path in paths]
        for number, (index, part) in enumerate(zip(alike, endings, strict=True), start=1):
            names[index] = f"{name} ({part if part and endings.count(part) == 1 else number})"
    apart = [
        run if run.name == name else replace(run, name=name)
        for run, name in zip(runs, names, strict=True)
    ]
    return apart if len(set(names)) == len(names) else with_distinct_names(apart)


def _path(run: Run) -> tuple[str, ...]:
    path = PurePosixPath(run.reading.files[0].name if run.reading.files else "")
    return (*path.parent.parts, path.stem)


def stamp_columns(run: Run) -> Iterator[tuple[StampKind, str, pd.Series]]:
    """Yield the kind, header and cells of each column that holds dates or is named a stamp."""
    for header in (*run.records, *run.metrics):
        kind = stamp_kind(header) or ("date" if _holds_dates(run, header) else None)
        if kind:
            yield kind, header, column_of(run, header)


def _holds_dates(run: Run, header: str) -> bool:
    """Whether a column's first and last cells are dates and no more, whatever it is called."""
    if header in (*KEYS, *TEXTS) or header not in run.records:
        return False
    cells = [*run.records[header].iloc[:1], *run.records[header].iloc[-1:]]
    return all(
        isinstance(cell, str)
        and len(cell) <= _LONGEST_DATE
        and is_full_date(cell)
        and not without_stamps(cell)
        for cell in cells
    )
