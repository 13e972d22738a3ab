import numpy as np
import pytest

from evalstats import read_runs
from evalstats.report.exhibits.details import resources_exhibit
from evalstats.report.text.narrative import findings
from evalstats.review import Review, advice
from tests.synthetic import flips, tables, written

SAME, UNCLEAR = flips(fixed=1, broken=1, passing=900), flips(fixed=5, broken=5, passing=90)
BETTER = flips(fixed=30, passing=70)


def files(folder, scores, *, cost=1.0, latency=1.0, noise=0.1):
    rng = np.random.default_rng(0)
    before, after = tables({"all": scores})
    usual = rng.lognormal(0, 0.3, len(before))
    jitter = rng.lognormal(-(noise**2) / 2, noise, len(before))
    before = before.assign(cost_usd=usual / 100, latency_ms=900 * usual)
    after = after.assign(cost_usd=cost * usual / 100, latency_ms=900 * latency * usual * jitter)
    return written(folder, [before, after])


@pytest.mark.parametrize(
    ("scores", "changes", "step"),
    [
        (SAME, {}, "so decide on cost, speed or other grounds."),
        (SAME, {"cost": 0.58}, "so ship the candidate for its saving: cost down 42%."),
        (SAME, {"cost": 1.3}, "so keep the baseline: the candidate has cost up 30%."),
        (SAME, {"cost": 0.58, "latency": 2}, "so weigh cost down 42% against latency up 100%."),
        (UNCLEAR, {"cost": 0.58}, "acceptable, ship the candidate for its saving: cost down 42%."),
        (flips(passing=40), {"cost": 0.58}, "enough, ship the candidate for its saving"),
        (BETTER, {"cost": 1.3}, "supports shipping, if the gain is worth cost up 30%."),
    ],
)
def test_cost_is_in_the_advice(tmp_path, scores, changes, step):
    (baseline,), (candidate,) = map(read_runs, files(tmp_path, scores, noise=0, **changes))
    review = Review(baseline=baseline, candidate=candidate)
    assert step in advice.next_step(review)
    assert ("(−42%)" in " ".join(findings(review))) == (changes.get("cost") == 0.58)


@pytest.mark.parametrize(
    ("latency", "noise", "status"),
    [(1.5, 0.1, 1), (1.1, 0.1, 0), (1.2, 0, 0), (1.21, 0, 1), (1.25, 0.8, 0), (0.5, 0.1, 0)],
)
def test_a_limit_fails_only_on_a_confirmed_rise_beyond_it(
    command, tmp_path, latency, noise, status
):
    paths = files(tmp_path, UNCLEAR, latency=latency, noise=noise)
    outcome = command("compare", *paths, "--limit", "latency=+20%")
    assert (outcome.status, "past the limit of 20%" in outcome.out) == (status, status == 1)
    assert command("compare", *paths, "--gate").status == 0


@pytest.mark.parametrize("limit", ["latency=20", "latency=-5%", "latency=nan%", "watts=+5%", "5%"])
def test_a_limit_that_makes_no_sense_is_refused(command, tmp_path, limit):
    assert command("compare", *files(tmp_path, UNCLEAR), "--limit", limit).status == 2


def test_a_limit_on_what_one_run_lacks_cannot_be_decided(command, tmp_path):
    before, after = tables({"all": UNCLEAR})
    paths = written(tmp_path, [before.assign(latency_ms=np.arange(100) ** 2 % 97 + 5), after])
    assert command("compare", *paths, "--limit", "latency=+20%").status == 3


def test_fewer_tokens_are_not_called_better(tmp_path):
    before, after = tables({"all": flips(broken=30, passing=70)})
    usual = np.random.default_rng(0).integers(200, 300, 100)
    frames = [
        frame.assign(output_tokens=usual // cut, latency_ms=9 * usual // cut)
        for frame, cut in ((before, 1), (after, 2))
    ]
    (baseline,), (candidate,) = map(read_runs, written(tmp_path, frames))
    lines = resources_exhibit(Review(baseline=baseline, candidate=candidate)).lines
    labels = {
        line.cells[0].text: end.cells[-1].text
        for line, end in zip(lines[::2], lines[1::2], strict=True)
    }
    assert labels == {"Output tokens": "Fewer", "Latency": "Better"}
