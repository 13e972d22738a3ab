"""What a score measures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from evalstats.model.notes import Note, listed
from evalstats.model.vocabulary.metrics import Meaning, Purpose, meaning_of
from evalstats.stats.checks import Floats

Kind = Literal["pass_fail", "graded"]
_TOP_RATING = 10


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A metric's definition: its range, direction and unit, and whether it decides."""

    name: str
    kind: Kind = "graded"
    """`pass_fail` when every score in the run is 0 or 1. A row decides this for its own task."""
    bounds: tuple[float, float] | None = None
    """The format's own bounds. Without them, a comparison guesses from both runs' scores."""
    unbounded: bool = False
    """Never guess bounds: this is a resource, a loss or the size of an error."""
    higher_is_better: bool = True
    resource: bool = False
    """Latency, cost or tokens: shown on its own, and outside the verdict unless asked for."""
    unit: str = ""
    default: bool = True
    """Compared unless the user chooses other metrics."""
    item_mean: bool = True
    """False for a corpus metric such as BLEU, which is no mean of items and has no scores."""
    direction_settled: bool = True
    """False when `higher_is_better` is only a guess from the name."""
    purpose: Purpose = "quality"
    """What it seems to be. A description is a length, a count, a threshold or a setting."""
    default_guessed: bool = False
    """Whether `default` is a guess, and not the choice of a harness or of the user."""
    column: str = ""
    """Its header, when it is a column of a table."""

    @classmethod
    def named(cls, name: str, **known: Any) -> Self:
        """Guess direction, role and unit from the name. What is `known` overrides the guess."""
        if "higher_is_better" in known:
            known.setdefault("direction_settled", True)
        return replace(cls._from_meaning(name, meaning_of(name)), **known)

    @classmethod
    def guessed(cls, name: str, scores: Floats) -> Self:
        """Infer direction, role and unit from the name and scores of an undeclared metric."""
        meaning = meaning_of(name)
        if meaning.purpose != "quality":
            scores = scores[~np.isnan(scores)]
            top = scores.max(initial=0)
            rated = meaning.purpose == "unknown" and top <= _TOP_RATING and not (scores % 1).any()
            if top > 0 and (rated or (top == 1 and is_binary(scores))):
                meaning = meaning_of(name, yes_no=True)
        return replace(cls._from_meaning(name, meaning), default_guessed=True)

    @classmethod
    def _from_meaning(cls, name: str, meaning: Meaning) -> Self:
        return cls(
            name=name,
            unbounded=meaning.unbounded,
            higher_is_better=meaning.higher_is_better,
            resource=meaning.unit is not None,
            unit=meaning.unit or "",
            direction_settled=meaning.settled,
            purpose=meaning.purpose,
        )


def is_binary(scores: Floats) -> bool:
    """Whether every score is 0 or 1."""
    return bool(((scores == 0) | (scores == 1)).all())


def demote_descriptive(metrics: Sequence[Metric]) -> list[Metric]:
    """Unset `default` on lengths, counts and settings, if another metric can decide."""
    if not any(m.default and not m.resource and m.purpose != "description" for m in metrics):
        return [*metrics]
    return [
        replace(m, default=False)
        if m.default_guessed and m.purpose == "description" and not m.resource
        else m
        for m in metrics
    ]


def corpus_metric_notes(metrics: Iterable[Metric]) -> list[Note]:
    """A note that names the corpus metrics, which have no score for each item."""
    aside = sorted(metric.name for metric in metrics if not metric.item_mean)
    words = "which cannot be worked out by averaging the items."
    text = f"Not compared: {listed(aside, most=5)}, {words}"
    return [Note("no_item_mean", text)] if aside else []
