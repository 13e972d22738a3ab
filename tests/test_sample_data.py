"""The sample tells the story that its README promises, checked without evalstats itself."""

import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import binomtest

from sample_data.make import make

FOLDER = Path(__file__).parents[1] / "sample_data"
FILES = ["baseline.csv", "candidate.csv", "ratings.csv", "training.jsonl"]
COMPRESSED = ["candidates.csv.gz", "nightly.csv.gz"]
STRICTEST_HOLM_LEVEL = 0.05 / 8


def words(text):
    return re.findall(r"\w+", text.casefold())


def eight_word_runs(text):
    tokens = words(text)
    return {tuple(tokens[at : at + 8]) for at in range(len(tokens) - 7)}


def sign_p(items):
    moved = (items["score_new"] - items["score"]).loc[lambda change: change.abs() > 0]
    return binomtest(int((moved > 0).sum()), len(moved)).pvalue


@pytest.fixture(scope="module")
def items():
    baseline, candidate = (pd.read_csv(FOLDER / name) for name in FILES[:2])
    items = baseline.merge(candidate, on=["task", "item", "input"], suffixes=("", "_new"))
    lines = (FOLDER / "training.jsonl").read_text(encoding="utf-8").splitlines()
    training = " ".join(turn["content"] for line in lines for turn in json.loads(line)["messages"])
    trained, text = eight_word_runs(training), " ".join(words(training))
    return items.assign(
        leaked=[" ".join(words(question)) in text for question in items["input"]],
        overlaps=[bool(eight_word_runs(question) & trained) for question in items["input"]],
    )


def test_the_script_reproduces_the_committed_files(tmp_path):
    make(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {*FILES, *COMPRESSED}
    for name in COMPRESSED:
        assert (
            len({gzip.decompress((folder / name).read_bytes()) for folder in (tmp_path, FOLDER)})
            == 1
        )
    for name in FILES:
        assert (tmp_path / name).read_text("utf-8") == (FOLDER / name).read_text("utf-8")


def test_every_item_is_paired_and_asks_its_own_question(items):
    assert len(items) == items["input"].str.casefold().nunique() == 1352


@pytest.mark.parametrize(
    ("task", "direction"),
    [
        ("Order tracking", 1),
        ("Billing maths", 1),
        ("Troubleshooting", 1),
        ("Complaint tone", 1),
        ("Refund policy", -1),
    ],
)
def test_confirmed_changes_survive_errors_at_the_worst_score(items, task, direction):
    rows = items[items["task"] == task]
    worst = rows["score"].min()
    for scored in (rows, rows.fillna({"score": worst, "score_new": worst})):
        assert direction * (scored["score_new"] - scored["score"]).mean() > 0.1
        assert sign_p(scored) < STRICTEST_HOLM_LEVEL


def test_only_the_leaked_questions_overlap_the_training_text(items):
    assert items["leaked"].equals(items["overlaps"])
    assert items.loc[items["leaked"], "task"].tolist() == ["Billing maths"] * 30


def test_the_billing_gain_disappears_without_the_leaked_questions(items):
    assert sign_p(items[(items["task"] == "Billing maths") & ~items["leaked"]]) > 0.5


def test_the_judge_gave_the_scores_and_is_lenient():
    runs = pd.concat(pd.read_csv(FOLDER / name) for name in FILES[:2])
    rated = pd.read_csv(FOLDER / "ratings.csv").merge(
        runs.rename(columns={"model": "run"}), on=["task", "item", "run"]
    )
    passed = rated[["judge", "reference_1", "reference_2"]] == "pass"
    assert len(rated) == 160
    assert passed["judge"].equals(rated["score"] == 1)
    assert passed["judge"].mean() > passed[["reference_1", "reference_2"]].mean().max() + 0.04
