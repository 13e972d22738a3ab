"""Which of many runs may be best, on the items that they share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalstats.analysis.against_baseline import AgainstBaseline, against_baseline
from evalstats.analysis.panel import Panel, checked_runs
from evalstats.analysis.panel_guesses import PanelGuess, checked, in_doubt
from evalstats.analysis.panel_notes import require_two, set_aside
from evalstats.analysis.panel_rows import PanelRow
from evalstats.analysis.ranking_headline import ranking_headline
from evalstats.analysis.run_means import RunMeans
from evalstats.analysis.selection import (
    estimate_notes,
    for_ranking,
    gap_notes,
    lost_items,
    row_name,
)
from evalstats.analysis.serialise import SCHEMA, interval_json
from evalstats.analysis.shared_scores import SharedScores
from evalstats.analysis.standings import RankedRow, RankedRun, ResourceSummary, Standings
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import require_known
from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.intervals import z_value
from evalstats.stats.ranks import Ranks, pareto_front, rank_sets


@dataclass(frozen=True, kw_only=True)
class Ranking(Standings):
    """Many runs in order. `to_dict` is the form that scripts can rely on."""

    @property
    def headline(self) -> str:
        """Who may be best, what that saves, and whether it regresses."""
        return in_doubt(self.assumptions) or ranking_headline(self)

    def weighing(self, resource: str) -> "Ranking":
        """With the frontier of score against this resource."""
        if not (runs := [run for run in self.runs if resource in run.resources]):
            known = f"Choose from {listed(self.resources)}." if self.resources else "Leave it out."
            raise InputError(f"No two runs measured “{resource}”. {known}")
        gains = np.array([self.scale.sign * run.score for run in runs])
        front = pareto_front(gains, np.array([run.resources[resource].mean for run in runs]))
        marks = {run.name: bool(own) for run, own in zip(runs, front, strict=True)}
        marked = tuple(replace(run, on_frontier=marks.get(run.name)) for run in self.runs)
        return replace(self, runs=marked, resource=resource)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values, unrounded."""
        return {
            "schema": SCHEMA,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [own.to_dict() for own in self.assumptions],
            "items": self.items,
            "baseline": self.baseline,
            "resource": self.resource,
            "set_aside": dict(self.set_aside),
            "runs": [self._run_json(run) for run in self.runs],
        }

    def _run_json(self, run: RankedRun) -> dict[str, Any]:
        against = run.against_baseline
        whole = against and against.whole
        return {
            "name": run.name,
            "score": run.score,
            "interval": interval_json(run.interval),
            "rank": run.rank,
            "rank_low": run.rank_low,
            "rank_high": run.rank_high,
            "may_be_best": run.may_be_best,
            "resources": [
                {
                    "metric": name,
                    "mean": own.mean,
                    "interval": interval_json(own.interval),
                    "unit": own.scale.unit,
                }
                for name, own in run.resources.items()
            ],
            "on_frontier": run.on_frontier,
            "against_baseline": against
            and {
                "verdict": against.verdict,
                "difference": whole and whole.difference,
                "interval": interval_json(whole.interval if whole else None),
                "worse_rows": self.names_of(against.worse_rows),
            },
        }


def rank_runs(runs: Sequence[Run], baseline: Run | str | None, settings: Settings) -> Ranking:
    """Rank the runs, and set aside any that cannot be scored beside the others."""
    if isinstance(baseline, str) and checked_runs(runs):
        namesakes = [run for run in runs if run.name == baseline]
        baseline = namesakes[0] if len(namesakes) == 1 else baseline
    if isinstance(baseline, Run):
        given = [*runs] if baseline in runs else [baseline, *runs]
        runs = checked_runs(given)
        baseline = runs[given.index(baseline)].name
    runs = sorted(checked_runs(runs), key=lambda run: run.name)  # The draws follow the order.
    require_known(filter(None, [baseline]), [run.name for run in runs], "run")
    name = baseline
    ranking, guesses = _ranking(runs, name, settings)
    assumptions = checked(guesses, ranking, settings, lambda other: _ranking(runs, name, other)[0])
    return replace(ranking, assumptions=assumptions)


