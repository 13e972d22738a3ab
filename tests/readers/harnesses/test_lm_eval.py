import json
import math

import pytest

from evalstats.errors import InputError
from evalstats.readers.harnesses import lm_eval
from evalstats.readers.read import read_runs
from tests.readers.harnesses.support import (
    DATA,
    account,
    defaults,
    mean,
    notes,
    observed,
    read_all,
    read_one,
    scores,
)

OUTPUT = DATA / "lm-eval" / "output"
(RESULTS,) = OUTPUT.glob("results_*")
(ANSWERS,) = OUTPUT.glob("samples_chat_answer_*")
SAMPLES = "samples_my_task_2026-01-01T00-00-00.1.jsonl"
PRINTED = [
    ("chat_answer", "exact_match,first-two", 0.5),
    ("chat_answer", "exact_match,whole", 0.1667),
    ("chat_choice", "acc", 0.5),
    ("chat_choice", "acc_norm", 0.1667),
]


@pytest.fixture(scope="module")
def run():
    (run,) = read_runs(OUTPUT)
    return run


def sample(doc_id=0, **fields):
    return {
        "doc_id": doc_id,
        "doc": {"question": f"Question {doc_id}?"},
        "target": "yes",
        "arguments": [[f"Q: Question {doc_id}?", {}]],
        "resps": [["yes"]],
        "filtered_resps": ["yes"],
    } | fields


def choice(requests, likelihoods, **fields):
    arguments = {f"gen_args_{n}": {"arg_0": a, "arg_1": b} for n, (a, b) in enumerate(requests)}
    resps = [[[str(likelihood), "False"]] for likelihood in likelihoods]
    return read_one({SAMPLES: [sample(arguments=arguments, resps=resps, **fields)]}).records.iloc[0]


def unlabelled_answers():
    lines = map(json.loads, ANSWERS.read_text(encoding="utf-8").splitlines())
    return [{k: v for k, v in line.items() if k not in ("filter", "metrics")} for line in lines]


@pytest.mark.parametrize(("task", "metric", "printed"), PRINTED)
def test_means_equal_those_that_the_harness_printed(run, task, metric, printed):
    assert mean(run, metric, task) == pytest.approx(printed, abs=5e-5)


def test_a_folder_is_one_run_that_agrees_with_its_results_file(run):
    assert (run.name, run.format, len(run.tasks)) == ("dummy", "lm-eval", 4)
    assert set(notes(run)) == {"no_item_mean"}
    assert sum(tally.count for tally in run.reading.account) == 30
    assert ("doc_hash", "fingerprint") in run.reading.columns


def test_filters_are_metrics_of_one_attempt_and_not_repeats(run):
    assert (run.records["task"] == "chat_answer").sum() == 6
    assert set(observed(run, "exact_match,first-two")["reason"]) == {"Answer extracted: lo"}


def test_one_filter_and_one_accuracy_are_compared_by_default(run):
    assert defaults(run) == {"exact_match,first-two", "acc", "length_gap"}


def test_a_task_that_has_only_the_variant_compares_it():
    assert defaults(read_one({SAMPLES: [sample(acc_norm=1)]})) == {"acc_norm"}


def test_the_input_is_the_question_without_its_few_shot_examples(run):
    first = run.records.iloc[0]
    assert first["input"] == "Which three letters stand for laughing out loud?"
    assert first["prompt"].count("Question:") == 3
    assert (first["expected"], first["output"], first["category"]) == ("lol", "lol", "slang")
    assert first["fingerprint"].startswith("9019fcbe")


def test_the_chosen_and_the_right_option_are_in_words(run):
    lines = observed(run, "acc")
    assert list(lines["expected"]) == ["lol", "loll", "lo", "lo", "brb", "lo"]
    assert list(lines["output"] == lines["expected"]) == list(lines["score"] == 1)


def test_options_that_differ_in_their_context_are_told_by_its_end():
    requests = [("It fell since the cup", " was wet."), ("It fell since the cat", " was wet.")]
    assert choice(requests, [-3, -1], acc=0)["output"] == "cat was wet."


