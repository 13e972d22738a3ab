"""The Python interface. Its results also show themselves as tables, figures and pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import Any, Self, get_args

import pandas as pd

from evalstats.analysis import comparison
from evalstats.analysis.audit import Audit, audit_runs
from evalstats.analysis.examples import ItemOutcome
from evalstats.analysis.follow import follow_runs
from evalstats.analysis.gate import GateStatus
from evalstats.analysis.history import History
from evalstats.analysis.rank import rank_runs
from evalstats.analysis.ranking import Ranking
from evalstats.errors import InputError
from evalstats.model.criteria import Requirement
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import require_known
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_runs
from evalstats.review import Choices, Review
from evalstats.review.gate import gate
from evalstats.workspace.criteria_file import Criteria, read_criteria

FilePath = str | PathLike[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(comparison.Comparison):
    """A candidate against a baseline. `to_dict` is the form that scripts can rely on."""

    _review: Review = field(compare=False)

    @classmethod
    def _of(cls, review: Review) -> Self:
        if review.fault:
            raise review.fault
        result = review.comparison
        return cls(
            _review=review,
            **{member.name: getattr(result, member.name) for member in fields(result)},
        )

    @property
    def headline(self) -> str:
        """Whether the candidate meets the release criteria; without any, the verdict."""
        return (self._review.policy.criteria and gate(self._review).headline) or super().headline

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        """Strict JSON values, as `evalstats compare --json` prints them."""
        review, data = self._review, super().to_dict(texts=texts)
        data |= gate(review).to_criteria_dict(texts=texts) if review.checklist else {}
        return data | ({"impact": review.impact.to_list()} if review.impact else {})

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


def compare(
    baseline: Run,
    candidate: Run,
    settings: Settings | None = None,
    *,
    criteria: Criteria | FilePath | None = None,
) -> Comparison:
    """Compare a candidate with a baseline, one row for each task and metric.

    Args:
        baseline, candidate: The runs, as `read_runs` or `Run.from_frame` gives them.
        settings: How to decide. Those that are off their defaults override the criteria's.
        criteria: Release criteria, or their file. The headline and `to_dict` then answer them.

    Returns:
        The verdict, and each row's change with its interval and tests.

    Raises:
        InputError: If the runs have nothing in common, or a setting does not fit them.

    Examples:
        >>> (baseline,) = read_runs("sample_data/baseline.csv")
        >>> (candidate,) = read_runs("sample_data/candidate.csv")
        >>> compare(baseline, candidate).verdict
        'mixed'
    """
    if not (isinstance(baseline, Run) and isinstance(candidate, Run)):
        raise InputError(
            "compare takes two runs. read_runs(path) gives a list of them: take one from each."
        )
    stated = _criteria(criteria, settings)
    choices = Choices(settings=stated.settings, policy=stated.policy)
    review = Review(baseline=baseline, candidate=candidate, choices=choices, gated=bool(criteria))
    return Comparison._of(review)


def assert_no_regression(
    baseline: Run | FilePath,
    candidate: Run | FilePath,
    settings: Settings | None = None,
    *,
    require: Requirement | None = None,
    strict: bool = False,
    criteria: Criteria | FilePath | None = None,
) -> Comparison:
    """For pytest: raise `AssertionError` unless the gate passes.

    Args:
        baseline, candidate: The runs, or paths, which are read as the criteria say.
        settings: How to decide.
        require: Positive evidence to ask for: "better" or "no-worse".
        strict: Whether any assumption that matters stops the gate.
        criteria: Release criteria, or their file.

    Returns:
        The comparison.

    Examples:
        >>> assert_no_regression("sample_data/baseline.csv", "sample_data/baseline.csv").headline
        'No item changed'
    """
    __tracebackhide__ = True
    stated = _criteria(criteria, settings)
    policy = stated.policy
    policy = replace(policy, require=require or policy.require, strict=strict or policy.strict)
    review = Review(
        baseline=_only_run(baseline, stated.read_options),
        candidate=_only_run(candidate, stated.read_options),
        choices=Choices(settings=stated.settings, policy=policy),
        gated=True,
    )
    result, answer = Comparison._of(review), gate(review)
    if answer.status is not GateStatus.PASSED:
        raise AssertionError(f"{result.headline}. {answer.text}")
    return result


def _criteria(criteria: Criteria | FilePath | None, settings: Settings | None) -> Criteria:
    """The criteria, or none, with the caller's settings over their own."""
    if criteria is None:
        return Criteria(settings=settings or Settings())
    stated = criteria if isinstance(criteria, Criteria) else read_criteria(criteria)
    given, usual = (settings or Settings()).to_dict(), Settings().to_dict()
    changes = {name: value for name, value in given.items() if value != usual[name]}
    return replace(stated, settings=stated.settings_with(changes))


