"""HELM: a folder for each scenario, with scores, texts and aggregates in separate files."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.values import (
    as_list,
    conversation,
    identifier,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "adapter_spec.model": "run",
    "scenario_spec": "task",
    "instance_id": "item",
    "train_trial_index": "repeat",
    "instance.input.text": "input",
    "request.prompt": "prompt",
    "instance.references": "expected",
    "result.completions": "output",
    "stats.name.name": "metric",
    "stats.mean": "score",
    "inference_runtime": "latency",
}
_KINDS = {
    # The files for HELM's web pages repeat the scores, and must not be read as further results.
    "display": ("instance_id", "train_trial_index", "predicted_text"),
    "scores": ("instance_id", "train_trial_index", "stats"),
    "display requests": ("instance_id", "train_trial_index", "request"),
    "spec": ("scenario_spec", "adapter_spec"),
    "texts": ("adapter_spec", "request_states"),
    "aggregates": ("name.name", "count"),
}
_BOOKKEEPING = re.compile(
    r"(num|finish_reason|training|inference)_.*|.*_annotator_success"
    r"|batch_size|prompt_truncated|max_prob|logprob|predicted_index"
)
_MATCH = re.compile(r"match|equiv|f1_score|accuracy")
_VARIANT = re.compile(r"@|prefix_")

_InstanceTrial = tuple[str, str]
"""An instance and a trial."""


def _kind(source: Source) -> str | None:
    return next((kind for kind, keys in _KINDS.items() if has_keys(source, *keys)), None)


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    folders = defaultdict(list)
    for source in sources:
        folders[folder(source)].append(source)
    runs = []
    for files in folders.values():
        scores = [source for source in files if _kind(source) == "scores"]
        if not scores:
            raise InputError(
                f"{files[0].name}: HELM's scores for each instance are not in this file. "
                "Load per_instance_stats.json with it."
            )
        # Companions cannot be told apart when several scenarios share a folder.
        companions = {_kind(source): source for source in files} if len(scores) == 1 else {}
        runs += [_run(source, companions) for source in scores]
    return runs


def _run(source: Source, companions: dict[str | None, Source]) -> Run:
    spec, state, aggregates = map(companions.get, ("spec", "texts", "aggregates"))
    builder = RunBuilder("helm", [source, *filter(None, (spec, state, aggregates))], _FIELDS)
    model, task = _identity(spec) if spec else (None, folder(source).rpartition("/")[2])
    texts = _texts(state) if state else {}
    entries = []
    for place, entry in source.records():
        with explain_errors(source, place):
            key = (identifier(entry["instance_id"]), text(entry["train_trial_index"]))
            entries.append((place, entry, key, _split(entry)))
    instances = {(key[0], text(e.get("perturbation")), split) for _, e, key, split in entries}
    splits = Counter(split for _, _, split in instances)
    chosen = "test" if "test" in splits else min(splits, key=lambda s: (s == "perturbed", s))
    # Each of a scenario's metric classes writes an entry of its own for an instance.
    attempts: defaultdict[_InstanceTrial, dict[str, float]] = defaultdict(dict)
    for place, entry, key, split in entries:
        if split != chosen:
            builder.count_left_out(source, place, f"{split!r}, and not in the {chosen} split")
            continue
        with explain_errors(source, place):
            attempts[key] |= _stats(entry)
        builder.count_used(source)
    names: set[str] = set()
    for key, stats in attempts.items():
        names |= _add(builder, stats, task=task, item=key[0], repeat=key[1], **texts.get(key, {}))
    if others := [counted(n, f"{s!r} instance") for s, n in sorted(splits.items()) if s != chosen]:
        words = f"Only HELM's {chosen} split is read, which leaves out"
        builder.note("other_splits", f"{words} {listed(others)}.")
    if aggregates:
        builder.stated += _stated_figures(aggregates, chosen)
    plain = {name for name in names if not _VARIANT.search(name)} or names
    return builder.build(model, defaults=set(filter(_MATCH.search, plain)) or plain)


def _identity(spec: Source) -> tuple[Any, str]:
    """The model, and the scenario with its arguments."""
    file = spec.json()
    with explain_errors(spec):
        arguments = (file["scenario_spec"].get("args") or {}).values()
        task = " ".join([file["name"].partition(":")[0], *map(text, arguments)])
        return file["adapter_spec"].get("model"), task


def _texts(state: Source) -> dict[_InstanceTrial, dict[str, Any]]:
    texts = {}
    with explain_errors(state):
        requests = as_list(state.json()["request_states"])
    for position, request in enumerate(requests, start=1):
        with explain_errors(state, f"request {position}"):
            instance, result = request["instance"], request.get("result") or {}
            if instance.get("perturbation"):
                continue
            # A request for one reference's likelihood echoes that reference, and is no answer.
            completions = [] if "reference_index" in request else as_list(result.get("completions"))
            output = text(completions[0]["text"]) if completions else ""
            meaning = (request.get("output_mapping") or {}).get(output.strip())
            right = [r for r in as_list(instance.get("references")) if "correct" in r["tags"]]
            failed = result.get("success") is False
            texts[identifier(instance["id"]), text(request["train_trial_index"])] = {
                "input": _question_text(instance["input"], "text"),
                "prompt": _question_text(request["request"], "prompt"),
                "expected": paragraphs(reference["output"]["text"] for reference in right),
                "output": f"{output.strip()}. {meaning}" if meaning else output,
                "error": (result.get("error") or "The request failed.") if failed else None,
            }
    return texts


def _question_text(fields: dict[str, Any], plain: str) -> Any:
    """Chat scenarios give messages, and leave the plain text blank."""
    return fields.get(plain) or conversation(fields.get("messages"))


def _split(entry: dict[str, Any]) -> str:
    names = [stat["name"] for stat in as_list(entry["stats"])]
    if entry.get("perturbation") or (names and all(name.get("perturbation") for name in names)):
        return "perturbed"
    return next((text(name["split"]) for name in names if name.get("split")), "test")


def _stats(entry: dict[str, Any]) -> dict[str, float]:
    return {
        identifier(stat["name"]["name"]): number(stat.get("mean"))
        for stat in entry["stats"]
        if entry.get("perturbation") or not stat["name"].get("perturbation")
    }


def _add(builder: RunBuilder, stats: dict[str, float], **columns: Any) -> set[str]:
    """Record one attempt, and return the names of its metrics."""
    record = builder.add(**columns)
    names = [name for name in stats if not _BOOKKEEPING.fullmatch(name)]
    for name in names:
        builder.score(record, Metric.named(name), math.nan if columns.get("error") else stats[name])
    if not columns.get("error"):
        tokens = stats.get("num_prompt_tokens", math.nan) + stats.get("num_output_tokens", math.nan)
        builder.add_resources(record, seconds=stats.get("inference_runtime"), tokens=tokens)
    return set(names)


def _stated_figures(aggregates: Source, split: str) -> list[StatedFigure]:
    figures = []
    for place, stat in aggregates.records():
        with explain_errors(aggregates, place):
            name = stat["name"]
            if name.get("split") == split and not (
                name.get("perturbation") or name.get("sub_split")
            ):
                figures.append(StatedFigure(text(name["name"]), number(stat.get("mean"))))
    return figures


HELM = harness("helm", lambda source: _kind(source) is not None, _read)
