"""The roles of columns that only the runs together show.

A reader sees one run. Beside the others, a column may turn out to be the item's id or question, a
property of the item, a copy of another column, or ticks among blanks.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evalstats.analysis.align.pairing import Pairing, item_means
from evalstats.analysis.columns import label_columns
from evalstats.model.notes import Note
from evalstats.model.options import entries
from evalstats.model.run import ColumnRole, Run
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.columns import may_name_items, tells_attempts_apart

Asides = Mapping[str, tuple[str, str]]
"""The metrics that are no scores after all, each with its role and the evidence for it."""

TICKS = "it has one value, and blanks"
_GLANCE = 500
_MOSTLY = 0.8
_LAST_FIRST_ROW = 2
"""Row numbers start at 0 or 1, or at 2 under a sheet's header."""
_FEWEST_BLANKS = 0.2
"""As a share of the cells. With fewer, a check that every item passed has some gaps."""


def pair_runs(baseline: Run, candidate: Run) -> tuple[Pairing, list[Note]]:
    """Pair the runs by their ids or questions, unless another column proves to be one of those."""
    pairing = Pairing.of(baseline, candidate)
    columns = [name for name in label_columns(baseline) if name in candidate.records]
    columns = [name for name in columns if name != "cluster" and not _is_stated(baseline, name)]
    if "totals" in (baseline.layout, candidate.layout):  # Their records are no real items.
        return pairing, []
    for rule in (_by_shared_id, _by_moved_questions):
        if better := rule(pairing, columns):
            return better[0], [Note("id_guessed", better[1])]
    return pairing, []


def _by_shared_id(pairing: Pairing, columns: Sequence[str]) -> tuple[Pairing, str] | None:
    """A column that is unique in each run, and shared by both, is the id.

    It pairs runs that nothing else pairs, and tells apart rows that only repeat a question.
    """
    runs, was_paired = pairing.runs, pairing.pairs_any
    if was_paired:
        if any(run.has_ids for run in runs) or np.bincount(pairing.items[0]).max() == 1:
            return None
        columns = [column for column in columns if not tells_attempts_apart(column)]
    elif pairing.size < sum(len(run.records) for run in runs) / 2:
        return None
    for column in (name for name in columns if all(_is_unique(run, name) for run in runs)):
        numbers_rows = all(_numbers_the_rows(run.records[column]) for run in runs)
        if numbers_rows and not (was_paired and may_name_items(column)):
            continue
        evidence = "it is unique in each run, and the runs share it"
        by_id = Pairing.of(*(_with_role(run, column, "item", evidence) for run in runs))
        if by_id.pairs_any and not (was_paired and (by_id.by_text.any() or by_id.mismatched.any())):
            return by_id, f"Items are matched by “{column}”, which names each of them in both runs."
    return None


def _by_moved_questions(pairing: Pairing, columns: Sequence[str]) -> tuple[Pairing, str] | None:
    """Texts that both runs have, but under other ids, are questions that were shuffled."""
    if not pairing.pairs_any or any(run.texts is not None for run in pairing.runs):
        return None
    for column in (name for name in columns if _has_moved(pairing, name)):
        evidence = "the runs have the same texts under other ids"
        by_text = Pairing.of(*(_with_role(run, column, "input", evidence) for run in pairing.runs))
        if by_text.overruled:
            return by_text, f"“{column}” is read as each item’s question."
    return None


def _has_moved(pairing: Pairing, column: str) -> bool:
    before, after = (run.records[column] for run in pairing.runs)
    glance = before.iloc[:: len(before) // _GLANCE + 1].dropna()
    if glance.nunique() < len(glance) / 2 or not glance.str.contains(r"\pL").mean() > _MOSTLY:
        return False
    partners = pairing.first_records(1)[pairing.items[0][glance.index]]
    moved = (partners >= 0) & (after.array.take(partners) != glance.array)
    return bool(moved.any() and glance[moved].isin(after).mean() > _MOSTLY)


def _is_stated(run: Run, column: str) -> bool:
    return any(role.name == column and role.is_stated for role in run.reading.roles)


def _is_unique(run: Run, column: str) -> bool:
    records = run.records
    if records[column].hasnans or records["repeat"].notna().any():
        return False
    return not records.duplicated(["task", column]).any()


def _numbers_the_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float)
    counting = (np.diff(numbers) == 1) | (numbers[1:] == numbers[0])
    return bool(numbers[0] <= _LAST_FIRST_ROW and counting.all())


def _with_role(run: Run, column: str, role: str, evidence: str) -> Run:
    """The run with one of its other columns as its ids or its questions."""
    reading = run.reading
    columns = [pair for pair in reading.columns if pair[0] != column and pair[1] != role]

    def revised(old: ColumnRole) -> ColumnRole:
        if old.name == column:
            return replace(old, role=role, evidence=evidence, alternative="group")
        if old.role == role:
            return replace(old, role="ignored", evidence="it pairs no items", alternative=role)
        return old

    return replace(
        run,
        records=run.records.assign(**{role: run.records[column]}).drop(columns=column),
        has_ids=run.has_ids or role == "item",
        reading=replace(
            reading, columns=(*columns, (column, role)), roles=tuple(map(revised, reading.roles))
        ),
    )


