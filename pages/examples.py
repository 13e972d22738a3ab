"""Which examples broke, which were fixed, and what did each run answer?"""

from functools import partial

import streamlit as st

from evalstats.comparison.examples import matching
from evalstats.report.exhibits.classes import cell_line
from evalstats.report.exhibits.examples import (
    FATES,
    example_view,
    fate_counts,
    having,
    items_csv,
    items_exhibit,
)
from evalstats.report.exhibits.movement import movement_exhibit
from evalstats.report.text.words import VERDICTS
from evalstats.review import advice
from evalstats.ui import frame, settings, show, state

review = frame.compared_review()
st.header("Examples")
if not review.has_items:
    show.say(
        "Only totals are known for these runs. Load results for each item to see which ones broke."
    )
    st.stop()

comparison = review.comparison
rows = {(row.task, row.metric): position for position, row in enumerate(comparison.rows)}
labels = show.labelled(
    [-1, *rows.values()],
    [
        "All rows",
        *(
            f"{review.name_of(row)}: {VERDICTS[row.verdict].label.lower()}"
            for row in comparison.rows
        ),
    ],
)
worst = advice.worst_row(comparison)
focus = st.session_state.get("focus", worst and (worst.task, worst.metric))
position = 0 if len(rows) == 1 else rows.get(focus, -1)

with st.container(horizontal=True, vertical_alignment="bottom"):
    settings.group_by()
    if len(rows) > 1:
        state.bound(
            st.selectbox,
            "Row",
            labels,
            key="examples row",
            value=position,
            apply=lambda new: st.session_state.update(focus=[*rows, None][new]),
            format_func=labels.__getitem__,
            width=360,
        )
    query = st.text_input(
        "Search",
        key="examples search",
        placeholder="An id, or words in a prompt or output",
        persist_state="session",
        width=340,
    ).strip()

items = review.items if position < 0 else review.items[review.items["row"] == position]
cell = st.session_state.get("cell")
if comparison.confusion and cell in comparison.confusion.cells:
    items = items[items["number"].isin(comparison.confusion.items_in(cell))]
    items = items.drop_duplicates("number")
    with st.container(horizontal=True, vertical_alignment="center"):
        show.say(cell_line(review, cell), kind="notice")
        st.button("Show every item", on_click=st.session_state.pop, args=["cell", None])
if query:
    hits = state.remembered(
        "search", (comparison.alignment, query), partial(matching, comparison, query)
    )
    items = items[hits[items["number"]]]
counts = fate_counts(items, comparison.rows if position < 0 else [comparison.rows[position]])
fates = {fate: f"{FATES[fate]} {count:,}" for fate, count in counts.items()}
fates["all"] = f"All {len(items):,}"
fate = st.session_state.get("fate")
if fate not in fates:
    fate = "broken" if counts["broken"] else "all"
state.bound(
    st.pills,
    "Outcome",
    fates,
    key="examples fate",
    value=fate,
    apply=lambda new: st.session_state.update(fate=new),
    format_func=fates.__getitem__,
    required=True,
    help=(
        "Broken items score worse with the candidate, and fixed ones better. A flaky item’s repeats"
        " disagree within one run."
    ),
)
if fate != "all":
    items = items[having(items, fate)]

if items.empty:
    show.say("No item matches. Choose another outcome, or change the search.", kind="notice")
else:
    left, right = st.columns([5, 9])
    with left:
        at = show.browse(
            "examples",
            len(items),
            (comparison.alignment, position, cell, fate, query),
            lambda some: items_exhibit(review, items.iloc[some], name_rows=position < 0),
        )
        show.download("Download this list (CSV)", partial(items_csv, review, items), "examples.csv")
    with right:
        has_outputs = all({"output", "transcript"} & {*run.records} for run in comparison.runs)
        controls = st.container(horizontal=True, vertical_alignment="center")
        highlight = has_outputs and controls.toggle(
            "Highlight where the outputs differ", key="highlight", persist_state="session"
        )
        view_of = partial(example_view, review, items.iloc[at], highlight=highlight)
        view = view_of()
        if len(view.repeats) > 1:
            repeats = show.labelled(range(len(view.repeats)), view.repeats)
            repeat = controls.selectbox(
                "Repeat to read",
                repeats,
                view.repeat,
                format_func=repeats.__getitem__,
                key=f"repeat of {items.index[at]}, {view.repeats}",
                label_visibility="collapsed",
                width=260,
            )
            view = view if repeat == view.repeat else view_of(repeat=repeat)
        show.part("example", view)
        if not has_outputs:
            frame.link("data", "If a column holds the outputs, say which on the Data page")

if position >= 0 and (movement := movement_exhibit(review, comparison.rows[position])):
    st.header("How the scores moved")
    show.chart(movement, "movement")
