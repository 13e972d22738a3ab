"""The compared items, grouped by another column than the task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment, shared_rows
from evalstats.analysis.align.pairing import BLANK, Pairing
from evalstats.analysis.align.roles import find_asides, with_asides
from evalstats.analysis.columns import (
    item_attributes,
    label_columns,
    labels_of,
    measurements,
    to_bands,
)
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.scale import UNIT
from evalstats.analysis.scores import RowScores, pooled, rows_by_metric, split
from evalstats.errors import InputError
from evalstats.model.notes import Note
from evalstats.model.run import Run, column_of
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import require_known
from evalstats.stats.checks import Integers
from evalstats.stats.heterogeneity import heterogeneity_p

MOST_SLICES = 200
IN_BANDS = " (in bands)"
"""Asks for bands of a column whose numbers are few enough to be slices themselves."""


def slice_columns(*runs: Run) -> list[str]:
    """The columns worth offering: those with a few different values, and numbers in bands.

    A deciding score is not offered: its slices would show only regression to the mean.
    """
    asides = find_asides(runs, Settings())
    runs = tuple(with_asides(run, asides) for run in runs)
    offered = set(item_attributes(*runs))
    for run in runs:
        for column in label_columns(run):
            if column in run.metrics and run.metrics[column].default:
                continue
            few = _has_few_values(run, column)
            measured = measurements(run.records[column]) is not None
            offered |= {column} if few or measured else set()
            offered |= {column + IN_BANDS} if few and measured else set()
    return sorted(offered)


def is_by_value(column: str, *runs: Run) -> bool:
    """Whether slices by this name are the values of a column of labels, each on its own."""
    return any(
        column in run.records
        and (_has_few_values(run, column) or measurements(run.records[column]) is None)
        for run in runs
    )


def _has_few_values(run: Run, column: str) -> bool:
    return 2 <= run.records[column].nunique() <= min(MOST_SLICES, len(run.records) // 2)


def _labels(pairing: Pairing, name: str) -> tuple[Integers, list[str]]:
    """Each item's slice, −1 when it is blank, and the slices' names."""
    known = {column for run in pairing.runs for column in run.records} - {"repeat"}
    if name in ("item", "task") or (name in known and is_by_value(name, *pairing.runs)):
        return pairing.labels(name)
    require_known([name], {*known, *slice_columns(*pairing.runs)}, "column")
    if name in pairing.runs[0].metrics and pairing.runs[0].metrics[name].kind == "pass_fail":
        return pairing.labels(name)
    column = name if name in known else name.removesuffix(IN_BANDS)
    numbers = np.full(pairing.size, np.nan)
    for side in (1, 0):  # The baseline's value wins.
        cells = column_of(pairing.runs[side], column)
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        has = ~np.isnan(values)
        numbers[pairing.items[side][has]] = values[has]
    return to_bands(numbers)


def filter_values(runs: Sequence[Run]) -> dict[str, list[str]]:
    """The columns that describe the items in a few values, with those values: what to filter by."""
    choices: dict[str, list[str]] = {}
    for column in (*slice_columns(*runs), "task"):
        holders = [run for run in runs if column in run.records or column in run.metrics]
        if not holders:
            continue
        cells = pd.concat([labels_of(run, column) for run in holders])
        if not is_by_value(column, *runs) and measurements(cells) is not None:
            continue
        values = sorted(cells.dropna().unique()) + ([BLANK] if cells.hasnans else [])
        choices |= {column: values} if 1 < len(values) <= MOST_SLICES else {}
    return choices


def slices_differ_p(slices: Sequence[RowScores], settings: Settings) -> float | None:
    """Test for heterogeneity: the p-value that the main score changed alike in every slice.

    None unless two slices can be set side by side.
    """
    rows = [row for row in slices if settings.is_primary(row.asked_as) and not row.is_empty]
    if len({row.metric for row in rows}) > 1:
        overall = OverallScores.of(rows, replace(settings, weights="tasks"))
        tasks = overall.tasks.values() if overall else ()
        groups = [[term.sign * term.sample.units for term in task.terms] for task in tasks]
    else:
        groups = [
            [row.differences.units]
            if row.design == "paired"
            else [-row.samples[0].units, row.samples[1].units]
            for row in rows
        ]
    paired = [group for group in groups if len(group) == 1]
    if len(paired) > 1:
        return heterogeneity_p([[changes for (changes,) in paired]], settings.seed)
    # Slices may differ in their level, which is no change, so each is centred on its own.
    centred = [
        (before + level, after - level)
        for before, after in (group for group in groups if len(group) == 2)
        for level in [np.append(-before, after).mean()]
    ]
    return (
        heterogeneity_p([*zip(*centred, strict=True)], settings.seed) if len(centred) > 1 else None
    )


def by_column(alignment: Alignment, column: str) -> Alignment:
    """Regroup the items with a column's values as tasks, under the settings that still apply."""
    labels, values = _labels(alignment.pairing, column)
    labels = labels % (len(values) + 1)  # A blank's label of −1 becomes the last.
    by_metric = rows_by_metric(alignment.rows)
    mixed = [name for name in by_metric if len({row.scale.bounds for row in by_metric[name]}) > 1]
    by_metric |= {metric: _as_shares(by_metric[metric]) for metric in mixed}
    every = [
        row
        for pooled_row in map(pooled, by_metric.values())
        for row in split(pooled_row, labels[pooled_row.items], [*values, BLANK])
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
        sides = tuple(replace(side, score=upright.share(side.score)) for side in row.sides)
        return replace(row, scale=replace(row.scale, bounds=UNIT), sides=sides)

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
