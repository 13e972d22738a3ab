"""lm-evaluation-harness: a samples file for each task, and a results file beside them."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Self

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure, set_aside
from evalstats.readers.harnesses.format import (
    FieldError,
    explain_errors,
    folder,
    harness,
    has_keys,
    timestamp,
)
from evalstats.readers.harnesses.values import (
    as_list,
    categories,
    identifier,
    maybe_number,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

NO_FILTER = "none"

ReportedMetric = tuple[str, str]
"""A metric, and the filter through which the output passed before it was scored."""

_PERPLEXITIES = {"perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte"}
_NO_MEANS = {"median", "perplexity", "weighted_perplexity", "bits_per_byte", "bypass"} | {
    "f1",
    "matthews_corrcoef",
    "bleu",
    "chrf",
    "chrf++",
    "brier_score",
    "ter",
}
_PASS_FAIL = re.compile(
    r"acc|acc_norm|exact_match|em|(prompt_level|bleu|rouge).*_acc|pass(@|_at_)1"
)
# Where a task has the first metric, those that match the pattern say nearly the same thing.
_VARIANTS = {
    "acc": re.compile(r"acc_(norm|bytes|mutual_info)"),
    "bleu_acc": re.compile(r"(bleu|rouge.)_(max|diff)|rouge[12]_acc"),
    "prompt_level_strict_acc": re.compile(r"prompt_level_loose_acc"),
}

# Every task names its document's fields in its own way. These are the usual names, best first.
_CONTEXTS = ("passage", "context", "article", "story", "body", "premise", "sentence1", "question1")
_QUESTIONS = (
    *("question", "query", "problem", "question_stem", "hypothesis", "sentence2", "question2"),
    *("goal", "sentence", "input", "inputs", "instruction", "prompt", "text"),
)
_PROMPT_END = 300
_OF_TEXTS = {"bleu", "chrf", "chrf++", "ter"}
_OF_LABELS = re.compile(r"(.*_)?(f1|mcc)(_.*)?")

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


@dataclass(frozen=True)
class TaskResults:
    """What a results file says about one task. The default knows nothing."""

    figures: tuple[tuple[ReportedMetric, float, float], ...] = ()
    """Each measure with its aggregate and its standard error."""
    items: float = math.nan
    filters: tuple[str, ...] = ()
    directions: tuple[tuple[str, bool], ...] = ()
    no_means: frozenset[str] = frozenset()

    @property
    def implied_items(self) -> int | None:
        """Early files give no count, but a pass rate p with error s has p(1 − p) ÷ s² + 1 items."""
        for _, rate, error in self.figures:
            if 0 < rate < 1 and error > 1e-5:
                count = rate * (1 - rate) / error**2 + 1
                if all(math.isclose(figure, round(figure)) for figure in (count, rate * count)):
                    return round(count)
        return None

    def metric(self, measure: ReportedMetric) -> Metric:
        """Describe a measure. A filter's name says nothing about direction."""
        name = measure[0]
        way = dict(self.directions).get(name)
        stated = {} if way is None else {"higher_is_better": way}
        metric = replace(Metric.named(name, **stated), name=measure_name(measure))
        return set_aside(metric) if name in self.no_means | _PERPLEXITIES else metric


@dataclass(frozen=True, eq=False)
class ResultsFile:
    """One results file."""

    source: Source
    model: str
    tasks: dict[str, TaskResults]
    """Without the groups, which only sum up other tasks."""
    date: Any
    revision: str
    """Of the model. The file's `git_hash` is usually the harness's own."""

    @classmethod
    def read(cls, source: Source) -> Self:
        """Parse the file."""
        file, tasks = source.json(), {}
        with explain_errors(source):
            groups = {name for name, parts in (file.get("group_subtasks") or {}).items() if parts}
            groups |= set(file.get("groups") or ()) - set(file.get("configs") or ())
            for task in file["results"]:
                if task not in groups:
                    with explain_errors(source, f"task {task!r}"):
                        tasks[task] = _task_results(file, task)
            arguments = text((file.get("config") or {}).get("model_args"))
            named = re.search(r"\b(?:pretrained|model)=([^,]+)", arguments)
            model = text(file.get("model_name") or (named and named[1]))
            revision = re.search(r"\brevision=([^,]+)", arguments)
            return cls(source, model, tasks, file.get("date"), revision[1] if revision else "")


