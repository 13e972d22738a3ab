"""Cells as scores, however they were typed: 0.85, 0,85, 85%, $1,200.50, Pass or yes."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_PASS = ("pass", "passed", "true", "yes", "correct", "wahr", "vrai", "verdadero", "✓", "✔", "✅")
_FAIL = ("fail", "failed", "false", "no", "incorrect", "falsch", "faux", "falso", "✗", "✘", "❌")

_DECORATION = "^'|[$€£¥]|%$|\ufe0f"
_SPACED = "[-+]?[0-9]{1,3}([ '’\xa0\u202f\u2009][0-9]{3})+([.,][0-9]+)?"
_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity)"
_EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_WITH_POINT = r"[-+]?([0-9]*\.[0-9]+(e[-+]?[0-9]+)?|[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?)"
_WITH_COMMA = r"[-+]?([0-9]*,[0-9]+(e[-+]?[0-9]+)?|[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?)"

_FIRST_LOOK = 200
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


def share_of_scores(cells: pd.Series) -> float:
    """How much of a column looks like scores, going by a sample of its filled cells."""
    filled = cells[cells != ""]
    sample = filled.iloc[:: len(filled) // 200 + 1].tolist()
    sample = [cell for cell in sample if cell.strip().lower() not in ("", "nan")]
    return sum(map(is_score, sample)) / len(sample) if sample else 0.0


def other_words(cells: pd.Series, most: int) -> list[str] | None:
    """The distinct cells that are neither blank nor scores; None past `most` of them."""
    for some in (cells.head(_FIRST_LOOK), cells):  # Free text gives itself away at once.
        spellings = some.drop_duplicates()
        spellings = spellings[~spellings.str.fullmatch(_PLAIN)]
        found = (cell for cell in spellings if cell.strip() and not is_score(cell))
        if len(words := list(islice(found, most + 1))) > most:
            return None
    return words


def is_score(cell: str) -> bool:
    """Whether one cell looks like a number or a pass/fail word."""
    text = cell.strip().lower().removesuffix("\ufe0f")
    number = r"'?[-+−]?[$€£¥]?\s?[-+−]?[.,]?\d([.,\s'’]?\d)*\.?(e[-+]?\d+)?\s?[%$€£]?|-?inf(inity)?"
    return text in _PASS or text in _FAIL or re.fullmatch(number, text) is not None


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
    text = text.mask(text.isin(_PASS), "1").mask(text.isin(_FAIL), "0").mask(text == "", "nan")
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
