"""From the cells of a table of published scores to runs: their numbers, scales and notes.

A cell that cannot be used is named in a note and left out, and the rest of the table is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from statistics import median

import pandas as pd

from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import Note, listed
from evalstats.model.run import (
    DEFAULT_TASK,
    LARGEST_SCORE,
    MAX_OBSERVATIONS,
    SMALLEST_SCORE,
    PublishedScore,
    Run,
)
from evalstats.model.vocabulary.cells import NOT_APPLICABLE
from evalstats.model.vocabulary.metrics import Meaning, meaning_of
from evalstats.readers.grids.markup import FOOTNOTE_MARK
from evalstats.readers.grids.numbers import parse_numbers
from evalstats.readers.io import limits
from evalstats.readers.tables.table import MAX_RUNS, Table
from evalstats.readers.tables.totals import stand_ins
from evalstats.stats.intervals import z_value

_EXPONENT = r"(?:[eE][-+]?\d\d?)?"
_WHOLE = r"\d{1,3}(?:[, ]\d{3}(?!\d))++|\d++"
_NUMBER = rf"[-+−]?(?:(?>{_WHOLE})(?:[.,]\d++)*+|\.\d++){_EXPONENT}"
SCORE = re.compile(
    rf"(?P<bold>\*\*)?(?P<before>[~≈<>≤≥*†‡]?) ?(?P<score>{_NUMBER}) ?(?P<percent>%)?(?(bold)\*\*)"
    rf"(?: ?(?:/|of|out of) ?(?P<total>(?>{_WHOLE}))(?![.,]?\d))?"
    rf"(?: ?\(?(?:±|\+/-|\+-) ?(?P<spread>{_NUMBER} ?%?)\)?)?"
    rf"(?P<note>(?:[ (/]|{FOOTNOTE_MARK}).*)?"
)
"""A score with all that may come with it: "62.0% ± 1.2 (5-shot)†", or "412/500"."""
_ERROR = rf"(?:±|\+/-|\+)? ?((?:\d*+[.,])?\d++{_EXPONENT}) ?(%?)"
_COUNT = r"[1-9]\d{0,2}([., ]\d{3})+|[1-9]\d*(\.0)?"
_OWN_SCALE = re.compile(
    r"\b(mt.?bench|elo|rating|bpb|ppl|perplexity|loss|[01] ?[-–] ?(5|10))\b|/ ?(5|10)\b", re.I
)
_LOWER = re.compile(r"↓|lower is better|\b(bpb|ppl|perplexity|wer|cer)\b", re.I)
_UNIT = re.compile(r" (?:ms|s|sec|min|h|[kKMB])\b(?![-/])")
_SMALLEST_ERROR = 0.1
"""In points. It takes 250,000 items to get below this, so a smaller error is likelier a share."""
_MOST_FAULTS = 10
_Companions = Mapping[str, tuple[str, str]]
_PLUS_MINUS = Assumption(
    code="plus_minus",
    subject="±",
    status="doubted",
    text="The table does not say what ± means, so it gives no interval.",
    question="What does ± mean in this table?",
    answers=tuple(
        Answer(label, ("--plus-minus", kind), {"plus_minus": kind})
        for kind, label in (
            ("other", "Neither"),
            ("se", "A standard error"),
            ("ci", "A 95% interval"),
        )
    ),
)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One score's cell as written, and what its row and column say of it. A gap is blank."""

    run: str
    task: str
    metric: str
    category: str
    setting: str
    text: str
    note: str
    place: str
    companions: _Companions
    """The text and place of its "total", "stderr" or "±", where other columns hold those."""

    @property
    def label(self) -> str:
        """All the words that may tell its scale and direction."""
        return f"{self.task} {self.setting} {self.metric}"

    @property
    def meaning(self) -> Meaning:
        """What its metric's name, or else its benchmark's, says of the scores."""
        name = self.task if self.metric == "score" else self.metric
        return meaning_of(re.sub(r"['’]s\b", "", name))  # That s is no unit of time.


