"""Regroup two runs by another column than the task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.comparison.align.names import require_known
from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.align.scale import UNIT, Bounds
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.settings import Settings
from evalstats.notes import Note
from evalstats.run import KEYS, TEXTS, Run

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


def regroup(
    pairing: Pairing, rows: Sequence[RowScores], settings: Settings
) -> tuple[Run, Run, Settings, list[Note]]:
    """The compared items under the values of `settings.by`, and the settings that still apply."""
    assert settings.by is not None
    columns = {column for run in pairing.runs for column in run.records} - {"repeat"}
    require_known([settings.by], columns, "column")
    labels, values = pairing.labels(settings.by)
    slices, ids = pd.array([*values, BLANK], dtype="str")[labels], _unique_ids(pairing)
    notes = [
        Note(
            "exploratory",
            f"Exploration: grouped by {settings.by}, chosen after seeing the data. "
            "Confirm what stands out on new items.",
        )
    ]
    own_bounds: dict[str, set[Bounds | None]] = {}
    for row in rows:
        own_bounds.setdefault(row.metric, set()).add(row.scale.bounds)
    mixed = {metric for metric, own in own_bounds.items() if len(own) > 1}
    notes += [
        Note(
            "rescaled",
            f"“{metric}” has different scales in different tasks, so each counts as a share of its"
            " range.",
        )
        for metric in sorted(mixed)
    ]
    tasks = {row.task for row in rows}
    runs = []
    for side, run in enumerate(pairing.runs):
        items = pairing.items[side]
        regrouped = replace(
            run,
            records=run.records.assign(task=slices[items], item=ids[items]),
            scores=_rescaled(run, side, [row for row in rows if row.metric in mixed]),
            has_ids=True,
        )
        runs.append(regrouped.keeping(run.records["task"].isin(tasks).to_numpy()))
    return (
        runs[0],
        runs[1],
        replace(
            settings,
            bounds={
                metric: UNIT if metric in mixed else own.pop() for metric, own in own_bounds.items()
            },
            margin={key: size for key, size in settings.margins.items() if key not in mixed},
            weights=settings.weights if isinstance(settings.weights, str) else "tasks",
            must_pass=(),
        ),
        notes,
    )


def _unique_ids(pairing: Pairing) -> pd.api.extensions.ExtensionArray:
    """An id for each item that stays its own outside its task."""
    before, after = (
        (run.records["task"] + " / " + run.records["item"] + suffix).array.take(
            pairing.first_records(side), allow_fill=True
        )
        for side, (run, suffix) in enumerate(zip(pairing.runs, ("", " (candidate)"), strict=True))
    )
    return pd.Series(before).fillna(pd.Series(after)).array


def _rescaled(run: Run, side: int, rows: Sequence[RowScores]) -> pd.DataFrame:
    """The run's scores, with these rows' as shares of their range. Unbounded ones have none."""
    score, keep = run.scores["score"].to_numpy().copy(), np.ones(len(run.scores), dtype=bool)
    for row in rows:
        observed = row.sides[side]
        keep[observed.position] = row.scale.bounds is not None
        if row.scale.bounds is not None:
            score[observed.position] = replace(row.scale, higher_is_better=True).share(
                observed.score
            )
    return run.scores.assign(score=score)[keep]
