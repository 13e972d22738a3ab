"""Each guess about ratings is right, or else asked, whatever the names, sizes and orders."""

import shlex
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings, strategies as st

from evalstats import krippendorff_alpha
from evalstats.agreement import estimation
from evalstats.agreement.reliability import measure_agreement
from evalstats.model.ratings import RaterChoices
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from tests.calibration.judges import continuous, labels, likert
from tests.conftest import RATINGS

few = settings(max_examples=10, derandomize=True, deadline=None, phases=[Phase.generate])
rngs = st.integers(0, 10_000).map(np.random.default_rng)
sizes = st.integers(80, 200)
made_up = st.from_regex(r"[BKQVZ][aeiou][bkvz][aeiou][xz]", fullmatch=True)
no_rating = made_up | st.sampled_from(["N/A", "None", "-", "k. A.", "can't tell", "无", "#VALUE!"])
ANNOTATORS = ["annotator_1", "annotator_2", "annotator_3"]


def table(rows, names=ANNOTATORS):
    return pd.DataFrame(rows, columns=names).rename_axis("item").reset_index()


def read(frame, rng=None):
    if rng is not None:
        frame = frame.sample(frac=1, random_state=rng)[rng.permutation(frame.columns)]
    return read_ratings(Source.from_bytes("ratings.csv", frame.to_csv(index=False).encode()))


def measured(frame, rng=None, choices=None):
    return measure_agreement(read(frame, rng), choices, resamples=20)


def asked(agreement):
    return [(question.code, question.subject) for question in agreement.questions]


def with_gaps(rng, rows, word, share=0.15):
    gaps = rng.random(rows.shape) < share
    return np.where(gaps, word, rows.astype(object)), np.where(gaps, None, rows.astype(object))


def graded(rng, items, names):
    return np.array(names)[np.digitize(continuous(rng, items, 3), [-0.5, 0.5])]


@few
@given(rngs, sizes, no_rating, st.sampled_from([(likert, "ordinal"), (continuous, "interval")]))
def test_any_word_beside_a_scale_is_no_rating(rng, items, word, scale):
    draw, level = scale
    written, meant = with_gaps(rng, draw(rng, items, 3), word)
    agreement = measured(table(written), rng)
    assert (agreement.level, agreement.assumptions) == (level, ())
    assert agreement.headline.value == pytest.approx(krippendorff_alpha(meant, level=level))
    assert word in next(note.text for note in agreement.notes if note.code == "no_rating")


@few
@given(rngs, sizes, no_rating, st.sampled_from([["pass", "fail"], ["good", "bad"], [1, 2]]))
def test_a_word_that_raters_never_share_is_left_out_or_asked(rng, items, word, names):
    rows = np.array(names)[labels(rng, items, 3, slip=0.04) * 1]
    written, meant = with_gaps(rng, rows, word)
    agreement = measured(table(written), rng)
    if word in agreement.labels:
        assert asked(agreement) == [("no_rating", word)]
        agreement = measured(
            table(written), rng, RaterChoices().with_answer(agreement.questions[0].answers[1])
        )
    assert agreement.headline.value == pytest.approx(krippendorff_alpha(meant))


@few
@given(rngs, sizes, st.permutations(["None", "mild", "severe"]))
def test_none_is_a_label_where_raters_agree_on_it(rng, items, names):
    agreement = measured(table(graded(rng, items, names)), rng)
    assert (agreement.labels, agreement.assumptions) == (("mild", "None", "severe"), ())


@pytest.mark.parametrize(
    ("step", "word", "number"), [(1, "None", "1"), (5, "top", "5"), (4, "4 - good", "4")]
)
def test_a_word_that_stands_for_a_step_is_doubted(step, word, number):
    rng = np.random.default_rng(0)
    rows = (rng.integers(1, 6, (150, 1)) + rng.normal(0, 0.6, (150, 3))).round().clip(1, 5)
    frame = table(np.where(rows == step, word, rows.astype(object)))
    (doubt,) = measured(frame).assumptions
    assert (doubt.status, doubt.answers[1].flags) == ("doubted", ("--relabel", f"{word}={number}"))
    agreement = measured(frame, choices=RaterChoices().with_answer(doubt.answers[1]))
    assert agreement.headline.value == pytest.approx(krippendorff_alpha(rows, level="ordinal"))


