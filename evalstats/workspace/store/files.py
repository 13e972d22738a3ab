"""Files that their owner alone can read, and that are replaced whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from evalstats.errors import InputError

FILE_MODE, FOLDER_MODE = 0o600, 0o700
_PATIENCE_SECONDS = 60


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Sole use of a folder, among threads and processes. The system frees a killed one's lock."""
    try:
        folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        with FileLock(folder / "lock", _PATIENCE_SECONDS, FILE_MODE):
            yield
    except OSError as error:
        reason = error.strerror or "It is busy"
        raise InputError(f"The folder of kept reviews cannot be used. {reason}.") from error


def write(data: bytes, *paths: Path) -> None:
    """Put the data at every path, or at none if there is no room for all. Hold the lock."""
    # Drafts have fixed names, so those that a kill leaves behind cannot pile up.
    drafts = {path.with_name(f"draft-{number}"): path for number, path in enumerate(paths)}
    try:
        for draft in drafts:
            draft.parent.mkdir(FOLDER_MODE, exist_ok=True)
            with open(draft, "wb", opener=_private) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for draft, path in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, FILE_MODE)
