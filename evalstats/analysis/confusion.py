"""Which labels each run gives to the items of each class."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.answers import Classes, classes_of


@dataclass(frozen=True, kw_only=True)
class ClassRates:
    """One class, with each figure for the baseline and then the candidate. None is 0 out of 0."""

    task: str
    name: str
    items: int
    recall: tuple[float | None, ...]
    precision: tuple[float | None, ...]


@dataclass(frozen=True, kw_only=True)
class ConfusionCell:
    """How many items of a true class each run gave a label. Repeats share their item's count."""

    task: str
    true: str
    predicted: str | None
    """None for all the answers that are no item's true label."""
    baseline: float
    candidate: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ConfusionChange:
    """Both runs' confusion matrices in each of some tasks, over the compared items."""

    classes: tuple[ClassRates, ...]
    cells: tuple[ConfusionCell, ...]
    """Those that either run has an item in."""
    _lines: pd.DataFrame = field(repr=False)
    """The `item` and the `cell`, by its position, of every answer."""

    @classmethod
    def of(cls, alignment: Alignment, tasks: Collection[str]) -> Self | None:
        """None unless the runs are classifiers in some of these tasks."""
        if not tasks or (classes := classes_of(alignment.pairing)) is None:
            return None
        tasks = {*tasks} & {*classes.tasks} - classes.multilabel_tasks  # Sets fit in no matrix.
        sides = [_answers(alignment, classes, tasks, side) for side in (0, 1)]
        if any(own.empty for own in sides):
            return None
        lines = pd.concat(sides, ignore_index=True)
        pairs = [pd.MultiIndex.from_frame(lines[["task", own]]) for own in ("predicted", "true")]
        lines["predicted"] = lines["predicted"].where(pairs[0].isin(pairs[1]), len(classes.names))
        by_cell = lines.groupby(["task", "true", "predicted"])
        counts = by_cell[["baseline", "candidate"]].sum()
        support, given = (counts.groupby(["task", label]).sum() for label in ("true", "predicted"))
        hits = counts.query("true == predicted").droplevel("predicted")
        recall, precision = (
            hits.reindex(support.index, fill_value=0) / own.reindex(support.index)
            for own in (support, given)
        )
        named, names = alignment.pairing.tasks, classes.names
        return cls(
            classes=tuple(
                ClassRates(
                    task=named[task],
                    name=names[label],
                    items=round(support.loc[task, label].max()),
                    recall=_figures(recall.loc[task, label]),
                    precision=_figures(precision.loc[task, label]),
                )
                for task, label in support.index
            ),
            cells=tuple(
                ConfusionCell(
                    task=named[task],
                    true=names[true],
                    predicted=names[predicted] if predicted < len(names) else None,
                    baseline=before,
                    candidate=after,
                )
                for (task, true, predicted), before, after in counts.itertuples()
            ),
            _lines=pd.DataFrame({"item": lines["item"], "cell": by_cell.ngroup()}),
        )

    def items_in(self, cell: ConfusionCell) -> np.ndarray:
        """The numbers of the items that either run put in this cell."""
        return self._lines["item"][self._lines["cell"] == self.cells.index(cell)].unique()


def _answers(
    alignment: Alignment, classes: Classes, tasks: Collection[str], side: int
) -> pd.DataFrame:
    """A line for each label that one run gave, with its share of an item under that run's name."""
    pairing = alignment.pairing
    compared = np.zeros(pairing.size, dtype=bool)
    for row in alignment.rows:
        compared[row.items[row.compared[side]]] |= row.task in tasks
    kept = compared[pairing.items[side]] & ~np.isnan(classes.matches(side))
    item = pairing.items[side][kept]
    lines = {
        "item": item,
        "task": np.searchsorted(pairing.starts, item, side="right") - 1,
        "true": classes.true[side][kept],
        "predicted": classes.predicted[side][kept],
        ("baseline", "candidate")[side]: 1 / np.bincount(item)[item],
    }
    return pd.DataFrame(lines)


def _figures(rates: pd.Series) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(rate) else rate for rate in rates.tolist())