@pytest.mark.parametrize("code", [-1, -99, 99, 999])
def test_a_number_far_off_the_scale_is_asked(code):
    rng = np.random.default_rng(1)
    written, _ = with_gaps(rng, likert(rng, 100, 3), code)
    assert ("no_rating", str(code)) in asked(measured(table(written)))


def test_a_rater_who_writes_words_is_not_blanked():
    rows = likert(np.random.default_rng(2), 60, 3).astype(object)
    rows[:, 2] = np.where(rows[:, 2] > 3, "good", "bad")
    assert {"good", "bad"} <= set(measured(table(rows)).labels)


def test_a_word_leaves_decimal_commas_numbers():
    text = "item;judge;human\n1;3,5;3\n2;N/A;4,5\n3;2;2,5"
    agreement = measure_agreement(read_ratings(Source.from_bytes("a.csv", text.encode())))
    assert (agreement.level, agreement.labels) == ("interval", ("2", "2.5", "3", "3.5", "4.5"))


@few
@given(rngs, sizes, made_up, st.booleans(), st.booleans())
def test_a_column_about_the_items_is_no_rater(rng, items, column, named, opposed):
    rows, names = likert(rng, items, 3), ANNOTATORS if named else ["Ines", "Tom", "Wei"]
    about = 6 - likert(rng, items, 1)[:, 0]
    if opposed:
        about = (6 - rows.mean(axis=1) + rng.normal(0, 1, items)).round().clip(1, 5)
    agreement = measured(table(rows, names).assign(**{column: about}), rng)
    assert sorted(agreement.raters) == names
    assert asked(agreement) == ([] if named else [("raters", column)])
    assert any(column in note.text for note in agreement.notes) == named


def test_the_raters_mean_is_no_rater():
    rows = likert(np.random.default_rng(3), 60, 3)
    agreement = measured(table(rows).assign(Overall=rows.mean(axis=1).round(1)))
    assert (list(agreement.raters), agreement.assumptions) == (ANNOTATORS, ())


@pytest.mark.parametrize(
    ("name", "questions"), [("judge", 0), ("qwen2.5-7b", 0), ("reviewer_seniority", 1)]
)
def test_a_useless_rater_who_is_named_as_one_stays(name, questions):
    rng = np.random.default_rng(4)
    agreement = measured(table(likert(rng, 90, 3)).assign(**{name: likert(rng, 90, 1)}))
    assert (name in agreement.raters, len(agreement.questions)) == (True, questions)


def long(rng, names, header="annotator"):
    frame = table(likert(rng, 40, len(names)), names)
    return frame.melt("item", var_name=header, value_name="label")


VERSIONS = ["{}3-mini", "{}-2.5", "{}-70b", "{}2:latest", "acme/{}", "{}-4-turbo", "{} 3 Pro"]


@few
@given(
    rngs, made_up, st.sampled_from(VERSIONS), st.sampled_from(["annotator", "rater", "Reviewer"])
)
def test_a_name_with_a_version_is_a_model(rng, family, form, header):
    model = form.format(family)
    agreement = measured(long(rng, ["Ines", "Tom", model], header), rng)
    assert (agreement.people, agreement.judges[0].name, agreement.assumptions) == (
        ("Ines", "Tom"),
        model,
        (),
    )


@pytest.mark.parametrize(
    ("names", "people", "unsure"),
    [
        ("Ines,Tom,o3-mini", "Ines,Tom", ""),
        ("Ines,Tom,Claude", "Ines,Tom", "Claude"),
        ("Ann Lee,Claude Roy,claude-3-opus", "Ann Lee,Claude Roy", "Claude Roy"),
        ("ann@example.org,claude@example.org", "ann@example.org,claude@example.org", ""),
        ("Ines,Tom,phi-4", "Ines,Tom", "phi-4"),
        ("Ines,Jean-Luc,mistral-large", "Ines,Jean-Luc", "mistral-large"),
        ("R1,R2,o4-mini", "R1,R2", ""),
        ("A2X9KQ81LM,A7B3ZZ01PQ", "A2X9KQ81LM,A7B3ZZ01PQ", ""),
        ("annotator_1_final,annotator_2_final", "annotator_1_final,annotator_2_final", ""),
    ],
)
def test_who_is_a_person_is_told_or_asked(names, people, unsure):
    agreement = measured(long(np.random.default_rng(5), names.split(",")))
    assert ",".join(agreement.people) == people
    assert asked(agreement) == ([("people", unsure)] if unsure else [])


