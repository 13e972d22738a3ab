"""Release criteria: each kind of bar, its outcomes, and one answer from the file everywhere."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from evalstats import (
    InputError,
    ReadOptions,
    Run,
    Settings,
    assert_no_regression,
    compare,
    history,
    rank,
    read_criteria,
    read_runs,
)
from evalstats.analysis.gate import FAILED, PASSED, UNDECIDED, comparison_gate
from evalstats.model.criteria import Criterion, Policy
from evalstats.stats.levels import quantile_ci
from evalstats.workspace.criteria_file import Criteria
from tests.analysis.many_runs import frame_of, night, nightly, passes, priced
from tests.analysis.support import compared, flipped_tasks, flips, metrics, table, tasks
from tests.conftest import ROOT, SAMPLE
from tests.report.files import picture_titled, slides_of, text_of
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "criteria"
RELEASE = ROOT / "sample_data" / "release.toml"


def gate_of(result, *criteria):
    return comparison_gate(result, Policy(criteria=tuple(Criterion(**keys) for keys in criteria)))


def line_of(result, **keys):
    return gate_of(result, keys).checklist[0]


def stated(*criteria):
    return Criteria(policy=Policy(criteria=tuple(Criterion(**keys) for keys in criteria)))


def outcomes(entry):
    return [line["outcome"] for line in entry["criteria"]]


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_a_trap_of_criteria_holds(command, trap):
    check_trap(command, trap, TRAPS)


def test_a_floor_on_a_pass_rate_has_wilsons_interval_and_says_what_would_settle_it():
    line = line_of(compared(*flips(passing=40)), at_least=0.95)
    assert line.interval.low == pytest.approx(proportion_confint(40, 40, method="wilson")[0])
    assert (line.outcome, line.items_to_settle) == ("unproven", 73)
    assert line_of(compared(*flips(passing=73)), at_least=0.95).outcome == "met"


@pytest.mark.parametrize("items", [4, 30, 100])
def test_no_true_pass_rate_or_loss_on_its_threshold_is_met_over_5_percent_of_the_time(items):
    rates = np.linspace(0.01, 0.6, 60)
    counts = np.arange(min(items, 12) + 1)
    chances = stats.binom.pmf(counts[:, None], items, rates)
    for bound, counted in (
        ("at_least", "fixed"),
        ("at_most", "fixed"),
        ("loses_at_most", "broken"),
    ):
        rest = "failing" if counted == "fixed" else "passing"
        results = (compared(*flips(**{counted: n, rest: items - n})) for n in counts)
        bars = [{bound: rate} for rate in rates]
        met = [[line.outcome == "met" for line in gate_of(r, *bars).checklist] for r in results]
        assert (chances * met).sum(axis=0).max() <= 0.05


def test_a_rule_and_a_close_call_are_written_in_full():
    line = line_of(compared(*flips(passing=1699, failing=301)), name="It is right", at_least=0.8498)
    assert line.reason == "The criterion “It is right”: 84.95% misses the bar (at least 84.98%)."


def test_the_checklist_leads_every_report(command, tmp_path):
    files = {name: tmp_path / name for name in ("html", "markdown", "pptx")}
    flags = [part for name, path in files.items() for part in (f"--{name}", path)]
    printed = command("compare", *SAMPLE, "--criteria", RELEASE, *flags).out
    deck = " ".join(map(text_of, slides_of(files["pptx"].read_bytes())))
    checksum = hashlib.sha256(RELEASE.read_bytes()).hexdigest()
    order = [
        "Not ready: Refund",
        "Mixed: worse",
        "✕ Missed",
        "89.9%",
    ]
    for text in (printed, deck, *(files[name].read_text("utf-8") for name in ("html", "markdown"))):
        places = [text.index(part) for part in order]
        assert places == sorted(places)
        assert "at least 85%" in text
        assert f"release.toml (checksum {checksum[:12]}" in text
    chart = picture_titled("Release criteria", files["html"].read_bytes())
    assert len(chart.marks) == 5


def test_a_value_on_its_threshold_is_not_missed():
    result = compared(*flips(passing=85, failing=15))
    assert line_of(result, at_least=0.85, proof=False).outcome == "met"
    assert line_of(result, at_most=0.85).outcome == "unproven"


def test_a_graded_floor_allows_for_a_collapse_that_the_sample_lacks():
    scores = np.linspace(0.87, 0.89, 20)
    assert line_of(compared(scores, scores), at_least=0.85).outcome == "unproven"


@pytest.mark.parametrize(("count", "level"), [(72, 0.95), (500, 0.95), (31, 0.5)])
def test_a_quantiles_interval_is_scipys(count, level):
    values = np.random.default_rng(0).lognormal(size=count)
    ours = quantile_ci(values, np.arange(count), level, 0.95)
    assert (ours.low, ours.high) == stats.quantile_test(values, p=level).confidence_interval()


def test_under_72_attempts_no_ceiling_on_the_95th_percentile_is_proven():
    def outcome(count, attempts=1):
        times = [[100.0 + item] * attempts for item in range(count)]
        result = compared(*[metrics(score=[1] * count, latency_ms=times)] * 2)
        return line_of(result, metric="latency", statistic="p95", at_most=5000).outcome

    assert [outcome(71), outcome(72), outcome(20, attempts=5)] == ["unproven", "met", "unproven"]


def test_a_percentage_is_of_the_baseline_and_a_rise_is_the_loss_of_a_cost():
    costs = np.linspace(1, 3, 200)
    result = compared(*(metrics(score=[1] * 200, cost=factor * costs) for factor in (1, 1.1)))
    lines = [line_of(result, metric="cost", loses_at_most=most) for most in ("5%", "20%")]
    assert [(line.outcome, line.threshold) for line in lines] == [
        ("missed", pytest.approx(0.1)),
        ("met", pytest.approx(0.4)),
    ]


@pytest.mark.parametrize(("scores", "by_the_rest"), [([1] * 200, "met"), ([1, 0] * 100, "missed")])
def test_unscored_items_that_could_change_the_outcome_leave_it_unmeasured(scores, by_the_rest):
    runs = [1] * 390, scores + [None] * 190
    assert line_of(compared(*runs), at_least=0.7).outcome == "unmeasured"
    assert line_of(compared(*runs, unscored="exclude"), at_least=0.7).outcome == by_the_rest


def test_an_unfamiliar_column_in_the_overall_row_fails_no_floor():
    tables = [metrics(score=[1] * 100, zorp=scores * 50) for scores in ([0, 1], [1, 0])]
    assert line_of(compared(*tables), at_least=0.9).outcome == "unmeasured"
    assert line_of(compared(*tables, higher_is_better="zorp"), at_least=0.9).outcome == "missed"


def test_no_outcome_rests_on_a_guessed_direction():
    tables = [metrics(zorp=scores) for scores in flips(broken=35, failing=65)]
    answer = gate_of(compared(*tables), {"loses_at_most": 0.02})
    assert (answer.status, answer.checklist[0].outcome) == (UNDECIDED, "unmeasured")
    assert gate_of(compared(*tables, lower_is_better="zorp"), {"loses_at_most": 0.02}).status == 0


@pytest.mark.parametrize(
    "keys", [{"metric": "scor"}, {"where": {"tier": ("Gold",)}}, {"where": {"plan": ("Free",)}}]
)
def test_a_criterion_that_measures_nothing_never_passes(keys):
    answer = gate_of(compared(*[table([1] * 100, tier="Free")] * 2), keys | {"at_least": 0.5})
    assert (answer.status, answer.checklist[0].outcome) == (UNDECIDED, "unmeasured")
    assert "Choose from" in answer.checklist[0].reason


def test_an_unknown_value_of_free_text_is_not_answered_with_the_texts():
    lines = table([1] * 10, remark=[f"secret {number}" for number in range(10)])
    assert (
        "secret" not in line_of(compared(lines, lines), where={"remark": ("x",)}, at_least=0).reason
    )


def test_a_tolerated_loss_leaves_the_overall_row_but_excuses_no_must_pass_item():
    steady = {"passing": 900, "failing": 100}
    tables = flipped_tasks(a={"broken": 80, "passing": 920}, b=steady, c=steady)
    tolerated = {"task": "a", "loses_at_most": 0.12}
    assert compared(*tables).overall.verdict == "worse"
    assert gate_of(compared(*tables), tolerated).status == PASSED
    assert gate_of(compared(*tables, must_pass="a"), tolerated).status == FAILED


def test_a_loss_tolerated_in_a_metric_excuses_only_the_tasks_that_stay_within_it():
    falls = {"a": {"broken": 20, "passing": 480}, "b": {"broken": 50, "passing": 450}}
    result = compared(*flipped_tasks(**falls, c={"passing": 500}))
    tight, loose = (gate_of(result, {"metric": "score", "loses_at_most": x}) for x in (0.08, 0.12))
    assert [answer.checklist[0].outcome for answer in (tight, loose)] == ["met", "met"]
    assert (tight.status, loose.status) == (FAILED, PASSED)
    assert gate_of(result, {"loses_at_most": 0.12}).status == FAILED


def test_a_floor_written_as_a_share_is_refused_on_a_score_out_of_100():
    result = compared(*[metrics(accuracy=np.linspace(40, 90, 50))] * 2)
    with pytest.raises(InputError, match="write 85"):
        line_of(result, at_least=0.85)


def test_a_median_of_passes_and_fails_is_refused():
    with pytest.raises(InputError, match="only ever 0 or 1"):
        line_of(compared(*flips(passing=70, failing=30)), statistic="median", at_least=0.9)


@pytest.mark.parametrize(("most", "status"), [(0.25, PASSED), (0.15, FAILED)])
def test_a_slice_fails_only_beyond_a_tolerated_loss(most, status):
    tiers = ["Free"] * 500 + ["Pro"] * 500
    tables = [table(scores, tier=tiers) for scores in flips(broken=100, passing=900)]
    assert gate_of(compared(*tables, by="tier"), {"loses_at_most": most}).status == status


def test_a_ranking_says_when_a_candidate_meets_the_criteria_and_is_not_ready():
    runs = nightly(np.array(flips(broken=60, passing=940)))
    ranking = rank(runs, runs[0], criteria=stated({"at_least": 0.8}))
    assert ranking.headline.endswith("met the criteria, but lost elsewhere")


def test_a_criterion_that_could_mean_several_numbers_is_refused():
    ratings = tasks(a=[1, 0] * 10, b=[1, 2, 3, 4, 5] * 4)
    with pytest.raises(InputError, match=r"Criterion 1: .* different ranges .* Name a task"):
        line_of(compared(ratings, ratings), metric="score", at_least=0.5)
    two = metrics(accuracy=[1, 0] * 10, f1=[1, 0] * 10)
    with pytest.raises(InputError, match="Name a metric"):
        line_of(compared(two, two), task="all", at_least=0.5)


def test_side_metrics_guard_and_do_not_lead():
    same, up, down = (
        flips(passing=60, failing=40),
        flips(fixed=40, passing=60),
        flips(broken=40, passing=60),
    )

    def verdict(accuracy, relevance):
        tables = [metrics(accuracy=accuracy[run], relevance=relevance[run]) for run in (0, 1)]
        return compared(*tables, primary="accuracy").verdict

    assert [verdict(same, up), verdict(same, down), verdict(up, same)] == [
        "unclear",
        "worse",
        "better",
    ]


def test_primary_metrics_make_the_overall_row_and_the_ranking():
    def run(name, accuracy, relevance):
        scores = metrics(accuracy=np.arange(100) < accuracy, relevance=np.arange(100) < relevance)
        return Run.from_frame(scores.assign(task=["a", "b"] * 100), name)

    runs, settings = [run("x", 60, 100), run("y", 80, 10)], Settings(primary="accuracy")
    assert compare(*runs, settings).overall.difference == pytest.approx(20)
    assert [(run.name, run.score) for run in rank(runs, settings=settings).runs] == [
        ("y", pytest.approx(80)),
        ("x", pytest.approx(60)),
    ]


def test_a_ranking_names_the_best_and_the_cheapest_that_meet_the_bar():
    scores = passes(np.random.default_rng(0), [0.7, 0.97, 0.9, 0.85, 0.75], 1000)
    runs = [*map(priced, ["old", "dear", "good", "cheap", "weak"], scores, [1, 9, 3, 2, 1])]
    bar = stated({"at_least": 0.8}, {"metric": "cost", "at_most": 5})
    ranking = rank(runs, "old", criteria=bar)
    assert ranking.headline == "2 of 4 candidates meet the bar, led by good"
    assert ranking.gate.status == PASSED
    assert rank(runs, "old", criteria=stated({"at_least": 0.99})).gate.status == FAILED


def test_without_a_baseline_a_ranking_measures_no_change():
    runs = nightly(passes(np.random.default_rng(0), [0.9, 0.5], 300))
    ranking = rank(runs, criteria=stated({"at_least": 0.8}, {"loses_at_most": 0.1})).to_dict()
    assert [*map(outcomes, ranking["runs"])] == [["met", "unmeasured"], ["missed", "unmeasured"]]


def test_a_history_sets_the_newest_run_against_the_level_before_its_fall():
    runs = nightly(passes(np.random.default_rng(0), [0.8] * 4 + [0.7] * 8, 2000))
    assert history(runs).gate().status == FAILED
    tight, loose = (
        history(runs, criteria=stated({"loses_at_most": most})) for most in (0.05, 0.15)
    )
    assert (tight.gate().status, loose.gate().status) == (FAILED, PASSED)
    assert tight.checklist[0].value == pytest.approx(-0.1, abs=0.02)


@pytest.mark.parametrize("nights_since", [2, 6])
def test_a_history_sets_a_cost_or_a_segment_against_its_own_level_before_a_step(nights_since):
    tiers = ["Gold"] * 50 + ["Free"] * 50

    def run(number):
        is_late = number >= 9 - nights_since
        scores = [1] * 10 + [int(not is_late)] * 40 + [int(is_late)] * 40 + [1] * 10
        costs = np.linspace(1, 2, 100) * (1.6 if is_late else 1)
        lines = [frame_of(scores, metric="score"), frame_of(costs, metric="cost")]
        return Run.from_frame(pd.concat(part.assign(tier=tiers) for part in lines), night(number))

    runs = [*map(run, range(9))]
    bar = stated(
        {"metric": "cost", "loses_at_most": "20%"},
        {"where": {"tier": ("Gold",)}, "loses_at_most": 0.1},
    )
    assert [line.value for line in history(runs, criteria=bar).checklist] == pytest.approx(
        [0.9, -0.8]
    )


def test_in_a_history_a_gain_in_one_task_excuses_no_old_fall_in_another():
    high, low = [1] * 180 + [0] * 20, [1] * 120 + [0] * 80
    runs = nightly({"a": [high] * 3 + [low] * 6, "b": [low] * 3 + [high] * 6})
    result = history(runs, criteria=stated({"metric": "score", "loses_at_most": 0.1}))
    assert (result.checklist[0].outcome, result.gate().status) == ("met", FAILED)


def test_the_command_python_and_a_saved_review_give_one_answer(command, tmp_path):
    saved = tmp_path / "review.evalstats"
    given = command("compare", *SAMPLE, "--criteria", RELEASE, "--save", saved, "--json")
    assert (given.status, outcomes(given.json)) == (1, ["missed", "unproven", "met", "met", "met"])
    assert given.json["headline"] == "Not ready: Refund policy misses the bar"
    reopened = command("compare", saved, "--json")
    assert (reopened.status, reopened.json) == (1, given.json)
    runs = [read_runs(path)[0] for path in SAMPLE]
    assert compare(*runs, criteria=read_criteria(RELEASE)).to_dict() == given.json
    with pytest.raises(AssertionError, match="Not ready"):
        assert_no_regression(*SAMPLE, criteria=RELEASE)
    ranked = command("rank", *SAMPLE, "--baseline", SAMPLE[0], "--criteria", RELEASE, "--json")
    assert (ranked.status, ranked.json["runs"][0]["criteria"]) == (1, given.json["criteria"])
    followed = command("history", *SAMPLE, "--criteria", RELEASE, "--json")
    assert (followed.status, followed.json["criteria"]) == (1, given.json["criteria"])


def test_a_limit_is_saved_with_the_review_and_in_the_criteria(command, tmp_path):
    saved, criteria = tmp_path / "review.evalstats", tmp_path / "bar.toml"
    flags = ("--limit", "latency=+10%", "--must-pass", "Account security")
    given = command(
        "compare", *SAMPLE, *flags, "--save", saved, "--save-criteria", criteria, "--json"
    )
    assert outcomes(given.json) == ["missed"]
    assert command("compare", saved, "--json").json["gate"] == given.json["gate"]
    assert command("compare", *SAMPLE, "--criteria", criteria, "--json").json == given.json


def test_flags_override_the_file_and_switch_off_nothing_else(command):
    folder = TRAPS / "file-answers-a-question"
    arguments = ("compare", folder / "baseline.csv", folder / "candidate.csv")
    arguments += ("--criteria", folder / "release.toml")
    assert command(*arguments, "--higher-is-better", "refused").status == PASSED
    assert command(*arguments, "--confidence", "0.9").status == FAILED


@pytest.mark.parametrize("room", [1e-320, 1e-200])
def test_no_count_of_items_settles_a_bar_that_is_cleared_by_next_to_nothing(tmp_path, room):
    (path := tmp_path / "bar.toml").write_text(f"[[criteria]]\nloses_at_most = {room}")
    run = Run.from_frame(table([1, 0] * 10))
    (line,) = compare(run, run, criteria=path).to_dict()["criteria"]
    assert (line["outcome"], line["items_to_settle"]) == ("unproven", None)


def test_a_written_file_reads_back_whole(tmp_path):
    awkward = 'a "b" \\ [c]\n= d'
    written = Criteria(
        policy=Policy(
            "no-worse",
            limits={"latency": 0.2, "cost": 1e-8},
            name=awkward,
            criteria=(
                Criterion(name=awkward, task=awkward, at_least=0, where={awkward: ("1", "b")}),
                Criterion(metric="cost", statistic="p95", loses_at_most="20%", proof=False),
            ),
        ),
        read_options=ReadOptions(columns={"score": ["a", "b"], "item": ""}, score_words={"ok": 1}),
        settings=Settings(bounds={"a": None, "b": (1, 7)}, margin=0.02, primary="a"),
    )
    (path := tmp_path / "bar.toml").write_bytes(written.to_toml())
    read = read_criteria(path)
    assert replace(read, policy=replace(read.policy, file="", sha256="")) == written


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[criteria]\nat_least = 1", r"not valid TOML: .*line 1"),
        (
            "[[criteria]]\nat_leest = 0.9",
            "criterion 1: there is no key “at_leest”. Did you mean “at_least”",
        ),
        ("[[critera]]\nat_least = 0.9", "Did you mean “criteria”"),
        ("[criteria]\nat_least = 0.9", "double brackets"),
        ("[compare]\nlower-is-better = 'x'", r"\[compare\]: .* Did you mean “lower_is_better”"),
        ("[compare]\nconfidence = 95", r"\[compare\]: The confidence is 95"),
        ("[read]\ncolumns = { id = 'x' }", r"\[read\]: 'id' is not a column role"),
        ("[[criteria]]\nname = 'Fast'\ntask = 'a'", r"criterion 1 \(“Fast”\): It sets no bar"),
        ("[[criteria]]\nat_least = '85%'", "criterion 1: “at_least” cannot be '85%'"),
        ("[[criteria]]\nat_least = nan", "Give a finite number"),
        ("[[criteria]]\nat_most = 1e300", "criterion 1: at_most is too large"),
        ("[[criteria]]\ngains_at_least = '9999999999%'", "gains_at_least is too large"),
        ("[limits]\nlatency = '9999999999%'", "write each as"),
        ("[[criteria]]\nat_most = 1\nstatistic = 'p99'", "Choose mean or median or p95"),
        ("require = 'no worse'", "Choose better or no-worse"),
        ("[[criteria]]\nat_most = 1\nproof = 'no'", "Write true or false"),
        ("[[criteria]]\nat_most = 1\nwhere = 'Pro'", "as in where = { tier"),
        ("[[criteria]]\nat_most = 1\nwhere.tier.not = 'Pro'", "“where” cannot be"),
        pytest.param(f"volume = {'9' * 5000}", "not valid TOML", id="long"),
        pytest.param(f"volume = 0x{'f' * 5000}", "not valid TOML", id="hexadecimal"),
        ("[[criteria]]\nloses_at_most = -0.1", "without a sign"),
        ("[[criteria]]\nloses_at_most = 'some'", "or a percentage"),
        ("[[criteria]]\nat_least = 0.9\nat_most = 1", "Make a criterion of each"),
        (
            "[[criteria]]\nat_most = 0.5\n[[criteria]]\nat_least = 0.9",
            "criterion 2 asks for at least 0.9, and criterion 1",
        ),
        (
            "[[criteria]]\nat_least = 85",
            "criterion 1: at_least is 85, which is off the 0–1 scale.*write 0.85",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_a_remedy(tmp_path, text, message):
    (path := tmp_path / "bar.toml").write_text(text, "utf-8")
    run = Run.from_frame(table([1, 0] * 10))
    with pytest.raises(InputError, match=f"^bar.toml.*{message}"):
        compare(run, run, criteria=path)
