"""A classifier's classes: how well each is found, and what it is taken for."""

from collections.abc import Sequence

from evalstats.analysis.hidden_losses import ClassRates, ConfusionCell, ConfusionChange
from evalstats.model.notes import counted
from evalstats.model.run import DEFAULT_TASK
from evalstats.report.charts.palette import BAD, GOOD, INK, MUTED
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.exhibits import framing
from evalstats.report.text import words
from evalstats.review import Review

_MOST_COLUMNS = 6
"""With more labels than this, a matrix is too wide to read and its largest changes are listed."""
_MOST_CHANGES = 12
_RATES = {
    "recall": "the share of a class that was found",
    "precision": "the share of the items given its label that truly have it",
}
_NOTABLE = 0.05
"""The share of its class by which a count must change to stand out."""
_STANDING_OUT = (
    f"Bold counts changed by at least {_NOTABLE:.0%} of their class. They are not tested, and may"
    " have changed by chance."
)


def classes_exhibit(review: Review) -> Table | None:
    """Tabulate each class's recall and precision, the largest fall in recall first."""
    if (confusion := review.decision.confusion) is None:
        return None

    def change(rates: ClassRates) -> float:
        before, after = rates.recall
        return 0 if before is None or after is None else after - before

    return Table(
        f"Recall and precision of each class{_in_task(review, confusion)}",
        framing.subtitle(review),
        [
            Column("Class", "left", widest=190),
            framing.ITEMS,
            *(Column(f"{run} {rate}") for rate in _RATES for run in ("Baseline", "Candidate")),
        ],
        [
            Line(
                [
                    Cell(_class_name(review, confusion, rates.task, rates.name)),
                    Cell(f"{rates.items:,}", MUTED),
                    *(_rate_cell(rate, "no items") for rate in rates.recall),
                    *(_rate_cell(rate, "never chosen") for rate in rates.precision),
                ]
            )
            for rates in sorted(confusion.classes, key=change)
        ],
        [" ".join(f"{rate.capitalize()} is {text}." for rate, text in _RATES.items())],
    )


def confusion_exhibit(review: Review) -> Table | None:
    """Tabulate both runs' confusion matrices. A key is a position in `confusion.cells`."""
    if (confusion := review.decision.confusion) is None:
        return None
    names = [rates.name for rates in confusion.classes]
    labels = [*dict.fromkeys([*names, *(cell.predicted for cell in confusion.cells)])]
    if len(labels) > _MOST_COLUMNS or len(_tasks(confusion)) > 1:
        return _largest_changes(review, confusion)
    keys = {(cell.true, cell.predicted): key for key, cell in enumerate(confusion.cells)}

    def entry(rates: ClassRates, label: str | None) -> Cell:
        if (key := keys.get((rates.name, label))) is None:
            return Cell("0", MUTED)
        return _counts_cell(confusion.cells[key], rates.items, key)

    return Table(
        f"What each class was taken for{_in_task(review, confusion)}, baseline → candidate",
        framing.subtitle(review),
        [
            Column("True class", "left", widest=190),
            *(Column(_predicted_label(label), group="Items given each label") for label in labels),
        ],
        [
            Line([Cell(rates.name), *(entry(rates, label) for label in labels)])
            for rates in confusion.classes
        ],
        [_STANDING_OUT],
    )


def cell_line(review: Review, cell: ConfusionCell) -> str:
    """Say which items belong to a cell of the confusion matrix."""
    place = "" if cell.task == DEFAULT_TASK else f" in {_task_name(review, cell.task)}"
    given = "none of the classes" if cell.predicted is None else f"“{cell.predicted}”"
    return f"Only items of the class “{cell.true}”{place} that either run took for {given}."


def _largest_changes(review: Review, confusion: ConfusionChange) -> Table | None:
    """List the off-diagonal cells that changed most, in place of too wide a matrix."""
    sizes = {(rates.task, rates.name): rates.items for rates in confusion.classes}
    changed = [
        (key, cell)
        for key, cell in enumerate(confusion.cells)
        if cell.true != cell.predicted and round(cell.candidate - cell.baseline, 9)
    ]
    if not changed:
        return None
    changed.sort(key=lambda pair: -abs(pair[1].candidate - pair[1].baseline))
    rest = len(changed[_MOST_CHANGES:])
    more = f" {counted(rest, 'other mistake')} changed no more than these." if rest else ""
    return Table(
        f"The mistakes that changed most{_in_task(review, confusion)}",
        framing.subtitle(review),
        [
            Column("True class", "left", widest=220),
            Column("Taken for", "left", widest=220),
            Column("Items, baseline → candidate", widest=220),
        ],
        [
            Line(
                [
                    Cell(_class_name(review, confusion, cell.task, cell.true)),
                    Cell(_predicted_label(cell.predicted)),
                    _counts_cell(cell, sizes[cell.task, cell.true], key),
                ],
                key=key,
            )
            for key, cell in changed[:_MOST_CHANGES]
        ],
        [_STANDING_OUT + more],
    )


def _counts_cell(cell: ConfusionCell, class_size: int, key: int) -> Cell:
    """Write "before → after", in bold and colour if the change is a notable share of its class."""
    change = cell.candidate - cell.baseline
    notable = abs(change) >= _NOTABLE * class_size
    better = (change > 0) == (cell.true == cell.predicted)
    text = " → ".join(f"{n:,.1f}".removesuffix(".0") for n in (cell.baseline, cell.candidate))
    return Cell(text, (GOOD if better else BAD) if notable else INK, bold=notable, key=key)


def _predicted_label(predicted: str | None) -> str:
    return "(none of the classes)" if predicted is None else words.excerpt(predicted, 30)


def _rate_cell(rate: float | None, reason: str) -> Cell:
    return words.blank(reason) if rate is None else Cell(words.percent(rate))


def _tasks(confusion: ConfusionChange) -> Sequence[str]:
    return [*dict.fromkeys(rates.task for rates in confusion.classes)]


def _task_name(review: Review, task: str) -> str:
    return review.display.tasks.get(task, task)


def _class_name(review: Review, confusion: ConfusionChange, task: str, label: str) -> str:
    several = confusion.classes[0].task != confusion.classes[-1].task
    return f"{_task_name(review, task)}: {label}" if several else label


def _in_task(review: Review, confusion: ConfusionChange) -> str:
    """Return " in <task>" for a title, if all classes are of one named task."""
    first, *others = _tasks(confusion)
    return "" if others or first == DEFAULT_TASK else f" in {_task_name(review, first)}"
