"""Judges beside people, and the change once the judge's mistakes are taken off."""

from collections.abc import Iterator

from evalstats.agreement.judge_accuracy import CONSENSUS, Judge, JudgeComparison, Lean
from evalstats.agreement.reliability import Agreement
from evalstats.comparison.scale import UNIT
from evalstats.notes import counted, listed
from evalstats.report.exhibit import BAD, GOOD, INK, MUTED, Axis, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.agreement import (
    COEFFICIENTS,
    coefficient_axis,
    estimate_cells,
    estimate_mark,
    number,
)
from evalstats.report.text import narrative, words
from evalstats.review import Review
from evalstats.review.judge_check import JudgeCheck
from evalstats.stats.intervals import Interval

_STANDINGS = {
    "further": ("Less close", "less close to people than people are to each other", BAD),
    "unclear": (
        "Unclear",
        "not yet shown to be as close to people as people are to each other",
        MUTED,
    ),
    "as_close": ("As close", "as close to people as people are to each other", GOOD),
    "closer": ("Closer", "closer to people than people are to each other", GOOD),
}


def standing_exhibit(agreement: Agreement) -> Exhibit | None:
    """Each judge against people, beside people against each other. None without two people."""
    standings = {judge.name: judge.standing for judge in agreement.judges if judge.standing}
    if not standings:
        return None
    clauses = [
        f"{listed([f'“{name}”' for name in names])} {'is' if len(names) == 1 else 'are'} {clause}"
        for verdict, (_, clause, _) in _STANDINGS.items()
        if (names := [name for name, own in standings.items() if own.verdict == verdict])
    ]
    lines, estimates = [], []
    for name, own in standings.items():
        label, _, colour = _STANDINGS[own.verdict]
        estimates += [own.with_people, own.among_people]
        lines += [
            Line(
                [
                    Cell(name, bold=True),
                    Cell("Judge and a person", MUTED),
                    *estimate_cells(own.with_people),
                    Cell(label, colour, bold=True),
                ],
                [estimate_mark(own.with_people, people=False)],
            ),
            Line(
                [Cell(""), Cell("Two people", MUTED), *estimate_cells(own.among_people), Cell("")],
                [estimate_mark(own.among_people, people=True)],
                continues=True,
            ),
        ]
    level = words.level(agreement.confidence)
    return Exhibit(
        clauses[0] if len(clauses) > 2 else "; ".join(clauses),
        f"People: {listed([*agreement.people], most=5)}",
        [
            Column("Judge", "left", widest=190),
            Column("Between", "left"),
            Column("Agreement"),
            Column(f"{level} interval", "left"),
            Column("Verdict", "left"),
        ],
        lines,
        [
            f"Agreement is {COEFFICIENTS[estimates[0].coefficient]}, on the items that the judge"
            f" and two people rated; lines are {level} BCa bootstrap intervals. The verdict rests"
            " on the gap between the two, item by item, so it can be clear where the lines"
            " overlap. “As close” rules out a shortfall of 0.1."
        ],
        coefficient_axis(2, estimates),
    )


def judge_findings(agreement: Agreement) -> Iterator[str]:
    """Each judge against the reference, and then which is the better."""
    for judge in agreement.judges:
        if judge.raw.value is not None:
            own = judge.agreement
            figure = (
                ""
                if own.value is None
                else f" ({COEFFICIENTS[own.coefficient]} {number(own.value)})"
            )
            yield (
                f"“{judge.name}” matches {agreement.reference} on {words.percent(judge.raw.value)}"
                f" of ratings{figure}."
            )
    yield from map(_duel, agreement.duels)


def lean_findings(agreement: Agreement) -> list[str]:
    return [_lean(judge, judge.lean, agreement) for judge in agreement.judges if judge.lean]


def correction_exhibit(review: Review, check: JudgeCheck) -> Exhibit:
    change, scale = check.change, check.scale
    factor, level = 100 if scale.bounds == UNIT else 1, words.level(review.settings.confidence)

    def line(label: str, items: str, interval: Interval) -> Line:
        look = words.shows(interval, scale.sign)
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
    return Exhibit(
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
                f"On the {counted(change.labelled, 'labelled item')}, the judge’s change minus"
                f" people’s was {scale.change(change.bias.estimate)}; the correction takes that off"
                " (prediction-powered inference). It is fair only if those items were chosen at"
                " random. All items count equally here, with no allowance for other rows."
            ),
            *check.caveats,
        ],
        Axis(
            2,
            "Change in percentage points" if factor == 100 else "Change in the score’s own units",
            reverse=not scale.higher_is_better,
            directions=("candidate worse", "candidate better"),
        ),
    )


def _duel(duel: JudgeComparison) -> str:
    if duel.adjusted_p is None:
        return f"“{duel.first}” and “{duel.second}” cannot be compared on these items."
    test = f"p-value {words.pvalue(duel.adjusted_p)}, permutation test"
    if duel.better is None:
        return f"Neither “{duel.first}” nor “{duel.second}” is clearly the better judge ({test})."
    other = duel.first if duel.better == duel.second else duel.second
    return (
        f"“{duel.better}” is a better judge than “{other}”, by"
        f" {number(abs(duel.difference.value or 0))} in agreement ({test})."
    )


def _lean(judge: Judge, lean: Lean, agreement: Agreement) -> str:
    size, whom = (
        abs(lean.difference.estimate),
        (
            "people"
            if agreement.reference in (*agreement.people, CONSENSUS)
            else agreement.reference
        ),
    )
    if lean.direction is None:
        return f"“{judge.name}” shows no clear lean."
    if lean.label is not None:
        return (
            f"“{judge.name}” says “{lean.label}” {lean.direction.replace('_', ' ')} than {whom}, by"
            f" {100 * size:.1f} in 100 ratings."
        )
    way = "higher" if lean.difference.estimate > 0 else "lower"
    amount = f"{100 * size:.1f} points" if agreement.level == "nominal" else f"{size:.2f}"
    return (
        f"“{judge.name}” is too {lean.direction}: it scores {amount} {way} than {whom} on average."
    )
