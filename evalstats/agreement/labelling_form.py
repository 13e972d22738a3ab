"""A blind form for people to label, and the way back from it to each run's labels.

The form carries no key. Which output stands first follows from a hash of the outputs, so the two
runs alone can tell, whichever of them is the baseline.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalstats.agreement.from_runs import attempts
from evalstats.errors import InputError
from evalstats.literal import csv_bytes
from evalstats.model.labels import canonical
from evalstats.model.notes import Note, counted
from evalstats.model.ratings import Key, Ratings
from evalstats.model.run import Run
from evalstats.model.vocabulary.columns import plain
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.grid import Grid
from evalstats.readers.grids.numbers import parse_numbers
from evalstats.readers.io.source import Source
from evalstats.stats.constants import SEED

HEADER = (
    "Form code",
    "Task",
    "Question",
    "Expected",
    "Output A",
    "Label A",
    "Output B",
    "Label B",
)
JUDGE = "judge"
PEOPLE = "people"

_NEEDED = ("Form code", "Label A", "Label B")
_LONGEST_CELL = 32_000
"""A spreadsheet's cell holds 32,767 characters; the rest spills into new rows."""


class _Output(NamedTuple):
    """One scored attempt at an item, with every field as text."""

    task: str
    item: str
    run: str
    score: str
    input: str
    expected: str
    output: str


@dataclass(frozen=True)
class _FormRow:
    """One item's two outputs, in the form's order."""

    code: str
    item: str
    sides: tuple[_Output, _Output]

    def row(self) -> list[str]:
        """The cells under `HEADER`, with the labels blank."""
        a, b = self.sides
        # A question that differs by run, as a prompt does, must not follow the outputs' order.
        question = min(a.input, b.input) or max(a.input, b.input)
        expected = min(a.expected, b.expected) or max(a.expected, b.expected)
        texts = (self.code, a.task, question, expected, a.output, "", b.output, "")
        return [t if len(t) <= _LONGEST_CELL else t[:_LONGEST_CELL] + " […]" for t in texts]


def labelling_form(
    baseline: Run,
    candidate: Run,
    metric: str,
    *,
    task: str | None = None,
    items: int = 100,
    seed: int = SEED,
) -> bytes:
    """A CSV of random items that both runs have a score for, with two blanks to fill in for each.

    The rows are in random order, so the first of them are a random sample too, and a larger form
    with the same seed begins with the smaller one.
    """
    if items < 1:
        raise InputError(f"A labelling form needs at least 1 item, not {items}.")
    pairs = [p for p in _form_rows(baseline, candidate, metric) if task in (None, p.sides[0].task)]
    if not any(side.output for pair in pairs for side in pair.sides):
        raise InputError(
            f"{baseline.name} and {candidate.name} share no scored item with an output to label. "
            "Load files that have an 'output' column and the same items."
        )
    pairs.sort(key=lambda pair: _digest(seed, pair.code))
    return csv_bytes(HEADER, [pair.row() for pair in pairs[:items]])


def is_form(source: Source) -> bool:
    """Whether the file is a labelling form, which only `read_forms` can make sense of."""
    return any(map(_needed_columns, read_grids(source)))


def read_forms(sources: Sequence[Source], baseline: Run, candidate: Run, metric: str) -> Ratings:
    """People's labels for each run's outputs, one rater a form, beside the judge's own scores.

    Items without ids are known by the baseline's line number.
    """
    pairs = {pair.code: pair for pair in _form_rows(baseline, candidate, metric)}
    names = [PEOPLE] if len(sources) == 1 else [f"person {n + 1}" for n in range(len(sources))]
    forms = [_read_labels(source, pairs) for source in sources]
    codes = sorted({code for form in forms for code, labels in form.items() if any(labels)})
    lines = [(pairs[code], side) for code in codes for side in (0, 1)]
    shown = [pair.sides[side] for pair, side in lines]
    columns = {JUDGE: tuple(attempt.score for attempt in shown)}
    for name, form in zip(names, forms, strict=True):
        columns[name] = tuple(form.get(pair.code, ("", ""))[side] for pair, side in lines)
    for text in ("input", "expected", "output"):
        columns[text] = tuple(getattr(attempt, text) for attempt in shown)
    return Ratings(
        keys=tuple(Key(p.sides[side].task, p.item, p.sides[side].run) for p, side in lines),
        columns=tuple(columns.items()),
        raters=(JUDGE, *names),
        people=tuple(names),
        notes=tuple(
            Note(
                "unlabelled",
                f"{source.name} has {counted(blank, 'row')} without both labels. The correction "
                "is fair only if rows were not skipped for being hard.",
            )
            for source, form in zip(sources, forms, strict=True)
            if (blank := sum(not all(labels) for labels in form.values()))
        ),
        files=tuple(source.input_file for source in sources),
    )


