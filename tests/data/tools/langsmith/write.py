"""Run with LANGSMITH_TRACING=false. Nothing is uploaded."""

import uuid
from unittest.mock import MagicMock

from langsmith import Client, evaluate
from langsmith.schemas import Example


def app(inputs):
    return {"answer": ["0", "3", "4"][inputs["n"]], "score": 0.9}  # Fails on the fourth.


def correctness(outputs, reference_outputs):
    return outputs["answer"] == reference_outputs["answer"]


def tone(outputs):
    return {"key": "tone", "value": "curt"}


examples = [
    Example(
        id=uuid.UUID(int=n + 1),
        dataset_id=uuid.UUID(int=99),
        inputs={"question": "What is n + n?", "n": n},
        outputs={"answer": str(2 * n)},
    )
    for n in range(4)
]
client = Client(session=MagicMock(), api_key="none", auto_batch_tracing=False, info={})
results = evaluate(
    app, examples, [correctness, tone], client=client, upload_results=False, num_repetitions=2
)
results.to_pandas().to_csv("run.csv")
