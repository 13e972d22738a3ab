"""The exhibits of a review, in the order that a reader needs them, by their pictures' names."""

from collections.abc import Mapping

from evalstats.agreement.reliability import Agreement
from evalstats.errors import InputError
from evalstats.report.charts.table import Table
from evalstats.report.exhibits import framing
from evalstats.report.exhibits.agreement import (
    correction_exhibit,
    fields_exhibit,
    pairs_exhibit,
    trust_exhibit,
)
from evalstats.report.exhibits.classes import classes_exhibit, confusion_exhibit
from evalstats.report.exhibits.contamination import leak_exhibit, scan_exhibit
from evalstats.report.exhibits.details import details_exhibit, regrading_exhibit, resources_exhibit
from evalstats.report.exhibits.forest import changes_exhibit, preferences_exhibit, scores_exhibit
from evalstats.report.exhibits.suite import drivers_exhibit, intervals_exhibit, rerun_exhibit
from evalstats.review import Review


def review_exhibits(review: Review, *, texts: bool = True) -> dict[str, Table]:
    """Return the tables and forest plots that a review has data for, by name."""
    judged = review.is_side_by_side
    context = framing.subtitle(review)
    return _without_none(
        {
            "changes": preferences_exhibit(review) if judged else changes_exhibit(review),
            "scores": None if judged else scores_exhibit(review),
            "table": details_exhibit(review),
            "regrading": regrading_exhibit(review),
            "classes": classes_exhibit(review),
            "confusion": confusion_exhibit(review),
            "resources": resources_exhibit(review),
            "contamination": (
                scan_exhibit(review.scan, texts=texts, context=context) if review.scan else None
            ),
            "leaks": leak_exhibit(review),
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
    return _without_none(
        {
            "suite": intervals_exhibit(review, suite),
            "suite-tasks": drivers_exhibit(review, suite) if len(suite.parts) > 1 else None,
            "suite-rerun": rerun_exhibit(review, suite),
        }
    )


def agreement_exhibits(agreement: Agreement) -> dict[str, Table]:
    """Return the forest plots of raters' agreement, by name."""
    return _without_none(
        {
            "judges": trust_exhibit(agreement),
            "agreement": pairs_exhibit(agreement),
            "agreement-fields": fields_exhibit(agreement),
        }
    )


def judge_exhibits(review: Review) -> dict[str, Table]:
    """Return a review's exhibits on its judge. Unusable ratings give a table of the reason."""
    exhibits: dict[str, Table] = {}
    try:
        exhibits |= agreement_exhibits(review.agreement) if review.agreement else {}
    except InputError as error:
        exhibits["agreement"] = Table("Agreement could not be measured", str(error), [], [])
    try:
        if review.judge_check:
            exhibits["correction"] = correction_exhibit(review, review.judge_check)
    except InputError as error:
        exhibits["correction"] = Table("The judge could not be corrected", str(error), [], [])
    return exhibits


def _without_none(exhibits: Mapping[str, Table | None]) -> dict[str, Table]:
    return {name: exhibit for name, exhibit in exhibits.items() if exhibit}
