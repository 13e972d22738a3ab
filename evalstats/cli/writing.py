"""Writing exports without ever harming a file that was already there."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from evalstats.errors import InputError

STANDARD_OUTPUT = Path("-")


def take_piped(
    files: Mapping[str, Path | None], *, as_json: bool
) -> tuple[bool, dict[str, Path | None]]:
    """Whether Markdown is to be printed in place of the usual text, and the files to write."""
    piped = files.get("markdown") == STANDARD_OUTPUT
    if piped and as_json:
        raise InputError("--json and --markdown - would both print. Write the Markdown to a file.")
    return piped, {**files, "markdown": None} if piped else {**files}


def write_all(
    exports: Iterable[tuple[Path | None, Callable[[], bytes]]], inputs: Iterable[Path]
) -> None:
    """Make and write each export that has a path."""
    wanted = [(path, make) for path, make in exports if path is not None]
    taken = {path.resolve(): "an input" for path in inputs}
    for path, _ in wanted:
        if path == STANDARD_OUTPUT:
            raise InputError("Only --markdown takes - for standard output. Name a file.")
        if what := taken.get(path.resolve()):
            raise InputError(f"{path} is {what} of this command too. Write to another file.")
        taken[path.resolve()] = "another export"
    for path, make in wanted:
        try:
            write_whole(path, make())
        except OSError as error:
            raise InputError(
                f"{path} cannot be written: {(error.strerror or 'it failed').lower()}. Check the"
                " folder, or write to another."
            ) from error


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that an interruption leaves the old one."""
    if path.exists() and not path.is_file():  # A pipe or a device has no old content to keep.
        path.write_bytes(data)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
