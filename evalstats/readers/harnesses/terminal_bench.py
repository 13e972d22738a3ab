"""Terminal-Bench 1: a run's `results.json`, among the logs of its trials."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import Note, counted
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.harbor import agent_name, leave_out_logs, seconds_between, under
from evalstats.readers.harnesses.values import as_list, identifier, number, pass_or_fail
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "task_id": "item",
    "trial_name": "repeat",
    "instruction": "input",
    "is_resolved": "score",
    "parser_results": "reason",
    "failure_mode": "error",
}
_RESOLVED = Metric(name="resolved", bounds=(0, 1))
_ATTEMPT = re.compile(r"\.(\d+)-of-\d+")
_IN_TRIAL = re.compile(
    r"\.\d+-of-\d+[^/]*/(results\.json$|commands\.txt$|(agent-logs|panes|sessions)/)"
)


def _is_results(source: Source) -> bool:
    return '"is_resolved"' in source.head and has_keys(source, "results[]", "n_resolved")


def _is_metadata(source: Source) -> bool:
    return source.stem == "run_metadata" and has_keys(source, "agent_name", "n_concurrent_trials")


def _claims(source: Source) -> bool:
    is_log = _IN_TRIAL.search(source.name) or source.name.endswith("/tb.lock")
    return bool(is_log) or _is_metadata(source) or _is_results(source)


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    results = [s for s in sources if not _IN_TRIAL.search(s.name) and _is_results(s)]
    if not results:
        raise InputError(
            f"{sources[0].name}: the run's own results.json is missing. Load the run's folder."
        )
    others = [source for source in sources if source not in results]
    return [_run(source, under(folder(source), others)) for source in results]


def _run(source: Source, others: list[Source]) -> Run:
    metadata = [s for s in others if folder(s) == folder(source) and _is_metadata(s)]
    builder = RunBuilder("terminal-bench", [source, *metadata], _FIELDS)
    name = None
    for settings_file in metadata:
        with explain_errors(settings_file):
            name = agent_name(
                settings_file.json()["agent_name"], settings_file.json().get("model_name")
            )
    with explain_errors(source):
        results = source.json()
        for position, trial in enumerate(as_list(results["results"]), start=1):
            with explain_errors(source, f"result {position}"):
                _add(builder, trial)
        accuracy = number(results.get("accuracy"))
        builder.stated += [
            StatedFigure(_RESOLVED.name, accuracy, "pooled"),
            StatedFigure(_RESOLVED.name, number(results["n_resolved"]), "sum"),
        ]
    builder.count_used(source, builder.count)
    leave_out_logs(builder, (other for other in others if other not in metadata))
    run = builder.build(name)
    return replace(run, notes=(*run.notes, *_denominator_note(run, accuracy)))


def _add(builder: RunBuilder, trial: dict[str, Any]) -> None:
    score, mode = pass_or_fail(trial["is_resolved"]), trial.get("failure_mode")
    mode = None if mode in ("unset", "none") else mode
    attempt = _ATTEMPT.search(trial.get("trial_name") or "")
    record = builder.add(
        {"failure_mode": mode},
        task="terminal-bench",
        item=identifier(trial["task_id"]),
        repeat=attempt and attempt[1],
        input=trial.get("instruction"),
        error=(mode or "The trial was not graded.") if math.isnan(score) else None,
    )
    tests = trial.get("parser_results") or {}
    builder.score(record, _RESOLVED, score, "\n".join(f"{name}: {tests[name]}" for name in tests))
    if not math.isnan(score):
        builder.add_resources(
            record,
            seconds=seconds_between(trial.get("agent_started_at"), trial.get("agent_ended_at")),
            tokens=sum(number(trial.get(f"total_{side}_tokens")) for side in ("input", "output")),
        )


def _denominator_note(run: Run, accuracy: float) -> list[Note]:
    scores = run.scores["score"][run.scores["metric"] == _RESOLVED.name]
    if not scores.hasnans or not scores.mean() > accuracy:
        return []
    words = (
        f"Terminal-Bench states an accuracy of {accuracy:.1%}, counting the "
        f"{counted(scores.isna().sum(), 'trial')} that could not be graded as unresolved. "
        f"Of the graded trials, which are those compared here, {scores.mean():.1%} are resolved."
    )
    return [Note("aggregate_mismatch", words)]


TERMINAL_BENCH = harness("terminal-bench", _claims, _read)
