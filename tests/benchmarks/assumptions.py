"""What finding and checking assumptions adds to a large comparison, in processor time."""

import os
import time

os.environ.setdefault("OMP_NUM_THREADS", "1")

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from evalstats import read_runs
from tests.benchmarks.comparison import in_full, synthetic

SHAPES = {
    "a score": lambda frame, _: frame,
    "a metric of unknown direction": lambda frame, _: frame.rename(columns={"score": "deflected"}),
    "a score, a second metric, a length and a status": lambda frame, rng: frame.assign(
        toxicity=(rng.random(len(frame)) < 0.02).astype(int),
        answer_length=rng.integers(50, 900, len(frame)),
        status=rng.choice(["ok", "cached"], len(frame)),
    ),
}


def seconds(runs, *, checked):
    with ExitStack() as stack:
        for name in () if checked else ("decide.find_guesses", "comparison.left_out_rows"):
            stack.enter_context(patch(f"evalstats.analysis.{name}", return_value=[]))
        start = time.process_time()
        in_full(*runs)
        return time.process_time() - start


def main():
    frames = [frame.drop(columns="repeat") for frame in synthetic(20, 50_000)]
    for name, shaped in SHAPES.items():
        with TemporaryDirectory() as folder:
            paths = [Path(folder, f"{side}.csv") for side in "ab"]
            for seed, (path, frame) in enumerate(zip(paths, frames, strict=True)):
                shaped(frame, np.random.default_rng(seed)).to_csv(path, index=False)
            start = time.process_time()
            runs = [read_runs(path)[0] for path in paths]
            reading = time.process_time() - start
        times = [[seconds(runs, checked=checked) for checked in (False, True)] for _ in range(5)]
        without, with_checks = np.min(times, axis=0)
        added = with_checks - without
        print(
            f"A million items with {name}: the checks add {added / without:.0%} to comparing,"
            f" and {added / (without + reading):.0%} to reading and comparing"
        )


if __name__ == "__main__":
    main()
