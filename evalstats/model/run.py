"""A run: what every reader returns, and all that a comparison needs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from evalstats.errors import InputError
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Metric, demote_descriptive
from evalstats.model.notes import Note, listed

KEYS = ("task", "item", "repeat")
TEXTS = ("input", "prompt", "expected", "output", "error", "fingerprint", "transcript")
"""`fingerprint` is a harness's own hash of the question. `transcript` is a conversation of several
turns or with tool calls, as the JSON text of the tool's own list of messages."""

DEFAULT_TASK = "all"
MAX_OBSERVATIONS = 10_000_000
MAX_ROWS = 5_000
SMALLEST_SCORE, LARGEST_SCORE = 1e-60, 1e60
"""Beyond any measurement, and near enough to 1 for ratios and fourth powers to stay finite.
A smaller score counts as 0, and a larger one is refused."""
NO_SCORES = pd.DataFrame({"record": [], "metric": pd.Series(dtype="str"), "score": []})
"""The scores of a run that holds only answers, from which a comparison computes its metrics."""


@dataclass(frozen=True)
class InputFile:
    """A file that a run was read from."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Tally:
    """A count of a file's lines that were used, or were left out for one reason."""

    file: str
    count: int
    left_out: str | None = None
    """The reason, or None for lines that were used."""
    places: tuple[str, ...] = ()
    """The first few places, such as "row 7"."""


STATED = "it was stated"
"""The evidence for a role that the user or the file's format gave."""


@dataclass(frozen=True)
class ColumnRole:
    """What a table's column was taken for. Saved reviews hold these fields, by name."""

    header: str
    name: str
    """What the run calls it: its metric or column. The runs of a wide table share this."""
    role: str
    """A role of `ReadOptions.columns`, or else "ignored"."""
    evidence: str
    """Why, in a few words that quote no cell."""
    alternative: str | None
    """The role that it could have instead. None when there is no doubt."""
    words: tuple[tuple[str, float], ...] = ()
    """In a column of scores, each word that stands for a number. A blank cell is an empty word."""

    @property
    def is_stated(self) -> bool:
        """Whether the user or the file's format gave the role."""
        return self.evidence == STATED


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a run was read, so that its owner can check and correct it."""

    format: str = "frame"
    files: tuple[InputFile, ...] = ()
    headers: tuple[str, ...] = ()
    """A table's columns, which the user may give other roles. Empty for a harness's own format."""
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a column or field in the file and the role that it was given."""
    roles: tuple[ColumnRole, ...] = ()
    """Every column of a table that the run sees, with the evidence for its role."""
    account: tuple[Tally, ...] = ()
    stamps: tuple[tuple[str, str], ...] = ()
    """Pairs of "date", "step", "version" or "commit" and what the harness says that it is."""
    alias: tuple[str, str] | None = None
    """The part of the run's name that quotes a prompt, and what is shown in its place."""


