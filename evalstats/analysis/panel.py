"""Many runs as one table of item scores for each task and metric.

Every run is aligned with one of them, the anchor, by the rules for a pair.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.computed.choice import Request
from evalstats.analysis.align.names import check_names
from evalstats.analysis.guesses.find import find_guesses
from evalstats.analysis.joining import Joiner, aligned
from evalstats.analysis.panel_guesses import PanelGuess, distinct, worth_examining
from evalstats.analysis.panel_notes import gathered, require_two
from evalstats.analysis.panel_rows import PanelRow
from evalstats.errors import InputError
from evalstats.model.notes import Note, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.stamp import named_apart, renamed
from evalstats.stats.checks import Integers

MAX_RUNS = 500
MAX_SCORES = 50_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    runs: tuple[Run, ...]
    anchor: Run
    rows: tuple[PanelRow, ...]
    resources: tuple[PanelRow, ...]
    """Latency, cost and tokens, each pooled over the tasks."""
    items: tuple[Integers, ...]
    """For each run, sorted codes for its items."""
    left_out: Mapping[str, str]
    """Why each of the runs that are not here could not be aligned."""
    notes: tuple[Note, ...]
    guesses: tuple[PanelGuess, ...]

    @classmethod
    def of(cls, runs: Sequence[Run], settings: Settings) -> Self:
        """Raises `InputError` unless at least two of the runs go together."""
        request = Request.of(runs, settings)
        check_names([*map(request.declared_in, runs)], settings)
        items = _item_codes(runs)
        first, second, *_ = _by_typicality(runs, items, settings)
        codes = dict(zip(runs, items, strict=True))
        panel = cls._around(first, runs, codes, settings)
        if 2 * len(panel.runs) < len(runs) and second.name in panel.left_out:
            with suppress(InputError):  # The anchor may itself be the odd one out.
                other = cls._around(second, runs, codes, settings)
                panel = max(panel, other, key=lambda own: len(own.runs))
        require_two(len(panel.runs), panel.left_out)
        return panel

    @classmethod
    def _around(
        cls, anchor: Run, runs: Sequence[Run], codes: Mapping[Run, Integers], settings: Settings
    ) -> Self:
        joiner, items, left_out = Joiner(anchor), {anchor: np.unique(codes[anchor])}, {}
        notes, guesses, examined = {anchor.name: [*anchor.notes]}, [], worth_examining(runs)
        for run in (run for run in runs if run is not anchor):
            try:
                pair = aligned(anchor, run, settings)
            except InputError as error:
                reason = f"it cannot be compared with {anchor.name}. {error}"
                left_out[run.name] = reason.removesuffix(".")
                continue
            joiner.add(run.name, pair)
            matches = pair.pairing.first_records(0)[pair.pairing.items[1]]
            items[run] = np.unique(np.where(matches < 0, codes[run], codes[anchor][matches]))
            notes[run.name] = [*run.notes, *_pair_notes(pair, anchor, run)]
            if run in examined:
                guesses.append([*PanelGuess.among(find_guesses(pair))])
        kept = [run for run in runs if run in items]
        names = [run.name for run in kept]
        rows = joiner.rows(names, settings)
        if lone := set(anchor.tasks) - {row.task for row in rows}:
            notes[anchor.name].append(_not_compared(sorted(lone)))
        return cls(
            runs=tuple(kept),
            anchor=anchor,
            rows=tuple(rows),
            resources=tuple(joiner.resources(names)),
            items=tuple(items[run] for run in kept),
            left_out=left_out,
            notes=tuple(gathered({name: notes[name] for name in names})),
            guesses=distinct(guesses),
        )

    def subset(self, runs: np.ndarray, reason: str) -> Self:
        """Only the runs where the mask is true. The others are left out for this reason."""
        if runs.all():
            return self
        return replace(
            self,
            runs=tuple(compress(self.runs, runs)),
            rows=tuple(row.of_runs(runs) for row in self.rows),
            resources=tuple(row.of_runs(runs) for row in self.resources),
            items=tuple(compress(self.items, runs)),
            left_out={**self.left_out, **{run.name: reason for run in compress(self.runs, ~runs)}},
        )


def checked_runs(runs: Sequence[Run]) -> list[Run]:
    """The runs under names that tell them apart, if they are runs, and not too few or many."""
    if isinstance(runs, Run | str) or not all(isinstance(run, Run) for run in runs):
        raise InputError("Give a list of runs, such as read_runs(path) returns.")
    if len(runs) < 2:
        found = f"There is only one run, {runs[0].shown_name}" if runs else "There is no run"
        raise InputError(f"{found}. Load at least two, or say which column names the runs.")
    scores = sum(len(run.scores) for run in runs)
    for count, most, noun in ((len(runs), MAX_RUNS, "runs"), (scores, MAX_SCORES, "scores")):
        if count > most:
            raise InputError(f"{count:,} {noun} is past the limit of {most:,}. Load fewer runs.")
    return named_apart([renamed(run, run.shown_name) for run in runs])


def _item_codes(runs: Sequence[Run]) -> list[Integers]:
    """For each record of each run, a number that its item has in any run."""
    keys = [run.records["item"] if run.has_ids or run.texts is None else run.texts for run in runs]
    item = pd.factorize(pd.concat(keys, ignore_index=True))[0]
    task, tasks = pd.factorize(pd.concat([run.records["task"] for run in runs], ignore_index=True))
    return np.split(item * len(tasks) + task, np.cumsum([*map(len, keys)])[:-1])


def _by_typicality(runs: Sequence[Run], items: Sequence[Integers], settings: Settings) -> list[Run]:
    """First the run with the most of what half the runs have, the most tasks, and then the last."""
    distinct = [pd.unique(own) for own in items]
    codes = pd.factorize(np.concatenate(distinct))[0]
    holders = np.bincount(codes)[codes]
    is_usual = np.split(2 * holders >= len(runs), np.cumsum([*map(len, distinct)])[:-1])
    metrics = Counter(name for run in runs for name in run.metrics)
    layouts = Counter(run.layout for run in runs)

    def merit(index: int) -> tuple[int, ...]:
        run = runs[index]
        return (
            bool(run.scores["score"].notna().any()),
            set(settings.metrics) <= run.metrics.keys(),
            layouts[run.layout],
            sum(2 * metrics[name] >= len(runs) for name in run.metrics),
            int(is_usual[index].sum()),
            len(run.tasks),
            index,
        )

    return [runs[index] for index in sorted(range(len(runs)), key=merit, reverse=True)]


def _pair_notes(pair: Alignment, anchor: Run, run: Run) -> Iterator[Note]:
    """What aligning brought to light, without what the readers said of either run."""
    of_readers = {note.code for note in (*anchor.notes, *run.notes)}
    for note in pair.notes:
        if note.code not in of_readers:
            has_sides = re.search(r"baseline|candidate|two runs", note.text)
            yield Note(note.code, f"Beside {anchor.name}: {note.text}") if has_sides else note
    if extra := pair.unmatched[1]:
        yield _not_compared(extra)


def _not_compared(names: Sequence[str]) -> Note:
    return Note("missing_tasks", f"Not compared, since other runs lack it: {listed([*names])}.")
