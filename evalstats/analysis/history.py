"""The result of following a series of runs: its changes in sentences, and its gate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalstats.analysis.checklist import Line
from evalstats.analysis.gate import FAILED, UNDECIDED, Concern, Gate
from evalstats.analysis.order import RunLabel
from evalstats.analysis.sensitivity import Checks
from evalstats.analysis.serialise import SCHEMA
from evalstats.analysis.tracks import ItemHistory, Move, Step, Track
from evalstats.analysis.verdict import primary_of
from evalstats.model.assumption import Assumption
from evalstats.model.criteria import Policy
from evalstats.model.notes import Note, few_names, fitting, short_id, short_name
from evalstats.model.run import Run
from evalstats.model.settings import Settings

TrackMove = tuple[Track, Move]


@dataclass(frozen=True)
class EvalChange:
    """Items that a run has and the one before lacks, and the reverse."""

    run: int
    added: int
    removed: int


@dataclass(frozen=True, kw_only=True)
class History:
    """A series of runs. `to_dict` is the form that scripts can rely on."""

    runs: tuple[Run, ...]
    moments: tuple[RunLabel, ...]
    """Oldest first, like `runs`."""
    ordered_by: str | None
    """Such as "the date in their names"; None when the runs stand as given."""
    rows: tuple[Track, ...]
    overall: Track | None
    eval_changes: tuple[EvalChange, ...]
    broken: tuple[ItemHistory, ...]
    flaky: tuple[ItemHistory, ...]
    set_aside: Mapping[str, str]
    concerns: tuple[Concern, ...]
    """What the gate's rules find in the newest run, beside earlier ones, that no track shows."""
    settings: Settings
    policy: Policy | None
    checklist: tuple[Line, ...]
    """The newest run against the policy's criteria."""
    guarded: tuple[Track, ...]
    """The tracks whose falls the gate goes by: all, unless a criterion tolerates a loss."""
    notes: tuple[Note, ...]
    checks: Checks = field(repr=False)

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The overall row first."""
        return (self.overall, *self.rows) if self.overall else self.rows

    @property
    def primary(self) -> Track | None:
        return primary_of(self.overall, ((track, track.guards) for track in self.rows))

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What was guessed, and whether a finding hangs on it."""
        return self.checks.assumptions

    @property
    def blocks(self) -> list[str]:
        """What fails the gate although no track shows it, a sentence each."""
        return [concern.text for concern in self.concerns if concern.effect is FAILED]

    @property
    def doubts(self) -> list[str]:
        """Why a fall in the newest run could go unseen, a sentence each."""
        return [concern.text for concern in self.concerns if concern.effect is UNDECIDED]

    @property
    def headline(self) -> str:
        """Whether the newest run meets the bar; without one, the change that matters most."""
        return self.gate().headline or self.main_change

    @property
    def main_change(self) -> str:
        """The change that matters most, falls first."""
        lead = self.leading_move
        sentence = _reason_for_no_move(self) if lead is None else _with_context(self, *lead)
        return self.settings.scoped(sentence)

    @property
    def leading_move(self) -> TrackMove | None:
        """The step or trend that the headline reports, if any."""
        return _leading_move(self)

    def gate(self) -> Gate:
        """Failed while a confirmed fall stands, and undecided if one could be going unseen."""
        concerns = [*self._falls(), *self.concerns]
        return Gate.of(
            concerns, self.checks, self.policy or Policy(), self.checklist, self.settings.scope
        )

    def _falls(self) -> Iterator[Concern]:
        for track in self.guarded:
            for move in track.losses:
                yield Concern("regression", FAILED, f"{self.describe(track, move)}.")
            for move in track.possible_losses:
                text = f"{self.describe(track, move)}."
                yield Concern("few_runs", UNDECIDED, text, "Add more runs.")

    def describe(self, track: Track, move: Move) -> str:
        """One change: "Refunds fell 12.0 points on 17 December and has not recovered"."""
        moments, amount = self.moments, track.scale.amount(move.difference)
        subject, when = track.name, moments[move.end].when
        if track.task is None or (track is self.primary and track.is_unnamed):
            subject = "The overall score" if track.task is None else "The score"
        if move in track.unconfirmed:
            subject = subject if subject == track.name else subject.lower()
            change = f"{'rise' if move.difference > 0 else 'drop'} of {amount}"
            return f"Too few runs to tell: a {change} in {subject} {when} may be the usual wobble"
        verb = "rose" if move.difference > 0 else "fell"
        if not isinstance(move, Step):
            span = f"from {moments[move.start].label} to {moments[move.end].label}"
            return f"{subject} {verb} gradually, by {amount} {span}"
        sentence = f"{subject} {verb} {amount} {when}"
        if move.verdict != "worse":
            return sentence
        back = [step for step in track.steps if step.end > move.end and step.verdict == "better"]
        if move.lasts:
            return f"{sentence} and has {'only partly' if back else 'not'} recovered"
        return f"{sentence} and recovered {moments[back[0].end].when if back else 'since'}"

    def to_dict(self, *, texts: bool = True) -> dict[str, Any]:
        """Strict JSON values: unrounded, and in each metric's own units."""
        names = [run.name for run in self.runs]
        return {
            "schema": SCHEMA,
            "headline": self.headline,
            "notes": [note.to_dict() for note in self.notes],
            "assumptions": [assumption.to_dict(texts=texts) for assumption in self.assumptions],
            **(self.gate().to_criteria_dict(texts=texts) if self.checklist else {}),
            "runs": names,
            "rows": [_track_json(track, names) for track in self.rows],
            "overall": self.overall and _track_json(self.overall, names),
            "eval_changes": [
                {"run": names[change.run], "added": change.added, "removed": change.removed}
                for change in self.eval_changes
            ],
            "broken_items": [
                {
                    "task": item.task,
                    "metric": item.metric,
                    "item": item.item if texts else short_id(item.item),
                    "run": names[item.broke_at or 0],
                }
                for item in self.broken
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
                "withheld": step.withheld,
                "earliest": names[step.earliest],
                "latest": names[step.latest],
                "lasts": step.lasts,
            }
            for step in track.steps
        ],
    }


