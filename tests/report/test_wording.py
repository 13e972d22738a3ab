"""Headlines are short and hide no loss, and pictures say what qualifies them in plain words."""

import re
from itertools import combinations

import numpy as np
import pytest

from evalstats import Settings, audit, history, rank, read_runs
from evalstats.contamination import CorpusFile
from evalstats.model.criteria import Criterion, Policy
from evalstats.model.notes import LONGEST_HEADLINE
from evalstats.report.exhibits.catalogue import review_exhibits
from evalstats.report.exhibits.contamination import matching_grams, scan_exhibit
from evalstats.report.exhibits.suite import suite_headline
from evalstats.report.reports import report_of
from evalstats.report.text.agreement import agreement_headline
from evalstats.review import Review
from evalstats.ui.opening import sample
from evalstats.workspace import checks
from tests.agreement.test_trust import slipping
from tests.analysis.many_runs import nightly, passes, priced, run_of
from tests.conftest import ROOT
from tests.pages.test_pages import opened, own_main_module, words, workspace_of
from tests.report.files import Picture, exported, markdown_tables, markdown_text
from tests.synthetic import flips, review_of, tables

__all__ = ["own_main_module"]

WIN, LOSS = flips(fixed=30, passing=30), flips(broken=20, passing=40)
JARGON = "tasks equal|items equal|be told (from|apart)|\\d v \\d|not checked|No items were left"
METHODS = "Holm|Bonferroni|BCa|ootstrap|esamples"


def long(name):
    return f"{name}: escalations from enterprise customers in the long tail of the {name} queue"


def headline_of(result):
    headline = report_of(result).summary("short").headline
    assert len(headline) <= LONGEST_HEADLINE, headline
    assert ". " not in headline
    return headline


@pytest.mark.parametrize(
    "case", sorted((ROOT / "tests/data/cases").glob("*/")), ids=lambda p: p.name
)
def test_each_cases_headline_is_one_short_sentence(case):
    (baseline,), (candidate,) = map(read_runs, sorted(case.iterdir()))
    assert headline_of(Review(baseline=baseline, candidate=candidate))


@pytest.mark.parametrize(("losses", "wins"), [(1, 1), (2, 2), (1, 9), (12, 1), (3, 0)])
def test_long_names_and_many_losses_leave_a_review_short_and_honest(losses, wins):
    scores = {long(f"task {n}"): LOSS if n < losses else WIN for n in range(losses + wins)}
    review = review_of(tables(scores))
    assert re.search("worse (overall and )?on task", headline_of(review))
    assert len(suite := suite_headline(review, review.decision.suite)) <= LONGEST_HEADLINE
    assert re.search("got worse|a confirmed loss", suite)
    blocked = headline_of(review.with_settings(must_pass=[long("task 0")]))
    assert blocked.startswith("Blocked")
    assert ("got worse too" in blocked) == (losses > 1)
    for criteria in ([{"task": task, "at_least": 0.9} for task in scores], [{"at_least": 0.2}]):
        policy = Policy(criteria=tuple(Criterion(**criterion) for criterion in criteria))
        assert headline_of(review.with_choices(policy=policy)).startswith("Not ready")


def test_a_loss_that_the_average_hides_is_in_the_headline():
    before, after = tables({"intent": flips(passing=200)})
    expected = ["refund"] * 20 + ["other"] * 180
    answers = (["refund"] * 80 + ["other"] * 120, ["other"] * 200)
    frames = [
        frame.assign(expected=expected, output=said, score=np.equal(expected, said) * 1)
        for frame, said in zip((before, after), answers, strict=True)
    ]
    assert headline_of(review_of(frames)) == (
        "The candidate is better on average, but worse on Recall of “refund”"
    )


@pytest.mark.parametrize("leaders", [1, 2, 5])
def test_a_rankings_headline_keeps_the_leaders_losses(leaders):
    runs = [
        run_of(
            long(f"model {n}"),
            {long(f"task {t}"): (WIN if t > 2 else LOSS)[n > 0] for t in range(9)},
        )
        for n in range(1 + leaders)
    ]
    assert "worse than the baseline" in headline_of(rank(runs, runs[0].name))


def test_what_a_ranking_saves_stands_under_its_headline():
    scores = [1.0, 0.0] * 100
    runs = [priced(long(name), [n, *scores], 4 - 3 * n) for n, name in enumerate("ab")]
    ranking = rank(runs)
    assert "too close to call" in headline_of(ranking)
    assert f"{long('b')} costs 75% less than {long('a')}." in markdown_text(ranking)


