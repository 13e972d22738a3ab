"""The compared items, grouped by another column than the task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalstats.comparison.align.alignment import Alignment, shared_rows
from evalstats.comparison.rows.grouping import pooled, split
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.scale import UNIT
from evalstats.errors import InputError
from evalstats.notes import Note
from evalstats.run import KEYS, TEXTS, Run
from evalstats.vocabulary.known import require_known

BLANK = "(blank)"
MOST_SLICES = 200


def slice_columns(*runs: Run) -> list[str]:
    """The columns worth offering: those with a few different values."""
    return sorted(
        {
            column
            for run in runs
            for column in run.records.columns.difference([*KEYS, *TEXTS])
            if 2 <= run.records[column].nunique() <= min(MOST_SLICES, len(run.records) // 2)
        }
    )


def sliced(alignment: Alignment, column: str) -> Alignment:
    """The same items with the column's values for tasks, under the settings that still apply."""
    known = {name for run in alignment.runs for name in run.records} - {"repeat"}
    require_known([column], known, "column")
    labels, values = alignment.pairing.labels(column)
    labels = labels % (len(values) + 1)  # A blank's label of −1 becomes the last.
    by_metric = defaultdict(list)
    for row in alignment.rows:
        by_metric[row.metric].append(row)
    mixed = [name for name, own in by_metric.items() if len({r.scale.bounds for r in own}) > 1]
    by_metric |= {metric: _as_shares(by_metric[metric]) for metric in mixed}
    every = [
        row
        for whole in map(pooled, by_metric.values())
        for row in split(whole, labels[whole.items], [*values, BLANK])
    ]
    present = [sorted({row.task for row in every if row.sides[side].item.size}) for side in (0, 1)]
    rows, lone = shared_rows(every, present)
    if not rows:
        raise InputError(
            f"The runs have no value of “{column}” in common. Group by another column."
        )
    before, after = (
        tuple(dict.fromkeys(tasks + slices))
        for tasks, slices in zip(alignment.unmatched, lone, strict=True)
    )
    margins = {key: size for key, size in alignment.settings.margins.items() if key not in mixed}
    return replace(
        alignment,
        rows=rows,
        unmatched=(before, after),
        settings=replace(alignment.settings, margin=margins, must_pass=()),
        notes=(*_notes(column, mixed), *alignment.notes),
    )


def _as_shares(rows: Sequence[RowScores]) -> list[RowScores]:
    """The rows' scores as shares of their range. Unbounded ones have none."""

    def rescaled(row: RowScores) -> RowScores:
        upright = replace(row.scale, higher_is_better=True)
        before, after = (replace(side, score=upright.share(side.score)) for side in row.sides)
        return replace(row, scale=replace(row.scale, bounds=UNIT), baseline=before, candidate=after)

    return [rescaled(row) for row in rows if row.scale.bounds]


def _notes(column: str, mixed: Sequence[str]) -> list[Note]:
    exploratory = (
        f"Exploration: grouped by {column}, chosen after seeing the data. "
        "Confirm what stands out on new items."
    )
    rescaled = "has different scales in different tasks, so each counts as a share of its range."
    return [
        Note("exploratory", exploratory),
        *(Note("rescaled", f"“{metric}” {rescaled}") for metric in mixed),
    ]
