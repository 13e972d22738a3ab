"""Small synthetic runs, for the tests of everything that shows a comparison."""

import json

import numpy as np
import pandas as pd

from evalstats import Run, Settings
from evalstats.review import Choices, Review

HOSTILE = (
    "<img src=x onerror=alert(1)><b>bold</b> ![a](http://127.0.0.1:9/a.png) **$x^2$** :red[c]"
    " \x1b[31mred | [/bold]"
)
FORMULA = "=SUM(A1:A9)"


def table(tasks, *, output="answer"):
    """`tasks` maps each name to its items' scores."""
    return pd.DataFrame(
        {
            "task": task,
            "item": f"q{number}",
            "input": f"In {task}, what is question {number} asking about {7919 * number} things?",
            "output": f"{output} {number}",
            "score": score,
        }
        for task, scores in tasks.items()
        for number, score in enumerate(scores)
    )


def flips(*, fixed=0, broken=0, passing=0, failing=0):
    """Pass/fail scores of the baseline and of the candidate."""
    return (
        [0] * fixed + [1] * broken + [1] * passing + [0] * failing,
        [1] * fixed + [0] * broken + [1] * passing + [0] * failing,
    )


def tables(tasks):
    """`tasks` maps each name to both runs' scores."""
    return [
        table({task: pair[side] for task, pair in tasks.items()}, output=output)
        for side, output in enumerate(("old answer", "new answer"))
    ]


def many_rows(count, items=60):
    random = np.random.default_rng(count)
    tasks = {}
    for number in range(count):
        before = random.random(items) < 0.6
        after = np.where(random.random(items) < 0.4, random.random(items) < random.random(), before)
        name = f"mmlu_pro_plus_high_school_{'government_and_' * (number % 4)}politics_{number}"
        tasks[name] = (before * 1, after * 1)
    return tables(tasks)


def hostile_tables():
    frames = tables({HOSTILE: flips(broken=20, passing=20), FORMULA: flips(fixed=3, passing=20)})
    return [
        frame.assign(
            model=f"{HOSTILE} {side}",
            input=frame["input"] + HOSTILE,
            output=FORMULA + HOSTILE * side,
            expected=HOSTILE,
            reason=HOSTILE,
        )
        for side, frame in enumerate(frames)
    ]


def review_of(frames, settings=None, **fields):
    baseline, candidate = (
        Run.from_frame(frame, name) for frame, name in zip(frames, ("old", "new"), strict=True)
    )
    choices = Choices(settings=settings or Settings())
    return Review(baseline=baseline, candidate=candidate, choices=choices, **fields)


def written(folder, frames, names=("old", "new")):
    paths = [folder / f"{name}.csv" for name in names]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


def training_file(folder, texts):
    path = folder / "training.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def classifiers():
    """Two runs of labels. The second is right more often, and finds 26 frauds of 100, not 86."""
    runs = []
    for honest, fraud in ((760, 86), (890, 26)):
        counts = [honest, 900 - honest, fraud, 100 - fraud]
        true = np.repeat(["honest", "honest", "fraud", "fraud"], counts)
        predicted = np.repeat(["honest", "fraud", "fraud", "honest"], counts)
        items = [f"q{number}" for number in range(len(true))]
        runs.append(pd.DataFrame({"id": items, "label": true, "predicted": predicted}))
    return runs


def graded_runs(runs, tasks, name="run {}", task="task {}"):
    """Pass/fail runs of 40 items a task, from the best to the worst."""
    difficulty = np.random.default_rng(tasks).random((tasks, 40))
    return [
        Run.from_frame(
            table(
                {
                    task.format(n): (hardness < 0.9 - 0.1 * run) * 1
                    for n, hardness in enumerate(difficulty)
                }
            ),
            name.format(run),
        )
        for run in range(runs)
    ]
