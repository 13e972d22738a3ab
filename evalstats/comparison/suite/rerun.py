"""What running the same suite again would show: Welch's interval over whole passes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.suite.scores import RANGE, SuiteScores, TaskScores
from evalstats.notes import Note, listed
from evalstats.stats.checks import Floats
from evalstats.stats.fixed_suite import (
    BenchmarkSamples,
    Contribution,
    aggregate_welch,
    summarize_sample,
)
from evalstats.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Rerun:
    """The fixed-suite Welch interval, or why there is none."""

    interval: Interval | None
    withheld: Note | None
    degrees_of_freedom: float | None = None
    contributions: Mapping[str, Contribution]
    left_out: Mapping[str, str]
    """The tasks that it does not cover, each with the reason. The others share their weight."""

    @classmethod
    def of(
        cls, scores: SuiteScores, pairing: Pairing, confidence: float, absent: Iterable[str]
    ) -> "Rerun":
        """`absent` names what one run has no scores for, and `scores` therefore lacks."""
        usable, left_out = _sort_tasks(scores, pairing)

        def withheld(code: str, text: str) -> "Rerun":
            return cls(
                interval=None, withheld=Note(code, text), contributions={}, left_out=left_out
            )

        if not usable:
            return withheld(
                "no_repeats",
                "It needs each run to go through the same items at least twice, with a repeat"
                " column that numbers the passes.",
            )
        mismatched = pairing.mismatched
        broken = [task for task, sides in usable.items() if not _complete(*sides, mismatched)]
        if broken := sorted({*broken, *absent}):
            return withheld(
                "incomplete",
                f"Some items of {listed(broken)} are missing, unscored or worded differently."
                " Every repeat of both runs must score the same items.",
            )
        weights = np.array([scores.weights[task] for task in usable])
        benchmarks = [
            BenchmarkSamples(*(summarize_sample(_passes(side)) for side in sides))
            for sides in usable.values()
        ]
        welch = aggregate_welch(benchmarks, weights / weights.sum(), confidence)
        if welch.low is None or welch.high is None:
            return withheld(
                "no_variation", "Every repeat gave the same score, so there is no noise to measure."
            )
        return cls(
            interval=Interval(welch.difference, welch.low, welch.high, confidence, "welch"),
            withheld=None,
            degrees_of_freedom=welch.degrees_of_freedom,
            contributions=dict(zip(usable, welch.contributions, strict=True)),
            left_out=left_out,
        )


def _sort_tasks(
    scores: SuiteScores, pairing: Pairing
) -> tuple[dict[str, tuple[pd.DataFrame, pd.DataFrame]], dict[str, str]]:
    """Each run's attempts at the tasks that have numbered repeats, and why the others do not."""
    usable, left_out = {}, {}
    for task, own in scores.tasks.items():
        if any(not row.is_mean or (row.computed and row.computed.source) for row in own.rows):
            left_out[task] = "a metric of it is no mean of attempts"
            continue
        if not all(_is_repeated(own, side) for side in (0, 1)):
            left_out[task] = "a run tried each item once"
            continue
        before, after = (
            pd.concat([_attempts(row, pairing, side) for row in own.rows]) for side in (0, 1)
        )
        if _is_numbered(before) and _is_numbered(after):
            usable[task] = before, after
        else:
            left_out[task] = "its repeats are not numbered"
    return usable, left_out


def _is_repeated(own: TaskScores, side: int) -> bool:
    return any(np.bincount(row.sides[side].item).max() > 1 for row in own.rows)


def _attempts(row: RowScores, pairing: Pairing, side: int) -> pd.DataFrame:
    """One run's scores from 0 to 100, each with its metric, item and repeat."""
    run, observed = pairing.runs[side], row.sides[side]
    attempted = observed.position >= 0
    records = run.scores["record"].to_numpy()[observed.position[attempted]]
    return pd.DataFrame(
        {
            "metric": row.metric,
            "item": row.items[observed.item[attempted]],
            "repeat": run.records["repeat"].array.take(records),
            "score": RANGE * row.scale.share(observed.score[attempted]),
        }
    )


def _is_numbered(attempts: pd.DataFrame) -> bool:
    """Whether the file says which pass each score is from. The order of lines is no guide."""
    labels = attempts["repeat"]
    if labels.isna().any() or attempts.duplicated(["metric", "item", "repeat"]).any():
        return False
    # Labels that no two items share name attempts, not passes.
    several = attempts["item"].nunique() > 1
    return not several or attempts.groupby("repeat")["item"].nunique().max() > 1


def _complete(before: pd.DataFrame, after: pd.DataFrame, mismatched: np.ndarray) -> bool:
    """Whether every pass of both runs scores the same items on every metric."""
    items = np.union1d(before["item"], after["item"])
    return not mismatched[items].any() and all(
        side["score"].count() == len(items) * side["repeat"].nunique() * side["metric"].nunique()
        for side in (before, after)
    )


def _passes(attempts: pd.DataFrame) -> Floats:
    """The mean of each pass, summed in an order that does not depend on the file's."""
    return attempts.sort_values("score").groupby("repeat")["score"].mean().to_numpy()
