"""A workspace's ranking, history and audit, and the steps that lead from them to a review."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from evalstats.analysis.audit import Audit, audit_runs
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.follow import follow_runs
from evalstats.analysis.history import History
from evalstats.analysis.order import AS_GIVEN, BY_NAME, Order, OrderChoice, looks_like_series
from evalstats.analysis.rank import rank_runs
from evalstats.analysis.ranking import Ranking
from evalstats.contamination import Scan
from evalstats.model.criteria import Policy
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import KEYS, TEXTS, Run
from evalstats.model.settings import Settings
from evalstats.model.stamp import with_name, without_stamps
from evalstats.readers.merge import pooled
from evalstats.review.annotations import (
    HINDSIGHT,
    Corrections,
    corrections_of,
    records_of,
    wrong_questions_in,
)
from evalstats.review.leaks import screen_runs
from evalstats.workspace import runs as steps
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace

MANY = 3
"""From so many runs on, they open as a ranking or a history."""

Runs = tuple[Run, ...]


def ranking(space: Workspace, *, gated: bool = False) -> Ranking:
    """Rank the runs that the user picked, or else all, and check them against any baseline.

    Each candidate gets a gate if there are release criteria, or if `gated`.
    """
    runs, baseline = rankable(space), space.chosen[0]
    if baseline and baseline not in runs:
        baseline = runs[0]
    picked = [run for run in runs if space.name_of(run) in space.choices.ranked]
    if len(picked) > 1:
        runs = tuple(run for run in runs if run in (*picked, baseline))
    name = space.name_of(baseline) if baseline else None
    inputs = _inputs(space, runs)
    result = space.memo(
        _rank, inputs._replace(policy=space.choices.policy) if gated else inputs, name
    )
    resource = space.choices.resource
    return result.with_frontier(resource) if resource and resource in result.resources else result


def audit(space: Workspace) -> Audit:
    """Check the questions of the runs that a ranking has. None is left out for a mark or a leak."""
    inputs = _inputs(space, rankable(space))
    grades = tuple(
        Corrections(side.grades if inputs.use_corrected else ()) for side in inputs.corrections
    )
    unmarked = inputs._replace(corrections=grades, use_corrected=True, policy=None, scan=None)
    result = space.memo(_audit, unmarked)
    anchor = audited_run(space, result)
    marked = records_of(anchor, wrong_questions_in(space.annotations.get(anchor, {})))
    return result.with_marks([attempts[0] for attempts in marked.values()])


def audited_run(space: Workspace, result: Audit) -> Run:
    """The loaded run by whose tasks and ids an audit names its items."""
    return next(run for run in space.runs if run.records is result.panel.anchor.records)


def rankable(space: Workspace) -> Runs:
    """Every run, bar the sample's nightly ones."""
    nightly = series(space) if space.synthetic and _series_of(space) else ()
    return tuple(run for run in space.runs if run not in nightly)


def history(space: Workspace, runs: Runs = (), order: str | None = None) -> History:
    """Follow these runs in this order; by default the series, in the order that the user chose."""
    runs = runs or series(space)
    inputs = _inputs(space, runs)
    if space.synthetic and (policy := inputs.policy):  # The sample's nightly eval is a smaller one.
        parts = {None, *runs[-1].tasks, *runs[-1].metrics}
        criteria = tuple(rule for rule in policy.criteria if {rule.task, rule.metric} <= parts)
        inputs = inputs._replace(policy=replace(policy, criteria=criteria, file="", sha256=""))
    return space.memo(_follow, inputs, order or chosen_order(space, runs))


def chosen_order(space: Workspace, runs: Runs = ()) -> str | None:
    """The user's order, with any word on how dates are written, unless its column has gone."""
    order = space.choices.order
    return order if OrderChoice.parse(order).column in (None, *orders(space, runs)) else None


def not_followed(space: Workspace, runs: Runs) -> str:
    """A notice of the user's runs that a history of these leaves out, if there are any."""
    others = [space.name_of(run) for run in space.runs if run not in runs and not space.synthetic]
    return (
        f"This is the longest series among your runs. Not in it: {listed(others)}."
        if others
        else ""
    )


def series(space: Workspace) -> Runs:
    """The runs that a history follows: the longest series among them, or else them all."""
    return next(iter(_series_of(space)), tuple(space.runs))


def orders(space: Workspace, runs: Runs = ()) -> list[str]:
    """What a history could be told to order by."""
    return [BY_NAME, AS_GIVEN, *space.memo(_order_columns, runs or series(space))]


def opening_page(space: Workspace) -> Literal["ranking", "history"] | None:
    """The page that newly loaded runs open on, if they are too many for one review."""
    if len(space.runs) < MANY or space.synthetic:
        return None
    return "history" if _are_most(_series_of(space)[:1], space) else "ranking"


def poolable_groups(space: Workspace) -> list[Runs]:
    """One model's runs of different dates, which may be repeats and no series.

    A few among many others are rather a vendor's releases, whose names hold their dates.
    """
    groups = [] if space.synthetic else space.memo(_dated_groups, tuple(_series_of(space)))
    return groups if _are_most(groups, space) else []


def pool_runs(space: Workspace) -> Workspace:
    """With each such group as one run, whose repeats they are."""
    notices = []
    for group in poolable_groups(space):
        names = _names(space, group)
        run = pooled(group, _common_name(names))
        space = steps.remove_runs(steps.add_runs(space, Upload((run,))), *group)
        notices.append(f"Pooled {listed([*names])} as repeats of {run.name}.")
    return replace(space, notices=tuple(notices)).with_settings(pool=True)


