"""NeMo Gym's rollouts as attempts: their agent, their texts, and whether their reward counts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.exchange import Exchange
from evalstats.readers.harnesses.recognition import located
from evalstats.readers.harnesses.values import (
    categories,
    content,
    conversation,
    identifier,
    listing,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source

REWARD = Metric(name="reward")

_PLACEHOLDERS = {"", "policy_model", "model", "dummy", "dummy_model", "unknown", "default"}
_FAILURE_MESSAGES = ("_ng_failure_message", "_ng_failure_judge_error", "failure_reason", "error")
_FOR_TRAINING = {"prompt_token_ids", "generation_token_ids", "generation_log_probs"}
"""Every turn repeats all the tokens before it, which makes these most of a file."""
_NO_RESULT = "The rollout has no result."


def agent_of(line: dict[str, Any]) -> str:
    """What ran a rollout: its agent, or else its environment server."""
    return text((line.get("agent_ref") or {}).get("name") or line.get("_ng_environment_server"))


class Rollouts:
    """Reads the lines of one run, in any order."""

    def __init__(self, builder: RunBuilder) -> None:
        self._builder = builder
        self._models: Counter[str] = Counter()
        self._unindexed: dict[str, str] = {}
        self._agents: dict[str, str] = {}
        self._seen: set[tuple[str, Any]] = set()
        self._masked = 0

    def add(self, rollout: dict[str, Any], *, finished: bool = True) -> None:
        """Read one rollout."""
        request, response = _request(rollout), rollout.get("response") or {}
        item, repeat = self._key(rollout)
        self._seen.add((item, repeat))
        sent, output = _items(request.get("input")), _items(response.get("output"))
        exchange = Exchange.of(sent, output)
        failure = _failure(rollout, finished)
        record = self._builder.add(
            categories(rollout) | {"agent": agent_of(rollout)},
            task=self._agent(item, rollout),
            item=item,
            repeat=repeat,
            input=conversation(list(map(_message, sent)), instructions=False),
            prompt=_prompt(request),
            expected=rollout.get("expected_answer"),
            output=paragraphs(
                content(message.get("content"))
                for message in map(_message, output)
                if message["role"] == "assistant"
            ),
            transcript=exchange,
            error=failure,
        )
        self._builder.score(record, REWARD, math.nan if failure else number(rollout["reward"]))
        if failure:
            return
        for name, reward in (rollout.get("reward_components") or {}).items():
            part = Metric(name=f"{REWARD.name}/{name}", default=False)
            self._builder.score(record, part, number(reward))
        self._builder.spent(
            record,
            seconds=number((rollout.get("ng_perf") or {}).get("total_latency_ms")) / 1000,
            tokens=(response.get("usage") or {}).get("total_tokens"),
            turns=exchange.turns,
            tool_calls=exchange.tool_calls,
        )
        self._models[text(response.get("model"))] += 1
        self._masked += bool(rollout.get("mask_sample"))

    def add_unfinished(self, sources: Sequence[Source]) -> None:
        """Add the rollouts that have no result yet, with their inputs and their last failure."""
        inputs: dict[tuple[str, Any], Any] = {}
        latest: dict[tuple[Any, ...], tuple[Source, str, dict[str, Any]]] = {}
        for source in sources:
            for place, line in source.records():
                with located(source, place):
                    key = item, repeat = self._key(line)
                    attempt = (item, source.name, place) if repeat is None else key
                    if attempt in self._seen:
                        self._builder.left_out(source, place, "the rollout was already read")
                        continue
                    if attempt in latest:
                        self._builder.left_out(*latest[attempt][:2], "a later line tells more")
                    request = inputs.setdefault(key, _request(line))
                    latest[attempt] = source, place, {"responses_create_params": request} | line
        for source, place, line in latest.values():
            with located(source, place):
                self.add(line, finished=False)
            self._builder.used(source)

    def run(self) -> Run:
        """The run. Gym reports each agent apart, so several agents are several tasks."""
        if self._masked:
            self._builder.note(
                "masked",
                f"NeMo Gym masks {counted(self._masked, 'rollout')} without blaming the sandbox or "
                "a service. Its own average may leave them out. Here they keep their reward, "
                "because the mask also covers an agent that ran out of time.",
            )
        models = (model for model, _ in self._models.most_common() if model not in _PLACEHOLDERS)
        run = self._builder.build(next(models, None), has_ids=not self._unindexed)
        if len(run.tasks) > 1:
            return run
        return replace(run, records=run.records.assign(task=DEFAULT_TASK))

    def _key(self, line: dict[str, Any]) -> tuple[str, Any]:
        if line.get("_ng_task_index") is None:
            unused = f"prompt {len(self._unindexed) + 1}"
            item = self._unindexed.setdefault(_prompt(_request(line)), unused)
        else:
            item = identifier(line["_ng_task_index"])
        return item, line.get("_ng_rollout_index")

    def _agent(self, item: str, rollout: dict[str, Any]) -> str:
        """A line that names no agent goes with its item's other rollouts, else with the first."""
        if agent := agent_of(rollout):
            self._agents.setdefault(item, agent)
        return agent or self._agents.get(item) or next(iter(self._agents.values()), "")


def _request(line: dict[str, Any]) -> dict[str, Any]:
    return (line.get("task_input") or line).get("responses_create_params") or {}


def _prompt(request: dict[str, Any]) -> str:
    messages = list(map(_message, _items(request.get("input"))))
    return paragraphs([request.get("instructions"), conversation(messages)])


def _items(value: Any) -> list[Any]:
    """Responses API items. An input may also be bare text."""
    if isinstance(value, str):
        return [{"role": "user", "content": value}]
    return [
        {k: v for k, v in item.items() if k not in _FOR_TRAINING}
        if isinstance(item, dict)
        else item
        for item in listing(value)
    ]


def _message(item: Any) -> dict[str, Any]:
    """An item as a chat message. Calls, their results and reasoning have no role of their own."""
    if not isinstance(item, dict):
        return {"role": "tool"}
    if item.get("type") == "function_call":
        call = f"{item.get('name')}({text(item.get('arguments'))})"
        return {"role": "assistant", "content": call}
    return item if "role" in item else {"role": "tool", "content": item.get("output")}


def _failure(rollout: dict[str, Any], finished: bool) -> str:
    """Why the reward is no measure of the agent, or "" if it is one."""
    message = next(filter(None, map(rollout.get, _FAILURE_MESSAGES)), None)
    if cause := rollout.get("_ng_failure_class") or _environments_fault(rollout):
        return f"{cause}: {text(message)}" if message else text(cause)
    if error := (rollout.get("response") or {}).get("error"):
        return text(error.get("message") or error if isinstance(error, dict) else error)
    # An environment server's own kind of result need not have a reward.
    unrewarded = "_ng_task_id" in rollout and "reward" not in rollout
    return text(message or _NO_RESULT) if unrewarded or not finished else ""


def _environments_fault(rollout: dict[str, Any]) -> str:
    """`mask_sample` alone shows none: agents also set it when they run out of time or context."""
    if rollout.get("sandbox_failed") or rollout.get("error_kind") == "sandbox":
        return "sandbox_failed"
    kind = text(rollout.get("failure_kind"))
    return kind if rollout.get("mask_sample") and not kind.startswith("agent_") else ""
