"""The tables behind a review's verdict: counts and tests, corrected grades, and speed and cost."""

from collections.abc import Iterator
from dataclasses import replace

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.resources import Resource, clear_changes, percentage, resource_name
from evalstats.analysis.verdict import CHANGES
from evalstats.model.notes import listed
from evalstats.report.charts.palette import INK, MUTED
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Table
from evalstats.report.exhibits import framing
from evalstats.report.text import annotations, words
from evalstats.review import Review

_CHANCE = "Chance of a change this large if nothing changed (p-value)"
_COUNTS = "Items that were"
_CHANGE = Column("Change", hint="Candidate minus baseline; for percentages, in points.")
_OTHER_TEST = Column(
    "Other test",
    hint="The deciding test, where it is neither of these two.",
    group=_CHANCE,
    widest=85,
)
_VERDICT = Column("Verdict", "left", hint="Hover over a verdict for its meaning.", widest=115)
_COLUMNS = [
    _CHANGE,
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
    _OTHER_TEST,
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
    _VERDICT,
]
_DECIDES = "◆"
_OTHER_TESTS = ("sign_flip", "welch", "normal")
_UNNEEDED = words.blank("not needed", "The marked test decides this row.")


def details_exhibit(review: Review) -> Table:
    """Tabulate each row's change, fixed and broken items, p-values and normalized gain."""
    shown = framing.shown_findings(review)
    table = Table(
        framing.title(review),
        framing.subtitle(review),
        [framing.name_column(review), framing.ITEMS, *_COLUMNS],
        [_details_line(review, key, finding) for key, finding in shown],
        [
            *_details_footnotes(review, [finding for _, finding in shown]),
            *framing.closing_notes(review),
        ],
    )
    needed = any(finding.test in _OTHER_TESTS for _, finding in shown)
    return table if needed else table.without(_OTHER_TEST)


def tests_exhibit(review: Review) -> Table:
    """Tabulate only the counts and tests, for where the forest plot's numbers stand just above."""
    table = details_exhibit(review).without(framing.ITEMS, _CHANGE, _VERDICT)
    title = f"Items that moved, and p-values ({_DECIDES} decides the row)"
    return replace(table, title=title)


def column_meanings(exhibit: Table) -> list[str]:
    """Explain a table's columns and the verdicts, a sentence for each."""
    return [
        *(f"{column.header}: {column.hint}" for column in exhibit.columns[:-1] if column.hint),
        *(f"“{look.label}”: {look.meaning}" for look in words.ROW_VERDICTS),
    ]


def _details_line(review: Review, key: int | None, finding: Finding) -> Line:
    name, verdict = framing.name_cell(review, finding), framing.verdict_cell(review, finding)
    if finding.items_to_settle and _is_only_unclear(review, finding):
        verdict = Cell(
            f"{verdict.text}: needs about {finding.items_to_settle:,} items",
            MUTED,
            hint=verdict.hint,
        )
    is_scored = isinstance(finding, Row) and finding.difference is not None
    nothing = words.blank("no scores")
    if finding.difference is not None:
        nothing = words.blank("per task", "This is given for each row, not for the overall score.")
    return Line(
        [
            name,
            framing.items_cell(finding),
            framing.change_cell(finding.scale, finding.difference, bold=name.bold),
            *(
                _counts_and_tests(finding)
                if isinstance(finding, Row) and is_scored
                else [nothing] * 4
            ),
            _deciding_cell(finding) if finding.test in _OTHER_TESTS else _UNNEEDED,
            nothing if finding.difference is None else Cell(words.pvalue(finding.adjusted_p)),
            _normalized_gain_cell(finding) if isinstance(finding, Row) and is_scored else nothing,
            verdict,
        ],
        key=key,
        total=key is None,
        regression=words.is_regression(finding),
    )


def _is_only_unclear(review: Review, finding: Finding) -> bool:
    """Tell whether nothing but too few items keeps a verdict open."""
    has_cause = words.held_back_by(finding) or framing.rests_on_leaks(review, finding)
    return finding.verdict == "unclear" and not (has_cause or words.is_regression(finding))


