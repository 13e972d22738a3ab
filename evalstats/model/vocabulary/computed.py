"""The names of the metrics that can be computed from outputs or repeats."""

import re
from typing import NamedTuple

OF_LABELS = ("accuracy", "macro_f1", "recall")
OF_TEXTS = ("bleu", "chrf", "wer")
COMPUTABLE = "accuracy, macro_f1, recall, bleu, chrf, wer, pass@K or pass^K"

_TITLES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "recall": "Recall",
    "bleu": "BLEU",
    "chrf": "chrF",
    "wer": "Word error rate",
}
_MEANINGS = {
    "accuracy": "the share of answers that match exactly",
    "macro_f1": "precision and recall, with every class counting equally",
    "recall": "the share of each class that is found",
    "bleu": "overlap of words with the references",
    "chrf": "overlap of letters with the references",
    "wer": "words changed, dropped or added, for each word of the references",
}


class Attempts(NamedTuple):
    """The parameters of pass@k (any of k attempts passes) or pass^k (all do)."""

    k: int
    all_must_pass: bool


def attempts_in(name: str) -> Attempts | None:
    """Parse a metric's name such as "pass@5" or "pass^5". None for any other name."""
    match = re.fullmatch(r"pass([@^])([1-9][0-9]{0,8})", name)
    return Attempts(int(match[2]), match[1] == "^") if match else None


def is_computable(name: str) -> bool:
    return name in _TITLES or attempts_in(name) is not None


def title(name: str) -> str:
    """A computed metric's name for people."""
    return _TITLES.get(name, name)


def meaning(name: str) -> str:
    """What a computed metric measures, in a few words."""
    if (attempts := attempts_in(name)) is None:
        return _MEANINGS[name]
    if attempts.k == 1:
        return "the chance that one try passes"
    how_many = "all" if attempts.all_must_pass else "at least one"
    verb = "pass" if attempts.all_must_pass else "passes"
    return f"the chance that {how_many} of {attempts.k:,} tries {verb}"
