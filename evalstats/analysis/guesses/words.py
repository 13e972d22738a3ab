"""Guesses about categorical columns, which count only once each word has a number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.failures import cache_flags
from evalstats.analysis.align.roles import TICKS
from evalstats.analysis.columns import (
    by_rarity,
    label_columns,
    written_cells,
)
from evalstats.analysis.guesses.guess import Guess, decided_metrics, ignore_answer
from evalstats.analysis.guesses.metrics import with_losses
from evalstats.analysis.resources import also_changed
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import DEFAULT_SHARE
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import is_prose, listed
from evalstats.model.run import Run, column_of, numbers_of
from evalstats.model.vocabulary.cells import FAILS, MOST_GRADES, PASSES, are_grades, likely_number
from evalstats.model.vocabulary.columns import names_a_grade
from evalstats.stats.checks import Floats

_SAMPLE = 200
Cells = Sequence[pd.Series]
"""A column in each run, with "" for a blank."""


def grades(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a column of grades in words, such as good and bad, should count."""
    for column, cells in _categorical_columns(alignment):
        if (numbers := _as_grades(column, cells)) and column not in alignment.runs[0].metrics:
            alternative = partial(_with_grades, alignment, column, cells, numbers)
            yield Guess(_ask_grades(column, numbers), alternative, "new loss", otherwise="assumed")


def moved_words(alignment: Alignment) -> Iterator[Guess]:
    """Ask what a column of a few values means, if its shares changed significantly.

    One of more than two is asked about only where it may be the real score: its header says so,
    or the scores that decide were guessed to be that, and stood still.
    """
    settings, marks, rows = alignment.settings, {}, []
    for column, cells in _unexplained_columns(alignment):
        values = by_rarity(cells)
        if len(values) > 2 and not (names_a_grade(column) or _may_lack_the_score(alignment)):
            continue
        if _as_grades(column, cells) or (len(values) > 2 and any(map(is_prose, values))):
            continue
        if any(_restates_a_score(alignment, [side == word for side in cells]) for word in values):
            continue
        if len(values) > 2:
            values = sorted(filter(None, values), key=partial(_shift, cells), reverse=True)
        marks[column] = {word: float(word == values[0]) for word in values}
        rows.append(_as_rows(alignment, column, cells, marks[column]))
    for change in also_changed(rows, settings):
        shares = (change.scale.score(side.mean) for side in (change.baseline, change.candidate))
        assumption = _ask_good_or_bad(change.metric, marks[change.metric], *shares)
        yield Guess(assumption, None, "new loss")


