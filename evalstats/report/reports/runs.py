"""The report of runs that are not compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.analysis.summary import summary_dict
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.report.document import (
    Length,
    Report,
    Section,
    Summary,
)
from evalstats.report.exhibits.run import summary_exhibit


@dataclass(frozen=True)
class RunsReport(Report):
    """Each run's own scores. Nothing is compared, so it has no headline."""

    runs: Sequence[Run]
    settings: Settings

    def summary(self, length: Length) -> Summary:
        return Summary()

    def sections(self, length: Length) -> Iterator[Section]:
        yield Section("", [summary_exhibit(run, self.settings) for run in self.runs], main=True)

    def to_dict(self) -> dict[str, Any]:
        return summary_dict(self.runs, self.settings)
