"""The document that a result becomes, whatever the medium.

A `Report` says what to tell, at three lengths; a writer says how it looks. All its texts are plain,
and each writer escapes them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from evalstats.analysis.gate import Gate
from evalstats.model.assumption import Assumption
from evalstats.report.charts.palette import INK
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.table import Table
from evalstats.report.text.annotations import DecisionView
from evalstats.report.text.impact import AtVolume
from evalstats.review.choices import Display

if TYPE_CHECKING:
    from evalstats.contamination import ScannedItem
    from evalstats.report.exhibits.examples import ExampleView
    from evalstats.report.exhibits.explorer import Explorer


Length = Literal["short", "standard", "full"]
"""For a terminal or a slide; for a pull request; for the self-contained page."""


@dataclass(frozen=True)
class Paragraph:
    """Running text."""

    text: str
    lead: str = ""
    """Its first words, which stand out."""


@dataclass(frozen=True)
class Bullets:
    """A list of sentences, under an optional heading."""

    items: Sequence[str]
    heading: str = ""


@dataclass(frozen=True)
class Listing:
    """A table whose text people copy, so it is never drawn as a picture."""

    table: Table


@dataclass(frozen=True)
class Definitions:
    """Terms, each with its meaning or value."""

    terms: Mapping[str, str]


@dataclass(frozen=True)
class Examples:
    """Items with both runs' outputs. With a `fold`, they are hidden behind that label."""

    views: Sequence[ExampleView]
    fold: str = ""


@dataclass(frozen=True)
class Passage:
    """An eval item beside the training text that holds it."""

    item: ScannedItem
    label: str


Block = Paragraph | Bullets | Listing | Chart | Definitions | Examples | Passage
"""Plots, definitions, examples and passages occur only at full length."""


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, or under none where they have titles of their own."""

    heading: str
    blocks: Sequence[Block]
    main: bool = False
    """Whether it stays in view where the others are folded away."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The answer, which leads every medium."""

    headline: str = ""
    colour: str = INK
    context: str = ""
    """What was compared."""
    verdict: str = ""
    """Where the headline answers release criteria, the line beneath it: what changed."""
    checklist: Table | None = None
    """It stands between the headline and the findings."""
    findings: Sequence[str] = ()
    details: Sequence[Paragraph | Bullets] = ()
    """What follows the findings where no later section tells it."""
    next_step: str = ""
    decision: DecisionView | None = None

    @property
    def opening(self) -> list[str]:
        """The sentences right under the headline."""
        return [*filter(None, [self.verdict] if self.checklist else self.findings)]

    @property
    def next_line(self) -> list[str]:
        """The next step as a sentence, if there is one."""
        return [f"Next: {self.next_step}"] if self.next_step else []


@dataclass(frozen=True)
class Brief:
    """One page for a meeting, which also opens the full report. It names no method."""

    summary: Summary
    charts: Sequence[Chart] = ()
    """Each has its heading for a title. Long tables are shortened to fit."""
    points: Sequence[Paragraph] = ()
    """What broke, and whatever weakens the result."""
    volume: AtVolume | None = None


@dataclass(frozen=True, kw_only=True)
class Slides:
    """What a deck holds besides the summary."""

    title: str
    charts: Sequence[Chart]
    credit: str = ""
    methods: Sequence[str] = ()
    notes: Sequence[str] = ()
    settings: str = ""


@dataclass(frozen=True, kw_only=True)
class Report(ABC):
    """One result, told for any medium. Each part is worked out only when a writer asks for it."""

    texts: bool = True
    """Whether it may quote prompts, outputs, training text, tags and comments."""
    gate: Gate | None = None
    display: Display = field(default_factory=Display)
    usual_columns: ClassVar[Sequence[str]] = ()
    """The header of its CSV when it has no records."""

    @abstractmethod
    def summary(self, length: Length) -> Summary:
        """Return the headline and the sentences under it."""

    @abstractmethod
    def sections(self, length: Length) -> Iterator[Section]:
        """Yield what follows the summary, in order. A section without blocks is not written."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""

    def brief(self) -> Brief:
        """Return the first page. `sections` at full length are what follows it."""
        return Brief(self.summary("full"))

    # A result has these only if its command writes that kind of file.

    def records(self) -> list[dict[str, Any]]:
        """Return the unrounded numbers, as rows with the same keys."""
        raise NotImplementedError

    def main_chart(self) -> Chart:
        """Return the one picture that stands for the result on its own."""
        raise NotImplementedError

    def benchmark(self) -> Table:
        """Return the table of scores for a model card."""
        raise NotImplementedError

    def slides(self) -> Slides:
        """Return the deck's title, charts and methods."""
        raise NotImplementedError

    @property
    def guesses(self) -> Sequence[Assumption]:
        """The assumptions about the runs that are left for their owner to settle."""
        return ()

    @property
    def explorer(self) -> Explorer:
        """The items behind the result, for a reader to search."""
        raise NotImplementedError

    @property
    def gate_line(self) -> list[str]:
        """The gate's answer as a file may hold it, if one was asked for."""
        return [self.gate.reported] if self.gate else []
