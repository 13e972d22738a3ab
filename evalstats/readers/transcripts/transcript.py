"""A conversation as turns, whichever tool wrote it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from evalstats.model.metric import Metric
from evalstats.model.notes import Note, counted
from evalstats.model.run import Run

ASSISTANT, USER, SYSTEM = "assistant", "user", "system"
COUNTS = tuple(
    Metric(name=name, unit=unit, resource=True, unbounded=True, higher_is_better=False)
    for name, unit in (("turns", "turns"), ("tool_calls", "calls"))
)
"""The assistant's. They are resources of a run in which some attempt went beyond one reply."""


@dataclass
class Step:
    """A part of a turn. A `result` is one that answers no known call; `other` is an image, say."""

    kind: Literal["words", "reasoning", "call", "result", "other", "malformed"]
    value: Any
    """Words, a call's arguments or a result, as the file has them."""
    name: str = ""
    """The tool, the type of other content, or what is malformed."""
    call_id: str = ""
    failed: bool = False
    result: "Step | None" = None


@dataclass
class Turn:
    """What one speaker said and called before anyone answered, with the calls' results."""

    speaker: str
    steps: list[Step]

    @property
    def words(self) -> str:
        return "\n\n".join(step.value for step in self.steps if step.kind == "words")

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "call"]


@dataclass
class Transcript:
    """The opening instructions are no turn, so runs with different ones can be lined up."""

    instructions: str = ""
    turns: list[Turn] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Each names a message and says what is wrong with it. Its text stays among the turns."""

    def by(self, speaker: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.speaker == speaker]

    def said(self, speaker: str) -> Iterator[str]:
        """A speaker's words, turn by turn."""
        return filter(None, (turn.words for turn in self.by(speaker)))

    @property
    def tool_calls(self) -> int:
        """The assistant's. A simulated user may have tools too."""
        return sum(len(turn.calls) for turn in self.by(ASSISTANT))


def malformed_note(file: str, run: Run, faults: Mapping[int, str]) -> list[Note]:
    """One note for a run's malformed conversations, given the first fault in each record's."""
    if not faults:
        return []
    record = run.records.loc[first := min(faults)]
    place = f"item {record['item']}"
    if len(run.tasks) > 1:
        place += f" of {record['task']}"
    if pd.notna(repeat := record.get("repeat")):
        place += f", repeat {repeat}"
    text = (
        f"{file}: {counted(len(faults), 'conversation is', 'conversations are')} malformed. In "
        f"{place}, {faults[first]}. Scores are unaffected, and the text is shown as written."
    )
    return [Note("malformed_turn", text)]
