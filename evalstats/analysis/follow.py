"""Building a `History`: order the runs, find each row's change points, check the newest run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, pairwise
from typing import Self

import numpy as np

from evalstats.analysis.checklist import RERUN, Line, checklist, tolerated_rows
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import compare_pair
from evalstats.analysis.findings import Finding, Loss
from evalstats.analysis.gate import FAILED, UNDECIDED, Concern, concerns_about
from evalstats.analysis.history import EvalChange, History
from evalstats.analysis.order import Order, split_series
from evalstats.analysis.panel import (
    Panel,
    checked_runs,
    estimate_notes,
    require_two,
    set_aside_notes,
)
from evalstats.analysis.scores import require_items
from evalstats.analysis.sensitivity import OVERALL, WHOLE, Check, Checks, Conclusions, Place
from evalstats.analysis.tracks import (
    ItemHistory,
    SeriesInput,
    Step,
    Track,
    item_histories,
    series_inputs,
    tracks_of,
)
from evalstats.analysis.verdict import Verdict
from evalstats.errors import InputError
from evalstats.model.criteria import Policy
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.change_points import FEWEST_FOR_SCATTER

_REPLACED_BY_TRACKS = ("regression", "overall_regression", "overall_drift")
"""A pair's concerns that a history replaces with its own, which allow for the runs' wobble."""
_HIDDEN_LOSS_ALPHA = 0.1
"""The share of α that a hidden loss must reach, since it is tested against two runs that wobble."""


@dataclass(frozen=True, eq=False)
class _Series:
    """The runs that a history follows, and each row's track."""

    aligned: Panel
    """Also the runs with too few scores to be followed."""
    panel: Panel
    inputs: Sequence[SeriesInput]
    rows: Sequence[Track]
    overall: Track | None

    @classmethod
    def of(cls, runs: Sequence[Run], order: Order, settings: Settings) -> Self:
        aligned = Panel.of(runs, settings)
        followed = np.zeros(len(aligned.runs), dtype=bool)
        for row in series_inputs(aligned.rows, settings):
            followed |= row.runs
        if not followed.any():
            require_items(aligned.rows)
        panel = aligned.of_runs(followed, "too few scores on the others’ items")
        inputs = series_inputs(panel.rows, settings) if len(panel.runs) > 1 else []
        left_out = {**order.left_out, **panel.left_out}
        require_two(len(panel.runs) if inputs or len(panel.runs) < 2 else 0, left_out)
        return cls(aligned, panel, inputs, *tracks_of(inputs, settings))

    @property
    def tracks(self) -> dict[Place, Track]:
        """Each row's track by its key, and the overall row's."""
        tracks: dict[Place, Track] = {
            given.row.key: track for given, track in zip(self.inputs, self.rows, strict=True)
        }
        return tracks | ({OVERALL: self.overall} if self.overall else {})

    def with_tracks(self, tracks: dict[Place, Track]) -> Self:
        rows = [track for place, track in tracks.items() if place != OVERALL]
        return replace(self, rows=rows, overall=tracks.get(OVERALL))

    def conclusions(self) -> Conclusions:
        """Which rows changed for the better or the worse, and which falls still stand."""
        losses: set[tuple[Place, Loss]] = set()
        for place, track in self.tracks.items():
            losses |= {(place, "regression") for _ in track.losses}
            losses |= {(place, "unconfirmed") for _ in track.possible_losses}
        verdicts = {place: _verdict(track) for place, track in self.tracks.items()}
        return Conclusions(verdicts, frozenset(losses))


def follow_runs(
    runs: Sequence[Run], settings: Settings, column: str | None = None, policy: Policy | None = None
) -> History:
    """Order the runs, by `column` if one is given; find each row's changes; check the newest."""
    if isinstance(runs, Sequence) and all(isinstance(run, Run) for run in runs):
        runs = split_series(runs, column)
    runs = checked_runs(runs)
    order = Order.of(runs, column)
    return _follow(order, settings, policy, _check_dates(runs, order, settings, policy))


