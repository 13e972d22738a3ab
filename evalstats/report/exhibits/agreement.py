"""Tables of agreement among raters, and of what a judge's mistakes do to a change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.agreement.estimation import Estimate
from evalstats.agreement.judges import CLOSE, FAIR, STRONG, Judge
from evalstats.agreement.reliability import Agreement, Confusion
from evalstats.analysis.scale import UNIT
from evalstats.model.notes import counted, listed
from evalstats.model.ratings import Key, Ratings
from evalstats.report.charts.palette import BAD, GOOD, GREY, INK, MUTED
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Table
from evalstats.report.exhibits import framing
from evalstats.report.text import narrative, words
from evalstats.report.text.agreement import (
    COEFFICIENTS,
    TRUST,
    agreement_headline,
    assumption_lines,
    coefficient_range,
    judges_by_trust,
    meaning_of_zero,
    raters_line,
)
from evalstats.review import Review
from evalstats.review.judge_check import JudgeCheck
from evalstats.stats.intervals import Interval


def pairs_exhibit(agreement: Agreement) -> Table:
    """Plot the agreement coefficient of each pair of raters, highest first."""
    pairs = sorted(agreement.pairs, key=lambda pair: -(pair.agreement.value or 0))
    matching = f"{words.percent(agreement.raw.value or 0)} of their labels match"
    return _coefficient_forest(
        agreement,
        "Every pair of raters, closest first"
        if agreement.judges
        else f"{agreement_headline(agreement)}; {matching}",
        "Raters",
        [
            (
                f"{pair.first} and {pair.second or 'all the others'}",
                pair.agreement,
                pair.raw,
                {pair.first, pair.second} <= set(agreement.people),
            )
            for pair in pairs
        ],
    )


def fields_exhibit(agreement: Agreement) -> Table | None:
    """Plot the agreement on each field of a structured label, if the labels have fields."""
    if not agreement.fields:
        return None
    lowest = min(agreement.fields, key=lambda field: field.raw.value or 0)
    lines = [(field.name, field.agreement, field.raw, False) for field in agreement.fields]
    return _coefficient_forest(
        agreement, f"By field, the raters differ most on {lowest.name}", "Field", lines
    )


def coefficients_exhibit(agreement: Agreement) -> Table:
    """Tabulate every agreement coefficient, with its interval and p-value."""
    return Table(
        "Every coefficient that applies",
        raters_line(agreement),
        [
            Column("Coefficient", "left"),
            Column("Items"),
            Column("Value"),
            Column(f"{words.level(agreement.confidence)} interval", "left", widest=260),
            Column("Chance if unrelated (p-value)"),
        ],
        [
            Line(
                [
                    Cell(COEFFICIENTS[name], bold=name == agreement.main),
                    Cell(f"{estimate.items:,}", MUTED),
                    *estimate_cells(estimate),
                    words.blank("undefined")
                    if estimate.pvalue is None
                    else Cell(words.pvalue(estimate.pvalue)),
                ]
            )
            for name, estimate in agreement.coefficients.items()
        ],
        [
            f"Labels are taken as {words.LEVELS[agreement.level].lower()}. Intervals resample whole"
            " items (BCa bootstrap); p-values shuffle them."
        ],
    )


def confusion_exhibit(confusion: Confusion) -> Table:
    """Tabulate two raters' confusion matrix. A cell's key is its row-major position."""
    counts, size = confusion.counts, len(confusion.labels)
    total = sum(map(sum, counts))
    differing = total - sum(counts[n][n] for n in range(size))
    return Table(
        f"{confusion.first} and {confusion.second} differ on {differing:,} of"
        f" {counted(total, 'rating')}",
        "",
        [
            Column(f"{confusion.first} said", "left"),
            *(Column(label, group=f"{confusion.second} said") for label in confusion.labels),
        ],
        [
            Line(
                [
                    Cell(label, bold=True),
                    *(
                        Cell(
                            f"{count:,}",
                            MUTED if a == b or not count else BAD,
                            a != b and count > 0,
                            key=a * size + b if count else None,
                        )
                        for b, count in enumerate(counts[a])
                    ),
                ]
            )
            for a, label in enumerate(confusion.labels)
        ],
        ["Bold counts are disagreements."],
    )


def largest_disagreement(confusion: Confusion) -> int:
    """Return the key of the largest off-diagonal cell, or else of the largest cell."""
    cells = [
        (a != b and count > 0, count)
        for a, row in enumerate(confusion.counts)
        for b, count in enumerate(row)
    ]
    return cells.index(max(cells)) if cells else 0


def estimate_cells(estimate: Estimate) -> list[Cell]:
    """Return cells for a coefficient and its interval, or the reason that each is absent."""
    reason = words.blank(estimate.caveat or "undefined")
    return [
        words.blank("undefined")
        if estimate.value is None
        else Cell(words.coefficient(estimate.value), bold=True),
        reason
        if estimate.interval is None
        else Cell(f"[{coefficient_range(estimate.interval, ', ')}]", MUTED),
    ]


def estimate_mark(estimate: Estimate, *, people: bool) -> Mark:
    """Return a coefficient's mark, which is a grey square if it is between `people`."""
    ends = (estimate.interval.low, estimate.interval.high) if estimate.interval else None
    return Mark(estimate.value, ends, GREY if people else GOOD, "square" if people else "circle")


