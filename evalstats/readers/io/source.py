"""One file to read, wherever it lives: on disk, in an upload or inside an archive."""

import hashlib
import io
import json
import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, Self

from evalstats.errors import InputError
from evalstats.model.run import InputFile
from evalstats.readers.io import limits
from evalstats.readers.io.limits import parse_json
from evalstats.readers.io.unpack import (
    READ_ERRORS,
    ZIP_STARTS,
    decode,
    is_compressed,
    open_decompressed,
    zip_members,
    zipfile,
)

HEAD_BYTES = 64 * 1024
_CHUNK_BYTES = 1024 * 1024
_BLOCK_BYTES = 4 * _CHUNK_BYTES

_STEP = 0.01
_READING_SHARE = 0.95  # The rest is left for building the runs.


@dataclass(frozen=True, eq=False)
class Source:
    """A named stream of bytes that can be read any number of times.

    Whatever goes wrong in reading it is raised as an `InputError`.
    """

    name: str
    """The relative path that the user knows, such as "run1/samples.jsonl" or "logs.zip/a.json"."""
    size: int
    opener: Callable[[], IO[bytes] | io.BufferedIOBase] = field(repr=False)
    on_read: Callable[[int], None] | None = field(default=None, repr=False)
    """Told the size of each chunk that is read."""

    @classmethod
    def from_path(cls, path: str | os.PathLike[str], *, name: str | None = None) -> Self:
        """A file on disk, known by its last component unless `name` is given."""
        path = Path(path)
        with _explain_errors(str(path)):
            if path.is_fifo():  # It can be read only once, and has no size.
                with path.open("rb") as pipe:
                    return cls.from_bytes(name or path.name, pipe.read(limits.MAX_BYTES + 1))
            return cls(name or path.name, path.stat().st_size, partial(io.FileIO, path))

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        """A file held in memory, such as an upload."""
        return cls(name, len(data), partial(io.BytesIO, data))

    @property
    def stem(self) -> str:
        """The file's name without its folder or extension."""
        return PurePosixPath(_unpacked_name(self.name)).stem

    def open(self) -> BinaryIO:
        """A new seekable stream, which the caller closes."""
        with _explain_errors(self.name):
            return io.BufferedReader(_Stream(self.opener(), self), HEAD_BYTES)

    @cached_property
    def start(self) -> bytes:
        """The first 64 KB."""
        with replace(self, on_read=None).open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """About the first 64 KB as text: for recognising a format, not for keeping."""
        if self.size <= HEAD_BYTES:
            return _text(self.start)
        return _text(self.start[: max(map(self.start.rfind, b',"\n'))])  # Between characters.

    def read(self) -> bytes:
        """The whole file."""
        limits.check_size(self.size, self.name)
        with self.open() as stream:
            return stream.read(self.size + 1)

    def chunks(self) -> Iterator[bytes]:
        """The file a megabyte at a time, for measuring it. This does not count as progress."""
        with replace(self, on_read=None).open() as stream:
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")

    def text(self) -> str:
        """The whole file as text."""
        return _text(self.read())

    def json(self) -> Any:
        """The whole file as one JSON value."""
        return self._parse(self.text())

    def records(self) -> Iterator[tuple[str, Any]]:
        """Each line of JSON Lines, or element of a JSON array, after its place ("line 7")."""
        unit = self.record_unit
        return ((f"{unit} {number}", value) for number, value in self.numbered_records())

    @property
    def record_unit(self) -> str:
        """What the places of `records` count: "record" in an array, else "line"."""
        return "record" if self.head.lstrip().startswith("[") else "line"

    def numbered_records(self) -> Iterator[tuple[int, Any]]:
        """The same as `records`, with each place as a bare number."""
        if self.record_unit == "record":
            yield from enumerate(self.json(), start=1)
            return
        for number, line in enumerate(self._lines(), start=1):
            limits.check_observations(number, self.name)
            if line.strip():
                yield number, self._parse(line, line=number)

    @cached_property
    def input_file(self) -> InputFile:
        """The file's name and checksum."""
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return InputFile(self.name, digest.hexdigest())

    @property
    def is_zip(self) -> bool:
        """Whether this is a zip archive, as spreadsheets and Inspect logs also are."""
        return self.start.startswith(ZIP_STARTS)

    def members(self) -> list["Source"]:
        """The files in a zip, read in place. Of two with one name, the last wins."""
        return list(self.parts.values())

    def decompressed(self) -> "Source":
        """The content of a gzip or Zstandard file, or any other file as it is."""
        if not is_compressed(self.start):
            return self
        inflating = Source(self.name, 0, partial(_open_decompressed, self))
        size = 0
        # The size that a gzip file states wraps around at 4 GB, so it has to be measured.
        for chunk in inflating.chunks():
            size += len(chunk)
            limits.check_size(size, self.name)
        return replace(inflating, name=_unpacked_name(self.name), size=size)

    @cached_property
    def parts(self) -> Mapping[str, "Source"]:
        """The same files as `members`, by their paths inside the zip."""
        with _explain_errors(self.name):
            with self.opener() as raw:
                compressed = not isinstance(raw, io.FileIO | io.BytesIO)
            # Every backward seek in a compressed stream would inflate it again from the start.
            stream = io.BytesIO(self.read()) if compressed else self.open()
            archive = zipfile.ZipFile(stream)
            if any(map(_is_impossibly_large, archive.infolist())):
                raise zipfile.BadZipFile
        weakref.finalize(archive, stream.close)
        entries = {info.filename: info for info in zip_members(archive)}
        limits.check_size(sum(info.file_size for info in entries.values()), self.name)
        return {
            name: Source(f"{self.name}/{name}", info.file_size, partial(archive.open, info))
            for name, info in entries.items()
        }

    def _lines(self) -> Iterator[str]:
        limits.check_size(self.size, self.name)
        with self.open() as stream:
            while block := stream.read(_BLOCK_BYTES) + stream.readline():
                yield from _text(block).removesuffix("\n").split("\n")

    def _parse(self, text: str, *, line: int | None = None) -> Any:
        where = f"{self.name}, line {line}" if line else self.name
        try:
            return parse_json(text, where)
        except InputError:
            raise
        except json.JSONDecodeError as error:
            cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
            fault = (
                "the JSON ends too early, so the file may be cut short"
                if cut
                else f"this is not valid JSON at character {error.colno}"
            )
            raise InputError(
                f"{self.name}, line {line or error.lineno}: {fault}. "
                "Correct that line, or export the file again in UTF-8."
            ) from error
        except ValueError as error:
            raise InputError(f"{where}: a number has too many digits. Correct it.") from error


