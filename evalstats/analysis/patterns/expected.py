"""Failures whose output gives the expected answer, where the grader may be what broke."""

import re

import numpy as np

from evalstats.analysis.attempts import AttemptPairs
from evalstats.analysis.patterns.feature import Feature
from evalstats.analysis.patterns.pattern import Trait

_NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:,\d{3})*(?:\.\d+)?")
_LABELLED = re.compile(r"\n(?:#{3,}|[^\W\d][\w ]{0,20}:)[ \t]*(\S.*)\Z")
_WORD = re.compile(r"\w+")
_CHOICE = re.compile(r"\b(?:[B-HJ]|[AI](?! [a-z]))\b")
_EVERYDAY_WORDS = {"yes", "no", "true", "false"}
_ENDING = 300
"""Characters in which a final answer is sought."""


def holding_expected(attempts: AttemptPairs) -> Feature:
    """Among the items that moved, the attempts with the worst score and the expected answer."""
    having = np.zeros((2, len(attempts)), dtype=bool)
    if attempts.outputs is not None:
        expected = attempts.shared("expected")
        for side, lower in enumerate((attempts.fixed, attempts.broken)):
            failed = (
                lower & (attempts.merits[side] <= attempts.floors) & (expected != "").to_numpy()
            )
            pairs = zip(
                attempts.outputs[side][failed].tolist(), expected[failed].tolist(), strict=True
            )
            having[side, failed] = [gives_answer(*pair) for pair in pairs]
    trait = Trait("holds_expected", "failed with the expected answer in the output")
    return Feature(trait, having[0], having[1])


def gives_answer(output: str, expected: str) -> bool:
    """Whether an output gives the expected answer, or the last line of a worked solution.

    Numbers, letters and words like "no" turn up by chance, so they count only as the conclusion.
    """
    expected = expected.strip()
    if labelled := _LABELLED.search(expected):
        expected = labelled[1]
    answer = expected.strip("$%(). ")
    if _NUMBER.fullmatch(answer):
        numbers = _NUMBER.findall(output[-_ENDING:])
        return bool(numbers) and _value(numbers[-1]) == _value(answer)
    if re.fullmatch("[A-J]", answer):
        return set(_CHOICE.findall(output.strip().rpartition("\n")[2])) == {answer}
    wanted, words = (_WORD.findall(text.casefold()) for text in (answer, output))
    if len(wanted) == 1 and wanted[0] in _EVERYDAY_WORDS:
        return {*words[:1], *words[-1:]} & _EVERYDAY_WORDS == {*wanted}
    whole = rf"(?<![a-z0-9]){re.escape(' '.join(answer.casefold().split()))}(?![a-z0-9])"
    return (
        bool(wanted)
        and " ".join(wanted) in " ".join(words)
        and re.search(whole, " ".join(output.casefold().split())) is not None
    )


def _value(number: str) -> float:
    return float(number.replace(",", ""))
