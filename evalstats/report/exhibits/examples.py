"""One item as a reader sees it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from evalstats.analysis.examples import ROLES, Attempt, Example, examples
from evalstats.analysis.facets import Facet, ItemColumn
from evalstats.analysis.findings import Row
from evalstats.readers.transcripts import Transcript
from evalstats.report.exhibits.conversations import (
    ConversationsView,
    Cut,
    Pieces,
    conversations_view,
    differences,
    first_user_message,
    is_conversation,
    mark_spans,
    shows_output,
    transcript_of,
)
from evalstats.report.text.annotations import grades_in_use
from evalstats.report.text.words import excerpt, item_score
from evalstats.review import Review
from evalstats.review.annotations import Grade, ItemMarks

OUTCOMES: Mapping[str, str] = {
    "broken": "Broken",
    "fixed": "Fixed",
    "both_failing": "Both failing",
    "both_passing": "Both passing",
    "unchanged": "Same score",
    "flaky": "Flaky",
    "unscored": "Unscored",
    "unmatched": "In one run only",
}
"""What can become of an item. Any item may be flaky as well."""

PairedAttempts = Sequence[Attempt | None]
"""The baseline's and the candidate's attempts at the same position among an item's repeats."""

_BRIEF_TEXT = 1_500
"""Characters, which keep a report of hundreds of examples small enough to send."""
_LONG_TEXT = 50_000
"""Characters, so that one runaway output does not crowd the other items out of a file."""
_AT_ONCE = 2_000


@dataclass(frozen=True)
class AttemptView:
    """One repeat of an item in one run, as it is shown."""

    label: str
    score: str
    output: Pieces | None
    reason: str | None
    error: str | None


@dataclass(frozen=True)
class SideView:
    """One run's score and attempts on an item, as they are shown."""

    role: str
    name: str
    score: str
    prompt: str | None
    """What this run was sent, where that is more than the question."""
    attempts: list[AttemptView]


@dataclass(frozen=True)
class ExampleView:
    """An item with both runs' outputs, ready for the template."""

    row: str
    item: str
    outcome: str
    label: str
    question: str | None
    expected: str | None
    sides: tuple[SideView, ...]
    conversations: ConversationsView | None
    repeats: list[str]
    """With conversations, a label for each repeat that could be shown."""
    repeat: int
    starred: bool
    remarks: list[str]
    """What readers said. The app has widgets for a full view's tags and comments."""

    @property
    def gist(self) -> str:
        """One line, for when the example is folded."""
        scores = " → ".join(side.score for side in self.sides)
        parts = [
            self.row,
            f"item {excerpt(self.item, 30)}",
            scores,
            excerpt(self.question or "", 80),
        ]
        return " · ".join(filter(None, parts))


def example_view(
    review: Review, line: pd.Series, *, highlight: bool = False, repeat: int | None = None
) -> ExampleView:
    """Describe a line of `review.items` in full.

    Conversations are long, so only one repeat of them is shown: the one at the position `repeat`,
    or else the first that moved as the item did.
    """
    (example,) = examples(review.comparison, review.items.loc[[line.name]])
    return _example_view(review, line, example, highlight=highlight, repeat=repeat)


def _brief_views(review: Review, items: pd.DataFrame) -> list[ExampleView]:
    return [*_views(review, items, cut=truncate, brief=True)]


def long_views(review: Review, items: pd.DataFrame) -> Iterator[ExampleView]:
    """Describe lines of `review.items` nearly in full, and only as many as are asked for."""
    return _views(review, items, cut=partial(truncate, most=_LONG_TEXT), brief=False)


def _views(review: Review, items: pd.DataFrame, *, cut: Cut, brief: bool) -> Iterator[ExampleView]:
    for start in range(0, len(items), _AT_ONCE):
        part = items[start : start + _AT_ONCE]
        pairs = zip(part.to_dict("records"), examples(review.comparison, part), strict=True)
        for line, example in pairs:
            view = _example_view(review, line, example, cut=cut, brief=brief)
            marks = review.marks.get(line["number"])
            yield replace(view, remarks=[*remarks(marks), *view.remarks]) if marks else view


