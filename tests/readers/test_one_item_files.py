"""A folder with a file for each item reads as it would file by file."""

import json

import pandas as pd
import pytest

from evalstats.errors import InputError
from evalstats.readers import one_item_files
from tests.readers.reading import read_files

COUNT = one_item_files.MANY + 2


def record(number, **changes):
    output = f'Two lines,\nand a "quote" {number}'
    return {"id": f"q{number:02}", "output": output, "score": number % 2} | changes


def as_csv(record):
    return pd.DataFrame([record]).to_csv(index=False, lineterminator="\r\n")


WRITERS = {"json": lambda record: json.dumps(record, indent=2), "jsonl": json.dumps, "csv": as_csv}


def folder(records, suffix, name="run"):
    return {f"{name}/{n:02}.{suffix}": WRITERS[suffix](record) for n, record in enumerate(records)}


def content(runs):
    return [
        (run.name, run.observations.to_csv(), run.notes, run.metrics, run.has_ids) for run in runs
    ]


def both_ways(files, monkeypatch):
    together = read_files(files)
    monkeypatch.setattr(one_item_files, "MANY", len(files) + 1)
    return together, read_files(files)


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_files_make_one_table_and_each_keeps_its_checksum(suffix, monkeypatch):
    together, apart = both_ways(folder(map(record, range(COUNT)), suffix), monkeypatch)
    assert content(together) == content(apart)
    assert together[0].reading.files == apart[0].reading.files
    (used,) = together[0].reading.account
    assert (used.file, used.count, used.places[0]) == ("run", COUNT, f"00.{suffix}")


def test_two_folders_of_the_same_items_stay_two_runs(monkeypatch):
    records = [*map(record, range(COUNT))]
    files = folder(records, "json", "all/old") | folder(records, "json", "all/new")
    together, apart = both_ways(files, monkeypatch)
    assert [run.name for run in together] == ["new", "old"]
    assert content(together) == content(apart)


def test_different_questions_need_no_ids(monkeypatch):
    records = [{"question": f"What is {n} squared?", "score": n % 2} for n in range(COUNT)]
    together, apart = both_ways(folder(records, "json"), monkeypatch)
    assert content(together) == content(apart)
    assert together[0].reading.account[0].count == COUNT


def test_files_that_share_an_item_stay_separate_runs():
    runs = read_files(folder([record(0)] * COUNT, "csv"))
    assert len(runs) == COUNT


def test_a_field_that_few_files_have_is_kept_and_settings_are_left_out():
    records = [*map(record, range(COUNT)), record(99, error="timed out", score=None)]
    (run,) = read_files(folder(records, "json") | {"run/config.json": '{"id": "x", "seed": 1}'})
    assert run.records["item"].tolist() == [record["id"] for record in records]
    assert run.records["error"].dropna().tolist() == ["timed out"]
    assert "run/config.json" in [tally.file for tally in run.reading.account if tally.left_out]


def test_a_damaged_file_is_named():
    files = folder(map(record, range(COUNT)), "json") | {"run/07.json": '{"id": "q07", "sco'}
    with pytest.raises(InputError, match=r"run/07\.json, line 1: the JSON ends too early"):
        read_files(files)
