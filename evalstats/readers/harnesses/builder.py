"""Collects what a harness's files say, one attempt at a time, and makes a run of it."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from evalstats.errors import InputError
from evalstats.model.dates import read_dates
from evalstats.model.metric import Metric, corpus_metric_notes
from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import KEYS, TEXTS, PublishedScore, Reading, Run, Tally
from evalstats.model.stamp import stamps_in_name
from evalstats.readers.harnesses.values import number, text
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.transcripts import ASSISTANT, COUNTS, malformed_note, read_messages

_WORDING = {
    "mean": "{}",
    "pooled": "{}",
    "sum": "the total of {}",
    "items": "the number of items",
    "attempts": "the number of attempts",
}

_UNITS = {"latency": "s", "cost": "USD", "tokens": "tokens"}
_RESOURCES = [
    Metric(name=name, unit=unit, resource=True, unbounded=True, higher_is_better=False)
    for name, unit in _UNITS.items()
]
_STANDARD_COLUMNS = {*KEYS, *TEXTS, "cluster"}
_MOST_LABELS = 20
_BATCH = 2_000
_PLACES_SHOWN = 5


@dataclass(frozen=True)
class Exchange:
    """An attempt's messages, counted."""

    transcript: str
    """The messages as JSON, or "" when they are no more than a prompt and a reply."""
    turns: int
    """The assistant's."""
    tool_calls: int
    last_words: str
    fault: str
    """What is wrong with the first malformed message, if there is one."""

    @classmethod
    def of(cls, sent: Sequence[Any], following: Sequence[Any]) -> Self:
        """Only what follows the prompt is counted, since few-shot replies are not the model's."""
        messages = [*sent, *following]
        prompt, reply = read_messages(sent), read_messages(following)
        faults = read_messages(messages).faults if prompt.faults or reply.faults else []
        turns = len(reply.by(ASSISTANT))
        is_dialogue = len(prompt.turns) > 1 or turns > 1 or reply.tool_calls > 0 or faults
        return cls(
            transcript=text(messages) if is_dialogue else "",
            turns=turns,
            tool_calls=reply.tool_calls,
            last_words=["", *reply.said(ASSISTANT)][-1],
            fault=faults[0] if faults else "",
        )


@dataclass(frozen=True)
class StatedFigure:
    """A figure that the harness wrote. One that is NaN is not checked."""

    metric: str
    """Not used by `attempts`, which counts all the run's records."""
    value: float
    how: Literal["mean", "pooled", "sum", "items", "attempts"] = "mean"
    """`mean` averages each item's repeats first; `pooled` does not."""
    task: str | None = None
    """None for the whole run."""
    maybe_percent: bool = False


def mismatches(run: Run, figures: Sequence[StatedFigure]) -> list[Note]:
    """One note naming the figures that the run's items do not reproduce, if there are any."""
    figures = [figure for figure in figures if not math.isnan(figure.value)]
    if not figures:
        return []
    scores = run.records[["task", "item"]].take(run.scores["record"]).reset_index(drop=True)
    scores["score"] = run.scores["score"]
    of_metric = scores.groupby(run.scores["metric"]).indices
    of_row = scores.groupby(["task", run.scores["metric"]]).indices
    differences = []
    for figure in figures:
        task, metric = figure.task, figure.metric
        lines = of_metric.get(metric) if task is None else of_row.get((task, metric))
        recomputed: float | None = None
        if figure.how == "attempts":
            recomputed = None if figure.value == len(run.records) else len(run.records)
        elif lines is not None and run.metrics[metric].item_mean:
            recomputed = _value_if_different(figure, scores.take(lines))
        if recomputed is not None:
            what = _WORDING[figure.how].format(metric) + (f" in {task}" if task else "")
            differences.append(
                f"{what} ({_short(figure.value)} stated, {_short(recomputed)} found)"
            )
    if not differences:
        return []
    words = (
        "The harness's own summary does not match the items for "
        f"{listed(list(dict.fromkeys(differences)))}. The file may be cut short, or the harness "
        "may sum up in another way. The numbers here come from the items."
    )
    return [Note("aggregate_mismatch", words)]


def _value_if_different(figure: StatedFigure, scores: pd.DataFrame) -> float | None:
    """Our value, if it differs whether errors are left out or, as harnesses may do, made zeros."""
    recomputed = _recompute(figure, scores)
    values = [figure.value, figure.value / 100] if figure.maybe_percent else [figure.value]
    for ours in (recomputed, _recompute(figure, scores.fillna({"score": 0}))):
        if any(math.isclose(value, ours, rel_tol=1e-6, abs_tol=5e-5) for value in values):
            return None
    return recomputed


@np.errstate(over="ignore", invalid="ignore")
def _recompute(figure: StatedFigure, scores: pd.DataFrame) -> float:
    if figure.how in ("sum", "pooled"):
        return float(scores["score"].agg("sum" if figure.how == "sum" else "mean"))
    items = scores.groupby(["task", "item"], sort=False)["score"].mean()
    return len(items) if figure.how == "items" else float(items.mean())


