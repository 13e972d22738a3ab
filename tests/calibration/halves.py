"""Random halves of real runs, arranged so that the true change is known."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from evalstats import Run, Settings, compare
from tests.calibration.rows import LEAST_COVERAGE
from tests.calibration.simulate import CLAIMS, alarms_are_rare, covers, markdown, percent, seeded
from tests.conftest import ROOT

FOLDER = Path(os.environ.get("EVALSTATS_REAL_DATA", ROOT.parent / "shared" / "real"))
FILE = FOLDER / "table" / "livebench_13012025.parquet"


def load():
    """LiveBench's scores, a line a question and a column a model, for the models that tried all."""
    lines = pd.read_parquet(FILE).rename(columns={"question_id": "item"})
    scores = lines.groupby(["task", "item", "model"])["score"].mean().unstack()
    usual = scores[scores.count(axis="columns") >= 40]  # A few questions reached few models.
    return usual.dropna(axis="columns")


def _half(rng, scores):
    """A mask of half of each task's questions."""
    order = pd.Series(rng.random(len(scores)), index=scores.index)
    return order.groupby("task").rank(pct=True) <= 0.5


def one_model(rng, first, _):
    half = _half(rng, first)
    return first[half], first[~half], None


def traded(rng, first, second):
    half = _half(rng, first)
    return first.mask(half, second), second.mask(half, first), None


def sampled(rng, first, second):
    """Drawn with replacement, since half of a finite set is closer to the whole than a sample."""
    both = pd.DataFrame({"first": first, "second": second})
    drawn = both.groupby("task").sample(frac=0.5, replace=True, random_state=rng)
    drawn.index = pd.MultiIndex.from_arrays(
        [drawn.index.get_level_values("task"), range(len(drawn))], names=["task", "item"]
    )
    return drawn["first"], drawn["second"], (second - first).groupby("task").mean()


SPLITS = {
    "One model's questions, split in two (unpaired, no change)": one_model,
    "Two models trade scores on half the questions (paired, no change)": traded,
    "Two models on half as many questions (paired, the change on all)": sampled,
}


def measure(scores, split, samples):
    """The coverage of rows, of their bootstraps and of the overall row, and the false alarms."""
    rng, settings = seeded(split.__name__), Settings(margin=0, resamples=2000)
    rows, bootstraps, overall, alarms = [], [], [], []
    for _ in range(samples):
        models = rng.choice(scores.columns, 2, replace=False)
        *sides, truth = split(rng, *(scores[model] for model in models))
        result = compare(
            *(Run.from_frame(side.reset_index(name="score")) for side in sides), settings
        )
        for row in result.rows:
            if row.interval:
                rows.append(covers(row.interval, 0 if truth is None else truth[row.task]))
                bootstraps.append(covers(row.bootstrap, 0 if truth is None else truth[row.task]))
        overall.append(covers(result.overall.interval, 0 if truth is None else 100 * truth.mean()))
        alarms.append(result.verdict in CLAIMS if truth is None else np.nan)
    return [np.mean(values) for values in (rows, bootstraps, overall, alarms)]


def table(samples=100):
    scores, cells = load(), []
    for name, split in SPLITS.items():
        rows, bootstraps, overall, alarms = measure(scores, split, samples)
        cells.append(
            [
                name,
                percent(rows, holds=rows >= LEAST_COVERAGE),
                percent(bootstraps),
                percent(overall, holds=overall >= LEAST_COVERAGE),
                percent(alarms, holds=alarms_are_rare(alarms, samples)),
            ]
        )
    headers = ["Halves", "Rows cover", "Bootstrap covers", "Overall covers", "False alarms"]
    tasks = scores.index.get_level_values("task").nunique()
    size = f"{scores.shape[1]} models, {tasks} tasks and {len(scores):,} questions"
    return f"{size}; {samples} samples a line.\n\n{markdown(headers, cells)}"
