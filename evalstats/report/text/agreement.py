"""How well raters agree, and whether a judge can be trusted, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalstats.agreement.estimation import Estimate
from evalstats.agreement.judges import CONSENSUS, FAIR, Judge, JudgeComparison, Lean, TrustVerdict
from evalstats.agreement.reliability import Agreement
from evalstats.model.notes import counted, few_names, fitting, listed
from evalstats.report.charts.palette import BAD, GOOD, INK, MUTED
from evalstats.report.text.words import capitalise, coefficient, level, percent, pvalue
from evalstats.stats.intervals import Interval

_MOST_DESCRIBED = 3
COEFFICIENTS = {
    "percent_agreement": "Raw agreement",
    "cohen_kappa": "Cohen’s kappa",
    "scott_pi": "Scott’s pi",
    "fleiss_kappa": "Fleiss’ kappa",
    "gwet_ac1": "Gwet’s AC1",
    "gwet_ac2": "Gwet’s AC2",
    "krippendorff_alpha": "Krippendorff’s alpha",
    "kendall_w": "Kendall’s W",
    "jaccard": "Jaccard",
    "masi": "MASI",
}


@dataclass(frozen=True)
class TrustWords:
    """How a verdict on a judge reads: in a table, in a headline, and as advice."""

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


def agreement_headline(agreement: Agreement) -> str:
    """Say whether the judges can be trusted or, without any, how well the raters agree."""
    raters = f"the {counted(len(agreement.raters), 'rater')}"
    doubts = {question.code for question in agreement.questions if question.status == "doubted"}
    if any(question.code == "people" for question in agreement.questions):
        return "No answer yet: say which raters are people"
    if agreement.judges:
        judges = _quoted_names(agreement.judges)
        subject, answers = f"Whether to trust {judges}", _trust_clauses(agreement)
    elif agreement.headline.value is None:
        return f"These labels cannot show whether {raters} agree more than chance would"
    else:
        strength = agreement.strength or "little or no more than chance would"
        subject, answers = f"{capitalise(raters)}’ agreement", [f"{raters} agree {strength}"]
    if doubts:
        return f"{subject} depends on how the labels are read"
    condition = "if the labels are read right, " if agreement.questions else ""
    return capitalise(fitting(*(condition + answer for answer in answers)))


def assumption_lines(agreement: Agreement) -> list[str]:
    """State each guess about the labels that the result depends on."""
    return [
        f"Assumed, and the result depends on it: {question.text}"
        for question in agreement.questions
    ]


def agreement_reasons(agreement: Agreement) -> list[str]:
    """Return the figures behind the headline, in sentences."""
    return [*trust_findings(agreement)] if agreement.judges else [_coefficient_sentence(agreement)]


def agreement_findings(agreement: Agreement) -> list[str]:
    """Return the figures behind the headline, which judge is the better, and how each leans."""
    return [*agreement_reasons(agreement), *duel_findings(agreement), *lean_findings(agreement)]


def raters_line(agreement: Agreement) -> str:
    """Name the raters, and count the items that they rated."""
    return f"{listed([*agreement.raters], most=5)}, on {counted(agreement.items, 'item')}"


def duel_findings(agreement: Agreement) -> list[str]:
    """Say, for each pair of judges, whether one agrees with the reference more."""
    return [_better_judge_sentence(duel, agreement) for duel in agreement.duels]


def lean_findings(agreement: Agreement) -> list[str]:
    """Say how each judge is biased against the reference, if it is."""
    return [
        _bias_sentence(judge, judge.lean, agreement) for judge in agreement.judges if judge.lean
    ]


def coefficient_range(interval: Interval, joint: str = " to ") -> str:
    """Write the ends of a coefficient's interval."""
    return f"{coefficient(interval.low)}{joint}{coefficient(interval.high)}"


def meaning_of_zero(estimate: Estimate) -> str:
    """Say what a coefficient of 0 means."""
    return "nothing in common" if estimate.coefficient in ("masi", "jaccard") else "chance"


def judges_by_trust(agreement: Agreement) -> list[Judge]:
    """Sort the judges, the most trustworthy first."""
    return sorted(
        agreement.judges,
        key=lambda judge: ([*TRUST].index(judge.trust.verdict), -(judge.agreement.value or 0)),
    )


def _trust_clauses(agreement: Agreement) -> list[str]:
    """Ways to say which judges can be trusted, the fullest first."""
    first, *others = (
        TRUST[key].clause.format(names=_quoted_names(judges))
        for key, judges in _judges_by_verdict(agreement).items()
    )
    both = ["; ".join([first, *others])] if len(others) < 2 else []
    return [*both, f"of {len(agreement.judges):,} judges, {first}"] if others else both