def coefficient_axis(position: int, estimates: Sequence[Estimate]) -> Axis:
    """Return an axis up to 1 for these coefficients, before the column at `position`."""
    lows = [estimate.interval.low for estimate in estimates if estimate.interval]
    lowest = min([0, *lows, *(estimate.value or 0 for estimate in estimates)])
    zero = meaning_of_zero(estimates[0]) if estimates else "chance"
    return Axis(position, f"Agreement: 0 is {zero}, 1 is perfect", (lowest, 1))


def _coefficient_forest(
    agreement: Agreement,
    title: str,
    header: str,
    lines: Sequence[tuple[str, Estimate, Estimate, bool]],
) -> Table:
    """Plot lines of (name, coefficient, raw agreement, whether it is between people)."""
    level, estimates = words.level(agreement.confidence), [estimate for _, estimate, _, _ in lines]
    used = listed(sorted({COEFFICIENTS[estimate.coefficient] for estimate in estimates}))
    legend = [("Two people", Mark(0, None, GREY, "square")), ("Other pairs", Mark(0, None, GOOD))]
    axis = coefficient_axis(3, estimates)
    return Table(
        title,
        raters_line(agreement),
        [
            Column(header, "left", widest=250),
            Column("Items"),
            Column("Same label"),
            Column("Agreement"),
            Column(f"{level} interval", "left"),
        ],
        [
            Line(
                [
                    Cell(name, INK),
                    Cell(f"{estimate.items:,}", MUTED),
                    (
                        words.blank("none shared")
                        if raw.value is None
                        else Cell(words.percent(raw.value))
                    ),
                    *estimate_cells(estimate),
                ],
                [estimate_mark(estimate, people=people)],
            )
            for name, estimate, raw, people in lines
        ],
        [
            f"Agreement is {used}; lines are {level} intervals.",
            *(note.text for note in agreement.notes),
            *assumption_lines(agreement),
        ],
        replace(axis, legend=legend if len({line[3] for line in lines}) > 1 else ()),
    )


