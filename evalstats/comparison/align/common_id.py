"""The id under an unfamiliar header, which only the two runs together give away."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.comparison.align.pairing import Pairing
from evalstats.notes import Note
from evalstats.run import KEYS, TEXTS, Run

_LAST_FIRST_ROW = 2
"""Row numbers start at 0 or 1, or at 2 under a sheet's header."""


def paired(baseline: Run, candidate: Run) -> tuple[Pairing, list[Note]]:
    """The runs paired by their ids or texts, or else by a column that can only be an id."""
    runs = (baseline, candidate)
    pairing = Pairing.of(*runs)
    if pairing.pairs_any or pairing.size < sum(len(run.records) for run in runs) / 2:
        return pairing, []
    columns = (name for name in baseline.records if name not in (*KEYS, *TEXTS, "cluster"))
    for column in columns:
        if all(_is_unique(run, column) for run in runs) and not all(
            _numbers_the_rows(run.records[column]) for run in runs
        ):
            found = Pairing.of(*(_with_id(run, column) for run in runs))
            if found.pairs_any:
                text = f"Items are matched by “{column}”, which names each of them in both runs."
                return found, [Note("id_guessed", text)]
    return pairing, []


def _is_unique(run: Run, column: str) -> bool:
    records = run.records
    if column not in records or records[column].hasnans or records["repeat"].notna().any():
        return False
    return not records.duplicated(["task", column]).any()


def _numbers_the_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)
    counting = (np.diff(numbers) == 1) | (numbers[1:] == numbers[0])
    return bool(numbers[0] <= _LAST_FIRST_ROW and counting.all())


def _with_id(run: Run, column: str) -> Run:
    columns = [pair for pair in run.reading.columns if pair[0] != column and pair[1] != "item"]
    return replace(
        run,
        records=run.records.assign(item=run.records[column]).drop(columns=column),
        has_ids=True,
        reading=replace(run.reading, columns=(*columns, (column, "item"))),
    )
