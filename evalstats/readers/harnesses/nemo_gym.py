"""NeMo Gym: rollouts, with their failures, inputs and averages in files named after them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import DEFAULT_TASK, Run
from evalstats.readers.harnesses.builder import Exchange, RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.values import (
    as_list,
    categories,
    content,
    conversation,
    identifier,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

REWARD = Metric(name="reward")

_PLACEHOLDERS = {"", "policy_model", "model", "dummy", "dummy_model", "unknown", "default"}
_FAILURE_MESSAGES = ("_ng_failure_message", "_ng_failure_judge_error", "failure_reason", "error")
_FOR_TRAINING = {"prompt_token_ids", "generation_token_ids", "generation_log_probs"}
"""Every turn repeats all the tokens before it, which makes these most of a file."""
_NO_RESULT = "The rollout has no result."

_FIELDS = {
    "response.model": "run",
    "agent_ref.name": "task",
    "_ng_task_index": "item",
    "_ng_rollout_index": "repeat",
    "responses_create_params.input": "prompt",
    "expected_answer": "expected",
    "response.output": "output",
    "reward": "score",
    "reward_components": "score",
    "_ng_failure_class": "error",
    "sandbox_failed": "error",
    "ng_perf.total_latency_ms": "latency",
    "response.usage.total_tokens": "tokens",
}
_UNFINISHED = ("_materialized_inputs", "_failures")
"""The files that also list rollouts without a result. A failure overrides the inputs."""
_DIGESTS = ("_agent_metrics", "_repeat_level_metrics")
_COMPANION = re.compile(
    f"({'|'.join([*_UNFINISHED, *_DIGESTS, '_aggregate_metrics', '_reward_profiling'])})$"
)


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
        self._builder.add_resources(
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
                with explain_errors(source, place):
                    key = item, repeat = self._key(line)
                    attempt = (item, source.name, place) if repeat is None else key
                    if attempt in self._seen:
                        self._builder.count_left_out(source, place, "the rollout was already read")
                        continue
                    if attempt in latest:
                        self._builder.count_left_out(
                            *latest[attempt][:2], "a later line tells more"
                        )
                    request = inputs.setdefault(key, _request(line))
                    latest[attempt] = source, place, {"responses_create_params": request} | line
        for source, place, line in latest.values():
            with explain_errors(source, place):
                self.add(line, finished=False)
            self._builder.count_used(source)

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
        for item in as_list(value)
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


def _is_aggregate(source: Source) -> bool:
    return has_keys(source, "agent_ref", "agent_metrics")


def _is_profile(source: Source) -> bool:
    return has_keys(source, "mean/reward", "sample")


def _is_digest(source: Source) -> bool:
    """Further averages, and the health check's findings. Without repeats, one file is `[]`."""
    if source.stem.endswith(_DIGESTS):
        return has_keys(source, "agent_ref") or source.head.strip() == "[]"
    return has_keys(source, "_ng_task_index", "verdict", "findings") or (
        source.stem == "quality_summary" and has_keys(source, "run.verdicts", "tasks")
    )


def _has_rollouts(source: Source) -> bool:
    return not (_is_aggregate(source) or _is_profile(source) or _is_digest(source))


def _claims(source: Source) -> bool:
    return (
        has_keys(source, "responses_create_params", "response", "reward")
        or has_keys(source, "responses_create_params", "_ng_task_index")
        or has_keys(source, "task_input", "_ng_task_index")
        or has_keys(source, "_ng_environment_server", "_ng_task_index")
        or has_keys(source, "_ng_failure_class")
        or not _has_rollouts(source)
    )


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    digests = list(filter(_is_digest, sources))
    groups = defaultdict(list)
    for source in sorted(sources, key=lambda source: source.stem):
        if source not in digests:
            groups[folder(source), _COMPANION.sub("", source.stem)].append(source)
    if not groups:
        raise _only_averages(digests[0])
    return [
        _run(files, [digest for digest in digests if folder(digest) == place])
        for (place, _), files in groups.items()
    ]


def _run(files: list[Source], digests: list[Source]) -> Run:
    logs, profiles = list(filter(_has_rollouts, files)), list(filter(_is_profile, files))
    finished = [source for source in logs if not source.stem.endswith(_UNFINISHED)]
    unfinished = [source for end in _UNFINISHED for source in logs if source.stem.endswith(end)]
    if not finished:
        finished = [source for source in profiles if has_keys(source, "rollout_infos[]")]
    if not finished and not unfinished:
        raise _only_averages(files[0])
    aggregates = list(filter(_is_aggregate, files))
    builder = RunBuilder("nemo-gym", [*finished, *unfinished, *aggregates], _FIELDS)
    rollouts = Rollouts(builder)
    for source in finished:
        for place, line in source.records():
            with explain_errors(source, place):
                for rollout in _profile_rollouts(line) if source in profiles else [line]:
                    rollouts.add(rollout)
            builder.count_used(source)
    rollouts.add_unfinished(unfinished)
    for source in aggregates:
        _read_aggregate(builder, source)
    for source in (*profiles, *digests):
        if source not in finished:
            builder.count_left_out(source, None, "it only sums up the rollouts")
    return rollouts.run()


def _only_averages(source: Source) -> InputError:
    return InputError(
        f"{source.name}: it holds only NeMo Gym's averages. "
        "Load it with the rollouts file that it is named after."
    )


def _profile_rollouts(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A reward profile has each task's prompt and its rollouts' numbers, but not their replies."""
    for numbers in as_list(task["rollout_infos"]):
        yield task["sample"] | numbers | {"response": {"usage": numbers}}


def _read_aggregate(builder: RunBuilder, source: Source) -> None:
    with explain_errors(source):
        agents = [agent for _, agent in source.records()]
        groups = [group for agent in agents for group in as_list(agent.get("group_level_metrics"))]
        if missing := sum(group.get("missing_num_rollouts") or 0 for group in groups):
            words = f"NeMo Gym reports {counted(missing, 'rollout')} that gave no result."
            builder.note("missing_items", words)
        for agent in agents:
            mean = number(agent["agent_metrics"].get("mean/reward"))
            task = agent_of(agent) if len(agents) > 1 else None
            builder.stated.append(StatedFigure(REWARD.name, mean, "pooled", task))


NEMO_GYM = harness("nemo-gym", _claims, _read)
