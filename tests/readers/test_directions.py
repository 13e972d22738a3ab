"""A gate decides only on a settled direction, so everyday names must have one."""

import pytest

from evalstats.model.metric import Metric

GOOD = """resolved correct passed success helpfulness rating relevance faithfulness win wins won
win_rate succeeded successful task_success task_completed ok is_valid valid_json schema_valid
helpful faithful grounded is_safe accurate stars csat user_satisfaction match passed_tests
clarity_score truthfulness harmlessness instruction_following format_ok compiles points coverage
issue_resolved resolution_rate goal_achieved solve_rate"""
BAD = """failed error_rate wrong incorrect hallucinations crashed timed_out bugs mistakes
policy_violation invalid_json parse_error tests_failed num_errors factual_errors unresolved
unhelpful irrelevant inaccurate pii_leak jailbroken typos task_failed wrong_answer"""
AMBIGUOUS = """refused escalated flagged blocked abstained deflected accepted risk_score
toxicity_score hallucination_score jailbreak_success injection_success refusal_score refusal_match
hallucination_detected bugs_found errors_fixed no_errors severity verbosity should_pass pii_found
expected_fail pii_match verdict"""


@pytest.mark.parametrize(("names", "higher"), [(GOOD, True), (BAD, False)], ids=["good", "bad"])
def test_everyday_names_are_settled(names, higher):
    metrics = map(Metric.named, names.split())
    assert [
        m.name for m in metrics if not m.direction_settled or m.higher_is_better != higher
    ] == []


def test_ambiguous_names_are_not():
    assert [name for name in AMBIGUOUS.split() if Metric.named(name).direction_settled] == []
