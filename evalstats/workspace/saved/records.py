"""Version 2 of the saved review's manifest. Every name here is a key in users' files.

Every release must open what earlier ones saved. Add a field with a default, which older releases
ignore; for anything else, raise `VERSION` and add a migration. Only shape and ranges are checked.
"""

import datetime
import sys
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

VERSION = 2

_Natural = Annotated[int, Meta(ge=0, le=sys.maxsize)]
_Score = Annotated[float, Meta(ge=-1e60, le=1e60)]
_Texts = tuple[str, ...]
_TextPairs = tuple[tuple[str, str], ...]


class SavedNote(Struct):
    code: str
    text: str


class SavedAnswer(Struct):
    label: str
    flags: _Texts
    choices: dict[str, Any]


class SavedAssumption(Struct):
    code: str
    subject: str
    status: Literal["assumed", "doubted"]
    text: str
    question: str
    answers: Annotated[tuple[SavedAnswer, ...], Meta(min_length=1)]
    matters: bool | None


class SavedMetric(Struct):
    name: str
    kind: Literal["pass_fail", "graded"]
    bounds: tuple[float, float] | None
    unbounded: bool
    higher_is_better: bool
    resource: bool
    unit: str
    default: bool
    item_mean: bool
    direction_settled: bool = True
    purpose: Literal["quality", "unknown", "description"] = "quality"
    default_guessed: bool = False
    column: str = ""

    def __post_init__(self) -> None:
        if self.bounds and not self.bounds[0] < self.bounds[1]:
            raise ValueError("its bounds are not in order")


class SavedFile(Struct):
    name: str
    sha256: str


class SavedTally(Struct):
    file: str
    count: _Natural
    left_out: str | None
    places: _Texts


class SavedReading(Struct):
    format: str
    files: tuple[SavedFile, ...]
    headers: _Texts
    columns: _TextPairs
    account: tuple[SavedTally, ...]
    stamps: _TextPairs = ()
    alias: tuple[str, str] | None = None


class SavedRun(Struct):
    id: str
    """What the rest of the file knows the run by, and the folder of its two tables."""
    name: str
    metrics: tuple[SavedMetric, ...]
    notes: tuple[SavedNote, ...]
    has_ids: bool
    shared_lines: str | None
    layout: Literal["items", "totals", "preferences"]
    reading: SavedReading
    assumptions: tuple[SavedAssumption, ...] = ()
    given_name: str = ""
    """What the user calls it, if not by its own name."""


class SavedReadOptions(Struct):
    """Without the paths of reference files, which opening a review must never lead anyone to."""

    columns: _TextPairs
    runs: _Texts
    total: _Natural | None
    decimal: Literal[".", ","] | None
    sheet: str | None
    header_row: _Natural | None
    unscored_words: _Texts = ()
    score_words: tuple[tuple[str, float], ...] = ()


class SavedUpload(Struct):
    options: SavedReadOptions
    runs: Annotated[tuple[SavedRun, ...], Meta(min_length=1)]


class SavedSettings(Struct):
    metrics: _Texts
    lower_is_better: _Texts
    higher_is_better: _Texts
    bounds: dict[str, tuple[float, float] | None]
    margin: float | dict[str, float] | None
    confidence: float
    correction: Literal["holm", "bonferroni", "none"]
    weights: Literal["tasks", "items"] | dict[str, float]
    unscored: Literal["exclude", "worst"] | None
    must_pass: _Texts
    by: str | None
    task_names: dict[str, str]
    metric_names: dict[str, str]
    design_fixed: bool | None
    bootstrap: Literal["percentile", "bca"]
    resamples: _Natural
    seed: Annotated[int, Meta(ge=0)]
    cluster: str | None = None
    pool: bool = False
    compute: _Texts = ()
    added_metrics: _Texts = ()
    ignored: _Texts = ()
    unscored_when: dict[str, _Texts] = {}


class SavedDisplay(Struct):
    title: str
    tasks: dict[str, str]
    source: str
    hidden: _TextPairs
    interval: Literal["standard", "both", "bootstrap"]
    size: Literal["document", "slide"]
    dark: bool = False
    method: bool = False
    hidden_columns: tuple[Literal["items", "scores", "interval"], ...] = ()
    roll_up: str = ""
    runs: _Texts = ()
    candidate_first: bool = False
    first_rows: _Texts = ()
    colours: dict[str, Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")]] = {}
    titles: dict[str, str] = {}


class SavedRaterChoices(Struct):
    raters: _Texts | None
    people: _Texts | None
    truth: str | None
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None
    relabel: tuple[tuple[str, str | None], ...]
    order: _Texts
    higher_is_better: bool


class SavedChartEdits(Struct):
    title: str
    hidden: _TextPairs


class SavedChoices(Struct):
    settings: SavedSettings
    display: SavedDisplay
    exclude_flagged: bool
    rater_choices: SavedRaterChoices
    judged_metric: str | None
    use_corrected: bool = False
    spare_weights: dict[str, Annotated[float, Meta(ge=0)]] = {}
    spare_edits: dict[str, SavedChartEdits] = {}
    order: str | None = None
    resource: str | None = None


class SavedRowVerdict(Struct):
    task: str
    metric: str
    verdict: str
    difference: float | None


class SavedVerdict(Struct):
    verdict: str
    headline: str
    rows: tuple[SavedRowVerdict, ...]


class SavedGrade(Struct):
    metric: str
    attempt: _Natural
    """A position among the item's records."""
    given: _Score | None
    right: _Score


class SavedMark(Struct):
    run: str
    """The run's id. The task, the item and any metric are by that run's own names."""
    task: str
    item: str
    starred: bool
    tags: _Texts
    comment: str
    grades: tuple[SavedGrade, ...]


class SavedBasis(Struct):
    runs: str
    settings: dict[str, Any]
    grades: str
    scan: _Natural | None
    ratings: _Texts


class SavedDecision(Struct):
    course: Literal["ship", "ship_accepting", "hold"]
    accepted: _TextPairs
    note: str
    name: str
    date: datetime.date
    basis: SavedBasis
    run_names: tuple[str, str]
    headline: str


class SavedReview(Struct, kw_only=True):
    version: Literal[2]
    made_by: str | None
    """The release of evalstats that saved it."""
    answer: SavedVerdict | None
    """What that release decided, if the chosen runs could be compared."""
    uploads: tuple[SavedUpload, ...]
    baseline: str | None
    candidate: str | None
    """The ids of the chosen runs."""
    choices: SavedChoices
    screened_columns: _Texts
    scan_applies: bool
    synthetic: bool
    marks: tuple[SavedMark, ...] = ()
    decision: SavedDecision | None = None

    def __post_init__(self) -> None:
        ids = [run.id for upload in self.uploads for run in upload.runs]
        if len(set(ids)) < len(ids):
            raise ValueError("two runs have the same id")
        if not {self.baseline, self.candidate} <= {*ids, None}:
            raise ValueError("a chosen run is not among its runs")
        if not {mark.run for mark in self.marks} <= {*ids}:
            raise ValueError("a marked run is not among its runs")
