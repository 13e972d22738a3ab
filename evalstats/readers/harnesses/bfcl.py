"""The Berkeley Function Calling Leaderboard: a category's totals, and then only its failures.

The items that passed are named nowhere but in the category's file of answers.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder
from evalstats.readers.harnesses.format import FieldError, explain_errors, folder, harness, has_keys
from evalstats.readers.harnesses.values import conversation, identifier, number, paragraphs, text
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_FIELDS = {"model_name": "run", "test_category": "task", "id": "item", "valid": "score"}
_ACCURACY = Metric(name="accuracy", bounds=(0, 1))
_PREFIX = r"(?:BFCL_v\d+_|gorilla_openfunctions_v1_test_)"
_GROUP_FOLDERS = r"(^|/)(agentic(/memory/\w+)?|live|non_live|multi_turn|format_sensitivity)$"
_CRASH = "Error during inference"
_INVALID_JSON = re.compile(r": line \d+ column \d+ \(char \d+\)$")
_IN_HTTP_CLIENT = re.compile(r"[/\\](httpx|requests)[/\\]")


@dataclass(frozen=True, kw_only=True)
class _Category:
    """What a file of scores says."""

    source: Source
    model: str
    name: str
    correct: int
    total: int
    failures: dict[str, str]
    """Why each failed, by its id."""
    crashes: int
    """How many of the failures are the service's."""


def _is_scores(source: Source) -> bool:
    """Whether the first line holds totals alone. A team's summary may also list its items."""
    first = source.head.partition("\n")[0]
    if '"correct_count"' not in first or "[" in first or not first.rstrip().endswith("}"):
        return False
    has_failures = '"valid"' in source.head and '"test_category"' in source.head
    return (has_failures or source.stem.endswith("_score")) and has_keys(source, "total_count")


def _is_answers(source: Source) -> bool:
    return bool(re.fullmatch(f"{_PREFIX}.+_result", source.stem)) and has_keys(source, "result")


def _claims(source: Source) -> bool:
    leaderboard = re.search(r"score/data\w*\.csv$", source.name) and source.head.startswith("Rank,")
    return bool(leaderboard) or _is_scores(source) or _is_answers(source)


def _read(sources: Sequence[Source], options: ReadOptions) -> list[Run]:
    categories = [_category(source) for source in sources if _is_scores(source)]
    if not categories:
        raise InputError(
            f"{sources[0].name}: it holds no scores for single categories. "
            "Run `bfcl evaluate`, and load the score folder together with the result folder."
        )
    answer_files = [source for source in sources if _is_answers(source)]
    runs = []
    for place in dict.fromkeys(_model_folder(category.source) for category in categories):
        of_model = [category for category in categories if _model_folder(category.source) == place]
        answers = [_answers(category, answer_files) for category in of_model]
        # A category with no failure does not name its model.
        model = next((c.model for c in of_model if c.model), place.rpartition("/")[2])
        for category, answer_file in zip(of_model, answers, strict=True):
            name = category.model or model
            runs.append(
                _by_item(category, *answer_file, name)
                if answer_file and all(answers)
                else _by_total(category, name)
            )
    return runs


def _model_folder(source: Source) -> str:
    return re.sub(_GROUP_FOLDERS, "", folder(source))


def _category_in_name(source: Source) -> str:
    return re.sub(f"^{_PREFIX}|_(score|result)$", "", source.stem)


def _category(source: Source) -> _Category:
    (first, header), *lines = source.records()
    with explain_errors(source, first):
        correct, total = int(header["correct_count"]), int(header["total_count"])
        if not 0 <= correct <= total:
            raise FieldError(f"{correct:,} of {total:,} items cannot be correct")
    limits.check_observations(total, source.name)
    model, name, failures, crashes = "", _category_in_name(source), {}, 0
    for place, line in lines:
        with explain_errors(source, place):
            model, name = text(line.get("model_name")), text(line.get("test_category")) or name
            prompt = line["prompt"] if isinstance(line.get("prompt"), dict) else {}
            # In 2024, `id` counted the lines of the file of answers.
            item = f"{name}_{line['id'] - 1}" if isinstance(line["id"], int) else line["id"]
            # The question goes with the reason. As an input that only failures have, it would
            # bias whatever selects items by their text.
            failures[identifier(item)] = paragraphs(
                [*_messages(line.get("error")), *_question_text(prompt.get("question"))]
            )
            crashes += _is_outage(text(line.get("model_result", line.get("model_result_raw"))))
    return _Category(
        source=source,
        model=model,
        name=name,
        correct=correct,
        total=total,
        failures=failures,
        crashes=crashes,
    )


