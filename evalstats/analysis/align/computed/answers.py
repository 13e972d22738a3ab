"""What each run answered and what it should have, as texts and as classes."""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.pairing import Pairing
from evalstats.model.labels import Label, are_classes, canonical, sort_key
from evalstats.model.run import Run
from evalstats.stats.checks import Integers

_GLANCE = 20_000
_MOST_DISTINCT = 0.9
"""The share of a glance's true labels that may differ. Free answers nearly all do."""
_LONGEST_LABEL = 100
"""In characters. Longer expected answers are prose, however often they recur."""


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
        """A quick look, which spares a large eval of free answers the reading of every text."""
        step = len(tasks) // _GLANCE + 1
        true, given = self.references[::step], self.outputs[::step]
        short = (true.str.len() <= _LONGEST_LABEL) & (given.str.len() <= _LONGEST_LABEL)
        by_task = true[short].groupby(tasks[::step][short])
        return bool((by_task.nunique() <= _MOST_DISTINCT * by_task.count()).any())


def answers_of(pairing: Pairing) -> tuple[Answers, Answers] | None:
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

    @classmethod
    def of(cls, pairing: Pairing, answers: tuple[Answers, Answers]) -> Self:
        """Labels that differ only in case, spaces or the writing of a number are one."""
        columns = [*(own.references for own in answers), *(own.outputs for own in answers)]
        codes, texts = pd.factorize(pd.concat(columns, ignore_index=True))
        spelled = [(canonical(text), text.strip()) for text in texts.tolist()]
        names = {label: name for label, name in reversed(spelled) if label is not None}
        labels = sorted(names, key=sort_key)
        number: dict[Label | None, int] = {label: n for n, label in enumerate(labels)}
        codes = np.array([*(number.get(label, -1) for label, _ in spelled), -1])[codes]
        parts = np.split(codes, np.cumsum([len(column) for column in columns[:-1]]))
        true, predicted = (parts[0], parts[1]), (parts[2], parts[3])
        return cls(pairing, tuple(labels), tuple(map(names.__getitem__, labels)), true, predicted)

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
        for own, items, predicted in zip(predictions, pairing.items, self.predicted, strict=True):
            np.maximum.at(own, items, predicted)
        found = []
        for task, start, end in zip(
            pairing.tasks, pairing.starts, pairing.starts[1:], strict=False
        ):
            true, *runs = (own[start:end] for own in (self.of_items, *predictions))
            known = labels[true[true >= 0]].tolist()
            if any(are_classes(known, labels[own[own >= 0]].tolist()) for own in runs):
                found.append(task)
        return found

    @cached_property
    def named_tasks(self) -> list[str]:
        """Those tasks, less any whose labels are only the letters of a multiple choice."""
        pairing, found = self.pairing, []
        for task, start, end in zip(
            pairing.tasks, pairing.starts, pairing.starts[1:], strict=False
        ):
            true = np.unique(self.of_items[start:end])
            names = sorted(self.names[label].strip("().").lower() for label in true[true >= 0])
            if task in self.tasks and names != [*ascii_lowercase[: len(names)]]:
                found.append(task)
        return found

    def matches(self, side: int) -> np.ndarray:
        """For each of a run's records, 1 if its label is right, 0 if wrong, NaN without both."""
        true, predicted = self.true[side], self.predicted[side]
        return np.where((true >= 0) & (predicted >= 0), true == predicted, np.nan)


def classes_of(pairing: Pairing) -> Classes | None:
    """None unless some task is a classifier's."""
    answers = answers_of(pairing)
    if answers is None or not any(
        own.may_be_classes(run.records["task"])
        for own, run in zip(answers, pairing.runs, strict=True)
    ):
        return None
    classes = Classes.of(pairing, answers)
    return classes if classes.tasks else None
