"""The synthetic launch review that the app opens on."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from evalstats.agreement.from_runs import with_runs
from evalstats.contamination import CorpusFile
from evalstats.model.notes import Note
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.workspace.criteria_file import read_criteria
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import SIDES, Workspace

_MORE = {
    "ranking": "candidates.csv.gz",
    "questions": "candidates.csv.gz",
    "history": "nightly.csv.gz",
}


@cache
def sample_workspace(folder: Path) -> Workspace:
    """Read and scan the sample in a folder, once for all visitors."""
    first, second = (Upload.read([Source.from_path(folder / f"{side}.csv")]) for side in SIDES)
    runs = (first.runs[0], second.runs[0])
    ratings = with_runs(read_ratings(folder / "ratings.csv"), runs)
    note = Note("synthetic", "These sample ratings are synthetic: no person or model gave them.")
    training = CorpusFile("training.jsonl", (folder / "training.jsonl").read_bytes())
    ratings = replace(ratings, notes=(note, *ratings.notes))
    return Workspace(
        uploads=(first, second),
        chosen=runs,
        choices_about=runs,
        screening=Screening(training=(training,)),
        ratings=ratings,
        rating_inputs=(ratings,),
        synthetic=True,
        sample_parts=(training, ratings),
    ).run_scan()


@cache
def sample_with_criteria(folder: Path) -> Workspace:
    """The sample as the app opens on it, with its release criteria."""
    policy = read_criteria(folder / "release.toml").policy
    return sample_workspace(folder).with_choices(policy=policy)


def with_more_runs(space: Workspace, folder: Path, page: str) -> Workspace:
    """With the sample's runs for a page of many runs, which no other page waits for."""
    if not (space.synthetic and page in _MORE):
        return space
    upload = _more_runs(folder / _MORE[page])
    if any(old.files == upload.files for old in space.uploads):
        return space
    return replace(space, uploads=(*space.uploads, upload))


@cache
def _more_runs(path: Path) -> Upload:
    return Upload.read([Source.from_path(path)])


def as_sample(space: Workspace, sample: Callable[[], Workspace]) -> Workspace:
    """A reopened sample, which knows its own scan and ratings from any that the user added."""
    if not space.synthetic or space.sample_parts:
        return space
    fresh = sample()
    if space.scan and fresh.scan and space.scan.to_dict() == fresh.scan.to_dict():
        space = replace(
            space, screening=replace(space.screening, training=fresh.screening.training)
        )
    if space.ratings and fresh.ratings and space.ratings.files == fresh.ratings.files:
        space = replace(space, rating_inputs=fresh.rating_inputs)
    return replace(space, sample_parts=fresh.sample_parts)
