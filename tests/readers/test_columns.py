import json
from dataclasses import asdict

import pytest

from evalstats import read_runs
from evalstats.errors import InputError
from evalstats.readers.options import ReadOptions
from evalstats.readers.unclear import UnclearTableError
from tests.readers.reading import codes, jsonl, read, read_one, scores, values, xlsx


def defaults(run):
    return {name: metric.default for name, metric in run.metrics.items()}


def test_a_score_column_is_the_only_default_quality_metric():
    run = read_one("id,score,f1,latency,category,tstamp\na,1,0.5,120 ms,x,1700000000\n")
    assert defaults(run) == {"score": True, "f1": False, "latency": True}
    assert (run.metrics["latency"].unit, values(run, "latency")) == ("ms", [120])
    assert run.records["category"].tolist() == ["x"]
    assert run.metrics["score"].bounds is None


def test_without_one_every_column_of_scores_is_a_metric():
    run = read_one(",turn,user_id,expected,ok,error,time\n0,1,7,42,yes,0.1,2\n1,1,8,7,no,0.3,3\n")
    assert list(run.metrics) == ["ok", "error", "time"]
    assert run.metrics["time"].resource
    assert not run.has_ids


def test_the_first_listed_header_wins_and_choices_override_it():
    text = "id,question_id,dataset,a,b\n1,x,d,1,0.5\n2,y,d,0,0.25\n"
    assert scores(read_one(text), "a") == [("x", 1), ("y", 0)]
    run = read_one(text, columns={"item": "ID", "task": None, "score": ["b"]})
    assert scores(run, "b") == [("1", 0.5), ("2", 0.25)]
    assert (run.tasks, defaults(run)) == (("all",), {"b": True, "a": False})
    assert ("id", "item") in run.reading.columns


def test_an_unclear_table_carries_what_a_choice_needs():
    with pytest.raises(UnclearTableError, match="Choose the score column") as caught:
        read("item,grade\na,good\nb,bad\n")
    assert caught.value.headers == ("item", "grade")
    assert caught.value.preview == (("a", "good"), ("b", "bad"))
    with pytest.raises(UnclearTableError, match=r"no column 'scor'.*'score'"):
        read("item,score\na,1\n", columns={"score": "scor"})


def test_a_line_with_an_error_keeps_its_score():
    run = read_one("item,score,error\na,0,timeout\nb,,timeout\nc,1,None\n")
    assert values(run) == [0, None, 1]
    assert run.records["error"].notna().tolist() == [True, True, False]
    assert run.notes[0].text.startswith("1 line has both")


def test_a_long_table_of_metrics_stores_each_attempt_once():
    run = read_one("item,metric,value,cost,reason\na,f1,0.5,2,close\na,wer,0.1,2,\nb,f1,1,3,\n")
    assert len(run.records) == 2
    assert scores(run, "cost") == [("a", 2), ("b", 3)]
    assert scores(run, "f1") == [("a", 0.5), ("b", 1)]
    assert not run.metrics["wer"].higher_is_better
    assert run.scores["reason"].dropna().tolist() == ["close"]


def test_doubtful_repeats_and_names_get_notes():
    assert codes(read_one("model,variant,item,score\nm,x,a,1\nm,y,a,0\n")) == ["doubtful_repeats"]
    assert codes(read_one("model,category,item,score\nm,x,a,1\nm,x,a,0\n")) == []
    assert codes(read_one("task,item,score\nMath,a,1\nmath,b,0\n")) == ["similar_names"]


def test_a_numbered_run_beside_a_model_is_the_repeat():
    run = read_one("model,run,item,score\nm,1,a,1\nm,2,a,0\n")
    assert (run.name, run.records["repeat"].tolist()) == ("m", ["1", "2"])


def test_runs_are_kept_in_the_order_asked_for():
    text = "model,item,score\nalpha,a,1\nbeta,a,0\ngamma,a,1\n"
    assert [run.name for run in read(text, runs=["gamma", "alpha"])] == ["gamma", "alpha"]
    with pytest.raises(InputError, match=r"no run 'betta'\. Close matches: 'beta'"):
        read(text, runs=["alpha", "betta"])


def test_wide_columns_are_metrics_until_named_as_runs():
    text = "question,v1,v2,v3\nWho?,1,0,1\nWhy?,0,,1\n"
    assert list(read_one(text).metrics) == ["v1", "v2", "v3"]
    second, first = read(text, runs=["v2", "v1"])
    assert (values(first), values(second)) == ([1, 0], [0, None])
    assert list(first.metrics) == ["score"]
    assert first.shared_lines == second.shared_lines is not None
    assert read(text + "How?,1,1,1\n", runs=["v1"])[0].shared_lines != first.shared_lines
    with pytest.raises(UnclearTableError, match="'v4'"):
        read(text, runs=["v1", "v4"])


