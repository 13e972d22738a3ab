"""Published tables, against values worked out without this package."""

import json
from pathlib import Path

import pandas as pd
import pytest

from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_runs

CASES = sorted((Path(__file__).parents[1] / "data" / "cases").glob("*/*.csv"))


def test_expected_means(real):
    entries = json.loads((real / "expected.json").read_text(encoding="utf-8"))
    entries = [entry for entry in entries if entry["format"] == "table"]
    runs = {file: read_runs(real / file) for file in {entry["file"] for entry in entries}}
    assert len(runs) == 4
    for entry in entries:
        (run,) = [run for run in runs[entry["file"]] if entry["run"] in (None, run.name)]
        lines = run.observations
        lines = lines[lines["metric"] == entry["metric"]]
        lines = lines[lines["task"] == entry["task"]] if len(run.tasks) > 1 else lines
        means = lines.groupby("item")["score"].mean()
        assert (len(means), len(lines)) == (entry["n_items"], entry["n_observations"])
        assert means.mean() == pytest.approx(entry["mean"])


def test_livebench_pair(real):
    options = ReadOptions(runs=["gpt-4-0613", "gpt-4o-mini-2024-07-18"])
    runs = read_runs(real / "table" / "livebench_13012025.parquet", options)
    means = [run.observations.groupby(["task", "item"])["score"].mean() for run in runs]
    shared = pd.concat(means, axis="columns", join="inner")
    for row in json.loads((real / "expected_livebench.json").read_text("utf-8")):
        task = shared.loc[row["task"]]
        assert len(task) == row["items"]
        expected = [row["baseline_mean"], row["candidate_mean"]]
        assert task.mean().tolist() == pytest.approx(expected, abs=1e-6)


def test_the_worked_cases_read_as_pandas_reads_them():
    assert CASES
    for path in CASES:
        frame = pd.read_csv(
            path, dtype={"item": "str", "repeat": "str"}, keep_default_na=False, na_values=[""]
        )
        (run,) = read_runs(path)
        lines = run.observations.rename(columns={"score": next(iter(run.metrics))})
        frame = frame.dropna(axis="columns", how="all")
        pd.testing.assert_frame_equal(lines[frame.columns], frame, check_dtype=False)
