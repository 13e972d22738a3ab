"""The controls for how charts look, and the downloads."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalstats.report.document import Report
from evalstats.report.reports import ReviewReport
from evalstats.report.text import narrative
from evalstats.report.writers.files import MEDIA, export
from evalstats.review import Display, Review
from evalstats.ui import names, show, state
from evalstats.ui.picture_options import option_widget, picture_options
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
                _chart_options(state.review())


def _chart_options(review: Review) -> None:
    first, second, third = st.columns(3)
    with first:
        option_widget(Display, "title", key="display title", placeholder=narrative.headline(review))
        option_widget(Display, "interval", key="display interval")
        option_widget(Display, "hidden_columns", key="display hidden_columns", placeholder="None")
    with second:
        names.run_name("Baseline’s name", review.baseline, key="display baseline")
        names.run_name("Candidate’s name", review.candidate, key="display candidate")
        with st.container(horizontal=True):
            names.task_names(review)
    with third:
        _rows(review)
    picture_options("display")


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
    show.download(
        "Save the review",
        partial(save_review, state.workspace()),
        f"review{SUFFIX}",
        "application/octet-stream",
        help="All loaded runs in full, with every choice. Drop it on the sidebar to reopen it.",
    )


def _rows(review: Review) -> None:
    rows, display = review.comparison.rows, review.display
    keys = [(row.task, row.metric) for row in rows]

    labels = show.unique_labels(range(len(rows)), [review.name_of(row) for row in rows])
    state.bound(
        st.multiselect,
        "Rows to hide",
        labels,
        key="hidden",
        value=[number for number, key in enumerate(keys) if key in display.hidden],
        apply=lambda numbers: state.restyle(hidden=tuple(keys[number] for number in numbers)),
        format_func=labels.__getitem__,
        placeholder="None",
        help="The chart says how many rows are hidden, and how many of those are worse.",
    )
    quiet = tuple(
        key
        for key, row in zip(keys, rows, strict=True)
        if row.verdict in ("unclear", "no_meaningful_change") and not row.blocks
    )
    with st.container(horizontal=True):
        st.button(
            "Only rows that moved",
            on_click=partial(state.restyle, hidden=quiet),
            disabled=not quiet,
        )
        st.button(
            "All rows", on_click=partial(state.restyle, hidden=()), disabled=not display.hidden
        )