def _deciding_cell(finding: Finding) -> Cell:
    """Write the p-value of the test that decides a row, with its mark."""
    assert finding.test is not None
    return Cell(
        f"{_DECIDES} {words.pvalue(finding.pvalue)}",
        hint=f"The {words.TESTS[finding.test]} decides this row.",
    )


def _counts_and_tests(row: Row) -> list[Cell]:
    if row.is_summary:
        return [words.blank("no items", "Only a published score is known.")] * 4
    unpaired = words.blank("items differ", "The runs’ items could not be matched.")
    counts = [
        unpaired if count is None else Cell(f"{count:,}") for count in (row.improved, row.worsened)
    ]
    if row.test == "sign":
        sign = _deciding_cell(row)
    elif row.sign_p is not None:
        sign = Cell(words.pvalue(row.sign_p), MUTED)
    else:
        sign = (
            unpaired
            if row.design == "unpaired"
            else words.blank("none moved", "No item’s score changed.")
        )
    if row.test == "fisher":
        fisher = _deciding_cell(row)
    else:
        fisher = (
            _missing_fisher_cell(row)
            if row.fisher_p is None
            else Cell(words.pvalue(row.fisher_p), MUTED)
        )
    return [*counts, sign, fisher]


def _missing_fisher_cell(row: Row) -> Cell:
    """Say why a row has no Fisher p-value."""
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


def _normalized_gain_cell(row: Row) -> Cell:
    if row.normalized_gain is None:
        return words.blank(
            "no top score" if row.scale.bounds is None else "side by side",
            "There is no perfect score to measure the gap to.",
        )
    if row.normalized_gain == 0 and row.relative_gain < -1e-9:
        return words.blank("no gap before", "The baseline was perfect, so read the change instead.")
    share = abs(row.normalized_gain)
    size = f"{share:,.0%}" if share > 0.005 else "<1%"
    text = f"{size} {'wider' if row.normalized_gain < 0 else 'closed'}" if share > 1e-9 else "same"
    if caveat := next((note.text for note in row.notes if note.code == "near_ceiling"), None):
        return Cell(f"{text}*", MUTED, hint=caveat)
    return Cell(text, hint=f"A normalized gain of {row.normalized_gain:+z.2f}.".replace("-", "−"))


def _details_footnotes(review: Review, shown: list[Finding]) -> Iterator[str]:
    others = ", ".join(
        sorted({words.TESTS[finding.test] for finding in shown if finding.test in _OTHER_TESTS})
    )
    other_tests = f" (“Other test”: {others})" if others else ""
    yield (
        f"{_DECIDES} marks the test that decides the row{other_tests}."
        f" {framing.verdict_rule(review)} Changes in percentages are in points."
    )
    if any(isinstance(finding, Row) and finding.clustered for finding in shown):
        yield "With clusters, the tests count whole clusters that moved, not items."
    near = any(
        isinstance(row, Row) and row.normalized_gain and note.code == "near_ceiling"
        for row in shown
        for note in row.notes
    )
    yield (
        "The change in the gap to a perfect score is the normalized gain: from 60% to 70% closes"
        " 25% of it."
        + (
            " * The baseline was near the top, where this figure misleads: read the change instead."
            if near
            else ""
        )
    )


