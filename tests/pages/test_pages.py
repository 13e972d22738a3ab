"""Every page on every shape of data, and its controls, without a browser."""

import gc
import sys
import weakref

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import app
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.launch import review_launch
from evalstats.report.writers.files import MEDIA
from evalstats.ui.opening import sample
from evalstats.workspace.runs import load_runs, swap_runs
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.upload import Upload
from tests.conftest import ROOT
from tests.readers.test_transcripts import SHAPES as MESSAGES
from tests.report.files import exported
from tests.synthetic import classifiers, flips, hostile_tables, many_rows, tables

PAGES = [name for pages in app.MENU.values() for name in pages]
RANDOM = np.random.default_rng(0)
PLAIN = tables({"maths": flips(fixed=20, passing=20), "law": flips(broken=2, passing=20)})


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit puts its script in that place, and processes of later tests would run it."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def repeated(frame):
    copies = pd.concat(frame.assign(repeat=n, cluster=frame["item"].str[-1]) for n in range(3))
    return copies.assign(score=copies["score"].where(RANDOM.random(len(copies)) < 0.8, 0))


SHAPES = {
    "one item": lambda: [pd.DataFrame({"score": [score]}) for score in (0, 1)],
    "nothing changed": lambda: tables({"a": flips(passing=9), "b": flips(failing=9)}),
    "a task without scores": lambda: tables({"a": flips(fixed=9), "b": ([1, 1], [None, None])}),
    "no bounds": lambda: [
        pd.DataFrame({"item": range(30), "loss": 900 * RANDOM.random(30)}) for _ in "ab"
    ],
    "two metrics": lambda: [
        frame.assign(f1=RANDOM.random(len(frame)), latency=0) for frame in PLAIN
    ],
    "repeats in clusters": lambda: [repeated(frame) for frame in PLAIN],
    "totals": lambda: [
        pd.DataFrame({"task": ["a", "b"], "passed": [n, 7], "total": 50}) for n in (45, 20)
    ],
    "published": lambda: [
        pd.DataFrame(
            {
                "Benchmark": ["a", "b", "c", "d"],
                "old": ["50.0", "60.0 (CoT)", "70.0", "-"],
                "new": ["40.0", "61.0", "75.0", "10.0"],
                "n": ["200", "", "", ""],
                "stderr": ["", "1.5", "", ""],
            }
        )
    ],
    "side by side": lambda: [
        pd.DataFrame({"question": range(40), "winner": ["A", "B", "B", "tie"] * 10})
    ],
    "nothing in common": lambda: [PLAIN[0], PLAIN[1].assign(task=PLAIN[1]["task"] + "2")],
    "only a baseline": lambda: PLAIN[:1],
    "three runs": lambda: [pd.concat(PLAIN[0].assign(model=name) for name in "xyz")],
    "conversations": lambda: [
        repeated(frame).assign(messages=repr(MESSAGES[shape]))
        for frame, shape in zip(PLAIN, ("chat", "anthropic"), strict=True)
    ],
    "classifiers": classifiers,
    "hostile text": hostile_tables,
    "many rows": lambda: many_rows(90, items=12),
}


def workspace_of(frames):
    space = sample()
    for side, frame in enumerate(frames):
        source = Source.from_bytes(f"run{side}.csv", frame.to_csv(index=False).encode())
        space = load_runs(space, side, Upload.read([source]))
    return space


TABS = ("view", "scan view", "ranking view", "history view")
FOLDS = ("fold settings", "fold launch")
# AppTest cannot click a tab or a fold, and forgets which are open after each run.
SCRIPT = """
import streamlit as st, app
st.session_state.update(st.session_state.kept_open)
app.main()
"""


def opened(space, page="review", *, panel="", tab=""):
    test = AppTest.from_string(SCRIPT, default_timeout=120)
    test.session_state.workspace = space
    test.session_state.kept_open = dict.fromkeys(FOLDS, True) | dict.fromkeys(
        TABS if tab else (), tab
    )
    test.run()
    test = test if page == "review" else go(test, page)
    return test.button(key=f"{panel} panel").click().run() if panel else test


def drop(test, name, content):
    return test.sidebar.file_uploader[0].upload(name, content).run()


