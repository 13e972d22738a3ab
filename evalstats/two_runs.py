"""`compare` and `assert_no_regression`, whose result also shows itself as a table or a page."""

from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, Self, get_args

import pandas as pd

from evalstats import comparison
from evalstats.comparison import Requirement, Settings
from evalstats.comparison.examples import Fate
from evalstats.errors import InputError
from evalstats.readers.read import read_runs
from evalstats.review import Policy, Review
from evalstats.review.gate import GateStatus, gate
from evalstats.run import Run
from evalstats.vocabulary.known import require_known


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(comparison.Comparison):
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    _review: Review = field(compare=False)

    @classmethod
    def _of(cls, review: Review) -> Self:
        found = review.comparison
        return cls(_review=review, **{own.name: getattr(found, own.name) for own in fields(found)})

    def to_frame(self) -> pd.DataFrame:
        """A line for each row and the overall row, with the columns of the CSV export."""
        from evalstats.report.export.table import table_records

        return pd.DataFrame(table_records(self._review))

    def examples(self, outcome: str = "broken") -> pd.DataFrame:
        """The items with this outcome in each row, largest change first, with both outputs."""
        from evalstats.report.export.items import items_frame

        require_known([outcome], get_args(Fate), "outcome")
        items = self._review.items
        return items_frame(self._review, items[items["fate"] == outcome])

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of each row's "changes", the default, or of both runs' "scores"."""
        from evalstats.report.exhibits.changes import changes_exhibit
        from evalstats.report.exhibits.scores import scores_exhibit
        from evalstats.report.render.data_figure import data_figure

        kinds = {"changes": changes_exhibit, "scores": scores_exhibit}
        require_known([kind or "changes"], kinds, "figure")
        return data_figure(kinds[kind or "changes"](self._review))

    def to_html(self) -> str:
        """The self-contained report."""
        from evalstats.report.export.document import html_report

        return html_report(self._review).decode()

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def _repr_html_(self) -> str:
        from evalstats.report.export.document import notebook_cell

        return notebook_cell(self._review)


def compare(baseline: Run, candidate: Run, settings: Settings | None = None) -> Comparison:
    """Compare a candidate with a baseline, one row for each task and metric.

    Raises `InputError` when the runs have nothing in common or a setting does not fit them.
    """
    if not (isinstance(baseline, Run) and isinstance(candidate, Run)):
        raise InputError(
            "compare takes two runs. read_runs(path) gives a list of them: take one from each."
        )
    review = Review(baseline=baseline, candidate=candidate, settings=settings or Settings())
    return Comparison._of(review)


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
    return Comparison._of(review)


def _only_run(run: Run | str | PathLike[str]) -> Run:
    if not isinstance(run, Run | str | PathLike):
        raise InputError("Pass a run or a path. read_runs gives a list of runs: take one from it.")
    runs = [run] if isinstance(run, Run) else read_runs(run)
    if len(runs) > 1:
        raise InputError(
            f"{run} holds {len(runs)} runs. Read it with read_runs and pass the one you mean."
        )
    return runs[0]
