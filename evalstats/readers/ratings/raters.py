"""Which columns of a table are raters, and which raters are people."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from evalstats.model.labels import Label, canonical
from evalstats.model.metric import Metric
from evalstats.model.run import LARGEST_SCORE
from evalstats.model.vocabulary.columns import plain, words
from evalstats.model.vocabulary.runs import (
    ABOUT_A_RATING,
    JUDGE_WORDS,
    LABEL_HEADERS,
    MODEL_FAMILIES,
    PERSON_WORDS,
    RATED_TEXTS,
    TRUTH_HEADERS,
)
from evalstats.readers.grids.numbers import parse_numbers

_VERSIONED = re.compile(r"\d\.\d|\db\b|\d[a-z]?[-_ :][a-z]{3}|\w/\w")
"""What models' names have and people's lack: qwen2.5, mistral-7b, o3-mini, cohere/command."""
_ACCOUNT = re.compile(r"\d+|[A-Z\d]{8,}|[\da-f-]{8,}|\S+@\S+\.\w+")
_PERSONAL = re.compile(r"[^\W\d_]+([ .'’-]+[^\W\d_]+){0,3}\.?")
_SLUG = re.compile(r"[a-z]+(-[a-z]+)+")
_RELATED_Z = 2.5
"""Standard errors above zero, which unrelated columns reach less than once in a hundred."""
_SHORTFALL_Z = 1.5
_UNRELATED, _WEAK = 1 / 3, 1 / 2
"""Shares of the core's association: below the first a column is left out, and else questioned."""
_ROUNDING = 0.05
"""How far a rounded mean may be from the true one, in standard deviations of the ratings."""
_FEWEST_SPLIT_ROWS = 10
_ROLE_WORDS = PERSON_WORDS | JUDGE_WORDS | MODEL_FAMILIES
_LONGEST_LABEL = 40
_FEW_LABELS = 20
_SAMPLE = 2000


class Picked(NamedTuple):
    """The names that are taken to be of a kind, and those, taken or not, that are in doubt."""

    taken: list[str]
    unsure: list[str]


def guess_people(raters: Sequence[str], header: str = "") -> Picked:
    """`header` stands above the names in a long table: under "annotator", people are expected."""
    expected = bool(stems(header) & PERSON_WORDS) and not stems(header) & JUDGE_WORDS
    kinds = {name: _kind(name) for name in raters}
    personal = [name for name, kind in kinds.items() if kind == "personal"]
    guess = Picked([], [])
    for name, kind in kinds.items():
        if kind in ("person", "model"):
            person, sure = kind == "person", True
        elif kind == "namesake":  # Claude may be either, and Claude Roy is written like Ann Lee.
            full = len(words(name)) > 1 and _style(name) in map(_style, personal)
            person, sure = expected and full, not (expected or personal)
        elif not expected:
            person, sure = False, kind != "personal" or len(personal) == len(raters)
        elif kind == "personal":
            person = sure = not _SLUG.fullmatch(name)
        else:  # R1 and R2 are seats at a table, where a lone phi-4 is a version.
            series = [other for other in raters if _unnumbered(other) == _unnumbered(name)]
            person = len(series) > 1 or not re.search(r"\d", name) or bool(_ACCOUNT.fullmatch(name))
            sure = person and not personal
        if person:
            guess.taken.append(name)
        if not sure:
            guess.unsure.append(name)
    return guess


def is_versioned(name: str) -> bool:
    """Whether a name carries a model's version or size."""
    return bool(_VERSIONED.search(name.casefold())) and not _ACCOUNT.fullmatch(name)


def stems(name: str) -> set[str]:
    """The words of a name, without their numbering."""
    return {word.rstrip("0123456789") for word in words(name)}


def _kind(name: str) -> str:
    """What a name says when it stands alone."""
    parts = stems(name)
    if "@" in name and _ACCOUNT.fullmatch(name):
        return "person"
    if parts & JUDGE_WORDS:
        return "model"
    if parts & MODEL_FAMILIES:
        return "namesake" if _PERSONAL.fullmatch(name) and not _SLUG.fullmatch(name) else "model"
    if parts & PERSON_WORDS:
        # The 1 of "annotator_1_label" is a seat, and no version.
        rest = re.sub(rf"({'|'.join(PERSON_WORDS)})[-_ ]?\d*", "", name.casefold())
        return "model" if is_versioned(rest) else "person"
    if is_versioned(name):
        return "model"
    return "personal" if _PERSONAL.fullmatch(name) else "coded"


def _style(name: str) -> tuple[str, bool]:
    return re.sub(r"\w+", "w", name), name.istitle()


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "", name)