def _short(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:,.5f}".rstrip("0").rstrip(".")


class RunBuilder:
    """One run in the making. Texts move into Arrow in batches, so a large file can stream by."""

    def __init__(
        self, format_name: str, sources: Sequence[Source], fields: Mapping[str, str]
    ) -> None:
        """`sources` starts with a file of items. `fields` says which field became what."""
        self.sources = sources
        self.notes: list[Note] = []
        self.stated: list[StatedFigure] = []
        """The file's own aggregates, which `build` recomputes."""
        self.count = 0
        """The number of records so far."""
        self._reading = Reading(format=format_name, columns=tuple(fields.items()))
        self._pending: list[dict[str, str]] = []
        self._batches: list[pa.Table] = []
        self._labels: set[str] = set()
        self._errors = 0
        self._conversed = False
        self._faults: dict[int, str] = {}
        self._codes: dict[tuple[str, bool, bool], int] = {}
        self._metrics: list[Metric] = []
        self._records, self._metric_codes, self._scores = array("q"), array("i"), array("d")
        self._reasons: dict[int, str] = {}
        self._means: list[PublishedScore] = []
        self._outcomes: Counter[tuple[str, str | None]] = Counter()
        self._places: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)

    def add(self, labels: Mapping[str, Any] | None = None, **columns: Any) -> int:
        """Record one attempt at an item, with labels to slice by, and return its position."""
        if isinstance(exchange := columns.get("transcript"), Exchange):
            columns["transcript"] = exchange.transcript
            if exchange.fault:
                self._faults[self.count] = exchange.fault
        for name, value in (labels or {}).items():
            if name in self._labels or len(self._labels) < _MOST_LABELS:
                self._labels.add(name)
                columns[name] = value
        self._pending.append(
            {name: words for name, value in columns.items() if (words := text(value))}
        )
        self._errors += "error" in self._pending[-1]
        if len(self._pending) == _BATCH:
            self._flush()
        self.count += 1
        return self.count - 1

    def score(self, record: int, metric: Metric, score: float, reason: Any = None) -> None:
        """Give a record a score, or NaN. One default use of a metric makes it a default."""
        limits.check_observations(len(self._scores) + 1, self.sources[0].name)
        key = (metric.name, metric.resource, metric.item_mean)
        code = self._codes.setdefault(key, len(self._codes))
        if code == len(self._metrics):
            self._metrics.append(metric)
        elif metric.default and not self._metrics[code].default:
            self._metrics[code] = metric
        if reason:
            self._reasons[len(self._scores)] = text(reason)
        self._records.append(record)
        self._metric_codes.append(code)
        self._scores.append(score if metric.item_mean else math.nan)

    def add_resources(
        self,
        record: int,
        *,
        seconds: Any = None,
        dollars: Any = None,
        tokens: Any = None,
        turns: Any = None,
        tool_calls: Any = None,
    ) -> None:
        """Give a record those of its resources that the file has. `turns` are the assistant's."""
        amounts = (seconds, dollars, tokens, turns, tool_calls)
        for metric, value in zip((*_RESOURCES, *COUNTS), amounts, strict=True):
            if not math.isnan(amount := number(value)):
                self.score(record, metric, amount)
        self._conversed |= number(turns) > 1 or number(tool_calls) > 0

    def count_used(self, source: Source, count: int = 1) -> None:
        """Account for records of a file that were read."""
        self._outcomes[source.name, None] += count

    def count_left_out(
        self, source: Source, place: str | None, reason: str, *, count: int = 1
    ) -> None:
        """Account for records that were not."""
        self._outcomes[source.name, reason] += count
        if place and len(places := self._places[source.name, reason]) < _PLACES_SHOWN:
            places.append(place)

    def stamp(self, *, date: Any = None, commit: Any = None, revision: Any = None) -> None:
        """Say when the run was made, and of what. `revision` may name a checkpoint or a version."""
        readings = read_dates([str(date)] if date else [])
        stamps = [("date", f"{dates.instants.iloc[0]:%Y-%m-%dT%H:%M:%S}") for dates in readings[:1]]
        stamps += [("commit", text(commit))] if commit else []
        self._reading = replace(self._reading, stamps=(*stamps, *stamps_in_name(text(revision))))

    def alias(self, name: str, shown: str) -> None:
        """Say what to call the run, where its name would quote a prompt."""
        self._reading = replace(self._reading, alias=None if name == shown else (name, shown))

    def stand_ins(self, task: str, total: int, passes: Sequence[tuple[Metric, int]]) -> None:
        """Record as many items as a task has, of which the first pass."""
        limits.check_observations(len(self._scores) + total * len(passes), self.sources[0].name)
        for metric, count in passes:
            self.score(self.count, metric, count > 0)
            self._records.extend(range(self.count + 1, self.count + total))
            self._metric_codes.extend(self._metric_codes[-1:] * (total - 1))
            self._scores.extend((np.arange(1, total) < count).tolist())
        if self._pending:
            self._flush()
        columns = {"task": pa.repeat(task, total), "item": pa.array(np.arange(1, total + 1))}
        self._batches.append(pa.table({k: v.cast(pa.large_string()) for k, v in columns.items()}))
        self.count += total

    def mean(self, task: str, metric: Metric, score: float, error: float) -> None:
        """Record a task's mean and its standard error, where the file has none of its items."""
        self.score(self.add(task=task, item=f"mean {metric.name}"), metric, score)
        self._means.append(PublishedScore(task=task, metric=metric.name, score=score, error=error))

    def note(self, code: str, words: str) -> None:
        """Tell the reader something, once."""
        if (note := Note(code, words)) not in self.notes:
            self.notes.append(note)

    def build(self, model: Any = None, *, defaults: set[str] | None = None, **fields: Any) -> Run:
        """The run, named by its model or else its file. `defaults` overrides the metrics' own."""
        file = self.sources[0].name
        if not self.count:
            raise InputError(f"{file}: it holds no items. Load a run that finished some.")
        metrics = _with_distinct_names(self._metrics)
        if defaults is not None:
            metrics = [replace(m, default=m.resource or m.name in defaults) for m in metrics]
        scores = self._score_table(metrics)
        present = set(scores["metric"].unique())
        run = Run.build(
            text(model) or file,
            self._record_table(),
            scores,
            [metric for metric in metrics if metric.name in present],
            reading=replace(
                self._reading,
                files=tuple(source.input_file for source in self.sources),
                account=tuple(
                    Tally(name, count, reason, tuple(self._places[name, reason]))
                    for (name, reason), count in self._outcomes.items()
                ),
            ),
            published=tuple(self._means),
            **fields,
        )
        notes = (*self.notes, *self._caveats(run), *mismatches(run, self.stated))
        return replace(run, notes=notes)

    def _flush(self) -> None:
        rows, self._pending = self._pending, []
        names = dict.fromkeys(name for row in rows for name in row) or {"input": None}
        columns = {
            name: pa.array([row.get(name) for row in rows], pa.large_string()) for name in names
        }
        self._batches.append(pa.table(columns))

    def _record_table(self) -> pd.DataFrame:
        self._flush()
        records = pa.concat_tables(self._batches, promote_options="default").to_pandas()
        return records[sorted(records, key=lambda name: (name not in _STANDARD_COLUMNS, name))]

    def _score_table(self, metrics: list[Metric]) -> pd.DataFrame:
        codes = np.array(self._metric_codes)
        scores = pd.DataFrame(
            {
                "record": np.array(self._records),
                "metric": pd.Categorical.from_codes(codes, [metric.name for metric in metrics]),
                "score": np.array(self._scores),
            }
        )
        if self._reasons:
            scores["reason"] = pd.Series(self._reasons, dtype="str")
        # Harnesses write a cost or a token count of 0 for every item when they do not know it.
        measured = set(codes[scores["score"] != 0])
        kept = [
            code
            for code, metric in enumerate(self._metrics)
            if (self._conversed if metric in COUNTS else code in measured) or not metric.resource
        ]
        return scores[np.isin(codes, kept)]

    def _caveats(self, run: Run) -> list[Note]:
        notes = malformed_note(self.sources[0].name, run, self._faults)
        notes += corpus_metric_notes(run.metrics.values())
        if self._errors:
            words = "ended in an error. An error is unscored here, never a zero."
            notes.append(Note("errors", f"{counted(self._errors, 'attempt')} {words}"))
        quality = [name for name, metric in run.metrics.items() if not metric.resource]
        if run.scores["score"][run.scores["metric"].isin(quality)].isna().all():
            words = "No item in this run has a score, so there is nothing to compare."
            notes.append(Note("nothing_scored", words))
        return notes


def undirected_metric(name: str, **known: Any) -> Metric:
    """A score whose direction the format does not state. It is no resource, whatever its name."""
    return Metric.named(name, resource=False, unit="", **known)


def set_aside(metric: Metric) -> Metric:
    """The metric as one that is no mean of items."""
    return replace(metric, item_mean=False, default=False)


def _with_distinct_names(metrics: list[Metric]) -> list[Metric]:
    """Tell a scorer called "cost" from the cost, and one task's corpus F1 from another's F1."""
    uses = Counter(metric.name for metric in metrics)
    renamed = []
    for metric in metrics:
        name = metric.name
        if uses[metric.name] > 1 and (metric.resource or not metric.item_mean):
            name += " (measured)" if metric.item_mean else " (corpus)"
        renamed.append(replace(metric, name=name))
    return renamed
