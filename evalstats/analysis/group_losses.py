"""A loss in one group of items, which an eval without tasks pools with the rest."""

from dataclasses import dataclass

from evalstats.analysis.align.clusters import groups_in
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import regroup
from evalstats.analysis.findings import Row
from evalstats.analysis.slices import is_by_value, slice_columns
from evalstats.errors import InputError

_MOST_COLUMNS = 6
_MOST_GROUPS = 30
_MOST_BLANK = 0.1
"""Of the items. A column that is mostly blank holds remarks on failures, and no grouping."""


@dataclass(frozen=True)
class GroupLoss:
    """The slice by `column` that is most surely worse."""

    column: str
    row: Row


def find_group_loss(comparison: Comparison) -> GroupLoss | None:
    """Slice a single task by each column that might hold its tasks, and look for a loss.

    The slices must differ, and the loss must survive Bonferroni's correction for the number of
    columns, on top of the one within its column. None if the comparison already shows a loss.
    """
    has_tasks = len({row.task for row in comparison.rows}) > 1
    has_moved = any(row.worsened != 0 for row in comparison.rows)
    if has_tasks or not has_moved or comparison.verdict in ("worse", "mixed"):
        return None
    columns = [
        name for name in slice_columns(*comparison.runs) if _may_hold_tasks(comparison, name)
    ]
    columns = columns[:_MOST_COLUMNS]
    losses = [
        GroupLoss(column, row)
        for column in columns
        for row in _worse_slices(comparison, column)
        if (row.adjusted_p or 0) * len(columns) < comparison.settings.alpha
    ]
    return min(losses, key=lambda loss: loss.row.adjusted_p or 0, default=None)


def _worse_slices(comparison: Comparison, column: str) -> list[Row]:
    try:
        sliced = regroup(comparison, column)
    except InputError:  # Nobody chose this column, so it must not stop the comparison.
        return []
    # A slice in which every item got worse, such as "regressed", only restates the change.
    worse = [row for row in sliced.rows if row.verdict == "worse" and row.worsened != row.items]
    return worse if worse and sliced.slices_differ else []


def _may_hold_tasks(comparison: Comparison, column: str) -> bool:
    """Whether a column sorts nearly all the items into a few groups, alike in both runs."""
    pairing = comparison.alignment.pairing
    if column in comparison.settings.ignored or not is_by_value(column, *pairing.runs):
        return False
    labels, values = pairing.labels(column)
    is_filled = (labels < 0).mean() <= _MOST_BLANK
    return is_filled and len(values) <= _MOST_GROUPS and groups_in(pairing, column) is not None
