"""Searching one shard, and merging what the searches read, skipped and found."""

import io
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice, pairwise
from typing import Any, Generic, Protocol, Self, TypeVar

from evalstats.contamination.ngrams.batch import Batch, Place
from evalstats.contamination.ngrams.text import tokenize
from evalstats.contamination.results import NO_TEXT
from evalstats.readers.io.unpack import zipfile
from evalstats.readers.streaming.corpus import (
    CORPUS_ERRORS,
    CorpusFile,
    Opener,
    explain,
    members_of,
    names_in,
    open_file,
    openers,
)
from evalstats.readers.streaming.records import (
    Layout,
    Records,
    Unreadable,
    recognize,
    texts_in,
    values_named,
)

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 20, 1 << 27

# Large enough to spread NumPy's cost per call, small enough to stay in the processor's cache.
_BATCH_CHARACTERS = 1 << 17
_SAMPLE_BATCHES = 8
_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Shard:
    """`size` stored bytes of a file, from `start`.

    Attributes:
        number: The position in the corpus of the file, or of the first of the `members`.
        layout: Given when these are some of the file's lines.
        members: The files that these bytes hold, if it is a zip.
    """

    file: CorpusFile
    number: int
    size: int
    start: int = 0
    layout: Layout | None = None
    members: tuple[zipfile.ZipInfo, ...] = ()


def file_shards(corpus: Iterable[CorpusFile]) -> list[Shard]:
    """A shard for each file, numbered in an order that the order given does not change."""
    files, number = [], 0
    for file in sorted(corpus, key=lambda file: (file.name, file.data or b"")):
        files.append(Shard(file, number, _size(file), members=members_of(file)))
        number += len(files[-1].members) or 1
    return files


def file_names(files: Iterable[Shard]) -> list[str]:
    """The name that each number stands for."""
    return [name for file in files for name in names_in(file.file, file.members)]


def shards_for_workers(files: list[Shard], workers: int) -> list[Shard]:
    """Several shards a worker, so that none waits long for the last."""
    if workers == 1:
        return files
    share = sum(shard.size for shard in files) // (4 * workers) + 1
    return split_shards(files, min(max(share, _SMALLEST_SHARD), _LARGEST_SHARD))


def split_shards(files: list[Shard], size: int) -> list[Shard]:
    """Split the larger files, where a line of a plain one or a member of a zip ends."""
    return [shard for file in files for shard in _split(file, size)]


def _size(file: CorpusFile) -> int:
    try:
        return file.size
    except OSError:
        return 0  # Its scan will say why.


def _split(shard: Shard, size: int) -> list[Shard]:
    # An upload stays whole: each of its shards would carry a copy of all its bytes.
    if shard.size <= size or shard.file.data is not None:
        return [shard]
    return _by_members(shard, size) if shard.members else _by_lines(shard, size)