def test_the_level_is_asked_when_three_numbers_behave_as_steps():
    frame = table(graded(np.random.default_rng(6), 150, [1, 2, 3]))
    (question,) = measured(frame).questions
    assert (question.code, question.status) == ("level", "doubted")
    agreement = measured(frame, choices=RaterChoices().with_answer(question.answers[1]))
    assert (agreement.level, agreement.assumptions) == ("ordinal", ())


@few
@given(rngs, st.sampled_from(["très bien", "Ångström", "좋음", "ΐ"]))
def test_unicode_forms_are_one_label(rng, word):
    said = rng.permutation([word, "other"] * 5)
    rows = [[unicodedata.normalize(form, cell) for form in ("NFC", "NFD")] for cell in said]
    assert measured(table(rows, ANNOTATORS[:2])).raw.value == 1


def classes(rng, items, raters):
    guesses = rng.integers(3, size=(items, raters))
    return np.where(rng.random((items, raters)) < 0.25, guesses, rng.integers(3, size=(items, 1)))


@few
@given(rngs, sizes, st.sampled_from([likert, continuous, labels, classes]), st.booleans())
def test_a_clean_file_raises_no_question(rng, items, draw, named):
    names = ["judge", *ANNOTATORS] if named else ["Ines", "Tom", "Wei", "Zoë"]
    agreement = measured(table(draw(rng, items, 4), names), rng)
    assert (len(agreement.raters), agreement.questions) == (4, ())


def test_the_sample_and_pandalm_raise_no_question(real):
    assert measure_agreement(read_ratings(RATINGS), resamples=200).assumptions == ()
    agreement = measure_agreement(read_ratings(real / "raters" / "pandalm"), resamples=200)
    assert ([assumption.subject for assumption in agreement.assumptions], agreement.questions) == (
        ["Tie", "garbage"],
        (),
    )


def test_alternatives_are_weighed_without_resampling(monkeypatch):
    frame, calls = table(graded(np.random.default_rng(6), 150, [1, 2, 3])), []
    bootstrap = estimation.weighted_bootstrap
    monkeypatch.setattr(
        estimation, "weighted_bootstrap", lambda *given: calls.append(1) or bootstrap(*given)
    )
    assert measured(frame).questions
    guessed = len(calls)
    measured(frame, choices=RaterChoices(level="nominal"))
    assert len(calls) == 2 * guessed


def test_the_command_prints_a_question_and_each_of_its_flags_answers_it(command, tmp_path):
    path, report = tmp_path / "ratings.csv", tmp_path / "report.html"
    table(likert(np.random.default_rng(7), 40, 3), ["Ines", "Tom", "o3-mini"]).to_csv(
        path, index=False
    )
    (question,) = command("agreement", path, "--json", "--html", report).json["assumptions"]
    assert (question["code"], question["matters"]) == ("people", True)
    assert question["text"] in report.read_text(encoding="utf-8")
    assert question["remedy"] in command("agreement", path).out
    ways = [way.partition(": ")[2] for way in question["remedy"].split("; ")]
    answered = [command("agreement", path, "--json", *shlex.split(way)).json for way in ways]
    assert [result["people"] for result in answered] == [[], ["Ines"], ["Tom"], ["Ines", "Tom"]]
    assert not any(result["assumptions"] for result in answered)


def test_an_absurd_number_overflows_nothing_in_the_guess_of_raters():
    rows = "".join(f"{n},{n % 5},{n % 5},{1e308 if n == 3 else n % 5}\n" for n in range(40))
    source = Source.from_bytes("ratings.csv", f"item,{','.join(ANNOTATORS)}\n{rows}".encode())
    assert list(read_ratings(source).raters) == ANNOTATORS
