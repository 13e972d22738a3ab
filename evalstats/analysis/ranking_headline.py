"""A ranking's answer in one sentence."""

from collections.abc import Sequence

from evalstats.analysis.resources import resource_name
from evalstats.analysis.standings import RankedRun, Standings
from evalstats.model.notes import listed

_LONGEST_LIST = 40
_LEAST_SAVING = 0.02


def ranking_headline(ranking: Standings) -> str:
    """Who may be best, what the cheapest of them saves, and whether they regress."""
    top = ranking.contenders
    if ranking.identical:
        return f"All {len(ranking.runs):,} runs score the same on every item"
    if len(top) == 1:
        lead = f"{top[0].name} is best"
    elif ranking.hinges_on_gaps:
        lead = f"Unscored or missing items leave it open which of {_named(top)} is best"
    elif len(top) == len(ranking.runs) > 2:
        lead = f"The {len(top):,} runs cannot be told apart"
    else:
        lead = f"{_named(top)} cannot be told apart at the top"
    clauses = [*filter(None, [_saving(ranking, top), _regressions(ranking, top)])]
    return f"{lead}; {', and '.join(clauses)}" if clauses else lead


def _named(runs: Sequence[RankedRun]) -> str:
    names = [run.name for run in runs]
    if len(names) > 2 and sum(len(name) + 2 for name in names) > _LONGEST_LIST:
        return f"{names[0]} and {len(names) - 1:,} others"
    return listed(names, most=len(names))


def _saving(ranking: Standings, top: Sequence[RankedRun]) -> str:
    """Of the cheapest contender against them all, or else against the one with the best score."""
    resource = ranking.resource
    if resource is None or len(top) < 2 or not all(resource in run.resources for run in top):
        return ""
    cheapest, second, *_ = sorted(top, key=lambda run: run.resources[resource].mean)
    spend = cheapest.resources[resource]
    for rival, least, than in (
        (second, "at least " if len(top) > 2 else "", ""),
        (top[0], "", f" than {top[0].name}"),
    ):
        more = rival.resources[resource].mean
        saving = 1 - spend.mean / more if more > 0 else 0
        if rival.name in spend.clearly_less_than and saving >= _LEAST_SAVING:
            if "cost" in resource.casefold():
                return f"{cheapest.name} costs {least}{saving:.0%} less{than}"
            return (
                f"{cheapest.name} is {least}{saving:.0%} lower in {resource_name(resource)}{than}"
            )
    return ""


def _regressions(ranking: Standings, top: Sequence[RankedRun]) -> str:
    against = [(run, own) for run in top if (own := run.against_baseline)]
    if not against:
        return ""
    baseline = ranking.baseline
    if bad := [(run, own) for run, own in against if own.regresses]:
        rows = ranking.names_of(dict.fromkeys(key for _, own in bad for key in own.worse_rows))
        where = f" on {listed(rows, most=2)}" if rows and len(ranking.rows) > 1 else ""
        who = "it" if len(top) == 1 else _named([run for run, _ in bad])
        return f"{who} {'regresses' if len(bad) == 1 else 'regress'} against {baseline}{where}"
    if unsure := [run for run, own in against if own.is_open]:
        return f"{'it' if len(top) == 1 else _named(unsure)} may regress against {baseline}"
    if len(against) == 1:
        who = "it" if len(top) == 1 else against[0][0].name
        return f"{who} shows no regression against {baseline}"
    who = "no other" if len(against) < len(top) else "neither" if len(top) == 2 else "none of them"
    return f"{who} regresses against {baseline}"
