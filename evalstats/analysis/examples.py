"""The items behind a row: which broke, which were fixed, and what each run answered.

An item's `number` is the one that it has in the table of examples. A `run` is the one that was
read, whose tasks and metrics may have been renamed to match the other's.
"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd

from evalstats.analysis.align.failures import failures_in
from evalstats.analysis.attempts import text_at, worst_attempts
from evalstats.analysis.columns import label_columns
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Row
from evalstats.analysis.scores import Observed
from evalstats.model.run import Run
from evalstats.stats.checks import Floats, Integers

ItemOutcome = Literal[
    "broken", "fixed", "both_failing", "both_passing", "unchanged", "unscored", "unmatched"
]

ROLES = ("baseline", "candidate")

_SEARCHED = ("item", "input", "prompt", "expected", "output", "transcript", "error")


@dataclass(frozen=True)
class Attempt:
    """One try at an item by one run."""

    repeat: str | None
    score: float | None
    prompt: str | None
    output: str | None
    reason: str | None
    error: str | None
    transcript: str | None = None
    input: str | None = None


@dataclass(frozen=True)
class Example:
    """One item, with each run's attempts at it."""

    item: str
    input: str | None
    expected: str | None
    baseline: tuple[Attempt, ...]
    candidate: tuple[Attempt, ...]


def item_table(comparison: Comparison) -> pd.DataFrame:
    """A line for each item of each row, largest change first and regressions before gains.

    Columns: `row` (a position in its rows), `number` (in the pairing), `item`, `text`, `baseline`,
    `candidate`, `change`, `outcome`, `flaky` (its repeats disagree within a run), and
    `baseline_attempt` and `candidate_attempt` (where the worst repeat is in its run's scores).
    """
    table = pd.concat(
        [_items(row).assign(row=index) for index, row in enumerate(comparison.rows)],
        ignore_index=True,
    )
    table["item"] = item_ids(comparison, table["number"])
    table["text"] = first_text(comparison, table["number"], "input").fillna(
        first_text(comparison, table["number"], "prompt")
    )
    table["id_length"] = table["item"].str.len()  # so that item 9 comes before item 10
    order = table.sort_values(
        ["size", "gain", "row", "id_length", "item"], ascending=[False, *[True] * 4]
    )
    return order.drop(columns=["size", "gain", "id_length"]).reset_index(drop=True)


def first_text(
    comparison: Comparison, numbers: pd.Series, column: str, sides: Sequence[int] = (0, 1)
) -> pd.Series:
    """A column's value at each item's first attempt, from the first of the runs that has one."""
    pairing = comparison.alignment.pairing
    texts = pd.Series(index=numbers.index, dtype="str")
    for side in sides:
        if column in (records := pairing.runs[side].records):
            column_texts = records[column].array.take(
                pairing.first_records(side)[numbers], allow_fill=True
            )
            texts = texts.fillna(pd.Series(column_texts, index=numbers.index))
    return texts


def shown_text(comparison: Comparison, items: pd.DataFrame, column: str, side: int) -> pd.Series:
    """For lines of an item table, a column's text at one run's worst attempt."""
    positions = items[f"{ROLES[side]}_attempt"].to_numpy()
    return text_at(comparison.runs[side], positions, column).set_axis(items.index)


def address_of(comparison: Comparison, line: pd.Series) -> dict[str, str]:
    """The task, item and metric that identify a line of an item table, even in a slice."""
    numbers = pd.Series([line["number"]])
    identity = {key: first_text(comparison, numbers, key).iloc[0] for key in ("task", "item")}
    return identity | {"metric": comparison.rows[line["row"]].metric}


def lines_at(
    comparison: Comparison,
    items: pd.DataFrame,
    item: str,
    task: str | None = None,
    metric: str | None = None,
) -> pd.DataFrame:
    """Look up the lines of an item table by item id, and by task and metric if given."""
    items = items[first_text(comparison, items["number"], "item") == item]
    if task is not None:
        items = items[first_text(comparison, items["number"], "task") == task]
    rows = [at for at, row in enumerate(comparison.rows) if metric in (None, row.metric)]
    return items[items["row"].isin(rows)]


