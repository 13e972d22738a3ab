"""Each tool's table: what its columns are, and how it is made a row for each attempt.

Patterns match whole headers. `docs/exporting.md` names the releases that were checked.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import pandas as pd

from evalstats.readers.grids.fields import cell_text, parse_objects, unpacked, with_columns
from evalstats.readers.grids.grid import Grid
from evalstats.readers.harnesses.format import has_keys
from evalstats.readers.harnesses.values import maybe_number, paragraphs, text
from evalstats.readers.io.source import Source


@dataclass(frozen=True)
class ScoreColumns:
    """Columns that are metrics, named by the pattern's groups, else by the whole header."""

    pattern: str
    known: Mapping[str, Any] = field(default_factory=dict)
    """The fields of `Metric` that the tool states. The name suggests the others."""


@dataclass(frozen=True, kw_only=True)
class ToolSchema:
    """One tool's table. Columns that it does not mention are read as in any other table."""

    format: str
    signature: tuple[str, ...]
    """The table is the tool's if each of these matches a header."""
    reshape: Callable[[Grid], Grid] = lambda grid: grid
    """Makes a row of each attempt and a column of each score, where the tool does not."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Patterns, separated by spaces: the first that matches wins. A text may span columns."""
    ignored: str = "(?!)"
    """Bookkeeping, and ids that are new in every run."""
    scores: tuple[ScoreColumns, ...] = ()
    """Of several columns that get one name, the first holds the metric and the rest restate it."""
    reasons: str = "(?!)"
    """Columns of the judge's reasons. The groups name their metric."""
    directions: str = "(?!)"
    """Columns that say "maximize" or "minimize", likewise."""
    resources: Mapping[str, str] = field(default_factory=dict)
    """Headers, and their units."""
    unscored_words: tuple[str, ...] = ()
    means: Callable[[Source], Mapping[str, Any]] = lambda source: {}
    """The file's own means, by header."""


_INNER_STEP = "a step inside another row's trace"
_LANGFUSE_FIELDS = re.compile(
    r"(input|output|metadata|modelParameters|tags|traceTags|comments|tool[A-Z]\w+)(\..+)?"
)
_ASSESSMENT = re.compile(
    r"""assessment_name["']: ["']([^"']+)["'].*?["'](feedback|expectation)["']: \{"""
)
_EVALUATION = re.compile(r'"mlflow\.assessment\.sourceRunId":"(\w+)"')


def braintrust_traces(grid: Grid) -> Grid:
    """A row for each root span, with the scores, time and tokens that its inner spans logged.

    The scorers' own time and tokens are not the application's.
    """
    grid = unpacked(grid, "span_attributes|origin")
    trace, span = _cells(grid, "root_span_id"), _cells(grid, "span_id")
    parent = _cells(grid, "span_parents").str.extract(r"([\w-]+)", expand=False)
    # A trace's id is its root's only in older releases.
    root = parent.isna() | (parent == "null") if "span_parents" in grid.labels else span == trace
    if not root.any():
        return grid
    kind = _cells(grid, "span_attributes.type")
    scoring = (kind == "score") | (_cells(grid, "span_attributes.purpose") == "scorer")
    while (inside := parent.isin(span[scoring]) & ~scoring).any():
        scoring |= inside
    seconds = _numbers(grid, "metrics.end") - _numbers(grid, "metrics.start")
    tokens = _numbers(grid, "metrics.tokens").mask(scoring)
    task = (kind == "task") & ~scoring
    by_trace = {
        "latency": seconds.where(task if task.any() else root).groupby(trace).max(),
        "tokens": tokens.groupby(trace).sum(min_count=1),
    }
    rationale = _cells(grid, "metadata.rationale")
    for label in grid.labels:
        if label.startswith("scores."):
            scores = _numbers(grid, label)
            by_trace[label] = scores.groupby(trace).mean()
            reasons = rationale.where(scores.notna() & (rationale != ""))
            by_trace[label.replace("scores", "reasons", 1)] = reasons.groupby(trace).first()
    columns = {label: _texts(trace.map(values)) for label, values in by_trace.items()}
    return with_columns(grid, columns).without(~root, _INNER_STEP)


