"""The verdict in one sentence."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from evalstats.analysis.findings import Finding, Results, Row
from evalstats.analysis.verdict import CHANGES
from evalstats.model.notes import counted, listed
from evalstats.model.run import DEFAULT_TASK

_LARGE_DROP = 0.1
"""A share of the range. "No regression found" would mislead above a fall this large."""

RowNames = Mapping[tuple[str, str], str]


def row_names(rows: Sequence[Row], tasks: Mapping[str, str] | None = None) -> RowNames:
    """What to call each row, by task and metric. The metric is named only where it must be."""
    tasks = tasks or {}
    metrics = Counter(row.task for row in rows)
    names = {}
    for row in rows:
        task = tasks.get(row.task, row.task)
        if task == DEFAULT_TASK and len(metrics) == 1:
            name = (
                "All items"
                if row.metric in ("score", "preferred") and len(rows) == 1
                else row.metric_title
            )
        else:
            name = f"{task} ({row.metric_title})" if metrics[row.task] > 1 else task
        names[row.task, row.metric] = name
    return names


def headline(
    comparison: Results, names: RowNames | None = None, candidate: str = "The candidate"
) -> str:
    """Must-pass failures first, then regressions, then gains; or what remains possible."""
    names = names or row_names(comparison.rows)
    sentence = _confirmed(comparison, names, candidate) or _unconfirmed(comparison, names)
    if not (blocking := [row for row in comparison.rows if row.blocks]):
        return sentence
    broken = sum(row.worsened or 0 for row in blocking)
    lead = f"{counted(broken, 'must-pass item')} got worse" if broken else "A must-pass score fell"
    lead = f"Blocked: {lead} in {_named(blocking, names)}"
    return f"{lead}. {sentence}" if comparison.verdict in CHANGES else lead


def _named(rows: Sequence[Row], names: RowNames) -> str:
    """The rows' names, largest change first."""

    def size(row: Row) -> float:
        return abs(row.gain) / row.score_range

    return listed(
        [names[row.task, row.metric] for row in sorted(rows, key=size, reverse=True)], most=2
    )


def _confirmed(comparison: Results, names: RowNames, candidate: str) -> str | None:
    if comparison.verdict not in CHANGES:
        return None
    if len(comparison.rows) == 1:
        row = comparison.rows[0]
        if row.win_rate:
            return (
                f"{candidate} is {row.verdict}: ties aside, it wins {row.win_rate.estimate:.0%}"
                " of the time"
            )
        return f"{candidate} is {row.verdict} by {row.scale.amount(row.gain)}"
    clauses = []
    for verdict in ("worse", "better"):
        rows = [row for row in comparison.rows if row.verdict == verdict]
        places = [f"on {_named(rows, names)}"] if rows else []
        if comparison.overall and comparison.overall.verdict == verdict:
            places.insert(0, "overall")
        if places:
            clauses.append(f"{verdict} {' and '.join(places)}")
    if comparison.verdict != "mixed":
        return f"{candidate} is {clauses[0]}"
    if len(clauses) == 1 and (overall := comparison.overall):
        amount = overall.scale.amount(overall.gain)
        if overall.gain < 0:
            return f"Mixed: the overall score fell by {amount}, though {clauses[0]}"
        return f"Mixed: {clauses[0]}, though the overall score rose by {amount}"
    return f"Mixed: {'; '.join(clauses)}"


def _unconfirmed(comparison: Results, names: RowNames) -> str:
    rows, primary = comparison.rows, comparison.primary
    if doubts := [f"“{own.subject}”" for own in comparison.questions if own.status == "doubted"]:
        return f"No verdict yet: the result depends on how {listed(doubts, most=2)} is read"
    if comparison.hinges_on_gaps:
        return "No verdict yet: the result depends on unscored or missing items"
    if any(row.difference is None for row in rows):
        return (
            "No verdict yet: a run has no scores for"
            f" {_named([r for r in rows if r.difference is None], names)}"
        )
    if all(row.improved == row.worsened == 0 for row in rows):
        return "No item changed"
    if comparison.verdict == "no_meaningful_change" and all(
        row.verdict != "leans_worse" for row in rows
    ):
        if primary is None:
            return "No meaningful change on any metric"
        return (
            f"No meaningful change: any {_scope(comparison)}difference is within"
            f" {primary.scale.amount(primary.margin)}"
        )
    if primary and is_slight(primary, comparison):
        way, amount = primary.verdict.removeprefix("leans_"), primary.scale.amount(primary.gain)
        if way == "worse" or all(row.verdict != "leans_worse" for row in rows):
            return (
                f"The {_scope(comparison)}score is {amount} {way}: a real change, but smaller than"
                " the margin"
            )
    if primary and primary.verdict == "leans_worse":
        return (
            f"Not confirmed, but the {_scope(comparison)}score leans worse by"
            f" {primary.scale.amount(primary.gain)}"
        )
    if leaning := [row for row in rows if row.verdict == "leans_worse"]:
        verb = "leans" if len(leaning) == 1 else "lean"
        return f"No regression confirmed, but {_named(leaning, names)} {verb} worse"
    return _no_regression(comparison, names)


def is_slight(found: Finding, comparison: Results) -> bool:
    """Whether a row only leans because its change, though significant, is under the margin."""
    return found.verdict.startswith("leans") and found.adjusted_p < comparison.settings.alpha


def _no_regression(comparison: Results, names: RowNames) -> str:
    primary = comparison.primary
    if primary and primary.verdict == "leans_better":
        amount = primary.scale.amount(primary.gain)
        return (
            f"No regression found; the {_scope(comparison)}score leans better by {amount}, not"
            " confirmed"
        )
    if any(found.interval is None for found in ([primary] if primary else comparison.rows)):
        return "Too little data to tell whether anything changed"
    if primary:
        drop = "an overall drop" if comparison.overall else "a drop"
        amount = primary.scale.amount(_possible_drop(primary))
        lead = "No regression found"
        if -primary.gain >= _LARGE_DROP * (
            primary.scale.span or abs(primary.baseline.mean or 0) or math.inf
        ):
            lead = f"Too few items to confirm a fall of {primary.scale.amount(primary.gain)}"
        return f"{lead}; {drop} of up to {amount} remains possible"
    row = max(comparison.rows, key=lambda row: _possible_drop(row) / row.max_change)
    if _possible_drop(row) <= 0:
        return "No regression found; the candidate leans better, not confirmed"
    amount, name = row.scale.amount(_possible_drop(row)), names[row.task, row.metric]
    return f"No regression found; {name} could still be up to {amount} worse"


def _possible_drop(found: Finding) -> float:
    """The end of the interval that is worst for the candidate, as a loss."""
    assert found.interval is not None
    drop = -found.interval.low if found.scale.higher_is_better else found.interval.high
    return min(drop, found.scale.span or math.inf)


def _scope(comparison: Results) -> str:
    return "overall " if comparison.overall else ""
