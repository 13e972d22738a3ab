"""Finding the eval's n-grams in a block of training text.

Hashes only rule positions out. What they let through is looked up by its text, so a collision
costs a little time and never changes a result.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Any, Self

import numpy as np

from evalstats.contamination.ngrams.batch import Block, Hashes, Positions, code_points
from evalstats.contamination.ngrams.text import Span

_BASE, _OTHER_BASE = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)

# Big-endian numbers compare as their bytes do, which lets Python compare whole runs at once.
_SYMBOL = np.dtype(">u4")
WIDTH = _SYMBOL.itemsize
_END = b"\xff" * WIDTH
_ONES = re.compile(b"\x01+")


class BloomFilter:
    """A Bloom filter: a set of hashes that errs only by letting about one stranger in 500 through.

    Its first table is small, to stay in the processor's cache. Few hashes reach the second.
    """

    def __init__(self, hashes: Hashes) -> None:
        self._hashes = hashes
        self._first, self._second = _Slots(hashes, _BASE, 8), _Slots(hashes, _OTHER_BASE, 64)

    def __reduce__(self) -> tuple[type[Self], tuple[Hashes]]:
        return type(self), (self._hashes,)  # Far less to send to a worker than the tables.

    def candidates(self, hashes: Hashes) -> Positions:
        """The positions of the hashes that may be in the set."""
        passed = self._first.candidates(hashes)
        return passed[self._second.candidates(hashes[passed])]


class _Slots:
    def __init__(self, hashes: Hashes, factor: np.uint32, slots_per_hash: int) -> None:
        bits = min(max((len(hashes) * slots_per_hash).bit_length(), 16), 27)
        self._factor, self._shift = factor, np.uint32(32 - bits)
        self._slots = np.zeros(1 << bits, np.bool_)
        self._slots[hashes * factor >> self._shift] = True

    def candidates(self, hashes: Hashes) -> Positions:
        return np.flatnonzero(self._slots.take(hashes * self._factor >> self._shift))


class Grams:
    """The distinct word n-grams of a block's texts, numbered in order of appearance.

    Attributes:
        of_text: For each text, the numbers of its n-grams in order.
    """

    def __init__(self, block: Block, n: int) -> None:
        self.n = n
        firsts, lengths = self._extents(block)
        counts = np.maximum(lengths - n + 1, 0)
        ends = np.cumsum(counts)
        starts = np.repeat(firsts - (ends - counts), counts) + np.arange(counts.sum())
        self._numbers: dict[Any, int] = {}
        keys = self._keys(block, starts)
        numbers = [self._numbers.setdefault(key, len(self._numbers)) for key in keys]
        self.of_text: list[Positions] = np.split(np.array(numbers, np.intp), ends)[:-1]
        self._filter = BloomFilter(_rolling_hashes(self._symbols(block), n)[starts])

    def __len__(self) -> int:
        return len(self._numbers)

    def names(self, numbers: Sequence[int]) -> dict[int, str]:
        """The text of each of these n-grams, by its number."""
        keys = list(self._numbers)
        return {number: self._name(keys[number]) for number in numbers}

    def find(self, block: Block) -> tuple[Positions, Positions]:
        """The positions in a block at which one of the n-grams starts, and which one."""
        if not self._numbers:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        hashes = _rolling_hashes(self._symbols(block), self.n)
        return self.find_among(block, self._filter.candidates(hashes))

    def find_among(self, block: Block, starts: Positions) -> tuple[Positions, Positions]:
        """The same, given the only positions at which one could start."""
        looked_up = map(self._numbers.get, self._keys(block, starts), repeat(-1))
        numbers = np.fromiter(looked_up, np.intp, len(starts))
        return starts[numbers >= 0], numbers[numbers >= 0]

    def _name(self, key: Any) -> str:
        return key.decode()

    def _symbols(self, block: Block) -> Hashes:
        return block.hashes

    def _keys(self, block: Block, starts: Positions) -> Sequence[bytes | str]:
        return block.words(starts, self.n)

    def _extents(self, block: Block) -> tuple[Positions, Positions]:
        """Where each text's symbols start, and how many it has."""
        return block.firsts, block.lengths