def _by_members(archive: Shard, size: int) -> list[Shard]:
    by_place = groupby(archive.members, lambda member: member.header_offset // size)
    groups = [tuple(group) for _, group in by_place]
    starts = [0, *(group[0].header_offset for group in groups[1:]), archive.size]
    shards, number = [], archive.number
    for group, (start, end) in zip(groups, pairwise(starts), strict=True):
        shards.append(replace(archive, number=number, size=end - start, start=start, members=group))
        number += len(group)
    return shards


def _by_lines(shard: Shard, size: int) -> list[Shard]:
    try:
        with open_file(shard.file) as (stored, stream):
            layout = recognize(stream, shard.file.name)
            if stream is not stored or not layout.splittable:
                return [shard]
            starts = [0]
            while starts[-1] < shard.size:
                starts.append(min(_next_line(stream, starts[-1] + size), shard.size))
    except CORPUS_ERRORS:
        return [shard]
    return [Shard(shard.file, shard.number, b - a, a, layout) for a, b in pairwise(starts)]


def _next_line(stream: io.BufferedIOBase, position: int) -> int:
    stream.seek(position)
    while (part := stream.readline(1 << 16)) and not part.endswith(b"\n"):
        pass
    return stream.tell()


class Mergeable(Protocol):
    """The matches in part of a corpus, which workers find apart and then combine."""

    def merge(self, other: Self) -> None:
        """Add another part's matches. The order of merging makes no difference."""


MatchesT = TypeVar("MatchesT", bound=Mergeable)


class Searcher(Protocol[MatchesT]):
    """An eval, ready to be looked for. None of its matches holds more than `reach` tokens."""

    reach: int

    def no_matches(self) -> MatchesT: ...

    def search(self, batch: Batch, matches: MatchesT) -> None: ...


@dataclass
class ScanCounts(Generic[MatchesT]):
    """What the scan of some shards read, skipped and found.

    Attributes:
        lines: The lines in each shard, by file number and first byte.
        skipped: Records left out, by file number and reason; `first_skipped` has the first.
        failures: Why a file could not be read to its end.
        recoded: Lines that were not UTF-8, by file number.
        fields: Which of the chosen fields some record had text in.
        other_fields: The names in a record that had none of them.
    """

    matches: MatchesT
    size: int = 0
    documents: int = 0
    lines: dict[tuple[int, int], int] = field(default_factory=dict)
    skipped: Counter[tuple[int, str]] = field(default_factory=Counter)
    first_skipped: dict[tuple[int, str], Place] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    recoded: Counter[int] = field(default_factory=Counter)
    fields: set[str] = field(default_factory=set)
    other_fields: dict[Place, list[str]] = field(default_factory=dict)

    def merge(self, other: Self) -> None:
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
        """Count a record that was left out, and remember the first for each reason."""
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


def search_shard(
    searcher: Searcher[MatchesT],
    fields: Sequence[str],
    shard: Shard,
    advance: Callable[[int], None] = lambda _: None,
) -> ScanCounts[MatchesT]:
    """Search one shard, telling `advance` of each further stretch of stored bytes that is done."""
    counts = ScanCounts(searcher.no_matches(), size=shard.size)
    done = 0
    for reader in _readers(shard, fields, counts):
        for batch in reader.batches_with_lookahead(searcher.reach):
            searcher.search(batch, counts.matches)
            read = min(max(reader.position - shard.start, done), shard.size)
            advance(read - done)
            done = read
    advance(shard.size - done)
    return counts


def sample_texts(files: Sequence[Shard], fields: Sequence[str]) -> list[str]:
    """About a megabyte of text, from the starts of files spread over the corpus."""
    chosen = files[:: len(files) // _SAMPLE_BATCHES + 1]
    texts: list[str] = []
    for file in chosen:
        readers = _readers(file, fields, ScanCounts[Any](None))
        batches = (batch for reader in readers for batch in reader.batches())
        for batch in islice(batches, _SAMPLE_BATCHES // len(chosen)):
            texts += (text[:_BATCH_CHARACTERS] for text in batch.texts)
    return texts


def _readers(
    shard: Shard, fields: Sequence[str], counts: ScanCounts[Any]
) -> Iterator["_FileReader"]:
    for number, (name, opener) in enumerate(openers(shard.file, shard.members), shard.number):
        origin = Place(number, shard.start if shard.layout else 0, 0)
        yield _FileReader(shard, origin, name, opener, fields, counts)


@dataclass
class _FileReader:
    """Reads a shard's part of a file, and counts every record as a document or as skipped."""

    shard: Shard
    origin: Place
    name: str
    opener: Opener
    fields: Sequence[str]
    counts: ScanCounts[Any]
    position: int = 0
    """How far into the stored file it has read."""

    def batches_with_lookahead(self, tokens: int) -> Iterator[Batch]:
        """Each batch; in plain text, with the lines after it that hold so many tokens."""
        unread, peeked = self.batches(), deque[Batch]()
        while batch := peeked.popleft() if peeked else next(unread, None):
            if batch.flow:
                _look_ahead(batch, chain(_lines_of(peeked, unread), self._lines_beyond()), tokens)
            yield batch

    def _lines_beyond(self) -> Iterator[tuple[str, int]]:
        """The lines after the shard, once it is read. The next shard is the one to count them."""
        before = self.counts.lines.get(self.origin[:2])
        if self.shard.layout and before is not None:
            rest = replace(self.shard, start=self.shard.start + self.shard.size, size=sys.maxsize)
            reader = replace(self, shard=rest, counts=ScanCounts(self.counts.matches))
            for batch in reader.batches():
                yield from zip(batch.texts, (before + line for line in batch.lines), strict=True)

    def batches(self) -> Iterator[Batch]:
        """The shard's texts, a batch at a time. A fault ends the file, and is recorded."""
        shard, origin, counts = self.shard, self.origin, self.counts
        batch, size = Batch(origin, [], [], flow=False, opens_file=not origin.start), 0
        try:
            with self.opener() as (stored, stream):
                layout = shard.layout or recognize(stream, self.name)
                batch.flow = layout.format == "text"
                extent = (shard.start, shard.start + shard.size) if shard.layout else ()
                records = Records(stream, layout, *extent)
                texts_of = self._chosen_texts if self.fields else texts_in
                for line, record in records:
                    if batch.flow and type(record) is str:  # Lines are short and very many.
                        batch.texts.append(record)
                        batch.lines.append(line)
                        size += len(record)
                    elif texts := texts_of(record):
                        for text in texts:
                            batch.texts.append(text)
                            batch.lines.append(line)
                            size += len(text)
                    else:
                        self._skip(record, origin._replace(line=line))
                        continue
                    counts.documents += 1
                    if size >= _BATCH_CHARACTERS:
                        self.position = stored.tell()
                        yield batch
                        batch, size = Batch(origin, [], [], batch.flow, opens_file=False), 0
                counts.lines[origin[:2]] = records.lines
                counts.recoded[origin.file] += records.recoded
        except CORPUS_ERRORS as error:
            counts.failures[origin.file] = explain(error)
        if batch.texts:
            yield batch

    def _chosen_texts(self, record: Any) -> list[str]:
        if isinstance(record, str):
            return texts_in(record)
        texts = []
        for name in self.fields:
            if in_field := texts_in(values_named(record, name)):
                self.counts.fields.add(name)
                texts += in_field
        return texts

    def _skip(self, record: Any, place: Place) -> None:
        if isinstance(record, Unreadable):
            self.counts.skip(place, record.reason)
        elif self.fields and isinstance(record, dict):
            self.counts.skip(place, f"{NO_TEXT} in the chosen fields")
            if not self.counts.other_fields:
                self.counts.other_fields[place] = list(islice(record, _NAMES_SHOWN))
        else:
            self.counts.skip(place, NO_TEXT)


def _lines_of(peeked: deque[Batch], unread: Iterator[Batch]) -> Iterator[tuple[str, int]]:
    """The lines of the coming batches. Those that have to be read join the `peeked`."""
    for batch in peeked:
        yield from zip(batch.texts, batch.lines, strict=True)
    for batch in unread:
        peeked.append(batch)
        yield from zip(batch.texts, batch.lines, strict=True)


def _look_ahead(batch: Batch, lines: Iterator[tuple[str, int]], tokens: int) -> None:
    for text, line in lines:
        batch.texts.append(text)
        batch.lines.append(line)
        batch.ahead += 1
        if (tokens := tokens - len(tokenize(text))) < 0:
            return
