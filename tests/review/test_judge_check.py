import io

import numpy as np
import pandas as pd
import pytest

from evalstats import InputError
from evalstats.agreement.labelling_form import labelling_form
from evalstats.agreement.reliability import measure_agreement
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.agreement import correction_exhibit
from evalstats.review.judge_check import rated_runs
from evalstats.workspace.ratings import RatingFile, read_together
from tests.synthetic import flips, review_of, tables


@pytest.fixture
def review():
    return review_of(tables({"maths": flips(fixed=60, passing=140), "law": flips(broken=9)}))


def with_ratings(review, sources):
    return review.updated(ratings=read_together([*map(RatingFile, sources)], review))


def filled_in(review, label_of, items=100):
    blank = labelling_form(*rated_runs(review.decision), "score", task="maths", items=items)
    form = pd.read_csv(io.BytesIO(blank))
    for side in "AB":
        form[f"Label {side}"] = form[f"Output {side}"].map(label_of)
    return [Source.from_bytes("form.csv", form.to_csv(index=False).encode())]


def test_people_who_see_no_gain_take_away_the_judges(review):
    review = with_ratings(review, filled_in(review, lambda _: "pass", items=200))
    change = review.judge_check.change
    assert (review.judge_check.tasks, change.items, change.labelled) == (("maths",), 200, 200)
    assert (change.judged.estimate, change.corrected.estimate) == pytest.approx((0.3, 0))
    assert (
        correction_exhibit(review, review.judge_check).title
        == "People’s labels do not confirm the judge’s finding: +30.0 becomes 0.0"
    )


def test_people_who_agree_with_the_judge_leave_its_gain_whichever_run_is_the_baseline(review):
    def as_judged(output):
        return "fail" if output.startswith("old") and int(output.split()[-1]) < 60 else "pass"

    review = with_ratings(review, filled_in(review, as_judged))
    assert review.judge_check.change.corrected.estimate == pytest.approx(0.3)
    swapped = review.updated(baseline=review.candidate, candidate=review.baseline)
    assert swapped.judge_check.change.corrected.estimate == pytest.approx(-0.3)


def test_labels_on_another_scale_or_too_few_are_refused(review):
    lines = [
        f"maths,q{n},{run},1,{mark}" for n in range(9) for run, mark in (("old", 2), ("new", 5))
    ]
    data = "\n".join(["task,item,run,judge,human", *lines]).encode()
    marks = with_ratings(review, [Source.from_bytes("marks.csv", data)])
    with pytest.raises(InputError, match="0–1 scale"):
        _ = marks.judge_check
    with pytest.raises(InputError, match="at least 5"):
        _ = with_ratings(review, filled_in(review, lambda _: "pass", items=4)).judge_check


def test_the_correction_allows_for_the_runs_clusters():
    def checked(size):
        frames = tables({"maths": flips(fixed=60, passing=140)})
        review = review_of([frame.assign(cluster=np.arange(200) // size) for frame in frames])
        return with_ratings(review, filled_in(review, lambda _: "pass")).judge_check

    alone, clustered = (checked(size).change for size in (1, 20))
    assert clustered.corrected.estimate == pytest.approx(alone.corrected.estimate)
    assert clustered.judged.half_width > 3 * alone.judged.half_width
    assert "Only 10 clusters" in clustered.caveat
    with pytest.raises(InputError, match="5 separate clusters"):
        checked(50)


def test_agreement_follows_the_resamples_setting(review):
    lines = [f"q{n},{n % 2},{n % 2 if n % 7 else 1}" for n in range(60)]
    source = Source.from_bytes("marks.csv", "\n".join(["item,judge,human", *lines]).encode())
    review = with_ratings(review, [source]).with_settings(resamples=300)
    assert review.agreement == measure_agreement(review.ratings, resamples=300)
    assert review.agreement != review.with_settings(resamples=400).agreement
