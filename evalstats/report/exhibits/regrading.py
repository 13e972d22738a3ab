"""The verdicts with corrected grades, beside those as scored."""

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.model.notes import counted
from evalstats.report.exhibit import MUTED, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.text import marks, words
from evalstats.review import Review


def regrading_exhibit(review: Review) -> Exhibit | None:
    """The rows that have a correction or whose verdict one changes, and the overall row."""
    if (regrading := review.regrading) is None:
        return None
    corrected = _by_key(regrading.corrected)
    lines = []
    for key, before in _by_key(regrading.as_scored).items():
        after = corrected.get(key)
        count = regrading.counts[key] if key else regrading.counts.total()
        if after and (
            count or (before.verdict, before.difference) != (after.verdict, after.difference)
        ):
            cells = [framing.name_cell(review, before), Cell(f"{count:,}", MUTED)]
            lines.append(Line([*cells, *_result(before), *_result(after)], total=key is None))
    return Exhibit(
        f"With {counted(regrading.count, 'corrected grade')}",
        framing.subtitle(review),
        [
            Column("Row", "left", widest=190),
            Column("Corrections"),
            *(
                column
                for group in ("As scored", "Corrected")
                for column in (
                    Column("Change", group=group),
                    Column("Verdict", "left", group=group),
                )
            ),
        ],
        lines,
        footnotes=[
            "A change is the candidate minus the baseline, in points for a percentage.",
            marks.grades_in_use(review),
            marks.uneven_reading(regrading),
        ],
    )


def _by_key(comparison: Comparison) -> dict[tuple[str, str] | None, Finding]:
    return {
        (found.task, found.metric) if isinstance(found, Row) else None: found
        for found in comparison.findings
    }


def _result(found: Finding) -> list[Cell]:
    return [framing.change_cell(found.scale, found.difference), words.verdict_cell(found)]
