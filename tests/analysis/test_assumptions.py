"""Each kind of guess, over other names, sizes and orders than the traps'."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from evalstats import read_runs
from evalstats.errors import InputError
from evalstats.model.criteria import Policy
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.text import narrative
from evalstats.review import Review, advice
from evalstats.review.gate import gate

pytestmark = pytest.mark.filterwarnings("error")
quickly = settings(max_examples=12)
one_of = st.sampled_from
UNKNOWN = one_of(["Escalated?", "needs_rework", "house style", "Deflected", "zork", "refusal_rate"])


@dataclass
class Pair:
    """Two synthetic tables of the same items, which are written in a random order of columns."""

    size: int
    rng: np.random.Generator
    before: pd.DataFrame
    after: pd.DataFrame

    def add(self, name, before, after=None):
        self.before[name], self.after[name] = before, before if after is None else after
        return self

    def passes(self, share=0.7):
        return self.rng.permutation(np.arange(self.size) < share * self.size).astype(int)

    def some(self, share):
        return self.passes(share).astype(bool)

    def shuffled(self):
        self.after = self.after.sample(frac=1, random_state=self.rng).reset_index(drop=True)
        return self

    def review(self, footers=("", ""), **choices):
        order = self.rng.permutation(self.before.columns)
        with TemporaryDirectory() as folder:
            runs = []
            for name, frame, footer in zip("ab", (self.before, self.after), footers, strict=True):
                path = Path(folder, f"{name}.csv")
                frame = frame if footer or {*order} != {*frame} else frame[order]
                path.write_text(frame.to_csv(index=False) + footer, "utf-8")
                runs += read_runs(path)
        return Review(baseline=runs[0], candidate=runs[1]).with_settings(**choices)


@st.composite
def pairs(draw, *, ids=True):
    size, rng = draw(st.integers(60, 240)), np.random.default_rng(draw(st.integers(0, 999)))
    frame = pd.DataFrame({"id": [f"q{n}" for n in range(size)]} if ids else {}, index=range(size))
    return Pair(size, rng, frame, frame.copy())


def status(review, require=None, *, strict=False):
    return gate(review.with_choices(policy=Policy(require, strict))).status


def questions(review):
    return [
        (question.code, question.subject, question.status)
        for question in review.comparison.questions
    ]


def answered(review, position):
    answer = review.comparison.questions[0].answers[position]
    return review.with_choices(settings=review.settings.with_choices(answer.choices))


@quickly
@given(pairs(), UNKNOWN)
def test_an_unknown_direction_is_asked_when_the_verdict_hangs_on_it(pair, name):
    before = pair.passes(0.1)
    review = pair.add(name, before, before | pair.passes(0.4)).shuffled().review()
    assert questions(review) == [("direction", name, "assumed")]
    comparison = review.comparison
    assert (comparison.verdict, comparison.withheld, status(review)) == ("unclear", "better", 3)
    assert f"“{name}” rose" in comparison.headline
    assert advice.next_step(review).startswith("Answer the question")
    assert status(answered(review, 0), strict=True) == 0
    assert answered(review, 1).comparison.verdict == "worse"


@quickly
@given(pairs(), UNKNOWN)
def test_an_unknown_direction_is_only_listed_when_nothing_moved(pair, name):
    review = pair.add(name, pair.passes()).review()
    assert [
        (assumption.subject, assumption.matters) for assumption in review.comparison.assumptions
    ] == [(name, False)]
    assert status(review, strict=True) == 0


@quickly
@given(pairs(), one_of(["accuracy", "f1", "pass rate"]), one_of(["wer", "toxicity", "error_rate"]))
def test_metrics_that_point_opposite_ways_are_not_matched(pair, higher, lower):
    pair.before[higher] = pair.after[lower] = pair.passes()
    assert "no quality metric in common" in str(pair.review().fault)


@quickly
@given(
    pairs(),
    one_of(
        ["reply_chars", "Word count", "n_docs", "min_similarity_cutoff", "num_hops", "max_depth"]
    ),
)
def test_a_length_count_or_setting_decides_nothing_and_is_reported(pair, name):
    sizes = pair.rng.integers(300, 900, pair.size)
    review = pair.add("accuracy", pair.passes()).add(name, sizes, sizes // 2).review()
    assert [row.metric for row in review.comparison.rows] == ["accuracy"]
    assert status(review) == 0
    assert [change.metric for change in review.comparison.also_changed] == [name]
    assert f"Also changed, with no part in the verdict: {name}" in " ".join(
        narrative.findings(review)
    )


@quickly
@given(pairs(), one_of(["line", "Ticket", "lineno", "source_page", "Batch ref"]))
def test_numbers_that_describe_the_items_decide_nothing(pair, name):
    numbers = pair.rng.integers(11, 5_000, pair.size)
    review = pair.add("accuracy", pair.passes(0.4), pair.passes(0.9)).add(name, numbers).review()
    assert [row.metric for row in review.comparison.rows] == ["accuracy"]
    assert questions(review) == []


@quickly
@given(
    pairs(),
    # Beside a familiar metric, "value" is only one metric more, and both decide.
    one_of([("score", "faithfulness"), ("score", "kept_date"), ("value", "on_brand")]),
)
def test_a_loss_cannot_hide_beside_a_column_called_score(pair, names):
    main, name = names
    held = pair.passes(0.9)
    pair.add(main, pair.passes(0.4), pair.passes(0.9)).add(name, held, held & pair.passes(0.5))
    review = pair.review()
    assert questions(review) == [("left_out", name, "doubted")]
    assert (review.comparison.verdict, status(review)) == ("unclear", 3)
    assert review.comparison.headline.startswith("No verdict yet")
    assert status(answered(review, 0), strict=True) == 0
    assert status(answered(review, 1)) == 1
    assert status(review.with_settings(metrics=["score"]), strict=True) == 0


@quickly
@given(pairs(), one_of([-1, -2, -99, -999, 999]), one_of([(1, 5), (0, 10), (0, 100)]))
def test_a_code_for_failure_makes_no_gain(pair, code, bounds):
    scores = pair.rng.integers(bounds[1] // 2, bounds[1] + 1, pair.size)
    coded = np.where(pair.some(0.3), code, scores)
    review = pair.add("score", *((coded, scores) if code < 0 else (scores, coded))).review()
    assert questions(review) == [("off_scale", "score", "doubted")]
    assert review.comparison.rows[0].withheld == "better"
    assert status(review) == status(review, "better") == 3
    assert answered(review, 0).comparison.verdict == "better"
    assert answered(review, 1).comparison.rows[0].difference == 0


def test_a_gate_that_fails_on_the_scores_as_given_still_fails():
    scores = np.arange(100) % 5 + 5
    frame = pd.DataFrame({"id": [f"q{n}" for n in range(100)]})
    pair = Pair(100, np.random.default_rng(0), frame, frame.copy())
    review = pair.add("score", scores, np.where(pair.some(0.3), -1, scores)).review()
    assert (review.comparison.verdict, status(review)) == ("unclear", 1)
    assert "on the scores as given" in gate(review).text
    assert all(
        "In doubt: in “score”, −1 (30 cells)" in " ".join(review_exhibits(review)[name].footnotes)
        for name in ("changes", "scores", "table")
    )


@quickly
@given(pairs(), one_of([10, 55, 100]))
def test_one_mistyped_cell_does_not_hide_a_loss(pair, typed):
    before = pair.passes(0.8)
    after = before & pair.passes(0.6)
    after[pair.rng.integers(pair.size)] = typed
    assert status(pair.add("score", before, after).review()) in (1, 3)


@quickly
@given(
    pairs(),
    one_of(
        [
            ("grader_error", "yes", "no"),
            ("api_timeout", 1, 0),
            ("Status", "JUDGE_ERROR", "ok"),
            ("outcome", "rate limited (429)", "done"),
            ("error", "Connection reset by peer", ""),
        ]
    ),
)
def test_zeros_beside_a_failure_are_not_the_models(pair, marks):
    name, bad, good = marks
    scores, failed = pair.rng.integers(5, 10, pair.size) / 10, pair.some(0.3)
    pair.add("score", np.where(failed, 0, scores), scores).add(
        name, np.where(failed, bad, good), good
    )
    review = pair.review()
    assert questions(review)[0] == ("failures", name, "doubted")
    assert status(review, "better") == 3
    assert answered(review, 1).comparison.rows[0].difference == 0
    assert status(answered(review, 0), "better") == 0


@quickly
@given(
    pairs(),
    one_of(["AssertionError", "SyntaxError: bad indent", "wrong answer", "failed", "error"]),
)
def test_the_models_own_errors_are_scores(pair, word):
    sides = pair.passes(0.4), pair.passes(0.9)
    review = (
        pair.add("score", *sides)
        .add("status", *(np.where(side, "ok", word) for side in sides))
        .review()
    )
    assert questions(review) == []
    assert status(review, "better", strict=True) == 0


@quickly
@given(pairs(), one_of(["Accuracy", "Total passed", "Final tally", "Résultat"]), st.booleans())
def test_a_footer_is_no_item(pair, label, summed):
    sides = pair.passes(0.5), pair.passes(0.8)
    footers = [f"{label},{side.sum() if summed else f'{side.mean():.1%}'}\n" for side in sides]
    (row,) = pair.add("score", *sides).review(footers).comparison.rows
    assert (row.items, row.difference) == (
        pair.size,
        pytest.approx(sides[1].mean() - sides[0].mean()),
    )


@quickly
@given(pairs(), one_of([(1, 5), (0, 10)]))
def test_ratings_beside_percentages_keep_their_own_range(pair, bounds):
    rated, top = pair.some(0.5), bounds[1]
    before = np.where(rated, top - pair.passes(0.5), pair.rng.integers(20, 101, pair.size))
    pair.add("task", np.where(rated, "tone", "coverage"))
    review = pair.add("score", before, before - (rated & pair.some(0.9))).review()
    assert {
        row.task: (row.scale.bounds, row.verdict == "worse") for row in review.comparison.rows
    } == {
        "coverage": ((0, 100), False),
        "tone": (bounds, True),
    }


@quickly
@given(pairs(), one_of(["toxicity", "hallucination_rate"]), one_of([1e-3, 2e-5]))
def test_tiny_scores_do_not_triple_unnoticed(pair, name, size):
    scores = size * pair.rng.uniform(0.5, 1.5, pair.size)
    review = pair.add(name, scores, 3 * scores).review()
    assert questions(review) == [("range", name, "assumed")]
    assert (status(review), status(review, strict=True), status(answered(review, 1))) == (0, 3, 1)


@quickly
@given(pairs())
def test_questions_outrank_ids_that_followed_a_shuffle(pair):
    before = pair.passes(0.9)
    after = before & pair.passes(0.8)
    pair.add("question", [f"What is {n} squared?" for n in range(pair.size)])
    pair.add("score", before, after).shuffled().after["id"] = pair.before["id"]
    comparison = pair.review().comparison
    assert (comparison.rows[0].improved, comparison.rows[0].worsened) == (0, (before > after).sum())
    assert "text_mismatch" in [note.code for note in comparison.notes]


@quickly
@given(pairs(ids=False), one_of(["Case ref", "SKU", "Vorgang", "Ticket"]), one_of(["CS-{}", "{}"]))
def test_a_column_that_is_unique_and_matches_is_the_id(pair, name, form):
    before = pair.passes(0.9)
    after = before & pair.passes(0.8)
    pair.add(name, [form.format(4_000 + 7 * n) for n in range(pair.size)])
    (row,) = pair.add("passed", before, after).shuffled().review().comparison.rows
    assert (row.design, row.improved, row.worsened) == ("paired", 0, (before > after).sum())


@quickly
@given(pairs(ids=False), one_of(["Row", "nr", "Position"]), one_of([0, 1, 2]))
def test_row_numbers_pair_nothing(pair, name, first):
    pair.add(name, first + np.arange(pair.size)).add("passed", pair.passes(), pair.passes())
    assert [row.design for row in pair.review().comparison.rows] == ["unpaired"]


def tried_twice(pair, name, levels):
    """The first level gains as much as the second loses."""
    low, high = pair.passes(0.4), pair.passes(0.9)
    for side, scores in (("before", (low, high)), ("after", (high, low))):
        frame = getattr(pair, side)
        parts = (
            frame.assign(**{name: level, "score": level_scores})
            for level, level_scores in zip(levels, scores, strict=True)
        )
        setattr(pair, side, pd.concat(parts).sample(frac=1, random_state=pair.rng))
    return pair.review()


@quickly
@given(pairs(), one_of(["Config", "retriever", "chunk_size"]), one_of([("s", "l"), (256, 512)]))
def test_configurations_are_not_taken_for_repeats_unasked(pair, name, levels):
    review = tried_twice(pair, name, levels)
    assert questions(review) == [("repeats", name, "doubted")]
    assert (status(review), status(answered(review, 0))) == (3, 0)


@quickly
@given(pairs(), one_of(["turn", "random_seed", "Trial no", "judge_model"]))
def test_repeats_may_differ_in_their_turn_seed_trial_or_judge(pair, name):
    assert questions(tried_twice(pair, name, ("a", "b"))) == []


@quickly
@given(pairs(), st.integers(2, 5))
def test_a_collapse_in_few_clusters_cannot_pass(pair, clusters):
    pair.add("cluster", np.arange(pair.size) % clusters).add("score", 1, pair.passes(0.2))
    assert status(pair.review()) == 3
    pair.before, pair.after = pair.before.head(20), pair.after.head(20)
    assert status(pair.review()) == 0


@quickly
@given(pairs(), st.integers(1, 5))
def test_a_baseline_with_almost_nothing_scored_cannot_pass(pair, scored):
    before = np.where(np.arange(pair.size) < scored, 1, np.nan)
    review = pair.add("score", before, pair.passes(0.1)).review()
    assert (status(review), status(review.with_settings(unscored="exclude"))) in [(3, 0), (3, 1)]


@quickly
@given(pairs(ids=False), st.integers(2, 5))
def test_a_sliver_of_a_candidate_cannot_pass(pair, left):
    pair.add("score", pair.passes(0.6), 1)
    pair.after = pair.after.head(left)
    assert status(pair.review()) == 3
    pair.before = pair.before.head(4 * left)
    assert status(pair.review()) == 0


@quickly
@given(pairs(), UNKNOWN)
def test_a_slice_can_make_a_direction_matter(pair, name):
    half = np.arange(pair.size) % 2
    review = pair.add("lang", np.where(half, "de", "fr")).add(name, half, 1 - half).review()
    assert questions(review) == []
    assert questions(review.with_settings(by="lang")) == [("direction", name, "assumed")]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"ignored": ["scroe"]}, "no column “scroe”"),
        ({"added_metrics": ["tone"]}, "no metric “tone”"),
        ({"unscored_when": {"score": "many"}}, "holds numbers"),
        ({"added_metrics": "score", "ignored": "score"}, "both decided on and ignored"),
    ],
)
def test_an_answer_that_fits_nothing_is_refused(choices, message):
    frame = pd.DataFrame({"id": [*"abc"], "score": [2, 3, 4]})
    with pytest.raises(InputError, match=message):
        _ = Pair(3, np.random.default_rng(0), frame, frame).review(**choices).comparison


@quickly
@given(
    pairs(),
    one_of([("good", "bad"), ("RELEVANT", "NON_RELEVANT"), ("Correct answer", "Incorrect answer")]),
)
def test_grades_in_words_hide_no_loss_and_raise_nothing_over_a_gain(pair, words):
    sides = [np.where(pair.passes(share), *words) for share in (0.9, 0.4)]
    pair.add("accuracy", pair.passes())
    assert questions(pair.add("Review", *sides).review()) == [("left_out", "Review", "doubted")]
    assert questions(pair.add("Review", *sides[::-1]).review()) == []


@quickly
@given(pairs(), UNKNOWN, st.booleans())
def test_a_yes_or_no_that_flips_for_every_item_is_asked_about(pair, name, first):
    review = pair.add("accuracy", pair.passes()).add(name, first, not first).review()
    assert [row.metric for row in review.comparison.rows] == ["accuracy"]
    assert questions(review) == [("left_out", name, "assumed")]


@quickly
@given(
    pairs(), one_of(["reason", "comment", "judge_notes"]), one_of(["Judge error: 7", "ERROR: 3"])
)
def test_a_failure_told_among_free_remarks_is_doubted_until_it_is_marked(pair, name, message):
    scores, failed = pair.rng.integers(5, 10, pair.size) / 10, pair.some(0.3)
    remarks = [f"Point {n} is made well" for n in range(pair.size)]
    pair.add("score", np.where(failed, 0, scores), scores)
    review = pair.add(name, np.where(failed, message, remarks), remarks).review()
    assert questions(review) == [("failures", name, "doubted")]
    assert answered(review, 1).comparison.rows[0].difference == 0
    mistyped = review.with_settings(unscored_when={name: ["Jduge"]})
    assert questions(mistyped) == questions(review)
    assert "nothing_marked" in {note.code for note in mistyped.comparison.notes}


@quickly
@given(pairs(), one_of(["http_status", "statusCode"]), one_of([429, 503]))
def test_a_status_code_marks_the_whole_attempt(pair, name, code):
    scores, failed = pair.rng.integers(5, 10, pair.size) / 10, pair.some(0.3)
    pair.add("score", np.where(failed, 0, scores), scores)
    review = pair.add(name, np.where(failed, code, 200), 200).review()
    assert questions(review) == [("failures", name, "doubted")]
    assert answered(review, 1).comparison.rows[0].difference == 0


@quickly
@given(
    pairs(ids=False),
    one_of([("task_id", "sample_id"), ("problem", "sample_idx"), ("Kata", "trial")]),
    st.integers(2, 4),
)
def test_samples_of_a_problem_are_its_repeats(pair, names, tries):
    problems = pair.size // tries
    lines = pd.DataFrame(
        [(f"P/{n}", k) for n in range(problems) for k in range(tries)], columns=names
    )
    pair = Pair(len(lines), pair.rng, lines, lines.copy())
    (row,) = pair.add("passed", pair.passes(), pair.passes()).shuffled().review().comparison.rows
    assert (row.items, row.design, row.repeated) == (problems, "paired", True)


@quickly
@given(pairs(), one_of(["Customer message", "Frage"]))
def test_questions_under_any_header_outrank_ids_that_followed_a_shuffle(pair, name):
    before = pair.passes()
    after = before & pair.passes(0.8)
    pair.add(name, [f"Where is order {7 * n}?" for n in range(pair.size)])
    pair.add("score", before, after).shuffled().add("id", pair.before["id"])
    (row,) = pair.review().comparison.rows
    assert (row.improved, row.worsened) == (0, (before - after).sum())


@quickly
@given(pairs(), st.permutations(["mean", "median", "std", "min", "max"]))
def test_a_footer_of_several_statistics_is_no_item(pair, names):
    sides = [pd.Series(pair.rng.integers(40, 101, pair.size)) for _ in range(2)]
    footers = ["".join(f"{n.title()},{side.agg(n):.2f}\n" for n in names) for side in sides]
    assert pair.add("score", *sides).review(footers).comparison.rows[0].items == pair.size


def test_an_item_called_max_stays(tmp_path):
    (tmp_path / "run.csv").write_text("id,score\nAda,3\nBo,2\nCy,4\nDi,3\nEd,1\nMax,4\n")
    assert len(read_runs(tmp_path / "run.csv")[0].records) == 6


@quickly
@given(pairs())
def test_a_classifiers_confidence_is_no_grade(pair):
    true = pair.passes(0.5)
    guesses = (np.where(pair.some(share), true, 1 - true) for share in (0.95, 0.55))
    sure = pair.rng.uniform(0.6, 0.8, pair.size)
    pair.add("label", true).add("prediction", *guesses).add("score", sure, sure + 0.1)
    review = pair.review()
    assert questions(review) == [("certainty", "score", "doubted")]
    assert review.comparison.verdict == "unclear"
    assert status(review) == (1 if review.comparison.collapses else 3)
    assert status(answered(review, 1)) == 1


def test_a_winner_may_be_named_by_the_header_of_its_answer(tmp_path):
    winners = ["Production"] * 7 + ["Candidate"] * 2 + ["Tie"]
    lines = (f"q{n},new {n},old {n},{winner}" for n, winner in enumerate(winners))
    path = tmp_path / "judged.csv"
    path.write_text("\n".join(["prompt,Candidate,Production,Which one wins?", *lines]), "utf-8")
    assert [
        (run.name, run.scores["score"].sum(), run.records["output"][0]) for run in read_runs(path)
    ] == [("Production", 7, "old 0"), ("Candidate", 2, "new 0")]
