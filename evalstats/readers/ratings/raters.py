"""Which columns of a table are raters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from evalstats.model.labels import Label, canonical
from evalstats.model.metric import Metric
from evalstats.model.vocabulary.columns import NAMES, plain, words
from evalstats.readers.ratings.association import Association
from evalstats.readers.ratings.people import (
    JUDGE_WORDS,
    MODEL_FAMILIES,
    PERSON_WORDS,
    Picked,
    is_versioned,
    stems,
)

TRUTH = ("truth", "groundtruth", "gold", "goldlabel", "truelabel")
LABEL = ("label", "rating", "verdict", "annotation", "judgment", "judgement", "grade", "score")

_ROLE_WORDS = PERSON_WORDS | JUDGE_WORDS | MODEL_FAMILIES
_ABOUT_A_RATING = {"id", "idx", "index", "name", "model", "version", "confidence", "turn"} | {
    *("reason", "reasoning", "rationale", "explanation", "comment", "comments", "note", "notes"),
    *("time", "timestamp", "date", "at", "seconds", "length"),
}
_ITEM_TEXT = {*NAMES["input"], *NAMES["prompt"], *NAMES["error"], *NAMES["cluster"]}
_ITEM_TEXT |= {"instruction", "text", "output", "response", "expected", "unnamed", "lineno"}
_LONGEST_LABEL = 40
_FEW_LABELS = 20
_SAMPLE = 2000


def guess_raters(columns: Mapping[str, Sequence[str]], known: Sequence[str]) -> Picked:
    """Of the columns that look like raters, those that behave like them too.

    An item's difficulty may be on the raters' scale, but does not rise and fall with their labels.
    Nor do a useless judge's labels, so a column that is named as a rater stays one.
    """
    names = rater_candidates(columns, known)
    nested = any(cell.startswith(("[", "{")) for name in names for cell in columns[name])
    if len(names) < 3 or nested:
        return Picked(names, [])
    named = [name for name in names if name in known or _names_a_role(name)]
    # "reviewer_seniority" names a role, and then something else.
    certain = [name for name in named if name in known or not _names_a_topic(name)]
    association = Association.of({name: columns[name] for name in names})
    if (found := association.outsiders(named)) is None:
        return Picked(names, [name for name in names if name not in named and len(named) > 1])
    unrelated, weak = found
    taken = [name for name in names if name in named or name not in unrelated]
    # Beside two raters named as such, an unrelated column with no telling name is settled.
    settled = {*certain, *(n for n in unrelated if len(named) > 1 and not is_named_as_rater(n))}
    return Picked(
        [name for name in taken if name in known or not association.is_mean(name, taken)],
        [name for name in unrelated if name not in settled]
        + [name for name in weak if name not in named and not is_named_as_rater(name)],
    )


def rater_candidates(columns: Mapping[str, Sequence[str]], known: Iterable[str] = ()) -> list[str]:
    """The `known` raters, the columns named like raters, and those that use the same labels.

    Without any telling name, the largest group of columns with labels in common.
    """
    known = set(known)
    samples = {
        name: labels
        for name, cells in columns.items()
        if name in known or not describes_item(name)
        if (labels := _LabelSample.of(cells)) and (name in known or labels.plausible)
    }
    named = [name for name in samples if name in known or is_named_as_rater(name)]
    alike = {a: {b for b in samples if samples[a].resembles(samples[b])} for a in samples}
    group = set(named)
    # Numbers resemble each other too easily to be added to raters that are already evident.
    for name in named:
        if len(named) < 2 or samples[name].few:
            group |= alike[name]
    if len(group) < 2:
        largest = max(alike.values(), key=len, default=set())
        group = largest if len(largest) >= 2 or not group else group
    return [name for name in columns if name in group | known]


def is_named_as_rater(name: str) -> bool:
    """Whether a header reads like "annotator2", "gpt_result" or "label"."""
    telling = stems(name) & {*_ROLE_WORDS, *LABEL, "result"} or plain(name) in TRUTH
    return bool(telling) and not describes_item(name)


def describes_item(name: str) -> bool:
    """Whether a header rules out a rater: a question, an id, a reason, a time or a cost."""
    parts = words(name)
    return (
        not parts
        or plain(name).rstrip("0123456789") in _ITEM_TEXT
        or parts[-1] in _ABOUT_A_RATING
        or Metric.named(name).resource
    )


def share_labels(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two columns draw on much the same labels."""
    a, b = _LabelSample.of(first), _LabelSample.of(second)
    return a is not None and b is not None and a.resembles(b)


@dataclass(frozen=True)
class _LabelSample:
    """The labels in a sample of a column."""

    counts: Counter[Label]
    span: tuple[float, float] | None
    """The least and the greatest, when most labels are numbers."""
    nested: bool
    plausible: bool

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self | None:
        filled = sorted(filter(None, cells))
        sample = filled[:: len(filled) // _SAMPLE + 1]
        counts = Counter(label for label in map(canonical, sample) if label is not None)
        if not counts:
            return None
        numbers = [label for label in counts.elements() if isinstance(label, int | float)]
        span = (min(numbers), max(numbers)) if 2 * len(numbers) > len(sample) else None
        nested = 2 * sum(cell[0] in "[{" for cell in sample) > len(sample)
        short = 2 * sum(len(cell) <= _LONGEST_LABEL for cell in sample) > len(sample)
        recurring = len(counts) <= max(_FEW_LABELS, len(sample) // 2)
        return cls(counts, span, nested, nested or span is not None or (short and recurring))

    @property
    def few(self) -> bool:
        return len(self.counts) <= _FEW_LABELS

    def resembles(self, other: Self) -> bool:
        return (self.nested and other.nested) or (self._fits(other) and other._fits(self))

    def _fits(self, other: Self) -> bool:
        def fits(label: Label) -> bool:
            if other.span and isinstance(label, int | float):
                return other.span[0] <= label <= other.span[1]
            return label in other.counts

        return 2 * sum(n for label, n in self.counts.items() if fits(label)) >= self.counts.total()


def _names_a_role(name: str) -> bool:
    return bool(stems(name) & _ROLE_WORDS) or plain(name) in TRUTH or is_versioned(name)


def _names_a_topic(name: str) -> bool:
    rest = stems(name) - {*_ROLE_WORDS, *LABEL, "result"}
    return (
        any(len(word) > 2 for word in rest) and plain(name) not in TRUTH and not is_versioned(name)
    )
