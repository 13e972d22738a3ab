"""When a series of runs changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from evalstats.analysis.course import Course, EvalChange, ItemCourse, Track
from evalstats.analysis.history_headline import history_headline
from evalstats.analysis.item_courses import item_courses
from evalstats.analysis.order import AS_GIVEN, BY_NAME, Order
from evalstats.analysis.panel import Panel, checked_runs
from evalstats.analysis.panel_guesses import PanelGuess, checked, in_doubt
from evalstats.analysis.panel_notes import require_two, set_aside
from evalstats.analysis.selection import estimate_notes, gap_notes, row_name
from evalstats.analysis.serialise import SCHEMA
from evalstats.analysis.tracks import SeriesInput, followed_rows, tracks_of
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.stamp import kind_of
from evalstats.readers.series import split_by_column, split_by_stamp
from evalstats.stats.change_points import FEWEST_FOR_SCATTER


@dataclass(frozen=True, kw_only=True)
class History(Course):
    """A series of runs. `to_dict` is the form that scripts can rely on."""

    @property
    def headline(self) -> str:
        """The change that matters most, falls first."""
        return in_doubt(self.assumptions) or history_headline(self)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: unrounded, and in each metric's own units."""
        names = [run.name for run in self.runs]
        return {
            "schema": SCHEMA,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [own.to_dict() for own in self.assumptions],
            "runs": names,
            "rows": [_track_json(track, names) for track in self.rows],
            "overall": self.overall and _track_json(self.overall, names),
            "eval_changes": [
                {"run": names[own.run], "added": own.added, "removed": own.removed}
                for own in self.eval_changes
            ],
            "broken_items": [
                {
                    "task": own.task,
                    "metric": own.metric,
                    "item": own.item,
                    "run": names[own.broke_at or 0],
                }
                for own in self.broken
            ],
            "set_aside": dict(self.set_aside),
        }


def _track_json(track: Track, names: Sequence[str]) -> dict[str, Any]:
    return {
        "task": track.task,
        "metric": track.metric,
        "items": track.items,
        "scores": [*track.scores],
        "trend": track.trend and track.trend.verdict,
        "steps": [
            {
                "run": names[step.end],
                "difference": step.difference,
                "verdict": step.verdict,
                "earliest": names[step.earliest],
                "latest": names[step.latest],
                "lasts": step.lasts,
            }
            for step in track.steps
        ],
    }


def follow_runs(runs: Sequence[Run], settings: Settings, column: str | None = None) -> History:
    """Order the runs, by `column` if one is given, and find each row's steps and trend."""
    order = Order.of(checked_runs(_split(runs, column)), column)
    require_two(len(order.runs), order.left_out)
    history, guesses = _history(order, column, settings)
    others = checked(guesses, history, settings, lambda other: _history(order, column, other)[0])
    return replace(history, assumptions=(*history.assumptions, *others))


def _history(
    order: Order, column: str | None, settings: Settings
) -> tuple[History, Sequence[PanelGuess]]:
    panel = Panel.of([_without_stamp_metrics(run, column) for run in order.runs], settings)
    panel = panel.subset(_in_any_row(panel, settings), "too few scores on the others’ items")
    left_out = {**order.left_out, **panel.left_out}
    require_two(len(panel.runs), left_out)
    names = [run.name for run in panel.runs]
    followed = followed_rows(panel.rows, settings)
    require_two(len(names) if followed else 0, left_out)
    rows, overall = tracks_of(followed, settings)
    tracks = [*rows, *filter(None, [overall])]
    hidden = [*_hidden_losses(followed, tracks, settings)]
    unplaced = [*order.left_out, *{order.runs[-1].name}.intersection(left_out)]
    items = [*_items(followed, rows, panel)]
    changes = tuple(_eval_changes(panel))
    originals = {run.name: run for run in order.runs}
    history = History(
        runs=tuple(originals[name] for name in names),
        moments=tuple(order.moments[name] for name in names),
        ordered_by=order.kind and f"the {order.kind} in {order.place}",
        rows=tuple(rows),
        overall=overall,
        eval_changes=changes,
        broken=_broken(items, rows),
        flaky=tuple(sorted((own for own in items if not own.broke_at), key=lambda own: -own.flips)),
        set_aside=left_out,
        blocks=tuple(_blocks(followed, names, settings)),
        doubts=(*hidden, *_newest_doubts(followed, panel, unplaced, settings)),
        settings=settings,
        notes=(
            *_order_note(order, column),
            *set_aside(left_out),
            *_series_notes(followed, panel, changes),
            *gap_notes([(own.row, names) for own in followed], settings),
            *estimate_notes(panel.rows, [own.shared() for own in followed]),
            *(Note("depends_on_unscored", text) for text in hidden),
            *panel.notes,
        ),
        assumptions=() if column else (_order_assumption(order, tracks),),
    )
    return history, panel.guesses


