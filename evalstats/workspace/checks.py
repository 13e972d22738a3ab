"""The steps that add and remove what a review is checked against: training text and ratings."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import PurePosixPath

from evalstats.contamination import CorpusFile, Scan, ScannedItem
from evalstats.contamination.parallel import SearchProgress
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.model.notes import listed
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.streaming.records import first_fields
from evalstats.workspace.ratings import RatingInput, name_of, read_together
from evalstats.workspace.runs import in_place_of
from evalstats.workspace.workspace import Workspace


def with_training(space: Workspace, files: Sequence[CorpusFile]) -> Workspace:
    """With more training text, and a scan still to run."""
    training = [*space.not_from_sample(space.screening.training)]
    fields = space.screening.training_fields if training else ()
    for file in files:
        if file not in training:
            name = unique_name(file.name, {held.name for held in training})
            is_renamed = name != file.name and file.data is not None
            training.append(CorpusFile(name, file.data) if is_renamed else file)
    replaced = [file.name for file in space.screening.training if file not in training]
    if space.scan and not space.screening.training:
        replaced = ["the saved scan, whose findings no longer count"]
    space = space.with_notice(in_place_of([file.name for file in files], replaced))
    if fields and any(set(fields).isdisjoint(first_fields(file)) for file in files):
        space = space.with_notice(f"A new file lacks {listed([*fields])}, so all text is screened.")
        fields = ()
    return space.with_screening(training=tuple(training), training_fields=fields)


def without_training(space: Workspace, files: Sequence[CorpusFile]) -> Workspace:
    """Without these files of training text, and with a scan of any others still to run."""
    training = tuple(file for file in space.screening.training if file not in files)
    if training:
        return space.with_screening(training=training)
    return space.with_screening(training=(), training_fields=()).with_scan(None)


def with_saved_scan(space: Workspace, name: str, scan: Scan) -> Workspace:
    """With a scan that was made elsewhere, which cannot be added to another."""
    screening = space.screening
    replaced = [
        *(file.name for file in screening.training),
        *(file.name for file in screening.eval_files),
    ]
    return (
        space.with_screening(training=(), eval_files=(), eval_fields=(), training_fields=())
        .with_scan(scan)
        .with_notice(in_place_of([name], replaced or (["the earlier scan"] if space.scan else [])))
    )


def find_rewordings(space: Workspace, report: Callable[[SearchProgress], None]) -> Workspace:
    """Search the training text for reworded copies of the scanned questions."""
    assert space.scan
    return space.with_scan(space.screening.find_rewordings(space.scan, DEFAULT_MODEL, report))


def confirm_rewordings(
    space: Workspace, items: Sequence[ScannedItem], confirmed: bool | None
) -> Workspace:
    """Mark these items' reworded matches as confirmed, dismissed (False) or undecided (None)."""
    assert space.scan
    scan = space.scan.with_confirmation({item.text_hash for item in items}, confirmed)
    return replace(space, scan=scan)


def with_eval(space: Workspace, sources: Sequence[Source]) -> Workspace:
    """With other questions to screen; or, with none, those of the chosen runs."""
    replaced = [source.name for source in space.screening.eval_files]
    if space.scan and not replaced:
        replaced = ["the runs’ questions" if space.screening.training else "the saved scan"]
    changed = space.with_screening(eval_files=tuple(sources), eval_fields=())
    return changed.with_notice(in_place_of([source.name for source in sources], replaced))


def with_more_ratings(space: Workspace, parts: Sequence[RatingInput]) -> Workspace:
    """With these ratings beside the others. A file takes the place of one of its name."""
    names = [*map(name_of, parts)]
    kept = [
        part for part in space.not_from_sample(space.rating_inputs) if name_of(part) not in names
    ]
    return _replace_ratings(space, kept, parts)


def with_other_ratings(space: Workspace, ratings: Ratings) -> Workspace:
    """With these ratings in place of all others."""
    return _replace_ratings(space, [], [ratings])


def without_ratings(space: Workspace, parts: Sequence[RatingInput]) -> Workspace:
    """Without these files of ratings."""
    return _with_rating_inputs(space, [part for part in space.rating_inputs if part not in parts])


def _replace_ratings(
    space: Workspace, kept: Sequence[RatingInput], new: Sequence[RatingInput]
) -> Workspace:
    replaced = [name_of(part) for part in space.rating_inputs if part not in kept]
    return _with_rating_inputs(space, [*kept, *new]).with_notice(
        in_place_of([*map(name_of, new)], replaced)
    )


def _with_rating_inputs(space: Workspace, inputs: Sequence[RatingInput]) -> Workspace:
    """The choices about raters stay while the ratings that they were made for do."""
    ratings, old = read_together(inputs, space.review), space.ratings
    choices = space.choices.rater_choices
    if not (
        old and ratings and set(old.cells) <= set(ratings.cells) and space.not_from_sample([old])
    ):
        choices = RaterChoices()
    elif old and ratings:
        choices = replace(
            choices,
            raters=_extend_choice(choices.raters, ratings.raters, old),
            people=_extend_choice(choices.people, ratings.people, old),
        )
    changed = replace(space, ratings=ratings, rating_inputs=tuple(inputs))
    return changed.retain_choices(replace(space.choices, rater_choices=choices))


def _extend_choice(
    chosen: tuple[str, ...] | None, guessed: Sequence[str], old: Ratings
) -> tuple[str, ...] | None:
    """A choice among the old columns says nothing of the new ones."""
    return (
        None if chosen is None else (*chosen, *(name for name in guessed if name not in old.cells))
    )


def unique_name(name: str, taken: Container[str]) -> str:
    """A file's name, with a number in it if it is taken, as shards' names often are."""
    path = PurePosixPath(name)
    stem, dot, suffixes = path.name.partition(".")
    numbered = (str(path.with_name(f"{stem} ({number}){dot}{suffixes}")) for number in count(2))
    return next(other for other in chain([name], numbered) if other not in taken)
