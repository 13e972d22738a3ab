"""Results as tables, figures and displays."""

import pickle

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

from evalstats import Comparison, InputError, Run, Settings, assert_no_regression, compare
from tests.conftest import ROOT
from tests.synthetic import HOSTILE, flips, hostile_tables, tables

TASKS = {"maths": flips(fixed=2, broken=20, passing=18), "law": flips(fixed=4, passing=16)}


def runs(frames):
    return map(Run.from_frame, frames, ("old", "new"))


@pytest.fixture(scope="module")
def result():
    return compare(*runs(tables(TASKS)), Settings(resamples=200))


@pytest.mark.filterwarnings("ignore:Proactor event loop")  # From pyzmq, on Windows.
def test_the_example_notebook_runs_and_shows_no_dump(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    place = {"metadata": {"path": ROOT / "docs"}}
    NotebookClient(notebook, resources=place, startup_timeout=300).execute()
    first, table, broken, figure, ranking = (
        cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"
    )
    for shown in (first, ranking):
        assert "<svg" in shown["text/html"]
        assert len(shown["text/plain"]) < 300
    assert all("Refund policy" in str(shown) for shown in (first, table, broken, figure))


def test_the_frame_and_the_rows_hold_the_results(result):
    frame = result.to_frame().set_index("task")
    assert frame["difference"].to_dict() == pytest.approx(
        {"law": 4 / 20, "maths": -18 / 40, frame.index[-1]: 100 * (4 / 20 - 18 / 40) / 2}
    )
    assert [(row.task, row.verdict) for row in result.rows] == [*frame["verdict"].items()][:2]


def test_examples_are_those_of_the_outcome(result):
    broken = result.examples()
    assert (len(broken), set(broken["task"]), set(broken["change"])) == (20, {"maths"}, {-1})
    assert set(broken["candidate_output"].str[:10]) == {"new answer"}
    assert len(result.examples("fixed")) == 6
    assert [*result.examples("unscored")] == [*broken]
    with pytest.raises(InputError, match="broken"):
        result.examples("broke")


def test_figures_are_in_data_coordinates(result):
    figure = result.figure()
    names = figure.layout.yaxis.ticktext
    drawn = {
        names[round(y)]: (x - less, x, x + more)
        for trace in figure.data
        for x, y, less, more in zip(
            trace.x, trace.y, trace.error_x.arrayminus, trace.error_x.array, strict=True
        )
    }
    for row in result.rows:
        expected = pd.Series([row.interval.low, row.difference, row.interval.high])
        assert drawn[row.task] == pytest.approx(tuple(100 * expected))
    scores = {
        trace.name: sorted(trace.x) for trace in result.figure("scores").data if trace.showlegend
    }
    assert [*scores.values()] == [pytest.approx([80, 95]), pytest.approx([50, 100])]


def test_text_stays_text_in_a_cell_and_a_figure():
    result = compare(*runs(hostile_tables()))
    assert not BeautifulSoup(result._repr_html_(), "html.parser").select("img, script, b")
    assert HOSTILE[:8] not in str(result.figure().to_dict())


def test_every_way_to_a_comparison_gives_the_public_one(result):
    passed = assert_no_regression(*runs(tables({"law": TASKS["law"]})))
    assert {type(passed), type(result)} == {Comparison}
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert result.headline in BeautifulSoup(result.to_html(), "html.parser").h2.text