def _only_run(run: Run | FilePath, options: ReadOptions) -> Run:
    if not isinstance(run, Run | str | PathLike):
        raise InputError("Pass a run or a path. read_runs gives a list of runs: take one from it.")
    runs = [run] if isinstance(run, Run) else read_runs(run, options)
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
    runs: Sequence[Run],
    baseline: Run | str | None = None,
    settings: Settings | None = None,
    *,
    criteria: Criteria | FilePath | None = None,
) -> RankingResult:
    """Rank runs on the items that they share.

    Args:
        runs: Two or more. One that does not go with the others is set aside, with a note.
        baseline: A run, or the name of one, to test each of the others against.
        settings: How to decide.
        criteria: Release criteria, or their file, to check each candidate against.

    Returns:
        The runs, best first, each with the ranks that chance does not rule out.

    Raises:
        InputError: If fewer than two runs are left.

    Examples:
        >>> ranking = rank(read_runs("sample_data/candidates.csv.gz"))
        >>> ranking.to_dict()["runs"][0]["rank"]
        1
    """
    stated = _criteria(criteria, settings)
    policy = stated.policy if criteria else None
    return RankingResult(**vars(rank_runs(runs, baseline, stated.settings, policy)))


def history(
    runs: Sequence[Run],
    settings: Settings | None = None,
    *,
    order: str | None = None,
    criteria: Criteria | FilePath | None = None,
) -> HistoryResult:
    """Find the steps and trends in a series of runs.

    Args:
        runs: Two or more, in any order; or one run whose table holds a whole series.
        settings: How to decide.
        order: The column that orders them, if not any date, step or version that they have.
        criteria: Release criteria, or their file, to check the newest run against.

    Returns:
        Each row's scores over time, and when they changed.

    Examples:
        >>> "has not recovered" in history(read_runs("sample_data/nightly.csv.gz")).headline
        True
    """
    stated = _criteria(criteria, settings)
    policy = stated.policy if criteria else None
    return HistoryResult(**vars(follow_runs(runs, stated.settings, order, policy)))


class AuditResult(Audit):
    """The questions that may be wrongly keyed, or that no run passes."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each such question, most suspect first."""
        from evalstats.report.reports import AuditReport

        records = AuditReport(self).records()
        return pd.DataFrame(records, columns=None if records else [*AuditReport.usual_columns])

    def to_html(self) -> str:
        """The self-contained report."""
        return _page(self)

    def __repr__(self) -> str:
        return f"<Audit: {self.headline}>"

    def _repr_html_(self) -> str:
        return _cell(self)


def audit(runs: Sequence[Run], settings: Settings | None = None) -> AuditResult:
    """Find the questions on which most runs give one answer and are marked wrong.

    Args:
        runs: Two or more of one eval. The more models among them, the stronger the leads.
        settings: Which metric says whether a run passed, and how to read it.

    Returns:
        How many questions no run passes and all pass, and the suspects, strongest first.

    Raises:
        InputError: If no two runs score the same questions on a known range.

    Examples:
        >>> audit(read_runs("sample_data/candidates.csv.gz")).to_dict()["items"][0]["reason"]
        'same_wrong_answer'
    """
    return AuditResult(**vars(audit_runs(runs, settings or Settings())))


def _page(result: Review | Ranking | History | Audit) -> str:
    from evalstats.report.reports import report_of
    from evalstats.report.writers.html import html_report

    return html_report(report_of(result)).decode()


def _cell(result: Review | Ranking | History | Audit) -> str:
    from evalstats.report.reports import report_of
    from evalstats.report.writers.html import notebook_cell

    return notebook_cell(report_of(result))
