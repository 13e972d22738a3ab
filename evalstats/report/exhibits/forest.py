"""A review's forest plots: of the changes, of each run's own score, and of win rates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from evalstats.analysis.findings import Finding, Overall, Row, Side
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.model.notes import short_name
from evalstats.report.charts.palette import BAD, GREY, INK, MUTED
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Symbol, Table
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.stats.intervals import FEWEST_ITEMS, Interval

SIGN_TEST = Column("p-value (sign test)")


@dataclass(frozen=True)
class ChangeAxis:
    """One axis for rows that may differ in scale and direction, with better always on the right."""

    own_units: bool
    flipped: bool
    """Rows differ in direction, so each change is drawn as an improvement."""
    axis: Axis

    @classmethod
    def of(cls, findings: Sequence[Finding], position: int) -> Self:
        scales = {finding.scale.bounds for finding in findings if isinstance(finding, Row)}
        directions = {finding.scale.higher_is_better for finding in findings}
        metrics = {finding.metric for finding in findings if isinstance(finding, Row)}
        alike = len({finding.scale.bounds for finding in findings}) == 1 and (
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
            whole = "range, or else of the baseline’s score" if None in scales else "range"
            explanations.append(f"Other scales are drawn as a share of their {whole}.")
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

    def mark(self, finding: Finding, interval: Interval | None) -> Mark:
        factor = 1 if self.own_units else 100 / finding.score_range
        factor *= finding.scale.sign if self.flipped else 1
        look = words.VERDICTS[finding.verdict]
        if isinstance(finding, Row) and finding.blocks:
            look = replace(look, label="Must-pass failed", colour=BAD, strong=True)
        interval = words.clip_change(finding.scale, interval) if interval else None
        return Mark(
            None if finding.difference is None else factor * finding.difference,
            words.span(interval, factor),
            look.mark_colour,
            look.symbol if isinstance(finding, Row) else "diamond",
            look.strong,
            series=look.label,
        )


def changes_exhibit(review: Review, *, method: bool = True) -> Table:
    """Plot each row's change and interval. Without `method`, no test or formula is named."""
    shown, choice = framing.shown_findings(review), review.display.interval
    level = words.level(review.settings.confidence)
    ranges = {
        "standard": [f"{level} interval"],
        "bootstrap": [f"{level} bootstrap"],
        "both": [f"{level} interval", "Bootstrap"],
    }
    axis = ChangeAxis.of(
        [finding for _, finding in shown] or review.comparison.findings, position=4
    )
    legend = [
        (f"{level} interval", Mark(None, (0, 1), MUTED)),
        ("Bootstrap interval", Mark(None, (0, 1), MUTED, dotted=True)),
    ]
    lines = [_change_line(review, axis, key, finding) for key, finding in shown]
    return Table(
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
            method_note(review, method=method),
            *framing.closing_notes(review),
        ],
        replace(axis.axis, legend=legend if choice == "both" else ()),
    )


def interval_cell(finding: Finding, interval: Interval | None) -> Cell:
    """Write an interval for a row's change, or the reason that there is none."""
    if interval:
        return Cell(words.change_range(finding.scale, interval), MUTED)
    return words.blank(missing_interval(finding))


def missing_interval(finding: Finding) -> str:
    """Say why a row has no interval."""
    if finding.difference is None:
        return "no scores"
    if finding.is_summary:
        return "no count"
    if isinstance(finding, Overall) and finding.clusters_span_tasks:
        return "shared clusters"
    return "no variation" if finding.units >= FEWEST_ITEMS else "too few items"


def _change_line(review: Review, axis: ChangeAxis, key: int | None, finding: Finding) -> Line:
    intervals = [] if review.display.interval == "bootstrap" else [finding.interval]
    intervals += [] if review.display.interval == "standard" else [finding.bootstrap]
    first, *others = (axis.mark(finding, interval) for interval in intervals)
    name, verdict = framing.name_cell(review, finding), framing.verdict_cell(review, finding)
    return Line(
        [
            *framing.leading_cells(name, finding),
            *(interval_cell(finding, interval) for interval in intervals),
            verdict,
        ],
        [first, *(replace(mark, estimate=None, strong=False, dotted=True) for mark in others)],
        key=key,
        total=key is None,
        regression=words.is_regression(finding),
        hint=f"{name.text}: {verdict.hint}"
        + (" Click to see its examples." if key is not None and review.has_items else ""),
    )


