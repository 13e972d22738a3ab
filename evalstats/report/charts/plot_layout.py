"""Place a `Plot` in pixels: its panels in a grid or, if they hold bars, in tiers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from evalstats.report.charts.drawing import Anchor, Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.palette import BAND, FAINT, GREY, GRID, INK, MUTED, PAPER
from evalstats.report.charts.plot import BarGroup, Marker, Panel, Plot, PlotAxis, Segment, Series
from evalstats.report.charts.sheet import (
    BODY,
    SMALL,
    Canvas,
    Sheet,
    log_ticks,
    round_ticks,
    tick_label,
)
from evalstats.report.charts.typeset import LEADING, text_width, wrap

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

HEADROOM = 20
"""Above the axis, for the label of a bar that reaches its top."""
_LOWEST_PANEL, _LOWEST_WIDE_PANEL = 110, 130
_LOWEST_TIER = 56
_LABEL_RISES = (-12, 12, -28, 28, -44, 44, -60, 60)
"""How far below its marker a label may stand, in order of preference."""
_BAR_LABEL_SIZES = (13, 12, 11, 10)
_GROUP_GAP, _NARROWEST_GROUP, _WIDEST_BAR = 14, 76, 110
_FILLED = 0.74
"""The share of a group's room that its bars take, unless their labels need more."""
_KEYED_FROM = 4
"""With so many series, each bar has its series' letter, so that colour is not the only signal."""


def lay_out_plot(plot: Plot, canvas: Canvas) -> Drawing:
    """Draw a plot. Its panels fill the canvas's height, or exceed it if they are many."""
    sheet = Sheet(plot, canvas)
    sheet.legend(plot.legend)
    (_draw_tiers if plot.has_bars else _draw_grid)(sheet, plot)
    return sheet.finish()


@dataclass
class _Axes:
    """Maps data to pixels. Values run from the first of `xs` and `ys` at the bottom left."""

    drawing: Drawing
    box: Box
    xs: Sequence[float]
    ys: Sequence[float]
    logarithmic_x: bool = False

    def x(self, value: float) -> float:
        left, _, right, _ = self.box
        along: Callable[[float], float] = math.log10 if self.logarithmic_x else float
        first, last = along(self.xs[0]), along(self.xs[-1])
        return left + (right - left) * (along(value) - first) / (last - first)

    def y(self, value: float) -> float:
        _, top, _, bottom = self.box
        return bottom - (bottom - top) * (value - self.ys[0]) / (self.ys[-1] - self.ys[0])

    def write(self, x: float, y: float, text: str, anchor: Anchor = "middle") -> None:
        self.drawing.texts.append(Text(x, y, text, SMALL, MUTED, anchor=anchor))

    def draw_y_axis(self, axis: PlotAxis) -> None:
        """Rule and label each tick. The rules are areas, so that bars cover them."""
        left, _, right, _ = self.box
        for tick in self.ys:
            y = self.y(tick)
            self.drawing.areas.append(Area.box(left, y - 0.5, right, y + 0.5, GRID))
            self.write(left - 8, y, _tick_text(axis, tick), "end")


def _tick_text(axis: PlotAxis, tick: float) -> str:
    return axis.prefix + tick_label(axis.factor * tick) + axis.suffix


def _ticks(axis: PlotAxis, values: Sequence[float], steps: int) -> Sequence[float]:
    """Return the axis's own ticks, or else round ones around the values, in drawing order."""
    ticks = axis.ticks
    if not ticks and axis.logarithmic:
        ticks = log_ticks(min(values), max(values))
    elif not ticks:
        reach = [0, *values] if axis.from_zero else values
        low, high = min(reach), max(reach)
        ticks = round_ticks(low, high if high > low else low + (abs(low) / 10 or 1), steps)
    return ticks[::-1] if axis.reverse else ticks


def _draw_grid(sheet: Sheet, plot: Plot) -> None:
    """Draw panels of equal size, row by row, each under its title."""
    rows, width = math.ceil(len(plot.panels) / plot.across), (sheet.width + 16) / plot.across
    above, below = 30, 42 if plot.panels[0].x.title else 32
    lowest = _LOWEST_WIDE_PANEL if plot.across == 1 else _LOWEST_PANEL
    height = max(lowest, sheet.room / rows - above - below)
    for number, panel in enumerate(plot.panels):
        row, column = divmod(number, plot.across)
        left, top = sheet.left + column * width, sheet.y + row * (above + height + below)
        right, texts = left + width - 22, sheet.drawing.texts
        if panel.title:
            (title,) = wrap(panel.title, width - 110, BODY, bold=True, most=1)
            texts.append(Text(left, top + 8, title, BODY, bold=True))
            texts.append(Text(right, top + 8, panel.note, SMALL, MUTED, anchor="end"))
        else:
            texts.append(Text(left, top + 8, panel.y.title, SMALL, MUTED))
        _PanelPainter(sheet.drawing, panel, (left + 46, top + above, right, top + above + height))
    sheet.y += rows * (above + height + below)


