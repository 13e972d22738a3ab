"""A table of any file type, as cells of text under a header."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.run import Tally
from evalstats.model.vocabulary.columns import NAMES, plain
from evalstats.readers.grids.numbers import (
    Numbers,
    decimal_marks,
    is_score,
    parse_numbers,
    share_of_scores,
)
from evalstats.readers.unclear import UnclearTableError, suggestion

_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 200
_PLACES = 5
_NEVER_SCORES = {
    name for role in ("run", "task", "item", "input", "expected", "output") for name in NAMES[role]
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    """One table. `evalstats.readers.grids.read_grids` makes them."""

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

    def blanking(self, words: Sequence[str]) -> Self:
        """With these words as blanks, in the columns that otherwise hold scores."""
        return self.scoring(dict.fromkeys(words))

    def scoring(self, words: Mapping[str, float | None]) -> Self:
        """With these words as numbers or blanks, in the columns that then hold scores."""
        if not words:
            return self
        meant = {_folded(word): "" if n is None else f"{n:.15g}" for word, n in words.items()}
        cells = self.cells.copy(deep=False)
        for column, own in self.cells.items():
            if plain(self.headers[column]) in _NEVER_SCORES:
                continue
            codes, spellings = pd.factorize(own)
            read = pd.array([meant.get(_folded(cell), cell) for cell in spellings], dtype="str")
            rest = pd.Series(read.take(codes), index=own.index)
            if share_of_scores(rest) >= 0.5 or (rest == "").all():
                cells[column] = rest
        return replace(self, cells=cells)

    def numbers(self, column: int, *, decimal: str | None = None) -> Numbers:
        """A column read as scores."""
        return parse_numbers(self.cells[column], decimal=decimal, hint=self._decimal_marks)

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


def _folded(word: str) -> str:
    """PARTLY_RELEVANT and "Partly relevant" are one grade."""
    return " ".join(word[:_PREVIEW_CHARACTERS].casefold().replace("_", " ").split())
