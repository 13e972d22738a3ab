"""tau-bench and its successor tau2-bench: an agent's conversations with a simulated user."""

import math
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import Exchange, RunBuilder
from evalstats.readers.harnesses.format import (
    explain_errors,
    file_by_file,
    folder,
    harness,
    has_keys,
)
from evalstats.readers.harnesses.values import as_list, identifier, number, paragraphs, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_REWARD = Metric(name="reward", bounds=(0, 1))
_SIMULATIONS = "simulations"
_KEYS = {"task_id": "item", "trial": "repeat"}
_FIELDS = _KEYS | {
    "reward": "score",
    "info.task.instruction": "input",
    "info.task.actions": "expected",
    "info.error": "error",
    "traj": "transcript",
}
_TAU2_FIELDS = _KEYS | {
    "info.agent_info.llm": "run",
    "info.environment_info.domain_name": "task",
    "reward_info.reward": "score",
    "messages": "transcript",
    "duration": "latency",
    "agent_cost": "cost",
}


def _claims(source: Source) -> bool:
    return '"traj"' in source.head and has_keys(source, "task_id", "reward", "info", "traj[]")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    builder = RunBuilder("tau-bench", [source], _FIELDS)
    for place, result in source.records():
        with explain_errors(source, place):
            info = result["info"] or {}
            task = info.get("task") or {}
            _add(
                builder,
                result,
                as_list(result["traj"]),
                result["reward"],
                error=(info["error"] or "The trial crashed.") if "error" in info else None,
                input=task.get("instruction"),
                expected=_solution(task, "kwargs", "outputs"),
            )
    builder.count_used(source, builder.count)
    return [builder.build()]


def _is_tau2_results(source: Source) -> bool:
    return '"user_info"' in source.head and any(
        has_keys(source, "info.agent_info", key) for key in ("simulations[]", "simulation_index[]")
    )


def _claims_tau2(source: Source) -> bool:
    """In the folder layout, each simulation has a file, and the results hold only an index."""
    return _is_tau2_results(source) or (
        folder(source).endswith(_SIMULATIONS)
        and has_keys(source, "task_id", "termination_reason", "reward_info")
    )


def _read_tau2(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    results = list(filter(_is_tau2_results, sources))
    files = {(folder(s), s.stem): s for s in sources if s not in results}
    runs = []
    for source in results:
        with explain_errors(source):
            runs.append(_tau2_run(source, files))
    if unlisted := next(iter(files.values()), None):
        raise InputError(
            f"{unlisted.name}: no results.json lists this simulation. Load the run's whole folder."
        )
    return runs


def _tau2_run(source: Source, files: dict[tuple[str, str], Source]) -> Run:
    """Takes the run's own simulations out of `files`. Its index stands in for absent ones."""
    results = source.json()
    tasks = {identifier(task["id"]): task for task in as_list(results.get("tasks"))}
    entries = as_list(results.get("simulations") or results.get("simulation_index"))
    place = posixpath.join(folder(source), _SIMULATIONS)
    simulation_files = [files.pop((place, entry.get("id")), None) for entry in entries]
    builder = RunBuilder("tau-bench", [source, *filter(None, simulation_files)], _TAU2_FIELDS)
    for position, (entry, file) in enumerate(zip(entries, simulation_files, strict=True), start=1):
        with explain_errors(file) if file else explain_errors(source, f"simulation {position}"):
            simulation = file.json() if file else entry
            task = tasks.get(identifier(simulation["task_id"]), {})
            ending = simulation.get("termination_reason")
            crash = (simulation.get("info") or {}).get("error") or "The infrastructure failed."
            crashed = ending == "infrastructure_error"
            record = _add(
                builder,
                simulation,
                as_list(simulation.get("messages")),
                (simulation.get("reward_info") or simulation).get("reward"),
                error=crash if crashed else None,
                task=results["info"]["environment_info"]["domain_name"],
                input=_scenario((task.get("user_scenario") or {}).get("instructions")),
                expected=_solution(
                    task.get("evaluation_criteria") or {}, "arguments", "communicate_info"
                ),
                labels={"termination_reason": ending},
            )
            if not crashed:
                seconds, dollars = simulation.get("duration"), simulation.get("agent_cost")
                builder.add_resources(record, seconds=seconds, dollars=dollars)
        builder.count_used(file or source)
    return builder.build(results["info"]["agent_info"].get("llm"))


def _solution(task: dict[str, Any], arguments: str, facts: str) -> str:
    """The calls that solve a task and the facts that the agent must give, from fields so named."""
    calls = [f"{call['name']} {text(call.get(arguments))}" for call in as_list(task.get("actions"))]
    return "\n".join([*calls, *(f"Tell the user: {fact}" for fact in as_list(task.get(facts)))])


def _scenario(instructions: Any) -> str:
    """What the simulated user is told, as text or in named parts."""
    if not isinstance(instructions, dict):
        return text(instructions)
    return paragraphs(part for name, part in instructions.items() if name != "domain")


def _add(
    builder: RunBuilder,
    trial: dict[str, Any],
    messages: list[Any],
    reward: Any,
    *,
    error: Any,
    **columns: Any,
) -> int:
    exchange = Exchange.of([], messages)
    record = builder.add(
        item=identifier(trial["task_id"]),
        repeat=trial.get("trial"),
        output=exchange.last_words,
        transcript=replace(exchange, transcript=text(messages or None)),
        error=error,
        **columns,
    )
    builder.score(record, _REWARD, math.nan if error else number(reward))
    if exchange.turns and not error:
        builder.add_resources(record, turns=exchange.turns, tool_calls=exchange.tool_calls)
    return record


TAU_BENCH = file_by_file("tau-bench", _claims, _read)
TAU2_BENCH = harness("tau-bench", _claims_tau2, _read_tau2)
