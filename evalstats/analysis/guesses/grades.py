"""Columns of grades in words, which count only once each word has its number."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses.guess import Guess, ignore_answer
from evalstats.analysis.guesses.metrics import with_losses
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import listed
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.vocabulary.cells import MOST_GRADES, are_grades, likely_number

_GLANCE = 200


def grades(alignment: Alignment) -> Iterator[Guess]:
    runs, settings = alignment.runs, alignment.settings
    if settings.metrics or not all(run.reading.headers for run in runs):
        return
    known = {*KEYS, *TEXTS, *settings.ignored, *settings.unscored_when}
    known |= {name for run in runs for name in run.metrics}
    for column in sorted({*runs[0].records} & {*runs[1].records} - known):
        if runs[0].records[column].head(_GLANCE).nunique() > MOST_GRADES:
            continue
        words = sorted(pd.concat(run.records[column] for run in runs).dropna().unique())
        numbers = {word: likely_number(word) or 0.0 for word in words}
        if are_grades(column, words) and len({*numbers.values()}) > 1:
            alternative = partial(_counted, alignment, column, numbers)
            yield Guess(_left_out(column, numbers), alternative, "new loss", otherwise="assumed")


def _left_out(column: str, numbers: Mapping[str, float]) -> Assumption:
    pairs = [f"{word}={number:g}" for word, number in numbers.items()]
    counting = Answer(
        f"Count it: {', '.join(pairs).replace('=', ' = ')}",
        (*(part for pair in pairs for part in ("--score-word", pair)), "--add-metric", column),
        {"score_words": [[*pair] for pair in numbers.items()], "added_metrics": [column]},
    )
    return Assumption(
        code="left_out",
        subject=column,
        status="doubted",
        text=f"“{column}” holds grades in words ({listed([*numbers])}), and decides nothing.",
        question=f"Should “{column}” count in the verdict?",
        answers=(ignore_answer("Leave it out", column), counting),
    )


def _counted(alignment: Alignment, column: str, numbers: Mapping[str, float]) -> Alignment | None:
    def graded(run: Run) -> Run:
        scores = run.records[column].map(numbers).astype(float).rename("score")
        table = scores.rename_axis("record").reset_index().assign(metric=column)
        return replace(run, metrics={column: Metric(name=column)}, scores=table)

    before, after = map(graded, alignment.runs)
    pairing = replace(alignment.pairing, runs=(before, after), observed={})
    rows = replace(alignment, pairing=pairing).rows_for(column)
    return with_losses(alignment, rows, either_way=False)
