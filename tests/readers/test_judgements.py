import pytest
from hypothesis import given, strategies as st

from evalstats.errors import InputError
from tests.readers.reading import codes, read, read_one, values


def outcome(text, **options):
    return {run.name: values(run) for run in read(text, **options)}


@pytest.mark.parametrize(
    "cells",
    [
        ("A", "b", "Tie"),
        ("model_a", "model_b", "tie (bothbad)"),
        ("left", "right", "same"),
        ("1", "2", "0"),
        ("[[A>B]]", "B is better", "A=B"),
    ],
)
def test_a_win_scores_one_and_a_tie_scores_nothing(cells):
    text = "item,winner\n" + "".join(f"q{n},{cell}\n" for n, cell in enumerate([*cells, ""]))
    assert outcome(text) == {"A": [1, 0, 0, None], "B": [0, 1, 0, None]}


def test_both_orders_and_several_judges_make_one_item():
    first, second = read(
        "id,prompt,model_a,model_b,response_a,response_b,winner\n"
        "1,Who?,new,old,N1,O1,A\n"
        "2,Who?,old,new,O1,N1,B\n"
        "3,Why?,old,new,O2,N2,A\n"
        "4,Why?,new,old,N2,O2,A\n"
        "5,How?,old,new,O3,N3,old\n"
        "6,How?,old,new,O3,N3,tie\n"
    )
    assert (first.name, values(first), values(second)) == ("old", [0, 0, 1], [1, 0, 0])
    assert first.records["output"].tolist() == ["O1", "O2", "O3"]
    assert second.records["output"].tolist() == ["N1", "N2", "N3"]
    assert (first.layout, list(first.metrics)) == ("preferences", ["preferred"])
    assert first.shared_lines == second.shared_lines is not None
    assert codes(first) == ["netted_judgements", "first_answer_wins"]


def test_answers_that_changed_places_show_the_order():
    text = "item,answer_a,answer_b,winner\nq,x,y,A\nq,y,x,B\n"
    assert outcome(text) == {"A": [1], "B": [0]}


def test_a_swapped_order_with_letters_needs_a_choice():
    text = "item,order,winner\nq,AB,A\nq,BA,A\n"
    with pytest.raises(InputError, match="'A' could mean"):
        read(text)
    assert outcome(text, columns={"swapped": "order"}) == {"A": [0], "B": [0]}
    assert outcome(text, columns={"swapped": None}) == {"A": [1], "B": [0]}
    assert outcome("item,order,winner\nq,AB,first\nq,BA,second\n") == {"A": [1], "B": [0]}


def test_winners_by_name_put_the_baseline_first():
    runs = outcome("item,winner\na,new\nb,old\nc,tie\nd,New\n")
    assert list(runs.values()) == [[0, 1, 0, 0], [1, 0, 0, 1]]


def test_an_arena_needs_its_pair_named():
    text = "item,model_a,model_b,winner\n1,x,y,A\n2,y,z,A\n3,z,y,A\n"
    with pytest.raises(InputError, match="3 runs: x, y and z"):
        read(text)
    assert outcome(text, runs=["z", "y"]) == {"z": [0, 1], "y": [1, 0]}


@pytest.mark.parametrize("cells", [("A", "maybe"), ("1", "0")])
def test_an_unknown_judgement_is_refused(cells):
    with pytest.raises(InputError, match=r"row \d: the judgement"):
        read("item,winner\na,{}\nb,{}\n".format(*cells))


@pytest.mark.parametrize("column", ["choice\na,1,A\nb,0,B", "preference\na,1,formal\nb,0,casual"])
def test_a_column_that_only_describes_the_item_is_no_judgement(column):
    assert read_one(f"item,correct,{column}\n").layout == "items"


VOTES = st.lists(st.sampled_from([0, 1]), min_size=2, max_size=30).map(lambda v: [0, 1, 1, *v])
SIDES = st.sampled_from(
    [
        ("baseline_response", "candidate_response"),
        ("baseline", "candidate"),
        ("Old answer", "New answer"),
        ("reply_control", "reply_treatment"),
        ("v9 output", "v10 output"),
        ("before", "after"),
        ("answer", "proposed answer"),
        ("prodText", "challengerText"),
    ]
)
PLACES = st.sampled_from([("A", "B"), ("first", "second"), ("1", "2"), ("left", "right")])


