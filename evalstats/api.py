"""The Python interface. Its results also show themselves as tables, figures and pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, Self, get_args

import pandas as pd

from evalstats.analysis import comparison
from evalstats.analysis.examples import ItemOutcome
from evalstats.analysis.follow import follow_runs
from evalstats.analysis.gate import GateStatus
from evalstats.analysis.history import History
from evalstats.analysis.rank import rank_runs
from evalstats.analysis.ranking import Ranking
from evalstats.errors import InputError
from evalstats.model.criteria import Policy, Requirement
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import require_known
from evalstats.readers.read import read_runs
from evalstats.review import Choices, Review
from evalstats.review.gate import gate


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(comparison.Comparison):
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    _review: Review = field(compare=False)

    @classmethod
    def _of(cls, review: Review) -> Self:
        result = review.comparison
        return cls(
            _review=review,
            **{member.name: getattr(result, member.name) for member in fields(result)},
        )

    def to_frame(self) -> pd.DataFrame:
        """A line for each row and the overall row, with the columns of the CSV export."""
        from evalstats.report.records import review_records

        return pd.DataFrame(review_records(self._review))

    def examples(self, outcome: str = "broken") -> pd.DataFrame:
        """The items with this outcome in each row, largest change first, with both outputs."""
        from evalstats.report.exhibits.item_list import items_frame

        require_known([outcome], get_args(ItemOutcome), "outcome")
        items = self._review.items
        return items_frame(self._review, items[items["outcome"] == outcome])

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of each row's "changes", the default, or of both runs' "scores"."""
        from evalstats.report.charts.figures import table_figure
        from evalstats.report.exhibits.forest import changes_exhibit, scores_exhibit

        kinds = {"changes": changes_exhibit, "scores": scores_exhibit}
        require_known([kind or "changes"], kinds, "figure")
        return table_figure(kinds[kind or "changes"](self._review))

    def to_html(self) -> str:
        """The self-contained report."""
        return _page(self._review)

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"

    def _repr_html_(self) -> str:
        return _cell(self._review.with_display(method=True))


def compare(baseline: Run, candidate: Run, settings: Settings | None = None) -> Comparison:
    """Compare a candidate with a baseline, one row for each task and metric.

    Raises `InputError` when the runs have nothing in common or a setting does not fit them.
    """
    if not (isinstance(baseline, Run) and isinstance(candidate, Run)):
        raise InputError(
            "compare takes two runs. read_runs(path) gives a list of them: take one from each."
        )
    choices = Choices(settings=settings or Settings())
    review = Review(baseline=baseline, candidate=candidate, choices=choices)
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
        choices=Choices(settings=settings or Settings()),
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


class RankingResult(Ranking):
    """Many runs in order, best first."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each run."""
        from evalstats.report.records import ranking_records

        return pd.DataFrame(ranking_records(self))

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of "scores", the default, or of "frontier" if resources were measured."""
        from evalstats.report.charts.figures import plot_figure, table_figure
        from evalstats.report.exhibits.ranking import frontier_plot, ranks_exhibit

        require_known(
            [kind or "scores"], ["scores", "frontier"][: 2 if self.resource else 1], "figure"
        )
        if kind == "frontier":
            return plot_figure(frontier_plot(self))
        return table_figure(ranks_exhibit(self), categorical=True)

    def to_html(self) -> str:
        """The self-contained report."""
        return _page(self)

    def __repr__(self) -> str:
        return f"<Ranking: {self.headline}>"

    def _repr_html_(self) -> str:
        return _cell(self)


class HistoryResult(History):
    """A series of runs, oldest first."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each row of each run."""
        from evalstats.report.records import history_records

        return pd.DataFrame(history_records(self))

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of the whole, by default; of all "tasks"; or of the row of this name."""
        from evalstats.report.charts.figures import plot_figure
        from evalstats.report.exhibits.history import tracks_plot

        kinds = {"tasks": self.rows, **{track.name: (track,) for track in self.tracks}}
        require_known(filter(None, [kind]), kinds, "figure")
        usual = (self.primary,) if self.primary else self.rows
        return plot_figure(tracks_plot(self, kinds[kind] if kind else usual))

    def to_html(self) -> str:
        """The self-contained report."""
        return _page(self)

    def __repr__(self) -> str:
        return f"<History: {self.headline}>"

    def _repr_html_(self) -> str:
        return _cell(self)


def rank(
    runs: Sequence[Run], baseline: Run | str | None = None, settings: Settings | None = None
) -> RankingResult:
    """Rank runs on the items that they share, and test each against a baseline if one is named.

    A run that does not go with the others is set aside, with a note. Raises `InputError` when fewer
    than two are left.
    """
    return RankingResult(**vars(rank_runs(runs, baseline, settings or Settings())))


def history(
    runs: Sequence[Run], settings: Settings | None = None, *, order: str | None = None
) -> HistoryResult:
    """Find the steps and trends in a series of runs.

    They are ordered by the column `order`, or else by any date, step or version that they have.
    """
    return HistoryResult(**vars(follow_runs(runs, settings or Settings(), order)))


def _page(result: Review | Ranking | History) -> str:
    from evalstats.report.reports import report_of
    from evalstats.report.writers.html import html_report

    return html_report(report_of(result)).decode()


def _cell(result: Review | Ranking | History) -> str:
    from evalstats.report.reports import report_of
    from evalstats.report.writers.html import notebook_cell

    return notebook_cell(report_of(result))