@dataclass(frozen=True)
class Association:
    """For every two columns, Cohen's kappa or Spearman's correlation, whichever is greater.

    A lenient judge has a low kappa but ranks the items as the others do.
    """

    strength: pd.DataFrame
    overlap: pd.DataFrame
    """How many rows both have filled. The standard error of `strength` is about 1 ÷ √overlap."""
    numbers: pd.DataFrame

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[str]]) -> Self:
        """Measure it on a sample of the rows."""
        frame = pd.DataFrame({n: c[:: len(c) // _SAMPLE + 1] for n, c in columns.items()})
        numbers = frame.apply(lambda cells: parse_numbers(cells).values)
        numbers = numbers.where(numbers.abs() <= LARGEST_SCORE)
        codes = pd.factorize(frame.map(canonical).to_numpy().ravel())[0].reshape(frame.shape)
        present = codes >= 0
        overlap = present.T.astype(float) @ present
        matches = np.array(
            [((codes == column[:, None]) & present).sum(axis=0) for column in codes.T]
        )
        counts = np.array(
            [np.bincount(column[column >= 0], minlength=codes.max() + 1) for column in codes.T]
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(axis=1, keepdims=True)
            kappa = 1 - (1 - matches / overlap) / (1 - shares @ shares.T)
        strength = np.fmax(kappa, numbers.rank().corr().to_numpy())
        np.fill_diagonal(overlap, 0)
        names = frame.columns
        return cls(
            pd.DataFrame(np.where(np.isfinite(strength), strength, 0), names, names),
            pd.DataFrame(overlap, names, names),
            numbers,
        )

    def outsiders(self, named: Collection[str]) -> tuple[list[str], list[str]] | None:
        """The columns unrelated to the core of raters, and those only weakly related.

        The core is two related columns: those that bring in most of the `named`, and then most
        columns. None when no two are related.
        """
        z = self.strength * np.sqrt(self.overlap)
        cores = [[a, b] for a, b in z.idxmax().items() if z.loc[a, b] >= _RELATED_Z]

        def merit(core: list[str]) -> tuple[int, int, float]:
            outside = self._below(core, _UNRELATED)
            return -len({*outside} & {*named}), -len(outside), z.loc[core[0], core[1]]

        if (core := max(cores, key=merit, default=None)) is None:
            return None
        unrelated = self._below(core, _UNRELATED)
        return unrelated, [name for name in self._below(core, _WEAK) if name not in unrelated]

    def is_mean(self, name: str, raters: Sequence[str]) -> bool:
        """Whether a column is the mean of the other raters', even where they differ."""
        values, others = self.numbers[name], self.numbers[[r for r in raters if r != name]]
        error, slack = (values - others.mean(axis=1)).abs(), _ROUNDING * values.std()
        split = error.notna() & (others.max(axis=1) - others.min(axis=1) > 4 * slack)
        return bool(split.sum() >= _FEWEST_SPLIT_ROWS and error.max() <= slack)

    def _below(self, core: list[str], share: float) -> list[str]:
        """The columns whose association with the core is clearly under a share of its own."""
        usual, overlap = self.strength.loc[core[0], core[1]], self.overlap[core]
        strengths = (self.strength[core] * overlap).sum(axis=1) / overlap.sum(axis=1)
        clear = (usual - strengths) * np.sqrt(overlap.max(axis=1)) >= _SHORTFALL_Z
        return list(strengths.index[(strengths < share * usual) & clear])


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
    if (outsiders := association.outsiders(named)) is None:
        return Picked(names, [name for name in names if name not in named and len(named) > 1])
    unrelated, weak = outsiders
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
    telling = stems(name) & {*_ROLE_WORDS, *LABEL_HEADERS, "result"} or plain(name) in TRUTH_HEADERS
    return bool(telling) and not describes_item(name)


def describes_item(name: str) -> bool:
    """Whether a header rules out a rater: a question, an id, a reason, a time or a cost."""
    parts = words(name)
    return (
        not parts
        or plain(name).rstrip("0123456789") in RATED_TEXTS
        or parts[-1] in ABOUT_A_RATING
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
    return bool(stems(name) & _ROLE_WORDS) or plain(name) in TRUTH_HEADERS or is_versioned(name)


def _names_a_topic(name: str) -> bool:
    rest = stems(name) - {*_ROLE_WORDS, *LABEL_HEADERS, "result"}
    return (
        any(len(word) > 2 for word in rest)
        and plain(name) not in TRUTH_HEADERS
        and not is_versioned(name)
    )
