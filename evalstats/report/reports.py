"""The report of each kind of result: which sentences and exhibits it has, at each length."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from evalstats.agreement.reliability import Agreement
from evalstats.analysis.audit import Audit
from evalstats.analysis.gate import FAILED, Gate
from evalstats.analysis.history import History
from evalstats.analysis.patterns import Explanation
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.summary import summary_dict
from evalstats.contamination import Scan
from evalstats.model.assumption import WITHOUT_TEXTS, Assumption
from evalstats.model.criteria import Policy
from evalstats.model.notes import listed, short_name
from evalstats.model.ratings import Ratings
from evalstats.model.run import InputFile, Run
from evalstats.model.settings import Settings
from evalstats.report import records
from evalstats.report.charts.plot import Chart, Plot
from evalstats.report.charts.table import Table
from evalstats.report.document import (
    Block,
    Brief,
    Bullets,
    Definitions,
    Examples,
    Length,
    Listing,
    Paragraph,
    Passage,
    Report,
    Section,
    Slides,
    Summary,
)
from evalstats.report.exhibits import (
    agreement,
    audit,
    brief,
    checklist,
    columns,
    contamination,
    framing,
    history,
    ranking,
)
from evalstats.report.exhibits.catalogue import (
    agreement_exhibits,
    judge_exhibits,
    main_picture,
    review_exhibits,
    suite_exhibits,
)
from evalstats.report.exhibits.details import tests_exhibit
from evalstats.report.exhibits.examples import broken_examples, has_outcome, starred_examples
from evalstats.report.exhibits.explorer import Explorer, explorer_of
from evalstats.report.exhibits.forest import method_note
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.report.exhibits.run import summary_exhibit
from evalstats.report.text import annotations, health, narrative, provenance, study, words
from evalstats.report.text.agreement import (
    agreement_findings,
    agreement_headline,
    assumption_lines,
    raters_line,
    trust_colour,
    trust_step,
)
from evalstats.report.text.impact import at_volume, impact_line
from evalstats.review import Review, advice
from evalstats.review.gate import gate as review_gate
from evalstats.workspace.workspace import Workspace

_Chart = TypeVar("_Chart", Table, Plot)

_MOST_EXAMPLES, _UNFOLDED_EXAMPLES = 500, 3
_MOST_PASSAGES = 3
_MOST_EXPLAINED, _MOST_NOTES = 5, 20
"""At standard length: a pull request's comment holds 65,536 characters."""
_MOST_LISTED = 10
"""Items in a list, short of full length."""
_ITEMS_ON_A_PAGE = 25
_MOST_BENCHMARKS = 60
"""A longer table is no model card, and each of its rows takes a simulation."""
_REVIEW_METHOD = (
    "Each row is one task and one metric. Items are paired between the runs where they can be, and"
    " an item’s repeats are averaged first. A change is the candidate minus the baseline."
)


