"""Each judge gets its own answer, and what to do about it."""

import numpy as np
import pytest

from evalstats.agreement.reliability import measure_agreement
from evalstats.report.exhibits.agreement import (
    trust_exhibit,
)
from evalstats.report.text.agreement import (
    agreement_headline,
    agreement_reasons,
    duel_findings,
    trust_step,
)
from tests.agreement.test_assumptions import read, table


def measured(**raters):
    rated = table(np.column_stack([*raters.values()]), [*raters])
    return measure_agreement(read(rated), resamples=400)


def slipping(items=600, **slips):
    """Pass/fail raters who get so large a share of the items wrong."""
    rng = np.random.default_rng(0)
    truth = rng.random(items) < 0.5
    return measured(
        **{name: 1 * (truth ^ (rng.random(items) < slip)) for name, slip in slips.items()}
    )


def verdicts(agreement):
    return [judge.trust.verdict for judge in agreement.judges]


@pytest.mark.parametrize(
    "people", [{"human": 0.01}, {"human_1": 0.01, "human_2": 0.01}, {"truth": 0, "human": 0.3}]
)
def test_good_and_near_random_judges_get_different_answers(people):
    agreement = slipping(judge_1=0.5, judge_2=0.27, judge_3=0.15, judge_4=0.02, **people)
    assert verdicts(agreement) == ["chance", "weak", "mostly", "trusted"]
    assert agreement_headline(agreement) == "Of 4 judges, “judge_4” can be trusted"
    assert all(f"judge_{n}" in trust_step(agreement) for n in range(1, 5))
    answers = [line.cells[1].text for line in trust_exhibit(agreement).lines if not line.continues]
    assert answers == ["Yes", "Mostly", "No", "No: near chance"]


def test_a_judge_is_not_held_to_more_than_people_reach():
    agreement = slipping(1500, judge=0.14, human_1=0.14, human_2=0.14)
    assert verdicts(agreement) == ["trusted"]
    assert "People often disagree here too" in agreement_reasons(agreement)[-1]
    assert verdicts(slipping(judge=0.3, human_1=0.3, human_2=0.3)) == ["people_disagree"]


def test_a_flawless_record_counts_only_on_enough_items_of_each_label():
    few, many, lopsided = np.arange(10) % 2, np.arange(100) % 2, 1 * (np.arange(100) > 1)
    agreements = [
        measured(judge=labels, human=labels) for labels in (few, many, lopsided, np.ones(100, int))
    ]
    assert [verdicts(agreement)[0] for agreement in agreements] == [
        "unclear",
        "trusted",
        "unclear",
        "unclear",
    ]
    assert "Have people label about" in trust_step(agreements[0])
    assert "items that deserve other labels" in trust_step(agreements[3])


def test_a_judge_that_passes_everything_is_no_better_than_chance():
    agreement = measured(judge=np.ones(200, int), human=1 * (np.arange(200) % 5 > 0))
    assert verdicts(agreement) == ["chance"]
    assert "80% of the time" in agreement_reasons(agreement)[0]


@pytest.mark.parametrize(
    ("judge", "human"), [(["left", "right"], ["one", "two"]), ([20, 40, 60, 80], [1, 2, 3, 4])]
)
def test_a_judge_on_another_scale_is_not_condemned(judge, human):
    assert verdicts(measured(judge=judge * 30, human=human * 30)) == ["other_labels"]


def test_labels_that_only_another_judge_uses_change_nothing():
    human = ["x", "y"] * 50
    agreement = measured(judge_1=human, judge_2=["a", "b"] * 50, human=human)
    assert verdicts(agreement) == ["trusted", "other_labels"]


def test_judges_that_agree_with_each_other_are_not_thereby_right():
    agreement = slipping(judge_1=0, judge_2=0.01)
    assert agreement_headline(agreement) == "The 2 raters agree strongly"
    assert "add a person’s labels" in trust_step(agreement)


def test_pandalms_judge_is_not_flattered_by_its_people(command, real):
    folder = real / "raters" / "pandalm"
    files = folder / "testset-v1.json", folder / "gpt-3.5-turbo-testset-v1.json"
    printed = " ".join(command("agreement", *files, "--resamples=200").out.split())
    assert printed.startswith("Do not trust “gpt_result”")
    assert "0.46 out of 1, where people reach 0.86" in printed
    assert "“Tie” and “garbage”" in printed


def test_two_judges_are_compared_alike_in_either_order():
    rng = np.random.default_rng(1)
    human = 1 * (rng.random(300) < 0.5)
    a, b = (human ^ (rng.random(300) < slips) for slips in (0.2, 0.22))
    one, other = (
        measured(judge_a=a, judge_b=b, human=human),
        measured(judge_b=b, judge_a=a, human=human),
    )
    assert 0.05 < one.duels[0].adjusted_p == other.duels[0].adjusted_p < 1


def test_a_judges_lead_says_what_it_was_measured_against():
    (said,) = duel_findings(slipping(judge_1=0.02, judge_2=0.3, human_1=0.05, human_2=0.05))
    assert "in agreement with people's consensus" in said
