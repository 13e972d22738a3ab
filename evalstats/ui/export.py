"""The downloads of a result, by who they are for."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalstats.report.document import Report
from evalstats.report.reports import ReviewReport
from evalstats.report.writers.files import MEDIA, describe_explorer, export
from evalstats.ui import show, state
from evalstats.workspace.saved import SUFFIX, save_review


def downloads(report: Report, name: str) -> None:
    """Offer a report's files, by who they are for."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Who is it for?**", width="stretch")
        without_texts = st.checkbox(
            "Leave out prompts, outputs and other texts",
            key="export without texts",
            help="For a wider audience. Numbers, names and your decision stay.",
            persist_state="session",
        )
    if without_texts:
        report, name = replace(report, texts=False), f"{name}-no-texts"
    offer = partial(_offer, report, name)
    with _audience("A meeting", "The answer, the chart and the risks, on one page."):
        brief = export(report, "brief")
        show.download("One-page brief", lambda: brief, f"{name}-brief.html", "text/html")
        show.offer_copy(brief.decode(), "Copy it for a document or an e-mail")
    if isinstance(report, ReviewReport) and report.review.has_items and report.texts:
        with _audience("A colleague without the app", "Every example to search, in one file."):
            _offer_explorer(report, name)
    if checklist := (summary := report.summary("short")).checklist:
        with _audience(
            "A document of your own", "The checklist. Other charts have these buttons beneath."
        ):
            show.offer_picture(replace(checklist, title=summary.headline), "checklist")
    with _audience("A presentation", "Charts and tables that can be edited there."):
        offer("Slides (PowerPoint)", "pptx")
    with _audience("Someone who checks the work", "The brief, then every table and method."):
        offer("Report (HTML, prints to PDF)", "html")
        offer("Table (CSV)", "csv")
    with _audience("Your own team", "To put beside the code, or to carry on in the app."):
        offer("Markdown for a pull request", "markdown")
        if report.texts:
            save_button()


def _audience(who: str, what: str) -> DeltaGenerator:
    """Name an audience and what it gets, and return the place for its buttons."""
    label, buttons = st.columns([2, 3], vertical_alignment="center")
    label.markdown(f"**{who}**  \n:small[{what}]")
    return buttons.container(horizontal=True, vertical_alignment="center")


def _offer(report: Report, name: str, label: str, medium: str) -> None:
    file = MEDIA[medium]
    show.download(label, partial(export, report, medium), name + file.suffix, file.media_type)


def _offer_explorer(report: ReviewReport, name: str) -> None:
    """Make the file on request, to say what it holds and how large it is before it is sent."""
    made: list[tuple[bytes, str]] = state.memoize("explorer", report.review, list)
    place = st.empty()
    if not made and place.button("Prepare the explorer"):
        content = export(report, "explorer")
        made.append((content, describe_explorer(report, content)))
    for content, description in made:
        with place.container():
            show.say(description, kind="quiet")
            make = partial(bytes, content)
            show.download("Download the explorer", make, f"{name}-explorer.html", "text/html")


def save_button() -> None:
    """Offer the workspace as a saved review."""
    show.download(
        "Save the review",
        partial(save_review, state.workspace()),
        f"review{SUFFIX}",
        "application/octet-stream",
        help="All loaded runs in full, with every choice. Drop it on the sidebar to reopen it.",
    )
