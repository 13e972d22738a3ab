"""A history's tables: its changes, and the items that broke or keep flipping."""

import math
import re
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile

from evalstats.analysis.history import History
from evalstats.analysis.item_courses import ItemCourse
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.analysis.tracks import Move, Step, Track
from evalstats.model.notes import counted, is_prose
from evalstats.report.charts.axes import SMALL, Axes, Box, finish, legend, ticks_around
from evalstats.report.charts.drawing import Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import (
    BAD,
    GOOD,
    GREY,
    INK,
    MUTED,
    Cell,
    Column,
    Line,
    Mark,
    Symbol,
    Table,
)
from evalstats.report.charts.table_layout import Canvas, lay_out
from evalstats.report.charts.typeset import text_width, wrap
from evalstats.report.text import study, words

_MOST_ITEMS = 200
_RUNS_SHOWN = 30
_DOTS = {True: "●", False: "○", None: "·"}


def listed_moves(history: History) -> list[tuple[Track, Move]]:
    """Every change, standing falls first. A position here is the key of a click."""
    moves = [(track, move) for track in history.tracks for move in track.moves]
    return sorted(moves, key=lambda pair: (pair[1] not in pair[0].losses, -pair[0].share(pair[1])))


def moves_exhibit(history: History, credit: str = "") -> Table:
    moves = listed_moves(history)
    return Table(
        counted(len(moves), "confirmed change") if moves else "No confirmed change",
        study.history_context(history),
        [
            Column("Task", "left", widest=190),
            Column("When", "left", widest=230),
            Column("Could have come", "left", hint="The runs at which the step may have come."),
            Column("Before"),
            Column("After"),
            Column("Change"),
            Column("Verdict", "left"),
        ],
        [_move_line(history, key, *pair) for key, pair in enumerate(moves)],
        [
            "Before and after are the average levels on each side of a step, or the ends of a"
            " line fitted to a gradual change.",
            study.closing_note(history, credit),
        ],
    )


def _move_line(history: History, key: int, track: Track, move: Move) -> Line:
    moments, scale, stands = history.moments, track.scale, move in track.losses
    when, span = "Gradually", (move.start, move.end)
    if isinstance(move, Step):
        when, span = moments[move.end].when.partition(" ")[2], (move.earliest, move.latest)
    look = words.VERDICTS[move.verdict]
    verdict = Cell(look.label, look.colour, bold=True)
    if move.verdict == "worse" and not stands:
        verdict = Cell("Worse, then recovered", MUTED)
    cells = [
        Cell(study.track_name(track), bold=stands),
        Cell(when),
        Cell(" to ".join(dict.fromkeys(moments[run].label for run in span)), MUTED),
        *(Cell(study.score(scale, level)) for level in (move.before, move.after)),
        Cell(scale.change(move.difference), bold=stands),
        verdict,
    ]
    return Line(cells, key=key)


def broken_exhibit(history: History, *, texts: bool = True, most: int = _MOST_ITEMS) -> Table:
    """A line's key is its item's position in `history.broken`."""
    items = history.broken
    title = f"{counted(len(items), 'item')} broke and stayed broken"
    broke = [Cell(history.moments[item.broke_at or 0].label, BAD) for item in items]
    return _items_exhibit(history, title, items, Column("Broke", "left"), broke[:most], texts)


def flaky_exhibit(history: History, *, texts: bool = True) -> Table:
    items = history.flaky
    title = f"{counted(len(items), 'item keeps', 'items keep')} flipping between good and bad"
    flips = [Cell(f"{item.flips:,}") for item in items]
    return _items_exhibit(history, title, items, Column("Flips"), flips[:_MOST_ITEMS], texts)


def _items_exhibit(
    history: History,
    title: str,
    items: Sequence[ItemCourse],
    column: Column,
    cells: Sequence[Cell],
    texts: bool,
) -> Table:
    """A line for each of the first items, as many as there are cells."""
    names = {(row.task, row.metric): row.name for row in history.rows}
    lines = [
        Line(
            [
                Cell(_item_name(item, texts)),
                Cell(names[item.task, item.metric], MUTED),
                cell,
                Cell("".join(_DOTS[good] for good in item.good[-_RUNS_SHOWN:]), MUTED),
            ],
            key=key,
        )
        for key, (item, cell) in enumerate(zip(items, cells, strict=False))
    ]
    runs = "Each run" if len(history.runs) <= _RUNS_SHOWN else f"The last {_RUNS_SHOWN} runs"
    rest = f" The first {len(lines)} are listed." if len(items) > len(lines) else ""
    exhibit = Table(
        title,
        "",
        [
            Column("Item", "left", widest=380),
            Column("Task", "left"),
            column,
            Column(f"{runs}, oldest first", "left", widest=320),
        ],
        lines,
        [f"● good, ○ bad. Single items also change by chance.{rest}"],
    )
    return exhibit if len(history.rows) > 1 else exhibit.without("Task")