@dataclass(frozen=True)
class _Cell:
    """An entry with its number, as written."""

    entry: Entry
    parts: re.Match[str]
    value: float
    is_rating: bool = False
    """Whether its total is the top of a scale, as in "8.5/10", and no count of items."""

    @property
    def total(self) -> str | None:
        """The count of items that it states."""
        return None if self.is_rating else self.parts["total"]

    @property
    def unit(self) -> str:
        """The unit after its number, as in "1.2 s" or "32 k"; blank without one."""
        return unit[0] if (unit := _UNIT.match(self.parts["note"] or "")) else ""

    @property
    def is_bare(self) -> bool:
        """Whether nothing in it says that it is a percentage."""
        return not (self.parts["percent"] or self.total)

    @property
    def decimals(self) -> int:
        fraction = re.search(r"[.,](\d+)$", self.parts["score"])
        is_thousands = (
            fraction and len(fraction[1]) == 3 and self.value >= 1000 and not self.value % 1
        )
        return len(fraction[1]) if fraction and not is_thousands else 0


def is_gap(cell: str) -> bool:
    """Whether a cell says that there is no score."""
    text = cell.strip("*_ \t\xa0").lower()
    return text in (*NOT_APPLICABLE, "not reported", "tbd") or not text.strip("-–—−/?")


def published_runs(table: Table, entries: Sequence[Entry], remarks: Sequence[str]) -> list[Run]:
    """A run for each model, in the table's order. `remarks` are the footnotes for cells' marks."""
    marked = (re.match(rf"({FOOTNOTE_MARK}):?\s*(.+)", remark) for remark in remarks)
    reader = _Reader(table, {match[1]: match[2] for match in marked if match})
    filled = [entry for entry in entries if entry.text]
    scored = {entry.run for entry in filled} - {""}
    by_run: dict[str, list[PublishedScore]] = {e.run: [] for e in entries if e.run in scored}
    for run, score in reader.scores(filled):
        by_run[run].append(score)
    wanted = table.options.runs if {*table.options.runs} <= by_run.keys() else ()
    by_run = {run: by_run[run] for run in wanted or by_run}
    if not (by_run and all(by_run.values())):
        raise table.grid.unclear(next(iter(reader.faults.values()), "it holds no scores."))
    if len(by_run) > MAX_RUNS:
        raise table.grid.unclear(f"it has over {MAX_RUNS:,} runs. Choose some of them.")
    size = sum(score.items or 1 for scores in by_run.values() for score in scores)
    limits.check_observations(size, table.grid.name)
    return [reader.run(name, scores) for name, scores in by_run.items()]


