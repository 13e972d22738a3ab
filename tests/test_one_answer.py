"""The app, the command and Python give one answer under every setting."""

from dataclasses import fields

import numpy as np
import pytest

from evalstats import Settings, assert_no_regression, compare, read_runs
from evalstats.readers.io.source import Source
from evalstats.report.records import review_dict
from evalstats.review.gate import gate
from evalstats.workspace import reading
from evalstats.workspace.workspace import Workspace
from tests.pages.test_pages import opened, own_main_module, words
from tests.synthetic import flips, tables, written

__all__ = ["own_main_module"]

CASES = {
    "metrics": (["toxicity"], "--metric=toxicity"),
    "compute": (["accuracy"], "--compute=accuracy"),
    "added_metrics": (["latency"], "--add-metric=latency"),
    "ignored": (["f1"], "--ignore=f1"),
    "unscored_when": ({"lang": ["fr"]}, "--unscored-when=lang=fr"),
    "lower_is_better": (["passed"], "--lower-is-better=passed"),
    "higher_is_better": (["toxicity"], "--higher-is-better=toxicity"),
    "bounds": ({"f1": (0, 5)}, "--bounds=f1=0:5"),
    "margin": (0.6, "--margin=0.6"),
    "confidence": (0.99999, "--confidence=0.99999"),
    "correction": ("none", "--correction=none"),
    "weights": ({"law": 3}, "--weight=law=3"),
    "unscored": ("worst", "--unscored=worst"),
    "must_pass": (["maths"], "--must-pass=maths"),
    "primary": (["passed"], "--primary=passed"),
    "cluster": ("lang", "--cluster=lang"),
    "where": ({"lang": ["fr"]}, "--where=lang=fr"),
    "by": ("lang", "--by=lang"),
    "task_names": ({"legal": "old law"}, "--same-task=old law=legal"),
    "metric_names": ({"rouge_l": "rouge"}, "--same-metric=rouge=rouge_l"),
    "design_fixed": (True, "--design-fixed"),
    "bootstrap": ("bca", "--bootstrap=bca"),
    "resamples": (300, "--resamples=300"),
    "seed": (5, "--seed=5"),
}
"""A value for each setting, and the flag that gives it."""
NEEDS = {"design_fixed": ["metrics", "task_names"]}
"""Only an edited design needs confirming, and only one without gaps can be guaranteed."""


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Law falls by 50 points and maths gains as much, so that neither language moves."""
    random = np.random.default_rng(0)
    tasks = {
        "law": flips(broken=20, passing=20),
        "maths": flips(fixed=22, broken=2, passing=16),
        "old law": flips(passing=6),
    }
    before, after = (
        frame.rename(columns={"score": "passed"}).assign(
            lang=["en", "fr"] * 43,
            expected="new answer 1",
            **{name: random.random(86).round(3) for name in ("f1", "toxicity", "rouge", "latency")},
        )
        for frame in tables(tasks)
    )
    after = after.replace({"old law": "legal"}).rename(columns={"rouge": "rouge_l"})
    after.loc[45, "f1"] = None
    return written(tmp_path_factory.mktemp("runs"), [before, after])


def loaded(paths):
    space = Workspace()
    for side, path in enumerate(paths):
        space = reading.with_files(space, side, [Source.from_path(path)])
    return space.with_settings(resamples=200)


@pytest.fixture(scope="module")
def space(paths):
    return loaded(paths)


def test_every_setting_has_a_case():
    assert {field.name for field in fields(Settings)} == {*CASES, "pool"}  # Which needs dates.


def refusal(runs, settings):
    try:
        assert_no_regression(*runs, settings)
    except AssertionError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("name", CASES)
def test_one_answer_under(name, paths, space, command):
    cases = {option: CASES[option] for option in (*NEEDS.get(name, ()), name)}
    flags = [flag for _, flag in cases.values()]
    printed = command("compare", *paths, "--resamples=200", *flags, "--gate", "--json")

    for option, (value, _) in cases.items():
        before, space = space, space.with_settings(**{option: value})
    answer = gate(space.review.updated(gated=True))
    assert (review_dict(space.review, answer), answer.status) == (printed.json, printed.status)

    runs = [read_runs(path)[0] for path in paths]
    settings = Settings(
        **{"resamples": 200} | {option: value for option, (value, _) in cases.items()}
    )
    results = compare(*runs, settings).to_dict()
    assert results | {"gate": printed.json["gate"]} == printed.json
    refused = refusal(runs, settings)
    assert refused.endswith(answer.text) if printed.status else not refused

    without = before.review.comparison.to_dict()
    assert results | {"settings": None} != without | {"settings": None}, "It changed nothing."


def test_the_page_shows_the_commands_verdict_for_what_its_controls_set(paths, space, command):
    test = opened(space, panel="filter")
    test.selectbox(key="confidence").set_value(0.9).run()
    test.multiselect(key="must_pass").set_value(["maths"]).run()
    test.selectbox(key="slice_by").set_value("lang").run()
    flags = ["--confidence=0.9", "--must-pass=maths", "--by=lang", "--resamples=200"]
    printed = command("compare", *paths, *flags, "--json").json
    assert review_dict(test.session_state.workspace.review) == printed
    headline = command("compare", *paths, *flags).out.splitlines()[0]
    assert headline.startswith("Blocked")
    assert f"<h2>{headline}</h2>" in words(test)


def test_a_button_and_its_flags_settle_an_assumption_alike(tmp_path, command):
    frames = tables({"maths": flips(fixed=30, passing=30)})
    paths = written(tmp_path, [frame.rename(columns={"score": "Zorp"}) for frame in frames])
    space = loaded(paths)
    (assumption,) = space.review.decision.assumptions
    verdicts = set()
    for answer in assumption.answers:
        printed = command("compare", *paths, "--resamples=200", *answer.flags, "--json").json
        assert review_dict(reading.apply_answer(space, answer).review) == printed
        verdicts.add(printed["verdict"])
    assert verdicts == {"better", "worse"}