@dataclass(frozen=True)
class ReviewReport(Report):
    """A candidate against a baseline. With `explain`, the terminal and JSON have every pattern."""

    review: Review
    explain: bool = False

    @classmethod
    def of(cls, review: Review, *, texts: bool = True, explain: bool = False) -> Self:
        """Report a review with its own display options, and its gate if it has one."""
        gate = review_gate(review) if review.has_gate else None
        return cls(review, explain, texts=texts, gate=gate, display=review.display)

    def summary(self, length: Length) -> Summary:
        review = self.review
        patterns = (
            narrative.regression_patterns(review, texts=self.texts) if length == "full" else []
        )
        summary = Summary(
            headline=narrative.headline(review),
            colour=narrative.colour(review),
            context=framing.subtitle(review),
            findings=[*narrative.findings(review, texts=self.texts), *patterns],
            details=self._summary_patterns(length),
            next_step="" if review.is_decided else advice.next_step(review),
            decision=annotations.decision_view(review),
        )
        return _with_checklist(summary, self.gate, review.policy, review.settings)

    def brief(self) -> Brief:
        review, summary = self.review, self.summary("full")
        apart = [impact_line(review), *narrative.regression_patterns(review, texts=self.texts)]
        summary = replace(
            summary, findings=[text for text in summary.findings if text not in apart]
        )
        broke = [
            Paragraph(patterns.items[0], lead=f"{patterns.heading}:")
            for patterns in self._patterns(narrative.leading_explanations(review))
        ]
        page = _brief(summary, [brief.review_chart(review)], framing.closing_notes(review))
        return replace(page, points=[*broke, *page.points], volume=at_volume(review))

    def sections(self, length: Length) -> Iterator[Section]:
        review = self.review
        exhibits = review_exhibits(review, texts=self.texts)
        changes, scores = exhibits.pop("changes"), exhibits.pop("scores", None)
        leaks = [exhibits.pop(name) for name in ("contamination", "leaks") if name in exhibits]
        exhibits["table"] = replace(exhibits["table"], title="Counts and tests")
        if not (review.display.title or review.checklist):
            changes = _untitled(changes)
        yield _columns_section(length, review.comparison, texts=self.texts)
        is_in_brief = length == "full" and review.display.interval == "standard"
        yield Section("", [] if is_in_brief else [changes], main=True)
        if length == "short":
            yield Section("", self._short_tables(exhibits, leaks))
        elif length == "standard":
            yield Section("", [*exhibits.values(), *leaks, *judge_exhibits(review).values()])
        else:
            rule = framing.verdict_rule(review)  # It stands under Methods.
            notes = [note.replace(f" {rule}", "") for note in exhibits["table"].footnotes]
            exhibits["table"] = replace(exhibits["table"], footnotes=notes)
            yield Section("", [*filter(None, [scores]), *exhibits.values()])
            yield self._starred()
            yield Section("Examples that got worse", [*self._broken()])
            yield Section("Contamination", self._contamination(leaks))
            suite = suite_exhibits(review) if review.comparison.overall else {}
            yield Section("The suite as one score", [*suite.values()])
            yield Section("Judges", [*judge_exhibits(review).values()])
        yield _notes_section(length, health.caveats(review))
        if length == "full":
            method = Paragraph(f"{_REVIEW_METHOD} {method_note(review)}")
            verdicts = Definitions({look.label: look.meaning for look in words.ROW_VERDICTS})
            yield Section("Methods", [method, verdicts])
        files = provenance.input_files(review)
        yield from _provenance(length, review.settings, review.decision.rows, files, self.texts)

    @property
    def guesses(self) -> Sequence[Assumption]:
        return columns.open_assumptions(self.review.comparison)

    def main_chart(self) -> Chart:
        return main_picture(self.review)

    @cached_property
    def explorer(self) -> Explorer:
        return explorer_of(self.review)

    def benchmark(self) -> Table:
        return review_launch(self.review).benchmark

    def slides(self) -> Slides:
        review = self.review
        launches = [] if review.is_side_by_side else [review_launch(review)]
        pictures: list[Chart] = [chart for launch in launches for chart in launch.charts]
        return Slides(
            title=(self.gate and self.gate.headline)
            or framing.title(review.with_display(title="")),
            charts=[*pictures, self.main_chart()],
            methods=[method_note(review), *(launch.method for launch in launches)],
            notes=health.caveats(review),
            settings=provenance.settings_line(review.settings, review.decision.rows),
        )

    def records(self) -> list[dict[str, Any]]:
        return records.review_records(self.review)

    def to_dict(self) -> dict[str, Any]:
        patterns = records.patterns_dict(self.review, texts=self.texts) if self.explain else {}
        return records.review_dict(self.review, self.gate, texts=self.texts) | patterns

    def _patterns(self, explanations: Iterable[Explanation]) -> list[Bullets]:
        explained = narrative.pattern_sentences(self.review, explanations, texts=self.texts)
        return [Bullets(sentences, heading) for heading, sentences in explained.items()]

    def _summary_patterns(self, length: Length) -> Sequence[Paragraph | Bullets]:
        review = self.review
        if length == "standard":
            return self._patterns(narrative.regression_explanations(review, _MOST_EXPLAINED))
        if length == "full" or not self.explain:
            return []
        if not any(row.worsened for row in review.comparison.rows):
            return [
                Paragraph("No item is known to have got worse, so there is no pattern to look for.")
            ]
        nothing = Paragraph("No pattern stands out among the items that got worse.")
        return self._patterns(review.explainer.everything()) or [nothing]

    def _short_tables(self, exhibits: Mapping[str, Table], leaks: Sequence[Table]) -> list[Table]:
        """Return the tables without footnotes, but for the scan's, which say what it missed."""
        review, check = self.review, self.review.usable_judge_check
        details = {**exhibits, "table": tests_exhibit(review)}.values()
        effects = [*leaks[1:], *([agreement.correction_exhibit(review, check)] if check else [])]
        return [*map(_without_footnotes, details), *leaks[:1], *map(_without_footnotes, effects)]

    def _starred(self) -> Section:
        if not self.texts:
            return Section("", [])
        starred, tags = starred_examples(self.review), annotations.tags_line(self.review)
        blocks: list[Block] = [Paragraph(tags)] if tags else []
        blocks += [Examples(starred)] if starred else []
        return Section(f"{'Starred' if starred else 'Tagged'} examples", blocks)

    def _broken(self) -> Iterator[Block]:
        review = self.review
        if not (count := int(has_outcome(review.items, "broken").sum())):
            return
        in_brief = narrative.leading_explanations(review)
        for explanation in review.explainer.everything():
            (patterns,) = self._patterns([explanation])
            if rest := patterns.items[1 if explanation in in_brief else 0 :]:
                yield replace(patterns, items=rest)
        starred = self.texts and any(item.starred for item in review.marks.values())
        views = broken_examples(review, _MOST_EXAMPLES) if self.texts and review.has_texts else []
        if views:
            yield Paragraph(
                f"{len(views)} of {count:,}{', besides any starred above' if starred else ''}."
                " Regressions come first: one typical of each pattern, then the largest losses."
            )
            shown = 0 if starred else _UNFOLDED_EXAMPLES
            yield Examples(views[:shown])
            if folded := views[shown:]:
                yield Examples(folded, f"List the other {len(folded)}" if shown else "List them")
        elif not self.texts:
            yield Paragraph(
                f"There are {count:,}. Their prompts and outputs are left out of this report."
            )
        elif not starred:
            yield Paragraph(f"There are {count:,}. The files hold no prompts or outputs to show.")

    def _contamination(self, tables: Sequence[Table]) -> list[Block]:
        if (scan := self.review.scan) is None:
            look = words.STATUSES["not_screened"]
            return [Paragraph(look.meaning, lead=f"{look.label}.")]
        leaked = [item for item in scan.items if item.flag == "leaked"] if self.texts else []
        label = words.FLAGS["leaked"].label
        return [*tables, *(Passage(item, label) for item in leaked[:_MOST_PASSAGES])]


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
        return _brief(summary, charts, [study.cautions(self.result, self.credit)])

    def sections(self, length: Length) -> Iterator[Section]:
        result = self.result
        charts: list[Chart] = [] if length == "full" else [_untitled(self.main_chart())]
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
        return _with_checklist(summary, result.gate(), policy, result.settings, self.credit)

    def brief(self) -> Brief:
        notes = [study.cautions(self.result, self.credit)]
        return _brief(self.summary("full"), brief.history_charts(self.result), notes)

    def sections(self, length: Length) -> Iterator[Section]:
        result, credit = self.result, self.credit
        moves = _not_empty(history.moves_exhibit(result, credit))
        if length != "full":
            broken = _not_empty(history.broken_exhibit(result, texts=False, most=_MOST_LISTED))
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
        items = result.items[: _MOST_EXAMPLES if is_full else _MOST_LISTED]
        table = audit.items_exhibit(result, items, texts=self.texts)
        if rest := len(result.items) - len(items):
            table = replace(table, footnotes=[f"The CSV has {rest:,} more."])
        if is_full and self.texts:
            views = [audit.item_view(result, item) for item in result.suspects[:_UNFOLDED_EXAMPLES]]
            yield Section("The strongest suspects", [Examples(views)] if views else [])
        blocks: list[Block] = [Listing(table) if is_full else table]
        yield Section("Questions to read", blocks if items else [], main=True)
        told = audit.audit_findings(result)
        yield _notes_section(length, [note.text for note in result.notes if note.text not in told])
        yield _inputs_section(length, {run.name: run.reading.files for run in result.panel.runs})

    def main_chart(self) -> Table:
        table = audit.items_exhibit(self.result, self.result.items[:_MOST_LISTED], texts=self.texts)
        return replace(table, title=self.result.headline)

    def records(self) -> list[dict[str, Any]]:
        return [item.to_dict(texts=self.texts) for item in self.result.items]

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict(texts=self.texts)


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
        yield _questions_section(length, result.questions)
        yield Section("", [replace(first, title="")], main=True)
        yield Section("", [*tables, agreement.coefficients_exhibit(result)])
        yield _inputs_section(length, {"Ratings": self.ratings.files})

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
        overlap = contamination.scan_exhibit(self.scan, most=_MOST_LISTED, texts=self.texts)
        flagged = contamination.flagged_exhibit(self.scan, most=_MOST_LISTED)
        reworded = contamination.rewordings_exhibit(self.scan, most=_MOST_LISTED)
        yield Section("", [_untitled(overlap)], main=True)
        yield Section("", [*filter(None, [flagged, reworded])] if self.texts else [])

    def records(self) -> list[dict[str, Any]]:
        return records.scan_records(self.scan)

    def to_dict(self) -> dict[str, Any]:
        return self.scan.to_dict()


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


