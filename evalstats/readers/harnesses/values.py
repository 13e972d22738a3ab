"""A harness's JSON values as scores, texts and columns to slice by."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from evalstats.model.run import KEYS, TEXTS
from evalstats.readers.harnesses.format import FieldError

INSTRUCTING = ("system", "developer")
"""The roles of messages that instruct a model and ask it nothing."""

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_RESERVED = {*KEYS, *TEXTS, "cluster", "metric", "score", "reason", "record"}
_LONGEST_LABEL = 60
_CATEGORIES = {"category", "subcategory", "subject", "topic", "domain", "type", "subset"} | {
    "language",
    "lang",
    "difficulty",
    "level",
}

QuestionKey = tuple[str, ...]
"""An item's text, then whatever else tells it from another item, the most telling first."""


def maybe_number(value: Any) -> float | None:
    """The value as a score: NaN for a null or an infinity, None for what is no number at all."""
    if value is None:
        return math.nan
    try:
        score = float(_WORDS.get(value.lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return None
    return score if math.isfinite(score) else math.nan


def number(value: Any) -> float:
    """The value as a score, with NaN for a null or an infinity."""
    if (score := maybe_number(value)) is None:
        raise FieldError(f"{str(value)[:_LONGEST_LABEL]!r} stands where a number belongs")
    return score


def pass_or_fail(value: Any) -> float:
    """A pass as 1 and a fail as 0, with NaN for a null."""
    score = number(value)
    if score not in (0, 1) and not math.isnan(score):
        raise FieldError(f"{value!r} stands where true or false belongs")
    return score


def text(value: Any) -> str:
    """Text as it is, a null as "", and anything else as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def identifier(value: Any) -> str:
    """An item's id, as text."""
    if value == "" or not isinstance(value, str | int | float):
        raise FieldError("an id is blank, or is neither text nor a number")
    return text(value)


def as_list(value: Any) -> list[Any]:
    """A list, which may be absent. Without this check, text would pass as a list of letters."""
    if value is not None and not isinstance(value, list):
        raise FieldError(f"{text(value)[:_LONGEST_LABEL]!r} stands where a list belongs")
    return value or []


def content(value: Any) -> str:
    """The words of a chat message, without its images, tool calls and hidden reasoning."""
    if not isinstance(value, list):
        return text(value)
    return paragraphs(part.get("text") if isinstance(part, dict) else part for part in value)


def conversation(messages: Any, *, instructions: bool = True) -> str:
    """A prompt, given as text or as chat messages. Roles are named when there are several."""
    if not isinstance(messages, list):
        return text(messages)
    turns = [
        (role, words)
        for role, words in map(role_and_words, messages)
        if words and (instructions or role not in INSTRUCTING)
    ]
    if len(turns) == 1:
        return turns[0][1]
    return paragraphs(f"{role}: {words}" if role else words for role, words in turns)


def role_and_words(message: Any) -> tuple[str, str]:
    """A message's role and words. A malformed one has no role, and is kept as written."""
    if isinstance(message, dict) and message.get("role"):
        return text(message["role"]), content(message.get("content"))
    return "", text(message)


def paragraphs(values: Iterable[Any]) -> str:
    """The values that are not blank, with an empty line between them."""
    return "\n\n".join(filter(None, map(text, values)))


def labels(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """The short values in an item's metadata."""
    return {
        name: value
        for name, value in (metadata or {}).items()
        if isinstance(value, str | int)
        and len(str(value)) <= _LONGEST_LABEL
        and name not in _RESERVED
        and not name.startswith("_")
    }


def categories(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an item's own fields that name a category, a language or a difficulty."""
    return labels({name: value for name, value in fields.items() if name.lower() in _CATEGORIES})


def distinct_items(questions: Iterable[QuestionKey]) -> dict[QuestionKey, dict[str, str]]:
    """Give each distinct question an `item` number and an `input` that no other has.

    An input is the question's text alone, unless another item shares it. Then it gains the
    details in which they differ, or pairing by text would take the two for repeats.
    """
    numbers = {question: n for n, question in enumerate(dict.fromkeys(questions), start=1)}
    alike = defaultdict(list)
    for question in numbers:
        alike[question[0]].append(question)
    items = {}
    for group in alike.values():
        telling = [0]
        for position in range(1, len(group[0])):
            if _distinct(group, [*telling, position]) > _distinct(group, telling):
                telling.append(position)
        for question in group:
            words = paragraphs(question[position] for position in telling)
            items[question] = {"item": str(numbers[question]), "input": words}
    return items


def _distinct(questions: list[QuestionKey], positions: list[int]) -> int:
    return len({tuple(question[position] for position in positions) for question in questions})
