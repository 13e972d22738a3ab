"""Which raters are people, going by the form of their names and by the names beside them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evalstats.model.vocabulary.columns import words

PERSON_WORDS = {"annotator", "human", "person", "people", "rater", "reviewer", "expert"} | {
    *("reference", "labeler", "labeller", "coder", "worker"),
}
JUDGE_WORDS = {"judge", "grader", "llm", "model", "auto", "ai"}
MODEL_FAMILIES = {"gpt", "claude", "gemini", "llama"}

_VERSIONED = re.compile(r"\d\.\d|\db\b|\d[a-z]?[-_ :][a-z]{3}|\w/\w")
"""What models' names have and people's lack: qwen2.5, mistral-7b, o3-mini, cohere/command."""
_ACCOUNT = re.compile(r"\d+|[A-Z\d]{8,}|[\da-f-]{8,}|\S+@\S+\.\w+")
_PERSONAL = re.compile(r"[^\W\d_]+([ .'’-]+[^\W\d_]+){0,3}\.?")
_SLUG = re.compile(r"[a-z]+(-[a-z]+)+")


class Picked(NamedTuple):
    """The names that are taken to be of a kind, and those, taken or not, that are in doubt."""

    taken: list[str]
    unsure: list[str]


def guess_people(raters: Sequence[str], header: str = "") -> Picked:
    """`header` stands above the names in a long table: under "annotator", people are expected."""
    expected = bool(stems(header) & PERSON_WORDS) and not stems(header) & JUDGE_WORDS
    kinds = {name: _kind(name) for name in raters}
    personal = [name for name, kind in kinds.items() if kind == "personal"]
    guess = Picked([], [])
    for name, kind in kinds.items():
        if kind in ("person", "model"):
            person, sure = kind == "person", True
        elif kind == "namesake":  # Claude may be either, and Claude Roy is written like Ann Lee.
            full = len(words(name)) > 1 and _style(name) in map(_style, personal)
            person, sure = expected and full, not (expected or personal)
        elif not expected:
            person, sure = False, kind != "personal" or "model" not in kinds.values()
        elif kind == "personal":
            person = sure = not _SLUG.fullmatch(name)
        else:  # R1 and R2 are seats at a table, where a lone phi-4 is a version.
            series = [other for other in raters if _unnumbered(other) == _unnumbered(name)]
            person = len(series) > 1 or not re.search(r"\d", name) or bool(_ACCOUNT.fullmatch(name))
            sure = person and not personal
        if person:
            guess.taken.append(name)
        if not sure:
            guess.unsure.append(name)
    return guess


def is_versioned(name: str) -> bool:
    """Whether a name carries a model's version or size."""
    return bool(_VERSIONED.search(name.casefold())) and not _ACCOUNT.fullmatch(name)


def stems(name: str) -> set[str]:
    """The words of a name, without their numbering."""
    return {word.rstrip("0123456789") for word in words(name)}


def _kind(name: str) -> str:
    """What a name says when it stands alone."""
    parts = stems(name)
    if "@" in name and _ACCOUNT.fullmatch(name):
        return "person"
    if parts & JUDGE_WORDS:
        return "model"
    if parts & MODEL_FAMILIES:
        return "namesake" if _PERSONAL.fullmatch(name) and not _SLUG.fullmatch(name) else "model"
    if parts & PERSON_WORDS:
        # The 1 of "annotator_1_label" is a seat, and no version.
        rest = re.sub(rf"({'|'.join(PERSON_WORDS)})[-_ ]?\d*", "", name.casefold())
        return "model" if is_versioned(rest) else "person"
    if is_versioned(name):
        return "model"
    return "personal" if _PERSONAL.fullmatch(name) else "coded"


def _style(name: str) -> tuple[str, bool]:
    return re.sub(r"\w+", "w", name), name.istitle()


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "", name)
