"""Synthetic runs, small enough to work by hand."""

import numpy as np
import pandas as pd

from evalstats import Run, Settings, compare


def table(scores, **columns):
    """A line for each score. A list of lists holds each item's repeats, numbered from 0."""
    items = pd.DataFrame({"item": [f"q{index}" for index in range(len(scores))], **columns})
    repeats = [score if isinstance(score, list) else [score] for score in scores]
    counts = [len(attempts) for attempts in repeats]
    lines = items.take(np.repeat(items.index, counts)).reset_index(drop=True)
    if len(lines) > len(items):
        lines["repeat"] = [repeat for count in counts for repeat in range(count)]
    return lines.assign(
        score=np.array([score for attempts in repeats for score in attempts], dtype=float)
    )


def tasks(**scores):
    return pd.concat([table(values, task=task) for task, values in scores.items()])


def metrics(**scores):
    return pd.concat([table(values, metric=metric) for metric, values in scores.items()])


def flips(*, fixed=0, broken=0, passing=0, failing=0):
    """Both runs' pass/fail scores, with so many items of each outcome in that order."""
    counts = [fixed, broken, passing, failing]
    return np.repeat([0.0, 1, 1, 0], counts), np.repeat([1.0, 0, 1, 0], counts)


def flipped_tasks(**outcomes):
    pairs = {task: flips(**counts) for task, counts in outcomes.items()}
    return tuple(tasks(**{task: pair[side] for task, pair in pairs.items()}) for side in (0, 1))


def strangers(lines):
    """The same scores, on items that the other run does not have."""
    lines = lines if isinstance(lines, pd.DataFrame) else table(lines)
    return lines.assign(item="other " + lines["item"])


def compared(baseline, candidate, **settings):
    """Compare two tables, or two lists of scores."""
    runs = [
        Run.from_frame(side if isinstance(side, pd.DataFrame) else table(side), name)
        for side, name in ((baseline, "old"), (candidate, "new"))
    ]
    return compare(*runs, Settings(**settings))


def only_row(baseline, candidate, **settings):
    (row,) = compared(baseline, candidate, **settings).rows
    return row


def ends(interval):
    return interval.low, interval.high


def codes(result):
    return {note.code for note in result.notes}
