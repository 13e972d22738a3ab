"""Bring files of ratings together, and set them beside a review's runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import pandas as pd

from evalstats.agreement.from_runs import attempts, with_runs
from evalstats.agreement.labelling_form import JUDGE, is_form, read_forms
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.ratings import Key, Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.review.judge_check import rated_runs
from evalstats.review.review import Review


@dataclass(frozen=True, eq=False)
class RatingFile:
    """A table of ratings or a filled-in labelling form."""

    source: Source
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a role and its header, where the guess is wrong."""


RatingInput = RatingFile | Ratings
"""Ratings from a saved review, or from the runs' own scores, have no file to read again."""


def name_of(part: RatingInput) -> str:
    """What a list of the loaded ratings calls these."""
    if isinstance(part, RatingFile):
        return part.source.name
    return listed([file.name for file in part.files]) or "The runs’ own scores"


def read_together(inputs: Sequence[RatingInput], review: Review | None) -> Ratings | None:
    """All the ratings, joined by item."""
    review = review if review and not review.fault else None
    parts = [part for part in inputs if isinstance(part, Ratings)]
    forms, tables = [], defaultdict(list)
    for file in (part for part in inputs if isinstance(part, RatingFile)):
        if is_form(file.source.decompressed()):
            forms.append(file.source)
        else:
            tables[file.columns].append(file.source)
    if forms and review is None:
        raise InputError(
            f"{forms[0].name} is a labelling form. Load the runs that it was made from."
        )
    if forms and review:
        parts.append(read_forms(forms, *rated_runs(review.decision), review.metric_to_check))
    for columns, sources in tables.items():
        ratings = read_ratings(*sources, columns=dict(columns))
        if review and _are_of(ratings, review):
            ratings = with_runs(ratings, rated_runs(review.decision))
        parts.append(ratings)
    if not parts:
        return None
    ratings = reduce(_join, parts)
    if review and _are_of(ratings, review) and set(ratings.raters) <= set(ratings.people):
        return _with_judge(ratings, review)
    return ratings


def _are_of(ratings: Ratings, review: Review) -> bool:
    """Whether ratings name one of the review's runs. Any two evals may both have an item 7."""
    return not set(ratings.runs).isdisjoint(run.name for run in rated_runs(review.decision))


def _join(first: Ratings, second: Ratings) -> Ratings:
    """Both on common lines. A column that they fill in differently is kept under two names."""
    if set(first.keys).isdisjoint(second.keys):
        raise InputError(
            f"{name_of(second)} rates none of the items in {name_of(first)}. Give both the same"
            " item, task and run columns, or remove the ratings that are loaded."
        )
    columns = {name: _filled_cells(first, name) for name in first.cells}
    names = {}
    for name in second.cells:
        old, new = columns.get(name, {}), _filled_cells(second, name)
        same_rater = name == JUDGE or name not in second.raters or old.keys().isdisjoint(new)
        agree = all(old.get(key, cell) == cell for key, cell in new.items())
        names[name] = name if same_rater and agree else f"{name_of(second)}: {name}"
        columns[names[name]] = columns.get(names[name], {}) | new
    keys = tuple(dict.fromkeys((*first.keys, *second.keys)))

    def both(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*ours, *(names[name] for name in theirs)]))

    return Ratings(
        keys=keys,
        columns=tuple(
            (name, tuple(cells.get(key, "") for key in keys)) for name, cells in columns.items()
        ),
        raters=both(first.raters, second.raters),
        people=both(first.people, second.people),
        unsure_raters=both(first.unsure_raters, second.unsure_raters),
        unsure_people=both(first.unsure_people, second.unsure_people),
        notes=(*first.notes, *second.notes),
        files=(*first.files, *second.files),
    )


def _filled_cells(ratings: Ratings, name: str) -> dict[Key, str]:
    """A column's cells that are not blank, by their line's key."""
    return {key: cell for key, cell in zip(ratings.keys, ratings.cells[name], strict=True) if cell}


def _with_judge(ratings: Ratings, review: Review) -> Ratings:
    """People's labels alone are meant to be set beside the scores that the runs hold."""
    lines = pd.concat(
        attempts(run, [review.metric_to_check]) for run in rated_runs(review.decision)
    )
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
