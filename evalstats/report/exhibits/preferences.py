"""Side-by-side judgements: wins, ties and losses, and the win rate."""

from evalstats.analysis.findings import Row
from evalstats.report.exhibit import MUTED, Axis, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review


def preferences_exhibit(review: Review) -> Exhibit:
    level = words.level(review.settings.confidence)
    return Exhibit(
        framing.title(review),
        framing.subtitle(review),
        [
            framing.name_column(review),
            *(
                Column(header, group=words.shortened(review.run_names[1]), part="scores")
                for header in ("Wins", "Ties", "Losses")
            ),
            Column("Win rate"),
            Column(f"{level} interval", "left", part="interval"),
            Column("p-value (sign test)"),
            Column("Verdict", "left", widest=100),
        ],
        [_line(review, key, row) for key, row in framing.shown(review) if isinstance(row, Row)],
        [
            (
                f"The win rate leaves out ties; lines are {level} Wilson intervals. Both"
                f" presentation orders of an item count as one item. {framing.verdict_rule(review)}"
            ),
            *framing.closing(review),
        ],
        Axis(
            4,
            "The candidate’s win rate; 50% is even",
            (0, 100),
            "%",
            directions=("baseline preferred", "candidate preferred"),
            even=50,
        ),
    )


def _line(review: Review, key: int | None, row: Row) -> Line:
    wins, losses, rate, look = (
        row.improved or 0,
        row.worsened or 0,
        row.win_rate,
        words.VERDICTS[row.verdict],
    )
    name = framing.name_cell(review, row)
    cells = [name, *(Cell(f"{count:,}") for count in (wins, row.items - wins - losses, losses))]
    marks = []
    if rate is None or row.sign_p is None:
        cells += [words.blank("all ties" if row.items else "not judged")] * 3
    else:
        cells += [
            Cell(words.percent(rate.estimate), bold=name.bold),
            Cell(words.score_range(row.scale, rate), MUTED),
            Cell(words.pvalue(row.sign_p)),
        ]
        marks = [look.mark(rate, 100)]
    return Line(
        [*cells, framing.verdict_cell(review, row)],
        marks,
        key=key,
        hint=f"{name.text}: click to see its examples.",
    )