def side_by_side(headers, votes, places=("A", "B"), winner="winner"):
    rows = (f"Why {n}?,first {n},second {n},{places[vote]}\n" for n, vote in enumerate(votes))
    return f"question,{','.join(headers)},{winner}\n" + "".join(rows)


def wins_and_answers(runs):
    return [(values(run), run.records["output"][0]) for run in runs]


@given(sides=SIDES, votes=VOTES, places=PLACES)
def test_a_candidate_shown_first_is_taken_as_a_until_the_user_says(sides, votes, places):
    text = side_by_side(sides[::-1], votes, places)
    for_a = [1 - vote for vote in votes]
    runs = read(text)
    assert wins_and_answers(runs) == [(votes, "second 0"), (for_a, "first 0")]
    (guess,) = runs[0].assumptions
    assert (guess.code, guess.status, runs[1].assumptions) == ("sides", "assumed", (guess,))
    for answer, wins in zip(guess.answers, [(votes, for_a), (for_a, votes)], strict=True):
        assert answer.flags[1::2] == tuple(map("=".join, answer.choices["columns"]))
        settled = read(text, **answer.choices)
        assert wins_and_answers(settled) == [(wins[0], "second 0"), (wins[1], "first 0")]
        assert [run.assumptions for run in settled] == [(), ()]


@given(sides=SIDES | st.just(("response_a", "response_b")), votes=VOTES, places=PLACES)
def test_a_baseline_shown_first_raises_no_assumption(sides, votes, places):
    runs = read(side_by_side(sides, votes, places))
    assert wins_and_answers(runs) == [([1 - v for v in votes], "first 0"), (votes, "second 0")]
    assert [run.assumptions for run in runs] == [(), ()]


@pytest.mark.parametrize(
    ("headers", "places"),
    [(("Answer A (new)", "Answer B (old)"), "AB"), (("new_text", "old_text"), ("new", "old"))],
)
def test_headers_or_winners_that_name_the_sides_settle_them(headers, places):
    runs = read(side_by_side(headers, [0, 0, 1], places))
    assert wins_and_answers(runs) == [([0, 0, 1], "second 0"), ([1, 1, 0], "first 0")]
    assert runs[0].assumptions == ()


def test_sides_by_which_blank_answers_win_are_doubted():
    text = "question,new,old,winner\nWho?,,Austen,A\nWhy?,So,,B\nHow?,x,y,A\n"
    assert read(text)[0].assumptions[0].status == "doubted"


@given(
    header=st.sampled_from(["Which is better?", "Pick", "Welche gefällt dir?", "Best reply"]),
    sides=SIDES | st.sampled_from([("Reply A", "Reply B"), ("gpt", "claude")]),
    votes=VOTES,
)
def test_a_column_of_a_and_b_holds_judgements_under_any_header(header, sides, votes):
    first, second = read(side_by_side(sides, votes, winner=header))
    assert (first.layout, values(second)) == ("preferences", votes)


@given(
    header=st.sampled_from(["Pick", "Best option", "answer", "Antwort", "choice"]),
    score=st.sampled_from(["correct", "is_correct", "accuracy", "score"]),
    options=st.sampled_from([("A", "B"), ("option_a", "option_b"), ("hint", "topic")]),
    votes=VOTES,
)
def test_answers_to_a_quiz_beside_a_score_are_no_judgements(header, score, options, votes):
    rows = (f"Why {n}?,x,y,{'AB'[vote]},{n % 2}\n" for n, vote in enumerate(votes))
    run = read_one(f"question,{','.join(options)},{header},{score}\n" + "".join(rows))
    assert (run.layout, values(run, score)) == ("items", [n % 2 for n in range(len(votes))])


@pytest.mark.parametrize("key", ["expected", "Lösung"])
def test_unscored_answers_beside_their_key_are_no_judgements(key):
    with pytest.raises(InputError):
        read(f"question,Antwort,{key}\nWho?,A,A\nWhy?,B,A\nHow?,B,B\n")
