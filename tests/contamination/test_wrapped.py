"""Plain text, where a copy may run on from line to line."""

import textwrap
from unittest.mock import patch

import pytest
from hypothesis import given, settings, strategies as st

from evalstats.contamination import CorpusFile, scan, scanning, searching
from tests.contamination.support import QUESTION, as_items, flags, scan_texts, words


def scan_plain(texts, plain, **options):
    return scan(as_items(texts), [CorpusFile("train.txt", plain.encode())], **options)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("width", [7, 20, 50])
def test_a_wrapped_copy_is_leaked_whole(width, ending):
    lines = ["Notes", *textwrap.wrap(QUESTION, width), "The end"]
    result = scan_plain([QUESTION], ending.join(lines))
    (item,) = result.items
    assert (item.flag, item.covered, item.longest_match, result.overlap) == ("leaked", 1, 16, 1)
    assert item.passage.line == (3 if ending == "\n\n" else 2)
    assert item.passage.text.split() == QUESTION.split()
    assert result.documents == len(lines)


def test_a_short_phrase_across_two_lines_is_chance():
    lines = ["He met a farmer", "plants twelve rows high"]
    result = scan_plain([QUESTION], "\n".join(lines))
    assert (flags(result), result.shared, result.items[0].longest_match) == (["clean"], (), 0)


def test_records_never_run_on():
    assert flags(scan_texts([QUESTION], textwrap.wrap(QUESTION, 20))) == ["clean"]


def test_a_copy_may_start_and_end_in_very_long_lines():
    start, end = QUESTION.split(" and ")
    plain = f"{words('a', 900)} {start}\nand\n{end} {words('b', 900)}"
    quote = scan_plain([QUESTION], plain).items[0].passage
    assert [quote.text[a:b].split() for a, b in quote.spans] == [QUESTION.split()]


TOKENS = st.lists(st.sampled_from("xy"), min_size=9, max_size=25).map(" ".join)
LINES = st.lists(st.sampled_from(["x ", "y ", "x\n", "y\n", "--\n", "\n"]), min_size=40).map(
    "".join
)


@settings(max_examples=30)
@given(st.lists(TOKENS, min_size=1, max_size=2), LINES, st.integers(1, 30), st.integers(1, 30))
def test_batches_and_shards_change_nothing(tmp_path_factory, texts, plain, batch, shard):
    path = tmp_path_factory.getbasetemp() / "wrapped.txt"
    path.write_text(plain)
    unsplit = scan(as_items(texts), [CorpusFile(path)])
    with (
        patch.object(searching, "_BATCH_CHARACTERS", batch),
        patch.object(
            scanning, "shards_for_workers", lambda files, _: searching.split_shards(files, shard)
        ),
    ):
        assert scan(as_items(texts), [CorpusFile(path)]) == unsplit
    unwrapped = scan_texts(texts, [plain])
    assert [item.covered for item in unsplit.items] == [item.covered for item in unwrapped.items]
