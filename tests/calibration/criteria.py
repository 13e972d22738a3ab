"""How often a candidate that is exactly on a release criterion's threshold is called met."""

from functools import cache

import numpy as np
import pandas as pd

from evalstats import Run, Settings, compare
from evalstats.analysis.checklist import checklist
from evalstats.model.criteria import Criterion, Policy
from tests.calibration.shapes import POPULATION, SHAPES, Shape, lines
from tests.calibration.simulate import alarms_are_rare, markdown, percent, seeded

_LATENCY = SHAPES["Skewed"].score
ROWS = {
    "Pass/fail": SHAPES["Pass/fail"],
    "Pass/fail, 90% pass": SHAPES["Pass/fail, 90% pass"],
    "Pass/fail, 5% pass": Shape(lambda quality: quality > 1.645),
    "Pass/fail, repeated": SHAPES["Repeated"],
    "Rare failures, one way": Shape(np.ones_like, collapses=0.029),
    "Likert": SHAPES["Likert"],
    "Continuous": SHAPES["Continuous"],
    "Rare drops": SHAPES["Rare drops"],
    "Clustered": SHAPES["Clustered"],
    "Latency": Shape(_LATENCY, bounds=None),
    "Latency, 4 attempts": Shape(_LATENCY, bounds=None, repeats=(4, 4)),
}
OVERALL = {
    "Overall of 3 pass/fail tasks": SHAPES["Pass/fail, 90% pass"],
    "Overall of 3 with rare drops": SHAPES["Rare drops"],
}
BARS = ("Floor", "Ceiling", "Loss", "Loss in %", "p95 budget")
_TASKS = ["a", "b", "c"]


def shift_of(shape):
    """A change for the worse: a fall in quality, or for a latency a rise."""
    return -0.01 if shape.collapses else -0.2 if shape.bounds else 0.2


@cache
def bars_on(shape):
    """Each kind of criterion, with its threshold at the candidate's true value."""
    items = 4 * POPULATION // max(shape.repeats)
    before, after = shape.draw(np.random.default_rng(0), 1, items, shift=shift_of(shape))
    mean, loss = float(after.mean()), abs(float(after.mean() - before.mean()))
    bars = {
        "Floor": {"at_least": mean},
        "Ceiling": {"at_most": mean},
        "Loss": {"loses_at_most": loss},
        "Loss in %": {"loses_at_most": f"{100 * loss / before.mean():.6f}%"},
    }
    p95 = {"statistic": "p95", "at_most": float(np.quantile(after, 0.95))}
    return bars if shape.bounds else bars | {"p95 budget": p95}


def met_in(shape, scores, tasks, subjects):
    """For each subject and kind of bar, whether the checklist calls it met."""
    runs = [Run.from_frame(lines(shape, side, tasks=tasks)) for side in scores]
    direction = {"higher_is_better" if shape.bounds else "lower_is_better": "score"}
    settings = Settings(bounds={"score": shape.bounds}, resamples=100, **direction)
    bars = bars_on(shape)
    criteria = [Criterion(task=task, **keys) for task in subjects for keys in bars.values()]
    answers = checklist(compare(*runs, settings), Policy(criteria=tuple(criteria)))
    met = np.reshape([line.outcome == "met" for line in answers], (len(subjects), len(bars)))
    return pd.DataFrame(met, columns=[*bars])


def met_rates(name, items, samples):
    """The share of samples in which each kind of bar is called met."""
    shape, rng = (ROWS | OVERALL)[name], seeded("criteria", name, items)
    if name in OVERALL:
        tasks, subjects, batches = _TASKS, [None], samples
    else:  # Each task is a sample, since a criterion on one does not depend on the others.
        tasks = subjects = [f"{number:02}" for number in range(50)]
        batches = samples // len(tasks)
    draws = (shape.draw(rng, len(tasks), items, shift=shift_of(shape)) for _ in range(batches))
    return pd.concat(met_in(shape, scores, tasks, subjects) for scores in draws).mean()


def table():
    cells = []
    for name in ROWS | OVERALL:
        for items in (10, 30, 100, 500):
            samples = 500 if name in OVERALL else 1000
            rates = met_rates(name, items, samples).reindex(BARS)
            shares = (percent(rate, holds=alarms_are_rare(rate, samples)) for rate in rates)
            cells.append([name, items, *shares])
    return markdown(["Scores", "Items", *BARS], cells)
