"""Putting a series of runs in order, oldest first, and naming each run's place in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.dates import (
    CONVENTIONS,
    FIELD_ORDERS,
    Dates,
    dates_in,
    is_full_date,
    read_dates,
    written_day,
)
from evalstats.model.notes import Note, listed
from evalstats.model.run import KEYS, TEXTS, Run, column_of
from evalstats.model.stamp import (
    IN_FILE_NAMES,
    IN_NAMES,
    column_place,
    given_name,
    natural_sort_key,
    stamp_kind,
    stamps_in_name,
    stamps_of,
    without_stamps,
)
from evalstats.readers.series import split_by_column, split_by_stamp

BY_NAME, AS_GIVEN = "(name)", "(given)"
"""Stand in for a column, to order by the runs' names or not at all."""
_LARGEST_LABEL = 10_000_000
"""A larger number may be a date, as 20260326 or a Unix time. A smaller one only counts."""


@dataclass(frozen=True)
class OrderChoice:
    """What the user said of the order, written as "date", "(day first)" or "date (day first)"."""

    column: str | None
    """A column, `BY_NAME` or `AS_GIVEN`; None leaves it to be found."""
    conventions: tuple[str, ...] = ()

    @classmethod
    def parse(cls, order: str | None) -> Self:
        known = {convention.casefold(): convention for convention in CONVENTIONS}
        if order and (match := re.fullmatch(r"(.*?) ?\(([^()]*)\)", order)):
            stated = [part.strip().casefold() for part in match[2].split(",")]
            if known.keys() >= set(stated):
                return cls(match[1] or None, tuple(known[part] for part in stated))
        return cls(order or None)

    def __str__(self) -> str:
        stated = f"({', '.join(self.conventions)})" if self.conventions else ""
        return " ".join(filter(None, [self.column, stated]))


@dataclass(frozen=True)
class RunLabel:
    """What to call a run on a history's axis and in its sentences."""

    name: str
    label: str
    """Short enough for an axis: "17 Dec", "step 3000", or else the name."""
    when: str
    """To follow a verb: "on 17 December (commit 4f2a9c)"."""


@dataclass(frozen=True)
class _SortKey:
    """One way to order runs, with the text of each run that has one, by its position."""

    kind: str
    place: str
    values: Mapping[int, str]

    @property
    def distinct(self) -> int:
        return len(set(self.values.values()))

    def sorted(self, runs: Sequence[Run]) -> list[int]:
        numbers = pd.to_numeric(pd.Series(self.values, dtype="str"), errors="coerce")
        by_number = self.kind != "version" and numbers.notna().all()

        def key(run: int) -> tuple[Any, ...]:
            value = numbers[run] if by_number else natural_sort_key(self.values[run])
            return value, natural_sort_key(runs[run].name)

        return sorted(self.values, key=key)

    def labels(self) -> dict[int, tuple[str, str]]:
        """`RunLabel.label` and `when`, where the key says more than the run's name."""
        if self.kind in ("number", "name"):
            return {}
        labels = {
            run: f"{self.kind} {value}" if value[:1].isdigit() else value
            for run, value in self.values.items()
        }
        return {run: (label, f"at {label}") for run, label in labels.items()}


@dataclass(frozen=True)
class _DateKey(_SortKey):
    """A key whose values are each run's earliest date, in the first of the readings that fit."""

    texts: Mapping[int, Sequence[str]]
    readings: Sequence[Dates]

    @classmethod
    def read(
        cls, place: str, texts: Mapping[int, Sequence[str]], readings: Sequence[Dates] = ()
    ) -> Self | None:
        """None unless the texts hold dates in one format."""
        every = pd.concat([pd.Series(dates, dtype="str") for dates in texts.values()])
        if not (readings := readings or read_dates(every)):
            return None
        instants = {
            run: readings[0].instants.reindex(dates).dropna() for run, dates in texts.items()
        }
        earliest = {run: times.idxmin() for run, times in instants.items() if len(times)}
        return cls("date", place, earliest, texts, readings)

    @property
    def distinct(self) -> int:
        return int(self.readings[0].instants[[*self.values.values()]].nunique())

    def sorted(self, runs: Sequence[Run]) -> list[int]:
        instants = self.readings[0].instants
        return sorted(
            self.values, key=lambda n: (instants[self.values[n]], natural_sort_key(runs[n].name))
        )

    def in_readings(self, readings: Sequence[Dates]) -> Self:
        return self.read(self.place, self.texts, readings) or self

    def with_conventions(self, conventions: Sequence[str]) -> Self:
        """With only the readings that agree with what the user said."""
        readings = self.readings
        for stated in conventions:
            fitting = [dates for dates in readings if stated in dates.conventions]
            if not fitting and stated in FIELD_ORDERS and readings[0].conventions:
                raise InputError(
                    f"The dates in {self.place} do not all fit “{stated}”:"
                    f" {listed([*self.values.values()])}. Say “{readings[0].conventions[0]}”, or"
                    " leave the order to be found."
                )
            readings = fitting or readings
        return self.in_readings(readings) if conventions else self

    def labels(self) -> dict[int, tuple[str, str]]:
        """In words where every reading gives the same day, and otherwise as written."""
        dates, texts = self.readings[0], [*self.values.values()]
        if dates.has_day and all(
            other.clocks[texts].equals(dates.clocks[texts]) for other in self.readings
        ):
            return dict(zip(self.values, _dates_in_words(dates, texts), strict=True))
        days = Counter(map(written_day, texts))
        labels = {
            run: text if days[written_day(text)] > 1 else written_day(text)
            for run, text in self.values.items()
        }
        return {run: (label, f"at {label}") for run, label in labels.items()}