def find_asides(
    runs: Sequence[Run], settings: Settings, pairings: Iterable[Pairing] | None = None
) -> Asides:
    """The metrics that were only guessed to be scores, and that their values show to be none.

    The first rule that applies decides, and none takes a task's last score. `pairings` link all
    the runs, and are made if needed.
    """
    named = _named_in(settings)
    guessed = [
        name
        for name in runs[0].metrics
        if name not in named
        if all(name in run.metrics and run.metrics[name].default_guessed for run in runs)
    ]
    if not guessed or len(runs[0].metrics) < 2:
        return {}
    pairings = pairings or (pair_runs(runs[0], other)[0] for other in runs[1:])
    reasons = (
        *((name, "group", TICKS) for name in _ticks(runs, guessed)),
        *((name, "ignored", f"it is a copy of “{of}”") for name, of in _copies(runs, guessed)),
        *(
            (name, "group", "it is the same in every run, item by item")
            for name in _item_properties(runs, guessed, pairings)
        ),
    )
    asides: dict[str, tuple[str, str]] = {}
    for name, role, evidence in reasons:
        if name not in asides and not _is_last_score(runs[0], name, {*asides, *settings.ignored}):
            asides[name] = role, evidence
    return asides


def with_asides(run: Run, asides: Asides) -> Run:
    """The run with these metrics deciding nothing, and raising no question."""
    if not asides:
        return run
    metrics = {
        name: replace(metric, default=False, default_guessed=False) if name in asides else metric
        for name, metric in run.metrics.items()
    }

    def revised(old: ColumnRole) -> ColumnRole:
        if old.name not in asides:
            return old
        role, evidence = asides[old.name]
        return replace(old, role=role, evidence=evidence, alternative="score")

    roles = tuple(map(revised, run.reading.roles))
    return replace(run, metrics=metrics, reading=replace(run.reading, roles=roles))


def _named_in(settings: Settings) -> set[str]:
    """The metrics that the user has made some choice about."""
    named = (value for _, option, value in entries(settings) if option.names in ("metrics", "rows"))
    return {name for names in named if isinstance(names, Collection) for name in names}


def _ticks(runs: Sequence[Run], names: Sequence[str]) -> Iterator[str]:
    """Columns of "Yes" and blank, whose mean is 1 however many blanks there are."""

    def blank_share(run: Run, name: str) -> float:
        scores = run.scores[run.scores["metric"] == name]
        blank = scores["score"].isna()
        task = run.records["task"].array.take(scores["record"])
        return float(blank[~blank.groupby(task).transform("all")].mean())

    for name in names:
        of_name = (run.scores["score"][run.scores["metric"] == name] for run in runs)
        ones = runs[0].metrics[name].kind == "pass_fail" and all(s.min() == 1 for s in of_name)
        if ones and any(blank_share(run, name) >= _FEWEST_BLANKS for run in runs):
            yield name


def _copies(runs: Sequence[Run], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each column that equals another in every run, with that other.

    Two familiar metrics, such as precision and recall, are both kept where they happen to agree.
    """
    metrics = runs[0].metrics
    by_merit = sorted(metrics.values(), key=lambda m: (not m.default, m.purpose != "quality"))
    alike = [[metric.name for metric in by_merit]]
    for run in runs:
        digests = _digests(run, {name for group in alike for name in group})
        groups = defaultdict(list)
        for number, group in enumerate(alike):
            for name in filter(digests.__contains__, group):
                groups[number, digests[name]].append(name)
        alike = [group for group in groups.values() if len(group) > 1]
    for original, *others in alike:
        varies = any(run.scores["score"][run.scores["metric"] == original].std() for run in runs)
        for name in others if varies else ():
            if name in names and not (metrics[name].default and metrics[name].purpose == "quality"):
                yield name, original


def _digests(run: Run, names: Collection[str]) -> dict[str, int]:
    """For each of these metrics, a number that is equal where every record's score is."""
    scores = run.scores[run.scores["metric"].isin(names)]
    hashes = pd.util.hash_pandas_object(scores[["record", "score"]], index=False)
    return dict(hashes.groupby(scores["metric"], observed=True).sum().items())


def _item_properties(
    runs: Sequence[Run], names: Sequence[str], pairings: Iterable[Pairing]
) -> list[str]:
    """The columns of unfamiliar names that differ between items, and never between runs."""
    metrics = runs[0].metrics
    same = [name for name in names if metrics[name].purpose == "unknown" and metrics[name].default]
    for pairing in pairings if same else ():
        if not (same := [name for name in same if _is_unchanged(pairing, name)]):
            break
    return same


def _is_unchanged(pairing: Pairing, metric: str) -> bool:
    shared = (pairing.first_records(0) >= 0) & (pairing.first_records(1) >= 0)
    before, after = (item_means(pairing, side, metric)[shared] for side in (0, 1))
    varies = pairing.pairs_any and np.fmin.reduce(before) < np.fmax.reduce(before)
    return bool(varies and np.allclose(before, after, rtol=1e-12, atol=0, equal_nan=True))


def _is_last_score(run: Run, name: str, gone: Collection[str]) -> bool:
    """Whether some task would be left with nothing to decide on, without this metric."""
    deciding = [m.name for m in run.metrics.values() if m.default and not m.resource]
    if name not in deciding:
        return False
    scores = run.scores.dropna(subset="score")

    def tasks_with(metrics: Iterable[str]) -> set[str]:
        records = scores["record"][scores["metric"].isin(metrics)]
        return {*run.records["task"].take(records).unique()}

    return not tasks_with([name]) <= tasks_with({*deciding} - {name, *gone})
