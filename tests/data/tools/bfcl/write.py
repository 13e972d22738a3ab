"""BFCL's checker grades four made-up answers. Its clients of real models are left out."""

import json
import sys
from pathlib import Path
from unittest.mock import MagicMock

for module in ("constants.model_config", "model_handler.base_handler", "model_handler.utils"):
    sys.modules[f"bfcl_eval.{module}"] = MagicMock()

from bfcl_eval.eval_checker.eval_runner import ast_file_runner  # noqa: E402
from bfcl_eval.utils import write_list_of_dicts_to_file  # noqa: E402

parameters = {"type": "dict", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
ids = [f"simple_python_{n}" for n in range(4)]
prompts = [
    {
        "id": item,
        "question": [[{"role": "user", "content": f"Double {n}."}]],
        "function": [{"name": "double", "parameters": parameters}],
    }
    for n, item in enumerate(ids)
]
truths = [{"id": item, "ground_truth": [{"double": {"n": [n]}}]} for n, item in enumerate(ids)]
said = [*(json.dumps([{"double": {"n": n}}]) for n in (0, 9, 2)), "Error during inference: 503"]
answers = [{"id": item, "result": text, "latency": 2} for item, text in zip(ids, said, strict=True)]
write_list_of_dicts_to_file("BFCL_v4_simple_python_result.json", answers, "result/small/non_live")
handler = MagicMock(decode_ast=lambda text, *_: json.loads(text))
print(ast_file_runner(handler, answers, prompts, truths, "simple_python", "small", Path("score")))
