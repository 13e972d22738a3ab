"""Sensitivity analysis: conclude again under each guess's alternative, and see what changes.

A comparison, a ranking and a history each say what they concluded, as `Conclusions`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from evalstats.analysis.findings import Loss
from evalstats.analysis.guesses.guess import Concerning, Guess
from evalstats.analysis.scores import RowKey
from evalstats.analysis.verdict import CHANGES, Verdict
from evalstats.model.assumption import Assumption
from evalstats.model.criteria import Requirement
from evalstats.model.notes import few_names

Place = RowKey | str
"""What has a verdict: a row, or else something by name, such as one of these two."""
OVERALL, WHOLE = "overall", "whole"


@dataclass(frozen=True)
class Conclusions:
    """The parts of a result that are compared under each assumption's alternative."""

    verdicts: Mapping[Place, Verdict]
    losses: frozenset[tuple[Place, Loss]] = frozenset()
    """What stops the gate, and where."""
    requirements: frozenset[Requirement] = frozenset()
    """Those that the evidence meets."""
    contenders: frozenset[str] = frozenset()
    """The runs that may be best."""


@dataclass(frozen=True)
class Check:
    """An assumption, and what its alternative changes."""

    assumption: Assumption
    places: frozenset[Place] = frozenset()
    """Where a verdict changes."""
    losses: frozenset[tuple[Place, Loss]] = frozenset()
    """For a decisive assumption, the losses that come or go."""
    requirements: frozenset[Requirement] = frozenset()
    """Those that are no longer met and, for a decisive assumption, those that come to be."""
    voids_gate: bool = False
    """Whether it is decisive and has no alternative to try, so that anything may rest on it."""

    @classmethod
    def untried(cls, assumption: Assumption, concerning: Concerning = "firm change") -> Self:
        """The check of an assumption whose alternative needs other files, or another reading."""
        places = frozenset([WHOLE] if assumption.status == "doubted" else [])
        # One more row can bring a loss, but takes none away.
        voids_gate = assumption.decisive and concerning != "new loss"
        return cls(assumption, places, voids_gate=voids_gate)

    @property
    def matters(self) -> bool:
        return bool(self.places or self.losses or self.voids_gate)

    @property
    def withholds(self) -> bool:
        """Whether the verdicts that it changes are held back."""
        return self.assumption.decisive or self.assumption.status == "doubted"

    def __or__(self, other: Self) -> Self:
        """What either of two checks of one assumption changes."""
        return type(self)(
            self.assumption if self.matters or not other.matters else other.assumption,
            self.places | other.places,
            self.losses | other.losses,
            self.requirements | other.requirements,
            self.voids_gate or other.voids_gate,
        )


@dataclass(frozen=True)
class Checks:
    """Every assumption of a result, with what hangs on each."""

    all: tuple[Check, ...] = ()

    def __or__(self, other: Self) -> Self:
        """Each question once, with all that hangs on it in either."""
        merged: dict[str, Check] = {}
        for check in (*self.all, *other.all):
            question = check.assumption.question
            merged[question] = merged[question] | check if question in merged else check
        return type(self)(tuple(merged.values()))

    def where(self, keep: Callable[[Check], object]) -> Self:
        return type(self)(tuple(filter(keep, self.all)))

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(replace(check.assumption, matters=check.matters) for check in self.all)

    @property
    def questions(self) -> tuple[Assumption, ...]:
        """The assumptions that matter: the doubted ones first, and then the decisive."""
        return tuple(
            sorted(
                (assumption for assumption in self.assumptions if assumption.matters),
                key=lambda assumption: (assumption.status != "doubted", not assumption.decisive),
            )
        )

    @cached_property
    def in_doubt(self) -> set[Place]:
        """The places whose verdicts are held back."""
        return {place for check in self.all if check.withholds for place in check.places}

    def held_back(self, verdict: Verdict) -> Verdict:
        """The whole result's verdict, or "unclear" if it is good news that rests on a guess."""
        is_good = verdict in ("better", "no_meaningful_change")
        return "unclear" if is_good and WHOLE in self.in_doubt else verdict

    def guessed_losses(self, place: Place) -> frozenset[Loss]:
        """The ways of stopping the gate that come or go here with a decisive assumption."""
        return frozenset(self._guessed_losses.get(place, ()))

    @cached_property
    def _guessed_losses(self) -> dict[Place, set[Loss]]:
        by_place: dict[Place, set[Loss]] = {}
        for check in self.all:
            for place, loss in check.losses:
                by_place.setdefault(place, set()).add(loss)
        return by_place

    @property
    def doubts(self) -> str:
        """What holds the answer back, to follow "it depends on"; blank if nothing does."""
        pressing = [
            check.assumption
            for check in self.all
            if check.losses or (check.places and check.assumption.status == "doubted")
        ] or [check.assumption for check in self.all if check.withholds and WHOLE in check.places]
        codes = {assumption.code for assumption in pressing}
        subjects = few_names([*{f"“{assumption.subject}”": None for assumption in pressing}])
        if codes == {"direction"}:
            return f"whether a higher {subjects} is better"
        if codes == {"related"}:
            return f"whether items with the same {subjects} are related"
        verb = "is" if len({assumption.subject for assumption in pressing}) == 1 else "are"
        return subjects and f"how {subjects} {verb} read"


def sensitivity(
    guesses: Iterable[Guess],
    conclusions: Conclusions,
    reanalyse: Callable[[Guess], Iterable[Conclusions | None]],
) -> Checks:
    """Check each guess against a result's conclusions, one guess at a time.

    `reanalyse` gives the conclusions under each of a guess's alternatives, and None for one that
    cannot be tried.
    """
    checks = []
    for guess in guesses:
        check, untried = Check(guess.assumption), Check.untried(guess.assumption, guess.concerning)
        for other in reanalyse(guess):
            check |= _compare(guess, conclusions, other) if other else untried
        if assumption := (guess.assumption if check.matters else guess.if_harmless):
            checks.append(replace(check, assumption=assumption))
    return Checks(tuple(checks))


def _compare(guess: Guess, given: Conclusions, other: Conclusions) -> Check:
    """What differs between the conclusions as given and under an alternative."""
    assumption = guess.assumption
    places = _changed_places(given.verdicts, other.verdicts, guess.concerning)
    if given.contenders != other.contenders:
        places |= {WHOLE}
    if assumption.decisive:
        requirements = given.requirements ^ other.requirements
        return Check(assumption, places, given.losses ^ other.losses, requirements)
    if guess.concerning == "new loss":
        return Check(assumption, places)
    return Check(assumption, places, requirements=given.requirements - other.requirements)


def _changed_places(
    before: Mapping[Place, Verdict], after: Mapping[Place, Verdict], concerning: Concerning
) -> frozenset[Place]:
    """The places whose verdicts differ in the way that makes a guess matter."""
    differ = {place for place in before.keys() & after.keys() if before[place] != after[place]}
    if concerning == "new loss":
        added = after.keys() - before.keys() - {OVERALL}
        losses = {place for place in added if after[place] == "worse"}
        return frozenset(losses | (differ & {WHOLE}) if losses else ())
    if concerning == "firm change":
        differ = {place for place in differ if {before[place], after[place]} & {*CHANGES}}
    # A row that the alternative does away with stands or falls with the whole.
    return frozenset(differ | (before.keys() - after.keys() if WHOLE in differ else set()))
