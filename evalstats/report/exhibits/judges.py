"""Judges beside people, and the change once the judge's mistakes are taken off."""

from collections.abc import Iterator

from evalstats.agreement.estimation import Estimate
from evalstats.agreement.judge_accuracy import CONSENSUS, Judge, JudgeComparison, Lean
from evalstats.agreement.reliability import Agreement
from evalstats.agreement.trust import CLOSE, FAIR, STRONG
from evalstats.analysis.scale import UNIT
from evalstats.model.notes import counted, listed
from evalstats.report.exhibit import INK, MUTED, Axis, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.agreement import (
    COEFFICIENTS,
    assumed,
    coefficient_axis,
    estimate_cells,
    estimate_mark,
)
from evalstats.report.text import narrative, words
from evalstats.report.text.trust import TRUST, ranked, trust_headline
from evalstats.review import Review
from evalstats.review.judge_check import JudgeCheck
from evalstats.stats.intervals import Interval

_TWO_PEOPLE = "Two people"


def trust_exhibit(agreement: Agreement) -> Exhibit | None:
    """Each judge against people, beside people against each other. None without a judge."""
    if not agreement.judges:
        return None
    lines, estimates = [], []
    for judge in ranked(agreement):
        answer = TRUST[judge.trust.verdict]
        name, verdict = Cell(judge.name, bold=True), Cell(answer.label, answer.colour, bold=True)
        for place, (between, own) in enumerate(_comparisons(judge, agreement)):
            cells = [Cell(between, MUTED), Cell(f"{own.items:,}", MUTED), *estimate_cells(own)]
            lines.append(
                Line(
                    [*([Cell("")] * 2 if place else [name, verdict]), *cells],
                    [estimate_mark(own, people=between == _TWO_PEOPLE)],
                    continues=place > 0,
                )
            )
            estimates.append(own)
    level = words.level(agreement.confidence)
    people = f"People: {listed([*agreement.people], most=5)}"
    return Exhibit(
        trust_headline(agreement),
        people if agreement.people else f"Right answers: {agreement.reference}",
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
            f" “Mostly” needs {FAIR}. Agreement is {COEFFICIENTS[estimates[0].coefficient]}, with"
            f" {level} BCa bootstrap intervals.",
            *assumed(agreement),
        ],
        coefficient_axis(4, estimates),
    )


def _comparisons(judge: Judge, agreement: Agreement) -> Iterator[tuple[str, Estimate]]:
    """The one that the answer rests on comes first."""
    if not judge.benchmark:
        yield f"Judge and {agreement.reference}", judge.agreement
    if judge.standing and judge.standing.among_people.value is not None:
        yield "Judge and a person", judge.standing.with_people
        yield _TWO_PEOPLE, judge.standing.among_people


def duel_findings(agreement: Agreement) -> list[str]:
    """Which judge is the better."""
    return [_duel(duel, agreement) for duel in agreement.duels]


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


def _duel(duel: JudgeComparison, agreement: Agreement) -> str:
    if duel.adjusted_p is None:
        return f"“{duel.first}” and “{duel.second}” cannot be compared on these items."
    test = f"p-value {words.pvalue(duel.adjusted_p)}, permutation test"
    if duel.better is None:
        return f"Neither “{duel.first}” nor “{duel.second}” is clearly the better judge ({test})."
    other = duel.first if duel.better == duel.second else duel.second
    return (
        f"“{duel.better}” is a better judge than “{other}”, by"
        f" {words.coefficient(abs(duel.difference.value or 0))} in agreement with"
        f" {agreement.reference} ({test})."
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
