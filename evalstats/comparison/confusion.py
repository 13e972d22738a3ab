"""Which labels each run gives to the items of each class."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from evalstats.comparison.align.alignment import Alignment
from evalstats.comparison.align.computed.answers import classes_of


@dataclass(frozen=True, kw_only=True)
class ClassRates:
    """One class, with each figure for the baseline and then the candidate. None is 0 out of 0."""

    name: str
    items: int
    recall: tuple[float | None, ...]
    precision: tuple[float | None, ...]


@dataclass(frozen=True, kw_only=True)
class ConfusionCell:
    """How many items of a true class each run gave a label. Repeats share their item's count."""

    true: str
    predicted: str
    baseline: float
    candidate: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ConfusionChange:
    """Both runs' confusion matrices, over the compared items of every task that has classes."""

    classes: tuple[ClassRates, ...]
    cells: tuple[ConfusionCell, ...]
    """Those that either run has an item in."""
    _lines: pd.DataFrame = field(repr=False)
    _size: int

    @classmethod
    def of(cls, alignment: Alignment) -> Self | None:
        """None unless the runs are classifiers."""
        if (classes := classes_of(alignment.pairing)) is None:
            return None
        pairing, names = alignment.pairing, np.array(classes.names, dtype=object)
        sides = []
        for side, items in enumerate(pairing.items):
            compared = np.zeros(pairing.size, dtype=bool)
            for row in alignment.rows:
                compared[row.items[row.compared[side]]] |= row.task in classes.tasks
            kept = compared[items] & ~np.isnan(classes.matches(side))
            item = items[kept]
            lines = {"true": classes.true[side][kept], "predicted": classes.predicted[side][kept]}
            weight = 1 / np.bincount(item)[item]
            sides.append(pd.DataFrame({**lines, "item": item, "side": side, "weight": weight}))
        if any(own.empty for own in sides):
            return None
        table = pd.concat(sides, ignore_index=True)
        counts = table.groupby(["true", "predicted", "side"])["weight"].sum().unstack(fill_value=0)
        hits = counts.query("true == predicted").droplevel("predicted")
        support, given = (counts.groupby(level).sum() for level in ("true", "predicted"))
        recall, precision = (
            hits.reindex(support.index, fill_value=0) / own.reindex(support.index)
            for own in (support, given)
        )
        return cls(
            classes=tuple(
                ClassRates(
                    name=names[label],
                    items=round(support.loc[label].max()),
                    recall=_figures(recall.loc[label]),
                    precision=_figures(precision.loc[label]),
                )
                for label in support.index
            ),
            cells=tuple(
                ConfusionCell(
                    true=names[true], predicted=names[predicted], baseline=before, candidate=after
                )
                for (true, predicted), before, after in counts.itertuples()
            ),
            _lines=table.assign(true=names[table["true"]], predicted=names[table["predicted"]]),
            _size=pairing.size,
        )

    def items_in(self, true: str, predicted: str) -> np.ndarray:
        """For each item of the pairing, whether either run put it in this cell."""
        lines = self._lines
        own = lines["item"][(lines["true"] == true) & (lines["predicted"] == predicted)]
        return np.bincount(own, minlength=self._size) > 0


def _figures(rates: pd.Series) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(rate) else rate for rate in rates.tolist())
