"""The pages keep what the user did, through other choices, other pages and bad files."""

from evalstats.report.exhibits.launch import review_launch
from evalstats.ui.opening import sample
from tests.pages.test_pages import (
    PLAIN,
    drop,
    go,
    opened,
    own_main_module,
    paste,
    widget,
    words,
    workspace_of,
)
from tests.synthetic import flips, tables
from tests.workspace.support import decide

__all__ = ["own_main_module"]


def test_a_title_and_a_hidden_row_return_with_their_grouping():
    space = workspace_of([frame.assign(lang=["en", "fr"] * 31) for frame in PLAIN])
    test = opened(space, panel="filter", tab="Edit the charts")
    test.text_input(key="display title").set_value("Ship it").run()
    test.multiselect(key="hidden").set_value([0]).run()
    for column, edits in (("lang", ("", [])), ("", ("Ship it", [0]))):
        test.selectbox(key="slice_by").set_value(column).run()
        title, hidden = test.text_input(key="display title"), test.multiselect(key="hidden")
        assert (title.value, hidden.value) == edits


def test_own_weights_return_after_counting_tasks_equally():
    test = opened(workspace_of(PLAIN), "suite").button_group(key="weights").set_value("own").run()
    widget(test.number_input, "law").set_value(3).run()
    for choice in ("tasks", "own"):
        test.button_group(key="weights").set_value(choice).run()
    assert widget(test.number_input, "law").value == 3


def test_typed_counts_clear_an_error_and_undo_brings_the_files_back():
    test = opened(workspace_of(PLAIN))
    before = words(test)
    drop(test, "bad.csv", b"item,score\n1,inf\n")
    assert "bad.csv" in words(test)
    text = words(paste(test, "412/500\n448/500"))
    assert ("bad.csv" in text, "in place of run0 and run1" in text) == (False, True)
    assert words(widget(test.button, "Undo").click().run()).endswith(before)
    assert "Undo" not in [button.label for button in test.button]


def test_the_row_to_plan_for_survives_a_change_of_page():
    test = opened(workspace_of(PLAIN), "sample_size")
    row = test.selectbox(key="planned row")
    other = next(label for label in row.options if label != row.value)
    row.set_value(other).run()
    assert go(go(test, "data"), "sample_size").selectbox(key="planned row").value == other


def test_a_colour_and_a_launch_title_stay_when_a_run_is_renamed():
    space = workspace_of(PLAIN)
    titles = {review_launch(space.review).usual_title: "Our best yet"}
    test = opened(
        space.with_display(colours={"run1": "#882255"}, titles=titles), tab="Edit the charts"
    )
    test.text_input(key="display candidate").set_value("Osprey").run()
    launch = review_launch(test.session_state.workspace.review)
    assert launch.bars.title == "Our best yet"
    assert {run.name: run.colour for run in launch.runs}["Osprey"] == "#882255"


def test_a_decisions_draft_outlasts_a_look_at_the_examples():
    test = opened(workspace_of(PLAIN), panel="decision")
    widget(test.radio, "Decision").set_value(False).run()
    widget(test.text_area, "Note").set_value("Check law first").run()
    go(go(test, "examples"), "review")
    assert widget(test.radio, "Decision").value is False
    assert widget(test.text_area, "Note").value == "Check law first"


def test_shipping_with_an_accepted_regression_is_recorded_as_that():
    test = opened(sample(), panel="decision")
    (loss,) = (row for row in sample().review.decision.rows if row.verdict == "worse")
    widget(test.radio, "Decision").set_value(True).run()
    widget(test.multiselect, "Regressions accepted").set_value([loss.key]).run()
    widget(test.text_input, "Your name").set_value("A reviewer")
    assert "does not mention" not in words(test.button(key="record").click().run())
    assert test.session_state.workspace.sign_off.accepted == (loss.key,)


def test_without_a_store_the_next_review_starts_from_the_decision_and_can_be_undone():
    test = opened(decide(workspace_of(PLAIN), ships=True))
    assert "Now add the candidate" in words(widget(test.button, "Make this the").click().run())
    assert test.session_state.workspace.chosen[0].name == "run1"
    assert "Decision: Ship" in words(widget(test.button, "Undo").click().run())


def test_the_notice_of_reset_choices_goes_with_the_next_load():
    test = opened(workspace_of(PLAIN).with_display(title="Ship it"))
    for number, is_told in enumerate((True, False)):
        frame = tables({"maths": flips(fixed=30 + number)})[1]
        drop(test, "new.csv", frame.to_csv(index=False).encode())
        assert ("These choices were reset" in words(test)) == is_told
