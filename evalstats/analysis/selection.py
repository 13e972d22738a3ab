"""Which runs and items to score, when not every run has every item."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.analysis.panel import Panel
from evalstats.analysis.panel_rows import PanelRow
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.settings import Settings

_FEW = 0.05
"""A run that lacks no more than this share of the eval is always ranked."""
_MOST_LOST = 0.2
"""The share of the eval that the other runs may take from everyone, between them."""
_LEAST_OVERLAP = 0.1
"""In a series, the share of the anchor's items that must stay common to all the runs."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows of the runs that are ranked, on the items that half of all the runs have."""

    runs: np.ndarray
    rows: Sequence[PanelRow]
    left_out: dict[str, str]
    notes: Sequence[Note]


def for_ranking(panel: Panel, settings: Settings, baseline: int | None) -> Selection:
    """Admit the baseline, and then the runs that lack least, while enough of the eval is left."""
    rows = [_usual(row) for row in panel.rows]
    rare = [row_name(row, panel.rows) for row in rows if not row.scores.size]
    rows = [row for row in rows if row.scores.size]
    notes = [Note("missing_tasks", f"Most runs lack {listed(rare)}: not ranked.")] if rare else []
    if not rows:
        rows, notes = [*panel.rows], []
    has = [_holdings(row) for row in rows]
    every, starts = np.hstack(has), np.cumsum([0, *(own.shape[1] for own in has[:-1])])
    sizes = np.array([own.shape[1] for own in has])
    patterns = [own.tobytes() for own in np.packbits(every, axis=1)]
    alike = Counter(patterns)
    order = sorted(
        range(len(panel.runs)),
        key=lambda run: (run != baseline, -every[run].sum(), -alike[patterns[run]], patterns[run]),
    )
    kept, shared, left_out = np.zeros(len(order), dtype=bool), np.ones(sizes.sum(), dtype=bool), {}
    for run in order:
        reason, both = _unusable(rows, run, settings), shared & every[run]
        if not reason and every[run].mean() < 1 - _FEW and kept.any() and (both != shared).any():
            halved = (2 * np.add.reduceat(both, starts) < sizes).any()
            if halved or both.mean() < 1 - _MOST_LOST:
                reason = _lack(rows, run)
        if reason:
            left_out[panel.runs[run].name] = reason
        else:
            kept[run], shared = True, both
    return Selection(kept, [row.of_runs(kept) for row in rows], left_out, notes)


def in_series(row: PanelRow) -> np.ndarray:
    """The runs that a row's line goes through: not those cut short, nor those of another eval."""
    has, present = row.has_score, row.present
    kept = (2 * has.sum(axis=1) >= present.sum(axis=1)) & has.any(axis=1)
    if not row.paired:
        return kept
    earlier = np.logical_or.accumulate(present, axis=0)
    later = np.logical_or.accumulate(present[::-1], axis=0)[::-1]
    for run in range(1, len(has)):
        due = present[run - 1] if run == len(has) - 1 else earlier[run - 1] & later[run + 1]
        kept[run] &= 2 * (has[run] & due).sum() >= due.sum()
    shared, fewest = present.any(axis=0), max(2, _LEAST_OVERLAP * present.shape[1])
    for run in np.argsort(-present.sum(axis=1), kind="stable"):
        # Scattered absences are gaps, which `PanelRow.shared` deals with.
        if kept[run] and present[run].mean() < 1 - _FEW:
            kept[run] = (shared & present[run]).sum() >= fewest
            shared = shared & present[run] if kept[run] else shared
    return kept


def lost_items(row: PanelRow) -> np.ndarray:
    """The items that a run alone lacks. Runs that lack the same ones are of another edition."""
    absent = ~row.present & row.paired
    patterns = [own.tobytes() for own in np.packbits(absent, axis=1)]
    alike = Counter(patterns)
    return absent & np.array([alike[own] == 1 for own in patterns])[:, None]


