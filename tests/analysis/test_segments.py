"""The follow-up questions: for which items, whether slices differ, and how many a week."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalstats import InputError, Run, Settings, compare, history, rank, read_runs
from evalstats.analysis.slices import filter_values, slice_columns
from evalstats.model.criteria import Policy
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.text.impact import impact_line
from evalstats.review import Choices, Review
from evalstats.review.sign_off import Draft
from evalstats.stats.heterogeneity import heterogeneity_p
from evalstats.ui.opening import sample
from evalstats.workspace import marking
from tests.analysis.many_runs import frame_of, night, passes, run_of
from tests.analysis.support import compared, flipped_tasks, flips, metrics, table
from tests.conftest import ROOT, SAMPLE
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "segments"


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_a_trap_of_segments_holds(command, trap):
    check_trap(command, trap, TRAPS)


def test_a_filter_gives_the_comparison_of_those_items_alone(command, tmp_path):
    paths = [tmp_path / path.name for path in SAMPLE]
    for path, source in zip(paths, SAMPLE, strict=True):
        frame = pd.read_csv(source, dtype=str, keep_default_na=False)
        frame[frame["difficulty"].isin(["hard", "easy"])].to_csv(path, index=False)
    flags = ("--where", "difficulty=HARD", "--where", "difficulty=easy")
    filtered, alone = (
        command("compare", *SAMPLE, *flags, "--json"),
        command("compare", *paths, "--json"),
    )
    for key in ("rows", "overall", "resources", "verdict"):
        assert filtered.json[key] == alone.json[key]
    assert filtered.json["headline"].startswith("Only where difficulty is HARD or easy")


def test_a_filter_that_matches_nothing_is_refused_with_the_values_that_exist():
    tables = [table([1, 0, 1, 0], tier=["Free", "Pro"] * 2, region=["EU", "US"] * 2)] * 2
    with pytest.raises(InputError, match=r"no value “Gold” in “tier”\. Choose from Free and Pro"):
        compared(*tables, where={"tier": "Gold"})
    with pytest.raises(InputError, match="no item where tier is Free and region is US"):
        compared(*tables, where={"tier": "Free", "region": "US"})


def test_a_filter_scopes_a_ranking_and_a_history():
    rng, tiers = np.random.default_rng(0), ["Free"] * 700 + ["Pro"] * 300
    scores = np.hstack(
        [passes(rng, [0.5] * 4 + [0.8] * 4, 700), passes(rng, [0.8] * 4 + [0.5] * 4, 300)]
    )
    runs = [Run.from_frame(frame_of(run, tier=tiers), night(n)) for n, run in enumerate(scores)]
    runs[1:] = [run_of(run.name, line) for run, line in zip(runs[1:], scores[1:], strict=True)]
    settings = Settings(where={"tier": "Pro"})  # Which only the first run records.
    ranking, series = rank(runs, settings=settings), history(runs, settings)
    assert (ranking.items, ranking.runs[0].name < night(4)) == (300, True)
    assert (history(runs).gate().status, series.gate().status) == (0, 1)
    assert all(result.headline.startswith("Only where tier is Pro") for result in (ranking, series))


def test_a_filtered_review_says_so_on_every_picture_and_takes_no_decision():
    decided = marking.record_decision(sample(), Draft(ships=False, name="Release owner"))
    space = decided.with_settings(where={"difficulty": ["hard"]})
    for exhibit in review_exhibits(space.review).values():
        assert "difficulty is hard" in " ".join([exhibit.subtitle, *exhibit.footnotes]), (
            exhibit.title
        )
    assert space.review.sign_off is None
    with pytest.raises(InputError, match="Clear the filter"):
        marking.record_decision(space, Draft(ships=True, name="Release owner"))
    assert space.with_settings(where={}).review.sign_off == decided.sign_off


def test_the_permutation_test_agrees_with_scipys():
    rng = np.random.default_rng(0)
    groups = [rng.integers(-1, 2, size) + shift for size, shift in ((8, 1.0), (30, 0.0), (60, 0.0))]

    def between(*samples):
        centre = np.concatenate(samples).mean()
        return sum(len(sample) * (sample.mean() - centre) ** 2 for sample in samples)

    reference = stats.permutation_test(
        groups, between, alternative="greater", n_resamples=4000, rng=rng
    )
    assert heterogeneity_p([groups], seed=0) == pytest.approx(reference.pvalue, abs=0.015)


@pytest.mark.parametrize(
    ("broken", "headline"),
    [
        (5, "The candidate is worse overall by 5.2 points, with no clear difference by tier"),
        (40, "The change differs by tier: it is worse on Free and Enterprise"),
    ],
)
def test_the_headline_singles_out_a_slice_only_if_slices_differ(broken, headline):
    parts = flips(broken=16, passing=284), flips(broken=broken, passing=100 - broken)
    tiers = ["Enterprise"] * 300 + ["Free"] * 100
    tables = [table(np.concatenate(scores), tier=tiers) for scores in zip(*parts, strict=True)]
    assert compared(*tables, by="tier").headline == headline


def test_a_slice_of_one_item_is_paired():
    tables = [table(scores, tier=["Solo"] + ["Free"] * 9) for scores in flips(broken=1, passing=9)]
    assert {row.design for row in compared(*tables, by="tier").rows} == {"paired"}


def test_a_table_by_slices_keeps_the_tasks_and_their_regression(command, tmp_path):
    command("compare", *SAMPLE, "--by", "difficulty", "--csv", tmp_path / "rows.csv")
    lines = pd.read_csv(tmp_path / "rows.csv")
    assert lines.query("verdict == 'worse'")["task"].tolist() == ["Refund policy"]
    assert {*lines.query("group_by == 'difficulty'")["slice"]} == {"easy", "medium", "hard"}


def test_a_column_of_yes_and_no_groups_and_filters_in_its_own_words_but_a_score_does_not(tmp_path):
    runs = []
    for name, escalated in ("old", 4), ("new", 20):
        lines = {
            "id": [f"t{number}" for number in range(40)],
            "passed": [1, 1, 0, 1] * 10,
            "Broker?": ["Yes"] * 10 + ["No"] * 30,
            "Sent on": ["N"] * (40 - escalated) + ["Y"] * escalated,
        }
        pd.DataFrame(lines).to_csv(tmp_path / f"{name}.csv", index=False)
        runs += read_runs(tmp_path / f"{name}.csv")
    assert (slice_columns(*runs), filter_values(runs)) == (["Broker?"], {"Broker?": ["No", "Yes"]})
    assert {row.items for row in compare(*runs, Settings(where={"Broker?": "yes"})).rows} == {10}
    assert {row.task for row in compare(*runs, Settings(by="Broker?")).rows} == {"Yes", "No"}


def test_under_a_filter_the_volume_is_said_to_be_all_of_such_items():
    tables = [table(scores, tier="Gold") for scores in flips(broken=20, passing=80)]
    line = impact_line(at_volume(tables, where={"tier": "Gold"}))
    assert line.startswith("At 10,000 tickets a week, if all were where tier is Gold: about 2,000")


def at_volume(tables, volume="10,000 tickets a week", **settings):
    baseline, candidate = map(Run.from_frame, tables)
    choices = Choices(settings=Settings(**settings), policy=Policy(volume=volume))
    return Review(baseline=baseline, candidate=candidate, choices=choices)


def test_the_trade_at_a_volume_is_in_failures_and_in_the_headers_currency():
    scores, costs = flips(broken=26, fixed=5, passing=369), ([0.3] * 400, [0.055] * 400)
    review = at_volume(
        metrics(**{"score": run, "cost (€)": cost}) for run, cost in zip(scores, costs, strict=True)
    )
    (row,) = review.decision.rows
    assert review.impact.rows[row].interval.low == pytest.approx(10_000 * row.interval.low)
    assert impact_line(review).startswith(
        "At 10,000 tickets a week: about 520 more failures (250 to 800) and €2,450 saved."
    )


def test_at_a_volume_each_metric_has_its_own_total_in_its_own_units():
    right, toxic = flips(fixed=20, passing=80), flips(fixed=10, failing=90)
    tables = [metrics(correct=right[side], toxic=toxic[side]) for side in (0, 1)]
    line = impact_line(at_volume(tables))
    assert "about 2,000 fewer failures on correct" in line
    assert "about 1,000 more failures on toxic" in line
    ratings = [frame_of({"a": [top, 2, 3, 1] * 20, "b": [5, 2, 3, 1] * 20}) for top in (5, 3)]
    assert "a change of −0.50 in the average of a" in impact_line(at_volume(ratings))


def test_tasks_share_a_volume_by_their_weights():
    tables = flipped_tasks(a={"broken": 10, "passing": 90}, b={"passing": 300})
    totals = [
        [total.total for total in at_volume(tables, "1000", weights=weights).impact.rows.values()]
        for weights in ("tasks", "items")
    ]
    assert totals == [pytest.approx([-50, 0]), pytest.approx([-25, 0])]


@pytest.mark.parametrize("volume", ["many", "10k tickets", "2 million", "1.5", "0", "-3"])
def test_a_volume_that_is_no_plain_number_is_refused(volume):
    with pytest.raises(InputError, match="whole number"):
        Policy(volume=volume)
