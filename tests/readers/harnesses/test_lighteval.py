import pytest

from evalstats.errors import InputError
from tests.readers.harnesses.support import defaults, item_means, notes, read_one, scores
from tests.readers.harnesses.synthetic import lighteval, lighteval_row


def test_details_and_results_in_separate_folders_make_one_run():
    run = read_one(lighteval())
    assert (run.name, run.tasks, scores(run, "acc")) == ("small", ("quiz|0",), [0, 1])
    assert list(run.records["output"]) == ["Yes", "Yes"]
    assert list(run.records["expected"]) == ["No", "Yes"]
    assert not run.metrics["slips"].higher_is_better
    assert (defaults(run), list(notes(run))) == ({"acc", "slips"}, ["no_item_mean"])


def test_the_aggregate_is_checked():
    assert "0.9 stated, 0.5 found" in notes(read_one(lighteval(0.9)))["aggregate_mismatch"]


def test_the_results_alone_ask_for_the_details():
    with pytest.raises(InputError, match="--save-details"):
        read_one(dict([list(lighteval().items())[1]]))


def test_details_cut_short_are_refused():
    name, data = next(iter(lighteval().items()))
    with pytest.raises(InputError, match="damaged or cut short"):
        read_one({name: data[:-20]})


def test_splits_that_share_ids_pair_under_another_prompt_and_fewer_samples():
    asked = [(0, "Is 2 odd?"), (1, "Is 3 odd?"), (0, "Is 7 odd?"), (1, "Is 8 odd?")]
    complete, fewer = (
        read_one(lighteval(rows=[lighteval_row(n, prefix + q, acc=1) for n, q in asked[:count]]))
        for prefix, count in (("", 4), ("Think. ", 3))
    )
    assert list(complete.records["item"]) == ["0", "1", "0 (2)", "1 (2)"]
    assert list(fewer.records["item"]) == ["0", "1", "0 (2)"]


def test_a_document_with_a_row_for_each_way_of_sampling_is_one_scored_item():
    rows = [lighteval_row(0, "Is 2 odd?", acc=1), lighteval_row(0, "Is 2 odd?", em=0)]
    run = read_one(lighteval(1, rows))
    assert (scores(run, "acc"), scores(run, "em"), len(item_means(run, "em"))) == ([1], [0], 1)
    assert run.records["item"].nunique() == 1
