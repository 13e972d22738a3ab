"""Ranking: which of many runs may be best, and how each fares against a baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import TypeVar

import numpy as np

from evalstats.analysis.checklist import checklist, without_baseline
from evalstats.analysis.decide import compare_pair
from evalstats.analysis.family import retest_together
from evalstats.analysis.findings import Finding, Row
from evalstats.analysis.gate import Gate, comparison_gate
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.panel import (
    Panel,
    checked_runs,
    estimate_notes,
    require_two,
    set_aside_notes,
)
from evalstats.analysis.panel_rows import PanelRow, RunMeans, baseline_keys
from evalstats.analysis.ranking import (
    AgainstBaseline,
    Change,
    ListedRun,
    RankedRow,
    RankedRun,
    Ranking,
    ResourceSummary,
)
from evalstats.analysis.scoreboard import SharedScores
from evalstats.analysis.scores import row_names
from evalstats.analysis.sensitivity import Checks, Conclusions
from evalstats.analysis.verdict import conclude
from evalstats.errors import InputError
from evalstats.model.criteria import Policy
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import require_known
from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.intervals import z_value
from evalstats.stats.ranks import Ranks

_Listed = TypeVar("_Listed", bound=ListedRun)

_FEW = 0.05
"""A run that lacks no more than this share of the eval is always ranked."""
_MOST_LOST = 0.2
"""The share of the eval that the other runs may take from everyone, between them."""


def rank_runs(
    runs: Sequence[Run],
    baseline: Run | str | None,
    settings: Settings,
    policy: Policy | None = None,
) -> Ranking:
    """Rank the runs on their shared items, and test each against the baseline if there is one.

    Any that cannot be scored beside the others is set aside. With a policy, each candidate is also
    checked against its criteria.
    """
    runs, name = _with_baseline(runs, baseline)
    panel = Panel.of(runs, settings)
    ranking = _ranking(panel, name)
    checks = panel.check(
        _conclusions(ranking), lambda other: _conclusions(_ranking(Panel.of(runs, other), name))
    )
    against = _against_baseline(panel, ranking, policy)
    gates = {name: pair.gate for name, pair in against.items()} if policy else {}
    if policy and not against:
        gates = {run.name: _gate_alone(panel, run.run, policy) for run in ranking.runs}

    def with_gate(run: _Listed) -> _Listed:
        return replace(run, against_baseline=against.get(run.name), gate=gates.get(run.name))

    ranking = replace(
        ranking,
        runs=tuple(map(with_gate, ranking.runs)),
        unranked=tuple(map(with_gate, ranking.unranked)),
        policy=policy,
        notes=(*ranking.notes, *_firmer_alone_note(against), *panel.notes),
        checks=checks,
    )
    resource = min(ranking.resources, key=_resource_priority, default=None)
    return ranking.with_frontier(resource) if resource else ranking


def _with_baseline(runs: Sequence[Run], baseline: Run | str | None) -> tuple[list[Run], str | None]:
    """The runs, the baseline among them, in the order of their names; and the baseline's name."""
    if isinstance(baseline, str) and checked_runs(runs):
        namesakes = [run for run in runs if run.name == baseline]
        baseline = namesakes[0] if len(namesakes) == 1 else baseline
    if isinstance(baseline, Run):
        given = [*runs] if baseline in runs else [baseline, *runs]
        runs = checked_runs(given)
        baseline = runs[given.index(baseline)].name
    runs = sorted(checked_runs(runs), key=lambda run: run.name)  # The draws follow the order.
    require_known(filter(None, [baseline]), [run.name for run in runs], "run")
    return runs, baseline


def _conclusions(ranking: Ranking) -> Conclusions:
    return Conclusions({}, contenders=frozenset(run.name for run in ranking.contenders))


