"""Tables in Markdown, as model cards have them (between pipes, or as HTML), and pasted text."""

import html
import re
from collections.abc import Iterator
from itertools import takewhile

import pandas as pd

from evalstats.errors import InputError
from evalstats.model.run import Tally
from evalstats.readers.grids.grid import Grid
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source

FOOTNOTE_MARK = r"\[\^?\w{1,3}\]|[*†‡§¶⁰¹²³⁴-⁹ᵃ-ᵛ]+"

_RULE = r"[ \t]*+(?=.*\|)\|?+(?:[ \t]*+:?-++:?[ \t]*+\|?+)++[ \t\r]*+$"
_TAG = r"</?(?:a|b|br|code|del|div|em|font|i|ins|p|small|span|strong|sub|sup|u)(?:\s[^<>]*)?/?>"
_COUNT = (
    r"(?:[-*•] +)?(?:([^\t|]*?)[\s:,=]+)??(\d[\d,.]*) ?(?:/|of|out of) ?(\d[\d,.]*?)"
    r"(?: \([\d,.]+ ?%\))?[.,;]?"
)
_SPACED_THOUSANDS = r"(?<![^\s:=])(\d{1,3})\s(\d{3}) ?(?:/|of|out of) ?(\d[\d,]*)"
_LONGEST_COUNT = 200
_LONGEST_PASTE = 1024**2
_LONGEST_CELL = 2_000
"""Past this, a cell is a text whose markup is its own."""
_Rows = dict[int, list[str]]
"""A table's cells by the number of their line, the header first."""


def pasted_source(text: str) -> Source:
    """A pasted table, or lines of counts such as "Old 412 of 500", as a file."""
    data, name = text.encode(errors="replace"), "The pasted text"
    if len(data) > _LONGEST_PASTE:
        raise InputError(f"{name} is past the limit of 1 MB. Load it as a file.")
    lines = [line.strip() for line in data.decode("utf-8-sig").splitlines() if line.strip()]
    matches = (len(line) <= _LONGEST_COUNT and re.fullmatch(_COUNT, line) for line in lines)
    counts = [*takewhile(bool, matches)]
    if len(counts) == len(lines) > 1:
        _refuse_spaced_thousands(lines, name)
        sides = (
            ["baseline", "candidate"]
            if len(lines) == 2
            else [f"run {n}" for n in range(1, len(lines) + 1)]
        )
        rows = [
            (c[1] or side, f"{c[2]} of {c[3]}") for c, side in zip(counts, sides, strict=True) if c
        ]
        data = pd.DataFrame(rows, columns=["run", "result"]).to_csv(index=False).encode()
    elif re.search(rf"^{_RULE}|<table", text, re.MULTILINE):
        return Source.from_bytes("pasted.md", data)
    elif sum(bool(re.search(r"[\t,;|]", line)) for line in lines) < 2:
        raise InputError(
            f"{name} is no table. Paste a Markdown table or cells from a spreadsheet, with their"
            " header; or type two counts such as “412 of 500”, each on its own line."
        )
    return Source.from_bytes("pasted.csv", data)


def _refuse_spaced_thousands(lines: list[str], name: str) -> None:
    """In "Old 1 234 of 2000", the 1 may end the run's name or begin its count."""
    for number, line in enumerate(lines, 1):
        if parts := re.search(_SPACED_THOUSANDS, line):
            first, rest, total = parts.groups()
            if int(first + rest) <= int(total.replace(",", "")):
                raise InputError(
                    f"{name}, line {number}: the count may be {first}{rest} or {rest}. Write it"
                    " without a space, or put a colon after the name."
                )


def is_markup(source: Source) -> bool:
    """Whether a file is named as Markdown and holds a table, or begins with such a table."""
    if source.name.lower().endswith((".md", ".markdown")):
        return re.search(rf"^{_RULE}|<table", source.text(), re.MULTILINE) is not None
    start = rf"\s*+(```\w*\s*+)?(.*\|.*+\n{_RULE}|(<div[^<>]*>\s*)?<table)"
    return re.match(start, source.head, re.MULTILINE) is not None


