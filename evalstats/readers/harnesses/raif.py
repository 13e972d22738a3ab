"""Raif's eval results: sets of evals, each a list of expectations that pass or fail."""

import math
import re
from collections import Counter
from datetime import datetime
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import Exchange, RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import (
    as_list,
    conversation,
    identifier,
    number,
    paragraphs,
    pass_or_fail,
    role_and_words,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "configuration.default_llm_model_key": "run",
    "results": "task",
    "description": "item",
    "case_id": "item",
    "run_index": "repeat",
    "model_completions.messages": "prompt",
    "model_completions.response": "output",
    "passed": "score",
    "scores": "score",
    "expectation_results": "reason",
    "usage.total_cost": "cost",
    "usage.total_tokens": "tokens",
}
_PASSED = Metric(name="passed", bounds=(0, 1))
_JUDGES_PROMPTS = (
    "You are an expert evaluator assessing whether content meets specific criteria.",
    "You are an expert evaluator providing numerical scores based on a detailed rubric.",
    "You are an expert evaluator comparing two pieces of content to determine which better meets",
    "You are an impartial expert judge of summary quality.",
)
"""How Raif's own judges are instructed, which gives them away in files that do not mark them."""


class _EvalNames:
    """Names the evals of one set by their descriptions, numbering those that share one.

    An index tells evals apart within a file, but cannot be the id: adding one eval would shift
    the rest, and pair each with its neighbour in the other run.
    """

    def __init__(self) -> None:
        self._indices: dict[str, list[Any]] = {}
        self._seen: Counter[tuple[Any, ...]] = Counter()

    def of(self, result: dict[str, Any]) -> str:
        """The name of the eval that gave this result."""
        if result.get("eval_id"):
            return identifier(result["eval_id"])
        description = text(result["description"]) or "(no description)"
        self._seen[attempt := (description, result.get("case_id"), result.get("run_index"))] += 1
        index = result.get("eval_index", self._seen[attempt])
        if index not in (indices := self._indices.setdefault(description, [])):
            indices.append(index)
        position = indices.index(index)
        return f"{description} ({position + 1})" if position else description


def _claims(source: Source) -> bool:
    return has_keys(source, "run_at", "results", "summary.total_evals") or has_keys(
        source, "run_at", "configuration", "results", "summary"
    )


def _read(source: Source, options: ReadOptions) -> list[Run]:
    file, builder = source.json(), RunBuilder("raif", [source], _FIELDS)
    for task, results in file["results"].items():
        names = _EvalNames()
        numbered = enumerate(as_list(results), start=1)
        for position, result in sorted(numbered, key=lambda pair: _index(pair[1])):
            with explain_errors(source, f"result {position} of {task}"):
                _add(builder, task, names.of(result), result)
            builder.count_used(source)
    builder.stated += [
        StatedFigure(_PASSED.name, number(file["summary"].get("passed_evals")), "sum"),
        StatedFigure("", number(file["summary"].get("total_evals")), "attempts"),
    ]
    return [builder.build((file.get("configuration") or {}).get("default_llm_model_key"))]


def _index(result: Any) -> int:
    index = result.get("eval_index") if isinstance(result, dict) else None
    return index if isinstance(index, int) else 0


def _add(builder: RunBuilder, task: str, name: str, result: dict[str, Any]) -> None:
    expectations = as_list(result.get("expectation_results"))
    errors = [e.get("error") or e["description"] for e in expectations if e["status"] == "error"]
    error = paragraphs(errors) or ("The eval failed to run." if result.get("errored") else "")
    calls = [call for call in as_list(result.get("model_completions")) if not _is_judges(call)]
    first, last = (calls[0], calls[-1]) if calls else ({}, {})
    reply = {"role": "assistant", "content": last.get("response")}
    if last.get("response_tool_calls"):
        reply["tool_calls"] = last["response_tool_calls"]
    case = text(result.get("case_id"))
    suffix = f": {case}" if case else ""
    record = builder.add(
        task=task,
        item=name + suffix,
        repeat=result.get("run_index"),
        input=text(result.get("description")) + suffix,
        prompt=paragraphs([first.get("system_prompt"), conversation(_with_roles(first))]),
        output=last.get("response"),
        transcript=Exchange.of(as_list(last.get("messages")), [reply]),
        error=error,
    )
    unmet = "\n".join(
        f"Not met: {e['description']}" for e in expectations if e["status"] == "failed"
    )
    builder.score(record, _PASSED, math.nan if error else pass_or_fail(result["passed"]), unmet)
    for score in as_list(result.get("scores")):
        builder.score(record, _metric(score), number(score["value"]))
    if not error:
        tool_calls = [len(as_list(call.get("response_tool_calls"))) for call in calls]
        builder.add_resources(
            record,
            seconds=sum(map(_seconds, calls)) if calls else None,
            dollars=_without_judges(result, "total_cost"),
            tokens=_without_judges(result, "total_tokens"),
            turns=len(calls) if calls else None,
            tool_calls=sum(tool_calls) if calls else None,
        )


def _is_judges(call: dict[str, Any]) -> bool:
    """`source_type` does not tell: it is "Raif::Task" for a judge too."""
    return bool(call.get("judge")) or text(call.get("system_prompt")).startswith(_JUDGES_PROMPTS)


def _with_roles(call: dict[str, Any]) -> list[Any]:
    """Messages are in their provider's shape, in which a tool call may have no role."""
    return [message for message in as_list(call.get("messages")) if role_and_words(message)[0]]


def _without_judges(result: dict[str, Any], amount: str) -> float:
    """What the eval used, less its judges' share. Raif rounds its totals to six decimals."""
    if share := result.get("judge_usage"):
        judged = [share]
    else:
        judged = list(filter(_is_judges, as_list(result.get("model_completions"))))
    total = number((result.get("usage") or {}).get(amount))
    return round(total - sum(number(call.get(amount, 0)) for call in judged), 6)


def _metric(score: dict[str, Any]) -> Metric:
    name = identifier(score["name"])
    scale = re.fullmatch(r"(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)", text(score.get("scale")))
    bounds = (float(scale[1]), float(scale[2])) if scale else None
    return Metric(
        name=f"{name} (score)" if name == _PASSED.name else name,
        bounds=bounds if bounds and bounds[0] < bounds[1] else None,
        unbounded=not bounds and Metric.named(name).unbounded,
        higher_is_better=bool(score.get("higher_is_better", True)),
        default=False,
    )


def _seconds(call: dict[str, Any]) -> float:
    if not (call.get("started_at") and call.get("completed_at")):
        return math.nan
    start, end = (datetime.fromisoformat(call[key]) for key in ("started_at", "completed_at"))
    return (end - start).total_seconds()


RAIF = file_by_file("raif", _claims, _read)
