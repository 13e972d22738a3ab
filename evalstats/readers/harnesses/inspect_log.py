"""Inspect logs: a zip with a member for each sample (.eval), or one JSON document."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import (
    Exchange,
    RunBuilder,
    StatedFigure,
    set_aside,
    undirected_metric,
)
from evalstats.readers.harnesses.format import explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import (
    as_list,
    content,
    conversation,
    identifier,
    labels,
    maybe_number,
    number,
    paragraphs,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

Reducer = Callable[[list[float]], float]
"""Takes an item's scored epochs, of which there is at least one."""

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_COUNT = re.compile(r"^(num|n|total)_|(^|_)count$")
# IFEval's instruction-level figures are ratios of sums, and its aggregates have their own names.
_IFEVAL_RATIOS = {"inst_level_strict", "inst_level_loose"}
_IFEVAL_MEANS = {
    "prompt_strict_acc": "prompt_level_strict",
    "prompt_loose_acc": "prompt_level_loose",
}

_FIELDS = {
    "eval.model": "run",
    "eval.task": "task",
    "id": "item",
    "epoch": "repeat",
    "input": "input",
    "messages": "prompt",
    "target": "expected",
    "output.choices": "output",
    "scores.value": "score",
    "scores.explanation": "reason",
    "error.message": "error",
    "total_time": "latency",
    "model_usage": "tokens",
}
# A log that was interrupted has only the header that it started with.
_HEADERS = ("header.json", "_journal/start.json")
_SAMPLE = re.compile(r"samples/.*_epoch_\d+(/sample)?\.json", re.DOTALL)
_ATTACHMENT = re.compile(r"attachment://(\d+)")


def reducer_named(name: str, epochs: int) -> Reducer | None:
    """The built-in reducer of this name, or None for any other."""
    if counted := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d+)", name):
        with_k = {"at_least": _at_least, "pass_at": _any_of_k, "pass_k": _all_of_k}
        return partial(with_k[counted[1]], int(counted[2]))
    plain: dict[str, Reducer] = {
        "mean": statistics.fmean,
        "median": statistics.median,
        "mode": statistics.mode,
        "max": max,
        "min": min,
        "majority": partial(_majority, epochs),
    }
    return plain.get(name)


def _passes(scores: list[float]) -> int:
    return sum(score >= 1 for score in scores)


def _at_least(k: int, scores: list[float]) -> float:
    return float(_passes(scores) >= k)


def _any_of_k(k: int, scores: list[float]) -> float:
    return 1 - _drawn_from(len(scores) - _passes(scores), k, len(scores))


def _all_of_k(k: int, scores: list[float]) -> float:
    return _drawn_from(_passes(scores), k, len(scores))


def _drawn_from(subset: int, k: int, total: int) -> float:
    """The chance that k epochs drawn without replacement all come from a subset."""
    return math.comb(subset, k) / math.comb(total, k) if k <= total else math.nan


def _majority(epochs: int, scores: list[float]) -> float:
    commonest = statistics.mode(scores)
    return commonest if 2 * scores.count(commonest) > epochs else math.nan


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
    builder.stated += _stated_figures(header.get("results") or {}, list(reducers))


def _as_score(value: Any) -> float | None:
    return _GRADES[value] if isinstance(value, str) and value in _GRADES else maybe_number(value)


def _metrics(spec: dict[str, Any], items: list[list[Epoch]]) -> list[Metric]:
    values = defaultdict(list)
    for epochs in items:
        for epoch in epochs:
            for name, (value, _) in epoch.values.items():
                values[name].append(value)
    if not values:
        return [
            undirected_metric(identifier(scorer["name"])) for scorer in as_list(spec.get("scorers"))
        ]
    # A scorer of several values that gives up on a sample leaves one NaN in place of them all.
    split = {name.rpartition("/")[0] for name in values}
    return [_metric(name, values[name]) for name in sorted(values.keys() - split)]


