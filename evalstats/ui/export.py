"""The panels above a result's charts, and the downloads that the Export one holds."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalstats.report.document import Report
from evalstats.report.reports import ReviewReport
from evalstats.report.writers.files import MEDIA, export
from evalstats.ui import show, state
from evalstats.ui.chart_edits import chart_options
from evalstats.workspace.saved import SUFFIX, save_review

_DOWNLOADS = {
    "pptx": ("Slides (PowerPoint)", "The bars and the table can be edited there."),
    "markdown": ("Markdown for a pull request", None),
    "csv": ("Table (CSV)", None),
}


def panel_buttons(*only: str) -> None:
    """Show buttons that open a panel in the page: a pop-up would hide the chart."""
    for name in only or ("Edit the charts", "Export"):
        is_open = st.session_state.get("panel") == name
        st.button(
            name,
            type="primary" if name == "Export" else "secondary",
            icon=":material/expand_less:" if is_open else ":material/expand_more:",
            icon_position="right",
            key=name,
            on_click=partial(st.session_state.update, panel=None if is_open else name),
        )


def panel() -> None:
    """Show the review's open panel, if there is one."""
    place = st.container()  # Always there, so that what follows keeps its place.
    if name := st.session_state.get("panel"):
        with place, st.container(border=True):
            if name == "Export":
                downloads(ReviewReport.of(state.review()), "review")
            else:
                chart_options(state.review())


def downloads(report: Report, name: str, *, quotes: bool = True) -> None:
    """Offer a report's files. One that `quotes` prompts or outputs is also offered without them."""

    def offer(label: str, content: Report, stem: str, medium: str, hint: str | None) -> None:
        file = MEDIA[medium]
        make = partial(export, content, medium)
        show.download(label, make, stem + file.suffix, file.media_type, help=hint)

    with st.container(horizontal=True):
        offer("Report (HTML, prints to PDF)", report, name, "html", None)
        if quotes:
            label, bare = "Report without prompts or outputs", replace(report, texts=False)
            offer(label, bare, f"{name}-no-texts", "html", "For a wider audience.")
        for medium, (label, hint) in _DOWNLOADS.items():
            offer(label, report, name, medium, hint)
        save_button()


def save_button() -> None:
    """Offer the workspace as a saved review."""
    show.download(
        "Save the review",
        partial(save_review, state.workspace()),
        f"review{SUFFIX}",
        "application/octet-stream",
        help="All loaded runs in full, with every choice. Drop it on the sidebar to reopen it.",
    )