def _check_dates(
    runs: Sequence[Run], order: Order, settings: Settings, policy: Policy | None
) -> Check | None:
    """Whether the answer hangs on how the dates are read, where they fit several ways or none."""
    if (question := order.question) is None:
        return None
    if order.kind:
        histories = [
            _follow(Order.of(runs, str(answer.choices["order"])), settings, policy, None)
            for answer in question.answers
        ]
        answers = {(history.gate().status, *map(_verdict, history.tracks)) for history in histories}
        if len(answers) == 1:  # Only the day of a change can still differ.
            has_moves = any(track.moves for track in histories[0].tracks)
            places = frozenset([WHOLE] if has_moves else [])
            return Check(replace(question, status="assumed"), places)
    return Check.untried(replace(question, decisive=True))


def _follow(
    order: Order, settings: Settings, policy: Policy | None, dates_check: Check | None
) -> History:
    require_two(len(order.runs), order.left_out)
    runs = order.scored_runs
    series = _Series.of(runs, order, settings)
    pairs = _compare_newest(series)
    lines = _checklist(series, order, pairs, policy) if policy else ()
    is_pair = len(series.aligned.runs) == 2 and bool(pairs)
    if is_pair:
        series, concerns, checks = _as_a_pair(series, next(iter(pairs.values())), lines)
    else:
        concerns, checks = _check_newest(series, pairs, lines)
        checks |= series.aligned.check(
            series.conclusions(), lambda other: _Series.of(runs, order, other).conclusions()
        )
        if at := _deterministic_change(series.panel):
            series, exact_checks = _with_falls_at(series, at)
            checks |= exact_checks
    checks = Checks(tuple(filter(None, [dates_check or _check_order(order, series)]))) | checks
    series = series.with_tracks(
        {place: _withhold_guessed(track, place, checks) for place, track in series.tracks.items()}
    )

    panel, names = series.panel, [run.name for run in series.panel.runs]
    left_out = {**order.left_out, **panel.left_out}
    if unplaced := [*order.left_out, *{order.runs[-1].name}.intersection(left_out)]:
        text = f"The newest run may be one that was set aside: {listed(unplaced)}."
        concerns.append(Concern("incomplete", UNDECIDED, text, RERUN))
    items, changes = [*_item_histories(series)], tuple(_eval_changes(panel))
    originals = {run.name: run for run in order.runs}
    return History(
        runs=tuple(originals[name] for name in names),
        moments=tuple(order.moments[name] for name in names),
        ordered_by=order.kind and f"the {order.kind} in {order.place}",
        rows=tuple(series.rows),
        overall=series.overall,
        eval_changes=changes,
        broken=_broken_items(items, series.rows),
        flaky=tuple(
            sorted((item for item in items if not item.broke_at), key=lambda item: -item.flips)
        ),
        set_aside=left_out,
        concerns=tuple(concerns),
        settings=settings,
        policy=policy,
        checklist=lines,
        guarded=_guarded_tracks(series, lines, checks, is_pair=is_pair),
        notes=(
            *order.notes,
            *set_aside_notes(left_out),
            *_series_notes(series, changes),
            *panel.gap_notes([given.row for given in series.inputs], names),
            *estimate_notes(panel.rows, [given.shared() for given in series.inputs]),
            *(Note(gap.code, gap.text) for gap in concerns if gap.code == "depends_on_unscored"),
            *panel.notes,
        ),
        checks=checks,
    )


def _compare_newest(series: _Series) -> dict[str, Comparison]:
    """The newest run against the one before, and the most typical earlier one, by their names.

    The second finds what went wrong some runs ago, which the one before then shares.
    """
    panel, newest = series.aligned, series.aligned.runs[-1]
    before = [run for run in series.panel.runs if run is not newest][-1]
    pairs = {}
    for run in (before, _most_typical(panel)):
        if run.name not in pairs:
            with suppress(InputError):  # Each goes with the anchor, but they may share no task.
                pairs[run.name] = compare_pair(panel.pair(run, newest))
    return pairs


