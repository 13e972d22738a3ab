"""A table with a line for each attempt at an item."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalstats.model.notes import Note, counted, listed
from evalstats.model.run import KEYS, MAX_ROWS, NO_SCORES, Run, fold_metrics
from evalstats.model.vocabulary.cells import NOT_APPLICABLE
from evalstats.model.vocabulary.columns import REASON_WORDS, plain
from evalstats.readers.tables.ids import (
    refuse_metrics_in_ids,
    repeat_note,
    with_item,
    with_openings_as_questions,
)
from evalstats.readers.tables.measures import Measure, find_measures, metrics_of_run, with_shares
from evalstats.readers.tables.rows import without_totals
from evalstats.readers.tables.table import Table
from evalstats.readers.transcripts import ASSISTANT, COUNTS, USER, malformed_note, parse_transcript

_RECORD_ROLES = (*KEYS, "input", "prompt", "expected", "output", "transcript", "error", "cluster")
ITEM_ROLES = ("run", *_RECORD_ROLES, "score", "metric", "reason")


def read_items(table: Table) -> list[Run]:
    """A run for each value of the run column, or one for the whole table."""
    table = with_item(with_shares(without_totals(table)))
    by_run = table.rows_by_run()
    measures, measure_notes = find_measures(table, max(map(len, by_run.values())))
    reasons = _reason_columns(table, measures)
    used = {measure.column: "score" for measure in measures}
    used |= dict.fromkeys(reasons.values(), "reason")
    described = {measure.column: measure.metric for measure in measures}
    texts = {measure.column for measure in measures if measure.also_text}
    lines = _records(table, [c for c in table.spare if c not in used or c in texts])
    names = table.text("run").unique().tolist() if "run" in table.roles else []
    runs = []
    for name, rows in by_run.items():
        records = (lines.take(rows) if len(rows) < len(lines) else lines).reset_index(drop=True)
        scores = [
            _scores(table, measure, reasons.get(measure.column), rows) for measure in measures
        ] or [NO_SCORES]
        notes = (
            *table.notes,
            *measure_notes,
            *_error_note(records, scores[0]),
            *_blank_task_note(records),
            *repeat_note(table, records),
            *_spelling_note(
                "run", [other for other in names if _spelling_key(other) == _spelling_key(name)]
            ),
            *_spelling_note("task", records["task"].unique() if "task" in records else []),
        )
        metrics = metrics_of_run(measures, rows)
        if "metric" in table.roles:
            records, scores = _by_metric_column(table.text("metric").take(rows), records, scores)
            metrics = metrics[1:]
        run = Run.build(
            name,
            records,
            _stack_scores(scores),
            metrics,
            notes=notes,
            assumptions=table.assumptions,
            reading=table.reading("table", rows, used.items(), described),
        )
        runs.append(run)
    return runs


def _records(table: Table, slices: list[int]) -> pd.DataFrame:
    columns = {r: table.text(r) for r in _RECORD_ROLES if r in table.roles and r != "item"}
    if "item" in table.roles:
        columns["item"] = table.filled("item", "the item's id")
        if "metric" not in table.roles:
            refuse_metrics_in_ids(table)
    if "error" in columns:
        error = columns["error"]
        columns["error"] = error.mask(error.str.strip().str.lower().isin(NOT_APPLICABLE), "")
    if "task" in columns and (tasks := columns["task"].nunique()) > MAX_ROWS:
        raise table.grid.unclear(
            f"{table.label('task')!r} names {tasks:,} tasks, past the limit of {MAX_ROWS:,}. "
            "If it holds items, choose it as the item and choose another task column, or none."
        )
    return pd.DataFrame(columns | table.slices(slices), index=table.grid.cells.index)


def _reason_columns(table: Table, measures: list[Measure]) -> dict[int, int]:
    """For each score column, the column of the judge's reasons."""
    by_name = {plain(table.names[column]): column for column in table.names}
    reasons = {}
    for measure in measures:
        stems = (measure.metric.name, table.names.get(measure.column, "").rpartition(".")[0])
        names = (plain(stem + word) for stem in stems if stem for word in REASON_WORDS)
        if (column := next((by_name[n] for n in names if n in by_name), None)) is not None:
            reasons[measure.column] = column
    if "reason" in table.roles and table.roles["reason"] not in reasons.values():
        quality = [m.column for m in measures if m.metric.default and not m.metric.resource]
        reasons = dict.fromkeys(quality, table.roles["reason"]) | reasons
    return reasons


