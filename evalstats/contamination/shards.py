"""Cutting a corpus into shards, for workers to share."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from zipfile import ZipInfo

from evalstats.readers.formats.streaming.archives import members_of, names_in
from evalstats.readers.formats.streaming.corpus import READ_ERRORS, CorpusFile, opened
from evalstats.readers.formats.streaming.layout import Layout, recognize

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 20, 1 << 27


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
    members: tuple[ZipInfo, ...] = ()


def whole_files(corpus: Iterable[CorpusFile]) -> list[Shard]:
    """A shard for each file, numbered in an order that the order given does not change."""
    wholes, number = [], 0
    for file in sorted(corpus, key=lambda file: (file.name, file.data or b"")):
        wholes.append(Shard(file, number, _size(file), members=members_of(file)))
        number += len(wholes[-1].members) or 1
    return wholes


def file_names(wholes: Iterable[Shard]) -> list[str]:
    """The name that each number stands for."""
    return [name for file in wholes for name in names_in(file.file, file.members)]


def shared_out(wholes: list[Shard], workers: int) -> list[Shard]:
    """Several shards a worker, so that none waits long for the last."""
    if workers == 1:
        return wholes
    share = sum(shard.size for shard in wholes) // (4 * workers) + 1
    return cut(wholes, min(max(share, _SMALLEST_SHARD), _LARGEST_SHARD))


def cut(wholes: list[Shard], size: int) -> list[Shard]:
    """Split the larger files, where a line of a plain one or a member of a zip ends."""
    return [shard for file in wholes for shard in _split(file, size)]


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
        with opened(shard.file) as (stored, stream):
            layout = recognize(stream, shard.file.name)
            if stream is not stored or not layout.splittable:
                return [shard]
            starts = [0]
            while starts[-1] < shard.size:
                starts.append(min(_next_line(stream, starts[-1] + size), shard.size))
    except READ_ERRORS:
        return [shard]
    return [Shard(shard.file, shard.number, b - a, a, layout) for a, b in pairwise(starts)]


def _next_line(stream: io.BufferedIOBase, position: int) -> int:
    stream.seek(position)
    while (part := stream.readline(1 << 16)) and not part.endswith(b"\n"):
        pass
    return stream.tell()
