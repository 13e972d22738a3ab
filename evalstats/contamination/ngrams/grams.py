"""Finding the eval's n-grams in a block of training text.

Hashes only rule positions out. What they let through is looked up by its text, so a collision
costs a little time and never changes a result.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np

from evalstats.contamination.ngrams.block import Block, Hashes, Positions, code_points

_BASE, _OTHER_BASE = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)


class Sieve:
    """A Bloom filter: a set of hashes that errs only by letting about one stranger in 500 through.

    Its first table is small, to stay in the processor's cache. Few hashes reach the second.
    """

    def __init__(self, hashes: Hashes) -> None:
        self._hashes = hashes
        self._first, self._second = _Slots(hashes, _BASE, 8), _Slots(hashes, _OTHER_BASE, 64)

    def __reduce__(self) -> tuple[type[Self], tuple[Hashes]]:
        return type(self), (self._hashes,)  # Far less to send to a worker than the tables.

    def passing(self, hashes: Hashes) -> Positions:
        passed = self._first.passing(hashes)
        return passed[self._second.passing(hashes[passed])]


class _Slots:
    def __init__(self, hashes: Hashes, factor: np.uint32, slots_per_hash: int) -> None:
        bits = min(max((len(hashes) * slots_per_hash).bit_length(), 16), 27)
        self._factor, self._shift = factor, np.uint32(32 - bits)
        self._slots = np.zeros(1 << bits, np.bool_)
        self._slots[hashes * factor >> self._shift] = True

    def passing(self, hashes: Hashes) -> Positions:
        return np.flatnonzero(self._slots.take(hashes * self._factor >> self._shift))


class Grams:
    """The distinct word n-grams of some texts, numbered in order of appearance.

    Attributes:
        of_text: For each text, the numbers of its n-grams in order.
    """

    def __init__(self, texts: Sequence[str], n: int) -> None:
        self.n = n
        block = Block(texts)
        hashes = _rolled(self._symbols(block), n)
        self._numbers: dict[Any, int] = {}
        self.of_text: list[Positions] = []
        inside = np.zeros(len(hashes), np.bool_)
        for first, length in self._extents(block):
            starts = np.arange(first, first + length - n + 1)
            inside[starts] = True
            keys = self._keys(block, starts)
            numbers = [self._numbers.setdefault(key, len(self._numbers)) for key in keys]
            self.of_text.append(np.array(numbers, np.intp))
        self._sieve = Sieve(hashes[inside])

    def __len__(self) -> int:
        return len(self._numbers)

    def names(self, numbers: Sequence[int]) -> dict[int, str]:
        keys = list(self._numbers)
        return {number: self._name(keys[number]) for number in numbers}

    def find(self, block: Block) -> tuple[Positions, Positions]:
        """The positions in a block at which one of the n-grams starts, and which one."""
        if not self._numbers:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        starts = self._sieve.passing(_rolled(self._symbols(block), self.n))
        looked_up = map(self._numbers.get, self._keys(block, starts), repeat(-1))
        numbers = np.fromiter(looked_up, np.intp, len(starts))
        return starts[numbers >= 0], numbers[numbers >= 0]

    def _name(self, key: Any) -> str:
        return key.decode()

    def _symbols(self, block: Block) -> Hashes:
        return block.hashes

    def _keys(self, block: Block, starts: Positions) -> Sequence[bytes | str]:
        return block.words(starts, self.n)

    def _extents(self, block: Block) -> list[tuple[int, int]]:
        """Where each text's symbols start, and how many it has."""
        return list(zip(block.firsts.tolist(), block.lengths.tolist(), strict=True))


class CharacterGrams(Grams):
    """The same for character n-grams."""

    def _name(self, key: Any) -> str:
        return key

    def _symbols(self, block: Block) -> Hashes:
        return code_points(block.characters)

    def _keys(self, block: Block, starts: Positions) -> Sequence[bytes | str]:
        characters, n = block.characters, self.n
        return [characters[start : start + n] for start in starts.tolist()]

    def _extents(self, block: Block) -> list[tuple[int, int]]:
        ends = np.flatnonzero(self._symbols(block) == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1
        return list(zip((ends - lengths).tolist(), lengths.tolist(), strict=True))


def _rolled(symbols: Hashes, n: int) -> Hashes:
    """A polynomial hash of every window of n symbols."""
    windows = max(len(symbols) - n + 1, 0)
    hashes = symbols[:windows].copy()
    for offset in range(1, n if windows else 0):
        hashes *= _BASE
        hashes += symbols[offset : offset + windows]
    return hashes