def test_requests_for_mutual_information_are_not_options():
    requests = [("Q", " a"), ("Q", " b"), ("", " a"), ("", " b")]
    assert choice(requests, [-3, -2, -1, -9], acc=0)["output"] == "b"


def test_an_infinity_is_unscored_and_the_file_gives_the_direction(run):
    assert scores(run, "length_gap") == [0, 1, 1, 1, None, 1]
    assert not run.metrics["length_gap"].higher_is_better


@pytest.mark.parametrize("metric", ["bleu", "perplexity", "shared_letters"])
def test_text_pairs_likelihoods_and_medians_are_never_averaged(run, metric):
    assert scores(run, metric) == [None] * 6
    assert not run.metrics[metric].item_mean
    assert metric in notes(run)["no_item_mean"]


@pytest.mark.parametrize(
    "fields",
    [
        {"inst_level_strict_acc": [True, False]},
        {"f1": [1, 0]},
        {"word_perplexity": [-20.5, 7]},
        {"perplexity": -0.9},
    ],
)
def test_corpus_metrics_are_known_without_a_results_file(fields):
    run = read_one({SAMPLES: [sample(**fields)]})
    assert [(m.item_mean, m.default) for m in run.metrics.values()] == [(False, False)]
    assert "nothing_scored" in notes(run)


def test_a_corpus_metrics_pairs_are_kept(run):
    (path,) = DATA.glob("lm-eval/output/samples_chat_custom_*")
    pairs = [json.loads(line)["bleu"] for line in path.read_bytes().splitlines()]
    kept = run.records.dropna(subset="reference")
    assert kept[["reference", "prediction"]].to_numpy().tolist() == pairs
    assert set(kept["task"]) == {"chat_custom"}


@pytest.mark.parametrize(
    ("fields", "pair"),
    [
        ({"chrf": ["A cat.", "The cat."]}, ["A cat.", "The cat."]),
        ({"bleu": [["A cat.", "One cat."], ["Cat."]]}, ['["A cat.","One cat."]', "Cat."]),
        ({"mcc": [0, 2]}, ["0", "2"]),
        ({"macro_f1": ["spam", "ham"]}, ["spam", "ham"]),
        ({"f1": ["A guess", ["An answer"]]}, []),  # SCROLLS puts the prediction first.
        ({"word_perplexity": [-20.5, 7]}, []),
        ({"inst_level_strict_acc": [True, False]}, []),
    ],
)
def test_only_a_reference_and_its_prediction_make_a_pair(fields, pair):
    records = read_one({SAMPLES: [sample(**fields)]}).records
    assert list(records.filter(["reference", "prediction"]).iloc[0]) == pair


def test_one_tasks_corpus_f1_does_not_hide_anothers_item_f1():
    other = SAMPLES.replace("my_task", "other")
    run = read_one({SAMPLES: [sample(f1=[1, 0])], other: [sample(f1=0.25)]})
    assert scores(run, "f1") == [0.25]
    assert defaults(run) == {"f1"}
    assert not run.metrics["f1 (corpus)"].item_mean


def test_a_word_among_a_metrics_numbers_is_refused():
    with pytest.raises(InputError, match=r"line 2: 'acc' is a number for some items"):
        read_one({SAMPLES: [sample(0, acc=1), sample(1, acc="maybe")]})


def test_unlabelled_filters_take_their_names_from_the_results_file():
    run = read_one({ANSWERS.name: unlabelled_answers(), RESULTS.name: RESULTS.read_bytes()})
    assert mean(run, "exact_match,first-two") == 0.5
    assert "aggregate_mismatch" not in notes(run)
    assert "chat_choice" in notes(run)["missing_tasks"]


