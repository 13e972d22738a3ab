"""The comparison rule: align two runs once, then decide."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.caveats import gap_notes
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.describe import describe_overall, describe_row, described_as
from evalstats.analysis.family import Family, RowTest
from evalstats.analysis.findings import Overall, Row
from evalstats.analysis.guesses.check import (
    OVERALL,
    WHOLE,
    Checked,
    Locus,
    check,
    together,
    withheld_at,
)
from evalstats.analysis.guesses.find import find_guesses
from evalstats.analysis.guesses.left_out import left_out_rows
from evalstats.analysis.overall import RANGE
from evalstats.analysis.resources import also_changed, compare_resources
from evalstats.analysis.slices import sliced
from evalstats.analysis.verdict import FIRM, Verdict, conclude
from evalstats.model.notes import Note, listed

_Found = TypeVar("_Found", Row, Overall)
_MANY_ITEMS = 200_000
"""From here on, a row's bootstraps outweigh the cost of a thread."""


def decide(
    alignment: Alignment, *, keep: np.ndarray | None = None, group_by: str | None = None
) -> Comparison:
    """The comparison of the items where `keep` is true, by task or by the values of a column."""
    alignment = alignment if keep is None else alignment.subset(keep)
    settings = alignment.settings
    family = Family.of(alignment.rows, settings)
    rows = _described(alignment, family)
    overall = (
        describe_overall(family.suite, family.outcomes[-1], settings) if family.suite else None
    )
    comparison = Comparison(
        baseline=alignment.runs[0].name,
        candidate=alignment.runs[1].name,
        verdict=_concluded(rows, overall),
        rows=rows,
        overall=overall,
        resources=compare_resources(alignment.resources, settings),
        only_in_baseline=alignment.unmatched[0],
        only_in_candidate=alignment.unmatched[1],
        settings=settings,
        notes=(*_notes(alignment), *gap_notes(alignment.rows, settings)),
        also_changed=also_changed([own for _, own in left_out_rows(alignment)], settings),
        alignment=alignment,
    )
    comparison = _held_back(comparison, check(find_guesses(alignment), family))
    return comparison if group_by is None else regroup(comparison, group_by)


def regroup(comparison: Comparison, column: str) -> Comparison:
    """A comparison by task, with slices for rows. The overall row stays that of the tasks."""
    tasks, slices = comparison.alignment, sliced(comparison.alignment, column)
    overall = comparison.overall or _overall_of_one_task(comparison)
    family = Family.of(slices.rows, slices.settings)
    family = replace(family, given_overall=overall.ruling.hypothesis if overall else None)
    rows = _described(slices, family)
    regrouped = replace(
        comparison,
        verdict=_concluded(rows, overall),
        rows=rows,
        overall=overall,
        only_in_baseline=slices.unmatched[0],
        only_in_candidate=slices.unmatched[1],
        settings=replace(comparison.settings, by=column),
        notes=(*_notes(slices), *gap_notes(tasks.rows, tasks.settings)),
        alignment=slices,
        unsliced=comparison,
    )
    in_slices = check(find_guesses(tasks), family, partial(sliced, column=column))
    return _held_back(regrouped, together(comparison.checks, in_slices))


def _held_back(comparison: Comparison, checks: Sequence[Checked]) -> Comparison:
    """With its assumptions, and without the verdicts that rest on a doubted one."""
    places = withheld_at(checks)

    def held(found: _Found, place: Locus) -> _Found:
        if place not in places or found.verdict not in FIRM:
            return found
        return replace(found, verdict="unclear", withheld=found.verdict, doubted=True)

    rows = tuple(held(row, (row.task, row.metric)) for row in comparison.rows)
    overall = comparison.overall and held(comparison.overall, OVERALL)
    verdict = _concluded(rows, overall)
    if WHOLE in places and verdict in ("better", "no_meaningful_change"):
        verdict = "unclear"
    return replace(comparison, verdict=verdict, rows=rows, overall=overall, checks=tuple(checks))


def _described(alignment: Alignment, family: Family) -> tuple[Row, ...]:
    preferences = all(run.layout == "preferences" for run in alignment.runs)
    describe = partial(describe_row, settings=family.settings, preferences=preferences)
    cases = list(zip(alignment.rows, family.rows, family.outcomes, strict=False))
    unlike = {
        (original.cache_key, outcome): (original, own, outcome) for original, own, outcome in cases
    }
    # The bootstraps of large rows are mostly Fourier transforms, which run without the GIL.
    with ThreadPoolExecutor() if alignment.pairing.size > _MANY_ITEMS else nullcontext() as pool:
        each = pool.map if pool else map
        described = dict(
            zip(unlike, each(lambda case: describe(*case), unlike.values()), strict=True)
        )
    return tuple(
        described_as(described[original.cache_key, outcome], own, family.settings)
        for original, own, outcome in cases
    )


def _concluded(rows: tuple[Row, ...], overall: Overall | None) -> Verdict:
    verdicts = [found.verdict for found in (*rows, overall) if found]
    return conclude(verdicts, overall.ruling.hypothesis if overall else None)


def _overall_of_one_task(comparison: Comparison) -> Overall | None:
    """The task's own result on the overall row's scale, to stand under its slices."""
    rows, settings = comparison.rows, replace(comparison.settings, weights="tasks")
    hypotheses = [row.ruling.hypothesis for row in rows]
    family = Family([row.aligned for row in rows], hypotheses, settings, fewest_tasks=1)
    if family.suite is None:
        return None
    if len(rows) > 1:
        return describe_overall(family.suite, family.outcomes[-1], settings)
    (row,) = rows
    ruling, at_worst = (
        replace(own, hypothesis=own.hypothesis.as_gain(RANGE / row.max_change))
        for own in (row.ruling, row.ruling_at_worst)
    )
    return describe_overall(family.suite, RowTest(ruling, at_worst, settings.alpha), settings)


def _notes(alignment: Alignment) -> Iterator[Note]:
    yield from alignment.notes
    for run, names in zip(("baseline", "candidate"), alignment.unmatched, strict=True):
        if names:
            yield Note("missing_tasks", f"Only the {run} has {listed([*names])}: not compared.")