def search_items(comparison: Comparison, query: str) -> np.ndarray:
    """For each item, whether a column or a judge's reason in either run holds the query."""
    pairing = comparison.alignment.pairing
    hits = np.zeros(pairing.size, dtype=bool)
    for run, items in zip(pairing.runs, pairing.items, strict=True):
        for column in run.records.columns.intersection([*_SEARCHED, *label_columns(run)]):
            hits[items[run.records[column].str.contains(query, case=False, regex=False)]] = True
        if "reason" in run.scores:
            has = run.scores["reason"].str.contains(query, case=False, regex=False)
            hits[items[run.scores["record"][has]]] = True
    return hits


def examples(comparison: Comparison, items: pd.DataFrame) -> list[Example]:
    """The `Example`, with every attempt's texts, for each of these lines of an item table."""
    sides = [_attempt_lines(comparison, items, side) for side in (0, 1)]
    results = []
    for item, *lines in zip(items["item"], *sides, strict=True):
        known = ChainMap(*(line[0] for line in lines if line))
        before, after = (
            tuple(
                Attempt(**{name: line.get(name) for name in Attempt.__annotations__})
                for line in side_lines
            )
            for side_lines in lines
        )
        results.append(Example(item, known.get("input"), known.get("expected"), before, after))
    return results


def _attempt_lines(
    comparison: Comparison, items: pd.DataFrame, side: int
) -> list[list[dict[str, Any]]]:
    """Each item's attempts in one run. One fetch serves all, as it reads whole columns."""
    numbers_in = {
        row: (aligned := comparison.rows[row].aligned).items[aligned.sides[side].item]
        for row in items["row"].unique()
    }
    positions = []
    for row, number in zip(items["row"], items["number"], strict=True):
        at = comparison.rows[row].aligned.sides[side].position[numbers_in[row] == number]
        positions.append(np.sort(at[at >= 0]))
    run = comparison.runs[side]
    scores = run.scores.take(np.concatenate([np.empty(0, dtype=int), *positions]))
    records = run.records.take(scores["record"])
    lines = (
        {key: value for key, value in (record | score).items() if pd.notna(value)}
        for record, score in zip(records.to_dict("records"), scores.to_dict("records"), strict=True)
    )

    def by_repeat(line: dict[str, Any]) -> tuple[int, str]:
        return len(line.get("repeat", "")), line.get("repeat", "")

    return [
        sorted(islice(lines, len(side_positions)), key=by_repeat) for side_positions in positions
    ]


def row_positions(comparison: Comparison, numbers: pd.Series, metrics: pd.Series) -> list[int]:
    """For each item and metric, the position of the row that holds it; −1 if none does."""
    positions = np.full(len(numbers), -1)
    for position, row in enumerate(comparison.rows):
        positions[numbers.isin(row.aligned.items) & (metrics == row.metric)] = position
    return positions.tolist()


def item_gains(row: Row) -> Floats:
    """Each paired item's change, positive when it is an improvement."""
    return row.scale.sign * row.aligned.changes[row.aligned.compared[0]]


def item_changes(comparison: Comparison, row: Row) -> dict[str, float]:
    """Candidate minus baseline for each paired item, by its id."""
    compared = row.aligned.compared[0]
    ids = first_text(comparison, pd.Series(row.aligned.items[compared]), "item")
    return dict(zip(ids, row.aligned.changes[compared].tolist(), strict=True))


def item_clusters(comparison: Comparison, row: Row) -> dict[str, int]:
    """The cluster of each paired item, by its id. Empty if the items are independent."""
    if row.aligned.cluster is None:
        return {}
    clusters = row.aligned.cluster[row.aligned.compared[0]].tolist()
    return dict(zip(item_changes(comparison, row), clusters, strict=True))


def count_among(row: Row, items: np.ndarray) -> int:
    """How many of a row's compared items a mask over all the items picks."""
    return int((items[row.aligned.items] & np.logical_or(*row.aligned.compared)).sum())


