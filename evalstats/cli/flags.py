"""The flags that several commands share, and the parsing of NAME=VALUE."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from evalstats.errors import InputError
from evalstats.model.vocabulary.computed import COMPUTABLE

Parsed = TypeVar("Parsed")


def flag(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **more)


JsonFlag = Annotated[bool, flag("--json", None, "Print JSON in place of text.")]
ColumnFlag = Annotated[
    list[str] | None,
    flag(
        "--column",
        "ROLE=NAME",
        "Give a table's column a role, such as score=grade. ROLE= says that none has it.",
    ),
]
RunPair = Annotated[
    tuple[str, str] | None,
    flag("--runs", "BASELINE CANDIDATE", "The two runs to take from files that hold several."),
]
Total = Annotated[
    int | None, flag("--total", "N", "The number of items, for a report that lists only some.")
]
Decimal = Annotated[
    str | None, flag("--decimal", "MARK", "The decimal mark, . or , where it is ambiguous.")
]
Worksheet = Annotated[str | None, flag("--sheet", "NAME", "Read only this sheet of a workbook.")]
HeaderRow = Annotated[
    int | None, flag("--header-row", "N", "The row with the column names, from 1.")
]
UnscoredWords = Annotated[
    list[str] | None,
    flag(
        "--unscored-word", "WORD", "A word in a score column, such as ERROR, that means no score."
    ),
]
Compute = Annotated[
    list[str] | None, flag("--compute", "NAME", f"Work out a metric: {COMPUTABLE}.")
]
References = Annotated[
    list[Path] | None,
    flag("--reference", "FILE", "The right text for each line of a run that is plain text."),
]
ScoreWords = Annotated[
    list[str] | None,
    flag("--score-word", "WORD=NUMBER", "The number for a grade in words, such as good=2."),
]
UnscoredWhen = Annotated[
    list[str] | None,
    flag(
        "--unscored-when", "COLUMN=VALUE", "A code, flag or status that marks a failure to score."
    ),
]
Ignore = Annotated[
    list[str] | None, flag("--ignore", "COLUMN", "A column that is no metric, flag or setting.")
]
Train = Annotated[
    list[Path] | None,
    flag("--train", "PATH", "Training text to screen against: a file or a folder."),
]
Workers = Annotated[int, flag("--workers", "N", "Scan with this many processes.")]
Html = Annotated[Path | None, flag("--html", "FILE", "Write a self-contained report.")]
Csv = Annotated[Path | None, flag("--csv", "FILE", "Write the table as CSV.")]
Markdown = Annotated[
    Path | None, flag("--markdown", "FILE", "Write a report for a pull request; - prints it.")
]
Svg = Annotated[Path | None, flag("--svg", "FILE", "Write the main chart.")]
Pptx = Annotated[Path | None, flag("--pptx", "FILE", "Write a PowerPoint deck.")]
ManyRuns = Annotated[
    list[Path],
    typer.Argument(
        metavar="RUN...", help="Files, folders or zips of one run or many; or a saved review."
    ),
]
RunNames = Annotated[list[str] | None, flag("--run", "NAME", "Take only the runs named so.")]


def pairs(
    name: str,
    texts: Iterable[str] | None,
    form: str,
    convert: Callable[[str], Parsed],
    *,
    last: bool = False,
) -> list[tuple[str, Parsed]]:
    """Split each text at its first "=", or its `last` where the name may hold one."""
    found = []
    for text in texts or ():
        key, sign, value = text.rpartition("=") if last else text.partition("=")
        try:
            if not sign:
                raise ValueError(text)
            found.append((key, convert(value)))
        except ValueError as error:
            raise InputError(f"{name} takes {form}, not {text!r}.") from error
    return found


def unscored_marks(texts: Iterable[str] | None) -> dict[str, list[str]]:
    marks: dict[str, list[str]] = {}
    for column, value in pairs("--unscored-when", texts, "COLUMN=VALUE", str):
        marks.setdefault(column, []).append(value)
    return marks
