"""The user's corrections to how files are read."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from evalstats.errors import InputError
from evalstats.model.options import ANALYSES, Flag, option, split_number, split_pair

ROLES: Mapping[str, str] = {
    "run": "The model or prompt that was tested",
    "task": "The benchmark or group of items",
    "item": "The id of the question",
    "repeat": "Which attempt at the item this is",
    "score": "The result: a number, or pass and fail",
    "cost": "A time, a cost or an amount used: shown beside the verdict",
    "group": "Something to slice by, which is no score",
    "metric": "The name of what the score measures",
    "input": "The question, without its template",
    "prompt": "All that was sent to the model",
    "expected": "The right answer",
    "output": "The model's answer",
    "transcript": "The whole conversation, as a list of messages",
    "reason": "The judge's explanation",
    "error": "What went wrong in running the item",
    "cluster": "The group of related items, such as a conversation",
    "winner": "Side by side: A, B or tie",
    "run_a": "Side by side: the model shown as A",
    "run_b": "Side by side: the model shown as B",
    "output_a": "Side by side: answer A",
    "output_b": "Side by side: answer B",
    "swapped": "Side by side: marks the rows in which A and B changed places",
    "passed": "Totals only: how many items passed",
    "total": "Totals only: how many items there were",
    "benchmark": "Published scores: the benchmark that each row sums up",
    "stderr": "Published scores: the standard error",
}
"""What a table's column can be, with a description for people."""
SHARED_ROLES = ("score", "cost", "group")
"""The roles that several columns may have."""

_READERS = (*ANALYSES, "summary", "audit")
"""The commands that read runs under every option."""

_LARGEST_COUNT = 10**12

_File = str | os.PathLike[str]
Columns = Mapping[str, str | Sequence[str] | None] | Iterable[Sequence[str]]


@dataclass(frozen=True, init=False)
class ReadOptions:
    """How to read, where the guess is wrong. `ReadOptions(**asdict(options))` survives JSON."""

    columns: tuple[tuple[str, str], ...] = option(
        (),
        "Columns",
        "Give a table's column a role, such as score=grade. ROLE= says that none has it.",
        Flag("--column ROLE=NAME", split_pair, list),
        commands=(*_READERS, "app"),
    )
    """Pairs of a role and its header, also accepted as a mapping. `SHARED_ROLES` may have
    several headers. An empty header, or None, says that no column has the role."""
    runs: tuple[str, ...] = option(
        (),
        "Runs",
        "The runs to keep, in order, or the columns, nested objects or sheets that are runs.",
    )
    total: int | None = option(
        None,
        "Items in all",
        "The number of items, for a report that lists only some, as SWE-bench’s can.",
        "--total N",
        commands=_READERS,
    )
    decimal: str | None = option(
        None,
        "Decimal mark",
        "The decimal mark, . or , where a number such as 1,234 could be read either way.",
        "--decimal MARK",
        commands=(*_READERS, "agreement"),
    )
    sheet: str | None = option(
        None,
        "Only this sheet",
        "Read only this sheet of a workbook.",
        "--sheet NAME",
        commands=(*_READERS, "agreement"),
    )
    header_row: int | None = option(
        None,
        "Header row",
        "The row that holds the column names, counted from 1.",
        "--header-row N",
        commands=(*_READERS, "agreement"),
    )
    unscored_words: tuple[str, ...] = option(
        (),
        "Words that mean “no score”",
        "A word in a score column, such as ERROR, that means no score, in any letter case.",
        "--unscored-word WORD",
        commands=_READERS,
    )
    references: tuple[str, ...] = option(
        (),
        "References",
        "A text file with the right answer on each line. The runs are then such files too.",
        "--reference FILE",
        commands=_READERS,
    )
    score_words: tuple[tuple[str, float], ...] = option(
        (),
        "Grades in words",
        "The number for a grade in words, such as good=2. COLUMN/WORD is for one column, and"
        " COLUMN/ for its blanks.",
        Flag("--score-word WORD=NUMBER", split_number),
        commands=_READERS,
    )
    """Pairs of a grade in words and its number, also accepted as a mapping."""
    plus_minus: str | None = option(
        None,
        "What ± means",
        "What ± means in published scores: se (a standard error), ci (a 95% interval) or other.",
        "--plus-minus KIND",
        commands=_READERS,
    )

    def __init__(
        self,
        *,
        columns: Columns = (),
        runs: Iterable[str] = (),
        total: int | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        unscored_words: Iterable[str] = (),
        references: _File | Iterable[_File] = (),
        score_words: Mapping[str, float] | Iterable[Sequence[Any]] = (),
        plus_minus: str | None = None,
    ) -> None:
        if plus_minus not in (None, "se", "ci", "other"):
            raise InputError(f"± must mean se, ci or other, not {plus_minus!r}.")
        if decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
        for label, number in (("total", total), ("header row", header_row)):
            if number is not None and number < 1:
                raise InputError(f"The {label} must be 1 or more, not {number}.")
            if number is not None and number > _LARGEST_COUNT:
                raise InputError(f"The {label} is too large for any file. Correct it.")
        vars(self).update(
            columns=_pairs(columns),
            runs=(runs,) if isinstance(runs, str) else tuple(runs),
            total=total,
            decimal=decimal,
            sheet=sheet,
            header_row=header_row,
            references=tuple(os.fspath(file) for file in _several(references)),
            unscored_words=(
                (unscored_words,) if isinstance(unscored_words, str) else tuple(unscored_words)
            ),
            score_words=_numbered_words(score_words),
            plus_minus=plus_minus,
        )

    @property
    def words(self) -> dict[str, float | None]:
        """Each word that the user explained, with its number, or None for no score."""
        return {**dict.fromkeys(self.unscored_words), **dict(self.score_words)}

    def headers_for(self, role: str) -> tuple[str, ...] | None:
        """The headers chosen for a role: empty for "no column", None when left to the guess."""
        chosen = [header for name, header in self.columns if name == role]
        return tuple(filter(None, chosen)) if chosen else None


def _several(files: _File | Iterable[_File]) -> Iterable[_File]:
    return [files] if isinstance(files, str | os.PathLike) else files


def _pairs(columns: Columns) -> tuple[tuple[str, str], ...]:
    pairs: list[tuple[str, str]] = []
    for role, value in columns.items() if isinstance(columns, Mapping) else columns:
        if role not in ROLES:
            raise InputError(f"{role!r} is not a column role. Choose from {', '.join(ROLES)}.")
        headers = [value] if isinstance(value, str) else value or [""]
        pairs += [(role, header) for header in headers]
    pairs = list(dict.fromkeys(pairs))
    roles = [role for role, _ in pairs]
    for role in roles:
        if role not in SHARED_ROLES and roles.count(role) > 1:
            raise InputError(f"Several columns were chosen as {role!r}. Choose one.")
    return tuple(sorted(pairs, key=lambda pair: pair[0]))


def _numbered_words(
    given: Mapping[str, float] | Iterable[Sequence[Any]],
) -> tuple[tuple[str, float], ...]:
    numbers: dict[str, float] = {}
    pairs: Iterable[Sequence[Any]] = given.items() if isinstance(given, Mapping) else given
    for word, number in pairs:
        if not (word.strip() and isinstance(number, Real) and math.isfinite(number)):
            raise InputError(f"The grade {word!r} cannot be {number!r}. Give a word its number.")
        numbers[word.strip()] = float(number)
    return tuple(numbers.items())
