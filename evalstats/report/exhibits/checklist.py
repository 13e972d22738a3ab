"""The release criteria as a checklist, and a ranking's candidates against them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from evalstats.analysis import checklist
from evalstats.analysis.gate import FAILED, PASSED, UNDECIDED, Gate, GateStatus
from evalstats.model.criteria import Policy
from evalstats.report.charts.palette import BAD, GOOD, MUTED, UNSURE
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Table
from evalstats.report.text import words

if TYPE_CHECKING:
    from evalstats.analysis.ranking import Ranking


TITLE = "Release criteria"
OUTCOMES: Mapping[checklist.Outcome, Cell] = {
    "met": Cell("✓ Met", GOOD, bold=True),
    "missed": Cell("✕ Missed", BAD, bold=True),
    "unproven": Cell("? Unproven", UNSURE, bold=True),
    "unmeasured": Cell("? Not measured", UNSURE, bold=True),
}
STATUSES: Mapping[GateStatus, Cell] = {
    PASSED: Cell("✓ Ready", GOOD, bold=True),
    FAILED: Cell("✕ Not ready", BAD, bold=True),
    UNDECIDED: Cell("? No answer yet", UNSURE, bold=True),
}
_EDITED = "*"
_MOST_EXPLAINED = 4
_INSET = 0.12
"""The share of a plot that stays clear at each end, so that the shaded side always shows."""


def checklist_exhibit(
    gate: Gate, policy: Policy, confidence: float, context: str = "", credit: str = ""
) -> Table:
    """Draw each criterion's outcome, and its value and interval against its threshold."""
    lines, level = gate.checklist, words.level(confidence)
    open_reasons = [line.reason for line in lines if line.outcome in ("unproven", "unmeasured")]
    if (more := len(open_reasons) - _MOST_EXPLAINED) > 0:
        open_reasons[_MOST_EXPLAINED:] = [f"{more:,} more are open."]
    return Table(
        TITLE,
        context,
        [
            Column("Outcome", "left"),
            Column("Criterion", "left", widest=190),
            Column("The bar", "left", widest=180),
            Column("Result"),
            Column(f"{level} interval", part="interval"),
        ],
        [*map(_line, lines)],
        [*open_reasons, _origin(policy, credit)],
        Axis(
            3,
            "",
            limits=(0, 1),
            has_ticks=False,
            note="The shaded side is good enough. Lines are the likely range, each on its own"
            " scale.",
        ),
    )


def count_met(lines: Sequence[checklist.Line]) -> str:
    """Say how many criteria are met: "3 of 5"."""
    return f"{sum(line.outcome == 'met' for line in lines):,} of {len(lines):,}"


def candidates_exhibit(ranking: Ranking, context: str = "", credit: str = "") -> Table:
    """List which candidates meet the bar, those that do first."""
    assert ranking.policy is not None
    gates = [(run.name, run.gate) for run in ranking.listed if run.gate]
    gates.sort(key=lambda pair: (PASSED, UNDECIDED, FAILED).index(pair[1].status))
    lines = [
        Line(
            [
                STATUSES[gate.status],
                Cell(name, bold=True, hint=name),
                Cell(count_met(gate.checklist)),
                Cell(words.capitalise(gate.obstacle), MUTED),
            ]
        )
        for name, gate in gates
    ]
    columns = [
        Column("Outcome", "left"),
        Column("Candidate", "left", widest=230),
        Column("Criteria met"),
        Column("Why not", "left", widest=420),
    ]
    rules = (f"{line.subject} {line.rule}{_mark(line)}" for line in gates[0][1].checklist)
    notes = [f"The bar: {'; '.join(rules)}.", _origin(ranking.policy, credit)]
    return Table(TITLE, context, columns, lines, notes)


def removed_line(policy: Policy) -> str:
    """Name the criteria that were changed or removed after the results were shown, if any were."""
    rules = "; ".join(policy.removed)
    return rules and f"No longer asked for, since these results were shown: {rules}."


def _mark(line: checklist.Line) -> str:
    return f" {_EDITED}" if line.criterion and line.criterion.edited else ""


def _bar(line: checklist.Line) -> str:
    """The rule, and what it measures unless the name says so."""
    is_named = line.subject.casefold() in line.name.casefold()
    return line.rule if is_named else f"{line.subject} {line.rule}"


def _line(line: checklist.Line) -> Line:
    outcome = OUTCOMES[line.outcome]
    cells = [outcome, Cell(line.name + _mark(line), bold=True), Cell(_bar(line), MUTED)]
    if line.value is None or line.threshold is None:
        return Line([*cells, words.blank("none"), Cell("")], hint=line.reason)
    cells += [Cell(line.written(line.value), bold=True), Cell(_interval(line), MUTED)]
    ends = (line.interval.low, line.interval.high) if line.interval else ()
    finite = [number for number in (line.value, line.threshold, *ends) if math.isfinite(number)]
    low, high = min(finite), max(finite)

    def place(number: float) -> float:
        share = (number - low) / (high - low) if high > low else 0.5
        return min(1, max(0, _INSET + (1 - 2 * _INSET) * share))

    mark = Mark(place(line.value), None, outcome.colour, strong=True)
    if ends:
        span = (place(ends[0]), place(ends[1])) if high > low else (0.5, 0.5)
        mark = replace(mark, interval=span, dotted=not all(map(math.isfinite, ends)))
    good_side = (place(line.threshold), 1 if line.sign > 0 else 0)
    return Line(cells, [mark], good_side=good_side, hint=line.reason)


def _interval(line: checklist.Line) -> str:
    if line.interval is None:
        return "too few items"
    low, high = line.interval.low, line.interval.high
    if math.isfinite(low) and math.isfinite(high):
        return f"{line.written(low)} to {line.written(high)}"
    if math.isfinite(low):
        return f"{line.written(low)} or more"
    return f"{line.written(high)} or less" if math.isfinite(high) else "too few items"


def _origin(policy: Policy, credit: str) -> str:
    """Say how the bar has moved since the results were shown, and where the criteria are from."""
    is_edited = any(criterion.edited for criterion in policy.criteria)
    version = f" (checksum {policy.sha256[:12]}…)" if policy.sha256 else ", since edited"
    source = (policy.name and f" “{policy.name}”") + (
        policy.file and f" from {policy.file}{version}"
    )
    sentences = [
        f"{_EDITED} Set or changed after these results were shown." if is_edited else "",
        removed_line(policy),
        source and f"Criteria{source}.",
        credit,
    ]
    return " ".join(filter(None, sentences))
