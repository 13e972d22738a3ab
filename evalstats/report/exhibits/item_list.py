"""Lines of `review.items` as a list to skim: what was asked, and what each run answered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evalstats.analysis.examples import ROLES, first_text, item_gains, shown_text
from evalstats.analysis.facets import Facet
from evalstats.analysis.findings import Row
from evalstats.analysis.scale import UNIT
from evalstats.literal import csv_bytes, one_line
from evalstats.report.charts.palette import BAD, GOOD, GREY, MUTED
from evalstats.report.charts.sheet import round_ticks
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.conversations import first_user_message
from evalstats.report.exhibits.examples import (
    OUTCOMES,
    has_outcome,
    mark_columns,
    mark_texts,
    marks_summary,
)
from evalstats.report.text.words import capitalise, excerpt, item_score
from evalstats.review import Review
from evalstats.stats.checks import Floats

_FITS, _LINE = 72, 90
"""Characters that a cell's two lines hold in a narrow window, and one line in a wide one."""


@dataclass(frozen=True)
class ListColumn:
    """A column of the list of items, with how to fill it and how to sort by it."""

    header: str
    cells: Callable[[pd.DataFrame], list[Cell]]
    sort_key: Callable[[pd.DataFrame], pd.Series]
    is_text: bool = False
    """Texts share the width that the other columns leave."""


def list_columns(review: Review, facets: Sequence[Facet], *, name_rows: bool) -> list[ListColumn]:
    """Return the columns that these runs have data for, and then one for each facet."""
    comparison = review.comparison
    columns = [ListColumn("Item", partial(_id_cells, review, name_rows), _id_order)]
    if any({"input", "prompt", "transcript"} & {*run.records} for run in comparison.runs):
        columns.append(_text_column("Question", partial(_questions, review), _question_excerpt))
    for side, (role, run) in enumerate(zip(ROLES, comparison.runs, strict=True)):
        if "output" in run.records:
            outputs = partial(shown_text, comparison, column="output", side=side)
            columns.append(_text_column(f"{role.capitalize()}’s output", outputs, _output_excerpt))
    columns.append(ListColumn("Score", partial(_score_cells, review), partial(gains, review)))
    if review.marks:
        marks = partial(mark_texts, review, text=marks_summary)
        columns.append(ListColumn("Marks", lambda items: _short_cells(marks(items)), marks))
    return [*columns, *(_facet_column(facet) for facet in facets if facet in review.facets)]


def in_order(items: pd.DataFrame, column: ListColumn, *, descending: bool) -> pd.DataFrame:
    """Sort items by a column, stably and with blanks last."""
    key = column.sort_key(items).sort_values(ascending=not descending, kind="stable")
    return items.loc[key.index]


def list_exhibit(items: pd.DataFrame, columns: Sequence[ListColumn]) -> Table:
    """Tabulate these lines of `review.items`."""
    cells = zip(*(column.cells(items) for column in columns), strict=True)
    headers = [Column(column.header, "left" if column.is_text else "right") for column in columns]
    return Table("", "", headers, [Line(line) for line in cells])


def outcome_counts(items: pd.DataFrame, rows: Sequence[Row]) -> dict[str, int]:
    """Count the items of each outcome that is possible in these rows."""
    impossible = {"unchanged", "unmatched"}
    if not any(row.kind == "pass_fail" and row.win_rate is None for row in rows):
        impossible = {"both_failing", "both_passing", "unmatched"}
    if not any(row.repeated for row in rows):
        impossible.add("flaky")
    counts = {outcome: int(has_outcome(items, outcome).sum()) for outcome in OUTCOMES}
    return {
        outcome: count for outcome, count in counts.items() if count or outcome not in impossible
    }


def _text_column(
    header: str, texts: Callable[[pd.DataFrame], pd.Series], shorten: Callable[[str], str]
) -> ListColumn:
    def cells(items: pd.DataFrame) -> list[Cell]:
        shown = map(shorten, texts(items).fillna(""))
        return [Cell(text) if text else Cell("(none)", MUTED) for text in shown]

    return ListColumn(header, cells, texts, is_text=True)


def _facet_column(facet: Facet) -> ListColumn:
    def cells(items: pd.DataFrame) -> list[Cell]:
        return _short_cells(facet.column.texts[items.index])

    def sort_key(items: pd.DataFrame) -> pd.Series:
        return pd.Series(facet.order[items.index], index=items.index)

    return ListColumn(excerpt(capitalise(facet.column.title), 40), cells, sort_key)


def _short_cells(texts: pd.Series) -> list[Cell]:
    return [Cell(excerpt(text, 24), hint=excerpt(text, 200)) for text in texts.fillna("")]


def _id_cells(review: Review, name_rows: bool, items: pd.DataFrame) -> list[Cell]:
    rows = review.comparison.rows
    names = [
        f"{excerpt(review.name_of(rows[at]), 22)}\n" if name_rows else "" for at in items["row"]
    ]
    return [
        Cell(name + (item if len(item) <= 22 else f"{item[:8]}…{item[-13:]}"), MUTED, hint=item)
        for name, item in zip(names, map(one_line, items["item"]), strict=True)
    ]


