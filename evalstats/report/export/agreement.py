"""The raters' agreement as files, for ratings with or without runs."""

from collections.abc import Sequence

from evalstats.agreement.estimation import Estimate
from evalstats.agreement.reliability import Agreement
from evalstats.literal import csv_bytes
from evalstats.model.ratings import Key, Ratings
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.exhibits.agreement import (
    agreement_headline,
    agreement_reasons,
    assumption_lines,
    coefficients_exhibit,
    confusion_exhibit,
    duel_findings,
    lean_findings,
    raters_line,
)
from evalstats.report.exhibits.catalogue import agreement_exhibits
from evalstats.report.text.provenance import inputs_exhibit
from evalstats.report.text.trust import trust_colour, trust_step
from evalstats.report.text.words import ROLES, excerpt
from evalstats.report.writers import html


def agreement_findings(agreement: Agreement) -> list[str]:
    return [*agreement_reasons(agreement), *duel_findings(agreement), *lean_findings(agreement)]


def agreement_report(agreement: Agreement, ratings: Ratings) -> bytes:
    confusions = [
        confusion_exhibit(agreement.confusion(judge.name, agreement.reference))
        for judge in agreement.judges
        if agreement.reference
    ]
    return html.page(
        "base.html",
        colour=trust_colour(agreement),
        headline=agreement_headline(agreement),
        findings=[*assumption_lines(agreement), *agreement_findings(agreement)],
        step=trust_step(agreement),
        context=raters_line(agreement),
        charts=html.pictures(
            [*agreement_exhibits(agreement).values(), *confusions, coefficients_exhibit(agreement)]
        ),
        inputs=inputs_exhibit({"Ratings": ratings.files}),
    )


def agreement_csv(agreement: Agreement) -> bytes:
    """Every estimate, unrounded."""
    lines: list[tuple[str, Estimate]] = [
        *(("all raters", own) for own in agreement.coefficients.values()),
        *(
            (f"{pair.first} and {pair.second or 'all the others'}", own)
            for pair in agreement.pairs
            for own in (pair.agreement, pair.raw)
        ),
        *(
            (f"field {field.name}", own)
            for field in agreement.fields
            for own in (field.agreement, field.raw)
        ),
        *(
            (f"{judge.name} and {agreement.reference}", own)
            for judge in agreement.judges
            for own in (judge.agreement, judge.raw)
        ),
    ]
    header = (
        "between coefficient items value low high standard_error pvalue caveat level confidence"
    )
    return csv_bytes(
        header.split(),
        (
            [
                *(between, own.coefficient, own.items, own.value),
                *((own.interval.low, own.interval.high) if own.interval else (None, None)),
                *(own.standard_error, own.pvalue, own.caveat),
                *(agreement.level, agreement.confidence),
            ]
            for between, own in lines
        ),
    )


def ratings_exhibit(ratings: Ratings, lines: Sequence[int], some: range) -> Table:
    """Some of these lines of the ratings, to choose from."""
    keys = [ratings.keys[lines[n]] for n in some]
    return Table(
        "",
        "",
        [Column("Item", "left")],
        [Line([Cell(excerpt(" · ".join(filter(None, key)), 90))]) for key in keys],
    )


def rating_fields(ratings: Ratings, position: int, raters: Sequence[str]) -> dict[str, str]:
    """One rated thing: who said what, and then all else that is known of it."""
    line = ratings.line(position)
    said = "\n".join(f"{rater}: {line.get(rater, '(no label)')}" for rater in raters)
    rest = {
        ROLES.get(name, name): text
        for name, text in line.items()
        if name not in (*raters, *Key._fields)
    }
    return {"Labels": said, **rest}