def paste(test, text):
    test.sidebar.text_area[0].set_value(text)
    return widget(test.button, "Compare").click().run()


def go(test, page):
    test.switch_page(str(ROOT / "pages" / f"{page}.py")).run()
    assert not test.exception
    return test


def words(test):
    assert not test.exception
    return " ".join(element.proto.body for element in [*test.main.get("html"), *test.main.header])


def widget(elements, label):
    return next(element for element in elements if element.label.startswith(label))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_page_and_export_copes_with(shape):
    space = workspace_of(SHAPES[shape]())
    test = opened(space)
    for page in PAGES:
        assert "<h2>" in words(go(test, page)) or test.main.header, page
        for tab in [tab.label for tab in test.tabs][1:]:
            test.session_state.kept_open = dict.fromkeys(TABS, tab)
            assert not test.run().exception, tab
        test.session_state.kept_open = {}
        for panel in [button.key for button in test.button if str(button.key).endswith(" panel")]:
            assert not test.button(key=panel).click().run().exception, panel
    assert open_review(Source.from_bytes("saved", save_review(space))).ready == space.ready
    if space.compared:
        media = MEDIA.keys() - ([] if space.review.has_items else ["explorer"])
        assert all(exported(space.review, medium) for medium in media)


def test_pages_and_display_options_recompute_and_reread_nothing(monkeypatch):
    test = opened(sample(), tab="Edit the charts")
    for page in PAGES:
        go(test, page)
    for needed in (
        "analysis.align.alignment.Pairing",
        "analysis.decide.Family",
        "analysis.examples._items",
        "analysis.slices.MOST_SLICES",
        "agreement.reliability.Agreement",
        "review.leaks.Leaks",
        "review.judge_check.JudgeCheck",
    ):
        monkeypatch.delattr(f"evalstats.{needed}")
    monkeypatch.delattr(Source, "open")
    go(test, "review")
    test.button_group(key="display interval").set_value("both").run()
    assert test.session_state.workspace.review.display.interval == "both"
    for page in PAGES:
        assert 'es-problem"' not in words(go(test, page))


def test_settings_survive_a_change_of_page_and_a_refused_one_springs_back():
    test = opened(workspace_of(PLAIN))
    test.selectbox(key="confidence").set_value(0.9).run()
    test.number_input(key="margin 0").set_value(2.5).run()
    test.multiselect(key="must_pass").set_value(["law"]).run()
    assert "Blocked: 2 must-pass items got worse in law" in words(go(go(test, "suite"), "review"))
    assert "covers the whole" in words(test.number_input(key="margin 0").set_value(100).run())
    settings = test.session_state.workspace.review.settings
    assert (settings.confidence, settings.margin, test.number_input(key="margin 0").value) == (
        0.9,
        {"score": 0.025},
        2.5,
    )


def test_the_choice_about_unscored_items_settles_a_withheld_verdict():
    test = opened(workspace_of(tables({"maths": ([0] * 10 + [1] * 30, [1] * 30 + [None] * 10)})))
    assert "No verdict yet" in words(test)
    assert "better by 33.3 points" in words(test.radio(key="unscored").set_value("exclude").run())


def test_tasks_and_directions_can_be_corrected_on_the_data_page():
    test = opened(workspace_of(SHAPES["nothing in common"]()), "data")
    assert "no task in common" in words(test)
    widget(test.selectbox, "The candidate’s “maths2”").set_value("maths").run()
    assert "is better by 50.0 points" in words(go(test, "review"))
    widget(go(test, "data").button_group, "Better in score").set_value(False).run()
    assert "is worse by 50.0 points" in words(go(test, "review"))
    widget(go(test, "data").selectbox, "Possible scores of score").set_value("0 to 10").run()
    assert "0.50 on the 0–10 scale" in words(go(test, "review"))


@pytest.mark.parametrize(
    ("pasted", "answer"),
    [
        ("Old prompt: 412 of 500\nNew prompt 448/500", "better by 7.2 points"),
        ("88.6 of 100\n90 of 100", "88.6 of 100 is not a count of items"),
        ("Benchmark\tOld\tNew\nMaths\t50.0\t62.0\nLaw\t81\t80", "No verdict from scores alone"),
        ("We did much better this time.\nShip it!", "The pasted text is no table"),
    ],
)
def test_pasted_text_reaches_a_verdict_or_is_refused(pasted, answer):
    assert answer in words(paste(opened(sample()), pasted))


