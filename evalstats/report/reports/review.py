"""The report of a candidate against a baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from evalstats.analysis.patterns import Explanation
from evalstats.model.assumption import Assumption
from evalstats.report import exhibits, records
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.table import Table
from evalstats.report.document import (
    Block,
    Brief,
    Bullets,
    Definitions,
    Examples,
    Length,
    Paragraph,
    Passage,
    Report,
    Section,
    Slides,
    Summary,
)
from evalstats.report.exhibits import (
    columns,
    framing,
)
from evalstats.report.exhibits.catalogue import (
    judge_exhibits,
    main_picture,
    review_exhibits,
    suite_exhibits,
)
from evalstats.report.exhibits.details import tests_exhibit
from evalstats.report.exhibits.forest import method_note
from evalstats.report.reports.sections import (
    MOST_EXAMPLES,
    UNFOLDED_EXAMPLES,
    brief_of,
    columns_section,
    notes_section,
    provenance_sections,
    untitled,
    with_checklist,
)
from evalstats.report.text import annotations, health, narrative, provenance, words
from evalstats.report.text.impact import at_volume, impact_line
from evalstats.review import Review, advice
from evalstats.review.gate import gate as review_gate

if TYPE_CHECKING:
    from evalstats.report.exhibits.explorer import Explorer


_MOST_PASSAGES = 3
_MOST_EXPLAINED = 5
"""At standard length, which must fit a pull request's comment."""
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
        return with_checklist(summary, self.gate, review.policy, review.settings)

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
        page = brief_of(
            summary,
            [exhibits.brief.review_chart(review)],
            framing.closing_notes(review, methods=False),
        )
        return replace(page, points=[*broke, *page.points], volume=at_volume(review))

    def sections(self, length: Length) -> Iterator[Section]:
        review = self.review
        tables = review_exhibits(review, texts=self.texts, scores=length == "full")
        changes, scores = tables.pop("changes"), tables.pop("scores", None)
        leaks = [tables.pop(name) for name in ("contamination", "leaks") if name in tables]
        tables["table"] = replace(tables["table"], title="Counts and tests")
        if not (review.display.title or review.checklist):
            changes = untitled(changes)
        yield columns_section(length, review.comparison, texts=self.texts)
        is_in_brief = length == "full" and review.display.interval == "standard"
        yield Section("", [] if is_in_brief else [changes], main=True)
        if length == "short":
            yield Section("", self._short_tables(tables, leaks))
        elif length == "standard":
            yield Section("", [*tables.values(), *leaks, *judge_exhibits(review).values()])
        else:
            rule = framing.verdict_rule(review)  # It stands under Methods.
            notes = [note.replace(f" {rule}", "") for note in tables["table"].footnotes]
            tables["table"] = replace(tables["table"], footnotes=notes)
            yield Section("", [*filter(None, [scores]), *tables.values()])
            yield self._starred()
            yield Section("Examples that got worse", [*self._broken()])
            yield Section("Contamination", self._contamination(leaks))
            suite = suite_exhibits(review) if review.comparison.overall else {}
            yield Section("The suite as one score", [*suite.values()])
            yield Section("Judges", [*judge_exhibits(review).values()])
        yield notes_section(length, health.caveats(review))
        if length == "full":
            method = Paragraph(f"{_REVIEW_METHOD} {method_note(review)}")
            verdicts = Definitions({look.label: look.meaning for look in words.ROW_VERDICTS})
            yield Section("Methods", [method, verdicts])
        files = provenance.input_files(review)
        yield from provenance_sections(
            length, review.settings, review.decision.rows, files, self.texts
        )

    @property
    def guesses(self) -> Sequence[Assumption]:
        return columns.open_assumptions(self.review.comparison)

    def main_chart(self) -> Chart:
        return main_picture(self.review)

    @cached_property
    def explorer(self) -> "Explorer":
        return exhibits.explorer.explorer_of(self.review)

    def benchmark(self) -> Table:
        return exhibits.launch.review_launch(self.review).benchmark

    def slides(self) -> Slides:
        review = self.review
        launches = [] if review.is_side_by_side else [exhibits.launch.review_launch(review)]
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

    def _short_tables(self, tables: Mapping[str, Table], leaks: Sequence[Table]) -> list[Table]:
        """Return the tables without footnotes, but for the scan's, which say what it missed."""
        review, check = self.review, self.review.usable_judge_check
        details = {**tables, "table": tests_exhibit(review)}.values()
        effects = [
            *leaks[1:],
            *([exhibits.agreement.correction_exhibit(review, check)] if check else []),
        ]
        return [*map(_without_footnotes, details), *leaks[:1], *map(_without_footnotes, effects)]

    def _starred(self) -> Section:
        if not self.texts:
            return Section("", [])
        starred, tags = (
            exhibits.examples.starred_examples(self.review),
            annotations.tags_line(self.review),
        )
        blocks: list[Block] = [Paragraph(tags)] if tags else []
        blocks += [Examples(starred)] if starred else []
        return Section(f"{'Starred' if starred else 'Tagged'} examples", blocks)

    def _broken(self) -> Iterator[Block]:
        review = self.review
        if not (count := int(exhibits.examples.has_outcome(review.items, "broken").sum())):
            return
        in_brief = narrative.leading_explanations(review)
        for explanation in review.explainer.everything():
            (patterns,) = self._patterns([explanation])
            if rest := patterns.items[1 if explanation in in_brief else 0 :]:
                yield replace(patterns, items=rest)
        starred = self.texts and any(item.starred for item in review.marks.values())
        views = (
            exhibits.examples.broken_examples(review, MOST_EXAMPLES)
            if self.texts and review.has_texts
            else []
        )
        if views:
            yield Paragraph(
                f"{len(views)} of {count:,}{', besides any starred above' if starred else ''}."
                " Regressions come first: one typical of each pattern, then the largest losses."
            )
            shown = 0 if starred else UNFOLDED_EXAMPLES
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


def _without_footnotes(table: Table) -> Table:
    return replace(table, footnotes=())
