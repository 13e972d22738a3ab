"""The command against values that were worked out without this package."""

import json
from collections import defaultdict
from functools import reduce

import pandas as pd
import pytest

from evalstats import paired_difference_ci
from tests.conftest import ROOT

CASES = ROOT / "tests" / "data" / "cases"
LIVEBENCH = ("table/livebench_13012025.parquet", "--runs", "gpt-4-0613", "gpt-4o-mini-2024-07-18")
# The expected values describe two of waza's metrics where we name them.
METRICS = {"task passed (all trials)": "all_trials_passed", "trial passed": "passed"}


def expected(real, name):
    return json.loads((real / name).read_bytes())


@pytest.mark.parametrize("case", expected(CASES, "expected.json"), ids=lambda case: case["case"])
def test_a_case_that_is_easy_to_get_wrong(command, case):
    paths = [CASES / case["case"] / f"{side}.csv" for side in ("baseline", "candidate")]
    result = command("compare", *paths, "--json", *case["args"]).json
    for path, value in case["expected"].items():
        keys = [int(key) if key.isdigit() else key for key in path.split(".")]
        actual = reduce(lambda part, key: part[key], keys, result)
        assert actual == (
            pytest.approx(value, abs=5e-4) if type(value) in (int, float) else value
        ), path
    codes = {note["code"] for part in [result, *result["rows"]] for note in part["notes"]}
    assert codes >= set(case["notes"])
    assert result["headline"] in command("compare", *paths, *case["args"]).out


def test_livebench_is_mixed_and_every_row_is_as_expected(command, real, caplog):
    result = command("compare", real / LIVEBENCH[0], *LIVEBENCH[1:], "--json").json
    rows = [
        row
        | row["interval"]
        | {f"{side}_mean": row[side]["mean"] for side in ("baseline", "candidate")}
        for row in result["rows"]
    ]
    lines = pd.read_parquet(real / LIVEBENCH[0])
    before, after = (
        lines[lines["model"] == model].groupby(["task", "question_id"])["score"].mean()
        for model in LIVEBENCH[2:]
    )
    changes = (after - before).dropna()
    assert (result["verdict"], caplog.text) == ("mixed", "")
    for row, values in zip(rows, expected(real, "expected_livebench.json"), strict=True):
        if row["kind"] == "graded":  # The expected ends are the padded interval's alone.
            assert row["low"] <= values["low"] + 1e-6
            assert row["high"] >= values["high"] - 1e-6
            padded = paired_difference_ci(changes[row["task"]])
            row.update(low=padded.low, high=padded.high)
        assert {name: row[name] for name in values} == pytest.approx(values, abs=1e-6)
        assert row["sign_p"] == pytest.approx(values["sign_p"], rel=1e-5)


def test_every_public_file_is_summarized_as_expected(command, real):
    by_path = defaultdict(list)
    for entry in expected(real, "expected.json"):
        # Only the file beside HELM's scores names its task.
        by_path[real / ("helm" if entry["format"] == "helm" else entry["file"])].append(entry)
    for path, entries in by_path.items():
        names = {entry["run"] for entry in entries} if path.name.startswith("livebench") else ()
        runs = command("summary", path, "--json", *(f"--run={name}" for name in names)).json["runs"]
        for entry in entries:
            (run,) = [run for run in runs if entry["run"] in (None, run["name"])]
            assert run["format"] == entry["format"], entry
            check_summary(run, entry)


def check_summary(run, entry):
    if entry["metric"] is None:
        assert "nothing_scored" in {note["code"] for note in run["notes"]}, entry
        return
    rows = [
        row
        for row in run["rows"]
        if row["metric"] == METRICS.get(entry["metric"], entry["metric"])
        and (entry["task"] in (None, row["task"]) or row["task"] == "all")
    ]
    items, observations, unscored = (
        sum(row[name] for row in rows) for name in ("items", "observations", "unscored")
    )
    if entry["mean"] is None:
        assert [row["mean"] for row in rows] == [None], entry
        return
    assert (items, observations, unscored) == (
        entry["n_items"],
        entry["n_observations"],
        entry.get("unscored", 0),
    ), entry
    mean = sum(row["mean"] * row["items"] for row in rows if row["items"]) / items
    assert mean == pytest.approx(entry["mean"], abs=1e-9), entry


def test_public_evals_overlap_their_training_sets_as_expected(command, real):
    for entry in expected(real, "expected_contamination.json"):
        paths = real / entry.pop("eval"), "--train", real / entry.pop("train")
        result = command(
            "contamination", *paths, "--field", entry.pop("field"), "-n", entry["n"], "--json"
        ).json
        assert {name: result[name] for name in entry} == pytest.approx(entry, abs=1e-8)


def test_pandalm_kappas_reproduce_from_its_file(command, real):
    for entry in expected(real, "expected_agreement.json")[:4]:
        raters = [f"--raters={name}" for name in entry["raters"]]
        result = command("agreement", real / entry["file"], *raters, "--json").json
        actual = result["coefficients"][entry["statistic"].removesuffix("_nominal")]
        assert (result["items"], actual["estimate"]) == (999, pytest.approx(entry["value"]))
        assert actual["interval"]["low"] < entry["value"] < actual["interval"]["high"]


def test_a_judges_stray_labels_can_be_mapped_and_dropped(command, real):
    flags = ("--relabel", "Tie=0", "--relabel", "garbage=", "--json")
    result = command("agreement", real / "raters" / "pandalm", *flags).json
    (judge,) = [
        entry_json["agreement"]
        for entry_json in result["judges"]
        if entry_json["name"] == "gpt_result"
    ]
    entry = expected(real, "expected_agreement.json")[4]
    assert (judge["items"], judge["estimate"]) == (entry["n_items"], pytest.approx(entry["value"]))
