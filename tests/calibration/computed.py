"""Computed metrics, on samples from a population whose own change is the truth."""

from functools import partial

import numpy as np
import pandas as pd

from evalstats import Run, Settings, compare
from evalstats.model.run import NO_SCORES
from tests.calibration import halves
from tests.calibration.rows import LEAST_COVERAGE
from tests.calibration.simulate import alarms_are_rare, covers, markdown, percent, seeded

FOLDER = halves.FOLDER / "translation" / "wmt22-de-en"
SIZES = (30, 100, 400)
SAMPLES = 1_000
_POPULATION = 20_000
_TRIES = 8
_AT_ONCE = 50


def translations():
    """The references, and each run's outputs."""
    return tuple(
        np.array((FOLDER / f"{name}.en").read_text("utf-8").split("\n")[:-1], dtype=object)
        for name in ("reference", "Online-G", "PROMT")
    )


def labels(shares):
    """The candidate finds less of the rarest class. Half of the items are equally hard for both."""
    random, classes = seeded("labels", shares), len(shares)
    true = random.choice(classes, _POPULATION, p=shares)
    shared, alike = random.random(_POPULATION), random.random(_POPULATION) < 0.5
    recalls = np.linspace(0.92, 0.75, classes)
    runs = []
    for recall in (recalls, np.append(recalls[:-1], 0.55)):
        hardness = np.where(alike, shared, random.random(_POPULATION))
        wrong = (true + random.integers(1, classes, _POPULATION)) % classes
        runs.append(np.where(hardness < recall[true], true, wrong))
    return true, *runs


def attempts():
    """The candidate is surer of itself: it passes easy items more often, and hard ones less."""
    random = seeded("attempts")
    chance = random.beta(0.8, 1.2, (_POPULATION, 1))
    surer = chance**2 / (chance**2 + (1 - chance) ** 2)
    return None, *(random.random((_POPULATION, _TRIES)) < rate for rate in (chance, surer))


CASES = {
    "BLEU": ("bleu", translations),
    "chrF": ("chrf", translations),
    "Word error rate": ("wer", translations),
    "Macro-F1, 3 like classes": ("macro_f1", partial(labels, (0.4, 0.3, 0.3))),
    "Macro-F1, classes of 5% and 3%": ("macro_f1", partial(labels, (0.62, 0.3, 0.05, 0.03))),
    "pass@4": ("pass@4", attempts),
    "pass^4": ("pass^4", attempts),
}


def _run(expected, given, drawn):
    """A task for each row of `drawn`. `given` has the drawn items' outputs, or their attempts."""
    task, item = (index.ravel() for index in np.indices(drawn.shape))
    lines = pd.DataFrame({"task": task, "item": item})
    if expected is None:
        return Run.from_frame(lines.take(lines.index.repeat(_TRIES)).assign(score=given.ravel()))
    return Run.build("run", lines.assign(expected=expected[drawn.ravel()], output=given), NO_SCORES)


def _rows(metric, population, drawn, swapped=None):
    """A row for each sample. A corpus metric is slow among many tasks, so few go at once."""
    for start in range(0, len(drawn), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        mixed = None if swapped is None else swapped.reshape(drawn.shape)[some].ravel()
        yield from _compared(metric, population, drawn[some], mixed)


def _compared(metric, population, drawn, swapped):
    expected, *runs = population
    before, after = (run[drawn.ravel()] for run in runs)
    if swapped is not None:
        before[swapped], after[swapped] = after[swapped], before[swapped]
    # The overall row is of no interest here, and is cheapest with one task in it.
    weights = {str(task): 0 for task in range(1, len(drawn))}
    settings = Settings(
        metrics=[metric], margin=0, correction="none", weights=weights, resamples=100
    )
    return compare(_run(expected, before, drawn), _run(expected, after, drawn), settings).rows


def measured(name, items, samples):
    """Coverage, and false alarms between two runs that are each a random half of both."""
    metric, make = CASES[name]
    population, random = make(), seeded(name, items)
    everything = np.arange(len(population[1]))
    (true_row,) = _rows(metric, population, everything[np.newaxis])
    drawn = random.choice(everything, (samples, items))
    covered = [
        covers(row.interval, true_row.difference) for row in _rows(metric, population, drawn)
    ]
    mixed = _rows(metric, population, drawn, random.random(drawn.size) < 0.5)
    return np.mean(covered), np.mean([row.verdict in ("better", "worse") for row in mixed])


def table():
    lines = []
    for name in CASES:
        coverages, alarms = zip(*(measured(name, items, SAMPLES) for items in SIZES), strict=True)
        lines.append(
            [
                name,
                *(percent(rate, holds=rate >= LEAST_COVERAGE) for rate in coverages),
                *(percent(rate, holds=alarms_are_rare(rate, SAMPLES)) for rate in alarms),
            ]
        )
    headers = [f"{what}, {items}" for what in ("Coverage", "False alarms") for items in SIZES]
    return markdown(["Metric", *headers], lines)
