"""Heuristics on a table's cells: pass/fail words, votes, totals, grades and error messages."""

import re
from collections.abc import Collection

from evalstats.model.vocabulary.columns import plain, word_set, words
from evalstats.model.vocabulary.metrics import meaning_of

NOT_APPLICABLE = ("n/a", "na", "n.a.", "not applicable", "none", "null", "nan", "-", "–", "—")
PASSES = word_set("pass passed true yes y correct wahr vrai verdadero ✓ ✔ ✅")
FAILS = word_set("fail failed false no n incorrect falsch faux falso ✗ ✘ ❌")
VERDICTS = word_set("pass passed fail failed correct incorrect")
"""The passes and fails that also say which is better, as yes and no do not."""
SCORES_OR_HEADERS = word_set("pass passed correct failed y n")
"""Those that head columns too."""
YES_NO_LETTERS = word_set("y n")
TIES = word_set(
    "tie tied draw equal same both neither tiebothbad tieinconsistent bothbad bothgood"
    " nopreference nodifference aboutthesame ="
)
VOTE_FILLER = re.compile(
    r"^(model|response|answer|output|assistant|option|system)|(is)?(better|wins)$"
)
"""What a vote such as "Model A is better" has besides its letter."""
PLACE_VOTES = {"left": 1.0, "first": 1.0, "right": -1.0, "second": -1.0}
SWAPPED = word_set("ba true yes 1 swapped reversed flipped bfirst")
UNSWAPPED = word_set("ab false no 0 original normal afirst") | {""}
TOTAL_LABEL = (
    r"^\s*((grand |sub-? ?|overall )?(totals?|sum|average|avg|mean)( score)?|overall|median"
    r"|summary|pass rate|std ?dev|gesamt|summe|mittelwert|moyenne|promedio|итого|всего|среднее"
    r"|合计|合計|总计|平均)\s*(\(.*\))?[:.]?\s*$"
)
LONGEST_LABEL = 48
NO_SCORE = re.compile(r"(?i)err(or)?\b.*|n/?a|nan|none|null|time[d ]*out|skip(ped)?|pending|\W+")
UNIT_LABEL = re.compile(
    r"(?i)[(\[].*[)\]]|%|ms|s|sec|seconds|usd|\$|€|tokens|points|\d+ ?[-–] ?\d+|-"
)
FOOTNOTE = re.compile(
    r"(?i)(#|\*|notes?\b|source\b|generated\b|exported\b|created\b|(last )?updated\b).* "
)
_STATISTICS = word_set(
    "total totals sum count mean average avg rate overall median std stdev stddev sd deviation"
)
_EXTREMES = word_set("min max minimum maximum lowest highest")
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
_MODELS_FAULT = re.compile(
    r"assert|syntax|compil|wrong|incorrect|mismatch|(name|type|value|index)error"
)


def are_grades(name: str, values: Collection[str]) -> bool:
    """Whether a column's distinct values are grades in words, such as good, ok and bad."""
    if not 0 < len(values) <= MOST_GRADES or max(map(len, values)) > _LONGEST_GRADE:
        return False
    graded = sum(likely_number(value) is not None for value in values)
    return 2 * graded > len(values) or (len(values) > 1 and meaning_of(name).purpose == "quality")


def likely_number(grade: str) -> float | None:
    """Map a grade in words to 0 (bad), 0.5 or 1 (good). None for an unfamiliar word."""
    parts = set(words(grade))
    if parts & _MIDDLING:
        return 0.5
    if parts & (_GOOD | _BAD):
        return float(bool(parts & _BAD) == bool(parts & _NEGATIONS))
    return None


def names_a_statistic(cell: str) -> bool:
    """Whether a cell is a short label such as "Total passed" or "Pass rate"."""
    if len(cell) > LONGEST_LABEL or cell.endswith("?"):
        return False
    parts = [part for part in words(cell) if not part.isdigit()]
    labelled = len(parts) <= 3 and not _STATISTICS.isdisjoint(parts)
    return labelled or re.match(TOTAL_LABEL, cell, re.IGNORECASE) is not None


def shape_of(cell: str) -> str:
    """Replace each number in a cell with 0, to leave the pattern that a column's ids share."""
    return re.sub(r"\d+", "0", cell)


def names_an_extreme(cell: str) -> bool:
    """Whether a cell is a label such as "Max" or "Lowest score"."""
    return plain(cell[:LONGEST_LABEL]).removesuffix("score") in _EXTREMES


def tells_of_breakdown(text: str) -> bool:
    """Whether a status or a message says that the grader or the service failed."""
    return _BREAKDOWN.search(text[:200].lower()) is not None and not blames_the_model(text)


def blames_the_model(text: str) -> bool:
    """Whether a message says that the model's answer was at fault, as a failed assertion does."""
    return _MODELS_FAULT.search(text[:200].lower()) is not None
