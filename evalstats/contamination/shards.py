"""Cutting a corpus into shards, scanning one, and merging what the scans found."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import Any

from evalstats.contamination.ngrams.index import Index, Matches, Place
from evalstats.readers.formats.streaming.corpus import READ_ERRORS, CorpusFile, explain, opened
from evalstats.readers.formats.streaming.fields import texts_in, values_named
from evalstats.readers.formats.streaming.layout import Layout, recognize
from evalstats.readers.formats.streaming.records import Records, Unreadable

# Large enough to spread NumPy's cost per call, small enough to stay in the processor's cache.
_BLOCK_CHARACTERS = 1 << 18
_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 20, 1 << 27
_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Shard:
    """File `number` of the corpus: all of it or, given a `layout`, some of its lines."""

    file: CorpusFile
    number: int
    size: int
    start: int = 0
    layout: Layout | None = None


@dataclass
class ScanCounts:
    """What the scan of some shards read, skipped and found.

    Attributes:
        lines: The lines in each shard, by file number and first byte.
        skipped: Records left out, by file number and reason; `first_skipped` has the first.
        failures: Why a file could not be read to its end.
        recoded: Lines that were not UTF-8, by file number.
        fields: Which of the chosen fields some record had text in.
        other_fields: The names in a record that had none of them.
    """

    matches: Matches = field(default_factory=Matches)
    size: int = 0
    documents: int = 0
    lines: dict[tuple[int, int], int] = field(default_factory=dict)
    skipped: Counter[tuple[int, str]] = field(default_factory=Counter)
    first_skipped: dict[tuple[int, str], Place] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    recoded: Counter[int] = field(default_factory=Counter)
    fields: set[str] = field(default_factory=set)
    other_fields: dict[Place, list[str]] = field(default_factory=dict)

    def merge(self, other: "ScanCounts") -> None:
        """Add the counts of other shards. The order of merging makes no difference."""
        self.matches.merge(other.matches)
        self.size += other.size
        self.documents += other.documents
        self.lines |= other.lines
        self.skipped.update(other.skipped)
        for key, place in other.first_skipped.items():
            self.first_skipped[key] = min(place, self.first_skipped.get(key, place))
        for number, reason in other.failures.items():
            self.failures[number] = min(reason, self.failures.get(number, reason))
        self.recoded.update(other.recoded)
        self.fields |= other.fields
        self.other_fields |= other.other_fields

    def skip(self, place: Place, reason: str) -> None:
        self.skipped[place.file, reason] += 1
        self.first_skipped.setdefault((place.file, reason), place)

    def line_of(self, place: Place) -> int:
        """A place's line in its file, once the shards before it have been merged."""
        if not place.start:
            return place.line
        before = (
            n for (file, at), n in self.lines.items() if file == place.file and at < place.start
        )
        return place.line + sum(before)


def cut(files: Sequence[CorpusFile], workers: int) -> list[Shard]:
    """Make a shard of each file, or several of a large plain one for workers to share."""
    wholes = [Shard(file, number, _size(file)) for number, file in enumerate(files)]
    if workers == 1:
        return wholes
    # Several shards a worker, so that none waits long for the last.
    share = sum(shard.size for shard in wholes) // (4 * workers) + 1
    size = min(max(share, _SMALLEST_SHARD), _LARGEST_SHARD)
    return [shard for whole in wholes for shard in _split(whole, size)]


def _size(file: CorpusFile) -> int:
    try:
        return file.size
    except OSError:
        return 0  # Its scan will say why.


def _split(whole: Shard, size: int) -> list[Shard]:
    # An upload stays whole: each of its shards would carry a copy of all its bytes.
    if whole.size <= size or whole.file.data is not None:
        return [whole]
    try:
        with opened(whole.file) as (stored, stream):
            layout = recognize(stream, whole.file.name)
            if stream is not stored or not layout.splittable:
                return [whole]
            starts = [0]
            while starts[-1] < whole.size:
                starts.append(min(_next_line(stream, starts[-1] + size), whole.size))
    except READ_ERRORS:
        return [whole]
    return [Shard(whole.file, whole.number, b - a, a, layout) for a, b in pairwise(starts)]


def _next_line(stream: io.BufferedIOBase, position: int) -> int:
    stream.seek(position)
    while (part := stream.readline(1 << 16)) and not part.endswith(b"\n"):
        pass
    return stream.tell()


def scan_shard(
    index: Index,
    fields: Sequence[str],
    shard: Shard,
    advance: Callable[[int], None] = lambda _: None,
) -> ScanCounts:
    """Scan one shard, telling `advance` of each further stretch of stored bytes that is done."""
    reader = _ShardReader(shard, fields)
    done = 0
    for texts, lines, position in reader.batches():
        index.search(texts, partial(reader.place_of, lines), reader.counts.matches)
        read = min(max(position - shard.start, done), shard.size)
        advance(read - done)
        done = read
    advance(shard.size - done)
    return reader.counts


class _ShardReader:
    """Reads the texts of a shard, and counts every record as a document or as skipped."""

    def __init__(self, shard: Shard, fields: Sequence[str]) -> None:
        self._shard, self._fields = shard, fields
        self.counts = ScanCounts(size=shard.size)

    def batches(self) -> Iterator[tuple[list[str], list[int], int]]:
        """Yield a block's worth of texts at a time, with their lines and the file's position."""
        shard, counts = self._shard, self.counts
        texts: list[str] = []
        lines: list[int] = []
        size = 0
        try:
            with opened(shard.file) as (stored, stream):
                layout = shard.layout or recognize(stream, shard.file.name)
                end = shard.start + shard.size if shard.layout else None
                records = Records(stream, layout, shard.start, end)
                for line, record in records:
                    for text in self._texts(record, line):
                        texts.append(text)
                        lines.append(line)
                        size += len(text)
                    if size >= _BLOCK_CHARACTERS:
                        yield texts, lines, stored.tell()
                        texts, lines, size = [], [], 0
                counts.lines[shard.number, shard.start] = records.lines
                counts.recoded[shard.number] += records.recoded
        except READ_ERRORS as error:
            counts.failures[shard.number] = explain(error)
        if texts:
            yield texts, lines, 0

    def place_of(self, lines: Sequence[int], text: int) -> Place:
        return Place(self._shard.number, self._shard.start, lines[text])

    def _texts(self, record: Any, line: int) -> list[str]:
        if self._fields and not isinstance(record, str):
            texts = []
            for name in self._fields:
                if found := texts_in(values_named(record, name)):
                    self.counts.fields.add(name)
                    texts += found
        else:
            texts = texts_in(record)
        if texts:
            self.counts.documents += 1
        else:
            self._skip(record, Place(self._shard.number, self._shard.start, line))
        return texts

    def _skip(self, record: Any, place: Place) -> None:
        if isinstance(record, Unreadable):
            self.counts.skip(place, record.reason)
        elif self._fields and isinstance(record, dict):
            self.counts.skip(place, "it has no text in the chosen fields")
            if not self.counts.other_fields:
                self.counts.other_fields[place] = list(islice(record, _NAMES_SHOWN))
        else:
            self.counts.skip(place, "it has no text")
