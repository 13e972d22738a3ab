"""DeepEval's test runs, whose cases have no stable ids and are paired by their input."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import (
    Exchange,
    RunBuilder,
    StatedFigure,
    undirected_metric,
)
from evalstats.readers.harnesses.format import explain_errors, file_by_file, has_keys
from evalstats.readers.harnesses.values import (
    QuestionKey,
    as_list,
    conversation,
    distinct_items,
    identifier,
    labels,
    number,
    paragraphs,
    role_and_words,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {
    "hyperparameters.model": "run",
    "input": "input",
    "expectedOutput": "expected",
    "actualOutput": "output",
    "metricsData.name": "metric",
    "metricsData.score": "score",
    "metricsData.reason": "reason",
    "metricsData.error": "error",
    "classifications.success": "score",
    "expectationsData.score": "score",
    "completionTime": "latency",
    "tokenCost": "cost",
    "inputTokenCount": "tokens",
    "outputTokenCount": "tokens",
}
_SPANS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")
_SHARES_OF_FAULTS = {"Bias", "Hallucination", "Misuse", "Toxicity"}
"""Lower is better for these before DeepEval 4.2, and higher from then on."""


def _claims(source: Source) -> bool:
    graded = '"metricsData"' in source.head or has_keys(source, "testCases", "metricsScores")
    return (graded and has_keys(source, "testCases")) or has_keys(source, "testRunData.testCases")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    file = source.json()
    file = file.get("testRunData", file)
    cases = [*as_list(file["testCases"]), *as_list(file.get("conversationalTestCases"))]
    questions = []
    directions: defaultdict[str, set[bool]] = defaultdict(set)
    for position, case in enumerate(cases, start=1):
        with explain_errors(source, f"test case {position}"):
            questions.append(_question(case))
            for _, result in _results(case):
                directions[identifier(result["name"])] |= _direction(result)
    metrics = {name: _metric(name, shown) for name, shown in directions.items()}
    items = distinct_items(questions)
    builder = RunBuilder("deepeval", [source], _FIELDS)
    for position, (case, question) in enumerate(zip(cases, questions, strict=True), start=1):
        with explain_errors(source, f"test case {position}"):
            _add(builder, case, metrics, items[question])
    builder.count_used(source, len(cases))
    for entry in as_list(file.get("metricsScores")):
        mean = statistics.fmean([*map(number, as_list(entry["scores"]))] or [math.nan])
        builder.stated.append(StatedFigure(text(entry["metric"]), mean, "pooled"))
    return [builder.build((file.get("hyperparameters") or {}).get("model"), has_ids=False)]


def _question(case: dict[str, Any]) -> QuestionKey:
    if "turns" not in case:
        return text(case["input"]), text(case.get("expectedOutput")), text(case.get("context"))
    outcome = text(case.get("expectedOutcome"))
    if scenario := text(case.get("scenario")):
        return scenario, outcome, ""  # A simulated user's words change from run to run.
    said = [words for role, words in map(role_and_words, as_list(case["turns"])) if role == "user"]
    return paragraphs(said[:1]), outcome, paragraphs(said[1:])


def _results(case: dict[str, Any]) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """Each metric's result, after the name of the span that it graded, or None for the case."""
    yield from ((None, result) for result in as_list(case.get("metricsData")))
    for kind in _SPANS:
        for span in as_list((case.get("trace") or {}).get(kind)):
            name = text(span.get("name")) or "span"
            yield from ((name, result) for result in as_list(span.get("metricsData")))


def _direction(result: dict[str, Any]) -> set[bool]:
    """Whether higher is better, if the result's threshold shows it."""
    threshold = number(result.get("threshold"))
    if result.get("strictMode") and threshold in (0, 1):
        return {threshold == 1}  # Strict mode demands the best score there is.
    above = number(result.get("score")) - threshold
    if result.get("error") or result.get("success") is None or math.isnan(above) or above == 0:
        return set()
    return {(above > 0) == bool(result["success"])}


def _metric(name: str, directions: set[bool]) -> Metric:
    if len(directions) == 1:
        return Metric(name=name, higher_is_better=directions.pop())
    guess = undirected_metric(name, unbounded=False)
    if name in _SHARES_OF_FAULTS:
        return replace(guess, higher_is_better=False, direction_settled=False)
    return guess


def _checks(case: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The case's expectations, and each classifier that was told which label to expect."""
    checks: dict[str, dict[str, Any]] = {}
    for label in as_list(case.get("classifications")):
        if label.get("expectedLabel") is not None:
            # The labels that one classifier gave share its verdict, and the first has its error.
            check = label | {"score": label.get("success")}
            checks.setdefault(f"{identifier(label['name'])} as expected", check)
    if expectations := case.get("expectationsData"):
        checks["Expectations"] = expectations
    return checks


def _score(result: dict[str, Any]) -> float:
    return math.nan if result.get("error") else number(result.get("score"))


def _add(
    builder: RunBuilder, case: dict[str, Any], metrics: dict[str, Metric], item: dict[str, str]
) -> None:
    graded = defaultdict(list)
    for span, result in _results(case):
        metric = metrics[text(result["name"])]
        if span:
            metric = replace(metric, name=f"{metric.name} ({span})", default=False)
        graded[metric].append(result)
    for name, check in _checks(case).items():
        graded[Metric(name=name)].append(check)
    exchange = Exchange.of([], as_list(case.get("turns")))
    record = builder.add(
        labels(case.get("additionalMetadata") or case.get("metadata")),
        expected=case.get("expectedOutput") or case.get("expectedOutcome"),
        output=conversation(case["turns"]) if "turns" in case else case.get("actualOutput"),
        transcript=exchange,
        error=paragraphs(result.get("error") for results in graded.values() for result in results),
        **item,
    )
    for metric, results in graded.items():
        reason = paragraphs(result.get("reason") for result in results)
        builder.score(record, metric, statistics.fmean(map(_score, results)), reason)
    # `runDuration` and `evaluationCost` are the judges', and say nothing of the system under test.
    builder.add_resources(
        record,
        seconds=case.get("completionTime"),
        dollars=case.get("tokenCost"),
        tokens=number(case.get("inputTokenCount")) + number(case.get("outputTokenCount")),
        turns=exchange.turns if "turns" in case else None,
        tool_calls=exchange.tool_calls + len(as_list(case.get("toolsCalled"))),
    )


DEEPEVAL = file_by_file("deepeval", _claims, _read)
