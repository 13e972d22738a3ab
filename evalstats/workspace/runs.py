"""The steps that add, name, remove and choose runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal

from evalstats.analysis.align.names import swapped_settings
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.model.vocabulary.runs import candidate_lead, side_of
from evalstats.readers.series import share_items
from evalstats.workspace.carry_over import follow_names, same_files, with_runs, without_sample
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import SIDES, Chosen, Workspace

Side = int | Literal["any"] | None
"""Where new runs go: 0 is the baseline, 1 the candidate, `any` where they fit, and None no role."""


def add_runs(space: Workspace, upload: Upload) -> Workspace:
    """Add runs, none of which takes a role. Files that are loaded already add nothing."""
    start = without_sample(space)
    new = upload.without(
        {run.name for run in upload.runs if any(same_files(run, old) for old in start.runs)}
    )
    if new is None:
        names = listed([run.shown_name for run in upload.runs])
        return start.with_notice(f"Already loaded: {names}.")
    return with_runs(start, (*start.uploads, new), start.chosen)


def load_runs(space: Workspace, side: Side, upload: Upload) -> Workspace:
    """Put new files in one role, or in both if they hold a pair, in place of what had it."""
    if side is None:
        return add_runs(space, upload)
    if side == "any":
        return place_runs(space, upload)
    start = without_sample(space)
    alone = upload.runs[0] if len(upload.runs) == 1 else None
    pair = _pair_in(start, upload, side)
    chosen = pair or _with_role(start.chosen, side, alone)
    displaced = [run for run in start.chosen if run and run not in chosen]
    replaced = [
        old
        for old in start.uploads
        if set(old.runs).isdisjoint(chosen)
        if set(old.runs).intersection(displaced) or (old.files and old.files == upload.files)
    ]
    gone = [run for old in replaced for run in old.runs]
    set_aside = [run for run in displaced if run not in gone]
    kept = [old for old in start.uploads if old not in replaced]
    return with_runs(start, (*kept, upload), chosen).with_notice(
        in_place_of([run.shown_name for run in upload.runs], [*map(start.name_of, gone)]),
        *(
            f"{start.name_of(run)} is no longer the {SIDES[start.chosen.index(run)]}, and can be"
            " chosen again."
            for run in set_aside
        ),
        "The file does not say which run is the baseline, so it is the first,"
        f" {pair[0].shown_name}. Swap them if that is wrong."
        if pair and not upload.evident_pair
        else "",
    )


def place_runs(space: Workspace, *uploads: Upload) -> Workspace:
    """Load runs that the user gave no role.

    One run takes the open role, or else the candidate's, and two replace the pair. More join the
    runs that are loaded. Runs of another eval replace them all.
    """
    start = without_sample(space)
    held, new = start.runs, [run for upload in uploads for run in upload.runs]
    if len(new) == 1 and any(same_files(new[0], old) for old in held):
        return add_runs(start, *uploads)
    is_akin = any(are_akin(old, new[0]) for old in held[-2:])
    if len(new) == 1 and (len(held) < 2 or (len(held) == 2 and is_akin)):
        return _place_in_pair(start, *uploads)
    repeats_names = len(new) > 1 and not {run.name for run in new}.isdisjoint(r.name for r in held)
    if is_akin and not (repeats_names or len(held) == len(new) == 2):
        return reduce(add_runs, uploads, start)
    chosen: Chosen = (new[0] if len(new) == 1 else None, None)
    if len(new) == 2 and (pair := uploads[0].evident_pair or _named_order(*new)):
        chosen = pair
    return replace_runs(start, uploads, chosen)


def replace_runs(space: Workspace, uploads: Sequence[Upload], chosen: Chosen) -> Workspace:
    """With these runs in place of all others."""
    start = without_sample(space)
    names = [run.shown_name for upload in uploads for run in upload.runs]
    notice = in_place_of(names, [*map(start.name_of, start.runs)])
    return with_runs(start, uploads, chosen).with_notice(notice)


def _named_order(first: Run, second: Run) -> tuple[Run, Run] | None:
    """The baseline and the candidate, if their names say. A guess could reverse the verdict."""
    lead = candidate_lead(first.name, second.name) or candidate_lead(
        *map(_file_name, (first, second))
    )
    return None if not lead else (second, first) if lead > 0 else (first, second)


def _place_in_pair(space: Workspace, upload: Upload) -> Workspace:
    (run,), (baseline, candidate) = upload.runs, space.chosen
    said = side_of(run.name) or side_of(_file_name(run))
    if not (baseline and candidate):
        return load_runs(space, 1 if baseline or (said > 0 and not candidate) else 0, upload)
    is_baseline = said < 0 or baseline.name == run.name != candidate.name
    return load_runs(space, 0 if is_baseline else 1, upload)


def are_akin(first: Run, second: Run) -> bool:
    """Whether two runs score some of the same items alike. Questions outrank ids."""
    if first.metrics and second.metrics and first.metrics.keys().isdisjoint(second.metrics):
        return False
    if "input" in first.records and "input" in second.records:
        return bool(first.records["input"].dropna().isin(second.records["input"]).any())
    return first.layout == second.layout and share_items(first, second)


def _file_name(run: Run) -> str:
    return "".join(file.name for file in run.reading.files[:1])


def replace_uploads(space: Workspace, uploads: Mapping[int, Upload]) -> Workspace:
    """Put new readings of the same files at these positions. Runs keep their roles and names."""
    held = [*space.uploads]
    successors: dict[Run | None, Run | None] = {}
    for position, upload in uploads.items():
        old = space.uploads[position]
        held[position] = kept = upload.without(old.removed) or upload
        by_name = {run.name: run for run in kept.runs}
        alone = kept.runs[0] if len(old.runs) == len(kept.runs) == 1 else None
        successors |= {run: alone or by_name.get(run.name) for run in old.runs}
    baseline, candidate = (successors.get(run, run) for run in space.chosen)
    position, *others = uploads
    newly_named = held[position].options.runs != space.uploads[position].options.runs
    if not others and (newly_named or None in (baseline, candidate)):
        baseline, candidate = held[position].evident_pair or (baseline, candidate)
    # A file's only run is not lost when it turns out to be several.
    split = [space.uploads[n].runs[0] for n in uploads if len(space.uploads[n].runs) == 1]
    gone = [
        space.name_of(run) for run, new in successors.items() if run and not (new or run in split)
    ]
    return with_runs(space, held, (baseline, candidate), successors).with_notice(
        f"Read in this way, the files no longer hold {listed(gone)}." if gone else ""
    )


def remove_runs(space: Workspace, *runs: Run) -> Workspace:
    """Remove these runs, and leave any roles that they had open."""
    uploads = [
        upload.without({run.name for run in runs if run in upload.runs}) for upload in space.uploads
    ]
    baseline, candidate = (None if run in runs else run for run in space.chosen)
    start = space.with_notice(f"Removed {listed([*map(space.name_of, runs)])}.")
    return with_runs(start, [*filter(None, uploads)], (baseline, candidate))


def rename_run(space: Workspace, run: Run, name: str) -> Workspace:
    """Give a run the user's own name, which follows it into any role. A blank takes it back."""
    name = name.strip()
    if name in (space.name_of(other) for other in space.runs if other is not run):
        raise InputError(f"Another run is called {name}. Choose a name that tells them apart.")
    names = {named: text for named, text in {**space.names, run: name}.items() if text}
    return follow_names(replace(space, names=names), space)


