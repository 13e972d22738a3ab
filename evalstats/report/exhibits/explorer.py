"""What the explorer file holds: a forest plot for each grouping, and the items behind its rows.

Every number is worked out here, so that the file's script only shows and hides.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalstats.analysis.examples import first_text, row_positions
from evalstats.analysis.facets import Facet
from evalstats.analysis.slices import filter_values, slice_columns
from evalstats.errors import InputError
from evalstats.model.notes import counted, listed
from evalstats.report.charts.table import Table
from evalstats.report.exhibits.catalogue import main_picture
from evalstats.report.exhibits.conversations import ConversationsView
from evalstats.report.exhibits.examples import OUTCOMES, ExampleView, long_views, mark_facets
from evalstats.report.exhibits.framing import name_column
from evalstats.report.exhibits.item_list import gains, outcome_counts
from evalstats.report.text import narrative
from evalstats.report.text.words import VERDICTS, capitalise, excerpt
from evalstats.review import Review

MOST_MEGABYTES = 12
"""Of items. The file can then go by e-mail, and opens in under thrice the report's time."""
_MOST_GROUPINGS, _MOST_GROUPS = 8, 50
"""Each grouping is a whole analysis, which takes time."""
_BYTES_OF_A_LINE, _BYTES_OF_A_CELL = 260, 8
"""Roughly, besides its texts."""


@dataclass(frozen=True)
class Grouping:
    """The items by task or by another column."""

    name: str
    chart: Table
    rows: list[str]
    """Each row's name and verdict, at the position that is its key in the chart."""
    row_of_line: list[int]


@dataclass(frozen=True)
class Explorer:
    """A review's items, with all that they can be grouped and filtered by.

    Lists "of lines" run parallel to `views`, which has one for each item and metric.
    """

    views: list[ExampleView]
    lines: list[dict[str, Any]]
    """Each one's address, gain, flakiness and cells in the files' other columns."""
    columns: list[str]
    groupings: list[Grouping]
    outcomes: dict[str, str]
    facets: list[tuple[str, list[str], list[int]]]
    """A title, its values, and each line's position among them."""
    patterns: list[tuple[str, list[int]]]
    """A sentence, and the lines that it is about."""
    contents: str
    """What it holds and what it leaves out, in a few sentences."""


def explorer_of(shown: Review) -> Explorer:
    """Gather a review's items, the marked and the changed ones first, up to `MOST_MEGABYTES`."""
    if not shown.has_items:
        raise InputError(
            "Only totals are known for these runs, so there are no items to explore. Load results"
            " for each item, or send the brief."
        )
    review = shown.with_settings(by=None)
    views = _views_that_fit(review)
    items = review.items.loc[sorted(views)]
    items = items.assign(metric=[review.comparison.rows[at].metric for at in items["row"]])
    columns = [column for column in review.item_columns if column.texts.notna().any()]
    cells = [column.texts[items.index].fillna("").tolist() for column in columns]
    lines = pd.DataFrame(
        {key: first_text(review.comparison, items["number"], key) for key in ("task", "item")}
        | {
            "metric": items["metric"],
            "flaky": items["flaky"],
            "gain": gains(review, items).fillna(0).round(6),
            "cells": [[column[at] for column in cells] for at in range(len(items))],
        }
    )
    possible = outcome_counts(review.items, review.comparison.rows)
    groupings = [*_groupings(shown, items)]
    return Explorer(
        views=[views[at] for at in items.index],
        lines=lines.to_dict("records"),
        columns=[column.title for column in columns],
        groupings=groupings,
        outcomes={outcome: OUTCOMES[outcome] for outcome in possible},
        facets=[_facet(facet, items) for facet in (*mark_facets(review), *review.facets)],
        patterns=[*_patterns(review, items)],
        contents=_contents(review, items, groupings),
    )


