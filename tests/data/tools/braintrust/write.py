"""The SDK logs to memory. Its rows are what the service stores, and `fetch()` returns.

Everything is async, because only this thread logs to memory. No name can be resolved either.
"""

import asyncio
import json
from pathlib import Path
from unittest.mock import patch

from braintrust import current_span, logger
from braintrust.framework import Evaluator, run_evaluator
from braintrust.test_helpers import init_test_exp, simulate_login


async def task(n):
    with current_span().start_span("model", type="llm") as span:
        span.log(metrics={"tokens": 10 + n["n"]})
    return ["0", "3", "4"][n["n"]]  # Fails on the fourth.


async def correctness(output, expected):
    with current_span().start_span("judge", type="llm") as span:
        span.log(metrics={"tokens": 900})
    return {"score": float(output == expected), "metadata": {"rationale": f"It says {output}."}}


async def brevity(output):
    return None if output == "0" else 1 / int(output)


data = [{"input": {"n": n}, "expected": str(2 * n), "metadata": {"level": n % 2}} for n in range(4)]
evaluator = Evaluator(
    "sums", "sums", data, task, [correctness, brevity], "run", None, summarize_scores=False
)
patch("socket.getaddrinfo", side_effect=OSError("offline")).start()
simulate_login()
with logger._internal_with_memory_background_logger() as memory:
    asyncio.run(run_evaluator(init_test_exp("run", "sums"), evaluator, None, []))
    rows = memory.pop()
rows = [{field: row[field] for field in row if field != "context"} for row in rows]
Path("run.json").write_text(json.dumps(rows, indent=1))
