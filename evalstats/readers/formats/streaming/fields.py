"""Finding the texts in a record."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from evalstats.errors import InputError
from evalstats.model.vocabulary.columns import NAMES, plain

TEXT_FIELDS = (*NAMES["input"], *NAMES["prompt"], "text", "messages")
"""The `plain` names of the fields that hold a question, best first."""

_field_key = lru_cache(maxsize=4096)(plain)  # A corpus repeats a few names millions of times.


def field_names(fields: Sequence[str]) -> tuple[str, ...]:
    if isinstance(fields, str):
        raise InputError(f"fields must be a list of names. Write [{fields!r}].")
    return tuple({_field_key(name): name for name in fields}.values())


def texts_in(value: Any) -> list[str]:
    """Every text in a value, at any depth. A chat message's role is not one."""
    if type(value) is str:
        return [value] if value and not value.isspace() else []
    texts = []
    queue = list(value.values()) if type(value) is dict and "role" not in value else [value]
    for part in queue:
        if isinstance(part, str):
            if part and not part.isspace():
                texts.append(part)
        elif isinstance(part, dict):
            queue += (
                [v for k, v in part.items() if k != "role"] if "role" in part else part.values()
            )
        elif isinstance(part, list | tuple):
            queue += part
    return texts


def values_named(record: Any, name: str) -> list[Any]:
    """The values of a field, at the shallowest depth that has it. Dots lead into objects."""
    if isinstance(record, dict) and name in record:
        return [record[name]]
    key = _field_key(name)
    level = [record]
    while level:
        objects = [part for part in level if isinstance(part, dict)]
        if values := [v for part in objects for k, v in part.items() if _field_key(k) == key]:
            return values
        lists = [part for part in level if isinstance(part, list)]
        level = [v for part in objects for v in part.values()] + [v for part in lists for v in part]
    outer, dot, inner = name.partition(".")
    return values_named(values_named(record, outer), inner) if dot else []
