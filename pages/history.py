"""When did a series of runs change, and has it recovered?"""

import streamlit as st

from evalstats.analysis.order import AS_GIVEN, BY_NAME
from evalstats.report.exhibits.history import (
    TASKS_AT_ONCE,
    broken_exhibit,
    by_interest,
    flaky_exhibit,
    listed_moves,
    main_plot,
    moves_exhibit,
    tasks_plot,
)
from evalstats.ui import frame, show, state, studies
from evalstats.workspace.studies import (
    MANY,
    chosen_order,
    history as history_of,
    not_followed,
    orders,
    series,
)

space = studies.require_runs("your nightly runs or checkpoints")
if len(series(space)) < MANY:
    st.header("Two runs are no series yet")
    show.say("Drop three or more together in the sidebar, to see when a score changed.")
    frame.link("review", "Review these two")
    st.stop()

history = studies.show_verdict(history_of, "These runs cannot be followed yet")
names, moves = [run.name for run in history.runs], listed_moves(history)


def order_choice() -> None:
    ways = {"": "Date, step or version", BY_NAME: "Name", AS_GIVEN: "As loaded"}
    current = chosen_order(space) or ""
    choices = [*dict.fromkeys(["", *orders(space), current])]
    state.bind(
        st.selectbox,
        "Order by",
        choices,
        key="history order",
        value=current,
        apply=lambda order: state.set_choices(order=order or None),
        format_func=lambda order: ways.get(order, order),
        width=220,
    )


show.say(not_followed(space, series(space)), kind="notice")
studies.controls(history, "history", order_choice)


def open_move(key: int) -> None:
    move = moves[key][1]
    studies.open_review(history, names[move.start], names[move.end])


def open_item(position: int) -> None:
    """Its last good run beside the one in which it broke."""
    item = history.broken[position]
    last_good = max(run for run in range(item.broke_at or 0) if item.good[run] is not False)
    studies.open_review(
        history, names[last_good], names[item.broke_at or 0], (item.task, item.metric), item.item
    )


show.chart(main_plot(history, studies.credit()), "history", heading=False, on_pick=open_move)
studies.findings(history)


def changes() -> None:
    exhibit = moves_exhibit(history, studies.credit())
    show.table(exhibit, "moves", heading=False, on_pick=open_move, export=True, most=TASKS_AT_ONCE)
    st.caption("Click a change for the review of the runs on each side of it.")


def tasks() -> None:
    rows = by_interest(history)
    starts, start = range(0, len(rows), TASKS_AT_ONCE), 0
    if len(starts) > 1:
        start = state.view_choice(
            st.selectbox,
            "Those that changed come first",
            starts,
            key="tasks shown",
            usual=0,
            format_func=lambda n: f"{n + 1} to {min(n + TASKS_AT_ONCE, len(rows))} of {len(rows)}",
            width=220,
        )
    shown = rows[start : start + TASKS_AT_ONCE]
    show.chart(tasks_plot(history, shown, studies.credit()), "tasks", on_pick=open_move)


def items() -> None:
    if history.broken:
        show.table(broken_exhibit(history), "broken", on_pick=open_item)
    if history.flaky:
        show.table(flaky_exhibit(history), "flaky")


offered = (
    ("What changed, and when", changes, moves),
    ("Task by task", tasks, len(by_interest(history)) > 1),
    ("Which items", items, history.broken or history.flaky),
)
if views := {name: draw for name, draw, has_any in offered if has_any}:
    show.views(views, key="history view")
studies.notes(history)
