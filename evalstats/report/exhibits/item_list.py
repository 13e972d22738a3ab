"""Lines of `review.items` as a list to skim: what was asked, and what each run answered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from evalstats.analysis.examples import ROLES, first_text, shown_text
from evalstats.analysis.facets import Facet
from evalstats.analysis.findings import Row
from evalstats.literal import one_line
from evalstats.report.exhibit import BAD, GOOD, MUTED, Cell, Column, Exhibit, Line
from evalstats.report.exhibits.conversations import opening
from evalstats.report.exhibits.examples import OUTCOMES, having
from evalstats.report.exhibits.marks import mark_texts, summary
from evalstats.report.text.words import capitalised, excerpt, item_score
from evalstats.review import Review

_FITS, _LINE = 72, 90
"""Characters that a cell's two lines hold in a narrow window, and one line in a wide one."""


@dataclass(frozen=True)
class ListColumn:
    header: str
    cells: Callable[[pd.DataFrame], list[Cell]]
    sort_key: Callable[[pd.DataFrame], pd.Series]
    is_text: bool = False
    """Texts share the width that the other columns leave."""


def list_columns(review: Review, facets: Sequence[Facet], *, name_rows: bool) -> list[ListColumn]:
    """The columns that these runs have something for, then those of the facets."""
    comparison = review.comparison
    columns = [ListColumn("Item", partial(_ids, review, name_rows), _id_order)]
    if any({"input", "prompt", "transcript"} & {*run.records} for run in comparison.runs):
        columns.append(_text_column("Question", partial(_questions, review), _question))
    for side, (role, run) in enumerate(zip(ROLES, comparison.runs, strict=True)):
        if "output" in run.records:
            outputs = partial(shown_text, comparison, column="output", side=side)
            columns.append(_text_column(f"{role.capitalize()}’s output", outputs, _both_ends))
    columns.append(ListColumn("Score", partial(_scores, review), partial(_gains, review)))
    if review.marks:
        marks = partial(mark_texts, review, text=summary)
        columns.append(ListColumn("Marks", lambda items: _short_cells(marks(items)), marks))
    return [*columns, *(_facet_column(facet) for facet in facets if facet in review.facets)]


def in_order(items: pd.DataFrame, column: ListColumn, *, descending: bool) -> pd.DataFrame:
    """Blanks come last either way, and ties keep their order."""
    key = column.sort_key(items).sort_values(ascending=not descending, kind="stable")
    return items.loc[key.index]


def list_exhibit(items: pd.DataFrame, columns: Sequence[ListColumn]) -> Exhibit:
    cells = zip(*(column.cells(items) for column in columns), strict=True)
    headers = [Column(own.header, "left" if own.is_text else "right") for own in columns]
    return Exhibit("", "", headers, [Line(line) for line in cells])


def fate_counts(items: pd.DataFrame, rows: Sequence[Row]) -> dict[str, int]:
    """How many items met each outcome that these rows' items can meet."""
    impossible = {"unchanged", "unmatched"}
    if not any(row.kind == "pass_fail" and row.win_rate is None for row in rows):
        impossible = {"both_failing", "both_passing", "unmatched"}
    if not any(row.repeated for row in rows):
        impossible.add("flaky")
    counts = {outcome: int(having(items, outcome).sum()) for outcome in OUTCOMES}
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

    return ListColumn(excerpt(capitalised(facet.column.title), 40), cells, sort_key)


def _short_cells(texts: pd.Series) -> list[Cell]:
    return [Cell(excerpt(text, 24), hint=excerpt(text, 200)) for text in texts.fillna("")]


def _ids(review: Review, name_rows: bool, items: pd.DataFrame) -> list[Cell]:
    rows = review.comparison.rows
    names = [
        f"{excerpt(review.name_of(rows[at]), 22)}\n" if name_rows else "" for at in items["row"]
    ]
    return [
        Cell(name + (item if len(item) <= 22 else f"{item[:8]}…{item[-13:]}"), MUTED, hint=item)
        for name, item in zip(names, map(one_line, items["item"]), strict=True)
    ]


def _id_order(items: pd.DataFrame) -> pd.Series:
    """Item 9 comes before item 10."""
    return items["item"].str.len().astype("str").str.zfill(6) + items["item"]


def _questions(review: Review, items: pd.DataFrame) -> pd.Series:
    return items["text"].fillna(first_text(review.comparison, items["number"], "transcript"))


def _question(text: str) -> str:
    return excerpt(opening(text), 2 * _LINE)


def _both_ends(text: str) -> str:
    """A long output's start and, on a second line, its end: there an answer or a cut shows."""
    start, end = one_line(text[:_LINE]), one_line(text[-_LINE:])
    return start if len(text) <= _FITS else f"{start}\n{end}".strip()


def _scores(review: Review, items: pd.DataFrame) -> list[Cell]:
    rows, colours = review.comparison.rows, {"broken": BAD, "fixed": GOOD}
    lines = items[["row", "outcome", *ROLES]].itertuples(index=False)
    return [
        Cell(" → ".join(item_score(rows[at], own) for own in scores), colours.get(outcome, MUTED))
        for at, outcome, *scores in lines
    ]


def _gains(review: Review, items: pd.DataFrame) -> pd.Series:
    """Each change as a share of how far an item could move, negative for a loss."""
    rows = review.comparison.rows
    return items["change"] * items["row"].map(
        pd.Series([row.scale.sign / row.max_change for row in rows])
    )
