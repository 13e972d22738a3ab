"""A BLEU comparison of two WMT22 systems, beside sacrebleu's own paired bootstrap."""

import subprocess
import sys
from statistics import median

from tests.calibration.computed import FOLDER

# Each round has a process of its own, since sacrebleu remembers the lines that it has tokenized.
TIMED = """
import sys, time
{imports}
start = time.process_time()
try:
    main()
finally:
    print(time.process_time(), time.process_time() - start, file=sys.stderr)
"""
OURS = "import sacrebleu, evalstats.cli.loading, evalstats.cli.output\n"
OURS += "from evalstats.cli import main"
THEIRS = "from sacrebleu.sacrebleu import main"


def measure(imports, *arguments):
    """Processor seconds of the whole command, and of what follows its imports."""
    command = [sys.executable, "-c", TIMED.format(imports=imports), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [*map(float, done.stderr.split()[-2:])]


def main():
    if not FOLDER.is_dir():
        print(f"Skipped, since {FOLDER} is absent (see EVALSTATS_REAL_DATA)")
        return
    reference, *runs = (FOLDER / f"{name}.en" for name in ("reference", "Online-G", "PROMT"))
    rounds = [
        measure(OURS, "compare", *runs, "--reference", reference, "--compute", "bleu")
        + measure(THEIRS, reference, "-i", *runs, "-m", "bleu", "--paired-bs", "-f", "text")
        for _ in range(9)
    ]
    times = [*map(median, zip(*rounds, strict=True))]
    print("1,984 segments; median of 9 alternating runs")
    for name, ours, theirs in zip(("whole", "after imports"), times, times[2:], strict=False):
        print(f"  {name:14}{ours / theirs:4.2f}x sacrebleu ({ours:.2f} s against {theirs:.2f} s)")


if __name__ == "__main__":
    main()
