import json

import pytest

from tests.readers.harnesses.support import defaults, item_means, notes, observed, read_one, scores
from tests.readers.harnesses.synthetic import raif, raif_call, raif_eval


def read(*evals):
    return read_one({"eval_run.json": raif(*evals)})


def test_repeats_are_grouped_by_index_and_not_by_description():
    run = read(
        raif_eval("greets", "failed", eval_index=1, run_index=1),
        raif_eval("greets", "passed", eval_index=0, run_index=1),
        raif_eval("greets", "failed", eval_index=0, run_index=2),
    )
    assert item_means(run, "passed")["Replies"].to_dict() == {"greets": 0.5, "greets (2)": 0}
    assert (run.name, run.format, run.notes) == ("small", "raif", ())


def test_evals_that_share_a_description_are_no_repeats_without_an_index():
    assert read(raif_eval("greets"), raif_eval("greets")).records["item"].is_unique


def test_adding_an_eval_does_not_change_the_others_ids():
    before = read(raif_eval("greets", eval_index=0))
    after = read(raif_eval("new", eval_index=0), raif_eval("greets", eval_index=1))
    assert before.records["item"][0] == after.records["item"][1]


def test_an_error_is_unscored_and_no_expectations_is_a_pass():
    run = read(raif_eval("a", "error"), raif_eval("b"), raif_eval("c", "failed", errored=True))
    assert scores(run, "passed") == [None, 1, None]
    assert set(notes(run)) == {"errors"}


RUBRIC = "You are an expert evaluator providing numerical scores based on a detailed rubric.\n\n..."


@pytest.mark.parametrize("mark", [{"judge": True}, {"system_prompt": RUBRIC}])
def test_the_output_and_the_spend_are_the_models_and_not_the_judges(mark):
    calls = [raif_call("Hello!", total_cost=0.01), raif_call("4/5", total_cost=0.05, **mark)]
    run = read(raif_eval("greets", "failed", model_completions=calls, usage={"total_cost": 0.06}))
    line = observed(run, "passed").iloc[0]
    assert (line["prompt"], line["output"]) == ("Be kind.\n\nGreet me.", "Hello!")
    assert line["reason"] == "Not met: is polite"
    assert (scores(run, "latency"), scores(run, "cost")) == ([3], [0.01])


def test_cases_are_items_and_scores_carry_their_scale_and_direction():
    given = [{"name": "waffle", "value": 4, "scale": "1..5", "higher_is_better": False}]
    run = read(*(raif_eval("greets", eval_id="g", case_id=case, scores=given) for case in "xy"))
    assert list(run.records["item"]) == ["g: x", "g: y"]
    assert (run.metrics["waffle"].bounds, run.metrics["waffle"].higher_is_better) == ((1, 5), False)
    assert defaults(run) == {"passed"}


def test_a_summary_that_disagrees_is_reported():
    document = raif(raif_eval("a")) | {"summary": {"total_evals": 2, "passed_evals": 2}}
    assert "2 stated, 1 found" in notes(read_one({"r.json": document}))["aggregate_mismatch"]


def test_the_judges_share_is_left_out_when_no_completions_were_kept():
    run = read(raif_eval("a", usage={"total_tokens": 900}, judge_usage={"total_tokens": 700}))
    assert scores(run, "tokens") == [200]


def test_an_agents_last_call_holds_its_conversation():
    call = {"type": "function_call", "name": "clock", "arguments": "{}"}
    first = raif_call(None, response_tool_calls=[{"name": "clock"}])
    last = raif_call("Good morning!", messages=[*first["messages"], call])
    run = read(raif_eval("greets", model_completions=[first, last]))
    reply = {"role": "assistant", "content": "Good morning!"}
    assert json.loads(run.records["transcript"][0]) == [*last["messages"], reply]
    assert (scores(run, "turns"), scores(run, "tool_calls")) == ([2], [1])
    ended = read(raif_eval("greets", model_completions=[first]))
    assert json.loads(ended.records["transcript"][0])[-1]["tool_calls"] == [{"name": "clock"}]
