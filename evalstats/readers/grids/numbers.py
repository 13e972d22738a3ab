"""What a column holds: its profile, and its cells as scores, however they were typed.

0.85, 0,85, 85%, $1,200.50, Pass and yes are all scores.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalstats.model.vocabulary.cells import FAILS, PASSES

_DECORATION = "^'|[$€£¥]|%$|\ufe0f"
_SPACED = "[-+]?[0-9]{1,3}([ '’\xa0\u202f\u2009][0-9]{3})+([.,][0-9]+)?"
_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)"
_EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_WITH_POINT = r"[-+]?([0-9]*\.[0-9]+(e[-+]?[0-9]+)?|[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?)"
_WITH_COMMA = r"[-+]?([0-9]*,[0-9]+(e[-+]?[0-9]+)?|[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?)"
_NUMBER = re.compile(
    r"'?[-+−]?[$€£¥]?\s?[-+−]?[.,]?\d([.,\s'’]?\d)*\.?(e[-+]?\d+)?\s?[%$€£]?|-?inf(inity)?"
)

FRACTION = r"\s*(\d[\d,. ]*?)\s*(?:/|of|out of)\s*(\d[\d,. ]*?)\s*"

_SAMPLE = 200
_LONGEST_NAME = 80
FEWEST_SERIALS = 6
"""Fewer numbers than this may count upwards, or all differ, by chance."""
TOP_SCORE = 100
_NOT_A_NUMBER = (
    "is not a number or a word such as pass or fail. Correct it, leave it blank, give it a number"
    " (--score-word), name it as a word for “unscored” (--unscored-word), or choose another score"
    " column."
)
_INFINITE = "is not a finite number. Correct it, or leave it blank to mark the item unscored."
_AMBIGUOUS = (
    "could be a decimal or a number in the thousands. "
    "Choose the decimal mark, or save the numbers without thousands separators."
)
_BARE = "has no % sign, though other cells of its column do. Write them all the same way."


@dataclass(frozen=True, eq=False)
class Profile:
    """The facts about one column that the rules for its role go by, each worked out once."""

    cells: pd.Series

    @property
    def head(self) -> pd.Series:
        """The first cells, for a quick look."""
        return self.cells.head(_SAMPLE)

    @cached_property
    def filled(self) -> pd.Series:
        """The cells that are not blank."""
        filled = self.cells.array != ""
        return self.cells if filled.all() else self.cells[filled]

    @property
    def is_blank(self) -> bool:
        return self.filled.empty

    @property
    def is_full(self) -> bool:
        return len(self.filled) == len(self.cells)

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """A number for each cell, from 0, equal where the cells are."""
        return pd.factorize(self.cells)[0]

    @property
    def distinct(self) -> int:
        """How many different cells there are, a blank among them."""
        return int(self.codes.max(initial=-1)) + 1

    @property
    def is_unique(self) -> bool:
        return self.distinct == len(self.cells)

    @property
    def is_constant(self) -> bool:
        return self.distinct == 1

    @cached_property
    def score_share(self) -> float:
        """How many of the filled cells look like scores, going by a sample."""
        sample = self.filled.iloc[:: len(self.filled) // _SAMPLE + 1].tolist()
        sample = [cell for cell in sample if cell.strip().lower() not in ("", "nan")]
        return sum(map(is_score, sample)) / len(sample) if sample else 0.0

    @property
    def holds_scores(self) -> bool:
        """Whether most cells are scores, so that the others are faults and not categories."""
        return self.score_share >= 0.5

    @property
    def holds_texts(self) -> bool:
        """Whether most cells are too long to be names."""
        return bool(self.filled.head(_SAMPLE).str.len().median() > _LONGEST_NAME)

    @property
    def holds_fractions(self) -> bool:
        """Whether the cells are counts such as "412/500"."""
        return bool(self.cells.head().str.fullmatch(FRACTION).all())

    @cached_property
    def is_serial(self) -> bool:
        """Whether these are whole numbers that never recur, as ids and row numbers are."""
        numbered = len(self.cells) >= FEWEST_SERIALS and self.cells.str.fullmatch(r"\d+").all()
        if not (numbered and self.is_unique):
            return False
        numbers = self.cells.astype("float64")
        return bool(numbers.max() > TOP_SCORE or (numbers.diff().dropna() == 1).all())

    @cached_property
    def score_words(self) -> dict[str, float]:
        """The words for pass and fail that the column uses, as first spelled, with 1 or 0."""
        if self.head.str.fullmatch(_PLAIN).all():
            return {}
        cells = self.cells.drop_duplicates().head(_SAMPLE)
        spellings = {cell.strip().lower(): cell.strip() for cell in cells[::-1]}
        verdicts = (word for word in sorted(spellings) if word in PASSES | FAILS)
        return {spellings[word]: float(word in PASSES) for word in verdicts}

    def other_words(self, most: int) -> list[str] | None:
        """The distinct cells that are neither blank nor scores; None past `most` of them."""
        for cells in (self.head, self.cells):  # Free text gives itself away at once.
            spellings = cells.drop_duplicates()
            spellings = spellings[~spellings.str.fullmatch(_PLAIN)]
            others = (cell for cell in spellings if cell.strip() and not is_score(cell))
            if len(words := list(islice(others, most + 1))) > most:
                return None
        return words


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as scores."""

    values: NDArray[np.float64]
    """NaN for a blank, and for a cell that cannot be read."""
    fault: tuple[int, str] | None = None
    """The first cell that cannot be read: its index label, and the end of a sentence about it."""


