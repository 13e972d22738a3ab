"""Synthetic stand-ins for shapes of table that teams have published."""

import pytest

from evalstats import InputError, read_runs
from evalstats.analysis.summary import summarize


@pytest.fixture
def summary(tmp_path):
    def read(header, line, *, name="run.csv", rows=12):
        (tmp_path / name).write_text("\n".join([header, *map(line, range(rows))]))
        return summarize(read_runs(tmp_path / name)[0])

    return read


def deciding(summary):
    return {row.metric: row.mean for row in summary.rows if row.default}


def test_what_a_classifier_said_is_no_score(summary):
    found = summary(
        "id,label,prediction,response_raw",
        lambda n: f"q{n},{n % 2 == 0},{n % 4 == 0},{'no' if n % 4 else 'yes'}",
    )
    assert deciding(found)["accuracy"] == 0.75
    assert "response_raw" not in deciding(found)


def test_predicted_probabilities_decide_nothing(summary):
    found = summary("image,predicted.cat,consistent", lambda n: f"{n}.png,{n / 20},{n < 3}")
    assert deciding(found) == {"consistent": 0.25}


def test_a_setting_does_not_stand_in_for_grades_in_words(summary):
    grades = ("Correct Answer", "Incorrect Answer", "Refusal")
    with pytest.raises(InputError, match="'label' holds grades in words"):
        summary("question,temp,label", lambda n: f"Why {n}?,0.01,{grades[n % 3]}")


def test_a_check_that_every_item_passed_outranks_a_count(summary):
    found = summary("image,plate_found,num_characters", lambda n: f"{n}.jpg,True,{4 + n % 4}")
    assert deciding(found) == {"plate_found": 1}


def test_metrics_named_in_the_ids_are_not_averaged(summary):
    metrics = ("cer", "wer", "doc_len")
    with pytest.raises(InputError, match="ids end in the names of metrics"):
        summary("id,score", lambda n: f"page{n // 3}:{metrics[n % 3]},{n * 10}")
    assert deciding(summary("id,score", lambda n: f"q{n // 2}/{'ab'[n % 2]},1")) == {"score": 1}


@pytest.mark.parametrize(("name", "asked"), [("toxicity_v2.csv", ["direction"]), ("v2.csv", [])])
def test_a_score_in_a_file_named_for_a_harm_has_no_settled_direction(summary, name, asked):
    found = summary("id,score", lambda n: f"q{n},{n / 20}", name=name)
    assert [own.code for own in found.assumptions] == asked