def test_examples_can_be_filtered_searched_and_stepped_through():
    test = opened(sample(), "examples")
    assert test.button_group(key="examples outcome").options[:2] == ["Broken 29", "Fixed 6"]
    first = words(test)
    assert first != words(widget(test.button, "Next").click().run())
    test.selectbox(key="examples row").set_value(-1).run()
    test.text_input(key="examples search").set_value("ORDER-002").run()
    assert "item order-002" in words(test)
    assert test.button_group(key="examples outcome").options[-1] == "All 1"


def test_slices_are_labelled_as_exploration():
    test = opened(sample(), panel="filter")
    assert "Exploration: grouped by channel" in words(
        test.selectbox(key="slice_by").set_value("channel").run()
    )


def test_the_guarantee_waits_for_confirmation_after_the_weights_are_edited():
    test = opened(workspace_of(PLAIN), "suite")
    assert "these were edited" in words(test.button_group(key="weights").set_value("items").run())
    assert "worth 62 independent ones" in words(test.checkbox(key="design_fixed").check().run())


def test_a_new_eval_can_be_planned_without_runs():
    test = opened(workspace_of(PLAIN[:1]), "sample_size")
    # (1.96 + 0.84)² × 0.2 ÷ 0.05², rounded up.
    assert "takes about 628 items" in words(test)


def test_repeats_can_stand_as_raters():
    test = opened(workspace_of(SHAPES["repeats in clusters"]()), "judges")
    assert "repeat 1, repeat 2 and repeat 3" in words(
        widget(test.button, "Use the runs’ repeats").click().run()
    )


def test_a_failure_on_one_page_loses_nothing(monkeypatch):
    space = workspace_of(PLAIN)
    test = opened(space)
    monkeypatch.setattr("evalstats.review.review.item_table", lambda *_: 1 / 0)
    assert test.switch_page(str(ROOT / "pages" / "examples.py")).run().exception
    assert space.review.decision.headline in words(go(test, "review"))


def test_nothing_outside_a_visitors_own_state_holds_their_runs():
    space = workspace_of(PLAIN)
    test, run = opened(space), weakref.ref(space.review.baseline)
    for page in PAGES:
        go(test, page)
    del space, test
    opened(sample())  # Streamlit keeps the last script that ran.
    gc.collect()
    assert run() is None


def test_own_weights_move_the_suite_score():
    test = opened(workspace_of(PLAIN), "suite").button_group(key="weights").set_value("own").run()
    assert "from 50.0 to 100.0" in words(widget(test.number_input, "law").set_value(0).run())


def test_rows_can_be_hidden_and_tasks_renamed():
    test = opened(workspace_of(PLAIN), tab="Edit the charts")
    test.multiselect(key="hidden").set_value([0]).run()
    widget(test.selectbox, "Rename a task").set_value("maths").run()
    test.text_input(key="task name").set_value("Sums").run()
    assert "Sums" in test.get("plotly_chart")[0].proto.spec
    assert test.session_state.workspace.review.display.hidden == (("law", "score"),)


def test_a_column_of_categories_can_become_the_tasks():
    test = opened(
        workspace_of(
            [frame.rename(columns={"task": "Category"}).assign(item=range(62)) for frame in PLAIN]
        ),
        panel="filter",
    )
    assert "All items count as one task" in words(test)
    test.selectbox(key="slice_by").set_value("Category").run()
    assert "Exploration" not in words(widget(test.button, "Use Category as the task").click().run())
    assert [row.task for row in test.session_state.workspace.review.decision.rows] == [
        "law",
        "maths",
    ]


def test_two_runs_whose_names_say_nothing_get_a_question():
    both = pd.concat(frame.assign(model=name) for frame, name in zip(PLAIN, "yx", strict=True))
    test = drop(opened(sample()), "runs.csv", both.to_csv(index=False).encode())
    assert "Which one do you have today?" in words(test)
    assert "Candidate x against baseline y" in words(widget(test.button, "y").click().run())