def trust_colour(agreement: Agreement) -> str:
    """Return the colour of the judges' verdict if they share one, or else grey."""
    colours = {TRUST[judge.trust.verdict].colour for judge in agreement.judges}
    return colours.pop() if len(colours) == 1 and not agreement.questions else MUTED


def trust_findings(agreement: Agreement) -> Iterator[str]:
    """Yield each judge's agreement with people, and what limits that comparison."""
    judges = judges_by_trust(agreement)
    yield from (_judge_figures(judge, agreement) for judge in judges[:_MOST_DESCRIBED])
    people = judges[0].trust.people
    if people and people.estimate < FAIR:
        yield "People often disagree here too, so small changes are hard for anyone to judge."
    elif len(agreement.people) == 1 and agreement.reference in agreement.people:
        yield "With only one person, that person’s slips count against the judge."


def trust_step(agreement: Agreement) -> str:
    """Advise what to do about each judge or, without any, how to check one."""
    if not agreement.judges:
        if agreement.reference:
            return "To check a judge, add its labels for the same items."
        return "Agreeing is not being right: add a person’s labels, or say who here is a person."
    steps = [
        _advice_for(verdict, judges) for verdict, judges in _judges_by_verdict(agreement).items()
    ]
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


def _advice_for(verdict: TrustVerdict, judges: Sequence[Judge]) -> str:
    if verdict == "unclear" and any(
        judge.trust.judge is None and judge.raw.items for judge in judges
    ):
        return f"To assess {_quoted_names(judges)}, add items that deserve other labels."
    items = max(judge.trust.items_to_settle(judge.raw.items) for judge in judges)
    return TRUST[verdict].step.format(names=_quoted_names(judges), items=f"{items:,}")


def _judge_figures(judge: Judge, agreement: Agreement) -> str:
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


def _judges_by_verdict(agreement: Agreement) -> dict[TrustVerdict, list[Judge]]:
    groups: dict[TrustVerdict, list[Judge]] = {}
    for judge in judges_by_trust(agreement):
        groups.setdefault(judge.trust.verdict, []).append(judge)
    return groups


def _quoted_names(judges: Sequence[Judge]) -> str:
    return few_names([f"“{judge.name}”" for judge in judges])


def _coefficient_sentence(agreement: Agreement) -> str:
    """State the raw agreement, and the coefficient that suits the data."""
    main, raw = agreement.headline, agreement.raw.value
    text = (
        f"They give the same label {percent(raw or 0)} of the time, on"
        f" {counted(agreement.items, 'item')}."
    )
    if main.value is None:
        return f"{text} {main.caveat or ''}".strip()
    method = COEFFICIENTS[agreement.main]
    if main.interval:
        method += f"; {level(agreement.confidence)} interval {coefficient_range(main.interval)}"
    return (
        f"{text} On a scale where 1 is perfect and 0 is {meaning_of_zero(main)}, that is"
        f" {coefficient(main.value)} ({method})."
    )


def _better_judge_sentence(duel: JudgeComparison, agreement: Agreement) -> str:
    if duel.adjusted_p is None:
        return f"“{duel.first}” and “{duel.second}” cannot be compared on these items."
    test = f"p-value {pvalue(duel.adjusted_p)}, permutation test"
    if duel.better is None:
        return f"Neither “{duel.first}” nor “{duel.second}” is clearly the better judge ({test})."
    other = duel.first if duel.better == duel.second else duel.second
    return (
        f"“{duel.better}” is a better judge than “{other}”, by"
        f" {coefficient(abs(duel.difference.value or 0))} in agreement with"
        f" {agreement.reference} ({test})."
    )


def _bias_sentence(judge: Judge, lean: Lean, agreement: Agreement) -> str:
    size, whom = (
        abs(lean.difference.estimate),
        (
            "people"
            if agreement.reference in (*agreement.people, CONSENSUS)
            else agreement.reference
        ),
    )
    if lean.direction is None:
        return f"“{judge.name}” shows no clear lean."
    if lean.label is not None:
        return (
            f"“{judge.name}” says “{lean.label}” {lean.direction.replace('_', ' ')} than {whom}, by"
            f" {100 * size:.1f} in 100 ratings."
        )
    way = "higher" if lean.difference.estimate > 0 else "lower"
    amount = f"{100 * size:.1f} points" if agreement.level == "nominal" else f"{size:.2f}"
    return (
        f"“{judge.name}” is too {lean.direction}: it scores {amount} {way} than {whom} on average."
    )
