"""For each question, the stretches of training text that hold most of its rare words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evalstats.contamination.ngrams.batch import (
    Batch,
    Block,
    Hashes,
    Occurrence,
    Place,
    Positions,
    keep_first,
)
from evalstats.contamination.ngrams.lookup import BloomFilter
from evalstats.contamination.ngrams.text import fold, located_tokens
from evalstats.contamination.templates import ItemWording

_KEPT = 6
_LEAST_SHARE = 0.15  # Of a question's weight. Rewordings keep more, and strangers are many.
_COMMON_SHARE = 0.3  # Words in so many passages say little, and cost most of the time.
_PASSAGE_TOKENS = 64
_UNSEEN_PASSAGES = 100  # Added to the count, so that in a tiny sample no word is common.
_NARROWEST, _WIDEST = 16, 512

_SHORTEST_TEMPLATE = 5  # Fewer shared words, such as "What is the", belong to the sentence.
# Up to a sentence's or a line's end; failing that, about 200 characters.
_SENTENCE = re.compile(
    r"\s*.{1,200}?(?:[.!?][\"”’)]*(?=\s)|[。！？]|$)\s*|\s*.{1,200}\S{0,20}\s*", re.M
)
_BREAK = re.compile(r"\r\n?|\n")
_LENGTH_PENALTY = 0.25
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*|[a-z]+")
_UP_TO_TWENTY = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty"
)
# "One" is left out, being as often a pronoun.
_NUMBER_WORDS = {word: str(value) for value, word in enumerate(_UP_TO_TWENTY.split(), 2)}


class Fit(NamedTuple):
    """How well a window suits a question. Copies of one window tie, and no others do."""

    weight: int
    brevity: int
    fingerprint: int


class Shortlist:
    """The best few windows for each question. Its size is bounded by the eval's alone."""

    def __init__(self, floors: Positions) -> None:
        self.floors = floors
        """The weight below which a window can no longer join each question's list."""
        self.windows: defaultdict[int, dict[Fit, Occurrence]] = defaultdict(dict)

    def add(self, question: int, windows: dict[Fit, Occurrence]) -> None:
        """Offer windows for a question, and keep only its best few."""
        kept = self.windows[question]
        keep_first(kept, windows)
        while len(kept) > _KEPT:
            del kept[min(kept)]
        if len(kept) == _KEPT:
            self.floors[question] = min(kept).weight

    def merge(self, other: "Shortlist") -> None:
        for question, windows in other.windows.items():
            self.add(question, windows)


