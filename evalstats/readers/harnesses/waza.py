"""waza's results: tasks, each tried several times and judged by several graders."""

import math
import statistics
from typing import Any

from evalstats.metric import Metric
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.recognition import FieldError, file_by_file, has_keys, located
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import identifier, labels, listing, number, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.run import Run

_FIELDS = {
    "config.model_id": "run",
    "eval_name": "task",
    "test_id": "item",
    "runs.run_number": "repeat",
    "runs.final_output": "output",
    "runs.status": "score",
    "runs.validations.score": "score",
    "runs.validations.feedback": "reason",
    "runs.error_msg": "error",
    "runs.duration_ms": "latency",
    "runs.session_digest": "tokens",
}
_PASSED = Metric(name="passed", bounds=(0, 1))
_SCORE = Metric(name="score", bounds=(0, 1), default=False)
_ALL_PASSED = Metric(name="all_trials_passed", bounds=(0, 1), default=False)
_STATUSES = {"passed": 1.0, "failed": 0.0, "error": math.nan, "skipped": math.nan, "n/a": math.nan}


def _claims(source: Source) -> bool:
    return has_keys(source, "eval_id", "config.model_id", "summary", "tasks")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    outcome = source.json()
    task, model = outcome.get("eval_name"), text(outcome["config"]["model_id"])
    runs = [_run(source, outcome, task, model)]
    if baseline := outcome.get("baseline_outcome"):
        runs.insert(0, _run(source, baseline, task, f"{model} (without the skill)".strip()))
    return runs


def _run(source: Source, outcome: dict[str, Any], task: Any, name: str) -> Run:
    builder = RunBuilder("waza", [source], _FIELDS)
    for position, test in enumerate(listing(outcome["tasks"]), start=1):
        with located(source, f"task {position}"):
            trials = listing(test["runs"]) or [{"status": "skipped"}]
            results = [_add(builder, task, test, trial) for trial in trials]
            # One failed trial fails the task, whatever became of the trials that had an error.
            record, status = min(results, key=lambda result: (result[1] != 0, result[1] == 1))
            builder.score(record, _ALL_PASSED, status)
        builder.used(source, len(trials))
    summary = outcome.get("summary") or {}
    builder.stated += [
        Stated(_ALL_PASSED.name, number(summary.get("success_rate"))),
        Stated(_SCORE.name, number(summary.get("aggregate_score"))),
        Stated(_PASSED.name, number(summary.get("total_tests")), "items"),
    ]
    return builder.build(name)


def _add(
    builder: RunBuilder, task: Any, test: dict[str, Any], trial: dict[str, Any]
) -> tuple[int, float]:
    if (status := _STATUSES.get(trial["status"])) is None:
        raise FieldError(f"the status {trial['status']!r} is not one of waza's")
    failed = trial["status"] == "error"
    record = builder.add(
        labels({"group": test.get("group")}) | {"description": test.get("display_name")},
        task=task,
        item=identifier(test["test_id"]),
        repeat=trial.get("run_number"),
        prompt=trial.get("prompt"),
        output=trial.get("final_output"),
        error=(trial.get("error_msg") or "The trial failed to run.") if failed else None,
    )
    graders = trial.get("validations") or {}
    feedback = "\n".join(
        f"{name}: {grader['feedback']}"
        for name, grader in graders.items()
        if grader.get("feedback")
    )
    scores = [math.nan if failed else number(grader["score"]) for grader in graders.values()]
    builder.score(record, _PASSED, status, feedback)
    builder.score(record, _SCORE, statistics.fmean(scores or [math.nan]), feedback)
    for (name, grader), score in zip(graders.items(), scores, strict=True):
        taken = name in (_PASSED.name, _SCORE.name, _ALL_PASSED.name)
        metric = Metric(name=f"{name} (grader)" if taken else name, default=False)
        builder.score(record, metric, score, grader.get("feedback"))
    if not math.isnan(status):
        seconds = number(trial.get("duration_ms")) / 1000
        builder.spent(record, seconds=seconds, tokens=_tokens(trial.get("session_digest") or {}))
    return record, status


def _tokens(digest: dict[str, Any]) -> Any:
    if usage := digest.get("usage"):
        return number(usage.get("input_tokens")) + number(usage.get("output_tokens"))
    return digest.get("tokens_total")


WAZA = file_by_file("waza", _claims, _read)
