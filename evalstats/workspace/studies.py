"""A workspace's ranking and history, and the steps that lead from them to a review."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from evalstats.analysis.history import History, follow_runs
from evalstats.analysis.order import AS_GIVEN, BY_NAME, Order, looks_like_series
from evalstats.analysis.ranking import Ranking, rank_runs
from evalstats.model.notes import listed
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.settings import Settings
from evalstats.model.stamp import renamed, without_stamps
from evalstats.readers.merge import pooled
from evalstats.workspace import runs as steps
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace

MANY = 3
"""From so many runs on, they open as a ranking or a history."""

Runs = tuple[Run, ...]


def ranking(space: Workspace) -> Ranking:
    """Of every run, bar the sample's nightly ones, against the baseline if one is chosen."""
    nightly = series(space) if space.synthetic and _series_of(space) else ()
    runs = tuple(run for run in space.runs if run not in nightly)
    baseline = space.chosen[0] if space.chosen[0] not in nightly else runs[0]
    name = space.name_of(baseline) if baseline else None
    found = space.memo(_rank, runs, _names(space, runs), name, _settings(space))
    resource = space.choices.resource
    return found.weighing(resource) if resource and resource in found.resources else found


def history(space: Workspace) -> History:
    runs, order = series(space), space.choices.order
    order = order if order in orders(space) else None
    return space.memo(_follow, runs, _names(space, runs), order, _settings(space))


def series(space: Workspace) -> Runs:
    """The runs that a history follows: the longest series among them, or else them all."""
    return next(iter(_series_of(space)), tuple(space.runs))


def orders(space: Workspace) -> list[str]:
    """What a history could be told to order by."""
    return [BY_NAME, AS_GIVEN, *space.memo(_placing_columns, series(space))]


def opening_page(space: Workspace) -> Literal["ranking", "history"] | None:
    if len(space.runs) < MANY or space.synthetic:
        return None
    return "history" if _are_most(_series_of(space)[:1], space) else "ranking"


def poolable(space: Workspace) -> list[Runs]:
    """One model's runs of different dates, which may be repeats and no series.

    A few among many others are rather a vendor's releases, whose names hold their dates.
    """
    groups = [] if space.synthetic else space.memo(_dated, tuple(_series_of(space)))
    return groups if _are_most(groups, space) else []


def pooling(space: Workspace) -> Workspace:
    """With each such group as one run, whose repeats they are."""
    notices = []
    for group in poolable(space):
        names = _names(space, group)
        run = pooled(group, _common_name(names))
        space = steps.removed(steps.added(space, Upload((run,))), *group)
        notices.append(f"Pooled {listed([*names])} as repeats of {run.name}.")
    return replace(space, notices=tuple(notices))


def reviewing(space: Workspace, baseline: str, candidate: str) -> Workspace:
    """With the runs of these names chosen, and unscored items treated as they were in the study."""
    runs = {space.name_of(run): run for run in space.runs}
    chosen = steps.choosing_both(space, runs[baseline], runs[candidate])
    settings = replace(chosen.choices.settings, unscored=space.choices.settings.unscored, by=None)
    return chosen.with_choices(replace(chosen.choices.grouped_by(None), settings=settings))


def _settings(space: Workspace) -> Settings:
    return replace(space.choices.settings, by=None)


def _names(space: Workspace, runs: Runs) -> tuple[str, ...]:
    return tuple(map(space.name_of, runs))


def _rank(runs: Runs, names: Sequence[str], baseline: str | None, settings: Settings) -> Ranking:
    return rank_runs([*map(renamed, runs, names)], baseline, settings)


def _follow(runs: Runs, names: Sequence[str], order: str | None, settings: Settings) -> History:
    return follow_runs([*map(renamed, runs, names)], settings, order)


def _series_of(space: Workspace) -> list[Runs]:
    return space.memo(_series_among, tuple(space.runs))


def _are_most(groups: Sequence[Runs], space: Workspace) -> bool:
    return 2 * sum(map(len, groups)) > len(space.runs)


def _series_among(runs: Runs) -> list[Runs]:
    """The longest first."""
    alike = defaultdict(list)
    for run in runs:
        alike[without_stamps(run.name)].append(run)
    found = [tuple(own) for own in alike.values() if len(own) >= MANY and looks_like_series(own)]
    return sorted(found, key=len, reverse=True)


def _dated(groups: Sequence[Runs]) -> list[Runs]:
    return [
        runs
        for runs in groups
        if all(run.layout == "items" for run in runs) and Order.of(runs).kind == "date"
    ]


def _placing_columns(runs: Runs) -> list[str]:
    """Those with one value in each run, and not the same in all."""
    shared = set.intersection(*(set(run.records) for run in runs)) - {*KEYS, *TEXTS}
    return [
        column
        for column in sorted(shared)
        if len({run.records[column].iloc[0] for run in runs}) > 1
        and all(run.records[column].nunique() == 1 for run in runs)
    ]


def _common_name(names: Sequence[str]) -> str:
    parts = [re.split(r" \(|\)|/", name) for name in names]
    shared = [part for part in parts[0] if part and all(part in own for own in parts)]
    return "/".join(shared) or "pooled runs"
