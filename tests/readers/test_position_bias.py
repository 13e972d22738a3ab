from pathlib import Path

import pytest

from tests.readers.reading import jsonl, read

ONE_ORDER = Path(__file__).parents[1] / "data" / "judgements" / "one_order.csv"


def order_note(text, name="votes.csv", **options):
    first, second = (
        [note for note in run.notes if note.code in ("one_order", "first_answer_wins")]
        for run in read(text, name, **options)
    )
    assert first == second
    assert len(first) <= 1
    return f"{first[0].code}: {first[0].text}" if first else None


def table(header, *rows):
    return "\n".join([f"item,{header}", *(f"q{n},{row}" for n, row in enumerate(rows))])


@pytest.mark.parametrize("runs", [(), ("old", "new"), ("new", "old")])
def test_a_run_that_was_always_first_is_named_whichever_is_the_baseline(runs):
    note = order_note(ONE_ORDER.read_text("utf-8"), runs=runs)
    assert note.startswith("one_order: “new” was shown first, and “old” second, in every")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (table("model_a,model_b,winner", *["x,y,A"] * 19, "y,x,A"), "x"),
        (table("order,winner", "AB,A", "AB,B"), "A"),
        (table("swapped,winner", "yes,first", "yes,second"), "B"),
        (table("new reply,old reply,winner", "a,b,left", "c,d,right"), "candidate"),
        (table("Answer A (new),Answer B (old),winner", "a,b,A", "c,d,B"), "candidate"),
        (table("Answer A (old),Answer B (new),winner", "a,b,new", "c,d,old"), "old"),
        (table("shown_first,winner", "y,x", "y,y"), "y"),
        (table("model_a,model_b,swapped,winner", "x,y,yes,A", "x,y,yes,B"), "y"),
    ],
)
def test_each_way_of_saying_who_was_first(text, first):
    assert order_note(text).startswith(f"one_order: “{first}” was shown first")


@pytest.mark.parametrize(
    "text",
    [
        table("model_a,model_b,winner", "x,y,A", "y,x,A", "x,y,x", "y,x,x", "x,y,tie", "y,x,"),
        table("order,winner", "AB,first", "BA,first", "BA,first", "AB,second"),
        table("model_a,model_b,swapped,winner", "x,y,no,A", "x,y,yes,B", "x,y,yes,B", "x,y,no,B"),
        table("shown_first,winner", "x,x", "y,y", "y,y", "y,x"),
        "item,answer_a,answer_b,winner\nq,x,y,A\nq,y,x,A\nr,v,w,A\nr,w,v,B\n",
    ],
)
def test_with_both_orders_the_first_answers_wins_are_counted(text):
    assert "The first answer won 3 of 4 judgements with a winner (75%)" in order_note(text)


def test_a_vote_for_a_place_follows_the_swaps_beside_fixed_models():
    text = table("model_a,model_b,swapped,winner", "x,y,no,first", "x,y,yes,first")
    assert {run.name: run.scores["score"].tolist() for run in read(text)} == {
        "x": [1, 0],
        "y": [0, 1],
    }


def test_only_the_chosen_pair_of_many_models_counts():
    text = table("model_a,model_b,winner", "x,y,A", "x,y,B", "z,x,A", "x,z,A", "y,z,B")
    assert order_note(text, runs=["y", "x"]).startswith("one_order: “x” was shown first")
    assert "won 2 of 2" in order_note(text, runs=["x", "z"])


@pytest.mark.parametrize(
    "text",
    [
        table("winner", "A", "B"),
        table("winner", "new", "old"),
        table("baseline_response,candidate_response,winner", "a,b,A", "c,d,B"),
        table("model_a,model_b,winner", "x,y,A", "x,y,tie (inconsistent)"),
        table("model_a,model_b,position,winner", "x,y,links,A", "x,y,rechts,B"),
    ],
)
def test_nothing_is_claimed_where_the_file_does_not_say(text):
    assert order_note(text) is None


def test_mt_bench_shows_the_second_model_first_in_its_second_game():
    games = [("model_1", "model_2"), ("model_1", "model_1"), ("tie", "error")]
    pair = {"model_1": "x", "model_2": "y", "turn": 1}
    lines = (
        pair | {"question_id": n, "g1_winner": first, "g2_winner": second}
        for n, (first, second) in enumerate(games)
    )
    assert "won 3 of 4" in order_note(jsonl(*lines), "pair.jsonl")


def test_alpaca_eval_shuffles_its_answers_and_does_not_record_how():
    sides = {"output_1": "a", "generator_1": "x", "output_2": "b", "generator_2": "y"}
    text = jsonl(*(sides | {"instruction": f"Why {n}?", "preference": 2} for n in range(5)))
    assert order_note(text, "annotations.jsonl", runs=["x", "y"]) is None
