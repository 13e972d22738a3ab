"""Whether a reopened review still says what it said when it was saved."""

import math

from evalstats.analysis.findings import Row
from evalstats.model.notes import listed
from evalstats.review import Review
from evalstats.workspace.saved.records import SavedReview, SavedRowVerdict


def change_of_answer(saved: SavedReview, review: Review | None) -> str:
    """A notice, or "". Wording and the last digits may change, and are no change of answer."""
    if (then := saved.answer) is None:
        return ""
    old = {(row.task, row.metric): row for row in then.rows}
    new = {(row.task, row.metric): row for row in review.decision.rows} if review else {}
    changed = [
        f"{task} ({metric})"
        for task, metric in sorted({*old, *new})
        if not _agree(old.get((task, metric)), new.get((task, metric)))
    ]
    if review and review.decision.verdict == then.verdict and not changed:
        return ""
    where = f" on {listed(changed)}" if changed else ""
    return (
        f"Today’s answer differs{where}. When this review was saved, evalstats {saved.made_by}"
        f" said: “{then.headline}”."
    )


def _agree(old: SavedRowVerdict | None, new: Row | None) -> bool:
    if old is None or new is None:
        return False
    is_close = math.isclose(old.difference or 0, new.difference or 0, abs_tol=1e-12)
    return is_close and old.verdict == new.verdict
