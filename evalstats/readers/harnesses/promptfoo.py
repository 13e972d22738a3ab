"""promptfoo's JSON and JSON Lines, which hold a run for each pair of provider and prompt."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.promptfoo_names import RunHeading, run_names, shown_names
from evalstats.readers.harnesses.questions import Wording, distinct_items
from evalstats.readers.harnesses.recognition import file_by_file, has_keys, located
from evalstats.readers.harnesses.stated import Stated
from evalstats.readers.harnesses.values import (
    categories,
    labels,
    listing,
    number,
    paragraphs,
    passed,
    text,
)
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

SUCCESS = Metric(name="success", bounds=(0, 1))
SCORE = Metric(name="score", default=False)

_FIELDS = {
    "promptIdx": "run",
    "config.description": "task",
    "vars": "input",
    "prompt.raw": "prompt",
    "response.output": "output",
    "success": "score",
    "score": "score",
    "namedScores": "score",
    "gradingResult.reason": "reason",
    "error": "error",
    "latencyMs": "latency",
    "cost": "cost",
    "response.tokenUsage.total": "tokens",
}
_ANSWERS = {"expected", "expected_answer", "expected_output", "reference", "ground_truth", "answer"}
_SET_WHILE_RUNNING = {"sessionId", "sessionIds", "_conversation"}
_FAILED_ASSERTION, _ERROR = 1, 2
_VARIABLE = re.compile(r"{{\s*(\w+)\s*}}")


def named_score(name: str) -> Metric:
    """An assertion's score. Higher is better even when it is called "toxicity" or "latency"."""
    return Metric(name=f"{name} (named)" if name in ("success", "score") else name, default=False)


def question(variables: Mapping[str, Any], description: Any, assertions: str = "") -> Wording:
    """What makes a test the same test in any run: its text, answer, description and assertions."""
    given = {
        name: words
        for name, value in sorted(variables.items())
        if (words := text(value)) and name not in _SET_WHILE_RUNNING and not name.startswith("__")
    }
    asked = {name: words for name, words in given.items() if name not in _ANSWERS} or given
    lines = asked.values() if len(asked) == 1 else map(": ".join, asked.items())
    answer = paragraphs(words for name, words in given.items() if name not in asked)
    return "\n".join(lines) or text(description), answer, text(description), assertions


def _is_lines(source: Source) -> bool:
    return has_keys(source, "promptIdx", "testIdx", "provider", "success")


def _claims(source: Source) -> bool:
    return (
        has_keys(source, "results.results", "results.stats")
        or has_keys(source, "version", "results", "stats.successes")
        or _is_lines(source)
    )


def _read(source: Source, options: ReadOptions) -> list[Run]:
    if _is_lines(source):
        return _runs(source, source.records(), prompts={}, task=None)
    file = source.json()
    summary = file["results"] if isinstance(file["results"], dict) else file
    rows = enumerate(listing(summary["results"]), start=1)
    return _runs(
        source,
        ((f"result {position}", row) for position, row in rows),
        prompts=dict(enumerate(listing(summary.get("prompts")))),
        task=(file.get("config") or {}).get("description"),
        date=summary.get("timestamp"),
    )


def _runs(
    source: Source,
    rows: Iterable[tuple[str, Any]],
    *,
    prompts: dict[int, Any],
    task: Any,
    date: Any = None,
) -> list[Run]:
    columns: defaultdict[tuple[int, str, str], list[tuple[str, Any, Wording]]] = defaultdict(list)
    order = []
    for position, (place, row) in enumerate(rows):
        with located(source, place):
            asked = _question(row)
            columns[_column(row, prompts)].append((place, row, asked))
            order.append((number(row.get("testIdx", position)), asked))
    if not columns:
        raise InputError(f"{source.name}: it holds no results. Export an eval that has finished.")
    items = distinct_items(asked for _, asked in sorted(order))
    keys = sorted(columns)
    headings = [RunHeading(*key[1:], _prompt(columns[key][0][1], prompts)) for key in keys]
    runs = []
    for key, name, shown in zip(keys, run_names(headings), shown_names(headings), strict=True):
        builder = RunBuilder("promptfoo-json", [source], _FIELDS)
        builder.alias(name, shown)
        for place, row, asked in columns[key]:
            with located(source, place):
                _add(builder, row, task=task, expected=asked[1], **items[asked])
        builder.used(source, len(columns[key]))
        if others := len(order) - len(columns[key]):
            builder.left_out(source, None, "they belong to the file's other runs", count=others)
        if cached := sum(_is_cached(row) for _, row, _ in columns[key]):
            words = "came from promptfoo's cache, and so have no latency, cost or tokens here."
            builder.note("cached", f"{counted(cached, 'response')} {words}")
        builder.stamp(date=date)
        builder.stated += _stated(prompts.get(key[0], {}).get("metrics") or {})
        runs.append(builder.build(name, has_ids=False, shared_lines=source.input_file.sha256))
    return runs


