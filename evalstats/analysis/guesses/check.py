"""Deciding again under each guess's alternative. This needs no bootstrap."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.family import Family
from evalstats.analysis.guesses.guess import Concerning, Guess, unchecked
from evalstats.analysis.verdict import CHANGES, Requirement, Verdict, conclude
from evalstats.model.assumption import Assumption

Locus = tuple[str, str] | str
"""A row's task and metric, or one of these two."""
OVERALL, WHOLE = "overall", "whole"


@dataclass(frozen=True)
class Checked:
    """An assumption, and what hangs on it."""

    assumption: Assumption
    places: frozenset[Locus] = frozenset()
    """The verdicts that its alternative changes."""
    requirements: frozenset[Requirement] = frozenset()
    """Those that are met, and would not be under its alternative."""

    @property
    def withholds(self) -> bool:
        return self.assumption.status == "doubted" and bool(self.assumption.matters)


def check(
    guesses: Iterable[Guess],
    family: Family,
    regrouped: Callable[[Alignment], Alignment] = lambda alignment: alignment,
) -> list[Checked]:
    """`regrouped` makes of an alternative's rows what was made of the family's own."""
    checked, verdicts, met = [], _verdicts(family), _requirements_met(family)
    for guess in guesses:
        places: frozenset[Locus] = frozenset()
        unmet: frozenset[Requirement] = frozenset()
        if (alignment := guess.alternative()) is not None:
            alignment = regrouped(alignment) if alignment.rows else alignment
            other = family.varied(alignment.rows, alignment.settings)
            places = _changed(verdicts, _verdicts(other), guess.concerning)
            unmet = unmet if guess.concerning == "new loss" else met - _requirements_met(other)
        if assumption := (guess.assumption if places else unchecked(guess)):
            checked.append(Checked(replace(assumption, matters=bool(places)), places, unmet))
    return checked


def together(by_task: Sequence[Checked], by_slice: Sequence[Checked]) -> list[Checked]:
    """Each assumption once, with what hangs on it among the tasks or the slices."""
    merged = {own.assumption.text: own for own in by_task}
    for own in (own for own in by_slice if own.places):
        first = merged.get(own.assumption.text, own)
        merged[own.assumption.text] = Checked(
            own.assumption, own.places | first.places, first.requirements
        )
    return [*merged.values()]


def withheld_at(checked: Sequence[Checked]) -> set[Locus]:
    return {place for own in checked if own.withholds for place in own.places}


def _verdicts(family: Family) -> dict[Locus, Verdict]:
    if not family.rows:
        return {WHOLE: "unclear"}
    verdicts = [ruling.verdict for ruling in family.rulings]
    places: list[Locus] = [*(row.key for row in family.rows), OVERALL]
    return dict(zip(places, verdicts, strict=False)) | {WHOLE: conclude(verdicts, family.overall)}


def _requirements_met(family: Family) -> frozenset[Requirement]:
    primary = family.overall or (family.hypotheses[0] if len(family.rows) == 1 else None)
    return frozenset(own for own in get_args(Requirement) if primary and primary.meets(own))


def _changed(
    before: Mapping[Locus, Verdict], after: Mapping[Locus, Verdict], concerning: Concerning
) -> frozenset[Locus]:
    differ = {place for place in before.keys() & after.keys() if before[place] != after[place]}
    if concerning == "new loss":
        added = after.keys() - before.keys() - {OVERALL}
        losses = {place for place in added if after[place] == "worse"}
        return frozenset(losses | (differ & {WHOLE}) if losses else ())
    if concerning == "firm change":
        differ = {place for place in differ if {before[place], after[place]} & {*CHANGES}}
    # A row that the alternative does away with stands or falls with the whole.
    return frozenset(differ | (before.keys() - after.keys() if WHOLE in differ else set()))
