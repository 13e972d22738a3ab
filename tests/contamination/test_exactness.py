"""The fast scan against a naive one that shares no code with it."""

import re
import unicodedata
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from evalstats.contamination import contamination_overlap, searching
from evalstats.contamination.ngrams import batch, lookup
from evalstats.contamination.ngrams.batch import Block
from evalstats.contamination.ngrams.text import located_tokens
from tests.contamination.support import scan_texts

ALONE = [
    (0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF),
    (0x3040, 0x30FF), (0x31F0, 0x31FF), (0xAC00, 0xD7AF),
]  # fmt: skip
AWKWARD = [
    *"abcß1_", "SS", "ﬁ", "İ", "e\u0301", "é", "\u0301", "½", "㈱", "ｶﾞ", "ガ", "・", "中", "한",
    "\u1112\u1161", "\u11ab", "ÿ", "\x00", "\x1c", "\ud83d", "😀", "¨", "’", "\u2028",
    "prefixed1", "prefixed2", "क", "ि", "्", "\u200d", "\ufe0f", "𠮷", "น้ำ",
]  # fmt: skip
CHARACTERS = st.characters(exclude_categories=["Cs"])
PIECES = st.sampled_from(AWKWARD) | st.text(CHARACTERS, max_size=3)
GAPS = st.sampled_from([" ", " ", " ", "", "\n", ", ", "\xa0"])


@st.composite
def corpora(draw):
    """Eval and training texts spliced from the same material, so that they share long runs."""
    alphabet = draw(st.lists(PIECES, min_size=2, max_size=6))
    units = draw(st.lists(st.tuples(st.sampled_from(alphabet), GAPS), min_size=30, max_size=40))
    material = ["".join(unit) for unit in units]
    part = st.builds(lambda a, b: "".join(material[a : a + b]), *[st.integers(0, 25)] * 2)
    text = st.lists(part, min_size=1, max_size=3).map("".join) | st.text(CHARACTERS)
    return draw(st.lists(text, min_size=1, max_size=4)), draw(st.lists(text, max_size=6))


def normal(text):
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def tokens(text):
    spaced = [" "]
    for character in normal(text):
        point = ord(character)
        unspaced = 0xE00 <= point <= 0x109F or 0x1780 <= point <= 0x17FF
        mark = unicodedata.category(character)[0] == "M" and point < 0x20000 and not unspaced
        joins = (mark or point in (0x200C, 0x200D)) and not spaced[-1].endswith(" ")
        if any(low <= point <= high for low, high in ALONE):
            spaced.append(f" {character} ")
        else:
            spaced.append(character if character.isalnum() or character == "_" or joins else " ")
    return "".join(spaced).split()


def word_grams(text, n):
    words = tokens(text)
    return [(" ".join(words[i : i + n]), "word") for i in range(len(words) - n + 1)]


def character_grams(text, n):
    letters = normal(text).replace(" ", "")
    return [(letters[i : i + n], "character") for i in range(len(letters) - n + 1)]


def shared_runs(text, train):
    words, haystack = tokens(text), "\n".join(f" {' '.join(tokens(other))} " for other in train)
    return [
        range(start, end)
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if f" {' '.join(words[start:end])} " in haystack
    ]


def check_against_naive(texts, train, n):
    result = scan_texts(texts, train, n=n)
    texts, train = list(filter(normal, texts)), list(filter(normal, train))
    counts = Counter(g for text in train for g in word_grams(text, n) + character_grams(text, n))
    of_text = [word_grams(text, n) or character_grams(text, n) for text in texts]
    shared = {gram for grams in of_text for gram in grams if gram in counts}
    assert sorted((gram.text, gram.train_count, gram.items) for gram in result.shared) == sorted(
        (gram[0], counts[gram], tuple(i for i, grams in enumerate(of_text) if gram in grams))
        for gram in shared
    )
    pooled = contamination_overlap(train, texts, n)
    assert (result.overlap, result.exact_duplicates) == (pooled.overlap, pooled.exact_duplicates)
    assert set(pooled.shared) == {text for text, _ in shared}
    for item, text in zip(result.items, texts, strict=True):
        assert item.duplicate == (normal(text) in map(normal, train))
        longest = max(map(len, shared_runs(text, train)), default=0)
        assert item.longest_match == (longest if longest >= min(n, 5) or item.duplicate else 0)
        assert item.passage or item.flag not in ("leaked", "partial")


@settings(max_examples=80)
@given(corpora(), st.integers(1, 9), st.sampled_from([1, 1 << 18]))
def test_the_fast_scan_equals_a_naive_one_on_any_unicode(corpus, n, block):
    with patch.object(searching, "_BATCH_CHARACTERS", block):
        check_against_naive(*corpus, n)


@settings(max_examples=20)
@given(corpora(), st.integers(1, 9))
def test_hash_collisions_change_nothing(corpus, n):
    with patch.multiple(
        lookup, _BASE=np.uint32(0), _OTHER_BASE=np.uint32(0)
    ):  # Every window passes.
        check_against_naive(*corpus, n)


@pytest.mark.parametrize("seed", range(20))
def test_covered_equals_a_naive_count(seed):
    rng = np.random.default_rng(seed)
    text, *train = (" ".join(rng.choice(["x", "y"], rng.integers(6, 40))) for _ in range(6))
    n = int(rng.integers(1, 11))
    needed = min(max(n, 8), len(tokens(text)))
    inside = {at for run in shared_runs(text, train) if len(run) >= needed for at in run}
    assert scan_texts([text], train, n=n).items[0].covered == len(inside) / len(tokens(text))


def test_a_repetitive_text_is_matched_exactly():
    check_against_naive(["x " + "0 " * 12, "0 1 " * 6], ["0 " * 200 + "1 0 " * 200], 5)


def test_every_character_is_tokenized_as_the_definition_says():
    text = "a".join(map(chr, [*range(0x3500), *range(0x4D00, 0x4E10), *range(0x9FF0, 0x20010)]))
    block = Block([text])
    words = block.words(np.arange(len(block.hashes) - 1), 1)
    assert [token.decode() for token in words] == tokens(text)


@given(st.lists(PIECES | GAPS).map("".join))
def test_located_tokens_point_into_the_text_as_written(text):
    words, spans = located_tokens(text)
    assert words == tokens(text)
    assert all(token in normal(text[a:b]) for token, (a, b) in zip(words, spans, strict=True))


@given(st.lists(PIECES | GAPS).map("".join))
def test_cutting_a_long_text_into_pieces_changes_no_token(text):
    pieces = re.findall(batch._PIECE.pattern.replace("400", "2"), text, re.DOTALL)
    assert [token for piece in pieces for token in tokens(piece)] == tokens(text)
