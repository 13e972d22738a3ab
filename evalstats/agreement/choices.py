"""The user's choices about ratings, and the labels that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from evalstats.agreement.label_guesses import SuspectLabel, guess_level, suspect_labels
from evalstats.agreement.label_matrix import LabelMatrix
from evalstats.errors import InputError
from evalstats.model.labels import Label, canonical, field_name, is_number, split_fields
from evalstats.model.notes import listed
from evalstats.model.ratings import Level, RaterChoices, Ratings
from evalstats.model.vocabulary.columns import plain
from evalstats.model.vocabulary.runs import TRUTH_HEADERS
from evalstats.readers.grids.numbers import parse_numbers
from evalstats.readers.ratings.layout import parse_cell
from evalstats.readers.unclear import suggestion


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledRatings:
    """Ratings under the user's choices, with a row for each field of each line."""

    raters: tuple[str, ...]
    """The table's columns. The truth is among them."""
    people: tuple[str, ...]
    truth: str | None
    level: Level
    table: LabelMatrix
    spelling: Mapping[Label, str]
    """Each label as it is most often written."""
    lines: tuple[int, ...]
    """Each row's line in the ratings."""
    fields: tuple[str, ...]
    dropped: int
    """How many ratings the choices left out."""
    suspects: Mapping[SuspectLabel, int]
    """The labels that may mean no rating, and how often each is given, commonest first."""

    def of(self, *raters: str) -> LabelMatrix:
        """These raters' columns."""
        return self.table.raters([self.raters.index(rater) for rater in raters])

    @property
    def trusted(self) -> tuple[str, ...]:
        """The raters that judges are measured against."""
        return (self.truth,) if self.truth else self.people


def apply_choices(ratings: Ratings, choices: RaterChoices) -> LabelledRatings:
    """Encode ratings as a label matrix, with roles and level as chosen or else guessed."""
    raters, people, truth = _assign_roles(ratings, choices)
    lines, paths, rows = [], [], []
    read = cache(parse_cell)
    for line, cells in enumerate(zip(*(ratings.cells[rater] for rater in raters), strict=True)):
        for path, row in split_fields([read(cell) for cell in cells]).items():
            lines.append(line)
            paths.append(path)
            rows.append(row)
    labels, spelling, dropped = _relabel(rows, choices)
    keys = [ratings.keys[line] for line in lines]
    fields = tuple(
        ".".join(filter(None, [key.field, field_name(path)]))
        for key, path in zip(keys, paths, strict=True)
    )
    suspects = _blank_missing(labels, fields, choices)
    table = _label_matrix(labels, len(raters), choices, spelling)
    parts = [(*key[2:], repr(path)) for key, path in zip(keys, paths, strict=True)]
    # Numbering in sorted order keeps results independent of the order of the file's rows.
    table = replace(
        table, clusters=_sorted_codes([key[:2] for key in keys]), parts=_sorted_codes(parts)
    )
    return LabelledRatings(
        raters=raters,
        people=people,
        truth=truth,
        level=_validate_level(choices.level or guess_level(table), table, spelling),
        table=table,
        spelling=spelling,
        lines=tuple(lines),
        fields=fields,
        dropped=dropped,
        suspects=suspects,
    )


def labelled_changes(
    ratings: Ratings, choices: RaterChoices, baseline: str, candidate: str
) -> dict[tuple[str, str], float]:
    """People's candidate minus baseline for each task and item, as `corrected_change` takes it.

    An output's score is the truth's label, or else the mean of people's. Pass is 1 and fail is 0.
    """
    labelled = apply_choices(ratings, choices)
    if not labelled.trusted:
        raise InputError("The correction needs people's labels. Choose which raters are people.")
    if len(fields := sorted(set(labelled.fields))) > 1:
        raise InputError(
            f"The ratings cover {listed(fields)}, and the correction needs one label an output. "
            "Load only the ratings that match the judge's score."
        )
    table = labelled.of(*labelled.trusted)
    scores = defaultdict(list)
    for row, rater in zip(*np.nonzero(table.present), strict=True):
        label, key = table.labels[table.codes[row, rater]], ratings.keys[labelled.lines[row]]
        if not isinstance(label, int | float):
            raise InputError(
                f"The label {labelled.spelling[label]!r} of {key} is not pass, fail or a number. "
                "Map it to a score, or drop it."
            )
        scores[key.run, key.task, key.item].append(label)
    return {
        (task, item): fmean(scores[candidate, task, item]) - fmean(before)
        for (run, task, item), before in scores.items()
        if run == baseline and (candidate, task, item) in scores
    }


def _assign_roles(
    ratings: Ratings, choices: RaterChoices
) -> tuple[tuple[str, ...], tuple[str, ...], str | None]:
    """The raters, the people among them, and the column of true labels if there is one."""
    raters = ratings.raters if choices.raters is None else choices.raters
    truth = choices.truth
    if truth is None:
        truth = next((name for name in raters if plain(name) in TRUTH_HEADERS), "")
    raters = tuple(dict.fromkeys(filter(None, [*raters, truth])))
    for name in (*raters, *(choices.people or ())):
        if name not in ratings.cells:
            raise InputError(
                f"The ratings have no rater {name!r}. " + suggestion(name, ratings.cells)
            )
    people = ratings.people if choices.people is None else choices.people
    return raters, tuple(name for name in raters if name in people), truth or None