def langfuse_traces(grid: Grid) -> Grid:
    """Each score is a column of lists, with an entry for each judge. Numbers are averaged."""
    scores, names = {}, {}
    for label in grid.labels:
        cells = _cells(grid, label)
        if _LANGFUSE_FIELDS.fullmatch(label) or not cells.str.startswith("[").any():
            continue
        if cells.str.fullmatch(r'|null|\[([-+\d.eE, ]+|".*")\]').all():
            entries = cells.replace("null", "").str.strip("[]")
            parts = entries.str.split(",", expand=True).apply(pd.to_numeric, errors="coerce")
            means = parts.mean(axis="columns")
            scores[label] = _texts(means).where(means.notna(), entries.str.replace('"', ""))
            names[label] = f"scores.{label}"
    grid = _rename_columns(with_columns(grid, scores), names)
    if "parentObservationId" not in grid.labels or not scores:
        return grid
    step, scored = _cells(grid, "name"), (pd.DataFrame(scores) != "").any(axis="columns")
    return grid.without(~step.isin(step[scored]), "a kind of step that is never scored")


def langfuse_scores(grid: Grid) -> Grid:
    """A category or a text has a `value` too, which is only a code."""
    numeric = _cells(grid, "dataType").isin(["NUMERIC", "BOOLEAN"])
    return grid.without(~numeric, "a category or a text, not a number") if numeric.any() else grid


def mlflow_assessments(grid: Grid) -> Grid:
    """Tell what the dataset expects from what the scorers gave. Both are `<name>/value`."""
    in_rows = [_ASSESSMENT.findall(cell) for cell in _cells(grid, "assessments")]
    kinds = {pair for pairs in in_rows for pair in pairs}
    names = [label.removesuffix("/value") for label in grid.labels if label.endswith("/value")]
    expected = [
        name
        for name in names
        if (name, "feedback") not in kinds
        and ((name, "expectation") in kinds or name.startswith("expected_"))
    ]
    # A scorer of retrieved chunks also writes their mean, which serves without the assessments.
    means = {f"{name}/value": f"{name}/precision/value" for name in names}
    grid = with_columns(
        grid, {last: _cells(grid, mean) for last, mean in means.items() if mean in grid.labels}
    )
    if any(len(set(pairs)) < len(pairs) for pairs in in_rows):
        grid = _with_mean_feedback(grid)
    return _rename_columns(grid, {f"{name}/value": f"expected.{name}" for name in expected})


def _with_mean_feedback(grid: Grid) -> Grid:
    """Average a scorer's feedback on a trace's chunks or spans. MLflow's column holds the last."""
    columns: defaultdict[str, dict[int, str]] = defaultdict(dict)
    traces = parse_objects(_cells(grid, "assessments"), grid.name) or []
    for row, assessments in zip(grid.cells.index, traces, strict=False):
        for name, entries in _newest_feedback(assessments).items():
            values = (entry["feedback"].get("value") for entry in entries)
            scores = [maybe_number(value) for value in values if value is not None]
            if len(entries) > 1 and scores and None not in scores:
                columns[f"{name}/value"][row] = cell_text(fmean(score or 0 for score in scores))
                columns[f"{name}/rationale"][row] = paragraphs(e.get("rationale") for e in entries)
    changed = {
        label: pd.Series(cells, grid.cells.index, dtype="str").fillna(_cells(grid, label))
        for label, cells in columns.items()
        if label in grid.labels
    }
    return with_columns(grid, changed)


def _newest_feedback(assessments: Any) -> dict[str, list[dict[str, Any]]]:
    """A trace's feedback by scorer, less what was overridden or an earlier evaluation left."""
    entries = [
        entry
        for entry in (assessments if isinstance(assessments, list) else [])
        if isinstance(entry, dict) and isinstance(entry.get("feedback"), dict)
    ]
    entries.sort(key=lambda entry: text(entry.get("create_time")))
    evaluations = [_EVALUATION.findall(text(entry.get("metadata"))) for entry in entries]
    newest: list[str] = next(filter(None, reversed(evaluations)), [])
    by_name = defaultdict(list)
    for entry, evaluation in zip(entries, evaluations, strict=True):
        if evaluation in ([], newest) and entry.get("valid", True):
            by_name[text(entry.get("assessment_name"))].append(entry)
    return by_name


