"""Which metrics to compute: those that the data allow, and those that were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.analysis.align.computed.answers import Answers, classes_of
from evalstats.analysis.align.names import rename_in_run
from evalstats.analysis.align.pairing import Pairing
from evalstats.errors import InputError
from evalstats.model.metric import Metric, corpus_metric_notes, is_binary
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.computed import OF_LABELS, OF_TEXTS, is_computable

_USUAL_ATTEMPTS = (2, 3, 4, 5, 8, 10, 16, 20, 32, 50, 64, 100)


def available(*runs: Run) -> list[str]:
    """The names of the computed metrics that these runs allow and do not already have."""
    names: list[str] = []
    if (most := min(map(_most_attempts, runs))) > 1:
        sizes = sorted({1, most, *(k for k in _USUAL_ATTEMPTS if k < most)})
        names += [f"pass{sign}{k}" for sign in "@^" for k in sizes]
    if all(map(Answers.of, runs)):
        names += OF_LABELS if _is_classification(runs) else ("accuracy", *OF_TEXTS)
    return [name for name in names if not _has_scores(name, *runs)]


@dataclass(frozen=True)
class Request:
    """The metrics to compute for some runs, told apart from those in their files."""

    settings: Settings
    """With every metric to compute in `compute`, and only the runs' own in `metrics`."""
    alone: bool
    """Whether the computed metrics take the place of the runs' own."""

    @classmethod
    def of(cls, runs: Sequence[Run], settings: Settings) -> Self:
        """The metrics asked for, after the defaults for runs that have no scores."""
        chosen = [
            name
            for name in settings.metrics
            if is_computable(name) and (name in settings.compute or not _has_scores(name, *runs))
        ]
        in_files = [name for name in settings.metrics if name not in chosen]
        implied = () if settings.metrics else _default_metrics(runs, settings.compute)
        primary = (n for n in settings.primary if is_computable(n) and not _has_scores(n, *runs))
        names = [*dict.fromkeys([*implied, *chosen, *settings.compute, *primary])]
        for run in () if names else runs:
            if not run.metrics and Answers.of(run):
                raise InputError(
                    f"{run.shown_name} has outputs and expected answers, but no scores. Choose a"
                    " metric to compute from them (--compute), or the column that holds the scores."
                )
        alone = bool(implied or (chosen and not in_files))
        return cls(replace(settings, metrics=in_files, compute=names), alone)

    def declared_in(self, run: Run) -> Run:
        """Add the computed metrics to a run, unscored, and rename any of its own that clash."""
        if not (names := self.settings.compute):
            return run
        clashes = {name: f"{name} (in the file)" for name in names if _has_scores(name, run)}
        run = rename_in_run(run, {}, clashes)
        declared = {name: Metric(name=name, default=False, item_mean=False) for name in names}
        scores = run.scores[~run.scores["metric"].isin(names)].reset_index(drop=True)
        # What the reader said it could not compare, or had no score to compare, now can be.
        notes = [note for note in run.notes if note.code not in ("no_item_mean", "nothing_scored")]
        notes += corpus_metric_notes(
            metric for metric in run.metrics.values() if metric.name not in names
        )
        return replace(run, metrics={**run.metrics, **declared}, scores=scores, notes=tuple(notes))


def _default_metrics(runs: Sequence[Run], asked: Sequence[str]) -> Sequence[str]:
    """The metrics to compute unasked, for runs that have outputs but no scores."""
    if not all(map(_is_table_or_text, runs)):
        return ()
    if any(not _is_item_attribute(name, runs) for run in runs for name in _deciding_metrics(run)):
        return ()
    if set(asked).isdisjoint(OF_TEXTS) and _is_classification(runs):
        return OF_LABELS
    if not asked and all(run.format == "text" for run in runs):
        return ("bleu", "chrf")
    return ()


def _has_scores(name: str, *runs: Run) -> bool:
    return any(name in run.metrics and run.metrics[name].item_mean for run in runs)


def _is_table_or_text(run: Run) -> bool:
    """Whether a run is from a table or text. A harness states its metrics, so gets no more."""
    return bool(run.reading.headers) or run.format == "text"


def _deciding_metrics(run: Run) -> list[str]:
    usual = (metric for metric in run.metrics.values() if metric.default and not metric.resource)
    return [metric.name for metric in usual if metric.purpose != "description"]


def _is_item_attribute(name: str, runs: Sequence[Run]) -> bool:
    """Whether a column describes the items, as an amount does: it is the same in every run."""
    described = [run.metrics.get(name) for run in runs]
    unknown = all(
        metric and metric.default_guessed and metric.purpose == "unknown" for metric in described
    )
    if not (unknown and len(runs) > 1 and all(map(Answers.of, runs))):
        return False
    columns = [run.scores["score"][run.scores["metric"] == name].to_numpy() for run in runs]
    # Lines may come in any order, but two runs can also pass equally many items.
    columns = [scores if is_binary(scores) else np.sort(scores) for scores in columns]
    return all(np.array_equal(columns[0], scores, equal_nan=True) for scores in columns)


def _is_classification(runs: Sequence[Run]) -> bool:
    return any(classes_of(Pairing.alone(run)) for run in runs)


def _most_attempts(run: Run) -> int:
    """How often the run tried an item, if its attempts pass or fail."""
    passes = any(metric.kind == "pass_fail" for metric in run.metrics.values())
    if run.records.empty or not (passes or (Answers.of(run) and not _deciding_metrics(run))):
        return 0
    return int(np.bincount(Pairing.alone(run).items[0]).max())
