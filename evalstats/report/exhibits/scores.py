"""The second forest plot: each run's own score, with its Wilson and bootstrap intervals."""

from collections.abc import Iterator, Sequence

from evalstats.analysis.findings import Row, Side
from evalstats.analysis.scale import UNIT
from evalstats.report.exhibit import (
    GREY,
    INK,
    MUTED,
    Axis,
    Cell,
    Column,
    Exhibit,
    Line,
    Mark,
    Symbol,
)
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review
from evalstats.stats.intervals import FEWEST_ITEMS, Interval

_RUNS: tuple[tuple[str, Symbol], ...] = ((GREY, "circle-open"), (INK, "circle"))


def scores_exhibit(review: Review) -> Exhibit:
    rows = [(key, row) for key, row in framing.shown(review) if isinstance(row, Row)]
    level = words.level(review.settings.confidence)
    own_units, axis, explanation = _axis([row for _, row in rows] or review.comparison.rows)
    legend = [
        *(
            (name, Mark(0, None, colour, symbol))
            for (colour, symbol), name in zip(_RUNS, review.run_names, strict=True)
        ),
        ("Wilson interval", Mark(None, (0, 1), MUTED)),
        ("Bootstrap interval", Mark(None, (0, 1), MUTED, dotted=True)),
    ]
    return Exhibit(
        _title(review),
        framing.subtitle(review),
        [
            framing.name_column(review),
            Column("Run", "left"),
            framing.ITEMS,
            Column("Score"),
            Column("Wilson", "left", group=f"Likely range ({level} interval)", part="interval"),
            Column("Bootstrap", "left", group=f"Likely range ({level} interval)", part="interval"),
        ],
        [line for key, row in rows for line in _lines(review, key, row, own_units=own_units)],
        [
            "Each range shows how well these items pin down one run’s own score. Two ranges can"
            " overlap although the change is real, so judge a change by its own interval."
            f" {explanation}".strip(),
            *framing.closing(review),
        ],
        Axis(3, axis.title, axis.limits, axis.suffix, legend=legend),
    )


def _title(review: Review) -> str:
    rows, (baseline, candidate) = review.comparison.rows, map(words.shortened, review.run_names)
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


def _axis(rows: Sequence[Row]) -> tuple[bool, Axis, str]:
    """Whether scores are drawn in their own units, the axis, and what a reader must be told."""
    scales = {row.scale.bounds for row in rows}
    if scales == {UNIT}:
        return False, Axis(0, "Score", (0, 100), "%"), ""
    if len(scales) == 1 and (bounds := rows[0].scale.bounds):
        return True, Axis(0, f"Score on the {rows[0].scale.range} scale", bounds), ""
    if scales == {None} and len({row.metric for row in rows}) == 1:
        sides = [side for row in rows for side in (row.baseline, row.candidate)]
        ends = [
            end for side in sides for end in (side.mean or 0, *(_ends(side.bootstrap, 0, 1) or ()))
        ]
        return True, Axis(0, rows[0].metric[:40], (min(0, *ends), max(0, *ends))), ""
    explanation = "Scores are drawn as a share of their range" + (
        "; those without a range are only listed." if None in scales else "."
    )
    return False, Axis(0, "Score as a share of its range", (0, 100), "%"), explanation


def _lines(review: Review, key: int | None, row: Row, *, own_units: bool) -> Iterator[Line]:
    name = framing.name_cell(review, row)
    for index, (side, run, (colour, symbol)) in enumerate(
        zip((row.baseline, row.candidate), review.run_names, _RUNS, strict=True)
    ):
        units = side.units
        no_wilson = "no scores" if side.mean is None else "pass/fail only"
        yield Line(
            [
                Cell("") if index else name,
                Cell(run, MUTED),
                Cell(f"{side.items:,}", MUTED),
                framing.score_cell(row, side.mean),
                _range_cell(row, side.wilson, no_wilson),
                _range_cell(
                    row,
                    side.bootstrap,
                    "no variation" if units >= FEWEST_ITEMS else "too few items",
                ),
            ],
            _marks(row, side, colour, symbol, own_units=own_units),
            key=key,
            continues=bool(index),
            hint=f"{name.text}: click to see its examples.",
        )


def _marks(row: Row, side: Side, colour: str, symbol: Symbol, *, own_units: bool) -> list[Mark]:
    if side.mean is None or not (own_units or row.scale.bounds):
        return []
    low, high = (0, 100) if own_units or not row.scale.bounds else row.scale.bounds
    factor = 100 / (high - low)
    estimate = factor * (side.mean - low)
    bootstrap = _ends(side.bootstrap, low, factor)
    if side.wilson is None:
        return [Mark(estimate, bootstrap, colour, symbol, dotted=True)]
    return [
        Mark(estimate, _ends(side.wilson, low, factor), colour, symbol),
        Mark(None, bootstrap, colour, dotted=True),
    ]


def _ends(interval: Interval | None, origin: float, factor: float) -> tuple[float, float] | None:
    if interval is None:
        return None
    return factor * (interval.low - origin), factor * (interval.high - origin)


def _range_cell(row: Row, interval: Interval | None, reason: str) -> Cell:
    return Cell(words.score_range(row.scale, interval), MUTED) if interval else words.blank(reason)
