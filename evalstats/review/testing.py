"""The gate, for a test suite."""

from os import PathLike

from evalstats.comparison import Comparison, Requirement, Settings
from evalstats.errors import InputError
from evalstats.readers.read import read_runs
from evalstats.review.gate import GateStatus, gate
from evalstats.review.review import Policy, Review
from evalstats.run import Run


def assert_no_regression(
    baseline: Run | str | PathLike[str],
    candidate: Run | str | PathLike[str],
    settings: Settings | None = None,
    *,
    require: Requirement | None = None,
    strict: bool = False,
) -> Comparison:
    """For pytest: raise `AssertionError` unless the gate passes. A run may be given as a path."""
    __tracebackhide__ = True
    review = Review(
        baseline=_only_run(baseline),
        candidate=_only_run(candidate),
        settings=settings or Settings(),
        policy=Policy(require, strict),
    )
    if (result := gate(review)).status is not GateStatus.PASSED:
        raise AssertionError(f"{review.comparison.headline}. {result.text}")
    return review.comparison


def _only_run(run: Run | str | PathLike[str]) -> Run:
    if not isinstance(run, Run | str | PathLike):
        raise InputError("Pass a run or a path. read_runs gives a list of runs: take one from it.")
    runs = [run] if isinstance(run, Run) else read_runs(run)
    if len(runs) > 1:
        raise InputError(
            f"{run} holds {len(runs)} runs. Read it with read_runs and pass the one you mean."
        )
    return runs[0]
