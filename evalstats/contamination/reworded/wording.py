"""Which part of an item, and which part of a training text, are compared."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from evalstats.contamination.ngrams.batch import Occurrence, Place
from evalstats.contamination.ngrams.block import Block
from evalstats.contamination.ngrams.text import fold, located_tokens
from evalstats.contamination.reworded.shortlist import RareWords
from evalstats.contamination.templates import OwnWording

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


def question_in(text: str, wording: OwnWording) -> str:
    """An item without its template and answer options, which would make strangers look alike."""
    spans = located_tokens(text)[1]
    starts = [0, *(start for start, _ in spans[1:]), len(text)]
    parts, position = [], 0
    for is_specific, group in groupby(wording.own.tolist()):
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
    letters = [unicodedata.name(letter, "") for letter in fold(text) if letter.isalpha()]
    return 2 * sum(name.startswith("LATIN") for name in letters) >= len(letters)
