"""Streaming the records of a file: lines of text, JSON values or rows."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from evalstats.errors import InputError
from evalstats.model.vocabulary.columns import NAMES, plain
from evalstats.readers.io.unpack import ZIP_STARTS, decode
from evalstats.readers.streaming.corpus import CORPUS_ERRORS, CorpusFile, members_of, openers

if TYPE_CHECKING:
    from pyarrow import RecordBatch

DOCUMENT_BYTES = 100_000_000
_READ_BYTES = 1 << 18
_PARQUET_ROWS, _PARQUET_BYTES = 256, 1 << 22
_TOO_LONG = "it is larger than the 100 MB that one document may be"
_BYTE_ORDER_MARK = "\ufeff"
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_JSON, _STRICT_JSON = json.JSONDecoder(strict=False), msgspec.json.Decoder()


TEXT_FIELDS = (*NAMES["input"], *NAMES["prompt"], "text", "messages")
"""The `plain` names of the fields that hold a question, best first."""

_field_key = lru_cache(maxsize=4096)(plain)  # A corpus repeats a few names millions of times.

_HEAD_BYTES = 1 << 16
_SAMPLE_LINES = 20
_BEYOND_ASCII = bytes(range(0x80, 0x100))
_JSON_START = re.compile(r'\s*(\[\s*)*(\{\s*"|\[\s*"|\[\s*\]\s*$)')
_COLUMN_NAME = re.compile(r"[\w#№][\w .:/()%#-]{0,39}(?<!\.)")
_DELIMITERS = ",\t;"


def field_names(fields: Sequence[str]) -> tuple[str, ...]:
    """The fields that the user chose, each once."""
    if isinstance(fields, str):
        raise InputError(f"fields must be a list of names. Write [{fields!r}].")
    return tuple({_field_key(name): name for name in fields}.values())


def texts_in(value: Any) -> list[str]:
    """Every text in a value, at any depth. A chat message's role is not one."""
    texts = []
    queue = [*value.values()] if type(value) is dict and "role" not in value else [value]
    for part in queue:
        if isinstance(part, str):
            if part and not part.isspace():
                texts.append(part)
        elif isinstance(part, dict):
            queue += (
                [v for k, v in part.items() if k != "role"] if "role" in part else part.values()
            )
        elif isinstance(part, list | tuple):
            queue += part
    return texts