def test_groups_of_columns_are_runs():
    old, new = read(
        "id,baseline_output,baseline_score,candidate_output,candidate_score\na,x,0,y,1\n"
    )
    assert (old.name, values(old), old.records["output"][0]) == ("baseline", [0], "x")
    assert (new.name, values(new), new.records["output"][0]) == ("candidate", [1], "y")


def test_one_model_name_may_begin_another():
    runs = read("gpt-4,gpt-4.1,gpt-4 turbo\n1,0,0.5\n")
    assert [(run.name, values(run)) for run in runs] == [
        ("gpt-4", [1]),
        ("gpt-4.1", [0]),
        ("gpt-4 turbo", [0.5]),
    ]


def test_like_objects_are_metrics_unless_each_holds_an_answer():
    judged = jsonl({"id": 1, "tone": {"score": 1, "reason": "kind"}, "facts": {"score": 0}})
    run = read_one(judged)
    assert list(run.metrics) == ["tone", "facts"]
    assert run.scores["reason"].dropna().tolist() == ["kind"]
    assert [values(run) for run in read(judged, runs=["facts", "tone"])] == [[0], [1]]
    answered = jsonl({"id": 1, "x": {"ok": True, "output": "4"}, "y": {"ok": False, "output": "5"}})
    assert [(run.name, values(run)) for run in read(answered)] == [("x", [1]), ("y", [0])]


def test_a_sheet_or_a_list_for_each_run():
    sheets = {name: [["item", "score"], ["a", s]] for name, s in (("v1", 0), ("v2", 1))}
    lists = {name: [{"item": "a", "score": s}] for name, s in (("v1", 0), ("v2", 1))}
    nested = [{"model": name, "results": rows} for name, rows in lists.items()]
    for content in (xlsx(sheets), json.dumps(lists), json.dumps({"runs": nested})):
        assert [(run.name, values(run)) for run in read(content)] == [("v1", [0]), ("v2", [1])]
        assert values(read_one(content, runs=["v2"])) == [1]
    assert values(read_one(xlsx(sheets), sheet="v2")) == [1]


def test_eval_arena():
    line = {"benchmark_id": "b", "model": "m", "example_id": "b/1", "pass1": 0.75}
    run = read_one(jsonl(line | {"correct": 3, "count": 4}))
    assert (run.format, run.name, run.tasks) == ("eval-arena", "m", ("b",))
    assert defaults(run) == {"pass1": True, "correct": False, "count": False}


def test_ragas():
    header = ",user_input,retrieved_contexts,response,reference,faithfulness\n"
    run = read_one(header + "0,Who?,['a'],Ann,Ann,1\n1,Why?,['b'],No,Yes,\n")
    assert (run.format, list(run.metrics), values(run)) == ("ragas", ["faithfulness"], [1, None])
    assert run.texts.tolist() == ["Who?", "Why?"]


def test_a_tracing_export_pairs_by_input_and_skips_inner_steps():
    run = read_one(
        "id,span_id,root_span_id,input,scores\n"
        'u1,s1,s1,Who?,"{""Factuality"": 0.6}"\n'
        "u2,s2,s1,You are a judge,\n"
    )
    assert (run.has_ids, values(run, "Factuality")) == (False, [0.6])
    assert run.texts.tolist() == ["Who?"]


def test_dotted_inputs_and_outputs():
    run = read_one("inputs.question,reference.output,outputs.answer,feedback.ok\n2+2?,4,5,0\n")
    assert run.records.loc[0, ["input", "expected", "output"]].tolist() == ["2+2?", "4", "5"]
    assert list(run.metrics) == ["ok"]


def test_options_are_hashable_and_survive_json():
    options = ReadOptions(columns={"score": ["a", "b"], "task": None}, runs=["x"], decimal=",")
    restored = ReadOptions(**json.loads(json.dumps(asdict(options))))
    assert {options, restored} == {options}
    with pytest.raises(InputError, match="not a column role"):
        ReadOptions(columns={"colour": "red"})


def test_a_task_with_a_long_name_is_still_a_task(tmp_path):
    names = [
        f"Answer the customer’s question about {topic} politely, in two or three sentences at most"
        for topic in ("refunds", "delivery")
    ]
    lines = [f'"{name}",q{n},{n % 2}' for name in names for n in range(10)]
    (path := tmp_path / "run.csv").write_text("\n".join(["task,id,score", *lines]), "utf-8")
    assert read_runs(path)[0].tasks == tuple(sorted(names))
