"""Matching of two runs' task names, metric names and units, and the choice of metrics."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from evalstats.analysis.align.failures import cache_flags, require_numbers, text_columns
from evalstats.errors import InputError
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import Note, listed
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.model.settings import EVERY_METRIC, Settings
from evalstats.model.vocabulary.columns import plain
from evalstats.model.vocabulary.known import require_known


def reconcile(baseline: Run, candidate: Run, settings: Settings) -> tuple[Run, Run, list[Note]]:
    """Give both runs common task names, metric names and units, with a note on each guess."""
    for run in (baseline, candidate):
        if not (run.scores["score"].notna().any() or settings.compute):
            raise InputError(
                f"{run.shown_name}: no item has a score, so there is nothing to compare. "
                "Check the run for errors, or choose another score column."
            )
    if not (settings.task_names or settings.metric_names):
        baseline, candidate = with_measured_names((baseline, candidate))
    require_known(settings.task_names, candidate.tasks, "task")
    require_known(settings.task_names.values(), baseline.tasks, "task")
    require_known(settings.metric_names, candidate.metrics, "metric")
    require_known(settings.metric_names.values(), baseline.metrics, "metric")
    candidate = rename_in_run(candidate, settings.task_names, settings.metric_names)

    for normalize in (_without_case, without_unit):
        respelled = _matching_spellings(baseline.metrics, candidate.metrics, normalize)
        baseline, candidate = (rename_in_run(run, {}, respelled) for run in (baseline, candidate))

    notes = []
    # A benchmark's name is no accident of a file, so another name is another benchmark.
    are_named = all(run.format == "published" for run in (baseline, candidate))
    tasks = {} if are_named else _match_single_names(baseline.tasks, candidate.tasks)
    metrics = {}
    if not _quality_metrics(baseline).keys() & _quality_metrics(candidate).keys():
        metrics = _match_single_names(_default_metrics(baseline), _default_metrics(candidate))
        pair = [
            run.metrics[name] for run, name in zip((baseline, candidate), metrics, strict=False)
        ]
        if len({metric.higher_is_better for metric in pair if metric.purpose == "quality"}) > 1:
            metrics = {}  # Metrics that point opposite ways are not one metric.
        if any(metrics.keys() & _blank_columns(run) for run in (baseline, candidate)):
            metrics = {}  # The run has that metric's column, and lost its scores.
    for code, names in (("task_renamed", tasks), ("metric_renamed", metrics)):
        if names:
            first, second = names
            text = f"The baseline's “{first}” is compared with the candidate's “{second}”."
            notes.append(Note(code, f"{text} Check that they measure the same thing."))
    baseline, candidate = (rename_in_run(run, tasks, metrics) for run in (baseline, candidate))
    if metrics and "score" not in metrics:
        candidate = replace(candidate, assumptions=(*candidate.assumptions, _ask_same(*metrics)))

    if set(baseline.tasks).isdisjoint(candidate.tasks):
        raise InputError(
            f"The runs have no task in common: {baseline.shown_name} has"
            f" {listed([*baseline.tasks])}, and {candidate.shown_name} has"
            f" {listed([*candidate.tasks])}. Say which are the same (--same-task)."
        )
    check_names((baseline, candidate), settings)
    baseline, candidate, conversions = in_common_units(baseline, candidate)
    return baseline, candidate, notes + conversions


def swapped_settings(baseline: Run, candidate: Run, settings: Settings) -> Settings:
    """Translate the settings for swapped runs, in which the new baseline's names prevail."""
    ours = Settings(task_names=settings.task_names, metric_names=settings.metric_names)
    theirs = Settings(
        task_names={old: new for new, old in ours.task_names.items()},
        metric_names={old: new for new, old in ours.metric_names.items()},
    )
    tasks: dict[str, str] = {}
    metrics: dict[str, str] = {}
    with suppress(InputError):  # Runs that do not go together have no names in common to follow.
        views = (
            reconcile(baseline, candidate, ours)[:2],
            reconcile(candidate, baseline, theirs)[1::-1],
        )
        for old, new in zip(*views, strict=True):
            tasks |= dict(
                zip(old.records["task"].unique(), new.records["task"].unique(), strict=True)
            )
            metrics |= dict(zip(old.metrics, new.metrics, strict=True))
        settings = settings.renamed(tasks, metrics)
    return replace(settings, task_names=theirs.task_names, metric_names=theirs.metric_names)


