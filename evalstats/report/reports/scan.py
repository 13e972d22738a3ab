"""The report of a scan for contamination."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalstats.contamination import Scan
from evalstats.report import records
from evalstats.report.document import Length, Report, Section, Summary
from evalstats.report.exhibits import contamination
from evalstats.report.reports.sections import MOST_LISTED, untitled


@dataclass(frozen=True)
class ScanReport(Report):
    """The eval items that occur in training text."""

    scan: Scan

    def summary(self, length: Length) -> Summary:
        return Summary(
            headline=contamination.scan_headline(self.scan),
            colour=contamination.scan_look(self.scan).colour,
            context=contamination.scan_figures(self.scan),
        )

    def sections(self, length: Length) -> Iterator[Section]:
        overlap = contamination.scan_exhibit(self.scan, most=MOST_LISTED, texts=self.texts)
        flagged = contamination.flagged_exhibit(self.scan, most=MOST_LISTED)
        reworded = contamination.rewordings_exhibit(self.scan, most=MOST_LISTED)
        yield Section("", [untitled(overlap)], main=True)
        yield Section("", [*filter(None, [flagged, reworded])] if self.texts else [])

    def records(self) -> list[dict[str, Any]]:
        return records.scan_records(self.scan)

    def to_dict(self) -> dict[str, Any]:
        return self.scan.to_dict()
