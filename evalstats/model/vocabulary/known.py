"""Validation of the task, metric and column names that a user typed."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from evalstats.errors import InputError
from evalstats.model.notes import listed


def require_known(names: Iterable[str], known: Collection[str], noun: str, where: str = "") -> None:
    """Refuse a name that matches nothing, since ignoring it would silently change the answer."""
    for name in names:
        if name not in known:
            raise InputError(f"There is no {noun} “{name}”{where}. {choices_near(name, known)}")


def choices_near(name: str, known: Collection[str]) -> str:
    """The "Choose from …" sentence of an error: the closest known names, or else any."""
    close = get_close_matches(name, known, n=5) or sorted(known)
    return f"Choose from {listed(close, most=8)}."
