"""The review's address, whether it is kept, and moving from one kept review to another."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.ui import opening, show, state, storage
from evalstats.workspace.release_log import next_review
from evalstats.workspace.sample import as_sample
from evalstats.workspace.session import StoreSession
from evalstats.workspace.workspace import Workspace

_PARAMETER = "review"
_NEW = "new"
"""The address of a review in which nothing has been done yet."""
BY_HAND = "Export → Save the review"


def sync_with_store() -> None:
    """Open what a new visitor's address names, or take up what another tab has changed."""
    if session := state.store_session():
        if session.failure:
            session.save(state.workspace(), by_user=False)
        with suppress(InputError):  # This tab's own version is still good.
            if newer := session.open_if_changed():
                state.open_workspace(newer)
    elif (store := storage.store()) and (browser := storage.browser()):
        session = StoreSession(store, browser)
        session.recover()
        address = st.query_params.get(_PARAMETER) or _before_restart(session)
        st.session_state["store session"] = session
        if address != _NEW:
            open_review(address)


def messages() -> tuple[str, str]:
    """Put the review's address in the browser's bar, and give any problem and any notice."""
    if (session := state.store_session()) is None:
        return "", ""
    address = session.address or (_NEW if _PARAMETER in st.query_params else None)
    if address and st.query_params.get(_PARAMETER) != address:
        st.query_params[_PARAMETER] = address
    problem = session.failure and (
        f"Your latest changes are not kept yet, so do not reload. {session.failure} What was kept"
        f" before is safe, and {BY_HAND} downloads everything."
    )
    return problem, session.notice


def status() -> None:
    """Say whether the present review is kept."""
    if (session := state.store_session()) is None:
        show.say(f"Reloading forgets this review. {BY_HAND} keeps it.", kind="quiet")
        return
    place = "the server" if storage.is_remote_visit() else "this computer"
    if not session.failure:
        subject = "This review is" if session.address else "Your work will be"
        show.say(f"{subject} kept on {place}.", kind="quiet")


def _before_restart(session: StoreSession) -> str:
    """The review that was under way when the app last stopped, unless it was started on others."""
    entries = [] if opening.is_named() else session.store.recent(session.browser)
    return entries[0].address if entries and entries[0].changed < storage.STARTED else _NEW


def open_review(address: str) -> bool:
    """Move to a kept review. Returns whether it could be opened."""
    session = _session()
    return address == session.address or _attempt(
        lambda: state.open_workspace(as_sample(session.open(address), opening.sample))
    )


def start_another(space: Workspace | None = None) -> None:
    """Leave the present review as it is kept, for this workspace or else the opening one."""
    session = _session()
    st.session_state["store session"] = StoreSession(session.store, session.browser)
    state.open_workspace(space or opening.first_workspace())
    if space:
        state.set_workspace(space, by_user=True)


def start_next(address: str | None = None) -> None:
    """Make a kept review's candidate, or the present one's, the baseline of a new review."""
    session = state.store_session()
    if address and not open_review(address):
        return
    if session is None or session.failure:  # Undo is then the only way back.
        state.try_step(next_review)
    else:
        _attempt(lambda: start_another(next_review(state.workspace().without_notices())))


def rename(address: str, name: str) -> None:
    """Give a kept review the user's own name."""
    _attempt(partial(_session().store.rename, address, _session().browser, name))


def forget(address: str) -> None:
    """Delete a kept review, and leave it if it is the present one."""
    session = _session()
    is_gone = _attempt(partial(session.store.forget, address, session.browser))
    if is_gone and address == session.address:
        start_another()


def _session() -> StoreSession:
    session = state.store_session()
    assert session is not None
    return session


def _attempt(action: Callable[[], object]) -> bool:
    try:
        action()
    except InputError as error:
        st.session_state.problem = str(error)
        return False
    return True
