"""What was read: a run's scores, its lines, and what each of its columns was taken for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from evalstats.analysis.scale import Scale
from evalstats.analysis.summary import SummaryRow, summarize
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import KEYS, TEXTS, Run, Tally
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.text import health, words
from evalstats.review import Review


def summary_exhibit(run: Run, settings: Settings | None = None) -> Table:
    """Tabulate one run's mean, interval and median on every task and metric."""
    summary = summarize(run, settings)
    return Table(
        run.shown_name,
        f"Read as {words.format_name(run)}, from {counted(len(run.reading.files), 'file')}",
        [
            Column("Task", "left"),
            Column("Metric", "left"),
            Column("Items"),
            Column("Unscored"),
            Column("Average"),
            Column("95% interval", "left"),
            Column("Median"),
        ],
        [Line(_summary_cells(row)) for row in summary.rows],
        [
            "Intervals are Wilson’s for pass/fail scores, and the bootstrap’s for others.",
            *words.full_name(run),
            *(note.text for note in summary.notes),
            *map(health.assumption_line, summary.assumptions),
        ],
    )


def account_exhibit(run: Run) -> Table:
    """Tabulate how many lines of each file were used, and why the others were left out."""
    return Table(
        "What became of every line",
        "",
        [
            Column("File", "left", widest=260),
            Column("Lines"),
            Column("Outcome", "left", widest=260),
            Column("Where", "left"),
        ],
        [
            Line(
                [
                    Cell(tally.file),
                    Cell(f"{tally.count:,}"),
                    Cell(f"Left out: {tally.left_out}" if tally.left_out else "Used"),
                    Cell(
                        _places(tally) if tally.left_out else "",
                        MUTED,
                    ),
                ]
            )
            for tally in run.reading.account
        ],
    )


def preview(run: Run, most: int = 50) -> pd.DataFrame:
    """Return a run's first records as they were read, with a column for each metric."""
    records = run.records.head(most).dropna(axis="columns", how="all")
    scores = run.scores[run.scores["record"] < most]
    by_metric = scores.pivot_table("score", "record", "metric", dropna=False, observed=True)
    texts = records.map(lambda text: words.excerpt(text, 200), na_action="ignore")
    keys = [name for name in KEYS if name in texts]
    table = pd.concat(
        [texts[keys], by_metric.reindex(texts.index), texts.drop(columns=keys)], axis="columns"
    )
    names = [
        *(words.ROLES[name] for name in keys),
        *("Score" if name == "score" else f"Metric: {name}" for name in by_metric),
    ]
    names += [
        words.ROLES[name] if name in (*TEXTS, "cluster") else f"Other: {name}"
        for name in texts
        if name not in keys
    ]
    return table.set_axis(names, axis="columns")


def _places(tally: Tally) -> str:
    return ", ".join(tally.places) + (", …" if 0 < len(tally.places) < tally.count else "")


def _summary_cells(row: SummaryRow) -> list[Cell]:
    cells = [Cell(row.task), Cell(row.metric), Cell(f"{row.items:,}"), Cell(f"{row.unscored:,}")]
    if row.mean is None:
        return [*cells, *[words.blank("no scores")] * 3]
    interval = row.wilson or row.bootstrap
    reason = "no variation" if row.stddev == 0 else "too few items"
    return [
        *cells,
        Cell(row.scale.score(row.mean), bold=True),
        Cell(words.score_range(row.scale, interval), MUTED) if interval else words.blank(reason),
        words.blank("whole eval") if row.median is None else Cell(row.scale.score(row.median)),
    ]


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
    """What one column of the files was taken for, and how sure that is."""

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
    """Describe the files' columns in order. The user gave the `chosen` headers a role."""
    compared = review if review and not review.fault else None
    runs = compared.decision.runs if compared else runs
    metrics = {metric.name: metric for run in reversed(runs) for metric in run.metrics.values()}
    by_header = {metric.column: metric for metric in metrics.values() if metric.column}
    roles = {header: role for run in reversed(runs) for header, role in run.reading.columns}
    lines = []
    for header in dict.fromkeys(header for run in runs for header in run.reading.headers):
        if metric := by_header.get(header):
            lines.append(_metric_reading(header, metric, review, in_table=True))
        else:
            kept = any(header in run.records for run in runs)
            use = roles.get(header, "grouping" if kept else "unused")
            told = header in chosen or (
                review is not None and header in _columns_in_settings(review.settings)
            )
            settled = (
                _certainty_label(told=told, known=True) if told or header in roles else "Just text"
            )
            guesses = _guesses_about(header, compared)
            certainty, matters = _doubt(guesses) or settled, any(guess.matters for guess in guesses)
            lines.append(ColumnReading(header, use, certainty, matters=matters))
    headers = {line.name for line in lines}
    others = (
        metric for metric in metrics.values() if metric.item_mean and metric.column not in headers
    )
    return [
        *lines,
        *(_metric_reading(metric.name, metric, review, in_table=False) for metric in others),
    ]


def _metric_reading(
    name: str, metric: Metric, review: Review | None, *, in_table: bool
) -> ColumnReading:
    compared = review if review and not review.fault else None
    rows = [row for row in compared.decision.rows if row.metric == metric.name] if compared else []
    use: Use = "resource" if metric.resource else "aside"
    if rows or (not compared and metric.default and not metric.resource):
        higher = rows[0].higher_is_better if rows else metric.higher_is_better
        use = "higher" if higher else "lower"
    told = review is not None and metric.name in _columns_in_settings(review.settings)
    known = metric.direction_settled if use != "aside" else not metric.default_guessed
    guesses, scales = _guesses_about(metric.name, compared), tuple(row.scale for row in rows)
    certainty = _doubt(guesses) or _certainty_label(told=told, known=known)
    matters = any(guess.matters for guess in guesses)
    return ColumnReading(name, use, certainty, metric, in_table, scales, matters)


def _columns_in_settings(settings: Settings) -> set[str]:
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


def _certainty_label(*, told: bool, known: bool) -> str:
    return "Your choice" if told else "Recognised" if known else "A guess"
