"""Run with RAGAS_DO_NOT_TRACK=true."""

from ragas import EvaluationDataset, evaluate
from ragas.metrics import ExactMatch, RougeScore, StringPresence

rows = [
    {"user_input": f"What is {n} + {n}?", "response": answer, "reference": str(2 * n)}
    for n, answer in enumerate(["0", "3", "It is 4", "6"])
]
result = evaluate(EvaluationDataset.from_list(rows), [ExactMatch(), StringPresence(), RougeScore()])
result.to_pandas().to_csv("run.csv")
print(result)