def trust_exhibit(agreement: Agreement) -> Table | None:
    """Plot each judge's agreement with people beside theirs with each other, if any judge."""
    if not agreement.judges:
        return None
    lines, estimates = [], []
    for judge in judges_by_trust(agreement):
        answer = TRUST[judge.trust.verdict]
        name, verdict = Cell(judge.name, bold=True), Cell(answer.label, answer.colour, bold=True)
        for place, (between, estimate, people) in enumerate(_comparisons(judge, agreement)):
            cells = [
                Cell(between, MUTED),
                Cell(f"{estimate.items:,}", MUTED),
                *estimate_cells(estimate),
            ]
            lines.append(
                Line(
                    [*([Cell("")] * 2 if place else [name, verdict]), *cells],
                    [estimate_mark(estimate, people=people)],
                    continues=place > 0,
                )
            )
            estimates.append(estimate)
    level = words.level(agreement.confidence)
    named = f"People: {listed([*agreement.people], most=5)}"
    return Table(
        agreement_headline(agreement),
        named if agreement.people else f"Right answers: {agreement.reference}",
        [
            Column("Judge", "left", widest=150),
            Column("Trust it?", "left"),
            Column("Between", "left"),
            Column("Items"),
            Column("Agreement"),
            Column(f"{level} interval", "left", widest=120),
        ],
        lines,
        [
            f"“Yes” needs {STRONG}, or to be clearly within {CLOSE} of what two people reach;"
            f" “Mostly” needs {FAIR}. Agreement is {COEFFICIENTS[estimates[0].coefficient]}.",
            *assumption_lines(agreement),
        ],
        coefficient_axis(4, estimates),
    )


def _comparisons(judge: Judge, agreement: Agreement) -> Iterator[tuple[str, Estimate, bool]]:
    """Yield each label, its estimate, and whether it is among people. The deciding one is first."""
    if not judge.benchmark:
        yield f"Judge and {agreement.reference}", judge.agreement, False
    if judge.standing and judge.standing.among_people.value is not None:
        yield "Judge and a person", judge.standing.with_people, False
        yield "Two people", judge.standing.among_people, True


def correction_exhibit(review: Review, check: JudgeCheck) -> Table:
    """Plot a change as a judge scored it, and as corrected by people's labels."""
    change, scale = check.change, check.scale
    factor, level = words.display_factor(scale), words.level(review.settings.confidence)

    def line(label: str, items: str, interval: Interval) -> Line:
        look = words.interval_look(interval, scale.sign)
        return Line(
            [
                Cell(label, INK, bold=True),
                Cell(items, MUTED),
                Cell(scale.change(interval.estimate)),
                Cell(words.change_range(scale, interval), MUTED),
                Cell(look.label, look.colour, look.strong),
            ],
            [look.mark(interval, factor)],
        )

    baseline, candidate = review.run_names
    return Table(
        narrative.correction_headline(check),
        f"Candidate {candidate} against baseline {baseline}, on"
        f" {narrative.corrected_tasks(check)}" + framing.synthetic_note(review),
        [
            Column("Change", "left"),
            Column("Items"),
            Column("Size"),
            Column(f"{level} interval", "left"),
            Column("Shows", "left"),
        ],
        [
            line("As the judge scored it", f"{change.items:,}", change.judged),
            line("Corrected by people", f"{change.labelled:,} labelled", change.corrected),
        ],
        [
            (
                f"On the {counted(change.labelled, 'labelled item')}, the judge’s change was"
                f" {scale.change(change.bias.estimate)} off people’s, and is corrected by that much"
                " (prediction-powered inference). That is fair only if they were chosen at random."
                " All items count equally here, with no allowance for other rows."
            ),
            *check.caveats,
        ],
        Axis(
            2,
            "Change in percentage points"
            if scale.bounds == UNIT
            else "Change in the score’s own units",
            reverse=not scale.higher_is_better,
            directions=("candidate worse", "candidate better"),
        ),
    )


def ratings_exhibit(ratings: Ratings, lines: Sequence[int], some: range) -> Table:
    """List the rated items at the positions `some` of `lines`, for the user to choose from."""
    keys = [ratings.keys[lines[n]] for n in some]
    return Table(
        "",
        "",
        [Column("Item", "left")],
        [Line([Cell(words.excerpt(" · ".join(filter(None, key)), 90))]) for key in keys],
    )


def rating_fields(ratings: Ratings, position: int, raters: Sequence[str]) -> dict[str, str]:
    """Return one rated item's texts by label: each rater's rating, then its other columns."""
    line = ratings.line(position)
    said = "\n".join(f"{rater}: {line.get(rater, '(no label)')}" for rater in raters)
    rest = {
        words.ROLES.get(name, name): text
        for name, text in line.items()
        if name not in (*raters, *Key._fields)
    }
    return {"Labels": said, **rest}
