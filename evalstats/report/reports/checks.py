"""The reports of a check on its own: raters' agreement, and a scan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evalstats.agreement.reliability import Agreement
from evalstats.contamination import Scan
from evalstats.model.ratings import Ratings
from evalstats.report import records
from evalstats.report.document import (
    Length,
    Report,
    Section,
    Summary,
)
from evalstats.report.exhibits import (
    agreement,
    contamination,
)
from evalstats.report.exhibits.catalogue import (
    agreement_exhibits,
)
from evalstats.report.reports.sections import (
    MOST_LISTED,
    inputs_section,
    questions_section,
    untitled,
)
from evalstats.report.text.agreement import (
    agreement_findings,
    agreement_headline,
    assumption_lines,
    raters_line,
    trust_colour,
    trust_step,
)


@dataclass(frozen=True)
class AgreementReport(Report):
    """How well raters agree, and whether the judges among them can be trusted."""

    result: Agreement
    ratings: Ratings

    def summary(self, length: Length) -> Summary:
        result = self.result
        return Summary(
            headline=agreement_headline(result),
            colour=trust_colour(result),
            context=raters_line(result),
            findings=[*assumption_lines(result), *agreement_findings(result)],
            next_step=trust_step(result),
        )

    def sections(self, length: Length) -> Iterator[Section]:
        result = self.result
        first, *tables = agreement_exhibits(result).values()
        if length == "full" and result.reference:
            pairs = (result.confusion(judge.name, result.reference) for judge in result.judges)
            tables += map(agreement.confusion_exhibit, pairs)
        yield questions_section(length, result.questions)
        yield Section("", [replace(first, title="")], main=True)
        yield Section("", [*tables, agreement.coefficients_exhibit(result)])
        yield inputs_section(length, {"Ratings": self.ratings.files})

    def records(self) -> list[dict[str, Any]]:
        return records.agreement_records(self.result)

    def to_dict(self) -> dict[str, Any]:
        return records.agreement_json(self.result)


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