def _ranking(
    runs: Sequence[Run], baseline: str | None, settings: Settings
) -> tuple[Ranking, Sequence[PanelGuess]]:
    panel = Panel.of(runs, settings)
    every = [run.name for run in panel.runs]
    chosen = for_ranking(panel, settings, every.index(baseline) if baseline in every else None)
    left_out = {**panel.left_out, **chosen.left_out}
    runs = [run for run, kept in zip(panel.runs, chosen.runs, strict=True) if kept]
    require_two(len(runs), left_out)
    names = [run.name for run in runs]

    at_worst = [row.at_worst(lost_items(row)) for row in chosen.rows]
    rows = _shared(at_worst if settings.unscored == "worst" else chosen.rows, names)
    scores = _whole(rows, settings)
    ranks = plain = rank_sets(scores.gains, settings.confidence, settings.seed)
    has_gaps = any(new is not old for new, old in zip(at_worst, chosen.rows, strict=True))
    readings = [rows]
    if settings.unscored is None and has_gaps:
        readings.append(_shared(at_worst, names))
        stressed = _whole(readings[-1], settings).gains
        ranks = plain.widened(rank_sets(stressed, settings.confidence, settings.seed))

    against = _against(runs, baseline, settings, rows)
    spends = _spends([row.of_runs(chosen.runs) for row in panel.resources], names, settings)
    means, intervals = scores.joint.means.tolist(), scores.intervals(settings.confidence)
    ranked = [
        RankedRun(
            name=run.name,
            score=means[index],
            interval=intervals[index],
            rank=int(ranks.rank[index]),
            rank_low=int(ranks.low[index]),
            rank_high=int(ranks.high[index]),
            may_be_best=bool(ranks.may_be_best[index]),
            resources=spends[run.name],
            on_frontier=None,
            against_baseline=against.get(run.name),
            run=run,
        )
        for index, run in enumerate(runs)
    ]
    twins = _identical(rows, names)
    ranking = Ranking(
        runs=tuple(sorted(ranked, key=lambda run: (run.rank, run.name))),
        rows=tuple(_described(row, rows, names) for row in rows),
        scale=scores.scale,
        is_overall=len(rows) > 1,
        items=scores.items,
        paired=all(row.paired for row in rows),
        baseline=baseline if baseline in names else None,
        resource=None,
        set_aside=left_out,
        identical=twins == [names],
        hinges_on_gaps=bool((ranks.may_be_best != plain.may_be_best).any()),
        shared=SharedScores(names, panel.anchor, readings, settings),
        settings=settings,
        notes=(
            *set_aside(left_out),
            *chosen.notes,
            *_item_notes(chosen.rows, rows, names, scores.items),
            *gap_notes([(row, names) for row in chosen.rows], settings),
            *_sensitivity_note(plain, ranks, names),
            *(
                Note("identical_runs", f"{listed(own)} score the same on every item.")
                for own in twins
            ),
            *_firmer_alone(against),
            *panel.notes,
        ),
    )
    resource = min(ranking.resources, key=_weighed_first, default=None)
    return ranking.weighing(resource) if resource else ranking, panel.guesses


def _shared(rows: Sequence[PanelRow], names: Sequence[str]) -> list[PanelRow]:
    if not (shared := [own for row in rows if (own := row.shared()).items]):
        raise InputError(f"No item has a score in all of {listed([*names])}. Rank fewer runs.")
    return shared


def _whole(rows: Sequence[PanelRow], settings: Settings) -> RunMeans:
    overall = RunMeans.overall(rows, settings) if len(rows) > 1 else None
    if overall is None and len(rows) > 1:
        raise InputError(
            f"{listed([row_name(row, rows) for row in rows])} have no range, so they cannot be"
            " combined into one score to rank by. Choose one metric, or give the metrics bounds."
        )
    return overall or RunMeans.of_row(rows[0])


def _described(row: PanelRow, rows: Sequence[PanelRow], names: Sequence[str]) -> RankedRow:
    return RankedRow(
        task=row.task,
        metric=row.metric,
        title=row.title,
        name=row_name(row, rows),
        scale=row.scale,
        items=row.items,
        scores=dict(zip(names, np.nanmean(row.scores, axis=1).tolist(), strict=True)),
    )


