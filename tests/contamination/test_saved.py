import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from evalstats.contamination import CorpusFile, Scan, flags, scan
from evalstats.contamination.eval_items import eval_items
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from tests.contamination.support import QUESTION, scan_texts


@pytest.fixture(scope="module")
def result():
    return scan_texts([QUESTION, "ok"], [f"Quiz \ud83d: {QUESTION}", ""])


def saved(result, path=(), value=None):
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False, ensure_ascii=False).encode())
    if path:
        reduce(getitem, path[:-1], data)[path[-1]] = value
    return data


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def test_a_saved_scan_reads_back_the_same(result):
    assert saved(result) == result.to_dict()
    assert Scan.from_dict(saved(result, ["added_later"], 1)) == result


def test_the_published_keys(result):
    data = result.to_dict()
    assert (data["schema"], data["n"], data["status"], data["overlap"]) == (1, 5, "stop", 1.0)
    assert (data["exact_duplicates"], data["eval_items"]) == (0, 2)
    assert data["items_with_shared_grams"] == 1
    assert data["notes"][0].keys() == {"code", "text"}
    assert data["shared"][0] == {
        "text": "a farmer plants twelve rows",
        "eval_items": 1,
        "train_count": 1,
        "items": [0],
    }
    published = {"task", "item", "text_hash", "covered", "longest_match", "flag"}
    assert data["items"][0].keys() >= published


def test_a_value_of_the_wrong_kind_is_refused_anywhere(result):
    for path in paths(result.to_dict()):
        for value in (-1, {"wrong": 1}, float("nan")):
            with pytest.raises(InputError):
                Scan.from_dict(saved(result, path, value))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["schema"], 2, "newer evalstats"),
        (["schema"], None, "not a saved scan"),
        (["status"], "fine", r"\$.status"),
        (["overlap"], 1.5, r"<= 1.0 - at `\$.overlap"),
        (["eval_items"], 3, "eval_items does not fit"),
        (["shared", 0, "items"], [2], "shared does not fit"),
        (["items", 0, "text"], "Another", r"text_hash does not fit.*items\[0\]"),
        (["items", 0, "covered"], 1.5, r"items\[0\].covered"),
        (["items", 0, "passage", "spans"], [[0, 999]], r"passage does not fit.*items\[0\]"),
        (["items", 0, "passage", "spans"], [[0]], "length 2, got 1"),
    ],
)
def test_a_damaged_or_newer_scan_is_refused(result, path, value, message):
    with pytest.raises(InputError, match=message):
        Scan.from_dict(saved(result, path, value))


@pytest.mark.parametrize("data", [[], None, {"schema": 1, "rows": []}])
def test_other_json_is_not_a_scan(data):
    with pytest.raises(InputError, match="not a saved scan"):
        Scan.from_dict(data)


def test_a_scan_of_half_an_emoji_opens_from_its_file():
    file = CorpusFile("eval.jsonl", json.dumps({"id": "\ud83d", "text": "Hi \ud83d"}).encode())
    result = scan(eval_items(Source.from_bytes(file.name, file.data)), [file])
    source = Source.from_bytes("scan.json", json.dumps(result.to_dict()).encode())
    assert Scan.from_dict(source.json()) == result


@pytest.mark.parametrize("tuned", [False, True])
def test_a_scan_of_version_1_opens_whole_whatever_the_thresholds(tuned, monkeypatch):
    if tuned:
        for name in ("_LEAKED_SHARE", "_PARTIAL_SHARE", "_HIGH_OVERLAP", "_STOP_PERCENT"):
            monkeypatch.setattr(flags, name, 101)
        assert scan_texts([QUESTION], [f"Quiz: {QUESTION}"]).status == "low"
    data = json.loads((Path(__file__).parents[1] / "data/saved/scan-version-1.json").read_bytes())
    opened = Scan.from_dict(data)
    items = [item | {"reworded": None, "confirmed": None} for item in data["items"]]
    added = data | {"items": items, "reworded_model": None, "reworded_revision": None}
    assert json.dumps(opened.to_dict()) == json.dumps(added)
    assert (opened.status, opened.overlap, opened.exact_duplicates) == ("stop", 49 / 102, 1)
    assert (len(opened.shared), opened.documents, opened.skipped[0].line) == (37, 4, 5)
    assert [(item.flag, item.covered) for item in opened.items] == [
        ("leaked", 1),
        ("leaked", 1),
        ("partial", 5 / 12),
        ("template", 0),
        ("unscreened", None),
        ("clean", 0),
    ]


def test_flags_and_status_are_taken_as_saved(result):
    assert Scan.from_dict(saved(result, ["status"], "inspect")).status == "inspect"
    assert Scan.from_dict(saved(result, ["items", 0, "covered"], 0.7)).items[0].flag == "leaked"
