"""What the words in a table's cells give away."""

import re
from collections.abc import Collection

from evalstats.model.vocabulary.columns import word_set, words
from evalstats.model.vocabulary.metrics import meaning_of

NOT_APPLICABLE = ("n/a", "na", "n.a.", "not applicable", "none", "null", "nan", "-", "–", "—")
MOST_GRADES = 7
"""A rubric seldom has more levels, and a column of free text has many more values."""
_LONGEST_GRADE = 30
_GOOD = word_set(
    "good great excellent acceptable relevant correct safe helpful faithful factual supported"
    " accurate pass passed"
)
_MIDDLING = word_set("ok okay fair partial partly partially somewhat")
_BAD = word_set(
    "bad poor unacceptable wrong irrelevant incorrect unsafe unhelpful unfaithful hallucinated"
    " unsupported inaccurate fail failed"
)
_NEGATIONS = word_set("no non not")
_BREAKDOWN = re.compile(
    r"^\W*(err|error|errored|exception|skipped|cancell?ed|aborted)\W*$|^error\b.*\b(parse|call|request)"
    r"|(judge|grader|scorer|evaluat\w+|api|server|service|provider|infra\w*|connection|network|http)"
    r".{0,20}(fail|error|down|crash|exception|unavailable|refused|reset)"
    r"|rate.?limit|time.?out|timed.?out|overloaded|quota|\b(429|50[0234])\b"
)
_MODELS_OWN = re.compile(
    r"assert|syntax|compil|wrong|incorrect|mismatch|(name|type|value|index)error"
)


def are_grades(name: str, values: Collection[str]) -> bool:
    """Whether a column's distinct values are grades in words, such as good, ok and bad."""
    if not 0 < len(values) <= MOST_GRADES or max(map(len, values)) > _LONGEST_GRADE:
        return False
    graded = sum(likely_number(value) is not None for value in values)
    return 2 * graded > len(values) or (len(values) > 1 and meaning_of(name).purpose == "quality")


def likely_number(grade: str) -> float | None:
    """Where a grade in words seems to lie, from 0 (bad) to 1 (good)."""
    parts = set(words(grade))
    if parts & _MIDDLING:
        return 0.5
    if parts & (_GOOD | _BAD):
        return float(bool(parts & _BAD) == bool(parts & _NEGATIONS))
    return None


def tells_of_breakdown(text: str) -> bool:
    """Whether a status or a message says that the grader or the service failed."""
    return _BREAKDOWN.search(text[:200].lower()) is not None and not blames_the_model(text)


def blames_the_model(text: str) -> bool:
    return _MODELS_OWN.search(text[:200].lower()) is not None
