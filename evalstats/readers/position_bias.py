"""Notes on the order in which side-by-side answers were shown, since judges favour a place."""

from collections.abc import Iterable

import pandas as pd

from evalstats.model.notes import Note, counted

_ALL_BUT_ALWAYS = 0.9
"""A run that has one place this often gets four fifths of the judge's bias for that place."""


def position_notes(file: str, judgements: Iterable[tuple[object, str, str, float]]) -> list[Note]:
    """Say that one run was all but always shown first, or else how often the first answer won.

    Each judgement is its item, the run shown first, the run shown second, and the vote: 1 for the
    first answer, -1 for the second, 0 for a tie and NaN for none.
    """
    votes = pd.DataFrame(judgements, columns=["item", "first", "second", "vote"]).dropna()
    for first, second in sorted({*zip(votes["first"], votes["second"], strict=True)}):
        led = votes["first"] == first
        # Each item counts once in the result, however often it was judged.
        if led.groupby(votes["item"]).mean().mean() >= _ALL_BUT_ALWAYS:
            share = "every judgement" if led.all() else f"{led.sum():,} of {len(led):,} judgements"
            text = (
                f"“{first}” was shown first, and “{second}” second, in {share} of {file}. Judges "
                "often favour one place, and here that would look like a better answer. "
                "Judge the items in the other order too."
            )
            return [Note("one_order", text)]
    won = votes["vote"][votes["vote"] != 0] > 0
    if won.empty:
        return []
    text = (
        f"Both orders were shown in {file}. The first answer won {won.sum():,} of "
        f"{counted(len(won), 'judgement')} with a winner ({won.mean():.0%})."
    )
    return [Note("first_answer_wins", text)]