class _PanelPainter:
    """Draws one panel's axes, series and segments, and then labels that cover none of its data."""

    def __init__(self, drawing: Drawing, panel: Panel, box: Box) -> None:
        self.drawing, self.taken = drawing, list[Box]()
        points = [
            (marker, marker.y)
            for series in panel.series
            for marker in series.markers
            if marker.y is not None
        ]
        xs = [x for marker, _ in points for x in (marker.x, *(marker.x_interval or ()))]
        ys = [end for marker, y in points for end in (y, *(marker.y_interval or ()))]
        categories = len(panel.x.categories)
        self.axes = _Axes(
            drawing,
            box,
            (-0.5, categories - 0.5) if categories else _ticks(panel.x, xs, 7),
            _ticks(panel.y, ys, 5 if box[3] - box[1] > 150 else 3),
            panel.x.logarithmic,
        )
        self.axes.draw_y_axis(panel.y)
        (self._category_axis if categories else self._numeric_axis)(panel.x)
        for series in panel.series:
            self._series(series)
        for segment in panel.segments:
            self._segment(segment)
        for segment in panel.segments:
            if segment.marker:
                self._label(segment.marker, segment.marker.colour)
        for marker, _ in sorted(points, key=lambda point: not point[0].strong):
            self._label(marker, INK)

    @property
    def _label_edge(self) -> float:
        """How far right the x axis's last label may reach: past the panel, but not the picture."""
        return min(self.axes.box[2] + 20, self.drawing.width - 2)

    def _numeric_axis(self, axis: PlotAxis) -> None:
        left, top, right, bottom = self.axes.box
        for tick in self.axes.xs:
            x, text = self.axes.x(tick), _tick_text(axis, tick)
            self.drawing.strokes.append(Stroke((x, x), (top, bottom + 4), GRID, 1))
            self.axes.write(
                min(x, self._label_edge - text_width(text, SMALL) / 2), bottom + 15, text
            )
        self.axes.write((left + right) / 2, bottom + 34, axis.title)

    def _category_axis(self, axis: PlotAxis) -> None:
        """Write as many of the categories as fit, evenly spaced from the last."""
        names = axis.short_categories or axis.categories
        labels = [wrap(name, 110, SMALL, most=1)[0] for name in names]
        left, _, _, bottom = self.axes.box
        room = max(text_width(label, SMALL) for label in labels) + 14
        every = math.ceil(room / (self.axes.x(1) - self.axes.x(0)))
        for place in range(len(labels) - 1, -1, -every):
            half, x = text_width(labels[place], SMALL) / 2, self.axes.x(place)
            self.drawing.strokes.append(Stroke((x, x), (bottom, bottom + 4), MUTED, 1))
            if x - half >= left - 46:
                self.axes.write(min(x, self._label_edge - half), bottom + 15, labels[place])

    def _series(self, series: Series) -> None:
        for is_gap, stretch in groupby(series.markers, lambda marker: marker.y is None):
            if not is_gap:
                self._stretch(series, [*stretch])
        for marker in sorted(series.markers, key=lambda marker: marker.strong):
            if marker.y is not None and marker.size:
                if not series.band:
                    self._intervals(marker)
                self._point(marker)

    def _stretch(self, series: Series, markers: Sequence[Marker]) -> None:
        """Draw the band and the line through markers that have no gap between them."""
        xs, ys = zip(*map(self._place, markers), strict=True)
        if series.band:
            ends = [marker.y_interval or (marker.y or 0,) * 2 for marker in markers]
            lows, highs = ([self.axes.y(end[side]) for end in ends] for side in (0, 1))
            self.drawing.areas.insert(0, Area((*xs, *xs[::-1]), (*lows, *highs[::-1]), BAND))
        if series.width:
            for x_ends, y_ends in zip(pairwise(xs), pairwise(ys), strict=True):
                self._obstacle(Stroke(x_ends, y_ends, series.colour, series.width, series.dotted))

    def _intervals(self, marker: Marker) -> None:
        (x, y), lines = self._place(marker), []
        if marker.y_interval:
            low, high = map(self.axes.y, marker.y_interval)
            lines.append(((x, x), (low, high)))
        if marker.x_interval:
            low, high = map(self.axes.x, marker.x_interval)
            lines.append(((low, high), (y, y)))
        for xs, ys in lines:
            if marker.strong:
                self._obstacle(Stroke(xs, ys, marker.colour, 1.5))
            else:
                self.drawing.strokes.append(Stroke(xs, ys, FAINT, 1.5))

    def _segment(self, segment: Segment) -> None:
        left, right = map(self.axes.x, segment.xs)
        first, second = map(self._inside, segment.ys or (self.axes.ys[0], self.axes.ys[-1]))
        self.drawing.strokes.append(
            Stroke((left, right), (first, second), segment.colour, segment.width, segment.dotted)
        )
        if segment.marker:
            self._point(segment.marker)

    def _inside(self, value: float) -> float:
        """Return a value's height, or the panel's edge: a fitted line may overshoot the data."""
        _, top, _, bottom = self.axes.box
        return min(bottom, max(top, self.axes.y(value)))

    def _place(self, marker: Marker) -> tuple[float, float]:
        return self.axes.x(marker.x), self._inside(marker.y or 0)

    def _point(self, marker: Marker) -> None:
        (x, y), reach = self._place(marker), marker.size / 2 + 1
        self.drawing.points.append(
            Point(x, y, marker.symbol, marker.colour, marker.size, marker.key, marker.hint)
        )
        self.taken.append((x - reach, y - reach, x + reach, y + reach))

    def _obstacle(self, stroke: Stroke) -> None:
        """Draw a line that labels keep clear of."""
        self.drawing.strokes.append(stroke)
        self.taken.append((min(stroke.xs), min(stroke.ys), max(stroke.xs), max(stroke.ys)))

    def _label(self, marker: Marker, colour: str) -> None:
        """Write a label where there is room, on a leader if that is far, or else not at all."""
        if not marker.label:
            return
        (x, y), bold, (left, top, right, bottom) = self._place(marker), marker.strong, self.axes.box
        (text,) = wrap(marker.label, 320 if bold else 240, SMALL, bold=bold, most=1)
        width = text_width(text, SMALL, bold=bold)
        for rise in _LABEL_RISES:
            for start in (x + 8, x - 8 - width):
                box = (start, y + rise - 7, start + width, y + rise + 7)
                inside = (
                    left <= box[0] and box[2] <= right + 12 and top - 14 <= box[1] <= bottom - 14
                )
                if inside and not any(_overlap(box, other) for other in self.taken):
                    self.taken.append(box)
                    self.drawing.texts.append(Text(start, y + rise, text, SMALL, colour, bold))
                    if abs(rise) > 12:
                        end = x + math.copysign(6, start - x)
                        self.drawing.strokes.append(Stroke((x, end), (y, y + rise), colour, 0.75))
                    return


