"""Regressions that a mean hides, in one class's recall or in pass@k, and confusion matrices."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.answers import Classes, classes_of
from evalstats.analysis.align.computed.repeats import pass_at_k_row, supports_pass_at_k
from evalstats.analysis.align.computed.rows import recall_rows
from evalstats.analysis.family import Family
from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Computed, Observed, RowScores
from evalstats.analysis.verdict import adjust_family
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.vocabulary.computed import meaning


@dataclass(frozen=True, kw_only=True)
class Collapse:
    """A confirmed fall in a class's recall or in pass@k, which is none of the rows."""

    task: str
    metric: str
    computed: Computed
    baseline: float
    candidate: float
    adjusted_p: float

    @property
    def subject(self) -> str:
        label = self.computed.label
        return f"Recall of “{label}”" if label else f"{self.metric} ({meaning(self.metric)})"

    @property
    def text(self) -> str:
        before, after = map(Scale(UNIT).score, (self.baseline, self.candidate))
        place = "" if self.task == DEFAULT_TASK else f" in {self.task}"
        return f"{self.subject} fell from {before} to {after}{place}."


def find_collapses(rows: Sequence[Row], alignment: Alignment) -> tuple[Collapse, ...]:
    """Test each class's recall and pass@k, and return the confirmed falls, largest first.

    They are a family of their own, so that no row's verdict changes.
    """
    shown = {(row.task, row.computed) for row in rows}
    hidden = [
        row
        for row in (*_pass_at_k(rows), *_recalls(alignment))
        if (row.task, row.computed) not in shown and not row.is_empty
    ]
    if not hidden:
        return ()
    family = Family.of(hidden, replace(alignment.settings, margin=None))
    collapses = [
        Collapse(
            task=row.task,
            metric=row.metric,
            computed=row.computed,
            baseline=row.samples[0].mean,
            candidate=row.samples[1].mean,
            adjusted_p=result.adjusted_p,
        )
        for row, result in zip(
            family.rows, adjust_family(family.hypotheses, family.settings), strict=True
        )
        if row.computed and result.verdict == "worse"
    ]
    return tuple(sorted(collapses, key=lambda fall: fall.candidate - fall.baseline))


def _pass_at_k(rows: Sequence[Row]) -> Iterator[RowScores]:
    """Rows of pass@k at the median number of repeats, where the mean is not already worse."""
    for row in rows:
        scores = row.aligned
        is_usable = row.repeated and supports_pass_at_k(scores) and not scores.is_empty
        if is_usable and row.as_given != "worse":
            pairs = zip(scores.sides, scores.compared, strict=True)
            k = int(min(np.median(side.repeats[scored]) for side, scored in pairs))
            if k > 1:
                yield pass_at_k_row(f"pass@{k}", scores)


def _recalls(alignment: Alignment) -> Iterator[RowScores]:
    if (classes := classes_of(alignment.pairing)) is None:
        return
    by_task = defaultdict(list)
    for row in alignment.rows:
        if row.task in classes.named_tasks and not (
            row.is_one_class or (row.computed and row.computed.source)
        ):
            by_task[row.task].append(row)
    for rows in by_task.values():
        before, after = (_matches(classes, rows, side) for side in (0, 1))
        first = rows[0]
        matches = RowScores(
            first.task, "", Scale(UNIT), (before, after), first.items, first.cluster
        )
        if len(recalls := [*recall_rows(matches, classes, classes.pairing.runs)]) > 1:
            yield from recalls


def _matches(classes: Classes, rows: Sequence[RowScores], side: int) -> Observed:
    """Whether each of a run's attempts at a task gave the true label."""
    observed = rows[0].sides[side]
    attempted = observed.position >= 0
    item, position = observed.item[attempted], observed.position[attempted]
    record = classes.pairing.runs[side].scores["record"].to_numpy()[position]
    # The file's own grader may accept a wording that is none of the labels, such as "Fraud."
    unlisted = ~np.isin(classes.predicted[side][record], classes.of_items[rows[0].items])
    passed = np.zeros(observed.size, dtype=bool)
    for row in rows:
        passed |= row.pass_fail and row.scale.share(row.sides[side].means) == 1
    score = np.where(unlisted & passed[item], np.nan, classes.matches(side)[record])
    return Observed(observed.size, item, score, position)


@dataclass(frozen=True, kw_only=True)
class ClassRates:
    """A class's recall and precision, each for baseline and candidate. None is 0 out of 0."""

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
        if any(attempts.empty for attempts in sides):
            return None
        lines = pd.concat(sides, ignore_index=True)
        pairs = [
            pd.MultiIndex.from_frame(lines[["task", column]]) for column in ("predicted", "true")
        ]
        lines["predicted"] = lines["predicted"].where(pairs[0].isin(pairs[1]), len(classes.names))
        by_cell = lines.groupby(["task", "true", "predicted"])
        counts = by_cell[["baseline", "candidate"]].sum()
        support, given = (counts.groupby(["task", label]).sum() for label in ("true", "predicted"))
        hits = counts.query("true == predicted").droplevel("predicted")
        recall, precision = (
            hits.reindex(support.index, fill_value=0) / counts.reindex(support.index)
            for counts in (support, given)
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
        "task": pairing.item_tasks[item],
        "true": classes.true[side][kept],
        "predicted": classes.predicted[side][kept],
        ("baseline", "candidate")[side]: 1 / np.bincount(item)[item],
    }
    return pd.DataFrame(lines)


def _figures(rates: pd.Series) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(rate) else rate for rate in rates.tolist())
