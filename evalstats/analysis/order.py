"""Putting a series of runs in order, oldest first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.stamp import (
    IN_FILE_NAMES,
    IN_NAMES,
    column_of,
    given_name,
    in_name,
    iso_dates,
    natural,
    stamps_of,
    without_stamps,
)

BY_NAME, AS_GIVEN = "(name)", "(given)"
"""Stand in for a column, to order by the runs' names or not at all."""


@dataclass(frozen=True)
class RunLabel:
    """A run's place in its series, in words."""

    name: str
    label: str
    """Short enough for an axis: "17 Dec", "step 3000", or else the name."""
    when: str
    """To follow a verb: "on 17 December (commit 4f2a9c)"."""


@dataclass(frozen=True)
class _SortKey:
    """One way to order runs, with the value of each run that has one, by its position."""

    kind: str
    place: str
    values: Mapping[int, str]

    @classmethod
    def read(cls, kind: str, place: str, texts: Mapping[int, str]) -> Self:
        if kind not in ("step", "version") and (dates := iso_dates([*texts.values()])):
            return cls("date", place, dict(zip(texts, dates, strict=True)))
        return cls(kind, place, texts if kind != "date" else {})

    @property
    def distinct(self) -> int:
        return len(set(self.values.values()))

    def sorted(self, runs: Sequence[Run]) -> list[int]:
        numbers = pd.to_numeric(pd.Series(self.values, dtype="str"), errors="coerce")
        by_number = self.kind != "version" and numbers.notna().all()

        def key(run: int) -> tuple[Any, ...]:
            return numbers[run] if by_number else natural(self.values[run]), natural(runs[run].name)

        return sorted(self.values, key=key)


@dataclass(frozen=True, kw_only=True)
class Order:
    runs: tuple[Run, ...]
    moments: Mapping[str, RunLabel]
    kind: str | None
    """What they are ordered by, such as "date"; None when they stand as given."""
    place: str
    left_out: Mapping[str, str]

    @classmethod
    def of(cls, runs: Sequence[Run], column: str | None = None) -> Self:
        """By a column, or else by the most telling date, step, version or number."""
        key = _found(runs) if column is None else _asked(runs, column)
        positions = key.sorted(runs) if key else range(len(runs))
        return cls(
            runs=tuple(runs[position] for position in positions),
            moments={own.name: own for own in _moments(runs, key)},
            kind=key.kind if key else None,
            place=key.place if key else "",
            left_out={
                run.name: f"no {key.kind} in {key.place} to place it by"
                for position, run in enumerate(runs)
                if key and position not in key.values
            },
        )


def looks_like_series(runs: Sequence[Run]) -> bool:
    """Whether these are one thing at several times, and not several things to choose from."""
    key = _found(runs)
    if key is None or len({without_stamps(run.name) for run in runs}) > 1:
        return False
    timed = re.compile(r"(?i)night|daily|day|week|build|release")
    return key.kind in ("date", "step") or bool(timed.search(runs[0].name + key.place))


def _found(runs: Sequence[Run]) -> _SortKey | None:
    """The first key that tells all the runs apart; else the one that tells the most, past half."""
    keys = [key for key in _keys(runs) if 2 * key.distinct > len(runs)]
    return max(keys, key=lambda key: (len(key.values), key.distinct), default=None)


def _keys(runs: Sequence[Run]) -> Iterator[_SortKey]:
    found: defaultdict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for position, run in enumerate(runs):
        for stamp in stamps_of(run):
            if stamp.kind != "commit":
                found[stamp.kind, stamp.place].setdefault(position, stamp.text)

    def merit(key: tuple[str, str]) -> tuple[bool, bool]:
        """Checkpoints and versions are evaluated in any order, so the time of that comes last."""
        kind, place = key
        return kind != "step", kind == "date" and place not in (
            IN_NAMES,
            IN_FILE_NAMES,
        ) and "date" not in place.casefold()

    for kind, place in sorted(found, key=merit):
        yield _SortKey.read(kind, place, found[kind, place])
    names = dict(enumerate(map(given_name, runs)))
    yield _SortKey.read("date", IN_NAMES, names)
    files = {n: run.reading.files[0].name for n, run in enumerate(runs) if run.reading.files}
    for place, texts in ((IN_NAMES, names), (IN_FILE_NAMES, files)):
        patterns = pd.Series({n: without_stamps(text) for n, text in texts.items()}, dtype="str")
        usual = patterns.index[patterns.isin(patterns.mode()[:1])]
        numbered = {n: texts[n] for n in usual if re.search(r"\d", texts[n])}
        if not any(kind == "commit" for text in numbered.values() for kind, _ in in_name(text)):
            yield _SortKey("number", place, numbered)


def _asked(runs: Sequence[Run], column: str) -> _SortKey | None:
    if column == AS_GIVEN:
        return None
    names = dict(enumerate(run.name for run in runs))
    if column == BY_NAME:
        return _SortKey("name", IN_NAMES, names)
    place = f"the column “{column}”"
    if all((column, "run") in run.reading.columns for run in runs) and not any(
        column in run.records for run in runs
    ):
        return _SortKey.read("name", place, names)
    columns = {n: column_of(run, column) for n, run in enumerate(runs)}
    values = {n: own.dropna().min() for n, own in columns.items() if own is not None and own.any()}
    if not values:
        known = sorted({name for run in runs for name in run.records} - {*KEYS, *TEXTS})
        choices = (
            f"Choose from {listed(known, most=8)}." if known else "Leave the order to be found."
        )
        raise InputError(f"No run has a column “{column}” to order by. {choices}")
    return _SortKey.read("version" if "version" in column.casefold() else column, place, values)


def _moments(runs: Sequence[Run], key: _SortKey | None) -> Iterator[RunLabel]:
    values = key.values if key else {}
    commits = [
        next((own.text for own in stamps_of(run) if own.kind == "commit"), "") for run in runs
    ]
    days = [value[:10] for value in values.values()]
    for position, run in enumerate(runs):
        label, when = run.name, f"at {run.name}"
        if key and key.kind == "date" and position in values:
            date = datetime.fromisoformat(values[position])
            more = f" {date.year}" if len({day[:4] for day in days}) > 1 else ""
            more += f" {date:%H:%M}" if days.count(values[position][:10]) > 1 else ""
            label, when = f"{date.day} {date:%b}{more}", f"on {date.day} {date:%B}{more}"
        elif key and key.kind not in ("number", "name") and position in values:
            value = values[position]
            label = f"{key.kind} {value}" if value[:1].isdigit() else value
            when = f"at {label}"
        commit = commits[position]
        if commit and len(set(commits)) > 1 and commit[:7] not in when:
            when += f" (commit {commit[:7]})"
        yield RunLabel(run.name, label, when)
