"""A table of any file type, as cells of text under a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.notes import listed
from evalstats.model.run import Tally
from evalstats.model.vocabulary.cells import MOST_GRADES, NOT_APPLICABLE
from evalstats.model.vocabulary.columns import KEY_HEADERS, plain, words
from evalstats.readers.grids.numbers import (
    Numbers,
    Profile,
    decimal_marks,
    is_score,
    parse_numbers,
)
from evalstats.readers.unclear import UnclearTableError, suggestion

_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 200
_PLACES = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    """One table. `read_grids` makes them."""

    file: str
    sheet: str | None = None
    headers: tuple[str, ...]
    """As written: they may repeat, or be empty. A nested field is "outer.inner"."""
    cells: pd.DataFrame = field(repr=False)
    """Text, with "" for a blank. Columns are numbered like `headers`; the index holds each row's
    number in the file."""
    unit: str = "row"
    """What the file's rows are called: "row", "line", "record" or "file"."""
    files: tuple[str, ...] = field(default=(), repr=False)
    """In the table of a folder, the file that each row came from."""
    hidden: bool = False
    """Whether this is a sheet that its workbook hides, and that the user did not name."""
    uncalculated: str = ""
    """The first cell, such as "C2", in a column of formulas whose values were never saved."""
    left_out: tuple[Tally, ...] = ()
    """The file's rows that are not in `cells`: the header, titles, empty rows."""
    remarks: tuple[str, ...] = ()
    """The notes under the table."""
    is_markup: bool = False
    """Whether it was written in Markdown or HTML, for people to read."""
    words: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """By label, the words that `with_words` replaced, each with its number."""
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By label, the range of each column that held nothing but such words."""
    _profiles: dict[int, Profile] = field(default_factory=dict, init=False, repr=False)
    _numbers: dict[tuple[int, str | None], Numbers] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def name(self) -> str:
        """The file, and the sheet if there is one."""
        return self.file if self.sheet is None else f"{self.file}, sheet {self.sheet!r}"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A name of its own for each column: "score", "score (2)", "column 3"."""
        seen: Counter[str] = Counter()
        labels: list[str] = []
        for position, header in enumerate(self.headers):
            label = name = header or f"column {position + 1}"
            while seen[label]:
                seen[name] += 1
                label = f"{name} ({seen[name]})"
            seen[label] += 1
            labels.append(label)
        return tuple(labels)

    def place(self, number: int) -> str:
        """Where the row with this index label is, such as "row 7"."""
        return self.files[number] if self.files else f"{self.unit} {number}"

    def find(self, label: str) -> int:
        """The position of the column that a user named, in any case or spacing."""
        if label in self.labels:
            return self.labels.index(label)
        alike = [i for i, other in enumerate(self.labels) if plain(other) == plain(label)]
        if len(alike) != 1:
            raise self.unclear(f"there is no column {label!r}. {suggestion(label, self.labels)}")
        return alike[0]

    def profile(self, column: int) -> Profile:
        """What a column's cells are like."""
        if column not in self._profiles:
            self._profiles[column] = Profile(self.cells[column])
        return self._profiles[column]

    def numbers(self, column: int, *, decimal: str | None = None) -> Numbers:
        """A column read as scores."""
        if (column, decimal) not in self._numbers:
            numbers = parse_numbers(self.cells[column], decimal=decimal, hint=self._decimal_marks)
            self._numbers[column, decimal] = numbers
        return self._numbers[column, decimal]

    def with_cells(self, column: int, cells: pd.Series) -> Self:
        """The table with other cells in one column."""
        changed = self.cells.copy(deep=False)
        changed[column] = cells
        return replace(self, cells=changed)

    def with_words(self, words: Mapping[str, float | None]) -> Self:
        """The table with these words as numbers or blanks, in the columns that then hold scores.

        "COLUMN/WORD" is a word of one column, and "COLUMN/" its blank cells.
        """
        numbers = {_word_key(word): number for word, number in words.items()}
        grid, used, replaced, scales = self, {}, {}, {}
        for column, cells in self.cells.items() if words else ():
            label = self.labels[column]
            scoped = [*self._words_of_column(label, words)]
            of_column = {word: number for _, word, number in scoped}
            if plain(self.headers[column]) in KEY_HEADERS and not of_column:
                continue
            meant = numbers | of_column
            codes, spellings = pd.factorize(cells)
            read = {cell: meant[_word_key(cell)] for cell in spellings if _word_key(cell) in meant}
            if any(cell and _word_key(cell) in of_column for cell in read):
                self._refuse_new_words(scoped[0][0], {*spellings} - read.keys())
            texts = {cell: "" if n is None else f"{n:.15g}" for cell, n in read.items()}
            rewritten = pd.array([texts.get(cell, cell) for cell in spellings], dtype="str")
            rewritten = pd.Series(rewritten.take(codes), index=cells.index)
            filled = Profile(rewritten[cells != ""])
            if read and (filled.holds_scores or filled.is_blank):
                grid = grid.with_cells(column, rewritten)
                replaced[label] = {cell: n for cell, n in read.items() if n is not None}
                if of_column and (scale := _range_of(of_column.values())):
                    scales[label] = scale
                elif not of_column:
                    used[label] = {_word_key(cell) for cell in spellings} - {""}
        scales |= _word_scales(used, numbers)
        return replace(grid, words={**self.words, **replaced}, scales={**self.scales, **scales})

    def _words_of_column(
        self, label: str, numbers: Mapping[str, float | None]
    ) -> Iterator[tuple[str, str, float | None]]:
        """The name, word and number of those given for one column.

        "Tone" also names "Tone (v1)", if it heads no other.
        """
        for key, number in numbers.items():
            for slash in re.finditer("/", key):
                name, word = key[: slash.start()], _word_key(key[slash.end() :])
                exact = [other for other in self.labels if plain(other) == plain(name)]
                if label in exact or (not exact and set() < {*words(name)} <= {*words(label)}):
                    yield name, word, number

    def _refuse_new_words(self, name: str, cells: Set[str]) -> None:
        """Ask for the words that have no number, in a column whose others the user numbered."""
        if len(cells) > MOST_GRADES:  # It is text, such as "Tone comments (v1)".
            return
        skipped = {"", *NOT_APPLICABLE}
        if new := sorted(c for c in cells if not is_score(c) and _word_key(c) not in skipped):
            raise self.unclear(
                f"{name!r} has no number for {listed([*map(repr, new)])}. Give each word one"
                " (--score-word COLUMN/WORD=NUMBER), or say that it means no score.",
                words=[f"{name}/{word}" for word in new],
            )

    def tally(self, rows: pd.Index, reason: str | None = None) -> Tally:
        """An entry in the file's account for these rows."""
        return Tally(self.name, len(rows), reason, tuple(map(self.place, rows[:_PLACES])))

    def without(self, rows: NDArray[np.bool_] | pd.Series, reason: str) -> Self:
        """The table less the rows of a mask, which are accounted for."""
        if not rows.any():
            return self
        tally = self.tally(self.cells.index[rows], reason)
        return replace(self, cells=self.cells[~rows], left_out=(*self.left_out, tally))

    def unclear(
        self,
        problem: str,
        *,
        row: int | None = None,
        kind: type[UnclearTableError] = UnclearTableError,
        words: Sequence[str] = (),
    ) -> UnclearTableError:
        """An error that choosing other columns would fix."""
        where = self.name if row is None else f"{self.name}, {self.place(row)}"
        rows = self.cells.head(_PREVIEW_ROWS).to_numpy()
        preview = [[cell[:_PREVIEW_CHARACTERS] for cell in cells] for cells in rows]
        return kind(f"{where}: {problem}", self.labels, preview, words)

    @cached_property
    def _decimal_marks(self) -> str:
        columns = (cells.tolist() for _, cells in self.cells.head(50).items())
        numeric = [cells for cells in columns if all(map(is_score, filter(None, cells)))]
        return decimal_marks(pd.Series([c for cells in numeric for c in cells], dtype="str"))


def _word_scales(
    used: Mapping[str, set[str]], numbers: Mapping[str, float | None]
) -> dict[str, tuple[float, float]]:
    """The range of each column whose cells are all numbered words. `used` are its words.

    A word that no column has may be any column's top or bottom grade, which this run never got.
    """
    unused = {word for word in numbers if "/" not in word} - set().union(*used.values())
    graded = {label: cells for label, cells in used.items() if cells and cells <= numbers.keys()}
    scales = {}
    for label, cells in graded.items():
        # Columns that share a word are graded on one rubric.
        rubric = unused.union(*(others for others in graded.values() if others & cells))
        if scale := _range_of(numbers[word] for word in rubric):
            scales[label] = scale
    return scales


def _range_of(numbers: Iterable[float | None]) -> tuple[float, float] | None:
    """The lowest and highest grade. None for one grade alone, or for shares of 0 to 1."""
    grades = {number for number in numbers if number is not None}
    if len(grades) < 2 or 0 <= min(grades) < max(grades) <= 1:
        return None
    return min(grades), max(grades)


def _word_key(word: str) -> str:
    """PARTLY_RELEVANT and "Partly relevant" are one grade."""
    return " ".join(word[:_PREVIEW_CHARACTERS].casefold().replace("_", " ").split())