def _views_that_fit(review: Review) -> dict[int, ExampleView]:
    """Describe lines of `review.items`, by their index, until the file is full."""
    items = review.items
    urgency = np.select(
        [items["number"].isin([*review.marks])]
        + [items["outcome"] == outcome for outcome in ("broken", "fixed", "unscored")],
        range(4),
        default=4,
    )
    items = items.iloc[np.argsort(urgency, kind="stable")]
    columns = [column.texts[items.index].fillna("").tolist() for column in review.item_columns]
    overhead = _BYTES_OF_A_LINE + _BYTES_OF_A_CELL * (len(columns) + len(review.facets))
    views, stored, room = {}, set[str](), MOST_MEGABYTES * 1e6
    for at, view, *cells in zip(items.index, long_views(review, items), *columns, strict=True):
        texts = {*cells, *(text for part in quotes_of(view) for _, text in part)} - stored
        room -= overhead + sum(len(text.encode(errors="replace")) for text in texts)
        room -= _size(view.conversations)
        if room < 0:
            break
        views[at] = view
        stored |= texts
    return views


def _size(conversations: ConversationsView | None) -> int:
    """Estimate the bytes of conversations as HTML, which its `repr` about equals."""
    return len(repr(conversations).encode()) if conversations else 0


def quotes_of(view: ExampleView) -> list[list[tuple[str, str]]]:
    """Return the labelled texts of an item: those of both runs, the baseline's, the candidate's."""
    parts: list[list[tuple[str, str | None]]] = [
        [("Question", view.question), ("Expected answer", view.expected)]
    ]
    for side in view.sides:
        parts.append([("Full prompt", side.prompt)])
        for attempt in side.attempts:
            is_repeated = len(side.attempts) > 1 or len(view.repeats) > 1
            output = "".join(piece for piece, _ in attempt.output or ())
            parts[-1] += [
                (attempt.label, attempt.score if is_repeated else None),
                ("Output", output),
                ("Error", attempt.error),
                ("The judge’s reason", attempt.reason),
            ]
    return [[(label, text) for label, text in part if text] for part in parts]


def _groupings(shown: Review, items: pd.DataFrame) -> Iterator[Grouping]:
    """Yield the grouping on show, that by task, and then those by the columns of fewest values."""
    runs = (shown.baseline, shown.candidate)
    sizes = {column: len(values) for column, values in filter_values(runs).items()}
    offered = [column for column in slice_columns(*runs) if sizes.get(column, 0) <= _MOST_GROUPS]
    offered.sort(key=lambda column: sizes.get(column, _MOST_GROUPS))
    for column in [*dict.fromkeys([shown.settings.by, None, *offered])][:_MOST_GROUPINGS]:
        review = shown.with_settings(by=column).with_display(hidden=(), title="")
        with suppress(InputError):  # The runs have no value of this column in common.
            rows = review.comparison.rows
            yield Grouping(
                name_column(review).header,
                main_picture(review),
                [f"{review.name_of(row)}: {VERDICTS[row.verdict].label.lower()}" for row in rows],
                row_positions(review.comparison, items["number"], items["metric"]),
            )


def _facet(facet: Facet, items: pd.DataFrame) -> tuple[str, list[str], list[int]]:
    values = [excerpt(value, 60) for value in facet.values]
    return capitalise(facet.column.title), values, facet.labels[items.index].tolist()


def _patterns(review: Review, items: pd.DataFrame) -> Iterator[tuple[str, list[int]]]:
    for explanation in review.explainer.everything():
        heading = narrative.pattern_heading(review, explanation)
        for pattern in explanation.filters:
            members = items["number"].isin(pattern.items) & (items["metric"] == explanation.metric)
            yield f"{heading}: {pattern.sentence()}", np.flatnonzero(members).tolist()


def _contents(review: Review, items: pd.DataFrame, groupings: Sequence[Grouping]) -> str:
    held = [
        *(["their prompts and outputs"] if review.has_texts else []),
        "their scores",
        *(["the files’ other columns"] if review.item_columns else []),
        *(["your stars, tags and comments"] if review.marks else []),
    ]
    names = listed([grouping.name for grouping in groupings], most=_MOST_GROUPINGS)
    count = counted(items["number"].nunique(), "item")
    text = f"It holds {count} with {listed(held)}, grouped by {names}."
    rest = review.items["outcome"].drop(items.index).value_counts()
    if rest.empty:
        return text
    parts = [f"{count:,} “{OUTCOMES[outcome]}”" for outcome, count in rest.items()]
    return (
        f"{text} To stay near {MOST_MEGABYTES} MB it keeps the changed items first, and its list"
        f" leaves out {listed(parts, most=len(parts))}. The charts count every item."
    )
