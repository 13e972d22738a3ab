"""What passed between a model and its user and tools in one attempt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from evalstats.readers.harnesses.values import text
from evalstats.readers.transcripts.messages import read_messages
from evalstats.readers.transcripts.transcript import ASSISTANT


@dataclass(frozen=True)
class Exchange:
    """An attempt's messages, counted."""

    transcript: str
    """The messages as JSON, or "" when they are no more than a prompt and a reply."""
    turns: int
    """The assistant's."""
    tool_calls: int
    last_words: str
    fault: str
    """What is wrong with the first malformed message, if there is one."""

    @classmethod
    def of(cls, sent: Sequence[Any], following: Sequence[Any]) -> Self:
        """Only what follows the prompt is counted, since few-shot replies are not the model's."""
        messages = [*sent, *following]
        prompt, reply = read_messages(sent), read_messages(following)
        faults = read_messages(messages).faults if prompt.faults or reply.faults else []
        turns = len(reply.by(ASSISTANT))
        is_dialogue = len(prompt.turns) > 1 or turns > 1 or reply.tool_calls > 0 or faults
        return cls(
            transcript=text(messages) if is_dialogue else "",
            turns=turns,
            tool_calls=reply.tool_calls,
            last_words=["", *reply.said(ASSISTANT)][-1],
            fault=faults[0] if faults else "",
        )