def _question(row: dict[str, Any]) -> Wording:
    test = row.get("testCase") or {}
    assertions = "\n".join(
        f"{check.get('type')}: {text(check.get('value', check.get('assert')))}"
        for check in listing(test.get("assert"))
    )
    variables = row.get("vars") or test.get("vars") or {}
    return question(variables, test.get("description") or row.get("description"), assertions)


def _column(row: dict[str, Any], prompts: dict[int, Any]) -> tuple[int, str, str]:
    """The row's run: its position in the list of prompts, its provider and its prompt's label."""
    if prompts:
        prompt = prompts[index := row["promptIdx"]]
        return index, text(prompt.get("provider")), text(prompt.get("label"))
    provider, prompt = row.get("provider") or {}, row["prompt"]
    label = prompt.get("label") or prompt.get("display")
    return (
        int(row.get("promptIdx", 0)),
        text(provider.get("label") or provider.get("id")),
        text(label),
    )


def _prompt(row: dict[str, Any], prompts: dict[int, Any]) -> str:
    """The template of the row's prompt, or else the prompt as it was sent."""
    return text((prompts[row["promptIdx"]] if prompts else row["prompt"]).get("raw"))


def _is_cached(row: dict[str, Any]) -> bool:
    response = row.get("response") or {}
    usage = response.get("tokenUsage") or {}
    return bool(response.get("cached") or (usage.get("cached") and not usage.get("total")))


def _error(row: dict[str, Any]) -> Any:
    """What kept a test from being graded. The `error` field also holds ordinary failures."""
    response, grading = row.get("response") or {}, row.get("gradingResult") or {}
    for part in listing(grading.get("componentResults")):
        if (part.get("metadata") or {}).get("graderError") and not row["success"]:
            return part.get("reason") or "The grader failed."
    message = row.get("error") or response.get("error")
    if row.get("failureReason") == _ERROR:
        return message or "The provider failed."
    graded = row.get("failureReason") == _FAILED_ASSERTION or grading or response.get("output")
    return None if graded else message


def _add(builder: RunBuilder, row: dict[str, Any], **columns: Any) -> None:
    test, response, error = row.get("testCase") or {}, row.get("response") or {}, _error(row)
    record = builder.add(
        categories(row.get("vars") or {}) | labels(test.get("metadata")),
        repeat=row.get("repeatIndex"),
        prompt=(row.get("prompt") or {}).get("raw"),
        output=response.get("output"),
        error=error,
        **columns,
    )
    if error:
        names = {_metric_name(check, row) for check in listing(test.get("assert"))} - {""}
        for metric in (SUCCESS, SCORE, *map(named_score, sorted(names))):
            builder.score(record, metric, math.nan)
        return
    grading = row.get("gradingResult") or {}
    reason = grading.get("reason") or row.get("error")
    builder.score(record, SUCCESS, passed(row["success"]), reason)
    if "score" in row:
        builder.score(record, SCORE, number(row["score"]), reason)
    _add_named_scores(builder, record, row)
    if not _is_cached(row):
        tokens = (response.get("tokenUsage") or {}).get("total")
        seconds = number(row.get("latencyMs")) / 1000
        builder.spent(record, seconds=seconds, dollars=row.get("cost"), tokens=tokens)


def _metric_name(assertion: dict[str, Any], row: dict[str, Any]) -> str:
    """An assertion's metric, whose name may hold the test's variables."""
    variables = row.get("vars") or {}
    return _VARIABLE.sub(lambda used: text(variables.get(used[1])), text(assertion.get("metric")))


def _add_named_scores(builder: RunBuilder, record: int, row: dict[str, Any]) -> None:
    """Each is the mean of its assertions. Releases without `namedScoreWeights` wrote their sum."""
    grading = row.get("gradingResult") or {}
    assertions = defaultdict(list)
    for part in listing(grading.get("componentResults")):
        assertions[_metric_name(part.get("assertion") or {}, row)].append(part)
    for name, written in (row.get("namedScores") or {}).items():
        score, parts = number(written), assertions[name]
        is_sum = math.isclose(score, sum(number(part.get("score")) for part in parts))
        if parts and is_sum and name not in (grading.get("namedScoreWeights") or {}):
            score /= len(parts)
        unmet = [part for part in parts if not part.get("pass")]
        reason = paragraphs(dict.fromkeys(text(part.get("reason")) for part in unmet or parts))
        builder.score(record, named_score(name), score, reason)


def _stated(metrics: dict[str, Any]) -> list[Stated]:
    passes = number(metrics.get("testPassCount"))
    others = number(metrics.get("testFailCount")) + number(metrics.get("testErrorCount", 0))
    return [
        Stated(SUCCESS.name, passes, "sum"),
        Stated(SCORE.name, number(metrics.get("score")), "sum"),
        Stated("", passes + others, "attempts"),
    ]


PROMPTFOO_JSON = file_by_file("promptfoo-json", _claims, _read)
