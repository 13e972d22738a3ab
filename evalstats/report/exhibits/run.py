"""What was read: a run's scores, its first records, and what became of its lines."""

import pandas as pd

from evalstats.analysis.summary import SummaryRow, summarize
from evalstats.model.notes import counted
from evalstats.model.run import KEYS, TEXTS, Run, Tally
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.text import health, words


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
    if row.mean is not None and not row.items:  # A published score.
        score = Cell(row.scale.score(row.mean), bold=True)
        return [*cells[:2], *[words.blank("not given")] * 2, score, *[words.blank("no items")] * 2]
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
