"""Each run's own score in each row or group of tasks, and which runs may be best there."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from evalstats.analysis.align.pairing import BLANK
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.family import Family, RowTest, retest_together
from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.panel_rows import PanelRow, RunMeans
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.analysis.scores import Observed, RowKey
from evalstats.model.run import KEYS, TEXTS, PublishedScore, Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval, excludes_zero
from evalstats.stats.joint_means import JointMeans
from evalstats.stats.ranks import partial_rank_sets


@dataclass(frozen=True)
class RunScore:
    """One run in one line."""

    score: float | None = None
    """None for a gap."""
    interval: Interval | None = None
    may_be_best: bool = False
    published: PublishedScore | None = None


@dataclass(frozen=True, kw_only=True)
class ScoreLine:
    group: str = ""
    """The value of the column that gathered its tasks; blank for a single row or the overall."""
    rows: tuple[tuple[str, str], ...]
    """The task and metric of each row that counts in it."""
    scale: Scale
    items: int
    """0 if that is not known."""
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
    runs, shared = comparison.runs, {row.key for row in comparison.rows}
    lone = () if settings.by else (*_lone_lines(runs, shared, settings),)
    if overall is None:
        lines = (*(_row_line(row, settings) for row in comparison.rows), *lone)
        return Scoreboard(_as_published(lines, runs), None)
    groups = {} if settings.by else task_groups(comparison.runs[0], roll_up)
    gathered = _group_lines(comparison, overall, groups)
    counted = {key for line in gathered for key in line.rows}
    rest = [row for row in comparison.rows if (row.task, row.metric) not in counted]
    return Scoreboard(
        _as_published([*gathered, *(_row_line(row, settings) for row in rest), *lone], runs),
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
        RunScore(side.mean, side.interval, side.mean is not None and not behind)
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


def _as_published(lines: Sequence[ScoreLine], runs: Sequence[Run]) -> tuple[ScoreLine, ...]:
    """The lines in their table's order, with its own numbers, which a count may only come near."""
    cells = [{(cell.task, cell.metric): cell for cell in run.published} for run in runs]
    fullest_first = sorted(cells, key=len, reverse=True)
    order = {key: n for n, key in enumerate({key: None for run in fullest_first for key in run})}

    def restored(line: ScoreLine) -> ScoreLine:
        published = [None if line.group else run.get(line.rows[0]) for run in cells]
        standings = (
            replace(standing, score=cell.score, published=cell) if cell else standing
            for standing, cell in zip(line.standings, published, strict=True)
        )
        return replace(line, standings=tuple(standings))

    return tuple(sorted(map(restored, lines), key=lambda line: order.get(line.rows[0], len(order))))


def _lone_lines(
    runs: Sequence[Run], compared: Collection[RowKey], settings: Settings
) -> Iterator[ScoreLine]:
    """The published benchmarks that are no row of the result, since too few runs have them."""
    blocks: defaultdict[RowKey, list[_Block]] = defaultdict(list)
    for position, run in enumerate(runs):
        for cell in run.published:
            metric, key = run.metrics[cell.metric], (cell.task, cell.metric)
            if key in compared or not metric.default or settings.metrics or settings.where:
                continue
            side = replace(Observed.one_each(np.array([cell.score])), error=cell.error or math.inf)
            if cell.items:
                passes = np.arange(cell.items) < round(cell.score * cell.items)
                side = Observed.one_each(passes.astype(float))
            scale = Scale(metric.bounds, metric.higher_is_better)
            row = PanelRow(*key, scale, (side,), np.arange(side.size), None, paired=False)
            blocks[key].append(([position], RunMeans.of_row(row)))
    for key, parts in blocks.items():
        yield _line([key], [parts], len(runs), settings)


_Block = tuple[Sequence[int], RunMeans]
"""Some runs' positions, and their scores, which are taken as independent of any other block's."""


