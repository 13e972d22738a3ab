"""Users' text stays text: in spreadsheets, in Markdown and in the terminal."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Control characters, overrides that reverse the text around them, undecodable file names, and the
# two noncharacters that XML forbids.
_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def visible(text: str) -> str:
    """Spell out control characters, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """A name as it can stand in a label or a table cell."""
    return " ".join(visible(text).split())


def markdown(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    escaped = re.sub(r"[\\`*_\[\]<>|$~#&!]", r"\\\g<0>", one_line(text))
    # A backslash does not stop automatic links, mentions or :emoji:, but a word joiner does.
    escaped = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=-)(?=-|\\>)", "\u2060", escaped)
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", escaped)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file that Excel opens as UTF-8, in which no cell is a formula or an escape code."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return None if value != value else value  # NaN is a blank
    text = visible(value)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if formula or text.startswith("\t") else text
