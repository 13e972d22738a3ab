"""Each tool's table. `docs/exporting.md` names the releases that these were checked against."""

from typing import Any

from evalstats.readers.harnesses.recognition import has_keys
from evalstats.readers.io.source import Source
from evalstats.readers.tables.tools import reshaping
from evalstats.readers.tables.tools.schema import ScoreColumns, ToolSchema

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
        reshape=reshaping.braintrust_traces,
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
        reshape=reshaping.langfuse_traces,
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
        reshape=reshaping.langfuse_scores,
        roles={"metric": "name", "reason": "comment", "cluster": "traceId"},
        ignored=r"id|\w+Id|timestamp|stringValue|dataType",
        scores=(ScoreColumns("value"),),
    ),
    ToolSchema(
        format="mlflow",
        signature=("trace_id", r"request(\..+)?", ".+/value"),
        reshape=reshaping.mlflow_expectations,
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
        reshape=reshaping.phoenix_annotations,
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
        reshape=reshaping.phoenix_scores,
        ignored=r".+_execution_details(\..+)?|.+_score\.(name|kind|source|metadata)(\..+)?",
        scores=(ScoreColumns(r"(.+)_score\.score"),),
        reasons=r"(.+)_score\.explanation",
        directions=r"(.+)_score\.direction",
    ),
)
