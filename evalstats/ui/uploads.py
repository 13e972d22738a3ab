"""Drop zones that hand over their files and empty themselves, ready for the next drop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from evalstats.literal import markdown, one_line
from evalstats.ui import show, state

Files = list[tuple[str, bytes]]

_MOST_LISTED = 5


def drop_zone(
    label: str,
    key: str,
    receive: Callable[[Files], object],
    *,
    folders: bool = False,
    help: str | None = None,
) -> None:
    """Show a file uploader. `receive` gets each file's name and content, and the page reruns.

    Any zone takes a dropped folder. With `folders`, it also has a button that picks one.
    """
    with st.container(key=f"zone-{key}", gap=None):
        files = st.file_uploader(
            label, accept_multiple_files=True, key=state.clearable_key(key), help=help
        )
        if folders:  # page.js answers the click.
            st.html('<button class="es-folder">Choose a folder</button>')
    if not files:
        return
    try:
        receive([(file.name, file.getvalue()) for file in files])
    except Exception:
        state.clear_widget(key)  # Or the same files would break every page from now on.
        raise
    state.clear_widget(key)
    # Streamlit would otherwise keep every upload until the visitor left.
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    st.rerun()


def file_list(key: str, names: Sequence[str], remove: Callable[[Sequence[int]], None]) -> None:
    """List the files that a zone has taken, each with a way to remove it by its position."""
    if len(names) > _MOST_LISTED:
        labels = show.unique_labels(range(len(names)), names)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            state.bind(
                st.selectbox,
                f"✓ {len(names):,} files",
                labels,
                key=f"remove {key}",
                value=None,
                apply=lambda number: remove([number]),
                format_func=labels.__getitem__,
                placeholder="Choose one to remove",
            )
            st.button("Remove all", key=f"remove all {key}", on_click=remove, args=[[*labels]])
        return
    for number, name in enumerate(names):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"✓ {one_line(name)}")
            st.button("Remove", key=f"remove {key} {number}", on_click=remove, args=[[number]])


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Give a function that shows the share done and a text, until the block ends."""
    holder = st.empty()

    def report(share: float, text: str) -> None:
        if get_script_run_ctx(suppress_warning=True):  # Arrow also reads on threads of its own.
            holder.progress(min(1.0, share), markdown(text))

    try:
        yield report
    finally:
        holder.empty()