def _against(
    runs: Sequence[Run], baseline: str | None, settings: Settings, rows: Sequence[PanelRow]
) -> dict[str, AgainstBaseline]:
    candidates = {run.name: run for run in runs}
    if (base := candidates.pop(baseline or "", None)) is None:
        return {}
    scales = {row.key: row.scale for row in rows}
    found = against_baseline(base, [*candidates.values()], settings, scales)
    return dict(zip(candidates, found, strict=True))


def _spends(
    resources: Sequence[PanelRow], names: Sequence[str], settings: Settings
) -> Mapping[str, dict[str, ResourceSummary]]:
    """Each resource, over the items on which all the runs that measured it did."""
    spends: dict[str, dict[str, ResourceSummary]] = {name: {} for name in names}
    for resource in resources:
        counts = resource.has_score.sum(axis=1)
        measured = (2 * counts >= counts.max()) & np.nan_to_num(resource.scores).any(axis=1)
        if measured.sum() < 2 or not (row := resource.of_runs(measured).shared()).items:
            continue
        own, scores = np.array(names, dtype=object)[measured], RunMeans.of_row(row)
        means, pairs = scores.joint.means, len(own) * (len(own) - 1) // 2
        z = z_value(1 - settings.alpha_among(pairs))
        takes_less = means - means[:, None] > z * scores.joint.difference_errors
        for index in range(len(own)):
            # On its own, or the dearest run's spread would pad the cheapest run's interval.
            alone = RunMeans.of_row(row.of_runs(np.arange(len(own)) == index))
            (interval,) = alone.intervals(settings.confidence)
            dearer = frozenset(own[takes_less[index]])
            spends[own[index]][row.metric] = ResourceSummary(
                float(means[index]), interval, row.scale, dearer
            )
    return spends


def _weighed_first(resource: str) -> tuple[bool, bool, str]:
    """Money, then time, then counts of tokens or turns."""
    name = resource.casefold()
    return "cost" not in name, any(word in name for word in ("token", "turn", "call")), name


def _identical(rows: Sequence[PanelRow], names: Sequence[str]) -> list[list[str]]:
    if not all(row.paired for row in rows):
        return []
    alike = defaultdict(list)
    for index, name in enumerate(names):
        alike[hash(tuple(row.scores[index].tobytes() for row in rows))].append(name)
    return [own for own in alike.values() if len(own) > 1]


def _item_notes(
    whole: Sequence[PanelRow], shared: Sequence[PanelRow], names: Sequence[str], items: int
) -> Iterator[Note]:
    if paired := [row for row in whole if row.paired and not row.present.all()]:
        absent = np.unique(
            np.concatenate([row.records[~row.present.all(axis=0)] for row in paired])
        )
        lacking = np.sum([(~row.present).sum(axis=1) for row in paired], axis=0)
        who = listed([name for name, lacks in zip(names, lacking, strict=True) if lacks])
        text = f"{counted(len(absent), 'item is', 'items are')} missing from {who}."
        yield Note("missing_items", f"{text} Every run is scored on the same {items:,}.")
    yield from estimate_notes(whole, shared)
    unbounded = [row_name(row, shared) for row in shared if row.scale.bounds is None]
    if unbounded and len(shared) > 1:
        yield Note("unbounded", f"Without a range, {listed(unbounded)} is left out of the score.")
    if items < ENOUGH_ITEMS:
        yield Note("few_items", f"Only {counted(items, 'item')}: the ranks are rough.")


def _sensitivity_note(plain: Ranks, widened: Ranks, names: Sequence[str]) -> Iterator[Note]:
    moved = (plain.low != widened.low) | (plain.high != widened.high)
    moved |= plain.may_be_best != widened.may_be_best
    if moved.any():
        who = listed([name for name, own in zip(names, moved, strict=True) if own])
        yield Note(
            "depends_on_unscored",
            f"The places of {who} depend on whether unscored and missing items are left out or"
            " counted at the worst score. The ranges cover both.",
        )


def _firmer_alone(against: Mapping[str, AgainstBaseline]) -> Iterator[Note]:
    firmer = [
        name
        for name, own in against.items()
        for changes in [[*own.rows.values(), *filter(None, [own.overall])]]
        if any(c.alone in ("better", "worse") and c.alone != c.verdict for c in changes)
    ]
    if firmer:
        yield Note(
            "firmer_alone",
            f"A review of {listed(firmer)} alone confirms more than this ranking, which allows for"
            f" having tried {len(against):,} candidates: among many, some look changed by luck.",
        )
