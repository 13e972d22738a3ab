"""Load and compute the first page while the browser is still starting."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from threading import Thread

import streamlit as st

from evalstats.ui import opening

_BLANK = {
    "data": [{"type": "scatter", "x": [0], "y": [0], "mode": "text", "text": ["Starting…"]}],
    "layout": {
        "template": {},
        "height": 60,
        "font": {"color": "#8590a2"},
        **{f"{axis}axis": {"visible": False} for axis in "xy"},
        **{f"{part}_bgcolor": "rgba(0,0,0,0)" for part in ("paper", "plot")},
    },
}


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    _thread.start()
    yield


def wait() -> None:
    """Call before importing anything heavy: two threads must not import one package at once."""
    place = st.empty()
    if _thread.is_alive():
        # Meanwhile a blank chart has the browser fetch plotly, which takes it about as long.
        import_module("pandas")  # plotly looks into pandas, so that must be whole first.
        place.plotly_chart(_BLANK, theme=None, config={"staticPlot": True}, alt="Starting")
        _thread.join()
        place.empty()


def _prepare() -> None:
    import_module("pandas")
    from evalstats.ui.frame import rehearse

    rehearse(opening.first_workspace())
    # The command puts off collecting garbage while it imports. Visitors leave some, so resume.
    gc.freeze()
    gc.set_threshold(2_000)


_thread = Thread(target=_prepare, daemon=True)
