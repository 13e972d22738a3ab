"""Putting together the runs that several files or sheets hold, and naming them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import DEFAULT_TASK, KEYS, Reading, Run
from evalstats.model.stamp import POOLED_ON_PURPOSE, with_pooled_days
from evalstats.readers.series import Apart, days_in_common, sittings, split_by_stamp


@dataclass(frozen=True)
class Part:
    """What one file or sheet holds of one run."""

    run: Run
    path: PurePosixPath
    """The file without its extension, and then any sheet."""
    named: bool
    """Whether the run's name is a model's, and not merely the file's."""

    @property
    def name(self) -> str:
        """The model's name, else the file's or sheet's."""
        return self.run.name if self.named else self.path.name


def merge_parts(
    parts: Sequence[Part], *, keep_apart: Sequence[str] = (), apart: Apart = "never"
) -> list[Run]:
    """Merge one model's files, and unnamed files that have no item in common.

    Unnamed files that share items are separate runs, as are those named in `keep_apart`.
    """
    merged: list[Part] = []
    for group in _group_by(parts, lambda part: _kind(part, keep_apart)):
        if group[0].named:
            times = sittings([part.run for part in group], apart) if len(group) > 1 else [[0]]
            merged += [
                part for sitting in times for part in _merge_model([group[n] for n in sitting])
            ]
        else:
            merged += _merge_unnamed(group)
    runs = [replace(p.run, name=name) for p, name in zip(merged, _names(merged), strict=True)]
    return [dated for run in runs for dated in split_by_stamp(run, apart)]


def pooled(runs: Sequence[Run], name: str) -> Run:
    """Several runs as repeats of one."""
    parts = [Part(run, PurePosixPath(run.name), named=True) for run in runs]
    text = f"{len(runs):,} runs of {name} are pooled, so their scores are averaged as repeats."
    run = _join_parts(parts, _number_repeats(runs), name, Note("repeats", text)).run
    stamps = (*run.reading.stamps, POOLED_ON_PURPOSE)
    return replace(run, reading=replace(run.reading, stamps=stamps))


def merged_note(files: list[str]) -> Note:
    """The note that several files are read as one run."""
    text = f"{listed(files)} have no item in common, so they are read as one run."
    return Note("merged_files", text)


def _kind(part: Part, keep_apart: Sequence[str]) -> Hashable:
    run = part.run
    wanted = any(f"/{part.path}".endswith(f"/{name}") for name in keep_apart)
    identity = part.name if part.named else part.path if wanted else None
    return identity, part.named, run.format, run.layout, run.has_ids


def _group_by(parts: Iterable[Part], key: Callable[[Part], Hashable]) -> list[list[Part]]:
    groups = defaultdict(list)
    for part in parts:
        groups[key(part)].append(part)
    return list(groups.values())


def _merge_model(parts: list[Part]) -> list[Part]:
    # Two runs of one file are distinct, even under one name.
    if len(parts) == 1 or len({part.path for part in parts}) < len(parts):
        return parts
    if runs := _as_disjoint(parts):
        return [_join_parts(parts, runs, parts[0].name)]
    if parts[0].run.layout != "items":
        return parts
    runs = [part.run for part in parts]
    if _ask_different_questions(runs):
        return parts  # Their ids agree by chance, so they are not repeats.
    overlap = _overlap(runs, ["task", "item" if runs[0].has_ids else _text(runs)], by_metric=True)
    if not overlap:
        return [_join_parts(parts, runs, parts[0].name)]
    text = (
        f"{counted(overlap, 'item appears', 'items appear')} in more than one of "
        f"{listed(_files(parts))}, all from {runs[0].shown_name}, so their scores are averaged as"
        " repeats. If these files are different experiments, load them separately."
    )
    joined = _join_parts(parts, _number_repeats(runs), parts[0].name, Note("repeats", text))
    return [replace(joined, run=with_pooled_days(joined.run, days_in_common(runs)))]


def _merge_unnamed(parts: list[Part]) -> list[Part]:
    if len(parts) == 1:
        return parts
    if runs := _as_disjoint(parts):
        name = _common_folder(parts).name or listed([part.name for part in parts])
        return [_join_parts(parts, runs, name, merged_note(_files(parts)))]
    depth = len(_common_folder(parts).parts)
    folders = _group_by(parts, lambda part: part.path.parent.parts[: depth + 1])
    return parts if len(folders) == 1 else [p for inside in folders for p in _merge_unnamed(inside)]


def _text(runs: Sequence[Run]) -> str:
    return "input" if all("input" in run.records for run in runs) else "prompt"


def _ask_different_questions(runs: Sequence[Run]) -> bool:
    # Prompts are no evidence: a new template changes them all.
    return _text(runs) == "input" and not _overlap(runs, ["task", "input"])


