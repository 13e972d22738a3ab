import pytest

from evalstats.errors import InputError
from tests.readers.reading import codes, read, read_one, run_from_counts


def counts(run):
    by_task = run.observations.groupby("task")["score"]
    return {task: (scores.sum(), len(scores)) for task, scores in by_task}


def test_counts_become_stand_in_items():
    run = run_from_counts("v1", {"math": (412, 500), "code": (0, 3)})
    assert counts(run) == {"math": (412, 500), "code": (0, 3)}
    assert (run.layout, run.has_ids, codes(run)) == ("totals", False, ["totals_only"])
    assert run.records["item"].is_unique


@pytest.mark.parametrize("pair", [(6, 5), (0, 0), (0.8, 5), (1, 10**12)])
def test_impossible_counts_are_refused(pair):
    with pytest.raises(InputError, match="v1"):
        run_from_counts("v1", {"math": pair})


@pytest.mark.parametrize(
    "text",
    [
        "model,task,passed,total\nbaseline,m,412,1319\ncandidate,m,420,1319\n",
        'model,category,correct,n,score\nbaseline,m,412,"1,319",0.31\ncandidate,m,420,1319,0.32\n',
        "model,task,passed,failed\nbaseline,m,412,907\nbaseline,Total,412,907\ncandidate,m,420,899\n",
        "model,task,result\nbaseline,m,412 of 1319\ncandidate,m,420/1319\n",
        "task,baseline,candidate\nm,412/1319,420/1319\n",
        "task,baseline_passed,candidate_passed,total\nm,412,420,1319\n",
    ],
)
def test_tables_of_counts(text):
    runs = read(text)
    assert {run.name: counts(run) for run in runs} == {
        "baseline": {"m": (412, 1319)},
        "candidate": {"m": (420, 1319)},
    }
    assert [(run.layout, run.shared_lines) for run in runs] == [("totals", None)] * 2


def test_tests_passed_for_each_item_are_not_totals():
    assert read_one("item,passed,total\na,3,4\nb,2,2\n").layout == "items"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,passed,total\na,-1,5\nb,2,9\n", "row 2: -1 of 5 is not possible"),
        ("task,passed\na,412\nb,20\n", "one number alone"),
        ("task,passed,total\na,5,9\nb,12,9\n", "row 3: 12 of 9 is not possible"),
        ("name,passed,total\nv1,5,9\nv2,6,9\n", "row 3.*same run and task"),
    ],
)
def test_unusable_totals_say_why(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
