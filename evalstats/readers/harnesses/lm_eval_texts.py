"""The question, prompt, expected answer and output in one of lm-evaluation-harness's samples."""

import os
import re
from typing import Any

from evalstats.readers.harnesses.values import number, paragraphs, text

# Every task names its document's fields in its own way. These are the usual names, best first.
_CONTEXTS = ("passage", "context", "article", "story", "body", "premise", "sentence1", "question1")
_QUESTIONS = (
    *("question", "query", "problem", "question_stem", "hypothesis", "sentence2", "question2"),
    *("goal", "sentence", "input", "inputs", "instruction", "prompt", "text"),
)
_PROMPT_END = 300
_OF_TEXTS = {"bleu", "chrf", "chrf++", "ter"}
_OF_LABELS = re.compile(r"(.*_)?(f1|mcc)(_.*)?")


def sample_texts(sample: dict[str, Any], *, whole_prompt: bool) -> dict[str, str]:
    """A record's text columns. Unless `whole_prompt`, the few-shot examples are dropped."""
    requests = _requests(sample.get("arguments") or [])
    prompt = _prompt(requests[0][0]) if requests else ""
    question = _question(sample["doc"], prompt)
    if question and not whole_prompt and len(prompt) > _PROMPT_END:
        prompt = "… " + prompt[-_PROMPT_END:]
    expected = text(sample.get("target")).strip()
    replies = [_first(responses) for responses in sample["resps"]]
    if len(replies) > 1 and all(isinstance(reply, list) for reply in replies):
        options = _options(requests, sample["doc"], len(replies))
        likelihoods = [number(reply[0]) for reply in replies[: len(options)]]
        output = options[likelihoods.index(max(likelihoods))]
        expected = _right_option(sample, options, output)
    else:
        output = paragraphs(reply for reply in replies if _is_words(reply, requests))
    return {"input": question, "prompt": prompt, "expected": expected, "output": output}


def corpus_pair(sample: dict[str, Any]) -> dict[str, Any]:
    """The `reference` and `prediction` that a corpus metric is computed from, if there is one.

    The harness stores them in that order: texts after the filter, or labels, which for multiple
    choice are the options' positions. Several references stay a list. Pairs of any other shape
    are a task's own, and some of those have the prediction first.
    """
    for name, pair in sample.items():
        if not isinstance(pair, list) or len(pair) != 2:
            continue
        if name in _OF_TEXTS:
            texts = [
                side[0] if isinstance(side, list) and len(side) == 1 else side for side in pair
            ]
            return {"reference": texts[0], "prediction": texts[1]}
        if _OF_LABELS.fullmatch(name) and all(isinstance(label, int | str) for label in pair):
            return {"reference": pair[0], "prediction": pair[1]}
    return {}


def _requests(arguments: Any) -> list[list[Any]]:
    """Each request's context, then its continuation or its generation settings."""
    if isinstance(arguments, dict):
        return [list(request.values()) for request in arguments.values()]
    # The earliest files hold the first request alone.
    return [arguments] if arguments and isinstance(arguments[0], str) else arguments


def _first(values: Any) -> Any:
    return values[0] if isinstance(values, list) and values else values


def _prompt(context: Any) -> str:
    """Chat models' prompts are a list that holds the messages as one piece of JSON text."""
    return text(_first(context))


def _is_words(reply: Any, requests: list[list[Any]]) -> bool:
    """A request without settings asks for a text's likelihood, which is written as text too."""
    return isinstance(reply, str) and not (requests and len(requests[0]) == 1)


def _question(doc: Any, prompt: str) -> str:
    if not isinstance(doc, dict):
        return text(doc)
    fields = {name: value for name, value in doc.items() if value and isinstance(value, str)}
    named = {name.lower(): value for name, value in fields.items()} | fields
    context, question = (
        next((named[name] for name in names if name in named), "")
        for names in (_CONTEXTS, _QUESTIONS)
    )
    if question:
        return question if context in question else paragraphs([context, question])
    return max((value for value in fields.values() if value in prompt), key=len, default="")


def _options(requests: list[list[Any]], doc: Any, count: int) -> list[str]:
    if len(requests) != count:
        choices = doc.get("choices") if isinstance(doc, dict) else None
        if isinstance(choices, list) and len(choices) == count:
            return [text(choice) for choice in choices]
        return [f"Option {position + 1}" for position in range(count)]
    # Mutual information asks for each option again, without the question.
    asked = [request for request in requests if request[0]] or requests
    continuations = [text(request[1]).strip() for request in asked]
    if len(set(continuations)) > 1:
        return continuations
    # Winograd tasks vary the end of the context, and keep the continuation.
    contexts = [_prompt(request[0]) for request in asked]
    start = os.path.commonprefix(contexts).rfind(" ") + 1  # noqa: RUF071 (these are not paths)
    return [f"{context[start:]} {continuations[0]}" for context in contexts]


def _right_option(sample: dict[str, Any], options: list[str], chosen: str) -> str:
    """A target is the right option's text or its position, and since 0.4.3 both are strings."""
    target = sample.get("target")
    written = text(target).strip()
    if isinstance(target, str) and not isinstance(sample.get("arguments"), dict):
        return written
    if isinstance(target, str) and written in options:
        return chosen if sample.get("acc") == 1 else written
    return {str(position): option for position, option in enumerate(options)}.get(written, written)
