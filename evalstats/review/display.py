"""How results are shown. Nothing here can change a number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from evalstats.model.run import InputFile, Run

IntervalChoice = Literal["standard", "both", "bootstrap"]
PictureSize = Literal["document", "slide"]
ChartPart = Literal["items", "scores", "interval"]


@dataclass(frozen=True, kw_only=True)
class Display:
    """Titles, names and chosen rows. A blank text means the usual one."""

    title: str = ""
    baseline: str = ""
    candidate: str = ""
    tasks: Mapping[str, str] = field(default_factory=dict)
    source: str = ""
    """A credit for the data, at the foot of each chart."""
    hidden: tuple[tuple[str, str], ...] = ()
    """The task and metric of each row that the charts leave out."""
    interval: IntervalChoice = "standard"
    size: PictureSize = "document"
    dark: bool = False
    """Whether pictures and slides have a dark ground."""
    method: bool = False
    """Whether a picture's footnote gives the full method, and not one plain line."""
    hidden_columns: tuple[ChartPart, ...] = ()

    roll_up: str = ""
    """The column by which the launch pictures gather tasks."""
    runs: tuple[str, ...] = ()
    """The runs in a ranking's launch pictures, in order."""
    candidate_first: bool = False
    first_rows: tuple[str, ...] = ()
    """The rows that they begin with, in order."""
    colours: Mapping[str, str] = field(default_factory=dict)
    """By the run's name, as #rrggbb."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """The user's wording for a launch title, by the usual one: it goes when the finding does."""


def distinct_names(*runs: Run, shown: bool = True) -> tuple[str, ...]:
    """Runs of one name, such as a model under two prompts, are told apart by their files."""
    given = [run.shown_name if shown else run.name for run in runs]
    files = [(run.reading.files or (InputFile("", ""),))[0] for run in runs]
    for suffixes in (
        [""] * len(runs),
        [f" ({file.name.partition('/')[0]})" for file in files],
        [f" ({file.sha256[:6]})" for file in files],
    ):
        names = tuple(name + suffix for name, suffix in zip(given, suffixes, strict=True))
        if len(set(names)) == len(runs):
            break
    return names