@dataclass(frozen=True, kw_only=True)
class PublishedScore:
    """A run's mean on a benchmark whose items are not known. Saved reviews hold these fields."""

    task: str
    metric: str
    score: float
    """A percentage is held as a share, from 0 to 1."""
    items: int | None = None
    """How many stand-in items the run has for it. With None, the score is its only record."""
    error: float | None = None
    """The standard error, in the score's units."""
    text: str = ""
    """The number as a table shows it."""
    note: str = ""
    category: str = ""
    setting: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """One model's or prompt's results. Make one with `from_frame` or `read_runs`.

    Texts are stored once, in `records`; `scores` points at them. `observations` joins the two.
    """

    name: str
    metrics: Mapping[str, Metric]
    records: pd.DataFrame = field(repr=False)
    """One line for each attempt at an item: `KEYS`, then any `TEXTS`, `cluster` and other columns.
    Every column is text, and a blank is missing."""
    scores: pd.DataFrame = field(repr=False)
    """`record` (a position in `records`), `metric`, `score` (NaN when unscored), maybe `reason`."""
    notes: tuple[Note, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    """What the reader guessed and the run itself no longer shows, such as which side is which."""
    has_ids: bool = True
    """False when `item` is only a line number, which must not pair items of separate files."""
    shared_lines: str | None = None
    """Names the wide table that this run is a column of. Its runs do pair by line number."""
    layout: Literal["items", "totals", "preferences"] = "items"
    """`totals`: stand-in items for counts, or bare means. `preferences`: 1 where this run won."""
    published: tuple[PublishedScore, ...] = field(default=(), repr=False)
    """What a run of totals was made from, in its table's order."""
    reading: Reading = Reading()

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, name: str = "run") -> Self:
        """Make a run from a long table with a `score` column; NaN or None is unscored.

        Optional columns are `task`, `item`, `repeat`, `metric`, `input`, `prompt`, `expected`,
        `output`, `transcript` (messages as JSON), `reason`, `error` and `cluster`. Any others are
        kept for slicing.
        """
        if "score" not in frame or not frame.columns.is_unique:
            raise InputError(
                f"{name}: the table needs one column named 'score' and no two of the same name; "
                f"it has {list(frame.columns)}. Rename the columns."
            )
        frame = frame.reset_index(drop=True)
        scores = pd.DataFrame({"record": frame.index, "score": _parse_scores(frame["score"], name)})
        scores["metric"] = (
            _as_text(frame["metric"]).fillna("score") if "metric" in frame else "score"
        )
        if "reason" in frame:
            scores["reason"] = frame["reason"]
        records = frame.drop(columns=["metric", "score", "reason"], errors="ignore")
        return cls.build(name, *fold_metrics(records, scores))

    @classmethod
    def build(
        cls,
        name: str,
        records: pd.DataFrame,
        scores: pd.DataFrame,
        metrics: Iterable[Metric] = (),
        **fields: Any,
    ) -> Self:
        """Make a run from a reader's two tables, filling in missing keys and checking limits.

        A metric that `metrics` does not describe is guessed from its name and its scores.
        """
        if len(scores) > MAX_OBSERVATIONS:
            raise InputError(
                f"{name}: {len(scores):,} observations is past the limit of {MAX_OBSERVATIONS:,} "
                "for one run. Compare fewer tasks or metrics at a time."
            )
        texts = pd.DataFrame(
            {str(column): _as_text(values) for column, values in records.items()},
            index=records.index,
        ).reset_index(drop=True)
        texts = texts.dropna(axis="columns", how="all")
        scores = scores.astype({"record": "int64", "metric": "category", "score": "float64"})
        scores = scores.reset_index(drop=True)
        scores["score"] = np.where(scores["score"].abs() < SMALLEST_SCORE, 0.0, scores["score"])
        if not (uses := scores["metric"].value_counts(sort=False)).all():
            scores["metric"] = scores["metric"].cat.remove_categories([*uses.index[uses == 0]])
        if "reason" in scores:
            scores["reason"] = _as_text(scores["reason"])
        fields.setdefault("has_ids", "item" in texts)
        records = _with_keys(texts, name)
        run = cls(
            name=name,
            metrics=_describe_metrics(scores, metrics),
            records=records,
            scores=scores,
            **fields,
        )
        if len(run.tasks) * len(run.metrics) > MAX_ROWS:
            check_rows(_row_count(records, scores), name)
        run._check_score_sizes()
        return run

    @property
    def format(self) -> str:
        """The format that the run was recognised as."""
        return self.reading.format

    @property
    def shown_name(self) -> str:
        """The name in pages and reports, which quotes no prompt."""
        return self.name.replace(*self.reading.alias, 1) if self.reading.alias else self.name

    @property
    def observations(self) -> pd.DataFrame:
        """One long table, with a line for each score. `from_frame` reads it back."""
        lines = self.records.take(self.scores["record"]).reset_index(drop=True)
        return lines.assign(**self.scores.drop(columns="record").astype({"metric": "str"}))

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The tasks' names, sorted."""
        return tuple(sorted(self.records["task"].unique()))

    @cached_property
    def stated_errors(self) -> dict[tuple[str, str], float]:
        """By task and metric, the standard error of each bare mean: infinite if none is known."""
        means = (cell for cell in self.published if cell.items is None)
        return {(cell.task, cell.metric): cell.error or math.inf for cell in means}

    @property
    def texts(self) -> pd.Series | None:
        """Each record's question: its input, else its prompt. None when the run has neither."""
        return _question_texts(self.records)

    def subset(self, records: np.ndarray) -> Self:
        """The same run with only the records where the mask is true."""
        scores = self.scores[records[self.scores["record"]]].reset_index(drop=True)
        scores["record"] = (np.cumsum(records) - 1)[scores["record"]]
        return replace(self, records=self.records[records].reset_index(drop=True), scores=scores)

    def _check_score_sizes(self) -> None:
        origin = listed([file.name for file in self.reading.files]) or self.name
        for described in self.metrics.values():
            if max(map(abs, described.bounds or [0])) > LARGEST_SCORE:
                raise InputError(
                    f"{origin}: the bounds of {described.name} are too large. Correct them."
                )
        huge = self.scores["score"].abs() > LARGEST_SCORE
        if huge.any():
            record, metric, score = self.scores.loc[huge.idxmax(), ["record", "metric", "score"]]
            raise InputError(
                f"{origin}, item {self.records['item'][record]!r}: its {metric} of "
                f"{score:g} is too large to average. Correct it, or leave it blank."
            )


def numbers_of(run: Run, metric: str) -> pd.Series:
    """A metric's value for each record; NaN without one."""
    chosen = (run.scores["metric"] == metric).to_numpy()
    numbers = np.full(len(run.records), np.nan)
    numbers[run.scores["record"].to_numpy()[chosen]] = run.scores["score"].to_numpy()[chosen]
    return pd.Series(numbers)


