"""Harbor jobs, such as Terminal-Bench 2: a `result.json` for each trial, and one for the job."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.values import as_list, identifier, number, text
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "agent_info": "run",
    "source": "task",
    "task_name": "item",
    "verifier_result.rewards": "score",
    "exception_info": "error",
    "agent_execution": "latency",
    "agent_result.cost_usd": "cost",
}
_MAIN_REWARD = "reward"
_NO_DATASET = "adhoc"
_IN_TRIAL = re.compile(
    r"__[^\W_]{7}/((agent|user-agent|verifier|artifacts|steps)/|(config|lock)\.json$)"
)


def agent_name(agent: Any, model: Any) -> str:
    """A run's name. Scores depend on the agent as much as on its model."""
    return " with ".join(filter(None, map(text, (agent, model))))


def seconds_between(start: str | None, end: str | None) -> float | None:
    """The length of a phase, if it began and ended."""
    if not (start and end):
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def under(place: str, sources: Iterable[Source]) -> list[Source]:
    """The files at any depth in a folder."""
    return [source for source in sources if not place or source.name.startswith(f"{place}/")]


def leave_out_logs(builder: RunBuilder, sources: Iterable[Source]) -> None:
    """Account for the files that trials leave behind, some of which look like tables of results."""
    for source in sources:
        builder.count_left_out(source, None, "a log or a setting")


@dataclass(frozen=True, kw_only=True)
class _Trial:
    source: Source
    agent: tuple[str, str]
    """Its name and its model's."""
    dataset: str
    task: str
    rewards: dict[str, float]
    """Empty when the trial was not graded, or Harbor does not trust the grade."""
    exception: str
    message: str = ""
    spent: dict[str, float] | None = None


def _is_log(source: Source) -> bool:
    if source.name.endswith(("/config.json", "/lock.json")) and (
        has_keys(source, "job_name", "agents[]") or has_keys(source, "harbor", "trials[]")
    ):
        return True
    return _IN_TRIAL.search(source.name) is not None


def _is_trial(source: Source) -> bool:
    return '"trial_name"' in source.head and has_keys(source, "task_name", "agent_info")


def _is_job(source: Source) -> bool:
    return '"n_total_trials"' in source.head and has_keys(source, "n_total_trials", "stats.evals")


def _claims(source: Source) -> bool:
    return _is_log(source) or _is_job(source) or _is_trial(source)


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    logs = [source for source in sources if _is_log(source)]
    by_job: defaultdict[str, list[_Trial]] = defaultdict(list)
    summaries = []
    for source in (source for source in sources if not _is_log(source)):
        with explain_errors(source):
            if _is_job(source):
                summaries.append(source)
            else:
                by_job[folder(source).rpartition("/")[0]].append(_trial(source, source.json()))
    runs: list[Run] = []
    for summary in summaries:
        with explain_errors(summary):
            trials = by_job.pop(folder(summary), None) or list(_summarised_trials(summary))
            runs += _runs(trials, summary, under(folder(summary), logs))
    for job, trials in by_job.items():
        runs += _runs(trials, None, under(job, logs))
    if not runs:
        raise InputError(f"{sources[0].name}: no trial has a result. Load a job that finished.")
    return runs


def _trial(source: Source, result: dict[str, Any]) -> _Trial:
    agent, exception = result["agent_info"], result.get("exception_info") or {}
    # An agent that timed out is still graded. Newer releases say whether the grade counts.
    graded = result.get("reward_valid", True) and result.get("verifier_result")
    rewards = (graded or {}).get("rewards") or {}
    phases = [result] if result.get("agent_result") else as_list(result.get("step_results"))
    return _Trial(
        source=source,
        agent=(text(agent["name"]), text((agent.get("model_info") or {}).get("name"))),
        dataset=text(result.get("source")) or _NO_DATASET,
        task=identifier(result["task_name"]),
        rewards={name: number(reward) for name, reward in rewards.items()},
        exception=text(exception.get("exception_type")),
        message=text(exception.get("exception_message")),
        spent=_spent(phases or [result]),
    )