def test_a_corrected_column_applies_to_both_runs_and_to_the_next_upload():
    frames = [frame.rename(columns={"task": "Category"}).assign(item=range(62)) for frame in PLAIN]
    test = opened(workspace_of(frames), "data")
    widget(test.selectbox, "Use Category as").set_value("task").run()
    assert test.session_state.workspace.review.baseline.tasks == ("law", "maths")
    drop(test, "v3.csv", frames[1].to_csv(index=False).encode())
    review = test.session_state.workspace.review
    assert (review.candidate.name, review.candidate.tasks) == ("v3", ("law", "maths"))


def test_two_columns_of_one_file_can_be_chosen_as_the_runs():
    test = opened(workspace_of([pd.DataFrame({"question": range(20), "terse": 0, "chatty": 1})]))
    widget(test.selectbox, "The baseline’s column").set_value("terse").run()
    assert "better by 100.0 points" in words(
        widget(test.selectbox, "The candidate’s column").set_value("chatty").run()
    )


def test_the_values_of_a_column_are_offered_as_the_runs():
    long = {"item": [*range(20)] * 2, "arm": ["after"] * 20 + ["before"] * 20}
    test = opened(workspace_of([pd.DataFrame(long | {"score": [1] * 20 + [0] * 20})]))
    widget(test.button, "Yes: before is the baseline, and after the candidate").click().run()
    assert "better by 100.0 points" in words(test)


def test_one_click_says_that_blanks_among_ticks_are_failures():
    ticks = ({"item": range(40), "resolved": ["yes"] * n + [""] * (40 - n)} for n in (36, 16))
    test = opened(workspace_of([*map(pd.DataFrame, ticks)]))
    assert "worse by 50.0 points" in words(widget(test.button, "It means no").click().run())


def test_a_metric_that_the_repeats_allow_can_be_picked_and_survives_a_swap():
    test = opened(workspace_of([repeated(frame) for frame in PLAIN]), panel="filter")
    assert "pass^3: the chance that all of 3 tries pass" in test.multiselect(key="metrics").options
    test.multiselect(key="metrics").set_value(["pass^3"]).run()
    review = swap_runs(test.session_state.workspace).review
    assert {row.metric for row in review.decision.rows} == {"pass^3"}


def test_a_cell_of_the_confusion_matrix_narrows_the_examples():
    test = opened(workspace_of(classifiers()))
    cells = test.session_state.workspace.review.decision.confusion.cells
    test.session_state.cell = next(cell for cell in cells if cell.candidate == 74)
    test.session_state.focus, test.session_state.outcome = None, "all"
    assert "1 of 74" in [text.value for text in go(test, "examples").text]


@pytest.mark.parametrize("shape", ["no bounds", "two metrics", "repeats in clusters", "totals"])
def test_launch_pictures_are_drawn_for_a_review_and_a_ranking(shape):
    test = opened(workspace_of(SHAPES[shape]()))
    for page, tabs in (("review", "view"), ("ranking", "ranking view")):
        test.session_state[tabs] = "Launch pictures"
        figures = " ".join(chart.proto.spec for chart in go(test, page).get("plotly_chart"))
        assert "Bold: the best in its row" in figures


def test_the_launch_choices_outlast_saving():
    test = opened(workspace_of(PLAIN), tab="Launch pictures")

    def choose(widget, name, value):
        assert not getattr(test, widget)(key=f"launch {name}").set_value(value).run().exception

    choose("toggle", "candidate_first", True)
    choose("color_picker", "colour 0", "#123456")
    choose("multiselect", "hidden", [0])
    choose("text_input", "titles", "Our best yet")
    choose("button_group", "dark", True)
    saved = Source.from_bytes("a.evalstats", save_review(test.session_state.workspace))
    review = open_review(saved).review
    launch = review_launch(review)
    assert (launch.bars.title, launch.benchmark.lines[0].cells[0].text, review.display.dark) == (
        "Our best yet",
        "maths",
        True,
    )
    assert (launch.runs[0].name, launch.runs[0].colour) == ("run1", "#123456")
