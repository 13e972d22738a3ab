"""How many reworded copies are found and how many other items are matched, and at what cost.

Every other question has its copy planted. `EVALSTATS_REPHRASED_DATA` may name the `data` folder of
lm-sys/llm-decontaminator, for short questions and code.
"""

import csv
import json
import os
import random
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from evalstats.contamination import CorpusFile, scan
from evalstats.contamination.reworded import search
from tests.conftest import REAL
from tests.contamination.support import as_items, json_lines

GSM8K = REAL / "contamination" / "gsm8k"
MOST_WRONG = 0.01
"""The share of other items that the threshold may match, on the half that it is chosen on."""


def column(path, name="text"):
    return [json.loads(line)[name] for line in path.read_bytes().splitlines()]


def similarities(questions, copies, background, *, among=0):
    """Of the best match of each question whose copy is planted, and of each other one.

    Each copy has `among` texts of the background on either side of it, in one document.
    """
    rng = random.Random(0)
    texts = background + [
        " ".join([*rng.sample(background, among), copy, *rng.sample(background, among)])
        for copy in copies[::2]
    ]
    rng.shuffle(texts)
    corpus = [CorpusFile("train.jsonl", json_lines({"text": text} for text in texts))]
    with patch.object(search, "THRESHOLD", 0):
        result = search.with_rewordings(scan(as_items(questions), corpus), corpus)
    similarities = np.array(
        [item.reworded.similarity if item.reworded else 0 for item in result.items]
    )
    similarities[[item.flag == "leaked" for item in result.items]] = (
        np.nan
    )  # These are not looked for.
    return [half[~np.isnan(half)] for half in (similarities[::2], similarities[1::2])]


def gsm8k(numbers, **options):
    questions, copies = column(GSM8K / "test.jsonl", "question"), column(GSM8K / "rephrased.jsonl")
    chosen = ([texts[number] for number in numbers] for texts in (questions, copies))
    return similarities(*chosen, column(GSM8K / "train.jsonl", "question"), **options)


def report(name, copies, others):
    caught, wrong = (int((half >= search.THRESHOLD).sum()) for half in (copies, others))
    print(
        f"{name}: {caught} of {len(copies)} copies ({caught / len(copies):.1%}), "
        f"{wrong} of {len(others)} others ({wrong / len(others):.1%})",
        flush=True,
    )


def other_kinds(data):
    background = column(GSM8K / "train.jsonl", "question")
    for subject in ("sociology", "abstract_algebra"):
        with (data / f"rephrase/{subject}_test.csv").open(encoding="utf-8", newline="") as file:
            questions = [line[0] for line in csv.reader(file)]
        copies = column(data / f"rephrase/{subject}_test_rephrase_english_filtered_question.jsonl")
        pairs = [pair for pair in zip(questions, copies, strict=True) if pair[1].strip()]
        report(f"MMLU {subject}", *similarities(*zip(*pairs, strict=True), background))
    code = [
        text for texts in column(data / "database/CodeAlpacaDB.jsonl", "train") for text in texts
    ]
    tasks = column(data / "test/HumanEval.jsonl"), column(data / "rephrase/humaneval_python.jsonl")
    report("HumanEval", *similarities(*tasks, code))


def main():
    copies, others = gsm8k(range(660))
    lowest = next(n for n in range(100) if (others >= n / 100).mean() <= MOST_WRONG) / 100
    print(f"GSM8K's first half gives a threshold of {lowest}; {search.THRESHOLD} is in use")
    report("GSM8K, first half", copies, others)
    start = time.process_time()
    report("GSM8K, second half", *gsm8k(range(660, 1319)))
    print(f"  {659 / (time.process_time() - start):.0f} questions a second of processor time")
    report("The same, each copy among ten other questions", *gsm8k(range(660, 1319), among=5))
    if data := os.environ.get("EVALSTATS_REPHRASED_DATA"):
        other_kinds(Path(data))


if __name__ == "__main__":
    main() if GSM8K.is_dir() else print("Skipped: set EVALSTATS_REAL_DATA to the public files.")
