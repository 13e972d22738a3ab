"""A history's exhibits: scores over time, their changes, and the items that broke or flip."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from evalstats.analysis.history import History
from evalstats.analysis.tracks import ItemHistory, Move, Step, Track
from evalstats.model.notes import counted, short_id
from evalstats.report.charts.palette import BAD, GOOD, GREY, INK, MUTED
from evalstats.report.charts.plot import Marker, Panel, Plot, PlotAxis, Segment, Series
from evalstats.report.charts.table import Cell, Column, Line, Mark, Span, Table
from evalstats.report.text import study, words

_MOST_ITEMS = 200
_RUNS_SHOWN = 30
_TASK = Column("Task", "left")
_DOTS = {True: "●", False: "○", None: "·"}
TASKS_AT_ONCE = 12
_COLOURS = {"worse": BAD, "better": GOOD}
_MOST_DOTS = 40
"""With more runs than this, full-sized dots would hide the line."""
_LONGEST_LABEL = 16
_LEVELS = (
    "Before and after are the average levels on each side of a step, or the ends of a line fitted"
    " to a gradual change."
)


def listed_moves(history: History) -> list[tuple[Track, Move]]:
    """List every confirmed change, unrecovered falls first. A position is a click's key."""
    moves = [(track, move) for track in history.tracks for move in track.moves]
    return sorted(moves, key=lambda pair: (pair[1] not in pair[0].losses, -pair[0].share(pair[1])))


def moves_exhibit(history: History, credit: str = "") -> Table:
    """Tabulate a history's confirmed steps and trends."""
    moves = listed_moves(history)
    withheld = any(move.withheld for _, move in moves)
    return Table(
        counted(len(moves), "confirmed change") if moves else "No confirmed change",
        study.history_context(history),
        [
            Column("Task", "left", widest=190),
            Column("When", "left", widest=230),
            Column("Happened within", "left", hint="The runs at which the step may have come."),
            Column("Before"),
            Column("After"),
            Column("Change"),
            Column("Verdict", "left"),
        ],
        [_move_line(history, key, *pair) for key, pair in enumerate(moves)],
        [
            _LEVELS,
            "† Whether that is better or worse depends on what is assumed." if withheld else "",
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
    elif move.withheld:
        verdict = Cell(f"{'Rose' if move.difference > 0 else 'Fell'} †", MUTED)
    cells = [
        Cell(study.track_name(track), bold=stands),
        Cell(when),
        Cell(" to ".join(dict.fromkeys(moments[run].label for run in span)), MUTED),
        *(Cell(study.score(scale, level)) for level in (move.before, move.after)),
        Cell(scale.change(move.difference), bold=stands),
        verdict,
    ]
    return Line(cells, key=key, regression=stands)


def broken_exhibit(history: History, *, texts: bool = True, most: int = _MOST_ITEMS) -> Table:
    """Tabulate the items that broke for good. A key is a position in `history.broken`."""
    items = history.broken
    title = f"{counted(len(items), 'item')} broke and stayed broken"
    broke = [Cell(history.moments[item.broke_at or 0].label, BAD) for item in items]
    return _items_exhibit(history, title, items, Column("Broke", "left"), broke[:most], texts)


def flaky_exhibit(history: History, *, texts: bool = True, most: int = _MOST_ITEMS) -> Table:
    """Tabulate the items that keep flipping. A key is a position in `history.flaky`."""
    items = history.flaky
    title = f"{counted(len(items), 'item keeps', 'items keep')} flipping between good and bad"
    flips = [Cell(f"{item.flips:,}") for item in items]
    return _items_exhibit(history, title, items, Column("Flips"), flips[:most], texts)


def _items_exhibit(
    history: History,
    title: str,
    items: Sequence[ItemHistory],
    column: Column,
    cells: Sequence[Cell],
    texts: bool,
) -> Table:
    """Tabulate as many items as there are `cells`, each with its result in every run."""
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
            _TASK,
            column,
            Column(f"{runs}, oldest first", "left", widest=320),
        ],
        lines,
        [f"● good, ○ bad. Single items also change by chance.{rest}"],
    )
    return exhibit if len(history.rows) > 1 else exhibit.without(_TASK)


def _item_name(item: ItemHistory, texts: bool) -> str:
    if texts:
        return words.excerpt(item.question, 70) if item.question else item.item
    return short_id(item.item)


def by_interest(history: History) -> list[Track]:
    """Sort a history's rows: unrecovered falls first, then by the size of their change."""

    def interest(track: Track) -> tuple[bool, float]:
        return not track.losses, -max(map(track.share, track.losses or track.moves), default=0)

    return sorted(history.rows, key=interest)


def main_plot(history: History, credit: str = "") -> Plot:
    """Plot the overall score and, above it, the row that the headline tells of."""
    leading = [history.leading_move[0]] if history.leading_move else []
    tracks = [*dict.fromkeys([*leading, history.primary or by_interest(history)[0]])]
    return _plot(history, tracks, history.main_change, credit, across=1)


