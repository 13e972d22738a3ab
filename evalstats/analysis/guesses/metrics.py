"""Guesses about metrics: their direction, their range, and whether they decide."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.answers import Classes, classes_of
from evalstats.analysis.align.failures import cache_flags
from evalstats.analysis.align.scales import bounds_key
from evalstats.analysis.guesses.guess import Guess, decided_metrics, ignore_answer, under_answer
from evalstats.analysis.scale import PERCENT, UNIT
from evalstats.analysis.scores import Observed, RowScores
from evalstats.analysis.verdict import DEFAULT_SHARE, has_margin, has_moved, margin_of
from evalstats.errors import InputError
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.metrics import counts_something_unknown, is_status_code, meaning_of


def directions(alignment: Alignment) -> Iterator[Guess]:
    """Ask which way is better, for each deciding metric with an unfamiliar name."""
    settings, metrics = alignment.settings, [*decided_metrics(alignment)]
    guessed = {
        rows[0].metric: rows
        for described, rows in metrics
        if not is_direction_settled(described, settings)
    }
    drifts = {name: _drift(rows, settings) for name, rows in guessed.items()}
    for name, rows in guessed.items():
        higher = rows[0].scale.higher_is_better
        answers = [_answer(name, higher=higher), _answer(name, higher=not higher)]
        if len(metrics) > 1 and name not in (*settings.metrics, *settings.primary):
            answers.append(ignore_answer("It is not a score", name))
        assumption = Assumption(
            code="direction",
            subject=name,
            status="assumed",
            decisive=True,
            text=f"A {'higher' if higher else 'lower'} “{name}” is taken to be better.",
            question=f"Is a higher “{name}” better or worse?",
            answers=tuple(answers),
        )
        # Metrics that moved alike can carry the overall row together, where none does alone.
        alike = [guessed[other][0] for other, drift in drifts.items() if drift * drifts[name] > 0]
        jointly = {
            "lower_is_better": [row.metric for row in alike if row.scale.higher_is_better],
            "higher_is_better": [row.metric for row in alike if not row.scale.higher_is_better],
        }
        yield Guess(
            assumption,
            under_answer(alignment, answers[1], [name]),
            "any change",
            jointly=jointly if len(alike) > 1 and len(rows) > 1 else {},
        )


def _drift(rows: Sequence[RowScores], settings: Settings) -> int:
    """1 if a metric's rows gained their margin on average, −1 if they lost it, and else 0."""
    gain = sum(row.scale.sign * row.change / row.max_change for row in rows)
    margin = sum(margin_of(row, settings).size / row.max_change for row in rows)
    return int(np.sign(gain)) if abs(gain) >= margin else 0


def is_direction_settled(described: list[Metric], settings: Settings) -> bool:
    chosen = (*settings.lower_is_better, *settings.higher_is_better)
    return described[0].name in chosen or any(metric.direction_settled for metric in described)


def _answer(name: str, *, higher: bool) -> Answer:
    way, label = ("higher", "Higher is better") if higher else ("lower", "Higher is worse")
    return Answer(label, (f"--{way}-is-better", name), {f"{way}_is_better": [name]})


def left_out_rows(alignment: Alignment) -> Iterator[tuple[list[Metric], Sequence[RowScores]]]:
    """Yield each metric left out of the verdict by a guess, with the rows it would have."""
    settings, (before, after) = alignment.settings, alignment.runs
    taken = {*(row.metric for row in alignment.rows), *settings.ignored, *settings.unscored_when}
    taken |= {*cache_flags(before), *filter(None, [alignment.pairing.cluster_column])}
    for name in [] if settings.metrics else sorted((before.metrics.keys() & after.metrics) - taken):
        described = [before.metrics[name], after.metrics[name]]
        if is_status_code(name) and described[0].purpose == "description":
            continue
        if all(metric.default_guessed and not _is_sure_resource(metric) for metric in described):
            with suppress(InputError):  # What cannot be compared can hide no loss.
                if rows := alignment.rows_for(name):
                    yield described, rows


