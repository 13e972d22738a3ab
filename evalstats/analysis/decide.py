"""From two aligned runs to their comparison: test the rows, then check the guesses."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.family import Family, RowTest
from evalstats.analysis.findings import Overall, Row
from evalstats.analysis.guesses import find_guesses
from evalstats.analysis.guesses.guess import Guess
from evalstats.analysis.overall import RANGE
from evalstats.analysis.scores import RowKey
from evalstats.analysis.sensitivity import Checks, Conclusions, sensitivity
from evalstats.analysis.slices import by_column
from evalstats.model.assumption import Assumption


def compare_pair(alignment: Alignment) -> Comparison:
    """Test every row as one family, and hold back the verdicts that rest on a guess.

    This is all that a gate needs. Bootstraps and resources wait until they are asked for.
    """
    family = Family.of(alignment.rows, alignment.settings)
    comparison = _test_family(alignment, family)
    return comparison.with_checks(_check_guesses(find_guesses(alignment), comparison, family))


def decide(alignment: Alignment, *, keep: np.ndarray | None = None) -> Comparison:
    """The comparison of the items where `keep` is true, ready to be shown in full.

    Raises `InputError` for any setting that does not fit the runs.
    """
    comparison = compare_pair(alignment if keep is None else alignment.subset(keep))
    _ = comparison.resources
    return comparison


def regroup(comparison: Comparison, column: str) -> Comparison:
    """Slice a comparison: a row for each value of a column, and the tasks' overall row."""
    comparison = for_slices_of(comparison, column)
    tasks, slices = comparison.alignment, by_column(comparison.alignment, column)
    overall = comparison.overall or _overall_of_one_task(comparison)
    family = Family.of(slices.rows, slices.settings)
    family = replace(family, given_overall=overall.hypothesis if overall else None)
    regrouped = replace(
        _test_family(slices, family),
        overall=overall,
        settings=replace(comparison.settings, by=column),
        unsliced=comparison,
    )
    guesses = [guess for guess in find_guesses(tasks) if not _is_about(guess.assumption, column)]
    in_slices = _check_guesses(guesses, regrouped, family).where(lambda check: check.matters)
    return regrouped.with_checks(comparison.checks | in_slices)


def for_slices_of(comparison: Comparison, column: str | None) -> Comparison:
    """Drop the question whether a column marks clusters, since the user slices by it."""
    checks = comparison.checks.where(lambda check: not _is_about(check.assumption, column))
    return comparison if checks == comparison.checks else comparison.with_checks(checks)


def without_rows(
    comparison: Comparison, rows: Collection[RowKey], from_overall: Collection[RowKey]
) -> Comparison:
    """Drop `rows`, and test the overall row again without those in `from_overall`.

    The rows that stay keep their verdicts.
    """
    if not from_overall:
        return comparison
    kept = tuple(row for row in comparison.rows if row.key not in rows)
    rest = [row for row in comparison.rows if row.key not in from_overall]
    family = Family(
        [row.aligned for row in rest], [row.hypothesis for row in rest], comparison.settings
    )
    overall = _overall(family)
    if overall and comparison.overall:
        overall = replace(overall, guessed_losses=comparison.overall.guessed_losses)
    return replace(comparison, rows=kept, overall=overall)


def _is_about(assumption: Assumption, column: str | None) -> bool:
    return (assumption.code, assumption.subject) == ("related", column)


def _test_family(alignment: Alignment, family: Family) -> Comparison:
    """A family's findings, before any guess is checked."""
    preferences = all(run.layout == "preferences" for run in alignment.runs)
    shared: dict[Hashable, dict[Any, Any]] = {}
    rows = tuple(
        Row(
            aligned=scores,
            as_read=as_read,
            row_test=test,
            settings=family.settings,
            preferences=preferences,
            figures=shared.setdefault((as_read.counts or as_read, as_read.scale, test), {}),
        )
        for as_read, scores, test in zip(alignment.rows, family.rows, family.tests, strict=False)
    )
    return Comparison(
        alignment=alignment, rows=rows, overall=_overall(family), settings=family.settings
    )


def _overall(family: Family, test: RowTest | None = None) -> Overall | None:
    if (scores := family.overall_scores) is None:
        return None
    return Overall(aligned=scores, row_test=test or family.tests[-1], settings=family.settings)


def _check_guesses(guesses: Sequence[Guess], comparison: Comparison, family: Family) -> Checks:
    """Test the family again under each guess's alternatives, sliced as the comparison is."""
    column, tasks = comparison.settings.by, comparison.by_task.alignment

    def conclude(alignment: Alignment, guess: Guess) -> Conclusions:
        if column and alignment.rows:
            alignment = by_column(alignment, column)
        other = _test_family(alignment, family.with_rows(alignment.rows, alignment.settings))
        if column:
            other = replace(other, overall=comparison.overall, unsliced=comparison.unsliced)
        return other.conclusions(with_losses=guess.assumption.decisive)

    def reanalyse(guess: Guess) -> Iterator[Conclusions | None]:
        if guess.alternative is None:
            yield None
        elif alignment := guess.alternative():
            yield conclude(alignment, guess)
        if guess.jointly:
            yield conclude(tasks.under(guess.jointly, {*chain(*guess.jointly.values())}), guess)

    decisive = any(guess.assumption.decisive for guess in guesses)
    return sensitivity(guesses, comparison.conclusions(with_losses=decisive), reanalyse)


def _overall_of_one_task(comparison: Comparison) -> Overall | None:
    """The task's own result on the overall row's scale, to stand under its slices."""
    rows, settings = comparison.rows, replace(comparison.settings, weights="tasks")
    hypotheses = [row.hypothesis for row in rows]
    family = Family([row.aligned for row in rows], hypotheses, settings, fewest_tasks=1)
    if len(rows) > 1:
        return _overall(family)
    (row,) = rows
    result, at_worst = (
        replace(tested, hypothesis=tested.hypothesis.as_gain(RANGE / row.max_change))
        for tested in (row.row_test.result, row.row_test.at_worst)
    )
    return _overall(family, RowTest(result, at_worst, settings.alpha))