def _id_order(items: pd.DataFrame) -> pd.Series:
    """Return a natural sort key, so that item 9 comes before item 10."""
    return items["item"].str.len().astype("str").str.zfill(6) + items["item"]


def _questions(review: Review, items: pd.DataFrame) -> pd.Series:
    return items["text"].fillna(first_text(review.comparison, items["number"], "transcript"))


def _question_excerpt(text: str) -> str:
    return excerpt(first_user_message(text), 2 * _LINE)


def _output_excerpt(text: str) -> str:
    """Keep a long output's start and its end, where an answer or a cut shows."""
    start, end = one_line(text[:_LINE]), one_line(text[-_LINE:])
    return start if len(text) <= _FITS else f"{start}\n{end}".strip()


def _score_cells(review: Review, items: pd.DataFrame) -> list[Cell]:
    rows, colours = review.comparison.rows, {"broken": BAD, "fixed": GOOD}
    lines = items[["row", "outcome", *ROLES]].itertuples(index=False)
    return [
        Cell(
            " → ".join(item_score(rows[at], score) for score in scores), colours.get(outcome, MUTED)
        )
        for at, outcome, *scores in lines
    ]


def gains(review: Review, items: pd.DataFrame) -> pd.Series:
    """Return each change as a share of how far an item could move, negative for a loss."""
    rows = review.comparison.rows
    return items["change"] * items["row"].map(
        pd.Series([row.scale.sign / row.max_change for row in rows])
    )


_MOST_SIZES = 5


def movement_exhibit(review: Review, row: Row) -> Table | None:
    """Draw a histogram of the items' changes, unless fixed and broken counts tell all."""
    if row.design != "paired" or row.counts_are_independent or not (row.improved or row.worsened):
        return None
    points = row.scale.bounds == UNIT
    gains = item_gains(row) * (100 if points else 1)
    labels, size = _bin_sizes(np.abs(gains).round(9))
    unit = " points" if points else ""
    groups = [
        *(
            (f"Worse by {label}{unit}", (gains < 0) & (size == n), BAD)
            for n, label in [*enumerate(labels)][::-1]
        ),
        ("Same score", gains == 0, GREY),
        *(
            (f"Better by {label}{unit}", (gains > 0) & (size == n), GOOD)
            for n, label in enumerate(labels)
        ),
    ]
    counts = [int(members.sum()) for _, members, _ in groups]
    return Table(
        f"{review.name_of(row)}: {row.worsened:,} got worse and {row.improved:,} better, of"
        f" {row.items:,} items",
        framing.subtitle(review),
        [Column("With the candidate", "left", widest=260), Column("Items", "left")],
        [
            Line([Cell(label), Cell(f"{count:,}", colour, bar=count / max(counts))])
            for (label, _, colour), count in zip(groups, counts, strict=True)
        ],
        [f"Changes are on the {row.scale.range} scale."] if row.scale.bounds and not points else [],
    )


def _bin_sizes(sizes: Floats) -> tuple[list[str], np.ndarray]:
    """Bin the sizes of changes, and return the bins' labels and each change's bin."""
    distinct = np.unique(sizes[sizes > 0])
    if len(distinct) <= _MOST_SIZES:
        return [f"{size:,.4g}" for size in distinct], np.searchsorted(distinct, sizes)
    tops = round_ticks(0, float(distinct[-1]), _MOST_SIZES)[1:]
    labels = [
        f"over {low:,g}, up to {high:,g}" if low else f"up to {high:,g}"
        for low, high in zip([0, *tops], tops, strict=False)
    ]
    return labels, np.searchsorted(np.round(tops, 9), sizes).clip(max=len(tops) - 1)


def items_csv(review: Review, items: pd.DataFrame) -> bytes:
    """Write `items_frame` as a CSV file."""
    table = items_frame(review, items)
    return csv_bytes([*table], zip(*(column.tolist() for _, column in table.items()), strict=True))


def items_frame(review: Review, items: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each item's scores, with the texts and columns of its representative attempts."""
    comparison = review.comparison
    columns = {
        "task": items["row"].map(lambda key: comparison.rows[key].task),
        "metric": items["row"].map(lambda key: comparison.rows[key].metric),
        "item": items["item"],
        "outcome": items["outcome"],
        "flaky": items["flaky"],
        "baseline_score": items["baseline"],
        "candidate_score": items["candidate"],
        "change": items["change"],
        "input": items["text"],
        "expected": first_text(comparison, items["number"], "expected"),
    }
    repeated = any(row.repeated for row in comparison.rows)
    for names in (("output", "error"), ("reason", "repeat") if repeated else ("reason",)):
        columns |= {
            f"{role}_{name}": shown_text(comparison, items, name, side)
            for side, role in enumerate(ROLES)
            for name in names
        }
    columns |= mark_columns(review, items)
    for column in review.item_columns:
        header = f"{column.role}_{column.name}" if column.role else column.name
        while header in columns:
            header += " (in the file)"
        columns[header] = column.texts[items.index]
    return pd.DataFrame(columns).reset_index(drop=True)