def choose_run(space: Workspace, side: int, run: Run) -> Workspace:
    """Put a loaded run in one role. Choosing the other role's run swaps the two."""
    if space.chosen[1 - side] is run:
        return swap_runs(space)
    return with_runs(space, space.uploads, _with_role(space.chosen, side, run))


def choose_pair(space: Workspace, baseline: Run, candidate: Run) -> Workspace:
    """Put two loaded runs in the two roles."""
    return with_runs(space, space.uploads, (baseline, candidate))


def swap_runs(space: Workspace) -> Workspace:
    """Put the baseline and the candidate in each other's place."""
    baseline, candidate = space.chosen
    choices = space.choices.without_titles()
    titles = space.choices.missing_from(choices)
    if baseline and candidate:
        choices = replace(choices, settings=swapped_settings(baseline, candidate, choices.settings))
    return replace(space, chosen=(candidate, baseline), choices=choices).with_notice(
        *(f"The swap cleared {title}, which was about the other order." for title in titles)
    )


def in_place_of(new: list[str], old: list[str]) -> str:
    """The notice that some things replaced others, or "" if there are none of either."""
    return f"Loaded {listed(new)} in place of {listed(old, most=8)}." if new and old else ""


def _with_role(chosen: Chosen, side: int, run: Run | None) -> Chosen:
    return (run, chosen[1]) if side == 0 else (chosen[0], run)


def _pair_in(space: Workspace, upload: Upload, side: int) -> tuple[Run, Run] | None:
    """Two runs are a pair, unless one is to be compared with its namesake in the other role."""
    if upload.evident_pair or len(upload.runs) != 2:
        return upload.evident_pair
    first, second = upload.runs
    # A file that fills both roles counts as the baseline's.
    others = [old for old in space.uploads if side == 1 or space.chosen[0] not in old.runs]
    names = {run.name for old in others if space.chosen[1 - side] in old.runs for run in old.runs}
    return (first, second) if names.isdisjoint((first.name, second.name)) else None