def _split(runs: Sequence[Run], column: str | None) -> Sequence[Run]:
    """One table may hold a model's whole series, which was read as repeats."""
    if isinstance(runs, Run | str) or not all(isinstance(run, Run) for run in runs):
        return runs
    parts = (
        split_by_column(run, column) if column else split_by_stamp(run, "dated") for run in runs
    )
    return [run for own in parts for run in own]


def _without_stamp_metrics(run: Run, column: str | None) -> Run:
    """A column of step numbers places a run, and is no score of it."""
    stamps = [name for name in run.metrics if name == column or kind_of(name)]
    if len(stamps) in (0, len(run.metrics)):
        return run
    metrics = {
        name: replace(run.metrics[name], default=False, default_guessed=False) for name in stamps
    }
    return replace(run, metrics={**run.metrics, **metrics})


def _in_any_row(panel: Panel, settings: Settings) -> np.ndarray:
    none = np.zeros(len(panel.runs), dtype=bool)
    return np.any([none, *(own.runs for own in followed_rows(panel.rows, settings))], axis=0)


def _hidden_losses(
    followed: Sequence[SeriesInput], tracks: Sequence[Track], settings: Settings
) -> Iterator[str]:
    """The falls that appear only when unscored and lost items are at the worst score."""
    stressed = [own.at_worst() for own in followed]
    has_gaps = any(new.row is not old.row for new, old in zip(stressed, followed, strict=True))
    if settings.unscored is None and has_gaps:
        rows, overall = tracks_of(stressed, settings)
        pairs = zip(tracks, filter(None, [*rows, overall]), strict=True)
        if names := [old.name for old, new in pairs if _may_fall(new) and not _may_fall(old)]:
            yield (
                f"With unscored and missing items at the worst score, {listed(names)} would show"
                " a fall."
            )


def _may_fall(track: Track) -> bool:
    return bool(track.losses or track.possible_losses)


def _blocks(
    followed: Sequence[SeriesInput], names: Sequence[str], settings: Settings
) -> Iterator[str]:
    """As in a review of the newest run against the one before."""
    for own in followed:
        if own.row.task in settings.must_pass and own.runs[-1]:
            gains = own.row.scale.sign * own.row.scores[own.runs][-2:]
            gains = gains if own.row.paired else np.nanmean(gains, axis=1, keepdims=True)
            if broken := int((gains[1] < gains[0]).sum()):
                what = counted(broken, "must-pass item") if own.row.paired else "A must-pass score"
                yield f"{what} got worse in {own.name} at {names[-1]}."


def _newest_doubts(
    followed: Sequence[SeriesInput], panel: Panel, unplaced: Sequence[str], settings: Settings
) -> Iterator[str]:
    if unplaced:
        yield f"The newest run may be one that was set aside: {listed([*unplaced])}."
    newest, before = panel.runs[-1], panel.runs[-2]
    lacking = [own.name for own in followed if own.runs[-2] and not own.runs[-1]]
    if len(before.tasks) > 1:
        lacking += sorted(
            set(before.tasks) - set(newest.tasks) - {own.row.task for own in followed}
        )
    if lacking and settings.unscored != "exclude":
        yield f"The newest run, {newest.name}, lacks all or most of {listed(lacking)}."


