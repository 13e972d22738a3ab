"""Needs `phoenix serve` on 127.0.0.1:16006, with PHOENIX_TELEMETRY_ENABLED=false."""

from urllib.request import urlretrieve

import pandas as pd
from phoenix.client import Client
from phoenix.evals import Score, create_evaluator, evaluate_dataframe

URL = "http://127.0.0.1:16006"


def task(input):
    return ["0", "3", "4"][int(input["question"][0])]  # Fails on the fourth.


def correctness(output, expected):
    return {"score": float(output == expected["answer"]), "explanation": f"It says {output}."}


def brevity(output):
    return 1 / int(output)  # Fails on "0".


client = Client(base_url=URL)
dataset = client.datasets.create_dataset(
    name="sums",
    inputs=[{"question": f"{n} + {n}?"} for n in range(4)],
    outputs=[{"answer": str(2 * n)} for n in range(4)],
    metadata=[{"level": n % 2} for n in range(4)],
)
experiment = client.experiments.run_experiment(
    dataset=dataset, task=task, evaluators=[correctness, brevity], repetitions=2, retries=0
)
for kind in ("csv", "json"):
    urlretrieve(f"{URL}/v1/experiments/{experiment['experiment_id']}/{kind}", f"run.{kind}")


@create_evaluator(name="waffle", direction="minimize")
def waffle(output):
    return Score(score=1 / int(output), explanation=f"It says {output}.")  # Fails on "0".


frame = pd.DataFrame({"input": [f"{n} + {n}?" for n in range(4)], "output": [*"0346"]})
evaluate_dataframe(frame, [waffle], exit_on_error=False, max_retries=0).to_csv("evals.csv")
