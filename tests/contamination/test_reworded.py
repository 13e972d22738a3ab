"""Reworded copies. A bag of words stands in for the model, which `test_model` tries."""

import csv
import json
import random
import textwrap
from dataclasses import replace

import pytest

from evalstats.contamination import CorpusFile, Scan, scan, searching
from evalstats.contamination.parallel import Executor
from evalstats.contamination.reworded import search, shortlist
from evalstats.contamination.reworded.search import with_rewordings
from evalstats.contamination.searching import file_shards
from evalstats.errors import InputError
from evalstats.report.charts.palette import GOOD
from evalstats.report.exhibits.contamination import gram_items, scan_headline, scan_look, scan_step
from tests.contamination.support import as_items, json_lines, notes, shuffled, words

pytestmark = pytest.mark.usefixtures("bag_of_words")

ASKED = [f"{words(f'q{letter}x', 20)}." for letter in "abcdef"]
COPIES = [shuffled(text) for text in ASKED]
OTHERS = [f"{words(f'other{number}x', 12)}." for number in range(300)]


def searched(questions, *corpus, **options):
    return with_rewordings(scan(as_items(questions), corpus), corpus, **options)


def records(*texts):
    return CorpusFile("train.jsonl", json_lines({"text": text} for text in texts))


def places(result):
    return [item.reworded and (item.reworded.text, item.reworded.line) for item in result.items]


def test_a_match_changes_nothing_else_in_the_scan():
    corpus = records(*OTHERS, COPIES[1], ASKED[2])
    result, plain = searched(ASKED[:3], corpus), scan(as_items(ASKED[:3]), [corpus])
    assert places(result) == [None, (COPIES[1], 301), None]
    items = tuple(replace(item, reworded=None) for item in result.items)
    assert replace(result, items=items, reworded_model=None, reworded_revision=None) == plain


@pytest.mark.parametrize("before", [0, 1, 7, 150, 300])
def test_a_copy_is_found_anywhere_in_a_long_document(before):
    document = " ".join([*OTHERS[:before], COPIES[0], *OTHERS[before:]])
    assert places(searched(ASKED[:1], records("First.", document))) == [(COPIES[0], 2)]


@pytest.mark.parametrize("batch", [40, 1 << 17])
def test_a_copy_is_found_over_the_lines_of_a_text_file(batch, monkeypatch):
    monkeypatch.setattr(searching, "_BATCH_CHARACTERS", batch)
    wrapped = textwrap.fill(COPIES[0], 30)
    text = "\n".join([*OTHERS[:20], "", wrapped, *OTHERS[20:40]])
    assert places(searched(ASKED[:1], CorpusFile("a.txt", text.encode()))) == [(wrapped, 22)]


def test_a_shared_instruction_makes_no_match():
    instruction = f"{words('solve', 90)}. "
    corpus = records(*(instruction + text for text in OTHERS[:9]), COPIES[0])
    result = searched([instruction + text for text in ASKED], corpus)
    assert places(result) == [(COPIES[0], 10), *[None] * 5]


def test_what_the_model_cannot_judge_is_counted():
    result = searched([ASKED[0], "Why so?", "Сколько яблок осталось у Маши?"], records(*OTHERS))
    assert notes(result)["rewording_unchecked"].startswith("2 of 3 eval items")


@pytest.mark.parametrize("texts", [[], ["?!"], ["unrelated"]])
def test_a_corpus_without_the_words_has_no_match(texts):
    assert places(searched(ASKED[:1], records(*texts))) == [None]


def test_text_that_changed_since_the_scan_is_refused():
    with pytest.raises(InputError, match="has changed"):
        with_rewordings(scan(as_items(ASKED), [records(*OTHERS)]), [records(*COPIES)])


def test_the_shortlist_does_not_grow_with_the_corpus():
    texts = [f"{' '.join(ASKED[0].split()[: 5 + n % 15])} {OTHERS[n]}" for n in range(300)]
    files = file_shards([records(*texts)])
    result = Executor().search(shortlist.RareWords(ASKED, []), (), lambda _: files, None)
    assert [len(windows) for windows in result.matches.windows.values()] == [6]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An eval, and training files that are cut into many shards and repeat each copy."""
    monkeypatch.setattr(search, "_SHARD_BYTES", 4000)
    texts = [*OTHERS, *COPIES[:4] * 3]
    random.Random(0).shuffle(texts)
    (tmp_path / "train").mkdir()
    (tmp_path / "train/a.jsonl").write_bytes(json_lines({"text": text} for text in texts))
    (tmp_path / "train/b.txt").write_text("\n".join([*texts, COPIES[4]]))
    (tmp_path / "eval.jsonl").write_bytes(json_lines({"question": text} for text in ASKED))
    return tmp_path


@pytest.fixture
def screen(folder, command):
    arguments = ["contamination", folder / "eval.jsonl", "--train", folder / "train"]
    return lambda *more: command(*arguments, *more)


def test_the_command_reports_matches_in_every_form(screen, folder):
    data = screen("--reworded", "--json", "--csv", folder / "flags.csv").json
    match = {"similarity": 1, "text": COPIES[4], "file": str(folder / "train/b.txt"), "line": 313}
    assert [item["reworded"] for item in data["items"][4:]] == [match, None]
    assert Scan.from_dict(data).to_dict() == data
    lines = csv.DictReader((folder / "flags.csv").read_text("utf-8-sig").splitlines())
    assert [line["reworded_text"] for line in lines] == [*COPIES[:5], ""]
    printed = screen("--model", "another/model").out
    assert "b.txt, line 313" in printed
    assert "5 of 6 eval items may be in the training text in other words" in printed
    assert "Reworded copies were not looked for." in screen().out


def test_workers_and_a_cluster_find_the_same(screen):
    distributed = pytest.importorskip("distributed")
    alone = screen("--reworded", "--json").json
    assert screen("--reworded", "--json", "--workers=2").json == alone
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        assert screen("--reworded", "--json", "--scheduler", address).json == alone


@pytest.mark.parametrize(
    ("confirmed", "headline"),
    [
        (None, "Possible copies: 1 of 2 eval items may be in the training text in other words"),
        (True, "Reworded copies: 1 of 2 eval items is in the training text in other words"),
        (False, "Low overlap: no copy of the 2 screened items was found"),
    ],
)
def test_a_low_status_is_good_news_only_once_the_matches_are_dismissed(confirmed, headline):
    result = searched(ASKED[:2], records(COPIES[0]))
    result = result.with_confirmation({item.text_hash for item in result.items}, confirmed)
    assert (result.status, scan_headline(result)) == ("low", headline)
    step = {None: "Confirm or dismiss", True: "Decide without the", False: ""}[confirmed]
    assert scan_step(result)[:18] == step
    assert (scan_look(result).colour == GOOD) == (confirmed is False)
    assert Scan.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_an_item_that_shares_a_phrase_is_not_said_to_share_nothing():
    question = ASKED[0]
    result = searched([question], records(" ".join(question.split()[:5])))
    result = replace(result, items=tuple(replace(item, flag="clean") for item in result.items))
    (name,) = gram_items(result, result.shared[0])
    assert name.endswith("Not flagged")
