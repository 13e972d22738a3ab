"""Counts without items: "412 of 500"."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.run import DEFAULT_TASK, LARGEST_SCORE, MAX_OBSERVATIONS, Run, check_rows
from evalstats.model.vocabulary.columns import FAILED_COUNTS, TASKS_OF_TOTALS, plain
from evalstats.readers.grids.numbers import FRACTION
from evalstats.readers.io import limits
from evalstats.readers.tables.rows import TOTAL, total_labels
from evalstats.readers.tables.table import Table

TOTALS_ROLES = ("task", "metric", "passed", "total")
_MOST_IN_A_TABLE = 2 * MAX_OBSERVATIONS
_NOTE = Note(
    "totals_only",
    "Only totals are known. Results for each item would pair the runs, which detects smaller "
    "changes, and would show which examples broke.",
)


def holds_totals(table: Table, items: Table) -> bool:
    """Whether each row counts many items. `items` is the same table, seen as a row an item."""
    if table.options.headers_for("passed") or table.options.headers_for("total"):
        return True
    if () in (table.options.headers_for("passed"), table.options.headers_for("total")):
        return False
    per_item = {"input", "prompt", "output", "item"}
    grouped = "task" in items.roles or "run" in items.roles
    if grouped and "item" in items.roles and plain(items.label("item")) in ("#", "№"):
        per_item.remove("item")  # It only numbers the rows.
    if "run" in items.roles and items.profile("run").is_unique:
        per_item = {"input", "output"}  # An id or a prompt is then the run's.
    if items.options.headers_for("score") or not per_item.isdisjoint(items.roles):
        return False
    if _fraction_column(table) is not None:
        return True
    if "passed" in table.roles and not _are_flags(table, table.roles["passed"]):
        counts = table.grid.numbers(table.roles["passed"]).values
        # Under passes and fails, a large number is only their total.
        are_large = np.nanmax(counts) > 10 and np.nanmedian(counts) > 1
        if "total" in table.roles or _failed_column(table) is not None or are_large:
            return True
    keys = [table.roles[role] for role in ("run", "task", "metric") if role in table.roles]
    cells = table.grid.cells
    distinct = not cells[keys].duplicated().any() if keys else len(cells) == 1
    return "total" in table.roles and distinct and not _are_flags(table, table.roles["total"])


def read_totals(table: Table) -> list[Run]:
    """A run of stand-in items for each run in a table of counts."""
    table = _with_task(table)
    for role in ("task", "run"):
        if role in table.roles and not (sums := total_labels(table.text(role))).all():
            table = table.without(sums, TOTAL)
    passed, total, used = _counts(table)
    grid = table.grid
    for row, some, all_ in zip(grid.cells.index, passed, total, strict=True):
        if fault := _fault(some, all_):
            raise grid.unclear(fault, row=row)
    counts = pd.DataFrame({"passed": passed, "total": total}, index=grid.cells.index)
    counts["task"] = table.filled("task", "the task") if "task" in table.roles else DEFAULT_TASK
    counts["metric"] = table.filled("metric", "the metric") if "metric" in table.roles else "score"
    by_run = table.rows_by_run()
    if (size := sum(total[rows].sum() for rows in by_run.values())) > _MOST_IN_A_TABLE:
        raise InputError(
            f"{grid.name}: it counts {size:,.0f} items, past the limit of {_MOST_IN_A_TABLE:,} "
            "for one table. Check the totals, or choose the two runs to compare."
        )
    runs = []
    for name, rows in by_run.items():
        of_run = counts.take(rows)
        if (again := of_run.duplicated(["task", "metric"])).any():
            raise grid.unclear(
                "these counts are for the same run and task as an earlier row. "
                "Choose the run and task columns that tell the rows apart.",
                row=again.idxmax(),
            )
        reading = table.reading("totals", rows, used)
        runs.append(replace(stand_ins(name, of_run), reading=reading, notes=(_NOTE, *table.notes)))
    return runs


def _fault(passed: float, total: float) -> str | None:
    if np.isnan([passed, total]).any():
        return "a count is blank. Fill it in, or remove it."
    if max(abs(passed), abs(total)) > LARGEST_SCORE or passed % 1 or total % 1:
        return f"{passed:g} of {total:g} is not a count of items. Give whole numbers, not a rate."
    if not 0 <= passed <= total or total < 1:
        return (
            f"{passed:,.0f} of {total:,.0f} is not possible. The total must be at least 1, and "
            "the number passed between 0 and the total."
        )
    return None


def stand_ins(name: str, counts: pd.DataFrame, metrics: Iterable[Metric] = ()) -> Run:
    """A run with `total` items for each `task` and `metric`, which share out the score `passed`.

    Of several items, the first pass and the others fail. A lone item holds any score.
    """
    limits.check_observations(counts["total"].astype("float64").sum(), name)
    check_rows(len(counts), name)
    totals = counts["total"].to_numpy(dtype=np.int64)
    row = np.repeat(np.arange(len(counts)), totals)
    rank = np.arange(len(row)) - (np.cumsum(totals) - totals)[row]
    passed = counts["passed"].to_numpy()[row]
    scores = {
        "record": np.arange(len(row)),
        "metric": counts["metric"].astype("category").array.take(row),
        "score": np.where(totals[row] == 1, passed, rank < passed),
    }
    labels = counts.drop(columns=["metric", "passed", "total"]).astype("str").take(row)
    return Run.build(name, labels, pd.DataFrame(scores), metrics, layout="totals")


def _are_flags(table: Table, column: int) -> bool:
    return not (table.grid.numbers(column).values > 1).any()


def _fraction_column(table: Table) -> int | None:
    fractions = (column for column in table.names if table.grid.profile(column).holds_fractions)
    return next((c for c in fractions if "date" not in table.names[c].lower()), None)


def _failed_column(table: Table) -> int | None:
    return next(
        (column for column in table.spare if plain(table.names[column]) in FAILED_COUNTS), None
    )


def _with_task(table: Table) -> Table:
    """With no items to slice, a category can only be the task."""
    categories = [c for c in table.spare if plain(table.names[c]) in TASKS_OF_TOTALS]
    if "task" in table.roles or not categories or table.options.headers_for("task") == ():
        return table
    return table.with_role("task", categories[0], "its header")


def _counts(table: Table) -> tuple[NDArray[np.float64], NDArray[np.float64], list[tuple[int, str]]]:
    """How many passed, out of how many, and any columns used beyond those with a role."""
    if "passed" in table.roles and "total" in table.roles:
        if not table.text("passed").str.fullmatch(FRACTION).any():
            return (
                _integers(table, table.roles["passed"]),
                _integers(table, table.roles["total"]),
                [],
            )
    elif "passed" in table.roles and (failed := _failed_column(table)) is not None:
        passed = _integers(table, table.roles["passed"])
        return passed, passed + _integers(table, failed), []
    if (column := _fraction_column(table)) is not None:
        parts = table.grid.cells[column].str.extract(f"^{FRACTION}$").fillna("")
        grid = replace(table.grid, headers=(table.grid.labels[column],) * 2, cells=parts)
        split = replace(table, grid=grid)
        return _integers(split, 0), _integers(split, 1), [(column, "passed")]
    raise table.grid.unclear(
        "each row seems to sum up many items, but one number alone cannot be tested. "
        "Choose the columns that count the items passed and the items in all, or load the "
        "results for each item."
    )


def _integers(table: Table, column: int) -> NDArray[np.float64]:
    """A column of counts, in which 1,319 and 1.319 can only be thousands."""
    cells = table.grid.cells[column].str.strip()
    grouped = cells.str.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+")
    cells = cells.mask(grouped, cells.str.replace(r"[.,]", "", regex=True))
    if (rate := cells.str.endswith("%")).any():
        raise table.grid.unclear(
            f"{cells[rate].iloc[0]!r} is a rate. Give the number of items.", row=rate.idxmax()
        )
    return replace(table, grid=replace(table.grid, cells=cells.to_frame(column))).numbers(column)