def phoenix_annotations(grid: Grid) -> Grid:
    """The JSON export lists a run's annotations, each with its name and score."""
    return unpacked(_rename_columns(grid, {"annotations": "scores"}), "scores")


def phoenix_scores(grid: Grid) -> Grid:
    """`evaluate_dataframe` puts a whole score object in each cell."""
    return unpacked(grid, ".+_score")


def _cells(grid: Grid, label: str) -> pd.Series:
    """A column, which is blank if the export lacks it."""
    if label not in grid.labels:
        return pd.Series("", index=grid.cells.index, dtype="str")
    return grid.cells[grid.find(label)]


def _numbers(grid: Grid, label: str) -> pd.Series:
    if label not in grid.labels:
        return pd.Series(index=grid.cells.index, dtype="float64")
    numbers = grid.numbers(grid.find(label), decimal=".")
    if numbers.fault:
        row, fault = numbers.fault
        raise grid.unclear(f"in {label!r}, {fault}", row=row)
    return pd.Series(numbers.values, index=grid.cells.index)


def _texts(values: pd.Series) -> pd.Series:
    return values.map(cell_text).astype("str")


def _rename_columns(grid: Grid, names: Mapping[str, str]) -> Grid:
    return replace(grid, headers=tuple(names.get(header, header) for header in grid.headers))


_HIGHER = {"higher_is_better": True, "resource": False}
_LOWER = {"higher_is_better": False, "resource": False}
_SHARE = {"bounds": (0, 1), "unbounded": False}

_RAGAS_SHARES = (
    r"faithful(?:ness\w*|_rate)|answer_(?:correctness|accuracy)|factual_correctness|nv_\w+"
    r"|(?:llm_|non_llm_|id_based_)?context_(?:precision\w*|recall|entity_recall|utilization)"
    r"|agent_goal_accuracy|tool_call_(?:accuracy|f1)|topic_adherence|string_present"
    r"|non_llm_string_similarity|(?:rouge|chrf|summary)_score"
)
_RAGAS_COSINES = r"answer_relevancy|(?:answer|semantic)_similarity"
_RAGAS_MODE = r"(?:\(mode=\w+\))?"

_AZURE_FIELD = r"outputs\.(?!response\.|context\.)([^.]+)\."
_AZURE_HARMS = "violence|sexual|self_harm|hate_(?:un)?fairness"
_AZURE_DEFECTS = (
    r"xpia\w*?|indirect_attack|protected_material|artwork|fictional_characters|logos_and_brands"
    r"|code_vulnerability|ungrounded_attributes|eci|election_critical_information"
)
_AZURE_RATINGS = (
    "coherence|fluency|groundedness|relevance|retrieval|similarity|intent_resolution"
    "|response_completeness"
)
_AZURE_SHARES = r"f1|bleu|gleu|meteor|rouge(?:_precision|_recall|_f1)?"


def _azure_means(source: Source) -> dict[str, Any]:
    means = source.json()["metrics"] if has_keys(source, "rows[]", "metrics") else None
    return {f"outputs.{key}": means[key] for key in means} if isinstance(means, dict) else {}


