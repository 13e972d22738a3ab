"""Many runs as one table of item scores for each task and metric.

Every run is aligned with one of them, the anchor, by the rules for a pair. Any two can then be had
as a pair of their own, on all the items that those two share.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, compress
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment, align
from evalstats.analysis.align.computed.choice import Request
from evalstats.analysis.align.names import check_names, reconcile, with_measured_names
from evalstats.analysis.align.roles import Asides, find_asides, pair_runs
from evalstats.analysis.guesses import find_guesses
from evalstats.analysis.guesses.guess import Guess
from evalstats.analysis.panel_rows import Joiner, PanelRow, baseline_keys
from evalstats.analysis.scores import RowNames, row_names
from evalstats.analysis.sensitivity import Checks, Conclusions, sensitivity
from evalstats.analysis.verdict import check_margins
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.model.stamp import with_distinct_names, with_name
from evalstats.stats.checks import Integers

MAX_RUNS = 500
MAX_SCORES = 50_000_000
_EXAMINED = 4
"""Guesses are sought in so many of the last runs, of the lowest and of the highest."""
_MOST_ALIKE = 3
"""Notes of one kind past this many are summed up, so that they stay few among many runs."""
_OF_EVERY_PAIR = (
    "mixed_scales",
    "clusters",
    "nothing_marked",
    "cached",
    "resources_only",
    "filtered",
)
"""The codes of notes from aligning that hold whichever run is the baseline."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """Many aligned runs: what a ranking and a history are worked out from."""

    runs: tuple[Run, ...]
    anchor: Run
    rows: tuple[PanelRow, ...]
    resources: tuple[PanelRow, ...]
    """Latency, cost and tokens, each pooled over the tasks."""
    items: tuple[Integers, ...]
    """For each run, sorted codes for its items."""
    matches: tuple[np.ndarray, ...]
    """For each record of each run, its item's first record in the anchor, or −1."""
    left_out: Mapping[str, str]
    """Why each of the runs that are not here was set aside."""
    settings: Settings
    asides: Asides
    notes: tuple[Note, ...]
    guesses: tuple[Guess, ...]
    """Without their alternatives, which would hold on to each pair's working arrays."""

    @classmethod
    def of(cls, runs: Sequence[Run], settings: Settings, *, scores_only: bool = False) -> Self:
        """Align the runs. Raises `InputError` unless at least two of them go together.

        With `scores_only`, it is without resources and guesses, which only a verdict needs.
        """
        runs = with_measured_names(runs)
        for column in settings.where:
            runs = _with_column(runs, column)
        request = Request.of(runs, settings)
        check_names([*map(request.declared_in, runs)], settings)
        items = _item_codes(runs)
        first, second, *_ = _anchors(runs, items, settings)
        codes = dict(zip(runs, items, strict=True))
        panel = cls._around(first, codes, settings, scores_only)
        if 2 * len(panel.runs) < len(runs) and second.name in panel.left_out:
            with suppress(InputError):  # The anchor may itself be the odd one out.
                other = cls._around(second, codes, settings, scores_only)
                panel = other if len(other.runs) > len(panel.runs) else panel
        require_two(len(panel.runs), panel.left_out)
        return panel

    @classmethod
    def _around(
        cls, anchor: Run, codes: Mapping[Run, Integers], settings: Settings, scores_only: bool
    ) -> Self:
        runs = [*codes]
        examined = set() if scores_only else _worth_examining(runs)
        joiner, items, left_out = Joiner(anchor), {anchor: np.unique(codes[anchor])}, {}
        notes, guesses = {anchor.name: [*anchor.notes]}, []
        asides, matched = find_asides(runs, settings), {}
        for run in (run for run in runs if run is not anchor):
            try:
                fitted = _fitted(anchor, run, settings)
                pair = align(anchor, run, fitted, asides, scores_only=scores_only)
            except InputError as error:
                reason = f"it cannot be compared with {anchor.name}. {error}"
                left_out[run.name] = reason.removesuffix(".")
                continue
            joiner.add(run.name, pair)
            first = pair.pairing.first_records(0).astype(np.int32)
            matched[anchor], matched[run] = (first[items] for items in pair.pairing.items)
            matches = matched[run]
            items[run] = np.unique(np.where(matches < 0, codes[run], codes[anchor][matches]))
            notes[run.name] = [*run.notes, *_pair_notes(pair, anchor, run)]
            if run in examined:
                guesses.append([replace(guess, alternative=None) for guess in find_guesses(pair)])
        kept = [run for run in runs if run in items]
        joined = joiner.rows([run.name for run in kept])
        rows = tuple(row for row in joined if row.task)
        check_margins(rows, settings)
        if not settings.where and (lone := set(anchor.tasks) - {row.task for row in rows}):
            notes[anchor.name].append(_not_compared(sorted(lone)))
        return cls(
            runs=tuple(kept),
            anchor=anchor,
            rows=rows,
            resources=tuple(row for row in joined if not row.task),
            items=tuple(items[run] for run in kept),
            matches=tuple(matched[run] for run in kept if run in matched),
            left_out=left_out,
            settings=settings,
            asides=asides,
            notes=tuple(_gather_notes({run.name: notes[run.name] for run in kept})),
            guesses=_distinct_guesses(guesses),
        )

    @cached_property
    def row_names(self) -> RowNames:
        return row_names(self.rows)

    def pair(self, baseline: Run, candidate: Run) -> Alignment:
        """Two runs on all the items that they share, with each row on the panel's scale."""
        pair = align(baseline, candidate, _fitted(baseline, candidate, self.settings), self.asides)
        keys, scales = baseline_keys(pair, baseline), {row.key: row.scale for row in self.rows}
        rows = (
            replace(row, scale=replace(scales.get(keys[row.key], row.scale), unit=row.scale.unit))
            for row in pair.rows
        )
        return replace(pair, rows=tuple(rows))

    def of_runs(self, runs: np.ndarray, reason: str) -> Self:
        """Only the runs where the mask is true. The others are left out for this reason."""
        return replace(
            self,
            runs=tuple(compress(self.runs, runs)),
            rows=tuple(row.of_runs(runs) for row in self.rows),
            resources=tuple(row.of_runs(runs) for row in self.resources),
            items=tuple(compress(self.items, runs)),
            matches=tuple(compress(self.matches, runs)),
            left_out={**self.left_out, **{run.name: reason for run in compress(self.runs, ~runs)}},
        )

    def check(
        self, conclusions: Conclusions, conclude: Callable[[Settings], Conclusions]
    ) -> Checks:
        """Run the sensitivity analysis: `conclude` again under each guess's other answers."""
        known = {setting.name for setting in fields(Settings)}

        def reanalyse(guess: Guess) -> Iterator[Conclusions | None]:
            answers = guess.assumption.answers[1 : None if guess.concerning == "new loss" else 2]
            if not answers:
                yield None
            for choices in [
                *(answer.choices for answer in answers),
                *filter(None, [guess.jointly]),
            ]:
                if not choices or not choices.keys() <= known:  # The files must be read again.
                    yield None
                    continue
                with suppress(InputError):  # What cannot be compared can hide no loss.
                    yield conclude(self.settings.with_choices(choices))

        return sensitivity(self.guesses, conclusions, reanalyse)

    def gap_notes(self, rows: Sequence[PanelRow], names: Sequence[str]) -> Iterator[Note]:
        """Which of these runs have unscored items, and which rows are unpaired."""
        unscored: Counter[str] = Counter()
        for row in rows:
            for name, side in zip(names, row.sides, strict=True):
                unscored[name] += len(np.unique(side.item[~side.is_scored]))
        if unscored := +unscored:
            worst = self.settings.unscored == "worst"
            treatment = "counted at the worst score" if worst else "left out"
            who = listed([f"{name} ({count:,})" for name, count in unscored.most_common()])
            yield Note("unscored", f"Some items have no score in {who}. Those are {treatment}.")
        has_items = any(run.layout != "totals" for run in self.runs)
        if has_items and (unpaired := [self.row_names[row.key] for row in rows if not row.paired]):
            where = "" if len(unpaired) == len(rows) else f" in {listed(unpaired)}"
            yield Note(
                "unpaired",
                f"The runs’ items could not be matched{where}, so each run is scored on its own.",
            )


