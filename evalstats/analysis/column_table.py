"""What was read: each column's values, means and role, and the choices that give it another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.failures import failures_in
from evalstats.analysis.align.pairing import Pairing, item_means
from evalstats.analysis.align.roles import TICKS, find_asides, pair_runs, with_asides
from evalstats.analysis.columns import by_rarity, written_cells
from evalstats.analysis.guesses.items import crossed_columns
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric
from evalstats.model.run import STATED, ColumnRole, Run, numbers_of
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.cells import MOST_GRADES
from evalstats.model.vocabulary.columns import ANSWER_WORDS, words
from evalstats.readers.options import SHARED_ROLES, ReadOptions
from evalstats.readers.tables.wide import possible_runs

_METRIC_CHOICES = ("metrics", "added_metrics", "primary", "lower_is_better", "higher_is_better")


@dataclass(frozen=True, kw_only=True)
class Column:
    """One column of all the runs. In a wide table, that is one measure."""

    name: str
    headers: tuple[str, ...]
    """As the files have it. Empty for a harness's metric, whose role only `Settings` can change."""
    role: str
    """One of `readers.options.ROLES`, or "ignored". Only a column that decides is a "score"."""
    evidence: str
    """Why, in a few words that quote no cell."""
    alternative: str | None
    """The role that it could have instead. None when that was stated."""
    values: tuple[str, ...] = ()
    """Its words, if they are few: the rarest first, and "" for a blank last. They quote cells."""
    distinct: int = 0
    """How many different values it has, bar a blank."""
    range: tuple[float, float] | None = None
    """Its least and greatest number, if it was read as numbers."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    """The number that each word was read as."""
    means: tuple[float | None, ...] = ()
    """Each run's mean over its items. For two values without numbers, the first one's share."""
    metric: Metric | None = None
    """What it measures, if it was read as numbers, with its direction under the settings."""
    questions: tuple[Assumption, ...] = ()
    """The assumptions about it on which a verdict hangs."""

    @property
    def is_open(self) -> bool:
        """Whether a verdict hangs on a guess about it, or it decides in a guessed direction."""
        guessed = self.role == "score" and self.metric and not self.metric.direction_settled
        return bool(self.questions or guessed)


@dataclass(frozen=True)
class ColumnTable:
    """The columns of some runs, in the files' order.

    Examples:
        >>> from evalstats import read_runs
        >>> runs = read_runs("sample_data/baseline.csv") + read_runs("sample_data/candidate.csv")
        >>> table = ColumnTable.of(runs, Settings())
        >>> table["score"].role, table.is_open
        ('score', False)
    """

    runs: tuple[Run, ...]
    columns: tuple[Column, ...]

    @classmethod
    def of(
        cls, runs: Sequence[Run], settings: Settings, assumptions: Iterable[Assumption] = ()
    ) -> Self:
        """Describe any number of runs. `assumptions` are those of their result, if there is one."""
        if len(runs) > 1:
            runs = [*pair_runs(runs[0], runs[1])[0].runs, *runs[2:]]
            asides = find_asides(runs, settings)
            runs = [with_asides(run, asides) for run in runs]
        roles: dict[str, list[ColumnRole]] = {}
        for run in runs:
            for role in run.reading.roles or _roles_of_metrics(run):
                roles.setdefault(role.name, []).append(role)
        for role in (role for run in runs for role in _roles_of_metrics(run)):
            roles.setdefault(role.name, [role])
        questions = [assumption for assumption in assumptions if assumption.matters]
        items = [Pairing.alone(_without_failures(run, settings)) for run in runs]
        columns = (_column(of_runs, items, settings, questions) for of_runs in roles.values())
        return cls(tuple(runs), tuple(columns))

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    @property
    def is_open(self) -> bool:
        """Whether anything about a column is left for its owner to say."""
        return any(column.is_open for column in self.columns)

    def with_role(
        self,
        options: ReadOptions,
        settings: Settings,
        name: str,
        role: str,
        *,
        higher_is_better: bool | None = None,
        numbers: Mapping[str, float] | None = None,
    ) -> tuple[ReadOptions, Settings]:
        """The choices under which a column has this role. Read again if the options changed.

        A score may be given its direction, and its words' numbers: "" is a blank. Words that had a
        number keep it.
        """
        column, values = self[name], settings.to_dict()
        for choice in ("ignored", *(() if role == "score" else _METRIC_CHOICES)):
            values[choice] = [other for other in values[choice] if other != name]
        choices: dict[str, Any] = {}
        if role == "ignored" and (column.metric or column.distinct):
            choices["ignored"] = [name]
        if role == "score" and column.role != "score":
            choices["metrics" if settings.metrics else "added_metrics"] = [name]
        if role == "score" and higher_is_better is not None:
            choices["higher_is_better" if higher_is_better else "lower_is_better"] = [name]
        if column.headers:
            options = self._read_as(options, column, role, numbers or {})
        return options, Settings(**values).with_choices(choices)

    def _read_as(
        self, options: ReadOptions, column: Column, role: str, numbers: Mapping[str, float]
    ) -> ReadOptions:
        header, prefix = column.headers[0], f"{column.name}/"
        words = dict(options.score_words)
        if numbers:
            words |= {prefix + word: n for word, n in {**column.numbers, **numbers}.items()}
        elif role not in ("score", "ignored"):
            words = {word: n for word, n in words.items() if not word.startswith(prefix)}
        is_spare = column.role in ("group", "ignored")
        was_cost = any(("cost", other) in options.columns for other in column.headers)
        is_read = bool(column.metric and not was_cost) or (is_spare and bool(numbers))
        if role == "ignored":  # It only has to give up a part that it has in reading.
            role = "" if is_read or is_spare else "group"
        elif role == "score" and is_read:
            role = ""
        stated = [
            (other, chosen)
            for other, chosen in options.columns
            if chosen not in column.headers or (other == "score" and not role)
            if other != role or (role in SHARED_ROLES and chosen)
        ]
        stated += [(role, header)] if role else []
        runs = options.runs
        if role == "score":  # To state one score is to state them all, and a wide table's runs.
            stated += [(role, c.headers[0]) for c in self.columns if c.role == role and c.headers]
            runs = runs or tuple(run.name for run in self.runs if run.shared_lines)
        changes: dict[str, Any] = {"columns": stated, "score_words": words, "runs": runs}
        return ReadOptions(**asdict(options) | changes)


def runs_within(run: Run) -> list[list[str]]:
    """Each way in which a table that was read as one run may be several, as their names.

    Those are the values of a column at each of which every item was tried, or else what sets apart
    the headers of one measure. Either can be given as `ReadOptions.runs`.
    """
    if run.format != "table":
        return []
    items = Pairing.alone(run).items[0]
    tried = crossed_columns(run, items) if np.bincount(items).max() > 1 else {}
    ways: dict[bytes, list[str]] = {}
    for column, names in tried.items():
        # Answers are scored against each reference, and a run's id and name split the rows alike.
        if all(names) and ANSWER_WORDS["expected"].isdisjoint(words(column)):
            ways.setdefault(run.records[column].factorize()[0].tobytes(), names)
    side_by_side = possible_runs([metric.column for metric in run.metrics.values()])
    return [*ways.values()] or [*filter(None, [side_by_side])]


def _without_failures(run: Run, settings: Settings) -> Run:
    """With the scores that a verdict leaves out, such as a judge's code of −1, as unscored."""
    scores = run.scores["score"]
    for name in run.metrics:
        if (failed := failures_in(run, name, settings)) is not None:
            scores = scores.mask(failed & (run.scores["metric"] == name))
    return replace(run, scores=run.scores.assign(score=scores))