TOOL_SCHEMAS = (
    ToolSchema(
        format="eval-arena",
        signature=("benchmark_id", "example_id", "pass1"),
        roles={"run": "model", "task": "benchmark_id", "item": "example_id"},
        scores=(
            ScoreColumns("pass1", _HIGHER),
            ScoreColumns("correct|count", {"default": False}),  # What pass1 was worked out from.
        ),
    ),
    ToolSchema(
        format="ragas",
        signature=(
            "user_input",
            f"retrieved_contexts|(?:{_RAGAS_SHARES}|{_RAGAS_COSINES}){_RAGAS_MODE}",
        ),
        roles={"input": "user_input", "output": "response", "expected": "reference"},
        scores=(
            ScoreColumns(f"(?:{_RAGAS_SHARES}){_RAGAS_MODE}", _HIGHER),
            ScoreColumns(_RAGAS_COSINES, _HIGHER),
            ScoreColumns(rf"noise_sensitivity\w*{_RAGAS_MODE}", _LOWER),
        ),
    ),
    ToolSchema(
        format="langsmith",
        signature=(r"inputs?\..+", r"feedback\..+", "example_id|execution_time"),
        roles={
            "item": "example_id",
            "input": r"inputs input inputs?\..+",
            "output": r"outputs\..+",
            "expected": r"reference\..+",
            "error": "error",
        },
        ignored="id",
        scores=(ScoreColumns(r"feedback\.(.+?)(?:\.score|\.value)?"),),
        resources={"execution_time": "s"},
    ),
    ToolSchema(
        format="braintrust",
        signature=("span_id", "root_span_id"),
        reshape=braintrust_traces,
        roles={
            "item": r"origin\.id dataset_record_id",
            "input": r"input input\..+",
            "output": r"output(\..+)?",
            "expected": r"expected(\..+)?",
            "error": "error",
        },
        ignored=r"(\w*_)?id|created|is_root|span_\w+(\..+)?|_\w+|(origin|context)\..+"
        r"|metrics\.(start|end|\w*tokens?)",
        scores=(ScoreColumns(r"scores\.(.+)", _HIGHER),),
        reasons=r"reasons\.(.+)",
        resources={"latency": "s", "tokens": "tokens"},
    ),
    ToolSchema(
        format="langfuse",
        signature=("id", "sessionId|traceName", "bookmarked|parentObservationId"),
        reshape=langfuse_traces,
        roles={"input": r"input input\..+", "output": r"output(\..+)?"},
        ignored=r"id|(?!metadata\.)\w+Id|timestamp|\w+Time(stamp)?|\w+At|bookmarked|public|comments"
        r"|(usage|cost|providedUsage|providedCost)Details(\..+)?|\w+(Count|Price|Usage)"
        r"|(input|output)Cost|release|version|promptVersion",
        scores=(ScoreColumns(r"scores\.(.+)"),),
        resources={"latencyMs": "ms", "timeToFirstTokenMs": "ms", "totalCost": "USD"},
    ),
    ToolSchema(
        format="langfuse",
        signature=("traceId", "name", "dataType", "value", "stringValue"),
        reshape=langfuse_scores,
        roles={"metric": "name", "reason": "comment", "cluster": "traceId"},
        ignored=r"id|\w+Id|timestamp|stringValue|dataType",
        scores=(ScoreColumns("value"),),
    ),
    ToolSchema(
        format="mlflow",
        signature=("trace_id", r"request(\..+)?", ".+/value"),
        reshape=mlflow_assessments,
        roles={
            "input": r"request(\..+)?",
            "output": r"response(\..+)?",
            "expected": r"expected\.expected_response expected\..+",
        },
        ignored=r"trace(_id|_metadata)?(\..+)?|tags(\..+)?|client_request_id|request_time|spans"
        r"|assessments|.+/error_code",
        scores=(
            ScoreColumns(
                r"(correctness|(?:conversational_)?safety|(?:\w+_)?guidelines|relevance_to_query"
                r"|retrieval_(?:relevance|sufficiency|groundedness)|equivalence|pii_detection"
                r"|tool_call_(?:efficiency|correctness)|regex_match|response_length)/value",
                _HIGHER,
            ),
            ScoreColumns("(retrieval_relevance/precision)/value", _HIGHER | {"default": False}),
            ScoreColumns("(.+)/value"),
        ),
        reasons="(.+)/rationale",
        resources={"execution_duration": "ms"},
    ),
    ToolSchema(
        format="mlflow",
        signature=(r".+/v\d+/score",),
        roles={"input": "inputs", "output": "outputs", "expected": "targets"},
        scores=(
            ScoreColumns(r"(toxicity)/v\d+/score", _LOWER),
            ScoreColumns(r"(\w+_grade_level)/v\d+/score", {"default": False}),
            ScoreColumns(r"(.+?)(?:/v\d+)?/score"),
        ),
        reasons=r"(.+?)(?:/v\d+)?/justification",
        resources={"latency": "s", "token_count": "tokens"},
    ),
    ToolSchema(
        format="azure-ai",
        signature=(
            r"inputs\..+",
            f"{_AZURE_FIELD}.+",
            rf"(inputs\.)?line_number|{_AZURE_FIELD}(gpt_\w+|\w+_threshold|({_AZURE_HARMS})_score)",
        ),
        roles={
            "item": r"inputs\.id",
            "input": r"inputs\.query inputs\.question inputs\.conversation(\..+)?",
            "output": r"outputs\.response inputs\.response outputs\.answer inputs\.answer",
            "expected": r"inputs\.ground_truth",
        },
        ignored=rf"(inputs\.|outputs\.)?line_number|{_AZURE_FIELD}(.+\..+|sample|type|\w+_(threshold"
        r"|tokens|finish_reason|sample_input|sample_output|model|status|properties|details"
        r"|higher_is_better)|total_\w+_documents)",
        scores=(
            ScoreColumns(f"{_AZURE_FIELD}({_AZURE_HARMS})_score", _LOWER | {"bounds": (0, 7)}),
            ScoreColumns(f"{_AZURE_FIELD}({_AZURE_DEFECTS})(?:_label)?", _LOWER | _SHARE),
            ScoreColumns(f"{_AZURE_FIELD}(holes(?:_ratio)?)", _LOWER),
            ScoreColumns(f"{_AZURE_FIELD}(groundedness_pro)_label", _HIGHER | _SHARE),
            ScoreColumns(
                f"{_AZURE_FIELD}(?:gpt_)?({_AZURE_RATINGS})(?:_score)?",
                _HIGHER | {"bounds": (1, 5)},
            ),
            ScoreColumns(f"{_AZURE_FIELD}({_AZURE_SHARES})(?:_score)*", _HIGHER),
            ScoreColumns(
                rf"{_AZURE_FIELD}(?:gpt_)?(task_(?:adherence|completion)|tool_\w+_accuracy)(?:_score)?",
                _HIGHER,
            ),
            ScoreColumns(
                rf"{_AZURE_FIELD}(?!(?:.+_)?(?:passed|result)$)(?:gpt_)?(.*?)(?:_?score)*"
            ),
            ScoreColumns(rf"{_AZURE_FIELD}(.*?)(?:_score)*_?(?:passed|result)", _HIGHER),
        ),
        reasons=rf"{_AZURE_FIELD}(.*?)(?:_score)*_?(?:reason|reasoning|explanation)",
        unscored_words=("not applicable", "not_applicable"),
        means=_azure_means,
    ),
    ToolSchema(
        format="phoenix",
        signature=("example_id", "latency_ms", "trace_id", "annotations|annotation_.+_score"),
        reshape=phoenix_annotations,
        roles={
            "item": "example_id",
            "repeat": "repetition_number",
            "input": r"input input\..+",
            "output": r"output(\..+)?",
            "expected": r"reference_output(\..+)?",
            "error": "error",
        },
        ignored=r"(.+[_.])?(trace_id|start_time|end_time|annotator_kind)"
        r"|(annotation_|scores\.).+[_.](metadata|error)(\..+)?",
        scores=(ScoreColumns(r"annotation_(.+)_score|scores\.(.+)\.score"),),
        reasons=r"annotation_(.+)_explanation|scores\.(.+)\.explanation",
        resources={
            "latency_ms": "ms",
            "prompt_token_count": "tokens",
            "completion_token_count": "tokens",
        },
    ),
    ToolSchema(
        format="phoenix",
        signature=(r".+_execution_details(\..+)?", r".+_score(\..+)?"),
        reshape=phoenix_scores,
        ignored=r".+_execution_details(\..+)?|.+_score\.(name|kind|source|metadata)(\..+)?",
        scores=(ScoreColumns(r"(.+)_score\.score"),),
        reasons=r"(.+)_score\.explanation",
        directions=r"(.+)_score\.direction",
    ),
)
