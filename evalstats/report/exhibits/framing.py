"""What lets any exhibit of a review stand alone: names, rows, and all that it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.analysis.comparison import is_slight
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.scale import Scale
from evalstats.analysis.verdict import CHANGES
from evalstats.model.notes import counted, short_name
from evalstats.report.charts.palette import MUTED
from evalstats.report.charts.table import Cell, Column
from evalstats.report.text import annotations, health, narrative, provenance, words
from evalstats.review import Review

ITEMS = Column(
    "Items", hint="How many items were compared. Repeats of an item count once.", part="items"
)


def title(review: Review) -> str:
    """Return the user's title, or else the headline with the candidate's name in it."""
    name = short_name(review.run_names[1])
    subject = "The candidate" if name.lower() == "candidate" else name
    return review.display.title or narrative.headline(review, subject)


def subtitle(review: Review) -> str:
    """Say which runs were compared on how many items, and whether they are synthetic."""
    return comparison_line(review) + synthetic_note(review)


def comparison_line(review: Review) -> str:
    """Say which runs were compared, on how many items."""
    baseline, candidate = review.run_names
    runs = f"Candidate {candidate} against baseline {baseline}"
    if (baseline.lower(), candidate.lower()) == ("baseline", "candidate"):
        runs = "The candidate against the baseline"
    if review.choices.use_corrected and review.regrading:
        runs += f", {annotations.corrections_phrase(review.regrading)}"
    return f"{runs}, on {narrative.compared_items(review.comparison)}{words.scope(review.settings)}"


def synthetic_note(review: Review) -> str:
    """Return the end of a subtitle that marks sample data, or else nothing."""
    return ". Synthetic sample data." if review.synthetic else ""


def name_column(review: Review) -> Column:
    """Return the column of the rows' names, headed by what they are of."""
    rows = review.comparison.rows
    by_metric = (
        len({row.task for row in rows}) == 1 < len(rows)
        or review.name_of(rows[0]) == rows[0].metric_title
    )
    header = review.settings.by or ("Metric" if by_metric else "Task")
    return Column(header, "left", widest=190)


def shown_findings(review: Review) -> list[tuple[int | None, Finding]]:
    """Return the unhidden rows with their positions, most urgent first, then the overall row."""
    comparison, hidden = review.comparison, set(review.display.hidden)
    rows = [
        (key, row)
        for key, row in enumerate(comparison.rows)
        if (row.task, row.metric) not in hidden
    ]
    rows.sort(key=lambda pair: _urgency(pair[1]))
    return [*rows, *([(None, comparison.overall)] if comparison.overall else [])]


def _urgency(row: Row) -> tuple[int, float]:
    """Return a sort key: must-pass failures, losses, gains, and then the rest from the worst."""
    gain = round(row.gain / row.score_range, 12)
    if row.blocks or row.verdict == "worse":
        return (0 if row.blocks else 1), gain
    return (2, -gain) if row.verdict == "better" else (3, gain)


def run_columns(review: Review) -> list[Column]:
    """Return a column for each run's score, headed by its name."""
    return [
        Column(short_name(name), hint=f"The {role}’s average score.", part="scores")
        for role, name in zip(("baseline", "candidate"), review.run_names, strict=True)
    ]


def name_cell(review: Review, finding: Finding) -> Cell:
    """Write a row's name and scale, in bold if its change is confirmed."""
    if not isinstance(finding, Row):
        return Cell(words.overall_name(review.comparison), bold=True)
    name = words.with_scale(review.name_of(finding), finding.scale)
    return Cell(name, bold=finding.blocks or words.VERDICTS[finding.verdict].strong, hint=name)


def items_cell(finding: Finding) -> Cell:
    """Write a row's count of items, or both runs' counts if they differ."""
    if finding.is_summary:
        return words.items_cell(0, known=False)
    sides = finding.baseline, finding.candidate
    is_repeated = isinstance(finding, Row) and finding.single_item
    before, after = (side.units if is_repeated else side.items for side in sides)
    count = f"{before:,}" if before == after else f"{before:,} → {after:,}"
    if is_repeated:
        count = "1" if before == after == 1 else f"1, tried {count} times"
    return Cell(count, MUTED)


def score_cell(finding: Finding, mean: float | None) -> Cell:
    """Write a mean score in its row's units."""
    if mean is None:
        return words.blank("no scores")
    return Cell(finding.scale.score(mean) + ("" if isinstance(finding, Row) else "%"))


def change_cell(scale: Scale, difference: float | None, *, bold: bool = False) -> Cell:
    """Write a signed change in its scale's units."""
    return (
        words.blank("no scores")
        if difference is None
        else Cell(scale.change(difference), bold=bold)
    )


