"""lm-evaluation-harness: a samples file for each task, and a results file beside them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, set_aside
from evalstats.readers.harnesses.lm_eval_results import (
    NO_FILTER,
    ReportedMetric,
    ResultsFile,
    TaskResults,
    default_names,
    implied_totals,
    measure_name,
    totals_run,
)
from evalstats.readers.harnesses.lm_eval_texts import corpus_pair, sample_texts
from evalstats.readers.harnesses.recognition import (
    FieldError,
    folder,
    harness,
    has_keys,
    located,
    timestamp,
)
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import categories, identifier, listing, maybe_number, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

WHOLE_PROMPTS_UP_TO = 200 * 1024**2
"""The size of a run's files past which its few-shot examples are not kept in memory."""

_FIELDS = {
    "file name": "task",
    "doc_id": "item",
    "doc": "input",
    "arguments": "prompt",
    "target": "expected",
    "resps": "output",
    "metrics": "metric",
    "doc_hash": "fingerprint",
}
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"} | {
    "doc_hash",
    "prompt_hash",
    "target_hash",
}


def _is_samples(source: Source) -> bool:
    return has_keys(source, "doc_id", "doc", "resps", "filtered_resps")


def _claims(source: Source) -> bool:
    return _is_samples(source) or any(
        has_keys(source, "results", *keys) for keys in (["n-samples"], ["versions", "config.model"])
    )


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    summaries = [ResultsFile.read(source) for source in sources if not _is_samples(source)]
    groups: defaultdict[tuple[ResultsFile | None, str, str], list[Source]] = defaultdict(list)
    for source in filter(_is_samples, sources):
        results = _companion(source, summaries)
        # Files with neither a results file nor a time in their name show no sign of being one run.
        origin = results.source.name if results else timestamp(source) or source.name
        groups[results, folder(source), origin].append(source)
    described, usual = {results for results, _, _ in groups}, implied_totals(summaries)
    return [
        *(_items_run(files, results) for (results, _, _), files in groups.items()),
        *(totals_run(results, options, usual) for results in summaries if results not in described),
    ]


def _companion(samples: Source, summaries: list[ResultsFile]) -> ResultsFile | None:
    """The results file written at the same moment, or else the only one that can be meant."""
    nearby = [results for results in summaries if folder(results.source) == folder(samples)]
    if moment := timestamp(samples):
        for results in (*nearby, *summaries):
            if timestamp(results.source) == moment:
                return results
        nearby = [results for results in nearby if not timestamp(results.source)]
    if len(nearby) == 1 and _task_name(samples, nearby[0]) in nearby[0].tasks:
        return nearby[0]
    return None


def _task_name(samples: Source, results: ResultsFile | None) -> str:
    name = re.sub(r"\.jsonl?$", "", PurePosixPath(samples.name).name)
    if moment := timestamp(samples):
        name = name[: name.index(moment)].removesuffix("_") or name
    if name.startswith("samples_"):
        return name.removeprefix("samples_")
    # Up to 0.4.2 the name is the model's arguments, with "__" for "=", then "_" and the task.
    known = [task for task in (results.tasks if results else ()) if name.endswith(f"_{task}")]
    if known:
        return max(known, key=len)
    if "__" in name or name.startswith("_"):
        return name.rpartition("__")[2].partition("_")[2] or name
    return name


def _items_run(files: list[Source], results: ResultsFile | None) -> Run:
    builder = RunBuilder("lm-eval", [*files, *([results.source] if results else [])], _FIELDS)
    whole_prompts = sum(source.size for source in files) <= WHOLE_PROMPTS_UP_TO
    if not whole_prompts:
        words = "The files are large, so only the end of each prompt is kept. Questions are whole."
        builder.note("prompts_shortened", words)
    unread = dict(results.tasks) if results else {}
    defaults: set[str] = set()
    for source in files:
        task = _task_name(source, results)
        reader = _TaskReader(builder, task, unread.pop(task, TaskResults()), whole_prompts)
        for place, sample in source.records():
            with located(source, place):
                reader.add(sample)
            builder.used(source)
        defaults |= reader.finish()
    if results:
        builder.stamp(date=results.date, revision=results.revision)
    if results and unread:
        builder.note(
            "missing_tasks",
            f"{results.source.name} lists {counted(len(unread), 'task')} whose samples file was "
            f"not loaded: {listed(sorted(unread))}.",
        )
    return builder.build(results and results.model, defaults=defaults)


