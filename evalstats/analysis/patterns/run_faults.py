"""Signs that the candidate's run itself is broken, whatever that did to its score.

Patterns explain the items that got worse. This looks at all attempts, scored or not, paired or not.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalstats.analysis.attempts import have_outputs
from evalstats.analysis.patterns import outputs
from evalstats.analysis.patterns.pattern import FEWEST, LEAST_ODDS, Feature, Trait
from evalstats.analysis.patterns.records import ERROR
from evalstats.model.run import Run
from evalstats.stats.exact import fisher_exact_p

_ALPHA = 0.01
"""For each fault's two-sided test, so that equal runs show any at most about 3% of the time."""
_LEAST_RISE = 0.01
"""A share of the attempts. On a large run, rarer mishaps are significant and are no broken run."""
_MOST_ATTEMPTS = 5_000
"""How many of a run are read. A rise of `_LEAST_RISE` is still 50 of them."""


@dataclass(frozen=True)
class RunFault:
    """A fault that far more of the candidate's attempts have than of the baseline's."""

    trait: Trait
    counts: tuple[int, int]
    attempts: tuple[int, int]
    """How many of the baseline's and of the candidate's were read."""
    is_sample: bool

    @property
    def text(self) -> str:
        """The warning, with both runs' counts. It quotes no output."""
        (before, after), (of_before, of_after) = self.counts, self.attempts
        among = f"{of_after:,} sampled" if self.is_sample else f"its {of_after:,}"
        contrast = f"{before:,} of {of_before:,}" if before else "none"
        return (
            f"The candidate’s run looks broken: {after:,} of {among} attempts"
            f" {self.trait.predicate}, against {contrast} of the baseline’s."
        )


def find_run_faults(baseline: Run, candidate: Run) -> tuple[RunFault, ...]:
    """Errors, and empty, looping or cut-off outputs, that are new in the tasks both runs have.

    The test is Fisher's, with an item's repeats counted as one. An attempt counts under the first
    fault that it has, so an error is not reported again as an empty output.
    """
    runs, tasks = (baseline, candidate), {*baseline.tasks} & {*candidate.tasks}
    if not any({"output", "error"} & {*run.records} for run in runs):
        return ()
    positions = [np.flatnonzero(run.records["task"].isin(tasks)) for run in runs]
    before, after = (run.records.take(_sample(at)) for run, at in zip(runs, positions, strict=True))
    if before.empty or after.empty:
        return ()
    items = [len(records[["task", "item"]].drop_duplicates()) for records in (before, after)]
    faults, is_left = [], np.ones(len(after), dtype=bool)
    for feature in _features(before, after, with_outputs=have_outputs(runs)):
        if _has_risen(feature.before, feature.after & is_left, *items):
            counts = int(feature.before.sum()), int(feature.after.sum())
            is_sample = len(after) < len(positions[1])
            faults.append(RunFault(feature.trait, counts, (len(before), len(after)), is_sample))
            is_left &= ~feature.after
    # A limit may show in characters, in words and as unfinished sentences. Once is enough.
    return tuple({fault.trait.code: fault for fault in reversed(faults)}.values())[::-1]


def _sample(positions: np.ndarray) -> np.ndarray:
    if len(positions) <= _MOST_ATTEMPTS:
        return positions
    return np.random.default_rng(0).choice(positions, _MOST_ATTEMPTS, replace=False)


def _features(before: pd.DataFrame, after: pd.DataFrame, with_outputs: bool) -> Iterator[Feature]:
    def texts(column: str) -> tuple[pd.Series, pd.Series]:
        first, second = (
            records.get(column, pd.Series(index=records.index)).astype("str").fillna("")
            for records in (before, after)
        )
        return first, second

    had_error, has_error = ((errors != "").to_numpy(bool) for errors in texts("error"))
    yield Feature(ERROR, had_error, has_error)
    if with_outputs:
        both = outputs.Outputs.of(texts("output"))
        for kind in (outputs.empty, outputs.loops, outputs.length_caps, outputs.token_limit):
            yield from kind(both)


def _has_risen(before: np.ndarray, after: np.ndarray, items_before: int, items_after: int) -> bool:
    old, new = float(before.mean()), float(after.mean())
    if after.sum() < FEWEST or new < max(LEAST_ODDS * old, old + _LEAST_RISE):
        return False
    pvalue = fisher_exact_p(
        round(old * items_before), items_before, round(new * items_after), items_after
    )
    return pvalue is not None and pvalue <= _ALPHA
