"""Inspect logs: a zip with a member for each sample (.eval), or one JSON document."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.exchange import Exchange
from evalstats.readers.harnesses.inspect_scores import Epoch, add_scores
from evalstats.readers.harnesses.recognition import file_by_file, has_keys, located
from evalstats.readers.harnesses.values import (
    content,
    conversation,
    identifier,
    labels,
    listing,
    number,
    paragraphs,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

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
    with located(members[name]):
        if metadata := members.get(f"{prefix}metadata.json"):
            sample["metadata"] = metadata.json()
        # The pool also holds what scorers and other models were sent.
        pool = _sequence(f"{prefix}messages", members)
        ranges = sample.get("message_refs", [(0, len(pool))])
        sample["messages"] = [message for start, stop in ranges for message in pool[start:stop]]
        attachments = _sequence(f"{prefix}attachments", members)
        return sample | {
            key: _attached(sample.get(key), attachments) for key in ("input", "messages")
        }


def _sequence(path: str, members: Mapping[str, Source]) -> list[Any]:
    """A list that is stored in chunks, each named by the position at which it starts."""
    values: list[Any] = []
    while (member := members.get(f"{path}/{len(values)}.json")) and (chunk := member.json()):
        values += listing(chunk)
    return values


def _attached(value: Any, attachments: list[str]) -> Any:
    """The value with its texts in place of references to them. Images stay references."""
    if isinstance(value, dict):
        return {key: _attached(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_attached(inner, attachments) for inner in value]
    if isinstance(value, str) and (reference := _ATTACHMENT.fullmatch(value)):
        attachment = attachments[int(reference[1])]
        return value if attachment.startswith("data:") else attachment
    return value


def _read_json(source: Source, options: ReadOptions) -> list[Run]:
    log = source.json()
    samples = enumerate(listing(log.get("samples")), start=1)
    return [_run("inspect-json", source, log, ((f"sample {n}", sample) for n, sample in samples))]


def _run(
    format_name: str, source: Source, header: dict[str, Any], samples: Iterator[tuple[str, Any]]
) -> Run:
    builder, spec = RunBuilder(format_name, [source], _FIELDS), header["eval"]
    cluster = _cluster_field(header.get("results") or {})
    items: defaultdict[str, list[Epoch]] = defaultdict(list)
    for place, sample in samples:
        with located(source, place):
            items[identifier(sample["id"])].append(_epoch(builder, spec, sample, cluster))
        builder.used(source)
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
    for score in listing(results.get("scores")):
        stderr = (score.get("metrics") or {}).get("stderr") or {}
        if field := (stderr.get("params") or {}).get("cluster"):
            return field
    return None


def _epoch(
    builder: RunBuilder, spec: dict[str, Any], sample: dict[str, Any], cluster: str | None
) -> Epoch:
    error, target = sample.get("error"), sample.get("target")
    metadata = sample.get("metadata") or {}
    choices = listing((sample.get("output") or {}).get("choices"))
    messages = listing(sample.get("messages"))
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
        builder.spent(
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