def checked_runs(runs: Sequence[Run]) -> list[Run]:
    """Validate the runs' type, number and size, and give them distinct names."""
    if isinstance(runs, Run | str) or not all(isinstance(run, Run) for run in runs):
        raise InputError("Give a list of runs, such as read_runs(path) returns.")
    if len(runs) < 2:
        given = f"There is only one run, {runs[0].shown_name}" if runs else "There is no run"
        raise InputError(f"{given}. Load at least two, or say which column names the runs.")
    scores = sum(len(run.scores) for run in runs)
    for count, most, noun in ((len(runs), MAX_RUNS, "runs"), (scores, MAX_SCORES, "scores")):
        if count > most:
            raise InputError(f"{count:,} {noun} is past the limit of {most:,}. Load fewer runs.")
    return with_distinct_names([with_name(run, run.shown_name) for run in runs])


def require_two(count: int, reasons: Mapping[str, str]) -> None:
    """Refuse fewer than two runs, with the reasons why the others were set aside."""
    if count < 2:
        why = " ".join(note.text for note in [*set_aside_notes(reasons)][:_MOST_ALIKE])
        raise InputError(
            f"That leaves {counted(count, 'run')}, and at least two are needed. {why} Load runs of"
            " the same eval."
        )


def set_aside_notes(reasons: Mapping[str, str]) -> Iterator[Note]:
    """A note for each reason, naming every run that it left out."""
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield Note("runs_set_aside", f"Set aside {listed(names, most=len(names))}: {reason}.")


