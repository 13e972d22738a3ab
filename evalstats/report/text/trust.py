"""Can this judge be trusted? The answer, the figures behind it, and what to do, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalstats.agreement.judges import FAIR, Judge, TrustVerdict
from evalstats.agreement.reliability import Agreement
from evalstats.model.notes import counted, listed
from evalstats.report.charts.palette import BAD, GOOD, INK, MUTED
from evalstats.report.text.words import coefficient

_MOST_DESCRIBED = 3


@dataclass(frozen=True)
class TrustWords:
    label: str
    colour: str
    clause: str
    step: str


TRUST: Mapping[TrustVerdict, TrustWords] = {
    "trusted": TrustWords(
        "Yes", GOOD, "{names} can be trusted", "Use {names}, and check again when the eval changes."
    ),
    "mostly": TrustWords(
        "Mostly",
        INK,
        "{names} can mostly be trusted",
        "Use {names} for large changes, and have people check close calls.",
    ),
    "unclear": TrustWords(
        "Cannot tell yet",
        MUTED,
        "these labels cannot tell whether to trust {names}",
        "Have people label about {items} items in all to assess {names}.",
    ),
    "other_labels": TrustWords(
        "Labels differ",
        MUTED,
        "the labels of {names} are not those that people use",
        "Put {names} on people’s scale, or say how to read each label.",
    ),
    "people_disagree": TrustWords(
        "People disagree",
        MUTED,
        "people disagree too much to vouch for {names}",
        "Settle the items that people differ on, tighten their instructions, and label again.",
    ),
    "weak": TrustWords(
        "No",
        BAD,
        "do not trust {names} without people’s checks",
        "Improve {names} by reading the mistakes; until then, have people check each verdict.",
    ),
    "chance": TrustWords(
        "No: near chance",
        BAD,
        "do not use {names}: little better than chance",
        "Replace {names}, after checking that the labels mean what people’s do.",
    ),
}
"""From the best to the worst."""


def judges_by_trust(agreement: Agreement) -> list[Judge]:
    """The judges, from the most to be trusted."""
    return sorted(
        agreement.judges,
        key=lambda judge: ([*TRUST].index(judge.trust.verdict), -(judge.agreement.value or 0)),
    )


def trust_headline(agreement: Agreement) -> str:
    groups = _groups(agreement)
    if any(question.status == "doubted" for question in agreement.questions):
        return f"Whether to trust {_names(agreement.judges)} depends on how the labels are read"
    first, *others = (
        TRUST[key].clause.format(names=_names(judges)) for key, judges in groups.items()
    )
    if len(others) > 1:
        return f"Of {len(agreement.judges):,} judges, {first}"
    return "; ".join([first[0].upper() + first[1:], *others])


def trust_colour(agreement: Agreement) -> str:
    """That of the judges' answer, if they all have the same."""
    colours = {TRUST[judge.trust.verdict].colour for judge in agreement.judges}
    return colours.pop() if len(colours) == 1 and not agreement.questions else MUTED


def trust_findings(agreement: Agreement) -> Iterator[str]:
    judges = judges_by_trust(agreement)
    yield from (_figures(judge, agreement) for judge in judges[:_MOST_DESCRIBED])
    people = judges[0].trust.people
    if people and people.estimate < FAIR:
        yield "People often disagree here too, so small changes are hard for anyone to judge."
    elif len(agreement.people) == 1 and agreement.reference in agreement.people:
        yield "With only one person, that person’s slips count against the judge."


def trust_step(agreement: Agreement) -> str:
    """What to do about each judge; without one, how to check one."""
    if not agreement.judges:
        if agreement.reference:
            return "To check a judge, add its labels for the same items."
        return "Agreeing is not being right: add a person’s labels, or say who here is a person."
    steps = [_step(verdict, judges) for verdict, judges in _groups(agreement).items()]
    doubted = {
        judge.name
        for judge in agreement.judges
        if judge.trust.verdict not in ("trusted", "other_labels")
    }
    strays = [stray.label for stray in agreement.stray_labels if set(stray.raters) <= doubted]
    if strays:
        labels = listed([f"“{label}”" for label in strays])
        steps.insert(0, f"First say how to read {labels}, which no person used.")
    return " ".join(steps)


def _step(verdict: TrustVerdict, judges: Sequence[Judge]) -> str:
    if verdict == "unclear" and any(
        judge.trust.judge is None and judge.raw.items for judge in judges
    ):
        return f"To assess {_names(judges)}, add items that deserve other labels."
    items = max(judge.trust.items_to_settle(judge.raw.items) for judge in judges)
    return TRUST[verdict].step.format(names=_names(judges), items=f"{items:,}")


def _figures(judge: Judge, agreement: Agreement) -> str:
    name, reached, people = f"“{judge.name}”", judge.trust.judge, judge.trust.people
    if judge.raw.value is None:
        return f"{name} and {agreement.reference} rated none of the same items."
    if reached is None:
        return (
            f"{name} matches {agreement.reference} on {judge.raw.value:.0%} of"
            f" {counted(judge.raw.items, 'item')}, whose labels vary too little to rule out chance."
        )
    whom, matches, theirs, reach = agreement.reference, judge.raw.value, "", ""
    if people and judge.benchmark:
        with_person, among = judge.benchmark.matches
        whom, matches = "a person", with_person or 0
        theirs = f"; two people match {among:.0%}"
        reach = f", where people reach {coefficient(people.estimate)}"
    score = f"{coefficient(reached.estimate)} out of 1{reach}"
    if agreement.level != "nominal":  # A near miss counts for something, so matches say little.
        return f"{name} agrees with {whom} at {score}."
    return (
        f"{name} matches {whom} {matches:.0%} of the time{theirs}. Beyond chance, that is {score}."
    )


def _groups(agreement: Agreement) -> dict[TrustVerdict, list[Judge]]:
    groups: dict[TrustVerdict, list[Judge]] = {}
    for judge in judges_by_trust(agreement):
        groups.setdefault(judge.trust.verdict, []).append(judge)
    return groups


def _names(judges: Sequence[Judge]) -> str:
    return listed([f"“{judge.name}”" for judge in judges], most=2)