class CharacterGrams(Grams):
    """The same for character n-grams."""

    def _name(self, key: Any) -> str:
        return key

    def _symbols(self, block: Block) -> Hashes:
        return code_points(block.characters)

    def _keys(self, block: Block, starts: Positions) -> Sequence[bytes | str]:
        characters, n = block.characters, self.n
        return [characters[start : start + n] for start in starts.tolist()]

    def _extents(self, block: Block) -> tuple[Positions, Positions]:
        ends = np.flatnonzero(self._symbols(block) == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1
        return ends - lengths, lengths


def _rolling_hashes(symbols: Hashes, n: int) -> Hashes:
    """A polynomial hash of every window of n symbols."""
    windows = max(len(symbols) - n + 1, 0)
    hashes = symbols[:windows].copy()
    for offset in range(1, n if windows else 0):
        hashes *= _BASE
        hashes += symbols[offset : offset + windows]
    return hashes


def pack(numbers: Positions) -> bytes:
    """Write a sequence of n-gram numbers in the form that `SuffixArray` takes."""
    return numbers.astype(_SYMBOL).tobytes()


def unpack(sequence: bytes) -> list[int]:
    """The numbers in a packed sequence."""
    return np.frombuffer(sequence, _SYMBOL).tolist()


def stretches(positions: Positions) -> Iterator[Span]:
    """The slices of a sorted array that hold two or more consecutive positions."""
    continues = positions[1:] - positions[:-1] == 1
    return ((ones.start(), ones.end() + 1) for ones in _ONES.finditer(continues.tobytes()))


class SuffixArray:
    """An index of packed sequences of the numbers below `symbols`."""

    def __init__(self, sequences: Sequence[bytes], symbols: int) -> None:
        self._data = _END.join([*sequences, b""])
        self._longest = max(map(len, sequences), default=0)
        self._ends = list(accumulate(len(sequence) + WIDTH for sequence in sequences))
        numbers = np.frombuffer(self._data, _SYMBOL).astype(np.int64)
        order = _suffix_order(numbers)
        # Arrays that index to plain integers, at a fifth of a list's memory.
        self._offsets = array("q", (order * WIDTH).tobytes())
        self._buckets = array(
            "q", np.searchsorted(numbers[order], np.arange(symbols + 1)).tobytes()
        )

    def matches(self, query: bytes) -> Iterator[tuple[int, int, int]]:
        """Yield each part of the query that occurs in a sequence and lies in no longer such part.

        A match is its start and end in the query, in symbols, and a place for `sequence_at`.
        """
        # A long stretch is often a repetitive one, such as a table of zeros.
        step = self._step if len(query) <= self._longest else lru_cache(256)(self._step)
        start = 0
        while window := query[start * WIDTH : start * WIDTH + self._longest + WIDTH]:
            length, place, advance = step(window)
            if length:
                yield start, start + length, place
            start += advance

    def sequence_at(self, place: int) -> int:
        """The number of the sequence that holds this position."""
        return bisect_right(self._ends, place)

    def _step(self, window: bytes) -> tuple[int, int, int]:
        """The match at a window's start, and how far on the first that ends later starts."""
        length, place = self._prefix(window)
        if length * WIDTH == len(window):
            return length, place, length
        end = length + 1

        def occurs(start: int) -> bool:
            return self._prefix(window[start * WIDTH : end * WIDTH])[0] == end - start

        return length, place, bisect_left(range(end), True, lo=1, key=occurs)

    def _prefix(self, query: bytes) -> tuple[int, int]:
        """The length of the query's longest prefix that occurs, and where it does."""
        data, size = self._data, len(query)
        first = int.from_bytes(query[:WIDTH])
        low, high = self._buckets[first], self._buckets[first + 1]
        rank = bisect_left(self._offsets, query, low, high, key=lambda at: data[at : at + size])
        best = (0, 0)
        # The suffix with the longest common prefix is next to where the query would be sorted.
        for offset in self._offsets[max(rank - 1, low) : min(rank + 1, high)]:
            other = data[offset : offset + size].ljust(size, b"\xff")
            differing_bits = (int.from_bytes(query) ^ int.from_bytes(other)).bit_length()
            best = max(best, ((8 * size - differing_bits) // (8 * WIDTH), offset))
        return best


def _suffix_order(numbers: Positions) -> Positions:
    """Sort suffixes by their first symbols, doubling the length each round until none tie."""
    # Distinct end marks settle a tie where its sequences end, which saves most rounds.
    distinct = np.where(numbers == int.from_bytes(_END), numbers + np.arange(len(numbers)), numbers)
    ranks = np.unique(distinct, return_inverse=True)[1]
    length = 1
    while length < len(ranks) and ranks.max() + 1 < len(ranks):
        keys = ranks * (len(ranks) + 1)
        keys[:-length] += ranks[length:] + 1
        ranks = np.unique(keys, return_inverse=True)[1]
        length *= 2
    return np.argsort(ranks, kind="stable")