def _ranking(panel: Panel, baseline: str | None) -> Ranking:
    """The scores and their simultaneous rank intervals, before any run is set against another."""
    settings, chosen = panel.settings, _select(panel, baseline)
    left_out = {**panel.left_out, **chosen.left_out}
    runs = [*compress(panel.runs, chosen.runs)]
    unranked = [run for run in panel.runs if run.name in chosen.with_gaps]
    require_two(len(runs) + len(unranked) if runs else 0, left_out)
    names = [run.name for run in runs]

    at_worst = [row.at_worst([*_lost_items(row)]) for row in chosen.rows]
    rows = _on_shared_items(at_worst if settings.unscored == "worst" else chosen.rows, names)
    scores = _primary_scores(rows, settings)
    ranks = plain = scores.ranks(settings)
    readings = [rows]
    if settings.unscored is None and at_worst != [*chosen.rows]:
        readings.append(_on_shared_items(at_worst, names))
        ranks = plain.widened(_primary_scores(readings[-1], settings).ranks(settings))

    usage = _resources([row.of_runs(chosen.runs) for row in panel.resources], names, settings)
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
            resources=usage[run.name],
            on_frontier=None,
            run=run,
        )
        for index, run in enumerate(runs)
    ]
    twins = _identical_groups(rows, names)
    return Ranking(
        runs=tuple(sorted(ranked, key=lambda run: (run.rank, run.name))),
        unranked=tuple(ListedRun(name=run.name, run=run) for run in unranked),
        rows=tuple(_ranked_rows(rows, names)),
        scale=scores.scale,
        is_overall=len(_primary_rows(rows, settings)) > 1,
        items=scores.items,
        paired=all(row.paired for row in rows),
        is_tested=bool(scores.known.all()),
        baseline=baseline if baseline in (*names, *chosen.with_gaps) else None,
        resource=None,
        set_aside=left_out,
        identical=twins == [names],
        hinges_on_gaps=bool((ranks.may_be_best != plain.may_be_best).any()),
        shared=SharedScores(names, readings, panel.rows, panel.runs, panel.anchor, settings),
        settings=settings,
        notes=(
            *set_aside_notes({n: why for n, why in left_out.items() if n not in chosen.with_gaps}),
            *(
                Note("runs_set_aside", f"{name} has {left_out[name]}, so it has no rank.")
                for name in chosen.with_gaps
            ),
            *chosen.notes,
            *_item_notes(chosen.rows, rows, names, scores.items),
            *panel.gap_notes(chosen.rows, names),
            *_gaps_note(plain, ranks, names),
            *(
                Note("identical_runs", f"{listed(alike)} score the same on every item.")
                for alike in twins
            ),
        ),
    )


def _against_baseline(
    panel: Panel, ranking: Ranking, policy: Policy | None
) -> dict[str, AgainstBaseline]:
    """Compare each candidate with the baseline, and then test all their rows as one family."""
    candidates = {run.name: run.run for run in sorted(ranking.listed, key=lambda run: run.name)}
    if (baseline := candidates.pop(ranking.baseline or "", None)) is None:
        return {}
    # Two runs with gaps may have no row in common.
    held = {run.name: {*_rows_of(panel.rows, n)} for n, run in enumerate(panel.runs)}
    candidates = {name: run for name, run in candidates.items() if held[name] & held[baseline.name]}
    pairs = [_compare(panel, baseline, candidate, policy) for candidate in candidates.values()]
    changes = [[*pair.rows.values(), *filter(None, [pair.overall])] for pair in pairs]
    tests = iter(
        retest_together([row.row_test for rows in changes for row in rows], panel.settings)
    )
    against = {}
    for name, pair, alone in zip(candidates, pairs, changes, strict=True):
        together = [*islice(tests, len(alone))]
        rows = [replace(row, row_test=test) for row, test in zip(alone, together, strict=True)]
        family, has_overall = [test.result.hypothesis for test in together], bool(pair.overall)
        reported, tested = (
            conclude(verdicts, family, has_overall=has_overall)
            for verdicts in (
                [test.verdict for test in together],
                [test.result.verdict for test in together],
            )
        )
        verdict = pair.checks.held_back(reported)
        against[name] = replace(
            pair,
            verdict=verdict,
            withheld=tested if tested != verdict else None,
            rows=dict(zip(pair.rows, rows, strict=False)),
            overall=rows[-1] if pair.overall else None,
        )
    return against