def regrading_exhibit(review: Review) -> Table | None:
    """Tabulate the rows that corrections affect, as scored and as corrected."""
    if (regrading := review.regrading) is None:
        return None
    corrected = _by_key(regrading.corrected)
    grades, questions = Column("Corrections"), Column("Left out")
    lines = []
    for key, before in _by_key(regrading.as_scored).items():
        after = corrected.get(key)
        count = regrading.counts[key] if key else regrading.counts.total()
        gone = (
            max(0, before.items - (after.items if after else 0))
            if key
            else regrading.wrong_questions
        )
        if (
            count
            or gone
            or not after
            or (before.verdict, before.difference) != (after.verdict, after.difference)
        ):
            cells = [
                framing.name_cell(review, before),
                Cell(f"{count:,}", MUTED),
                Cell(f"{gone:,}", MUTED),
            ]
            cells += [*_change_and_verdict(before), *_change_and_verdict(after)]
            regression = any(map(words.is_regression, filter(None, [before, after])))
            lines.append(Line(cells, total=key is None, regression=regression))
    exhibit = Table(
        words.capitalise(annotations.corrections_phrase(regrading)),
        framing.subtitle(review),
        [
            Column("Row", "left", widest=190),
            grades,
            questions,
            *(
                column
                for group in annotations.regrading_labels(regrading)
                for column in (
                    Column("Change", group=group),
                    Column("Verdict", "left", group=group),
                )
            ),
        ],
        lines,
        footnotes=[
            "A change is the candidate minus the baseline, in points for a percentage.",
            annotations.grades_in_use(review),
            annotations.correction_bias(regrading),
        ],
    )
    counts = {grades: regrading.count, questions: regrading.wrong_questions}
    return exhibit.without(*(column for column, count in counts.items() if not count))


def _by_key(comparison: Comparison) -> dict[tuple[str, str] | None, Finding]:
    return {
        (finding.task, finding.metric) if isinstance(finding, Row) else None: finding
        for finding in comparison.findings
    }


def _change_and_verdict(finding: Finding | None) -> list[Cell]:
    if finding is None:
        return [Cell("–", MUTED), Cell("Nothing left", MUTED)]
    return [framing.change_cell(finding.scale, finding.difference), words.verdict_cell(finding)]


def resources_exhibit(review: Review) -> Table | None:
    """Plot the relative change in each resource, such as latency, cost or tokens."""
    if not (resources := review.comparison.resources):
        return None
    level = words.level(review.settings.confidence)
    names = [resource_name(resource.metric) for resource in resources]
    clear = [*clear_changes(resources, "worse"), *clear_changes(resources, "better")]
    return Table(
        f"Per item: {listed(clear)}" if clear else f"No clear change in {listed(names)}",
        framing.subtitle(review),
        [
            Column("Measure", "left"),
            Column("Run", "left"),
            Column("Average"),
            Column("Median", part="interval"),
            Column("95th percentile", hint="One attempt in twenty takes more.", part="interval"),
            Column("Change in average"),
            Column("Verdict", "left", widest=100),
        ],
        [line for resource in resources for line in _resource_lines(resource, review.run_names)],
        [
            f"Lines are {level} intervals for the change in the average, over all compared tasks."
            " One attempt in twenty is above the 95th percentile."
            + (
                " Where no unit is shown, it is the file’s own."
                if any(not resource.scale.unit for resource in resources)
                else ""
            )
        ],
        Axis(
            5,
            "Change as a share of the baseline",
            suffix="%",
            reverse=True,
            directions=("takes more", "takes less"),
        ),
    )


def _resource_lines(resource: Resource, runs: tuple[str, str]) -> list[Line]:
    look, scale = words.VERDICTS[resource.verdict], resource.scale
    name = resource_name(resource.metric)
    if scale.unit == "tokens" and resource.verdict in CHANGES:
        # Outputs that are cut off or empty take fewer tokens too.
        label = "More" if resource.difference > 0 else "Fewer"
        look = replace(look, label=label, colour=INK)
    before, after = (
        [
            Cell(run, MUTED),
            *(Cell(scale.score(value)) for value in (usage.mean, usage.median, usage.p95)),
        ]
        for run, usage in zip(runs, (resource.baseline, resource.candidate), strict=True)
    )
    change, marks = scale.change(resource.difference), []
    if resource.relative is not None:
        change += f" ({percentage(resource.relative, signed=True)})"
        factor, interval = 100 / abs(resource.baseline.mean), resource.interval
        ends = (factor * interval.low, factor * interval.high) if interval else None
        marks = [Mark(100 * resource.relative, ends, look.mark_colour, look.symbol, look.strong)]
    return [
        Line([Cell(words.capitalise(name), bold=look.strong), *before, Cell(""), Cell("")]),
        Line(
            [
                Cell(""),
                *after,
                Cell(change, bold=look.strong),
                Cell(look.label, look.colour, look.strong),
            ],
            marks,
            continues=True,
        ),
    ]