def choose_metrics(baseline: Run, candidate: Run, settings: Settings) -> list[str]:
    """The metrics that the verdict rests on."""
    named = settings.named_metrics - {*settings.compute}
    for run in (baseline, candidate):
        require_known(sorted(named), run.metrics, "metric", f" in {run.shown_name}")
        if corpus := sorted(name for name in named if not run.metrics[name].item_mean):
            raise InputError(
                f"{run.shown_name}: “{corpus[0]}” is computed over the whole eval and has no score"
                " for each item, so it cannot be compared. Choose another metric."
            )
    in_both = _quality_metrics(baseline).keys() & _quality_metrics(candidate).keys()
    shared = in_both - {*settings.ignored} | named
    if settings.metrics:
        return sorted(named)
    suggested = shared & {*_default_metrics(baseline), *_default_metrics(candidate), *named}
    if settings.compute:
        return sorted(suggested)
    if not shared and all(
        {"output", "expected"} <= {*run.records} for run in (baseline, candidate)
    ):
        raise InputError(
            "The runs have outputs and expected answers, but no score in common. Choose a metric to"
            " compute from them (--compute), or the columns that hold the scores."
        )
    if not (shared or any(map(_may_be_graded, (baseline, candidate)))):
        spent = (name for name, metric in baseline.metrics.items() if metric.resource)
        shared = {name for name in spent if name in candidate.metrics} - {*settings.ignored}
    if not shared:
        before, after = (
            listed(sorted(_quality_metrics(run).keys() - {*settings.ignored})) or "none in use"
            for run in (baseline, candidate)
        )
        raise InputError(
            f"The runs have no quality metric in common: {baseline.shown_name} has {before}, and"
            f" {candidate.shown_name} has {after}. Choose metrics (--metric), or say which are the"
            " same (--same-metric)."
        )
    return sorted(suggested or shared)


def unmatched_metrics(run: Run, other: Run, settings: Settings) -> list[str]:
    """Name this run's default metrics that the other run lacks altogether."""
    suggested = () if settings.metrics else _default_metrics(run)
    accounted_for = {*other.metrics, *settings.ignored}
    return [f"the metric {name}" for name in suggested if name not in accounted_for]


def check_names(runs: Collection[Run], settings: Settings) -> None:
    """Refuse a choice about a task or metric that none of the runs has."""
    tasks = {task for run in runs for task in run.tasks}
    metrics = {name for run in runs for name in run.metrics}
    require_known([*settings.lower_is_better, *settings.higher_is_better], metrics, "metric")
    texts = {name for run in runs for name in text_columns(run)}
    require_known([*settings.ignored, *settings.unscored_when], metrics | texts, "column")
    for column in settings.unscored_when.keys() - texts:
        require_numbers(column, settings.unscored_when[column])
    require_known(settings.must_pass, tasks, "task")
    if isinstance(settings.weights, Mapping):
        require_known(settings.weights, tasks, "task")
    if keys := {*settings.margins, *settings.bounds} - {EVERY_METRIC} - metrics:
        rows = {f"{task}/{metric}" for task in tasks for metric in metrics}
        require_known(sorted(keys - rows), metrics, "metric")


def has_quality(run: Run) -> bool:
    """Whether a run has a score for each item that is no time or cost."""
    return bool(_quality_metrics(run))


def _may_be_graded(run: Run) -> bool:
    """Whether a run has scores of quality, or may have lost them, as a harness's would have."""
    lost = any(note.code == "blank_column" for note in run.notes)
    return has_quality(run) or lost or run.format not in ("table", "frame")


def _quality_metrics(run: Run) -> dict[str, bool]:
    """The comparable quality metrics, each with whether it decides by default."""
    usable = (metric for metric in run.metrics.values() if metric.item_mean and not metric.resource)
    flags = cache_flags(run)
    return {metric.name: metric.default for metric in usable if metric.name not in flags}


def _default_metrics(run: Run) -> list[str]:
    return [name for name, default in _quality_metrics(run).items() if default]


def _blank_columns(run: Run) -> set[str]:
    used = {header for header, _ in run.reading.columns}
    return set(run.reading.headers) - used - set(run.records) - set(run.metrics)


def _without_case(metric: Metric) -> str:
    return metric.name.casefold()


def _matching_spellings(
    first: Mapping[str, Metric], second: Mapping[str, Metric], normalize: Callable[[Metric], str]
) -> dict[str, str]:
    """Match metrics whose names differ between the runs but normalize to the same text.

    Whichever run is the baseline, the name kept is that of the finer unit, then the lower-case one.
    """
    alike: dict[str, tuple[list[Metric], list[Metric]]] = defaultdict(lambda: ([], []))
    for side, (ours, other) in enumerate(((first, second), (second, first))):
        for name in ours.keys() - other.keys():
            alike[normalize(ours[name])][side].append(ours[name])
    names: dict[str, str] = {}
    for before, after in alike.values():
        if len(before) == len(after) == 1:
            kept = max(*before, *after, key=lambda metric: (per_second(metric), metric.name))
            names |= {metric.name: kept.name for metric in (*before, *after)}
    return names


def _match_single_names(first: Collection[str], second: Collection[str]) -> dict[str, str]:
    """When each run has one name and they differ, map both to the more telling."""
    if len(first) != 1 or len(second) != 1 or set(first) == set(second):
        return {}
    names = [*first, *second]
    return dict.fromkeys(names, min(names, key=lambda name: name in (DEFAULT_TASK, "score")))


def _ask_same(ours: str, theirs: str) -> Assumption:
    flags = ("--same-metric", f"{ours}={theirs}")
    return Assumption(
        code="same_metric",
        subject=ours,
        status="assumed",
        text=f"The baseline’s “{ours}” and the candidate’s “{theirs}” are taken to be one metric.",
        question=f"Do “{ours}” and “{theirs}” measure the same thing?",
        answers=(Answer("They do", flags, {"metric_names": {theirs: ours}}),),
    )


