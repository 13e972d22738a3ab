"""The pages keep what the user did, through other choices, other pages and bad files."""

from tests.pages.test_pages import PLAIN, go, opened, own_main_module, widget, words, workspace_of

__all__ = ["own_main_module"]


def test_a_title_and_a_hidden_row_return_with_their_grouping():
    test = opened(workspace_of([frame.assign(lang=["en", "fr"] * 31) for frame in PLAIN]))
    test.button(key="Edit the charts").click().run()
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
    test.sidebar.file_uploader[1].upload("bad.csv", b"item,score\n1,inf\n").run()
    assert "bad.csv" in words(test)
    test.button_group(key="load from").set_value("Counts").run()
    for side, passed in (("baseline", 412), ("candidate", 448)):
        test.number_input(key=f"{side} passed").set_value(passed)
        test.number_input(key=f"{side} total").set_value(500)
    text = words(widget(test.button, "Compare the counts").click().run())
    assert ("bad.csv" in text, "in place of run0 and run1" in text) == (False, True)
    assert words(widget(test.button, "Undo").click().run()).endswith(before)
    assert widget(test.button, "Undo").disabled


def test_the_row_to_plan_for_survives_a_change_of_page():
    test = opened(workspace_of(PLAIN), "sample_size")
    row = test.selectbox(key="planned row")
    other = next(label for label in row.options if label != row.value)
    row.set_value(other).run()
    assert go(go(test, "data"), "sample_size").selectbox(key="planned row").value == other
