"""Where a run stands in a series: its date, step, version and commit, wherever they are written."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

import pandas as pd

from evalstats.model.run import KEYS, TEXTS, Run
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
    "date": re.compile(
        r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])"
        r"(?:[T_ -]([01]\d|2[0-3])[-:_]?([0-5]\d)(?:[-:_]?([0-5]\d))?)?(?![\da-f])"
    ),
    "version": re.compile(r"(?i)(?<![a-z\d])(v\d+(?:\.\d+)*)(?![a-z\d])"),
    "commit": re.compile(
        r"(?<![^\W_])(?=\d*[a-f])(?=[a-f]*\d)([\da-f]{6,12}|[\da-f]{40})(?![^\W_])"
    ),
}
_EPOCH_SECONDS = (1e9, 4e9)
"""From 2001 to 2096. A time a thousand times as large is in milliseconds."""


@dataclass(frozen=True)
class Stamp:
    kind: str
    text: str
    place: str
    """Where it was found, to follow "the date in": "their names"."""


def stamps_of(run: Run) -> list[Stamp]:
    """All that a run has, the most reliable first: columns, the harness's metadata, names."""
    stamps = [*_in_columns(run)]
    stated = (own for own in run.reading.stamps if own[0] != "name")
    stamps += [Stamp(*own, "the harness’s metadata") for own in stated]
    files = [file.name for file in run.reading.files[:1]]
    for place, names in ((IN_NAMES, [given_name(run)]), (IN_FILE_NAMES, files)):
        stamps += [Stamp(*found, place) for name in names for found in in_name(name)]
    return stamps


def kind_of(header: str) -> StampKind | None:
    """What a column's name says that it holds."""
    leaf = header.rpartition(".")[2]
    if header in (*KEYS, *TEXTS):
        return None
    if not _DATE_WORDS.isdisjoint(words(leaf)):
        return "date"
    return next((kind for kind, headers in _HEADERS.items() if plain(leaf) in headers), None)


def in_name(name: str) -> Iterator[tuple[StampKind, str]]:
    """The last of each kind in a name, since a model's own date comes before its run's."""
    for kind, pattern in _PATTERNS.items():
        if found := pattern.findall(name):
            if kind == "date":
                *day, hour, minute, second = found[-1]
                moment = f"{'-'.join(day)}T{hour or '00'}:{minute or '00'}:{second or '00'}"
                yield from ((kind, own) for own in iso_dates([moment]))
            else:
                yield kind, found[-1].lower().replace("k", "000")


def without_stamps(name: str) -> str:
    """What the names of a series have in common."""
    return re.sub(r"[\d\W_]+", "", _PATTERNS["commit"].sub("", _PATTERNS["step"].sub("", name)))


def column_of(run: Run, header: str) -> pd.Series | None:
    """Each record's text in a column of the file, even if it was read as a repeat or a score."""
    role = dict(run.reading.columns).get(header)
    if header in run.records or role == "repeat":
        return run.records[header if header in run.records else "repeat"]
    if header not in run.metrics:
        return None
    own = run.scores[run.scores["metric"] == header].drop_duplicates("record")
    numbers = own.set_index("record")["score"].convert_dtypes()
    return numbers.astype("str").reindex(run.records.index)


def iso_dates(values: Sequence[object]) -> list[str]:
    """Dates or Unix times in ISO form; none unless all are dates in one way of writing them."""
    texts = pd.Series([str(value).strip() for value in values], dtype="str")
    numbers = pd.to_numeric(texts, errors="coerce")
    for seconds in (numbers, numbers / 1000):
        if seconds.between(*_EPOCH_SECONDS).all():
            return _iso(pd.to_datetime(seconds, unit="s"))
    if numbers.notna().any() and not texts.str.fullmatch(r"20\d{6}").all():
        return []
    readings = (
        pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        for form in ("ISO8601", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%b %d, %Y")
    )
    whole = [dates for dates in readings if dates.notna().all()]
    # 01/12, 02/12, 03/12 are three days of December, and not the twelfths of three months.
    return _iso(min(whole, key=lambda dates: dates.max() - dates.min())) if whole else []


def natural(text: str) -> tuple[tuple[str, float], ...]:
    """A key that sorts "step 2" before "step 10", and 1.9 before 1.10."""
    parts = re.findall(r"(\D*)(\d{0,300})", text.casefold())
    return tuple((word, int(number) if number else -1) for word, number in parts)


def renamed(run: Run, name: str) -> Run:
    """Under a name of the user's, which must not cost it its place in a series."""
    if name == run.name:
        return run
    stamps = (*run.reading.stamps, ("name", run.name))
    return replace(run, name=name, reading=replace(run.reading, stamps=stamps, alias=None))


def given_name(run: Run) -> str:
    """What the run was called before `renamed`."""
    return dict(run.reading.stamps).get("name", run.name)


def named_apart(runs: Sequence[Run]) -> list[Run]:
    """Runs of one name gain what differs in their files' paths, or else a number."""
    names = [run.name for run in runs]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        alike = [index for index, run in enumerate(runs) if run.name == name]
        paths = [_path(runs[index]) for index in alike]
        shared = set.intersection(*map(set, paths))
        own = ["/".join([part for part in path if part not in shared][:1]) for path in paths]
        if len(set(own)) < len(own):
            own = ["/".join(part for part in path if part not in shared) for path in paths]
        for number, (index, part) in enumerate(zip(alike, own, strict=True), start=1):
            names[index] = f"{name} ({part if part and own.count(part) == 1 else number})"
    apart = [
        run if run.name == name else replace(run, name=name)
        for run, name in zip(runs, names, strict=True)
    ]
    return apart if len(set(names)) == len(names) else named_apart(apart)


def _path(run: Run) -> tuple[str, ...]:
    path = PurePosixPath(run.reading.files[0].name if run.reading.files else "")
    return (*path.parent.parts, path.stem)


def stamp_columns(run: Run) -> Iterator[tuple[StampKind, str, pd.Series]]:
    """The columns whose names say that they place a run, with their kinds and their values."""
    for header in (*run.records, *run.metrics):
        if (kind := kind_of(header)) and (values := column_of(run, header)) is not None:
            yield kind, header, values


def _in_columns(run: Run) -> Iterator[Stamp]:
    """A column's only value, or the first of its times."""
    for kind, header, column in stamp_columns(run):
        values = column.dropna()
        if len(values) and (kind == "date" or values.nunique() == 1):
            yield Stamp(kind, values.min().strip(), f"the column “{header}”")


def _iso(dates: pd.Series) -> list[str]:
    return dates.dt.strftime("%Y-%m-%dT%H:%M:%S").tolist()