def measure_name(measure: ReportedMetric) -> str:
    """The name that the harness gives, without the filter that does nothing."""
    return measure[0] if measure[1] == NO_FILTER else ",".join(measure)


def default_names(measures: Collection[ReportedMetric]) -> set[str]:
    """The few of one task's measures to compare: one filter, and no near copies of a metric.

    The choice goes by name alone, so that two runs agree on it whatever files came with them.
    """
    filters = {name for _, name in measures}
    chosen = NO_FILTER if NO_FILTER in filters else min(filters, default=NO_FILTER)
    names = {name for name, filter_name in measures if filter_name == chosen}
    variants = [pattern for name, pattern in _VARIANTS.items() if name in names]
    return {
        measure_name((name, chosen))
        for name in names
        if not any(pattern.fullmatch(name) for pattern in variants)
    }


def implied_totals(files: Collection[ResultsFile]) -> dict[str, int]:
    """Each task's number of items, where the files that imply one agree.

    A run that passed nothing or everything implies none, and takes it from its companions.
    """
    implied: defaultdict[str, set[int]] = defaultdict(set)
    for file in files:
        for name, task in file.tasks.items():
            if count := task.implied_items:
                implied[name].add(count)
    return {name: counts.pop() for name, counts in implied.items() if len(counts) == 1}


def totals_run(results: ResultsFile, options: ReadOptions, usual: Mapping[str, int]) -> Run:
    """What a results file alone gives: counts for pass rates, and means with standard errors."""
    source = results.source
    fields = {"results": "passed", "n-samples.effective": "total", "model_name": "run"}
    builder = RunBuilder("lm-eval", [source], fields)
    builder.stamp(date=results.date, revision=results.revision)
    defaults: set[str] = set()
    graded: set[str] = set()
    for name, total in _totals(results, options, usual, builder).items():
        task, counts, means = results.tasks[name], {}, {}
        for measure, mean, error in task.figures:
            if (count := _passes(measure[0], mean, error, total)) is not None:
                counts[measure] = count
            elif error > 0 and task.metric(measure).item_mean:
                means[measure] = mean, error
            else:
                graded.add(measure_name(measure))
                place = f"{name}, {measure_name(measure)}"
                builder.count_left_out(source, place, "not a pass rate")
        builder.count_used(source, len(counts) + len(means))
        defaults |= default_names(counts or means)  # Perplexities only support a pass rate.
        for measure, figures in means.items():
            builder.mean(name, task.metric(measure), *figures)
        passes = [(task.metric(measure), count) for measure, count in counts.items()]
        if passes:
            builder.stand_ins(name, total, passes)
    remedy = "Run lm-eval with --log_samples and load the samples files too"
    if not builder.count:
        raise InputError(
            f"{source.name}: it holds averages, but no pass rates or errors. {remedy}."
        )
    builder.note(
        "totals_only",
        f"Only totals were read, so items can be neither paired nor shown. {remedy}: "
        "pairing detects smaller changes, and shows which examples broke.",
    )
    if graded:
        words = "A mean without a standard error cannot be tested, which leaves out"
        builder.note("needs_items", f"{words} {listed(sorted(graded))}.")
    return builder.build(results.model, defaults=defaults, has_ids=False, layout="totals")


