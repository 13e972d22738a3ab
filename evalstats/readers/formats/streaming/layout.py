"""Recognising the format of a file of texts from its first bytes."""

import csv
import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from evalstats.errors import InputError
from evalstats.model.vocabulary.columns import plain
from evalstats.readers.formats.streaming.archives import ZIP_STARTS
from evalstats.readers.formats.streaming.fields import TEXT_FIELDS
from evalstats.readers.io.decoding import decode

_HEAD_BYTES = 1 << 16
_SAMPLE_LINES = 20
_BEYOND_ASCII = bytes(range(0x80, 0x100))
_JSON_START = re.compile(r'\s*(\[\s*)*(\{\s*"|\[\s*"|\[\s*\]\s*$)')
_COLUMN_NAME = re.compile(r"[\w#№][\w .:/()%#-]{0,39}(?<!\.)")
_DELIMITERS = ",\t;"


@dataclass(frozen=True)
class Layout:
    """How to read a file."""

    format: Literal["text", "jsonl", "json", "csv", "parquet"]
    delimiter: str = ","

    @property
    def splittable(self) -> bool:
        """Whether every line feed ends a record, so that reading can start at any of them."""
        return self.format in ("text", "jsonl")


def recognize(stream: io.BufferedIOBase, name: str) -> Layout:
    """Tell the format by content. The name only settles what content cannot."""
    head = _head(stream)
    if head.startswith(b"PAR1"):
        return Layout("parquet")
    _refuse_other_formats(head)
    sample, _ = decode(head.rstrip(_BEYOND_ASCII))  # The head may end inside a character.
    suffixes = {suffix.lower() for suffix in PurePath(name).suffixes}
    lines = [line for line in sample.split("\n") if line.strip()][:_SAMPLE_LINES]
    if _is_json_lines(lines):
        return Layout("jsonl")
    if _JSON_START.match(sample) and (_is_json_document(sample) or ".json" in suffixes):
        return Layout("json")
    if sample.lstrip().startswith('{"') or suffixes & {".jsonl", ".ndjson"}:
        return Layout("jsonl")
    if delimiter := _delimiter(sample, suffixes):
        return Layout("csv", delimiter)
    return Layout("text")


def is_header(row: list[str]) -> bool:
    """Whether a table's first row holds names, and not already texts."""
    if any(plain(cell) in TEXT_FIELDS for cell in row):
        return True
    cells = [cell.strip() for cell in row if cell.strip()]
    names = [cell for cell in cells if _COLUMN_NAME.fullmatch(cell) and len(cell.split()) <= 4]
    return names == cells or 2 * sum(not name.isdigit() for name in names) > len(cells)


def _head(stream: io.BufferedIOBase) -> bytes:
    head = b""
    with suppress(EOFError):  # A file that is cut short is still read as far as it goes.
        while part := stream.read1(_HEAD_BYTES - len(head)):
            head += part
    stream.seek(0)
    return head


def _refuse_other_formats(head: bytes) -> None:
    if head.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the data; run `git lfs pull`")
    if head.startswith(ZIP_STARTS):
        raise InputError(
            "it is an office document, or a zip that is damaged, empty or inside another archive;"
            " save or unpack it as text"
        )
    if head.startswith((b"%PDF", b"BZh9")) or b"\0" in head[:8000]:  # As Git tells binary files.
        raise InputError("it is not UTF-8 text or Parquet; unpack it, or save it as UTF-8")


def _is_json_lines(lines: list[str]) -> bool:
    """Whether most lines are whole records. A lone array, or an array's last line, is not one."""
    if not lines or (len(lines) == 1 and lines[0].lstrip().startswith("[")):
        return False
    if lines[0].strip() in ("[", "{") or lines[0].rstrip().endswith("},"):
        return False
    return 2 * sum(map(_is_record, lines)) >= len(lines)


def _is_record(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict | list)
    except (ValueError, RecursionError):
        return False


def _is_json_document(sample: str) -> bool:
    """Whether the sample starts one value that spans lines, or an array of records."""
    first = sample.lstrip().partition("\n")[0].rstrip()
    return first == "{" or bool(re.match(r'\[\s*($|[{\[]|".*"\s*(,|\]$))', first))


def _delimiter(sample: str, suffixes: set[str]) -> str | None:
    """The separator of a table: one that gives the header and most rows the same width."""
    named = "\t" if ".tsv" in suffixes else "," if ".csv" in suffixes else None
    widths = {}
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
        header, *rows = [row for row in reader if row][:_SAMPLE_LINES] or [[]]
        regular = sum(len(row) == len(header) for row in rows)
        # Prose has commas too, but a space follows them.
        tabular = is_header(header) and not any(cell.startswith(" ") for cell in header)
        if len(header) > 1 and (named or (tabular and regular > len(rows) / 2)):
            widths[delimiter] = (regular, len(header))
    return max(widths, key=widths.__getitem__, default=named)
