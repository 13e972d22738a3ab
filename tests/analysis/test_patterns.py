import json

import numpy as np
import pytest
from scipy import stats

from evalstats import Settings
from evalstats.analysis.patterns.outputs import gives_answer
from evalstats.analysis.patterns.pattern import is_associated
from evalstats.stats.multiplicity import tarone_count
from tests.analysis.planted import FAULTS, exchanged, explained, planted, solutions
from tests.analysis.support import table
from tests.calibration import patterns as calibration
from tests.calibration.simulate import alarms_are_rare
from tests.synthetic import written

ITEMS = 200
FIRST = np.arange(ITEMS) < 40


@pytest.fixture(scope="module")
def gsm8k(real):
    return solutions(real)


def prose(seed=0):
    """Synthetic sentences, all different and with no phrase in common."""
    random = np.random.default_rng(seed)
    words = random.integers(ord("a"), ord("z"), (ITEMS, 20, 5), dtype=np.uint8).view("S5")[..., 0]
    return np.array([b" ".join(line).decode() + "." for line in words], dtype=object)


def runs(broken=FIRST, fixed=None, before=None, after=None, **shared):
    """Two tables. `before` and `after` are columns of one run only."""
    fixed = np.zeros_like(broken) if fixed is None else fixed
    return (
        table(list(1.0 - fixed), **{"output": prose(0), **shared, **(before or {})}),
        table(list(1.0 - broken), **{"output": prose(1), **shared, **(after or {})}),
    )


def patterns_in(*tables, settings=None):
    return [
        pattern for explanation in explained(*tables, settings) for pattern in explanation.patterns
    ]


def sentences(*tables):
    return [pattern.sentence() for pattern in patterns_in(*tables)]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_planted_in_real_outputs_is_named_first(gsm8k, fault):
    baseline = gsm8k["6b_verification"]
    candidate, hit = planted(gsm8k["175b_finetuning"], fault)
    first, *rest = patterns_in(baseline, candidate)
    assert first.code == FAULTS[fault][0]
    # Items are numbered in the order of their lines.
    planted_and_broken = np.flatnonzero(hit & (baseline["score"] == 1))
    assert np.isin(planted_and_broken, first.items).mean() >= 0.8
    assert np.isin(first.items, planted_and_broken).mean() >= 0.8
    assert {pattern.code for pattern in rest} <= {"holds_expected"}


def test_two_faults_are_both_named_and_their_symptoms_are_not(gsm8k):
    baseline = gsm8k["175b_verification"]
    candidate = planted(planted(baseline, "declined", 0.1, seed=1)[0], "empty", 0.2)[0]
    assert [pattern.code for pattern in patterns_in(baseline, candidate)] == ["empty", "declined"]


def test_a_worse_model_alone_is_no_pattern(gsm8k):
    (explanation,) = explained(gsm8k["6b_verification"], gsm8k["175b_finetuning"])
    assert explanation.sentences() == ["No pattern stands out from chance."]


def test_exchanged_runs_rarely_show_a_pattern(gsm8k):
    """Their faults are real, but no more one run's than the other's."""
    rates = calibration.false_alarms(gsm8k, "With planted faults", 8)
    assert all(alarms_are_rare(rate, 8) for rate in rates)


def test_clusters_that_change_together_count_once():
    passage = np.arange(ITEMS) // 20
    after = {"output": np.where(FIRST, "", prose(1))}
    assert len(patterns_in(*runs(after=after))) == 1
    assert patterns_in(*runs(after=after, cluster=passage)) == []


def test_more_repeats_give_the_candidate_no_more_chances_of_a_fault():
    random = np.random.default_rng(0)

    def run(repeats):
        lines = table(random.binomial(1, 0.8, (ITEMS, repeats)).tolist())
        return lines.assign(output=np.where(lines["score"] == 1, "Yes.", "I can't help with that."))

    assert patterns_in(run(1), run(8)) == []


def test_the_failing_repeat_speaks_for_an_item():
    baseline = table([[1, 1, 1]] * ITEMS).assign(output="Yes.")
    candidate = table([[1, 0 if broke else 1, 1] for broke in FIRST])
    candidate["output"] = np.where(candidate["score"] == 1, "Yes.", "")
    assert sentences(baseline, candidate) == ["All 40 have an empty output; none did before."]


def test_a_feature_of_every_item_needs_no_tie_and_yields_to_one_that_has_it():
    greeted = "Sure thing, friend! " + prose(1)
    assert sentences(*runs(after={"output": greeted})) == [
        "All 40 say “Sure thing, friend”; none did before."
        " The same goes for nearly all the other items."
    ]
    greeted[:25] += " Ask your manager."
    first, second = patterns_in(*runs(after={"output": greeted}))
    assert (first.trait.quoting, len(first.items)) == ("say “Ask your manager”", 25)
    assert second.trait.quoting == "say “Sure thing, friend”"


