"""Each run's own score in each row or group of tasks, and which runs may be best there."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstats.analysis.align.pairing import BLANK
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.family import Family, RowTest, retest_together
from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.panel_rows import PanelRow, RunMeans
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval, excludes_zero
from evalstats.stats.ranks import rank_sets


@dataclass(frozen=True)
class RunScore:
    """One run in one line."""

    score: float | None
    interval: Interval | None
    may_be_best: bool


@dataclass(frozen=True, kw_only=True)
class ScoreLine:
    group: str = ""
    """The value of the column that gathered its tasks; blank for a single row or the overall."""
    rows: tuple[tuple[str, str], ...]
    """The task and metric of each row that counts in it."""
    scale: Scale
    items: int
    standings: tuple[RunScore, ...]


@dataclass(frozen=True)
class Scoreboard:
    """A group is scored as the overall row is, so its tasks keep their relative weights."""

    lines: tuple[ScoreLine, ...]
    overall: ScoreLine | None


def roll_up_columns(run: Run) -> list[str]:
    """The columns that could gather the run's tasks."""
    columns = run.records.columns.difference([*KEYS, *TEXTS])
    return [column for column in columns if task_groups(run, column)]


def task_groups(run: Run, column: str) -> dict[str, list[str]]:
    """The tasks under each of a column's values; nothing if it cuts across tasks or joins none."""
    if column not in run.records or column == "task":
        return {}
    pairs = run.records[["task", column]].drop_duplicates()
    if len(pairs) > len(run.tasks):
        return {}
    groups = defaultdict(list)
    for task, value in zip(pairs["task"], pairs[column].astype(object).fillna(BLANK), strict=True):
        groups[str(value)].append(task)
    return dict(sorted(groups.items())) if 1 < len(groups) < len(pairs) else {}


def pair_scoreboard(comparison: Comparison, roll_up: str = "") -> Scoreboard:
    """The baseline and then the candidate. They are told apart where the verdicts do that."""
    settings, overall = comparison.settings, comparison.overall
    if overall is None:
        return Scoreboard(tuple(_row_line(row, settings) for row in comparison.rows), None)
    groups = {} if settings.by else task_groups(comparison.runs[0], roll_up)
    gathered = _group_lines(comparison, overall, groups)
    counted = {key for line in gathered for key in line.rows}
    rest = [row for row in comparison.rows if (row.task, row.metric) not in counted]
    return Scoreboard(
        (*gathered, *(_row_line(row, settings) for row in rest)),
        _suite_line(overall.aligned, settings, lead=confirmed_gain(overall, settings)),
    )


def confirmed_gain(finding: Finding, settings: Settings) -> float:
    """The candidate's gain if chance does not explain it, however small it is; otherwise 0."""
    return _confirmed_gain(finding.row_test, settings)


def _confirmed_gain(test: RowTest, settings: Settings) -> float:
    hypothesis = test.result.hypothesis
    is_real = test.result.adjusted_p < settings.alpha and excludes_zero(
        hypothesis.evidence.interval
    )
    return hypothesis.gain if is_real and not test.withheld else 0.0


def _row_line(row: Row, settings: Settings) -> ScoreLine:
    lead = confirmed_gain(row, settings)
    standings = (
        RunScore(side.mean, side.wilson or side.bootstrap, side.mean is not None and not behind)
        for side, behind in ((row.baseline, lead > 0), (row.candidate, lead < 0))
    )
    key = (row.task, row.metric)
    return ScoreLine(rows=(key,), scale=row.scale, items=row.items, standings=(*standings,))