@pytest.mark.parametrize("falls", [1, 2, 6])
def test_a_historys_headline_keeps_its_fall_and_the_date_stays_in_sight(falls):
    rng = np.random.default_rng(0)
    rates = [[0.8] * 5 + [0.5 if n < falls else 0.8] * 3 for n in range(6)]
    runs = nightly({long(f"task {n}"): passes(rng, rate, 200) for n, rate in enumerate(rates)})
    result = history(runs)
    assert " fell " in headline_of(result)
    summary = report_of(result).summary("short")
    assert "15 December" in " ".join([summary.headline, *summary.findings])


def test_many_judges_with_long_names_get_a_short_headline():
    judges = {f"{long('judge')} {n}": slip for n, slip in enumerate([0.02, 0.02, 0.02, 0.3, 0.3])}
    headline = agreement_headline(slipping(human=0.01, **judges))
    assert len(headline) <= LONGEST_HEADLINE
    assert headline.endswith("and 2 more can be trusted")


@pytest.mark.parametrize(
    "names", [("Ada", "Bo", "Claude"), ("rater_1", "rater_2", "Nova"), ("human", "Nova")]
)
def test_no_agreement_is_stated_while_it_is_a_guess_who_is_a_model(names):
    agreement = slipping(**dict.fromkeys(names, 0.02))
    assert agreement_headline(agreement) == "No answer yet: say which raters are people"


def test_livebenchs_headlines_are_short(real):
    runs = read_runs(real / "table" / "livebench_13012025.parquet")
    longest = sorted(runs, key=lambda run: -len(run.name))[:4]
    assert headline_of(rank(runs, longest[0].name)).startswith("o1-preview-2024-09-12 is best")
    assert headline_of(audit(longest))
    for baseline, candidate in combinations(longest, 2):
        review = Review(baseline=baseline, candidate=candidate)
        has_loss = any(row.verdict == "worse" for row in review.comparison.rows)
        assert bool(re.search("worse (overall and )?on", headline_of(review))) == has_loss


@pytest.mark.parametrize("scores", [{"a": WIN, "b": LOSS}, {"a": ([1], [0])}])
def test_no_export_has_shorthand_or_tells_of_what_did_not_happen(scores):
    review = review_of(tables(scores))
    assert not re.search(JARGON, Picture(exported(review, "svg")).words + markdown_text(review))


def test_a_brief_tells_of_changed_settings_without_naming_a_method():
    settings = Settings(correction="bonferroni", bootstrap="bca", resamples=500, seed=3)
    points = report_of(review_of(tables({"a": WIN, "b": LOSS}), settings=settings)).brief().points
    (changed,) = (point.text for point in points if "Settings changed" in point.text)
    assert "a stricter allowance" in changed
    assert not re.search(METHODS, changed)


def test_a_footnote_explains_only_the_verdicts_in_its_picture():
    exhibits = review_exhibits(sample().review)
    assert "“No meaningful change”" in exhibits["changes"].footnotes[0]
    assert not re.search(f"No meaningful|{METHODS}", " ".join(exhibits["leaks"].footnotes))


@pytest.mark.parametrize(
    ("outcomes", "gap"),
    [
        ({"broken": 7, "passing": 193}, "no gap before"),
        ({"passing": 200}, "same"),
        ({"broken": 1, "passing": 199, "failing": 400}, "<1% wider"),
        ({"fixed": 10, "passing": 60, "failing": 30}, "25% closed"),
    ],
)
def test_the_gap_to_a_perfect_score_is_the_same_only_if_the_score_is(outcomes, gap):
    table = markdown_tables(review_of(tables({"a": flips(**outcomes)})))[1]
    assert table.rows[0][table.header.index("Gap to a perfect score")] == gap


def test_the_contamination_panel_quotes_each_passage_once():
    asked = [" ".join(f"w{item}x{word}" for word in range(12)) for item in range(30)]
    frames = [frame.assign(input=asked) for frame in tables({"a": flips(fixed=10, passing=20)})]
    training = CorpusFile("train.txt", "\n".join(asked[:3]).encode())
    scan = checks.with_training(workspace_of(frames), [training]).run_scan().scan
    exhibit = scan_exhibit(scan)
    assert sorted(line.cells[0].text[:3] for line in exhibit.lines) == ["w0x", "w1x", "w2x"]
    assert exhibit.footnotes[0].startswith("3 of 24 shared phrases")
    assert (len(matching_grams(scan, "")), len(matching_grams(scan, "q0"))) == (3, 8)


def test_the_review_page_names_each_method():
    test = opened(sample())
    shown = ""
    for view in [tab.label for tab in test.tabs]:
        test.session_state["view"] = view
        shown += words(test.run()) + "".join(plot.proto.spec for plot in test.get("plotly_chart"))
        shown += "".join(table.proto.json for table in test.get("bidi_component"))
    for name in ("Wilson", "Bootstrap", "Sign test", "Fisher", "normalized gain", "n-grams"):
        assert name in shown
