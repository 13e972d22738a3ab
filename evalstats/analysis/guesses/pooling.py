"""“Repeats” that differ systematically in another column, and so may be runs of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses.guess import Guess, deciding, ignoring
from evalstats.analysis.scores import Observed, RowScores
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import such_as
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.vocabulary.columns import tells_attempts_apart
from evalstats.stats.checks import Integers
from evalstats.stats.crossing import MOST_LEVELS, is_crossed

_SAMPLE = 1_000


def pooling(alignment: Alignment) -> Iterator[Guess]:
    runs, items = alignment.runs, alignment.pairing.items
    repeated = [side for side in alignment.pairing.sides if np.bincount(items[side]).max() > 1]
    found: dict[str, list[str]] = {}
    for side in repeated:
        found |= _settings_tried(runs[side], np.unique(items[side], return_inverse=True)[1])
    for column, levels in found.items():
        if column not in alignment.settings.ignored:
            yield Guess(_pooled(column, levels, runs), partial(_apart, alignment, column))


def _settings_tried(run: Run, items: Integers) -> dict[str, list[str]]:
    """The columns, with their values, at every one of which each item was tried."""
    found = {}
    for column, cells in run.records.drop(columns=[*KEYS, *TEXTS], errors="ignore").items():
        if tells_attempts_apart(str(column)) or cells.head(_SAMPLE).nunique() > MOST_LEVELS:
            continue
        levels, values = cells.fillna("").factorize(sort=True)
        if is_crossed(items, levels):
            found[str(column)] = values.tolist()
    return found


def _pooled(column: str, levels: list[str], runs: Sequence[Run]) -> Assumption:
    def answer(label: str, role: str) -> Answer:
        return Answer(label, ("--column", f"{role}={column}"), {"columns": [[role, column]]})

    tasks = [answer("Tasks", "task")] if all(len(run.tasks) == 1 for run in runs) else []
    return Assumption(
        code="repeats",
        subject=column,
        status="doubted",
        text=f"Rows that differ in “{column}”{such_as(levels)} are averaged as repeats.",
        question=f"Are rows with a different “{column}” repeats of one run, or separate?",
        answers=(ignoring("Repeats", column), answer("Separate runs", "run"), *tasks),
    )


def _apart(alignment: Alignment, column: str) -> Alignment:
    """A row for each value. A run without the column is set against each of the other's."""
    runs = alignment.runs
    cells = [run.records[column].fillna("") if column in run.records else None for run in runs]
    levels = sorted({value for own in cells if own is not None for value in own.unique()})
    rows: list[RowScores] = []
    for level in levels:
        masks = [
            None if own is None else (own == level).to_numpy()[run.scores["record"]]
            for own, run in zip(cells, runs, strict=True)
        ]
        for row in (row for _, own in deciding(alignment) for row in own):
            before, after = map(_only, row.sides, masks)
            rows.append(replace(row, task=f"{row.task}, {level}", baseline=before, candidate=after))
    settings = replace(alignment.settings, weights="tasks")
    return replace(alignment, rows=tuple(row for row in rows if row.is_shared), settings=settings)


def _only(observed: Observed, scores: np.ndarray | None) -> Observed:
    kept = slice(None) if scores is None else scores[observed.position]
    return Observed(
        observed.size, observed.item[kept], observed.score[kept], observed.position[kept]
    )
