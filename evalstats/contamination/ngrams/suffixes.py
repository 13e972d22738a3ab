"""The longest runs that a sequence shares with a set of others, by suffix array.

Pairing every occurrence with every other would take items × documents steps as soon as both
sides carry the same instruction. A binary search among sorted suffixes does not.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from evalstats.contamination.ngrams.block import Positions
from evalstats.contamination.ngrams.text import Span

# Big-endian numbers compare as their bytes do, which lets Python compare whole runs at once.
_SYMBOL = np.dtype(">u4")
WIDTH = _SYMBOL.itemsize
_END = b"\xff" * WIDTH
_ONES = re.compile(b"\x01+")


def packed(numbers: Positions) -> bytes:
    """Write a sequence of n-gram numbers in the form that `Suffixes` takes."""
    return numbers.astype(_SYMBOL).tobytes()


def unpacked(sequence: bytes) -> list[int]:
    return np.frombuffer(sequence, _SYMBOL).tolist()


def stretches(positions: Positions) -> Iterator[Span]:
    """The slices of a sorted array that hold two or more consecutive positions."""
    continues = positions[1:] - positions[:-1] == 1
    return ((ones.start(), ones.end() + 1) for ones in _ONES.finditer(continues.tobytes()))


class Suffixes:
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
