"""What the broken examples share, under the names that a review gives its rows."""

from collections.abc import Iterable

from evalstats.analysis.patterns import Explanation
from evalstats.review import Review

_MOST_LINES = 2
"""Under a verdict. The Examples page and the reports have the rest."""


def of_regressions(review: Review, most: int) -> list[Explanation]:
    """The worst regressions' explanations. Without outputs, finding nothing is no news."""
    return [own for own in review.explainer.of_regressions(most) if own.patterns or own.has_outputs]


def regression_lines(review: Review, *, texts: bool = True) -> list[str]:
    """For the worst regressions, the pattern that explains most, or that there is none."""
    found = explained(review, of_regressions(review, _MOST_LINES), texts=texts)
    return [f"{heading}: {sentences[0]}" for heading, sentences in found.items()]


def explained(
    review: Review, explanations: Iterable[Explanation], *, texts: bool = True
) -> dict[str, list[str]]:
    """All the sentences of each explanation, by its heading."""
    return {heading(review, found): found.sentences(texts=texts) for found in explanations}


def heading(review: Review, found: Explanation) -> str:
    rows = review.comparison.rows
    if found.task is not None:
        place = review.row_names[found.task, found.metric]
        return f"What broke in {place}" if len(rows) > 1 else "What broke"
    titles = {row.metric: row.metric_title for row in rows}
    metric = f" ({titles[found.metric]})" if len(titles) > 1 else ""
    return f"What broke across the {'slices' if review.settings.by else 'tasks'}{metric}"