@dataclass(frozen=True, kw_only=True)
class Order:
    """Runs, oldest first, and what their order rests on."""

    runs: tuple[Run, ...]
    moments: Mapping[str, RunLabel]
    kind: str | None
    """What they are ordered by, such as "date"; None when they stand as given."""
    place: str
    left_out: Mapping[str, str]
    choice: OrderChoice
    question: Assumption | None
    """How to read the dates, if they could put the runs in another order."""

    @classmethod
    def of(cls, runs: Sequence[Run], order: str | None = None) -> Self:
        """Order as `OrderChoice` reads `order`, or by the most telling date, step or version."""
        choice = OrderChoice.parse(order)
        key = _best_key(runs) if choice.column is None else _chosen_key(runs, choice.column)
        question = None
        if isinstance(key, _DateKey):
            key = key.with_conventions(choice.conventions)
            question = _ambiguous_dates(runs, key, choice)
        elif key is None and choice.column is None:
            question = _unreadable_dates(runs)
        positions = key.sorted(runs) if key else range(len(runs))
        return cls(
            runs=tuple(runs[position] for position in positions),
            moments={label.name: label for label in _run_labels(runs, key)},
            kind=key.kind if key else None,
            place=key.place if key else "",
            left_out={
                run.name: f"no {key.kind} in {key.place} to place it by"
                for position, run in enumerate(runs)
                if key and position not in key.values
            },
            choice=choice,
            question=question,
        )

    @property
    def scored_runs(self) -> list[Run]:
        """The runs, with any column of step or build numbers no longer a deciding metric."""
        labels = {self.choice.column, *filter(self._is_stamp, self.runs[0].metrics)}
        runs = []
        for run in self.runs:
            unused = {
                name: replace(metric, default=False, default_guessed=False)
                for name, metric in run.metrics.items()
                if name in labels
            }
            is_mixed = 0 < len(unused) < len(run.metrics)
            runs.append(replace(run, metrics={**run.metrics, **unused}) if is_mixed else run)
        return runs

    @property
    def notes(self) -> list[Note]:
        if self.kind or self.choice.column or self.question:
            return []
        text = (
            f"No date, step or version tells {listed([run.name for run in self.runs])} apart, so"
            " they stand in the order in which they were given."
        )
        return [Note("no_order", text)]

    @property
    def assumption(self) -> Assumption | None:
        """What was assumed of the order, before it is known whether that matters."""
        if self.question or self.choice.column:
            return self.question
        first, last = self.runs[0].name, self.runs[-1].name
        way = f"by the {self.kind} in {self.place}" if self.kind else "as they were given"
        return Assumption(
            code="order",
            subject=self.kind or "order",
            status="assumed",
            text=f"The runs are ordered {way}, from {first} to {last}.",
            question=f"Is {first} the oldest run, and {last} the newest?",
            answers=_FALLBACK_ORDERS,
        )

    def _is_stamp(self, metric: str) -> bool:
        """Whether a metric is named like a stamp, and has one value in each run, not all scores."""
        if not stamp_kind(metric):
            return False
        scores = [run.scores.loc[run.scores["metric"] == metric, "score"] for run in self.runs]
        is_constant = all(values.nunique() <= 1 for values in scores)
        return is_constant and not _are_scores(self.runs, metric)


def split_series(runs: Sequence[Run], order: str | None) -> list[Run]:
    """Split any table that holds a whole series, and was read as repeats, into its runs."""
    column = OrderChoice.parse(order).column
    if column in (None, BY_NAME, AS_GIVEN):
        return [part for run in runs for part in split_by_stamp(run, "dated")]
    return [part for run in runs for part in split_by_column(run, str(column))]