def _checklist(
    series: _Series, order: Order, pairs: dict[str, Comparison], policy: Policy
) -> tuple[Line, ...]:
    """The newest run against the level before a confirmed change, or else the most typical run."""
    runs, settings = {run.name: run for run in series.aligned.runs}, series.panel.settings
    newest = series.aligned.runs[-1]

    @cache
    def against(name: str) -> tuple[Line, ...]:
        pair = pairs.get(name) or compare_pair(series.aligned.pair(runs[name], newest))
        return checklist(pair, policy)

    @cache
    def series_of(metric: str | None, *where: tuple[str, Sequence[str]]) -> _Series:
        """A time, a cost or some items may change in a run where no row of the history does."""
        narrowed = replace(settings, where={**settings.where, **dict(where)})
        if metric:
            narrowed = replace(narrowed, metrics=(metric,), primary=(), margin=None)
        with suppress(InputError):
            return _Series.of([*runs.values()], order, narrowed)
        return series

    def reference(line: Line) -> str:
        if not line.is_change or line.value is None or len(runs) == 2:
            return usual
        if len(line.rows) == 1 and line.rows[0] in series.tracks:
            return _level_before(series, [series.tracks[line.rows[0]]]).name
        task, where = (line.criterion.task, line.criterion.where) if line.criterion else (None, {})
        followed = series_of(line.metric, *where.items()) if line.metric or where else series
        of_task = [row for row in followed.rows if task and str(row.task).lower() == task.lower()]
        overall = followed.overall if line.metric is None else None
        tracks = [overall] if overall else of_task or [*followed.tracks.values()]
        return _level_before(followed, tracks).name

    usual = _most_typical(series.aligned).name
    return tuple(against(reference(line))[at] for at, line in enumerate(against(usual)))


def _level_before(series: _Series, tracks: Sequence[Track]) -> Run:
    """The most typical run before these tracks changed, or else of all the earlier runs."""
    falls = [(track, move) for track in tracks for move in track.losses]
    moves = [(track, move) for track in tracks for move in track.moves]
    if not moves:
        return _most_typical(series.aligned)
    # Every fall that still stands counts, so the level is that before the first of them.
    track, move = (min if falls else max)(falls or moves, key=lambda pair: pair[1].start)
    first = max((step.end for step in track.steps if step.end <= move.start), default=0)
    return _most_typical(series.panel, first, move.start + 1)


def _guarded_tracks(
    series: _Series, lines: Sequence[Line], checks: Checks, *, is_pair: bool
) -> tuple[Track, ...]:
    """Without the rows whose loss is tolerated, and with an overall row that leaves them out."""
    excused, covered = tolerated_rows(lines)
    rows = [track for place, track in series.tracks.items() if place not in (OVERALL, *excused)]
    overall = series.overall
    if covered:  # A pair's own concerns tell of its overall row.
        rest = [given for given in series.inputs if given.row.key not in covered]
        overall = None if is_pair else tracks_of(rest, series.panel.settings)[1]
        overall = overall and _withhold_guessed(overall, OVERALL, checks)
    return (*filter(None, [overall]), *rows)


def _most_typical(panel: Panel, start: int = 0, stop: int = -1) -> Run:
    """Of these runs, or all but the newest, the one nearest their median in scores and gaps."""
    runs = slice(start, stop)
    distance = np.zeros(len(panel.runs[runs]))
    for row in panel.rows:
        scored, scores = row.has_score[runs], row.scores[runs] / row.max_change
        for mask in (scored, row.present[runs]):
            distance += (mask != (mask.mean(axis=0) >= 0.5)).mean(axis=1)
        if (known := scores[:, scored.any(axis=0)]).size:
            distance += np.nan_to_num(np.abs(known - np.nanmedian(known, axis=0))).mean(axis=1)
    return panel.runs[runs][int(distance.argmin())]


def _as_a_pair(
    series: _Series, pair: Comparison, lines: Sequence[Line]
) -> tuple[_Series, list[Concern], Checks]:
    """Judge a history of two runs by their comparison: they show no run-to-run variance."""
    findings, tracks = _findings_by_track(series, pair), {}
    for place, track in series.tracks.items():
        verdict = finding.row_test.as_read if (finding := findings.get(place)) else "unclear"
        tracks[place] = _with_step(replace(track, steps=(), trend=None), 1, verdict)
    all_shown = all(row in findings.values() for row in pair.findings if row.as_given == "worse")
    told = _REPLACED_BY_TRACKS if not tolerated_rows(lines)[1] else ("regression",)
    concerns = [
        concern
        for concern in concerns_about(pair, Policy(), lines)
        if not (all_shown and concern.code in told)
    ]
    return series.with_tracks(tracks), concerns, pair.checks


