"""NeMo Gym: rollouts, with their failures, inputs and averages in files named after them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.errors import InputError
from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.nemo_gym_rollouts import REWARD, Rollouts, agent_of
from evalstats.readers.harnesses.recognition import folder, harness, has_keys, located
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import listing, number
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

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
            with located(source, place):
                for rollout in _profiled(line) if source in profiles else [line]:
                    rollouts.add(rollout)
            builder.used(source)
    rollouts.add_unfinished(unfinished)
    for source in aggregates:
        _read_aggregate(builder, source)
    for source in (*profiles, *digests):
        if source not in finished:
            builder.left_out(source, None, "it only sums up the rollouts")
    return rollouts.run()


def _only_averages(source: Source) -> InputError:
    return InputError(
        f"{source.name}: it holds only NeMo Gym's averages. "
        "Load it with the rollouts file that it is named after."
    )


def _profiled(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A reward profile has each task's prompt and its rollouts' numbers, but not their replies."""
    for numbers in listing(task["rollout_infos"]):
        yield task["sample"] | numbers | {"response": {"usage": numbers}}


def _read_aggregate(builder: RunBuilder, source: Source) -> None:
    with located(source):
        agents = [agent for _, agent in source.records()]
        groups = [group for agent in agents for group in listing(agent.get("group_level_metrics"))]
        if missing := sum(group.get("missing_num_rollouts") or 0 for group in groups):
            words = f"NeMo Gym reports {counted(missing, 'rollout')} that gave no result."
            builder.note("missing_items", words)
        for agent in agents:
            mean = number(agent["agent_metrics"].get("mean/reward"))
            task = agent_of(agent) if len(agents) > 1 else None
            builder.stated.append(Stated(REWARD.name, mean, "pooled", task))


NEMO_GYM = harness("nemo-gym", _claims, _read)
