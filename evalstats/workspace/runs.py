"""The steps that add, name, remove and choose runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from evalstats.agreement.choices import Choices
from evalstats.analysis.align.names import swapped_settings
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.review.display import Display
from evalstats.workspace import carry_over
from evalstats.workspace.carry_over import Chosen, same_eval, same_files
from evalstats.workspace.choices import ReviewChoices
from evalstats.workspace.marking import with_marks_of
from evalstats.workspace.reading_rules import learned
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import SIDES, Workspace

_RATINGS_REMOVED = "The ratings were of other runs, and have been removed."


def added(space: Workspace, upload: Upload) -> Workspace:
    """With more runs, none of which takes a role. Files that are loaded already add nothing."""
    start = _without_sample(space)
    new = upload.without(
        {run.name for run in upload.runs if any(same_files(run, old) for old in start.runs)}
    )
    if new is None:
        return start.noting(f"Already loaded: {listed([run.shown_name for run in upload.runs])}.")
    return _holding(start, (*start.uploads, new), start.chosen)


def loaded(space: Workspace, side: int | None, upload: Upload) -> Workspace:
    """With new files in one role, or in both if they hold a pair. They replace what had it.

    Without a side, they are added beside the other runs.
    """
    if side is None:
        return added(space, upload)
    start = _without_sample(space)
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
    return _holding(start, (*kept, upload), chosen).noting(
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


def reread(space: Workspace, uploads: Mapping[int, Upload]) -> Workspace:
    """With the uploads at these positions read in another way. Runs keep their roles and names."""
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
    names = {new: name for run, name in space.names.items() if (new := successors.get(run, run))}
    gone = [space.name_of(run) for run, new in successors.items() if run and new is None]
    start = replace(space, names=names, notices=())
    return _holding(start, held, (baseline, candidate), successors).noting(
        f"Read in this way, the files no longer hold {listed(gone)}." if gone else ""
    )


def removed(space: Workspace, *runs: Run) -> Workspace:
    """Without these runs, whose roles are left open."""
    uploads = [own.without({run.name for run in runs if run in own.runs}) for own in space.uploads]
    baseline, candidate = (None if own in runs else own for own in space.chosen)
    start = replace(space, notices=(f"Removed {listed([*map(space.name_of, runs)])}.",))
    return _holding(start, [*filter(None, uploads)], (baseline, candidate))


def renamed(space: Workspace, run: Run, name: str) -> Workspace:
    """With the user's own name for a run, which follows it into any role. A blank takes it back."""
    name = name.strip()
    if name in (space.name_of(other) for other in space.runs if other is not run):
        raise InputError(f"Another run is called {name}. Choose a name that tells them apart.")
    names = {own: text for own, text in {**space.names, run: name}.items() if text}
    return replace(space.with_choices(space.choices), names=names)


def choosing(space: Workspace, side: int, run: Run) -> Workspace:
    """With another run in one role. Choosing the other role's run swaps the two."""
    if space.chosen[1 - side] is run:
        return swapped(space)
    return _holding(replace(space, notices=()), space.uploads, _with_role(space.chosen, side, run))


def choosing_both(space: Workspace, baseline: Run, candidate: Run) -> Workspace:
    return _holding(replace(space, notices=()), space.uploads, (baseline, candidate))


def swapped(space: Workspace) -> Workspace:
    """With the baseline and the candidate in each other's place."""
    baseline, candidate = space.chosen
    choices = space.choices.untitled()
    titles = space.choices.missing_from(choices)
    if baseline and candidate:
        choices = replace(choices, settings=swapped_settings(baseline, candidate, choices.settings))
    return replace(space, chosen=(candidate, baseline), choices=choices, notices=()).noting(
        *(f"The swap cleared {title}, which was about the other order." for title in titles)
    )


def in_place_of(new: list[str], old: list[str]) -> str:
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


def _without_sample(space: Workspace) -> Workspace:
    """The sample gives way altogether, and what the user added to it stays."""
    if not space.synthetic:
        return replace(space, notices=())
    screening, display = space.screening, space.choices.display
    training = space.own(screening.training)
    screens = bool(training or screening.own_eval)
    has_own_scan = bool(screening.own_eval) or not screening.training
    has_own_ratings = bool(space.own(space.rating_inputs))
    rates = has_own_ratings and not (space.ratings and space.ratings.runs)
    rest = Workspace(
        choices=space.choices,
        screening=replace(screening, training=training) if screens else Screening(),
        scan=space.scan if has_own_scan else None,
        rating_inputs=space.rating_inputs if rates else (),
        ratings=space.ratings if rates else None,
    )
    choices = ReviewChoices(
        settings=carry_over.general(space.choices.settings),
        display=Display(interval=display.interval, size=display.size),
        rater_choices=space.choices.rater_choices if rates else Choices(),
    )
    return rest.keeping(choices).noting(
        _RATINGS_REMOVED if has_own_ratings and not rates else "",
        "Your marks on the sample went with it." if space.annotations else "",
        "Your decision on the sample went with it." if space.sign_off else "",
    )


def _holding(
    before: Workspace,
    uploads: Sequence[Upload],
    chosen: Chosen,
    successors: Mapping[Run | None, Run | None] | None = None,
) -> Workspace:
    """With these runs and this pair, and all that still holds for them.

    `successors` gives each run that was read again as it now is.
    """
    held = [run for upload in uploads for run in upload.runs]
    new = [upload for upload in uploads if upload not in before.uploads]
    space = replace(
        before,
        uploads=tuple(uploads),
        chosen=chosen,
        names={run: name for run, name in before.names.items() if run in held},
        reading_rules=learned(before.reading_rules, *new),
    ).keeping(carry_over.without_remarks(before.choices, before.chosen, chosen))
    space = with_marks_of(space, before, successors or {})
    if space.ratings and carry_over.are_stale(space.ratings, before.runs, held):
        space = replace(space, ratings=None, rating_inputs=()).noting(_RATINGS_REMOVED)
        space = space.keeping(replace(space.choices, rater_choices=Choices()))
    if not space.ready:
        return _about(space, held) if held else space
    return _rescreened(space) if chosen != before.chosen else space


def _rescreened(space: Workspace) -> Workspace:
    """With the choices fitted to a new pair, and a scan that is of this pair or is due."""
    pair = [run for run in space.chosen if run]
    if space.screening.own_eval or not space.screening.training:
        return _fitted(replace(space, scan_applies=False), pair).with_scan(space.scan)
    fields = space.screening.eval_fields
    shared = tuple(name for name in fields if any(name in run.records for run in pair))
    lacking = [name for name in fields if name not in shared]
    return _fitted(space.screened_by(eval_fields=shared), pair).noting(
        f"These runs lack {listed(lacking)}, which can no longer be screened." if lacking else ""
    )


def _fitted(space: Workspace, pair: list[Run]) -> Workspace:
    """Without the choices that are about another eval, or that these runs would fail under."""
    space = _about(space, pair)
    if space.compared:
        return space
    attempts = map(space.keeping, carry_over.looser(space.choices, pair))
    return next((attempt for attempt in attempts if attempt.compared), space)


def _about(space: Workspace, runs: Sequence[Run]) -> Workspace:
    """The choices about metrics stay while one of these runs is of the eval they were made for."""
    others = carry_over.for_another_eval(space.choices)
    alike = (run for run in runs if any(same_eval(old, run) for old in space.choices_about))
    # Two runs stand for their eval, so that hundreds are never set against hundreds.
    if others != space.choices and (still := tuple(islice(alike, 2))):
        return replace(space, choices_about=still)
    return replace(space.keeping(others), choices_about=tuple(runs[:2]))