def _example_view(
    review: Review,
    line: Mapping[str, Any],
    example: Example,
    *,
    cut: Cut = str,
    highlight: bool = False,
    brief: bool = False,
    repeat: int | None = None,
) -> ExampleView:
    row = review.comparison.rows[line["row"]]
    attempts = (example.baseline, example.candidate)
    prompts = [
        next((attempt.prompt for attempt in side if attempt.prompt), None) for side in attempts
    ]
    question = example.input or (prompts[0] if prompts[0] == prompts[1] else None)
    pairs = dict(enumerate(zip_longest(*attempts)))
    repeats, conversations = [], None
    transcripts: list[Transcript | None] = [None, None]
    if any(is_conversation(attempt) for side in attempts for attempt in side):
        repeats = [_pair_label(row, pair, number) for number, pair in pairs.items()]
        repeat = _representative_repeat(pairs, line["change"]) if repeat is None else repeat
        pairs = {repeat: pairs[repeat]}
        transcripts = [transcript_of(attempt) if attempt else None for attempt in pairs[repeat]]
        conversations = conversations_view(transcripts, highlight=highlight, cut=cut, brief=brief)
    views = [
        _attempt_views(row, pair, number, transcripts, cut, highlight=highlight)
        for number, pair in pairs.items()
    ]
    sides = tuple(
        SideView(
            role.capitalize(),
            review.run_names[side],
            item_score(row, line[role]) if attempts[side] else "not in this run",
            cut(prompt) if prompt and prompt != question and not transcripts[side] else None,
            [view for pair in views if (view := pair[side])],
        )
        for side, (role, prompt) in enumerate(zip(("baseline", "candidate"), prompts, strict=True))
    )
    marks = review.marks.get(line["number"], ItemMarks())
    return ExampleView(
        review.name_of(row),
        example.item,
        line["outcome"],
        outcome_label(line),
        question and cut(first_user_message(question)),
        example.expected and cut(example.expected),
        sides,
        conversations,
        repeats,
        repeat or 0,
        marks.starred,
        [*grade_remarks(review, row, line["number"])],
    )


def outcome_label(line: Mapping[str, Any]) -> str:
    """Name the outcome of a line of `review.items`: "Broken, flaky"."""
    return OUTCOMES[line["outcome"]] + (", flaky" if line["flaky"] else "")


def has_outcome(items: pd.DataFrame, outcome: str) -> pd.Series:
    """Return a mask of the lines of `review.items` that have this outcome."""
    return items["flaky"] if outcome == "flaky" else items["outcome"] == outcome


def starred_examples(review: Review) -> list[ExampleView]:
    """Describe each starred item briefly, in the row where it changed most."""
    return _brief_views(review, review.items[_is_starred(review)].drop_duplicates("number"))


def _is_starred(review: Review) -> pd.Series:
    return review.items["number"].isin([at for at, marks in review.marks.items() if marks.starred])


def broken_examples(review: Review, most: int) -> list[ExampleView]:
    """Describe unstarred broken items: regressions' first, each pattern's typical one leading."""
    rows = review.comparison.rows
    broken = review.items[has_outcome(review.items, "broken") & ~_is_starred(review)]
    typical = [
        pattern.items[0]
        for explanation in review.explainer.everything()
        for pattern in explanation.patterns
    ]
    ranks = {number: rank for rank, number in enumerate(dict.fromkeys(typical))}
    broken = broken.sort_values("number", key=lambda numbers: numbers.map(ranks), kind="stable")
    calm = broken["row"].map(lambda key: not (rows[key].blocks or rows[key].verdict == "worse"))
    turns = broken.assign(calm=calm, turn=broken.groupby("row").cumcount())
    return _brief_views(review, turns.sort_values(["calm", "turn"], kind="stable").head(most))


def truncate(text: str, most: int = _BRIEF_TEXT) -> str:
    return f"{text[:most]} […]" if len(text) > most else text


def _attempt_label(attempt: Attempt, number: int) -> str:
    return f"Repeat {attempt.repeat or number + 1}"


def _pair_label(row: Row, pair: PairedAttempts, number: int) -> str:
    scores = " → ".join(item_score(row, attempt.score if attempt else None) for attempt in pair)
    names = dict.fromkeys(attempt.repeat or str(number + 1) for attempt in pair if attempt)
    return f"{'Repeats' if len(names) > 1 else 'Repeat'} {' and '.join(names)}: {scores}"


def _representative_repeat(pairs: Mapping[int, PairedAttempts], change: float) -> int:
    """Return the first repeat whose score moved the way that the item's did."""
    for number, pair in pairs.items():
        before, after = (attempt.score if attempt else None for attempt in pair)
        if before is not None and after is not None and (after - before) * change > 0:
            return number
    return 0


def _attempt_views(
    row: Row,
    pair: PairedAttempts,
    number: int,
    transcripts: Sequence[Transcript | None],
    cut: Cut,
    *,
    highlight: bool,
) -> list[AttemptView | None]:
    texts = [
        cut(attempt.output)
        if attempt and attempt.output and not shows_output(transcript, attempt.output)
        else None
        for attempt, transcript in zip(pair, transcripts, strict=True)
    ]
    outputs = [None if text is None else mark_spans(text) for text in texts]
    if highlight and texts[0] and texts[1]:
        outputs = [*differences(texts[0], texts[1])]
    return [
        AttemptView(
            _attempt_label(attempt, number),
            item_score(row, attempt.score),
            output,
            attempt.reason and cut(attempt.reason),
            attempt.error and cut(attempt.error),
        )
        if attempt
        else None
        for attempt, output in zip(pair, outputs, strict=True)
    ]


