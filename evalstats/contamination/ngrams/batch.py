"""Training texts that are searched together, where they come from, and excerpts of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalstats.contamination.ngrams.text import STANDALONE_CHARACTER, fold, is_mark

Hashes = NDArray[np.uint32]
Positions = NDArray[np.intp]

_SPACE = ord(" ")
# UTF-8 never uses this byte. As a token of its own it ends a text, and no n-gram matches across it.
_END = 0xFF
_WORD_CHARACTER = re.compile(r"\w")
_ASCII_WORDS = bytes(
    byte if byte >= 0x80 else ord(chr(byte).lower()) if _WORD_CHARACTER.match(chr(byte)) else _SPACE
    for byte in range(256)
)
_ASCII_SPACES = bytes(byte for byte in range(0x80) if chr(byte).isspace())
_UNSEEN, _SEPARATOR, _LETTER, _MARK, _STANDALONE = range(5)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)

Key = TypeVar("Key")

# About 400 characters, ending where a cut changes no token.
_PIECE = re.compile(r".{1,400}.*?(?=[\s,\u3041-\u3096\u4e00-\u9fff\uac00-\ud7a3]|\Z)", re.DOTALL)
_KEPT_WHOLE = 2000


class Block:
    """The tokens of several texts in a row. An end mark follows each text, unless they `flow` on.

    Attributes:
        hashes: One for each token. Equal tokens hash alike; unequal ones may too.
        firsts: The position of each text's first token.
        lengths: The tokens in each text.
    """

    def __init__(self, texts: Sequence[str], *, flow: bool = False) -> None:
        self.texts = texts
        self._encoded = [
            text.encode() if text.isascii() else fold(text).encode(errors="surrogatepass")
            for text in texts
        ]
        joined = (b" " + b" \xff ".join([*self._encoded, b""])).translate(_ASCII_WORDS)
        words = _separate_unicode(joined) + b" " * 8
        self._words = words.replace(b"\xff", b" ") if flow else words
        self._starts, self._stops, self.hashes = _tokens(self._words)
        ends = np.searchsorted(self._starts, np.flatnonzero(np.frombuffer(words, np.uint8) == _END))
        self.firsts: Positions = np.concatenate([[0], ends if flow else ends + 1])[:-1]
        self.lengths: Positions = ends - self.firsts

    def text_at(self, positions: Positions) -> Positions:
        """The number of the text that holds each of these tokens."""
        return np.searchsorted(self.firsts, positions, side="right") - 1

    def words(self, starts: Positions, n: int) -> list[bytes]:
        """The n tokens from each start, joined by spaces, in UTF-8."""
        words = self._words
        lows, highs = self._starts[starts].tolist(), self._stops[starts + n - 1].tolist()
        spaced = [words[low:high] for low, high in zip(lows, highs, strict=True)]
        return _collapse_spaces(b"\n".join(spaced)).splitlines()

    def text_hashes(self) -> Hashes:
        """One hash for each text, equal for texts with the same tokens."""
        return self.stretch_hashes(self.firsts, self.firsts + self.lengths)

    def stretch_hashes(self, starts: Positions, ends: Positions) -> Hashes:
        """The same for any stretches of tokens."""
        sums = np.zeros(len(self.hashes) + 1, np.uint32)
        np.cumsum(self.hashes, out=sums[1:])
        return sums[ends] - sums[starts]

    @cached_property
    def characters(self) -> str:
        """The folded texts without their white space, each followed by a line feed."""
        squeezed = [
            text.translate(None, _ASCII_SPACES).lower()
            if text.isascii()
            else "".join(text.decode(errors="surrogatepass").split()).encode(errors="surrogatepass")
            for text in self._encoded
        ]
        return b"\n".join([*squeezed, b""]).decode(errors="surrogatepass")


def code_points(text: str) -> NDArray[np.uint32]:
    """A text's characters as an array of numbers."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _tokens(words: bytes) -> tuple[Positions, Positions, Hashes]:
    """Where each token starts and stops, and a hash of its length and first eight bytes.

    A space must come before the first token, and eight after the last.
    """
    in_token = np.frombuffer(words, np.uint8) != _SPACE
    edges = np.flatnonzero(in_token[1:] != in_token[:-1])
    edges += 1
    starts, stops = edges[::2], edges[1::2]
    sizes = stops - starts
    hashes = np.ndarray(len(words) - 7, "<u8", words, strides=1).take(starts)  # Unaligned loads.
    hashes &= _FIRST_BYTES.take(sizes, mode="clip")
    hashes += sizes.view(np.uint64)
    hashes *= _MIX
    return starts, stops, (hashes >> 32).astype(np.uint32)


def _collapse_spaces(words: bytes) -> bytes:
    """Keep only the first space after each token."""
    data = np.frombuffer(words, np.uint8)
    keep = data != _SPACE
    keep[1:] |= keep[:-1].copy()
    return data[keep].tobytes()


def _separate_unicode(words: bytes) -> bytes:
    """Beyond ASCII, blank out what is no part of a token, and space out what stands alone."""
    data = np.frombuffer(words, np.uint8)
    positions = np.flatnonzero(data >= 0x80)
    positions = positions[data[positions] != _END]
    if not len(positions):
        return words
    wide = data[positions]
    leads = wide >= 0xC0
    kinds = _kinds(code_points(wide.tobytes().decode(errors="surrogatepass")))[np.cumsum(leads) - 1]
    data = data.copy()
    data[positions[kinds == _SEPARATOR]] = _SPACE
    standalone = kinds == _STANDALONE
    if len(marks := positions[kinds == _MARK]):
        in_word = data != _SPACE
        in_word[positions[standalone]] = False
        # The byte before each run of marks.
        bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-2) > 1, marks, 0)) - 1
        data[marks[~in_word[bases]]] = _SPACE
    if len(alone := positions[leads & standalone]):
        widths = np.where(data[alone] >= 0xF0, 4, 3)
        data = np.insert(data, np.column_stack([alone, alone + widths]).ravel(), _SPACE)
    return data.tobytes()


def _kinds(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Classify characters by the tokenizer's own patterns, asking once about each."""
    known = _known_kinds()
    for point in set(points[known[points] == _UNSEEN].tolist()):
        if STANDALONE_CHARACTER.match(chr(point)):
            known[point] = _STANDALONE
        elif is_mark(chr(point)):
            known[point] = _MARK
        else:
            known[point] = _LETTER if _WORD_CHARACTER.match(chr(point)) else _SEPARATOR
    return known[points]


@cache
def _known_kinds() -> NDArray[np.uint8]:
    return np.zeros(0x110000, np.uint8)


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
        """The texts as hashed tokens."""
        return Block(self.texts, flow=self.flow)

    @property
    def counted_texts(self) -> int:
        """How many texts are the batch's own, and not read ahead from the next."""
        return len(self.texts) - self.ahead

    @property
    def counted_tokens(self) -> int:
        """The position in the block at which the texts `ahead` start."""
        return int(self.block.firsts[self.counted_texts]) if self.ahead else len(self.block.hashes)

    def place(self, text: int) -> Place:
        """Where the text at this position stands in the corpus."""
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