def left_out_metrics(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a metric that was guessed not to decide should count after all."""
    for described, rows in left_out_rows(alignment):
        name = rows[0].metric
        purposes = {metric.purpose for metric in described}
        describes = "description" in purposes
        rated = all(row.scale.bounds not in (PERCENT, None) for row in rows)
        quality = not describes and (rated or "quality" in purposes)
        what = "describe the run, and to decide nothing" if describes else "decide nothing"
        assumption = Assumption(
            code="left_out",
            subject=name,
            status="doubted" if quality else "assumed",
            text=f"“{name}” is taken to {what}.",
            question=f"Should “{name}” count in the verdict?",
            answers=(
                ignore_answer("Leave it out", name),
                *_ways_to_count(alignment, described, rows[0]),
            ),
        )
        # A yes/no column that is constant in each run was taken for a setting on that alone.
        flipped = rows[0].pass_fail and meaning_of(name).purpose == "unknown"
        unsure = not describes or flipped or counts_something_unknown(name)
        either_way = unsure and not is_direction_settled(described, alignment.settings)
        yield Guess(
            assumption,
            partial(with_losses, alignment, rows, either_way=either_way),
            "new loss",
            otherwise="unlisted" if describes else "assumed",
        )


def _is_sure_resource(metric: Metric) -> bool:
    return metric.resource and metric.direction_settled


def with_losses(
    alignment: Alignment, rows: Sequence[RowScores], *, either_way: bool
) -> Alignment | None:
    """Add the rows that moved, or return None if none fell. `either_way` makes each a loss."""
    moved = [row for row in rows if has_moved(row, alignment.settings)]
    if either_way:
        moved = [
            replace(row, scale=replace(row.scale, higher_is_better=row.change < 0)) for row in moved
        ]
    if not any(row.scale.sign * row.change < 0 for row in moved):
        return None
    return replace(alignment, rows=(*alignment.rows, *moved))


def _ways_to_count(alignment: Alignment, described: list[Metric], row: RowScores) -> list[Answer]:
    flags, choices = ("--add-metric", row.metric), {"added_metrics": [row.metric]}
    if is_direction_settled(described, alignment.settings):
        return [Answer("Count it", flags, choices)]
    return [
        Answer(
            f"Count it: {way} is better",
            (*flags, f"--{way}-is-better", row.metric),
            choices | {f"{way}_is_better": [row.metric]},
        )
        for way in ("higher", "lower")
    ]


_LARGE_RELATIVE_CHANGE = 0.1
"""A change by this share of the score itself is no small one, however wide the range."""
_FILLED = 0.5
"""Scores that reach this far into a range bear it out."""


def ranges(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a change matters that is under the margin only if the range is as guessed."""
    settings = alignment.settings
    for described, rows in decided_metrics(alignment):
        for row in [] if any(metric.bounds for metric in described) else rows:
            if (finer := _finer_margin(row, settings)) is not None:
                yield _range_guess(alignment, row, finer, alone=len(rows) == 1)


def _finer_margin(row: RowScores, settings: Settings) -> float | None:
    """The margin that the scores' own size suggests, if the change lies between the two."""
    stated = bounds_key(settings, row.task, row.metric) or has_margin(row, settings)
    if stated or row.scale.bounds is None or row.is_empty or row.pass_fail:
        return None
    low, high = row.scale.bounds
    if not 0 < abs(row.change) < margin_of(row, settings).size:
        return None
    reach = float(max(side.values.max() for side in row.sides)) - low
    margins = [_LARGE_RELATIVE_CHANGE * (row.levels[0] - low)]
    margins += [DEFAULT_SHARE * reach] if reach <= _FILLED * (high - low) else []
    # Scores may lie a hair under their range.
    finer = float(np.format_float_scientific(max(0, min(margins)), precision=1))
    return finer if finer <= abs(row.change) else None


def _range_guess(alignment: Alignment, row: RowScores, finer: float, *, alone: bool) -> Guess:
    key = row.metric if alone else f"{row.task}/{row.metric}"
    name = f"“{row.metric}”" if alone else f"“{row.metric}” in {row.task}"
    before, after = (f"{level:.3g}" for level in row.levels)

    def answer(label: str, margin: float) -> Answer:
        return Answer(label, ("--margin", f"{key}={margin:g}"), {"margin": {key: margin}})

    answers = (
        answer("Too small", margin_of(row, alignment.settings).size),
        answer("It matters", finer),
    )
    assumption = Assumption(
        code="range",
        subject=row.metric,
        status="assumed",
        text=(
            f"{name} is taken to range over {row.scale.range}, so that a change from {before} to"
            f" {after} is too small to matter."
        ),
        question=f"Does a change in {name} from {before} to {after} matter?",
        answers=answers,
    )
    settings = alignment.settings.with_choices(answers[1].choices)
    return Guess(assumption, lambda: replace(alignment, settings=settings))


_MOST_WRONG_LABEL_SCORE = 0.25
"""A grader gives a wrong label next to nothing, so the mean score of those is below this."""


def confidence_as_score(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a classifier's "score" is its confidence, if wrong labels score well too."""
    graded = [
        row
        for _, rows in decided_metrics(alignment)
        for row in rows
        if row.metric == "score" and row.scale.bounds == UNIT and not row.pass_fail
    ]
    if alignment.settings.metrics or not all(run.reading.headers for run in alignment.runs):
        return
    if not graded or (classes := classes_of(alignment.pairing)) is None:
        return
    scored = [row for row in graded if row.task in classes.tasks]
    matched = [_as_matches(row, classes) for row in scored]
    if not matched or not _wrong_labels_score_well(scored, matched):
        return
    assumption = Assumption(
        code="certainty",
        subject="score",
        status="doubted",
        text="“score” is taken for a grade of each label, though wrong labels score well too.",
        question="Is “score” a grade, or how sure the classifier was?",
        answers=(_metric_answer("A grade", "score"), _metric_answer("How sure it was", "accuracy")),
    )
    yield Guess(assumption, partial(replace, alignment, rows=tuple(matched)))


def _metric_answer(label: str, metric: str) -> Answer:
    return Answer(label, ("--metric", metric), {"metrics": [metric]})


def _as_matches(row: RowScores, classes: Classes) -> RowScores:
    """The row, had each attempt been scored by whether its label is the true one."""

    def matches(side: int) -> Observed:
        observed = row.sides[side]
        record = classes.pairing.runs[side].scores["record"].to_numpy()[observed.position]
        return replace(observed, score=classes.matches(side)[record])

    return replace(row, sides=(matches(0), matches(1)))


def _wrong_labels_score_well(scored: Sequence[RowScores], matched: Sequence[RowScores]) -> bool:
    scores, right = (
        np.concatenate([side.score for row in rows for side in row.sides])
        for rows in (scored, matched)
    )
    of_wrong = scores[(right == 0) & ~np.isnan(scores)]
    return bool(len(of_wrong) and of_wrong.mean() > _MOST_WRONG_LABEL_SCORE)
