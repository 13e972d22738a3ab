"""The exhibits of a review, in the order that a reader needs them, by their pictures' names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from evalstats.errors import InputError
from evalstats.report import exhibits
from evalstats.report.charts.table import Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.classes import classes_exhibit, confusion_exhibit
from evalstats.report.exhibits.details import details_exhibit, regrading_exhibit, resources_exhibit
from evalstats.report.exhibits.forest import changes_exhibit, preferences_exhibit, scores_exhibit
from evalstats.review import Review

if TYPE_CHECKING:
    from evalstats.agreement.reliability import Agreement
    from evalstats.contamination import Scan


def review_exhibits(review: Review, *, texts: bool = True, scores: bool = True) -> dict[str, Table]:
    """Return the tables and forest plots that a review has data for, by name.

    The plot of each run's `scores` takes two bootstraps a row.
    """
    judged = review.is_side_by_side
    return _without_none(
        {
            "changes": preferences_exhibit(review) if judged else changes_exhibit(review),
            "scores": scores_exhibit(review) if scores and not judged else None,
            "table": details_exhibit(review),
            "regrading": regrading_exhibit(review),
            "classes": classes_exhibit(review),
            "confusion": confusion_exhibit(review),
            "resources": resources_exhibit(review),
            **(_scan_exhibits(review, review.scan, texts) if review.scan else {}),
        }
    )


def main_picture(review: Review) -> Table:
    """Return a review's main forest plot, with the columns and footnote that the user chose."""
    display = review.display
    if review.is_side_by_side:
        return preferences_exhibit(review).without_parts(*display.hidden_columns)
    return changes_exhibit(review, method=display.method).without_parts(*display.hidden_columns)


def suite_exhibits(review: Review) -> dict[str, Table]:
    """Return the suite score's exhibits by name, or none if a review has no such score."""
    review = review.with_settings(by=None).with_display(hidden=())
    if (suite := review.decision.suite) is None:
        return {}
    has_parts = len(suite.parts) > 1
    return _without_none(
        {
            "suite": exhibits.suite.intervals_exhibit(review, suite),
            "suite-tasks": exhibits.suite.drivers_exhibit(review, suite) if has_parts else None,
            "suite-rerun": exhibits.suite.rerun_exhibit(review, suite),
        }
    )


def agreement_exhibits(agreement: Agreement) -> dict[str, Table]:
    """Return the forest plots of raters' agreement, by name."""
    return _without_none(
        {
            "judges": exhibits.agreement.trust_exhibit(agreement),
            "agreement": exhibits.agreement.pairs_exhibit(agreement),
            "agreement-fields": exhibits.agreement.fields_exhibit(agreement),
        }
    )


def judge_exhibits(review: Review) -> dict[str, Table]:
    """Return a review's exhibits on its judge. Unusable ratings give a table of the reason."""
    tables: dict[str, Table] = {}
    try:
        tables |= agreement_exhibits(review.agreement) if review.agreement else {}
    except InputError as error:
        tables["agreement"] = Table("Agreement could not be measured", str(error), [], [])
    try:
        if review.judge_check:
            tables["correction"] = exhibits.agreement.correction_exhibit(review, review.judge_check)
    except InputError as error:
        tables["correction"] = Table("The judge could not be corrected", str(error), [], [])
    return tables


def _scan_exhibits(review: Review, scan: Scan, texts: bool) -> dict[str, Table | None]:
    context = framing.subtitle(review)
    return {
        "contamination": exhibits.contamination.scan_exhibit(scan, texts=texts, context=context),
        "leaks": exhibits.contamination.leak_exhibit(review),
    }


def _without_none(tables: Mapping[str, Table | None]) -> dict[str, Table]:
    return {name: exhibit for name, exhibit in tables.items() if exhibit}