def _scores(
    table: Table, measure: Measure, reason: int | None, rows: NDArray[np.intp]
) -> pd.DataFrame:
    metric = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [measure.metric.name])
    scores = {"record": np.arange(len(rows)), "metric": metric, "score": measure.values[rows]}
    if reason is not None:
        scores["reason"] = table.grid.cells[reason].array.take(rows)
    return pd.DataFrame(scores, copy=False)


def _stack_scores(scores: list[pd.DataFrame]) -> pd.DataFrame:
    if len(scores) == 1:
        return scores[0]
    metric = pd.api.types.union_categoricals([part["metric"] for part in scores])
    stacked = pd.concat([part.drop(columns="metric") for part in scores], ignore_index=True)
    return stacked.assign(metric=metric)


def _by_metric_column(
    metrics: pd.Series, records: pd.DataFrame, scores: list[pd.DataFrame]
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """Fold a long table, in which each metric of an attempt has a line of its own."""
    main, *others = scores
    names = metrics.replace("", "score").reset_index(drop=True).astype("category")
    records, main = fold_metrics(records.mask(records == ""), main.assign(metric=names))
    # A latency is written on each of the attempt's lines, but was measured once.
    others = [
        part.assign(record=main["record"]).groupby("record", as_index=False).first()
        for part in others
    ]
    return records, [main, *others]


def _error_note(records: pd.DataFrame, scores: pd.DataFrame) -> list[Note]:
    count = ((records["error"] != "") & scores["score"].notna()).sum() if "error" in records else 0
    text = (
        f"{counted(count, 'line has', 'lines have')} both an error and a score. The score is "
        "kept; blank it in the file to treat the item as unscored."
    )
    return [Note("scored_errors", text)] if count else []


def _blank_task_note(records: pd.DataFrame) -> list[Note]:
    count = (records["task"] == "").sum() if "task" in records else 0
    text = f"{counted(count, 'line has', 'lines have')} a blank task, shown as '(no task)'."
    return [Note("blank_task", text)] if 0 < count < len(records) else []


def _spelling_key(name: str) -> str:
    return normalize("NFKC", name).casefold().rstrip(".")


def _spelling_note(role: str, names: Iterable[str]) -> list[Note]:
    """Point out names such as "Math" and "math", which may be one name typed two ways."""
    spellings = defaultdict(list)
    for name in names:
        spellings[_spelling_key(name)].append(repr(name))
    alike = [listed(sorted(group)) for group in spellings.values() if len(group) > 1]
    text = (
        f"These are read as different {role}s: {'; '.join(alike[:3])}. "
        "If they are the same, spell them alike in the file."
    )
    return [Note("similar_names", text)] if alike else []


def with_conversations_read(run: Run, file: str) -> Run:
    """Note malformed conversations, and take counts and questions from the others."""
    if "transcript" not in run.records:
        return run
    lines, faults = {}, {}
    for record, text in run.records["transcript"].dropna().items():
        transcript = parse_transcript(text)
        if transcript.faults:
            faults[record] = transcript.faults[0]
        lines[record] = {
            "opening": next(transcript.said(USER), None),
            "turns": len(transcript.by(ASSISTANT)),
            "tool_calls": transcript.tool_calls,
            "replied": any(turn.speaker == ASSISTANT for turn in transcript.turns[-1:]),
        }
    conversations = pd.DataFrame.from_dict(lines, orient="index")
    run = replace(run, notes=(*run.notes, *malformed_note(file, run, faults)))
    return _with_counts(
        with_openings_as_questions(run, conversations["opening"]),
        conversations.drop(index=[*faults]),
    )


def _with_counts(run: Run, conversations: pd.DataFrame) -> Run:
    """Add turns and tool calls as resources, unless the table has its own or holds only prompts."""
    if "error" in run.records:
        conversations = conversations[run.records["error"].isna()[conversations.index]]
    only_history = "output" in run.records and not conversations["replied"].any()
    if only_history or not ((conversations["turns"] > 1) | (conversations["tool_calls"] > 0)).any():
        return run
    added = {metric.name: metric for metric in COUNTS if metric.name not in run.metrics}
    lines = conversations[list(added)].reset_index(names="record").melt("record", var_name="metric")
    scores = pd.concat([run.scores, lines.rename(columns={"value": "score"})], ignore_index=True)
    scores = scores.astype({"record": "int64", "metric": "category", "score": "float64"})
    return replace(run, scores=scores, metrics={**run.metrics, **added})