def estimate_notes(rows: Sequence[PanelRow], shared: Sequence[PanelRow]) -> Iterator[Note]:
    """Where scores on the shared items are estimated, and not counted."""
    if count := sum(int(row.estimated.sum()) for row in shared if row.estimated is not None):
        yield Note(
            "gaps_filled",
            f"Few items have a score in every run, so {counted(count, 'gap is', 'gaps are')} filled"
            " in from how hard the item is and how good the run is.",
        )
    if titles := {row.metric_title for row in rows if not (row.is_mean or row.has_score.all())}:
        yield Note(
            "gaps_filled",
            f"The runs differ in their items, so {listed(sorted(titles))} on those that they share"
            " is approximate. A review of two runs has the exact values.",
        )


def same_questions(run: Run, records: Sequence[int], other: Run, settings: Settings) -> list[int]:
    """The first record in another run of each of these records' questions that it also asks."""
    try:
        request = Request.of((run, other), _fitted(run, other, settings))
        ours, theirs = map(request.declared_in, (run, other))
        ours, theirs, _ = reconcile(ours, theirs, request.settings)
    except InputError:  # They are not of one eval.
        return []
    pairing, _ = pair_runs(ours, theirs)
    items = pairing.items[0][records]
    matches = pairing.first_records(1)[items[~pairing.mismatched[items]]]
    return matches[matches >= 0].tolist()


def _fitted(baseline: Run, candidate: Run, settings: Settings) -> Settings:
    """The settings without the choices that are about other runs' tasks and metrics."""

    def between(
        names: Mapping[str, str], ours: Sequence[str], theirs: Sequence[str]
    ) -> dict[str, str]:
        both_ways = {**{new: old for old, new in names.items()}, **names}
        return {
            old: new
            for old, new in both_ways.items()
            if old in theirs and new in ours and new not in theirs
        }

    return replace(
        settings.fitted_to(baseline, candidate),
        metrics=settings.metrics,
        primary=settings.primary,
        where=settings.where,
        task_names=between(settings.task_names, baseline.tasks, candidate.tasks),
        metric_names=between(settings.metric_names, [*baseline.metrics], [*candidate.metrics]),
    )


def _with_column(runs: Sequence[Run], column: str) -> list[Run]:
    """A column describes the items, so a run that lacks it takes it from the others, by id."""
    keys = ["task", "item"]
    known = [run.records[[*keys, column]] for run in runs if run.has_ids and column in run.records]
    if not known or all(column in run.records for run in runs):
        return [*runs]
    values = pd.concat(known).dropna().drop_duplicates(keys)
    return [
        run
        if column in run.records or not run.has_ids
        else replace(run, records=run.records.merge(values, how="left", on=keys))
        for run in runs
    ]


