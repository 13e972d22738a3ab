"""How well raters agree, and where they differ."""

from collections.abc import Sequence
from dataclasses import replace

from evalstats.agreement.confusion import Confusion
from evalstats.agreement.estimation import Estimate
from evalstats.agreement.reliability import Agreement
from evalstats.model.notes import counted, listed
from evalstats.report.exhibit import (
    BAD,
    GOOD,
    GREY,
    INK,
    MUTED,
    Axis,
    Cell,
    Column,
    Exhibit,
    Line,
    Mark,
)
from evalstats.report.text import words
from evalstats.report.text.trust import trust_findings, trust_headline
from evalstats.stats.intervals import Interval

COEFFICIENTS = {
    "percent_agreement": "Raw agreement",
    "cohen_kappa": "Cohen’s kappa",
    "scott_pi": "Scott’s pi",
    "fleiss_kappa": "Fleiss’ kappa",
    "gwet_ac1": "Gwet’s AC1",
    "gwet_ac2": "Gwet’s AC2",
    "krippendorff_alpha": "Krippendorff’s alpha",
    "kendall_w": "Kendall’s W",
    "jaccard": "Jaccard",
    "masi": "MASI",
}


def agreement_headline(agreement: Agreement) -> str:
    """Whether the judges can be trusted; without any, how well the raters agree."""
    if agreement.judges:
        return trust_headline(agreement)
    raters, main = f"The {counted(len(agreement.raters), 'rater')}", agreement.headline
    if main.value is None:
        return f"{raters}’ agreement cannot be told from chance"
    if any(own.status == "doubted" for own in agreement.questions):
        return f"{raters}’ agreement depends on how their labels are read"
    return f"{raters} agree {agreement.strength or 'little or no more than chance would'}"


def assumed(agreement: Agreement) -> list[str]:
    return [f"Assumed, and the result depends on it: {own.text}" for own in agreement.questions]


def agreement_reasons(agreement: Agreement) -> list[str]:
    """The figures behind the headline."""
    return [*trust_findings(agreement)] if agreement.judges else [_figures(agreement)]


def _figures(agreement: Agreement) -> str:
    """The coefficient that suits the data, with raw agreement beside it."""
    main, raw = agreement.headline, agreement.raw.value
    text = (
        f"They give the same label {words.percent(raw or 0)} of the time, on"
        f" {counted(agreement.items, 'item')}."
    )
    if main.value is None:
        return f"{text} {main.caveat or ''}".strip()
    method = COEFFICIENTS[agreement.main]
    if main.interval:
        method += f"; {words.level(agreement.confidence)} interval {_span(main.interval)}"
    return (
        f"{text} On a scale where 1 is perfect and 0 is {_zero(main)}, that is"
        f" {words.coefficient(main.value)} ({method})."
    )


def pairs_exhibit(agreement: Agreement) -> Exhibit:
    pairs = sorted(agreement.pairs, key=lambda pair: -(pair.agreement.value or 0))
    matching = f"{words.percent(agreement.raw.value or 0)} of their labels match"
    return _forest(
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


def fields_exhibit(agreement: Agreement) -> Exhibit | None:
    if not agreement.fields:
        return None
    lowest = min(agreement.fields, key=lambda field: field.raw.value or 0)
    lines = [(field.name, field.agreement, field.raw, False) for field in agreement.fields]
    return _forest(agreement, f"By field, the raters differ most on {lowest.name}", "Field", lines)


def coefficients_exhibit(agreement: Agreement) -> Exhibit:
    return Exhibit(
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
                    Cell(f"{own.items:,}", MUTED),
                    *estimate_cells(own),
                    words.blank("undefined")
                    if own.pvalue is None
                    else Cell(words.pvalue(own.pvalue)),
                ]
            )
            for name, own in agreement.coefficients.items()
        ],
        [
            f"Labels are taken as {words.LEVELS[agreement.level].lower()}. Intervals resample whole"
            " items (BCa bootstrap); p-values shuffle them."
        ],
    )


def confusion_exhibit(confusion: Confusion) -> Exhibit:
    """A cell's key is its position, counted along the rows."""
    counts, size = confusion.counts, len(confusion.labels)
    total = sum(map(sum, counts))
    differing = total - sum(counts[n][n] for n in range(size))
    return Exhibit(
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
        ["Counts on the diagonal are agreements; those in bold are disagreements."],
    )


def largest_disagreement(confusion: Confusion) -> int:
    """The key of the cell to look at first; without any disagreement, of the fullest."""
    cells = [
        (a != b and count > 0, count)
        for a, row in enumerate(confusion.counts)
        for b, count in enumerate(row)
    ]
    return cells.index(max(cells)) if cells else 0


def raters_line(agreement: Agreement) -> str:
    return f"{listed([*agreement.raters], most=5)}, on {counted(agreement.items, 'item')}"


def estimate_cells(own: Estimate) -> list[Cell]:
    """A coefficient and its interval, or the reason for each that is absent."""
    reason = words.blank(own.caveat or "undefined")
    return [
        words.blank("undefined")
        if own.value is None
        else Cell(words.coefficient(own.value), bold=True),
        reason if own.interval is None else Cell(f"[{_span(own.interval, ', ')}]", MUTED),
    ]


def estimate_mark(own: Estimate, *, people: bool) -> Mark:
    ends = (own.interval.low, own.interval.high) if own.interval else None
    return Mark(own.value, ends, GREY if people else GOOD, "square" if people else "circle")


def coefficient_axis(position: int, estimates: Sequence[Estimate]) -> Axis:
    lows = [own.interval.low for own in estimates if own.interval]
    lowest = min([0, *lows, *(own.value or 0 for own in estimates)])
    zero = _zero(estimates[0]) if estimates else "chance"
    return Axis(position, f"Agreement: 0 is {zero}, 1 is perfect", (lowest, 1))


def _forest(
    agreement: Agreement,
    title: str,
    header: str,
    lines: Sequence[tuple[str, Estimate, Estimate, bool]],
) -> Exhibit:
    """Each line is a name, its coefficient, its raw agreement, and whether it is among people."""
    level, estimates = words.level(agreement.confidence), [own for _, own, _, _ in lines]
    used = listed(sorted({COEFFICIENTS[own.coefficient] for own in estimates}))
    legend = [("Two people", Mark(0, None, GREY, "square")), ("Other pairs", Mark(0, None, GOOD))]
    axis = coefficient_axis(3, estimates)
    return Exhibit(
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
                    Cell(f"{own.items:,}", MUTED),
                    (
                        words.blank("none shared")
                        if raw.value is None
                        else Cell(words.percent(raw.value))
                    ),
                    *estimate_cells(own),
                ],
                [estimate_mark(own, people=people)],
            )
            for name, own, raw, people in lines
        ],
        [
            f"Agreement is {used}; lines are {level} BCa bootstrap intervals.",
            *(note.text for note in agreement.notes),
            *assumed(agreement),
        ],
        replace(axis, legend=legend if len({line[3] for line in lines}) > 1 else ()),
    )


def _span(interval: Interval, joint: str = " to ") -> str:
    return f"{words.coefficient(interval.low)}{joint}{words.coefficient(interval.high)}"


def _zero(own: Estimate) -> str:
    return "nothing in common" if own.coefficient in ("masi", "jaccard") else "chance"
