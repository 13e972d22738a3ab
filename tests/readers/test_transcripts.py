"""Conversations in each provider's shape, in tables and in harnesses' files."""

import json

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from evalstats import compare, read_runs
from evalstats.readers.transcripts import parse_transcript, read_messages
from tests.readers.harnesses import synthetic
from tests.readers.harnesses.support import DATA, mean, notes, read_one, scores

SHAPES = json.loads((DATA.parent / "tools/messages/shapes.json").read_bytes())
ASKED, REPLY = {"role": "user", "content": "Who?"}, {"role": "assistant", "content": "Ann."}
MALFORMED = [7, None, "words", {"content": "Ann."}, {"role": "assistant", "tool_calls": "search"}]


def table(messages):
    return [{"id": "a", "score": 1, "messages": messages}]


def inspect_log(messages):
    sample = {"id": 1, "epoch": 1, "input": "Who?", "messages": messages}
    sample["scores"] = {"match": {"value": "C"}}
    return {"eval": {"task": "quiz"}, "status": "success", "samples": [sample]}


def deepeval_run(messages):
    case = synthetic.deepeval_case(None, ("Closure", 1, True), turns=messages)
    return {"testCases": [], "conversationalTestCases": [case]}


def gym_rollout(messages):
    return synthetic.rollout("Who?", 1, response={"output": messages[1:]}) | {
        "responses_create_params": {"input": messages[:1]}
    }


def raif_run(messages):
    calls = [synthetic.raif_call("Ann.", messages=messages)]
    return synthetic.raif(synthetic.raif_eval("Greets", "passed", model_completions=calls))


WRITERS = {
    "table": table,
    "tau-bench": lambda talk: [{"task_id": 0, "reward": 1, "info": {}, "traj": talk, "trial": 0}],
    "inspect-json": inspect_log,
    "deepeval": deepeval_run,
    "nemo-gym": gym_rollout,
    "raif": raif_run,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("written", [json.dumps, repr])
def test_every_shape_gives_the_same_turns_and_each_call_its_own_result(shape, written):
    transcript = parse_transcript(written(SHAPES[shape]))
    assert [(turn.speaker, turn.words) for turn in transcript.turns] == [
        ("user", "Is it warmer in Oslo or Rome?"),
        ("assistant", "Let me look."),
        ("assistant", "Rome."),
    ]
    calls = transcript.turns[1].calls
    assert [(call.name, call.call_id, call.result.value) for call in calls] == [
        ("weather", "Oslo", "4"),
        ("weather", "Rome", "19"),
    ]
    assert transcript.faults == []


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tables_turns_and_tool_calls_are_resources(shape):
    rows = [*table(SHAPES[shape]), {"id": "b", "score": 0, "messages": [ASKED, REPLY]}]
    for name, content in (("r.jsonl", rows), ("r.csv", pd.DataFrame(rows).to_csv(index=False))):
        run = read_one({name: content})
        assert (scores(run, "turns"), scores(run, "tool_calls")) == ([2, 1], [2, 0])
        assert [name for name, metric in run.metrics.items() if not metric.resource] == ["score"]


def test_single_replies_and_earlier_turns_of_a_prompt_are_no_resources():
    assert list(read_one({"r.json": table([ASKED, REPLY])}).metrics) == ["score"]
    (row,) = table([ASKED, REPLY, ASKED, REPLY, ASKED])
    assert list(read_one({"r.json": [row | {"output": "Bo."}]}).metrics) == ["score"]


def test_without_ids_the_users_first_words_pair_items_if_they_differ():
    def run(questions):
        talks = [[{"role": "user", "content": question}, REPLY] for question in questions]
        return read_one({"r.json": [{"messages": talk, "score": 1} for talk in talks]})

    assert compare(run("abcdef"), run("fedcba")).rows[0].design == "paired"
    assert compare(run("aaaaab"), run("baaaaa")).rows[0].design == "unpaired"


def test_ragas_names_its_speakers_in_the_type():
    call = {"name": "weather", "args": {"city": "Oslo"}}
    messages = [{"content": "Is it warm?", "type": "human"}]
    messages += [
        {"content": "", "type": "ai", "tool_calls": [call]},
        {"content": "4", "type": "tool"},
    ]
    run = read_one({"r.json": table(messages)})
    (read,) = parse_transcript(run.records.loc[0, "transcript"]).turns[1].calls
    assert (read.name, read.value, read.result.value) == ("weather", {"city": "Oslo"}, "4")


def test_a_column_of_plain_speech_is_no_conversation():
    assert "transcript" not in {
        role for _, role in read_one({"r.csv": "id,transcript,score\na,Hello,1\n"}).reading.columns
    }


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("junk", MALFORMED, ids=str)
def test_a_malformed_turn_is_located_and_the_rest_is_kept(format, junk):
    run = read_one({"r.json": WRITERS[format]([ASKED, REPLY, junk, ASKED])})
    assert run.format == format
    assert run.scores["score"][0] == 1
    note = notes(run)["malformed_turn"]
    assert note.startswith("r.json: 1 conversation is malformed. In item ")
    assert "message 3 " in note
    transcript = parse_transcript(run.records.loc[0, "transcript"])
    assert list(transcript.said("user")) == ["Who?", "Who?"]


def test_the_note_names_the_task_and_the_repeat():
    rows = [
        {"task": task, "id": "a", "trial": trial, "score": 1, "messages": json.dumps([ASKED])}
        for task in ("law", "art")
        for trial in (1, 2)
    ]
    rows[3]["messages"] = rows[3]["messages"][:-4]
    assert (
        "In item a of art, repeat 2, it is cut"
        in notes(read_one({"r.json": rows}))["malformed_turn"]
    )


FIELDS = "role content type tool_calls function name id text error arguments output summary"
WORDS = "user assistant tool system tool_use tool_result function_call reasoning"
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "", *WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)


@given(st.lists(VALUES, max_size=4))
def test_whatever_follows_the_first_words_are_kept(messages):
    assert next(read_messages([ASKED, *messages]).said("user")) == "Who?"


def test_tau_benchs_counts_equal_a_plain_count_of_its_messages(real):
    (run,) = read_runs(path := real / "tau-bench" / "gpt-4o-airline.json")
    roles = [
        message["role"] for trial in json.loads(path.read_bytes()) for message in trial["traj"]
    ]
    assert mean(run, "turns") == pytest.approx(roles.count("assistant") / 200)
    assert mean(run, "tool_calls") == pytest.approx(roles.count("tool") / 200)
    assert "malformed_turn" not in notes(run)
