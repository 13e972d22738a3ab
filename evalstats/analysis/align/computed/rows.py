"""The rows of computed metrics, from two paired runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from evalstats.analysis.align.computed.answers import Answers, Classes, answers_of, record_tasks
from evalstats.analysis.align.computed.choice import Request
from evalstats.analysis.align.computed.repeats import pass_at_k_rows
from evalstats.analysis.align.computed.texts import TEXT_METRICS
from evalstats.analysis.align.pairing import Pairing, observed_by_task
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Computed, CorpusCounts, CorpusScores, RowScores, split
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, such_as
from evalstats.model.run import DEFAULT_TASK, MAX_ROWS, Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.computed import OF_LABELS, OF_TEXTS, title
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.corpus import CorpusStatistic, macro_f1, of_sums

if TYPE_CHECKING:
    from scipy.sparse import csr_array


_SCALES = {
    "bleu": Scale((0, 100)),
    "chrf": Scale((0, 100)),
    "wer": Scale(UNIT, higher_is_better=False),
}
_SETS_NOTE = Note(
    "label_sets",
    "Each answer is read as a set of labels, in any order. It is right if it has all the true"
    " labels and no other. Recall and macro-F1 count each label by itself.",
)


def with_computed(
    pairing: Pairing, file_rows: Sequence[RowScores], request: Request
) -> tuple[Pairing, list[RowScores], list[Note]]:
    """Compute the requested metrics. Return the pairing with their scores, all rows, notes."""
    computation = _Computation(pairing, request.settings)
    deciding = {name for run in pairing.runs for name in run.metrics if run.metrics[name].default}
    sources = [row for row in file_rows if row.metric in {*request.settings.metrics, *deciding}]
    computation.add(request.settings.compute, [row for row in sources if not row.resource])
    rows = [*(() if request.alone else file_rows), *computation.rows]
    if computation.notes and not rows:
        raise InputError(" ".join(note.text for note in computation.notes))
    return computation.pairing, rows, computation.notes


@dataclass(eq=False)
class _Computation:
    """Adds metrics one by one. Each attempt's own score joins its run, for the examples."""

    pairing: Pairing
    settings: Settings
    rows: list[RowScores] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def add(self, names: Sequence[str], file_rows: Sequence[RowScores]) -> None:
        """Compute these metrics. `file_rows` are the runs' own rows, whose repeats pass@k uses."""
        for name in sorted(names, key=lambda name: name not in (*OF_LABELS, *OF_TEXTS)):
            self._refuse_other_scale(name)
            if name in OF_LABELS or name in OF_TEXTS:
                self.rows += self._answer_metric_rows(name)
            else:
                sources = file_rows or self.rows
                if self.settings.unscored == "worst":
                    sources = [row.at_worst() for row in sources]
                rows, notes = pass_at_k_rows(name, sources)
                self.rows += rows
                self.notes += notes
        self.notes[:] = dict.fromkeys(self.notes)

    @cached_property
    def _answers(self) -> tuple[Answers, Answers] | None:
        return answers_of(self.pairing)

    @cached_property
    def _classes(self) -> Classes:
        assert self._answers is not None
        return Classes.of(self.pairing, self._answers)

    def _answer_metric_rows(self, name: str) -> list[RowScores]:
        if self._answers is None:
            run = next(run for run in self.pairing.runs if Answers.of(run) is None)
            lacking = "expected answers" if "output" in run.records else "outputs"
            text = (
                f"No metric of the answers was computed: {run.shown_name} has no {lacking}. If a"
                " column holds them, give it that role."
            )
            self.notes.append(Note("not_computed", text))
            return []
        classes = self._classes
        self.notes += _reference_notes(classes)
        labelled = np.add.reduceat(classes.of_items >= 0, self.pairing.starts[:-1]) > 0
        tasks = {task for task, has in zip(self.pairing.tasks, labelled, strict=True) if has}
        # In a suite of both kinds, each metric keeps to the tasks that it suits.
        if name in OF_TEXTS:
            return self._text_metric_rows(name, self._answers, tasks - {*classes.tasks} or tasks)
        tasks = tasks if name == "accuracy" else {*classes.tasks} or tasks
        rows = self._add_scores(name, [classes.matches(side) for side in (0, 1)], tasks)
        if not classes.multilabel_tasks.isdisjoint(tasks):
            self.notes.append(_SETS_NOTE)
        if name == "accuracy":
            return rows
        self.notes += _class_notes(classes, rows)
        if name == "recall":
            return [part for row in rows for part in recall_rows(row, classes, self.pairing.runs)]
        true = np.concatenate([*classes.true, classes.of_items])
        predicted = np.concatenate([*classes.predicted, np.full(self.pairing.size, -1)])
        return self._as_corpus(rows, macro_f1, _class_counts(true, predicted, classes))

    def _text_metric_rows(
        self, name: str, answers: tuple[Answers, Answers], tasks: Collection[str]
    ) -> list[RowScores]:
        metric, pairing = TEXT_METRICS[name], self.pairing
        references = pd.concat([side.references for side in answers]).fillna("").to_numpy(object)
        of_items = np.full(pairing.size, "", dtype=object)
        of_items[np.concatenate(pairing.items)[::-1]] = references[::-1]
        outputs = [output for side in answers for output in side.outputs.fillna("").tolist()]
        counts, signatures = metric.count(
            [*outputs, *[""] * pairing.size],
            [*references, *of_items],
            np.concatenate([record_tasks(pairing), pairing.item_tasks]).tolist(),
        )
        failed = np.concatenate([side.failed for side in answers])
        attempts = counts[: len(outputs)]
        scores = np.where(failed | ~attempts.any(axis=1), np.nan, metric.of_sentence(attempts))
        rows = self._add_scores(name, np.split(scores, [len(pairing.items[0])]), tasks)
        self.notes += [Note("signature", f"{title(name)} by {text}.") for text in signatures]
        rows = self._as_corpus(rows, of_sums(metric.of_corpus), scipy.sparse.csr_array(counts))
        # With insertions, an error rate can pass 100%.
        if name == "wer" and any(
            sample and sample.mean > 1 for row in rows for sample in row.samples
        ):
            return [replace(row, scale=replace(row.scale, bounds=None)) for row in rows]
        return rows

    def _add_scores(
        self, name: str, scores: Sequence[Floats], tasks: Collection[str]
    ) -> list[RowScores]:
        """Give every record of each run its score, and make the rows of these tasks."""
        before, after = (
            _with_scores(run, name, of_run)
            for run, of_run in zip(self.pairing.runs, scores, strict=True)
        )
        self.pairing = pairing = replace(self.pairing, runs=(before, after))
        sides = zip(*(observed_by_task(pairing, side, name) for side in (0, 1)), strict=True)
        scale, clusters = _SCALES.get(name, Scale(UNIT)), pairing.clusters
        return [
            RowScores(
                task,
                name,
                scale,
                observed,
                items=items,
                cluster=None if clusters is None else clusters[items],
                computed=Computed(name),
            )
            for (task, items), observed in zip(pairing.task_items.items(), sides, strict=True)
            if task in tasks
        ]

    def _as_corpus(
        self, rows: Sequence[RowScores], statistic: CorpusStatistic, lines: csr_array
    ) -> list[RowScores]:
        """Attach a corpus statistic to the rows that the last `_add_scores` returned."""
        before, after = self.pairing.runs
        records = len(before.records) + len(after.records)
        offsets = (len(before.records) - len(before.scores), records - len(after.scores))
        corpus = CorpusCounts(statistic, lines, offsets, first_empty=records)
        return [CorpusScores(**vars(replace(row)), corpus=corpus) for row in rows]

    def _refuse_other_scale(self, name: str) -> None:
        scale, settings = _SCALES.get(name, Scale(UNIT)), self.settings
        wrong_way = (
            settings.lower_is_better if scale.higher_is_better else settings.higher_is_better
        )
        if name in wrong_way or settings.bounds.get(name, scale.bounds) != scale.bounds:
            raise InputError(
                f"{title(name)} runs over {scale.range}, and"
                f" {'higher' if scale.higher_is_better else 'lower'} is better. Leave out the"
                " range or direction that was given for it."
            )