class RareWords:
    """Questions as sets of words, weighted by inverse document frequency.

    Frequencies are those of the questions and of a `sample` of the training text. Words are told
    apart by hash alone, since a collision can do no more than alter a shortlist.
    """

    def __init__(self, questions: Sequence[str], sample: Sequence[str]) -> None:
        block, passages = Block(questions, flow=True), Block(sample, flow=True).hashes
        self.lengths = block.lengths
        self._vocabulary = np.unique(block.hashes)
        self._filter = BloomFilter(self._vocabulary)
        held = self._presence(block)
        at, words = self._known(passages)
        count = len(passages) // _PASSAGE_TOKENS + 1
        sampled = _incidence(at // _PASSAGE_TOKENS, words, (count, len(self._vocabulary)))
        share = (held.sum(0) + sampled.sum(0)) / (len(questions) + count + _UNSEEN_PASSAGES)
        # Whole numbers add up alike in any order, so ties do not depend on the workers.
        self._weights = np.where(share < _COMMON_SHARE, -100 * np.log(share), 0).astype(np.int32)
        self._questions = csr_array(held * self._weights)
        self._questions.eliminate_zeros()
        self._totals = self._questions.sum(1)

        # A window half as long again as a copy, and moved by half its width, holds most of it.
        widths = (2 ** np.ceil(np.log2(1.5 * self.lengths))).clip(_NARROWEST, _WIDEST).astype(int)
        groups = {int(width): np.flatnonzero(widths == width) for width in np.unique(widths)}
        self._groups = [
            (w, members, self._questions[members].T.tocsr()) for w, members in groups.items()
        ]
        self.reach = max(groups)

    def no_matches(self) -> Shortlist:
        return Shortlist(np.ceil(_LEAST_SHARE * self._totals).astype(np.intp))

    def search(self, batch: Batch, shortlist: Shortlist) -> None:
        at, words = self._known(batch.block.hashes)
        at, words = at[self._weights[words] > 0], words[self._weights[words] > 0]
        for width, questions, weights in self._groups:
            starts, ends = _windows(batch, width)
            low, high = np.searchsorted(at, starts), np.searchsorted(at, ends)
            rows, inside = _ranges(low, high - low)
            shape = len(starts), len(self._vocabulary)
            shared = (_incidence(rows, words[inside], shape) @ weights).tocoo()
            asked = questions[shared.col]
            candidates = np.flatnonzero(shared.data >= shortlist.floors[asked])
            order = candidates[np.argsort(-shared.data[candidates], kind="stable")]
            start, end = starts[shared.row[order]], ends[shared.row[order]]
            columns = asked[order], shared.data[order], start, end
            _add_windows(batch, shortlist, *columns, batch.block.stretch_hashes(start, end))

    def shares(self, question: int, parts: Block) -> NDArray[np.float64]:
        """Parts × words: the share of a question's weight that each of its words brings a part."""
        weights = self._questions[[question]]
        return (
            self._presence(parts)[:, weights.indices].toarray() * weights.data / weights.data.sum()
        )

    def _presence(self, block: Block) -> csr_array:
        at, words = self._known(block.hashes)
        return _incidence(block.text_at(at), words, (len(block.texts), len(self._vocabulary)))

    def _known(self, hashes: Hashes) -> tuple[Positions, Positions]:
        """Where the questions' words occur, and which they are."""
        at = self._filter.candidates(hashes)
        words = np.searchsorted(self._vocabulary, hashes[at])
        known = self._vocabulary.take(words, mode="clip") == hashes[at]
        return at[known], words[known]


def _add_windows(batch: Batch, shortlist: Shortlist, *columns: NDArray[np.integer]) -> None:
    tokens = len(batch.block.hashes)
    for question, weight, start, end, fingerprint in zip(
        *map(np.ndarray.tolist, columns), strict=True
    ):
        fit = Fit(weight, start - end, fingerprint)
        if weight >= shortlist.floors[question] and fit not in shortlist.windows[question]:
            margin = (end - start) // 4 if batch.flow else 0  # A record's quote has its own.
            quote = batch.quote(max(start - margin, 0), min(end + margin, tokens))
            shortlist.add(question, {fit: quote})


def _windows(batch: Batch, width: int) -> tuple[Positions, Positions]:
    """The starts and ends of windows that overlap by half, and cover each of a batch's texts."""
    block, step = batch.block, width // 2
    if batch.flow:
        starts = np.arange(0, batch.counted_tokens, step)
        return starts, np.minimum(starts + width, len(block.hashes))
    texts, numbers = _ranges(0 * block.lengths, np.maximum((block.lengths - 1) // step, 1))
    starts = block.firsts[texts] + numbers * step
    return starts, np.minimum(starts + width, (block.firsts + block.lengths)[texts])


def _ranges(starts: Positions, counts: Positions) -> tuple[Positions, Positions]:
    """Several ranges end to end: which range each number is from, and the numbers."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - counts.cumsum() + counts)[owners]


def _incidence(rows: Positions, columns: Positions, shape: tuple[int, int]) -> csr_array:
    """1 wherever a row and a column are given together, however often."""
    return csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape).astype(np.int32)


_NUMBER_WORDS |= {"twice": "2", "double": "2", "thrice": "3", "triple": "3", "dozen": "12"}


@dataclass(frozen=True)
class Excerpt:
    """Sentences `first` to `last` of a window of training text."""

    window: Occurrence
    sentences: list[str]
    first: int
    last: int

    @property
    def text(self) -> str:
        return "".join(self.sentences[self.first : self.last]).strip()

    @property
    def place(self) -> Place:
        place, before = self.window.place, "".join(self.sentences[: self.first])
        return (
            place._replace(line=place.line + len(_BREAK.findall(before)))
            if self.window.flows
            else place
        )

    def neighbours(self) -> list[Self]:
        """The excerpts that have one sentence more or less."""
        first, last = self.first, self.last
        ends = (first - 1, last), (first + 1, last), (first, last - 1), (first, last + 1)
        return [
            replace(self, first=a, last=b) for a, b in ends if 0 <= a < b <= len(self.sentences)
        ]


def question_in(text: str, wording: ItemWording) -> str:
    """An item without its template and answer options, which would make strangers look alike."""
    spans = located_tokens(text)[1]
    starts = [0, *(start for start, _ in spans[1:]), len(text)]
    parts, position = [], 0
    for is_specific, group in groupby(wording.specific.tolist()):
        count = len([*group])
        if is_specific or count < _SHORTEST_TEMPLATE:
            parts.append(text[starts[position] : starts[position + count]])
        position += count
    return "".join(parts).strip()


def best_excerpt(words: RareWords, question: int, window: Occurrence) -> tuple[float, Excerpt]:
    """The sentences that hold most of a question's words at about its length, and their fit."""
    sentences = _SENTENCE.findall(window.text)
    block = Block(sentences)
    shares, before = words.shares(question, block), np.cumsum([0, *block.lengths])
    best = (-np.inf, 0, 0)
    for first in range(len(sentences)):
        held = np.maximum.accumulate(shares[first:]).sum(axis=1)
        lengths = np.maximum(before[first + 1 :] - before[first], 1) / words.lengths[question]
        fits = held - _LENGTH_PENALTY * np.abs(np.log(lengths))
        best = max(best, (float(fits.max()), first, first + int(fits.argmax()) + 1))
    return best[0], Excerpt(window, sentences, *best[1:])


def number_agreement(first: str, second: str) -> float:
    """The Jaccard index of two texts' numbers; a neutral ½ if neither has any."""
    ours, theirs = _numbers(first), _numbers(second)
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 0.5


def _numbers(text: str) -> set[str]:
    words = (_NUMBER_WORDS.get(word, word) for word in _NUMBER.findall(fold(text)))
    return {word.replace(",", "").removesuffix(".00") for word in words if word[0].isdigit()}


def is_in_latin_letters(text: str) -> bool:
    """Whether at least half of a text's letters are Latin."""
    letters = [unicodedata.name(letter, "") for letter in fold(text) if letter.isalpha()]
    return 2 * sum(name.startswith("LATIN") for name in letters) >= len(letters)
