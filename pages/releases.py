"""What did we decide before, and what has it cost?"""

from functools import partial

import streamlit as st

from evalstats.report.exhibits import release_log
from evalstats.ui import decision, frame, keeping, show, state

st.header("Release log")
session = state.store_session()
if session is None:
    show.say(f"This app keeps no reviews for you, so it has no log. {keeping.BY_HAND} keeps one.")
    st.stop()
with st.spinner("Reading the kept reviews"):
    entries = session.store.log(session.browser)
if not entries:
    show.say("Each review that you make in this browser will be listed here, with its decision.")
    st.stop()

addresses = [entry.address for entry in entries]
present = session.address if session.address in addresses else addresses[0]
chosen = state.memoize("line of the log", present, lambda: [present])
position = addresses.index(chosen[0] if chosen[0] in addresses else present)
entry = entries[position]


def pick(line: int) -> None:
    chosen[0] = addresses[line]
    st.rerun()


with st.container(horizontal=True, vertical_alignment="center"):
    show.say(
        "The reviews made in this browser, newest first. Click one to choose it.", kind="quiet"
    )
    st.space("stretch")
    show.download("Download as a table", partial(release_log.log_csv, entries), "release-log.csv")
    if st.button("Start a new review", disabled=session.address is None):
        keeping.start_another()
        frame.go("review")
table = release_log.log_exhibit(entries).with_keys(range(len(entries)), position)
with st.container(height=380 if len(entries) > 10 else "content", border=False):
    show.table(table, "log", heading=False, on_pick=pick, most=len(entries))

with st.container(border=True):
    show.say(entry.label, kind="notice")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.button("Open", type="primary"):
            keeping.open_review(entry.address)
            st.session_state.arriving = not state.workspace().ready
            frame.go("review")
        if st.button(decision.NEXT):
            keeping.start_next(entry.address)
            frame.go("review")
        with st.popover("Forget", key=f"forget {entry.address}"):
            show.say("This deletes it for good, with any marks and decision.")
            st.button("Delete it", on_click=keeping.forget, args=[entry.address])
        st.space("stretch")
        if entry.header:
            state.bind(
                st.text_input,
                "Rename it",
                key=f"name of {entry.address}",
                value=entry.header.name,
                apply=partial(keeping.rename, entry.address),
                placeholder="Rename it",
                max_chars=100,
                label_visibility="collapsed",
                width=280,
            )
    show.say(*release_log.review_details(entry))
