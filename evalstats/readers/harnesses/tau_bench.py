"""tau-bench and its successor tau2-bench: an agent's conversations with a simulated user."""

import math
from dataclasses import replace
from typing import Any

from evalstats.metric import Metric
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.exchange import Exchange
from evalstats.readers.harnesses.recognition import file_by_file, has_keys, located
from evalstats.readers.harnesses.values import identifier, listing, number, paragraphs, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.run import Run

_REWARD = Metric(name="reward", bounds=(0, 1))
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
        with located(source, place):
            info = result["info"] or {}
            task = info.get("task") or {}
            _add(
                builder,
                result,
                listing(result["traj"]),
                result["reward"],
                error=(info["error"] or "The trial crashed.") if "error" in info else None,
                input=task.get("instruction"),
                expected=_actions(task),
            )
    builder.used(source, builder.count)
    return [builder.build()]


def _claims_tau2(source: Source) -> bool:
    return '"user_info"' in source.head and has_keys(source, "info.agent_info", "simulations[]")


def _read_tau2(source: Source, options: ReadOptions) -> list[Run]:
    results = source.json()
    tasks = {identifier(task["id"]): task for task in listing(results.get("tasks"))}
    builder = RunBuilder("tau-bench", [source], _TAU2_FIELDS)
    for position, simulation in enumerate(results["simulations"], start=1):
        with located(source, f"simulation {position}"):
            task = tasks.get(identifier(simulation["task_id"]), {})
            ending = simulation.get("termination_reason")
            crashed = ending == "infrastructure_error"
            record = _add(
                builder,
                simulation,
                listing(simulation.get("messages")),
                (simulation.get("reward_info") or {}).get("reward"),
                error="The infrastructure failed." if crashed else None,
                task=results["info"]["environment_info"]["domain_name"],
                input=_scenario((task.get("user_scenario") or {}).get("instructions")),
                expected=_actions(task.get("evaluation_criteria") or {}),
                labels={"termination_reason": ending},
            )
            if not crashed:
                seconds, dollars = simulation.get("duration"), simulation.get("agent_cost")
                builder.spent(record, seconds=seconds, dollars=dollars)
    builder.used(source, builder.count)
    return [builder.build(results["info"]["agent_info"].get("llm"))]


def _actions(task: dict[str, Any]) -> str:
    """The tool calls that would solve a task, one to a line."""
    return "\n".join(
        f"{action['name']} {text(action.get('kwargs', action.get('arguments')))}"
        for action in listing(task.get("actions"))
    )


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
        builder.spent(record, turns=exchange.turns, tool_calls=exchange.tool_calls)
    return record


TAU_BENCH = file_by_file("tau-bench", _claims, _read)
TAU2_BENCH = file_by_file("tau-bench", _claims_tau2, _read_tau2)
