"""One kept review: the manifest of a saved review, and the checksums of its other members."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.workspace.saved.archive import MANIFEST, zipped
from evalstats.workspace.store import files

_HEADER = "kept.json"
_COPIES = (".1.zip", ".2.zip")
"""Marks and decisions exist nowhere else, so each entry is written twice."""


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Header(Struct, frozen=True, kw_only=True):
    """Every name here is a key in users' files. Add a field only with a default."""

    title: str
    name: str = ""
    """What the user calls it, if not by its title."""
    changed: float
    """In seconds since 1970."""
    annotated: bool
    revision: str
    """A checksum of the whole review."""
    parts: dict[str, Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]]
    """The checksum of each other member, which is also the name of the file that holds it."""


@dataclass(frozen=True)
class Entry:
    """What a place in the store held when it was first looked at."""

    folder: Path
    """That of the browser which it belongs to."""
    address: str

    @property
    def copies(self) -> list[Path]:
        return [self.folder / f"{self.address}{suffix}" for suffix in _COPIES]

    @property
    def unfinished(self) -> Path:
        """It exists from the start of a save to its end."""
        return self.folder / f"{self.address}.unfinished"

    @cached_property
    def header(self) -> Header | None:
        """None if no copy can be read."""
        for copy in self.copies:
            with suppress(InputError, KeyError, msgspec.ValidationError):
                return _header(_read(copy))
        return None

    @property
    def label(self) -> str:
        return self.header.name or self.header.title if self.header else "A damaged review"

    @property
    def changed(self) -> float:
        return self.header.changed if self.header else 0.0

    @property
    def is_expendable(self) -> bool:
        """Whether it is known to hold nothing that the user wrote."""
        return self.header is not None and not (self.header.annotated or self.header.name)

    def sound_copies(self) -> list[tuple[Header, bytes]]:
        """The header and the manifest of each copy that passes the zip's own checks."""
        sound = []
        for copy in self.copies:
            with suppress(InputError, KeyError, msgspec.ValidationError):
                source = _read(copy)
                sound.append((_header(source), source.parts[MANIFEST].read()))
        return sound

    def write(self, header: Header, manifest: bytes) -> None:
        members = {_HEADER: json.dumps(msgspec.to_builtins(header)).encode(), MANIFEST: manifest}
        files.write(zipped(members), *self.copies)

    def delete(self) -> None:
        for path in (*self.copies, self.unfinished):
            path.unlink(missing_ok=True)


def _read(path: Path) -> Source:
    """All at once, since another tab may replace the file at any moment."""
    with Source.from_path(path).open() as stream:
        return Source.from_bytes(path.name, stream.read())


def _header(source: Source) -> Header:
    return msgspec.convert(source.parts[_HEADER].json(), Header)