def _with_checklist(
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


def _brief(summary: Summary, charts: Sequence[Chart], caveats: Iterable[str]) -> Brief:
    """Make a brief whose points are the caveats, after any findings that a checklist displaces."""
    findings = summary.findings if summary.checklist else ()
    return Brief(summary, charts, [Paragraph(text) for text in (*findings, *caveats) if text])


def _untitled(chart: _Chart) -> _Chart:
    """Drop the heading of a chart that follows the summary, which has just said it."""
    return replace(chart, title="", subtitle="")


def _without_footnotes(table: Table) -> Table:
    return replace(table, footnotes=())


def _not_empty(*tables: Table) -> list[Table]:
    return [table for table in tables if table.lines]


def _questions_section(length: Length, questions: Iterable[Assumption]) -> Section:
    """List the flags that answer open assumptions. They may quote cells, so no file has them."""
    remedies = [question.remedy for question in questions] if length == "short" else []
    return Section("Questions about the data", [Bullets(remedies)] if remedies else [], main=True)


def _columns_section(length: Length, result: columns.Result, *, texts: bool) -> Section:
    """Show what was read while anything is open, and then the questions."""
    if length != "short" or not (guesses := columns.open_assumptions(result)):
        return Section("", [])
    if not texts:
        return Section("Questions about the data", [Bullets([WITHOUT_TEXTS])], main=True)
    section = _questions_section(length, guesses)
    return replace(section, blocks=[columns.columns_exhibit(result), *section.blocks])


def _notes_section(length: Length, notes: Sequence[str]) -> Section:
    if length == "standard" and (more := len(notes) - _MOST_NOTES) > 0:
        notes = [*notes[:_MOST_NOTES], f"{more:,} more are in the HTML report."]
    return Section("Notes on the data", [Bullets(notes)] if notes else [])


def _inputs_section(length: Length, files: Mapping[str, Sequence[InputFile]]) -> Section:
    listing = Listing(provenance.inputs_exhibit(files))
    return Section("Inputs", [] if length == "short" else [listing])


def _provenance(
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
    yield _inputs_section(length, files)
    if length == "standard":
        yield Section("", [Paragraph(f"Settings: {provenance.settings_line(settings, rows)}.")])


def _study_sections(
    report: Report,
    length: Length,
    result: Ranking | History,
    runs: Iterable[Run],
    charts: Sequence[Chart],
    folded: Sequence[Chart] = (),
) -> Iterator[Section]:
    """Yield the sections that a ranking and a history both have, around their charts."""
    yield _columns_section(length, result, texts=report.texts)
    yield Section("", charts, main=True)
    yield Section("", folded)
    yield _notes_section(length, study.caveats(result))
    files = {run.name: run.reading.files for run in runs} | provenance.criteria_files(result.policy)
    yield from _provenance(length, result.settings, result.rows, files, report.texts)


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
