"""The sample-size curve: the smallest change that so many items can confirm."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from evalstats.analysis.power import Plan
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.report.exhibit import GOOD, GREY, INK, MUTED, Exhibit
from evalstats.report.exhibits.sample_size import method_note
from evalstats.report.render.drawing import GRID, Drawing, Point, Stroke, Text
from evalstats.report.render.layout import Canvas, lay_out, round_ticks
from evalstats.report.render.typeset import text_width, wrap

_HEIGHT = 250


def curve(plan: Plan, change: float, canvas: Canvas, title: str, subtitle: str) -> Drawing:
    """`change` is the one that the user cares about, in the plan's units."""
    drawing = lay_out(Exhibit(title, subtitle, [], []), canvas)
    needed = plan.needed(change)
    counts = np.geomspace(min(plan.items, needed) / 2, max(plan.items, needed) * 4, 120).tolist()
    factor = 100 if plan.scale.bounds == UNIT else 1
    tallest = min(1.6 * max(change, plan.detectable() or 4 * change), plan.scale.span or math.inf)
    ticks = round_ticks(0, factor * tallest, 5)
    left, right = canvas.margin + 50, drawing.width - canvas.margin - 20
    top = drawing.height - canvas.margin + 22

    def x(count: float) -> float:
        return left + (right - left) * math.log(count / counts[0]) / math.log(
            counts[-1] / counts[0]
        )

    def y(size: float) -> float:
        return top + _HEIGHT * (1 - factor * size / ticks[-1])

    unit = ", in points" if plan.scale.span in (1, 100) else ""
    drawing.texts.append(
        Text(canvas.margin, top - 22, f"Smallest change it reliably confirms{unit}", 12, MUTED)
    )
    for tick in ticks:
        drawing.strokes.append(Stroke((left, right), (y(tick / factor),) * 2, GRID, 1))
        drawing.texts.append(
            Text(left - 10, y(tick / factor), f"{tick:,g}", 12, MUTED, anchor="end")
        )
    for count in _round_counts(counts[0], counts[-1]):
        drawing.strokes.append(Stroke((x(count),) * 2, (top, y(0) + 4), GRID, 1))
        drawing.texts.append(Text(x(count), y(0) + 15, f"{count:,}", 12, MUTED, anchor="middle"))
    items = "Items, if every task grows alike" if plan.scale is OVERALL else "Items"
    drawing.texts.append(Text((left + right) / 2, y(0) + 34, items, 12, MUTED, anchor="middle"))

    lines = [(1, GOOD, 3, "As it is run now"), (2, GREY, 1.5, "With twice the repeats")]
    for number, (repeats, colour, width, label) in enumerate(lines[: 1 + bool(plan.repeatable)]):
        sizes = [(count, plan.detectable(count, repeats=repeats)) for count in counts]
        _trace(
            drawing,
            [(x(n), y(size)) for n, size in sizes if size and size <= tallest],
            colour,
            width,
        )
        if plan.repeatable:
            start = right - 340 + 160 * number
            drawing.strokes.append(Stroke((start, start + 24), (top - 22,) * 2, colour, width))
            drawing.texts.append(Text(start + 30, top - 22, label, 12, MUTED))
    _landmarks(drawing, plan, needed, x, y)

    footnote = wrap(method_note(plan), drawing.width - 2 * canvas.margin, 12)
    for number, line in enumerate(footnote):
        drawing.texts.append(Text(canvas.margin, y(0) + 60 + 15 * number, line, 12, MUTED))
    drawing.height = math.ceil(y(0) + 50 + 15 * len(footnote) + canvas.margin)
    return drawing


def _trace(drawing: Drawing, points: list[tuple[float, float]], colour: str, width: float) -> None:
    drawing.strokes += [
        Stroke((a[0], b[0]), (a[1], b[1]), colour, width) for a, b in pairwise(points)
    ]


def _landmarks(
    drawing: Drawing,
    plan: Plan,
    needed: int,
    x: Callable[[float], float],
    y: Callable[[float], float],
) -> None:
    """Mark the sizes now and needed. The curve falls, so labels go above and to the right."""
    ceiling = math.inf
    for count, label in sorted({needed: "Needed", plan.items: "Now"}.items(), reverse=True):
        if size := plan.detectable(count):
            ceiling = min(y(size) - 14, ceiling - 16)
            text = f"{label}: {count:,} items, {plan.scale.amount(size)}"
            drawing.points.append(
                Point(x(count), y(size), "circle" if label == "Now" else "circle-open", INK, 10)
            )
            start = min(
                x(count) + 8, drawing.width - drawing.margin - text_width(text, 13, bold=True)
            )
            drawing.texts.append(
                Text(start, ceiling - (x(count) + 8 - start) / 4, text, 13, INK, bold=True)
            )


def _round_counts(low: float, high: float) -> list[int]:
    factors = (1, 2, 5) if high / low < 1_000 else (1,)
    counts = (
        factor * 10**power for power in range(math.ceil(math.log10(high)) + 1) for factor in factors
    )
    return [count for count in counts if low <= count <= high]
