"""Run with MLFLOW_DISABLE_TELEMETRY=true."""

import tempfile

import mlflow
from mlflow.entities import Feedback
from mlflow.genai.scorers import scorer

mlflow.set_tracking_uri(f"sqlite:///{tempfile.mkdtemp()}/mlflow.db")


def answer(question):
    return {"0 + 0?": "0", "1 + 1?": "3", "2 + 2?": "4", "3 + 3?": "6"}[question]


@scorer
def correctness(outputs, expectations):
    right = outputs == expectations["expected_response"]
    return Feedback(value="yes" if right else "no", rationale=f"It says {outputs}.")


@scorer
def brevity(outputs):
    return 1 / int(outputs)  # Fails on "0".


data = [
    {
        "inputs": {"question": f"{n} + {n}?"},
        "expectations": {"expected_response": str(2 * n), "max_words": 5 + n},
    }
    for n in range(4)
]
result = mlflow.genai.evaluate(data=data, predict_fn=answer, scorers=[correctness, brevity])
result.result_df.to_csv("run.csv", index=False)
print(result.metrics)