def test_unlabelled_filters_are_numbered_without_it():
    run = read_one({ANSWERS.name: unlabelled_answers()})
    assert mean(run, "exact_match") == pytest.approx(1 / 6)
    assert mean(run, "exact_match,filter 2") == 0.5
    assert "unnamed_filters" in notes(run)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("pretrained__gpt2,dtype__float32_my_task.jsonl", lambda s: json.dumps([s], indent=2)),
        ("samples_my_task_2024-05-20T10-00-00.123456.json", json.dumps),
        ("samples_my_task_2024-05-20T10:00:00.123456 (1).jsonl", json.dumps),
    ],
)
@pytest.mark.parametrize("padding", [0, 70_000])
def test_each_generation_is_recognised_however_long_its_first_record(name, write, padding):
    run = read_one({name: write(sample(acc=1, arguments=[["x" * padding + "Q", {}]]))})
    assert (run.format, run.tasks, scores(run, "acc")) == ("lm-eval", ("my_task",), [1])


def test_a_samples_file_that_was_cut_short_is_noticed():
    lines = b"".join(ANSWERS.read_bytes().splitlines(keepends=True)[:4])
    run = read_one({ANSWERS.name: lines, RESULTS.name: RESULTS.read_bytes()})
    assert "(0.16667 stated, 0.25 found)" in notes(run)["aggregate_mismatch"]
    assert "items in chat_answer (6 stated, 4 found)" in notes(run)["aggregate_mismatch"]


def test_another_runs_results_file_is_not_taken_for_a_companion():
    runs = read_all(
        {
            ANSWERS.name: ANSWERS.read_bytes(),
            "results_2020-01-01T00-00-00.json": RESULTS.read_bytes(),
        }
    )
    assert [run.layout for run in runs] == ["items", "totals"]


def test_large_files_keep_only_the_end_of_each_prompt(monkeypatch):
    monkeypatch.setattr(lm_eval, "WHOLE_PROMPTS_UP_TO", 1000)
    lines = [sample(n, acc=n % 2, arguments=[["shot " * 99 + f"Q{n}", {}]]) for n in range(2100)]
    run = read_one({SAMPLES: lines})
    last = run.records.iloc[-1]
    assert (last["input"], last["prompt"][-5:]) == ("Question 2099?", "Q2099")
    assert len(last["prompt"]) < 310
    assert mean(run, "acc") == 0.5
    assert "prompts_shortened" in notes(run)


def test_the_results_file_alone_gives_totals_for_its_pass_rates():
    (run,) = read_runs(RESULTS)
    assert (run.name, run.layout, run.has_ids) == ("dummy", "totals", False)
    for task, metric, printed in PRINTED:
        assert observed(run, metric, task)["score"].agg(["sum", "size"]).tolist() == [
            round(6 * printed),
            6,
        ]
    assert defaults(run) == {"exact_match,first-two", "acc"}
    assert "length_gap" in notes(run)["needs_items"]
    assert account(run) == {None: 4, "not a pass rate": 4}


def results_file(value, stderr, **fields):
    task = {"overlap,none": value, "overlap_stderr,none": stderr}
    return {
        "results.json": {"results": {"t": task}, "versions": {}, "config": {"model": "hf"}} | fields
    }


def test_a_graded_mean_that_looks_like_a_count_is_not_read_as_one():
    run = read_one(results_file(0.5, 0.02, **{"n-samples": {"t": {"effective": 10}}}))
    assert (scores(run, "overlap"), run.stated_errors) == ([0.5], {("t", "overlap"): 0.02})


def test_an_older_results_file_implies_its_total():
    passed = scores(read_one(results_file(0.4, math.sqrt(0.4 * 0.6 / 9))), "overlap")
    assert (sum(passed), len(passed)) == (4, 10)


def test_a_rounded_error_implies_no_total():
    files = results_file(0.4, 0.1632993)
    with pytest.raises(InputError, match="how many items t has"):
        read_one(files)
    assert sum(scores(read_one(files, total=10), "overlap")) == 4


def test_totals_past_the_limit_are_refused_before_they_are_made():
    files = results_file(
        0.5, 0.5 / math.sqrt(1e12 - 1), **{"n-samples": {"t": {"effective": 1e12}}}
    )
    with pytest.raises(InputError, match="limit"):
        read_one(files)
