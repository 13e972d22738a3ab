"""The processor time to read a million items, as a ratio to pandas' for the same file."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from evalstats.readers.read import read_runs

ITEMS = 1_000_000


def seconds(read, path):
    times = []
    for _ in range(1 if path.suffix == ".jsonl" else 3):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def main():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "task": rng.choice([f"task {n}" for n in range(20)], ITEMS),
            "item": [f"q{n}" for n in range(ITEMS)],
            "score": rng.random(ITEMS).round(4),
        }
    )
    formats = {
        "csv": (lambda path: frame.to_csv(path, index=False), pd.read_csv),
        "parquet": (frame.to_parquet, pd.read_parquet),
        "jsonl": (
            lambda path: frame.to_json(path, orient="records", lines=True),
            lambda path: pd.read_json(path, lines=True),
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for extension, (write, read) in formats.items():
            path = Path(folder, f"run.{extension}")
            write(path)
            ours, theirs = seconds(read_runs, path), seconds(read, path)
            print(f"{extension}: {ours / theirs:.1f} times pandas ({ours:.2f} s, {theirs:.2f} s)")


if __name__ == "__main__":
    main()
