import json

import pandas as pd
import pytest

from evalstats import InputError, Run
from evalstats.agreement.from_runs import ratings_from_repeats, ratings_from_scorers, with_runs
from evalstats.agreement.reliability import measure_agreement
from evalstats.model.ratings import RaterChoices, Ratings
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings


def read(*texts, **options):
    files = [
        Source.from_bytes(f"{name}.csv", t.encode()) for name, t in zip("ab", texts, strict=False)
    ]
    return read_ratings(*files, **options)


def lines(*records):
    return "\n".join(map(json.dumps, records))


def labels(ratings):
    return {name: list(ratings.cells[name]) for name in ratings.raters}


@pytest.mark.parametrize(
    "texts",
    [
        ["item,a,b\n1,x,x\n2,y,x\n3,y,y"],
        ["a,b\nx,x\ny,x\ny,y"],
        ["id;latency_ms;topic;a;b\n1;5;tax;x;x\n2;6;law;y;x\n3;7;tax;y;y"],
        ["item,rater,label\n1,b,x\n1,a,x\n2,a,y\n2,b,x\n3,a,y\n3,b,y"],
        ["question,judge,verdict\nP,a,x\nQ,a,y\nR,a,y\nP,b,x\nQ,b,x\nR,b,y"],
        ["item,model,label\n1,a,x\n2,a,y\n3,a,y\n1,b,x\n2,b,x\n3,b,y"],
        [
            "item,label,topic\n1,x,tax\n2,y,law\n3,y,tax",
            "id,label,topic\n3,y,tax\n2,x,law\n1,x,tax",
        ],
        ["task,item,a\nt,1,x\nt,2,y\nt,3,y", "item,b\n3,y\n1,x\n2,x"],
        ["item,rater,label\n1,a,x\n2,a,y\n3,a,y", "item,rater,label\n1,b,x\n2,b,x\n3,b,y"],
    ],
)
def test_every_layout_gives_the_same_ratings(texts):
    assert labels(read(*texts)) == {"a": ["x", "y", "y"], "b": ["x", "x", "y"]}


def test_columns_called_judge_and_label_can_be_two_raters():
    assert read("item,judge,label\n1,x,x\n2,y,x\n3,y,y").raters == ("judge", "label")


def test_two_files_that_agree_perfectly_are_still_two_raters():
    assert read(*["item,label\n1,x\n2,y"] * 2).raters == ("a", "b")


def test_people_are_guessed_from_names():
    assert read("item,llm_rater,human\n1,x,x\n2,y,y").people == ("human",)
    assert read("item,annotator,label\n1,7,x\n1,gpt-4,x").people == ("annotator 7",)


def test_decimal_commas_are_numbers():
    ratings = read("item;judge;human\n1;3,5;3\n2;4;4,5")
    assert labels(ratings) == {"judge": ["3.5", "4"], "human": ["3", "4.5"]}


def test_objects_in_wide_and_long_files_are_scored_by_field():
    said = [
        ({"topic": t, "urgent": u}, {"topic": t, "urgent": not u}) for t in "xy" for u in (0, 1)
    ]
    wide = lines(*({"id": n, "judge": a, "human": b} for n, (a, b) in enumerate(said)))
    long = lines(
        *({"id": n, "rater": r, "label": s[r == "b"]} for n, s in enumerate(said) for r in "ab")
    )
    for text in (wide, long):
        agreement = measure_agreement(read(text))
        assert {field.name: field.raw.value for field in agreement.fields} == {
            "topic": 1,
            "urgent": 0,
        }
        assert (agreement.items, agreement.raw.value) == (4, 0.5)


def test_lists_are_sets_of_labels():
    agreement = measure_agreement(
        read(lines({"a": ["x", "y"], "b": ["Y", "x"]}, {"a": ["x"], "b": ["x", "z"]}))
    )
    assert (agreement.main, agreement.coefficients["jaccard"].value) == ("masi", 0.75)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["item,a,b\n1,x,x\n1,y,y"], "a.csv, row 3: item '1' is on an earlier row"),
        (["item,a,b\n1,x,x\n,y,y"], "a.csv, row 3: the item id is blank"),
        (["item,rater,label\n1,a,x\n1,b,x\n1,a,y"], "row 4: 'a' rates item '1' both 'x' and 'y'"),
        (["item,label\n1,x", "label,note\nx,ok"], "b.csv: it has no item ids"),
        (["item,run,a\n1,u,x\n1,v,y", "item,b\n1,x"], "b.csv: it has no 'run' column"),
        (["task,item,a\ns,1,x\nt,1,y", "item,b\n1,x"], "several tasks have an item '1'"),
        (["item,label\n1,x\n2,y"], "a.csv: agreement needs two raters"),
        (["item,judge\n1,x\n2,y", "item,human\n3,x\n4,y"], "no item has two ratings"),
    ],
)
def test_what_is_ambiguous_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        measure_agreement(read(*texts))


def test_ratings_survive_json():
    ratings = read("item,judge\n1,x\n2,y", "item,human\n1,x\n3,y")
    assert [note.code for note in ratings.notes] == ["unmatched_items"] * 2
    assert Ratings.from_dict(json.loads(json.dumps(ratings.to_dict()))) == ratings
    for damage in ({"keys": [["t", "1"]]}, {"keys": []}, {"raters": ["nobody"]}):
        with pytest.raises(ValueError, match=r"^ratings\."):
            Ratings.from_dict(ratings.to_dict() | damage)


def test_repeats_and_scorers_of_a_run_are_raters():
    frame = pd.DataFrame(
        {
            "item": list("ppqqppqq"),
            "repeat": [10, 2] * 4,
            "metric": list("aaaabbbb"),
            "score": [1, 0, 1, None, 1, 1, 0, 0],
        }
    )
    runs = [Run.from_frame(frame)]
    repeats = {"repeat 1": ["0", ""], "repeat 2": ["1", "1"]}
    assert labels(ratings_from_repeats(runs, "a")) == repeats
    scorers = {"a": ["1", "0", "1", ""], "b": ["1", "1", "0", "0"]}
    assert labels(ratings_from_scorers(runs, ["a", "b"])) == scorers


def test_runs_lend_their_texts_and_tasks():
    frame = pd.DataFrame({"task": "t", "item": [1], "input": "Why?", "score": 1})
    runs = [Run.from_frame(frame.assign(output=f"From {name}"), name) for name in "uv"]
    line = with_runs(read("item,run,a,b\n1,v,x,x"), runs).line(0)
    assert (line["task"], line["input"], line["output"]) == ("t", "Why?", "From v")


def test_a_number_too_long_for_a_float_is_a_word():
    long = "1" + "0" * 400
    assert measure_agreement(read(f"item,judge,human\n1,{long},x\n2,x,y\n3,y,y")).labels == (
        long,
        "x",
        "y",
    )


@pytest.mark.parametrize(
    "cell",
    ["[" * 600 + "]" * 600, "9" * 100 + "e99", f"[{'9' * 400}]"],
    ids=["deep", "big", "long"],
)
def test_a_rating_too_deep_or_large_to_compute_with_is_a_label_like_any_other(cell):
    ratings = read(f"item,judge,human\n1,{cell},1.5\n2,2.5,2.5\n3,1.5,1.5\n4,3.5,3.5")
    assert measure_agreement(ratings, RaterChoices(level="nominal")).raw.value == 0.75
    # Beside a scale a word is no rating, and a list is still a label.
    assert measure_agreement(ratings).raw.value == (0.75 if cell.startswith("[9") else 1)
