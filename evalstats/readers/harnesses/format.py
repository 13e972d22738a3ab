"""What the reader of one file format provides."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_KEYS: WeakKeyDictionary[Source, frozenset[str]] = WeakKeyDictionary()
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d[-:_]\d\d[-:_]\d\d(\.\d+)?")
_REMEDY = "Correct it, or export the file from the harness again."


@dataclass(frozen=True)
class Format:
    """A way of storing results. Each file goes to the first format that claims it."""

    name: str
    claims: Callable[[Source], bool]
    """Recognises a file by its content, usually from `Source.head`."""
    read: Callable[[Sequence[Source], ReadOptions], list[Run]]
    """Reads all the claimed files in one call, so that companion files arrive together.

    It may return a run for each file, named by its model, else by the file's `Source.name`, and
    with its files in `Reading.files` or `Reading.account`. Runs that belong together are merged
    afterwards, given their final names, and narrowed to `ReadOptions.runs`.
    """


class FieldError(Exception):
    """Says what is wrong with a value. `explain_errors` adds the file and the place."""


@contextmanager
def explain_errors(source: Source, place: str | None = None) -> Iterator[None]:
    """Explain a malformed record.

    Readers index and iterate as if each record were well formed. Whatever Python raises when one
    is not becomes an `InputError` here.
    """
    try:
        yield
    except InputError:
        raise
    except (
        FieldError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
    ) as error:
        where = f"{source.name}, {place}" if place else source.name
        raise InputError(f"{where}: {_fault(error)}. {_REMEDY}") from error


def harness(
    name: str,
    claims: Callable[[Source], bool],
    read: Callable[[Sequence[Source], ReadOptions], list[Run]],
) -> Format:
    """A format whose files are read together, because some describe others."""

    def read_all(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
        with explain_errors(sources[0]):
            return read(sources, options)

    return Format(name, claims, read_all)


def file_by_file(
    name: str, claims: Callable[[Source], bool], read: Callable[[Source, ReadOptions], list[Run]]
) -> Format:
    """A format in which each file stands alone."""

    def read_each(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
        runs = []
        for source in sources:
            with explain_errors(source):
                runs += read(source, options)
        return runs

    return Format(name, claims, read_each)


def has_keys(source: Source, *keys: str) -> bool:
    """Whether the file's first JSON object has all these keys.

    "a.b" is the key b inside a, and "a[]" is a key that holds a list.
    """
    outer = (key.partition(".")[0].removesuffix("[]") for key in keys)
    if not any(f'"{key}"' in source.head for key in outer):
        return False
    if source not in _KEYS:
        _KEYS[source] = frozenset(_paths(_first_object(source)))
    return _KEYS[source].issuperset(keys)


def folder(source: Source) -> str:
    """The folder that a file shares with its companions."""
    return source.name.rpartition("/")[0]


def timestamp(source: Source) -> str:
    """The time in a file's name, which it shares with its companions, or "" if there is none."""
    match = _TIMESTAMP.search(source.name.rpartition("/")[2])
    return match[0] if match else ""


def _first_object(source: Source) -> dict[str, Any]:
    head = source.head.lstrip("[ \t\r\n")
    if not head.startswith("{"):
        return {}
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(head)[0]
    # The object runs on past the head: it is a long first line, or the whole file.
    first = source.json() if "\n" in head else next(source.records())[1]
    if isinstance(first, list):
        first = first[0]
    return first if isinstance(first, dict) else {}


def _paths(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in value)
        elif isinstance(value, list):
            yield f"{key}[]"


def _fault(error: Exception) -> str:
    if isinstance(error, FieldError):
        return str(error)
    if isinstance(error, KeyError):
        return f"the field {str(error.args[0])[:60]!r} is missing"
    return "a field holds another kind of value than the harness writes there"