def _form_rows(baseline: Run, candidate: Run, metric: str) -> list[_FormRow]:
    """A row for each item that both runs scored, with its outputs ordered by their hashes."""
    if baseline.name == candidate.name:
        raise InputError(f"Both runs are called {baseline.name!r}. Rename one.")
    columns_of_one_table = baseline.shared_lines and baseline.shared_lines == candidate.shared_lines
    by_id = bool(columns_of_one_table) or (baseline.has_ids and candidate.has_ids)
    one_task = len(baseline.tasks) == len(candidate.tasks) == 1
    before, after = (
        _one_attempt_each(run, metric, by_id, one_task) for run in (baseline, candidate)
    )
    pairs = []
    for key in before.keys() & after.keys():
        old, new = before[key], after[key]._replace(task=before[key].task)
        a, b = sorted([old, new], key=lambda side: (_digest(key, side.output), side.run))
        # The leading letter keeps a spreadsheet from reading the code as a number.
        pairs.append(_FormRow(f"k{_digest(key, a.output, b.output)[:14]}", old.item, (a, b)))
    return pairs


def _one_attempt_each(
    run: Run, metric: str, by_id: bool, one_task: bool
) -> dict[tuple[str, str], _Output]:
    """A scored attempt at each item. Among repeats, the choice ignores the score."""
    lines = attempts(run, [metric])
    lines = lines[lines["score"] != ""]
    drawn: dict[tuple[str, str], tuple[str, _Output]] = {}
    repeat = lines.groupby(["task", "item", "output"]).cumcount().tolist()
    for copy, *cells in zip(repeat, *(lines[f].tolist() for f in _Output._fields), strict=True):
        attempt = _Output(*cells)
        key = ("" if one_task else attempt.task, attempt.item if by_id else attempt.input)
        lot = (_digest("repeat", key, attempt.output, copy), attempt)
        if key[1]:
            drawn[key] = min(drawn.get(key, lot), lot)
    return {key: attempt for key, (_, attempt) in drawn.items()}


def _read_labels(source: Source, pairs: dict[str, _FormRow]) -> dict[str, tuple[str, str]]:
    """A filled form's two labels for each row, by its code. Refuses unknown or repeated codes."""
    grid = next(filter(_needed_columns, read_grids(source)), None)
    if grid is None:
        raise InputError(
            f"{source.name}: a labelling form needs the columns {', '.join(_NEEDED)}. "
            "Restore the form's first row."
        )
    code_column, *sides = _needed_columns(grid)
    codes = grid.cells[code_column].str.strip()
    if (unknown := ~codes.isin(pairs)).any():
        raise InputError(
            f"{grid.name}, {grid.place(codes.index[unknown][0])}: the code "
            f"{codes[unknown].iloc[0]!r} matches no item of the loaded runs. Load the runs "
            "and metric that the form was made from, and leave its codes as they were."
        )
    if (again := codes.duplicated()).any():
        raise InputError(
            f"{grid.name}, {grid.place(codes.index[again][0])}: this item is on an earlier row "
            "too. Keep one of them."
        )
    # Tasks may share a metric and not its scale: pass or fail in one, and 1 to 5 in another.
    outputs = (side for pair in pairs.values() for side in pair.sides)
    graded_tasks = {output.task for output in outputs if not 0 <= float(output.score) <= 1}
    is_graded = np.array([pairs[code].sides[0].task in graded_tasks for code in codes], dtype=bool)
    a, b = (_read_scores(grid, side, is_graded) for side in sides)
    if not any(a + b):
        raise InputError(f"{grid.name}: it has no labels yet. Fill in 'Label A' and 'Label B'.")
    return dict(zip(codes, zip(a, b, strict=True), strict=True))


def _read_scores(grid: Grid, column: int, is_graded: NDArray[np.bool_]) -> list[str]:
    """A column of labels on the judge's scale, which is 0 to 1 in a row that is not graded."""
    cells = grid.cells[column]
    numbers = parse_numbers(cells)
    is_word = ~cells.str.contains(r"\d").to_numpy() & ~np.isnan(numbers.values)
    wrong = np.where(is_graded, is_word, (numbers.values < 0) | (numbers.values > 1))
    if numbers.fault:
        wrong |= cells.index == numbers.fault[0]
    if wrong.any():
        row, graded = cells.index[wrong][0], is_graded[wrong][0]
        scale = "a number like the judge's scores" if graded else "pass, fail or from 0 to 1"
        raise InputError(
            f"{grid.name}, {grid.place(row)}: the label {cells[row]!r} is not {scale}. "
            "Correct it, or leave it blank."
        )
    return ["" if np.isnan(value) else str(canonical(value)) for value in numbers.values]


def _needed_columns(grid: Grid) -> list[int]:
    """The positions of the code and the two labels; empty if the grid is no labelling form."""
    # Forms from earlier releases, which people may still be filling in, say "Sheet code".
    headers = [plain(header).replace("sheetcode", "formcode") for header in grid.headers]
    needed = list(map(plain, _NEEDED))
    return [headers.index(name) for name in needed] if set(needed) <= set(headers) else []


def _digest(*parts: object) -> str:
    """A SHA-256 of the parts, which is the same in every process and release."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
