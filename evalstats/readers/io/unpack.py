"""From a path to text: folders, zips, gzip and Zstandard, and character encodings.

Runs and training text are both reached this way. A scan's workers import it, so it loads no pandas.
"""

import gzip
import io
import logging
import lzma
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 14):
    import zipfile as zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile as zipfile

READ_ERRORS = (
    *(OSError, EOFError, ValueError),
    *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
)
"""What a missing or damaged file raises. Arrow's errors derive from these too."""
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")

_GZIP = b"\x1f\x8b"
_ZSTANDARD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a skippable frame.


def files_under(path: Path, *, follow_links: bool) -> Iterator[Path]:
    """A file itself, or the files at any depth in a folder, by name and bar hidden folders.

    Each folder is entered once, however many links lead to it. One that cannot be listed is
    given in place of its files.
    """
    if not path.is_dir():
        yield path
        return
    entered, unlisted = set(), list[OSError]()
    for folder, folders, files in os.walk(path, onerror=unlisted.append, followlinks=follow_links):
        if (real := os.path.realpath(folder)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(files))
    yield from (Path(error.filename) for error in unlisted)


def zip_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files in a zip, with "/" between their folders, where Windows tools may write "\\"."""
    for member in archive.infolist():
        member.filename = member.filename.replace("\\", "/")
    return [member for member in archive.infolist() if not member.filename.endswith("/")]


def is_hidden_path(parts: Sequence[str]) -> bool:
    """Whether a path leads through a hidden name, Office's lock file or macOS's metadata."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in parts)


def is_compressed(start: bytes) -> bool:
    """Whether a file's first bytes are those of gzip or Zstandard."""
    return start.startswith((_GZIP, *_ZSTANDARD))


def open_decompressed(stored: Any) -> io.BufferedIOBase:
    """The content of a seekable stream: the stream itself, unless it is compressed."""
    magic = stored.read(4)
    stored.seek(0)
    if magic in _ZSTANDARD:
        # Large corpora are often packed with `zstd --long=31`, which the default refuses.
        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        return zstd.ZstdFile(stored, options=window)
    return gzip.GzipFile(fileobj=stored) if magic.startswith(_GZIP) else stored


# It warns about the start of every binary file, which readers look at to tell the format.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether it was UTF-8."""
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig"), True
    from bs4 import UnicodeDammit  # It is slow to import, and few files need it.

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    return decoded.unicode_markup or "", decoded.original_encoding == "utf-8"