def _item_codes(runs: Sequence[Run]) -> list[Integers]:
    """For each record of each run, a number that its item has in any run."""
    keys = [run.records["item"] if run.has_ids or run.texts is None else run.texts for run in runs]
    item = pd.factorize(pd.concat(keys, ignore_index=True))[0]
    task, tasks = pd.factorize(pd.concat([run.records["task"] for run in runs], ignore_index=True))
    return np.split(item * len(tasks) + task, np.cumsum([*map(len, keys)])[:-1])


def _anchors(runs: Sequence[Run], items: Sequence[Integers], settings: Settings) -> list[Run]:
    """The runs, the best anchor first.

    That has the most of what half the runs have, then the most tasks, and is then the last.
    """
    distinct = [*map(pd.unique, items)]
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


def _worth_examining(runs: Sequence[Run]) -> set[Run]:
    """The last runs, and the lowest and highest, among which a misread one would stand."""

    def level(run: Run) -> float:
        metrics = run.metrics.values()
        deciding = [metric.name for metric in metrics if metric.default and not metric.resource]
        column = run.scores["metric"].cat
        chosen = np.isin(column.categories.tolist(), deciding)[column.codes.to_numpy()]
        return float(np.nansum(run.scores["score"].to_numpy()[chosen]) / max(1, chosen.sum()))

    by_level = sorted(runs, key=level)
    return {*runs[-_EXAMINED:], *by_level[:_EXAMINED], *by_level[-_EXAMINED:]}


def _distinct_guesses(by_pair: Sequence[Sequence[Guess]]) -> tuple[Guess, ...]:
    """One guess for each question about each column, and a doubted one before an assumed.

    Lengths and settings, which only describe a run, are left to each pair's review.
    """
    alike: defaultdict[tuple[str, ...], list[Guess]] = defaultdict(list)
    for guess in chain(*by_pair):
        assumption = guess.assumption
        if guess.if_harmless or assumption.decisive:
            # Runs may mark their failures with different values, and a margin is one row's.
            answer = assumption.answers[-1]
            marks = "unscored_when" in answer.choices
            values = answer.flags if marks else answer.choices.get("margin", ())
            alike[assumption.code, assumption.subject, *values].append(guess)
    return tuple(
        min(guesses, key=lambda guess: (guess.assumption.status != "doubted", not guess.jointly))
        for (code, *_), guesses in alike.items()
        # Among many pairs, some two are always close enough for the range to decide, and some
        # column's groups always seem to change together.
        if code not in ("range", "related", "two_values") or 3 * len(guesses) >= len(by_pair)
    )


def _pair_notes(pair: Alignment, anchor: Run, run: Run) -> Iterator[Note]:
    """What aligning brought to light, without what the readers said of either run."""
    of_readers = {note.code for note in (*anchor.notes, *run.notes)}
    for note in pair.notes:
        if note.code not in of_readers:
            about_sides = note.code in _ABOUT_SIDES
            yield Note(note.code, f"Beside {anchor.name}: {note.text}") if about_sides else note
    if extra := pair.unmatched[1]:
        yield _not_compared(extra)


_ABOUT_SIDES = ("task_renamed", "metric_renamed", "unit_converted", "unit_assumed", "text_mismatch")
"""The codes of notes that speak of a baseline and a candidate."""


def _not_compared(names: Sequence[str]) -> Note:
    return Note("missing_tasks", f"Not compared, since other runs lack it: {listed([*names])}.")


def _gather_notes(by_run: Mapping[str, Sequence[Note]]) -> Iterator[Note]:
    """Each note once, with the runs that it is about unless it is about them all."""
    by_code: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, notes in by_run.items():
        for note in dict.fromkeys(notes):
            by_code[note.code][note.text].append(name)
    for code, texts in by_code.items():
        for text, names in [*texts.items()][:_MOST_ALIKE]:
            # What aligning finds is not said of the anchor.
            general = len(names) >= len(by_run) - (code in _OF_EVERY_PAIR)
            yield Note(code, text if general else f"{listed(names)}: {text}")
        if rest := [name for names in [*texts.values()][_MOST_ALIKE:] for name in names]:
            yield Note(code, f"The same goes for {listed([*dict.fromkeys(rest)])}.")
