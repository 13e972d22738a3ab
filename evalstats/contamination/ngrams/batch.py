"""Training texts that are searched together, where they come from, and excerpts of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from evalstats.contamination.ngrams.block import Block, Positions

Key = TypeVar("Key")

# About 400 characters, ending where a cut changes no token.
_PIECE = re.compile(r".{1,400}.*?(?=[\s,\u3041-\u3096\u4e00-\u9fff\uac00-\ud7a3]|\Z)", re.DOTALL)
_KEPT_WHOLE = 2000


class Place(NamedTuple):
    """Where a record is: its file's number, its shard's first byte, and its line in the shard."""

    file: int
    start: int
    line: int


class Occurrence(NamedTuple):
    """Training text from a place. If it `flows`, its line breaks are those of the file."""

    place: Place
    text: str
    flows: bool = False


def keep_first(known: dict[Key, Occurrence], more: Mapping[Key, Occurrence]) -> None:
    """Add occurrences, keeping the earlier of two under one key."""
    for key, occurrence in more.items():
        if key not in known or occurrence.place < known[key].place:
            known[key] = occurrence


@dataclass
class Batch:
    """Texts in file order, each with its line.

    Attributes:
        origin: The place before the first line of their shard.
        flow: Whether they are lines of plain text, where a copy may run on from one to the next.
        opens_file: Whether no text comes before them.
        ahead: How many of the last texts belong to later batches, and are here only to be run into.
    """

    origin: Place
    texts: list[str]
    lines: list[int]
    flow: bool
    opens_file: bool
    ahead: int = 0
    _pieces: dict[int, tuple[list[str], Positions]] = field(default_factory=dict, init=False)

    @cached_property
    def block(self) -> Block:
        return Block(self.texts, flow=self.flow)

    @property
    def own_texts(self) -> int:
        return len(self.texts) - self.ahead

    @property
    def own_tokens(self) -> int:
        """The position in the block at which the texts `ahead` start."""
        return int(self.block.firsts[self.own_texts]) if self.ahead else len(self.block.hashes)

    def place(self, text: int) -> Place:
        return self.origin._replace(line=self.lines[text])

    def quote(self, start: int, end: int) -> Occurrence:
        """Enough text to show these tokens in context, so that no long text is kept."""
        first, last = self.block.text_at(np.array([start, end - 1])).tolist()
        parts = [self._around(first, start, end)]
        for number in range(first + 1, last + 1):
            blank_lines = "\n" * (self.lines[number] - self.lines[number - 1] - 1)
            parts += [blank_lines, self._around(number, start, end)]
        return Occurrence(self.place(first), "".join(parts), self.flow)

    def _around(self, number: int, start: int, end: int) -> str:
        text = self.texts[number]
        if len(text) <= _KEPT_WHOLE:
            return text
        if number not in self._pieces:
            self._pieces[number] = _cut(text)
        pieces, firsts = self._pieces[number]
        positions = np.array([start, end - 1]) - self.block.firsts[number]
        first, last = np.searchsorted(firsts, positions, side="right") - 1
        return "".join(pieces[max(first - 1, 0) : last + 2])


def _cut(text: str) -> tuple[list[str], Positions]:
    """A long text in pieces, and the position of each one's first token."""
    pieces = _PIECE.findall(text)
    return pieces, Block(pieces, flow=True).firsts
