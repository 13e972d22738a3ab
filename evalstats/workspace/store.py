"""A folder of reviews, kept as they change, each under an address that cannot be guessed.

    browser-*/ADDRESS.1.zip, .2.zip   An entry, twice: its header and a saved review's manifest
    browser-*/ADDRESS.unfinished      Exists from the start of a save to its end
    parts/CHECKSUM                    A large member, once however many reviews use it

Only their owner can read the files, and each is replaced whole or not at all.
"""

import datetime
import hashlib
import json
import os
import re
import secrets
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, TypeVar
from weakref import WeakValueDictionary

import msgspec
from filelock import FileLock
from msgspec import Meta, Struct, structs

from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.readers.io.source import Source
from evalstats.workspace.release_log import Release, release_of
from evalstats.workspace.saved import (
    MANIFEST,
    Members,
    encode_manifest,
    large_members,
    open_review,
    zip_members,
)
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace

Value = TypeVar("Value")

VERSION = 2
"""Of a header. Version 1 lacks what the release log shows, and `Store.log` migrates it."""
MOST_ORIGINAL_BYTES = 250 * 10**6
"""Larger files are not kept to be read again: copying them would hold up the page for seconds."""

_FILE_MODE, _FOLDER_MODE = 0o600, 0o700
_LOCK_SECONDS = 60
_ADDRESS_BYTES = 16
_ADDRESS = re.compile(f"[0-9a-f]{{{2 * _ADDRESS_BYTES}}}")
_BROWSERS = "browser-"
_DRAFTS = "draft-"
_ORIGINALS = "originals-"
_HEADER = "kept.json"
_INDEX = "index.json"
_COPIES = (".1.zip", ".2.zip")
"""Marks and decisions exist nowhere else, so each entry is written twice."""


class Header(Struct, frozen=True, kw_only=True):
    """Every name here is a key in users' files. Add a field only with a default."""

    title: str
    name: str = ""
    """What the user calls it, if not by its title."""
    changed: float
    """In seconds since 1970."""
    annotated: bool
    """Whether it has marks, a decision or a title of the user's."""
    revision: str
    """A checksum of all that a saved review would hold."""
    parts: dict[str, Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]]
    """The checksum of each large member, which is also the name of the file that holds it."""
    version: int = 1
    created: float | None = None
    release: Release | None = None


class _OriginalsIndex(Struct):
    """What it takes, beside an upload's files, to read them again. These are keys on disk too."""

    names: list[str]
    references: list[str]
    removed: list[str]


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
        """The marker of a save under way."""
        return self.folder / f"{self.address}.unfinished"

    @cached_property
    def header(self) -> Header | None:
        """None if no copy can be read."""
        for copy in self.copies:
            with suppress(InputError, KeyError, msgspec.ValidationError):
                return _header_in(_read_at_once(copy))
        return None

    @property
    def label(self) -> str:
        """What a list of reviews calls it."""
        return self.header.name or self.header.title if self.header else "A damaged review"

    @property
    def changed(self) -> float:
        """When it was last saved, in seconds since 1970; 0 if that cannot be read."""
        return self.header.changed if self.header else 0.0

    @property
    def created(self) -> float:
        """When it was first saved, as far as that is known."""
        return (self.header and self.header.created) or self.changed

    @property
    def release(self) -> Release | None:
        return self.header.release if self.header else None

    @property
    def date(self) -> datetime.date | None:
        """That of its decision, or else of its first save. None if it cannot be read."""
        if self.release and self.release.decision:
            return self.release.decision.date
        return datetime.date.fromtimestamp(self.created) if self.header else None

    @property
    def is_expendable(self) -> bool:
        """Whether it is known to hold nothing that the user wrote."""
        return self.header is not None and not (self.header.annotated or self.header.name)

    def sound_copies(self) -> list[tuple[Header, bytes]]:
        """The header and the manifest of each copy that passes the zip's own checks."""
        sound = []
        for copy in self.copies:
            with suppress(InputError, KeyError, msgspec.ValidationError):
                source = _read_at_once(copy)
                sound.append((_header_in(source), source.parts[MANIFEST].read()))
        return sound

    def write(self, header: Header, manifest: bytes) -> None:
        """Replace both copies, or neither."""
        members = {_HEADER: _json(header), MANIFEST: manifest}
        _write_atomically(zip_members(members), *self.copies)

    def delete(self) -> None:
        for path in (*self.copies, self.unfinished):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class StoredReview:
    """A workspace, and where the store has it."""

    address: str
    header: Header
    space: Workspace
    notice: str = ""
    is_new: bool = False