def blanks(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether blanks are failures, where all the scores are ticks."""
    runs, decided = alignment.runs, [metrics for metrics, _ in decided_metrics(alignment)]
    settings = alignment.settings
    if settings.metrics or settings.unscored or any(run.format != "table" for run in runs):
        return
    names = [metrics[0].name for metrics in decided]
    scores = (run.scores["score"][run.scores["metric"].isin(names)] for run in runs)
    if not all(((side == 1) | side.isna()).all() for side in scores):
        return
    for metrics in decided:
        if any(_has_unexplained_blanks(run, metrics[0].name) for run in runs):
            yield Guess(_ask_blanks(metrics, names), None)


def value_shares(alignment: Alignment) -> Iterator[tuple[str, Sequence[RowScores]]]:
    """Yield a column's name and a value's share as rows, for each category that moved."""
    for column, cells in _unexplained_columns(alignment):
        values = by_rarity(cells)
        for value in values if len(values) > 2 and not any(map(is_prose, values)) else ():
            if _shift(cells, value) >= DEFAULT_SHARE:
                numbers = {other: float(other == value) for other in values}
                yield column, _as_rows(alignment, f"{column}: {value or 'blank'}", cells, numbers)


def _shift(cells: Cells, value: str) -> float:
    """How far a value's share differs between the runs."""
    return float(abs((cells[1] == value).mean() - (cells[0] == value).mean()))


def _may_lack_the_score(alignment: Alignment) -> bool:
    """Whether nothing says that the columns which decide are scores, and none of them moved."""
    decided = [*decided_metrics(alignment)]
    guessed = all(metric.default_guessed for metrics, _ in decided for metric in metrics)
    if not (decided and guessed) or alignment.settings.named_metrics:
        return False
    return not also_changed([rows for _, rows in decided], alignment.settings)


def _has_unexplained_blanks(run: Run, metric: str) -> bool:
    """Whether some attempt has neither a score nor an error, in a task that the metric is for."""
    blank = numbers_of(run, metric).isna()
    applies = ~blank.groupby(run.records["task"].array).transform("all")
    return bool((blank & applies & column_of(run, "error").fillna("").eq("")).any())


def _categorical_columns(alignment: Alignment) -> Iterator[tuple[str, Cells]]:
    """The tables' columns of a few words or of ticks, about which the user has said nothing."""
    runs, settings = alignment.runs, alignment.settings
    if settings.metrics or not all(run.reading.headers and not run.published for run in runs):
        return
    roles = [role for run in runs for role in run.reading.roles]
    explained = {*settings.ignored, *settings.unscored_when, *settings.added_metrics}
    explained |= {role.name for role in roles if role.is_stated}
    explained |= {"cluster", alignment.pairing.cluster_column or ""}
    ticks = {role.name for role in roles if role.evidence == TICKS}
    scored = (runs[0].metrics.keys() & runs[1].metrics) - ticks
    columns = {name for run in runs for name in (*label_columns(run), *run.metrics)}
    for column in sorted(columns - explained - scored):
        cells = [written_cells(run, column) for run in runs]
        if all(side is not None and side.head(_SAMPLE).nunique() <= MOST_GRADES for side in cells):
            yield column, cells


def _unexplained_columns(alignment: Alignment) -> Iterator[tuple[str, Cells]]:
    """The categorical columns of a plain table that vary, and differ between the runs."""
    runs = alignment.runs
    if any(run.format != "table" for run in runs):
        return
    for column, cells in _categorical_columns(alignment):
        if cells[0].equals(cells[1]) or column in cache_flags(runs[1]):
            continue
        if 1 < max(side.nunique() for side in cells) <= MOST_GRADES:
            yield column, cells


def _as_grades(column: str, cells: Cells) -> dict[str, float]:
    """The likely number of each word, if these are grades."""
    words = sorted(filter(None, pd.concat(cells).unique()))
    numbers = {word: likely_number(word) or 0.0 for word in words}
    return numbers if are_grades(column, words) and len({*numbers.values()}) > 1 else {}


def _restates_a_score(alignment: Alignment, marked: Sequence[pd.Series]) -> bool:
    """Whether the marked records are just those above some score, below it, or without one."""

    def reproduces(scores: Floats, marks: np.ndarray) -> bool:
        blank = np.isnan(scores)
        ones, zeros = scores[marks & ~blank], scores[~marks & ~blank]
        if not (len(ones) and len(zeros)):
            return len({*(marks == blank)}) == 1
        return bool(ones.min() > zeros.max() or ones.max() < zeros.min())

    names = (rows[0].metric for _, rows in decided_metrics(alignment))
    columns = (np.concatenate([numbers_of(run, name) for run in alignment.runs]) for name in names)
    return any(reproduces(scores, np.concatenate(marked)) for scores in columns)


def _as_rows(
    alignment: Alignment, name: str, cells: Cells, numbers: Mapping[str, float]
) -> Sequence[RowScores]:
    """The rows that a column would have as a metric, with these numbers for its words."""

    def scored(run: Run, words: pd.Series) -> Run:
        codes, spellings = pd.factorize(words)
        scores = np.array([numbers.get(word, np.nan) for word in spellings])[codes]
        metric = pd.Categorical.from_codes(np.zeros(len(codes), np.int8), [name])
        table = pd.DataFrame({"record": np.arange(len(codes)), "metric": metric, "score": scores})
        return replace(run, metrics={name: Metric(name=name)}, scores=table)

    before, after = map(scored, alignment.runs, cells)
    pairing = replace(alignment.pairing, runs=(before, after), observed={})
    return replace(alignment, pairing=pairing).rows_for(name)


def _with_grades(
    alignment: Alignment, column: str, cells: Cells, numbers: Mapping[str, float]
) -> Alignment | None:
    return with_losses(alignment, _as_rows(alignment, column, cells, numbers), either_way=False)


def _ask_grades(column: str, numbers: Mapping[str, float]) -> Assumption:
    pairs = [f"{word} = {number:g}" for word, number in numbers.items()]
    counting = _count_answer(f"Count it: {', '.join(pairs)}", column, numbers)
    return Assumption(
        code="left_out",
        subject=column,
        status="doubted",
        text=f"“{column}” holds grades in words, and decides nothing.",
        question=f"Should “{column}” ({listed([*numbers])}) count in the verdict?",
        answers=(ignore_answer("Leave it out", column), counting),
    )


def _ask_good_or_bad(
    column: str, numbers: Mapping[str, float], before: str, after: str
) -> Assumption:
    word = next(iter(numbers))
    value = "its rarer value" if is_prose(word) else f"“{word}”"
    is_tick = len(word) == 1 or word.casefold() in PASSES | FAILS  # Any other word is a text.
    said = value if is_tick else "its rarer value" if len(numbers) == 2 else "one value"
    of_column = {f"{column}/{word}": number for word, number in numbers.items()}
    return Assumption(
        code="two_values",
        subject=column,
        status="doubted",
        decisive=True,
        text=f"“{column}” decides nothing, though {said} went from {before} to {after}.",
        question=f"In “{column}”, is {value} good or bad?",
        answers=(
            ignore_answer("Neither", column),
            _count_answer("Bad", column, of_column, "lower"),
            _count_answer("Good", column, of_column, "higher"),
        ),
    )


def _ask_blanks(metrics: Sequence[Metric], deciding: Sequence[str]) -> Assumption:
    name, words = metrics[0].name, sorted({f"{metric.column}/" for metric in metrics})
    keeping = tuple(part for other in deciding for part in ("--metric", other))
    failing = tuple(part for word in words for part in ("--score-word", f"{word}=0"))
    return Assumption(
        code="blanks",
        subject=name,
        status="doubted",
        decisive=True,
        text=f"“{name}” has one value and blanks. Without the blanks, every run scores 100%.",
        question=f"In “{name}”, does a blank mean no, or that the item was not scored?",
        answers=(
            Answer("Not scored", keeping, {"metrics": [*deciding]}),
            Answer("It means no", failing, {"score_words": [[word, 0] for word in words]}),
        ),
    )


def _count_answer(
    label: str, column: str, numbers: Mapping[str, float], better: str = ""
) -> Answer:
    """The answer that makes a column a metric. `better` is "higher" or "lower", if it says."""
    flags = [part for word, n in numbers.items() for part in ("--score-word", f"{word}={n:g}")]
    flags += ["--add-metric", column, *([f"--{better}-is-better", column] if better else [])]
    choices = {"score_words": [[*pair] for pair in numbers.items()], "added_metrics": [column]}
    direction = {f"{better}_is_better": [column]} if better else {}
    return Answer(label, tuple(flags), choices | direction)