def looks_like_series(runs: Sequence[Run]) -> bool:
    """Whether the runs are one model over time (a history), and not rivals (a ranking)."""
    if len({without_stamps(run.name) for run in runs}) > 1:
        return False
    if (key := _best_key(runs)) is None:
        return _unreadable_dates(runs) is not None
    timed = re.compile(r"(?i)night|daily|day|week|build|release")
    return key.kind in ("date", "step") or bool(timed.search(runs[0].name + key.place))


def _best_key(runs: Sequence[Run]) -> _SortKey | None:
    """The first key that tells all the runs apart; else the one that tells the most, past half."""
    keys = [key for key in _stamp_keys(runs) if 2 * key.distinct > len(runs)]
    dated = {key.place for key in keys if key.kind == "date"} | _places_with_dates(runs).keys()
    # Dates are never sorted as numbers, even those that could not be read.
    if dated.isdisjoint([IN_NAMES, IN_FILE_NAMES]):
        keys += [key for key in _number_keys(runs) if 2 * key.distinct > len(runs)]
    return max(keys, key=lambda key: (len(key.values), key.distinct), default=None)


def _stamp_keys(runs: Sequence[Run]) -> Iterator[_SortKey]:
    """A key for each place where runs have a step, a date or a version, the most telling first."""
    scores = {
        column_place(name)
        for name in runs[0].metrics
        if stamp_kind(name) and _are_scores(runs, name)
    }
    texts: defaultdict[tuple[Any, ...], dict[int, Sequence[str]]] = defaultdict(dict)
    for position, run in enumerate(runs):
        for stamp in stamps_of(run):
            if stamp.kind != "commit" and stamp.place not in scores:
                texts[stamp.kind, stamp.place, stamp.slot].setdefault(position, stamp.texts)

    def merit(key: tuple[Any, ...]) -> tuple[bool, bool]:
        """Checkpoints and versions are evaluated in any order, so the time of that comes last."""
        kind, place, _ = key
        is_stated = place in (IN_NAMES, IN_FILE_NAMES) or "date" in place.casefold()
        return kind != "step", kind == "date" and not is_stated

    for kind, place, slot in sorted(texts, key=merit):
        by_run = texts[kind, place, slot]
        if kind != "date":
            yield _SortKey(kind, place, {run: text.strip() for run, (text,) in by_run.items()})
        elif key := _DateKey.read(place, by_run):
            yield key
    names = [*map(given_name, runs)]
    if all(map(str.isdigit, names)) and int(min(names)) > _LARGEST_LABEL:
        yield from filter(None, [_DateKey.read(IN_NAMES, {n: [x] for n, x in enumerate(names)})])


def _number_keys(runs: Sequence[Run]) -> Iterator[_SortKey]:
    """Names, and files' names, that differ only in their numbers."""
    names = dict(enumerate(map(given_name, runs)))
    files = {n: run.reading.files[0].name for n, run in enumerate(runs) if run.reading.files}
    for place, texts in ((IN_NAMES, names), (IN_FILE_NAMES, files)):
        patterns = pd.Series({n: without_stamps(text) for n, text in texts.items()}, dtype="str")
        usual = patterns.index[patterns.isin(patterns.mode()[:1])]
        numbered = {n: texts[n] for n in usual if re.search(r"\d", texts[n])}
        if not any(
            kind == "commit" for text in numbered.values() for kind, _ in stamps_in_name(text)
        ):
            yield _SortKey("number", place, numbered)


def _chosen_key(runs: Sequence[Run], column: str) -> _SortKey | None:
    if column == AS_GIVEN:
        return None
    names = dict(enumerate(run.name for run in runs))
    if column == BY_NAME:
        return _SortKey("name", IN_NAMES, names)
    kind = "version" if "version" in column.casefold() else column
    if all((column, "run") in run.reading.columns and column not in run.records for run in runs):
        kind, texts = "name", {n: [given_name(run)] for n, run in enumerate(runs)}
    else:
        cells = {n: column_of(run, column).dropna() for n, run in enumerate(runs)}
        texts = {n: values.unique() for n, values in cells.items() if len(values)}
    if not texts:
        known = sorted({name for run in runs for name in run.records} - {*KEYS, *TEXTS})
        choices = (
            f"Choose from {listed(known, most=8)}." if known else "Leave the order to be found."
        )
        raise InputError(f"No run has a column “{column}” to order by. {choices}")
    place, firsts = column_place(column), [values[0] for values in texts.values()]
    is_dated = stamp_kind(column) == "date" or 2 * sum(map(_looks_like_date, firsts)) > len(firsts)
    if is_dated and kind != "version" and stamp_kind(column) != "step":
        if key := _DateKey.read(place, texts):
            return key
        if any(read_dates([text]) for text in firsts if stamp_kind(column) or is_full_date(text)):
            raise InputError(
                f"The dates in {place} are not all written in one way: {listed(firsts)}. Write"
                " them as in 2026-03-26."
            )
    return _SortKey(
        kind, place, {n: min(values, key=natural_sort_key) for n, values in texts.items()}
    )


