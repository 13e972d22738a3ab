"""The guesses that an analysis of ratings rests on, each with the choices that would settle it."""

from collections.abc import Iterator, Sequence

from evalstats.agreement.choices import Choices, LabelledRatings
from evalstats.agreement.levels import CLEAR_Z, near_miss_z
from evalstats.agreement.missing_labels import SuspectLabel
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.labels import is_number
from evalstats.model.notes import listed
from evalstats.model.ratings import Ratings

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
    ratings: Ratings, choices: Choices, labelled: LabelledRatings
) -> Iterator[Assumption]:
    """Whatever the user has chosen is no longer assumed."""
    if choices.raters is None and (
        unsure := [name for name in ratings.unsure_raters if name != choices.truth]
    ):
        yield _roles("raters", unsure, ratings.raters)
    if choices.people is None and (
        unsure := [n for n in ratings.unsure_people if n in labelled.raters and n != labelled.truth]
    ):
        yield _roles("people", unsure, labelled.people)
    doubts = [suspect for suspect in labelled.suspects if suspect.doubt]
    for suspect in doubts[:_MOST_LABEL_QUESTIONS]:
        yield _no_rating(suspect, labelled.spelling[suspect.label])
    if choices.level is None and not choices.order:
        yield from _level(labelled)


def _roles(choice: str, unsure: list[str], taken: Sequence[str]) -> Assumption:
    """One question for all the names in doubt, since any answer states the whole list."""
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
        f"{_quoted(names)} is {verb} as {one}"
        if len(names) == 1
        else f"{_quoted(names)} are {verb} as {many}"
        for names, verb in ((inside, "counted"), (outside, "not counted"))
        if names
    ]
    question = f"Which of {_quoted(unsure)} are {many}?"
    return Assumption(
        code=choice,
        subject=", ".join(unsure),
        status="assumed",
        text=f"{', and '.join(clauses)}. {clue}",
        question=question if len(unsure) > 1 else f"Is {_quoted(unsure)} {one}?",
        answers=tuple(map(answer, dict.fromkeys(map(tuple, [*ways, unsure, []])))),
    )


def _no_rating(suspect: SuspectLabel, word: str) -> Assumption:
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


def _level(labelled: LabelledRatings) -> Iterator[Assumption]:
    """Whole numbers may be steps or names. Four or more are steps unless the data object."""
    table, ordered = labelled.table, labelled.level == "ordinal"
    whole = all(isinstance(label, int) for label in table.labels)
    if not whole or len(table.labels) < 3 or labelled.level == "interval":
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


def _quoted(names: list[str]) -> str:
    return listed([f"“{name}”" for name in names])
