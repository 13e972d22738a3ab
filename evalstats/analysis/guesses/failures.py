"""Guesses about scores that may be failures to score: codes, and breakdowns of the grader."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.failures import marked_records, text_columns
from evalstats.analysis.align.scales import bounds_key
from evalstats.analysis.guesses.guess import Guess, decided_metrics, ignore_answer, under_answer
from evalstats.analysis.scale import STARS, UNIT, USUAL_BOUNDS, holds
from evalstats.analysis.scores import RowScores, rows_by_metric
from evalstats.model.assumption import Answer, Assumption, Doubt
from evalstats.model.metric import is_binary
from evalstats.model.notes import counted, listed
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.cells import blames_the_model, tells_of_breakdown
from evalstats.model.vocabulary.metrics import is_failure_flag, is_status_code
from evalstats.stats.checks import Floats

_MOSTLY = 0.8
_SAMPLE = 500
_SERVICE_FAULTS = {408, 429, *range(500, 600)}
_MOST_STATUSES = 12
_OPENING = re.compile(r"[^\d:\n]{3,40}|.{1,40}", re.DOTALL)
"""Messages of one kind differ in their numbers and details."""


def grader_failures(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a table's worst scores beside an error are real. A harness says so itself."""
    settings = alignment.settings
    graded = [
        (described, rows)
        for described, rows in decided_metrics(alignment)
        if not (described[0].resource or described[0].bounds)
    ]
    if not all(run.reading.headers or run.format == "frame" for run in alignment.runs):
        return
    for column, values, status in _failure_marks(alignment.runs):
        rows = [row for described, rows in graded if described[0].name != column for row in rows]
        answered = tuple(settings.unscored_when.get(column, ()))
        if column in settings.ignored or not rows:
            continue
        marked = [marked_records(run, column, values) for run in alignment.runs]
        if answered:
            pairs = zip(marked, alignment.runs, strict=True)
            marked = [mask & ~marked_records(run, column, answered) for mask, run in pairs]
        if not _are_at_the_worst(rows, alignment.runs, marked):
            continue
        count = sum(int(marked[side].sum()) for side in alignment.pairing.sides)
        mark = f"“{column}” is {'yes' if values == ['1'] else listed([f'“{v}”' for v in values])}"
        failures = _unscored_answer("Failures to score", column, values, settings)
        assumption = Assumption(
            code="failures",
            subject=column,
            status=status,
            text=(
                f"Where “{column}” tells of a failure"
                f" ({counted(count, 'row')}), the worst scores are taken to be the model’s own."
            ),
            question=f"Where {mark}, are the scores real, or failures to score?",
            answers=(ignore_answer("Real scores", column), failures),
        )
        yield Guess(assumption, under_answer(alignment, failures, {row.metric for row in rows}))


def _failure_marks(runs: Sequence[Run]) -> Iterator[tuple[str, list[str], Doubt]]:
    """Each column that tells of failures, with the values that do."""
    metrics = (metric for run in runs for metric in run.metrics.values())
    flags = {metric.name for metric in metrics if metric.kind == "pass_fail"}
    yield from ((name, ["1"], "doubted") for name in sorted(flags) if is_failure_flag(name))
    yield from ((name, codes, "doubted") for name, codes in _failed_requests(runs).items())
    by_run = [text_columns(run) for run in runs]
    columns = {name for table in by_run for name in table} - {*KEYS, *TEXTS, "cluster"}
    for column in ["error", *sorted(columns)]:
        if not (cells := [table[column] for table in by_run if column in table]):
            continue
        any_text = column == "error" or is_failure_flag(column)
        if not (any_text or all(map(_is_status, cells))):
            if stock := _stock_messages(cells):
                yield column, stock, "doubted"
            continue
        texts = pd.concat(cells).dropna().unique()[: _SAMPLE * 10].tolist()
        blamed = any(map(blames_the_model, texts))
        told = [text for text in texts if tells_of_breakdown(text)]
        unknown = [text for text in texts if any_text and not blames_the_model(text)]
        if messages := told or unknown:
            openings = {match[0].rstrip() for text in messages if (match := _OPENING.match(text))}
            # Among a test runner's verdicts on the model, a timeout is likely one more.
            yield column, sorted(openings), "doubted" if told and not blamed else "assumed"


