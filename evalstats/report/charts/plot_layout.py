"""Grouped bars from zero, with intervals. Groups that do not fit across go on further tiers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from evalstats.report.charts.axes import Axes, tick_label
from evalstats.report.charts.drawing import GRID, PAPER, Area, Drawing, Stroke, Text
from evalstats.report.charts.plot import Launch, LaunchRow, Series, ValueAxis
from evalstats.report.charts.sheet import LEADING, sheet
from evalstats.report.charts.table import GREY, INK, MUTED
from evalstats.report.charts.table_layout import Canvas
from evalstats.report.charts.typeset import text_width, wrap

NAME_SIZE = 12
HEADROOM = 20
"""Above the axis, for the label of a bar that reaches its top."""
_LABEL_SIZES = (13, 12, 11, 10)
_GAP, _NARROWEST_GROUP, _WIDEST_BAR = 14, 76, 110
_LOWEST_PLOT = 110
_FILLED = 0.74
"""The share of a group's room that its bars take, unless their labels need more."""
_KEYED_FROM = 4
"""With so many runs, each bar has its run's letter, so that colour is not the only signal."""


@dataclass(frozen=True)
class BarPanel:
    """Neighbouring groups of bars on one axis, whose labels stand left of `left`."""

    axis: ValueAxis
    groups: Sequence[LaunchRow]
    left: float
    right: float
    label_width: float

    @property
    def pitch(self) -> float:
        return (self.right - self.left) / len(self.groups)

    @property
    def bar_width(self) -> float:
        bars = len(self.groups[0].entries)
        roomy = max(self.label_width, _FILLED * self.pitch / bars)
        return min(_WIDEST_BAR, roomy, (self.pitch - _GAP) / bars)

    @property
    def names(self) -> list[list[str]]:
        return [
            wrap(group.name, self.pitch - 6, NAME_SIZE, bold=group.total, most=5)
            for group in self.groups
        ]


Tier = Sequence[BarPanel]


def bars(launch: Launch, canvas: Canvas) -> Drawing:
    return sheet(with_row_named(launch), "bars", _body, canvas)


def with_row_named(launch: Launch) -> Launch:
    """The bars of a lone row are labelled with their runs, so the subtitle names the row."""
    if len(launch.rows) > 1:
        return launch
    return replace(launch, subtitle=f"{launch.subtitle}: {launch.rows[0].name}")


def arranged(launch: Launch, left: float, width: float) -> tuple[list[Tier], int]:
    """The fewest tiers that hold the groups evenly, and the largest size of label that fits."""
    groups = [*_groups(launch)]
    for count in range(1, len(groups) + 1):
        each = math.ceil(len(groups) / count)
        parts = [groups[start : start + each] for start in range(0, len(groups), each)]
        pitch = min((width - sum(map(_gutter, _by_axis(part)))) / len(part) for part in parts)
        fitting = [size for size in _LABEL_SIZES if _group_width(groups, size) <= pitch]
        if fitting:
            break
    size = max(fitting or _LABEL_SIZES[-1:])
    return [[*_panels(part, left, pitch, _label_width(groups, size))] for part in parts], size


def names_height(tier: Tier) -> float:
    return 10 + NAME_SIZE * LEADING * max(len(name) for panel in tier for name in panel.names)


def _groups(launch: Launch) -> Iterator[LaunchRow]:
    if len(launch.rows) > 1:
        yield from launch.rows
        return
    (row,) = launch.rows
    for series, entry in zip(launch.series, row.entries, strict=True):
        yield replace(row, name=series.name, entries=[entry], total=False)


def _by_axis(groups: Sequence[LaunchRow]) -> list[list[LaunchRow]]:
    return [[*own] for _, own in groupby(groups, lambda group: group.axis)]


def _gutter(groups: Sequence[LaunchRow]) -> float:
    return 16 + max(text_width(tick_label(tick), NAME_SIZE) for tick in groups[0].axis.ticks)


def _label_width(groups: Sequence[LaunchRow], size: float) -> float:
    return 3 + max(text_width(entry.text, size) for group in groups for entry in group.entries)


def _group_width(groups: Sequence[LaunchRow], size: float) -> float:
    return max(_NARROWEST_GROUP, len(groups[0].entries) * _label_width(groups, size) + _GAP)


