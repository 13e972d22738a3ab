"""`rank` and `history`, whose results also show themselves as tables, figures and pages."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evalstats.comparison import Settings
from evalstats.report.export.study import StudyReport, records
from evalstats.report.render import html
from evalstats.run import Run
from evalstats.study.history import History, follow_runs
from evalstats.study.ranking import Ranking, rank_runs
from evalstats.vocabulary.known import require_known


class RankingResult(Ranking):
    """Many runs in order, best first."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each run."""
        return pd.DataFrame(records(self))

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of "scores", the default, or of "frontier" if resources were measured."""
        from evalstats.report.render import study_figures

        require_known(
            [kind or "scores"], ["scores", "frontier"][: 2 if self.resource else 1], "figure"
        )
        if kind == "frontier":
            return study_figures.frontier_figure(self)
        return study_figures.scores_figure(self)

    def to_html(self) -> str:
        """The self-contained report."""
        return StudyReport.of(self).html().decode()

    def __repr__(self) -> str:
        return f"<Ranking: {self.headline}>"

    def _repr_html_(self) -> str:
        return _in_a_cell(self)


class HistoryResult(History):
    """A series of runs, oldest first."""

    def to_frame(self) -> pd.DataFrame:
        """A line for each row of each run."""
        return pd.DataFrame(records(self))

    def figure(self, kind: str | None = None) -> Any:
        """A plotly figure of the whole, by default; of all "tasks"; or of the row of this name."""
        from evalstats.report.render import study_figures

        kinds = {"tasks": self.rows, **{track.name: (track,) for track in self.tracks}}
        require_known(filter(None, [kind]), kinds, "figure")
        usual = (self.whole,) if self.whole else self.rows
        return study_figures.tracks_figure(self, kinds[kind] if kind else usual)

    def to_html(self) -> str:
        """The self-contained report."""
        return StudyReport.of(self).html().decode()

    def __repr__(self) -> str:
        return f"<History: {self.headline}>"

    def _repr_html_(self) -> str:
        return _in_a_cell(self)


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


def _in_a_cell(result: Ranking | History) -> str:
    report = StudyReport.of(result)
    return html.cell([report.svg().decode()], report.findings)