def _task_results(file: dict[str, Any], task: str) -> TaskResults:
    values, config = file["results"][task], (file.get("configs") or {}).get(task, {})
    figures = []
    for key, value in values.items():
        name, comma, filter_name = key.partition(",")
        # Before filters existed, a metric's key had no comma but did have a standard error.
        error_key = f"{name}_stderr{comma}{filter_name}"
        if (comma or error_key in values) and not name.endswith("_stderr"):
            mean, error = (maybe_number(figure) for figure in (value, values.get(error_key)))
            if mean is not None:
                measure = (name, filter_name or NO_FILTER)
                figures.append((measure, mean, math.nan if error is None else error))
    described = config.get("metric_list") or []
    directions = {text(entry["metric"]): entry.get("higher_is_better") for entry in described}
    directions |= (file.get("higher_is_better") or {}).get(task) or {}
    counts = (file.get("n-samples") or {}).get(task, {})
    return TaskResults(
        figures=tuple(figures),
        items=number(counts.get("effective", values.get("samples"))),
        filters=tuple(text(entry["name"]) for entry in config.get("filter_list") or []),
        directions=tuple((name, way) for name, way in directions.items() if isinstance(way, bool)),
        no_means=frozenset(
            text(entry["metric"])
            for entry in described
            if text(entry.get("aggregation")) in _NO_MEANS
        ),
    )


def _totals(
    results: ResultsFile, options: ReadOptions, usual: Mapping[str, int], builder: RunBuilder
) -> dict[str, int]:
    """The number of items of each task for which it is stated, given or implied."""
    totals = {}
    for name, task in results.tasks.items():
        stated = int(task.items) if task.items >= 1 else None
        if total := stated or options.total or task.implied_items or usual.get(name):
            totals[name] = total
    if unknown := [name for name in results.tasks if name not in totals]:
        problem = f"{results.source.name}: it does not say how many items {listed(unknown)} has."
        if not totals:
            raise InputError(
                f"{problem} Give the total number of items, or load the samples files too."
            )
        builder.note("missing_tasks", f"{problem} That is left out.")
    return totals


def _passes(name: str, mean: float, error: float, total: int) -> int | None:
    """How many items passed, or None when the mean is not known to be a pass rate.

    Only scores of 0 and 1 have a standard error as large as that of a proportion.
    """
    if not 0 <= mean <= 1 or abs(mean * total - round(mean * total)) > 1e-3:
        return None
    if math.isnan(error) or total == 1 or mean in (0, 1):
        pass_fail = bool(_PASS_FAIL.fullmatch(name))
    else:
        pass_fail = math.isclose(error, math.sqrt(mean * (1 - mean) / (total - 1)), rel_tol=1e-6)
    return round(mean * total) if pass_fail else None


def sample_texts(sample: dict[str, Any], *, whole_prompt: bool) -> dict[str, str]:
    """A record's text columns. Unless `whole_prompt`, the few-shot examples are dropped."""
    requests = _requests(sample.get("arguments") or [])
    prompt = _prompt(requests[0][0]) if requests else ""
    question = _question(sample["doc"], prompt)
    if question and not whole_prompt and len(prompt) > _PROMPT_END:
        prompt = "… " + prompt[-_PROMPT_END:]
    expected = text(sample.get("target")).strip()
    replies = [_first(responses) for responses in sample["resps"]]
    if len(replies) > 1 and all(isinstance(reply, list) for reply in replies):
        options = _options(requests, sample["doc"], len(replies))
        likelihoods = [number(reply[0]) for reply in replies[: len(options)]]
        output = options[likelihoods.index(max(likelihoods))]
        expected = _right_option(sample, options, output)
    else:
        output = paragraphs(reply for reply in replies if _is_words(reply, requests))
    return {"input": question, "prompt": prompt, "expected": expected, "output": output}


def corpus_pair(sample: dict[str, Any]) -> dict[str, Any]:
    """The `reference` and `prediction` that a corpus metric is computed from, if there is one.

    The harness stores them in that order: texts after the filter, or labels, which for multiple
    choice are the options' positions. Several references stay a list. Pairs of any other shape
    are a task's own, and some of those have the prediction first.
    """
    for name, pair in sample.items():
        if not isinstance(pair, list) or len(pair) != 2:
            continue
        if name in _OF_TEXTS:
            texts = [
                side[0] if isinstance(side, list) and len(side) == 1 else side for side in pair
            ]
            return {"reference": texts[0], "prediction": texts[1]}
        if _OF_LABELS.fullmatch(name) and all(isinstance(label, int | str) for label in pair):
            return {"reference": pair[0], "prediction": pair[1]}
    return {}


