"""The controls that narrow the list of examples, and the address that names one of them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from evalstats.analysis.examples import address_of, lines_at, search_items
from evalstats.analysis.facets import Facet, having_values
from evalstats.analysis.patterns import Explanation, Pattern
from evalstats.literal import markdown
from evalstats.report.exhibits.examples import OUTCOMES, has_outcome, mark_facets
from evalstats.report.exhibits.item_list import outcome_counts
from evalstats.report.text import narrative
from evalstats.report.text.words import VERDICTS, capitalise, excerpt
from evalstats.review import Review, advice
from evalstats.ui import settings, show, state

ALL_ROWS = -1
_BLANK: dict[str, object] = {"cell": None, "query": "", "values": (), "patterns": frozenset()}
_ADDRESS = ("task", "item", "metric")


def clear(**choices: object) -> None:
    """Drop every filter, and make these choices."""
    st.session_state.update({**_BLANK, **choices})


def active_filters() -> list[object]:
    """The filters in force."""
    return [st.session_state.get(name, _BLANK.get(name)) for name in (*_BLANK, "outcome")]


def addressed_line(review: Review) -> int | None:
    """The line of `review.items` that the address names, unless it was the last one on show."""
    named = {key: st.query_params[key] for key in _ADDRESS if key in st.query_params}
    if "item" not in named or named == st.session_state.get("address"):
        return None
    lines = lines_at(review.comparison, review.items, **named)
    if lines.empty:
        missing = f"The address names item “{excerpt(named['item'])}”, which is not in this review."
        show.say(missing, kind="notice")
        return None
    return lines.index[0]


def reveal(review: Review, line: pd.Series) -> None:
    """Start the page again, on a list that holds this line."""
    row = review.comparison.rows[line["row"]]
    clear(focus=(row.task, row.metric), outcome=line["outcome"])
    st.rerun()


def put_in_address(review: Review, line: pd.Series) -> None:
    """Make the browser's address name this example, so that it can be shared."""
    st.session_state.address = address = address_of(review.comparison, line)
    if any(st.query_params.get(key) != value for key, value in address.items()):
        st.query_params.update(address)


def row_choice(review: Review) -> int:
    """The position of the row on show, at first the worst."""
    rows = review.comparison.rows
    if len(rows) == 1:
        return 0
    keys = [(row.task, row.metric) for row in rows]
    worst = advice.worst_row(review.comparison)
    focus = st.session_state.get("focus", worst and (worst.task, worst.metric))
    position = keys.index(focus) if focus in keys else ALL_ROWS
    names = [f"{review.name_of(row)}: {VERDICTS[row.verdict].label.lower()}" for row in rows]
    labels = show.unique_labels([ALL_ROWS, *range(len(rows))], ["All rows", *names])
    state.bind(
        st.selectbox,
        "Row",
        labels,
        key="examples row",
        value=position,
        apply=lambda new: st.session_state.update(focus=[*keys, None][new]),
        format_func=labels.__getitem__,
        width=270,
    )
    return position


def search_box(review: Review, items: pd.DataFrame) -> pd.DataFrame:
    """The lines that hold the visitor's words."""
    query = st.session_state.get("query", "")
    state.bind(
        st.text_input,
        "Search",
        key="examples search",
        value=query,
        apply=lambda new: st.session_state.update(query=new.strip()),
        placeholder="An id, or any words",
        width=180,
    )
    if query:
        search = partial(search_items, review.comparison, query)
        hits = state.memoize("search", (review.comparison.alignment, query), search)
        items = items[hits[items["number"]]]
    return items


def value_choice(review: Review, items: pd.DataFrame) -> list[tuple[Facet, int]]:
    """The filter, with further values that narrow only this list; and those of them in force."""
    scoping = state.workspace().filter_values
    pairs = [
        (facet, int(value))
        for facet in (*mark_facets(review), *review.facets)
        if facet.column.role or facet.column.name not in scoping
        if len(present := np.flatnonzero(np.bincount(facet.labels[items.index]))) > 1
        for value in present
    ]
    names = [
        f"{capitalise(facet.column.title)}: {excerpt(facet.values[at], 40)}" for facet, at in pairs
    ]
    options = {name: pair for pair, name in show.unique_labels(pairs, names).items()}
    chosen = [name for name in st.session_state.get("values", ()) if name in options]
    settings.filter_choice([*options], chosen, lambda new: st.session_state.update(values=new))
    return [options[name] for name in chosen]


def with_values(items: pd.DataFrame, chosen: Sequence[tuple[Facet, int]]) -> pd.DataFrame:
    """The lines that have the values from `value_choice`."""
    return items[having_values(chosen, items.index.to_numpy())] if chosen else items


def outcome_choice(review: Review, items: pd.DataFrame, position: int) -> tuple[pd.DataFrame, str]:
    """The lines that met the chosen outcome, at first the broken ones, and that outcome."""
    rows = review.comparison.rows
    counts = outcome_counts(items, rows if position == ALL_ROWS else [rows[position]])
    outcomes = {outcome: f"{OUTCOMES[outcome]} {count:,}" for outcome, count in counts.items()}
    outcomes["all"] = f"All {len(items):,}"
    outcome = st.session_state.get("outcome")
    if outcome not in outcomes:
        outcome = "broken" if counts["broken"] else "all"
    state.bind(
        st.pills,
        "Outcome",
        outcomes,
        key="examples outcome",
        value=outcome,
        apply=lambda new: st.session_state.update(outcome=new),
        format_func=outcomes.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    return (items if outcome == "all" else items[has_outcome(items, outcome)]), str(outcome)


def pattern_choice(review: Review, items: pd.DataFrame, position: int) -> pd.DataFrame:
    """The broken lines in any ticked pattern, led by a typical one."""
    with st.spinner("Looking for what the broken examples share"):
        explanation = _explanation(review, position)
    if explanation is None:
        return items
    heading = narrative.pattern_heading(review, explanation)
    with st.container(gap="xxsmall"):
        lead = (
            "tick a pattern to list only its items."
            if explanation.patterns
            else explanation.sentences()[0]
        )
        show.say(f"{heading}: {lead}")
        ticked = [
            pattern for number, pattern in enumerate(explanation.filters) if _tick(pattern, number)
        ]
    rows = [at for at, row in enumerate(review.comparison.rows) if row.metric == explanation.metric]
    explained = items["row"].isin(rows)
    if ticked:
        items = items[
            explained & items["number"].isin(np.concatenate([pattern.items for pattern in ticked]))
        ]
    if leading := ticked or explanation.patterns:
        typical = explained[items.index] & (items["number"] == leading[0].items[0])
        items = pd.concat([items[typical], items[~typical]])
    return items


def _explanation(review: Review, position: int) -> Explanation | None:
    if position != ALL_ROWS:
        return review.explainer.of_row(review.comparison.rows[position])
    return max(
        review.explainer.across_tasks(),
        key=lambda explanation: bool(explanation.patterns),
        default=None,
    )


def _tick(pattern: Pattern, number: int) -> bool:
    name, ticked = pattern.trait.said(texts=True), st.session_state.get("patterns", frozenset())
    state.bind(
        st.checkbox,
        markdown(pattern.sentence()),
        key=f"examples pattern {number}",
        value=name in ticked,
        apply=lambda _: st.session_state.update(patterns=ticked ^ {name}),
    )
    return name in ticked
