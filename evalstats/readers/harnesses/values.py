"""A harness's JSON values as scores, texts and columns to slice by."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from evalstats.model.run import KEYS, TEXTS
from evalstats.readers.harnesses.recognition import FieldError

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


def passed(value: Any) -> float:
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


def listing(value: Any) -> list[Any]:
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
        for role, words in map(spoken, messages)
        if words and (instructions or role not in INSTRUCTING)
    ]
    if len(turns) == 1:
        return turns[0][1]
    return paragraphs(f"{role}: {words}" if role else words for role, words in turns)


def spoken(message: Any) -> tuple[str, str]:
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
