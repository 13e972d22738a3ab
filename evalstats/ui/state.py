"""One visitor's workspace, and widgets that edit it.

The workspace is the only copy of every choice. A widget is given its value on each run, so it
survives a change of page, follows a reopened review, and springs back from a refused change.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from evalstats.errors import InputError
from evalstats.review import Review
from evalstats.ui import opening
from evalstats.workspace.history import Past, recorded
from evalstats.workspace.store.keeper import Keeper
from evalstats.workspace.workspace import Workspace

Value = TypeVar("Value")


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state.workspace = opening.first_workspace()
    return st.session_state.workspace


def review() -> Review:
    """For the controls that are only drawn once two runs are chosen."""
    found = workspace().review
    assert found is not None
    return found


def keeper() -> Keeper | None:
    """What keeps this visitor's work on disk, if anything does."""
    return st.session_state.get("keeper")


def keep(space: Workspace, *, by_user: bool = False) -> None:
    """Hold a workspace with no way back, such as the result of work that was not asked for."""
    own = keeper()
    st.session_state.workspace = space
    if own and by_user:
        own.notice = ""
    if own and (by_user or own.address):
        own.save(space, by_user=by_user)


def begin(space: Workspace) -> None:
    """Move to another review, out of which Undo does not lead."""
    st.session_state.update(workspace=space, history=())
    _forget_failures()


def take(space: Workspace) -> None:
    """Move to the workspace that a step gave, and keep the way back."""
    st.session_state.history = recorded(history(), workspace(), space)
    _forget_failures()
    keep(space, by_user=True)


def change(step: Callable[[Workspace], Workspace]) -> None:
    """Take a step. If its input is bad, keep the workspace and say why."""
    try:
        take(step(workspace()))
    except InputError as error:
        st.session_state.problem = str(error)


def history() -> Past:
    return st.session_state.get("history", ())


def undo() -> None:
    if history():  # A double click may arrive before the button is disabled.
        *earlier, last = history()
        st.session_state.history = tuple(earlier)
        _forget_failures()
        keep(replace(last, notices=("The last step was undone.",), dropped=()), by_user=True)


def _forget_failures() -> None:
    """Files that could not be read wait for the user's help only until another step is taken."""
    for name in ("attempt", "unclear ratings"):
        st.session_state.pop(name, None)


def revise(edit: Callable[[Review], Review]) -> None:
    change(lambda space: space.reviewing(edit(review())))


def decide(**settings: Any) -> None:
    change(lambda space: space.deciding(**settings))


def display(**choices: Any) -> None:
    revise(lambda review: review.with_display(**choices))


def restyle(**choices: Any) -> None:
    """Change how pictures look, which needs no pair of runs."""
    old = workspace().choices
    take(workspace().with_choices(replace(old, display=replace(old.display, **choices))))


def bound(
    widget: Callable[..., Any],
    label: str,
    *arguments: Any,
    key: str,
    value: Any,
    apply: Callable[[Any], object],
    **options: Any,
) -> None:
    """Show a value in a widget, and pass the user's change of it to `apply`."""
    st.session_state[key] = value
    widget(label, *arguments, key=key, on_change=lambda: apply(st.session_state[key]), **options)


def lasting(
    widget: Callable[..., Any],
    label: str,
    options: Collection[Value],
    *,
    key: str,
    usual: Value,
    **more: Any,
) -> Value:
    """A choice of what to look at, which outlasts a change of page while it is an option."""
    name = f"last {key}"
    last = st.session_state.get(name, usual)
    value = last if last in options else usual
    remember = partial(st.session_state.__setitem__, name)
    bound(widget, label, options, key=key, value=value, apply=remember, **more)
    return value


def fresh_key(key: str) -> str:
    """A widget's key until `renew` is called, which empties the widget."""
    return f"{key}-{st.session_state.get(f'renewals of {key}', 0)}"


def renew(key: str) -> None:
    st.session_state[f"renewals of {key}"] = st.session_state.get(f"renewals of {key}", 0) + 1


def remembered(name: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """The last result of this name, while its inputs stay equal. One is kept for each visitor."""
    kept = st.session_state.get(f"remembered {name}")
    if kept is None or kept[0] != inputs:
        kept = st.session_state[f"remembered {name}"] = (inputs, compute())
    return kept[1]