def _item_name(item: ItemCourse, texts: bool) -> str:
    if texts:
        return words.excerpt(item.question, 70) if item.question else item.item
    return "(named by its text)" if is_prose(item.item) else item.item


TASKS_AT_ONCE = 12
_BAND = "#e3e8f0"
_COLOURS = {"worse": BAD, "better": GOOD}
_MOST_DOTS = 40


def by_interest(history: History) -> list[Track]:
    """The rows with standing falls, then the others that changed, the largest change first."""

    def interest(track: Track) -> tuple[bool, float]:
        return not track.losses, -max(map(track.share, track.losses or track.moves), default=0)

    return sorted(history.rows, key=interest)


def main_chart(history: History, canvas: Canvas, credit: str = "") -> Drawing:
    """The whole, and under it any row that the headline names."""
    headline = history.headline
    named = [
        track for track in by_interest(history) if track.moves and headline.startswith(track.name)
    ]
    tracks = [*dict.fromkeys([*named[:1], history.primary or by_interest(history)[0]])]
    return _chart(history, tracks, headline, canvas, credit, across=1)


def tasks_chart(
    history: History, tracks: Sequence[Track], canvas: Canvas, credit: str = ""
) -> Drawing:
    changed = sum(bool(track.moves) for track in history.rows)
    noun = "tasks" if len({row.task for row in history.rows}) == len(history.rows) else "rows"
    title = f"{changed or 'None'} of the {len(history.rows):,} {noun} changed"
    return _chart(history, tracks, title, canvas, credit, across=2 if len(tracks) < 5 else 3)


def _chart(
    history: History, tracks: Sequence[Track], title: str, canvas: Canvas, credit: str, across: int
) -> Drawing:
    drawing = lay_out(Table(title, study.history_context(history), [], []), canvas)
    top = drawing.height - canvas.margin
    legend(drawing, top, _legend(history, tracks))
    width = (drawing.width - 2 * canvas.margin + 16) / across
    height = 110 if across > 1 else 250 if len(tracks) == 1 else 130
    for number, track in enumerate(tracks):
        line, column = divmod(number, across)
        left, y = canvas.margin + column * width, top + 34 + line * (height + 66)
        name = wrap(study.track_name(track), width - 110, 13, bold=True, most=1)[0]
        count = f"{track.items:,} items"
        drawing.texts.append(Text(left, y, name, 13, bold=True))
        drawing.texts.append(Text(left + width - 22, y, count, SMALL, MUTED, anchor="end"))
        _plot(history, track, drawing, (left + 46, y + 20, left + width - 22, y + 20 + height))
    order = f"in order of {history.ordered_by}" if history.ordered_by else "in the order given"
    allowing = study.allowance(history.settings, "the number of rows")
    note = (
        f"Runs are evenly spaced, {order}. The band is each run’s {study.level(history)} interval."
        f" A marked change is more than chance explains, {allowing}."
    )
    note += " Each plot has its own scale." if len(tracks) > 1 else ""
    bottom = top + 22 + math.ceil(len(tracks) / across) * (height + 66)
    return finish(drawing, bottom, [note, study.closing_note(history, credit)])


def _legend(history: History, tracks: Sequence[Track]) -> list[tuple[str, Mark]]:
    verdicts = {move.verdict for track in tracks for move in track.moves}
    entries = [("Score of each run", Mark(0, (0, 1), INK))]
    entries += [
        (f"Confirmed {verdict}", Mark(None, (0, 1), colour, strong=True))
        for verdict, colour in _COLOURS.items()
        if verdict in verdicts
    ]
    if history.eval_changes:
        entries.append(("The eval’s items changed", Mark(None, (0, 1), MUTED, dotted=True)))
    return entries