def gap_notes(rows: Sequence[tuple[PanelRow, Sequence[str]]], settings: Settings) -> Iterator[Note]:
    """Who has unscored items, and which rows are unpaired. Each row comes with its runs' names."""
    unscored: Counter[str] = Counter()
    for row, names in rows:
        unscored += Counter(dict(zip(names, (row.scored < 1).sum(axis=1).tolist(), strict=True)))
    if unscored:
        treatment = "counted at the worst score" if settings.unscored == "worst" else "left out"
        who = listed([f"{name} ({count:,})" for name, count in unscored.most_common()])
        yield Note("unscored", f"Some items have no score in {who}. Those are {treatment}.")
    every = [row for row, _ in rows]
    if unpaired := [row_name(row, every) for row in every if not row.paired]:
        where = "" if len(unpaired) == len(rows) else f" in {listed(unpaired)}"
        yield Note(
            "unpaired",
            f"The runs’ items could not be matched{where}, so each run is scored on its own.",
        )


def estimate_notes(rows: Sequence[PanelRow], shared: Sequence[PanelRow]) -> Iterator[Note]:
    """Where scores on the shared items are estimated, and not counted."""
    if count := sum(row.filled_in for row in shared):
        yield Note(
            "gaps_filled",
            f"Few items have a score in every run, so {counted(count, 'gap is', 'gaps are')} filled"
            " in from how hard the item is and how good the run is.",
        )
    if titles := {row.title for row in rows if not (row.is_mean or row.has_score.all())}:
        yield Note(
            "gaps_filled",
            f"The runs differ in their items, so {listed(sorted(titles))} on those that they share"
            " is approximate. A review of two runs has the exact values.",
        )


def row_name(row: PanelRow, rows: Sequence[PanelRow]) -> str:
    """The metric is named only where it must be."""
    if row.task == DEFAULT_TASK and all(other.task == row.task for other in rows):
        return "All items" if len(rows) == 1 and row.metric == "score" else row.title
    several = sum(other.task == row.task for other in rows) > 1
    return f"{row.task} ({row.title})" if several else row.task


def _usual(row: PanelRow) -> PanelRow:
    """Only the items that half the runs have."""
    holders = _holdings(row).sum(axis=0)
    usual = (2 * holders >= len(row.scores)) & (holders > 1)
    return row.of_items(usual if row.paired else np.full(len(row.records), usual.all()))


def _holdings(row: PanelRow) -> np.ndarray:
    """Which items each run has. An unpaired row counts as one."""
    return row.present if row.paired else row.present.sum(axis=1, keepdims=True) > 0


def _unusable(rows: Sequence[PanelRow], run: int, settings: Settings) -> str:
    """Why a run could not be ranked whatever the others have, or nothing."""
    lines = [(row, ~np.isnan(row.scored[run]), row.scored[run] > 0) for row in rows]
    if not any(present.any() for _, present, _ in lines):
        return "no item in common with the others"
    if lacking := [row_name(row, rows) for row, present, _ in lines if not present.any()]:
        return f"no results for {listed(lacking)}"
    if any(row.paired and 2 * present.sum() < len(present) for row, present, _ in lines):
        return _lack(rows, run)
    unscored = [row_name(row, rows) for row, there, has in lines if 2 * has.sum() < there.sum()]
    if unscored and settings.unscored != "worst":
        return f"no score for most items{f' of {listed(unscored)}' if len(rows) > 1 else ''}"
    return ""


def _lack(rows: Sequence[PanelRow], run: int) -> str:
    paired = [row for row in rows if row.paired]
    every = np.unique(np.concatenate([row.records for row in paired]))
    absent = np.unique(np.concatenate([row.records[np.isnan(row.scored[run])] for row in paired]))
    return (
        f"{len(absent):,} of the {len(every):,} items are missing, which would leave everyone too"
        " few"
    )
