"""Each run's own score in each row or group of tasks, and which runs may be best there."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstats.analysis.family import Family, RowTest
from evalstats.analysis.findings import Finding, Overall, Results, Row
from evalstats.analysis.overall import RANGE, OverallScores
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.analysis.slices import BLANK
from evalstats.analysis.verdict import TestResult, adjust_family
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.settings import Settings
from evalstats.stats.intervals import FEWEST_ITEMS, Interval, excludes_zero, z_value
from evalstats.stats.joint_means import JointMeans, Stratum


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


def pair_scoreboard(comparison: Results, roll_up: str = "") -> Scoreboard:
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


def confirmed_gain(found: Finding, settings: Settings) -> float:
    """The candidate's gain if chance does not explain it, however small it is; otherwise 0."""
    return found.gain if _is_real(found.ruling, settings) and not found.withheld else 0.0


def _is_real(ruling: TestResult, settings: Settings) -> bool:
    interval = ruling.hypothesis.evidence.interval
    return ruling.adjusted_p < settings.alpha and excludes_zero(interval)


def _row_line(row: Row, settings: Settings) -> ScoreLine:
    lead = confirmed_gain(row, settings)
    standings = (
        RunScore(side.mean, side.wilson or side.bootstrap, side.mean is not None and not behind)
        for side, behind in ((row.baseline, lead > 0), (row.candidate, lead < 0))
    )
    key = (row.task, row.metric)
    return ScoreLine(rows=(key,), scale=row.scale, items=row.items, standings=(*standings,))


def _group_lines(
    comparison: Results, overall: Overall, groups: Mapping[str, Sequence[str]]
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
            [row.ruling.hypothesis for row in rows],
            settings,
            fewest_tasks=1,
        )
        for rows in members.values()
    ]
    alone = [family.outcomes[-1] for family in families]
    rulings, at_worst = (
        adjust_family([ruling.hypothesis for ruling in own], settings)
        for own in (
            [*(outcome.ruling for outcome in alone), overall.ruling],
            [*(outcome.at_worst for outcome in alone), overall.ruling_at_worst],
        )
    )
    lines = []
    for (name, rows), family, ruling, stressed in zip(
        members.items(), families, rulings, at_worst, strict=False
    ):
        assert family.suite is not None
        is_open = RowTest(ruling, stressed, settings.alpha).withheld or any(
            found.doubted for found in (*rows, overall)
        )
        is_real = _is_real(ruling, settings) and not is_open
        line = _suite_line(family.suite, settings, lead=ruling.hypothesis.gain if is_real else 0)
        lines.append(replace(line, group=name))
    return lines


def _counting(comparison: Results, overall: Overall, tasks: Collection[str]) -> list[Row]:
    """The rows of these tasks that count in the overall row."""
    counting = set(overall.aligned.rows)
    return [row for row in comparison.rows if row.task in tasks and row.aligned in counting]


def _suite_line(suite: OverallScores, settings: Settings, *, lead: float) -> ScoreLine:
    return ScoreLine(
        rows=tuple(row.key for row in suite.rows),
        scale=OVERALL,
        items=suite.items,
        standings=tuple(
            RunScore(*_own_score(suite, side, settings.confidence), may_be_best=not behind)
            for side, behind in enumerate((lead > 0, lead < 0))
        ),
    )


def _own_score(suite: OverallScores, side: int, confidence: float) -> tuple[float, Interval | None]:
    """One run's weighted score, with the padded interval that a ranking would give it."""
    terms = {task: own.side(side) for task, own in suite.tasks.items()}
    strata = [
        Stratum(suite.weights[task], term.values[None], term.cluster, paired=True)
        for task, term in terms.items()
    ]
    joint = JointMeans.of(strata, RANGE)
    mean, half = float(joint.means[0]), z_value(confidence) * float(joint.errors[0])
    if suite.items < FEWEST_ITEMS:
        return mean, None
    return mean, Interval(mean, max(0, mean - half), min(RANGE, mean + half), confidence, "padded")
