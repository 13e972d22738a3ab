"""What users saved with an earlier release opens whole."""

import csv
import io
import json
import shutil
import zipfile

import msgspec
import pytest

from evalstats import ReadOptions, Settings, read_runs
from evalstats.agreement.labelling_form import read_forms
from evalstats.readers.io.source import Source
from evalstats.report.exhibits.release_log import log_csv
from evalstats.review.annotations import Annotation, Grade
from evalstats.workspace.saved import open_review, save_review
from evalstats.workspace.store import Store
from tests.conftest import ROOT

SAVED = ROOT / "tests" / "data" / "saved"


def opened(name):
    return open_review(Source.from_path(SAVED / f"{name}.evalstats"))


def manifest(data, name="review.json"):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return json.loads(archive.read(name))


def lost(old, new, path="$"):
    """The places in a JSON value whose content a later one lacks. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in lost(old[key], new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for n in range(len(old)) for at in lost(old[n], new[n], f"{path}[{n}]")]
    return [] if old == new else [path]


def test_a_version_1_file_opens_to_the_same_numbers():
    review = opened("version-1").review
    everything, remaining = (
        c.to_dict()["rows"][0] for c in (review.leaks.everything, review.decision)
    )
    # Eight gains and no loss, or six without the leaked items: so many heads in a row.
    assert (everything["difference"], everything["sign_p"]) == pytest.approx((8 / 12, 2 / 2**8))
    assert (remaining["difference"], remaining["sign_p"]) == pytest.approx((6 / 10, 2 / 2**6))
    assert (review.excluded, review.decision.verdict) == (2, "better")
    # They agree on 8 of 10, and would on half by chance.
    assert review.agreement.coefficients["cohen_kappa"].value == pytest.approx(0.6)
    assert (review.run_names, review.settings.confidence) == (("Old", "New"), 0.9)
    assert [row.task for row in review.comparison.rows] == ["A", "B"]


def test_a_version_2_file_opens_whole_and_to_the_same_answer():
    space = opened("version-2")
    review = space.review
    assert [*map(space.name_of, space.runs)] == ["Old", "New", "x", "Nightly", "z"]
    assert (space.notice, review.excluded, review.choices.use_corrected) == ("", 2, True)
    # Six gains and no loss among the ten items that did not leak.
    assert review.decision.rows[0].difference == pytest.approx(6 / 10)
    assert review.agreement.coefficients["cohen_kappa"].value == pytest.approx(0.6)
    assert review.annotations == (
        {("sums", "011"): Annotation(grades=(Grade("score", 0, 0, 0),))},
        {("sums", "002"): Annotation(starred=True, tags=("carry",), comment="Café")},
    )
    assert (review.sign_off.course, review.sign_off.name) == ("ship_accepting", "A reviewer")
    assert (review.display.colours, review.settings.by) == ({"New": "#882255"}, "level")


@pytest.mark.parametrize(
    "name", ["version-2", "version-2-every-option", "version-2-every-field", "version-3"]
)
def test_saving_again_writes_every_key_with_the_same_value(name):
    old = manifest((SAVED / f"{name}.evalstats").read_bytes())
    del old["version"], old["made_by"], old["answer"]  # These are of the release that saves.
    assert lost(old, manifest(save_review(opened(name)))) == []


def test_every_option_of_version_2_comes_back():
    space = opened("version-2-every-option")
    review, choices = space.review, space.choices
    assert review.settings == Settings(
        metrics=["score", "tone"],
        compute=["pass@2"],
        added_metrics=["slips"],
        ignored=["extra"],
        unscored_when={"tone": ["-1"]},
        lower_is_better=["slips"],
        higher_is_better=["tone"],
        bounds={"tone": (1, 5), "slips": None},
        margin={"score": 0.05},
        confidence=0.9,
        correction="bonferroni",
        weights="items",
        unscored="exclude",
        must_pass=["law"],
        by="level",
        task_names={"adding": "sums"},
        metric_names={"manner": "tone"},
        design_fixed=True,
        bootstrap="bca",
        resamples=200,
        seed=7,
    )
    assert space.uploads[0].options == ReadOptions(
        columns={"score": "score", "cluster": None},
        runs=["old"],
        total=12,
        decimal=".",
        sheet="Sheet1",
        header_row=1,
        unscored_words=["ERROR"],
        score_words={"good": 2},
    )
    assert (choices.order, choices.resource) == ("(given)", "latency_ms")
    assert (choices.spare_weights, choices.spare_edits[""].title) == ({"law": 3}, "By task")
    # Six gains among the ten sums that did not leak, and one of another's two grades corrected.
    changes = {(row.task, row.metric): row.difference for row in review.decision.rows}
    assert (review.excluded, changes["sums", "score"]) == (2, pytest.approx(6.5 / 10))
    assert review.sign_off.basis.differences(review.basis) == []


def test_a_version_1_store_opens_whole(tmp_path):
    store = Store(shutil.copytree(SAVED / "store-version-1", tmp_path / "store"))
    entries = store.recent("synthetic browser")
    assert [entry.label for entry in entries] == ["Launch", "old against new"]
    launch, swapped = (store.open(entry.address) for entry in entries)
    assert (launch.notice, launch.space.notice, swapped.notice) == ("", "", "")
    review = launch.space.review
    differences = [kept.space.review.decision.rows[0].difference for kept in (launch, swapped)]
    assert differences == pytest.approx([8 / 12, -8 / 12])
    assert (review.display.title, review.settings.confidence) == ("Synthetic sums", 0.9)
    assert review.annotations[1] == {
        ("sums", "q11"): Annotation(
            starred=True, tags=("carry",), comment="Café", grades=(Grade("score", 0, 0, 1),)
        )
    }
    assert (review.sign_off.course, review.sign_off.note) == ("hold", "Synthetic")
    assert review.sign_off.basis.differences(review.basis) == []
    assert (len(review.scan.items), review.judge_check.change.labelled) == (12, 8)


def test_a_version_1_store_shows_in_the_release_log_and_is_migrated_once(tmp_path, monkeypatch):
    store = Store(shutil.copytree(SAVED / "store-version-1", tmp_path / "store"))
    before = [store.open(entry.address) for entry in store.recent("synthetic browser")]
    table = log_csv(store.log("synthetic browser"))
    rows = {row["Review"]: row for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))}
    assert [rows["Launch"][key] for key in ("Candidate", "Decision")] == ["new", "Hold"]
    assert rows["old against new"]["Decision"] == ""
    for stored in before:
        assert save_review(store.open(stored.address).space) == save_review(stored.space)
    monkeypatch.setattr(Store, "open", None)
    assert log_csv(store.log("synthetic browser")) == table


def test_a_version_2_store_gives_its_log_without_opening_a_review(tmp_path, monkeypatch):
    store = Store(shutil.copytree(SAVED / "store-version-2", tmp_path / "store"))
    monkeypatch.setattr(Store, "open", None)
    table = log_csv(store.log("synthetic browser"))
    rows = {row["Review"]: row for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))}
    assert {*rows} == {"First", "Second", "new against old"}
    first, second = rows["First"], rows["Second"]
    expected = ["2026-11-02", "v90", "v80", "A reviewer", "Synthetic"]
    assert [
        first[key] for key in ("Date", "Baseline", "Candidate", "Decided by", "Note")
    ] == expected
    assert "at least 85%: missed (80.0%)" in first["Criteria"]
    # Refunds went from 90 to 80 to 68 of 100.
    assert "12.0 points; 22.0 points over 2 releases" in second["Accepted losses"]
    assert (first["Changed since"], "criteria" in second["Changed since"]) == ("", True)


def test_a_version_2_store_opens_whole(tmp_path):
    store = Store(shutil.copytree(SAVED / "store-version-2", tmp_path / "store"))
    spaces = {}
    for entry in store.recent("synthetic browser"):
        stored = store.open(entry.address)
        spaces[entry.label] = space = stored.space
        assert (stored.notice, space.notice) == ("", "")
        assert all(upload.sources for upload in space.uploads)
        old = manifest(entry.copies[0].read_bytes())
        del old["version"], old["made_by"], old["answer"]
        assert lost(old, manifest(save_review(space))) == []
        header = manifest(entry.copies[0].read_bytes(), "kept.json")
        assert lost(header, json.loads(msgspec.json.encode(entry.header))) == []
    first, second = spaces["First"].review, spaces["Second"].review
    assert first.sign_off.basis.differences(first.basis) == []
    assert second.sign_off.basis.differences(second.basis) == ["criteria"]
    changes = {row.task: row.difference for row in first.decision.rows}
    assert changes == pytest.approx({"Refunds": -0.1, "law": 0})
    scan = spaces["new against old"].scan
    assert scan.reworded_revision == "751bff37182d3f1213fa05d7196b954e230abad9"
    assert [(item.item, item.confirmed) for item in scan.rewordings] == [("q1", True)]


@pytest.mark.parametrize("version", [1, 2])
def test_a_filled_in_labelling_form_gives_each_label_to_its_run(version):
    runs = {run.name: run for run in read_runs(SAVED / "runs.csv")}
    form = Source.from_path(SAVED / f"labelling-form-{version}.csv")
    ratings = read_forms([form], runs["old"], runs["new"], "score")
    passed = {"old": 3, "new": 11}
    right = [int(key.item.removeprefix("q")) < passed[key.run] for key in ratings.keys]
    assert (len(right), [*map(float, ratings.cells["people"])]) == (16, right)


def test_a_cell_that_an_old_note_quoted_reaches_no_output_without_texts(command):
    printed = command("compare", SAVED / "version-2-quoting.evalstats", "--no-texts", "--json").out
    assert "its cell in row 3 is not a score" in printed
    assert "synthetic secret" not in printed


def test_a_version_3_file_opens_with_its_criteria():
    space = opened("version-3")
    policy = space.choices.policy
    assert (policy.name, policy.require, space.notice) == ("Synthetic bar", "no-worse", "")
    assert [line.outcome for line in space.review.checklist] == ["met", "met", "met"]
    assert policy.parsed_volume == (1000, "sums a week")