def _relabel(
    rows: list[list[Any]], choices: RaterChoices
) -> tuple[list[list[Label | None]], dict[Label, str], int]:
    """Each rating's label, each label's usual spelling, and how many ratings were dropped."""
    renamed = {canonical(old): new for old, new in choices.relabel}
    written = [[_hashable(rating) for rating in row] for row in rows]
    counts = Counter(rating for row in written for rating in row if canonical(rating) is not None)

    def rewrite(rating: Any) -> Any:
        if isinstance(rating, tuple):
            return tuple(part for part in map(rewrite, rating) if part is not None)
        return renamed.get(canonical(rating), rating)

    texts = {rating: rewrite(rating) for rating in counts}
    label_of = {rating: canonical(text) for rating, text in texts.items()}
    if not choices.order:
        scores = _pass_and_fail({label for label in label_of.values() if label is not None})
        label_of = {rating: scores.get(label, label) for rating, label in label_of.items()}
    spelling: dict[Label, str] = {}
    for rating in sorted(counts, key=lambda rating: (-counts[rating], str(rating))):
        if (label := label_of[rating]) is not None:
            spelling.setdefault(label, _spelling(texts[rating]))
    dropped = sum(count for rating, count in counts.items() if label_of[rating] is None)
    return [[label_of.get(rating) for rating in row] for row in written], spelling, dropped


def _blank_missing(
    labels: list[list[Label | None]], fields: Sequence[str], choices: RaterChoices
) -> dict[SuspectLabel, int]:
    """Blank, in place, the labels that mean no rating. One that the user named is a real label."""
    stated = {canonical(text) for text in (*choices.order, *(new for _, new in choices.relabel))}
    by_field = defaultdict(list)
    for name, row in zip(fields, labels, strict=True):
        by_field[name].append(row)
    counts: Counter[SuspectLabel] = Counter()
    for rows in by_field.values():
        candidates = suspect_labels(
            LabelMatrix.of(rows), "nominal" if choices.order else choices.level
        )
        suspects: dict[Label | None, SuspectLabel] = {
            suspect.label: suspect for suspect in candidates if suspect.label not in stated
        }
        for row in rows if suspects else ():
            for rater, label in enumerate(row):
                if suspect := suspects.get(label):
                    counts[suspect] += 1
                    row[rater] = None if suspect.left_out else label
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], str(pair[0].label))))


def _pass_and_fail(labels: set[Label]) -> dict[Label | None, Label]:
    """Words such as "pass" and "no" as 1 and 0, unless numbers run on a scale of their own."""
    if not {label for label in labels if is_number(label)} <= {0, 1}:
        return {}
    words = [label for label in labels if isinstance(label, str)]
    values = parse_numbers(pd.Series(words, dtype="str")).values if words else np.empty(0)
    return {word: int(v) for word, v in zip(words, values, strict=True) if v in (0, 1)}


def _label_matrix(
    labels: list[list[Label | None]], raters: int, choices: RaterChoices, spelling: dict[Label, str]
) -> LabelMatrix:
    """Encode the labels, in the chosen order if any. `spelling` gains that order's labels."""
    order = {label: text for text in choices.order if (label := canonical(text)) is not None}
    used = {label for row in labels for label in row} - order.keys()
    if order and (unplaced := [text for label, text in spelling.items() if label in used]):
        raise InputError(
            f"The order of labels leaves out {listed([repr(text) for text in unplaced])}. "
            "Give every label a place, or drop it."
        )
    spelling |= order
    table = LabelMatrix.of(labels, order or None)
    return replace(table, codes=table.codes.reshape(len(labels), raters))


def _validate_level(level: Level, table: LabelMatrix, spelling: Mapping[Label, str]) -> Level:
    """Return the level, or raise an InputError if the table's labels cannot have it."""
    words = [repr(spelling[label]) for label in table.labels if not is_number(label)]
    if words and level != "nominal" and not (level == "ordinal" and table.declared):
        remedy = "put the labels in order, " if level == "ordinal" else ""
        raise InputError(
            f"The {level} level needs numbers, and the labels include {listed(words)}. "
            f"Map or drop those, {remedy}or choose the nominal level."
        )
    if level == "ratio" and any(isinstance(v, int | float) and v < 0 for v in table.labels):
        raise InputError(
            "The ratio level needs ratings of zero or more. Choose the interval level."
        )
    return level


def _hashable(rating: Any) -> Any:
    """A rating with its lists as tuples."""
    return tuple(map(_hashable, rating)) if isinstance(rating, list | dict) else rating


def _spelling(rating: Any) -> str:
    """A rating as text, with a set's members sorted."""
    if isinstance(rating, tuple):
        return "{" + ", ".join(sorted(map(_spelling, rating))) + "}"
    return str(rating)


def _sorted_codes(names: Sequence[tuple[str, ...]]) -> np.ndarray:
    """Number each name by its place among the sorted distinct names."""
    rank = {name: position for position, name in enumerate(sorted(set(names)))}
    return np.array([rank[name] for name in names], dtype=np.int64)
