"""One visitor's workspace, and widgets that edit it.

The workspace is the only copy of every choice. A widget is given its value on each run, so it
survives a change of page, follows a reopened review, and springs back from a refused change.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from evalstats.errors import InputError
from evalstats.review import Review
from evalstats.ui import opening
from evalstats.workspace.session import StoreSession, UndoStack, push_step
from evalstats.workspace.workspace import Workspace

Value = TypeVar("Value")
Step = Callable[[Workspace], Workspace]


def workspace() -> Workspace:
    """This visitor's workspace, at first the one that the app opens on."""
    if "workspace" not in st.session_state:
        st.session_state.workspace = opening.first_workspace()
    return st.session_state.workspace


def review() -> Review:
    """The workspace's review, for the controls that are only drawn once two runs are chosen."""
    current = workspace().review
    assert current is not None
    return current


def store_session() -> StoreSession | None:
    """What keeps this visitor's work on disk, if anything does."""
    return st.session_state.get("store session")


def set_workspace(space: Workspace, *, by_user: bool = False) -> None:
    """Hold a workspace with no way back, such as the result of work that was not asked for."""
    session = store_session()
    st.session_state.workspace = space
    if session and by_user:
        session.notice = ""
    if session and (by_user or session.address):
        session.save(space, by_user=by_user)


def open_workspace(space: Workspace) -> None:
    """Move to another review, out of which Undo does not lead."""
    st.session_state.update(workspace=space, history=())
    forget_pending()


def take_step(step: Step) -> None:
    """Take a step, and keep the way back if it changed anything. Bad input raises."""
    before = workspace()
    after = step(before.without_notices())
    st.session_state.history = push_step(undo_stack(), before, after)
    forget_pending()
    set_workspace(after, by_user=after.differs_from(before))


def try_step(step: Step) -> None:
    """Take a step. If its input is bad, keep the workspace and say why."""
    try:
        take_step(step)
    except InputError as error:
        st.session_state.problem = str(error)


def undo_stack() -> UndoStack:
    """The workspaces that Undo leads back to."""
    return st.session_state.get("history", ())


def undo() -> None:
    """Go back to the workspace before the last step."""
    if undo_stack():  # A double click may arrive before the button is disabled.
        *earlier, last = undo_stack()
        st.session_state.history = tuple(earlier)
        forget_pending()
        set_workspace(last.without_notices().with_notice("The last step was undone."), by_user=True)


def forget_pending() -> None:
    """Dropped files wait for another role, or for help to read them, until the next step."""
    for name in ("drop", "attempt", "unclear ratings"):
        st.session_state.pop(name, None)


def set_choices(**changes: Any) -> None:
    """Change fields of `Choices`, as one step."""
    try_step(lambda space: space.with_choices(**changes))


def set_settings(**changes: Any) -> None:
    """Change fields of `Settings`, as one step."""
    try_step(lambda space: space.with_settings(**changes))


def set_display(**changes: Any) -> None:
    """Change fields of `Display`, as one step."""
    try_step(lambda space: space.with_display(**changes))


def bind(
    widget: Callable[..., Any],
    label: str,
    *arguments: Any,
    key: str,
    value: Any,
    apply: Callable[[Any], object],
    **options: Any,
) -> None:
    """Show a value in a widget, and pass the user's change of it to `apply`."""
    # A multiselect answers with a list, which Streamlit would take for a change of a tuple.
    is_several = widget == st.multiselect
    st.session_state[key] = [*value] if is_several else value
    widget(label, *arguments, key=key, on_change=lambda: apply(st.session_state[key]), **options)


def view_choice(
    widget: Callable[..., Any],
    label: str,
    options: Collection[Value],
    *,
    key: str,
    usual: Value,
    **more: Any,
) -> Value:
    """Show a choice of what to look at. It is no step, and outlasts a change of page."""
    name = f"last {key}"
    last = st.session_state.get(name, usual)
    value = last if last in options else usual
    remember = partial(st.session_state.__setitem__, name)
    bind(widget, label, options, key=key, value=value, apply=remember, **more)
    return value


def clearable_key(key: str) -> str:
    """A widget's key until `clear_widget` is called, which empties the widget."""
    return f"{key}-{st.session_state.get(f'renewals of {key}', 0)}"


def clear_widget(key: str) -> None:
    """Empty the widget whose key comes from `clearable_key`."""
    st.session_state[f"renewals of {key}"] = st.session_state.get(f"renewals of {key}", 0) + 1


def memoize(name: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """The last result of this name, while its inputs stay equal. One is kept for each visitor."""
    kept = st.session_state.get(f"remembered {name}")
    if kept is None or kept[0] != inputs:
        kept = st.session_state[f"remembered {name}"] = (inputs, compute())
    return kept[1]