def _line(
    keys: Collection[RowKey],
    readings: Sequence[Sequence[_Block]],
    runs: int,
    settings: Settings,
    *,
    tested: bool = True,
) -> ScoreLine:
    """The scores of the first reading. A run may be best if it may be so in any reading."""
    blocks = [means for _, means in readings[0]]
    positions = [position for members, _ in readings[0] for position in members]
    may_be_best = np.full(len(positions), False)
    for reading in readings if tested else ():
        gains = [means.gains for _, means in reading]
        joint = JointMeans(
            np.concatenate([part.means for part in gains]),
            scipy.linalg.block_diag(*(part.covariance for part in gains)),
        )
        known = np.concatenate([means.known for _, means in reading])
        may_be_best |= partial_rank_sets(
            joint, known, settings.confidence, settings.seed
        ).may_be_best
    scores = map(
        RunScore,
        [score for means in blocks for score in means.joint.means.tolist()],
        [interval for means in blocks for interval in means.intervals(settings.confidence)],
        may_be_best.tolist(),
    )
    by_position = dict(zip(positions, scores, strict=True))
    return ScoreLine(
        rows=tuple(keys),
        scale=blocks[0].scale,
        items=min(means.items for means in blocks),
        standings=tuple(by_position.get(position, RunScore()) for position in range(runs)),
    )


@dataclass(frozen=True, eq=False)
class SharedScores:
    """The ranked runs' scores on the items that they share, and any other run's on its own."""

    names: Sequence[str]
    """Of the ranked runs."""
    readings: Sequence[Sequence[PanelRow]]
    """The rows as ranked and then, if gaps could matter, with each at the worst score."""
    every_row: Sequence[PanelRow]
    every_run: Sequence[Run]
    """Ranked or not."""
    anchor: Run
    """The run whose names for tasks the rows have."""
    settings: Settings

    def lines(self, runs: Sequence[str], *, tested: bool = True) -> tuple[ScoreLine, ...]:
        """A line for each row that one of these runs has. Untested, no run may be best."""
        by_name, keys = {run.name: run for run in self.every_run}, [r.key for r in self.every_row]
        chosen = [by_name[name] for name in runs]
        lines = filter(None, (self._line(runs, [key], tested=tested) for key in keys))
        return _as_published([*lines, *_lone_lines(chosen, {*keys}, self.settings)], chosen)

    def scoreboard(self, runs: Sequence[str], roll_up: str = "") -> Scoreboard:
        """These runs in this order, with those that may be best among them in each line."""
        rows, settings = self.readings[0], self.settings
        weights = {} if isinstance(settings.weights, str) else settings.weights
        counting = [row.key for row in rows if row.counts_in_overall and weights.get(row.task, 1)]
        groups = [
            replace(line, group=name)
            for name, tasks in task_groups(self.anchor, roll_up).items()
            if (keys := [key for key in counting if key[0] in tasks])
            if (line := self._line(runs, keys, weighted=True))
        ]
        gathered = {key for line in groups for key in line.rows}
        rest = [line for line in self.lines(runs) if line.rows[0] not in gathered]
        overall = self._line(runs, counting, weighted=True) if len(rows) > 1 else None
        return Scoreboard((*groups, *rest), overall)

    @cached_property
    def _by_key(self) -> list[dict[RowKey, PanelRow]]:
        """`every_row`, and then each reading."""
        return [{row.key: row for row in rows} for rows in (self.every_row, *self.readings)]

    def _line(
        self,
        runs: Sequence[str],
        keys: Collection[RowKey],
        *,
        weighted: bool = False,
        tested: bool = True,
    ) -> ScoreLine | None:
        """None if no run has all these rows."""

        def means(rows: Sequence[PanelRow], members: np.ndarray) -> RunMeans:
            rows = [row.of_runs(members) for row in rows]
            overall = OverallScores.of(rows, self.settings, fewest=1) if weighted else None
            return RunMeans.of_overall(overall) if overall else RunMeans.of_row(rows[0])

        rows, *as_ranked = ([by_key[k] for k in keys if k in by_key] for by_key in self._by_key)
        is_ranked = all(len(reading) == len(keys) for reading in as_ranked)
        ranked, others = [name for name in self.names if name in runs and is_ranked], []
        for index, run in enumerate(self.every_run):
            is_other = run.name in runs and run.name not in ranked
            if is_other and all(row.sides[index].values.size for row in rows):
                alone = np.arange(len(self.every_run)) == index
                scored = [row.of_runs(alone).shared() for row in rows]
                others.append(([runs.index(run.name)], means(scored, alone[[index]])))
        positions, members = [*map(runs.index, ranked)], np.isin(self.names, ranked)
        readings = [[(positions, means(rows, members)), *others] for rows in as_ranked if ranked]
        if not (readings or others):
            return None
        return _line(keys, readings or [others], len(runs), self.settings, tested=tested)
