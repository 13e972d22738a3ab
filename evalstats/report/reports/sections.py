"""The parts that several kinds of report have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from evalstats.analysis.gate import FAILED, Gate
from evalstats.model.assumption import WITHOUT_TEXTS, Assumption
from evalstats.model.criteria import Policy
from evalstats.model.run import InputFile
from evalstats.model.settings import Settings
from evalstats.report.charts.plot import Chart, Plot
from evalstats.report.charts.table import Table
from evalstats.report.document import (
    Brief,
    Bullets,
    Definitions,
    Length,
    Listing,
    Paragraph,
    Section,
    Summary,
)
from evalstats.report.exhibits import (
    checklist,
    columns,
)
from evalstats.report.text import provenance

_Chart = TypeVar("_Chart", Table, Plot)

MOST_EXAMPLES, UNFOLDED_EXAMPLES = 500, 3
MOST_LISTED = 10
"""Items in a list, short of full length."""
_MOST_NOTES = 20
"""At standard length: a pull request's comment holds 65,536 characters."""


def with_checklist(
    summary: Summary, gate: Gate | None, policy: Policy, settings: Settings, credit: str = ""
) -> Summary:
    """Lead with the gate's checklist, and with its answer if the team has release criteria."""
    if gate is None or not gate.checklist:
        removed = checklist.removed_line(policy)
        return replace(summary, findings=[*filter(None, [removed]), *summary.findings])
    table = checklist.checklist_exhibit(gate, policy, settings.confidence, summary.context, credit)
    if gate.headline is None:
        return replace(summary, checklist=table)
    return replace(
        summary,
        headline=gate.headline,
        colour=checklist.STATUSES[FAILED if gate.has_run_fault else gate.status].colour,
        verdict=f"Criteria met: {checklist.count_met(gate.checklist)}. {summary.headline}.",
        checklist=table,
    )


def brief_of(summary: Summary, charts: Sequence[Chart], caveats: Iterable[str]) -> Brief:
    """Make a brief whose points are the caveats, after any findings that a checklist displaces."""
    findings = summary.findings if summary.checklist else ()
    return Brief(summary, charts, [Paragraph(text) for text in (*findings, *caveats) if text])


def untitled(chart: _Chart) -> _Chart:
    """Drop the heading of a chart that follows the summary, which has just said it."""
    return replace(chart, title="", subtitle="")


def questions_section(length: Length, questions: Iterable[Assumption]) -> Section:
    """List the flags that answer open assumptions. They may quote cells, so no file has them."""
    remedies = [question.remedy for question in questions] if length == "short" else []
    return Section("Questions about the data", [Bullets(remedies)] if remedies else [], main=True)


def columns_section(length: Length, result: columns.Result, *, texts: bool) -> Section:
    """Show what was read while anything is open, and then the questions."""
    if length != "short" or not (guesses := columns.open_assumptions(result)):
        return Section("", [])
    if not texts:
        return Section("Questions about the data", [Bullets([WITHOUT_TEXTS])], main=True)
    section = questions_section(length, guesses)
    return replace(section, blocks=[columns.columns_exhibit(result), *section.blocks])


def notes_section(length: Length, notes: Sequence[str]) -> Section:
    if length == "standard" and (more := len(notes) - _MOST_NOTES) > 0:
        notes = [*notes[:_MOST_NOTES], f"{more:,} more are in the HTML report."]
    return Section("Notes on the data", [Bullets(notes)] if notes else [])


def inputs_section(length: Length, files: Mapping[str, Sequence[InputFile]]) -> Section:
    listing = Listing(provenance.inputs_exhibit(files))
    return Section("Inputs", [] if length == "short" else [listing])


def provenance_sections(
    length: Length,
    settings: Settings,
    rows: Sequence[provenance.ScaledRow],
    files: Mapping[str, Sequence[InputFile]],
    texts: bool,
) -> Iterator[Section]:
    """Yield the settings and the inputs, from which the result can be reproduced."""
    if length == "full":
        described = provenance.described_settings(settings, rows, quotes=texts)
        yield Section("Settings", [Definitions(described)])
    yield inputs_section(length, files)
    if length == "standard":
        yield Section("", [Paragraph(f"Settings: {provenance.settings_line(settings, rows)}.")])
