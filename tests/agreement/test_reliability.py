import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from evalstats import InputError, agreement_permutation_test
from evalstats.agreement.caveats import stray_labels
from evalstats.agreement.choices import apply_choices
from evalstats.agreement.estimators import NEED_EVERY_RATING
from evalstats.agreement.reliability import measure_agreement
from evalstats.model.ratings import Key, RaterChoices, Ratings
from evalstats.readers.ratings.read import read_ratings
from evalstats.report.records import agreement_json
from tests.calibration.judges import continuous, labels, likert

SAMPLE = Path(__file__).parents[2] / "sample_data" / "ratings.csv"


def rated(**columns):
    cells = {name: tuple(map(str, column)) for name, column in columns.items()}
    keys = tuple(Key(item=str(n)) for n in range(len(next(iter(cells.values())))))
    people = tuple(name for name in cells if name.startswith("person"))
    return Ratings(keys=keys, columns=tuple(cells.items()), raters=tuple(cells), people=people)


def codes(agreement):
    return [note.code for note in agreement.notes]


def test_pandalm_reproduces_from_its_files_as_they_are(real):
    *pairs, alpha, judge = json.loads((real / "expected_agreement.json").read_text("utf-8"))
    people = measure_agreement(read_ratings(real / alpha["file"]), resamples=200)
    assert (people.items, people.headline.value) == (999, pytest.approx(alpha["value"]))
    for pair, expected in zip(people.pairs, pairs, strict=True):
        assert [pair.first, pair.second] == expected["raters"]
        assert pair.agreement.value == pytest.approx(expected["value"])

    ratings = read_ratings(real / "raters" / "pandalm")
    assert set(ratings.raters) - set(ratings.people) == {"gpt_result", "pandalm_result"}
    strays = stray_labels(apply_choices(ratings, RaterChoices()))
    assert [(stray.label, stray.count) for stray in strays] == [("Tie", 38), ("garbage", 25)]
    agreement = measure_agreement(
        ratings, RaterChoices(relabel=(("tie", "0"), ("garbage", None))), resamples=200
    )
    gpt = next(each for each in agreement.judges if each.name == "gpt_result")
    assert (gpt.agreement.items, gpt.agreement.value) == (974, pytest.approx(judge["value"]))
    assert (gpt.standing.verdict, gpt.lean.label, gpt.lean.direction) == (
        "further",
        "0",
        "less_often",
    )


def test_the_sample_shows_a_lenient_judge_whatever_the_order_of_its_rows():
    ratings = read_ratings(SAMPLE)
    agreement = measure_agreement(ratings)
    assert (agreement.items, agreement.labels) == (80, ("fail", "pass"))
    assert [judge.lean.direction for judge in agreement.judges] == ["lenient", None]
    assert agreement.duels[0].better == "judge"
    matrix = agreement.confusion("judge", "reference_1")
    lines = [ratings.line(line) for line in matrix.lines[1][0]]
    assert {(line["judge"], line["reference_1"]) for line in lines} == {("pass", "fail")}
    assert np.sum(matrix.counts) == 160
    backwards = tuple((name, cells[::-1]) for name, cells in ratings.columns)
    assert (
        measure_agreement(replace(ratings, keys=ratings.keys[::-1], columns=backwards)) == agreement
    )


def test_the_json_is_strict_even_when_nothing_can_be_estimated():
    data = json.loads(
        json.dumps(agreement_json(measure_agreement(rated(a="xxx", b="xxx"))), allow_nan=False)
    )
    assert (data["schema"], data["items"], data["raters"]) == (1, 3, ["a", "b"])
    kappa = data["coefficients"]["cohen_kappa"]
    assert (kappa["estimate"], kappa["interval"], kappa["pvalue"]) == (None, None, None)
    assert "few_items" in [note["code"] for note in data["notes"]]


KINDS_OF_LABEL = [
    ["pass", "fail"],
    ["1", "2", "4", "5"],
    ["0.5", "1", "2.25"],
    ["0", "1", "Tie"],
    ['["a"]', '["a", "b"]', "[]", "a"],
    ['{"x": 1, "y": ["a"]}', '{"x": 2}', '[{"x": 1}]', "{oops"],
]


@given(data=st.data(), kinds=st.sampled_from(KINDS_OF_LABEL), items=st.integers(1, 9))
def test_any_small_table_gives_numbers_or_reasons(data, kinds, items):
    column = st.lists(st.sampled_from([*kinds, ""]), min_size=items, max_size=items)
    names = st.sets(st.sampled_from(["a", "b", "person1", "person2", "truth"]), min_size=2)
    ratings = rated(**{name: data.draw(column) for name in sorted(data.draw(names))})
    try:
        agreement = measure_agreement(ratings, resamples=20)
    except InputError:
        return
    json.dumps(agreement_json(agreement), allow_nan=False)
    agreement.confusion(*agreement.raters[:2])
    assert all(each.interval is not None or each.caveat for each in agreement.coefficients.values())


