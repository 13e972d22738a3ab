"""Runs, scans and ratings, each in one file however many reviews use it, named by its checksum."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evalstats.workspace.store import files
from evalstats.workspace.store.entry import checksum


@dataclass(frozen=True)
class Parts:
    folder: Path

    def __contains__(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read(self, name: str) -> bytes | None:
        """None if the part is missing or damaged."""
        data = (self.folder / name).read_bytes() if name in self else b""
        return data if checksum(data) == name else None

    def write(self, name: str, data: bytes) -> None:
        """A sound part is left alone, and a damaged one is mended."""
        if self.read(name) is None:
            files.write(data, self.folder / name)

    def sizes(self) -> dict[str, int]:
        return {path.name: path.stat().st_size for path in self.folder.glob("[0-9a-f]" * 64)}

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
