"""What to know before trusting a coefficient: notes, and the guesses that it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.agreement.choices import LabelledRatings
from evalstats.agreement.estimation import Estimate, holds_sets
from evalstats.agreement.judges import FAIR
from evalstats.agreement.label_guesses import CLEAR_Z, SuspectLabel, near_miss_z
from evalstats.agreement.label_matrix import MISSING, LabelMatrix
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.labels import is_number
from evalstats.model.notes import Note, counted, listed
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.stats.bootstrap import ENOUGH_ITEMS

_MOST_NUMBERS_AS_LABELS = 20
"""With more distinct numbers than this, the ratings are on a fine scale."""
_ITEMS_FOR_FULL_COVERAGE = 50
"""In simulations, intervals on fewer items can cover under 93% of the time."""
_MOSTLY = 0.8
"""The share of ratings from which one label, or one kind of label, dominates."""


@dataclass(frozen=True)
class StrayLabel:
    """A label that only one rater uses, or a word among numbers: often another's spelling."""

    label: str
    raters: tuple[str, ...]
    count: int


def stray_labels(labelled: LabelledRatings) -> list[StrayLabel]:
    """The labels to map or drop, commonest first."""
    table = labelled.table
    if holds_sets(table):
        return []
    codes, raters = table.codes[table.present], np.nonzero(table.present)[1]
    counts = np.bincount(codes, minlength=len(table.labels))
    used = np.zeros((len(table.labels), len(labelled.raters)), dtype=bool)
    used[codes, raters] = True
    numbers = np.array([is_number(label) for label in table.labels], dtype=bool)
    stray = used.sum(axis=1) == 1
    if numbers.sum() > _MOST_NUMBERS_AS_LABELS:
        stray &= ~numbers  # On a fine scale, most values are given only once.
    if counts[numbers].sum() > _MOSTLY * counts.sum() and len(set(labelled.fields)) == 1:
        stray |= ~numbers & (counts > 0)
    strays = [
        StrayLabel(
            labelled.spelling[table.labels[code]],
            tuple(labelled.raters[rater] for rater in np.flatnonzero(used[code])),
            int(counts[code]),
        )
        for code in np.flatnonzero(stray)
    ]
    return sorted(strays, key=lambda stray: -stray.count)


def label_notes(labelled: LabelledRatings, strays: list[StrayLabel]) -> Iterator[Note]:
    """Notes on the labels themselves."""
    if strays:
        named = [
            f"{stray.label!r} ({counted(stray.count, 'time')} by {listed(list(stray.raters))})"
            for stray in strays
        ]
        yield Note(
            "stray_labels",
            f"Some labels do not match the other raters': {listed(named)}. They count as "
            "disagreements until you map them to another label or drop them.",
        )
    if missing := {
        suspect: count for suspect, count in labelled.suspects.items() if suspect.left_out
    }:
        named = [
            f"{labelled.spelling[suspect.label]!r} ({counted(count, 'time')})"
            for suspect, count in missing.items()
        ]
        yield Note("no_rating", f"Read as no rating: {listed(named)}.")
    if labelled.dropped:
        yield Note("dropped_labels", f"You dropped {counted(labelled.dropped, 'rating')}.")


def coverage_notes(table: LabelMatrix) -> Iterator[Note]:
    """Notes on how many items the coefficients rest on."""
    given = table.present.sum(axis=1)
    items = table.comparable().items
    if items < ENOUGH_ITEMS:
        yield Note(
            "few_items",
            f"Only {counted(items, 'item')} can be compared. Below {ENOUGH_ITEMS}, the figures "
            "are rough and their intervals may be too narrow.",
        )
    elif items < _ITEMS_FOR_FULL_COVERAGE:
        yield Note(
            "narrow_intervals",
            f"Below {_ITEMS_FOR_FULL_COVERAGE} items, the intervals may be a little too narrow.",
        )
    if alone := int((given == 1).sum()):
        yield Note(
            "single_ratings", f"Left out: {counted(alone, 'rating')} with no other to compare with."
        )
    if partial := int(((given >= 2) & (given < table.codes.shape[1])).sum()):
        yield Note(
            "missing_ratings",
            f"Some rater's label is missing on {counted(partial, 'row')}. The coefficients of "
            "Scott, Fleiss, Gwet and Kendall use only the rows that everyone rated.",
        )


def paradox_notes(
    labelled: LabelledRatings, table: LabelMatrix, coefficients: dict[str, Estimate], main: str
) -> Iterator[Note]:
    """Explain a low coefficient beside high agreement, when one common label is the cause."""
    raw, value = coefficients["percent_agreement"].value, coefficients[main].value
    if raw is None or labelled.level != "nominal" or holds_sets(table):
        return
    table = table.comparable()
    counts = np.bincount(table.codes[table.codes != MISSING])
    share, label = counts.max() / counts.sum(), labelled.spelling[table.labels[counts.argmax()]]
    if raw >= _MOSTLY and share >= _MOSTLY and (value is None or value < FAIR):
        chance = float(((counts / counts.sum()) ** 2).sum())
        yield Note(
            "common_label",
            f"Raters agree {raw:.0%} of the time, but {share:.0%} of ratings are {label!r}, so "
            f"they would agree about {chance:.0%} of the time by chance. These items say little "
            "about how well they agree on any other label: rate more items that deserve one.",
        )


