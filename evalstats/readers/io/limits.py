"""What one run may hold. Each check is made before the memory is spent."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalstats.errors import InputError
from evalstats.model.run import MAX_OBSERVATIONS

MAX_BYTES = 2 * 1024**3
BYTES_A_CELL = 8
"""The least that a cell of a table takes in memory, however small it is in its file."""
MAX_COLUMNS = 5_000
MAX_JSON_DEPTH = 200
MAX_ARCHIVE_DEPTH = 4

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_MARKS_AT_A_TIME = 1 << 20

_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def check_size(size: int, name: str) -> None:
    """Refuse data that is too large once decompressed."""
    if size > MAX_BYTES:
        raise InputError(
            f"{name}: it holds more than the limit of 2 GB for one run, after decompression. "
            "Load fewer tasks at a time, or leave out the longest text columns."
        )


def check_observations(count: int, name: str) -> None:
    """Refuse a file with more lines or scores than a run may have."""
    if count > MAX_OBSERVATIONS:
        raise InputError(
            f"{name}: it holds more than the limit of {MAX_OBSERVATIONS:,} observations for one "
            "run. Load fewer tasks or metrics at a time."
        )


def check_columns(count: int, name: str) -> None:
    """Refuse a table so wide that merely guessing its columns would take minutes."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name}: it has more than the limit of {MAX_COLUMNS:,} columns. "
            "Give each item a row, and leave out the columns that you do not need."
        )


def check_json(text: str, where: str) -> None:
    """Refuse JSON that is nested too deeply or holds too many records, without parsing it."""
    if len(text) <= MAX_JSON_DEPTH or text.count("[") + text.count("{") <= MAX_JSON_DEPTH:
        return
    record_depth = 2 if re.match(r"\s*\[", text) else 3  # [{...}] or {"results": [{...}]}
    records = 0
    for brackets, depths in _bracket_depths(text):
        if depths.max(initial=0) > MAX_JSON_DEPTH:
            raise InputError(
                f"{where}: the JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels. "
                "Export the results in a flatter form."
            )
        records += int(np.count_nonzero(depths[brackets == ord("{")] == record_depth))
        check_observations(records, where)


def _bracket_depths(text: str) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int32]]]:
    """The brackets outside strings and the depth after each, a stretch at a time."""
    unescaped = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    all_marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), dtype=np.uint8)
    in_string, depth = False, 0
    for start in range(0, len(all_marks), _MARKS_AT_A_TIME):
        marks = all_marks[start : start + _MARKS_AT_A_TIME]
        quote = marks == ord('"')
        quoted = np.logical_xor.accumulate(quote) ^ in_string
        brackets = marks[~(quoted | quote)]
        steps = 2 * ((brackets == ord("[")) | (brackets == ord("{"))).astype(np.int8) - 1
        yield brackets, depth + np.cumsum(steps, dtype=np.int32)
        in_string, depth = quoted[-1], depth + int(steps.sum())


def parse_json(text: str, where: str, **options: Any) -> Any:
    """`json.loads` within the limits. `where` names the text if it is past one."""
    check_json(text, where)
    if "\\ud" in text or "\\uD" in text:
        # An output cut off inside an emoji leaves half of it, which no table can hold.
        text = _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
    return json.loads(text, **options)
