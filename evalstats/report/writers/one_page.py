"""Fit a brief on one printed page, and keep what follows it from saying the same again."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from evalstats.model.notes import counted, listed
from evalstats.report.charts.drawing import Drawing
from evalstats.report.charts.pictures import lay_out
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.sheet import Canvas
from evalstats.report.charts.table import Table
from evalstats.report.charts.typeset import text_width
from evalstats.report.document import Block, Brief, Bullets

WIDTH = 820
"""Pixels in which a brief is laid out, before it is scaled to the paper."""
_PAPER_WIDTH, _PAPER_HEIGHT = 684, 930
"""What both A4 and Letter have within their margins, less a little to spare."""
_CANVAS = Canvas(WIDTH, 4, line_height=23, heading=False, height=340)
_MOST_LINES = (24, 20, 17, 14, 12, 10)
_HEADING, _TILES = 42, 30
"""Heights in `report.html`, which the estimate of a brief's height must follow."""


@dataclass(frozen=True)
class OnePage:
    """A brief with its charts drawn."""

    brief: Brief
    drawings: list[Drawing]
    """Of the checklist, if there is one, and then of the brief's charts."""
    shortened: list[Table]
    """The whole of each table that had to leave out lines."""

    @property
    def zoom(self) -> float:
        """The scale at which it prints on one page."""
        return min(_PAPER_WIDTH / WIDTH, _PAPER_HEIGHT / self.height)

    @property
    def height(self) -> float:
        """Estimate its height in pixels, erring on the tall side."""
        brief, summary = self.brief, self.brief.summary
        sentences = [summary.context, *summary.opening, *summary.next_line]
        sentences += [f"{point.lead} {point.text}" for point in brief.points]
        height = 40 + _text_height(summary.headline, 28) + (_HEADING if brief.points else 0)
        if decision := summary.decision:
            height += 50
            sentences += [f"{decision.heading * 2} {decision.byline}", decision.warning]
            sentences += decision.note.split("\n")
        if volume := brief.volume:
            tiles = (
                _text_height(amount, 20, share) + _text_height(what, 14, share)
                for share in [1 / len(volume.parts) - 0.05]
                for amount, what in volume.parts
            )
            height += _HEADING + _TILES + max(tiles)
            sentences += [volume.heading, volume.caveat]
        for drawing in self.drawings:
            height += _HEADING + drawing.height * WIDTH / drawing.width
        return height + sum(_text_height(sentence, 14) for sentence in sentences)


def one_page(brief: Brief) -> OnePage:
    """Draw a brief with as many lines of its tables as fit. Past that, only its scale gives way."""
    checklist = brief.summary.checklist
    for most in _MOST_LINES:
        charts = [_shorten(chart, most) for chart in brief.charts]
        page = OnePage(
            brief,
            [lay_out(chart, _CANVAS) for chart in (*filter(None, [checklist]), *charts)],
            [
                chart
                for chart, shown in zip(brief.charts, charts, strict=True)
                if isinstance(chart, Table) and shown is not chart
            ],
        )
        if page.height * _PAPER_WIDTH / WIDTH <= _PAPER_HEIGHT:
            break
    return page


def _text_height(text: str, size: float, share: float = 1) -> float:
    """Return the height of a paragraph in this share of the width. Wrapping wastes a tenth."""
    width = text_width(text, size, bold=size > 14)
    return math.ceil(width / (0.9 * share * WIDTH)) * size * 1.35 + (3 if text else 0)


def _shorten(chart: Chart, most: int) -> Chart:
    """Keep a table's totals, first lines and regressions, and count the rest in a footnote."""
    if not isinstance(chart, Table) or len(chart.lines) <= most + 1:
        return chart
    lines = chart.lines
    order = sorted(
        range(len(lines)),
        key=lambda n: (not lines[n].total, n >= most // 3, not lines[n].regression),
    )
    rest = [lines[n] for n in sorted(order[most:])]
    note = f"{counted(len(rest), 'more row')} are in the full report."
    if worse := [line.cells[chart.name_column].text for line in rest if line.regression]:
        warning = f"Also confirmed worse, and not shown: {listed(worse, most=10)}."
        chart = replace(chart, warnings=f"{warning} {chart.warnings}".strip())
    elif any(line.regression for line in lines):
        note += " None of them is confirmed worse."
    kept = [lines[n] for n in sorted(order[:most])]
    return replace(chart, lines=kept, footnotes=[note, *chart.footnotes])


@dataclass
class Said:
    """The sentences that a page has so far."""

    sentences: set[str] = field(default_factory=set)

    def add(self, texts: Iterable[str]) -> list[str]:
        """Take in texts, and return what is new in each, without those that have nothing new."""
        return [*filter(None, (" ".join(self._new_sentences(text)) for text in texts))]

    def without_repeats(self, block: Block) -> Block:
        """Drop the subtitle, footnotes or notes that have been said, and take in the others."""
        if isinstance(block, Chart):
            subtitle = "" if block.subtitle in self.sentences else block.subtitle
            return replace(block, subtitle=subtitle, footnotes=self.add(block.footnotes))
        if isinstance(block, Bullets) and not block.heading:
            return Bullets([item for item in block.items if self.add([item])])
        return block

    def _new_sentences(self, text: str) -> Iterator[str]:
        for sentence in re.split(r"(?<=\.) (?![a-z])", text):
            if sentence not in self.sentences:
                self.sentences.add(sentence)
                yield sentence