def _panels(
    groups: Sequence[LaunchRow], left: float, pitch: float, label_width: float
) -> Iterator[BarPanel]:
    for own in _by_axis(groups):
        start = left + _gutter(own)
        left = start + pitch * len(own)
        yield BarPanel(own[0].axis, own, start, left, label_width)


def _body(drawing: Drawing, launch: Launch, top: float, room: float) -> float:
    tiers, size = arranged(launch, drawing.margin, drawing.width - 2 * drawing.margin)
    lone = len(launch.rows) == 1
    keyed = len(launch.series) >= _KEYED_FROM and not lone
    y = top if lone else legend(drawing, launch.series, top, keyed=keyed)
    key_height = 13 if keyed else 0
    spare = room - (y - top) - sum(HEADROOM + key_height + names_height(tier) for tier in tiers)
    height, runs = max(_LOWEST_PLOT, spare / len(tiers)), iter(launch.series)
    for tier in tiers:
        y += HEADROOM
        for panel in tier:
            box = (panel.left, y, panel.right, y + height)
            axes = Axes(drawing, box, (0, len(panel.groups)), panel.axis.ticks)
            _grid(axes)
            for place, (group, name) in enumerate(zip(panel.groups, panel.names, strict=True)):
                middle, series = axes.x(place + 0.5), [next(runs)] if lone else launch.series
                _group(axes, group, series, middle, panel.bar_width, size, keyed=keyed)
                for number, line in enumerate(name):
                    below = y + height + key_height + 6 + (number + 0.5) * NAME_SIZE * LEADING
                    drawing.texts.append(
                        Text(middle, below, line, NAME_SIZE, INK, group.total, "middle")
                    )
        y += height + key_height + names_height(tier)
    return y


def _grid(axes: Axes) -> None:
    """The rules go under the bars, and the line at zero over them."""
    drawing, (left, _, right, _) = axes.drawing, axes.box
    for tick in axes.ys:
        y = axes.y(tick)
        drawing.areas.append(Area.box(left, y - 0.5, right, y + 0.5, GRID))
        drawing.texts.append(Text(left - 8, y, tick_label(tick), NAME_SIZE, MUTED, anchor="end"))
    drawing.strokes.append(Stroke((left, right), (axes.y(0), axes.y(0)), GREY, 1))


def _group(
    axes: Axes,
    group: LaunchRow,
    series: Sequence[Series],
    middle: float,
    width: float,
    size: float,
    *,
    keyed: bool,
) -> None:
    drawing = axes.drawing
    for place, (run, entry) in enumerate(zip(series, group.entries, strict=True)):
        x, half = middle + width * (place - (len(series) - 1) / 2), width / 2 - 1
        if entry.value is not None:
            bar = Area.box(x - half, axes.y(entry.value), x + half, axes.y(0), run.colour)
            drawing.areas.append(bar)
        if entry.interval:
            low, high = map(axes.y, entry.interval)
            drawing.strokes.append(Stroke((x, x), (low, high), INK, 1))
        above, colour = axes.y(entry.top) - 0.75 * size, INK if run.featured else MUTED
        across, down = text_width(entry.text, size) / 2 + 1, size / 2
        if any(abs(axes.y(tick) - above) <= down for tick in axes.ys):  # No rule through a label.
            drawing.areas.append(
                Area.box(x - across, above - down, x + across, above + down, PAPER)
            )
        drawing.texts.append(Text(x, above, entry.text, size, colour, anchor="middle"))
        if keyed:
            drawing.texts.append(Text(x, axes.box[3] + 9, _key(place), 10, MUTED, anchor="middle"))


def legend(drawing: Drawing, series: Sequence[Series], y: float, *, keyed: bool) -> float:
    """From this height down. Returns where it ends."""
    x, right, size = drawing.margin, drawing.width - drawing.margin, NAME_SIZE + 1
    for place, run in enumerate(series):
        label = f"{_key(place)}: {run.name}" if keyed else run.name
        (label,) = wrap(label, right - drawing.margin - 16, size, most=1)
        width = 16 + text_width(label, size)
        if x + width > right and x > drawing.margin:
            x, y = drawing.margin, y + 19
        drawing.areas.append(Area.box(x, y + 2, x + 11, y + 13, run.colour))
        drawing.texts.append(Text(x + 16, y + 7.5, label, size, INK if run.featured else MUTED))
        x += width + 16
    return y + 22


def _key(place: int) -> str:
    return chr(ord("A") + place)
