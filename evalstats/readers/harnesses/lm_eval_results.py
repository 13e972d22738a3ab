"""lm-evaluation-harness's results file: what it says about the samples, or totals without them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, set_aside
from evalstats.readers.harnesses.recognition import located
from evalstats.readers.harnesses.values import maybe_number, number, text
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
        with located(source):
            groups = {name for name, parts in (file.get("group_subtasks") or {}).items() if parts}
            groups |= set(file.get("groups") or ()) - set(file.get("configs") or ())
            for task in file["results"]:
                if task not in groups:
                    with located(source, f"task {task!r}"):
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
    """Stand-in items for each pass rate, which is all that a results file alone can give."""
    source = results.source
    fields = {"results": "passed", "n-samples.effective": "total", "model_name": "run"}
    builder = RunBuilder("lm-eval", [source], fields)
    builder.stamp(date=results.date, revision=results.revision)
    defaults: set[str] = set()
    graded: set[str] = set()
    for name, total in _totals(results, options, usual, builder).items():
        task, counts = results.tasks[name], {}
        for measure, mean, error in task.figures:
            if (count := _passes(measure[0], mean, error, total)) is None:
                graded.add(measure_name(measure))
                builder.left_out(source, f"{name}, {measure_name(measure)}", "not a pass rate")
            else:
                counts[measure] = count
                builder.used(source)
        defaults |= default_names(counts)
        passes = [(task.metric(measure), count) for measure, count in counts.items()]
        if passes:
            builder.stand_ins(name, total, passes)
    remedy = "Run lm-eval with --log_samples and load the samples files too"
    if not builder.count:
        raise InputError(f"{source.name}: it holds averages, but no pass rates. {remedy}.")
    builder.note(
        "totals_only",
        f"Only totals were read, so items can be neither paired nor shown. {remedy}: "
        "pairing detects smaller changes, and shows which examples broke.",
    )
    if graded:
        words = "Only pass rates can be compared from totals, which leaves out"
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
