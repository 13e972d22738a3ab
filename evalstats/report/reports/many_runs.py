"""The reports of a ranking, a history and an audit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from evalstats.analysis.audit import Audit
from evalstats.analysis.gate import Gate
from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.model.assumption import Assumption
from evalstats.model.criteria import Policy
from evalstats.model.notes import listed, short_name
from evalstats.model.run import Run
from evalstats.report import records
from evalstats.report.charts.plot import Chart, Plot
from evalstats.report.charts.table import Table
from evalstats.report.document import (
    Block,
    Brief,
    Examples,
    Length,
    Listing,
    Report,
    Section,
    Slides,
    Summary,
)
from evalstats.report.exhibits import (
    audit,
    brief,
    checklist,
    columns,
    history,
    ranking,
)
from evalstats.report.exhibits.launch import ranking_launch
from evalstats.report.reports.review import ReviewReport
from evalstats.report.reports.sections import (
    MOST_EXAMPLES,
    MOST_LISTED,
    UNFOLDED_EXAMPLES,
    brief_of,
    columns_section,
    inputs_section,
    notes_section,
    provenance_sections,
    untitled,
    with_checklist,
)
from evalstats.report.text import provenance, study
from evalstats.review import Review
from evalstats.workspace.workspace import Workspace

_ITEMS_ON_A_PAGE = 25
_MOST_BENCHMARKS = 60
"""A longer table is no model card, and each of its rows takes a simulation."""


@dataclass(frozen=True)
class RankingReport(Report):
    """Many runs in order. `credit` says where the data came from."""

    result: Ranking
    credit: str = ""

    def summary(self, length: Length) -> Summary:
        result = self.result
        summary = Summary(
            headline=result.headline,
            colour=study.ranking_colour(result),
            context=study.ranking_context(result),
            findings=study.ranking_findings(result),
        )
        if not (result.policy and result.policy.criteria and (gate := result.gate)):
            return summary
        return replace(
            summary,
            colour=checklist.STATUSES[gate.status].colour,
            checklist=checklist.candidates_exhibit(result, summary.context, self.credit),
        )

    def brief(self) -> Brief:
        summary = self.summary("full")
        charts = [*filter(None, [summary.checklist]), brief.ranking_chart(self.result)]
        # As a chart, a long list of candidates is shortened.
        summary = replace(summary, checklist=None)
        return brief_of(summary, charts, [study.cautions(self.result, self.credit, methods=False)])

    def sections(self, length: Length) -> Iterator[Section]:
        result = self.result
        charts: list[Chart] = [] if length == "full" else [untitled(self.main_chart())]
        tasks = [table for _, table in ranking.tasks_exhibits(result, self.credit)]
        if length == "full" and result.resource:
            charts.append(ranking.frontier_plot(result, self.credit))
        folded = []
        if ranking.is_model_card(result):
            charts.append(self.benchmark())
        else:
            charts += tasks if length == "full" else tasks[:1]
            is_offered = length != "short" and 1 < len(result.rows) <= _MOST_BENCHMARKS
            folded = [self.benchmark()] if is_offered else []
        runs = [entry.run for entry in result.listed]
        return _study_sections(self, length, result, runs, charts, folded)

    @property
    def guesses(self) -> Sequence[Assumption]:
        return columns.open_assumptions(self.result)

    def main_chart(self) -> Table:
        return ranking.ranks_exhibit(self.result, self.credit)

    def benchmark(self) -> Table:
        return ranking_launch(self.result, self.display, self.credit).benchmark

    def slides(self) -> Slides:
        launch = ranking_launch(self.result, self.display, self.credit)
        methods = [launch.method, *ranking.ranks_method(self.result)]
        return _study_slides(self.result, [*launch.charts, self.main_chart()], methods, self.credit)

    def records(self) -> list[dict[str, Any]]:
        return records.ranking_records(self.result)

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict(texts=self.texts)


@dataclass(frozen=True)
class HistoryReport(Report):
    """A series of runs. `credit` says where the data came from."""

    result: History
    credit: str = ""

    def summary(self, length: Length) -> Summary:
        result = self.result
        summary = Summary(
            headline=result.main_change,
            colour=study.history_colour(result),
            context=study.history_context(result),
            findings=study.history_findings(result),
        )
        policy = result.policy or Policy()
        return with_checklist(summary, result.gate(), policy, result.settings, self.credit)

    def brief(self) -> Brief:
        notes = [study.cautions(self.result, self.credit, methods=False)]
        return brief_of(self.summary("full"), brief.history_charts(self.result), notes)

    def sections(self, length: Length) -> Iterator[Section]:
        result, credit = self.result, self.credit
        moves = _not_empty(history.moves_exhibit(result, credit))
        if length != "full":
            broken = _not_empty(history.broken_exhibit(result, texts=False, most=MOST_LISTED))
            return _study_sections(self, length, result, result.runs, [*moves, *broken])
        rows = history.by_interest(result) if len(result.rows) > 1 else []
        tasks = [
            history.tasks_plot(result, rows[start : start + history.TASKS_AT_ONCE], credit)
            for start in range(0, len(rows), history.TASKS_AT_ONCE)
        ]
        items = _not_empty(
            history.broken_exhibit(result, texts=self.texts, most=_ITEMS_ON_A_PAGE),
            history.flaky_exhibit(result, texts=self.texts, most=_ITEMS_ON_A_PAGE),
        )
        charts: list[Chart] = [*tasks, *items]
        return _study_sections(self, length, result, result.runs, charts)

    @property
    def guesses(self) -> Sequence[Assumption]:
        return columns.open_assumptions(self.result)

    def main_chart(self) -> Plot:
        return history.main_plot(self.result, self.credit)

    def slides(self) -> Slides:
        moves = history.moves_exhibit(self.result, self.credit)
        charts: list[Chart] = [self.main_chart(), *_not_empty(moves)]
        return _study_slides(self.result, charts, history.history_method(self.result), self.credit)

    def records(self) -> list[dict[str, Any]]:
        return records.history_records(self.result)

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict(texts=self.texts)


@dataclass(frozen=True)
class AuditReport(Report):
    """The questions that many runs cast doubt on. `credit` says where the data came from."""

    result: Audit
    credit: str = ""
    usual_columns = ("task", "item", "reason", "answer")

    @classmethod
    def of(cls, result: Audit, space: Workspace) -> Self:
        """Report an audit with the display options of the workspace that it is of."""
        display = space.choices.display
        return cls(result, provenance.credit(display, synthetic=space.synthetic), display=display)

    def summary(self, length: Length) -> Summary:
        runs = self.result.panel.runs
        names = listed([short_name(run.name) for run in runs], most=4)
        credit = f". {self.credit}" if self.credit and length == "full" else ""
        return Summary(
            headline=self.result.headline,
            context=f"{len(runs):,} runs: {names}{credit}",
            findings=audit.audit_findings(self.result),
        )

    def sections(self, length: Length) -> Iterator[Section]:
        result, is_full = self.result, length == "full"
        items = result.items[: MOST_EXAMPLES if is_full else MOST_LISTED]
        table = audit.items_exhibit(result, items, texts=self.texts)
        if rest := len(result.items) - len(items):
            table = replace(table, footnotes=[f"The CSV has {rest:,} more."])
        if is_full and self.texts:
            views = [audit.item_view(result, item) for item in result.suspects[:UNFOLDED_EXAMPLES]]
            yield Section("The strongest suspects", [Examples(views)] if views else [])
        blocks: list[Block] = [Listing(table) if is_full else table]
        yield Section("Questions to read", blocks if items else [], main=True)
        told = audit.audit_findings(result)
        yield notes_section(length, [note.text for note in result.notes if note.text not in told])
        yield inputs_section(length, {run.name: run.reading.files for run in result.panel.runs})

    def main_chart(self) -> Table:
        table = audit.items_exhibit(self.result, self.result.items[:MOST_LISTED], texts=self.texts)
        return replace(table, title=self.result.headline)

    def records(self) -> list[dict[str, Any]]:
        return [item.to_dict(texts=self.texts) for item in self.result.items]

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict(texts=self.texts)


def report_of(result: Review | Ranking | History | Audit) -> Report:
    """Return the usual report of whichever result this is."""
    if isinstance(result, Review):
        return ReviewReport.of(result)
    if isinstance(result, Audit):
        return AuditReport(result)
    return RankingReport(result) if isinstance(result, Ranking) else HistoryReport(result)


def study_report(
    result: Ranking | History, space: Workspace, gate: Gate | None = None, *, texts: bool = True
) -> Report:
    """Report a ranking or a history with the display options of the workspace that it is of."""
    display = space.choices.display
    credit = provenance.credit(display, synthetic=space.synthetic)
    if isinstance(result, Ranking):
        return RankingReport(result, credit, texts=texts, gate=gate, display=display)
    return HistoryReport(result, credit, texts=texts, gate=gate, display=display)


def _not_empty(*tables: Table) -> list[Table]:
    return [table for table in tables if table.lines]


def _study_sections(
    report: Report,
    length: Length,
    result: Ranking | History,
    runs: Iterable[Run],
    charts: Sequence[Chart],
    folded: Sequence[Chart] = (),
) -> Iterator[Section]:
    """Yield the sections that a ranking and a history both have, around their charts."""
    yield columns_section(length, result, texts=report.texts)
    yield Section("", charts, main=True)
    yield Section("", folded)
    yield notes_section(length, study.caveats(result))
    files = {run.name: run.reading.files for run in runs} | provenance.criteria_files(result.policy)
    yield from provenance_sections(length, result.settings, result.rows, files, report.texts)


def _study_slides(
    result: Ranking | History, charts: Sequence[Chart], methods: Sequence[str], credit: str
) -> Slides:
    return Slides(
        title=result.headline,
        charts=charts,
        credit=credit,
        methods=methods,
        notes=study.caveats(result),
        settings=provenance.settings_line(result.settings, result.rows),
    )
