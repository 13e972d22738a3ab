"""Work that is done ahead of a click, on the workspace that every visitor starts from."""

import gc
from importlib import import_module

from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.exhibits.columns import table_of
from evalstats.report.reports import ReviewReport
from evalstats.report.writers import html
from evalstats.ui import opening
from evalstats.workspace import studies
from evalstats.workspace.sample import with_more_runs
from evalstats.workspace.workspace import Workspace

_LATER_MODULES = ("item_list", "raters", "studies")


def first_page(space: Workspace) -> None:
    """Import the pages' frame, and prepare the Review page's results and templates."""
    import_module("evalstats.ui.frame")
    if review := space.compared:
        ReviewReport.of(review).summary("full")
        html.part("table", review_exhibits(review, scores=False)["changes"])


def other_pages(space: Workspace) -> None:
    """Import what the other pages need, and prepare their results if the runs are the sample."""
    for name in _LATER_MODULES:
        import_module(f"evalstats.ui.{name}")
    if not (space.synthetic and (review := space.compared)):
        return
    _ = review.facets, space.filter_values, review.computable, review.scoreboard, space.agreement
    review_exhibits(review)
    space.memo(table_of, review.comparison)
    for page, study in (
        ("questions", studies.audit),
        ("ranking", studies.ranking),
        ("history", studies.history),
    ):
        fuller = with_more_runs(space, opening.SAMPLE, page)
        study(fuller)
        space.memo.adopt(fuller.memo)
    gc.freeze()  # Streamlit collects garbage after every click, and all of this is here to stay.