def method_note(review: Review, *, method: bool = True) -> str:
    """Say what the main forest plot's lines are, and how its verdicts were reached."""
    shown = [finding for _, finding in framing.shown_findings(review)]
    rule = framing.verdict_rule(review, shown, method=method)
    return f"{_interval_note(review, method=method)} {rule}".strip()


def _interval_note(review: Review, *, method: bool) -> str:
    findings, level = review.comparison.findings, words.level(review.settings.confidence)
    if review.is_side_by_side:
        return (
            f"The win rate leaves out ties; lines are {level} Wilson intervals. Both presentation"
            " orders of an item count as one item."
        )
    if review.display.interval == "bootstrap":
        return (
            f"Ranges are {level} {words.INTERVALS[review.settings.bootstrap]} intervals, which run"
            " narrow on few items; verdicts use the standard intervals."
        )
    used = {finding.interval.method for finding in findings if finding.interval}
    methods = ", ".join(name for method, name in words.INTERVALS.items() if method in used)
    named = f" ({methods})" if method else ""
    return f"Lines are {level} intervals for the change{named}." if methods else ""


_RUNS: tuple[tuple[str, Symbol], ...] = ((GREY, "circle-open"), (INK, "circle"))


def scores_exhibit(review: Review) -> Table:
    """Plot each run's own score in each row, with its Wilson and bootstrap intervals."""
    rows = [(key, row) for key, row in framing.shown_findings(review) if isinstance(row, Row)]
    level = words.level(review.settings.confidence)
    own_units, axis, explanation = _scores_axis([row for _, row in rows] or review.comparison.rows)
    legend = [
        *(
            (name, Mark(0, None, colour, symbol))
            for (colour, symbol), name in zip(_RUNS, review.run_names, strict=True)
        ),
        ("Wilson interval", Mark(None, (0, 1), MUTED)),
        ("Bootstrap interval", Mark(None, (0, 1), MUTED, dotted=True)),
    ]
    return Table(
        _scores_title(review),
        framing.subtitle(review),
        [
            framing.name_column(review),
            Column("Run", "left"),
            framing.ITEMS,
            Column("Score"),
            Column("Wilson", "left", group=f"Likely range ({level} interval)", part="interval"),
            Column("Bootstrap", "left", group=f"Likely range ({level} interval)", part="interval"),
        ],
        [line for key, row in rows for line in _score_lines(review, key, row, own_units=own_units)],
        [
            "Two ranges can overlap although the change is real, so judge a change by its own"
            f" interval. {explanation}".strip(),
            *framing.closing_notes(review),
        ],
        Axis(3, axis.title, axis.limits, axis.suffix, legend=legend),
    )


def _scores_title(review: Review) -> str:
    rows, (baseline, candidate) = review.comparison.rows, map(short_name, review.run_names)
    if (
        len(rows) == 1
        and (row := rows[0]).baseline.mean is not None
        and row.candidate.mean is not None
    ):
        return (
            f"{candidate} scores {row.scale.score(row.candidate.mean)} and {baseline}"
            f" {row.scale.score(row.baseline.mean)}"
        )
    ahead, behind = sum(row.gain > 0 for row in rows), sum(row.gain < 0 for row in rows)
    return (
        f"Scores side by side: {candidate} is ahead in {ahead:,} of {len(rows):,} rows and behind"
        f" in {behind:,}"
    )


def _scores_axis(rows: Sequence[Row]) -> tuple[bool, Axis, str]:
    """Return whether scores are drawn in their own units, their axis, and a footnote on it."""
    scales = {row.scale.bounds for row in rows}
    if scales == {UNIT}:
        return False, Axis(0, "Score", (0, 100), "%"), ""
    if len(scales) == 1 and (bounds := rows[0].scale.bounds):
        return True, Axis(0, f"Score on the {rows[0].scale.range} scale", bounds), ""
    if scales == {None} and len({row.metric for row in rows}) == 1:
        sides = [side for row in rows for side in (row.baseline, row.candidate)]
        ends = [
            end
            for side in sides
            for end in (side.mean or 0, *(_rescaled_ends(side.bootstrap, 0, 1) or ()))
        ]
        return True, Axis(0, rows[0].metric[:40], (min(0, *ends), max(0, *ends))), ""
    explanation = "Scores are drawn as a share of their range" + (
        "; those without a range are only listed." if None in scales else "."
    )
    return False, Axis(0, "Score as a share of its range", (0, 100), "%"), explanation


