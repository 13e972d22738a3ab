import gzip
import json

import pyarrow as pa
import pytest

from evalstats.contamination import EvalItem
from evalstats.contamination.eval_items import eval_fields, eval_items
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from tests.contamination.support import json_lines

FEW_SHOT = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": "An example"},
    {"role": "assistant", "content": "Its answer"},
    {"role": "user", "content": [{"type": "text", "text": "Why?"}]},
]


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Be brief. Why?", "question": "Why?"},
        {"input": "Why?", "question": "Not this"},
        {"input": " ", "Text": "Why?"},
        {"question": "Why?", "metadata": {"input": "Not this"}},
        {"doc": {"question": "Why?"}},
        {"messages": FEW_SHOT},
        {"input": [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": "Because"}]},
    ],
)
def test_the_question_is_read_without_what_surrounds_it(record):
    file = Source.from_bytes("evals/quiz-v1.3.jsonl.gz", json_lines([record]))
    assert eval_items(file) == [EvalItem("quiz-v1.3", "1", "Why?")]


def test_a_table_gives_its_own_tasks_and_ids_and_each_item_once():
    table = (
        b"model,Benchmark,Question ID,question\na,maths,007,Why?\nb,maths,007,Why?\na,art,7,How?"
    )
    assert eval_items(Source.from_bytes("runs.csv", table)) == [
        EvalItem("maths", "007", "Why?"),
        EvalItem("art", "7", "How?"),
    ]


@pytest.mark.parametrize(
    "data",
    [b"Why?\n\nHow?\n", json.dumps({"examples": [{"input": "Why?"}, {"input": "How?"}]}).encode()],
)
def test_items_without_ids_are_numbered(data, tmp_path):
    (tmp_path / "quiz").write_bytes(data)
    assert eval_items(Source.from_path(tmp_path / "quiz")) == [
        EvalItem("quiz", "1", "Why?"),
        EvalItem("quiz", "2", "How?"),
    ]


def test_chosen_fields_are_joined():
    file = Source.from_bytes("quiz", json_lines([{"premise": "It rains.", "claim": "It is wet."}]))
    assert eval_items(file, ["premise", "claim", "text"])[0].text == "It rains.\nIt is wet."


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"premise": "a", "claim": "b"}', "Its fields are premise and claim"),
        (b'{"text": "a"}\n{"text": \n', "quiz, line 2: the JSON ends too early"),
        (b"id,text\n1,a\n2,b\n3,c, and d\n", "quiz, row 4: it has 3 cells"),
        (b"\x00\x01\x02\x03", "quiz cannot be read"),
        (b"\n\n", "quiz has no text"),
        (b"", "quiz has no text"),
    ],
)
def test_an_unusable_eval_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        eval_items(Source.from_bytes("quiz", data))


QUESTIONS = ["Why, and when?", "Où est le café?", "How"]


def texts(name, data, fields=()):
    return [item.text for item in eval_items(Source.from_bytes(name, data), fields)]


@pytest.mark.parametrize("name", ["quiz.csv", "quiz.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", ["|", " | ", "\t", ";"])
@pytest.mark.parametrize("header", [("problem_id", "user_input"), ("Case ID", "Query")])
def test_an_eval_is_read_as_any_table_is(name, encoding, separator, header):
    rows = [header, *((f"p{n}", text) for n, text in enumerate(QUESTIONS))]
    source = Source.from_bytes(name, "\n".join(map(separator.join, rows)).encode(encoding))
    assert eval_items(source) == [EvalItem("quiz", f"p{n}", q) for n, q in enumerate(QUESTIONS)]
    assert eval_fields(source) == list(header)


@pytest.mark.parametrize(
    ("name", "data", "fields"),
    [
        ("quiz.txt", "\n".join(QUESTIONS).encode("utf-16"), ()),
        ("quiz.txt", "\n".join(QUESTIONS).encode(), ["question"]),
        ("quiz.csv", "\n".join(["text", *QUESTIONS]).encode(), ()),
        ("quiz.csv", "".join(f'"{q}",4\n' for q in QUESTIONS).encode(), ["column 1"]),
        ("quiz.json", json.dumps(QUESTIONS).encode(), ()),
        ("quiz.json", json.dumps({"question": QUESTIONS}).encode(), ()),
        ("quiz.jsonl", json_lines([{"role": "user", "content": q}] for q in QUESTIONS), ()),
        ("quiz.gz", gzip.compress(json_lines({"input": q} for q in QUESTIONS)), ()),
        ("quiz.zst", pa.compress("\n".join(QUESTIONS).encode(), "zstd", asbytes=True), ()),
        ("quiz", json_lines({"a": {"b": q, "c": "x"}, "b": "y"} for q in QUESTIONS), ["a.b"]),
        ("quiz", json_lines({"turns": [{"say": q, "by": "x"}]} for q in QUESTIONS), ["say"]),
        ("quiz", json_lines({"prompt": q, "tests": [{"a": 1}, {"a": 2}]} for q in QUESTIONS), ()),
    ],
    ids=range(12),
)
def test_questions_are_found_in_every_shape(name, data, fields):
    assert texts(name, data, fields) == QUESTIONS


def test_a_question_that_looks_like_json_stays_whole():
    questions = ["[3, 1, 2]", '{"sort": "these"}', "[Draft] Why?"]
    assert texts("quiz", json_lines({"input": question} for question in questions)) == questions
