"""The forest plot of changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.report.exhibit import BAD, MUTED, Axis, Cell, Column, Exhibit, Line, Mark
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.stats.intervals import FEWEST_ITEMS, Interval


@dataclass(frozen=True)
class ChangeAxis:
    """One axis for rows that may differ in scale and direction, with better always on the right."""

    own_units: bool
    flipped: bool
    """Rows differ in direction, so each change is drawn as an improvement."""
    axis: Axis

    @classmethod
    def of(cls, findings: Sequence[Finding], position: int) -> Self:
        scales = {found.scale.bounds for found in findings if isinstance(found, Row)}
        directions = {found.scale.higher_is_better for found in findings}
        metrics = {found.metric for found in findings if isinstance(found, Row)}
        alike = len({found.scale.bounds for found in findings}) == 1 and (
            None not in scales or len(metrics) == 1
        )
        own_units, flipped = alike and scales != {UNIT}, len(directions) > 1
        noun, explanations = "Improvement" if flipped else "Change", []
        if own_units:
            scale = findings[0].scale
            title = (
                f"{noun} on the {scale.range} scale"
                if scale.bounds
                else f"{noun} in {metrics.pop()[:40]}"
            )
        elif scales <= {UNIT, OVERALL.bounds}:
            title = f"{noun} in percentage points"
        else:
            title = f"{noun} in points out of 100"
            explanations.append(
                "Scores that are not percentages are listed in their own units and drawn as a share"
                " of their range"
            )
            explanations[0] += (
                ", or without one of the baseline’s score." if None in scales else "."
            )
        if flipped:
            explanations.append("Where lower is better, a fall is drawn to the right.")
        axis = Axis(
            position,
            title,
            reverse=directions == {False},
            directions=("worse", "better"),
            note=" ".join(explanations),
        )
        return cls(own_units, flipped, axis)

    def mark(self, found: Finding, interval: Interval | None) -> Mark:
        factor = 1 if self.own_units else 100 / found.score_range
        factor *= found.scale.sign if self.flipped else 1
        look = words.VERDICTS[found.verdict]
        if isinstance(found, Row) and found.blocks:
            look = replace(look, colour=BAD, strong=True)
        interval = words.within(found.scale, interval) if interval else None
        return Mark(
            None if found.difference is None else factor * found.difference,
            (factor * interval.low, factor * interval.high) if interval else None,
            look.mark_colour,
            look.symbol if isinstance(found, Row) else "diamond",
            look.strong,
        )


def changes_exhibit(review: Review, *, method: bool = True) -> Exhibit:
    """Without `method`, the footnote names no test or formula."""
    shown, choice = framing.shown(review), review.display.interval
    level = words.level(review.settings.confidence)
    ranges = {
        "standard": [f"{level} interval"],
        "bootstrap": [f"{level} bootstrap"],
        "both": [f"{level} interval", "Bootstrap"],
    }
    axis = ChangeAxis.of([found for _, found in shown] or review.comparison.findings, position=4)
    legend = [
        (f"{level} interval", Mark(None, (0, 1), MUTED)),
        ("Bootstrap interval", Mark(None, (0, 1), MUTED, dotted=True)),
    ]
    rule = framing.verdict_rule(review, method=method)
    lines = [_line(review, axis, key, found) for key, found in shown]
    return Exhibit(
        framing.title(review),
        framing.subtitle(review),
        [
            framing.name_column(review),
            framing.ITEMS,
            *framing.run_columns(review),
            Column("Change"),
            *(Column(header, "left", part="interval") for header in ranges[choice]),
            Column("Verdict", "left", widest=100),
        ],
        lines,
        [
            f"{_interval_note(review, method=method)} {rule}".strip(),
            *framing.closing(review),
        ],
        replace(axis.axis, legend=legend if choice == "both" else ()),
    )


def interval_cell(found: Finding, interval: Interval | None) -> Cell:
    if interval:
        return Cell(words.change_range(found.scale, interval), MUTED)
    return words.blank(missing_interval(found))


def missing_interval(found: Finding) -> str:
    """Why a row has no interval of some kind."""
    if found.difference is None:
        return "no scores"
    if isinstance(found, Overall) and found.clusters_span_tasks:
        return "shared clusters"
    return "no variation" if found.units >= FEWEST_ITEMS else "too few items"


def _line(review: Review, axis: ChangeAxis, key: int | None, found: Finding) -> Line:
    intervals = {
        "standard": [found.interval],
        "bootstrap": [found.bootstrap],
        "both": [found.interval, found.bootstrap],
    }[review.display.interval]
    first, *others = (axis.mark(found, interval) for interval in intervals)
    name, verdict = framing.name_cell(review, found), framing.verdict_cell(review, found)
    return Line(
        [
            *framing.leading_cells(name, found),
            *(interval_cell(found, interval) for interval in intervals),
            verdict,
        ],
        [first, *(replace(mark, estimate=None, strong=False, dotted=True) for mark in others)],
        key=key,
        total=key is None,
        hint=f"{name.text}: {verdict.hint}"
        + (" Click to see its examples." if key is not None and review.has_items else ""),
    )


def _interval_note(review: Review, *, method: bool) -> str:
    findings, level = review.comparison.findings, words.level(review.settings.confidence)
    if review.display.interval == "bootstrap":
        return (
            f"Ranges are {level} {words.INTERVALS[review.settings.bootstrap]} intervals, which run"
            " narrow on few items; verdicts use the standard intervals."
        )
    used = {found.interval.method for found in findings if found.interval}
    methods = ", ".join(name for method, name in words.INTERVALS.items() if method in used)
    named = f" ({methods})" if method else ""
    return f"Lines are {level} intervals for the change{named}." if methods else ""
