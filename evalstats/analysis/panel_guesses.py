"""The guesses made in aligning many runs, and whether the study's answer hangs on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Protocol, Self

import numpy as np

from evalstats.analysis.guesses.guess import Guess, unchecked
from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.run import Run
from evalstats.model.settings import Settings

_SETTINGS = {own.name for own in fields(Settings)}
_EXAMINED = 4


class Concluded(Protocol):
    @property
    def conclusions(self) -> Set[tuple[str, ...]]:
        """The firm findings. A loss is ("worse", its metric, ...)."""


@dataclass(frozen=True)
class PanelGuess:
    """A pair's guess without its alignment, which would hold on to the pair's working arrays."""

    if_it_matters: Assumption
    otherwise: Assumption
    only_losses: bool

    @classmethod
    def among(cls, guesses: Iterable[Guess]) -> Iterator[Self]:
        """Lengths and settings, which only describe a run, are left to each pair's review."""
        for guess in guesses:
            if listed := unchecked(guess):
                yield cls(guess.assumption, listed, guess.concerning == "new loss")


def worth_examining(runs: Sequence[Run]) -> set[Run]:
    """The last runs, and the lowest and highest, among which a misread one would stand."""

    def level(run: Run) -> float:
        deciding = [name for name, own in run.metrics.items() if own.default and not own.resource]
        metric = run.scores["metric"].cat
        chosen = np.isin(metric.categories.tolist(), deciding)[metric.codes.to_numpy()]
        return float(np.nansum(run.scores["score"].to_numpy()[chosen]) / max(1, chosen.sum()))

    by_level = sorted(runs, key=level)
    return {*runs[-_EXAMINED:], *by_level[:_EXAMINED], *by_level[-_EXAMINED:]}


def distinct(by_pair: Sequence[Sequence[PanelGuess]]) -> tuple[PanelGuess, ...]:
    """One for each question about each column, and a doubted one before an assumed."""
    found: defaultdict[tuple[str, ...], list[PanelGuess]] = defaultdict(list)
    for guess in chain(*by_pair):
        own = guess.if_it_matters
        # Runs may mark their failures with different values, and a margin is one row's.
        choices = own.answers[-1].choices
        values = own.answers[-1].flags if "unscored_when" in choices else choices.get("margin", ())
        found[own.code, own.subject, *values].append(guess)
    return tuple(
        min(alike, key=lambda own: own.if_it_matters.status != "doubted")
        for (code, *_), alike in found.items()
        # Among many pairs, some two are always close enough for the range to decide.
        if code != "range" or 3 * len(alike) >= len(by_pair)
    )


def checked(
    guesses: Iterable[PanelGuess],
    found: Concluded,
    settings: Settings,
    conclude: Callable[[Settings], Concluded],
) -> tuple[Assumption, ...]:
    """Each assumption, after concluding again under its alternatives.

    One whose alternatives would need the files read again matters if it is doubted.
    """

    def changes(guess: PanelGuess) -> Iterator[bool]:
        assumption = guess.if_it_matters
        for answer in assumption.answers[1 : None if guess.only_losses else 2]:
            if not answer.choices or not answer.choices.keys() <= _SETTINGS:
                yield assumption.status == "doubted"
                continue
            with suppress(InputError):  # What cannot be compared can hide no loss.
                other = conclude(settings.with_choices(answer.choices)).conclusions
                new = other ^ found.conclusions
                if guess.only_losses:
                    loss = ("worse", assumption.subject)
                    new = {own for own in new if own[:2] == loss or own[0] == "may be best"}
                yield bool(new)

    return tuple(
        replace(guess.if_it_matters, matters=True)
        if any(changes(guess))
        else replace(guess.otherwise, matters=False)
        for guess in guesses
    )


def in_doubt(assumptions: Iterable[Assumption]) -> str:
    """A headline in place of an answer that rests on a guess which the data speak against."""
    doubted = (own for own in assumptions if own.matters and own.status == "doubted")
    return next(
        (f"No answer yet: it depends on how “{own.subject}” is read" for own in doubted), ""
    )
