"""The files of a corpus, and their bytes once unpacked."""

import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from lzma import LZMAError
from pathlib import Path
from zipfile import BadZipFile

from evalstats.errors import InputError
from evalstats.readers.io.compression import ZstdError, unpacked

# What a missing or damaged file raises. Arrow's errors derive from these too.
READ_ERRORS = (
    *(OSError, EOFError, ValueError, NotImplementedError),
    *(zlib.error, LZMAError, ZstdError, BadZipFile),
)

Streams = tuple[io.BufferedIOBase, io.BufferedIOBase]
"""A file as stored and as unpacked: the same stream twice, unless it is compressed."""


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
        files = list(_files_under(path, set()))
        if not files:
            raise InputError(f"The folder {path} has no files. Choose one with training text.")
        for file in files:
            by_real_path.setdefault(os.path.realpath(file), CorpusFile(file))
    return list(by_real_path.values())


def _files_under(path: Path, visited: set[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() not in visited:
        visited.add(path.resolve())
        try:
            children = sorted(path.iterdir())
        except OSError:
            yield path  # The scan fails on it in turn, and names it among the skipped.
            return
        for child in children:
            if not child.name.startswith("."):
                yield from _files_under(child, visited)


@contextmanager
def opened(file: CorpusFile) -> Iterator[Streams]:
    with as_stored(file) as stored, unpacked(stored) as content:
        yield stored, content


def as_stored(file: CorpusFile) -> io.BufferedIOBase:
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
