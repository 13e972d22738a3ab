"""The decision that a person recorded, and the evidence that it was made on.

The names of these fields are keys in users' saved reviews. Add one with a default, and rename none.
"""

import datetime
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from evalstats.analysis.checklist import Outcome
from evalstats.analysis.scale import Scale
from evalstats.errors import InputError
from evalstats.model.criteria import Policy
from evalstats.model.run import Run
from evalstats.review.annotations import Corrections

Resolution = Literal["ship", "ship_accepting", "hold"]


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What a verdict rests on, in values that are the same after saving, and in later releases."""

    runs: str
    settings: Mapping[str, Any]
    """Those that are not at their default, as JSON values."""
    grades: str
    """A digest of the corrections that count, or ""."""
    scan: int | None
    """How many of the items a scan flagged."""
    ratings: tuple[str, ...]
    """Their files' checksums."""
    criteria: Policy = field(default_factory=Policy)
    """See `bar_of`."""

    def differences(self, other: "Basis") -> list[str]:
        """The names of the fields in which two bases differ."""
        names = (column.name for column in fields(self))
        return [name for name in names if getattr(self, name) != getattr(other, name)]


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A decision as far as it has been typed."""

    ships: bool | None = None
    accepted: tuple[tuple[str, str], ...] = ()
    note: str = ""
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class CheckedCriterion:
    """A line of the checklist, as it was written."""

    name: str
    rule: str
    outcome: Outcome
    value: str = ""

    @property
    def text(self) -> str:
        """As in "Refund policy, at least 85.0%: missed (81.0%)"."""
        value = f" ({self.value})" if self.value else ""
        return f"{self.name}, {self.rule}: {self.outcome}{value}"


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A row that was shipped although it got worse, with each run's score."""

    task: str
    metric: str
    name: str
    baseline: float
    candidate: float
    scale: Scale

    @property
    def key(self) -> tuple[str, str]:
        return self.task, self.metric

    @property
    def size(self) -> float:
        """How much worse it got. A must-pass row can lose items and still not be above 0."""
        return self.scale.sign * (self.baseline - self.candidate)


@dataclass(frozen=True, kw_only=True)
class SignOff:
    """A recorded decision. It changes no verdict or gate, and the typed name proves nothing."""

    course: Resolution
    accepted: tuple[tuple[str, str], ...] = ()
    """The task and metric of each regression that is shipped knowingly."""
    note: str = ""
    name: str
    date: datetime.date
    basis: Basis
    run_names: tuple[str, str]
    headline: str
    """The answer at the time: to the checklist, if there was one."""
    checklist: tuple[CheckedCriterion, ...] = ()
    losses: tuple[Loss, ...] = ()

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("The decision has no name under it. Type yours, and record it again.")
        if (self.course == "ship_accepting") != bool(self.accepted or self.missed):
            raise InputError("The decision names no regression. Choose those that you accept.")

    @property
    def ships(self) -> bool:
        return self.course != "hold"

    @property
    def missed(self) -> list[str]:
        """The names of the missed criteria, which a decision to ship accepts."""
        names = (line.name for line in self.checklist if line.outcome == "missed")
        return [*dict.fromkeys(names)] if self.ships else []


def bar_of(policy: Policy) -> Policy:
    """What a policy asks for, without the names and marks that change no outcome."""
    criteria = tuple(replace(rule, name="", edited=False) for rule in policy.criteria)
    return Policy(policy.require, policy.strict, policy.limits, criteria)


def runs_digest(*runs: Run) -> str:
    """A checksum that changes with the runs' order, their files, and how those were read."""
    digest = hashlib.sha256()
    for run in runs:
        files = sorted(file.sha256 for file in run.reading.files)
        digest.update(json.dumps([files, run.reading.columns, run.tasks, [*run.metrics]]).encode())
        digest.update(np.nan_to_num(run.scores["score"].to_numpy("<f8"), nan=np.inf).tobytes())
    return digest.hexdigest()


def grades_digest(*sides: Corrections) -> str:
    """A checksum of each run's corrected grades and wrong questions, or "" if there are none."""
    lines = [
        json.dumps([side, key, grade.metric, grade.attempt, float(grade.right)])
        for side, corrections in enumerate(sides)
        for key, grade in corrections.grades
    ]
    lines += {json.dumps(key) for corrections in sides for key in corrections.questions}
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest() if lines else ""