def recall_rows(matches: RowScores, classes: Classes, runs: Sequence[Run]) -> Iterator[RowScores]:
    """Yield each class's recall: a row of right and wrong labels, split by true class."""
    matches = matches.subset(classes.of_items[matches.items] >= 0)
    true, present = classes.of_items[matches.items], classes.true_classes(matches.items)
    if len(present) > MAX_ROWS:
        raise InputError(
            f"{matches.task} has {len(present):,} classes, past the limit of {MAX_ROWS:,} rows."
            " Choose accuracy and macro_f1 as the metrics."
        )
    names = [classes.names[label] for label in present]
    if matches.task in classes.multilabel_tasks:
        rows = [_set_recall(matches, classes, runs, label) for label in present]
    else:
        rows = [*split(matches, np.searchsorted(present, true), names)]
    for name, row in zip(names, rows, strict=True):
        computed = Computed("recall", label=name)
        yield replace(row, task=matches.task, metric=f"recall: {name}", computed=computed)


def _set_recall(matches: RowScores, classes: Classes, runs: Sequence[Run], label: int) -> RowScores:
    """The items whose true set has a label, each attempt scored on whether its own set does."""
    has_label = classes.members[:, [label]].toarray().ravel()
    row = matches.subset(has_label[classes.of_items[matches.items]] > 0)
    sides = []
    for side, run, predicted in zip(row.sides, runs, classes.predicted, strict=True):
        given = predicted[run.scores["record"].to_numpy()[side.position]]
        is_scored = (side.position >= 0) & ~np.isnan(side.score)
        sides.append(replace(side, score=np.where(is_scored, has_label[given], side.score)))
    return replace(row, sides=tuple(sides))