def _looks_like_date(text: str) -> bool:
    """Whether a cell of a column that is not named as dates may be one. 10.05 is a number."""
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text) > _LARGEST_LABEL
    return any(dates_in(text))


def _are_scores(runs: Sequence[Run], metric: str) -> bool:
    """Whether a metric stays within 0 to 1, as `correct_date` does and no build number would."""
    return not any(
        (run.scores.loc[run.scores["metric"] == metric, "score"] > 1).any() for run in runs
    )


def _places_with_dates(runs: Sequence[Run]) -> dict[str, list[str]]:
    """Where most runs have a date of their own, in whatever format, and those dates."""
    texts: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for position, run in enumerate(runs):
        for stamp in stamps_of(run):
            text, is_name = stamp.texts[0], stamp.place in (IN_NAMES, IN_FILE_NAMES)
            if stamp.kind == "date" and (is_full_date(text) if is_name else any(dates_in(text))):
                texts[stamp.place].setdefault(position, text)
    distinct = {place: [*dict.fromkeys(by_run.values())] for place, by_run in texts.items()}
    return {place: dates for place, dates in distinct.items() if 2 * len(dates) > len(runs)}


def _unreadable_dates(runs: Sequence[Run]) -> Assumption | None:
    """The question to ask when no one format fits the runs' dates, so the order is as given."""
    for place, dates in _places_with_dates(runs).items():
        if not read_dates(dates):
            return Assumption(
                code="order",
                subject="date",
                status="doubted",
                text=f"The dates in {place} are not all written in one way ({listed(dates)}), so"
                " the runs stand in the order in which they were given.",
                question=f"The dates are not all written in one way. Is {runs[0].name} the oldest"
                f" run, and {runs[-1].name} the newest?",
                answers=_FALLBACK_ORDERS,
            )
    return None


def _ambiguous_dates(runs: Sequence[Run], key: _DateKey, choice: OrderChoice) -> Assumption | None:
    """A question with an answer for each reading, unless all put the runs in one order."""
    if len(key.readings) == 1:
        return None
    if len({tuple(key.in_readings([dates]).sorted(runs)) for dates in key.readings}) == 1:
        return None
    common = set.intersection(*(set(dates.conventions) for dates in key.readings))
    ways = [tuple(way for way in dates.conventions if way not in common) for dates in key.readings]
    words = [", ".join(way) for way in ways]
    order = key.sorted(runs)
    first, last = (written_day(key.values[order[end]]) for end in (0, -1))
    return Assumption(
        code="order",
        subject="date",
        status="doubted",
        text=f"The dates in {key.place} are read {words[0]}, from {first} to {last}. Read"
        f" {words[1]}, they put the runs in another order.",
        question=f"Should dates such as {last} be read {' or '.join(words)}?",
        answers=tuple(
            _answer(
                label[0].upper() + label[1:],
                str(OrderChoice(choice.column, (*choice.conventions, *way))),
            )
            for label, way in zip(words, ways, strict=True)
        ),
    )


def _answer(label: str, order: str) -> Answer:
    return Answer(label, ("--order", order), {"order": order})


_FALLBACK_ORDERS = (_answer("Keep the order given", AS_GIVEN), _answer("Order by name", BY_NAME))


def _run_labels(runs: Sequence[Run], key: _SortKey | None) -> Iterator[RunLabel]:
    labels = key.labels() if key else {}
    commits = [
        next((stamp.texts[0].strip() for stamp in stamps_of(run) if stamp.kind == "commit"), "")
        for run in runs
    ]
    for position, (run, commit) in enumerate(zip(runs, commits, strict=True)):
        label, when = labels.get(position, (run.name, f"at {run.name}"))
        if commit and len(set(commits)) > 1 and commit[:7] not in when:
            when += f" (commit {commit[:7]})"
        yield RunLabel(run.name, label, when)


def _dates_in_words(dates: Dates, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """As on the writer's clock; in UTC where time zones would make those seem out of order."""
    instants, clocks = dates.instants[[*texts]], dates.clocks[[*texts]]
    in_utc = not clocks.iloc[instants.argsort().to_numpy()].is_monotonic_increasing
    times = instants if in_utc else clocks
    days, with_year = Counter(times.dt.date), dates.has_year and times.dt.year.nunique() > 1
    for time in times:
        more = f" {time.year}" if with_year else ""
        more += f" {time:%H:%M}" if days[time.date()] > 1 or in_utc else ""
        more += " UTC" if in_utc else ""
        yield f"{time.day} {time:%b}{more}", f"on {time.day} {time:%B}{more}"
