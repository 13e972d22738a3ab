"""The files of a corpus, on disk, uploaded or inside a zip, and streams of their bytes."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from evalstats.errors import InputError
from evalstats.readers.io.unpack import (
    READ_ERRORS,
    ZIP_STARTS,
    files_under,
    is_hidden_path,
    open_decompressed,
    zip_members,
    zipfile,
)

CORPUS_ERRORS = (*READ_ERRORS, NotImplementedError)
"""What makes a scan skip the rest of a file. The last is a zip's unknown compression."""

Streams = tuple[io.BufferedIOBase, io.BufferedIOBase]
"""A file as stored and as unpacked: the same stream twice, unless it is compressed."""

Opener = Callable[[], AbstractContextManager[Streams]]

# Word, Excel, OpenDocument and EPUB files are zips too, whose text is broken up by markup.
_IN_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class CorpusFile:
    """A file of texts: `CorpusFile(path)`, or `CorpusFile(name, data)` for an upload."""

    path: str | os.PathLike[str]
    data: bytes | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return os.fspath(self.path)

    @property
    def size(self) -> int:
        """Bytes as stored, before any decompression."""
        return Path(self.path).stat().st_size if self.data is None else len(self.data)


def corpus_files(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> list[CorpusFile]:
    """List the given files and those in the given folders, each once, leaving out hidden ones."""
    by_real_path: dict[str, CorpusFile] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path of the training text.")
        files = sorted(
            file
            for file in files_under(path, follow_links=True)
            if not is_hidden_path(file.relative_to(path).parts)
        )
        if not files:
            raise InputError(f"The folder {path} has no files. Choose one with training text.")
        for file in files:
            by_real_path.setdefault(os.path.realpath(file), CorpusFile(file))
    return list(by_real_path.values())


@contextmanager
def open_file(file: CorpusFile) -> Iterator[Streams]:
    """Open a file both as it is stored and decompressed."""
    with open_stored(file) as stored, open_decompressed(stored) as content:
        yield stored, content


def open_stored(file: CorpusFile) -> io.BufferedIOBase:
    """Open a file's bytes as they are stored. It must be one that can be read twice."""
    if file.data is not None:
        return io.BytesIO(file.data)
    if Path(file.path).exists() and not Path(file.path).is_file():
        raise OSError("it is a pipe, a device or a folder that cannot be listed")
    return Path(file.path).open("rb")


def explain(error: Exception) -> str:
    """Say why a file could not be read, as a clause."""
    if isinstance(error, EOFError):
        return "it is cut short"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, InputError) or type(error) is OSError:
        return str(error).strip().rstrip(".")
    return f"it is damaged ({str(error).rstrip('.')})"


def members_of(file: CorpusFile) -> tuple[zipfile.ZipInfo, ...]:
    """The visible files in a zip, in stored order; none if it is no zip that can be read."""
    with suppress(*CORPUS_ERRORS), open_stored(file) as stored:
        if stored.read(4) in ZIP_STARTS:
            with zipfile.ZipFile(stored) as archive:
                if _IN_A_DOCUMENT.isdisjoint(archive.namelist()):
                    visible = (
                        member
                        for member in zip_members(archive)
                        if not is_hidden_path(PurePosixPath(member.filename).parts)
                    )
                    return tuple(sorted(visible, key=lambda member: member.header_offset))
    return ()


def names_in(file: CorpusFile, members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """The full name of each of a zip's members, or the file's own if it has none."""
    return [f"{file.name}/{member.filename}" for member in members] or [file.name]


def openers(file: CorpusFile, members: Sequence[zipfile.ZipInfo]) -> Iterator[tuple[str, Opener]]:
    """The name of each member and a way to open it; or, without members, those of the file."""
    with ExitStack() as stack:
        # Opened for the first member, whose reader reports a failure.
        @cache
        def archive() -> zipfile.ZipFile:
            return stack.enter_context(zipfile.ZipFile(stack.enter_context(open_stored(file))))

        ways: list[Opener] = [partial(_open_member, archive, member) for member in members]
        yield from zip(names_in(file, members), ways or [partial(open_file, file)], strict=True)


@contextmanager
def _open_member(
    archive: Callable[[], zipfile.ZipFile], member: zipfile.ZipInfo
) -> Iterator[Streams]:
    if member.flag_bits & _ENCRYPTED:
        raise InputError("it needs a password; unpack it")
    stored: Any = archive().fp
    with archive().open(member) as packed, open_decompressed(packed) as content:
        yield stored, content