def column_of(run: Run, name: str) -> pd.Series:
    """Each record's text in a column, even if it was read as a repeat or a score; else missing."""
    if name in run.records or (name, "repeat") in run.reading.columns:
        return run.records[name if name in run.records else "repeat"]
    if name not in run.metrics:
        return _blank_column(len(run.records))
    numbers = numbers_of(run, name)
    texts = pd.Series(pa.array(numbers).cast(pa.string()), dtype="str")
    long = numbers.abs().between(1e10, 1e15)  # Arrow would give a timestamp an exponent.
    return texts.mask(long, numbers[long].astype("str").str.removesuffix(".0"))


def runs_by_name(runs: Sequence[Run]) -> dict[str, Run]:
    """Each run under its name, and under its shown name unless another run shares that."""
    uses = Counter(run.shown_name for run in runs)
    shown = {run.shown_name: run for run in runs if uses[run.shown_name] == 1}
    return shown | {run.name: run for run in runs}


def check_rows(count: int, name: str) -> None:
    """Refuse a run with too many pairs of a task and a metric."""
    if count > MAX_ROWS:
        raise InputError(
            f"{name}: its tasks and metrics make {count:,} rows, past the limit of {MAX_ROWS:,}. "
            "Check that the task and metric columns do not hold item ids."
        )


def _row_count(records: pd.DataFrame, scores: pd.DataFrame) -> int:
    metric = scores["metric"].cat
    task = pd.factorize(records["task"])[0][scores["record"]]
    return len(pd.unique(task * len(metric.categories) + metric.codes))


def fold_metrics(records: pd.DataFrame, scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Merge the lines of a long table that describe one attempt under several metrics.

    The two tables come in line for line, with a default index.
    """
    if scores["metric"].nunique() < 2:
        return records, scores
    question = records["item"] if "item" in records else _question_texts(records)
    if question is None:
        return records, scores
    keys = [question, *(records[key] for key in ("task", "repeat") if key in records)]
    occurrence = records.groupby([*keys, scores["metric"]], dropna=False, sort=False).cumcount()
    attempts = records.groupby(
        [*(key.to_numpy() for key in keys), occurrence], dropna=False, sort=False
    )
    return attempts.first().reset_index(drop=True), scores.assign(record=attempts.ngroup())


def _blank_column(length: int) -> pd.Series:
    return pd.Series(pa.nulls(length, pa.large_string()), dtype="str")


def _as_text(values: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(values):
        values = values.convert_dtypes()  # Ids that a blank turned into 1.0, 2.0 are 1, 2 again.
    text = values.astype("str")
    blank = text == ""
    return text.mask(blank) if blank.any() else text


def _parse_scores(values: pd.Series, name: str) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce").astype("float64")
    suspect = ~np.isfinite(numbers) & values.notna()
    for position, value in values[suspect].items():
        if str(value).strip().lower() not in ("", "nan"):
            raise InputError(
                f"{name}, row {position + 1}: the score {str(value)!r} is not a finite number. "
                "Correct it, or leave it blank to mark the item unscored."
            )
    return numbers


def _question_texts(records: pd.DataFrame) -> pd.Series | None:
    if "input" in records and "prompt" in records:
        return records["input"].fillna(records["prompt"])
    return records.get("input", records.get("prompt"))


def _with_keys(records: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give every record a task, an item and a repeat."""
    records = records.copy(deep=False)
    if "task" not in records:
        records["task"] = pd.Series(DEFAULT_TASK, index=records.index, dtype="str")
    records["task"] = records["task"].fillna("(no task)")
    if "item" not in records:
        line = pd.Series(records.index + 1)
        if (question := _question_texts(records)) is not None:
            # Lines that ask the same question are repeats of the first.
            first = line.groupby([records["task"], question], sort=False).transform("first")
            line = first.fillna(line).astype("int64")
        records["item"] = line.astype("int64[pyarrow]").astype("str")
    elif (blank := records["item"].isna()).any():
        raise InputError(
            f"{name}, record {blank.argmax() + 1}: the item id is blank, though others have one. "
            "Give every item an id."
        )
    if "repeat" not in records:
        records["repeat"] = _blank_column(len(records))
    return records[[*KEYS, *(column for column in records if column not in KEYS)]]


def _describe_metrics(scores: pd.DataFrame, known: Iterable[Metric]) -> dict[str, Metric]:
    metrics = {metric.name: metric for metric in known}
    score = scores["score"]
    graded = (score.notna() & (score != 0) & (score != 1)).groupby(scores["metric"]).any()
    for name, is_graded in graded.items():
        metric = metrics.get(name) or Metric.guessed(
            name, score[scores["metric"] == name].to_numpy()
        )
        binary = not (is_graded or metric.resource) and metric.bounds in (None, (0, 1))
        metrics[name] = replace(
            metric, kind="pass_fail" if binary and metric.item_mean else "graded"
        )
    return {metric.name: metric for metric in demote_descriptive([*metrics.values()])}
