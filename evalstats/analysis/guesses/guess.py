"""An assumption together with what the comparison would be without it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.scores import RowScores, rows_by_metric
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric

Realign = Callable[[], Alignment | None]
"""Makes an alternative, once there is a verdict to check. None if it plainly changes nothing."""

Concerning = Literal["any change", "firm change", "new loss"]
"""What makes a guess matter: any other verdict; a gain or loss that comes or goes; or a row that
the alternative adds being worse."""


@dataclass(frozen=True)
class Guess:
    """An assumption, how to try its alternative, and what would make it matter."""

    assumption: Assumption
    alternative: Realign | None
    """None when it cannot be tried on these runs as they were read."""
    concerning: Concerning = "firm change"
    otherwise: Literal["same", "assumed", "unlisted"] = "same"
    """What becomes of the assumption when it does not matter, or has no verdict to change."""
    jointly: Mapping[str, list[str]] = field(default_factory=dict)
    """A second alternative: settings, each a list of metrics, that reverse like guesses too."""

    @property
    def if_harmless(self) -> Assumption | None:
        """The assumption to list if it changes no verdict; None to leave it out."""
        if self.otherwise == "unlisted":
            return None
        assumed = self.otherwise == "assumed"
        return replace(self.assumption, status="assumed") if assumed else self.assumption


def under_answer(alignment: Alignment, answer: Answer, metrics: Collection[str]) -> Realign:
    """A function that realigns these metrics as if the user had given this answer."""
    return partial(alignment.under, answer.choices, metrics)


def ignore_answer(label: str, column: str) -> Answer:
    """The answer that adds a column to `Settings.ignored`."""
    return Answer(label, ("--ignore", column), {"ignored": [column]})


def decided_metrics(alignment: Alignment) -> Iterator[tuple[list[Metric], Sequence[RowScores]]]:
    """Yield each deciding metric of the files: its `Metric` in each run, and its rows."""
    by_metric = rows_by_metric(row for row in alignment.rows if row.computed is None)
    for name, rows in by_metric.items():
        if all(name in run.metrics for run in alignment.runs):
            yield [run.metrics[name] for run in alignment.runs], rows
