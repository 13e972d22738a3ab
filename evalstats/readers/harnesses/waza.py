"""waza's results: tasks, each tried several times and judged by several graders.

Its trigger tests, of whether a prompt calls up the skill, are a task of their own.
"""

import math
import statistics
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import FieldError, explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import (
    as_list,
    identifier,
    labels,
    number,
    pass_or_fail,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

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
    "trigger_results.prompt": "item",
    "trigger_results.did_trigger": "score",
}
_PASSED = Metric(name="passed", bounds=(0, 1))
_SCORE = Metric(name="score", bounds=(0, 1), default=False)
_ALL_PASSED = Metric(name="all_trials_passed", bounds=(0, 1), default=False)
_STATUSES = {"passed": 1.0, "failed": 0.0, "error": math.nan, "skipped": math.nan, "n/a": math.nan}


def _claims(source: Source) -> bool:
    return has_keys(source, "eval_id", "config.model_id", "summary", "tasks")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    outcome = source.json()
    task, model = (
        text(outcome.get("eval_name")) or DEFAULT_TASK,
        text(outcome["config"]["model_id"]),
    )
    runs = [_run(source, outcome, task, model)]
    if baseline := outcome.get("baseline_outcome"):
        runs.insert(0, _run(source, baseline, task, f"{model} (without the skill)".strip()))
    return runs


def _run(source: Source, outcome: dict[str, Any], task: str, name: str) -> Run:
    builder = RunBuilder("waza", [source], _FIELDS)
    for position, test in enumerate(as_list(outcome["tasks"]), start=1):
        with explain_errors(source, f"task {position}"):
            trials = as_list(test["runs"]) or [{"status": "skipped"}]
            results = [_add(builder, task, test, trial) for trial in trials]
            # One failed trial fails the task, whatever became of the trials that had an error.
            record, status = min(results, key=lambda result: (result[1] != 0, result[1] == 1))
            builder.score(record, _ALL_PASSED, status)
        builder.count_used(source, len(trials))
    for position, test in enumerate(as_list(outcome.get("trigger_results")), start=1):
        with explain_errors(source, f"trigger result {position}"):
            _add_trigger(builder, f"{task} (triggers)", test)
        builder.count_used(source)
    summary = outcome.get("summary") or {}
    builder.stated += [
        StatedFigure(_ALL_PASSED.name, number(summary.get("success_rate"))),
        StatedFigure(_SCORE.name, number(summary.get("aggregate_score"))),
        StatedFigure(_PASSED.name, number(summary.get("total_tests")), "items", task),
    ]
    builder.stamp(date=outcome.get("timestamp"))
    return builder.build(name)


def _add(
    builder: RunBuilder, task: str, test: dict[str, Any], trial: dict[str, Any]
) -> tuple[int, float]:
    if (status := _STATUSES.get(trial["status"])) is None:
        raise FieldError(f"the status {trial['status']!r} is not one of waza's")
    failed = trial["status"] == "error"
    record = builder.add(
        labels({"group": test.get("group")}) | {"description": test.get("display_name")},
        task=task,
        item=identifier(test["test_id"]),
        repeat=trial.get("run_number"),
        prompt=trial.get("prompt") or _first_prompt(trial),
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
        digest = trial.get("session_digest") or {}
        builder.add_resources(
            record,
            seconds=number(trial.get("duration_ms")) / 1000,
            tokens=_tokens(digest),
            turns=(digest.get("usage") or {}).get("turns"),
            tool_calls=digest.get("tool_call_count"),
        )
    return record, status


def _add_trigger(builder: RunBuilder, task: str, test: dict[str, Any]) -> None:
    """waza writes the wrong answer for a test that had an error, and here it is unscored."""
    should, did, error = (
        pass_or_fail(test["should_trigger"]),
        pass_or_fail(test["did_trigger"]),
        test.get("error_msg"),
    )
    expected = "The skill should be used." if should else "The skill should not be used."
    record = builder.add(
        {"should_trigger": bool(should), "confidence": test.get("confidence")},
        task=task,
        item=identifier(test["prompt"]),
        prompt=test["prompt"],
        expected=expected,
        output=test.get("final_output"),
        error=error,
    )
    if error or math.isnan(should + did):
        builder.score(record, _PASSED, math.nan)
    else:
        reason = "The skill was used." if did else "The skill was not used."
        builder.score(record, _PASSED, should == did, reason)


def _first_prompt(trial: dict[str, Any]) -> Any:
    events = as_list(trial.get("transcript"))
    return next((e.get("content") for e in events if e.get("type") == "user.message"), None)


def _tokens(digest: dict[str, Any]) -> Any:
    if usage := digest.get("usage"):
        return number(usage.get("input_tokens")) + number(usage.get("output_tokens"))
    return digest.get("tokens_total")


WAZA = file_by_file("waza", _claims, _read)
