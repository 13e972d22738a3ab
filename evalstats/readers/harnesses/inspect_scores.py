"""Inspect's scores: grades, several values a scorer, and epochs."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.readers.harnesses.builder import RunBuilder, set_aside, undirected
from evalstats.readers.harnesses.inspect_epochs import Reducer, reducer_named
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import (
    identifier,
    listing,
    maybe_number,
    number,
)

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_COUNT = re.compile(r"^(num|n|total)_|(^|_)count$")
# IFEval's instruction-level figures are ratios of sums, and its aggregates have their own names.
_IFEVAL_RATIOS = {"inst_level_strict", "inst_level_loose"}
_IFEVAL_MEANS = {
    "prompt_strict_acc": "prompt_level_strict",
    "prompt_loose_acc": "prompt_level_loose",
}


@dataclass(frozen=True)
class Epoch:
    """One attempt at an item: its record, and each metric's value and explanation."""

    record: int
    number: float
    failed: bool
    values: dict[str, tuple[Any, Any]]


def add_scores(builder: RunBuilder, header: dict[str, Any], items: list[list[Epoch]]) -> None:
    """Score each item's epochs as the log's header says, and pass on its aggregates."""
    spec = header["eval"]
    reducers = _reducers(builder, spec.get("config") or {})
    for metric in _metrics(spec, items):
        _add_metric(builder, metric, items, reducers)
    builder.stated += _stated(header.get("results") or {}, list(reducers))


def _as_score(value: Any) -> float | None:
    return _GRADES[value] if isinstance(value, str) and value in _GRADES else maybe_number(value)


def _metrics(spec: dict[str, Any], items: list[list[Epoch]]) -> list[Metric]:
    values = defaultdict(list)
    for epochs in items:
        for epoch in epochs:
            for name, (value, _) in epoch.values.items():
                values[name].append(value)
    if not values:
        return [undirected(identifier(scorer["name"])) for scorer in listing(spec.get("scorers"))]
    # A scorer of several values that gives up on a sample leaves one NaN in place of them all.
    split = {name.rpartition("/")[0] for name in values}
    return [_metric(name, values[name]) for name in sorted(values.keys() - split)]


def _metric(name: str, values: list[Any]) -> Metric:
    key = name.rpartition("/")[2]
    scores = [_as_score(value) for value in values]
    only_words = None in scores and all(score is None or math.isnan(score) for score in scores)
    if only_words or key in _IFEVAL_RATIOS:
        return set_aside(undirected(name))
    if _COUNT.search(key):
        return replace(undirected(key, default=False, unbounded=True), name=name)
    if any(isinstance(value, str) and value in _GRADES for value in values):
        return Metric(name=name)  # C is correct, even from a scorer called "hallucination".
    return replace(Metric.named(key), name=name)


def _reducers(builder: RunBuilder, config: dict[str, Any]) -> dict[str, Reducer | None]:
    """The log's reducers, the main one first. The mean is None: comparisons take it themselves."""
    reducers: dict[str, Reducer | None] = {}
    for name in listing(config.get("epochs_reducer")):
        reducer = reducer_named(name, config.get("epochs") or 1)
        if reducer is None:
            words = f"The log combines epochs by its own rule, {name!r}, which is not used here."
            builder.note("epochs_reduced", words)
        else:
            reducers[name] = None if name == "mean" else reducer
    if (main := next(iter(reducers), "mean")) != "mean":
        words = f"As in the log, each item's epochs are combined by {main!r} and not averaged."
        builder.note("epochs_reduced", words)
    return reducers or {"mean": None}


def _add_metric(
    builder: RunBuilder,
    metric: Metric,
    items: list[list[Epoch]],
    reducers: dict[str, Reducer | None],
) -> None:
    scorer = metric.name.rpartition("/")[0]
    others = [
        (replace(metric, name=f"{metric.name} ({name})", default=False), reducer)
        for name, reducer in list((reducers | {"mean": None}).items())[1:]
    ]
    variants = [(metric, next(iter(reducers.values()))), *others]
    unreadable = 0
    for epochs in items:
        scores = []
        for epoch in sorted(epochs, key=lambda epoch: epoch.number):
            if epoch.failed:
                scores.append((epoch.record, math.nan, None))
            elif given := epoch.values.get(metric.name) or epoch.values.get(scorer):
                score = _as_score(given[0])
                unreadable += score is None
                scores.append((epoch.record, math.nan if score is None else score, given[1]))
        for variant, reducer in variants:
            for record, score, reason in _reduced(scores, reducer) if reducer else scores:
                builder.score(record, variant, score, reason)
    if unreadable and metric.item_mean:
        words = "that is neither a number nor a grade. Inspect counts a zero; here it is unscored."
        builder.note("errors", f"{counted(unreadable, 'attempt')} got a {metric.name} {words}")


def _reduced(
    scores: list[tuple[int, float, Any]], reducer: Reducer
) -> list[tuple[int, float, Any]]:
    """An item's one score, given to the epoch that scored most like it."""
    scored = [epoch for epoch in scores if not math.isnan(epoch[1])]
    if not scored:
        return scores[:1]
    reduced = reducer([score for _, score, _ in scored])
    record, _, reason = min(scored, key=lambda epoch: abs(epoch[1] - reduced))
    return [(record, reduced, reason)]


def _stated(results: dict[str, Any], reducers: list[str]) -> Iterator[Stated]:
    for score in listing(results.get("scores")):
        scorer, key, reducer = score.get("scorer"), score["name"], score.get("reducer")
        name = key if scorer in (None, key) else f"{scorer}/{key}"
        suffix = "" if reducer in (None, reducers[0]) else f" ({reducer})"
        for figure, entry in (score.get("metrics") or {}).items():
            if figure in ("accuracy", "mean"):
                yield Stated(name + suffix, number(entry["value"]), maybe_percent=True)
            elif figure in _IFEVAL_MEANS:
                yield Stated(f"{name}/{_IFEVAL_MEANS[figure]}{suffix}", number(entry["value"]))
    yield Stated("", number(results.get("total_samples")), "attempts")
