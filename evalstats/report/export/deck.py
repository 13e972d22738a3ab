"""A review, a ranking or a history as a PowerPoint deck. It quotes no prompt or output."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import BAD, GRID, MUTED
from evalstats.report.charts.pictures import lay_out
from evalstats.report.charts.sheet import SLIDE, Canvas
from evalstats.report.charts.table import Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.catalogue import main_picture, review_exhibits
from evalstats.report.exhibits.history import main_plot, moves_exhibit
from evalstats.report.exhibits.launch import ranking_launch, review_launch
from evalstats.report.exhibits.ranking import ranks_exhibit
from evalstats.report.text import health, marks, narrative, provenance, study
from evalstats.report.writers.slide_charts import add_bars, add_ruled_table
from evalstats.report.writers.slides import Deck, Heading, Paragraph
from evalstats.review import Display, Review, advice

_BARE = Canvas(SLIDE.width - 2 * SLIDE.margin + 8, 4, line_height=24, heading=False)
_LEAST_ZOOM = 0.8
"""A chart is split over more slides before its type is made smaller than this share."""
_MOST_LINES, _MOST_NOTES = 60, 6
_OPENING_SIZE, _TALLEST_LINE = 30, 44


def review_deck(review: Review) -> bytes:
    title = framing.title(review.with_display(title=""))
    deck = Deck(title, dark=review.display.dark)
    findings = _sentences([*narrative.gate_line(review), *narrative.findings(review)])
    step = Paragraph(f"Next: {advice.next_step(review)}", 18, bold=True, space_before=24)
    decision = _decision(review)
    deck.text_slide(
        Heading(title, framing.subtitle(review), title_size=_OPENING_SIZE),
        [*decision, *findings] if decision else [*findings, step],
        narrative.colour(review),
    )
    methods = [review_exhibits(review)["changes"].footnotes[0]]
    if not review.is_side_by_side:
        launch = review_launch(review)
        add_bars(deck, launch.bars)
        add_ruled_table(deck, launch.benchmark)
        methods.append(launch.method)
    _add_exhibit(deck, main_picture(review))
    _add_methods(deck, methods, health.caveats(review), review.settings, review.decision.rows)
    return deck.saved()


def ranking_deck(
    ranking: Ranking, findings: Sequence[str], display: Display, credit: str, leaks: str
) -> bytes:
    deck = _opened(ranking, study.ranking_context(ranking), [*findings, leaks], display, credit)
    launch = ranking_launch(ranking, display, credit, leaks)
    add_bars(deck, launch.bars)
    add_ruled_table(deck, launch.benchmark)
    ranks = ranks_exhibit(ranking, credit)
    _add_exhibit(deck, replace(ranks, footnotes=[*ranks.footnotes, leaks]))
    methods = [launch.method, *ranks.footnotes[:2]]
    _add_methods(deck, methods, study.caveats(ranking), ranking.settings, ranking.rows)
    return deck.saved()


def history_deck(history: History, findings: Sequence[str], display: Display, credit: str) -> bytes:
    context = study.history_context(history)
    deck = _opened(history, context, findings, display, credit)
    deck.drawing_slide(
        Heading(history.headline, context),
        lay_out(main_plot(history, credit), SLIDE.without_heading()),
    )
    if (moves := moves_exhibit(history, credit)).lines:
        _add_exhibit(deck, moves)
    _add_methods(deck, moves.footnotes, study.caveats(history), history.settings, history.rows)
    return deck.saved()


def _decision(review: Review) -> list[Paragraph]:
    """What a person recorded, which takes the place of the advice."""
    if (view := marks.decision_view(review)) is None:
        return []
    paragraphs = [
        Paragraph(view.heading, 24, bold=True),
        Paragraph(view.byline, 14, MUTED, space_before=2),
        Paragraph(view.note, 18, space_before=6),
        Paragraph(view.warning, 18, BAD, space_before=6),
    ]
    return [own for own in paragraphs if own.text]


def _opened(
    result: Ranking | History, context: str, findings: Iterable[str], display: Display, credit: str
) -> Deck:
    deck = Deck(result.headline, dark=display.dark)
    heading = Heading(result.headline, context, credit, title_size=_OPENING_SIZE)
    colour = (
        study.ranking_colour(result)
        if isinstance(result, Ranking)
        else study.history_colour(result)
    )
    deck.text_slide(heading, _sentences(findings), colour)
    return deck


def _sentences(texts: Iterable[str], size: float = 18) -> list[Paragraph]:
    return [Paragraph(text, size, space_before=0.7 * size) for text in texts if text]


def _add_exhibit(deck: Deck, exhibit: Table) -> None:
    """In as few parts as stay legible. Of a very long one, the first lines and the totals."""
    notes = [*exhibit.footnotes, exhibit.axis.note if exhibit.axis else ""]
    lines = [line for n, line in enumerate(exhibit.lines) if n < _MOST_LINES or line.total]
    if rest := len(exhibit.lines) - len(lines):
        notes.append(f"{rest:,} more lines are in the HTML report.")
    axis = exhibit.axis and replace(exhibit.axis, note="")
    bare = replace(exhibit, lines=lines, footnotes=(), axis=axis)
    heading = Heading(exhibit.title, exhibit.subtitle, " ".join(filter(None, notes)))
    _, top, _, bottom = heading.body
    for count in range(1, len(lines) + 2):
        parts = bare.pages(max(1, math.ceil(len(lines) / count)))
        drawings = [lay_out(part, _BARE) for part in parts]
        if all(_LEAST_ZOOM * own.height <= bottom - top for own in drawings):
            break
    spare = max(0, bottom - top - max(own.height for own in drawings)) / (len(parts[0].lines) or 1)
    roomy = replace(_BARE, line_height=min(_TALLEST_LINE, _BARE.line_height + spare))
    for part in parts:
        deck.drawing_slide(replace(heading, subtitle=part.subtitle), lay_out(part, roomy))


def _add_methods(
    deck: Deck,
    methods: Iterable[str],
    caveats: Sequence[str],
    settings: Settings,
    rows: Sequence[provenance.ScaledRow],
) -> None:
    more = len(caveats) - _MOST_NOTES
    notes = [*caveats[:_MOST_NOTES], f"{more:,} more in the HTML report." if more > 0 else ""]
    small = [
        f"Notes on the data: {' '.join(notes)}" if caveats else "",
        f"Settings: {provenance.settings_line(settings, rows)}.",
    ]
    deck.text_slide(
        Heading("Methods"),
        [*_sentences(methods, 15), *(replace(own, colour=MUTED) for own in _sentences(small, 12))],
        GRID,
    )