@dataclass
class _Reader:
    """Reads one table's cells, and gathers what must be said about them."""

    table: Table
    footnotes: Mapping[str, str]
    faults: dict[str, str] = field(default_factory=dict)
    """By a cell's place, what is wrong with it."""
    metrics: dict[str, Metric] = field(default_factory=dict)
    approximate: list[str] = field(default_factory=list)
    asks_about_spread: bool = False

    def scores(self, entries: Sequence[Entry]) -> Iterator[tuple[str, PublishedScore]]:
        """Each usable score with its run, benchmark by benchmark."""
        rows: dict[tuple[str, str], dict[str, _Cell]] = defaultdict(dict)
        cells = [*self._cells(_with_distinct_tasks(entries))]
        for cell in cells:
            entry = cell.entry
            if rows[entry.task, entry.metric].setdefault(entry.run, cell) is not cell:
                self._fault(entry.place, f"{entry.task} is repeated. Remove or rename one")
        bare = [cell.value for cell in cells if cell.is_bare] or [100]
        top = 1 if median(bare) <= 1 else 100 if max(bare) > 10 or len(bare) < len(cells) else None
        for row in rows.values():
            yield from self._row([*row.values()], top)

    def run(self, name: str, scores: Sequence[PublishedScore]) -> Run:
        """Stand-in items for the scores that have a count, and one record for each other."""
        counts = pd.DataFrame(
            {
                "task": score.task,
                "category": score.category,
                "metric": score.metric,
                "passed": round(score.score * score.items) if score.items else score.score,
                "total": score.items or 1,
            }
            for score in scores
        )
        metrics = [self.metrics[metric] for metric in counts["metric"].unique()]
        return replace(
            stand_ins(name, counts, metrics),
            published=tuple(scores),
            notes=(*self._notes(scores), *self.table.notes),
            assumptions=(_PLUS_MINUS,) if self.asks_about_spread else (),
        )

    def _notes(self, scores: Sequence[PublishedScore]) -> Iterator[Note]:
        if faults := [*self.faults.values()]:
            more = f" And {len(faults) - _MOST_FAULTS:,} more." if faults[_MOST_FAULTS:] else ""
            text = " ".join(fault[0].upper() + fault[1:] for fault in faults[:_MOST_FAULTS])
            yield Note("bad_cells", f"Left out of {self.table.grid.name}: {text}{more}")
        if any(score.items for score in scores):
            text = "A published percentage is taken as passes out of its count, which assumes"
            text += " pass/fail items."
            if names := listed([*dict.fromkeys(self.approximate)]):
                text += f" No whole number of passes fits {names}, so that is approximate."
            yield Note("published_counts", text)
        if not all(score.items or score.error for score in scores):
            text = "A published score without a count or a standard error gets no interval or test."
            yield Note("scores_only", text)

    def _fault(self, place: str, problem: str) -> None:
        self.faults.setdefault(place, f"{place}: {problem}.")

    def _cells(self, entries: Sequence[Entry]) -> Iterator[_Cell]:
        matches = [SCORE.fullmatch(entry.text) for entry in entries]
        texts = pd.Series([match["score"] if match else "" for match in matches], dtype="str")
        values = parse_numbers(texts, decimal=self.table.options.decimal).values.tolist()
        # Beside a rating, "9/10" is one too.
        rated = {(e.task, e.metric) for e in compress(entries, map(_is_rating, entries, matches))}
        for entry, parts, value in zip(entries, matches, values, strict=True):
            is_fraction = bool(parts and parts["total"] and not parts["percent"])
            is_rating = is_fraction and (entry.task, entry.metric) in rated
            if parts and is_fraction and not is_rating:
                passed, total = (float(re.sub("[, ]", "", parts[n])) for n in ("score", "total"))
                value = 100 * passed / total if total and passed <= total else float("nan")
            if not (entry.run and entry.task):
                self._fault(entry.place, "it has no model or no benchmark. Fill that in")
            elif parts is None or not abs(value) <= LARGEST_SCORE:
                self._fault(entry.place, f"{entry.text[:60]!r} is no score. Correct it")
            else:
                yield _Cell(entry, parts, value, is_rating)

    def _row(self, cells: list[_Cell], top: int | None) -> Iterator[tuple[str, PublishedScore]]:
        """One benchmark's scores. `top` is a perfect score in most of the table: 1 or 100."""
        entry, has_shares = cells[0].entry, top is not None
        is_measure = bool(_OWN_SCALE.search(entry.label)) or entry.meaning.unit is not None
        if len(units := {cell.unit for cell in cells} - {""}) > 1:
            self._fault(entry.place, f"{entry.task} mixes units. Write its cells all one way")
            return
        is_measure |= bool(units)
        is_measure |= any(cell.is_rating and cell.parts["total"] != "100" for cell in cells)
        for cell in () if is_measure else _odd_ones(cells, top):
            problem = "mixes shares and percentages with its row. Write them all one way"
            self._fault(cell.entry.place, f"{cell.entry.text!r} {problem}")
            cells = [other for other in cells if other is not cell]
        bare = [cell.value for cell in cells if cell.is_bare]
        if len(bare) < len(cells):
            top = 1 if top == 1 and max(bare, default=0) <= 1 else 100
        elif is_measure or (top == 100 and 0 < max(bare) <= 1) or min(bare) < 0:
            top = None
        top = top if top and max(bare, default=0) <= top else None
        is_usual = (top is not None) == has_shares
        metric = self._metric(entry, is_share=top is not None, is_usual=is_usual)
        for cell in cells:
            unit = 1 if top is None else top if cell.is_bare else 100
            if top is not None and not 0 <= cell.value <= unit:
                self._fault(cell.entry.place, f"{cell.entry.text!r} is not from 0 to 100%")
            else:
                yield cell.entry.run, self._score(cell, metric, unit, is_share=top is not None)

    def _metric(self, entry: Entry, *, is_share: bool, is_usual: bool) -> str:
        """Describe a row's metric. One with its own scale or direction is named after its row."""
        is_named, meaning, label = entry.metric != "score", entry.meaning, entry.label
        is_stated = bool(_LOWER.search(label)) or "↑" in label
        is_higher = "↑" in label or (meaning.higher_is_better and not _LOWER.search(label))
        name = entry.metric
        if not (is_usual and (is_named or is_higher)):
            name = f"{name} ({entry.task})" if is_named and entry.task != DEFAULT_TASK else name
            name = name if is_named else entry.task
        self.metrics[name] = Metric(
            name=name,
            bounds=(0, 1) if is_share else None,
            unbounded=not is_share and (meaning.unbounded or not is_usual),
            higher_is_better=is_higher,
            # A benchmark's name only hints that lower is better, which is then a question.
            direction_settled=is_stated or (meaning.settled if is_named else is_higher),
        )
        return name

    def _score(self, cell: _Cell, metric: str, unit: int, *, is_share: bool) -> PublishedScore:
        entry, parts = cell.entry, cell.parts
        score, note = round(cell.value / unit, 12), (parts["note"] or "").strip()
        companions = dict(entry.companions)
        if count := re.search(r"\(?\bn ?= ?([\d,.]*\d)\)?", note):
            note = note.replace(count[0], "")
        for kind, text in (
            ("total", cell.total or (count and count[1])),
            ("±", parts["spread"]),
        ):
            companions |= {kind: (text, entry.place)} if text else {}
        error = self._error(companions, unit, 1 if is_share else LARGEST_SCORE)
        items = self._count(companions.get("total"))
        items = items if is_share and error is None and items != 1 else None
        slack = 0.5 * 10**-cell.decimals / unit + 1e-9
        if items and abs(round(score * items) / items - score) > slack:
            self.approximate.append(entry.task)
        # Tables show shares out of 100, to the digits that were published.
        shift = 2 if is_share and unit == 1 else 0
        decimals = 1 if cell.total and not parts["percent"] else max(0, cell.decimals - shift)
        return PublishedScore(
            task=entry.task,
            metric=metric,
            score=score,
            items=items,
            error=error,
            text=f"{cell.value * 10**shift:.{decimals}f}".replace("-", "−"),
            note=self._note(cell, note, has_error=error is not None),
            category=entry.category,
            setting=entry.setting,
        )

    def _note(self, cell: _Cell, rest: str, *, has_error: bool) -> str:
        """A cell's conditions, with the text of each footnote in place of its mark."""
        entry, parts = cell.entry, cell.parts
        is_mark = parts["before"] in ("*", "†", "‡")
        text = f"{parts['before'] if is_mark else ''} {rest}"
        marks = re.findall(FOOTNOTE_MARK, text)
        conditions = re.sub(r"^\(([^()]*)\)$", r"\1", re.sub(FOOTNOTE_MARK, "", text).strip())
        is_qualified = (parts["before"] and not is_mark) or conditions.startswith("/")
        notes = [
            f"Published as {entry.text}" if is_qualified or cell.is_rating else conditions,
            f"± {parts['spread']}" if parts["spread"] and not has_error else "",
            *(
                self.footnotes.get(mark, f"Marked {mark.replace('^', '')} in the source")
                for mark in marks
            ),
            entry.note,
        ]
        return "; ".join(note.removesuffix(".") for note in notes if note)

    def _count(self, cell: tuple[str, str] | None) -> int | None:
        if cell is None:
            return None
        text, place = cell
        if re.fullmatch(_COUNT, text):
            count = int(re.sub(r"\.0$|\D", "", text)[:20])
            if count <= MAX_OBSERVATIONS:
                return count
        self._fault(place, f"{text[:60]!r} is no count of items. Give a whole number")
        return None

    def _error(self, companions: _Companions, unit: int, most: float) -> float | None:
        """The standard error in the score's final units, up to `most`. 0 would mean certainty."""
        meaning = "se" if "stderr" in companions else self.table.options.plus_minus
        if (cell := companions.get("stderr") or companions.get("±")) is None or meaning == "other":
            return None
        if meaning is None:
            self.asks_about_spread = True
            return None
        text, place = cell
        number = re.fullmatch(_ERROR, text)
        error = float(number[1].replace(",", ".")) if number else -1
        unit = 100 if number and number[2] else unit
        if not 0 <= error <= most * unit:
            self._fault(place, f"{text[:60]!r} is no standard error. Give it in the score’s units")
        elif unit == 100 and number and not number[2] and 0 < error < _SMALLEST_ERROR:
            self._fault(place, f"{text!r} may be a share, beside a percentage. Add a % sign")
        elif error >= SMALLEST_SCORE:
            return error / unit / (z_value(0.95) if meaning == "ci" else 1)
        return None


