"""The pictures for an announcement, described once for the bars, the table and the slides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

LaunchKind = Literal["bars", "benchmark"]
MOST_RUNS = 8
"""More than this cannot be told apart by colour, or read across a slide."""


@dataclass(frozen=True)
class Series:
    """A run."""

    name: str
    colour: str
    featured: bool


@dataclass(frozen=True)
class ShownScore:
    """A run's score in a row, in the units of the row's axis."""

    text: str
    value: float | None
    interval: tuple[float, float] | None
    bold: bool

    @property
    def top(self) -> float:
        """Where its label stands."""
        return max(0, self.value or 0, *(self.interval or ()))


@dataclass(frozen=True)
class ValueAxis:
    """Rows share an axis only if their scores can be set side by side. It includes zero."""

    name: str
    ticks: tuple[float, ...]


@dataclass(frozen=True)
class LaunchRow:
    name: str
    items: str
    axis: ValueAxis
    entries: Sequence[ShownScore]
    total: bool = False


@dataclass(frozen=True, kw_only=True)
class Launch:
    title: str
    usual_title: str
    """The finding, which the user's own title replaces."""
    subtitle: str
    series: Sequence[Series]
    rows: Sequence[LaunchRow]
    notes: dict[LaunchKind, str]
    """The footnote of each picture."""
    warnings: str
    """What no choice can take off a picture."""
    method: str
