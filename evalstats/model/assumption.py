"""A guess about the data, as a value that travels with a run or a comparison."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Doubt = Literal["assumed", "doubted"]
WITHOUT_TEXTS = "The question may quote the files. See it in the app, or without --no-texts."
"""The remedy in an output without texts."""


@dataclass(frozen=True)
class Answer:
    """One way to settle an assumption: a button in the app, and flags for the command."""

    label: str
    flags: tuple[str, ...]
    choices: Mapping[str, Any] = field(default_factory=dict)
    """What it adds to the user's choices, as JSON values by the name of a field of `Settings`,
    `ReadOptions` or the raters' `Choices`."""


@dataclass(frozen=True, kw_only=True)
class Assumption:
    """A guess about the data that neither the user nor the file's format stated."""

    code: str
    subject: str
    """The column or metric concerned."""
    status: Doubt
    """`assumed` when nothing speaks for or against it, `doubted` when the data speak against it."""
    text: str
    """What was assumed, in one sentence. It quotes no cell; the question and the answers may."""
    question: str
    answers: tuple[Answer, ...]
    """The first keeps the guess, and the others are its alternatives."""
    decisive: bool = False
    """Whether its answer could turn a loss into a gain or into noise, as a direction's can. Then
    the gate neither passes nor fails on it, and no verdict rests on it."""
    matters: bool | None = None
    """Whether an alternative changes a verdict. None until there is a verdict to change."""

    @property
    def remedy(self) -> str:
        """The question, and the flags that give each answer."""
        ways = (f"{answer.label}: {shlex.join(answer.flags)}" for answer in self.answers)
        return f"{self.question} {'; '.join(ways)}"

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        return {
            "code": self.code,
            "subject": self.subject,
            "status": self.status,
            "matters": self.matters,
            "text": self.text,
            "remedy": self.remedy if texts else WITHOUT_TEXTS,
        }