def _requests(arguments: Any) -> list[list[Any]]:
    """Each request's context, then its continuation or its generation settings."""
    if isinstance(arguments, dict):
        return [list(request.values()) for request in arguments.values()]
    # The earliest files hold the first request alone.
    return [arguments] if arguments and isinstance(arguments[0], str) else arguments


def _first(values: Any) -> Any:
    return values[0] if isinstance(values, list) and values else values


def _prompt(context: Any) -> str:
    """Chat models' prompts are a list that holds the messages as one piece of JSON text."""
    return text(_first(context))


def _is_words(reply: Any, requests: list[list[Any]]) -> bool:
    """A request without settings asks for a text's likelihood, which is written as text too."""
    return isinstance(reply, str) and not (requests and len(requests[0]) == 1)


def _question(doc: Any, prompt: str) -> str:
    if not isinstance(doc, dict):
        return text(doc)
    fields = {name: value for name, value in doc.items() if value and isinstance(value, str)}
    named = {name.lower(): value for name, value in fields.items()} | fields
    context, question = (
        next((named[name] for name in names if name in named), "")
        for names in (_CONTEXTS, _QUESTIONS)
    )
    if question:
        return question if context in question else paragraphs([context, question])
    return max((value for value in fields.values() if value in prompt), key=len, default="")


def _options(requests: list[list[Any]], doc: Any, count: int) -> list[str]:
    if len(requests) != count:
        choices = doc.get("choices") if isinstance(doc, dict) else None
        if isinstance(choices, list) and len(choices) == count:
            return [text(choice) for choice in choices]
        return [f"Option {position + 1}" for position in range(count)]
    # Mutual information asks for each option again, without the question.
    asked = [request for request in requests if request[0]] or requests
    continuations = [text(request[1]).strip() for request in asked]
    if len(set(continuations)) > 1:
        return continuations
    # Winograd tasks vary the end of the context, and keep the continuation.
    contexts = [_prompt(request[0]) for request in asked]
    start = os.path.commonprefix(contexts).rfind(" ") + 1  # noqa: RUF071 (these are not paths)
    return [f"{context[start:]} {continuations[0]}" for context in contexts]


def _right_option(sample: dict[str, Any], options: list[str], chosen: str) -> str:
    """A target is the right option's text or its position, and since 0.4.3 both are strings."""
    target = sample.get("target")
    written = text(target).strip()
    if isinstance(target, str) and not isinstance(sample.get("arguments"), dict):
        return written
    if isinstance(target, str) and written in options:
        return chosen if sample.get("acc") == 1 else written
    return {str(position): option for position, option in enumerate(options)}.get(written, written)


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
            with explain_errors(source, place):
                reader.add(sample)
            builder.count_used(source)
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
        reason = None if filter_name == NO_FILTER else _filter_output(sample["filtered_resps"])
        for name in _metric_names(sample):
            metric, score = self._metric_and_score((name, filter_name), sample[name])
            self._builder.score(self._records[item, repeat], metric, score, reason)

    def finish(self) -> set[str]:
        """Hand over the figures to check, and return the names of the task's default metrics."""
        averaged = [measure for measure, metric in self._metrics.items() if metric.item_mean]
        for measure, mean, _ in self._results.figures:
            if measure in averaged:
                self._builder.stated.append(
                    StatedFigure(measure_name(measure), mean, task=self._task)
                )
        if averaged:
            name = measure_name(min(averaged))
            self._builder.stated.append(
                StatedFigure(name, self._results.items, "items", self._task)
            )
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

    def _metric_and_score(self, measure: ReportedMetric, value: Any) -> tuple[Metric, float]:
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
        return list(dict.fromkeys(map(identifier, as_list(sample["metrics"]))))
    return [name for name in sample if name not in _NOT_METRICS]


def _filter_output(responses: Any) -> str | None:
    """What a filter took from the output, which is often why a right answer scored nothing."""
    answer = responses[0] if isinstance(responses, list) and responses else None
    return f"Answer extracted: {answer[:200]}" if isinstance(answer, str) else None


LM_EVAL = harness("lm-eval", _claims, _read)
