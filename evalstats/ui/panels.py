"""A row of buttons, each of which opens a panel beneath it. A pop-up would hide the chart."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from evalstats.ui import show


class Panel(NamedTuple):
    """A button's label, and what it opens. The `name` stays when the label changes."""

    name: str
    label: str
    draw: Callable[[], object]


def bar(
    panels: Sequence[Panel],
    *,
    key: str,
    before: Callable[[], object] | None = None,
    usual: str = "",
) -> None:
    """Show the buttons after any other controls, and the open panel: at first the `usual` one."""

    def draw() -> None:
        chosen = st.session_state.get(_open_in(key), usual)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if before:
                before()
            st.space("stretch")
            for name, label, _ in panels:
                st.button(
                    label,
                    type="primary" if name == "export" else "secondary",
                    icon=":material/expand_less:" if name == chosen else ":material/expand_more:",
                    icon_position="right",
                    key=f"{name} panel",
                    on_click=partial(
                        st.session_state.__setitem__, _open_in(key), "" if name == chosen else name
                    ),
                )
        for panel in panels:
            if panel.name == chosen:
                with st.container(border=True, key=f"panel-{chosen}"):
                    panel.draw()

    show.fragment(draw)


def reset(key: str) -> None:
    """Go back to a bar's usual panel, or to none."""
    st.session_state.pop(_open_in(key), None)


def _open_in(key: str) -> str:
    return f"open panel of {key}"
