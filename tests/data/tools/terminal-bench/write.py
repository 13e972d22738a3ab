"""A run needs containers, so its results are made up, and Terminal-Bench's classes write them."""

from pathlib import Path

from terminal_bench.harness.models import BenchmarkResults, TrialResults

TRIALS = [
    ("sort", 1, True, "unset"),
    ("sort", 2, False, "agent_timeout"),
    ("merge", 1, True, "unset"),
    ("merge", 2, None, "test_timeout"),
]

results = [
    TrialResults(
        trial_name=f"{task}.{attempt}-of-2.run",
        task_id=task,
        instruction=f"Please {task} the files.",
        is_resolved=resolved,
        failure_mode=mode,
        parser_results=None if resolved is None else {"test": "passed" if resolved else "failed"},
        total_input_tokens=90,
        total_output_tokens=10,
        agent_started_at="2026-01-01T00:00:00+00:00",
        agent_ended_at="2026-01-01T00:00:30+00:00",
    )
    for task, attempt, resolved, mode in TRIALS
]
Path("results.json").write_text(BenchmarkResults(results=results).model_dump_json(indent=4))
