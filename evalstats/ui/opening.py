"""What a visitor first sees: the sample, or what the command line named."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from evalstats.workspace.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""The folder of `app.py`: inside an installed package, or the checkout."""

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
_named: list["Workspace"] = []


def open_on(workspace: "Workspace") -> None:
    _named[:] = [workspace]


def first_workspace() -> "Workspace":
    """Every visitor starts from the same one, which nothing can change."""
    return _named[0] if _named else sample()


def sample() -> "Workspace":
    from evalstats.workspace.sample import sample_workspace

    return sample_workspace(ROOT / "sample_data")


@asynccontextmanager
async def warming_up(_: object) -> AsyncIterator[None]:
    """For the server's lifetime: load and compute while the browser is still starting."""
    _warm_up.start()
    yield


def wait() -> None:
    """Call before importing anything heavy: two threads must not import one package at once."""
    place = st.empty()
    if _warm_up.is_alive():
        # Meanwhile a blank chart has the browser fetch plotly, which takes it about as long.
        import_module("pandas")  # plotly looks into pandas, so that must be whole first.
        place.plotly_chart(_BLANK, theme=None, config={"staticPlot": True}, alt="Starting")
        _warm_up.join()
        place.empty()


def _prepare() -> None:
    import_module("pandas")
    from evalstats.ui.frame import rehearse

    rehearse(first_workspace())
    # The command puts off collecting garbage while it imports. Visitors leave some, so resume.
    gc.freeze()
    gc.set_threshold(2_000)


_warm_up = Thread(target=_prepare, daemon=True)
