"""The second chart specification: x–y panels of lines, bands, markers and bars.

All positions are in data coordinates. `plot_layout` turns them into pixels, and `figures` into a
plotly figure that people can restyle.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstats.report.charts.palette import INK
from evalstats.report.charts.table import Mark, Span, Symbol, Table


@dataclass(frozen=True)
class PlotAxis:
    """A numeric axis, or one of `categories`, which stand at 0, 1, 2 and so on."""

    title: str = ""
    ticks: Sequence[float] = ()
    """The axis runs from the first to the last. By default, round values that span the data."""
    factor: float = 1
    """What a value is multiplied by in a tick's label: 100 shows a share as a percentage."""
    prefix: str = ""
    suffix: str = ""
    from_zero: bool = False
    logarithmic: bool = False
    reverse: bool = False
    categories: Sequence[str] = ()
    short_categories: Sequence[str] = ()
    """What a picture writes for each category."""


@dataclass(frozen=True)
class Marker:
    """One point, with its intervals and its label."""

    x: float
    y: float | None
    """None breaks its series' line."""
    size: float = 0
    """In pixels; 0 for a point that only a line passes through."""
    colour: str = INK
    symbol: Symbol = "circle"
    x_interval: Span | None = None
    y_interval: Span | None = None
    label: str = ""
    strong: bool = False
    """Whether it is drawn over the others, and its label is bold and placed first."""
    key: int | None = None
    """What a click on it chooses."""
    hint: str = ""


@dataclass(frozen=True)
class Series:
    """Markers, and the line through them if it has a `width`."""

    name: str
    markers: Sequence[Marker]
    width: float = 0
    colour: str = INK
    dotted: bool = False
    band: bool = False
    """Whether the markers' y intervals are joined into a band."""


@dataclass(frozen=True)
class Segment:
    """A straight line that annotates the data. Without `ys`, it spans the panel's height."""

    xs: Span
    ys: Span | None
    colour: str
    width: float
    dotted: bool = False
    marker: Marker | None = None


@dataclass(frozen=True)
class Bar:
    """One bar from zero, with its interval."""

    series: str
    value: float | None
    interval: Span | None
    label: str
    decimals: int
    """How many the label gives of the value."""
    colour: str
    featured: bool


@dataclass(frozen=True)
class BarGroup:
    """Bars that stand together over one name. Every group of a plot has the same series."""

    name: str
    bars: Sequence[Bar]
    total: bool = False


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One pair of axes. With bars, the groups are its categories."""

    y: PlotAxis
    x: PlotAxis = PlotAxis()
    series: Sequence[Series] = ()
    segments: Sequence[Segment] = ()
    groups: Sequence[BarGroup] = ()
    title: str = ""
    note: str = ""


@dataclass(frozen=True)
class Plot:
    """Titled panels, so many `across`. Panels of bars flow side by side as the width allows."""

    title: str
    subtitle: str
    panels: Sequence[Panel]
    footnotes: Sequence[str] = ()
    legend: Sequence[tuple[str, Mark]] = ()
    across: int = 1
    warnings: str = ""
    """A last footnote, which stands out."""

    @property
    def has_bars(self) -> bool:
        return any(panel.groups for panel in self.panels)

    @property
    def notes(self) -> list[str]:
        """The footnotes that are not blank."""
        return [*filter(None, self.footnotes)]


Chart = Table | Plot
