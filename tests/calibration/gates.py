"""How often identical models pass a plain gate, with every rule and guess in play."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd

from evalstats import Run, compare, history
from evalstats.analysis.gate import GateStatus, comparison_gate
from tests.analysis.many_runs import frame_of, night, passes
from tests.calibration.many_runs import WOBBLE
from tests.calibration.simulate import markdown, percent, seeded

LEAST_PASSED = 0.94


def tasks(rng, *, count, items, runs=2, rate=0.7, wobble=0.0):
    """Pass/fail tasks, half of whose items are drawn afresh in each run."""
    rates = rate + wobble * rng.standard_normal((count, runs))
    scores = {f"task {n}": passes(rng, rates[n], items, redrawn=0.5) for n in range(count)}
    return [frame_of({task: lines[run] for task, lines in scores.items()}) for run in range(runs)]


def conversations(rng, *, column, count=20, turns=15):
    """Each conversation goes well or badly as a whole, afresh in each run."""
    groups = np.repeat([f"c{n}" for n in range(count)], turns)
    rates = (rng.beta(1, 1, count).repeat(turns) for _ in range(2))
    return [frame_of((rng.random(len(rate)) < rate) * 1.0, **{column: groups}) for rate in rates]


def classifiers(rng, *, runs=2, items=600):
    """Six classes of unequal size, whose recalls are checked behind the accuracy."""
    classes = np.array(["billing", "refund", "login", "delivery", "fraud", "other"])
    true = rng.choice(len(classes), items, p=[0.35, 0.25, 0.15, 0.12, 0.08, 0.05])
    frames = []
    for right in passes(rng, [0.85] * runs, items, redrawn=0.5):
        given = np.where(right, true, (true + rng.integers(1, len(classes), items)) % len(classes))
        labels = {"label": classes[true], "predicted": classes[given]}
        frames.append(pd.DataFrame({"item": np.arange(items), "score": right, **labels}))
    return frames


EVALS = {
    "One task of 500": partial(tasks, count=1, items=500),
    "One task of 4,000, 0.2% failing": partial(tasks, count=1, items=4000, rate=0.998),
    "30 tasks of 10": partial(tasks, count=30, items=10),
    "30 tasks of 16": partial(tasks, count=30, items=16, rate=0.5),
    "57 tasks of 20": partial(tasks, count=57, items=20, rate=0.5),
    "20 conversations of 15, so named": partial(conversations, column="conversation_id"),
    "A classifier of 6 classes": classifiers,
    "10 wobbling runs of 5 tasks": partial(tasks, count=5, items=200, runs=10, wobble=WOBBLE),
    "10 runs of 30 tasks of 10": partial(tasks, count=30, items=10, runs=10),
    "10 runs of the classifier": partial(classifiers, runs=10),
    "The conversations, under another name": partial(conversations, column="batch"),
    "2 wobbling runs of 500": partial(tasks, count=1, items=500, wobble=WOBBLE),
}


def status(frames):
    runs = [Run.from_frame(frame, night(number)) for number, frame in enumerate(frames)]
    return (comparison_gate(compare(*runs)) if len(runs) == 2 else history(runs).gate()).status


def statuses(name, samples):
    """The shares that pass, fail, and cannot be decided."""
    rng = seeded("gate", name)
    counts = Counter(status(EVALS[name](rng)) for _ in range(samples))
    return [counts[outcome] / samples for outcome in GateStatus]


def table():
    cells = []
    for name in EVALS:
        samples = 200 if name.startswith("10 ") else 500
        passed, *others = statuses(name, samples)
        rates = [percent(passed, holds=passed >= LEAST_PASSED), *map(percent, others)]
        cells.append([name, samples, *rates])
    return markdown(["Eval", "Samples", "Passes", "Fails", "Cannot decide"], cells)
