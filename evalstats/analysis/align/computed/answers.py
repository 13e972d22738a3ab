"""Each run's outputs and references, as texts and as class labels."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from string import ascii_lowercase
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import scipy

from evalstats.analysis.align.pairing import Pairing
from evalstats.model.labels import Label, are_classes, canonical, is_number, sort_key
from evalstats.model.run import Run
from evalstats.stats.checks import Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array


_SAMPLE = 20_000
_MOST_DISTINCT = 0.9
"""The share of a glance's true labels that may differ. Free answers nearly all do."""
_LONGEST_LABEL = 100
"""In characters. Longer expected answers are prose, however often they recur."""
_LONGEST_LIST = 1_000
_MOSTLY_LISTS = 0.5
"""The references are half of the cells, so with more lists than this, some answers are lists."""
_FEWEST_MISTAKES, _MOSTLY_CLASSES = 5, 0.8
_SEPARATOR = "[,;|]"


@dataclass(frozen=True, eq=False)
class Answers:
    """One run's output and reference for each of its records, missing where blank."""

    outputs: pd.Series
    references: pd.Series
    failed: np.ndarray
    """Whether the attempt ended in an error, and left no output."""

    @classmethod
    def of(cls, run: Run) -> Self | None:
        """None unless the run has both outputs and references."""
        records, columns = run.records, ["output", "expected"]
        if run.format == "lm-eval" and "reference" in records and "prediction" in records:
            columns = ["prediction", "reference"]  # What its own corpus metrics were given.
        if not all(column in records for column in columns):
            return None
        outputs, references = (records[column] for column in columns)
        errors = records["error"].notna().to_numpy() if "error" in records else False
        return cls(outputs, references, outputs.isna().to_numpy() & errors)

    def may_be_classes(self, tasks: pd.Series) -> bool:
        """Whether a sample of the references is short and repetitive, as class labels are."""
        step = len(tasks) // _SAMPLE + 1
        true, given = self.references[::step], self.outputs[::step]
        short = (true.str.len() <= _LONGEST_LABEL) & (given.str.len() <= _LONGEST_LABEL)
        by_task = true[short].groupby(tasks[::step][short])
        return bool((by_task.nunique() <= _MOST_DISTINCT * by_task.count()).any())


def record_tasks(pairing: Pairing) -> Integers:
    """The number of the task of each of the baseline's records, and then of the candidate's."""
    return pairing.item_tasks[np.concatenate(pairing.items)]


def answers_of(pairing: Pairing) -> tuple[Answers, Answers] | None:
    """Both runs' answers, or None unless each has outputs and references."""
    before, after = map(Answers.of, pairing.runs)
    return (before, after) if before and after else None


