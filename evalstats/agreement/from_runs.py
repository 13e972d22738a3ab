"""Ratings that runs already hold, and what runs can add to ratings from elsewhere."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.labels import canonical
from evalstats.model.ratings import Key, Ratings
from evalstats.model.run import Run
from evalstats.readers.unclear import suggestion

TEXTS = ("input", "expected", "output", "reason")


def ratings_from_repeats(runs: Sequence[Run], metric: str) -> Ratings:
    """Each repeat as a rater: does a run get the same score when it tries an item again?"""
    lines = pd.concat([attempts(run, [metric]) for run in runs], ignore_index=True)
    order = lines["repeat"].map(lambda repeat: (len(repeat), repeat))
    lines = lines.loc[order.sort_values(kind="stable").index]
    number = lines.groupby(["task", "item", "run"]).cumcount() + 1
    if number.max() < 2:
        raise InputError(f"No item has more than one {metric!r} score. Load runs with repeats.")
    lines = lines.assign(rater="repeat " + number.astype("str"), repeat="")
    return _ratings(lines, [f"repeat {n}" for n in range(1, number.max() + 1)], texts=TEXTS[:2])


def ratings_from_scorers(runs: Sequence[Run], metrics: Sequence[str]) -> Ratings:
    """Each metric as a rater: do the scorers give the same output the same score?"""
    lines = pd.concat([attempts(run, metrics) for run in runs], ignore_index=True)
    # Repeats without ids are told apart by their order.
    number = lines.groupby(["task", "item", "run", "repeat", "metric"]).cumcount()
    repeat = lines["repeat"].mask(number > 0, lines["repeat"] + "#" + (number + 1).astype("str"))
    return _ratings(lines.assign(rater=lines["metric"], repeat=repeat), metrics, texts=TEXTS[:3])


def with_runs(ratings: Ratings, runs: Sequence[Run]) -> Ratings:
    """Add what the runs know of each rated item: its task, question, output and judge's reason."""
    known: defaultdict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    for run in runs:
        if run.has_ids:
            lines = attempts(run, list(run.metrics))
            for line in lines[lines["item"].isin({k.item for k in ratings.keys})].to_dict(
                "records"
            ):
                known[run.name, line["item"]].append(line)
    keys, texts = [], []
    for key in ratings.keys:
        matches = [
            line
            for run in ([key.run] if key.run else [run.name for run in runs])
            for line in known[run, key.item]
            if key.task in ("", line["task"]) and key.repeat in ("", line["repeat"])
        ]
        keys.append(key._replace(task=key.task or _only(line["task"] for line in matches)))
        texts.append({name: _only(line[name] for line in matches) for name in TEXTS})
    added = ((name, tuple(text[name] for text in texts)) for name in TEXTS)
    new = tuple((name, cells) for name, cells in added if any(cells) and name not in ratings.cells)
    return replace(ratings, keys=tuple(keys), columns=ratings.columns + new)


def attempts(run: Run, metrics: Sequence[str]) -> pd.DataFrame:
    """A line for each score of these metrics, with its keys and texts. Every cell is text."""
    for metric in metrics:
        if metric not in run.metrics:
            raise InputError(
                f"{run.name} has no metric {metric!r}. " + suggestion(metric, run.metrics)
            )
    scores = run.scores[run.scores["metric"].isin(metrics)].reset_index(drop=True)
    records = run.records.assign(input=run.texts).take(scores["record"]).reset_index(drop=True)
    spelling = {score: str(canonical(score)) for score in scores["score"].dropna().unique()}
    lines = records.assign(
        run=run.name,
        metric=scores["metric"],
        score=scores["score"].map(spelling),
        reason=scores.get("reason"),
    )
    columns = ["task", "item", "run", "repeat", "metric", "score", *TEXTS]
    return lines.reindex(columns=columns).astype("str").fillna("")


def _ratings(lines: pd.DataFrame, raters: Sequence[str], *, texts: Sequence[str]) -> Ratings:
    """Pivot lines of scores into ratings, a column a rater, with the named texts beside them."""
    by = ["task", "item", "run", "repeat"]
    scores = lines.pivot(index=by, columns="rater", values="score").reindex(columns=raters)
    about = lines.groupby(by)[[name for name in texts if name not in raters]].first()
    table = scores.join(about.loc[:, (about != "").any()]).fillna("")
    return Ratings(
        keys=tuple(Key(*key) for key in table.index),
        columns=tuple((name, tuple(cells)) for name, cells in table.items()),
        raters=tuple(raters),
    )


def _only(values: Iterable[str]) -> str:
    """The value, when there is no doubt about it."""
    distinct = set(values) - {""}
    return distinct.pop() if len(distinct) == 1 else ""