def _metric(name: str, values: list[Any]) -> Metric:
    key = name.rpartition("/")[2]
    scores = [_as_score(value) for value in values]
    only_words = None in scores and all(score is None or math.isnan(score) for score in scores)
    if only_words or key in _IFEVAL_RATIOS:
        return set_aside(undirected_metric(name))
    if _COUNT.search(key):
        return replace(undirected_metric(key, default=False, unbounded=True), name=name)
    if any(isinstance(value, str) and value in _GRADES for value in values):
        return Metric(name=name)  # C is correct, even from a scorer called "hallucination".
    return replace(Metric.named(key), name=name)


def _reducers(builder: RunBuilder, config: dict[str, Any]) -> dict[str, Reducer | None]:
    """The log's reducers, the main one first. The mean is None: comparisons take it themselves."""
    reducers: dict[str, Reducer | None] = {}
    for name in as_list(config.get("epochs_reducer")):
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
            for record, score, reason in _reduce_epochs(scores, reducer) if reducer else scores:
                builder.score(record, variant, score, reason)
    if unreadable and metric.item_mean:
        words = "that is neither a number nor a grade. Inspect counts a zero; here it is unscored."
        builder.note("errors", f"{counted(unreadable, 'attempt')} got a {metric.name} {words}")


def _reduce_epochs(
    scores: list[tuple[int, float, Any]], reducer: Reducer
) -> list[tuple[int, float, Any]]:
    """An item's one score, given to the epoch that scored most like it."""
    scored = [epoch for epoch in scores if not math.isnan(epoch[1])]
    if not scored:
        return scores[:1]
    reduced = reducer([score for _, score, _ in scored])
    record, _, reason = min(scored, key=lambda epoch: abs(epoch[1] - reduced))
    return [(record, reduced, reason)]


def _stated_figures(results: dict[str, Any], reducers: list[str]) -> Iterator[StatedFigure]:
    for score in as_list(results.get("scores")):
        scorer, key, reducer = score.get("scorer"), score["name"], score.get("reducer")
        name = key if scorer in (None, key) else f"{scorer}/{key}"
        suffix = "" if reducer in (None, reducers[0]) else f" ({reducer})"
        for figure, entry in (score.get("metrics") or {}).items():
            if figure in ("accuracy", "mean"):
                yield StatedFigure(name + suffix, number(entry["value"]), maybe_percent=True)
            elif figure in _IFEVAL_MEANS:
                yield StatedFigure(
                    f"{name}/{_IFEVAL_MEANS[figure]}{suffix}", number(entry["value"])
                )
    yield StatedFigure("", number(results.get("total_samples")), "attempts")


def _claims_archive(source: Source) -> bool:
    if not source.is_zip:
        return False
    members = source.parts
    return any(name in members and has_keys(members[name], "eval.task") for name in _HEADERS)


def _read_archive(source: Source, options: ReadOptions) -> list[Run]:
    members = source.parts
    header = next(members[name] for name in _HEADERS if name in members).json()
    samples = ((name, _sample(name, members)) for name in members if _SAMPLE.fullmatch(name))
    return [_run("inspect-eval", source, header, samples)]


def _sample(name: str, members: Mapping[str, Source]) -> Any:
    """A sample. The chunked layout keeps its metadata, messages and long texts in other members."""
    sample = members[name].json()
    if not name.endswith("/sample.json"):
        return sample
    prefix = name.removesuffix("sample.json")
    with explain_errors(members[name]):
        if metadata := members.get(f"{prefix}metadata.json"):
            sample["metadata"] = metadata.json()
        # The pool also holds what scorers and other models were sent.
        pool = _sequence(f"{prefix}messages", members)
        ranges = sample.get("message_refs", [(0, len(pool))])
        sample["messages"] = [message for start, stop in ranges for message in pool[start:stop]]
        attachments = _sequence(f"{prefix}attachments", members)
        return sample | {
            key: _with_attachments(sample.get(key), attachments) for key in ("input", "messages")
        }


def _sequence(path: str, members: Mapping[str, Source]) -> list[Any]:
    """A list that is stored in chunks, each named by the position at which it starts."""
    values: list[Any] = []
    while (member := members.get(f"{path}/{len(values)}.json")) and (chunk := member.json()):
        values += as_list(chunk)
    return values


