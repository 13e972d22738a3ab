"""Guesses about items: which are repeats of one, and which are related."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.clusters import FEWEST_CLUSTERS, grouping_columns, groups_in
from evalstats.analysis.guesses.guess import Guess, decided_metrics, ignore_answer
from evalstats.analysis.scores import Observed, RowScores
from evalstats.analysis.verdict import has_moved
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import such_as
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.stamp import pooled_days
from evalstats.model.vocabulary.columns import names_related_items, tells_attempts_apart
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.clusters import intraclass_p
from evalstats.stats.crossing import MOST_LEVELS, is_crossed

_SAMPLE = 1_000
_CORRELATED = 0.01
"""The p-value at which changes count as correlated within groups. Many columns may be tried."""

_ROW_WITHOUT_ASSUMPTION: Mapping[str, Callable[[RowScores], list[RowScores]]] = {
    "sides": lambda row: [replace(row, sides=row.sides[::-1])],
    "clusters": lambda row: [replace(row, cluster=None)],
    "same_metric": lambda _: [],
}
"""What a row would be without each assumption that travels with a run."""


def readers_guesses(alignment: Alignment) -> Iterator[Guess]:
    """Yield the assumptions that the readers made, with an alternative where one exists."""

    def without(code: str) -> Alignment:
        rows = (other for row in alignment.rows for other in _ROW_WITHOUT_ASSUMPTION[code](row))
        return replace(alignment, rows=tuple(rows))

    carried = {
        (assumption.code, assumption.subject): assumption
        for run in alignment.runs
        for assumption in run.assumptions
    }
    for assumption in carried.values():
        can_try = assumption.code in _ROW_WITHOUT_ASSUMPTION
        yield Guess(assumption, partial(without, assumption.code) if can_try else None)


def pooled_dates(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a run may average several days' results, which could hide a recent fall."""
    for side in () if alignment.settings.pool else alignment.pairing.sides:
        run = alignment.runs[side]
        if dates := pooled_days(run):
            span = f"{len(dates):,} days ({dates[0]} to {dates[-1]})"
            assumption = Assumption(
                code="days",
                subject=run.shown_name,
                status="assumed",
                decisive=True,
                text=f"Results of {run.shown_name} from {span} are averaged as repeats.",
                question=(
                    f"Are the {span} of {run.shown_name} reruns of one thing? If not, load only"
                    " the newest, or look at their history."
                ),
                answers=(Answer("Average them", ("--pool",), {"pool": True}),),
            )
            yield Guess(assumption, None)


def related_items(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether a column groups the items into clusters that the tests do not allow for.

    Many groups raise the question when their items changed together. Few do when the column's name
    says that they are related, since taking them for clusters could hide any loss.
    """
    pairing, settings = alignment.pairing, alignment.settings
    if pairing.clusters is not None or not any(has_moved(row, settings) for row in alignment.rows):
        return
    for column in grouping_columns(pairing, settings):
        if (groups := groups_in(pairing, column)) is None:
            continue
        many = len(pairing.labels(column)[1]) >= FEWEST_CLUSTERS  # A blank is no group.
        if _change_together(alignment.rows, groups) if many else names_related_items(column):
            rows = tuple(replace(row, cluster=groups[row.items]) for row in alignment.rows)
            clustered = partial(replace, alignment, rows=rows)
            yield Guess(_ask_related(column), clustered, otherwise="unlisted")


def _change_together(rows: Sequence[RowScores], groups: Integers) -> bool:
    """Test the intraclass correlation of the items' changes within groups, in any metric."""
    by_metric: dict[str, list[tuple[Floats, Integers]]] = {}
    for row in rows:
        if row.design == "paired":
            shared = row.compared[0]
            changes = row.changes[shared] / row.max_change
            residuals = changes - changes.mean(), groups[row.items[shared]]
            by_metric.setdefault(row.metric, []).append(residuals)
    return any(
        intraclass_p(*map(np.concatenate, zip(*tasks, strict=True))) < _CORRELATED
        for tasks in by_metric.values()
    )


def _ask_related(column: str) -> Assumption:
    related = Answer("Related", ("--cluster", column), {"cluster": column})
    return Assumption(
        code="related",
        subject=column,
        status="assumed",
        decisive=True,
        text=f"Items with the same “{column}” are each taken for a separate piece of evidence.",
        question=f"Are items with the same “{column}” related, like turns of one conversation?",
        answers=(ignore_answer("Separate", column), related),
    )


def mixed_repeats(alignment: Alignment) -> Iterator[Guess]:
    """Ask whether repeats that differ systematically in a column are really separate runs."""
    runs, items = alignment.runs, alignment.pairing.items
    repeated = [side for side in alignment.pairing.sides if np.bincount(items[side]).max() > 1]
    crossed: dict[str, list[str]] = {}
    for side in repeated:
        crossed |= crossed_columns(runs[side], np.unique(items[side], return_inverse=True)[1])
    for column, levels in crossed.items():
        if column not in alignment.settings.ignored:
            yield Guess(_ask_repeats(column, levels, runs), partial(_split_rows, alignment, column))


def crossed_columns(run: Run, items: Integers) -> dict[str, list[str]]:
    """The columns crossed with the items (each item has every value), and their values."""
    crossed = {}
    for column, cells in run.records.drop(columns=[*KEYS, *TEXTS], errors="ignore").items():
        if tells_attempts_apart(str(column)) or cells.head(_SAMPLE).nunique() > MOST_LEVELS:
            continue
        levels, values = cells.fillna("").factorize(sort=True)
        if is_crossed(items, levels):
            crossed[str(column)] = values.tolist()
    return crossed


def _ask_repeats(column: str, levels: list[str], runs: Sequence[Run]) -> Assumption:
    def answer(label: str, role: str) -> Answer:
        return Answer(label, ("--column", f"{role}={column}"), {"columns": [[role, column]]})

    tasks = [answer("Tasks", "task")] if all(len(run.tasks) == 1 for run in runs) else []
    return Assumption(
        code="repeats",
        subject=column,
        status="doubted",
        text=f"Rows that differ in “{column}” are averaged as repeats.",
        question=(
            f"Are rows with a different “{column}”{such_as(levels)} repeats of one run, or"
            " separate?"
        ),
        answers=(ignore_answer("Repeats", column), answer("Separate runs", "run"), *tasks),
    )


def _split_rows(alignment: Alignment, column: str) -> Alignment:
    """A row for each value. A run without the column is set against each of the other's."""
    runs = alignment.runs
    cells = [run.records[column].fillna("") if column in run.records else None for run in runs]
    levels = sorted({value for texts in cells if texts is not None for value in texts.unique()})
    rows: list[RowScores] = []
    for level in levels:
        masks = [
            None if texts is None else (texts == level).to_numpy()[run.scores["record"]]
            for texts, run in zip(cells, runs, strict=True)
        ]
        for row in (row for _, metric_rows in decided_metrics(alignment) for row in metric_rows):
            sides = tuple(map(_mask_observations, row.sides, masks))
            rows.append(replace(row, task=f"{row.task}, {level}", sides=sides))
    settings = replace(alignment.settings, weights="tasks")
    return replace(alignment, rows=tuple(row for row in rows if row.is_shared), settings=settings)


def _mask_observations(observed: Observed, scores: np.ndarray | None) -> Observed:
    kept = slice(None) if scores is None else scores[observed.position]
    return Observed(
        observed.size, observed.item[kept], observed.score[kept], observed.position[kept]
    )
