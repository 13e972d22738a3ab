import pytest

from evalstats.errors import InputError
from tests.readers.harnesses.support import mean, notes, read_one, scores
from tests.readers.harnesses.synthetic import swe_report

OLDER = {"results.json": {"generated": ["a", "b", "c"], "resolved": ["a"]}}


def test_every_instance_not_resolved_scores_zero_and_the_denominator_is_stated():
    run = read_one({"r.json": swe_report()})
    assert scores(run, "resolved") == [1, 1, 0, 0, 0, 0]
    assert list(notes(run)) == ["missing_items"]
    words = notes(run)["missing_items"]
    assert "2 of all 6 instances are resolved (2 of the 5 submitted)" in words
    assert "1 not submitted, 1 with an empty patch and 1 with an error" in words


def test_predictions_outside_the_chosen_subset_are_not_instances():
    report = swe_report()
    report["submitted_ids"].append("c__c-9")
    assert len(read_one({"r.json": report}).records) == 6


def test_more_instances_than_the_total_is_a_mismatch():
    run = read_one({"r.json": swe_report(total_instances=5)})
    assert "5 stated, 6 found" in notes(run)["aggregate_mismatch"]


def test_an_older_report_needs_a_total_that_holds_its_instances():
    with pytest.raises(InputError, match="Give the total"):
        read_one(OLDER)
    with pytest.raises(InputError, match="more than the total of 2"):
        read_one(OLDER, total=2)


def test_a_report_that_names_only_some_instances_is_never_paired():
    run = read_one(OLDER, total=10)
    assert (mean(run, "resolved"), run.layout, run.has_ids) == (0.1, "totals", False)
    assert read_one(OLDER, total=3).layout == "items"


def test_a_table_with_a_resolved_column_is_no_report():
    rows = [{"instance_id": "a", "resolved": True}, {"instance_id": "b", "resolved": False}]
    assert read_one({"r.jsonl": rows}).format == "table"


def test_a_broken_environment_is_named_and_still_scores_zero():
    blamed = {"infra_failure_ids": ["a__a-3"], "failure_reasons": {"a__a-3": "out_of_memory"}}
    run = read_one({"r.json": swe_report(**blamed)})
    line = run.observations.set_index("item").loc["a__a-3"]
    assert (line["score"], line["reason"]) == (0, "out_of_memory")
    assert "1 instance" in notes(run)["environment_failed"]