def remarks(marks: ItemMarks) -> Iterator[str]:
    """Yield an item's tags and comments, a line for each."""
    if marks.wrong_question:
        yield "The question is marked as wrong."
    if marks.tags:
        yield f"Tags: {', '.join(marks.tags)}"
    yield from (f"Comment: {comment}" for comment in marks.comments)


def grade_remarks(review: Review, row: Row, number: int) -> Iterator[str]:
    """Yield a sentence for each of an item's grades that a reader confirmed or corrected."""
    sides = review.marks.get(number, ItemMarks()).sides
    runs = zip((review.baseline, review.candidate), review.comparison.runs, strict=True)
    for role, side, (run, aligned) in zip(ROLES, sides, runs, strict=True):
        names = dict(zip(run.metrics, aligned.metrics, strict=False))
        for grade in side.grades:
            if names.get(grade.metric) == row.metric:
                attempt = _at_attempt(grade, side.grades)
                yield f"The {role}’s grade{attempt} {_regrade_phrase(row, grade)}."


def _at_attempt(grade: Grade, among: tuple[Grade, ...]) -> str:
    return f" at attempt {grade.attempt + 1}" if any(other.attempt for other in among) else ""


def _regrade_phrase(row: Row, grade: Grade) -> str:
    given, right = (item_score(row, score) for score in (grade.given, grade.right))
    return f"was corrected from {given} to {right}" if grade.is_correction else "was confirmed"


def marks_summary(marks: ItemMarks) -> str:
    """Sum up an item's star, corrections, tags and comments in one line."""
    corrected = any(grade.is_correction for grade in marks.grades)
    signs = {
        "★": marks.starred,
        "wrong question": marks.wrong_question,
        "corrected": corrected,
        "confirmed": marks.grades and not corrected,
    }
    return " · ".join([*(sign for sign, has in signs.items() if has), *marks.tags, *marks.comments])


def mark_texts(review: Review, items: pd.DataFrame, text: Callable[[ItemMarks], str]) -> pd.Series:
    """Apply `text` to the marks of each line of `review.items`. A blank result is missing."""
    texts = {number: text(marks) or None for number, marks in review.marks.items()}
    return items["number"].map(pd.Series(texts, dtype="str"))


def mark_columns(review: Review, items: pd.DataFrame) -> dict[str, pd.Series]:
    """Return CSV columns of these items' marks, or none if nothing is marked."""
    if not review.marks:
        return {}
    rows = review.comparison.rows
    marked = items.loc[items["number"].isin([*review.marks]), ["row", "number"]]
    reread = {
        at: " ".join(grade_remarks(review, rows[row], number))
        for at, row, number in marked.itertuples()
    }
    columns = {
        "starred": items["number"].isin(
            [at for at, marks in review.marks.items() if marks.starred]
        ),
        "wrong_question": items["number"].isin(
            [at for at, marks in review.marks.items() if marks.wrong_question]
        ),
        "tags": mark_texts(review, items, lambda marks: "; ".join(marks.tags)),
        "comment": mark_texts(review, items, lambda marks: "\n".join(marks.comments)),
        "reread": pd.Series(reread, items.index, dtype="str"),
    }
    if review.regrading:
        columns["grades"] = pd.Series(grades_in_use(review), items.index)
    return columns


def mark_facets(review: Review) -> list[Facet]:
    """Return a yes/no filter for each kind of mark and each tag in use."""
    groups: dict[tuple[str, str], list[int]] = {}
    for number, marks in review.marks.items():
        kinds = {
            "starred": marks.starred,
            "commented": marks.comments,
            "wrong question": marks.wrong_question,
            "grade corrected": any(grade.is_correction for grade in marks.grades),
        }
        names = [("mark", kind) for kind, has in kinds.items() if has]
        for name in (*names, *(("tag", tag) for tag in marks.tags)):
            groups.setdefault(name, []).append(number)

    def facet(name: str, value: str, numbers: list[int]) -> Facet:
        labels = np.where(review.items["number"].isin(numbers), 0, 1)
        column = ItemColumn(name, None, pd.Series(dtype="str"))
        return Facet(column, [value, f"not {value}"], labels, labels)

    return [facet(*key, numbers) for key, numbers in sorted(groups.items())]
