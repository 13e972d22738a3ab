"""A benchmark table on its own, as LaTeX or CSV. Markdown and HTML have their own writers."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from evalstats.literal import csv_bytes, one_line
from evalstats.report.charts.palette import on_ground
from evalstats.report.charts.table import Cell, Column, Table

_HEADER_WIDTH = 13
"""Characters in a line of a run's name."""
_SYMBOLS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-'"},  # No option, star or ligature.
    **{mark: f"\\textsuperscript{{{digit}}}" for digit, mark in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **dict(zip("–—‘’“”", ("--", "---", "{`}", "{'}", "``", "''"), strict=True)),
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    **{character: f"${character}$" for character in "<>|"},
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "τ": r"$\tau$",
    "≈": r"$\approx$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    '"': r"\texttt{\char34}",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"
"""Those that every LaTeX font can put on a Latin letter."""


def table_csv(table: Table) -> bytes:
    """The table's cells, with its categories and notes in columns, and its footnotes under it."""
    rows = [
        [
            line.section,
            *(cell.text.replace("−", "-") for cell in line.cells),
            "; ".join(
                f"{column.header}{cell.note}"
                for column, cell in zip(table.columns, line.cells, strict=True)
                if cell.note
            ),
        ]
        for line in table.lines
    ]
    remarks = [[text] for text in (table.title, *table.notes, table.warnings) if text]
    header = ["Category", *(column.header for column in table.columns), "Notes"]
    return csv_bytes(header, [*rows, [], *remarks])


def table_latex(table: Table) -> bytes:
    """A float in the style of booktabs, which is the only package that it needs."""
    alignments = "".join("l" if column.align == "left" else "c" for column in table.columns)
    caption = ". ".join(filter(None, (table.title, table.subtitle)))
    notes = filter(None, (*table.notes, table.warnings))
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx it fits the page, and with colortbl it has",
        "% its highlight.",
        r"\begin{table}",
        r"\providecommand{\resizebox}[3]{#3}\providecommand{\cellcolor}[2][]{}",
        r"\centering\small",
        rf"\caption{{{_escape(caption)}.}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        _row(table, map(_header, table.columns)),
        *_body(table),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\footnotesize",
        *(rf"{_escape(note)}\par" for note in notes),
        r"\end{table}",
    ]
    return ("\n".join(lines) + "\n").encode()


def _body(table: Table) -> Iterator[str]:
    for number, (line, heading) in enumerate(zip(table.lines, table.headings, strict=True)):
        if number == 0 or line.total or heading is not None:
            yield r"\midrule"
        if heading:
            yield _row(table, [rf"\textit{{{_escape(heading)}}}", *[""] * (len(line.cells) - 1)])
        yield _row(table, map(_cell, line.cells))


def _row(table: Table, cells: Iterable[str]) -> str:
    def shade(column: Column) -> str:
        channels = bytes.fromhex(on_ground(column.highlight, dark=False)[1:])
        shares = ",".join(f"{channel / 255:.2f}" for channel in channels)
        return rf"\cellcolor[rgb]{{{shares}}}" if channels else ""

    pairs = zip(table.columns, cells, strict=True)
    return " & ".join(shade(column) + cell for column, cell in pairs) + r" \\"


def _header(column: Column) -> str:
    lines = textwrap.wrap(one_line(column.header), _HEADER_WIDTH, break_long_words=False)
    text = r"\\".join(map(_escape, lines))
    return rf"\shortstack{{{text}}}" if len(lines) > 1 else text


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    text = rf"\textbf{{{text}}}" if cell.bold else text
    text = rf"\underline{{{text}}}" if cell.underlined else text
    return text + (rf"\rlap{{{_escape(cell.note)}}}" if cell.note else "")


def _escape(text: str) -> str:
    """Text that LaTeX prints as it is. pdfLaTeX names a character that it has no font for."""

    def written(character: str) -> str:
        is_latin = re.fullmatch(f"[ -~][{_ACCENTS}]?", unicodedata.normalize("NFD", character))
        if character in _SYMBOLS or (is_latin and ord(character) < 0x180):
            return _SYMBOLS.get(character, character)
        return rf"{{\ifdefined\Umathchar {character}\else(U+{ord(character):04X})\fi}}"

    return "".join(map(written, one_line(text)))
