"""Tools' tables, as the tools wrote them. Langfuse's follow its export code."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from evalstats import ReadOptions, read_runs
from evalstats.errors import InputError
from tests.readers.harnesses.support import defaults, mean, notes, read_one, scores
from tests.readers.harnesses.test_malformed import JUNK, check, damaged, paths

TOOLS = Path(__file__).parents[1] / "data" / "tools"


def written(name, **options):
    (run,) = read_runs(TOOLS / name, ReadOptions(**options))
    return run


def document(name):
    return json.loads((TOOLS / name).read_bytes())


def resources(run):
    return {name: metric.unit for name, metric in run.metrics.items() if metric.resource}


def csv(rows):
    return pd.DataFrame(rows).to_csv(index=False)


def trace(question, **grades):
    fields = {"id": f"id of {question}", "name": "qa", "sessionId": None, "release": "7"}
    fields |= {"tags": ["beta"], "bookmarked": False, "public": True}
    return fields | {"input": question, "output": [1]} | grades


@pytest.mark.parametrize(
    ("name", "format", "means", "spent"),
    [
        (
            "ragas/run.csv",
            "ragas",
            {"exact_match": 0.5, "string_present": 0.75, "rouge_score(mode=fmeasure)": 0.625},
            {},
        ),
        ("langsmith/run.csv", "langsmith", {"correctness": 2 / 3}, {"execution_time": "s"}),
        (
            "braintrust/run.json",
            "braintrust",
            {"correctness": 2 / 3, "brevity": 7 / 24},
            {"latency": "s", "tokens": "tokens"},
        ),
        (
            "mlflow/run.csv",
            "mlflow",
            {"correctness": 0.75, "brevity": 0.25},
            {"execution_duration": "ms"},
        ),
        (
            "azure/run.json",
            "azure-ai",
            {"f1": 0.75, "rouge": 0.75, "safety/violence": 3.25, "brevity": 0.25},
            {},
        ),
        (
            "phoenix/run.csv",
            "phoenix",
            {"correctness": 0.5, "brevity": 7 / 24},
            {"latency_ms": "ms"},
        ),
        (
            "phoenix/run.json",
            "phoenix",
            {"correctness": 0.5, "brevity": 7 / 24},
            {"latency_ms": "ms"},
        ),
        ("phoenix/evals.csv", "phoenix", {"waffle": 0.25}, {}),
    ],
)
def test_the_grades_decide_and_nothing_else_does(name, format, means, spent):
    run = written(name)
    assert run.format == format
    assert {metric: mean(run, metric) for metric in defaults(run)} == pytest.approx(means)
    assert resources(run) == spent
    assert run.records["item"].nunique() == run.texts.nunique() == 4
    assert "aggregate_mismatch" not in notes(run)
    assert run.assumptions == ()


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("braintrust/run.json", "correctness"),
        ("mlflow/run.csv", "correctness"),
        ("azure/run.json", "safety/violence"),
        ("phoenix/run.csv", "correctness"),
        ("phoenix/run.json", "correctness"),
        ("phoenix/evals.csv", "waffle"),
    ],
)
def test_an_answer_keeps_its_judges_reason(name, metric):
    lines = written(name).observations.query("metric == @metric and output == '3'")
    assert set(lines["reason"]) == {"It says 3."}


@pytest.mark.parametrize("name", ["braintrust/run.json", "mlflow/run.csv", "azure/run.json"])
def test_ids_that_are_new_in_every_run_are_no_items(name):
    assert not written(name).has_ids


def test_langsmith_keeps_every_field_of_a_text_and_names_a_grade_of_words():
    run = written("langsmith/run.csv")
    assert run.records.loc[1, "input"] == "n: 1\nquestion: What is n + n?"
    assert run.records.loc[1, "output"] == "answer: 3\nscore: 0.9"
    assert "'feedback.tone'" in notes(run)["column_left_out"]


def test_a_grade_may_share_its_name_with_one_of_the_tools_columns():
    row = {"inputs.q": "Who?", "error": "Timeout", "feedback.error": 0.5, "example_id": "a"}
    run = read_one({"run.csv": csv([row])})
    assert (scores(run, "feedback.error"), run.records.loc[0, "error"]) == ([0.5], "Timeout")


def test_the_users_choices_come_first():
    columns = {"score": "brevity/value", "item": "trace_id", "expected": None}
    run = written("mlflow/run.csv", columns=columns)
    assert defaults(run) == {"brevity"}
    assert resources(run) == {"execution_duration": "ms"}
    assert run.records["item"].str.startswith("tr-").all()
    assert "expected" not in run.records
    (chosen,) = defaults(run := written("langsmith/run.csv", columns={"score": "outputs.score"}))
    assert mean(run, chosen) == pytest.approx(0.9)


def test_a_grade_that_the_team_added_is_compared_too():
    table = pd.read_csv(TOOLS / "mlflow/run.csv").assign(accuracy=[1, 0, 1, 1])
    run = read_one({"run.csv": table.to_csv(index=False)})
    assert defaults(run) == {"correctness", "brevity", "accuracy"}


def test_braintrust_does_not_charge_the_judges_tokens_or_time_to_the_application():
    spans = document("braintrust/run.json")
    for span in spans:
        span["span_attributes"].pop("purpose", None)  # Older releases do not write it.
        span["metrics"] |= {
            "start": 0,
            "end": 2 if span["span_attributes"]["type"] == "task" else 9,
        }
    for name, content in (("run.json", spans), ("run.csv", csv(spans))):
        run = read_one({name: content})
        assert sorted(scores(run, "tokens")) == [10, 11, 12, 13]
        assert scores(run, "latency") == [2] * 4
        assert mean(run, "correctness") == pytest.approx(2 / 3)


def test_braintrust_knows_a_scorers_span_by_its_purpose():
    spans = document("braintrust/run.json")
    for span in spans:
        if span["span_attributes"]["type"] == "score":
            span["span_attributes"] |= {"type": "classifier", "purpose": "scorer"}
    assert sorted(scores(read_one({"run.json": spans}), "tokens")) == [10, 11, 12, 13]


def retrieval_row(question, chunks):
    """A row of `result_df` under RetrievalRelevance, whose trace an earlier run graded too."""

    def feedback(name, value, run="b2", minute=5):
        return {
            "assessment_name": name,
            "create_time": f"2026-05-01T10:0{minute}:00Z",
            "feedback": {"value": value},
            "rationale": f"It is {value}.",
            "metadata": {"mlflow.assessment.sourceRunId": run},
            "valid": True,
        }

    precision = chunks.count("yes") / len(chunks)
    assessments = [feedback("retrieval_relevance", "no", run="a1", minute=0)]
    assessments += [feedback("retrieval_relevance/precision", precision)]
    assessments += [feedback("retrieval_relevance", chunk) for chunk in chunks]
    assessments += [feedback("retrieval_groundedness", span) for span in ("no", "yes")]
    return {
        "trace_id": f"tr-{question}",
        "retrieval_relevance/precision/value": precision,
        "retrieval_relevance/value": chunks[-1],
        "retrieval_groundedness/value": "yes",
        "request": question,
        "assessments": assessments,
    }


def test_mlflows_feedback_on_several_chunks_is_their_mean_and_not_the_last():
    rows = [retrieval_row("Who?", ["yes", "yes", "yes", "no"]), retrieval_row("Why?", ["yes"])]
    table = pd.DataFrame(rows)
    for files in ({"run.csv": table.to_csv(index=False)}, {"run.jsonl": rows}):
        run = read_one(files)
        assert defaults(run) == {"retrieval_relevance", "retrieval_groundedness"}
        assert scores(run, "retrieval_relevance") == [0.75, 1]
        assert scores(run, "retrieval_groundedness") == [0.5, 0.5]
    trimmed = read_one({"run.csv": table.drop(columns="assessments").to_csv(index=False)})
    assert scores(trimmed, "retrieval_relevance") == [0.75, 1]


def test_langfuse_averages_each_list_of_scores():
    traces = [
        trace("Who?", accuracy=[1, 0.5], tone=["curt"], unused=None),
        trace("Why?", accuracy=None, tone=["kind", "long"], unused=None),
    ]
    as_text = [
        {k: json.dumps(v) if isinstance(v, list) else v for k, v in t.items()} for t in traces
    ]
    for name, content in (("traces.json", traces), ("traces.csv", csv(as_text))):
        run = read_one({name: content})
        assert (run.format, list(run.metrics), run.has_ids) == ("langfuse", ["accuracy"], False)
        assert scores(run, "accuracy") == [0.75, None]


def test_langfuse_observations_are_the_steps_that_get_scores():
    step = {"id": "a", "traceName": "qa", "parentObservationId": "", "latencyMs": 20}
    run = read_one(
        {
            "events.json": [
                step | {"name": "answer", "input": "Who?", "accuracy": [1]},
                step | {"name": "search", "input": "who", "accuracy": None},
                step | {"name": "answer", "input": "Why?", "accuracy": None},
            ]
        }
    )
    assert (scores(run, "accuracy"), resources(run)) == ([1, None], {"latencyMs": "ms"})


def test_langfuse_scores_are_not_pooled_and_a_category_is_no_zero():
    def score(name, kind, value, word=None):
        fields = {"id": name, "traceId": "t", "name": name, "dataType": kind}
        return fields | {"value": value, "stringValue": word}

    rows = [score("f1", "NUMERIC", 0.5), score("valid", "BOOLEAN", 1, "True")]
    run = read_one({"scores.json": [*rows, score("tone", "CATEGORICAL", 0, "curt")]})
    assert {name: mean(run, name) for name in run.metrics} == {"f1": 0.5, "valid": 1}


def test_mlflows_older_table():
    columns = ["inputs", "outputs", "token_count", "toxicity/v1/score", "ari_grade_level/v1/score"]
    columns += ["answer_similarity/v1/score", "answer_similarity/v1/justification"]
    data = [["Who?", "Ann", 3, 0.01, 7.5, 4, "Close."]]
    run = read_one({"eval_results_table.json": {"columns": columns, "data": data}})
    assert (run.format, defaults(run)) == ("mlflow", {"toxicity", "answer_similarity"})
    assert not run.metrics["toxicity"].higher_is_better


def test_directions_and_scales_that_a_tool_states():
    fields = {"s.sexual_score": 1, "s.xpia_label": False, "g.groundedness_pro_label": True}
    fields |= {"c.coherence": 4, "c.gpt_coherence": 4, "c.coherence_result": "pass"}
    fields |= {"mine.hallucination_result": "pass", "t.tool_call_accuracy": "not applicable"}
    row = {"inputs.query": "Who?", "line_number": 0}
    row |= {f"outputs.{name}": value for name, value in fields.items()}
    other = row | {"inputs.query": "Why?", "outputs.t.tool_call_accuracy": 5}
    run = read_one({"run.json": {"rows": [row, other], "metrics": {}}})
    assert {name: (m.higher_is_better, m.bounds) for name, m in run.metrics.items()} == {
        "s/sexual": (False, (0, 7)),
        "s/xpia": (False, (0, 1)),
        "g/groundedness_pro": (True, (0, 1)),
        "c/coherence": (True, (1, 5)),
        "mine/hallucination": (True, None),
        "t/tool_call_accuracy": (True, None),
    }
    assert run.metrics["s/sexual"].kind == "graded"
    assert scores(run, "t/tool_call_accuracy") == [None, 5]
    assert not written("phoenix/evals.csv").metrics["waffle"].higher_is_better
    noise = "noise_sensitivity(mode=relevant)"
    ragas = read_one({"run.csv": f"user_input,faithfulness,{noise}\nWho?,1,0.5\n"})
    assert not ragas.metrics[noise].higher_is_better


def test_azures_means_are_checked():
    cut = document("azure/run.json")
    del cut["rows"][1]
    assert "f1 (0.75 stated, 1 found)" in notes(read_one({"r.json": cut}))["aggregate_mismatch"]


@pytest.mark.parametrize(
    "row",
    [
        {"user_input": "Who?", "response": "Ann", "score": 1},
        {"inputs.question": "Who?", "outputs.judge.confidence_score": 0.2, "score": 1},
        {"example_id": "a", "trace_id": "t", "latency_ms": 20, "score": 1},
        {"trace_id": "t", "request": "Who?", "score": 1},
    ],
)
def test_a_teams_own_table_is_no_tools(row):
    assert read_one({"run.csv": csv([row])}).format == "table"


EXAMPLES = {
    name: {"run.json": document(f"{name}/run.json")} for name in ("azure", "braintrust", "phoenix")
} | {"langfuse": {"run.json": [trace("Who?", accuracy=[1]), trace("Why?", accuracy=[0])]}}


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=12)
@given(data=st.data())
def test_any_field_may_be_damaged(name, data):
    path = data.draw(st.sampled_from(list(paths(EXAMPLES[name]))))
    check(damaged(EXAMPLES[name], path, data.draw(st.sampled_from(JUNK))))


def test_a_damaged_score_is_located():
    spans = document("braintrust/run.json")
    spans[2]["scores"] = {"correctness": "high"}
    with pytest.raises(InputError, match=r"record 3: in 'scores\.correctness', 'high'"):
        read_one({"run.json": spans})
