import io

import pandas as pd
import pytest

from evalstats import InputError, Run
from evalstats.agreement.choices import labelled_changes
from evalstats.agreement.labelling_form import is_form, labelling_form, read_forms
from evalstats.model.ratings import RaterChoices
from evalstats.readers.io.source import Source


def run(name, output, *, ids=True):
    numbers = range(60) if name == "old" else range(59, -1, -1)
    frame = pd.DataFrame(
        {"item": f"{n:03}", "input": f"=SUM({n})", "output": output(n), "score": n % 2}
        for n in numbers
    )
    return Run.from_frame(frame if ids else frame.drop(columns="item"), name)


def runs(**options):
    """The new run is good on every item, and the old one on every third."""
    old = run("old", lambda n: f"good {n}" if n % 3 == 0 else f"poor {n}", **options)
    return old, run("new", lambda n: f"good {n}!", **options)


def opened(data):
    return pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)


def filled(form):
    for side in "AB":
        good = form[f"Output {side}"].str.startswith("good")
        form[f"Label {side}"] = good.map({True: "Pass", False: "fail"})
    return form


def saved(form):
    return Source.from_bytes("form.csv", form.to_csv(sep=";", index=False).encode("cp1252"))


def test_the_form_is_blind_seeded_and_free_of_formulas():
    old, new = runs()
    data = labelling_form(old, new, "score", items=40)
    form = opened(data)
    assert not any(name in data for name in (b"old", b"new"))
    assert 10 < form["Output A"].str.endswith("!").sum() < 30
    assert form["Question"].str.startswith("'=").all()
    assert labelling_form(new, old, "score", items=40) == data
    assert labelling_form(old, new, "score", items=50).startswith(data)
    assert labelling_form(old, new, "score", items=40, seed=1) != data


@pytest.mark.parametrize("ids", [True, False])
def test_a_sorted_and_resaved_form_reads_back_to_each_run(ids):
    old, new = runs(ids=ids)
    source = saved(filled(opened(labelling_form(old, new, "score"))).sort_values("Question"))
    assert is_form(source)
    changes = labelled_changes(
        read_forms([source], old, new, "score"), RaterChoices(), "old", "new"
    )
    items = old.records["item"]
    assert changes == {("all", item): float(n % 3 != 0) for n, item in enumerate(items)}


def test_half_labelled_rows_are_counted_and_left_out():
    old, new = runs()
    form = filled(opened(labelling_form(old, new, "score", items=10)))
    form.loc[:2, "Label B"] = ""
    ratings = read_forms([saved(form)], old, new, "score")
    assert "3 rows without both labels" in ratings.notes[0].text
    assert len(labelled_changes(ratings, RaterChoices(), "old", "new")) == 7


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("Label A", "maybe", "row 3: the label 'maybe'"),
        ("Label A", "4", "row 3: the label '4' is not pass, fail"),
        ("Form code", "k0", "row 3: the code 'k0' matches no item"),
    ],
)
def test_a_wrong_cell_is_named(column, cell, message):
    old, new = runs()
    form = filled(opened(labelling_form(old, new, "score", items=5)))
    form.loc[1, column] = cell
    with pytest.raises(InputError, match=message):
        read_forms([saved(form)], old, new, "score")


def test_a_form_with_its_earlier_header_still_reads():
    old, new = runs()
    form = filled(opened(labelling_form(old, new, "score")))
    earlier = saved(form.rename(columns={"Form code": "Sheet code"}))
    assert len(read_forms([earlier], old, new, "score").keys) == 120


def test_a_form_for_other_outputs_is_refused():
    old, new = runs()
    source = saved(filled(opened(labelling_form(old, new, "score"))))
    with pytest.raises(InputError, match="matches no item"):
        read_forms([source], old, run("new", str), "score")


def test_each_task_is_labelled_on_its_own_scale():
    def mixed(name):
        rows = (
            {"task": task, "item": n, "output": f"{name} {n}", "score": low + n % steps}
            for task, low, steps in (("facts", 0, 2), ("tone", 1, 5))
            for n in range(10)
        )
        return Run.from_frame(pd.DataFrame(rows), name)

    old, new = mixed("old"), mixed("new")
    for task, labels, scores, wrong in (
        ("facts", ("pass", "fail"), {"1", "0"}, "4"),
        ("tone", ("4", "1"), {"4", "1"}, "pass"),
    ):
        form = opened(labelling_form(old, new, "score", task=task))
        form["Label A"], form["Label B"] = labels
        assert set(read_forms([saved(form)], old, new, "score").cells["people"]) == scores
        with pytest.raises(InputError, match=f"row 2: the label '{wrong}' is not"):
            read_forms([saved(form.assign(**{"Label B": wrong}))], old, new, "score")
