"""Bring files of ratings into a review."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from evalstats.agreement.choices import Choices
from evalstats.agreement.from_runs import attempts, with_runs
from evalstats.agreement.labelling_form import JUDGE, is_form, read_forms
from evalstats.ratings import Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.review.review import Review


def with_ratings(
    review: Review, sources: Sequence[Source], columns: Mapping[str, str] | None = None
) -> Review:
    """Read filled-in labelling forms, or any other tables of ratings."""
    if all(is_form(source.decompressed()) for source in sources):
        return rated(review, read_forms(sources, *review.judged_runs, review.metric_to_check))
    ratings = read_ratings(*sources, columns=columns)
    # Item ids alone prove nothing: any two evals may both have an item 7.
    if (
        ratings.runs
        and not review.fault
        and set(ratings.runs) & {run.name for run in review.judged_runs}
    ):
        ratings = with_runs(ratings, review.judged_runs)
        if set(ratings.raters) <= set(ratings.people):
            ratings = _with_judge(ratings, review)
    return rated(review, ratings)


def _with_judge(ratings: Ratings, review: Review) -> Ratings:
    """People's labels alone are meant to be set beside the scores that the runs hold."""
    lines = pd.concat(attempts(run, [review.metric_to_check]) for run in review.judged_runs)
    scores = (
        lines.drop_duplicates(["task", "item", "run"])
        .set_index(["task", "item", "run"])["score"]
        .to_dict()
    )
    cells = tuple(scores.get((key.task, key.item, key.run), "") for key in ratings.keys)
    if JUDGE in ratings.cells or not any(cells):
        return ratings
    return replace(
        ratings, columns=(*ratings.columns, (JUDGE, cells)), raters=(JUDGE, *ratings.raters)
    )


def rated(review: Review, ratings: Ratings | None) -> Review:
    """A review with these ratings, and no choices about the last ones."""
    return review.updated(ratings=ratings, rater_choices=Choices())