@dataclass(frozen=True, eq=False)
class Classes:
    """Both runs' true and predicted labels, as positions among `names`; −1 where blank."""

    pairing: Pairing
    labels: tuple[Label, ...]
    names: tuple[str, ...]
    true: tuple[Integers, Integers]
    predicted: tuple[Integers, Integers]
    multilabel_tasks: frozenset[str]
    """The tasks whose answers are sets of labels. `labels` holds each set and its members."""

    @classmethod
    def of(cls, pairing: Pairing, answers: tuple[Answers, Answers]) -> Self:
        """Encode the labels. Those that differ only in case, spaces or number format are one."""
        columns = [*(run.references for run in answers), *(run.outputs for run in answers)]
        cells = pd.concat(columns, ignore_index=True)
        codes, texts = pd.factorize(cells)
        spelled = [(canonical(text), text.strip()) for text in texts.tolist()]
        _, references = np.unique(np.concatenate(pairing.items), return_index=True)
        tasks = np.tile(record_tasks(pairing), 2)
        multilabel = set()
        for task in np.unique(tasks[cells.str.contains(rf"^\s*\[|{_SEPARATOR}", na=False)]):
            lines = np.flatnonzero((tasks == task) & (codes >= 0))
            if lists := _label_lists(cells[np.intersect1d(lines, references)], cells[lines]):
                multilabel.add(pairing.tasks[task])
                codes[lines] = len(spelled) + pd.Index([*lists]).get_indexer(cells[lines])
                spelled += [(canonical(members), ", ".join(members)) for members in lists.values()]
                spelled += [(canonical(name), name) for name in chain(*lists.values())]
        names = {label: name for label, name in reversed(spelled) if label is not None}
        labels = sorted(names, key=sort_key)
        number: dict[Label | None, int] = {label: n for n, label in enumerate(labels)}
        codes = np.array([*(number.get(label, -1) for label, _ in spelled), -1])[codes]
        parts = np.split(codes, np.cumsum([len(column) for column in columns[:-1]]))
        true, predicted = (parts[0], parts[1]), (parts[2], parts[3])
        shown = tuple(map(names.__getitem__, labels))
        return cls(pairing, tuple(labels), shown, true, predicted, frozenset(multilabel))

    @cached_property
    def members(self) -> csr_array:
        """The indicator matrix of labels by classes: a label marks itself, a set its members.

        The last row is empty, for a blank.
        """
        number = {label: n for n, label in enumerate(self.labels)}
        marks = [
            (n, number[member])
            for n, label in enumerate(self.labels)
            for member in (label if isinstance(label, frozenset) else [label])
        ]
        places = np.array(marks, dtype=int).reshape(-1, 2).T
        return scipy.sparse.csr_array(
            (np.ones(len(marks)), tuple(places)), (len(number) + 1, len(number))
        )

    @cached_property
    def of_items(self) -> Integers:
        """Each item's true label. The baseline's wins over the candidate's."""
        labels = np.full(self.pairing.size, -1)
        for items, true in zip(self.pairing.items[::-1], self.true[::-1], strict=True):
            labels[items[true >= 0]] = true[true >= 0]
        return labels

    @cached_property
    def tasks(self) -> list[str]:
        """The tasks in which either run is a classifier."""
        pairing, labels = self.pairing, np.array([*self.labels], dtype=object)
        predictions = [np.full(pairing.size, -1) for _ in pairing.runs]
        for of_run, items, predicted in zip(
            predictions, pairing.items, self.predicted, strict=True
        ):
            np.maximum.at(of_run, items, predicted)
        tasks = []
        for task, items in pairing.task_items.items():
            true, *runs = (codes[items] for codes in (self.of_items, *predictions))
            known = labels[true[true >= 0]].tolist()
            if task in self.multilabel_tasks or any(
                are_classes(known, labels[codes[codes >= 0]].tolist())
                or (not any(map(is_number, known)) and _are_confused(true, codes))
                for codes in runs
            ):
                tasks.append(task)
        return tasks

    @cached_property
    def named_tasks(self) -> list[str]:
        """The classification `tasks`, less those whose labels are multiple-choice letters."""
        tasks = []
        for task, items in self.pairing.task_items.items():
            true = self.true_classes(items)
            names = sorted(self.names[label].strip("().").lower() for label in true)
            if task in self.tasks and names != [*ascii_lowercase[: len(names)]]:
                tasks.append(task)
        return tasks

    def true_classes(self, items: Integers) -> Integers:
        """The distinct classes that these items belong to."""
        labels = np.unique(self.of_items[items])
        if self.multilabel_tasks:
            return np.unique(self.members[labels].indices)
        return labels[labels >= 0]

    def matches(self, side: int) -> np.ndarray:
        """For each of a run's records, 1 if its label is right, 0 if wrong, NaN without both."""
        true, predicted = self.true[side], self.predicted[side]
        return np.where((true >= 0) & (predicted >= 0), true == predicted, np.nan)


def _are_confused(true: Integers, predicted: Integers) -> bool:
    """Whether wrong answers are other items' labels, which shows classes of one item each."""
    wrong = predicted[(predicted >= 0) & (predicted != true)]
    return len(wrong) >= _FEWEST_MISTAKES and np.isin(wrong, true).mean() >= _MOSTLY_CLASSES


def _label_lists(references: pd.Series, cells: pd.Series) -> Mapping[str, list[str]]:
    """The labels in each distinct cell of a task, if its items' references are sets of labels.

    Empty for answers in which order counts: numbers, tags that repeat, or one set to put in order.
    """
    in_brackets = bool(references.str.match(r"\s*\[").any())
    true = [_labels_in(cell, in_brackets) for cell in references[:: len(references) // _SAMPLE + 1]]
    orders = {tuple(map(canonical, members)) for members in true}
    sets = {*map(frozenset, orders)}
    labels = [label for label in map(canonical, chain(*true)) if label is not None]
    is_sequence = any(len(set(order)) < len(order) for order in orders)
    is_ordering = len(orders) > len(sets) == len({*map(len, sets)})
    are_words = all(isinstance(label, str) and len(label) <= _LONGEST_LABEL for label in labels)
    if is_sequence or is_ordering or not (are_words and are_classes(labels, labels)):
        return {}
    lists = {cell: _labels_in(cell, in_brackets) for cell in cells.unique()}
    if in_brackets:
        # Beside answers of one label each, a list holds those that would each be right.
        return lists if cells.str.match(r"\s*\[").mean() > _MOSTLY_LISTS else {}
    # One label may have a comma in it. Only parts that change places are surely a list.
    written = {tuple(map(canonical, members)) for members in lists.values()}
    return lists if len({*map(frozenset, written)}) < len(written) else {}


def _labels_in(cell: str, in_brackets: bool) -> list[str]:
    """The labels in a list as JSON or Python writes it, or between commas, semicolons or bars."""
    members = [cell] if in_brackets else re.split(_SEPARATOR, cell)
    if in_brackets and cell.lstrip().startswith("[") and len(cell) <= _LONGEST_LIST:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            members = [*map(str, ast.literal_eval(cell.strip()))]
    return [member.strip() for member in members if member.strip()]


def classes_of(pairing: Pairing) -> Classes | None:
    """Both runs' class labels, or None if no task is a classification."""
    answers = answers_of(pairing)
    if answers is None or not any(
        of_run.may_be_classes(run.records["task"])
        for of_run, run in zip(answers, pairing.runs, strict=True)
    ):
        return None
    classes = Classes.of(pairing, answers)
    return classes if classes.tasks else None
