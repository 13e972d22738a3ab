"""A BLEU comparison of two WMT22 systems, beside sacrebleu's own paired bootstrap."""

from statistics import median

from tests.benchmarks.command import measure
from tests.calibration.computed import FOLDER


def main():
    if not FOLDER.is_dir():
        print(f"Skipped, since {FOLDER} is absent (see EVALSTATS_REAL_DATA)")
        return
    reference, *runs = (FOLDER / f"{name}.en" for name in ("reference", "Online-G", "PROMT"))
    commands = (
        ("-m", "evalstats", "compare", *runs, "--reference", reference, "--compute", "bleu"),
        (
            "-m",
            "sacrebleu",
            reference,
            "-i",
            *runs,
            "-m",
            "bleu",
            "--paired-bs",
            "-f",
            "text",
            "-q",
        ),
    )
    rounds = [[measure(*command)[0] for command in commands] for _ in range(9)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    print("1,984 segments; whole commands; median of 9 alternating runs")
    print(f"  {ours / theirs:.2f}x sacrebleu --paired-bs ({ours:.2f} s against {theirs:.2f} s)")


if __name__ == "__main__":
    main()