def _overlap(first: Box, second: Box) -> bool:
    return all(first[n] < second[n + 2] and second[n] < first[n + 2] for n in (0, 1))


@dataclass(frozen=True)
class PlacedBars:
    """Neighbouring groups of bars on one axis, whose ticks' labels stand left of `left`."""

    axis: PlotAxis
    groups: Sequence[BarGroup]
    left: float
    right: float
    label_size: float
    label_width: float

    @property
    def pitch(self) -> float:
        """The distance from one group to the next."""
        return (self.right - self.left) / len(self.groups)

    @property
    def bar_width(self) -> float:
        bars = len(self.groups[0].bars)
        roomy = max(self.label_width, _FILLED * self.pitch / bars)
        return min(_WIDEST_BAR, roomy, (self.pitch - _GROUP_GAP) / bars)

    @property
    def names(self) -> list[list[str]]:
        """Each group's name, wrapped to its room."""
        return [
            wrap(group.name, self.pitch - 6, SMALL, bold=group.total, most=5)
            for group in self.groups
        ]


Tier = Sequence[PlacedBars]
"""The bars that stand side by side."""


def arrange_bars(plot: Plot, left: float, width: float) -> list[Tier]:
    """Share a plot's groups evenly among the fewest tiers in which their labels fit."""
    groups = [(panel, group) for panel in plot.panels for group in panel.groups]
    labels = [bar.label for _, group in groups for bar in group.bars]
    widths = {size: 3 + max(text_width(text, size) for text in labels) for size in _BAR_LABEL_SIZES}
    bars = len(groups[0][1].bars)
    for count in range(1, len(groups) + 1):
        each = math.ceil(len(groups) / count)
        tiers = [groups[start : start + each] for start in range(0, len(groups), each)]
        pitch = min(
            (width - sum(_gutter(axis) for axis, _ in _by_axis(tier))) / len(tier) for tier in tiers
        )
        fitting = [size for size in widths if bars * widths[size] + _GROUP_GAP <= pitch]
        if fitting and pitch >= _NARROWEST_GROUP:
            break
    size = max(fitting or _BAR_LABEL_SIZES[-1:])

    def place(tier: Sequence[tuple[Panel, BarGroup]]) -> Iterator[PlacedBars]:
        end = left
        for axis, members in _by_axis(tier):
            start = end + _gutter(axis)
            end = start + pitch * len(members)
            yield PlacedBars(axis, members, start, end, size, widths[size])

    return [[*place(tier)] for tier in tiers]


