"""Synthetic pairs of runs, of every shape and design."""

import numpy as np
import pandas as pd

from tests.analysis.support import strangers, table

SHAPES = {
    "pass/fail": lambda quality: (quality > 0).astype(float),
    "thirds": lambda quality: (quality + 1.5).round().clip(0, 3) / 3,
    "stars": lambda quality: (quality + 3).round().clip(2, 5),
    "share": lambda quality: 1 / (1 + np.exp(-quality)),
    "constant": np.ones_like,
}


def random_task(rng, name, *, gaps):
    items, shape = rng.choice([1, 2, 5, 12, 40, 150]), SHAPES[rng.choice([*SHAPES])]
    ease = rng.normal(size=(items, 1))
    columns = {"task": name, "cluster": rng.integers(9, size=items) if rng.random() < 0.3 else None}
    sides = []
    for _ in range(2):
        scores = shape(ease + rng.normal(rng.normal(0, 0.5), 0.5, (items, rng.choice([1, 1, 3]))))
        if gaps:
            scores[1:][rng.random(scores[1:].shape) < rng.choice([0, 0.2])] = np.nan
        sides.append(table(scores.tolist(), **columns))
    if items > 2 and rng.random() < 0.25:
        sides[1] = strangers(sides[1])
    elif gaps and items > 2 and rng.random() < 0.3:
        sides[1] = sides[1][sides[1]["item"] != "q1"]
    return sides


def random_runs(seed, *, gaps=True):
    """Up to four tasks, of any shape and design."""
    rng = np.random.default_rng(seed)
    pairs = [random_task(rng, name, gaps=gaps) for name in "abcd"[: rng.integers(1, 5)]]
    return [pd.concat(side) for side in zip(*pairs, strict=True)]
