"""One item as a reader sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from evalstats.analysis.examples import Attempt, Example, examples
from evalstats.analysis.findings import Row
from evalstats.readers.transcripts.transcript import Transcript
from evalstats.report.exhibits.conversations import (
    ConversationsView,
    Cut,
    conversations_view,
    is_conversation,
    is_in,
    opening,
    transcript_of,
)
from evalstats.report.exhibits.marks import grade_remarks, remarks
from evalstats.report.render.highlight import Pieces, differences, marked
from evalstats.report.text.words import excerpt, item_score
from evalstats.review import Review
from evalstats.review.annotations import ItemMarks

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


@dataclass(frozen=True)
class AttemptView:
    label: str
    score: str
    output: Pieces | None
    reason: str | None
    error: str | None


@dataclass(frozen=True)
class SideView:
    role: str
    name: str
    score: str
    prompt: str | None
    """What this run was sent, where that is more than the question."""
    attempts: list[AttemptView]


@dataclass(frozen=True)
class ExampleView:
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
    """A line of `review.items`, in full.

    Conversations are long, so only one repeat of them is shown: the one at the position `repeat`,
    or else the first that moved as the item did.
    """
    (found,) = examples(review.comparison, review.items.loc[[line.name]])
    return _view(review, line, found, highlight=highlight, repeat=repeat)


def _brief_views(review: Review, items: pd.DataFrame) -> list[ExampleView]:
    pairs = zip(items.iterrows(), examples(review.comparison, items), strict=True)
    return [_view(review, line, found, brief=True) for (_, line), found in pairs]


def _view(
    review: Review,
    line: pd.Series,
    found: Example,
    *,
    highlight: bool = False,
    brief: bool = False,
    repeat: int | None = None,
) -> ExampleView:
    row = review.comparison.rows[line["row"]]
    cut = _cut if brief else str
    attempts = (found.baseline, found.candidate)
    prompts = [next((own.prompt for own in side if own.prompt), None) for side in attempts]
    question = found.input or (prompts[0] if prompts[0] == prompts[1] else None)
    pairs = dict(enumerate(zip_longest(*attempts)))
    repeats, conversations = [], None
    transcripts: list[Transcript | None] = [None, None]
    if any(is_conversation(own) for side in attempts for own in side):
        repeats = [_pair_label(row, pair, number) for number, pair in pairs.items()]
        repeat = _telling_repeat(pairs, line["change"]) if repeat is None else repeat
        pairs = {repeat: pairs[repeat]}
        transcripts = [transcript_of(own) if own else None for own in pairs[repeat]]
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
        found.item,
        line["outcome"],
        fate_label(line),
        question and cut(opening(question)),
        found.expected and cut(found.expected),
        sides,
        conversations,
        repeats,
        repeat or 0,
        marks.starred,
        [*(remarks(marks) if brief else ()), *grade_remarks(review, row, line["number"])],
    )


def fate_label(line: pd.Series) -> str:
    return OUTCOMES[line["outcome"]] + (", flaky" if line["flaky"] else "")


def having(items: pd.DataFrame, outcome: str) -> pd.Series:
    """Which lines of `review.items` met this outcome."""
    return items["flaky"] if outcome == "flaky" else items["outcome"] == outcome


def starred_examples(review: Review) -> list[ExampleView]:
    """Each starred item, in the row where it changed most."""
    return _brief_views(review, review.items[_starred(review)].drop_duplicates("number"))


def _starred(review: Review) -> pd.Series:
    return review.items["number"].isin([at for at, own in review.marks.items() if own.starred])


def broken_examples(review: Review, most: int) -> list[ExampleView]:
    """Bar the starred: each pattern's typical item and the largest losses, regressions' first."""
    rows = review.comparison.rows
    broken = review.items[having(review.items, "broken") & ~_starred(review)]
    typical = [own.items[0] for found in review.explainer.everything() for own in found.patterns]
    ranks = {number: rank for rank, number in enumerate(dict.fromkeys(typical))}
    broken = broken.sort_values("number", key=lambda numbers: numbers.map(ranks), kind="stable")
    calm = broken["row"].map(lambda key: not (rows[key].blocks or rows[key].verdict == "worse"))
    turns = broken.assign(calm=calm, turn=broken.groupby("row").cumcount())
    return _brief_views(review, turns.sort_values(["calm", "turn"], kind="stable").head(most))


def _cut(text: str) -> str:
    return f"{text[:_BRIEF_TEXT]} […]" if len(text) > _BRIEF_TEXT else text


def _attempt_label(attempt: Attempt, number: int) -> str:
    return f"Repeat {attempt.repeat or number + 1}"


def _pair_label(row: Row, pair: PairedAttempts, number: int) -> str:
    scores = " → ".join(item_score(row, own.score if own else None) for own in pair)
    names = dict.fromkeys(own.repeat or str(number + 1) for own in pair if own)
    return f"{'Repeats' if len(names) > 1 else 'Repeat'} {' and '.join(names)}: {scores}"


def _telling_repeat(pairs: Mapping[int, PairedAttempts], change: float) -> int:
    for number, pair in pairs.items():
        before, after = (own.score if own else None for own in pair)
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
        cut(own.output) if own and own.output and not is_in(transcript, own.output) else None
        for own, transcript in zip(pair, transcripts, strict=True)
    ]
    outputs = [None if text is None else marked(text) for text in texts]
    if highlight and texts[0] and texts[1]:
        outputs = [*differences(texts[0], texts[1])]
    return [
        AttemptView(
            _attempt_label(own, number),
            item_score(row, own.score),
            output,
            own.reason and cut(own.reason),
            own.error and cut(own.error),
        )
        if own
        else None
        for own, output in zip(pair, outputs, strict=True)
    ]
