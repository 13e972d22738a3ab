"""Errors that a choice by the file's owner would put right."""

import difflib
from collections.abc import Iterable, Sequence

from evalstats.errors import InputError
from evalstats.model.notes import listed


class UnclearTableError(InputError):
    """Choosing columns in `ReadOptions` would fix this. It carries what the choice needs."""

    def __init__(
        self,
        message: str,
        headers: Sequence[str] = (),
        preview: Sequence[Sequence[str]] = (),
        words: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.headers = tuple(headers)
        self.preview = tuple(tuple(row) for row in preview)
        """The first few rows, with a cell for each header."""
        self.words = tuple(words)
        """Grades in words, which need a number each."""


class NoScoresError(UnclearTableError):
    """Nothing in the file looks like results. Beside files that do, it is only left out."""


def suggestion(unknown: str, names: Iterable[str]) -> str:
    """A sentence that offers the names closest to a mistyped one, or else the first few."""
    names = list(dict.fromkeys(names))
    folded = {name.casefold(): name for name in names}
    close = [folded[name] for name in difflib.get_close_matches(unknown.casefold(), folded, n=5)]
    close = close or [name for name in names if unknown.casefold() in name.casefold()]
    quoted = listed([repr(name) for name in close or names], most=8)
    return f"Close matches: {quoted}." if close else f"Choose from {quoted}."