def _as_disjoint(parts: list[Part]) -> list[Run] | None:
    """The runs, ready to be joined, if it is certain that they hold different items."""
    runs = [part.run for part in parts]
    if not _overlap(runs, ["task"]) or (runs[0].has_ids and not _overlap(runs, ["task", "item"])):
        return runs
    if not _ask_different_questions(runs):
        return None
    if not runs[0].has_ids:
        return runs
    # The ids start again in each file, over different questions: each file is a task.
    if len({part.path.name for part in parts}) < len(parts):
        return None
    if any(run.tasks != (DEFAULT_TASK,) for run in runs):
        return None
    return [replace(p.run, records=p.run.records.assign(task=p.path.name)) for p in parts]


def _overlap(runs: Sequence[Run], keys: list[str], *, by_metric: bool = False) -> int:
    """How many distinct keys occur in more than one of the runs."""
    if not all(key in run.records for run in runs for key in keys):
        return 0
    tables = [run.records[keys].drop_duplicates() for run in runs]
    if by_metric:
        tables = [
            table.assign(metric=metric)
            for run, table in zip(runs, tables, strict=True)
            for metric in run.metrics
        ]
    stacked = pd.concat(tables, ignore_index=True)
    return len(stacked.loc[stacked.duplicated(), keys].drop_duplicates())


def _number_repeats(runs: Sequence[Run]) -> list[Run]:
    """Tell the repeats apart by their file, unless they are numbered already."""
    if all(run.records["repeat"].notna().all() for run in runs) and not _overlap(runs, list(KEYS)):
        return list(runs)
    numbered = []
    for number, run in enumerate(runs, start=1):
        repeat = (f"{number}." + run.records["repeat"]).fillna(str(number))
        numbered.append(replace(run, records=run.records.assign(repeat=repeat)))
    return numbered


def _join_parts(parts: list[Part], runs: Sequence[Run], name: str, *notes: Note) -> Part:
    first = runs[0]
    starts = np.cumsum([0, *(len(run.records) for run in runs[:-1])])
    records = pd.concat([run.records for run in runs], ignore_index=True)
    scores = [
        run.scores.assign(record=run.scores["record"] + start)
        for run, start in zip(runs, starts, strict=True)
    ]
    defaults = {name for run in runs for name, metric in run.metrics.items() if metric.default}
    metrics = {
        name: replace(metric, default=name in defaults)
        for run in runs
        for name, metric in run.metrics.items()
    }
    lines = [run.shared_lines or "" for run in runs]
    run = Run.build(
        name,
        records if first.has_ids else records.drop(columns="item"),
        pd.concat(scores, ignore_index=True),
        metrics.values(),
        notes=tuple(dict.fromkeys(chain(*(run.notes for run in runs), notes))),
        assumptions=tuple(
            {
                (guess.code, guess.subject): guess for run in runs for guess in run.assumptions
            }.values()
        ),
        shared_lines=", ".join(lines) if all(lines) else None,
        layout=first.layout,
        published=tuple(chain(*(run.published for run in runs))),
        reading=_join_readings([run.reading for run in runs]),
    )
    return Part(run, _common_folder(parts) / name, named=True)


def _join_readings(readings: list[Reading]) -> Reading:
    return Reading(
        format=readings[0].format,
        files=tuple(dict.fromkeys(chain(*(reading.files for reading in readings)))),
        headers=tuple(dict.fromkeys(chain(*(reading.headers for reading in readings)))),
        columns=tuple(dict.fromkeys(chain(*(reading.columns for reading in readings)))),
        roles=tuple(dict.fromkeys(chain(*(reading.roles for reading in readings)))),
        stamps=readings[0].stamps,
        alias=readings[0].alias,
        account=tuple(dict.fromkeys(chain(*(reading.account for reading in readings)))),
    )


def _files(parts: list[Part]) -> list[str]:
    names = [part.path.name for part in parts]
    return names if len(set(names)) == len(names) else [str(part.path) for part in parts]


def _common_folder(parts: list[Part]) -> PurePosixPath:
    folders = parts[0].path.parents
    return next(f for f in folders if all(f in p.path.parents for p in parts) or f == folders[-1])


def _names(parts: list[Part]) -> list[str]:
    """Equal names gain their folder, then their file, then a number."""
    names = [part.name for part in parts]
    for group in _group_by(parts, lambda part: part.name):
        if len(group) == 1:
            continue
        depth = len(_common_folder(group).parts)
        folders = [PurePosixPath(*part.path.parent.parts[depth:]) for part in group]
        longer = [str(folder / part.name) for folder, part in zip(folders, group, strict=True)]
        if len(set(longer)) < len(group) == len({part.path for part in group}):
            longer = [f"{n} ({part.path.name})" for n, part in zip(longer, group, strict=True)]
        for part, name in zip(group, longer, strict=True):
            names[parts.index(part)] = name
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        seen[name] += 1
        names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names
