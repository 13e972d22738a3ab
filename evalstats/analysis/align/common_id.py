"""The id or the question under an unfamiliar header, which only the two runs together give away."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.analysis.align.pairing import Pairing
from evalstats.model.notes import Note
from evalstats.model.run import KEYS, TEXTS, Run

_GLANCE = 500
_MOSTLY = 0.8
_LAST_FIRST_ROW = 2
"""Row numbers start at 0 or 1, or at 2 under a sheet's header."""


def paired(baseline: Run, candidate: Run) -> tuple[Pairing, list[Note]]:
    """The runs paired by their ids or texts, or else by a column that can only be an id."""
    runs = (baseline, candidate)
    pairing = Pairing.of(*runs)
    columns = [name for name in baseline.records if name not in (*KEYS, *TEXTS, "cluster")]
    if pairing.pairs_any:
        return _by_moved_questions(pairing, columns)
    if pairing.size < sum(len(run.records) for run in runs) / 2:
        return pairing, []
    for column in columns:
        if all(_is_unique(run, column) for run in runs) and not all(
            _numbers_the_rows(run.records[column]) for run in runs
        ):
            found = Pairing.of(*(_with_role(run, column, "item") for run in runs))
            if found.pairs_any:
                text = f"Items are matched by “{column}”, which names each of them in both runs."
                return found, [Note("id_guessed", text)]
    return pairing, []


def _by_moved_questions(pairing: Pairing, columns: Sequence[str]) -> tuple[Pairing, list[Note]]:
    """Texts that both runs have, but under other ids, are questions that were shuffled."""
    runs = pairing.runs
    asked = any(role in run.records for run in runs for role in ("input", "prompt"))
    for column in () if asked else columns:
        if column in runs[1].records and _has_moved(pairing, column):
            found = Pairing.of(*(_with_role(run, column, "input") for run in runs))
            if found.overruled:
                return found, [Note("id_guessed", f"“{column}” is read as each item’s question.")]
    return pairing, []


def _has_moved(pairing: Pairing, column: str) -> bool:
    before, after = (run.records[column] for run in pairing.runs)
    glance = before.iloc[:: len(before) // _GLANCE + 1].dropna()
    if glance.nunique() < len(glance) / 2 or not glance.str.contains(r"\pL").mean() > _MOSTLY:
        return False
    partners = pairing.first_records(1)[pairing.items[0][glance.index]]
    moved = (partners >= 0) & (after.array.take(partners) != glance.array)
    return bool(moved.any() and glance[moved].isin(after).mean() > _MOSTLY)


def _is_unique(run: Run, column: str) -> bool:
    records = run.records
    if column not in records or records[column].hasnans or records["repeat"].notna().any():
        return False
    return not records.duplicated(["task", column]).any()


def _numbers_the_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)
    counting = (np.diff(numbers) == 1) | (numbers[1:] == numbers[0])
    return bool(numbers[0] <= _LAST_FIRST_ROW and counting.all())


def _with_role(run: Run, column: str, role: str) -> Run:
    columns = [pair for pair in run.reading.columns if pair[0] != column and pair[1] != role]
    return replace(
        run,
        records=run.records.assign(**{role: run.records[column]}).drop(columns=column),
        has_ids=run.has_ids or role == "item",
        reading=replace(run.reading, columns=(*columns, (column, role))),
    )
