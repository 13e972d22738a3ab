"""The synthetic launch review that the app opens on."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from evalstats.agreement.from_runs import with_runs
from evalstats.contamination import CorpusFile
from evalstats.notes import Note
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import SIDES, Workspace


@cache
def sample_workspace(folder: Path) -> Workspace:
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
    ).scanned()