def _gate_alone(panel: Panel, run: Run, policy: Policy) -> Gate:
    """Without a baseline, only a run's floors and ceilings can be checked."""
    lines = without_baseline(checklist(compare_pair(panel.pair(run, run)), policy))
    return Gate.of([], Checks(), policy, lines)


def _compare(panel: Panel, baseline: Run, candidate: Run, policy: Policy | None) -> AgainstBaseline:
    """One pair on its own, as `compare` has it. Its items' scores are then let go."""
    pair = panel.pair(baseline, candidate)
    comparison, keys = compare_pair(pair), baseline_keys(pair, baseline)

    def change(finding: Finding) -> Change:
        blocks = isinstance(finding, Row) and finding.blocks
        return Change(
            scale=finding.scale, row_test=finding.row_test, alone=finding.verdict, blocks=blocks
        )

    return AgainstBaseline(
        verdict=comparison.verdict,
        withheld=comparison.withheld,
        alone=comparison.verdict,
        rows={keys[row.key]: change(row) for row in comparison.rows},
        overall=change(comparison.overall) if comparison.overall else None,
        gate=comparison_gate(comparison, policy),
        checks=comparison.checks,
    )


@dataclass(frozen=True, eq=False)
class _Selection:
    """The rows of the runs that are ranked, on the items that half of all the runs have."""

    runs: np.ndarray
    rows: Sequence[PanelRow]
    left_out: dict[str, str]
    with_gaps: Sequence[str]
    """Those left out that only lack some of the rows. They keep their scores in the others."""
    notes: Sequence[Note]


def _select(panel: Panel, baseline: str | None) -> _Selection:
    """Choose the runs to rank: the baseline, then the most complete while enough is shared."""
    rows = [_usual_items(row) for row in panel.rows]
    usual = [row for row in rows if len(row.items)]
    # Where every run lacks some row, the fullest run's rows are the eval.
    fullest = max(range(len(panel.runs)), key=lambda run: len(_rows_of(usual, run)))
    usual = _rows_of(usual, fullest)
    rare, rows = [panel.row_names[row.key] for row in rows if row not in usual], usual
    notes = [Note("missing_tasks", f"Most runs lack {listed(rare)}: not ranked.")] if rare else []
    if not rows:
        rows, notes = [*panel.rows], []
    holdings = [_presence(row) for row in rows]
    sizes = np.array([held.shape[1] for held in holdings])
    every, starts = np.hstack(holdings), np.cumsum(sizes) - sizes
    patterns = _mask_keys(every)
    alike = Counter(patterns)

    def priority(run: int) -> tuple[bool, int, int, bytes]:
        is_baseline = panel.runs[run].name == baseline
        return not is_baseline, -every[run].sum(), -alike[patterns[run]], patterns[run]

    kept, shared = np.zeros(len(every), dtype=bool), np.ones(sizes.sum(), dtype=bool)
    left_out = {}
    for run in sorted(range(len(every)), key=priority):
        reason, both = _reason_unrankable(rows, run, panel.settings), shared & every[run]
        if not reason and every[run].mean() < 1 - _FEW and kept.any() and (both != shared).any():
            halved = (2 * np.add.reduceat(both, starts) < sizes).any()
            if halved or both.mean() < 1 - _MOST_LOST:
                reason = _missing_items_reason(rows, run)
        if reason:
            left_out[panel.runs[run].name] = reason
        else:
            kept[run], shared = True, both
    with_gaps = [
        run.name for n, run in enumerate(panel.runs) if 0 < len(_rows_of(rows, n)) < len(rows)
    ]
    return _Selection(kept, [row.of_runs(kept) for row in rows], left_out, with_gaps, notes)


def _rows_of(rows: Sequence[PanelRow], run: int) -> list[PanelRow]:
    """The rows in which a run attempted anything."""
    return [row for row in rows if row.sides[run].item.size]


def _usual_items(row: PanelRow) -> PanelRow:
    """Only the items that half the runs have."""
    holders = _presence(row).sum(axis=0)
    usual = (2 * holders >= len(row.sides)) & (holders > 1)
    return row.subset(usual if row.paired else np.full(len(row.items), usual.all()))


