"""lighteval: a Parquet file of details for each task, and a results file written with them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.grids.parquet import is_parquet, open_parquet, read_arrow
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure, set_aside
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys, timestamp
from evalstats.readers.harnesses.values import (
    as_list,
    conversation,
    identifier,
    maybe_number,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "doc.task_name": "task",
    "doc.id": "item",
    "doc.query": "input",
    "model_response.input": "prompt",
    "doc.choices": "expected",
    "doc.gold_index": "expected",
    "model_response.text": "output",
    "model_response.logprobs": "output",
    "metric": "score",
}
"""Only these are loaded: tokens, logits and few-shot examples are most of a file."""
_BATCH = 1_000
_PERPLEXITIES = {"perplexity", "ppl", "word_perplexity", "byte_perplexity", "bits_per_byte"}


class _Items:
    """Numbers the documents that share an id, since ids start again in each split of a task.

    lighteval shuffles with a fixed seed and then takes the first documents, so two runs meet them
    in the same order, whatever their prompts and their `--max-samples`.
    """

    def __init__(self) -> None:
        self._documents: defaultdict[tuple[str, str], list[int]] = defaultdict(list)

    def of(self, doc: dict[str, Any]) -> str:
        """The document's item."""
        item, question = identifier(doc["id"]), hash(text([doc.get("query"), doc.get("choices")]))
        if question not in (questions := self._documents[doc["task_name"], item]):
            questions.append(question)
        position = questions.index(question)
        return f"{item} ({position + 1})" if position else item


def _is_results(source: Source) -> bool:
    return has_keys(source, "config_general", "results")


def _claims(source: Source) -> bool:
    if not is_parquet(source):
        return _is_results(source)
    with explain_errors(source), open_parquet(source) as file:
        return {"doc", "metric", "model_response"} <= set(file.schema_arrow.names)


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    groups = defaultdict(list)
    for source in sorted(sources, key=_is_results):
        groups[timestamp(source) or folder(source)].append(source)
    return [_run(files) for files in groups.values()]


def _run(files: list[Source]) -> Run:
    if _is_results(files[0]):
        raise InputError(
            f"{files[0].name}: it holds only lighteval's averages. "
            "Run lighteval with --save-details and load the details files too."
        )
    builder = RunBuilder("lighteval", files, _FIELDS)
    model = None
    directions: dict[str, bool] = {}
    if _is_results(files[-1]):
        with explain_errors(files[-1]):
            results = files[-1].json()
            model, directions = results["config_general"].get("model_name"), _directions(results)
            builder.stated += [
                StatedFigure(name, number(value), task=task)
                for task, figures in results["results"].items()
                for name, value in figures.items()
            ]
    items = _Items()
    for source in files:
        if not _is_results(source):
            for position, row in enumerate(_rows(source), start=1):
                with explain_errors(source, f"row {position}"):
                    _add(builder, row, items.of(row["doc"]), directions)
                builder.count_used(source)
    return builder.build(model)


def _directions(results: dict[str, Any]) -> dict[str, bool]:
    directions: dict[str, Any] = {}
    for task in (results.get("config_tasks") or {}).values():
        for metric in as_list(task.get("metrics")):
            way = metric.get("higher_is_better")
            directions |= way if isinstance(way, dict) else {text(metric["metric_name"]): way}
    return {name: way for name, way in directions.items() if isinstance(way, bool)}


def _rows(source: Source) -> Iterator[dict[str, Any]]:
    with explain_errors(source):
        for batch in read_arrow(source, list(_FIELDS)).to_batches(_BATCH):
            yield from batch.to_pylist()


def _add(builder: RunBuilder, row: dict[str, Any], item: str, directions: dict[str, bool]) -> None:
    doc, response = row["doc"], row.get("model_response") or {}
    choices, gold = as_list(doc.get("choices")), doc.get("gold_index")
    right = gold if isinstance(gold, list) else [gold]
    output = next(iter(as_list(response.get("text"))), None)
    if not output and len(choices) > 1 and (likelihoods := as_list(response.get("logprobs"))):
        output = text(max(zip(likelihoods, choices, strict=False), key=lambda p: p[0])[1]).strip()
    record = builder.add(
        task=doc["task_name"],
        item=item,
        input=doc.get("query"),
        prompt=conversation(response.get("input")),
        expected=paragraphs(text(c).strip() for n, c in enumerate(choices) if n in right),
        output=output,
    )
    # A document that is both generated from and scored by likelihood has a row for each, with
    # nulls for the other row's metrics.
    for name, value in row["metric"].items():
        if value is None:
            continue
        known = {"higher_is_better": directions[name]} if name in directions else {}
        metric, score = Metric.named(name, **known), maybe_number(value)
        if score is None or name in _PERPLEXITIES:
            metric, score = set_aside(metric), math.nan
        builder.score(record, metric, score)


LIGHTEVAL = harness("lighteval", _claims, _read)
