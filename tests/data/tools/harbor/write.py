"""A job needs containers, so its results are made up, and Harbor's own classes write them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from harbor.metrics.mean import Mean
from harbor.models.job.result import JobResult, JobStats
from harbor.models.trial.result import TrialResult

START = datetime(2026, 1, 1, tzinfo=UTC)
TRIALS = [
    ("sort__aaaaaaa", 1, None),
    ("sort__bbbbbbb", 0, "AgentTimeoutError"),
    ("merge__aaaaaaa", 1, None),
    ("merge__bbbbbbb", 0, "VerifierTimeoutError"),
]


def write(path, model, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(model.model_dump_json(**options) + "\n")


results = []
for name, reward, exception in TRIALS:
    task = name.partition("__")[0]
    failure = {"exception_message": "Out of time", "exception_traceback": "", "occurred_at": START}
    result = TrialResult(
        task_name=task,
        trial_name=name,
        trial_uri=name,
        task_id={"path": task},
        source="chores",
        task_checksum="0",
        config={"task": {"path": task}, "trial_name": name},
        agent_info={"name": "stub", "version": "1", "model_info": {"name": "small"}},
        agent_result={"n_input_tokens": 90, "n_output_tokens": 10, "cost_usd": 0.5},
        verifier_result={"rewards": {"reward": reward}},
        exception_info=exception and {"exception_type": exception, **failure},
        agent_execution={"started_at": START, "finished_at": START + timedelta(seconds=30)},
    )
    write(Path("job", name, "result.json"), result)
    results.append(result)
stats = JobStats.from_trial_results(results)
rewards = [result.verifier_result.rewards if result.reward_valid else None for result in results]
stats.evals["stub__small__chores"].metrics.append(Mean().compute(rewards))
job = JobResult(id=uuid4(), started_at=START, n_total_trials=len(results), stats=stats)
write(Path("job/result.json"), job, exclude={"trial_results"})