def parse_numbers(cells: pd.Series, *, decimal: str | None = None, hint: str = "") -> Numbers:
    """Read a column of text. `hint` holds the decimal marks that the rest of its table uses."""
    if decimal != "," and "," not in hint and (values := _clean_numbers(cells)) is not None:
        return Numbers(values)
    codes, spellings = pd.factorize(cells)
    values, faults = _parse(pd.Series(spellings), decimal, hint)
    wrong = faults != ""
    values = np.where(wrong, np.nan, values)[codes]
    if not wrong.any():
        return Numbers(values)
    first = wrong[codes].argmax()
    shown = cells.iloc[first][:60]
    return Numbers(values, (int(cells.index[first]), f"{shown!r} {faults[codes[first]]}"))


def is_score(cell: str) -> bool:
    """Whether one cell looks like a number or a pass/fail word."""
    text = cell.strip().lower().removesuffix("\ufe0f")
    return text in PASSES or text in FAILS or _NUMBER.fullmatch(text) is not None


def decimal_marks(cells: pd.Series) -> str:
    """The decimal marks that some cell uses beyond doubt: "", ".", "," or both."""
    clear = cells[~cells.str.fullmatch(_EITHER_WAY)]
    patterns = {".": _WITH_POINT, ",": _WITH_COMMA}
    return "".join(mark for mark, form in patterns.items() if clear.str.fullmatch(form).any())


def _clean_numbers(cells: pd.Series) -> NDArray[np.float64] | None:
    text = pa.array(cells)
    try:
        numbers = pc.cast(pc.if_else(pc.equal(text, ""), None, text), pa.float64())
    except pa.ArrowInvalid:
        return None
    values = numbers.to_numpy(zero_copy_only=False)
    return None if np.isinf(values).any() else values


def _parse(
    cells: pd.Series, decimal: str | None, hint: str
) -> tuple[NDArray[np.float64], NDArray[np.object_]]:
    text = cells.str.strip().str.lower().str.replace("−", "-")
    percent = text.str.endswith("%").to_numpy() & (text != "%").to_numpy()
    bare = text.str.replace(_DECORATION, "", regex=True).str.strip()
    text = bare.mask(bare == "", text)
    # Among other letters, Y and N are no yes and no.
    letters = text.str.fullmatch("[a-z]")
    worded = ~letters | text[letters].isin(PASSES | FAILS).all()
    text = text.mask(worded & text.isin(PASSES), "1").mask(worded & text.isin(FAILS), "0")
    text = text.mask(text == "", "nan")
    text = text.mask(text.str.fullmatch(_SPACED), text.str.replace(r"[^-+0-9.,]", "", regex=True))
    text, ambiguous = _with_decimal_point(text, decimal, hint)
    # Shifting the exponent gives exactly 0.857 for 85.7%, which dividing by 100 does not.
    text = text.mask(percent, text + "e-2")
    readable = text.str.fullmatch(_PLAIN).to_numpy()
    values = pc.cast(pa.array(text.where(readable, "nan")), pa.float64())
    values = values.to_numpy(zero_copy_only=False)
    faults = np.full(len(cells), "", dtype=object)
    faults[percent.any() & ~percent & (np.abs(values) > 1)] = _BARE
    faults[np.isinf(values)] = _INFINITE
    faults[~readable] = _NOT_A_NUMBER
    faults[ambiguous] = _AMBIGUOUS
    return values, faults


def _with_decimal_point(
    text: pd.Series, decimal: str | None, hint: str
) -> tuple[pd.Series, NDArray[np.bool_]]:
    """Respell numbers with a point and no separators, and say which could be read either way."""
    marks = decimal or decimal_marks(text) or hint
    either_way = text.str.fullmatch(_EITHER_WAY)
    has_comma = text.str.contains(",", regex=False)
    comma = text.str.fullmatch(_WITH_COMMA) & (~either_way | (marks == ","))
    point = text.str.fullmatch(_WITH_POINT) & ~comma
    text = text.mask(point, text.str.replace(",", ""))
    text = text.mask(comma, text.str.replace(".", "").str.replace(",", "."))
    in_doubt = np.where(has_comma, len(marks) != 1, "," in marks) & (decimal is None)
    return text, either_way.to_numpy() & in_doubt