def _is_rating(entry: Entry, parts: re.Match[str] | None) -> bool:
    """Whether a cell's two numbers are no counts: "8.5 of 10", "50.1/62.3", MT-Bench's "8/10"."""
    if not parts or parts["percent"]:
        return False
    if not parts["total"]:
        return (parts["note"] or "").lstrip().startswith("/")
    is_scale = parts["total"] in ("5", "10") and _OWN_SCALE.search(entry.label)
    return bool(is_scale or not re.fullmatch(_WHOLE, parts["score"]))


def _with_distinct_tasks(entries: Sequence[Entry]) -> list[Entry]:
    """A benchmark that a run has under several settings or categories is named with them."""
    for part in ("setting", "category"):
        seen = defaultdict(set)
        for entry in entries:
            seen[entry.run, entry.task, entry.metric].add(getattr(entry, part))
        several = {task for (_, task, _), values in seen.items() if len(values) > 1}
        entries = [
            replace(
                entry,
                task=f"{entry.task}, {getattr(entry, part)}",
                setting="" if part == "setting" else entry.setting,
            )
            if entry.task in several and getattr(entry, part)
            else entry
            for entry in entries
        ]
    return [*entries]


def _odd_ones(cells: Sequence[_Cell], top: int | None) -> list[_Cell]:
    """In a row with both 0.85 and 85, the cells that are not written as most of the table is.

    A percentage can really be under 1. It is then nearer to the others as it stands, or is written
    to their decimals in a row where all do badly.
    """
    large = [cell for cell in cells if cell.value > 1 or not cell.is_bare]
    small = [cell for cell in cells if cell not in large and cell.value > 0]
    if not (large and small) or max(cell.value for cell in large) > 100:
        return []
    if top == 1:
        return [cell for cell in large if cell.is_bare and cell.value > 10]
    usual, decimals = median(cell.value for cell in large), {cell.decimals for cell in large}
    return [
        cell
        for cell in small
        if abs(100 * cell.value - usual) < usual - cell.value
        if cell.decimals not in decimals or min(other.value for other in large) >= 50
    ]