def rename_in_run(run: Run, tasks: Mapping[str, str], metrics: Mapping[str, str]) -> Run:
    """The run with new names for some of its tasks and metrics."""
    for noun, names, present in (("task", tasks, run.tasks), ("metric", metrics, run.metrics)):
        if len({names.get(name, name) for name in present}) < len(present):
            raise InputError(
                f"{run.shown_name}: two {noun}s would get the same name. Match each to one."
            )
    if tasks:
        run = replace(
            run, records=run.records.assign(task=run.records["task"].replace(dict(tasks)))
        )
    if metrics:
        column = run.scores["metric"].cat.rename_categories(dict(metrics))
        described = [replace(m, name=metrics.get(m.name, m.name)) for m in run.metrics.values()]
        run = replace(
            run, scores=run.scores.assign(metric=column), metrics={m.name: m for m in described}
        )
    if run.published and (tasks or metrics):
        cells = (
            replace(c, task=tasks.get(c.task, c.task), metric=metrics.get(c.metric, c.metric))
            for c in run.published
        )
        run = replace(run, published=tuple(cells))
    return run


def with_measured_names(runs: Sequence[Run]) -> list[Run]:
    """Rename published tables' tasks and metrics to those of the first run that has items.

    "GSM8K" is its "gsm8k", and a benchmark's unnamed score is that task's only deciding metric.
    """
    measured = next((run for run in runs if run.layout == "items"), None)
    if measured is None or not any(run.format == "published" for run in runs):
        return [*runs]
    deciding = measured.scores[measured.scores["metric"].isin(_default_metrics(measured))]
    by_task = deciding["metric"].groupby(measured.records["task"].to_numpy()[deciding["record"]])
    sole = {task: names[0] for task, names in by_task.unique().items() if len(names) == 1}
    spellings = {plain(task): task for task in measured.tasks}

    def adapt(run: Run) -> Run:
        lacking = {*run.tasks} - {*measured.tasks}
        run = rename_in_run(run, {task: spellings.get(plain(task), task) for task in lacking}, {})
        names = {c.task: sole.get(c.task, c.metric) for c in run.published if c.metric == "score"}
        if {*names.values()} <= {"score"}:
            return run
        tasks = run.records["task"].take(run.scores["record"]).reset_index(drop=True)
        column = run.scores["metric"].astype("str")
        column = column.mask(column == "score", tasks.map(names)).astype("category")
        described = {
            name: run.metrics.get(name) or replace(measured.metrics[name], bounds=bounds)
            for name in column.unique()
            for bounds in [run.metrics["score"].bounds]
        }
        cells = (
            replace(c, metric=names[c.task]) if c.metric == "score" else c for c in run.published
        )
        scores = run.scores.assign(metric=column)
        return replace(run, scores=scores, metrics=described, published=tuple(cells))

    return [adapt(run) if run.format == "published" else run for run in runs]


_PER_SECOND = {"s": 1, "ms": 1000}
_UNIT_SUFFIX = re.compile(
    r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))(?i:ms|millis|milliseconds|s|secs?|seconds)\W*$"
)


def per_second(metric: Metric) -> int:
    """How many of the metric's units make a second; 0 unless it is a time in a known unit."""
    return _PER_SECOND.get(metric.unit, 0)


def without_unit(metric: Metric) -> str:
    """Normalize a time metric's name, so that "latency_ms" matches "Latency (s)"."""
    if not per_second(metric):
        return metric.name
    return f"{_UNIT_SUFFIX.sub('', metric.name).casefold()}, in any unit of time"


def in_common_units(baseline: Run, candidate: Run) -> tuple[Run, Run, list[Note]]:
    """Both runs, with each time that they measure in different units put in the finer one."""
    runs, notes = {"baseline": baseline, "candidate": candidate}, []
    for name in sorted(baseline.metrics.keys() & candidate.metrics.keys()):
        finer = max(baseline.metrics[name], candidate.metrics[name], key=per_second)
        for side, run in runs.items():
            metric = run.metrics[name]
            if 0 < per_second(metric) < per_second(finer):
                runs[side] = _convert_unit(run, metric, finer)
                text = f"The {side}'s “{name}” was converted from {metric.unit} to {finer.unit}."
                notes.append(Note("unit_converted", text))
            elif per_second(finer) and not metric.unit:
                text = f"The {side}'s “{name}” states no unit, and is taken to be in {finer.unit}."
                notes.append(Note("unit_assumed", text))
    return runs["baseline"], runs["candidate"], notes


def _convert_unit(run: Run, metric: Metric, finer: Metric) -> Run:
    score = run.scores["score"]
    # Rounded, since 1.001 s times 1000 falls short of 1001 ms and would count as a change.
    scaled = (score * (per_second(finer) / per_second(metric))).round(9)
    return replace(
        run,
        scores=run.scores.assign(score=score.mask(run.scores["metric"] == metric.name, scaled)),
        metrics={**run.metrics, metric.name: replace(metric, unit=finer.unit)},
    )
