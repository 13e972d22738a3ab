"""Tables of true and predicted labels."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from sklearn import metrics

from evalstats import InputError, Run, Settings, compare, read_runs
from evalstats.analysis.examples import item_table
from evalstats.model.run import NO_SCORES
from tests.analysis.support import codes
from tests.synthetic import classifiers, written


def labelled(true, predicted, **columns):
    lines = {"item": range(len(true)), "expected": true, "output": predicted, **columns}
    return Run.build("run", pd.DataFrame(lines), NO_SCORES)


def rows(comparison):
    return {row.metric: row for row in comparison.rows}


def read(folder, frames, **settings):
    runs = [read_runs(path)[0] for path in written(folder, frames)]
    return compare(*runs, Settings(**settings))


@given(st.lists(st.tuples(*map(st.sampled_from, ("abc", "abcd", "ab"))), min_size=2, max_size=30))
def test_macro_f1_is_scikit_learns_over_the_true_classes(lines):
    true, before, after = map(list, zip(*lines, strict=True))
    settings = Settings(compute=["macro_f1"], resamples=100)
    (row,) = compare(labelled(true, before), labelled(true, after), settings).rows
    wanted = [
        metrics.f1_score(true, given, labels=sorted({*true}), average="macro")
        for given in (before, after)
    ]
    assert [row.baseline.mean, row.candidate.mean] == pytest.approx(wanted, abs=1e-12)
    assert row.difference == pytest.approx(wanted[1] - wanted[0], abs=1e-12)


@pytest.mark.parametrize("write", [json.dumps, str, ", ".join, "|".join])
def test_lists_of_labels_are_sets(write):
    rng, tags = np.random.default_rng(0), np.array(["api", "bug", "docs", "ui"])
    true = rng.random((80, 4)) < 0.4
    before, after = (true ^ (rng.random((80, 4)) < slips) for slips in (0.2, 0.05))
    for marks in (true, before, after):
        marks[~marks.any(axis=1), 0] = True

    def cells(marks):
        return [write(rng.permutation(tags[row]).tolist()) for row in marks]

    runs = [labelled(cells(true), cells(marks)) for marks in (before, after)]
    result = compare(*runs, Settings(compute=["accuracy", "macro_f1", "recall"], resamples=100))
    assert [*rows(result)] == ["accuracy", "macro_f1", *(f"recall: {tag}" for tag in tags)]
    for side, marks in (("baseline", before), ("candidate", after)):
        assert [getattr(row, side).mean for row in result.rows] == pytest.approx(
            [
                metrics.accuracy_score(true, marks),
                metrics.f1_score(true, marks, average="macro"),
                *metrics.recall_score(true, marks, average=None),
            ]
        )
    assert "reference_mismatch" not in [note.code for note in result.notes]
    assert result.confusion is None


@pytest.mark.parametrize(
    "answers",
    [
        [[0, 1, 1], [1, 0, 0]],
        [[1, 4, 7], [2, 4, 9]],
        [["O", "O", "PER"], ["LOC", "O"]],
        [["first", "second", "third"], ["second", "first", "third"]],
    ],
)
def test_order_counts_in_lists_that_are_no_labels(answers):
    true, backwards = ([json.dumps(cell[::step]) for cell in answers * 10] for step in (1, -1))
    runs = labelled(true, true), labelled(true, backwards)
    (row,) = compare(*runs, Settings(compute=["accuracy"])).rows
    assert (row.baseline.mean, row.candidate.mean) == (1, 0)


def test_labels_alone_are_decided_on_accuracy_macro_f1_and_each_recall(tmp_path):
    result = read(tmp_path, classifiers())
    by_metric = rows(result)
    assert list(by_metric) == ["accuracy", "macro_f1", "recall: fraud", "recall: honest"]
    fraud = by_metric["recall: fraud"]
    assert (fraud.baseline.mean, fraud.candidate.mean, fraud.verdict) == (0.86, 0.26, "worse")
    assert (by_metric["accuracy"].verdict, result.verdict, result.collapses) == (
        "better",
        "mixed",
        (),
    )
    assert by_metric["macro_f1"].sign_p == by_metric["accuracy"].sign_p
    assert "worse on Recall of “fraud”" in result.headline


def test_precision_and_the_matrix_are_scikit_learns_and_a_cell_knows_its_items(tmp_path):
    frames = classifiers()
    result = read(tmp_path, frames)
    for side, frame in zip(("baseline", "candidate"), frames, strict=True):
        pair, confusion = (frame["label"], frame["predicted"]), result.to_dict()["confusion"]
        assert [cell[side] for cell in confusion["cells"]] == [
            *metrics.confusion_matrix(*pair).ravel()
        ]
        precision = [rates["precision"][side] for rates in confusion["classes"]]
        assert precision == pytest.approx(metrics.precision_score(*pair, average=None))
    items = item_table(result).drop_duplicates("number")
    cell = next(
        cell
        for cell in result.confusion.cells
        if (cell.true, cell.predicted) == ("fraud", "honest")
    )
    missed = items["item"][items["number"].isin(result.confusion.items_in(cell))]
    assert sorted(missed) == [f"q{number}" for number in range(926, 1000)]


@pytest.mark.parametrize(
    "headers",
    [("label", "predicted"), ("y_true", "y_pred"), ("expected", "actual"), ("Actual", "Pred")],
)
def test_numbered_classes_and_confidence_are_no_scores(tmp_path, headers):
    frames = [
        frame.replace({"honest": 0, "fraud": 1})
        .set_axis(["id", *headers], axis="columns")
        .assign(confidence=np.linspace(0.5, 1, len(frame)))
        for frame in classifiers()
    ]
    assert list(rows(read(tmp_path, frames))) == ["accuracy", "macro_f1", "recall: 0", "recall: 1"]


def test_a_label_that_grades_free_answers_stays_a_score(tmp_path):
    frame = pd.DataFrame({"id": [*"abcd"], "output": [*"wxyz"], "label": ["pass", "fail"] * 2})
    assert list(rows(read(tmp_path, [frame, frame]))) == ["label"]


def test_a_slice_has_its_own_macro_f1(tmp_path):
    frames = [frame.assign(region=np.resize([*"xyz"], len(frame))) for frame in classifiers()]
    result = read(tmp_path, frames, metrics=["macro_f1"], by="region")
    wanted = [
        metrics.f1_score(group["label"], group["predicted"], average="macro")
        for _, group in frames[1].groupby("region")
    ]
    assert [row.candidate.mean for row in result.rows] == pytest.approx(wanted)


def test_copies_of_items_in_one_cluster_add_no_evidence(tmp_path):
    frames = [frame[::10] for frame in classifiers()]
    copied = [
        pd.concat([frame.assign(cluster=frame["id"], id=frame["id"] + copy) for copy in "abc"])
        for frame in frames
    ]
    (once,), (thrice,) = (
        read(tmp_path, tables, metrics=["macro_f1"]).rows for tables in (frames, copied)
    )
    assert (thrice.interval.low, thrice.interval.high, thrice.pvalue) == pytest.approx(
        (once.interval.low, once.interval.high, once.pvalue), rel=1e-3
    )


def test_a_gain_that_rests_on_blank_predictions_is_withheld(tmp_path):
    before, _ = classifiers()
    after = before.assign(predicted=before["label"].mask(np.arange(len(before)) % 2 == 0))
    (row,) = read(tmp_path, [before, after], metrics=["macro_f1"]).rows
    assert (row.candidate.unscored, row.verdict, row.withheld) == (500, "unclear", "better")


def test_one_class_gets_a_note_and_keeps_its_rows(tmp_path):
    result = read(tmp_path, [frame[:900] for frame in classifiers()])
    assert "one_class" in codes(result)
    assert rows(result)["accuracy"].candidate.mean == pytest.approx(890 / 900)


def scored(frames):
    return [frame.assign(correct=frame["label"] == frame["predicted"]) for frame in frames]


def test_a_collapse_beside_a_score_fails_the_gate(command, tmp_path):
    paths = written(tmp_path, scored(classifiers()))
    plain = command("compare", *paths, "--gate")
    assert plain.status == 1
    assert "Recall of “fraud” fell from 86.0% to 26.0%" in plain.out
    assert "supports shipping" not in plain.out
    assert command("compare", *paths, "--strict").status == 1


def test_the_letters_of_a_multiple_choice_do_not_collapse(tmp_path):
    frames = [frame.replace({"honest": "A", "fraud": "B"}) for frame in scored(classifiers())]
    assert read(tmp_path, frames).collapses == ()


def test_a_saved_review_of_labels_gives_the_same_answer(command, tmp_path):
    paths, saved = written(tmp_path, classifiers()), tmp_path / "review.evalstats"
    assert command("compare", *paths, "--save", saved, "--json").json == (
        command("compare", saved, "--json").json
    )


def test_tasks_that_share_labels_keep_their_own_matrices(tmp_path):
    before, after = classifiers()
    frames = [
        pd.concat([before.assign(task="a"), frame.assign(task="b")]) for frame in (before, after)
    ]
    frauds = [rates for rates in read(tmp_path, frames).confusion.classes if rates.name == "fraud"]
    assert [(rates.task, rates.recall) for rates in frauds] == [
        ("a", (0.86, 0.86)),
        ("b", (0.86, 0.26)),
    ]


def test_a_feature_of_the_items_is_no_score_but_a_grade_is(tmp_path):
    frames = [
        frame.assign(amount=frame.index % 97 + 0.5, vip=frame.index % 2) for frame in classifiers()
    ]
    assert {"amount", "vip"}.isdisjoint(rows(result := read(tmp_path, frames)))
    assert result.verdict == "mixed"
    graded = [
        frame.assign(tone=np.resize([1, 3, 4 + n], len(frame)))
        for n, frame in enumerate(classifiers())
    ]
    assert list(rows(read(tmp_path, graded))) == ["tone"]


def test_without_ids_the_texts_pair_the_items(tmp_path):
    before, after = (frame.rename(columns={"id": "text"}) for frame in classifiers())
    assert rows(read(tmp_path, [before, after[::-1]]))["recall: fraud"].worsened == 60


@pytest.mark.parametrize(
    ("headers", "labels"),
    [(("old", "new"), {}), (("pred_old", "pred_new"), {"honest": 0, "fraud": 1})],
)
def test_one_table_with_a_column_of_predictions_for_each_run(command, tmp_path, headers, labels):
    before, after = (frame.replace(labels) for frame in classifiers())
    predictions = dict(zip(headers, (before["predicted"], after["predicted"]), strict=True))
    before[["label"]].assign(**predictions).to_csv(tmp_path / "both.csv", index=False)
    accuracy, *_ = command("compare", tmp_path / "both.csv", "--json").json["rows"]
    assert (accuracy["metric"], accuracy["improved"], accuracy["worsened"]) == ("accuracy", 130, 60)


def test_grades_in_words_beside_labels_are_not_passed_over(tmp_path):
    labels, _ = classifiers()
    grades = (["good", "good", "poor"], ["good", "poor", "poor"])
    frames = [labels.assign(grade=np.resize(values, len(labels))) for values in grades]
    assert [question.subject for question in read(tmp_path, frames).questions] == ["grade"]


def test_classes_called_a_and_b_are_no_votes(tmp_path):
    frames = [frame.replace({"honest": "A", "fraud": "B"}) for frame in classifiers()]
    assert rows(read(tmp_path, frames))["recall: B"].verdict == "worse"


def test_predicted_chances_are_not_scored(tmp_path):
    frame = pd.DataFrame({"label": [0, 1] * 10, "predicted": np.linspace(0.1, 0.9, 20)})
    with pytest.raises(InputError, match="no scores"):
        read(tmp_path, [frame, frame])


def test_answers_that_are_no_class_share_one_cell(tmp_path):
    before = classifiers()[0].assign(confidence=0.9)
    result = read(tmp_path, [before, before.assign(predicted="It may be " + before["id"])])
    strays = [cell.candidate for cell in result.confusion.cells if cell.predicted is None]
    assert (strays, result.only_in_candidate) == ([100, 900], ())


def test_a_blank_column_of_predictions_is_refused(command, tmp_path):
    classifiers()[0].assign(predicted="").to_csv(tmp_path / "run.csv", index=False)
    assert command("summary", tmp_path / "run.csv").status == 2


@pytest.mark.parametrize(
    ("true", "predicted"),
    [("Human label", "Model label"), ("gold_intent", "predicted_intent"), ("kind", "pred")],
)
def test_labels_are_found_under_longer_headers(tmp_path, true, predicted):
    frames = [
        frame.rename(columns={"label": true, "predicted": predicted}) for frame in classifiers()
    ]
    result = read(tmp_path, frames)
    assert rows(result)["recall: fraud"].candidate.mean == 0.26
    assert "answers_guessed" in {note.code for note in result.notes}


def test_a_picture_names_the_loss_that_the_average_hides(command, tmp_path):
    frames = [frame.assign(correct=frame["label"] == frame["predicted"]) for frame in classifiers()]
    command("compare", *written(tmp_path, frames), "--svg", tmp_path / "chart.svg")
    assert "The average hides a confirmed loss." in (tmp_path / "chart.svg").read_text("utf-8")
