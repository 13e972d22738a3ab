"""Columns of numbers that were guessed to have no part in the verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.guesses.directions import is_direction_settled
from evalstats.analysis.guesses.guess import Guess, ignoring
from evalstats.analysis.margin import has_moved
from evalstats.analysis.scale import PERCENT
from evalstats.analysis.scores import RowScores
from evalstats.errors import InputError
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.metric import Metric
from evalstats.model.vocabulary.metrics import counts_something_unknown, is_status_code, meaning_of


def left_out_rows(alignment: Alignment) -> Iterator[tuple[list[Metric], Sequence[RowScores]]]:
    """Each metric that no user or harness chose to leave out, with the rows that it would have."""
    settings, (before, after) = alignment.settings, alignment.runs
    taken = {*(row.metric for row in alignment.rows), *settings.ignored, *settings.unscored_when}
    for name in [] if settings.metrics else sorted((before.metrics.keys() & after.metrics) - taken):
        described = [before.metrics[name], after.metrics[name]]
        if is_status_code(name) and described[0].purpose == "description":
            continue
        if all(own.default_guessed and not _is_plainly_a_resource(own) for own in described):
            with suppress(InputError):  # What cannot be compared can hide no loss.
                if rows := alignment.rows_for(name):
                    yield described, rows


def left_out(alignment: Alignment) -> Iterator[Guess]:
    for described, rows in left_out_rows(alignment):
        name = rows[0].metric
        describes = any(own.purpose == "description" for own in described)
        rated = all(row.scale.bounds not in (PERCENT, None) for row in rows)
        quality = not describes and (rated or any(own.purpose == "quality" for own in described))
        what = "describe the run, and to decide nothing" if describes else "decide nothing"
        assumption = Assumption(
            code="left_out",
            subject=name,
            status="doubted" if quality else "assumed",
            text=f"“{name}” is taken to {what}.",
            question=f"Should “{name}” count in the verdict?",
            answers=(
                ignoring("Leave it out", name),
                *_ways_to_count(alignment, described, rows[0]),
            ),
        )
        # A yes/no column that is constant in each run was taken for a setting on that alone.
        flipped = rows[0].pass_fail and meaning_of(name).purpose == "unknown"
        unsure = not describes or flipped or counts_something_unknown(name)
        either_way = unsure and not is_direction_settled(described, alignment.settings)
        yield Guess(
            assumption,
            partial(with_losses, alignment, rows, either_way=either_way),
            "new loss",
            otherwise="unlisted" if describes else "assumed",
        )


def _is_plainly_a_resource(metric: Metric) -> bool:
    return metric.resource and metric.direction_settled


def with_losses(
    alignment: Alignment, rows: Sequence[RowScores], *, either_way: bool
) -> Alignment | None:
    """With the rows that moved. If nothing says which way is better, each is turned to a loss."""
    moved = [row for row in rows if has_moved(row, alignment.settings)]
    if either_way:
        moved = [
            replace(row, scale=replace(row.scale, higher_is_better=row.change < 0)) for row in moved
        ]
    if not any(row.scale.sign * row.change < 0 for row in moved):
        return None
    return replace(alignment, rows=(*alignment.rows, *moved))


def _ways_to_count(alignment: Alignment, described: list[Metric], row: RowScores) -> list[Answer]:
    flags, choices = ("--add-metric", row.metric), {"added_metrics": [row.metric]}
    if is_direction_settled(described, alignment.settings):
        return [Answer("Count it", flags, choices)]
    return [
        Answer(
            f"Count it: {way} is better",
            (*flags, f"--{way}-is-better", row.metric),
            choices | {f"{way}_is_better": [row.metric]},
        )
        for way in ("higher", "lower")
    ]
