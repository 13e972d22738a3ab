"""A folder of reviews, each under an address that cannot be guessed."""

import json
import re
import secrets
import time
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec import structs

from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.readers.io.source import Source
from evalstats.workspace.saved.archive import (
    MANIFEST,
    inputs_of,
    manifest_bytes,
    open_review,
    zipped,
)
from evalstats.workspace.store import files
from evalstats.workspace.store.entry import Entry, Header, checksum
from evalstats.workspace.store.parts import Parts
from evalstats.workspace.workspace import Workspace

_ADDRESS_BYTES = 16
_ADDRESS = re.compile(f"[0-9a-f]{{{2 * _ADDRESS_BYTES}}}")
_BROWSERS = "browser-"


@dataclass(frozen=True)
class Kept:
    """A workspace, and where the store has it."""

    address: str
    header: Header
    space: Workspace
    notice: str = ""
    is_new: bool = False


@dataclass(frozen=True, eq=False)
class Store:
    """Whoever has a review's address can open it. Only its own browser lists or changes it.

    A `browser` is the secret that one presents. Every failure is raised as an `InputError`.
    """

    folder: Path
    most_reviews: int = 200
    most_bytes: int = 5 * 10**9
    _live: WeakValueDictionary[tuple[str, str], Workspace] = field(
        default_factory=WeakValueDictionary, init=False
    )
    """Those that are still in memory, with their results and original files, by revision."""

    def recent(self, browser: str) -> list[Entry]:
        """A browser's reviews, newest first."""
        entries = self._entries(self._folder_of(browser).name)
        return sorted(entries, key=lambda entry: entry.changed, reverse=True)

    def find(self, address: str) -> Entry | None:
        found = self._entries(address=address) if _ADDRESS.fullmatch(address) else []
        return found[0] if found else None

    def open(self, address: str) -> Kept:
        with files.locked(self.folder):
            entry = self._existing(address)
            header, manifest, notice = self._mended(entry)
            parts = {name: self._parts.read(part) for name, part in header.parts.items()}
        members = {name: data for name, data in parts.items() if data is not None}
        if (space := self._live.get((address, header.revision))) is None:
            if len(members) < len(parts):
                raise InputError(
                    f"The files kept for “{entry.label}” are damaged. Its choices, marks and"
                    " decision are safe: load the same files again, and then open it."
                )
            data = zipped({MANIFEST: manifest, **members}, zipfile.ZIP_STORED)
            return Kept(address, header, open_review(Source.from_bytes(entry.label, data)), notice)
        if len(members) < len(parts):
            with files.locked(self.folder):
                for part, data in self._encoded(space, None)[1].items():
                    self._parts.write(part, data)
            notice = "A file of this review was damaged, and has been written again."
        return Kept(address, header, replace(space, notices=()), notice)

    def save(self, space: Workspace, browser: str, last: Kept | None, *, anew: bool) -> Kept:
        """Keep a workspace in place of the one that it came from, or `anew` beside it.

        What another tab or browser saved is never overwritten: this one gets its own address.
        """
        manifest = manifest_bytes(space)
        with files.locked(self.folder):
            parts, new_parts = self._encoded(space, last)
            header = Header(
                title=_title(space),
                changed=time.time(),
                annotated=bool(space.annotations or space.sign_off),
                revision=checksum(manifest + json.dumps(parts).encode()),
                parts=parts,
            )
            entry, name, notice = self._place(header, browser, None if anew else last)
            header = structs.replace(header, name=name)
            self._write(entry, header, manifest, new_parts)
        self._live[entry.address, header.revision] = space
        return Kept(entry.address, header, space, notice, is_new=entry.header is None)

    def rename(self, address: str, browser: str, name: str) -> None:
        with files.locked(self.folder):
            entry = self._existing(address, browser)
            header, manifest, _ = self._mended(entry)
            entry.write(structs.replace(header, name=name.strip()), manifest)

    def forget(self, address: str, browser: str) -> None:
        """Delete a review, and those of its parts that no other uses."""
        with files.locked(self.folder):
            entry = self._existing(address, browser)
            released = _used([entry])
            entry.delete()
            self._sweep(released)

    @property
    def _parts(self) -> Parts:
        return Parts(self.folder / "parts")

    def _folder_of(self, browser: str) -> Path:
        return self.folder / f"{_BROWSERS}{checksum(browser.encode())[:32]}"

    def _entries(self, folder: str = f"{_BROWSERS}*", address: str = "*") -> list[Entry]:
        paths = self.folder.glob(f"{folder}/{address}.?.zip")
        return [*dict.fromkeys(Entry(path.parent, path.name.split(".")[0]) for path in paths)]

    def _existing(self, address: str, browser: str | None = None) -> Entry:
        entry = self.find(address)
        if entry is None or (browser is not None and entry.folder != self._folder_of(browser)):
            raise InputError(
                "No review is kept at this address. It was forgotten, or it had no marks, decision"
                " or name, and made way for newer ones."
            )
        return entry

    def _mended(self, entry: Entry) -> tuple[Header, bytes, str]:
        """An entry's content, and what had happened to it."""
        sound, notice = entry.sound_copies(), ""
        if not sound:
            raise InputError(
                "Both copies of this review are damaged, so it cannot be opened. They have been"
                f" left as they are, in files whose names begin with {entry.address[:8]}."
            )
        if len(sound) < len(entry.copies):
            notice = "One copy of this review was damaged, so it was opened from the other."
        if entry.unfinished.exists():
            notice = (
                "The last save of this review did not finish, so check your last change."
                " Everything before it is here."
            )
        if notice:
            with suppress(OSError):  # A full disk must not keep a review from opening.
                entry.write(*sound[0])
                entry.unfinished.unlink(missing_ok=True)
        return *sound[0], notice

    def _encoded(
        self, space: Workspace, last: Kept | None
    ) -> tuple[dict[str, str], dict[str, bytes]]:
        """Each member's part, and the data of those that the last save did not write."""
        written = {
            id(value): part
            for name, (value, _) in (inputs_of(last.space) if last else {}).items()
            if last and (part := last.header.parts.get(name)) and part in self._parts
        }
        parts, new_parts = {}, {}
        for name, (value, encode) in inputs_of(space).items():
            if id(value) not in written:
                data = encode(value)
                written[id(value)] = checksum(data)
                new_parts[written[id(value)]] = data
            parts[name] = written[id(value)]
        return parts, new_parts

    def _place(self, header: Header, browser: str, last: Kept | None) -> tuple[Entry, str, str]:
        """The entry to write, the user's name for it, and why it is not the last one."""
        folder, name, notice = self._folder_of(browser), "", ""
        if last and (old := self.find(last.address)) and old.header:
            if old.folder != folder:
                notice = "This review belongs to another browser, so you now have your own copy."
            elif old.header.revision in (last.header.revision, header.revision):
                return old, old.header.name, ""
            else:
                name = f"{old.label} (copy)"
                notice = (
                    "This review was changed in another tab, so this tab now has a copy with your"
                    " change. Both are under Recent reviews."
                )
        for twin in self.recent(browser):
            if twin.header and twin.header.revision == header.revision:
                return twin, twin.header.name, notice
        return Entry(folder, secrets.token_hex(_ADDRESS_BYTES)), name, notice

    def _write(
        self, entry: Entry, header: Header, manifest: bytes, new_parts: Mapping[str, bytes]
    ) -> None:
        """Parts come before the entry that names them, and nothing goes until both are there."""
        grows = entry.header is None or entry.header.parts != header.parts
        making_way = self._making_way(entry, header, new_parts) if grows else []
        try:
            if entry.header:
                entry.unfinished.touch(files.FILE_MODE)
            for part, data in new_parts.items():
                self._parts.write(part, data)
            entry.write(header, manifest)
            entry.unfinished.unlink(missing_ok=True)
            for old in making_way:
                old.delete()
        finally:
            if grows:
                self._sweep({*new_parts, *_used([entry, *making_way])})

    def _making_way(
        self, entry: Entry, header: Header, new_parts: Mapping[str, bytes]
    ) -> list[Entry]:
        """The oldest expendable reviews that must go for this one to fit."""
        sizes = self._parts.sizes() | {part: len(data) for part, data in new_parts.items()}
        staying, leaving = {own for own in self._entries() if own != entry}, []
        expendable = sorted(
            (own for own in staying if own.is_expendable), key=lambda own: own.changed
        )

        def fits() -> bool:
            size = sum(sizes.get(part, 0) for part in {*header.parts.values(), *_used(staying)})
            return len(staying) < self.most_reviews and size <= self.most_bytes

        while not fits():
            if not expendable:
                raise InputError(
                    f"There is room for {counted(self.most_reviews, 'review')} and"
                    f" {self.most_bytes / 1e9:g} GB, and those with marks, a decision or a name"
                    " are never dropped. Forget some under Recent reviews."
                )
            leaving.append(expendable.pop(0))
            staying.remove(leaving[-1])
        return leaving

    def _sweep(self, released: set[str]) -> None:
        """Delete unused parts: any, or only the released while an entry's are unknown."""
        entries = self._entries()
        known = all(entry.header for entry in entries)
        self._parts.delete(({*self._parts.sizes()} if known else released) - _used(entries))


def _used(entries: Iterable[Entry]) -> set[str]:
    return {part for entry in entries if entry.header for part in entry.header.parts.values()}


def _title(space: Workspace) -> str:
    if space.review:
        baseline, candidate = space.review.run_names
        return f"{candidate} against {baseline}{' (sample)' if space.synthetic else ''}"
    return listed([*map(space.name_of, space.runs)], most=2) if space.runs else "No runs"
