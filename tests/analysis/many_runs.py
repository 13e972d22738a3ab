"""Synthetic runs on the same items."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from evalstats import Run


def frame_of(scores, **columns):
    """`scores` is one task's, or maps each task's name to its own."""
    tasks = scores if isinstance(scores, dict) else {"all": scores}
    parts = [
        pd.DataFrame({"task": task, "item": [f"q{n}" for n in range(len(values))], "score": values})
        for task, values in tasks.items()
    ]
    return pd.concat(parts, ignore_index=True).assign(**columns)


def run_of(name, scores, **columns):
    return Run.from_frame(frame_of(scores, **columns), name)


def priced(name, scores, cost):
    """With a cost for each item, whose mean is `cost`."""
    quality = frame_of(scores, metric="score")
    costs = quality.assign(metric="cost_usd", score=cost * np.linspace(0.5, 1.5, len(quality)))
    return Run.from_frame(pd.concat([quality, costs]), name)


def passes(rng, rates, items, *, redrawn=0.2):
    """Runs by items. Items keep their difficulty, but a share is drawn afresh in each run."""
    fresh = rng.random((len(rates), items))
    draws = np.where(rng.random(fresh.shape) < redrawn, fresh, rng.random(items))
    return (draws < np.asarray(rates)[:, None]).astype(float)


def night(number):
    return str(date(2025, 12, 10) + timedelta(days=number))


def nightly(scores):
    """A run for each line of a matrix, or of each task's matrix."""
    tasks = scores if isinstance(scores, dict) else {"all": scores}
    count = len(next(iter(tasks.values())))
    return [run_of(night(n), {task: rows[n] for task, rows in tasks.items()}) for n in range(count)]


def codes(result):
    return {note.code for note in result.notes}


def note(result, code):
    return " ".join(note.text for note in result.notes if note.code == code)


def nights(folder, rates=(0.8,) * 6 + (0.5,) * 3, **columns):
    """A file for each night of one model, whose eval has two tasks and gains an item."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{night(n)}.csv" for n in range(len(rates))]
    scores = passes(np.random.default_rng(0), rates, 301)
    for number, (path, run_scores) in enumerate(zip(paths, scores, strict=True)):
        tasks = {"a": run_scores[:150], "b": run_scores[150 : 300 + (number > 1)]}
        frame_of(tasks, **{"model": "bot"} | columns).to_csv(path, index=False)
    return paths
