"""`evalstats compare --explain` on 100,000 items with real outputs, beside the same without it."""

import os
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from tests.analysis.planted import planted, solutions
from tests.benchmarks.command import measure
from tests.conftest import ROOT

ITEMS = 100_000
CASES = {
    "no fault": (None, 1),
    "cut off": ("cut at characters", 1),
    "a new phrase": ("new phrase", 1),
    "a new phrase, 20 tasks": ("new phrase", 20),
    "no fault, 20 tasks": (None, 20),
}


def enlarged(run, tasks):
    """The run's questions over and over, each copy's outputs made distinct by a number."""
    lines = run.take(np.arange(ITEMS) % len(run)).reset_index(drop=True)
    numbers = pd.Series(lines.index).astype("str")
    return lines.drop(columns=["input", "expected"]).assign(
        item="q" + numbers,
        task="task " + pd.Series(lines.index % tasks).astype("str"),
        output=numbers + ". " + lines["output"],
    )


def processor_time(*arguments):
    before = os.times()
    measure(*arguments)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def main():
    real = Path(os.environ.get("EVALSTATS_REAL_DATA", ROOT.parent / "shared" / "real"))
    if not real.is_dir():
        print("Skipped: set EVALSTATS_REAL_DATA to the folder of public result files.")
        return
    runs = solutions(real)
    print("Two models' GSM8K solutions; processor time, median of 3 alternating runs")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{side}.csv") for side in ("baseline", "candidate")]
        for name, (fault, tasks) in CASES.items():
            enlarged(runs["6b_verification"], tasks).to_csv(paths[0], index=False)
            candidate = enlarged(runs["175b_finetuning"], tasks)
            (planted(candidate, fault)[0] if fault else candidate).to_csv(paths[1], index=False)
            command = ("-m", "evalstats", "compare", *paths)
            times = [
                (processor_time(*command, "--explain"), processor_time(*command)) for _ in range(3)
            ]
            explained, plain = map(median, zip(*times, strict=True))
            print(f"  {name:24}{explained / plain:4.1f}x ({explained:.1f} s against {plain:.1f} s)")


if __name__ == "__main__":
    main()