def item_ids(
    comparison: Comparison, numbers: pd.Series, *, across_tasks: bool = False
) -> pd.Series:
    """The items' ids, as "task / id" in a slice or across tasks, where ids may recur."""
    ids = first_text(comparison, numbers, "item")
    if not (across_tasks or comparison.settings.by) or len(comparison.alignment.pairing.tasks) == 1:
        return ids
    return first_text(comparison, numbers, "task") + " / " + ids


def _items(row: Row) -> pd.DataFrame:
    scores = row.aligned
    before, after = scores.sides
    gain = scores.scale.sign * scores.changes
    best = 1 if row.higher_is_better else 0
    binary = scores.pass_fail and row.win_rate is None
    attempted_in_vain = (before.present & (before.repeats == 0)) | (
        after.present & (after.repeats == 0)
    )
    outcomes: dict[ItemOutcome, np.ndarray] = {
        "broken": gain < 0,
        "fixed": gain > 0,
        "both_passing": binary & (gain == 0) & (before.means == best),
        "both_failing": binary & (gain == 0) & (before.means == 1 - best),
        "unchanged": gain == 0,
        "unscored": attempted_in_vain,
    }
    table = pd.DataFrame(
        {
            "number": scores.items,
            "baseline": before.means,
            "candidate": after.means,
            "change": scores.changes,
            "gain": gain,
            "size": np.round(np.abs(gain) / scores.max_change, 12),
            "outcome": pd.array([*outcomes, "unmatched"], dtype="str")[
                np.select([*outcomes.values()], range(len(outcomes)), -1)
            ],
            "flaky": _varies(before) | _varies(after),
            **{
                f"{role}_attempt": np.append(side.position, -1)[
                    worst_attempts(side, scores.scale.sign)
                ]
                for role, side in zip(ROLES, scores.sides, strict=True)
            },
        }
    )
    return table[before.present | after.present]


def _varies(observed: Observed) -> np.ndarray:
    items = observed.item[observed.is_scored]
    differs = ~np.isclose(observed.values, observed.means[items], rtol=1e-12, atol=0)
    return np.bincount(items[differs], minlength=observed.size) > 0


def item_numbers(comparison: Comparison, side: int) -> Integers:
    """For each of a run's records, the number of its item."""
    return comparison.alignment.pairing.items[side]


def records_behind(comparison: Comparison, side: int, number: int) -> Integers:
    """The positions of one run's records of an item."""
    return np.flatnonzero(item_numbers(comparison, side) == number)


def scores_behind(
    comparison: Comparison, run: Run, side: int, row: Row, number: int
) -> pd.DataFrame:
    """The lines of the run's scores that count in an item of a row. A computed row has none."""
    if row.computed or row.aligned.resource:
        return run.scores[:0]
    aligned, records = comparison.runs[side], records_behind(comparison, side, number)
    metric = dict(zip(aligned.metrics, run.metrics, strict=False)).get(row.metric)
    counts = np.isin(aligned.scores["record"], records) & (aligned.scores["metric"] == row.metric)
    if (failed := failures_in(aligned, row.metric, comparison.settings)) is not None:
        counts &= ~failed
    counted = run.scores["record"].isin(aligned.scores["record"][counts])
    return run.scores[counted & (run.scores["metric"] == metric)]


def place_of(comparison: Comparison, run: Run, side: int, score: int) -> tuple[Row, int] | None:
    """The row and the item that the score at this position counts in, if any."""
    aligned, (record, metric) = comparison.runs[side], run.scores[["record", "metric"]].iloc[score]
    names = dict(zip(run.metrics, aligned.metrics, strict=False))
    key = aligned.records["task"].iloc[record], names[metric]
    number = int(item_numbers(comparison, side)[record])
    rows = (row for row in comparison.rows if row.aligned.key == key)
    return next(((row, number) for row in rows if number in row.aligned.items), None)


def whose_failure(row: Row, number: int, side: int) -> int | None:
    """The side that scored worse on an item. In a tie `side`, or None if that is perfect."""
    (at,) = np.flatnonzero(row.aligned.items == number)
    gain, scores = row.scale.sign * row.aligned.changes[at], row.aligned.sides[side].means[at]
    if gain < 0 or gain > 0:
        return int(gain < 0)
    return None if row.scale.room(scores)[1] == 0 else side
