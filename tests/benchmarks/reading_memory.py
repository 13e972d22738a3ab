"""Peak memory in reading a large synthetic lm-eval samples file, as a share of the file's size.

python -m tests.benchmarks.reading_memory [MEGABYTES]
"""

import hashlib
import json
import random
import resource
import string
import sys
import tempfile
import time
from pathlib import Path

from evalstats.readers.read import read_runs

SHOTS = 8


def write_samples(path, size):
    """Worked problems of GSM8K's length. No two prompts share their few-shot examples."""
    rng = random.Random(0)
    prose = "".join(rng.choices(string.ascii_lowercase + " " * 6, k=1_000_000))

    def words(length):
        start = rng.randrange(len(prose) - length)
        return prose[start : start + length]

    items = 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < size:
            doc = {"question": words(240), "answer": words(290)}
            shots = "".join(
                f"Question: {words(240)}\nAnswer: {words(290)}\n\n" for _ in range(SHOTS)
            )
            sample = {
                "doc_id": items,
                "doc": doc,
                "target": doc["answer"],
                "arguments": {"gen_args_0": {"arg_0": shots + doc["question"], "arg_1": {}}},
                "resps": [[words(300)]],
                "filtered_resps": ["42"],
                "filter": "strict-match",
                "metrics": ["exact_match"],
                "doc_hash": hashlib.sha256(doc["question"].encode()).hexdigest(),
                "exact_match": rng.randrange(2),
            }
            file.write(json.dumps(sample) + "\n")
            items += 1
    return items


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def parse_lines(path):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)


def timed(function, path):
    start = time.process_time()
    return function(path), time.process_time() - start


def main():
    size = int(sys.argv[1] if len(sys.argv) > 1 else 1000) * 10**6
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples_sums_2026-01-01T00-00-00.jsonl")
        items = write_samples(path, size)
        before = peak_bytes()
        (run,), reading = timed(read_runs, path)
        grown = peak_bytes() - before
        _, parsing = timed(parse_lines, path)
    assert len(run.records) == items
    print(f"{size / 1e6:,.0f} MB, {items:,} items")
    print(f"growth in peak memory / file size: {grown / size:.2f}")
    print(f"processor time / that of json.loads on each line: {reading / parsing:.1f}")


if __name__ == "__main__":
    main()