def tasks_plot(history: History, tracks: Sequence[Track], credit: str = "") -> Plot:
    """Plot these rows as small multiples, under a count of all the rows that changed."""
    changed = sum(bool(track.moves) for track in history.rows)
    noun = "tasks" if len({row.task for row in history.rows}) == len(history.rows) else "rows"
    title = f"{changed or 'None'} of the {len(history.rows):,} {noun} changed"
    return _plot(history, tracks, title, credit, across=2 if len(tracks) < 5 else 3)


def tracks_plot(history: History, tracks: Sequence[Track]) -> Plot:
    """Plot any of a history's tracks under its headline."""
    return _plot(history, tracks, history.main_change, "", across=min(2, len(tracks)))


def history_method(history: History) -> list[str]:
    """Say how a history's plots, and then its table of changes, are to be read."""
    return [_plot_method(history, history.tracks), _LEVELS]


def _plot_method(history: History, tracks: Sequence[Track]) -> str:
    order = f"in order of {history.ordered_by}" if history.ordered_by else "in the order given"
    note = f"Runs are evenly spaced, {order}. The band is a {study.level(history)} interval."
    if not any(track.moves for track in tracks):
        return note
    allowing = f", {study.allowance(history.settings, 'the number of tasks')}"
    return (
        f"{note} A marked change is more than chance explains{allowing if history.overall else ''}."
    )


def _plot(history: History, tracks: Sequence[Track], title: str, credit: str, across: int) -> Plot:
    note = _plot_method(history, tracks)
    note += " Each plot has its own scale." if len(tracks) > 1 else ""
    names = [run.name for run in history.runs]
    runs = PlotAxis(categories=names, short_categories=_run_labels(history))
    return Plot(
        title,
        study.history_context(history),
        [_panel(history, track, runs, wide=across == 1) for track in tracks],
        [note, study.closing_note(history, credit)],
        _legend(history, tracks),
        across,
        study.leak_warning(history),
    )


def _legend(history: History, tracks: Sequence[Track]) -> list[tuple[str, Mark]]:
    verdicts = {move.verdict for track in tracks for move in track.moves}
    entries = [("Score of each run", Mark(0, (0, 1), INK))]
    entries += [
        (f"Confirmed {verdict}", Mark(None, (0, 1), colour, strong=True))
        for verdict, colour in _COLOURS.items()
        if verdict in verdicts
    ]
    if any(move.withheld for track in tracks for move in track.moves):
        entries.append(("Changed, for better or worse", Mark(None, (0, 1), MUTED, strong=True)))
    if history.eval_changes:
        entries.append(("The eval’s items changed", Mark(None, (0, 1), MUTED, dotted=True)))
    return entries


def _panel(history: History, track: Track, runs: PlotAxis, *, wide: bool) -> Panel:
    """Describe one track. A `wide` panel has room for larger dots and for dates in its labels."""
    size = 2 if len(track.scores) > _MOST_DOTS else 5 if wide else 3
    points = zip(history.moments, track.scores, track.intervals, strict=True)
    markers = [
        Marker(
            position,
            score,
            size,
            y_interval=words.span(interval),
            hint="" if score is None else f"{moment.name}: {study.score(track.scale, score)}",
        )
        for position, (moment, score, interval) in enumerate(points)
    ]
    segments = [
        Segment((change.run - 0.5, change.run - 0.5), None, MUTED, 1.5, dotted=True)
        for change in history.eval_changes
    ]
    for key, (moved, move) in enumerate(listed_moves(history)):
        if moved is track:
            segments += _move_segments(history, track, move, key, wide=wide)
    return Panel(
        title=study.track_name(track),
        note=f"{track.items:,} items",
        x=runs,
        y=words.score_axis(track.scale, "Score"),
        series=[Series(track.name, markers, width=1.5, band=True)],
        segments=segments,
    )


def _move_segments(
    history: History, track: Track, move: Move, key: int, *, wide: bool
) -> Iterator[Segment]:
    """Draw a trend as its fitted line, and a step as the levels on both its sides."""
    xs: Span = (move.start, move.end)
    when = "gradually"
    if isinstance(move, Step):
        edges = [-0.5, *(step.end - 0.5 for step in track.steps), len(track.scores) - 0.5]
        at = track.steps.index(move)
        start, x, end = edges[at : at + 3]
        xs, when = (x, x), history.moments[move.end].when
        if track.trend is None:
            yield Segment((start, x), (move.before, move.before), GREY, 1)
            yield Segment((x, end), (move.after, move.after), GREY, 1)
    change, colour = track.scale.change(move.difference), _COLOURS.get(move.verdict, MUTED)
    marker = Marker(
        sum(xs) / 2,
        (move.before + move.after) / 2,
        size=8,
        colour=colour,
        symbol="square" if move.verdict == "worse" else "diamond",
        label=f"{change} {when}" if wide else change,
        strong=True,
        key=key,
        hint="Click to review the runs on each side.",
    )
    yield Segment(xs, (move.before, move.after), colour, 3, marker=marker)


def _run_labels(history: History) -> list[str]:
    """Return the runs' labels; of long ones, only what differs, from the start of a word."""
    labels = [moment.label for moment in history.moments]
    if max(map(len, labels)) <= _LONGEST_LABEL:
        return labels
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
    shared = len(re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike)))
    return [label[shared:].strip("() ") or label for label in labels]