class _Stream(io.RawIOBase):
    """A source's bytes, read in chunks so that progress shows and damage is explained."""

    def __init__(self, stream: IO[bytes] | io.BufferedIOBase, source: Source) -> None:
        self._stream = stream
        # Not the source itself, which a finalizer that holds this stream would then keep for ever.
        self._name, self._on_read = source.name, source.on_read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _explain_errors(self._name):  # Seeking in an archive inflates all on the way.
            return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _explain_errors(self._name):
            chunk = self._stream.read(min(len(buffer), _CHUNK_BYTES))
        buffer[: len(chunk)] = chunk
        if self._on_read:
            self._on_read(len(chunk))
        return len(chunk)

    def close(self) -> None:
        self._stream.close()
        super().close()


def _text(data: bytes) -> str:
    return decode(data)[0]


def _unpacked_name(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".zst")


def _open_decompressed(source: Source) -> io.BufferedIOBase:
    packed = source.open()
    stream = open_decompressed(packed)
    weakref.finalize(stream, packed.close)
    return stream


def _is_impossibly_large(member: zipfile.ZipInfo) -> bool:
    """Whether a member's stated size is damage, and so no reason to speak of the limit."""
    most = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}.get(member.compress_type)
    return most is not None and member.file_size > most * member.compress_size


@contextmanager
def _explain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{name}: there is no such file or folder. Check the path.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(
            f"{name}: it cannot be opened as a file. Check its permissions."
        ) from error
    except READ_ERRORS as error:
        raise InputError(
            f"{name}: the file is damaged or cut short. Copy or export it again."
        ) from error
    except RuntimeError as error:  # How zipfile reports a password or an unknown compression.
        raise InputError(
            f"{name}: the archive needs a password or uses an unusual compression. "
            "Unpack it and load the folder."
        ) from error


class ReadProgress:
    """Counts the bytes that readers take from their files, and reports each hundredth."""

    def __init__(self, size: int, report: Callable[[float, str], None] | None) -> None:
        self._size = max(size, 1)
        self._report = report
        self._done = 0
        self._reported = -_STEP
        self._file = ""

    def watch(self, source: Source) -> Source:
        """The same file, now counted as it is read."""
        if self._report is None:
            return source
        remaining = source.size

        def count(size: int) -> None:
            nonlocal remaining
            fresh = min(size, remaining)  # A file may be read twice.
            remaining -= fresh
            self._advance(fresh, source.name)

        return replace(source, on_read=count)

    def finish(self) -> None:
        """Report that all is read."""
        if self._report:
            self._report(1.0, self._file)

    def _advance(self, size: int, file: str) -> None:
        self._done += size
        self._file = file
        share = _READING_SHARE * min(self._done / self._size, 1)
        if self._report and share - self._reported >= _STEP:
            self._reported = share
            self._report(share, file)