def _score_lines(review: Review, key: int | None, row: Row, *, own_units: bool) -> Iterator[Line]:
    name = framing.name_cell(review, row)
    for index, (side, run, (colour, symbol)) in enumerate(
        zip((row.baseline, row.candidate), review.run_names, _RUNS, strict=True)
    ):
        units = side.units
        marks = _score_marks(row, side, colour, symbol, own_units=own_units)
        no_wilson = "no scores" if side.mean is None else "pass/fail only"
        no_bootstrap = "no variation" if units >= FEWEST_ITEMS else "too few items"
        if row.is_summary and not side.items:
            no_wilson = no_bootstrap = "no count"
        yield Line(
            [
                Cell("") if index else name,
                Cell(run, MUTED),
                words.items_cell(side.items, known=bool(side.items) or not row.is_summary),
                framing.score_cell(row, side.mean),
                _range_cell(row, side.wilson, no_wilson),
                _range_cell(row, side.bootstrap, no_bootstrap),
            ],
            [replace(mark, series=run) for mark in marks],
            key=key,
            continues=bool(index),
            hint=f"{name.text}: click to see its examples.",
        )


def _score_marks(
    row: Row, side: Side, colour: str, symbol: Symbol, *, own_units: bool
) -> list[Mark]:
    if side.mean is None or not (own_units or row.scale.bounds):
        return []
    low, high = (0, 100) if own_units or not row.scale.bounds else row.scale.bounds
    factor = 100 / (high - low)
    estimate = factor * (side.mean - low)
    bootstrap = _rescaled_ends(side.bootstrap, low, factor)
    if side.wilson is None:
        return [Mark(estimate, bootstrap, colour, symbol, dotted=True)]
    return [
        Mark(estimate, _rescaled_ends(side.wilson, low, factor), colour, symbol),
        Mark(None, bootstrap, colour, dotted=True),
    ]


def _rescaled_ends(
    interval: Interval | None, origin: float, factor: float
) -> tuple[float, float] | None:
    if interval is None:
        return None
    return factor * (interval.low - origin), factor * (interval.high - origin)


def _range_cell(row: Row, interval: Interval | None, reason: str) -> Cell:
    return Cell(words.score_range(row.scale, interval), MUTED) if interval else words.blank(reason)


def preferences_exhibit(review: Review) -> Table:
    """Plot the candidate's win rate in each row of side-by-side judgements."""
    level = words.level(review.settings.confidence)
    return Table(
        framing.title(review),
        framing.subtitle(review),
        [
            framing.name_column(review),
            *(
                Column(header, group=short_name(review.run_names[1]), part="scores")
                for header in ("Wins", "Ties", "Losses")
            ),
            Column("Win rate"),
            Column(f"{level} interval", "left", part="interval"),
            SIGN_TEST,
            Column("Verdict", "left", widest=100),
        ],
        [
            _preference_line(review, key, row)
            for key, row in framing.shown_findings(review)
            if isinstance(row, Row)
        ],
        [
            method_note(review),
            *framing.closing_notes(review),
        ],
        Axis(
            4,
            "The candidate’s win rate; 50% is even",
            (0, 100),
            "%",
            directions=("baseline preferred", "candidate preferred"),
            even=50,
        ),
    )


def _preference_line(review: Review, key: int | None, row: Row) -> Line:
    wins, losses, rate, look = (
        row.improved or 0,
        row.worsened or 0,
        row.win_rate,
        words.VERDICTS[row.verdict],
    )
    name = framing.name_cell(review, row)
    cells = [name, *(Cell(f"{count:,}") for count in (wins, row.items - wins - losses, losses))]
    marks = []
    if rate is None or row.sign_p is None:
        cells += [words.blank("all ties" if row.items else "not judged")] * 3
    else:
        cells += [
            Cell(words.percent(rate.estimate), bold=name.bold),
            Cell(words.score_range(row.scale, rate), MUTED),
            Cell(words.pvalue(row.sign_p)),
        ]
        marks = [look.mark(rate, 100)]
    return Line(
        [*cells, framing.verdict_cell(review, row)],
        marks,
        key=key,
        regression=words.is_regression(row),
        hint=f"{name.text}: click to see its examples.",
    )