def _class_counts(true: Integers, predicted: Integers, classes: Classes) -> csr_array:
    """The counts of `macro_f1` for each pair of labels."""
    wanted, given = classes.members[true], classes.members[np.where(true >= 0, predicted, -1)]
    return scipy.sparse.csr_array(scipy.sparse.hstack([wanted * given, wanted, given]))


def _reference_notes(classes: Classes) -> Iterator[Note]:
    """The items whose expected answer is not the same in both runs."""
    true, items = classes.true[1], classes.pairing.items[1]
    differs = (true >= 0) & (true != classes.of_items[items])
    if differs.any():
        ids = classes.pairing.runs[1].records["item"][differs].drop_duplicates().tolist()
        yield Note(
            "reference_mismatch",
            f"{counted(len(ids), 'item has', 'items have')} a different expected answer in the two"
            f" runs{such_as(ids)}. Each run is scored against its own.",
        )


def _class_notes(classes: Classes, rows: Sequence[RowScores]) -> Iterator[Note]:
    """The tasks that have a single true label."""
    for row in rows:
        if len(labels := classes.true_classes(row.items)) == 1:
            place = "" if row.task == DEFAULT_TASK else f" of {row.task}"
            yield Note(
                "one_class",
                f"Every item{place} has the true label “{classes.names[labels[0]]}”. With only one"
                " class, a model that always answers so looks perfect, and macro-F1 means little.",
            )


def _with_scores(run: Run, metric: str, scores: Floats) -> Run:
    added = pd.DataFrame({"record": np.arange(len(scores)), "metric": metric, "score": scores})
    joined = pd.concat([run.scores, added], ignore_index=True)
    return replace(run, scores=joined.astype({"metric": "category"}))
