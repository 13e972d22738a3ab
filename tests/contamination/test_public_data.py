"""GSM8K and JSTS, read in place."""

import json
import random
import re
from collections import Counter

import pytest

from evalstats.contamination import CorpusFile, corpus_files, scan
from evalstats.contamination.eval_items import eval_items
from evalstats.readers.io.source import Source
from tests.contamination.support import as_items, flags, json_lines, scan_texts

INSTRUCTION = "Solve the following problem. Think step by step, and end with the number alone."


def questions_in(path):
    return [item.text for item in eval_items(Source.from_path(path))]


@pytest.mark.parametrize("case", range(5))
def test_expected_values(real, case):
    expected = json.loads((real / "expected_contamination.json").read_bytes())[case]
    fields, n = [expected["field"]], expected["n"]
    items = eval_items(Source.from_path(real / expected["eval"]), fields)
    result = scan(items, corpus_files([real / expected["train"]]), n=n, fields=fields)
    for name in ("eval_items", "items_with_shared_grams", "exact_duplicates", "overlap"):
        assert getattr(result, name) == pytest.approx(expected[name], abs=1e-8)
    counts = {count.tokens: count.items for count in result.run_counts}
    flag_item = Counter(flags(result))
    if "gsm8k" in expected["eval"]:
        assert (counts[5], counts[8], counts[13]) == (921, 80, 3)
        assert (result.status, flag_item["leaked"]) == ("low", 0)
        assert flag_item["partial"] == (39 if n <= 8 else 3)
    else:
        assert (result.status, flag_item["leaked"], flag_item["partial"]) == ("stop", 96, 1)


@pytest.mark.parametrize("instruction", ["", f"{INSTRUCTION}\n"], ids=["bare", "instructed"])
def test_planted_copies_are_all_leaked_and_no_untouched_item_is(real, instruction):
    folder = real / "contamination/gsm8k"
    questions = questions_in(folder / "test.jsonl")
    train = questions_in(folder / "train.jsonl")
    rng = random.Random(0)
    disguises = [
        str,
        str.upper,
        lambda text: text.replace(" ", " \n\t"),
        lambda text: " ".join([*rng.sample(train, 10), text, *rng.sample(train, 10)]),
    ]
    planted = rng.sample(range(len(questions)), 200)
    copies = [disguises[turn % 4](questions[number]) for turn, number in enumerate(planted)]
    records = [{"text": instruction + text} for text in train] + [{"text": c} for c in copies]
    items = as_items([instruction + question for question in questions])

    result = scan(items, [CorpusFile("train.jsonl", json_lines(records))])

    assert {number for number, flag in enumerate(flags(result)) if flag == "leaked"} == set(planted)
    lines = [result.items[number].passage.line for number in planted]
    assert lines == list(range(len(train) + 1, len(train) + 201))


def change_numbers(text):
    return re.sub(r"\d+", lambda number: str(int(number[0]) + 1), text)


def change_every_seventh_word(text):
    return " ".join("thing" if i % 7 == 6 else word for i, word in enumerate(text.split()))


@pytest.mark.parametrize(
    ("edit", "counts"), [(change_numbers, (91, 107, 2)), (change_every_seventh_word, (0, 6, 194))]
)
def test_edited_copies_escape_as_often_as_the_manual_says(real, edit, counts):
    questions = questions_in(real / "contamination/gsm8k/test.jsonl")[:200]
    flag_item = Counter(flags(scan_texts(questions, map(edit, questions))))
    assert (flag_item["leaked"], flag_item["partial"], flag_item["clean"]) == counts