def _is_outage(answer: str, traceback: str = "") -> bool:
    """Whether the service failed, and not the model.

    BFCL also writes a crash for a model's invalid JSON. An HTTP client that cannot parse the
    service's reply raises the same error, which only the traceback tells apart.
    """
    is_models_json = _INVALID_JSON.search(answer) and not _IN_HTTP_CLIENT.search(traceback)
    return answer.startswith(_CRASH) and not is_models_json


def _messages(error: Any) -> list[Any]:
    messages = error.get("error_message", error) if isinstance(error, dict) else error
    return messages if isinstance(messages, list) else [messages]


def _question_text(question: Any) -> Iterator[str]:
    for turn in question if isinstance(question, list) else [question]:
        messages = [turn] if isinstance(turn, dict) else turn
        if words := conversation(messages, instructions=False):
            yield f"Asked: {words}"


def _answers(category: _Category, files: list[Source]) -> tuple[Source, dict[str, Any]] | None:
    """The file of answers that was scored, and its lines by id, if it is among those loaded."""

    def key(source: Source) -> tuple[str, str]:
        return _model_folder(source).rpartition("/")[2], _category_in_name(source)

    alike = [file for file in files if key(file) == key(category.source)]
    if not alike:
        return None
    place_of_scores = category.source.name.split("/")
    # Two runs of one model may be loaded together, each with its own score and result folders.
    source = max(alike, key=lambda file: len({*file.name.split("/")} & {*place_of_scores}))
    answers = {}
    for place, line in source.records():
        with explain_errors(source, place):
            # The conversations that fill an agent's memory are not scored.
            if "_prereq" not in (item := identifier(line.get("id", place))):
                answers[item] = (place, line)
    is_complete = len(answers) == category.total == category.correct + len(category.failures)
    return (source, answers) if is_complete and category.failures.keys() <= answers.keys() else None


def _by_item(category: _Category, source: Source, answers: dict[str, Any], model: str) -> Run:
    builder = RunBuilder("bfcl", [category.source, source], _FIELDS | {"result": "output"})
    for item, (place, line) in answers.items():
        with explain_errors(source, place):
            answer = text(line["result"])
            if _is_outage(answer, text(line.get("traceback"))):
                record = builder.add(task=category.name, item=item, error=answer)
                builder.score(record, _ACCURACY, math.nan)
                continue
            record = builder.add(task=category.name, item=item, output=answer)
            reason = category.failures.get(item)
            builder.score(record, _ACCURACY, item not in category.failures, reason)
            tokens = _total(line.get("input_token_count")) + _total(line.get("output_token_count"))
            builder.add_resources(record, seconds=_total(line.get("latency")), tokens=tokens)
    builder.count_used(category.source, len(category.failures) + 1)
    builder.count_used(source, len(answers))
    return builder.build(model)


def _total(amount: Any) -> float:
    """A conversation has an amount for each step of each turn."""
    return sum(map(_total, amount)) if isinstance(amount, list) else number(amount)


def _by_total(category: _Category, model: str) -> Run:
    builder = RunBuilder(
        "bfcl", [category.source], {"correct_count": "passed", "total_count": "total"}
    )
    for position in range(category.total):
        crashed = position >= max(category.correct, category.total - category.crashes)
        record = builder.add(task=category.name, error=_CRASH if crashed else None)
        builder.score(record, _ACCURACY, math.nan if crashed else position < category.correct)
    builder.count_used(category.source, len(category.failures) + 1)
    if category.correct + len(category.failures) != category.total:
        builder.note(
            "aggregate_mismatch",
            f"{category.source.name} states {category.total - category.correct:,} failures and "
            f"lists {len(category.failures):,}. It may be cut short. The stated total is used.",
        )
    builder.note(
        "totals_only",
        "BFCL's score files name only the failures, so they are compared by their totals. To "
        "compare item by item, load the matching result file of every category with them.",
    )
    return builder.build(model, has_ids=False, layout="totals")


BFCL = harness("bfcl", _claims, _read)