def _group_lines(
    comparison: Comparison, overall: Overall, groups: Mapping[str, Sequence[str]]
) -> list[ScoreLine]:
    """The groups are tested as a family of their own, beside the overall row."""
    settings = comparison.settings
    members = {
        name: rows
        for name, tasks in groups.items()
        if (rows := _counting(comparison, overall, tasks))
    }
    families = [
        Family(
            [row.aligned for row in rows],
            [row.hypothesis for row in rows],
            settings,
            fewest_tasks=1,
        )
        for rows in members.values()
    ]
    tests = retest_together(
        [*(family.tests[-1] for family in families), overall.row_test], settings
    )
    lines = []
    for (name, rows), family, test in zip(members.items(), families, tests, strict=False):
        assert family.overall_scores is not None
        in_doubt = any(finding.doubted for finding in (*rows, overall))
        lead = 0 if in_doubt else _confirmed_gain(test, settings)
        lines.append(replace(_suite_line(family.overall_scores, settings, lead=lead), group=name))
    return lines


def _counting(comparison: Comparison, overall: Overall, tasks: Collection[str]) -> list[Row]:
    """The rows of these tasks that count in the overall row."""
    counting = set(overall.aligned.rows)
    return [row for row in comparison.rows if row.task in tasks and row.aligned in counting]


def _suite_line(scores: OverallScores, settings: Settings, *, lead: float) -> ScoreLine:
    """Each run's weighted score, with the padded interval that a ranking would give it alone."""
    standings = []
    for side, behind in enumerate((lead > 0, lead < 0)):
        means = RunMeans.of_overall(scores, [side])
        (interval,) = means.intervals(settings.confidence)
        standings.append(RunScore(float(means.joint.means[0]), interval, may_be_best=not behind))
    rows = tuple(row.key for row in scores.rows)
    return ScoreLine(rows=rows, scale=OVERALL, items=scores.items, standings=tuple(standings))


@dataclass(frozen=True, eq=False)
class SharedScores:
    """The ranked runs' scores on the items that they share."""

    names: Sequence[str]
    anchor: Run
    """The run whose names for tasks the rows have."""
    readings: Sequence[Sequence[PanelRow]]
    """The rows as ranked and then, if gaps could matter, with each at the worst score."""
    settings: Settings

    def scoreboard(self, runs: Sequence[str], roll_up: str = "") -> Scoreboard:
        """These runs in this order, with those that may be best among them in each line."""
        rows, settings = self.readings[0], self.settings
        weights = {} if isinstance(settings.weights, str) else settings.weights
        counting = [row.key for row in rows if row.counts_in_overall and weights.get(row.task, 1)]
        groups = {
            name: keys
            for name, tasks in task_groups(self.anchor, roll_up).items()
            if (keys := [key for key in counting if key[0] in tasks])
        }
        gathered = {key for keys in groups.values() for key in keys}
        lines = [
            *(self._line(runs, keys, name, weighted=True) for name, keys in groups.items()),
            *(self._line(runs, [row.key]) for row in rows if row.key not in gathered),
        ]
        overall = self._line(runs, counting, weighted=True) if len(rows) > 1 else None
        return Scoreboard(tuple(lines), overall)

    def _line(
        self,
        runs: Sequence[str],
        keys: Collection[tuple[str, str]],
        group: str = "",
        *,
        weighted: bool = False,
    ) -> ScoreLine:
        settings, chosen = self.settings, np.isin(self.names, runs)
        readings = []
        for rows in self.readings:
            members = [row.of_runs(chosen) for row in rows if row.key in keys]
            overall = OverallScores.of(members, settings, fewest=1) if weighted else None
            readings.append(
                RunMeans.of_overall(overall) if overall else RunMeans.of_row(members[0])
            )
        sets = [rank_sets(means.gains, settings.confidence, settings.seed) for means in readings]
        scores = readings[0]
        standings = map(
            RunScore,
            scores.joint.means.tolist(),
            scores.intervals(settings.confidence),
            np.any([ranks.may_be_best for ranks in sets], axis=0).tolist(),
        )
        by_name = dict(zip((name for name in self.names if name in runs), standings, strict=True))
        return ScoreLine(
            group=group,
            rows=tuple(keys),
            scale=scores.scale,
            items=scores.items,
            standings=tuple(by_name[name] for name in runs),
        )