def _presence(row: PanelRow) -> np.ndarray:
    """Which items each run has. An unpaired row counts as one."""
    return row.present if row.paired else row.present.sum(axis=1, keepdims=True) > 0


def _mask_keys(masks: np.ndarray) -> list[bytes]:
    """A key for each line of a matrix of masks, equal where the lines are."""
    return [line.tobytes() for line in np.packbits(masks, axis=1)]


def _reason_unrankable(rows: Sequence[PanelRow], run: int, settings: Settings) -> str:
    """Why a run could not be ranked whatever the others have, or nothing."""
    attempted = {row: int(row.sides[run].present.sum()) for row in rows}
    if not any(attempted.values()):
        return "no item in common with the others"
    if lacking := [row for row in rows if not attempted[row]]:
        names = row_names(rows)
        return f"no results for {listed([names[row.key] for row in lacking])}"
    if any(row.paired and 2 * attempted[row] < len(row.items) for row in rows):
        return _missing_items_reason(rows, run)
    unscored = [
        row
        for row in rows
        if 2 * row.sides[run].unscored > attempted[row]
        # A metric that applies to few items is as blank in every run.
        and 2 * row.has_score[run].sum() <= row.has_score.sum(axis=1).max()
    ]
    if unscored and settings.unscored != "worst":
        names = row_names(rows)
        where = f" of {listed([names[row.key] for row in unscored])}" if len(rows) > 1 else ""
        return f"no score for most items{where}"
    return ""


def _missing_items_reason(rows: Sequence[PanelRow], run: int) -> str:
    paired = [row for row in rows if row.paired]
    every = np.unique(np.concatenate([row.items for row in paired]))
    absent = np.unique(np.concatenate([row.items[~row.sides[run].present] for row in paired]))
    return (
        f"{len(absent):,} of the {len(every):,} items are missing, which would leave everyone too"
        " few"
    )


def _lost_items(row: PanelRow) -> np.ndarray:
    """The items that a run alone lacks. Runs that lack the same ones are of another edition."""
    absent = ~row.present & row.paired
    patterns = _mask_keys(absent)
    alike = Counter(patterns)
    return absent & np.array([alike[pattern] == 1 for pattern in patterns])[:, None]


def _on_shared_items(rows: Sequence[PanelRow], names: Sequence[str]) -> list[PanelRow]:
    if not (shared := [row for row in map(PanelRow.shared, rows) if row.fewest_scores]):
        raise InputError(f"No item has a score in all of {listed([*names])}. Rank fewer runs.")
    return shared


def _primary_rows(rows: Sequence[PanelRow], settings: Settings) -> list[PanelRow]:
    """The rows of the primary metrics."""
    if not (leading := [row for row in rows if settings.is_primary(row.asked_as)]):
        raise InputError(
            f"No item has {listed([*settings.primary])} in every run. Rank fewer runs."
        )
    return leading


def _primary_scores(rows: Sequence[PanelRow], settings: Settings) -> RunMeans:
    """What the runs are ranked by: the only primary row, or else the overall row."""
    rows = _primary_rows(rows, settings)
    if len(rows) == 1:
        return RunMeans.of_row(rows[0])
    if (overall := OverallScores.of(rows, settings, fewest=1)) is None:
        raise InputError(
            f"{listed([*row_names(rows).values()])} have no range, so they cannot be combined into"
            " one score to rank by. Choose one metric, or give the metrics bounds."
        )
    return RunMeans.of_overall(overall)


def _ranked_rows(rows: Sequence[PanelRow], runs: Sequence[str]) -> Iterator[RankedRow]:
    for row, name in zip(rows, row_names(rows).values(), strict=True):
        yield RankedRow(
            task=row.task,
            metric=row.metric,
            title=row.metric_title,
            name=name,
            scale=row.scale,
            items=0 if row.is_summary else row.fewest_scores,
            scores=dict(zip(runs, np.nanmean(row.scores, axis=1).tolist(), strict=True)),
        )