def _plot(history: History, track: Track, drawing: Drawing, box: Box) -> None:
    scale, runs = track.scale, len(track.scores)
    factor = 100 if scale.bounds == UNIT else 1
    ends = {
        run: (interval.low, score, interval.high) if interval else (score, score, score)
        for run, (score, interval) in enumerate(zip(track.scores, track.intervals, strict=True))
        if score is not None
    }
    values = [factor * value for triple in ends.values() for value in triple]
    ticks = ticks_around(values, 5 if box[3] - box[1] > 150 else 3)
    axes = Axes(drawing, box, (-0.4, runs - 0.6), ticks)
    axes.rule_ys("%" if scale.bounds == UNIT or scale is OVERALL else "")
    _name_runs(history, axes)
    for change in history.eval_changes:
        x = axes.x(change.run - 0.5)
        drawing.strokes.append(Stroke((x, x), (box[1], box[3]), MUTED, 1.5, dotted=True))
    for has_scores, stretch in groupby(range(runs), key=ends.__contains__):
        if has_scores:
            positions = [*stretch]
            xs = [*map(axes.x, positions)]
            lows, means, highs = (
                [axes.y(factor * ends[n][end]) for n in positions] for end in range(3)
            )
            drawing.areas.append(Area((*xs, *xs[::-1]), (*lows, *highs[::-1]), _BAND))
            lines = zip(pairwise(xs), pairwise(means), strict=True)
            for x_ends, y_ends in lines:
                axes.stroke(Stroke(x_ends, y_ends, INK, 1.5))
    size = 2 if runs > _MOST_DOTS else 5 if box[2] - box[0] > 500 else 3
    for run, (_, score, _) in ends.items():
        hint = f"{history.moments[run].name}: {study.score(scale, score)}"
        axes.point(Point(axes.x(run), axes.y(factor * score), "circle", INK, size, hint=hint))
    _mark_moves(history, track, axes, factor)


def _mark_moves(history: History, track: Track, axes: Axes, factor: float) -> None:
    """A step is drawn as the levels on both its sides. A mark's key is its move's in the table."""
    strokes, wide = axes.drawing.strokes, axes.box[2] - axes.box[0] > 500
    edges = [-0.4, *(step.end - 0.5 for step in track.steps), len(track.scores) - 0.6]
    low, high = axes.ys[0], axes.ys[-1]
    for key, (moved, move) in enumerate(listed_moves(history)):
        if moved is not track:
            continue
        colour = _COLOURS.get(move.verdict, MUTED)
        before, after = (axes.y(min(high, max(low, factor * v))) for v in (move.before, move.after))
        xs, text = (axes.x(move.start), axes.x(move.end)), track.scale.change(move.difference)
        if isinstance(move, Step):
            at = track.steps.index(move)
            start, x, end = map(axes.x, edges[at : at + 3])
            xs, text = (x, x), f"{text} {history.moments[move.end].when}" if wide else text
            if track.trend is None:
                strokes.append(Stroke((start, x), (before, before), GREY, 1))
                strokes.append(Stroke((x, end), (after, after), GREY, 1))
        elif wide:
            text += " gradually"
        strokes.append(Stroke(xs, (before, after), colour, 3))
        middle, hint = (sum(xs) / 2, (before + after) / 2), "Click to review the runs on each side."
        symbol: Symbol = "square" if move.verdict == "worse" else "diamond"
        axes.point(Point(*middle, symbol, colour, 8, key, hint))
        text = wrap(text, 320, SMALL, bold=True, most=1)[0]
        axes.label(*middle, text, colour, bold=True)


def _name_runs(history: History, axes: Axes) -> None:
    """As many runs' labels as fit, evenly spaced from the newest."""
    labels = [moment.label for moment in history.moments]
    if max(map(len, labels)) > 16:  # Only what differs, from the start of a word.
        alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
        shared = len(re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike)))
        labels = [label[shared:].strip("() ") or label for label in labels]
    labels = [wrap(label, 110, SMALL, most=1)[0] for label in labels]
    left, _, right, bottom = axes.box
    room = max(text_width(label, SMALL) for label in labels) + 14
    every = math.ceil(room / (axes.x(1) - axes.x(0)))
    for run in range(len(labels) - 1, -1, -every):
        half, x = text_width(labels[run], SMALL) / 2, axes.x(run)
        axes.drawing.strokes.append(Stroke((x, x), (bottom, bottom + 4), MUTED, 1))
        if x - half >= left - 46:
            x = min(x, right + 20 - half)
            axes.drawing.texts.append(
                Text(x, bottom + 15, labels[run], SMALL, MUTED, anchor="middle")
            )
