"""Small synthetic files in the formats that have no fixture written by the harness itself."""

import io

import pyarrow as pa
import pyarrow.parquet as pq


def trial(status, number=1, **graders):
    validations = {
        name: {"score": s, "feedback": f"{name} says {s}"} for name, s in graders.items()
    }
    return {
        "run_number": number,
        "status": status,
        "duration_ms": 1500,
        "validations": validations or None,
        "session_digest": {"usage": {"input_tokens": 30, "output_tokens": 12}},
        "final_output": "Done.",
        **({"error_msg": "Timed out."} if status == "error" else {}),
    }


def waza(*tasks, **summary):
    return {
        "eval_id": "run-1",
        "eval_name": "deploy",
        "config": {"model_id": "small"},
        "summary": summary,
        "tasks": [{"test_id": f"t{n}", "runs": runs} for n, runs in enumerate(tasks)],
    }


def raif_eval(description, *statuses, **fields):
    return {
        "description": description,
        "passed": all(status == "passed" for status in statuses),
        "expectation_results": [{"description": "is polite", "status": s} for s in statuses],
        **fields,
    }


def raif(*evals):
    return {
        "run_at": "2026-01-01T00:00:00Z",
        "configuration": {"default_llm_model_key": "small"},
        "results": {"Replies": list(evals)},
        "summary": {"total_evals": len(evals), "passed_evals": sum(e["passed"] for e in evals)},
    }


def raif_call(response, **fields):
    return {
        "source_type": "Raif::Task",
        "system_prompt": "Be kind.",
        "messages": [{"role": "user", "content": [{"type": "input_text", "text": "Greet me."}]}],
        "response": response,
        "started_at": "2026-01-01T00:00:00Z",
        "completed_at": "2026-01-01T00:00:03Z",
    } | fields


def rollout(question, reward, index=None, repeat=0, **fields):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    reply = {"type": "message", "role": "assistant", "content": [{"text": "Seven."}]}
    return {
        "responses_create_params": {"input": messages},
        "response": {"model": "policy_model", "output": [reply], "usage": {"total_tokens": 20}},
        "reward": reward,
        **({} if index is None else {"_ng_task_index": index, "_ng_rollout_index": repeat}),
        **fields,
    }


def gym_aggregate(mean, agent="math", **group):
    metrics = {"agent_metrics": {"mean/reward": mean}, "group_level_metrics": [group]}
    return [{"agent_ref": {"name": agent}, **metrics}]


def gym_profile(question, index, *rewards):
    keys = [{"_ng_task_index": index, "_ng_rollout_index": n} for n in range(len(rewards))]
    return {
        "_ng_task_index": index,
        "mean/reward": sum(rewards) / len(rewards),
        "sample": {"responses_create_params": {"input": question}},
        "rollout_infos": [
            key | {"reward": reward, "total_tokens": 20}
            for key, reward in zip(keys, rewards, strict=True)
        ],
    }


def swe_report(**changes):
    return {
        "total_instances": 6,
        "resolved_instances": 2,
        "submitted_ids": ["a__a-1", "a__a-2", "a__a-3", "b__b-4", "b__b-5"],
        "resolved_ids": ["a__a-1", "a__a-2"],
        "unresolved_ids": ["a__a-3"],
        "empty_patch_ids": ["b__b-4"],
        "error_ids": ["b__b-5"],
        "incomplete_ids": ["b__b-6"],
    } | changes


def deepeval_case(question, *results, **fields):
    keys = ("name", "score", "success", "error")
    return {
        "name": "test_case_0",
        "input": question,
        "actualOutput": "An answer.",
        "metricsData": [
            {"threshold": 0.5, "reason": "Because."} | dict(zip(keys, result, strict=False))
            for result in results
        ],
        **fields,
    }


def helm_entry(item, score, split="test", **fields):
    means = {"exact_match": score, "exact_match@5": 1, "num_bytes": 2, "inference_runtime": 0.5}
    stats = [{"name": {"name": name, "split": split}, "mean": m} for name, m in means.items()]
    return {"instance_id": item, "train_trial_index": 0, "stats": stats, **fields}


def helm_request(item, *, success=True):
    return {
        "instance": {
            "id": item,
            "input": {"text": "Which is red?"},
            "references": [{"output": {"text": "a rose"}, "tags": ["correct"]}],
        },
        "train_trial_index": 0,
        "output_mapping": {"A": "a rose", "B": "the sky"},
        "request": {"prompt": "Question: Which is red?"},
        "result": {"success": success, "completions": [{"text": " B"}] if success else []},
    }


def helm(entries, requests=(), mean=0.5):
    spec = {"scenario_spec": {"args": {"subject": "art"}}, "adapter_spec": {"model": "small"}}
    return {
        "per_instance_stats.json": list(entries),
        "run_spec.json": {"name": "quiz:subject=art,model=small", **spec},
        "scenario_state.json": {"adapter_spec": {}, "request_states": list(requests)},
        "stats.json": [
            {"name": {"name": "exact_match", "split": "test"}, "count": 1, "mean": mean}
        ],
    }


def lighteval_row(item, query, gold=0, **metrics):
    doc = {"id": str(item), "task_name": "quiz|0", "query": query, "choices": [" Yes", " No"]}
    return {
        "doc": doc | {"gold_index": gold},
        "metric": metrics,
        "model_response": {"logprobs": [-0.1, -2.0], "output_tokens": [[1], [2]]},
    }


def lighteval(acc=0.5, rows=None):
    rows = rows or [
        lighteval_row(n, f"Is {n} odd?", 1 - n, acc=n, slips=2.0, f1={"golds": [n], "preds": [1]})
        for n in (0, 1)
    ]
    pq.write_table(pa.Table.from_pylist(rows), details := io.BytesIO())
    return {
        "details/details_quiz|0_2026-01-01T00-00-00.1.parquet": details.getvalue(),
        "results/results_2026-01-01T00-00-00.1.json": {
            "config_general": {"model_name": "small"},
            "results": {"quiz|0": {"acc": acc, "f1": 0.67}, "all": {"acc": acc}},
            "config_tasks": {
                "quiz|0": {"metrics": [{"metric_name": "slips", "higher_is_better": False}]}
            },
        },
    }
