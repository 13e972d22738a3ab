"""The whole command on files of several shapes, beside a fresh Python with pandas."""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

PANDAS = "import sys, pandas; [pandas.read_csv(path) for path in sys.argv[1:]]"
SAMPLE = Path(__file__).parents[2] / "sample_data"
RUNS = 5


def measure(*arguments):
    """Seconds on the clock and of processor time, and the most megabytes in memory."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def tables(tasks, items, *, graded=False, texts=False):
    """Two synthetic runs, which differ on a fifth of the items. The second is shuffled."""
    random, numbers = np.random.default_rng(0), np.arange(items)
    before = random.random(items)
    after = np.where(random.random(items) < 0.2, random.random(items), before)
    for scores, order in ((before, numbers), (after, random.permutation(items))):
        frame = pd.DataFrame({"task": numbers % tasks, "item": numbers}).astype("str")
        frame = frame.assign(task="task " + frame["task"], item="q" + frame["item"])
        frame["score"] = scores.round(6) if graded else (scores < 0.7).astype(int)
        if texts:
            frame["input"] = "A synthetic question of the usual sort, about " + frame["item"] + "?"
            frame["output"] = "The answer, after some working, is " + frame["score"].astype("str")
        yield frame.take(order)


def two_files(folder, *shape, flags=(), **kind):
    """The command's arguments, and the files for pandas to read."""
    paths = [folder / f"{side}.csv" for side in ("baseline", "candidate")]
    for frame, path in zip(tables(*shape, **kind), paths, strict=True):
        frame.to_csv(path, index=False)
    return ["compare", *paths, *flags], paths


def one_item_files(folder, suffix):
    """Here pandas is only imported."""
    frame = next(tables(5, 500, texts=True))
    with zipfile.ZipFile(folder / "run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, record in enumerate(frame.to_dict("records")):
            as_csv = frame.iloc[[number]].to_csv(index=False)
            text = json.dumps(record, indent=2) if suffix == "json" else as_csv
            archive.writestr(f"run/{record['item']}.{suffix}", text)
    return ["summary", folder / "run.zip", "--json"], []


def the_sample(_):
    """Here, too, pandas is only imported."""
    return ["compare", SAMPLE / "baseline.csv", SAMPLE / "candidate.csv"], []


_many_tasks = partial(two_files, flags=["--json"])
WORK = {
    "the sample": the_sample,
    "2,000 tasks x 20, pass/fail": lambda at: _many_tasks(at, 2_000, 40_000),
    "2,000 tasks x 20, continuous": lambda at: _many_tasks(at, 2_000, 40_000, graded=True),
    "zip of 500 CSV files": lambda at: one_item_files(at, "csv"),
    "zip of 500 JSON files": lambda at: one_item_files(at, "json"),
    "a million, pass/fail": lambda at: two_files(at, 20, 10**6),
    "a million, pass/fail, texts": lambda at: two_files(at, 20, 10**6, texts=True),
    "a million, continuous": lambda at: two_files(at, 20, 10**6, graded=True),
    "a million, continuous, texts": lambda at: two_files(at, 20, 10**6, graded=True, texts=True),
}


def main():
    print(f"Median of {RUNS} alternating runs")
    for name, write in WORK.items():
        with tempfile.TemporaryDirectory() as folder:
            arguments, paths = write(Path(folder))
            runs = [
                (measure("-m", "evalstats", *arguments), measure("-c", PANDAS, *paths))
                for _ in range(RUNS)
            ]
        ours, theirs = np.median(runs, axis=0)
        clock, processor, _ = ours / theirs
        print(
            f"  {name:30}{clock:5.1f}x pandas on the clock ({ours[0]:.2f} s),"
            f" {processor:4.1f}x in processor time ({ours[1]:.2f} s), {ours[2]:,.0f} MB"
        )


if __name__ == "__main__":
    main()
