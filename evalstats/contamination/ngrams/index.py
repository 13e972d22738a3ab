"""The eval, indexed, and what it has in common with some training text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evalstats.contamination.ngrams.block import Block, Positions
from evalstats.contamination.ngrams.grams import CharacterGrams, Grams, Sieve
from evalstats.contamination.ngrams.suffixes import WIDTH, Suffixes, packed, stretches
from evalstats.contamination.ngrams.text import normalize

# Shared runs are followed from this many tokens up. Shorter ones are too common to follow.
_SEED_TOKENS = 5
# About 400 characters, ending where a cut changes no token.
_PIECE = re.compile(r".{1,400}.*?(?=[\s,\u3041-\u3096\u4e00-\u9fff\uac00-\ud7a3]|\Z)", re.DOTALL)
_KEPT_WHOLE = 2000


class Place(NamedTuple):
    """Where a record is: its file's number, its shard's first byte, and its line in the shard."""

    file: int
    start: int
    line: int


class Occurrence(NamedTuple):
    place: Place
    text: str


@dataclass
class Matches:
    """What training text shares with the eval. Its size is bounded by the eval's alone.

    Attributes:
        words: Occurrences of each word n-gram, by number.
        characters: The same for character n-grams.
        seeds: The numbers of the seed n-grams that occur.
        short: The lengths and numbers of the shorter n-grams that occur.
        runs: Longer shared runs, as packed seed numbers.
        quotes: The first occurrence of each run that is long enough to be shown.
        duplicates: The first occurrence of each whole eval text, by its normalized form.
    """

    words: Counter[int] = field(default_factory=Counter)
    characters: Counter[int] = field(default_factory=Counter)
    seeds: set[int] = field(default_factory=set)
    short: set[tuple[int, int]] = field(default_factory=set)
    runs: set[bytes] = field(default_factory=set)
    quotes: dict[bytes, Occurrence] = field(default_factory=dict)
    duplicates: dict[str, Occurrence] = field(default_factory=dict)

    def merge(self, other: "Matches") -> None:
        """Add another part's matches. The order of merging makes no difference."""
        self.words.update(other.words)
        self.characters.update(other.characters)
        self.seeds |= other.seeds
        self.short |= other.short
        self.runs |= other.runs
        for run, occurrence in other.quotes.items():
            self.quotes[run] = min(occurrence, self.quotes.get(run, occurrence), key=_place)
        for text, occurrence in other.duplicates.items():
            self.duplicates[text] = min(
                occurrence, self.duplicates.get(text, occurrence), key=_place
            )


def _place(occurrence: Occurrence) -> Place:
    return occurrence.place


class Index:
    """Eval texts, ready to be looked for. Runs of `quoted` tokens or more keep their passage."""

    def __init__(self, texts: Sequence[str], n: int, quoted: int) -> None:
        self.words = Grams(texts, n)
        self.seeds = self.words if n == _SEED_TOKENS else Grams(texts, _SEED_TOKENS)
        # With a small n, these tell the length of runs that are shorter than a seed.
        self.short = [self.words if k == n else Grams(texts, k) for k in range(n, _SEED_TOKENS)]
        pairs = zip(texts, self.words.of_text, strict=True)
        self.characters = CharacterGrams(["" if len(grams) else text for text, grams in pairs], n)
        self._suffixes = Suffixes([packed(seeds) for seeds in self.seeds.of_text], len(self.seeds))
        self._quoted_seeds = quoted - self.seeds.n + 1
        self._wholes = set(map(normalize, texts))
        self._whole_sieve = Sieve(Block(texts).text_hashes())

    def search(self, texts: Sequence[str], place: Callable[[int], Place], matches: Matches) -> None:
        """Add to `matches` what the texts, in file order, share with the eval."""
        block = Block(texts)
        starts, seeds = self.seeds.find(block)
        words = seeds if self.words is self.seeds else self.words.find(block)[1]
        matches.seeds.update(seeds.tolist())
        for grams in self.short:
            found = words if grams is self.words else grams.find(block)[1]
            matches.short.update((grams.n, number) for number in set(found.tolist()))
        matches.words.update(words.tolist())
        matches.characters.update(self.characters.find(block)[1].tolist())

        quoter = _Quoter(block)
        for start, run in self._new_runs(starts, seeds, matches.runs):
            if len(run) // WIDTH >= self._quoted_seeds:
                number, text = quoter.around(start, len(run) // WIDTH + self.seeds.n - 1)
                matches.quotes[run] = Occurrence(place(number), text)

        for number in self._whole_sieve.passing(block.text_hashes()).tolist():
            if (whole := normalize(texts[number])) in self._wholes:
                matches.duplicates.setdefault(whole, Occurrence(place(number), texts[number]))

    def _new_runs(
        self, starts: Positions, seeds: Positions, known: set[bytes]
    ) -> Iterator[tuple[int, bytes]]:
        """Yield the runs not yet `known`, with their positions, and add them to it.

        Seeds in a row need not be in a row in any one eval text, so each stretch of them is
        cut into the parts that are.
        """
        data = packed(seeds)
        for low, high in stretches(starts):
            stretch = data[low * WIDTH : high * WIDTH]
            if stretch in known:
                continue
            for start, end, _ in self._suffixes.matches(stretch):
                run = stretch[start * WIDTH : end * WIDTH]
                if end - start > 1 and run not in known:
                    known.add(run)
                    yield int(starts[low]) + start, run


class _Quoter:
    """Cuts from a block's texts the part around some tokens, so that no long text is kept."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._pieces: dict[int, tuple[list[str], Positions]] = {}

    def around(self, start: int, length: int) -> tuple[int, str]:
        """The number of the text with these tokens, and enough of it to show them in context."""
        number = int(np.searchsorted(self._block.firsts, start, side="right")) - 1
        text = self._block.texts[number]
        if len(text) <= _KEPT_WHOLE:
            return number, text
        if number not in self._pieces:
            pieces = _PIECE.findall(text)
            self._pieces[number] = pieces, Block(pieces).firsts - np.arange(len(pieces))
        pieces, firsts = self._pieces[number]
        start -= self._block.firsts[number]
        first, last = np.searchsorted(firsts, [start, start + length - 1], side="right") - 1
        return number, "".join(pieces[max(first - 1, 0) : last + 2])