def names_height(tier: Tier) -> float:
    """Return the height that the groups' names take under a tier."""
    return 10 + SMALL * LEADING * max(len(name) for placed in tier for name in placed.names)


def draw_bars_legend(drawing: Drawing, plot: Plot, y: float, *, keyed: bool = False) -> float:
    """Name the series from this height down, if there are several. Return where that ends."""
    if len(bars := plot.panels[0].groups[0].bars) == 1:
        return y
    x, right = drawing.margin, drawing.width - drawing.margin
    for place, bar in enumerate(bars):
        label = f"{_letter(place)}: {bar.series}" if keyed else bar.series
        (label,) = wrap(label, right - drawing.margin - 16, BODY, most=1)
        width = 16 + text_width(label, BODY)
        if x + width > right and x > drawing.margin:
            x, y = drawing.margin, y + 19
        drawing.areas.append(Area.box(x, y + 2, x + 11, y + 13, bar.colour))
        drawing.texts.append(Text(x + 16, y + 7.5, label, BODY, INK if bar.featured else MUTED))
        x += width + 16
    return y + 22


def _by_axis(tier: Sequence[tuple[Panel, BarGroup]]) -> list[tuple[PlotAxis, list[BarGroup]]]:
    """Group a tier's neighbouring bar groups by the y axis that they share."""
    panels = groupby(tier, lambda pair: pair[0])
    return [(panel.y, [group for _, group in pairs]) for panel, pairs in panels]


def _gutter(axis: PlotAxis) -> float:
    """Return the width that a y axis's tick labels take."""
    return 16 + max(text_width(_tick_text(axis, tick), SMALL) for tick in axis.ticks)


def _letter(place: int) -> str:
    return chr(ord("A") + place)


def _draw_tiers(sheet: Sheet, plot: Plot) -> None:
    tiers, drawing = arrange_bars(plot, sheet.left, sheet.width), sheet.drawing
    keyed = len(plot.panels[0].groups[0].bars) >= _KEYED_FROM
    sheet.y = draw_bars_legend(drawing, plot, sheet.y, keyed=keyed)
    letters = 13 if keyed else 0
    spare = sheet.room - sum(HEADROOM + letters + names_height(tier) for tier in tiers)
    height = max(_LOWEST_TIER, spare / len(tiers))
    for tier in tiers:
        top, bottom = sheet.y + HEADROOM, sheet.y + HEADROOM + height
        for placed in tier:
            box = (placed.left, top, placed.right, bottom)
            axes = _Axes(drawing, box, (-0.5, len(placed.groups) - 0.5), placed.axis.ticks)
            axes.draw_y_axis(placed.axis)
            drawing.strokes.append(Stroke((placed.left, placed.right), (axes.y(0),) * 2, GREY, 1))
            for place, (group, name) in enumerate(zip(placed.groups, placed.names, strict=True)):
                _draw_group(axes, placed, group, axes.x(place), keyed=keyed)
                y = bottom + letters + 6 + len(name) * SMALL * LEADING / 2
                style = Text(axes.x(place), y, "", SMALL, INK, group.total, "middle")
                sheet.centre_lines(name, style)
        sheet.y = bottom + letters + names_height(tier)


def _draw_group(
    axes: _Axes, placed: PlacedBars, group: BarGroup, middle: float, *, keyed: bool
) -> None:
    drawing, width, size = axes.drawing, placed.bar_width, placed.label_size
    for place, bar in enumerate(group.bars):
        x, half = middle + width * (place - (len(group.bars) - 1) / 2), width / 2 - 1
        if bar.value is not None:
            drawing.areas.append(
                Area.box(x - half, axes.y(bar.value), x + half, axes.y(0), bar.colour)
            )
        if bar.interval:
            low, high = map(axes.y, bar.interval)
            drawing.strokes.append(Stroke((x, x), (low, high), INK, 1))
        y = axes.y(max(0, bar.value or 0, *(bar.interval or ()))) - 0.75 * size
        across, down = text_width(bar.label, size) / 2 + 1, size / 2
        if any(abs(axes.y(tick) - y) <= down for tick in axes.ys):  # No rule through a label.
            drawing.areas.append(Area.box(x - across, y - down, x + across, y + down, PAPER))
        colour = INK if bar.featured else MUTED
        drawing.texts.append(Text(x, y, bar.label, size, colour, anchor="middle"))
        if keyed:
            letter = Text(x, axes.box[3] + 9, _letter(place), 10, MUTED, anchor="middle")
            drawing.texts.append(letter)
