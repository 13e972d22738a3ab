"""Two runs' conversations side by side, as the report and the Examples page draw them."""

import json

import pytest
from bs4 import BeautifulSoup

from evalstats.report.exhibits.examples import example_view
from evalstats.review import Review
from tests.readers.harnesses.support import read_one
from tests.readers.test_transcripts import SHAPES
from tests.report.files import exported
from tests.synthetic import HOSTILE


def said(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def called(name, **arguments):
    call = {"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": f"Result of {name}"},
    ]


def review_of(*tables):
    baseline, candidate = (read_one({"run.json": rows}) for rows in tables)
    return Review(baseline=baseline, candidate=candidate)


def review(before, after, column="messages"):
    return review_of(
        [{"id": "a", "score": 1, column: before}], [{"id": "a", "score": 0, column: after}]
    )


def view(loaded):
    return example_view(loaded, loaded.items.iloc[0])


def card(loaded):
    return BeautifulSoup(exported(loaded, "html"), "html.parser").article


@pytest.mark.parametrize("shape", ["responses", "anthropic"])
def test_one_conversation_in_two_shapes_does_not_part(shape):
    both = view(review(SHAPES["chat"], SHAPES[shape])).conversations
    assert (both.parting, both.first_calls) == ("Every turn is the same in both runs.", "")


@pytest.mark.parametrize("column", ["messages", "output", "input"])
@pytest.mark.parametrize(
    ("after", "parting"),
    [
        (said("a", "b", "c", "x"), "They part at turn 4."),
        (said("a", "b", "x", "d"), "They part at turn 3, in what the user says."),
        (said("a", "b"), "They part at turn 3: the candidate has stopped."),
        ([{"role": "system", "content": "Be brief."}, *said("a", "x")], "They part at turn 2."),
    ],
)
def test_the_first_turn_that_differs_is_marked(after, parting, column):
    assert card(review(said(*"abcd"), after, column)).select_one(".es-parting b").text == parting


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        (called("refund"), "calls “refund” in turn 3."),
        (called("cancel", order=8), "calls “cancel” in turn 3, with other arguments."),
        ([], "has no call to match."),
    ],
)
def test_the_first_different_call_is_named_though_the_users_words_differ(last, ending):
    before = [*said("Cancel it"), *called("find", a=1, b=2), *called("cancel", order=7)]
    after = [*said("Call it off"), *called("find", b=2, a=1), *last]
    page = card(review(before, after))
    assert page.select_one(".es-parting").text.endswith(
        f"the baseline calls “cancel” in turn 3, and the candidate {ending}"
    )
    folds = page.select_one(".es-parting + .es-talk section").select(".es-call")
    assert [(fold.code.text, fold.has_attr("open")) for fold in folds] == [
        ("find", False),
        ("cancel", True),
    ]
    assert "Result of find" in folds[0].text


def test_a_report_folds_a_long_conversation_and_says_what_it_leaves_out():
    long = said(*map(str, range(50)))
    side = card(review(long, said("x"))).select_one(".es-parting + .es-talk section")
    assert len(side.find_all(class_="es-turn", recursive=False)) == 3
    assert side.summary.text == "The rest, up to turn 40"
    assert "The last 10 turns are not shown." in side.text


def test_the_repeat_that_broke_is_the_one_shown():
    rows = [
        {"id": "a", "trial": n, "score": 1, "messages": said("Who?", f"Try {n}")} for n in (1, 2)
    ]
    repeated = review_of(rows, [rows[0], rows[1] | {"score": 0}])
    assert view(repeated).repeats == ["Repeat 1: Pass → Pass", "Repeat 2: Pass → Fail"]
    assert ("Try 1" in card(repeated).text, "Try 2" in card(repeated).text) == (False, True)


def test_every_part_of_a_conversation_stays_text():
    hostile = [*said(HOSTILE), *called(HOSTILE, **{HOSTILE: HOSTILE}), {"role": HOSTILE}, HOSTILE]
    plain = [*said("a"), *called("a", a="a"), {"role": "a"}, "a"]
    pages = [card(review(messages, said("b"))) for messages in (hostile, plain)]
    assert [tag.name for tag in pages[0].find_all()] == [tag.name for tag in pages[1].find_all()]
    assert "Message 5 is not an object with a role" in pages[0].text