def _items(
    followed: Sequence[SeriesInput], rows: Sequence[Track], panel: Panel
) -> Iterator[ItemCourse]:
    for own, track in zip(followed, rows, strict=True):
        if own.row.paired and own.row.is_mean and not own.row.apart:
            falls = [step.end for step in track.steps if step.verdict == "worse"]
            positions = np.flatnonzero(own.runs)
            yield from item_courses(own.shared(), positions, len(own.runs), panel.anchor, falls)


def _broken(items: Sequence[ItemCourse], rows: Sequence[Track]) -> tuple[ItemCourse, ...]:
    """Those that a standing fall explains come first, since the others may be chance."""
    falls = {(row.task, row.metric): [move.end for move in row.losses] for row in rows}

    def doubt(item: ItemCourse) -> tuple[bool, bool]:
        ends = falls[item.task, item.metric]
        return not ends, item.broke_at not in ends

    return tuple(sorted((own for own in items if own.broke_at), key=doubt))


def _eval_changes(panel: Panel) -> Iterator[EvalChange]:
    """Runs that draw their items afresh have no eval to change."""
    if all(row.paired for row in panel.rows):
        for run, (before, after) in enumerate(pairwise(panel.items), start=1):
            kept = len(np.intersect1d(before, after, assume_unique=True))
            if not kept == len(before) == len(after):
                yield EvalChange(run, len(after) - kept, len(before) - kept)


def _series_notes(
    followed: Sequence[SeriesInput], panel: Panel, changes: Sequence[EvalChange]
) -> Iterator[Note]:
    names = np.array([run.name for run in panel.runs], dtype=object)
    if len(names) < FEWEST_FOR_SCATTER:
        yield Note(
            "few_runs",
            f"With fewer than {FEWEST_FOR_SCATTER} runs, the usual wobble from one run to the next"
            " is hardly known, so only a large change can be confirmed.",
        )
    lacks: dict[str, list[str]] = {}
    for own in followed:
        if not own.runs.all():
            lacks.setdefault(listed([*names[~own.runs]]), []).append(own.name)
    for who, rows in lacks.items():
        yield Note("missing_tasks", f"All or most of {listed(rows)} is missing from {who}.")
    kept = {own.row.key for own in followed}
    if rare := [row_name(row, panel.rows) for row in panel.rows if row.key not in kept]:
        yield Note("missing_tasks", f"Too few runs have {listed(rare)} to follow it.")
    if changes:
        places = [
            f"{names[own.run]} ({counted(own.added, 'item')} added, {own.removed:,} removed)"
            for own in changes
        ]
        text = f"The eval’s items changed at {listed(places)}."
        yield Note("eval_changed", f"{text} Runs are compared on the items that they share.")
    shared = [own.shared().scores for own in followed if own.row.paired]
    if len(shared) == len(followed) and all((own == own[0]).all() for own in shared):
        yield Note("identical_runs", f"{listed([*names])} score the same on every item.")


def _order_note(order: Order, column: str | None) -> Iterator[Note]:
    if order.kind is None and column is None:
        yield Note(
            "no_order",
            f"No date, step or version tells {listed([run.name for run in order.runs])} apart, so"
            " they stand in the order in which they were given.",
        )


def _order_assumption(order: Order, tracks: Sequence[Track]) -> Assumption:
    first, last = order.runs[0].name, order.runs[-1].name
    way = f"by the {order.kind} in {order.place}" if order.kind else "as they were given"
    return Assumption(
        code="order",
        subject=order.kind or "order",
        status="assumed",
        text=f"The runs are ordered {way}, from {first} to {last}.",
        question=f"Is {first} the oldest run, and {last} the newest?",
        answers=(
            Answer("Keep the order given", ("--order", AS_GIVEN), {"order": AS_GIVEN}),
            Answer("Order by name", ("--order", BY_NAME), {"order": BY_NAME}),
        ),
        # A wrong order hides a step as readily as it makes one.
        matters=order.kind is None and any(len({*own.scores}) > 1 for own in tracks),
    )
