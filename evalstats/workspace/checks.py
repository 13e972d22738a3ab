"""The steps that add and remove what a review is checked against: training text and ratings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from evalstats.agreement.choices import Choices
from evalstats.contamination import CorpusFile, Scan, ScannedItem
from evalstats.contamination.parallel import SearchProgress
from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.model.notes import listed
from evalstats.model.ratings import Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.streaming.records import first_fields
from evalstats.workspace.ratings import RatingInput, name_of, read_together
from evalstats.workspace.runs import in_place_of
from evalstats.workspace.workspace import Workspace


def with_training(space: Workspace, files: Sequence[CorpusFile]) -> Workspace:
    """With more training text, and a scan still to run."""
    training = [*space.own(space.screening.training)]
    fields = space.screening.training_fields if training else ()
    for file in files:
        if file not in training:
            training.append(_told_apart(file, {own.name for own in training}))
    replaced = [file.name for file in space.screening.training if file not in training]
    if space.scan and not space.screening.training:
        replaced = ["the saved scan, whose findings no longer count"]
    space = _anew(space).noting(in_place_of([file.name for file in files], replaced))
    if fields and any(set(fields).isdisjoint(first_fields(file)) for file in files):
        space = space.noting(f"A new file lacks {listed([*fields])}, so all text is screened.")
        fields = ()
    return space.screened_by(training=tuple(training), training_fields=fields)


def without_training(space: Workspace, files: Sequence[CorpusFile]) -> Workspace:
    training = tuple(own for own in space.screening.training if own not in files)
    if training:
        return _anew(space).screened_by(training=training)
    return _anew(space).screened_by(training=(), training_fields=()).with_scan(None)


def with_saved_scan(space: Workspace, name: str, scan: Scan) -> Workspace:
    """With a scan that was made elsewhere, which cannot be added to another."""
    screening = space.screening
    replaced = [
        *(file.name for file in screening.training),
        *(file.name for file in screening.own_eval),
    ]
    return (
        _anew(space)
        .screened_by(training=(), own_eval=(), eval_fields=(), training_fields=())
        .with_scan(scan)
        .noting(in_place_of([name], replaced or (["the earlier scan"] if space.scan else [])))
    )


def with_rewordings_found(space: Workspace, report: Callable[[SearchProgress], None]) -> Workspace:
    assert space.scan
    return _anew(space).with_scan(
        space.screening.find_rewordings(space.scan, DEFAULT_MODEL, report)
    )


def with_word_on(
    space: Workspace, items: Sequence[ScannedItem], confirmed: bool | None
) -> Workspace:
    """With these items' reworded matches confirmed, dismissed or undecided."""
    assert space.scan
    scan = space.scan.with_confirmation({item.text_hash for item in items}, confirmed)
    return replace(_anew(space), scan=scan)


def with_eval(space: Workspace, sources: Sequence[Source]) -> Workspace:
    """With other questions to screen; or, with none, those of the chosen runs."""
    replaced = [source.name for source in space.screening.own_eval]
    if space.scan and not replaced:
        replaced = ["the runs’ questions" if space.screening.training else "the saved scan"]
    changed = _anew(space).screened_by(own_eval=tuple(sources), eval_fields=())
    return changed.noting(in_place_of([source.name for source in sources], replaced))


def with_more_ratings(space: Workspace, parts: Sequence[RatingInput]) -> Workspace:
    """With these ratings beside the others. A file takes the place of one of its name."""
    names = [*map(name_of, parts)]
    kept = [part for part in space.own(space.rating_inputs) if name_of(part) not in names]
    return _replacing(space, kept, parts)


def with_other_ratings(space: Workspace, ratings: Ratings) -> Workspace:
    return _replacing(space, [], [ratings])


def without_ratings(space: Workspace, parts: Sequence[RatingInput]) -> Workspace:
    return _rated(space, [own for own in space.rating_inputs if own not in parts])


def _replacing(
    space: Workspace, kept: Sequence[RatingInput], new: Sequence[RatingInput]
) -> Workspace:
    replaced = [name_of(part) for part in space.rating_inputs if part not in kept]
    return _rated(space, [*kept, *new]).noting(in_place_of([*map(name_of, new)], replaced))


def _rated(space: Workspace, inputs: Sequence[RatingInput]) -> Workspace:
    """The choices about raters stay while the ratings that they were made for do."""
    ratings, old = read_together(inputs, space.review), space.ratings
    choices = space.choices.rater_choices
    if not (old and ratings and set(old.cells) <= set(ratings.cells) and space.own([old])):
        choices = Choices()
    elif old and ratings:
        choices = replace(
            choices,
            raters=_extended(choices.raters, ratings.raters, old),
            people=_extended(choices.people, ratings.people, old),
        )
    changed = replace(_anew(space), ratings=ratings, rating_inputs=tuple(inputs))
    return changed.keeping(replace(space.choices, rater_choices=choices))


def _extended(
    chosen: tuple[str, ...] | None, guessed: Sequence[str], old: Ratings
) -> tuple[str, ...] | None:
    """A choice among the old columns says nothing of the new ones."""
    return None if chosen is None else (*chosen, *(own for own in guessed if own not in old.cells))


def _anew(space: Workspace) -> Workspace:
    return replace(space, notices=())


def _told_apart(file: CorpusFile, taken: set[str]) -> CorpusFile:
    """Shards of two corpora often share a name."""
    path = PurePosixPath(file.name)
    stem, dot, suffixes = path.name.partition(".")
    numbered = (str(path.with_name(f"{stem} ({number}){dot}{suffixes}")) for number in count(2))
    if file.name not in taken or file.data is None:
        return file
    return CorpusFile(next(name for name in numbered if name not in taken), file.data)
