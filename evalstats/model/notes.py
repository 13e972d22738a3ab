"""Caveats that travel inside results."""

from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import east_asian_width

LONGEST_HEADLINE = 130
"""Characters. That is a line and a half on a laptop."""
_LONGEST_LIST = 45
_MOST_WORDS_IN_A_NAME = 3
_LONGEST_NAME = 80
"""Characters. A SHA-256 with a prefix fits."""


@dataclass(frozen=True)
class Note:
    """Something a reader should know: a stable `code` for scripts, and a sentence for people.

    It goes into reports without texts, so it quotes no cell but names and short ids.
    """

    code: str
    text: str

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "text": self.text}


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun: "1 item", "1,200 items"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: list[str], *, most: int = 3) -> str:
    """Write names as prose: "a, b and c", or "a, b, c and 4 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def short_name(name: str) -> str:
    """Cut the middle out of a long name, since long names tend to differ at their ends."""
    return name if len(name) <= 50 else f"{name[:20]}…{name[-25:]}"


def few_names(names: list[str]) -> str:
    """Write as many names as a headline has room for, and count the rest."""
    if len(text := listed(names, most=2)) <= _LONGEST_LIST:
        return text
    return short_name(names[0]) + (f" and {len(names) - 1:,} more" if names[1:] else "")


def fitting(*wordings: str) -> str:
    """Return the first wording of a headline that is short enough, or else the last."""
    return next((text for text in wordings if len(text) <= LONGEST_HEADLINE), wordings[-1])


def is_prose(value: str) -> bool:
    """Whether an id or a cell reads as a sentence, which a report without texts must not quote."""
    unspaced = sum(east_asian_width(character) == "W" for character in value)
    return len(value.split()) + unspaced / 2 > _MOST_WORDS_IN_A_NAME or len(value) > _LONGEST_NAME


def short_id(item: str) -> str:
    """Return an item's id as a report without texts may hold it."""
    return "(named by its text)" if is_prose(item) else item


def such_as(values: Iterable[str]) -> str:
    """Ids in brackets, to follow a count of them: " (a, b and c)". Never prose."""
    names = [*values]
    return "" if not names or any(map(is_prose, names[:4])) else f" ({listed(names)})"