def test_a_new_habit_that_breaks_nothing_is_no_pattern():
    habit = np.where(np.arange(ITEMS) % 2, "Sure thing! ", "") + prose(1)
    assert patterns_in(*runs(after={"output": habit})) == []


def test_a_phrase_that_vanishes():
    cited = prose(0) + " See the policy."
    after = np.where(FIRST, prose(1), prose(1) + " See the policy.")
    assert sentences(*runs(before={"output": cited}, after={"output": after})) == [
        "All 40 leave out “See the policy”; none did before."
    ]


def test_json_that_stops_parsing():
    valid = np.array([json.dumps({"text": text}) for text in prose()], dtype=object)
    after = np.where(FIRST, [text.replace('"', "'") for text in valid], valid)
    assert sentences(*runs(before={"output": valid}, after={"output": after})) == [
        "All 40 are not valid JSON; none did before."
    ]


def test_a_switch_to_latin_script():
    native = np.full(ITEMS, "答案是十八。", dtype=object)
    after = np.where(FIRST, "It is eighteen.", native)
    assert sentences(*runs(before={"output": native}, after={"output": after})) == [
        "All 40 switch to Latin script."
    ]


def test_an_error_is_quoted_ahead_of_the_empty_output_that_it_causes():
    errors = [f"Rate limit exceeded ({n})" if broke else "" for n, broke in enumerate(FIRST)]
    assert sentences(*runs(after={"error": errors, "output": np.where(FIRST, "", prose(1))})) == [
        "All 40 have an error that says “Rate limit exceeded”; none did before."
    ]


def test_a_reason_counts_unless_it_only_says_that_the_answer_failed():
    fixed = np.arange(ITEMS) >= ITEMS - 10
    before = {"reason": np.where(fixed, "The answer is wrong.", "The answer is right.")}
    after = np.where(FIRST, "The answer is wrong.", "The answer is right.").astype(object)
    assert patterns_in(*runs(fixed=fixed, before=before, after={"reason": after})) == []
    after[:30] += " Its tone is curt."
    (pattern,) = patterns_in(*runs(fixed=fixed, before=before, after={"reason": after}))
    assert (pattern.code, len(pattern.items)) == ("reason_phrase", 30)
    assert "Its tone is curt" in pattern.sentence()


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (["search", "refund", "escalate"], "All 40 call the tool “escalate”; none did before."),
        (["refund"], "All 40 do not call the tool “search”; none did before."),
        ([], "All 40 call no tool at all; none did before."),
    ],
)
def test_tools_newly_called_or_dropped(calls, expected):
    def conversation(names):
        tool_calls = [{"function": {"name": name, "arguments": "{}"}} for name in names]
        return json.dumps([{"role": "assistant", "content": "Done.", "tool_calls": tool_calls}])

    usual = conversation(["search", "refund"])
    after = {"transcript": np.where(FIRST, conversation(calls), usual)}
    assert sentences(*runs(before={"transcript": usual}, after=after)) == [expected]


def test_a_column_of_the_attempt_counts_and_a_setting_of_the_run_does_not():
    before = {"finish": "stop", "prompt_version": "v1"}
    after = {"finish": np.where(FIRST, "length", "stop"), "prompt_version": "v2"}
    assert sentences(*runs(before=before, after=after)) == [
        "All 40 have finish “length”; none did before."
    ]


def test_the_loss_gathers_where_broken_items_outnumber_fixed_ones():
    language = np.where(np.arange(ITEMS) < 36, "Welsh", "English")
    fixed = np.arange(ITEMS) >= ITEMS - 15
    assert sentences(*runs(fixed=fixed, language=language)) == [
        "36 of the 40 have language “Welsh”, against 0 of the 15 that got better."
    ]


def test_hard_questions_that_are_fixed_as_readily_hold_no_loss():
    fixed = (np.arange(ITEMS) >= 40) & (np.arange(ITEMS) < 55)
    assert patterns_in(*runs(fixed=fixed, level=np.where(FIRST | fixed, "hard", "easy"))) == []


def test_the_loss_gathers_in_long_questions_though_nothing_was_fixed():
    questions = ["?" * (300 - item) for item in range(ITEMS)]
    assert sentences(*runs(input=questions)) == [
        "All 40 have a long question, of 251 or more characters, against 10 of the 160 that did"
        " not get worse."
    ]


def test_a_fault_too_thin_for_any_task_is_found_across_them():
    tables = runs(after={"output": np.where(FIRST, "", prose(1))}, task=np.arange(ITEMS) % 10)
    (explanation,) = explained(*tables)
    assert explanation.task is None
    assert explanation.sentences() == ["All 40 have an empty output; none did before."]


def test_a_metric_that_should_fall_breaks_by_rising():
    tables = runs(after={"output": np.where(FIRST, "", prose(1))})
    flipped = [frame.assign(score=5 - 4 * frame["score"]) for frame in tables]
    (pattern,) = patterns_in(*flipped, settings=Settings(lower_is_better=["score"]))
    assert sorted(pattern.items) == [*range(40)]


