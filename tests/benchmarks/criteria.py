"""What checking 50 release criteria adds to comparing the sample, in processor time."""

import os
import subprocess
import sys
import time

os.environ.setdefault("OMP_NUM_THREADS", "1")

from itertools import islice, product

from evalstats import compare, read_runs
from evalstats.model.criteria import Criterion, Policy
from evalstats.workspace.criteria_file import Criteria
from tests.conftest import SAMPLE


def fifty(tasks):
    """Each task, the overall row, a segment, cost and latency, under every kind of bar."""
    subjects = [
        *({"task": task} for task in (None, *tasks)),
        {"task": tasks[1], "where": {"difficulty": ("hard",)}},
        {"metric": "cost"},
        *({"metric": "latency", "statistic": name} for name in ("mean", "median", "p95")),
    ]
    bars = [{"at_least": 1}, {"at_most": 1}, {"loses_at_most": 0.02}, {"gains_at_least": "1%"}]
    criteria = (Criterion(**subject, **bar) for bar, subject in product(bars, subjects))
    return Criteria(policy=Policy(criteria=tuple(islice(criteria, 50))))


def seconds(criteria):
    runs = [read_runs(path)[0] for path in SAMPLE]
    start = time.process_time()
    compare(*runs, criteria=criteria).to_dict()
    return time.process_time() - start


def command_seconds():
    before = os.times()
    command = [sys.executable, "-m", "evalstats", "compare", *SAMPLE]
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main():
    criteria = fifty(sorted(read_runs(SAMPLE[0])[0].tasks))
    times = [(seconds(None), seconds(criteria)) for _ in range(7)]
    plain, checked = map(min, zip(*times, strict=True))
    added, command = checked - plain, min(command_seconds() for _ in range(3))
    print(
        f"{len(criteria.policy.criteria)} criteria add {1000 * added:.0f} ms: {added / command:.0%}"
        f" to the command, and {added / plain:.0%} to comparing runs that are already read"
    )


if __name__ == "__main__":
    main()
