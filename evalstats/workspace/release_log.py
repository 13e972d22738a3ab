"""The release log: what each kept review decided, and what accepted losses add up to."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from evalstats.errors import InputError
from evalstats.model.run import Run
from evalstats.review.gate import answer_headline
from evalstats.review.sign_off import CheckedCriterion, Loss, SignOff
from evalstats.workspace.carry_over import eval_fingerprint
from evalstats.workspace.marking import checked_criteria, shipped_losses
from evalstats.workspace.runs import remove_runs, swap_runs
from evalstats.workspace.workspace import Workspace


class Release(Struct, frozen=True, kw_only=True):
    """What the log knows of a review without opening it. Every name is a key in the store."""

    run_names: tuple[str, str]
    headline: str
    checklist: tuple[CheckedCriterion, ...]
    """Like the headline, as it was when the decision was made, if one was."""
    decision: SignOff | None = None
    changed_since: tuple[str, ...] = ()
    """The fields of the decision's `Basis` that have changed."""
    lineage: "Lineage | None" = None
    """Given with a decision."""


class Lineage(Struct, frozen=True):
    """Checksums that tell which releases follow one another. These are keys in the store too."""

    baseline: str
    candidate: str
    """Of each run's scores, so the same whichever file brought them."""
    questions: tuple[str, ...]
    """See `eval_fingerprint`."""

    @property
    def checksums(self) -> set[str]:
        """Two releases of one eval have some of these in common."""
        return {self.baseline, self.candidate, *self.questions}


@dataclass(frozen=True)
class RepeatedLoss:
    """The losses that were accepted on one row of one eval, oldest first. There are two or more."""

    losses: tuple[Loss, ...]

    @property
    def total(self) -> float:
        return sum(loss.size for loss in self.losses)

    @property
    def text(self) -> str:
        first, last = self.losses[0], self.losses[-1]
        scale = last.scale
        return (
            f"With this one, the losses accepted in {last.name} add up to"
            f" {scale.amount(self.total)} over {len(self.losses):,} releases. It was at"
            f" {scale.score(first.baseline)} before the first, and is now at"
            f" {scale.score(last.candidate)}."
        )


def release_of(space: Workspace) -> Release | None:
    """The log's record of a workspace. None unless its chosen runs can be compared."""
    if space.choices.settings.where:  # A filter is exploration, and hides the decision.
        space = replace(space, choices=space.choices.with_settings(where={}))
    if (review := space.compared) is None:
        return None
    made = review.sign_off
    changed = made.basis.differences(review.basis) if made else []
    # A decision is carried over to the next candidate as a reminder. The log has it only once.
    if made is None or "runs" in changed:
        return Release(
            run_names=review.run_names,
            headline=answer_headline(review),
            checklist=checked_criteria(review),
        )
    if made.ships and not (made.losses or changed):  # Earlier releases did not record their sizes.
        made = replace(made, losses=shipped_losses(review, made.accepted))
    return Release(
        run_names=review.run_names,
        headline=made.headline,
        checklist=made.checklist,
        decision=made,
        changed_since=tuple(changed),
        lineage=lineage_of(space),
    )


def lineage_of(space: Workspace) -> Lineage:
    """The checksums of the chosen runs, and of their eval."""
    assert space.review is not None
    return space.memo(_lineage, space.review.baseline, space.review.candidate)


def repeated_losses(
    losses: Iterable[Loss], lineage: Lineage, earlier: Sequence[Release]
) -> list[RepeatedLoss]:
    """Each of a release's losses that was accepted before too. `earlier` has the newest first."""
    shipped = [loss for made in _predecessors(lineage, earlier) for loss in made.losses]
    repeats = []
    for loss in losses:
        alike = [old for old in shipped if (old.key, old.scale) == (loss.key, loss.scale)]
        series = [old for old in (*reversed(alike), loss) if old.size > 0]
        if loss.size > 0 and len(series) > 1:
            repeats.append(RepeatedLoss(tuple(series)))
    return repeats


def next_review(space: Workspace) -> Workspace:
    """Start the next review: the candidate is its baseline, under the same criteria and reading."""
    baseline, candidate = space.chosen
    if baseline is None or candidate is None:
        raise InputError(
            "This review has no pair of runs. Choose its baseline and candidate first."
        )
    if space.synthetic:
        raise InputError("The sample is never compared with your runs. Drop your own two instead.")
    choices = replace(space.choices, policy=space.choices.policy.for_new_results())
    start = replace(space, choices=choices, choices_about=(candidate,), sign_off=None, draft=None)
    notice = f"{space.name_of(candidate)} is the baseline of a new review."
    return replace(remove_runs(swap_runs(start), baseline), notices=(notice,))


def _predecessors(lineage: Lineage, earlier: Sequence[Release]) -> list[SignOff]:
    """The earlier decisions to ship on the same eval, newest first, whose losses do not overlap.

    Two releases from one baseline, or to one candidate, would count a loss twice, so the later
    stands for both. So does the later of two decisions on one pair.
    """
    checksums, baselines, candidates = lineage.checksums, {lineage.baseline}, {lineage.candidate}
    decided, shipped = set(), []
    for release in earlier:
        made, old = release.decision, release.lineage
        if made is None or old is None or checksums.isdisjoint(old.checksums):
            continue
        checksums |= old.checksums
        overlaps = old.baseline in baselines or old.candidate in candidates
        if made.ships and not overlaps and (old.baseline, old.candidate) not in decided:
            shipped.append(made)
            baselines.add(old.baseline)
            candidates.add(old.candidate)
        decided.add((old.baseline, old.candidate))
    return shipped


def _lineage(*runs: Run) -> Lineage:
    fingerprints = [*map(eval_fingerprint, runs)]
    baseline, candidate = map(_scores_digest, runs, fingerprints)
    return Lineage(baseline, candidate, tuple(sorted(set().union(*fingerprints))))


def _scores_digest(run: Run, fingerprint: list[str]) -> str:
    scores = run.scores["score"].fillna(float("inf")).to_numpy("<f8")
    # Two runs without scores differ in their outputs, from which the metrics are computed.
    outputs = run.records["output"] if "output" in run.records and not len(scores) else ()
    return hashlib.sha256(scores.tobytes() + repr([*fingerprint, *outputs]).encode()).hexdigest()