def _roles_of_metrics(run: Run) -> list[ColumnRole]:
    """For a run, or a metric, that is no table's column of its own."""
    return [
        ColumnRole("", name, "cost" if metric.resource else "score", "its file says so", None)
        for name, metric in run.metrics.items()
        if metric.item_mean
    ]


def _column(
    roles: Sequence[ColumnRole],
    items: Sequence[Pairing],
    settings: Settings,
    questions: Sequence[Assumption],
) -> Column:
    """One column, from what each run took it for. `items` has each run paired with itself."""
    read = next((role for role in roles if role.role != "ignored"), roles[0])
    name, runs = read.name, [pairing.runs[0] for pairing in items]
    headers = tuple(dict.fromkeys(role.header for role in roles if role.header))
    column = Column(
        name=name,
        headers=headers,
        role=read.role,
        evidence=read.evidence,
        alternative=read.alternative,
        questions=tuple(question for question in questions if question.subject in (name, *headers)),
    )
    metrics = [run.metrics[name] for run in runs if name in run.metrics]
    is_words = not metrics or read.evidence == TICKS or (len(metrics) < len(runs) and read.words)
    if is_words:
        column = _with_words(column, runs, read.role)
    else:
        numbers = {word: number for role in roles for word, number in role.words}
        column = _with_numbers(replace(column, numbers=numbers), items)
        column = _with_metric(column, metrics, settings)
    if name in settings.ignored:
        return replace(column, role="ignored", evidence=STATED, alternative=None)
    return column