def _resources(
    resources: Sequence[PanelRow], names: Sequence[str], settings: Settings
) -> Mapping[str, dict[str, ResourceSummary]]:
    """For each run, each resource over the items on which all the runs that measured it did."""
    summaries: dict[str, dict[str, ResourceSummary]] = {name: {} for name in names}
    for resource in resources:
        counts = resource.has_score.sum(axis=1)
        measured = (2 * counts >= counts.max()) & np.nan_to_num(resource.scores).any(axis=1)
        if measured.sum() < 2 or not (row := resource.of_runs(measured).shared()).fewest_scores:
            continue
        runs, joint = np.array(names, dtype=object)[measured], RunMeans.of_row(row).joint
        z = z_value(1 - settings.alpha_among(len(runs) * (len(runs) - 1) // 2))
        takes_less = joint.means - joint.means[:, None] > z * joint.difference_errors
        for index, name in enumerate(runs):
            # On its own, or the dearest run's spread would pad the cheapest run's interval.
            alone = RunMeans.of_row(row.of_runs(runs == name))
            (interval,) = alone.intervals(settings.confidence)
            summaries[name][row.metric] = ResourceSummary(
                float(joint.means[index]), interval, row.scale, frozenset(runs[takes_less[index]])
            )
    return summaries


def _resource_priority(resource: str) -> tuple[bool, bool, str]:
    """A sort key: money, then time, then counts of tokens or turns."""
    name = resource.casefold()
    return "cost" not in name, any(word in name for word in ("token", "turn", "call")), name


def _identical_groups(rows: Sequence[PanelRow], names: Sequence[str]) -> list[list[str]]:
    """The groups of runs that have the same score on every item."""
    if not all(row.paired for row in rows):
        return []
    alike = defaultdict(list)
    for index, name in enumerate(names):
        alike[hash(tuple(row.item_values[index].tobytes() for row in rows))].append(name)
    return [group for group in alike.values() if len(group) > 1]


def _item_notes(
    rows: Sequence[PanelRow], shared: Sequence[PanelRow], names: Sequence[str], items: int
) -> Iterator[Note]:
    """What scoring every run on the same items left out."""
    if paired := [row for row in rows if row.paired and not row.present.all()]:
        absent = np.unique(np.concatenate([row.items[~row.present.all(axis=0)] for row in paired]))
        lacking = np.sum([(~row.present).sum(axis=1) for row in paired], axis=0)
        who = listed([*compress(names, lacking)])
        text = f"{counted(len(absent), 'item is', 'items are')} missing from {who}."
        yield Note("missing_items", f"{text} Every run is scored on the same {items:,}.")
    yield from estimate_notes(rows, shared)
    unbounded = [*compress(row_names(shared).values(), (not row.scale.bounds for row in shared))]
    if unbounded and len(shared) > 1:
        yield Note("unbounded", f"Without a range, {listed(unbounded)} is left out of the score.")
    if 0 < items < ENOUGH_ITEMS:
        yield Note("few_items", f"Only {counted(items, 'item')}: the ranks are rough.")


def _gaps_note(plain: Ranks, widened: Ranks, names: Sequence[str]) -> Iterator[Note]:
    """Whose ranks depend on how unscored and missing items count."""
    moved = (plain.low != widened.low) | (plain.high != widened.high)
    moved |= plain.may_be_best != widened.may_be_best
    if moved.any():
        yield Note(
            "depends_on_unscored",
            f"The places of {listed([*compress(names, moved)])} depend on whether unscored and"
            " missing items are left out or counted at the worst score. The ranges cover both.",
        )


def _firmer_alone_note(against: Mapping[str, AgainstBaseline]) -> Iterator[Note]:
    """The candidates whose own review confirms a change that the ranking does not."""
    firmer = [
        name
        for name, pair in against.items()
        if any(
            change.alone in ("better", "worse") and change.alone != change.verdict
            for change in filter(None, [*pair.rows.values(), pair.overall])
        )
    ]
    if firmer:
        yield Note(
            "firmer_alone",
            f"A review of {listed(firmer)} alone confirms more than this ranking, which allows for"
            f" having tried {len(against):,} candidates: among many, some look changed by luck.",
        )
