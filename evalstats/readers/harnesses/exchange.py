"""What passed between a model and its user and tools in one attempt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

from evalstats.readers.harnesses.values import INSTRUCTING, listing, text


@dataclass(frozen=True)
class Exchange:
    """An attempt's messages, counted. They may be chat messages or Responses API items."""

    transcript: str
    """The messages as JSON, or "" when they are no more than a prompt and a reply."""
    turns: int
    """The assistant's, each with all that it said and called before anything answered it."""
    tool_calls: int

    @classmethod
    def of(cls, sent: Sequence[Any], following: Sequence[Any]) -> Self:
        """Only what follows the prompt is counted, since few-shot replies are not the model's."""
        turns = sum(is_own for is_own, _ in groupby(following, key=_is_assistants))
        tool_calls = sum(map(_tool_calls, following))
        prompts = [message for message in sent if message.get("role") not in INSTRUCTING]
        is_dialogue = len(prompts) > 1 or turns > 1 or tool_calls > 0
        return cls(text([*sent, *following]) if is_dialogue else "", turns, tool_calls)


def _is_call(message: dict[str, Any]) -> bool:
    """The Responses API has a type for each kind of tool, such as `function_call`."""
    return text(message.get("type")).endswith("_call")


def _is_assistants(message: dict[str, Any]) -> bool:
    is_reasoning = message.get("type") == "reasoning"
    return message.get("role") == "assistant" or is_reasoning or _is_call(message)


def _tool_calls(message: dict[str, Any]) -> int:
    if _is_call(message):
        return 1
    return len(listing(message.get("tool_calls") or message.get("toolsCalled")))
