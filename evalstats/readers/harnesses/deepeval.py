"""DeepEval's test runs, whose cases have no stable ids and are paired by their input."""

import math
import statistics
from collections import defaultdict
from typing import Any

from evalstats.metric import Metric
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.questions import Wording, distinct_items
from evalstats.readers.harnesses.recognition import file_by_file, has_keys, located
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import (
    conversation,
    identifier,
    labels,
    listing,
    number,
    paragraphs,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.run import Run

_FIELDS = {
    "hyperparameters.model": "run",
    "input": "input",
    "expectedOutput": "expected",
    "actualOutput": "output",
    "metricsData.name": "metric",
    "metricsData.score": "score",
    "metricsData.reason": "reason",
    "metricsData.error": "error",
    "runDuration": "latency",
    "tokenCost": "cost",
}


def _claims(source: Source) -> bool:
    graded = '"metricsData"' in source.head or has_keys(source, "testCases", "metricsScores")
    return (graded and has_keys(source, "testCases")) or has_keys(source, "testRunData.testCases")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    file = source.json()
    file = file.get("testRunData", file)
    cases = [*listing(file["testCases"]), *listing(file.get("conversationalTestCases"))]
    questions = []
    directions: defaultdict[str, set[bool]] = defaultdict(set)
    for position, case in enumerate(cases, start=1):
        with located(source, f"test case {position}"):
            questions.append(_question(case))
            for result in listing(case.get("metricsData")):
                directions[identifier(result["name"])] |= _direction(result)
    metrics = {name: _metric(name, shown) for name, shown in directions.items()}
    items = distinct_items(questions)
    builder = RunBuilder("deepeval", [source], _FIELDS)
    for position, (case, question) in enumerate(zip(cases, questions, strict=True), start=1):
        with located(source, f"test case {position}"):
            _add(builder, case, metrics, items[question])
    builder.used(source, len(cases))
    for entry in listing(file.get("metricsScores")):
        scores = [number(score) for score in listing(entry["scores"])]
        builder.stated.append(Stated(text(entry["metric"]), statistics.fmean(scores or [math.nan])))
    return [builder.build((file.get("hyperparameters") or {}).get("model"), has_ids=False)]


def _question(case: dict[str, Any]) -> Wording:
    if "turns" in case:
        opening = next((turn["content"] for turn in case["turns"] if turn["role"] == "user"), "")
        return text(case.get("scenario") or opening), text(case.get("expectedOutcome")), ""
    return text(case["input"]), text(case.get("expectedOutput")), text(case.get("context"))


def _direction(result: dict[str, Any]) -> set[bool]:
    """Whether higher is better, if the side of the threshold on which a score passed shows it."""
    above = number(result.get("score")) - number(result.get("threshold"))
    if result.get("error") or result.get("success") is None or math.isnan(above) or above == 0:
        return set()
    return {(above > 0) == bool(result["success"])}


def _metric(name: str, directions: set[bool]) -> Metric:
    guess = Metric.named(name).higher_is_better and name != "Bias"
    return Metric(name=name, higher_is_better=min(directions) if len(directions) == 1 else guess)


def _add(
    builder: RunBuilder, case: dict[str, Any], metrics: dict[str, Metric], item: dict[str, str]
) -> None:
    results = listing(case.get("metricsData"))
    record = builder.add(
        labels(case.get("additionalMetadata") or case.get("metadata")),
        expected=case.get("expectedOutput") or case.get("expectedOutcome"),
        output=conversation(case["turns"]) if "turns" in case else case.get("actualOutput"),
        error=paragraphs(result.get("error") for result in results),
        **item,
    )
    for result in results:
        score = math.nan if result.get("error") else number(result.get("score"))
        builder.score(record, metrics[text(result["name"])], score, result.get("reason"))
    # `evaluationCost` is what the judge cost, and says nothing about the system under test.
    builder.spent(record, seconds=case.get("runDuration"), dollars=case.get("tokenCost"))


DEEPEVAL = file_by_file("deepeval", _claims, _read)