class _TaskReader:
    """Reads one samples file, in which each item comes once for each filter."""

    def __init__(
        self, builder: RunBuilder, task: str, results: TaskResults, whole_prompts: bool
    ) -> None:
        self._builder = builder
        self._task = task
        self._results = results
        self._whole_prompts = whole_prompts
        self._metrics: dict[ReportedMetric, Metric] = {}
        self._numeric: dict[ReportedMetric, bool] = {}
        self._passes: defaultdict[str | None, dict[str, int]] = defaultdict(dict)
        self._records: dict[tuple[str, int], int] = {}

    def add(self, sample: dict[str, Any]) -> None:
        """Read one line."""
        item, label = identifier(sample["doc_id"]), sample.get("filter")
        earlier = self._passes[label].get(item, 0)
        self._passes[label][item] = earlier + 1
        # Before 0.4.7 filters had no label, and an item's second line is its second filter.
        filter_name, repeat = (text(label), earlier) if label else (self._nth_filter(earlier), 0)
        if (item, repeat) not in self._records:
            self._records[item, repeat] = self._builder.add(
                categories(sample["doc"]) if isinstance(sample["doc"], dict) else None,
                task=self._task,
                item=item,
                fingerprint=sample.get("doc_hash"),
                **sample_texts(sample, whole_prompt=self._whole_prompts),
                **corpus_pair(sample),
            )
        reason = None if filter_name == NO_FILTER else _extracted(sample["filtered_resps"])
        for name in _metric_names(sample):
            metric, score = self._scored((name, filter_name), sample[name])
            self._builder.score(self._records[item, repeat], metric, score, reason)

    def finish(self) -> set[str]:
        """Hand over the figures to check, and return the names of the task's default metrics."""
        averaged = [measure for measure, metric in self._metrics.items() if metric.item_mean]
        for measure, mean, _ in self._results.figures:
            if measure in averaged:
                self._builder.stated.append(Stated(measure_name(measure), mean, task=self._task))
        if averaged:
            name = measure_name(min(averaged))
            self._builder.stated.append(Stated(name, self._results.items, "items", self._task))
        return default_names(averaged)

    def _nth_filter(self, position: int) -> str:
        if position < len(self._results.filters):
            return self._results.filters[position]
        if position:
            self._builder.note(
                "unnamed_filters",
                "Items were scored under several filters, which this file does not name. "
                "They are numbered here; load the results file too for their names.",
            )
        return f"filter {position + 1}" if position else NO_FILTER

    def _scored(self, measure: ReportedMetric, value: Any) -> tuple[Metric, float]:
        """A corpus metric holds its ingredients, such as [gold, prediction], and no number."""
        if measure not in self._metrics:
            self._metrics[measure] = self._results.metric(measure)
        score = maybe_number(value)
        if score is None or not math.isnan(score):
            numeric = score is not None
            if self._numeric.setdefault(measure, numeric) != numeric:
                raise FieldError(f"{measure[0]!r} is a number for some items but not for others")
        if score is None and self._metrics[measure].item_mean:
            self._metrics[measure] = set_aside(self._metrics[measure])
        return self._metrics[measure], math.nan if score is None else score


def _metric_names(sample: dict[str, Any]) -> list[str]:
    if "metrics" in sample:
        return list(dict.fromkeys(map(identifier, listing(sample["metrics"]))))
    return [name for name in sample if name not in _NOT_METRICS]


def _extracted(responses: Any) -> str | None:
    """What a filter took from the output, which is often why a right answer scored nothing."""
    answer = responses[0] if isinstance(responses, list) and responses else None
    return f"Answer extracted: {answer[:200]}" if isinstance(answer, str) else None


LM_EVAL = harness("lm-eval", _claims, _read)
