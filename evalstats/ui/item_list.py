"""The scrolling list of examples. The browser holds a stretch of it, and asks for more."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
import streamlit as st

from evalstats.report.exhibits.item_list import ListColumn, in_order, list_exhibit
from evalstats.report.writers import html
from evalstats.ui import show, state

_STRETCH = 160
"""Lines in the browser at once."""
_KEY = "item-list"
_BOX = '<div class="es-exhibit es-list" tabindex="0" role="region" aria-label="Examples"></div>'


@dataclass
class Cursor:
    """Where a visitor is in one list."""

    lines: pd.Index = field(default_factory=lambda: pd.RangeIndex(0))
    """The list's lines of `review.items`, in the order on show."""
    at: int = 0
    start: int = 0
    name: str = field(default_factory=lambda: secrets.token_hex(4))
    """Tells the browser when it has another list, whose scrolling starts over."""

    def go(self, position: int) -> None:
        """Choose the line at a position, and keep it in the stretch that the browser holds."""
        self.at = max(0, min(len(self.lines) - 1, position))
        if not self.start <= self.at < self.start + _STRETCH:
            self.start = max(0, self.at - _STRETCH // 2)


def example_list(
    items: pd.DataFrame, columns: Sequence[ListColumn], inputs: object, *, go_to: int | None
) -> Cursor:
    """Show lines of `review.items`, of which `go_to` is one.

    The list starts over when `inputs` or its order change. When only its lines do, as under a new
    mark or grade, the visitor stays at the same position.
    """
    headers = [column.header for column in columns]
    header, descending = order = st.session_state.get("examples order", ("", False))
    sorted_by = headers.index(header) if header in headers else None

    def arranged() -> pd.Index:
        if sorted_by is None:
            return items.index
        return in_order(items, columns[sorted_by], descending=descending).index

    def answer() -> None:
        match st.session_state[_KEY].event:
            case {"kind": "pick", "value": int(position)}:
                cursor.go(position)
            case {"kind": "scroll", "value": int(start)}:
                cursor.start = max(0, min(len(cursor.lines) - 1, start))
            case {"kind": "sort", "value": int(column)} if column in range(len(headers)):
                # Up, then down, then back to the usual order.
                again = column == sorted_by
                new = "" if again and descending else headers[column]
                st.session_state["examples order"] = (new, again and not descending)

    cursor = state.memoize("place in examples", (inputs, order), Cursor)
    content = hash(items[["row", "number"]].reset_index().to_numpy().tobytes())
    cursor.lines = state.memoize("lines of examples", (cursor.name, content), arranged)
    if max(cursor.at, cursor.start) >= len(items):
        cursor.go(cursor.at)
    if go_to is not None:
        cursor.go(cursor.lines.get_loc(go_to))
    positions = range(len(items))[cursor.start : cursor.start + _STRETCH]
    exhibit = list_exhibit(items.loc[cursor.lines[positions]], columns).with_keys(
        positions, cursor.at
    )
    component = st.components.v2.component(
        "evalstats_list", html=_BOX, js=show.asset("list.js"), isolate_styles=False
    )
    data = {
        "html": html.part("sortable", exhibit, sorted_by, descending),
        "list": cursor.name,
        "chosen": cursor.at,
        "start": cursor.start,
        "step": _STRETCH // 2,
        "earlier": positions.start > 0,
        "later": positions.stop < len(items),
    }
    component(data=data, key=_KEY, on_event_change=answer)
    return cursor


def step_buttons(cursor: Cursor) -> None:
    """Show Previous and Next, and the place in the list."""
    at, count = cursor.at, len(cursor.lines)
    st.button("Previous", on_click=cursor.go, args=[at - 1], disabled=at == 0)
    st.button("Next", on_click=cursor.go, args=[at + 1], disabled=at == count - 1)
    st.text(f"{at + 1:,} of {count:,}")
