"""The table of every row's counts, p-values and gain."""

from collections.abc import Iterator

from evalstats.analysis.findings import Finding, Row
from evalstats.report.exhibit import MUTED, Cell, Column, Exhibit, Line
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review

_CHANCE = "Chance of a change this large if nothing changed (p-value)"
_COUNTS = "Items that were"
_COLUMNS = [
    Column("Change", hint="Candidate minus baseline; for percentages, in points."),
    Column("Fixed", hint="Items that score better with the candidate.", group=_COUNTS),
    Column("Broken", hint="Items that score worse with the candidate.", group=_COUNTS),
    Column(
        "Sign test",
        hint="Counts how many items went up and how many went down.",
        group=_CHANCE,
        widest=85,
    ),
    Column(
        "Fisher",
        hint="Compares two pass rates as if the runs had different items.",
        group=_CHANCE,
        widest=85,
    ),
    Column(
        "Other test",
        hint="The deciding test, where it is neither of these two.",
        group=_CHANCE,
        widest=85,
    ),
    Column(
        "Adjusted",
        hint="The deciding p-value, after allowing for the number of rows.",
        group=_CHANCE,
    ),
    Column(
        "Gap to a perfect score",
        hint="How much of that gap the candidate closed, or added to it (normalized gain).",
        widest=90,
    ),
    Column("Verdict", "left", hint="Hover over a verdict for its meaning.", widest=115),
]
_DECIDES = "◆"
_OTHER_TESTS = ("sign_flip", "welch", "normal")
_UNNEEDED = words.blank("not needed", "The marked test decides this row.")


def details_exhibit(review: Review) -> Exhibit:
    shown = framing.shown(review)
    table = Exhibit(
        framing.title(review),
        framing.subtitle(review),
        [framing.name_column(review), framing.ITEMS, *_COLUMNS],
        [_line(review, key, found) for key, found in shown],
        [*_footnotes(review, [found for _, found in shown]), *framing.closing(review)],
    )
    needed = any(found.test in _OTHER_TESTS for _, found in shown)
    return table if needed else table.without("Other test")


def column_meanings(exhibit: Exhibit) -> list[str]:
    return [
        *(f"{column.header}: {column.hint}" for column in exhibit.columns[:-1] if column.hint),
        *(f"“{look.label}”: {look.meaning}" for look in words.ROW_VERDICTS),
    ]


def _line(review: Review, key: int | None, found: Finding) -> Line:
    name, verdict = framing.name_cell(review, found), framing.verdict_cell(review, found)
    if found.items_to_settle and verdict.text == words.VERDICTS["unclear"].label:
        verdict = Cell(
            f"{verdict.text}: needs about {found.items_to_settle:,} items", MUTED, hint=verdict.hint
        )
    own = isinstance(found, Row) and found.difference is not None
    nothing = words.blank("no scores")
    if found.difference is not None:
        nothing = words.blank("per task", "This is given for each row, not for the overall score.")
    return Line(
        [
            name,
            framing.items_cell(found),
            framing.change_cell(found.scale, found.difference, bold=name.bold),
            *(_counts_and_tests(found) if isinstance(found, Row) and own else [nothing] * 4),
            _deciding(found) if found.test in _OTHER_TESTS else _UNNEEDED,
            nothing if found.difference is None else Cell(words.pvalue(found.adjusted_p)),
            _gain(found) if isinstance(found, Row) and own else nothing,
            verdict,
        ],
        key=key,
        total=key is None,
    )


def _deciding(found: Finding) -> Cell:
    assert found.test is not None
    return Cell(
        f"{_DECIDES} {words.pvalue(found.pvalue)}",
        hint=f"The {words.TESTS[found.test]} decides this row.",
    )


def _counts_and_tests(row: Row) -> list[Cell]:
    unpaired = words.blank("items differ", "The runs’ items could not be matched.")
    counts = [
        unpaired if count is None else Cell(f"{count:,}") for count in (row.improved, row.worsened)
    ]
    if row.test == "sign":
        sign = _deciding(row)
    elif row.sign_p is not None:
        sign = Cell(words.pvalue(row.sign_p), MUTED)
    else:
        sign = (
            unpaired
            if row.design == "unpaired"
            else words.blank("none moved", "No item’s score changed.")
        )
    if row.test == "fisher":
        fisher = _deciding(row)
    else:
        fisher = (
            _no_fisher(row) if row.fisher_p is None else Cell(words.pvalue(row.fisher_p), MUTED)
        )
    return [*counts, sign, fisher]


def _no_fisher(row: Row) -> Cell:
    if row.kind == "graded":
        return words.blank("not pass/fail", "Fisher’s test needs pass/fail scores.")
    if not row.counts_are_independent:
        reason = "related items" if row.clustered else "repeated items"
        return words.blank(reason, "Fisher’s test needs independent attempts.")
    if row.baseline.mean == row.candidate.mean and row.baseline.mean in (0, 1):
        return words.blank("all alike", "Every item has the same score in both runs.")
    return words.blank(
        "side by side", "One run’s win is the other’s loss, so there are not two rates to compare."
    )


def _gain(row: Row) -> Cell:
    if row.normalized_gain is None:
        return words.blank(
            "no top score" if row.scale.bounds is None else "side by side",
            "There is no perfect score to measure the gap to.",
        )
    size = f"{abs(row.normalized_gain):,.0%}"
    text = f"{size} {'wider' if row.normalized_gain < 0 else 'closed'}" if size != "0%" else "same"
    if caveat := next((note.text for note in row.notes if note.code == "near_ceiling"), None):
        return Cell(f"{text}*", MUTED, hint=caveat)
    return Cell(text, hint=f"A normalized gain of {row.normalized_gain:+z.2f}.".replace("-", "−"))


def _footnotes(review: Review, shown: list[Finding]) -> Iterator[str]:
    others = ", ".join(
        sorted({words.TESTS[found.test] for found in shown if found.test in _OTHER_TESTS})
    )
    other_tests = f" (“Other test”: {others})" if others else ""
    yield (
        f"{_DECIDES} marks the test that decides the row{other_tests}."
        f" {framing.verdict_rule(review)} Changes in percentages are in points."
    )
    if any(isinstance(found, Row) and found.clustered for found in shown):
        yield "With clusters, the tests count whole clusters that moved, not items."
    near = any(note.code == "near_ceiling" for found in shown for note in found.notes)
    yield (
        "The change in the gap to a perfect score is the normalized gain: from 60% to 70% closes"
        " 25% of it."
        + (
            " * The baseline was near the top, where this figure misleads: read the change instead."
            if near
            else ""
        )
        + " A word in place of a number says why there is none."
    )