def _spent(phases: list[dict[str, Any]]) -> dict[str, float]:
    """A trial's time, cost and tokens over its steps."""
    usages = [phase.get("agent_result") or {} for phase in phases]
    times = [phase.get("agent_execution") or {} for phase in phases]
    return {
        "seconds": _total(
            seconds_between(t.get("started_at"), t.get("finished_at")) for t in times
        ),
        "dollars": _total(usage.get("cost_usd") for usage in usages),
        "tokens": _total(
            usage.get(key) for usage in usages for key in ("n_input_tokens", "n_output_tokens")
        ),
    }


def _total(amounts: Iterable[Any]) -> float:
    """The sum of the amounts that are known, as Harbor takes it; NaN if none is."""
    known = [amount for amount in map(number, amounts) if not math.isnan(amount)]
    return sum(known) if known else math.nan


def _summarised_trials(summary: Source) -> Iterator[_Trial]:
    """The job's own file lists its trials by reward and by exception, as "<task>__<random>"."""
    for key, stats in summary.json()["stats"]["evals"].items():
        agent, *model, dataset = key.split("__")
        rewards: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for metric, by_value in (stats.get("reward_stats") or {}).items():
            for value, names in by_value.items():
                for name in as_list(names):
                    rewards[name][metric] = number(value)
        by_kind = stats.get("exception_stats") or {}
        exceptions = {name: kind for kind in by_kind for name in as_list(by_kind[kind])}
        for name in sorted({*rewards, *exceptions}):
            yield _Trial(
                source=summary,
                agent=(agent, "__".join(model)),
                dataset=dataset,
                task=identifier(name.rpartition("__")[0] or name),
                rewards=rewards[name],
                exception=exceptions.get(name, ""),
            )


def _runs(trials: list[_Trial], summary: Source | None, logs: list[Source]) -> Iterator[Run]:
    """A run for each agent and model of one job."""
    agents = dict.fromkeys(trial.agent for trial in trials)
    for agent in agents:
        of_agent = [trial for trial in trials if trial.agent == agent]
        files = dict.fromkeys([*(trial.source for trial in of_agent), *filter(None, [summary])])
        builder = RunBuilder("harbor", list(files), _FIELDS)
        names = list(dict.fromkeys(name for trial in of_agent for name in trial.rewards))
        _add_all(builder, of_agent, names or [_MAIN_REWARD])
        if summary:
            job = summary.json()
            builder.stated += _means(job, agent, names)
            if len(agents) == 1:
                builder.stated.append(StatedFigure("", number(job["n_total_trials"]), "attempts"))
        leave_out_logs(builder, logs)
        defaults = {_MAIN_REWARD} if _MAIN_REWARD in names else None
        yield builder.build(agent_name(*agent), defaults=defaults)


def _add_all(builder: RunBuilder, trials: list[_Trial], reward_names: list[str]) -> None:
    attempts: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        attempts[trial.dataset, trial.task] += 1
        failure = ": ".join(filter(None, (trial.exception, trial.message)))
        record = builder.add(
            {"exception": trial.exception},
            task=trial.dataset,
            item=trial.task,
            repeat=attempts[trial.dataset, trial.task],
            error=None if trial.rewards else failure or "The trial was not graded.",
        )
        for name in reward_names:
            score = trial.rewards.get(name, math.nan)
            metric = Metric(name=name) if name == _MAIN_REWARD else Metric.named(name)
            builder.score(record, metric, score, failure if trial.rewards else None)
        if trial.rewards and trial.spent:
            builder.add_resources(record, **trial.spent)
        builder.count_used(trial.source)


def _means(job: dict[str, Any], agent: tuple[str, str], names: list[str]) -> Iterator[StatedFigure]:
    """The job's means. That of a lone reward is called "mean", whatever the reward's name."""
    for key, stats in job["stats"]["evals"].items():
        owner, _, dataset = key.rpartition("__")
        if owner == "__".join(filter(None, agent)):
            for means in as_list(stats.get("metrics"))[:1]:
                for name in names:
                    mean = means.get("mean" if len(names) == 1 else name)
                    yield StatedFigure(name, number(mean), "pooled", task=dataset)


HARBOR = harness("harbor", _claims, _read)
