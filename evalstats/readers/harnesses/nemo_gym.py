"""NeMo Gym: rollouts, with their failures, inputs and aggregate in files named after them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from evalstats.errors import InputError
from evalstats.metric import Metric
from evalstats.notes import counted
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.recognition import folder, harness, has_keys, located
from evalstats.readers.harnesses.stated import Stated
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
from evalstats.readers.options import ReadOptions
from evalstats.run import Run

_FIELDS = {
    "response.model": "run",
    "_ng_task_index": "item",
    "_ng_rollout_index": "repeat",
    "responses_create_params.input": "prompt",
    "expected_answer": "expected",
    "response.output": "output",
    "reward": "score",
    "_ng_failure_class": "error",
    "response.usage.total_tokens": "tokens",
}
_REWARD = Metric(name="reward")
_COMPANION = re.compile(r"_(failures|materialized_inputs|aggregate_metrics)$")
_PLACEHOLDERS = {"", "policy_model", "model", "dummy", "dummy_model", "unknown", "default"}


def _is_aggregate(source: Source) -> bool:
    return has_keys(source, "agent_ref", "agent_metrics")


def _claims(source: Source) -> bool:
    return (
        has_keys(source, "responses_create_params", "response", "reward")
        or has_keys(source, "responses_create_params", "_ng_task_index")
        or has_keys(source, "_ng_failure_class")
        or _is_aggregate(source)
    )


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    groups = defaultdict(list)
    # By name, rollouts come before their failures, and those before the inputs.
    for source in sorted(sources, key=lambda source: source.stem):
        groups[folder(source), _COMPANION.sub("", source.stem)].append(source)
    return [_run(sorted(files, key=_is_aggregate)) for files in groups.values()]


def _run(files: list[Source]) -> Run:
    if _is_aggregate(files[0]):
        raise InputError(
            f"{files[0].name}: it holds only NeMo Gym's averages. "
            "Load it with the rollouts file that it is named after."
        )
    reader = _Rollouts(RunBuilder("nemo-gym", files, _FIELDS))
    for source in files:
        if _is_aggregate(source):
            _read_aggregate(reader.builder, source)
            continue
        for place, rollout in source.records():
            with located(source, place):
                reader.add(source, place, rollout)
    models = [model for model, _ in reader.models.most_common() if model not in _PLACEHOLDERS]
    return reader.builder.build(models[0] if models else None, has_ids=not reader.unindexed)


class _Rollouts:
    """Reads the lines of one run, in any order."""

    def __init__(self, builder: RunBuilder) -> None:
        self.builder = builder
        self.models: Counter[str] = Counter()
        self.unindexed: dict[str, str] = {}
        self._seen: set[tuple[str, Any]] = set()

    def add(self, source: Source, place: str, rollout: dict[str, Any]) -> None:
        """Read one line. A companion file adds only the rollouts that have no line yet."""
        companion = _COMPANION.search(source.stem) is not None
        request = rollout.get("responses_create_params") or {}
        prompt = paragraphs([request.get("instructions"), conversation(request.get("input"))])
        if rollout.get("_ng_task_index") is None:
            item = self.unindexed.setdefault(prompt, f"prompt {len(self.unindexed) + 1}")
        else:
            item = identifier(rollout["_ng_task_index"])
        repeat = rollout.get("_ng_rollout_index")
        if companion and repeat is not None and (item, repeat) in self._seen:
            self.builder.left_out(source, place, "the rollout was already read")
            return
        self._seen.add((item, repeat))
        response = rollout.get("response") or {}
        error = _error(rollout, response, companion)
        record = self.builder.add(
            categories(rollout) | {"agent": (rollout.get("agent_ref") or {}).get("name")},
            item=item,
            repeat=repeat,
            input=conversation(request.get("input"), instructions=False),
            prompt=prompt,
            expected=rollout.get("expected_answer"),
            output=paragraphs(map(_output, listing(response.get("output")))),
            error=error,
        )
        self.builder.score(record, _REWARD, math.nan if error else number(rollout["reward"]))
        self.builder.used(source)
        if not error:
            self.builder.spent(record, tokens=(response.get("usage") or {}).get("total_tokens"))
            self.models[text(response.get("model"))] += 1


def _error(rollout: dict[str, Any], response: dict[str, Any], companion: bool) -> Any:
    failure = rollout.get("_ng_failure_class") or response.get("error")
    if isinstance(failure, dict):
        return failure.get("message") or failure
    return failure or (rollout.get("error") or "The rollout has no result." if companion else None)


def _output(step: dict[str, Any]) -> str:
    if step.get("type") == "function_call":
        return f"{step.get('name')}({text(step.get('arguments'))})"
    return content(step.get("content")) if step.get("role") == "assistant" else ""


def _read_aggregate(builder: RunBuilder, source: Source) -> None:
    with located(source):
        agents = [agent for _, agent in source.records()]
        groups = [group for agent in agents for group in listing(agent.get("group_level_metrics"))]
        if missing := sum(group.get("missing_num_rollouts") or 0 for group in groups):
            words = f"NeMo Gym reports {counted(missing, 'rollout')} that gave no result."
            builder.note("missing_items", words)
        means = [number(agent["agent_metrics"].get("mean/reward")) for agent in agents]
        # Each agent has its own mean, which weighs as much as its rollouts.
        weights = [
            sum(group.get("num_rollouts", 1) for group in listing(agent.get("group_level_metrics")))
            or 1
            for agent in agents
        ]
        mean = sum(m * w for m, w in zip(means, weights, strict=True)) / sum(weights)
    builder.stated.append(Stated(_REWARD.name, mean, "pooled"))


NEMO_GYM = harness("nemo-gym", _claims, _read)
