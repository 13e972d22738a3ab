"""Heuristics on the names of runs and raters: model or person, baseline or candidate."""

import re

from evalstats.model.vocabulary.columns import headers_of, word_list, word_set, words

RUN_PAIRS = (
    ("baseline", "candidate"),
    ("before", "after"),
    ("control", "treatment"),
    ("old", "new"),
)
"""Names that can only be a baseline and its candidate."""
PERSON_WORDS = word_set(
    "annotator human person people rater reviewer expert reference labeler labeller coder worker"
)
JUDGE_WORDS = word_set("judge grader llm model auto ai")
MODEL_FAMILIES = word_set("gpt claude gemini llama")
"""The models that are used as judges, whose names mean the same among the names of raters."""
GRADING_WORDS = word_set("judge grader score rating eval grade correct verdict")
"""Beside a model's name, these may mean that it gave the grades instead of getting them."""
RATER_HEADERS = word_list("rater annotator judge reviewer labeler labeller coder worker")
LABEL_HEADERS = word_list("label rating verdict annotation judgment judgement grade score")
TRUTH_HEADERS = word_set("truth groundtruth gold goldlabel truelabel")
CRITERION_HEADERS = word_list("field criterion aspect dimension")
ABOUT_A_RATING = word_set(
    "id idx index name model version confidence turn reason reasoning rationale explanation comment"
    " comments note notes time timestamp date at seconds length"
)
"""The last words of headers that stand beside a rater's labels."""
RATED_TEXTS = headers_of("input", "prompt", "error", "cluster") | word_set(
    "instruction text output response expected unnamed lineno"
)

_BASELINE = word_set(
    "baseline base control old before current previous prev original existing prod production"
    " champion incumbent legacy live"
)
_CANDIDATE = word_set(
    "candidate treatment new after challenger proposed experimental updated revised next finetuned"
    " tuned"
)
_PLACES = (("a", "b"), ("1", "2"), ("left", "right"), ("first", "second"))
_VERSION = re.compile(r"(?<![a-z])v(?:ersion)?[ _-]?(\d{1,9}(?:\.\d{1,9})*)", re.IGNORECASE)
_MODEL = re.compile(
    r"([\w.-]+/)?(meta-)?(gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|phi"
    r"|command|o[134])(?![a-z])",
    re.IGNORECASE,
)
_VARIANTS = word_set(
    "mini nano pro flash turbo lite small medium large opus sonnet haiku instruct chat base it"
    " preview latest thinking high low"
)


def names_a_model(name: str) -> bool:
    """Whether a name begins with a well-known family of models."""
    return _MODEL.match(name) is not None


def continues_a_model(text: str) -> bool:
    """Whether a text begins with a model's variant or size, such as "mini" or "70b"."""
    return any(word in _VARIANTS or word[0].isdigit() for word in words(text)[:1])


def side_of(name: str) -> int:
    """1 if a name's words say that it is the candidate, -1 if the baseline, else 0."""
    parts = words(name)
    return int(not _CANDIDATE.isdisjoint(parts)) - int(not _BASELINE.isdisjoint(parts))


def candidate_lead(first: str, second: str) -> int:
    """Positive if two names say that the first is the candidate, negative if the second, else 0.

    The size is 2 when both names say so, and 1 when only one does.
    """
    if lead := side_of(first) - side_of(second):
        return lead
    versions = [_VERSION.search(name) for name in (first, second)]
    numbers = [tuple(map(int, version[1].split("."))) for version in versions if version]
    if len(numbers) < 2 or numbers[0] == numbers[1]:
        return 0
    return 2 if numbers[0] > numbers[1] else -2


def are_placed(first: str, second: str) -> bool:
    """Whether two headers name positions in this order: A and B, 1 and 2, left and right."""
    return any(a in words(first) and b in words(second) for a, b in _PLACES)