def open_pair(
    space: Workspace, study: Ranking | History, baseline: str, candidate: str
) -> Workspace:
    """With two of a study's runs chosen, and a word on why their review's scores may differ."""
    runs = {space.name_of(run): run for run in space.runs}
    start = replace(space, choices=space.choices.with_settings(unscored=None, where={}, by=None))
    chosen = steps.choose_pair(start, runs[baseline], runs[candidate])
    settings = space.choices.settings
    kept = chosen.choices.with_settings(unscored=settings.unscored, where=settings.where)
    chosen = replace(chosen, choices=kept)
    pair = chosen.compared
    return chosen.with_notice(_other_items(study, pair.decision) if pair else "")


def _other_items(study: Ranking | History, pair: Comparison) -> str:
    """Where a pair shares other items than all of a study's runs do; blank if it does not."""
    studied = {(row.task, row.metric): row.items for row in study.rows}
    rows = [row for row in pair.rows if studied.get(row.key, row.items) != row.items]
    if not rows:
        return ""
    row = max(rows, key=lambda row: abs(row.items - studied[row.key]))
    where = f" of {pair.row_names()[row.key]}" if len(pair.rows) > 1 else ""
    more = f", and so on for {counted(len(rows) - 1, 'more row')}" if len(rows) > 1 else ""
    return (
        f"Scores here differ from the {'ranking' if isinstance(study, Ranking) else 'history'}’s."
        f" This review uses all {row.items:,} items{where} that these two runs share, where that"
        f" used the {studied[row.key]:,} that every run has{more}."
    )


class _Inputs(NamedTuple):
    """A study's runs, and all that a review of two of them would take into account."""

    runs: Runs
    names: tuple[str, ...]
    corrections: tuple[Corrections, ...]
    use_corrected: bool
    settings: Settings
    policy: Policy | None
    scan: Scan | None
    screened_columns: tuple[str, ...]
    exclude_flagged: bool

    def prepare(self) -> tuple[list[Run], list[Note]]:
        """The runs named, corrected and screened, with notes on what that did."""
        runs = [*map(with_name, self.runs, self.names)]
        notes: list[Note] = []
        if self.use_corrected:
            runs = [side.applied_to(run) for run, side in zip(runs, self.corrections, strict=True)]
        if self.scan:
            must_pass, exclude = self.settings.must_pass, self.exclude_flagged
            runs, notes = screen_runs(
                runs, self.scan, self.screened_columns, must_pass, exclude=exclude
            )
        if count := sum(len(side.grades) for side in self.corrections if self.use_corrected):
            grades = counted(count, "corrected grade")
            notes.append(Note("corrected", f"These scores use {grades}."))
        if count := max((len(side.questions) for side in self.corrections), default=0):
            wrong = f"{counted(count, 'question')} marked as wrong."
            text = (
                f"leave out {wrong} {HINDSIGHT}" if self.use_corrected else f"still count {wrong}"
            )
            notes.append(Note("corrected", f"These scores {text}"))
        return runs, notes


def _inputs(space: Workspace, runs: Runs) -> _Inputs:
    choices = space.choices
    return _Inputs(
        runs,
        _names(space, runs),
        tuple(corrections_of(run, space.annotations.get(run, {})) for run in runs),
        choices.use_corrected,
        replace(choices.settings, by=None),
        choices.policy if choices.policy.asks_for_more else None,
        space.scan,
        space.screened_columns,
        choices.exclude_flagged,
    )


def _names(space: Workspace, runs: Runs) -> tuple[str, ...]:
    return tuple(map(space.name_of, runs))


def _rank(inputs: _Inputs, baseline: str | None) -> Ranking:
    runs, notes = inputs.prepare()
    result = rank_runs(runs, baseline, inputs.settings, inputs.policy)
    return replace(result, notes=(*notes, *result.notes))


def _audit(inputs: _Inputs) -> Audit:
    runs, notes = inputs.prepare()
    result = audit_runs(runs, inputs.settings)
    return replace(result, notes=(*notes, *result.notes))


def _follow(inputs: _Inputs, order: str | None) -> History:
    runs, notes = inputs.prepare()
    result = follow_runs(runs, inputs.settings, order, inputs.policy)
    return replace(result, notes=(*notes, *result.notes))


def _series_of(space: Workspace) -> list[Runs]:
    return space.memo(_series_among, tuple(space.runs))


def _are_most(groups: Sequence[Runs], space: Workspace) -> bool:
    return 2 * sum(map(len, groups)) > len(space.runs)


def _series_among(runs: Runs) -> list[Runs]:
    """The groups of runs that are one model over time, the longest first."""
    alike = defaultdict(list)
    for run in runs:
        alike[without_stamps(run.name)].append(run)
    groups = [
        tuple(group) for group in alike.values() if len(group) >= MANY and looks_like_series(group)
    ]
    return sorted(groups, key=len, reverse=True)


def _dated_groups(groups: Sequence[Runs]) -> list[Runs]:
    return [
        runs
        for runs in groups
        if all(run.layout == "items" for run in runs) and Order.of(runs).kind == "date"
    ]


def _order_columns(runs: Runs) -> list[str]:
    """The columns with one value in each run, and not the same in all."""
    shared = set.intersection(*(set(run.records) for run in runs)) - {*KEYS, *TEXTS}
    return [
        column
        for column in sorted(shared)
        if len({run.records[column].iloc[0] for run in runs}) > 1
        and all(run.records[column].nunique() == 1 for run in runs)
    ]


def _common_name(names: Sequence[str]) -> str:
    parts = [re.split(r" \(|\)|/", name) for name in names]
    shared = [part for part in parts[0] if part and all(part in others for others in parts)]
    return "/".join(shared) or "pooled runs"
