"""A classifier's “score” that is how sure it was, and no grade of its label."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.answers import Classes, classes_of
from evalstats.analysis.guesses.guess import Guess, deciding
from evalstats.analysis.scale import UNIT
from evalstats.analysis.scores import Observed, RowScores
from evalstats.model.assumption import Answer, Assumption

_UNPUNISHED = 0.25
"""A grader gives a wrong label next to nothing, so the mean score of those is below this."""


def certainty(alignment: Alignment) -> Iterator[Guess]:
    graded = [
        row
        for _, rows in deciding(alignment)
        for row in rows
        if row.metric == "score" and row.scale.bounds == UNIT and not row.pass_fail
    ]
    if alignment.settings.metrics or not all(run.reading.headers for run in alignment.runs):
        return
    if not graded or (classes := classes_of(alignment.pairing)) is None:
        return
    matched = [_as_matches(row, classes) for row in graded if row.task in classes.tasks]
    scored = [row for row in graded if row.task in classes.tasks]
    if not matched or not _wrong_labels_score(scored, matched):
        return
    assumption = Assumption(
        code="certainty",
        subject="score",
        status="doubted",
        text="“score” is taken for a grade of each label, though wrong labels score well too.",
        question="Is “score” a grade, or how sure the classifier was?",
        answers=(_deciding_on("A grade", "score"), _deciding_on("How sure it was", "accuracy")),
    )
    yield Guess(assumption, partial(replace, alignment, rows=tuple(matched)))


def _deciding_on(label: str, metric: str) -> Answer:
    return Answer(label, ("--metric", metric), {"metrics": [metric]})


def _as_matches(row: RowScores, classes: Classes) -> RowScores:
    """The row, had each attempt been scored by whether its label is the true one."""

    def matches(side: int) -> Observed:
        observed = row.sides[side]
        record = classes.pairing.runs[side].scores["record"].to_numpy()[observed.position]
        return replace(observed, score=classes.matches(side)[record])

    return replace(row, baseline=matches(0), candidate=matches(1))


def _wrong_labels_score(scored: Sequence[RowScores], matched: Sequence[RowScores]) -> bool:
    scores, right = (
        np.concatenate([side.score for row in rows for side in row.sides])
        for rows in (scored, matched)
    )
    of_wrong = scores[(right == 0) & ~np.isnan(scores)]
    return bool(len(of_wrong) and of_wrong.mean() > _UNPUNISHED)
