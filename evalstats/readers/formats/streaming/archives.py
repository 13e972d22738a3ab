"""The files of a corpus that are inside a zip."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile, ZipInfo

from evalstats.errors import InputError
from evalstats.readers.formats.streaming.corpus import (
    READ_ERRORS,
    CorpusFile,
    Streams,
    as_stored,
    opened,
)
from evalstats.readers.io.compression import unpacked

Opener = Callable[[], AbstractContextManager[Streams]]

ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
# Word, Excel, OpenDocument and EPUB files are zips too, whose text is broken up by markup.
_IN_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}
_ENCRYPTED = 0x1


def members_of(file: CorpusFile) -> tuple[ZipInfo, ...]:
    """The visible files in a zip, in stored order; none if it is no zip that can be read."""
    with suppress(*READ_ERRORS), as_stored(file) as stored:
        if stored.read(4) in ZIP_STARTS:
            with ZipFile(stored) as archive:
                if _IN_A_DOCUMENT.isdisjoint(archive.namelist()):
                    visible = filter(_is_visible_file, archive.infolist())
                    return tuple(sorted(visible, key=lambda member: member.header_offset))
    return ()


def _is_visible_file(member: ZipInfo) -> bool:
    parts = [part for part in PurePosixPath(member.filename).parts if part != ".."]
    hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
    return not hidden and not member.filename.endswith("/")


def names_in(file: CorpusFile, members: Sequence[ZipInfo]) -> list[str]:
    return [f"{file.name}/{member.filename}" for member in members] or [file.name]


def openers(file: CorpusFile, members: Sequence[ZipInfo]) -> Iterator[tuple[str, Opener]]:
    """The name of each member and a way to open it; or, without members, those of the file."""
    with ExitStack() as stack:

        @cache
        def archive() -> ZipFile:  # Opened for the first member, whose reader reports a failure.
            return stack.enter_context(ZipFile(stack.enter_context(as_stored(file))))

        ways: list[Opener] = [partial(_opened_member, archive, member) for member in members]
        yield from zip(names_in(file, members), ways or [partial(opened, file)], strict=True)


@contextmanager
def _opened_member(archive: Callable[[], ZipFile], member: ZipInfo) -> Iterator[Streams]:
    if member.flag_bits & _ENCRYPTED:
        raise InputError("it needs a password; unpack it")
    stored: Any = archive().fp
    with archive().open(member) as packed, unpacked(packed) as content:
        yield stored, content