def read_markup(source: Source) -> list[Grid]:
    """A grid for each table, with its cells as they would be shown."""
    text = re.sub(
        r"(?s)<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), source.text()
    )
    lines = text.split("\n")
    tables = [*_piped_tables(lines), *_html_tables(text)]
    notes = (_shown(line) for line in lines if not line.lstrip().startswith(("|", "<t")))
    remarks = tuple(note for note in notes if re.match(FOOTNOTE_MARK, note))
    grids = []
    for number, rows in enumerate(tables, 1):
        width, sheet = len(rows[min(rows)]), f"table {number}" if len(tables) > 1 else None
        if line := next((n for n, row in rows.items() if "".join(row[width:]).strip()), None):
            raise InputError(
                f"{source.name}, line {line}: it has more cells than the header’s {width}. Remove"
                " one, or write a | inside a cell as \\|."
            )
        limits.check_columns(width, source.name)
        limits.check_size(len(rows) * width * limits.BYTES_A_CELL, source.name)
        header, *body = ([*map(_shown, row), *[""] * width][:width] for row in rows.values())
        grids.append(
            Grid(
                file=source.name,
                sheet=sheet,
                headers=tuple(header),
                cells=pd.DataFrame(body, [*rows][1:], range(width), dtype="str"),
                unit="line",
                left_out=(Tally(source.name, 1, "the header"),),
                remarks=remarks,
                is_markup=True,
            )
        )
    return grids


def _piped_tables(lines: list[str]) -> Iterator[_Rows]:
    end = 0
    for rule, line in enumerate(lines):
        if rule > end and re.match(_RULE, line):
            body = [*_body(lines, rule)]
            end = max(body, default=rule)
            inner = {
                n + 1: re.sub(r"^\||(?<!\\)\|$", "", lines[n].strip()) for n in (rule - 1, *body)
            }
            yield {number: re.split(r"(?<!\\)\|", row) for number, row in inner.items()}


def _body(lines: list[str], rule: int) -> Iterator[int]:
    """A table's rows. They go on after blank lines or comments, unless a new header follows."""
    for number in range(rule + 1, len(lines)):
        if not (line := lines[number].strip()):
            continue
        below = "".join(lines[number + 1 : number + 2])
        resumes = line.startswith("|") and not re.match(_RULE, below)
        if "|" not in line or not (lines[number - 1].strip() or resumes):
            return
        yield number


def _html_tables(text: str) -> Iterator[_Rows]:
    """A cell that spans several rows or columns stands in the first, and the others are blank."""
    rows: _Rows = {}
    line, spanned = 1, dict[int, int]()
    text = re.sub(r"(?i)</?t(?:able|[rdh])\b", lambda tag: tag[0].lower(), text)
    for piece in re.split(r"(?=<(?:tr|t[dh]|/table)[\s>])", text):
        if piece.startswith("<tr"):
            rows[max(line, next(reversed(rows), 0) + 1)] = []
        elif piece.startswith("</table") and rows:
            yield rows
            rows, spanned = {}, {}
        elif rows and (cell := re.match(r"<t[dh]([^<>]*)>(.*?)(?:</t[dhr]|\Z)", piece, re.DOTALL)):
            row = next(reversed(rows.values()))
            while spanned.get(len(row), 0) >= len(rows):
                row.append("")
            spans = {way: int(n) for way, n in re.findall(r"(row|col)span=\W?(\d\d?)", cell[1])}
            spanned[len(row)] = len(rows) + spans.get("row", 1) - 1
            row += [cell[2], *[""] * (spans.get("col", 1) - 1)]
        line += piece.count("\n")


def _shown(cell: str) -> str:
    """A cell without its emphasis, links and tags. A short superscript becomes [^1]."""
    if len(cell) > _LONGEST_CELL:
        return cell.strip()
    cell = re.sub(r"<sup>\(?(\w{1,2})\)?</sup>|\$?\^\{(\w{1,2})\}\$?", r"[^\1\2]", cell)
    cell = re.sub(_TAG, "", re.sub(r"<br\s*/?>", " ", cell))
    cell = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", cell).strip()
    cell = re.sub(r"(?<!\\)(\*\*|__|`)(?=[^\s*])(.+?)(?<![\\\s])\1", r"\2", cell)
    cell = re.sub(r"^([*_])(?=[^\s*])(.+?)(?<!\\)\1", r"\2", cell)
    return " ".join(html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", cell)).split())