def _failed_requests(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each column of HTTP statuses, those that blame the service."""
    faults: dict[str, set[float]] = {}
    for run in runs:
        for name in filter(is_status_code, run.metrics):
            codes = run.scores["score"][run.scores["metric"] == name].unique()
            faults.setdefault(name, set()).update(_SERVICE_FAULTS.intersection(codes))
    return {name: [*map("{:.0f}".format, sorted(codes))] for name, codes in faults.items() if codes}


def _stock_messages(cells: Sequence[pd.Series]) -> list[str]:
    """Among free remarks, the openings that recur and tell of a failure."""
    sample = pd.concat(side.iloc[:: len(side) // (10 * _SAMPLE) + 1] for side in cells).dropna()
    starts = (_OPENING.match(text) for text in sample.tolist())
    openings = Counter(match[0].rstrip() for match in starts if match)
    return sorted(
        text for text, count in openings.items() if count > 1 and tells_of_breakdown(text)
    )


def _is_status(cells: pd.Series) -> bool:
    """Whether a column has a few values, or is blank but for a few remarks."""
    sample = cells.iloc[:: len(cells) // _SAMPLE + 1]
    return bool(sample.nunique() <= _MOST_STATUSES or sample.isna().mean() > 0.5)


def _are_at_the_worst(
    rows: Sequence[RowScores], runs: Sequence[Run], marked: Sequence[np.ndarray]
) -> bool:
    """Whether the marked attempts have some metric's worst score, and do not just restate fails."""
    if not any(mask.any() for mask in marked):
        return False
    in_both = all(mask.any() for mask in marked)
    by_score = [mask[run.scores["record"]] for mask, run in zip(marked, runs, strict=True)]
    for metric_rows in rows_by_metric(rows).values():
        sides = [(side, by_score[n]) for row in metric_rows for n, side in enumerate(row.sides)]
        gains = metric_rows[0].scale.sign * np.concatenate([side.values for side, _ in sides])
        flagged = np.concatenate([mark[side.position[side.is_scored]] for side, mark in sides])
        if not flagged.any() or flagged.all():
            continue
        worst = gains[flagged] <= gains[~flagged].min()
        restates = metric_rows[0].pass_fail and not np.ptp(gains[~flagged]) and in_both
        if worst.mean() >= _MOSTLY and np.ptp(gains) and not restates:
            return True
    return False


def _unscored_answer(label: str, column: str, values: list[str], settings: Settings) -> Answer:
    flags = tuple(part for value in values for part in ("--unscored-when", f"{column}={value}"))
    marks = [*settings.unscored_when.get(column, ()), *values]
    return Answer(label, flags, {"unscored_when": {column: marks}})


_FEWEST_SCORES = 8
"""Fewer show no scale for a cell to be off."""
_MOST_CODES = 2
_MOST_TYPOS = 0.05
"""As a share of the scores."""


def off_scale_codes(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a value off the scale, such as −1 or 999, is a score or an error code."""
    settings = alignment.settings
    for described, rows in decided_metrics(alignment):
        name = rows[0].metric
        if any(metric.bounds or metric.resource for metric in described):
            continue
        sizes = any(metric.unbounded for metric in described)
        scores = [
            np.concatenate([row.sides[side].values for side in alignment.pairing.sides])
            for row in rows
            if row.scale.bounds != UNIT and bounds_key(settings, row.task, name) is None
        ]
        if not (outliers := [*filter(None, (_off_scale(row, sizes=sizes) for row in scores))]):
            continue
        suspects, all_scores = (
            np.concatenate([cells for cells, _ in outliers]),
            np.concatenate(scores),
        )
        values = [f"{value:.15g}" for value in np.unique(suspects)]
        named = listed([value.replace("-", "−") for value in values])
        failures = _unscored_answer("Not scores", name, values, settings)
        assumption = Assumption(
            code="off_scale",
            subject=name,
            status="doubted" if any(status == "doubted" for _, status in outliers) else "assumed",
            text=(
                f"In “{name}”, {named} ({counted(len(suspects), 'cell')}) is taken for a score,"
                " though it is off the scale of the others."
            ),
            question=f"In “{name}”, is {named} a score, or a code or a typing error?",
            answers=(_keep_as_scores(name, all_scores, unbounded=sizes), failures),
        )
        yield Guess(assumption, under_answer(alignment, failures, [name]))


def _off_scale(scores: Floats, *, sizes: bool) -> tuple[Floats, Doubt] | None:
    """The cells that are off the scale. `sizes` says that a large value is no surprise."""
    if len(scores) < _FEWEST_SCORES:
        return None
    negative, rest = scores[scores < 0], scores[scores >= 0]
    if len(negative):
        return _negative_codes(negative, rest)
    if sizes:
        return None
    if len(high := _high_outliers(scores)):
        return high, "doubted"
    rated = scores[scores > 0]
    if (
        0 < len(rated) < len(scores)
        and holds(STARS, rated)
        and rated.min() >= 2
        and rated.max() == 5
    ):
        return scores[scores == 0], "assumed"  # A scale of 0 to 5 would have ones too.
    return None


def _negative_codes(negative: Floats, rest: Floats) -> tuple[Floats, Doubt] | None:
    values = np.unique(negative)
    if not rest.any() or len(values) > _MOST_CODES or (values % 1).any():
        return None
    if -values[0] == rest.max() == len(values):  # From −1 to 1, or from −2 to 2.
        if len(values) > 1:
            return None
        return negative, "assumed" if is_binary(rest) else "doubted"
    return negative, "doubted"


def _high_outliers(scores: Floats) -> Floats:
    """The few cells, or the one code, beyond a wide gap above a usual scale."""
    for _, top in USUAL_BOUNDS if scores.max() > UNIT[1] else ():
        high = scores[scores > top]
        apart = len(high) and high.min() > max(2 * top, top + 3)
        if apart and 2 * len(high) < len(scores) and scores[scores <= top].any():
            few = len(high) <= max(1, _MOST_TYPOS * len(scores))
            if few or (not np.ptp(high) and set(f"{high[0]:.0f}") == {"9"}):
                return high
    return scores[:0]


def _keep_as_scores(name: str, scores: Floats, *, unbounded: bool) -> Answer:
    low, high = min(float(scores.min()), 0.0), float(scores.max())
    flags = ("--bounds", f"{name}={'none' if unbounded else f'{low:.15g}:{high:.15g}'}")
    return Answer("Scores", flags, {"bounds": {name: None if unbounded else [low, high]}})
