"""What the commands write and print."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalstats.analysis.gate import Gate
from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.cli import terminal
from evalstats.cli.writing import take_piped, write_all
from evalstats.literal import one_line
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.agreement import correction_exhibit
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.exhibits.details import tests_exhibit
from evalstats.report.exhibits.records import patterns_dict, review_dict
from evalstats.report.export.markdown import markdown_report
from evalstats.report.export.study import StudyReport
from evalstats.report.text import health, marks, narrative, study
from evalstats.review import Review, advice
from evalstats.review.gate import gate
from evalstats.workspace.saved import save_review
from evalstats.workspace.workspace import Workspace


def deliver(
    review: Review,
    files: Mapping[str, Path | None],
    *,
    space: Workspace,
    inputs: Sequence[Path],
    as_json: bool,
    explain: bool,
    texts: bool,
) -> int:
    """Write the files, print the result, and return the exit status.

    `space` is what the review's runs were loaded into. Without `texts`, patterns quote none.
    """
    answer = gate(review) if review.policy else None
    piped, files = take_piped(files, as_json=as_json)
    if any(files.values()):
        from evalstats.report.export.catalogue import EXPORTS

        makers = {name: partial(export.make, review) for name, export in EXPORTS.items()}
        makers["save"] = partial(save_review, space)
        write_all([(path, makers[name]) for name, path in files.items()], inputs)
    with terminal.printing():
        for notice in space.notices:
            print(one_line(notice), file=sys.stderr)
        if as_json:
            found = patterns_dict(review, texts=texts) if explain else {}
            terminal.print_json(review_dict(review, answer, texts=texts) | found)
        elif piped:
            print(markdown_report(review).decode(), end="")
        else:
            _print(review, _pattern_lines(review, texts=texts) if explain else [])
        if answer:
            print(one_line(answer.text), file=sys.stderr if as_json or piped else sys.stdout)
    return answer.status.value if answer else 0


def _pattern_lines(review: Review, *, texts: bool) -> list[str]:
    if not any(row.worsened for row in review.comparison.rows):
        return ["No item is known to have got worse, so there is no pattern to look for."]
    found = narrative.pattern_sentences(review, review.explainer.everything(), texts=texts)
    return [
        line for heading, own in found.items() for line in (f"{heading}:", *(f"- {s}" for s in own))
    ] or ["No pattern stands out among the items that got worse."]


def _print(review: Review, explanation: Sequence[str]) -> None:
    exhibits = review_exhibits(review)
    exhibits.pop("scores", None)
    if decision := marks.decision_lines(review):
        terminal.print_lines(decision)
    terminal.print_title(narrative.headline(review), narrative.colour(review))
    terminal.print_lines([framing.subtitle(review)], quiet=True)
    terminal.print_lines(
        [*narrative.findings(review), *explanation, f"Next: {advice.next_step(review)}"]
    )
    if questions := review.comparison.questions:
        terminal.print_title("Questions about the data")
        terminal.print_lines(f"- {own.remedy}" for own in questions)
    terminal.print_exhibit(exhibits.pop("changes"), heading=False)
    table = exhibits.pop("table") and tests_exhibit(review)
    terminal.print_title("Items that moved, and p-values (◆ decides the row)")
    terminal.print_exhibit(table, heading=False, footnotes=False)
    if review.usable_judge_check:
        exhibits["correction"] = correction_exhibit(review, review.usable_judge_check)
    for name, exhibit in exhibits.items():
        terminal.print_title(exhibit.title)
        terminal.print_exhibit(exhibit, heading=False, footnotes=name == "contamination")
    if caveats := health.caveats(review):
        terminal.print_title("Notes on the data")
        terminal.print_lines(f"- {caveat}" for caveat in caveats)


def deliver_study(
    result: Ranking | History,
    files: Mapping[str, Path | None],
    *,
    inputs: Sequence[Path],
    as_json: bool,
    answer: Gate | None = None,
) -> None:
    """Write the files, and print the result."""
    report = StudyReport.of(result)
    if answer:
        report = replace(report, findings=[answer.reported, *report.findings])
    piped, files = take_piped(files, as_json=as_json)
    write_all([(path, getattr(report, kind)) for kind, path in files.items()], inputs)
    with terminal.printing():
        if as_json:
            terminal.print_json(result.to_dict())
        elif piped:
            print(report.markdown().decode(), end="")
        else:
            _print_study(StudyReport.of(result))
        if answer:
            print(one_line(answer.text), file=sys.stderr if as_json or piped else sys.stdout)


def _print_study(report: StudyReport) -> None:
    headline = report.result.headline
    terminal.print_title(headline, report.colour)
    terminal.print_lines([report.context], quiet=True)
    terminal.print_lines(report.findings)
    for table in report.tables:
        if table.title != headline:
            terminal.print_title(table.title)
        terminal.print_exhibit(table.pages(100)[0], heading=False)
    if questions := [own for own in report.result.assumptions if own.matters]:
        terminal.print_title("Questions about the data")
        terminal.print_lines(f"- {own.remedy}" for own in questions)
    if caveats := study.caveats(report.result):
        terminal.print_title("Notes on the data")
        terminal.print_lines(f"- {caveat}" for caveat in caveats)
