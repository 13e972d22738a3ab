"""The eval, indexed, and what it has in common with some training text."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evalstats.contamination.ngrams.batch import Batch, Block, Occurrence, Positions, keep_first
from evalstats.contamination.ngrams.lookup import (
    WIDTH,
    BloomFilter,
    CharacterGrams,
    Grams,
    SuffixArray,
    pack,
    stretches,
    unpack,
)
from evalstats.contamination.ngrams.text import normalize

# Shared runs are followed from this many tokens up. Shorter ones are too common to follow.
_SEED_TOKENS = 5


@dataclass
class Matches:
    """What training text shares with the eval. Its size is bounded by the eval's alone.

    Attributes:
        words: Occurrences of each word n-gram, by number.
        wrapped_words: Their further occurrences across a line break of plain text.
        characters: The same for character n-grams.
        seeds: The numbers of the seed n-grams that occur.
        short: The lengths and numbers of the shorter n-grams that occur.
        runs: Longer shared runs, as packed seed numbers.
        quotes: The first occurrence of each run that is long enough to be shown.
        wrapped_runs: The same, when lines of plain text are read as one.
        duplicates: The first occurrence of each whole eval text, by its normalized form.
    """

    words: Counter[int] = field(default_factory=Counter)
    wrapped_words: Counter[int] = field(default_factory=Counter)
    characters: Counter[int] = field(default_factory=Counter)
    seeds: set[int] = field(default_factory=set)
    short: set[tuple[int, int]] = field(default_factory=set)
    runs: set[bytes] = field(default_factory=set)
    quotes: dict[bytes, Occurrence] = field(default_factory=dict)
    wrapped_runs: dict[bytes, Occurrence] = field(default_factory=dict)
    duplicates: dict[str, Occurrence] = field(default_factory=dict)

    def merge(self, other: "Matches") -> None:
        """Add another part's matches. The order of merging makes no difference."""
        self.words.update(other.words)
        self.wrapped_words.update(other.wrapped_words)
        self.characters.update(other.characters)
        self.seeds |= other.seeds
        self.short |= other.short
        self.runs |= other.runs
        keep_first(self.quotes, other.quotes)
        keep_first(self.wrapped_runs, other.wrapped_runs)
        keep_first(self.duplicates, other.duplicates)


class Index:
    """Eval texts, ready to be looked for. Runs of `quoted` tokens or more keep their passage.

    Attributes:
        reach: The most tokens that a match can hold.
    """

    def __init__(self, texts: Sequence[str], n: int, quoted: int) -> None:
        block = Block(texts)
        self.words = Grams(block, n)
        self.seeds = self.words if n == _SEED_TOKENS else Grams(block, _SEED_TOKENS)
        # With a small n, these tell the length of runs that are shorter than a seed.
        self.short = [self.words if k == n else Grams(block, k) for k in range(n, _SEED_TOKENS)]
        pairs = zip(texts, self.words.of_text, strict=True)
        too_short = Block(["" if len(grams) else text for text, grams in pairs])
        self.characters = CharacterGrams(too_short, n)
        self._suffixes = SuffixArray([pack(seeds) for seeds in self.seeds.of_text], len(self.seeds))
        self._quoted_seeds = quoted - self.seeds.n + 1
        self._texts = set(map(normalize, texts))
        self._text_filter = BloomFilter(block.text_hashes())
        self.reach = int(block.lengths.max(initial=0))

    def no_matches(self) -> Matches:
        return Matches()

    def search(self, batch: Batch, matches: Matches) -> None:
        """Add to `matches` what a batch shares with the eval."""
        block = batch.block
        hits = {grams: grams.find(block) for grams in {self.seeds, *self.short}}
        if (extra := self.words.n - self.seeds.n) > 0:
            # A longer n-gram is that many more seeds in a row.
            at = hits[self.seeds][0]
            possible = at[:-extra][at[extra:] - at[:-extra] == extra]
            hits[self.words] = self.words.find_among(block, possible)
        within = {grams: _within_texts(batch, hits[grams][0], grams.n) for grams in hits}
        starts, words = hits[self.words]
        matches.words.update(words[within[self.words]].tolist())
        wrapped = ~within[self.words] & (starts < batch.counted_tokens)
        matches.wrapped_words.update(words[wrapped].tolist())
        for grams in self.short:
            numbers = set(hits[grams][1][within[grams]].tolist())
            matches.short.update((grams.n, number) for number in numbers)
        if len(self.characters):
            counted = Block(batch.texts[: batch.counted_texts]) if batch.ahead else block
            matches.characters.update(self.characters.find(counted)[1].tolist())

        starts, seeds = hits[self.seeds]
        unbroken = within[self.seeds]
        matches.seeds.update(seeds[unbroken].tolist())
        for start, run in self._runs(starts[unbroken], seeds[unbroken], 2, matches.runs):
            matches.runs.add(run)
            if len(run) // WIDTH >= self._quoted_seeds:
                matches.quotes[run] = self._quote(batch, start, run)
        if batch.flow:
            self._follow_across_lines(batch, starts, seeds, matches)

        for number in self._text_filter.candidates(
            block.text_hashes()[: batch.counted_texts]
        ).tolist():
            if (normal := normalize(text := batch.texts[number])) in self._texts:
                matches.duplicates.setdefault(normal, Occurrence(batch.place(number), text))

    def _follow_across_lines(
        self, batch: Batch, starts: Positions, seeds: Positions, matches: Matches
    ) -> None:
        """Add the runs that are long enough to quote. Unrelated lines share short ones by chance.

        A run at a batch's very first token may have begun earlier, so the batch before takes it.
        """
        lowest = 0 if batch.opens_file else 1
        for start, run in self._runs(starts, seeds, self._quoted_seeds, matches.wrapped_runs):
            if lowest <= start <= batch.counted_tokens:
                matches.seeds.update(unpack(run))
                matches.wrapped_runs[run] = self._quote(batch, start, run)

    def _quote(self, batch: Batch, start: int, run: bytes) -> Occurrence:
        return batch.quote(start, start + len(run) // WIDTH + self.seeds.n - 1)

    def _runs(
        self, starts: Positions, seeds: Positions, fewest: int, known: Container[bytes]
    ) -> Iterator[tuple[int, bytes]]:
        """Yield the runs of `fewest` seeds or more that are not `known`, with their positions.

        Seeds in a row need not be in a row in any one eval text, so each stretch of them is
        cut into the parts that are.
        """
        data = pack(seeds)
        for low, high in stretches(starts):
            if high - low < fewest or (stretch := data[low * WIDTH : high * WIDTH]) in known:
                continue
            for start, end, _ in self._suffixes.matches(stretch):
                run = stretch[start * WIDTH : end * WIDTH]
                if end - start >= fewest and run not in known:
                    yield int(starts[low]) + start, run


def _within_texts(batch: Batch, starts: Positions, n: int) -> NDArray[np.bool_]:
    """Which of these n-grams lie whole in one of the batch's own texts."""
    if not batch.flow:
        return np.ones(len(starts), np.bool_)
    first, last = batch.block.text_at(starts), batch.block.text_at(starts + n - 1)
    return (first == last) & (first < batch.counted_texts)