def _deterministic_change(panel: Panel) -> int | None:
    """The last run in which any score changed, if the two before it are the same item by item.

    Such an eval repeats exactly, so that a change in it is neither wobble nor one among many.
    """

    def repeats(run: int) -> bool:
        neighbours = (row.scores[run - 1 : run + 1] for row in panel.rows)
        return all(np.array_equal(old, new, equal_nan=True) for old, new in neighbours)

    at = next((run for run in range(len(panel.runs) - 1, 1, -1) if not repeats(run)), None)
    return at if at and repeats(at - 1) else None


def _with_falls_at(series: _Series, at: int) -> tuple[_Series, Checks]:
    """With a step for each further loss that a comparison with the run before confirms."""
    try:
        pair = compare_pair(series.aligned.pair(*series.panel.runs[at - 1 : at + 1]))
    except InputError:
        return series, Checks()
    tracks = series.tracks
    for place, finding in _findings_by_track(series, pair).items():
        is_told = tracks[place].losses or any(step.end >= at for step in tracks[place].steps)
        if finding.as_given == "worse" and not is_told:
            tracks[place] = _with_step(tracks[place], at, "worse")
    return series.with_tracks(tracks), pair.checks.where(lambda check: check.matters)


def _findings_by_track(series: _Series, pair: Comparison) -> dict[Place, Finding]:
    """A comparison's finding for each track that has one."""
    findings: dict[Place, Finding | None] = {row.key: row for row in pair.rows}
    if len(pair.rows) == len(series.rows) == 1:  # The pair may know it by the other run's name.
        findings = dict(zip(series.tracks, pair.rows, strict=True))
    findings[OVERALL] = pair.overall
    return {place: finding for place in series.tracks if (finding := findings.get(place))}


def _with_step(track: Track, at: int, verdict: Verdict) -> Track:
    """With a last step at this run, if a comparison's verdict on it is a confirmed change."""
    track = replace(track, unconfirmed=())
    before, after = track.scores[at - 1 : at + 1]
    if verdict not in ("better", "worse") or before is None or after is None:
        return track
    step = Step(
        start=at - 1,
        end=at,
        before=before,
        after=after,
        verdict="better" if verdict == "better" else "worse",
        earliest=at,
        latest=at,
        lasts=True,
    )
    return replace(track, steps=(*track.steps, step))


def _check_newest(
    series: _Series, pairs: dict[str, Comparison], lines: Sequence[Line]
) -> tuple[list[Concern], Checks]:
    """The gaps and guesses in the newest run's comparisons, and the losses that no track shows."""
    concerns: dict[str, Concern] = {}
    checks, (excused, _) = Checks(), tolerated_rows(lines)
    for name, pair in pairs.items():
        alpha = _HIDDEN_LOSS_ALPHA * pair.settings.alpha
        hidden = [fall.text for fall in pair.collapses if fall.adjusted_p < alpha]
        tracks, findings = series.tracks, _findings_by_track(series, pair)
        followed = [findings[place] for place in findings if tracks[place].scores[-1] is not None]
        hidden += [
            f"{pair.row_names()[row.key]} is worse by {row.scale.amount(row.gain)}."
            for row in pair.rows
            if row.as_given == "worse" and row not in followed and row.key not in excused
        ]
        for concern in concerns_about(pair, Policy(), lines):
            if concern.code in _REPLACED_BY_TRACKS or concern.code == "collapse":
                continue
            concerns.setdefault(concern.text, _name_baseline(name, concern))
        for text in hidden:
            concerns.setdefault(text, _name_baseline(name, Concern("collapse", FAILED, text)))
        checks |= Checks(tuple(map(_without_regressions, pair.checks.all)))
    return [*concerns.values()], checks.where(lambda check: check.matters)


def _name_baseline(baseline: str, concern: Concern) -> Concern:
    return replace(
        concern, text=f"{concern.text.removesuffix('.')} (newest run against {baseline})."
    )


def _without_regressions(check: Check) -> Check:
    """Strip regressions from a pair's decisive check, since the tracks judge those."""
    if not check.assumption.decisive:
        return check
    losses = frozenset((place, loss) for place, loss in check.losses if loss != "regression")
    return replace(check, places=frozenset(), losses=losses)