def values_named(record: Any, name: str) -> list[Any]:
    """The values of a field, at the shallowest depth that has it. Dots lead into objects."""
    if isinstance(record, dict) and name in record:
        return [record[name]]
    key = _field_key(name)
    level = [record]
    while level:
        objects = [part for part in level if isinstance(part, dict)]
        if values := [v for part in objects for k, v in part.items() if _field_key(k) == key]:
            return values
        lists = [part for part in level if isinstance(part, list)]
        level = [v for part in objects for v in part.values()] + [v for part in lists for v in part]
    outer, dot, inner = name.partition(".")
    return values_named(values_named(record, outer), inner) if dot else []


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


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a record that could not be read."""

    reason: str


class Records:
    """The records of a file, or of its lines from byte `start` to `end`, each with its line.

    In a Parquet file or a JSON array a record's "line" is its position, counted from 1.

    Attributes:
        lines: The lines read so far.
        recoded: How many of them were not UTF-8.
    """

    def __init__(
        self, stream: io.BufferedIOBase, layout: Layout, start: int = 0, end: int | None = None
    ) -> None:
        self._stream, self._layout = stream, layout
        self._start, self._end = start, end
        self.lines = 0
        self.recoded = 0

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        self._stream.seek(self._start)
        readers = {
            "text": self._text,
            "jsonl": self._json_lines,
            "json": self._json,
            "csv": self._csv,
            "parquet": self._parquet,
        }
        return readers[self._layout.format]()

    def _text(self) -> Iterator[tuple[int, Any]]:
        return chain.from_iterable(map(self._text_block, self._blocks(b"\n")))

    def _text_block(self, block: bytes | None) -> Iterable[tuple[int, Any]]:
        if block is None:
            return self._numbered([Unreadable(_TOO_LONG)])
        lines = list(self._decoded_lines(block))
        return compress(self._numbered(lines), map(str.strip, lines))

    def _numbered(self, records: list[Any]) -> Iterable[tuple[int, Any]]:
        """Take these records as the next lines."""
        self.lines += len(records)
        return enumerate(records, self.lines - len(records) + 1)

    def _json_lines(self) -> Iterator[tuple[int, Any]]:
        return chain.from_iterable(map(self._json_block, self._blocks(b"\n")))

    def _json_block(self, block: bytes | None) -> Iterable[tuple[int, Any]]:
        """Parse all of a block's lines at once, unless one of them needs to be looked at."""
        if block is not None:
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                return self._numbered(list(map(_STRICT_JSON.decode, io.BytesIO(block))))
        return self._lenient_json(self._lines_in(block))

    def _lenient_json(self, lines: Iterable[str | None]) -> Iterator[tuple[int, Any]]:
        for line in lines:
            if line is None:
                yield self.lines, Unreadable(_TOO_LONG)
            elif line := line.strip():
                try:
                    record, end = _JSON.raw_decode(line)
                except (ValueError, RecursionError):
                    end = 0
                yield self.lines, record if end == len(line) else Unreadable("it is not valid JSON")

    def _json(self) -> Iterator[tuple[int, Any]]:
        """Read the elements of an array, or objects that span lines, one at a time."""
        chunks = self._json_pieces()
        text, position, number, in_array = "", 0, 0, False
        while True:
            position = _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]
            if text.startswith("]" if in_array else "[", position):
                position, in_array = position + 1, not in_array
                continue
            try:
                value, position = _JSON.raw_decode(text, position)
            except (ValueError, RecursionError):
                # The value may only be incomplete. Doubling the text keeps the retries linear.
                text, position = text[position:], 0
                if not (more := _take(chunks, min(len(text), DOCUMENT_BYTES - len(text)))):
                    break
                text += more
            else:
                number += 1
                yield number, value
        if len(text) > DOCUMENT_BYTES:
            raise InputError(f"its JSON is over 100 MB or not valid at record {number + 1:,}")
        if text or in_array:
            raise InputError(f"its JSON breaks off at record {number + 1:,}")

    def _json_pieces(self) -> Iterator[str]:
        for block in self._blocks(b'"'):  # An array may be a single line.
            if block is None:
                raise InputError("a text in its JSON is over 100 MB")
            if block:
                yield self._decode(block)

    def _csv(self) -> Iterator[tuple[int, Any]]:
        csv.field_size_limit(max(csv.field_size_limit(), DOCUMENT_BYTES))
        delimiter = self._layout.delimiter
        header: list[str] = []
        for line, row in self._rows():
            if not header:
                named = is_header(row)
                header = _distinct(row if named else [""] * len(row))
                if named:
                    continue
            if len(header) == 1:
                yield line, {header[0]: delimiter.join(row)}
            elif any(row[len(header) :]):
                yield line, Unreadable("it has more cells than the first row")
            else:
                yield line, dict(zip(header, row, strict=False))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        def lines() -> Iterator[str]:
            for line in chain.from_iterable(map(self._lines_in, self._blocks(b"\n"))):
                if line is None:
                    raise csv.Error
                yield line

        first = 1
        try:
            for row in csv.reader(lines(), delimiter=self._layout.delimiter):
                if any(row):
                    yield first, row
                first = self.lines + 1
        except csv.Error:
            raise InputError(f"the row at line {first:,} is over 100 MB or never ends") from None

    def _parquet(self) -> Iterator[tuple[int, Any]]:
        import pyarrow.parquet as pq

        table = pq.ParquetFile(self._stream, buffer_size=_READ_BYTES, pre_buffer=False)
        # Texts and ids only: images, embeddings and token arrays would dwarf them.
        kinds = {column.name: str(column.type) for column in table.schema_arrow}
        columns = [name for name, kind in kinds.items() if re.search("string|json|^u?int", kind)]
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        longest = max((g.total_byte_size // max(g.num_rows, 1) for g in groups), default=0)
        rows = min(_PARQUET_BYTES // max(longest, 1) + 1, _PARQUET_ROWS)
        batches = table.iter_batches(rows, columns=columns, use_threads=False)
        return enumerate(chain.from_iterable(map(_batch_records, batches)), 1)

    def _lines_in(self, block: bytes | None) -> Iterator[str | None]:
        """Each line with its ending, and None in place of one that is too long."""
        for line in [None] if block is None else self._decoded_lines(block):
            self.lines += 1
            yield line

    def _decoded_lines(self, block: bytes) -> Iterable[str]:
        json_lines = self._layout.format == "jsonl"  # There, a carriage return ends nothing.
        text, was_utf8 = decode(block)
        if was_utf8 and _BYTE_ORDER_MARK not in text:
            return io.StringIO(text, newline="\n" if json_lines else "")
        # Corpora are joined from many sources, each with its own encoding and byte order mark.
        lines = io.BytesIO(block) if json_lines else block.splitlines(keepends=True)
        return map(self._decode, lines)

    def _blocks(self, end: bytes) -> Iterator[bytes | None]:
        """Yield the bytes, cut only after an `end`. A stretch too long to hold is None."""
        pending: list[bytes] = []
        size = 0
        for chunk in self._reads():
            first, last = chunk.find(end) + 1, chunk.rfind(end) + 1
            size += first or len(chunk)
            if size > DOCUMENT_BYTES:
                pending = []
            if not first:
                pending.append(chunk)
                continue
            yield None if size > DOCUMENT_BYTES else b"".join([*pending, chunk[:first]])
            yield chunk[first:last]
            pending, size = [chunk[last:]], len(chunk) - last
        yield None if size > DOCUMENT_BYTES else b"".join(pending)

    def _reads(self) -> Iterator[bytes]:
        left = sys.maxsize if self._end is None else self._end - self._start
        # read1 hands over what precedes the damage in a compressed file; read would lose it.
        while chunk := self._stream.read1(min(_READ_BYTES, left)):
            left -= len(chunk)
            yield chunk

    def _decode(self, data: bytes) -> str:
        text, was_utf8 = decode(data)
        self.recoded += not was_utf8
        return text


def first_fields(file: CorpusFile) -> list[str]:
    """The fields of a file's first record, if it can be read and has any."""
    for name, opener in openers(file, members_of(file)[:1]):
        with suppress(*CORPUS_ERRORS), opener() as (_, stream):
            for _, record in Records(stream, recognize(stream, name)):
                return [*map(str, record)] if isinstance(record, dict) else []
    return []


def _batch_records(batch: "RecordBatch") -> Iterable[Any]:
    if batch.nbytes <= DOCUMENT_BYTES:
        return batch.to_pylist()
    rows = (batch.slice(position, 1) for position in range(len(batch)))
    return (
        Unreadable(_TOO_LONG) if row.nbytes > DOCUMENT_BYTES else row.to_pylist()[0] for row in rows
    )


def _take(chunks: Iterator[str], length: int) -> str:
    """Join chunks until they are longer than `length`, or run out."""
    taken = []
    while length >= 0 and (chunk := next(chunks, None)) is not None:
        taken.append(chunk)
        length -= len(chunk)
    return "".join(taken)


def _distinct(header: list[str]) -> list[str]:
    """Name blank and repeated columns by position, so that none hides another."""
    names: list[str] = []
    for position, name in enumerate(map(str.strip, header), 1):
        names.append(name if name and name not in names else f"column {position}")
    return names
