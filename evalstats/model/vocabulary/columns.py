"""The column names that people and tools use for each role."""

import re
from collections.abc import Mapping

_HEADERS = {
    "run": "run model model_name model_id system variant run_name experiment experiment_name",
    "task": "task benchmark benchmark_id dataset subset task_name dataset_name",
    "item": "item item_id example_id question_id sample_id instance_id input_id doc_id test_id "
    "reference_example_id dataset_item_id problem_id prompt_id case_id task_id qid id № #",
    "repeat": "repeat epoch trial attempt run_idx run_index seed repetition",
    "score": "score value",
    "metric": "metric scorer metric_name",
    "input": "input question user_input query inputs",
    "prompt": "prompt",
    "expected": "expected reference target ground_truth expected_output expected_answer "
    "reference_answer reference_output reference_outputs correct_answer gold y_true",
    "output": "output response completion prediction actual_output model_output model_answer "
    "model_response outputs y_pred",
    "transcript": "messages transcript trajectory traj conversation conversations dialogue "
    "chat_history",
    "reason": "reason explanation rationale judge_reason judge_reasoning",
    "error": "error error_message exception",
    "cluster": "cluster cluster_id",
    "winner": "winner preference preferred",
    "run_a": "run_a model_a system_a model_1 left_model first_model",
    "run_b": "run_b model_b system_b model_2 right_model second_model",
    "output_a": "output_a response_a answer_a completion_a output_1 response_1 answer_1 "
    "baseline_output baseline_response a",
    "output_b": "output_b response_b answer_b completion_b output_2 response_2 answer_2 "
    "candidate_output candidate_response b",
    "swapped": "swapped flipped reversed is_swapped order presentation_order",
    "passed": "passed correct successes passes pass n_passed num_passed n_correct num_correct "
    "resolved solved",
    "total": "total n count items n_total n_items num_items out_of samples n_samples questions",
}


def plain(header: str) -> str:
    """Normalize a header for matching: lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold()) or header.strip()


def words(header: str) -> list[str]:
    """The words of a header, in lower case: "createdAt" and "Created at" are the same."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def word_set(text: str) -> frozenset[str]:
    """Split a text at its spaces into a set of words."""
    return frozenset(text.split())


def word_list(text: str) -> tuple[str, ...]:
    """Split a text at its spaces into `plain` headers, in order of preference."""
    return tuple(map(plain, text.split()))


NAMES: Mapping[str, tuple[str, ...]] = {role: word_list(text) for role, text in _HEADERS.items()}
"""For each role, its `plain` headers. An earlier one wins."""

_ANSWER_HEADERS = {
    "expected": "true_label true_class gold_label actual_label actual_class expected_label "
    "ground_truth_label correct_label true truth references ref label labels actual class y"
    " transcript",
    "output": "predicted predicted_label predicted_class pred pred_label pred_class predictions "
    "preds y_hat y_predicted model_label model_prediction actual translation mt hyp hypothesis "
    "transcription",
}
ANSWER_NAMES: Mapping[str, tuple[str, ...]] = {
    role: word_list(text) for role, text in _ANSWER_HEADERS.items()
}
"""Headers that have these two roles only when they come as a pair."""
ANSWER_WORDS: Mapping[str, frozenset[str]] = {
    "expected": word_set("gold golden true truth human manual actual expected reference target"),
    "output": word_set("predicted prediction predictions pred preds model llm ai mt output guess"),
}
"""Words that suggest those roles in a longer header."""
PREDICTION_WORDS = word_set("predicted prediction predictions pred preds")
_PREDICTION = (
    r"(y_)?(pred|preds|predicted|prediction|output|hyp|hypothesis|translation)([ _]label)?"
)
PREDICTION_AFFIX = re.compile(rf"^{_PREDICTION}[ _.:-]+|[ _.:-]+{_PREDICTION}$", re.IGNORECASE)
"""What is left of a header such as "BERT_prediction" without this is the name of a run."""
CLASSIFIED_TEXTS = word_set("text sentence message utterance src sourcetext")
"""Headers of the question, in a table of answers."""
CERTAINTY_WORDS = word_set(
    "confidence conf probability prob probs proba logit logits logprob certainty p"
)


def headers_of(*roles: str) -> frozenset[str]:
    """The `plain` headers of some roles, together."""
    return frozenset(name for role in roles for name in NAMES[role])