def _with_words(column: Column, runs: Sequence[Run], role: str) -> Column:
    """A run keeps a column's cells under its role, or else under its name."""
    name = column.name if role in ("group", "ignored", "score") else role
    cells = [
        pd.Series([run.name], dtype="str") if role == "run" else written_cells(run, name)
        for run in runs
    ]
    if not (present := [side for side in cells if side is not None]):
        return column
    distinct = pd.concat(side.drop_duplicates() for side in present).drop_duplicates()
    values = by_rarity(present) if len(distinct) <= MOST_GRADES else []
    shares = (None if side is None else float((side == values[0]).mean()) for side in cells)
    return replace(
        column,
        values=tuple(values),
        distinct=int((distinct != "").sum()),
        means=tuple(shares) if len(values) == 2 and name == column.name else (),
    )


def _with_numbers(column: Column, items: Sequence[Pairing]) -> Column:
    name = column.name
    numbers = pd.concat(numbers_of(pairing.runs[0], name) for pairing in items)
    means = (pd.Series(item_means(pairing, 0, name)).mean() for pairing in items)
    words = sorted(column.numbers, key=lambda word: (not word, -column.numbers[word]))
    unread = {""} if words and numbers.hasnans else set()
    runs = [pairing.runs[0] for pairing in items if unread and name in pairing.runs[0].records]
    if runs:  # Its cells were kept as text too, so the words without a number are known.
        cells = pd.concat(run.records[name][numbers_of(run, name).isna()] for run in runs)
        unread = {*cells.fillna("").unique()[:MOST_GRADES]}
    return replace(
        column,
        values=(*words, *sorted(unread - {*words}, key=lambda word: (not word, word))),
        distinct=numbers.nunique(),
        range=(float(numbers.min()), float(numbers.max())) if numbers.notna().any() else None,
        means=tuple(None if np.isnan(mean) else float(mean) for mean in means),
    )


def _with_metric(column: Column, metrics: Sequence[Metric], settings: Settings) -> Column:
    """With the metric's direction, and its part in the verdict, under the settings."""
    name = column.name
    metric = max(metrics, key=lambda metric: (metric.default, metric.direction_settled))
    if name in (*settings.higher_is_better, *settings.lower_is_better):
        higher = name in settings.higher_is_better
        metric = replace(metric, higher_is_better=higher, direction_settled=True)
    column = replace(column, metric=metric)
    if name in settings.named_metrics:
        return replace(column, role="score", evidence=STATED, alternative=None)
    if column.role != "score" or (metric.default and not settings.metrics):
        return column
    evidence = "another column is the score"
    if metric.purpose == "description":
        evidence = "it seems to be a length, a count or a setting"
    return replace(column, role="ignored", evidence=evidence, alternative="score")