_SUGGESTIVE_Z = 1.5
"""About what five disagreements give, if all are between neighbours."""
_MOST_LABEL_QUESTIONS = 5
_MOST_ANSWERED_SINGLY = 3
"""With more names in one question, the answers are only all of them or none."""
_ROLES = {
    "raters": ("a rater", "raters", "The values fit the scale, but hardly follow the ratings."),
    "people": ("a person", "people", "The file does not say who is a person and who is a model."),
}


def assumptions_of(
    ratings: Ratings, choices: RaterChoices, labelled: LabelledRatings
) -> Iterator[Assumption]:
    """Each guess about roles, labels and level, with the answers that would settle it.

    Whatever the user has chosen is no longer assumed.
    """
    if choices.raters is None and (
        unsure := [name for name in ratings.unsure_raters if name != choices.truth]
    ):
        yield _role_assumption("raters", unsure, ratings.raters)
    if choices.people is None and (
        unsure := [n for n in ratings.unsure_people if n in labelled.raters and n != labelled.truth]
    ):
        yield _role_assumption("people", unsure, labelled.people)
    doubts = [suspect for suspect in labelled.suspects if suspect.doubt]
    for suspect in doubts[:_MOST_LABEL_QUESTIONS]:
        yield _no_rating_assumption(suspect, labelled.spelling[suspect.label])
    if choices.level is None and not choices.order:
        yield from _level_assumptions(labelled)


def _role_assumption(choice: str, unsure: list[str], taken: Sequence[str]) -> Assumption:
    """Ask which of the unsure columns are "raters", or "people", as `choice` says.

    It is one question for all of them, since any answer states the whole list.
    """
    inside = [name for name in unsure if name in taken]
    outside = [name for name in unsure if name not in taken]
    singly = unsure if len(unsure) <= _MOST_ANSWERED_SINGLY else []
    ways = [inside, *([n for n in unsure if (n in inside) != (n == flip)] for flip in singly)]

    def answer(names: tuple[str, ...]) -> Answer:
        everyone = [*(name for name in taken if name not in unsure), *names]
        flags = tuple(part for name in everyone or [""] for part in (f"--{choice}", name))
        label = "Yes" if names else "No"
        if len(unsure) > 1:
            label = listed(list(names)) or "None of them"
        return Answer(label, flags, {choice: everyone})

    one, many, clue = _ROLES[choice]
    clauses = [
        f"{_quote_list(names)} is {verb} as {one}"
        if len(names) == 1
        else f"{_quote_list(names)} are {verb} as {many}"
        for names, verb in ((inside, "counted"), (outside, "not counted"))
        if names
    ]
    question = f"Which of {_quote_list(unsure)} are {many}?"
    return Assumption(
        code=choice,
        subject=", ".join(unsure),
        # Without a single person, no judge is checked and the raters only seem to agree.
        status="doubted" if choice == "people" and not taken else "assumed",
        text=f"{', and '.join(clauses)}. {clue}",
        question=question if len(unsure) > 1 else f"Is {_quote_list(unsure)} {one}?",
        answers=tuple(map(answer, dict.fromkeys(map(tuple, [*ways, unsure, []])))),
    )


def _no_rating_assumption(suspect: SuspectLabel, word: str) -> Assumption:
    """Ask whether a suspect label, spelt as `word`, is a rating or none."""

    def reading(label: str, new: str | None) -> Answer:
        return Answer(label, ("--relabel", f"{word}={new or ''}"), {"relabel": [[word, new]]})

    missing, kept = reading("No rating", None), reading("A label of its own", word)
    text = f"“{word}” is read as no rating."
    if suspect.number is not None:
        kept = reading(f"A rating of {suspect.number:g}", f"{suspect.number:g}")
        text = f"“{word}” is read as no rating, though it may stand for {suspect.number:g}."
    elif not suspect.left_out:
        clue = "it is off the scale" if is_number(suspect.label) else "raters hardly agree on it"
        text = f"“{word}” is counted as a label, though {clue}."
    return Assumption(
        code="no_rating",
        subject=word,
        status=suspect.doubt or "assumed",
        text=text,
        question=f"What does “{word}” mean?",
        answers=(missing, kept) if suspect.left_out else (kept, missing),
    )


def _level_assumptions(labelled: LabelledRatings) -> Iterator[Assumption]:
    """Ask whether whole numbers are ordinal or nominal, if the disagreements suggest the other."""
    table, ordered = labelled.table, labelled.level == "ordinal"
    are_integers = all(isinstance(label, int) for label in table.labels)
    if not are_integers or len(table.labels) < 3 or labelled.level == "interval":
        return
    against = -near_miss_z(table) if ordered else near_miss_z(table)
    if against < (CLEAR_Z if ordered else _SUGGESTIVE_Z):
        return
    labels = listed([labelled.spelling[label] for label in table.labels], most=5)
    steps = Answer("Steps on a scale", ("--level", "ordinal"), {"level": "ordinal"})
    names = Answer("Unordered categories", ("--level", "nominal"), {"level": "nominal"})
    answers = (steps, names) if ordered else (names, steps)
    confused = "distant" if ordered else "neighbouring"
    clue = f", though raters mostly confuse {confused} ones"
    yield Assumption(
        code="level",
        subject="level",
        status="doubted" if against >= CLEAR_Z else "assumed",
        text=f"The labels {labels} are read as {answers[0].label.lower()}{clue}.",
        question=f"Are {labels} steps on a scale, or unordered categories?",
        answers=answers,
    )


def _quote_list(names: list[str]) -> str:
    return listed([f"“{name}”" for name in names])