TEXT_HEADERS = headers_of("input", "prompt", "output")
KEY_HEADERS = headers_of("run", "task", "item", "input", "expected", "output")
"""Columns whose words are never grades."""
NEVER_METRICS = (
    KEY_HEADERS
    | headers_of("repeat", "prompt")
    | word_set("index idx row line no nr number level0 turn answer")
    | word_set("temperature topp topk maxtokens difficulty version year")
)
DESCRIBING_OBJECTS = word_set("metadata meta config params") | headers_of("input", "expected")
"""Nested objects whose numbers describe the item or the run."""
SCORE_OBJECTS = word_set("scores score metrics feedback evaluations")
"""Nested objects that hold a field for each metric."""
RESULT_LISTS = word_set("results items samples examples rows records data cases tests")
NUMBERING_WORDS = word_set("id idx uuid index number no nr ref key ticket code")
MOMENT_WORDS = word_set("timestamp tstamp ts date at created")
ROW_IDS = word_set("id # №")
TRACE_IDS = word_set("spanid rootspanid traceid sessionname parentrunid")
DIMENSIONS = word_set("category split turn language version promptversion temperature")
"""What the attempts at one item have in common."""
TASKS_OF_TOTALS = word_set("category eval suite")
"""Headers that can only be the task, in a table that has no items to group."""
FIRST_OPTIONS = word_set("a optiona choicea")
"""Headers of a multiple-choice question's first option."""
OUTCOME_WORDS = word_set("accuracy acc right") | headers_of("passed")
JUDGE_OBJECTS = re.compile(r"(?i)judge|grader|scorer")
"""Nested objects whose fields, such as "model" and "prompt", are the judge's."""
FIELDS_OF_AN_OBJECT = word_set("id system seed")
"""Nested fields that describe only their own object, and never the record."""
FAILED_COUNTS = word_set("failed fail failures incorrect wrong")
REASON_WORDS = ("reason", "reasoning", "explanation", "rationale", "comment")
REMARK = re.compile(r"note|comment|remark|reason|feedback|error|message", re.IGNORECASE)
SUMMARY_WORDS = word_set(
    "summary overview overall total totals stats statistics aggregate aggregates average averages"
    " avg mean means"
)
"""In the name of a sheet."""
MAYBE_WINNERS = word_set(
    "choice verdict judgement judgment better vote label result decision outcome"
)
_GRADE_WORDS = word_set("label rating verdict annotation judgment judgement grade result outcome")
COMPARING_WORD = re.compile(r"better|best|prefer\w*|winn\w+|wins?|won|favou?r\w*|stronger")
ORDER_WORDS = word_set("first order position swap swapped flipped shuffled randomized randomised")

# "A", "B" and "pass" are as likely to be cells as headers.
_KNOWN = headers_of(*NAMES) - word_set("a b n pass passed correct")


def names_a_grade(header: str) -> bool:
    """Whether a header may be that of a grade in words, as "final_label" and "Result" are."""
    return not _GRADE_WORDS.isdisjoint(words(header))


def is_known(header: str) -> bool:
    """Whether a text is one of the familiar headers in `NAMES`."""
    return plain(header) in _KNOWN and not header.rstrip().endswith(":")


_ATTEMPT_WORDS = word_set(
    "run repeat repetition rep trial attempt try epoch seed rollout sample iteration iter round"
    " turn step generation judge grader rater annotator reviewer evaluator scorer worker time"
    " timestamp date day at"
)
_GROUP_WORDS = word_set(
    "category task topic group class type user model config domain language dataset batch shard"
    " fold split experiment"
)


def tells_attempts_apart(header: str) -> bool:
    """Whether a column is a turn, seed, trial, judge or time, in which repeats may differ."""
    parts = [part.rstrip("0123456789") for part in words(header)]
    return not _ATTEMPT_WORDS.isdisjoint(parts) and plain(header) not in NAMES["run"][1:]


def may_name_items(header: str) -> bool:
    """Whether a header is an id, as "scenario_id" is, and not of a group or an attempt."""
    parts = words(header)
    return len(parts) > 1 and parts[-1] == "id" and not {*parts} & (_ATTEMPT_WORDS | _GROUP_WORDS)


_RELATED = word_set(
    "conversation conv convo dialogue dialog thread chat session passage document doc article"
    " story paragraph cluster"
)
_REFERENCES = word_set("id uuid key no nr num number idx index name ref title source parent")
_CACHE = word_set("cache cached")
_CACHE_FILLERS = word_set("hit is was from served response answer result status")
CACHE_HITS = word_set("1 true yes y hit cached")
"""How a cache flag says yes, in lower case."""


def names_related_items(header: str) -> bool:
    """Whether a header names a cluster of items, as "conversation_id" does."""
    parts = {*words(header.rpartition(".")[2])} - _REFERENCES
    return bool(parts) and parts <= _RELATED


def names_cache_flag(header: str) -> bool:
    """Whether a header says that an answer came from a cache, as "cache_hit" does."""
    parts = {*words(header.rpartition(".")[2])} - _CACHE_FILLERS
    return bool(parts) and parts <= _CACHE
