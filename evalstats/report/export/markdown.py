"""A review as Markdown."""

from collections.abc import Iterator

from evalstats.literal import markdown
from evalstats.report.charts.table import Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import judge_exhibits, review_exhibits
from evalstats.report.text import marks, narrative, provenance
from evalstats.review import Review, advice

_MOST_LINES, _MOST_EXPLAINED = 60, 5
"""A pull request's comment holds 65,536 characters."""


def markdown_report(review: Review) -> bytes:
    """A comment for a pull request. It quotes no prompt or output."""
    exhibits = review_exhibits(review, texts=False)
    details = [
        exhibits[name]
        for name in (
            "table",
            "regrading",
            "classes",
            "confusion",
            "resources",
            "contamination",
            "leaks",
        )
        if name in exhibits
    ]
    explanations = narrative.regression_explanations(review, _MOST_EXPLAINED)
    blocks = [
        *_decision(review),
        f"## {markdown(narrative.headline(review))}",
        *(f"**{markdown(line)}**" for line in narrative.gate_line(review)),
        markdown(framing.subtitle(review)),
        "\n".join(f"- {markdown(finding)}" for finding in narrative.findings(review)),
        *(
            "\n".join([f"**{markdown(heading)}**\n", *(f"- {markdown(line)}" for line in lines)])
            for heading, lines in narrative.pattern_sentences(
                review, explanations, texts=False
            ).items()
        ),
        f"**Next:** {markdown(advice.next_step(review))}",
        *markdown_exhibit(exhibits["changes"]),
        "<details><summary>Details and settings</summary>",
        *(
            block
            for exhibit in [
                *details,
                *judge_exhibits(review).values(),
                provenance.inputs_exhibit(provenance.input_files(review)),
            ]
            for block in (
                f"### {markdown('Counts and tests' if exhibit is details[0] else exhibit.title)}",
                *markdown_exhibit(exhibit),
            )
        ),
        f"Settings: {markdown(provenance.settings_line(review.settings, review.decision.rows))}.",
        "</details>",
    ]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="backslashreplace")


def _decision(review: Review) -> Iterator[str]:
    if view := marks.decision_view(review):
        yield f"## {markdown(view.heading)}"
        yield from map(markdown, [view.byline, *view.note.splitlines()])
        yield f"**{markdown(view.warning)}**" if view.warning else ""


def markdown_exhibit(exhibit: Table) -> Iterator[str]:
    lines = [
        line
        for n, line in enumerate(exhibit.lines)
        if n < _MOST_LINES or line.total or line.regression
    ]
    table = [
        [markdown(column.header) for column in exhibit.columns],
        [":--" if column.align == "left" else "--:" for column in exhibit.columns],
        *(
            [
                (
                    f"**{markdown(cell.text)}**"
                    if cell.bold and cell.text.strip()
                    else markdown(cell.text)
                )
                for cell in line.cells
            ]
            for line in lines
        ),
    ]
    if lines:
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in table)
    if rest := len(exhibit.lines) - len(lines):
        yield f"{rest:,} more lines, none of them a confirmed regression, are in the HTML report."
    yield " ".join(markdown(text) for text in exhibit.footnotes or [exhibit.subtitle])
