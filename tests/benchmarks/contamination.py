"""The command on GSM8K's test questions and training text, beside the script one would write."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

from tests.conftest import REAL

GSM8K = REAL / "contamination" / "gsm8k"
COPIES = 24
"""Of the training file, which makes 100 MB."""
RUNS = 5
LENGTHS = (5, 8)
"""Of the n-grams: the default, and one at which few match by chance."""
PLAIN = r"""
import json, re, sys
def grams(text): w = re.findall(r"\w+", text.lower()); return zip(*(w[i:] for i in range(N)))
wanted = {gram for line in open(sys.argv[1]) for gram in grams(json.loads(line)["question"])}
found = {gram for text in TEXTS for gram in wanted.intersection(grams(text))}
print(len(found))
"""
RECORDS = "(text for line in open(sys.argv[2]) for text in json.loads(line).values())"
LINES = "open(sys.argv[2])"


class Cost(NamedTuple):
    processor: float
    clock: float
    megabytes: float
    output: bytes


def cost(*arguments):
    """Of a fresh Python, with any workers that it starts."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, time.perf_counter() - start, usage.ru_maxrss / 1e3, output)


def command(train, *options):
    arguments = ["contamination", GSM8K / "test.jsonl", "--train", train, "--json", *options]
    return cost("-m", "evalstats", *arguments)


def medians(*work):
    """The median of each, over alternating runs."""
    runs = [[each() for each in work] for _ in range(RUNS)]
    return [sorted(costs)[RUNS // 2] for costs in zip(*runs, strict=True)]


def beside_plain(name, path, texts, n):
    source = PLAIN.replace("TEXTS", texts).replace("(N)", f"({n})")
    script = ["-c", source, GSM8K / "test.jsonl", path]
    ours, plain = medians(lambda: command(path, f"-n{n}"), lambda: cost(*script))
    # The script neither normalizes Unicode nor casefolds, which costs it an n-gram or two.
    assert abs(len(json.loads(ours.output)["shared"]) - int(plain.output)) <= 2
    size = path.stat().st_size / 1e6
    print(
        f"{size:.0f} MB of {name}, n = {n}: {plain.processor / ours.processor:.1f}x the script "
        f"({ours.processor:.1f} s, {plain.processor:.1f} s), {size / ours.processor:.0f} MB/s"
    )
    return ours


def main():
    records = (GSM8K / "train.jsonl").read_bytes()
    texts = [text for line in records.splitlines() for text in json.loads(line).values()]
    with tempfile.TemporaryDirectory() as folder:
        path, plain, tenfold = (Path(folder, name) for name in ("a.jsonl", "a.txt", "tenfold"))
        with path.open("wb") as first, plain.open("wb") as second:
            first.writelines([records] * COPIES)
            second.writelines(["\n\n".join([*map(textwrap.fill, texts), ""]).encode()] * COPIES)
        one, _ = [beside_plain("JSON Lines", path, RECORDS, n) for n in LENGTHS]
        for n in LENGTHS:
            beside_plain("text wrapped at 70 characters", plain, LINES, n)

        (two,) = medians(lambda: command(path, "--workers=2"))
        assert two.output == one.output
        print(
            f"Two workers: {one.clock / two.clock:.2f}x one on the clock, "
            f"for {two.processor / one.processor:.2f}x the processor time"
        )
        tenfold.mkdir()
        for number in range(10):
            (tenfold / f"{number}.jsonl").hardlink_to(path)
        large = command(tenfold)
        print(
            f"Ten times the text: {large.megabytes / one.megabytes:.2f}x the memory "
            f"({large.megabytes:.0f} MB), {large.processor / one.processor:.1f}x the time"
        )


if __name__ == "__main__":
    main() if GSM8K.is_dir() else print("Skipped: set EVALSTATS_REAL_DATA to the public files.")