def _with_attachments(value: Any, attachments: list[str]) -> Any:
    """The value with its texts in place of references to them. Images stay references."""
    if isinstance(value, dict):
        return {key: _with_attachments(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_attachments(inner, attachments) for inner in value]
    if isinstance(value, str) and (reference := _ATTACHMENT.fullmatch(value)):
        attachment = attachments[int(reference[1])]
        return value if attachment.startswith("data:") else attachment
    return value


def _read_json(source: Source, options: ReadOptions) -> list[Run]:
    log = source.json()
    samples = enumerate(as_list(log.get("samples")), start=1)
    return [_run("inspect-json", source, log, ((f"sample {n}", sample) for n, sample in samples))]


def _run(
    format_name: str, source: Source, header: dict[str, Any], samples: Iterator[tuple[str, Any]]
) -> Run:
    builder, spec = RunBuilder(format_name, [source], _FIELDS), header["eval"]
    cluster = _cluster_field(header.get("results") or {})
    items: defaultdict[str, list[Epoch]] = defaultdict(list)
    for place, sample in samples:
        with explain_errors(source, place):
            items[identifier(sample["id"])].append(_epoch(builder, spec, sample, cluster))
        builder.count_used(source)
    if not items:
        raise InputError(
            f"{source.name}: the log holds no samples. "
            "Leave it out, or run the eval again without --no-log-samples."
        )
    if (status := header.get("status", "started")) != "success":
        words = f"The eval did not finish (its status is {status!r}), so items may be missing."
        builder.note("unfinished", words)
    add_scores(builder, header, list(items.values()))
    builder.stamp(date=spec.get("created"), commit=(spec.get("revision") or {}).get("commit"))
    return builder.build(spec.get("model"))


def _cluster_field(results: dict[str, Any]) -> str | None:
    """The metadata that groups related items, as chosen with `stderr(cluster=...)`."""
    for score in as_list(results.get("scores")):
        stderr = (score.get("metrics") or {}).get("stderr") or {}
        if field := (stderr.get("params") or {}).get("cluster"):
            return field
    return None


def _epoch(
    builder: RunBuilder, spec: dict[str, Any], sample: dict[str, Any], cluster: str | None
) -> Epoch:
    error, target = sample.get("error"), sample.get("target")
    metadata = sample.get("metadata") or {}
    choices = as_list((sample.get("output") or {}).get("choices"))
    messages = as_list(sample.get("messages"))
    sent = list(takewhile(_is_sent, messages))
    exchange = Exchange.of(sent, messages[len(sent) :])
    record = builder.add(
        labels(metadata),
        cluster=metadata.get(cluster),
        task=spec["task"],
        item=sample["id"],
        repeat=sample.get("epoch"),
        input=conversation(sample.get("input"), instructions=False),
        prompt=conversation(sent),
        expected=paragraphs(target) if isinstance(target, list) else target,
        output=content(choices[0]["message"].get("content")) if choices else None,
        transcript=exchange,
        error=(error.get("message") or "The sample failed.") if error else None,
    )
    if not error:
        usage = (sample.get("model_usage") or {}).get(spec.get("model")) or {}
        builder.add_resources(
            record,
            seconds=sample.get("total_time"),
            dollars=usage.get("total_cost"),
            tokens=usage.get("total_tokens"),
            turns=exchange.turns,
            tool_calls=exchange.tool_calls,
        )
    values = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        parts = value.items() if isinstance(value, dict) else [(None, value)]
        for key, part in parts:
            values[f"{scorer}/{key}" if key else scorer] = (part, score.get("explanation"))
    return Epoch(record, number(sample.get("epoch")), bool(error), values)


def _is_sent(message: Any) -> bool:
    """Whether a message comes before the model's first reply. Few-shot replies do."""
    if not isinstance(message, dict) or "role" not in message:
        return False
    return message["role"] != "assistant" or message.get("source") == "input"


INSPECT_EVAL = file_by_file("inspect-eval", _claims_archive, _read_archive)
INSPECT_JSON = file_by_file(
    "inspect-json", lambda source: has_keys(source, "eval.task", "status"), _read_json
)
