"""The review's address, whether it is kept, and the list of this browser's reviews."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

import streamlit as st

from evalstats.errors import InputError
from evalstats.ui import opening, show, state, storage
from evalstats.workspace.sample import as_sample
from evalstats.workspace.session import StoreSession
from evalstats.workspace.store import Entry

_PARAMETER = "review"
_NEW = "new"
"""The address of a review in which nothing has been done yet."""
_BY_HAND = "Export → Save the review"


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
        _open(session, address)
        st.session_state["store session"] = session


def messages() -> tuple[str, str]:
    """Put the review's address in the browser's bar, and give any problem and any notice."""
    if (session := state.store_session()) is None:
        return "", ""
    address = session.address or (_NEW if _PARAMETER in st.query_params else None)
    if address and st.query_params.get(_PARAMETER) != address:
        st.query_params[_PARAMETER] = address
    problem = session.failure and (
        f"Your latest changes are not kept yet, so do not reload. {session.failure} What was kept"
        f" before is safe, and {_BY_HAND} downloads everything."
    )
    return problem, session.notice


def panel() -> None:
    """List this browser's reviews, and say whether the present one is kept."""
    if (session := state.store_session()) is None:
        show.say(f"Reloading forgets this review. {_BY_HAND} keeps it.", kind="quiet")
        return
    entries = {entry.address: entry for entry in session.store.recent(session.browser)}
    if entries:
        with st.expander("Recent reviews", key="recent reviews"):
            _edit(session, entries)
    place = "the server" if storage.is_remote_visit() else "this computer"
    if not session.failure:
        subject = "This review is" if session.address else "Your work will be"
        show.say(f"{subject} kept on {place}.", kind="quiet")


def _before_restart(session: StoreSession) -> str:
    """The review that was under way when the app last stopped, unless it was started on others."""
    entries = [] if opening.is_named() else session.store.recent(session.browser)
    return entries[0].address if entries and entries[0].changed < storage.STARTED else _NEW


def _open(session: StoreSession, address: str) -> None:
    if address != _NEW:
        _attempt(lambda: state.open_workspace(as_sample(session.open(address), opening.sample)))


def _start_another(session: StoreSession) -> None:
    st.session_state["store session"] = StoreSession(session.store, session.browser)
    state.open_workspace(opening.first_workspace())


def _forget(session: StoreSession, address: str) -> None:
    session.store.forget(address, session.browser)
    if address == session.address:
        _start_another(session)


def _attempt(action: Callable[[], object]) -> None:
    try:
        action()
    except InputError as error:
        st.session_state.problem = str(error)


def _edit(session: StoreSession, entries: dict[str, Entry]) -> None:
    labels = show.unique_labels(entries, [entry.label for entry in entries.values()])
    address = state.view_choice(
        st.selectbox,
        "Review",
        labels,
        key=f"recent review from {session.address}",
        usual=session.address if session.address in entries else next(iter(entries)),
        format_func=labels.__getitem__,
        label_visibility="collapsed",
    )
    if header := entries[address].header:
        marked = " It has marks, a title or a decision." if header.annotated else ""
        changed = datetime.fromtimestamp(header.changed)
        show.say(f"Changed {changed.day} {changed:%b %Y, %H:%M}.{marked}", kind="quiet")
        rename = partial(session.store.rename, address, session.browser)
        state.bind(
            st.text_input,
            "Rename it",
            key=f"name of {address}",
            value=header.name,
            apply=lambda name: _attempt(partial(rename, name)),
            placeholder=header.title,
            max_chars=100,
        )
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Open", on_click=_open, args=[session, address], disabled=address == session.address
        )
        with st.popover("Forget", key=f"forget {address}"):
            show.say("This deletes it for good, with any marks and decision.")
            st.button("Delete it", on_click=_attempt, args=[partial(_forget, session, address)])
    st.button(
        "Start a new review",
        on_click=_start_another,
        args=[session],
        disabled=session.address is None,
        width="stretch",
    )
