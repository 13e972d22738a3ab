"""The report of how well raters agree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evalstats.agreement.reliability import Agreement
from evalstats.model.ratings import Ratings
from evalstats.report import records
from evalstats.report.document import Length, Report, Section, Summary
from evalstats.report.exhibits import agreement
from evalstats.report.exhibits.catalogue import agreement_exhibits
from evalstats.report.reports.sections import inputs_section, questions_section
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
