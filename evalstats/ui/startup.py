"""What the server does as it starts: prepare the first page, and forbid outside requests."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from threading import Thread

import streamlit as st
from streamlit import net_util

from evalstats.errors import InputError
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
    """Start preparing the first page as soon as the server starts, and say where it is."""
    _thread.start()
    host, port = st.get_option("server.address"), st.get_option("server.port")
    print(f"evalstats is running at http://{host}:{port}\nPress Ctrl+C to stop it.", flush=True)
    yield


def wait_until_ready() -> None:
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
    from evalstats.ui import rehearsal

    rehearsal.first_page(opening.first_workspace())
    # The command puts off collecting garbage while it imports. Visitors leave some, so resume.
    gc.freeze()
    gc.set_threshold(2_000)


_thread = Thread(target=_prepare, daemon=True)


@cache
def prepare_other_pages() -> None:
    """Use the time in which the server's first visitor reads. Only the first call does anything."""
    from evalstats.ui import rehearsal

    if _thread.ident:
        Thread(target=rehearsal.other_pages, args=[opening.first_workspace()], daemon=True).start()


def forbid_address_lookups() -> None:
    """Stop Streamlit asking an outside service for this machine's address. No setting does.

    It would ask on a WebSocket handshake from an unlisted origin, which any web page can cause.
    """
    for lookup in ("get_external_ip", "get_internal_ip"):
        if not hasattr(net_util, lookup):
            raise InputError(
                f"Streamlit {st.__version__} has no {lookup} to switch off, so it might contact"
                " an outside service. Install evalstats again, to get a Streamlit that it supports."
            )
        setattr(net_util, lookup, lambda: None)
