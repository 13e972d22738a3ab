"""The choices that every picture follows."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from evalstats.model.options import options_of
from evalstats.model.settings import Settings
from evalstats.report.text.words import capitalise
from evalstats.review import Display
from evalstats.ui import state

_LONGEST_TEXT = 300
_LARGEST_INTEGER = 2**53 - 1
"""That a browser can hold."""


def option_widget(
    table: type[Settings | Display],
    name: str,
    *,
    key: str,
    words: Mapping[Any, str] | None = None,
    **more: Any,
) -> None:
    """The widget that an option's declaration calls for, tied to its value in the workspace.

    `words` replace the declared names of its values, and `more` goes to the widget.
    """
    declared, choices = options_of(table)[name], state.workspace().choices
    value = getattr(choices.settings if table is Settings else choices.display, name)
    kind = declared.alternatives[0]
    labels = words or declared.words or {word: word for word in declared.keywords}
    widget: Callable[..., Any] = st.number_input
    if labels:
        widget = st.multiselect if isinstance(value, tuple) else st.selectbox
        more |= {"options": [*labels], "format_func": lambda word: capitalise(labels[word])}
        if table is Display and widget == st.selectbox:
            widget, more["required"] = st.segmented_control, True
    elif kind is bool:
        widget = st.toggle
    elif kind is str:
        widget, more["max_chars"] = st.text_input, _LONGEST_TEXT
    elif declared.limits:
        least, most = declared.limits
        more |= {"min_value": least, "max_value": min(most, _LARGEST_INTEGER)}

    def apply(new: Any) -> None:
        new = tuple(new) if isinstance(new, list) else new.strip() if kind is str else new
        (state.decide if table is Settings else state.restyle)(**{name: new})

    help = declared.help or None
    state.bound(widget, declared.label, key=key, value=value, apply=apply, help=help, **more)


def picture_options(place: str) -> None:
    """`place` tells these widgets from the same ones elsewhere on the page."""
    with st.container(horizontal=True):
        for name in ("size", "dark", "method"):
            option_widget(Display, name, key=f"{place} {name}")
        option_widget(Display, "source", key=f"{place} source", placeholder="None", width=240)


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