@pytest.mark.parametrize("blank", [3, None])
def test_each_pvalue_is_that_of_its_own_function(blank):
    rows = [[1, 1, 2], [2, 4, 2], [4, 3, blank], [3, 3, 1]]
    cells = ([cell or "" for cell in column] for column in zip(*rows, strict=True))
    agreement = measure_agreement(rated(**dict(zip("abc", cells, strict=True))))
    for name, estimate in agreement.coefficients.items():
        used = [row for row in rows if all(row) or name not in NEED_EVERY_RATING]
        level = agreement.level if name == "krippendorff_alpha" else None
        assert estimate.pvalue == agreement_permutation_test(name, used, level=level).pvalue


def test_a_common_label_is_explained():
    agreement = measure_agreement(rated(a="p" * 94 + "fffppp", b="p" * 94 + "pppfff"))
    assert (agreement.raw.value, agreement.headline.value < 0) == (pytest.approx(0.94), True)
    assert codes(agreement) == ["common_label"]


def test_a_judge_who_is_as_good_as_people_is_as_close():
    rows = labels(np.random.default_rng(0), 200, 3)
    # Each rater takes each seat in turn, so the three are exactly alike.
    a, b, c = np.vstack([np.roll(rows, turn, axis=1) for turn in range(3)]).T
    (judge,) = measure_agreement(rated(judge=a, person1=b, person2=c)).judges
    assert (judge.standing.verdict, judge.lean.direction) == ("as_close", None)


@pytest.mark.parametrize(("higher_is_better", "direction"), [(True, "harsh"), (False, "lenient")])
def test_a_judge_on_a_scale_leans_by_points(higher_is_better, direction):
    truth = likert(np.random.default_rng(1), 60, 1)[:, 0].clip(2, 5)
    agreement = measure_agreement(
        rated(judge=truth - 1, truth=truth), RaterChoices(higher_is_better=higher_is_better)
    )
    assert (agreement.level, agreement.main, agreement.reference) == (
        "ordinal",
        "krippendorff_alpha",
        "truth",
    )
    assert agreement.coefficients["kendall_w"].value == pytest.approx(1)
    assert (agreement.judges[0].lean.difference.estimate, agreement.judges[0].lean.direction) == (
        -1,
        direction,
    )


def test_continuous_ratings_are_crossed_in_ranges():
    a, b = continuous(np.random.default_rng(2), 50, 2).T
    agreement = measure_agreement(rated(a=a, b=b))
    assert list(agreement.coefficients) == ["percent_agreement", "krippendorff_alpha", "kendall_w"]
    assert (np.shape(agreement.confusion("a", "b").counts), agreement.stray_labels) == ((8, 8), ())


def test_in_a_crowd_each_rater_is_set_against_the_rest():
    rng = np.random.default_rng(3)
    crowd = labels(rng, 120, 8, slip=np.array([0.5] + [0.05] * 7)).astype(str)
    crowd[rng.random(crowd.shape) < 0.5] = ""
    agreement = measure_agreement(
        rated(**{f"person{n}": cells for n, cells in enumerate(crowd.T)}), resamples=200
    )
    assert [pair.second for pair in agreement.pairs] == [None] * 8
    assert min(agreement.pairs, key=lambda pair: pair.agreement.value).first == "person0"


def test_pass_and_fail_are_one_and_zero():
    assert measure_agreement(rated(a=["PASS", "fail", "yes"], b=[1, 0.0, True])).raw.value == 1


def test_words_take_their_order_from_the_choices():
    ratings = rated(a=["low", "mid", "high", "low"], b=["Low", "high", "high", "mid"])
    ordered = measure_agreement(ratings, RaterChoices(order=("low", "mid", "high")))
    numbered = measure_agreement(
        rated(a=[1, 2, 3, 1], b=[1, 3, 3, 2]), RaterChoices(level="ordinal")
    )
    assert ordered.coefficients == numbered.coefficients
    with pytest.raises(InputError, match="put the labels in order"):
        measure_agreement(ratings, RaterChoices(level="ordinal"))
    with pytest.raises(InputError, match="leaves out 'mid'"):
        measure_agreement(ratings, RaterChoices(order=("low", "high")))


def test_choices_survive_json_and_name_a_mistyped_rater():
    choices = RaterChoices(raters=("judge", "humna"), relabel=(("Tie", "0"), ("garbage", None)))
    assert RaterChoices(**json.loads(json.dumps(asdict(choices)))) == choices
    with pytest.raises(InputError, match=r"no rater 'humna'.*'human'"):
        measure_agreement(rated(judge="xy", human="xy"), choices)
