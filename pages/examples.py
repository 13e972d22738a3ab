"""Which examples broke, what do they share, and what did each run answer?"""

from functools import partial

import streamlit as st

from evalstats.report.exhibits.classes import cell_line
from evalstats.report.exhibits.examples import example_view
from evalstats.report.exhibits.item_list import items_csv, list_columns, movement_exhibit
from evalstats.ui import frame, item_filters, item_list, item_marks, settings, show
from evalstats.ui.item_filters import ALL_ROWS

review = frame.compared_review()
st.header("Examples")
if not review.has_items:
    show.say(
        "Only totals are known for these runs. Load results for each item to see which ones broke."
    )
    st.stop()

comparison = review.comparison
addressed = item_filters.addressed_line(review)
with st.container(horizontal=True, vertical_alignment="top"):
    settings.group_by()
    position = item_filters.row_choice(review)
    of_row = review.items if position == ALL_ROWS else review.items[review.items["row"] == position]
    items = item_filters.search_box(review, of_row)
    values = item_filters.value_choice(review, of_row)
items = item_filters.with_values(items, values)

cell = st.session_state.get("cell")
if comparison.confusion and cell in comparison.confusion.cells:
    items = items[items["number"].isin(comparison.confusion.items_in(cell))]
    items = items.drop_duplicates("number")
    with st.container(horizontal=True, vertical_alignment="center"):
        show.say(cell_line(review, cell), kind="notice")
        st.button("Show every item", on_click=st.session_state.pop, args=["cell", None])

items, outcome = item_filters.outcome_choice(review, items, position)
with st.container():  # One place, so that the list keeps its own when the patterns go.
    if outcome == "broken":
        items = item_filters.pattern_choice(review, items, position)

if addressed is not None and addressed not in items.index:
    item_filters.reveal(review, review.items.loc[addressed])

if items.empty:
    show.say("No item matches. Choose another outcome, or change the filters.", kind="notice")
else:
    facets = [*dict.fromkeys(facet for facet, _ in values)]
    cursor = item_list.example_list(
        items,
        list_columns(review, facets, name_rows=position == ALL_ROWS),
        (
            review.baseline,
            review.candidate,
            review.settings,
            position,
            item_filters.active_filters(),
        ),
        go_to=addressed,
    )
    line = items.loc[cursor.lines[cursor.at]]
    item_filters.put_in_address(review, line)

    has_outputs = all({"output", "transcript"} & {*run.records} for run in comparison.runs)
    with st.container(horizontal=True, vertical_alignment="center"):
        item_list.step_buttons(cursor)
        highlight = has_outputs and st.toggle(
            "Highlight where the outputs differ", key="highlight", persist_state="session"
        )
        view_of = partial(example_view, review, line, highlight=highlight)
        view = view_of()
        if len(view.repeats) > 1:
            repeats = show.unique_labels(range(len(view.repeats)), view.repeats)
            repeat = st.selectbox(
                "Repeat to read",
                repeats,
                view.repeat,
                format_func=repeats.__getitem__,
                key=f"repeat of {line.name}, {view.repeats}",
                label_visibility="collapsed",
                width=260,
            )
            view = view if repeat == view.repeat else view_of(repeat=repeat)
        st.space("stretch")
        listed = partial(items_csv, review, items.loc[cursor.lines])
        show.download("Download this list (CSV)", listed, "examples.csv")
    item_marks.mark_controls(review, line)
    show.part("example", view)
    if not has_outputs or review.candidate.texts is None:
        frame.link("data", "If columns hold the questions or outputs, say which on the Data page")

item_marks.regrading_section(review)

if position != ALL_ROWS and (movement := movement_exhibit(review, comparison.rows[position])):
    st.header("How the scores moved")
    show.chart(movement, "movement")
