"""Normalization of raters' and classifiers' labels, and flattening of structured outputs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

Label = int | float | str | frozenset[Any]
Path = tuple[str | int, ...]
"""The keys and list positions that lead to one field of a structured output."""

_INTEGER = re.compile(r"[+-]?\d{1,100}")
_DECIMAL = re.compile(r"[+-]?(\d{1,30}(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?")
_COLLECTIONS = (list, tuple, set, frozenset)
_NUMPY = (np.generic, np.ndarray)
_REALS = (float, Real)  # Checking for the abstract class alone is slow.
_PLAIN = (str, int, float)
_FEW_CLASSES = 20
_CLASS_SIZE = 5
"""The fewest items that each of many classes has on average. Sums' answers recur less often."""


def canonical(rating: Any) -> Label | None:
    """Normalize a rating's case, type and Unicode form, so that equal labels compare equal.

    None for a blank.
    """
    if isinstance(rating, _NUMPY):
        rating = rating.tolist()
    if rating is None:
        return None
    if isinstance(rating, int):
        return int(rating)
    if isinstance(rating, str):
        folded = unicodedata.normalize("NFD", rating.strip()).casefold()
        return _from_text(unicodedata.normalize("NFC", folded))
    if isinstance(rating, _COLLECTIONS):
        return frozenset(label for label in map(canonical, rating) if label is not None)
    if isinstance(rating, _REALS) and math.isfinite(number := float(rating)):
        return int(number) if number.is_integer() else number
    raise ValueError(
        f"A rating must be text, a finite number or a list of those, not {rating!r}. "
        "Use None for a missing one."
    )


def are_classes(true: Sequence[Label], predicted: Sequence[Label]) -> bool:
    """Whether these are a classifier's labels, and not free answers or measurements.

    True labels must recur, and most predictions must be among them.
    """
    classes = set(true)
    few = len(classes) < len(true) and len(classes) <= max(_FEW_CLASSES, len(true) / _CLASS_SIZE)
    if not few or any(isinstance(label, float) for label in classes):
        return False
    # Where the sample has one true label, every mistake is a label outside it.
    known = sum(label in classes for label in predicted)
    return 2 * known >= len(predicted) > 0 or (len(classes) == 1 and len(set(predicted)) == 2)


def is_number(label: object) -> bool:
    """Whether a canonical label is a number."""
    return isinstance(label, int | float)


def sort_key(label: Label) -> tuple[int, Any]:
    """Numbers in order, then words, then sets."""
    if isinstance(label, frozenset):
        return 2, sorted(map(sort_key, label))
    return int(isinstance(label, str)), label


def is_structured(rating: Any) -> bool:
    """Whether the rating is an object or a list of objects."""
    if rating is None or isinstance(rating, _PLAIN):
        return False
    if isinstance(rating, list | tuple):
        return any(isinstance(part, Mapping) for part in rating)
    return isinstance(rating, Mapping)


def split_fields(ratings: Sequence[Any]) -> dict[Path, list[Any]]:
    """Flatten one item's ratings by field. A field that a rater left out is None for them."""
    if not any(map(is_structured, ratings)):
        return {(): list(ratings)}
    leaves = [dict(_leaves(rating, ())) for rating in ratings]
    paths = {path for fields in leaves for path, leaf in fields.items() if leaf is not None}
    # An empty list beside a list of objects holds no objects; it is not a field of its own.
    paths -= {path[:length] for path in paths for length in range(len(path))}
    return {path: [fields.get(path) for fields in leaves] for path in sorted(paths, key=repr)}


def field_name(path: Path) -> str:
    """A field's name, which is the same for every object of a list."""
    return ".".join(step for step in path if isinstance(step, str))


def _leaves(rating: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Every plain value in a structured rating, with the path that leads to it."""
    if isinstance(rating, Mapping):
        for key, part in rating.items():
            yield from _leaves(part, (*path, str(key)))
    elif is_structured(rating):
        for position, part in enumerate(rating):
            yield from _leaves(part, (*path, position))
    else:
        yield path, rating


def _from_text(text: str) -> Label | None:
    """The label for case-folded text: a number if it spells one, and None if it is empty."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return canonical(float(text))
    return {"": None, "true": 1, "false": 0}.get(text, text)
