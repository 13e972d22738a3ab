"""Whether a release may go ahead."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from os import PathLike
from typing import get_args

from evalstats.comparison import Comparison, Row, Settings
from evalstats.comparison.verdict import Hypothesis
from evalstats.errors import InputError
from evalstats.notes import counted, listed
from evalstats.readers.read import read_runs
from evalstats.review.review import Requirement, Review
from evalstats.run import DEFAULT_TASK, Run


class GateStatus(IntEnum):
    """The gate's answer, as the command's exit status."""

    PASSED = 0
    FAILED = 1
    UNDECIDED = 3


@dataclass(frozen=True)
class Gate:
    """The answer, and one sentence for each thing that stands in the way."""

    status: GateStatus
    reasons: tuple[str, ...]

    @property
    def text(self) -> str:
        lead = {
            GateStatus.PASSED: "passed",
            GateStatus.FAILED: "failed",
            GateStatus.UNDECIDED: "cannot decide",
        }
        return " ".join([f"Gate {lead[self.status]}.", *self.reasons])


def gate(review: Review) -> Gate:
    """Fail on a regression, a must-pass item, an unmet requirement, a leak or people's labels.

    A pass that rests on leaving out unscored or lost items is no pass, unless the settings say
    what to do with them.
    """
    require = review.require
    if require not in (None, *get_args(Requirement)):
        raise InputError(f"Cannot require {require!r}. Choose better or no-worse.")
    if require and review.decision.primary is None:
        raise InputError(
            "A requirement is judged on the overall row or the only row, and this comparison has "
            "several rows but no overall one. Choose one metric, or give the metrics bounds."
        )
    if failures := tuple(_failures(review)):
        return Gate(GateStatus.FAILED, failures)
    gaps = tuple(_gaps(review))
    remedy = ["Rerun what is missing, or choose what to do with it (--unscored)."] * bool(gaps)
    doubts = (*gaps, *remedy, *_unverified(review))
    return Gate(GateStatus.UNDECIDED if doubts else GateStatus.PASSED, doubts)


def assert_no_regression(
    baseline: Run | str | PathLike[str],
    candidate: Run | str | PathLike[str],
    settings: Settings | None = None,
    *,
    require: Requirement | None = None,
) -> Comparison:
    """For pytest: raise `AssertionError` unless the gate passes. A run may be given as a path."""
    __tracebackhide__ = True
    review = Review(
        baseline=_only_run(baseline),
        candidate=_only_run(candidate),
        settings=settings or Settings(),
        require=require,
    )
    if (result := gate(review)).status is not GateStatus.PASSED:
        raise AssertionError(f"{review.decision.headline}. {result.text}")
    return review.decision


def _only_run(run: Run | str | PathLike[str]) -> Run:
    if not isinstance(run, Run | str | PathLike):
        raise InputError("Pass a run or a path. read_runs gives a list of runs: take one from it.")
    runs = [run] if isinstance(run, Run) else read_runs(run)
    if len(runs) > 1:
        raise InputError(
            f"{run} holds {len(runs)} runs. Read it with read_runs and pass the one you mean."
        )
    return runs[0]


def _failures(review: Review) -> Iterator[str]:
    comparison, leaks = review.decision, review.leaks
    for row in comparison.rows:
        if row.blocks:
            what = (
                counted(row.worsened, "must-pass item") if row.worsened else "The must-pass score"
            )
            yield f"{what} got worse in {review.name_of(row)}."
    yield from _regressions(review, comparison)
    if review.slices:
        yield from _regressions(review, review.slices, f" (by {review.slice_by})")
    if (
        review.require
        and (whole := comparison.primary)
        and not _meets(whole.answer.question, review.require)
    ):
        aim = "show a gain" if review.require == "better" else "rule out a loss"
        yield (
            f"The evidence does not {aim} of more than {whole.scale.amount(whole.margin)}, as"
            " required."
        )
    elif (
        review.require
        and leaks
        and leaks.remaining
        and (rest := leaks.remaining.primary)
        and not _meets(rest.answer.question, review.require)
    ):
        yield "The requirement is met only with the items that occur in the training text."
    if review.leak_stands:
        yield (
            "Eval items occur in the training text. Replace them, or decide without them"
            " (--exclude-flagged)."
        )
    if (people := review.usable_correction) and people.finds_loss:
        yield "People’s labels show a loss."
    elif people and people.doubts_gain and review.require == "better":
        yield "People’s labels do not confirm the judge’s gain."


def _regressions(review: Review, comparison: Comparison, scope: str = "") -> Iterator[str]:
    for found in comparison.findings:
        if found.verdict == "worse":
            name = "The overall score"
            if isinstance(found, Row):
                name = (
                    "The score"
                    if found.task == DEFAULT_TASK and comparison.primary is found
                    else review.name_of(found)
                )
            yield f"{name}{scope} is worse by {found.scale.amount(found.gain)}."


def _gaps(review: Review) -> Iterator[str]:
    """What a pass would rest on leaving out, unless the settings say what to do with it."""
    comparison, policy = review.decision, review.settings.unscored
    if policy != "exclude" and (lacking := review.comparison.only_in_baseline):
        yield f"The candidate lacks {listed([*lacking])}."
    if policy is not None:
        return
    for row in comparison.rows:
        name = review.name_of(row)
        if row.difference is None:
            yield f"A run has no scores for {name}."
        elif row.hinges_on_gaps:
            yield f"The verdict on {name} depends on unscored or missing items."
        elif row.must_pass and _unchecked(row, has_items=review.has_items):
            yield (
                f"Some must-pass items of {name} lack a score in one run, so they cannot be"
                " checked."
            )
    if comparison.overall and comparison.overall.hinges_on_gaps:
        yield "The overall verdict depends on unscored or missing items."
    if (
        review.require
        and (whole := comparison.primary)
        and not _meets(whole.answer_at_worst.question, review.require)
    ):
        yield "The requirement is met only if unscored and missing items are left out."


def _unchecked(row: Row, *, has_items: bool) -> bool:
    """Whether a must-pass item could have got worse unseen."""
    if not has_items:
        return row.candidate.items < row.baseline.items
    scores = row.scores
    before, after = scores.sides
    # Without the baseline's score, only the best possible one shows that nothing was lost.
    new = after.means[(after.repeats > 0) & (before.repeats == 0)]
    short = len(new) and (scores.scale.bounds is None or (scores.scale.share(new) < 1).any())
    absent = (before.present & ~after.present).any() or scores.dropped.any()
    return bool(short or absent or not after.is_scored.all())


def _unverified(review: Review) -> Iterator[str]:
    """What nobody has checked, and no policy for unscored items settles."""
    comparison = review.decision
    guessed = any(note.code in ("task_renamed", "metric_renamed") for note in comparison.notes)
    if guessed and any(row.design == "unpaired" for row in comparison.rows):
        yield (
            "The runs have different names for their task or metric, and no items in common, so"
            " they may be of different evals. If they are the same, match them on the Data page, or"
            " with --same-task and --same-metric."
        )
    if scan := review.scan:
        if not review.is_screened:
            yield (
                "The contamination scan could screen nothing. It needs the questions’ text and"
                " readable training text."
            )
        elif files := [own.file for own in scan.skipped if own.records is None]:
            yield f"The contamination scan could not read all of {listed(files)}."


def _meets(question: Hypothesis, require: Requirement) -> bool:
    """Ruling out a loss must allow for a rare collapse, as "no meaningful change" does."""
    interval, cautious = question.evidence.interval, question.evidence.cautious
    if interval is None or cautious is None:
        return False
    least, at_worst = (
        min(question.sign * own.low, question.sign * own.high) for own in (interval, cautious)
    )
    return least > question.margin or (require == "no-worse" and at_worst >= -question.margin)