@dataclass(frozen=True, eq=False)
class Store:
    """Whoever has a review's address can open it. Only its own browser lists or changes it.

    A `browser` is the secret that one presents. Each has the limits to itself, so that none can
    crowd out another's reviews. Every failure is raised as an `InputError`.
    """

    folder: Path
    most_reviews: int = 200
    most_bytes: int = 5 * 10**9
    _live: WeakValueDictionary[tuple[str, str], Workspace] = field(
        default_factory=WeakValueDictionary, init=False
    )
    """The workspaces that are still in memory, with their results, by address and revision."""

    def recent(self, browser: str) -> list[Entry]:
        """A browser's reviews, newest first."""
        entries = self._entries(self._folder_of(browser).name)
        return sorted(entries, key=lambda entry: entry.changed, reverse=True)

    def log(self, browser: str) -> list[Entry]:
        """A browser's reviews as the release log lists them: by date, the latest first."""
        entries = self.recent(browser)
        for entry in entries:
            if entry.header and entry.header.version < VERSION and entry.header.annotated:
                with suppress(InputError):  # It is listed by its title, and says why on opening.
                    self._migrate(entry)
        return sorted(
            entries,
            key=lambda entry: (entry.date or datetime.date.min, entry.created),
            reverse=True,
        )

    def find(self, address: str) -> Entry | None:
        """The entry at an address, whichever browser it belongs to."""
        entries = self._entries(address=address) if _ADDRESS.fullmatch(address) else []
        return entries[0] if entries else None

    def open(self, address: str) -> StoredReview:
        """Read a review, and repair any damage that a copy or the memory allows."""
        with ExitStack() as stack:
            with suppress(InputError):  # Nobody can be changing a store that cannot be written.
                stack.enter_context(self._lock())
            entry = self._existing(address)
            header, manifest, notice = _read_entry(entry)
            parts = {name: self._read_part(part) for name, part in header.parts.items()}
        members = {name: data for name, data in parts.items() if data is not None}
        damaged = parts.keys() - members.keys()
        if live := self._live.get((address, header.revision)):
            if damaged:
                with self._lock():
                    self._write_parts(self._encode(live, None)[1])
                notice = "A file of this review was damaged, and has been written again."
            return StoredReview(address, header, live.without_notices(), notice)
        if not all(name.startswith(_ORIGINALS) for name in damaged):
            raise InputError(
                f"The files kept for “{entry.label}” are damaged. Its choices, marks and"
                " decision are safe: load the same files again, and then open it."
            )
        data = zip_members({MANIFEST: manifest, **_without_originals(members)}, zipfile.ZIP_STORED)
        space = open_review(Source.from_bytes(entry.label, data))
        uploads = tuple(
            _with_originals(upload, members.get(f"{_ORIGINALS}{number}"))
            for number, upload in enumerate(space.uploads)
        )
        return StoredReview(address, header, replace(space, uploads=uploads), notice)

    def save(
        self, space: Workspace, browser: str, last: StoredReview | None, *, anew: bool
    ) -> StoredReview:
        """Keep a workspace in place of the one that it came from, or `anew` beside it.

        What another tab or browser saved is never overwritten: this one gets its own address.
        """
        manifest = encode_manifest(space)
        # The log is of the whole eval, which is not analysed again at each step under a filter.
        explores = last and last.space.chosen == space.chosen and space.choices.settings.where
        release = (last and explores and last.header.release) or release_of(space)
        written = (space.annotations, space.sign_off, space.draft, space.choices.has_titles)
        with self._lock():
            parts, new_parts = self._encode(space, last)
            header = Header(
                title=_title(space),
                changed=time.time(),
                annotated=any(written),
                revision=checksum(manifest + json.dumps(_without_originals(parts)).encode()),
                parts=parts,
                version=VERSION,
                release=release,
            )
            entry, name, notice = self._place(header, browser, None if anew else last)
            header = structs.replace(header, name=name, created=entry.created or header.changed)
            self._write(entry, header, manifest, new_parts)
        self._live[entry.address, header.revision] = space
        return StoredReview(entry.address, header, space, notice, is_new=entry.header is None)

    def rename(self, address: str, browser: str, name: str) -> None:
        """Give a review the user's own name, which also keeps it from making way."""
        with self._lock():
            entry = self._existing(address, browser)
            header, manifest, _ = _read_entry(entry)
            entry.write(structs.replace(header, name=name.strip()), manifest)

    def forget(self, address: str, browser: str) -> None:
        """Delete a review, and those of its parts that no other uses."""
        with self._lock():
            entry = self._existing(address, browser)
            released = _parts_of([entry])
            entry.delete()
            self._sweep(released)

    def recover(self, browser: str) -> bool:
        """Delete what killed saves left behind. Returns whether this browser lost a new review."""
        lost: list[Path] = []
        if self.folder.is_dir():
            with suppress(InputError), self._lock():
                markers = self._folder_of(browser).glob("*.unfinished")
                lost = [marker for marker in markers if not self.find(marker.stem)]
                self._sweep(set())
                for marker in lost:
                    marker.unlink()
        return bool(lost)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Sole use of the store, among threads and processes. A killed one's lock is freed."""
        try:
            self.folder.mkdir(_FOLDER_MODE, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock", _LOCK_SECONDS, _FILE_MODE):
                yield
        except OSError as error:
            reason = error.strerror or "It is busy"
            raise InputError(f"The folder of kept reviews cannot be used. {reason}.") from error

    def _migrate(self, entry: Entry) -> None:
        """Add its release to a header of version 1: in memory, and on disk if that can be written.

        It takes opening the review, so it is only worth doing for one that may hold a decision.
        """
        stored = self.open(entry.address)
        header = structs.replace(stored.header, version=VERSION, release=release_of(stored.space))
        vars(entry)["header"] = header
        with self._lock():
            kept, manifest, _ = _read_entry(entry)
            if kept == stored.header:  # No other tab has saved it meanwhile.
                entry.write(header, manifest)

    def _folder_of(self, browser: str) -> Path:
        return self.folder / f"{_BROWSERS}{checksum(browser.encode())[:32]}"

    def _entries(self, folder: str = f"{_BROWSERS}*", address: str = "*") -> list[Entry]:
        paths = self.folder.glob(f"{folder}/{address}.?.zip")
        return [*dict.fromkeys(Entry(path.parent, path.name.split(".")[0]) for path in paths)]

    def _existing(self, address: str, browser: str | None = None) -> Entry:
        """The entry at an address, which must be this browser's if one is given."""
        entry = self.find(address)
        if entry is None or (browser is not None and entry.folder != self._folder_of(browser)):
            raise InputError(
                "No review is kept at this address. It was forgotten, or it had no marks, decision,"
                " title or name, and made way for newer ones."
            )
        return entry

    def _part_path(self, part: str) -> Path:
        return self.folder / "parts" / part

    def _part_sizes(self) -> dict[str, int]:
        return {path.name: path.stat().st_size for path in self.folder.glob(f"parts/{'?' * 64}")}

    def _read_part(self, part: str) -> bytes | None:
        """None if the part is missing or damaged."""
        with suppress(OSError):
            if checksum(data := self._part_path(part).read_bytes()) == part:
                return data
        return None

    def _write_parts(self, parts: Mapping[str, bytes]) -> None:
        """A sound part is left alone, and a damaged one is repaired."""
        for part, data in parts.items():
            if self._read_part(part) is None:
                _write_atomically(data, self._part_path(part))

    def _encode(
        self, space: Workspace, last: StoredReview | None
    ) -> tuple[dict[str, str], dict[str, bytes]]:
        """Each large member's part, and the data of those that the last save did not write."""
        written = {
            id(value): part
            for name, (value, _) in (_members_to_keep(last.space) if last else {}).items()
            if last and (part := last.header.parts.get(name)) and self._part_path(part).is_file()
        }
        parts, new_parts = {}, {}
        for name, (value, encode) in _members_to_keep(space).items():
            if id(value) not in written:
                data = encode(value)
                written[id(value)] = checksum(data)
                new_parts[written[id(value)]] = data
            parts[name] = written[id(value)]
        return parts, new_parts

    def _place(
        self, header: Header, browser: str, last: StoredReview | None
    ) -> tuple[Entry, str, str]:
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
                    " change. Both are in the release log."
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
        evicted = self._entries_to_evict(entry, header, new_parts) if grows else []
        try:
            entry.folder.mkdir(_FOLDER_MODE, exist_ok=True)
            entry.unfinished.touch(_FILE_MODE)
            self._write_parts(new_parts)
            entry.write(header, manifest)
            entry.unfinished.unlink()
            for old in evicted:
                old.delete()
        except OSError:
            if entry.header is None:  # The page says so, and tries again at another address.
                entry.delete()
            raise
        finally:
            if grows:
                self._sweep({*new_parts, *_parts_of([entry, *evicted])})

    def _entries_to_evict(
        self, entry: Entry, header: Header, new_parts: Mapping[str, bytes]
    ) -> list[Entry]:
        """The oldest expendable reviews of the same browser that must go for this one to fit."""
        sizes = self._part_sizes() | {part: len(data) for part, data in new_parts.items()}
        staying, leaving = set(self._entries(entry.folder.name)) - {entry}, []
        expendable = sorted(
            (old for old in staying if old.is_expendable), key=lambda old: old.changed
        )

        def fits() -> bool:
            size = sum(sizes.get(part, 0) for part in {*header.parts.values(), *_parts_of(staying)})
            return len(staying) < self.most_reviews and size <= self.most_bytes

        while not fits():
            if not expendable:
                raise InputError(
                    f"There is room for {counted(self.most_reviews, 'review')} and"
                    f" {self.most_bytes / 1e9:g} GB, and those with marks, a decision, a title or a"
                    " name are never dropped. Forget some in the release log."
                )
            leaving.append(expendable.pop(0))
            staying.remove(leaving[-1])
        return leaving

    def _sweep(self, released: set[str]) -> None:
        """Delete drafts, and unused parts: any, or only the released while some may be in use.

        The parts of an entry whose header cannot be read are unknown.
        """
        entries = self._entries()
        known = all(entry.header for entry in entries)
        unused = ({*self._part_sizes()} if known else released) - _parts_of(entries)
        for path in (*map(self._part_path, unused), *self.folder.glob(f"*/{_DRAFTS}*")):
            path.unlink(missing_ok=True)


def checksum(data: bytes) -> str:
    """The SHA-256 of some data, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def _read_entry(entry: Entry) -> tuple[Header, bytes, str]:
    """An entry's header and manifest, and a notice of any harm, which is repaired if it can be."""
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
        with suppress(OSError):  # A full or read-only disk must not keep a review from opening.
            entry.write(*sound[0])
            entry.unfinished.unlink(missing_ok=True)
    return *sound[0], notice


def _members_to_keep(space: Workspace) -> Members:
    """A saved review's large members, and the files that the runs were read from."""
    originals: Members = {
        f"{_ORIGINALS}{number}": (upload, _pack_originals)
        for number, upload in enumerate(space.uploads)
        if 0 < sum(source.size for source in upload.sources) <= MOST_ORIGINAL_BYTES
    }
    return large_members(space) | originals


def _without_originals(members: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in members.items() if not name.startswith(_ORIGINALS)}


def _pack_originals(upload: Upload) -> bytes:
    """An upload's files as one zip; or nothing, if one that the command named has since gone."""
    index = _OriginalsIndex(
        [source.name for source in upload.sources],
        [*upload.options.references],
        sorted(upload.removed),
    )
    try:
        files = {str(number): source.read() for number, source in enumerate(upload.sources)}
    except InputError:
        return b""
    return zip_members({_INDEX: _json(index), **files}, zipfile.ZIP_STORED)


def _with_originals(upload: Upload, packed: bytes | None) -> Upload:
    """An upload that can be read again, if its files were kept."""
    if not packed:
        return upload
    files = Source.from_bytes(_ORIGINALS, packed).parts
    index = msgspec.convert(files[_INDEX].json(), _OriginalsIndex)
    return Upload(
        upload.runs,
        tuple(Source.from_bytes(name, files[str(n)].read()) for n, name in enumerate(index.names)),
        replace(upload.options, references=tuple(index.references)),
        frozenset(index.removed),
    )


def _parts_of(entries: Iterable[Entry]) -> set[str]:
    return {part for entry in entries if entry.header for part in entry.header.parts.values()}


def _title(space: Workspace) -> str:
    """What to call a review that the user has not named."""
    if space.review:
        baseline, candidate = space.review.run_names
        return f"{candidate} against {baseline}{' (sample)' if space.synthetic else ''}"
    return listed([*map(space.name_of, space.runs)], most=2) if space.runs else "No runs"


def _json(record: Struct) -> bytes:
    return json.dumps(msgspec.to_builtins(record)).encode()


def _header_in(source: Source) -> Header:
    return msgspec.convert(source.parts[_HEADER].json(), Header)


def _read_at_once(path: Path) -> Source:
    """A file's content in memory, since another tab may replace the file at any moment."""
    with Source.from_path(path).open() as stream:
        return Source.from_bytes(path.name, stream.read())


def _write_atomically(data: bytes, *paths: Path) -> None:
    """Put the data at every path, or at none if there is no room for all. Hold the lock."""
    drafts = {path.with_name(f"{_DRAFTS}{number}"): path for number, path in enumerate(paths)}
    try:
        for draft in drafts:
            draft.parent.mkdir(_FOLDER_MODE, exist_ok=True)
            with open(draft, "wb", opener=_open_privately) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for draft, path in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, _FILE_MODE)