def leading_cells(name: Cell, finding: Finding) -> list[Cell]:
    """Return cells for a row's name, its items, both scores and the change."""
    scores = (score_cell(finding, side.mean) for side in (finding.baseline, finding.candidate))
    return [
        name,
        items_cell(finding),
        *scores,
        change_cell(finding.scale, finding.difference, bold=name.bold),
    ]


def verdict_cell(review: Review, finding: Finding) -> Cell:
    """Write a row's verdict, with ‡ if it depends on leaked items."""
    cell = words.verdict_cell(finding)
    if not rests_on_leaks(review, finding):
        return cell
    return replace(
        cell,
        text=f"{cell.text} ‡",
        hint="The verdict changes without the items found in the training text.",
    )


def rests_on_leaks(review: Review, finding: Finding) -> bool:
    """Tell whether a verdict would change without the items that a scan flagged."""
    leaks = review.leaks
    if leaks is None or review.comparison is not leaks.everything or not leaks.removed.any():
        return False
    if isinstance(finding, Row):
        return leaks.changes_verdict(finding)
    rest = leaks.remaining.overall if leaks.remaining else None
    return rest is None or rest.verdict != finding.verdict


def closing_notes(review: Review, *, methods: bool = True) -> Iterator[str]:
    """Yield the footnotes that end every exhibit of rows: omissions, guesses and settings."""
    comparison = review.comparison
    yield from (note.text for note in comparison.notes if note.code in ("filtered", "exploratory"))
    if review.settings.by:
        yield narrative.by_task_line(review)
    hidden = [row for row in comparison.rows if (row.task, row.metric) in review.display.hidden]
    if hidden:
        worse = sum(row.verdict == "worse" or row.blocks for row in hidden)
        leaning = sum(row.verdict == "leans_worse" for row in hidden)
        yield (
            f"{len(hidden):,} of {counted(len(comparison.rows), 'row')} not shown: {worse:,}"
            f" worse{f' and {leaning:,} leaning worse' if leaning else ''} among them. They still"
            " count in every verdict."
        )
    visible = [finding for _, finding in shown_findings(review) if isinstance(finding, Row)]
    yield from narrative.hidden_losses(review)
    yield " ".join(health.open_questions(review))
    if review.regrading:
        warning = (
            annotations.correction_bias(review.regrading) if review.choices.use_corrected else ""
        )
        yield f"{annotations.grades_in_use(review)} {warning}".strip()
    yield f"{health.cautions(review, visible)} {health.evidence_line(review)}".strip()
    source = f"Data: {review.display.source}" if review.display.source else ""
    settings = provenance.changed_settings(review.settings, review.decision.rows, methods=methods)
    yield " ".join(
        filter(None, [health.left_out(review), health.contamination_line(review), settings, source])
    )


def verdict_rule(review: Review, shown: Sequence[Finding] = (), *, method: bool = True) -> str:
    """Say what the verdicts of the `shown` rows, or of all, mean. `method` names the tests."""
    comparison = review.comparison
    settings, family, shown = (
        comparison.settings,
        len(comparison.findings),
        shown or comparison.findings,
    )
    tests = {finding.test for finding in shown}
    methods = [name for test, name in words.TESTS.items() if test in tests]
    rule = "“Better” and “Worse” are more than chance explains"
    if family > 1 and settings.correction == "none":
        rule += f", with no allowance for making {family:,} comparisons"
    elif family > 1:
        rule = f"“Better” and “Worse” hold after allowing for {family:,} comparisons"
        methods.append(f"{words.CORRECTIONS[settings.correction]} correction")
    leaning = [finding for finding in shown if finding.verdict.startswith("leans")]
    sentences = []
    if method and methods:
        sentences.append(f"{rule} ({', '.join(methods)}).")
    elif family > 1 and (leaning or any(finding.verdict in CHANGES for finding in shown)):
        sentences.append(f"{rule}.")
    if leaning:
        is_small = any(is_slight(finding, comparison) for finding in leaning)
        sentences.append(
            f"“Leans” is not confirmed{', or is too small to matter' if is_small else ''}."
        )
    if steady := [finding for finding in shown if finding.verdict == "no_meaningful_change"]:
        margins = {finding.scale.amount(finding.margin) for finding in steady}
        within = f"within {margins.pop()}" if len(margins) == 1 else "too small to matter"
        sentences.append(f"“No meaningful change” is {within}.")
    return " ".join([*sentences, verdict_marks(review, shown)]).strip()


def verdict_marks(review: Review, shown: Sequence[Finding] = ()) -> str:
    """Explain the † and ‡ that follow verdicts, if any does."""
    findings, meanings = shown or review.comparison.findings, []
    if held := sorted({*filter(None, map(words.held_back_by, findings))}):
        meanings.append(f"† The verdict depends on {', or on '.join(held)}.")
    if any(rests_on_leaks(review, finding) for finding in findings):
        meanings.append("‡ The verdict changes without the items found in the training text.")
    return " ".join(meanings)
