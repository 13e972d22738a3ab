"""`evalstats rank` and `history`: many runs beside one pair, and growth with the number of runs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from evalstats import audit, compare, rank, read_runs
from tests.analysis.many_runs import passes
from tests.benchmarks.comparison import timed
from tests.calibration.halves import FILE

PAIR = ["gpt-4-0613", "gpt-4o-mini-2024-07-18"]
ITEMS = 10_000


def command(*arguments):
    """The processor time and the peak bytes of a fresh process."""
    line = [sys.executable, "-m", "evalstats", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def livebench():
    print("All of LiveBench's 93 models beside one pair (target at most 10x)")
    pair = command("compare", FILE, "--runs", *PAIR)[0]
    runs = read_runs(FILE)
    two = [run for run in runs if run.name in PAIR]
    in_python = timed(compare, *two, tries=3)[1]
    for label, baseline in (("rank", None), ("rank against a baseline", PAIR[0])):
        total = command("rank", FILE, *(["--baseline", baseline] if baseline else []))[0]
        read = timed(rank, runs, baseline, tries=3)[1]
        print(
            f"  {label:26}{total / pair:4.1f}x ({total:.1f} s); once read, {read / in_python:.1f}x"
        )


def write_runs(folder, count):
    """A file a night, with the sample's own questions and answers as its texts."""
    sample = pd.read_csv(Path(__file__).parents[2] / "sample_data" / "baseline.csv")
    lines = sample[["input", "expected", "output"]].sample(ITEMS, replace=True, random_state=0)
    lines = lines.assign(item=[f"q{n}" for n in range(ITEMS)], task=np.arange(ITEMS) % 10)
    rng = np.random.default_rng(0)
    scores = passes(rng, np.where(np.arange(count) < count // 2, 0.7, 0.65), ITEMS)
    folder.mkdir()
    for day, night_scores in zip(pd.date_range("2026-01-01", periods=count), scores, strict=True):
        table = lines.assign(
            model="bot", score=night_scores, latency_ms=rng.integers(500, 900, ITEMS)
        )
        table.to_csv(folder / f"{day:%Y-%m-%d}.csv", index=False)
    return folder


def growth():
    print(f"100 runs of {ITEMS:,} items with texts, beside 10 (target at most 10x, under 2 GB)")
    with tempfile.TemporaryDirectory() as root:
        folders = [write_runs(Path(root, f"{count} runs"), count) for count in (10, 100)]
        for arguments in (["rank", "--baseline", "2026-01-01"], ["history"]):
            (few, _), (many, peak) = (command(*arguments, folder) for folder in folders)
            print(f"  {arguments[0]:26}{many / few:4.1f}x ({many:.1f} s), {peak / 1e9:.2f} GB")
        runs = [run for path in sorted(folders[1].iterdir()) for run in read_runs(path)]
        audited, ranked = (timed(analyse, runs, tries=3)[1] for analyse in (audit, rank))
        print("Auditing those 100 runs, beside ranking them (target at most 1x)")
        print(f"  {'once read':26}{audited / ranked:4.2f}x ({audited:.1f} s)")


if __name__ == "__main__":
    if FILE.is_file():
        livebench()
    growth()
