"""The comparison rule, from two runs to a verdict."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

import numpy as np

from evalstats.comparison.align.names import choose_metrics, lone_metrics, reconcile
from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.describe import Outcome, describe_overall, describe_row
from evalstats.comparison.resources import compare_resources
from evalstats.comparison.results import Comparison
from evalstats.comparison.rows.caveats import comparison_notes, gap_notes
from evalstats.comparison.rows.evidence import weigh
from evalstats.comparison.rows.margin import margins_of
from evalstats.comparison.rows.scores import RowScores, rows_of
from evalstats.comparison.settings import Settings
from evalstats.comparison.slices import regroup
from evalstats.comparison.suite.scores import RANGE, SuiteScores, quality_rows
from evalstats.comparison.verdict import Hypothesis, Ruling, answer, conclude
from evalstats.errors import InputError
from evalstats.notes import Note, listed
from evalstats.run import MAX_ROWS, Run

_MANY_ITEMS = 200_000


def compare(baseline: Run, candidate: Run, settings: Settings | None = None) -> Comparison:
    """Compare a candidate with a baseline, one row for each task and metric.

    Raises `InputError` when the runs have nothing in common or a setting does not fit them.
    """
    if not (isinstance(baseline, Run) and isinstance(candidate, Run)):
        raise InputError(
            "compare takes two runs. read_runs(path) gives a list of them: take one from each."
        )
    settings = applied = settings or Settings()
    baseline, candidate, notes = reconcile(baseline, candidate, settings)
    metrics = choose_metrics(baseline, candidate, settings)
    pairing = Pairing.of(baseline, candidate)
    rows, unmatched = _shared_rows(pairing, metrics, settings)
    notes += [
        *comparison_notes(pairing, rows),
        *_unmatched_notes(unmatched),
        *gap_notes(rows, settings),
    ]
    resources = compare_resources(pairing, {row.task for row in rows}, settings)
    if settings.by is not None:
        baseline, candidate, applied, slice_notes = regroup(pairing, rows, settings)
        pairing, notes = Pairing.of(baseline, candidate), slice_notes + notes
        rows, lone_slices = _shared_rows(pairing, metrics, applied)
        lone_slices = [
            tuple(name for name in own if name not in told)
            for own, told in zip(lone_slices, unmatched, strict=True)
        ]
        notes += _unmatched_notes(lone_slices)
        unmatched = [tasks + slices for tasks, slices in zip(unmatched, lone_slices, strict=True)]

    counted = [row.at_worst() for row in rows] if settings.unscored == "worst" else rows
    suite, outcomes = _decide(counted, pairing, applied)
    preferences = baseline.layout == candidate.layout == "preferences"
    describe = partial(describe_row, settings=applied, preferences=preferences)
    # The bootstraps of large rows are mostly Fourier transforms, which run without the GIL.
    with ThreadPoolExecutor() if pairing.size > _MANY_ITEMS else nullcontext() as pool:
        described = tuple((pool.map if pool else map)(describe, rows, counted, outcomes))
    overall = describe_overall(suite, outcomes[-1], applied) if suite else None
    verdicts = [found.verdict for found in (*described, overall) if found]
    return Comparison(
        baseline=baseline.name,
        candidate=candidate.name,
        verdict=conclude(verdicts, overall.answer.question if overall else None),
        rows=described,
        overall=overall,
        resources=resources,
        only_in_baseline=unmatched[0],
        only_in_candidate=unmatched[1],
        settings=settings,
        notes=tuple(notes),
        pairing=pairing,
    )


def _shared_rows(
    pairing: Pairing, metrics: Sequence[str], settings: Settings
) -> tuple[list[RowScores], list[tuple[str, ...]]]:
    """The rows that both runs have, and for each run the names of those that only it has."""
    every = [row for metric in metrics for row in rows_of(pairing, metric, settings)]
    every.sort(key=lambda row: (row.task, row.metric))
    rows = [row for row in every if all(side.item.size for side in row.sides)]
    if not rows:
        raise InputError(f"No task has {listed([*metrics])} in both runs. Choose other metrics.")
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"That makes {len(rows):,} rows, past the limit of {MAX_ROWS:,}. Group by another"
            " column."
        )
    unmatched = []
    for side, other in ((0, 1), (1, 0)):
        theirs = set(pairing.runs[other].tasks)
        metrics_alone = (
            row for row in every if row.task in theirs and not row.sides[other].item.size
        )
        unmatched.append(
            (
                *(task for task in pairing.runs[side].tasks if task not in theirs),
                *(f"{row.task} ({row.metric})" for row in metrics_alone),
                *(
                    f"the metric {name}"
                    for name in lone_metrics(pairing.runs[side], pairing.runs[other], settings)
                ),
            )
        )
    return rows, unmatched


def _unmatched_notes(unmatched: Sequence[tuple[str, ...]]) -> list[Note]:
    return [
        Note("missing_tasks", f"Only the {name} has {listed([*tasks])}: not compared.")
        for name, tasks in zip(("baseline", "candidate"), unmatched, strict=True)
        if tasks
    ]


def _decide(
    rows: Sequence[RowScores], pairing: Pairing, settings: Settings
) -> tuple[SuiteScores | None, list[Outcome]]:
    """Judge every row and then the overall row, and again with their gaps at the worst score."""
    margins = margins_of(rows, settings)
    questions = [
        _question(row, margin, settings) for row, margin in zip(rows, margins, strict=True)
    ]
    suite, answers = _family(rows, questions, pairing, settings)
    at_worst = answers
    if settings.unscored is None and any(gaps := [row.has_gaps for row in rows]):
        filled = [row.at_worst() for row in rows]
        questions = [
            _question(row, asked.margin, settings) if gap else asked
            for row, asked, gap in zip(filled, questions, gaps, strict=True)
        ]
        _, stressed = _family(filled, questions, pairing, settings)
        # A complete row keeps its verdict, whatever other rows' gaps do to the correction.
        at_worst = [
            new if gap else old
            for old, new, gap in zip(answers, stressed, [*gaps, True], strict=False)
        ]
    alpha = settings.alpha_among(len(answers))
    return suite, [Outcome(own, worst, alpha) for own, worst in zip(answers, at_worst, strict=True)]


def _question(row: RowScores, margin: float, settings: Settings) -> Hypothesis:
    return Hypothesis(weigh(row, settings.confidence), margin, row.scale.sign)


def _family(
    rows: Sequence[RowScores], questions: Sequence[Hypothesis], pairing: Pairing, settings: Settings
) -> tuple[SuiteScores | None, list[Ruling]]:
    """Answer the rows' questions together with the overall row's, if there is one."""
    suite = SuiteScores.of(quality_rows(rows, pairing), settings)
    if suite is None:
        return None, answer(questions, settings)
    shares = {row: asked.margin / row.reach for row, asked in zip(rows, questions, strict=True)}
    margins = {
        task: RANGE * float(np.mean([shares[row] for row in own.rows]))
        for task, own in suite.tasks.items()
    }
    overall = Hypothesis(suite.weigh(settings.confidence), round(suite.weighted(margins), 12), 1)
    return suite, answer([*questions, overall], settings)