def _leading_move(history: History) -> TrackMove | None:
    """Choose the change to headline: a lasting fall first, unless the overall score rose.

    Good news waits for whatever stops the gate.
    """
    tracks, primary = history.tracks, history.primary
    questions = history.checks.questions
    is_blocked = any(concern.code == "must_pass" for concern in history.concerns)
    is_void = any(check.voids_gate for check in history.checks.all)
    if is_blocked or is_void or any(question.status == "doubted" for question in questions):
        return None
    standing = _by_size([(track, move) for track in history.rows for move in track.losses])
    if primary and primary.losses and len({track for track, _ in standing}) not in (1, 2):
        return _by_size([(primary, move) for move in primary.losses])[0]
    rise = _lasting_gain(primary) if primary and not primary.losses else None
    if standing:
        return (primary, rise) if primary and rise else standing[0]
    moves = _by_size([(track, move) for track in tracks for move in track.moves])
    withheld = [(track, move) for track, move in moves if move.withheld]
    unsure = _by_size([(track, move) for track in tracks for move in track.possible_losses])
    if history.blocks or withheld or unsure or history.doubts or history.checks.doubts:
        return None if history.blocks else next(iter([*withheld, *unsure]), None)
    if primary and rise:
        return primary, rise
    dips = [(track, move) for track, move in moves if move.verdict == "worse"]
    unconfirmed = _by_size([(track, move) for track in tracks for move in track.unconfirmed])
    return next(iter([*dips, *moves, *unconfirmed]), None)


def _with_context(history: History, track: Track, move: Move) -> str:
    """The leading change, and what else got worse or holds it back."""
    amount, verb = track.scale.amount(move.difference), "rose" if move.difference > 0 else "fell"
    terse = (
        f"{'The overall score' if track.task is None else short_name(track.name)} {verb} {amount}"
    )
    if move in track.unconfirmed:
        terse += ", which may be the usual wobble"
    elif move.verdict == "worse" and move not in track.losses:
        terse += " and recovered"
    standing = _by_size([(row, loss) for row in history.rows for loss in row.losses])
    others = [*dict.fromkeys(row.name for row, _ in standing if row is not track)]
    names = (few_names(others), f"{len(others):,} more") if others else ()
    if move.withheld:
        endings = [f"; the verdict depends on {on}" for on in (history.checks.doubts, "a guess")]
    elif move.verdict == "better":
        endings = [f", but {who} got worse" for who in names]
    else:
        endings = [f"; {who} got worse too" for who in names if track is not history.overall]
    leads = history.describe(track, move), terse
    return fitting(*(lead + ending for lead in leads for ending in endings or [""]))


def _reason_for_no_move(history: History) -> str:
    if any(check.voids_gate for check in history.checks.all):
        is_order = any(question.code == "order" for question in history.checks.questions)
        what = "the order of the runs" if is_order else "whether different days may be averaged"
        return f"No answer yet: it depends on {what}"
    if doubts := history.checks.doubts:
        return f"No answer yet: it depends on {doubts}"
    if history.blocks:
        loss = history.blocks[0].removesuffix(".")
        return fitting(f"Blocked: {loss}", "Blocked: the newest run is worse than an earlier one")
    if history.doubts:
        return "No fall is confirmed, but the newest run leaves room for one"
    return f"No change is confirmed over {len(history.runs):,} runs"


def _lasting_gain(track: Track) -> Move | None:
    """A trend or lasting step up, unless it only makes good an earlier fall."""
    if track.trend:
        return track.trend if track.trend.verdict == "better" else None
    if track.steps and track.steps[0].verdict == "better":
        lasting = [step for step in track.steps if step.lasts and step.verdict == "better"]
        return max(lasting, key=lambda step: abs(step.difference), default=None)
    return None


def _by_size(moves: list[TrackMove]) -> list[TrackMove]:
    return sorted(moves, key=lambda pair: -pair[0].share(pair[1]))
