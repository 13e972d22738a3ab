"""Each column of the loaded files: what it was taken for, and how sure that is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from evalstats.analysis.scale import Scale
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.review import Review

Use = Literal["higher", "lower", "aside", "resource", "grouping", "unused"]
USES: dict[Use, str] = {
    "higher": "Score: higher is better",
    "lower": "Score: lower is better",
    "aside": "Not in the verdict",
    "resource": "Speed or cost",
    "grouping": "Kept for grouping",
    "unused": "Not used",
}


@dataclass(frozen=True)
class ColumnReading:
    name: str
    use: str
    """A `Use`, or the role of a table's column."""
    certainty: str
    metric: Metric | None = None
    in_table: bool = True
    """False for a metric that is no column of its own, as a harness's are not."""
    scales: tuple[Scale, ...] = ()
    """In each task, if it decides."""
    matters: bool = False
    """Whether the verdict depends on a guess about it."""


def column_readings(
    runs: Sequence[Run], review: Review | None, chosen: Collection[str]
) -> list[ColumnReading]:
    """The columns in the files' order. `chosen` are the headers that the user gave a role."""
    compared = review if review and not review.fault else None
    runs = compared.decision.runs if compared else runs
    metrics = {metric.name: metric for run in reversed(runs) for metric in run.metrics.values()}
    by_header = {metric.column: metric for metric in metrics.values() if metric.column}
    roles = {header: role for run in reversed(runs) for header, role in run.reading.columns}
    lines = []
    for header in dict.fromkeys(header for run in runs for header in run.reading.headers):
        if metric := by_header.get(header):
            lines.append(_of_metric(header, metric, review, in_table=True))
        else:
            kept = any(header in run.records for run in runs)
            use = roles.get(header, "grouping" if kept else "unused")
            told = header in chosen or (review is not None and header in _named(review.settings))
            settled = _settled(told=told, known=True) if told or header in roles else "Just text"
            guesses = _guesses_about(header, compared)
            certainty, matters = _doubt(guesses) or settled, any(guess.matters for guess in guesses)
            lines.append(ColumnReading(header, use, certainty, matters=matters))
    headers = {line.name for line in lines}
    others = (
        metric for metric in metrics.values() if metric.item_mean and metric.column not in headers
    )
    return [*lines, *(_of_metric(metric.name, metric, review, in_table=False) for metric in others)]


def _of_metric(
    name: str, metric: Metric, review: Review | None, *, in_table: bool
) -> ColumnReading:
    compared = review if review and not review.fault else None
    rows = [row for row in compared.decision.rows if row.metric == metric.name] if compared else []
    use: Use = "resource" if metric.resource else "aside"
    if rows or (not compared and metric.default and not metric.resource):
        higher = rows[0].higher_is_better if rows else metric.higher_is_better
        use = "higher" if higher else "lower"
    told = review is not None and metric.name in _named(review.settings)
    known = metric.direction_settled if use != "aside" else not metric.default_guessed
    guesses, scales = _guesses_about(metric.name, compared), tuple(row.scale for row in rows)
    certainty = _doubt(guesses) or _settled(told=told, known=known)
    matters = any(guess.matters for guess in guesses)
    return ColumnReading(name, use, certainty, metric, in_table, scales, matters)


def _named(settings: Settings) -> set[str]:
    directions = (*settings.lower_is_better, *settings.higher_is_better)
    return {*directions, *settings.added_metrics, *settings.ignored, *settings.unscored_when}


def _guesses_about(column: str, review: Review | None) -> list[Assumption]:
    guesses = review.comparison.assumptions if review else ()
    return [guess for guess in guesses if guess.subject == column]


def _doubt(guesses: Sequence[Assumption]) -> str:
    """Describe the most pressing of the guesses about a column, if there are any."""
    if mattering := {guess.status for guess in guesses if guess.matters}:
        return f"{'In doubt' if 'doubted' in mattering else 'A guess'}; the verdict hangs on it"
    return "A guess that changes no verdict" if guesses else ""


def _settled(*, told: bool, known: bool) -> str:
    return "Your choice" if told else "Recognised" if known else "A guess"