def _verdict(track: Track) -> Verdict:
    """A track's changes in one word. `mixed` is a fall that recovered."""
    if track.losses:
        return "worse"
    if any(move.verdict == "worse" for move in track.moves):
        return "mixed"
    return "better" if track.moves else "unclear"


def _withhold_guessed(track: Track, place: Place, checks: Checks) -> Track:
    """Without the verdicts that come or go with the answer to a decisive assumption."""
    decisive = checks.where(lambda check: check.assumption.decisive)
    if any(check.voids_gate for check in decisive.all) or place in decisive.in_doubt:
        return track.withheld()
    return (
        replace(track, unconfirmed=()) if "unconfirmed" in checks.guessed_losses(place) else track
    )


def _item_histories(series: _Series) -> Iterator[ItemHistory]:
    """The items that broke or keep flipping, in the rows whose items have scores of their own."""
    for given, track in zip(series.inputs, series.rows, strict=True):
        row = given.row
        if row.paired and row.is_mean and not (row.resource or row.is_one_class):
            falls = [step.end for step in track.steps if step.verdict == "worse"]
            positions, runs = np.flatnonzero(given.runs), len(given.runs)
            yield from item_histories(given.shared(), positions, runs, series.panel.anchor, falls)


def _broken_items(items: Sequence[ItemHistory], rows: Sequence[Track]) -> tuple[ItemHistory, ...]:
    """The items that broke, those at a lasting fall first, since the others may be chance."""
    falls = {(row.task, row.metric): [move.end for move in row.losses] for row in rows}

    def doubt(item: ItemHistory) -> tuple[bool, bool]:
        ends = falls[item.task, item.metric]
        return not ends, item.broke_at not in ends

    return tuple(sorted((item for item in items if item.broke_at), key=doubt))


def _eval_changes(panel: Panel) -> Iterator[EvalChange]:
    """Where items came or went. Runs that draw their items afresh have no eval to change."""
    if all(row.paired for row in panel.rows):
        for run, (before, after) in enumerate(pairwise(panel.items), start=1):
            kept = len(np.intersect1d(before, after, assume_unique=True))
            if not kept == len(before) == len(after):
                yield EvalChange(run, len(after) - kept, len(before) - kept)


def _series_notes(series: _Series, changes: Sequence[EvalChange]) -> Iterator[Note]:
    """What limits the series: few runs, missing rows, and an eval that changed."""
    panel, inputs = series.panel, series.inputs
    names = [run.name for run in panel.runs]
    if len(names) < FEWEST_FOR_SCATTER:
        limit = "is not known, and may pass for a step"
        if len(names) > 2:
            limit = "is hardly known, so only a large change can be confirmed"
        lead = f"With fewer than {FEWEST_FOR_SCATTER} runs, the usual wobble from one to the next"
        yield Note("few_runs", f"{lead} {limit}.")
    lacks: dict[str, list[str]] = {}
    for given in inputs:
        if not given.runs.all():
            lacks.setdefault(listed([*compress(names, ~given.runs)]), []).append(given.name)
    for who, rows in lacks.items():
        yield Note("missing_tasks", f"All or most of {listed(rows)} is missing from {who}.")
    kept = {given.row.key for given in inputs}
    if rare := [name for key, name in panel.row_names.items() if key not in kept]:
        yield Note(
            "missing_tasks",
            f"Too few runs have {listed(rare)}, or its count or error, to follow it.",
        )
    if changes:
        places = [
            f"{names[change.run]} ({counted(change.added, 'item')} added, {change.removed:,}"
            " removed)"
            for change in changes
        ]
        text = f"The eval’s items changed at {listed(places)}."
        yield Note("eval_changed", f"{text} Runs are compared on the items that they share.")
    shared = [given.shared().scores for given in inputs if given.row.paired]
    if len(shared) == len(inputs) and all((scores == scores[0]).all() for scores in shared):
        yield Note("identical_runs", f"{listed(names)} score the same on every item.")


def _check_order(order: Order, series: _Series) -> Check | None:
    """The order is an assumption unless the user chose it."""
    if (assumption := order.assumption) is None:
        return None
    # A wrong order hides a step as readily as it makes one.
    changes = any(len({*track.scores}) > 1 for track in series.tracks.values())
    return Check(assumption, frozenset([WHOLE] if changes and not order.kind else []))
