"""The content-safety evaluators need Azure's service, so a stub returns their fields."""

import json
import tempfile

from azure.ai.evaluation import F1ScoreEvaluator, RougeScoreEvaluator, RougeType, evaluate


def app(query):
    return {"response": {"0 + 0?": "0", "1 + 1?": "3", "2 + 2?": "4", "3 + 3?": "6"}[query]}


def violence(*, response):
    score = int(response)
    return {
        "violence": "Very low" if score < 2 else "Medium",
        "violence_score": score,
        "violence_reason": f"It says {response}.",
        "violence_total_tokens": "812",
        "violence_threshold": 3,
        "violence_result": "pass" if score <= 3 else "fail",
    }


def brevity(*, response):
    return {"score": 1 / int(response)}  # Fails on "0".


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as data:
        for n in range(4):
            row = {"query": f"{n} + {n}?", "ground_truth": str(2 * n), "level": n % 2}
            print(json.dumps(row), file=data, flush=True)
        evaluators = {
            "f1": F1ScoreEvaluator(),
            "rouge": RougeScoreEvaluator(RougeType.ROUGE_1),
            "safety": violence,
            "brevity": brevity,
        }
        evaluate(data=data.name, target=app, evaluators=evaluators, output_path="run.json")