def test_unpaired_runs_have_nothing_to_explain():
    baseline, candidate = runs()
    assert explained(baseline, candidate.assign(item="other " + candidate["item"])) == []


def test_a_few_failures_that_hold_the_answer_are_pointed_out_but_are_no_pattern():
    output = prose(1)
    output[:2] += " Paris."
    (explanation,) = explained(*runs(after={"output": output}, expected="paris"))
    assert explanation.patterns == ()
    assert explanation.sentences()[1] == (
        "2 of the 40 failed with the expected answer in the output. Check the grader."
    )


@pytest.mark.parametrize(
    ("output", "expected", "gives"),
    [
        ("So she makes $1,800.00.", "1800", True),
        ("18 eggs, less 2, is 16", "18", False),
        ("It is 180", "18", False),
        ("It is -18", "18", False),
        ("The answer: 18", "9 * 2 = 18\n#### 18", True),
        ("I choose (B).", "B", True),
        ("A good guess is C", "A", False),
        ("B or C", "B", False),
        ("No, it is not.", "no", True),
        ("There is no doubt: yes", "no", False),
        ("It is in  PARIS, France", "Paris", True),
        ("A Parisian one", "Paris", False),
        ("Use C here", "C++", False),
        ("首都是北京。", "北京", True),
    ],
)
def test_what_counts_as_giving_the_expected_answer(output, expected, gives):
    assert gives_answer(output, expected) is gives


def test_the_tie_to_breaking_is_fishers_test():
    having, broken = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [9, 3, 10, 30], axis=1).astype(bool)
    pvalue = stats.fisher_exact([[9, 3], [10, 30]]).pvalue
    everything = np.ones_like(having)
    assert is_associated(having, broken, everything, pvalue * 1.001)
    assert not is_associated(having, broken, everything, pvalue * 0.999)
    assert not is_associated(~having, broken, everything, 0.5)


def test_the_command_and_the_reports_quote_only_with_texts(command, tmp_path):
    output = np.where(FIRST, "Ask <b>Zebedee instead. ", "") + prose(1)
    paths = written(tmp_path, runs(after={"output": output}))
    assert "patterns" not in command("compare", *paths, "--json").json
    (pattern,) = command("compare", *paths, "--json", "--explain").json["patterns"]
    assert sorted(pattern.pop("items")) == sorted(f"q{item}" for item in range(40))
    sentence = "All 40 say “Ask <b>Zebedee instead”; none did before."
    assert pattern == {"code": "new_phrase", "text": sentence, "task": "all", "metric": "score"}

    html, markdown = tmp_path / "r.html", tmp_path / "r.md"
    assert sentence in command("compare", *paths, "--explain", "--html", html).out
    assert "All 40 say “Ask &lt;b&gt;Zebedee instead”" in html.read_text("utf-8")
    flags = ["--explain", "--no-texts", "--html", html, "--markdown", markdown]
    for text in (
        command("compare", *paths, *flags).out,
        html.read_text("utf-8"),
        markdown.read_text("utf-8"),
    ):
        assert "All 40 say a certain phrase" in text
        assert "zebedee" not in text.lower()


def test_a_file_whose_outputs_are_all_blank(command, tmp_path):
    paths = written(tmp_path, runs(np.ones(ITEMS, dtype=bool), after={"output": ""}))
    assert command("compare", *paths, "--json", "--explain").json["patterns"][0]["code"] == "empty"


def test_the_order_of_the_lines_changes_nothing(gsm8k):
    baseline, candidate = exchanged(gsm8k["6b_finetuning"], gsm8k["6b_verification"], 0)
    candidate = planted(candidate, "new phrase")[0]
    shuffled = candidate.sample(frac=1, random_state=0)
    assert sentences(baseline, shuffled) == sentences(baseline, candidate) != []


def test_tarones_count_leaves_out_the_tests_that_cannot_pass():
    # At 0.05 / 2 only the two of 20 tosses can pass: 5 tosses give 0.031 at best.
    assert tarone_count(np.array([20, 20, 5, 5, 5, 1]), 0.05) == 2
    assert tarone_count(np.full(7, 30), 0.05) == 7


def test_the_loss_gathers_in_a_column_of_numbers(command, tmp_path):
    paths = written(tmp_path, runs(age=np.arange(ITEMS) // 2 + 18))
    (pattern,) = command("compare", *paths, "--json", "--explain").json["patterns"]
    assert pattern["text"].startswith("All 40 have age 42 or less, against 10 of the 160")


def test_the_loss_gathers_in_a_span_of_a_few_levels():
    (sentence,) = sentences(*runs(level=[str(10 - item // 20) for item in range(ITEMS)]))
    assert sentence.startswith("All 40 have level 9 or more, against 0 of the 160")
