"""What surrounds every page, and the way from one page to another."""

from functools import partial
from itertools import permutations

import streamlit as st

from evalstats.analysis.column_table import runs_within
from evalstats.errors import InputError
from evalstats.literal import markdown
from evalstats.model.notes import counted
from evalstats.report.charts.sheet import SCREEN
from evalstats.report.writers import html
from evalstats.review import Review
from evalstats.ui import (
    card,
    columns,
    criteria,
    item_filters,
    keeping,
    loading,
    opening,
    show,
    sidebar,
    state,
    training,
)
from evalstats.workspace import studies
from evalstats.workspace.runs import choose_pair
from evalstats.workspace.sample import with_more_runs
from evalstats.workspace.workspace import SIDES, Workspace


def run(page: st.Page) -> None:
    """Draw a page, with the sidebar and the messages that every page has."""
    st.set_page_config(page_title=f"{page.title} · evalstats", page_icon="⚖️", layout="wide")
    st.html(f"<style>{html.STYLE}{show.asset('app.css')}</style>")
    keeping.sync_with_store()
    space = state.workspace()
    if (fuller := with_more_runs(space, opening.SAMPLE, page.url_path)) is not space:
        state.set_workspace(fuller)
    with st.sidebar:
        sidebar.sidebar()
        keeping.status()
    _open_many_runs(page)
    _open_chosen_pair(page)
    with st.container():  # One place, so that what follows keeps its own when a message goes.
        _messages()
    try:
        page.run()
    except InputError as error:
        show.say(str(error), kind="problem")


def _open_many_runs(page: st.Page) -> None:
    """Three runs or more open as a ranking or a history: when dropped, or on a first visit."""
    space = state.workspace()
    arriving = st.session_state.get("arriving", not page.url_path and not space.ready)
    st.session_state.arriving = False
    if arriving and (name := studies.opening_page(space)) and name != page.url_path:
        go(name)


def _open_chosen_pair(page: st.Page) -> None:
    """The pages of many runs have no use for a candidate, so choosing one leads to its review."""
    chosen = st.session_state.pop("chose_candidate", False) and state.workspace().ready
    if chosen and page.url_path in ("ranking", "history"):
        go("review")


def _messages() -> None:
    """What the last step replaced, or why it failed. The browser scrolls to any that is new."""
    failed_scan = training.scan_if_due()
    space, problem = state.workspace(), st.session_state.pop("problem", "")
    not_kept, about_keeping = keeping.messages()
    show.say(not_kept, problem, failed_scan, kind="problem")
    show.say(about_keeping, space.notice, space.reset, kind="notice")
    loading.last_upload()
    attempt = st.session_state.get("attempt")
    failures = (not_kept, problem, failed_scan, attempt and id(attempt))
    news = (
        *failures,
        st.session_state.get("drop") and id(st.session_state.drop),
        about_keeping,
        space.notices,
        space.dropped,
    )
    with st.sidebar:
        component = st.components.v2.component("evalstats_page", js=show.asset("page.js"))
        data = {"news": str(hash(news)) if any(news) else "", "usual": SCREEN.width}
        component(data=data, key="page", on_width_change=lambda: None)


def loaded_review() -> Review:
    """The review, once two runs are chosen. Until then, say what is missing and end the page."""
    space = state.workspace()
    if space.review is None:
        missing = " and the ".join(
            role for role, run in zip(SIDES, space.chosen, strict=True) if run is None
        )
        if len(space.runs) == 2 and not any(space.chosen):
            _ask_for_baseline(space)
        elif len(space.runs) > 1:
            st.header(f"Choose the {missing}")
            show.say(
                f"Your files hold {counted(len(space.runs), 'run')}. Choose in the sidebar which"
                " two to compare."
            )
            link("ranking", "Or rank them all")
        elif not space.runs:
            st.header(f"Add the {missing}")
            show.say("No run is loaded. Drop their results in the sidebar.")
        else:
            name, may_hold_both = (
                space.name_of(space.runs[0]),
                space.memo(runs_within, space.runs[0]),
            )
            st.header(
                "Does this file hold both runs?" if may_hold_both else f"Now add the {missing}"
            )
            show.say(f"{name} is loaded. If the {missing} is in another file, drop that too.")
            card.runs_side_by_side()
            link("data", "If this file holds both runs in another way, say how on the Data page")
        st.stop()
    return space.review


def _ask_for_baseline(space: Workspace) -> None:
    st.header("Which one do you have today?")
    show.say("That is the baseline. The other is the candidate, which you might ship.")
    with st.container(horizontal=True):
        for number, (baseline, candidate) in enumerate(permutations(space.runs)):
            step = partial(choose_pair, baseline=baseline, candidate=candidate)
            label = markdown(space.name_of(baseline))
            st.button(label, f"baseline {number}", on_click=state.try_step, args=[step])


def compared_review() -> Review:
    """The review, once its runs can be compared. Until then, say why not and end the page."""
    review = loaded_review()
    if review.fault:
        explain_fault(review)
        card.every_column(None)
        st.stop()
    return review


def explain_fault(review: Review) -> None:
    """Say why two runs cannot be compared, and offer the ways to put that right."""
    st.header("These runs cannot be compared yet")
    show.say(str(review.fault), kind="problem")
    if state.undo_stack():
        st.button("Undo the last step", on_click=state.undo)
    if review.policy.asks_for_more:
        criteria.editor()
    columns.name_matches(review)


def go(page: str) -> None:
    """Switch to the page of this name in `pages/`, which ends the present script."""
    st.switch_page(opening.ROOT / "pages" / f"{page}.py")


def link(page: str, label: str) -> None:
    """Show a link to the page of this name."""
    st.page_link(opening.ROOT / "pages" / f"{page}.py", label=f"{label} →")


def open_examples(position: int) -> None:
    """Go to the items of one of the comparison's rows."""
    row = state.review().comparison.rows[position]
    to_examples(focus=(row.task, row.metric), outcome=None)


def open_cell(position: int) -> None:
    """Go to the items in one cell of the confusion matrix."""
    confusion = state.review().decision.confusion
    assert confusion is not None
    to_examples(focus=None, cell=confusion.cells[position], outcome="all")


def open_item(task: str, metric: str, item: str) -> None:
    """Go to one item's address."""
    st.session_state.pop("address", None)
    address = {"task": task, "item": item, "metric": metric}
    st.switch_page(opening.ROOT / "pages" / "examples.py", query_params=address)


def to_examples(**filters: object) -> None:
    """Go to the Examples page, with only these filters in force."""
    item_filters.clear(**filters)
    go("examples")
