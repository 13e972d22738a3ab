"""A history's tables: its changes, and the items that broke or keep flipping."""

from collections.abc import Sequence

from evalstats.analysis.course import ItemCourse, Move, Step, Track
from evalstats.analysis.history import History
from evalstats.model.notes import counted, is_prose
from evalstats.report.exhibit import BAD, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.text import study, words

_MOST_ITEMS = 200
_RUNS_SHOWN = 30
_DOTS = {True: "●", False: "○", None: "·"}


def listed_moves(history: History) -> list[tuple[Track, Move]]:
    """Every change, standing falls first. A position here is the key of a click."""
    moves = [(track, move) for track in history.tracks for move in track.moves]
    return sorted(moves, key=lambda pair: (pair[1] not in pair[0].losses, -pair[0].share(pair[1])))


def moves_exhibit(history: History, credit: str = "") -> Exhibit:
    moves = listed_moves(history)
    return Exhibit(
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
            study.closing(history, credit),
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


def broken_exhibit(history: History, *, texts: bool = True, most: int = _MOST_ITEMS) -> Exhibit:
    """A line's key is its item's position in `history.broken`."""
    items = history.broken
    title = f"{counted(len(items), 'item')} broke and stayed broken"
    broke = [Cell(history.moments[own.broke_at or 0].label, BAD) for own in items]
    return _items_exhibit(history, title, items, Column("Broke", "left"), broke[:most], texts)


def flaky_exhibit(history: History, *, texts: bool = True) -> Exhibit:
    items = history.flaky
    title = f"{counted(len(items), 'item keeps', 'items keep')} flipping between good and bad"
    flips = [Cell(f"{own.flips:,}") for own in items]
    return _items_exhibit(history, title, items, Column("Flips"), flips[:_MOST_ITEMS], texts)


def _items_exhibit(
    history: History,
    title: str,
    items: Sequence[ItemCourse],
    column: Column,
    cells: Sequence[Cell],
    texts: bool,
) -> Exhibit:
    """A line for each of the first items, as many as there are cells."""
    names = {(row.task, row.metric): row.name for row in history.rows}
    lines = [
        Line(
            [
                Cell(_item_name(own, texts)),
                Cell(names[own.task, own.metric], MUTED),
                cell,
                Cell("".join(_DOTS[good] for good in own.good[-_RUNS_SHOWN:]), MUTED),
            ],
            key=key,
        )
        for key, (own, cell) in enumerate(zip(items, cells, strict=False))
    ]
    runs = "Each run" if len(history.runs) <= _RUNS_SHOWN else f"The last {_RUNS_SHOWN} runs"
    rest = f" The first {len(lines)} are listed." if len(items) > len(lines) else ""
    exhibit = Exhibit(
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
