"""The choices that every picture follows."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from evalstats.ui import state

_SIZES = {"document": "Document", "slide": "Slide (16:9)"}
_GROUNDS = {False: "Light", True: "Dark"}
_FOOTNOTES = {False: "Plain", True: "Full method"}


def picture_options(place: str) -> None:
    """`place` tells these widgets from the same ones elsewhere on the page."""
    with st.container(horizontal=True):
        segments("Picture size", "size", _SIZES, "For copies and downloads.", place)
        segments("Ground", "dark", _GROUNDS, "For copies, downloads and slides.", place)
        always = "Regressions, leaks and open assumptions are stated either way."
        segments("Footnote", "method", _FOOTNOTES, always, place)
        control(
            st.text_input,
            "Credit for the data",
            name="source",
            place=place,
            convert=str.strip,
            placeholder="None",
            max_chars=300,
            width=240,
        )


def segments(
    label: str, name: str, options: Mapping[Any, str], help: str, place: str = "display"
) -> None:
    control(
        st.segmented_control,
        label,
        [*options],
        name=name,
        place=place,
        format_func=options.__getitem__,
        required=True,
        help=help,
    )


def control(
    widget: Callable[..., Any],
    label: str,
    *arguments: Any,
    name: str,
    place: str,
    convert: Callable[[Any], Any] = lambda value: value,
    **options: Any,
) -> None:
    """A widget for one field of `Display`, which it shows unless it is given a `value`."""
    options.setdefault("value", getattr(state.workspace().choices.display, name))
    state.bound(
        widget,
        label,
        *arguments,
        key=f"{place} {name}",
        apply=lambda value: state.restyle(**{name: convert(value)}),
        **options,
    )
