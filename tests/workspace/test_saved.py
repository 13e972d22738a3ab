"""A saved review opens as it was saved, or is refused."""

import datetime
import io
import json
import zipfile
from dataclasses import MISSING, fields, replace
from functools import reduce
from operator import getitem
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalstats import InputError, ReadOptions, Settings, __version__, read_runs
from evalstats.contamination import CorpusFile, scan
from evalstats.contamination.eval_items import items_to_screen
from evalstats.model.assumption import Answer, Assumption
from evalstats.model.criteria import Criterion, Policy
from evalstats.model.notes import Note
from evalstats.model.ratings import RaterChoices
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.review import Choices, Display, Review
from evalstats.review.annotations import Annotation, Grade
from evalstats.review.choices import ChartEdits
from evalstats.review.gate import gate
from evalstats.review.sign_off import Basis, SignOff
from evalstats.workspace.runs import add_runs, rename_run
from evalstats.workspace.saved import is_saved_review, open_review, save_review
from evalstats.workspace.screening import Screening
from evalstats.workspace.upload import Upload
from evalstats.workspace.workspace import Workspace
from tests.conftest import RATINGS, ROOT, SAMPLE, TRAINING
from tests.readers.reading import read, run_from_counts, zipped

DATA = Path(__file__).parents[1] / "data"
VERSION_1 = (DATA / "saved" / "version-1.evalstats").read_bytes()


def question(number):
    return " ".join(f"w{number}x{position}" for position in range(10))


def table_review():
    """Twelve sums: the baseline passes 0 to 2, the candidate 0 to 10, and 3 and 4 have leaked."""
    lines = ["model,task,item,input,level,reason,score,latency_ms"]
    for model, passed in (("old", 3), ("new", 11)):
        lines += [
            f"{model},sums,{n:03},{question(n)},{'AB'[n % 2]},Café,{int(n < passed)},{100 + n}"
            for n in range(12)
        ]
    runs = read("\n".join(lines) + "\n", "synthetic.csv")
    corpus = CorpusFile("train.txt", f"{question(3)}\n{question(4)}\n".encode())
    labels = ["yes,yes"] * 4 + ["no,no"] * 4 + ["yes,no", "no,yes"]
    ratings = "item,judge,human\n" + "".join(f"{n:03},{pair}\n" for n, pair in enumerate(labels))
    choices = Choices(
        settings=Settings(
            confidence=0.9, margin={"score": 0.05}, resamples=200, seed=7, by="level"
        ),
        display=Display(
            title="Synthetic sums",
            tasks={"sums": "Sums"},
            source="Synthetic data",
            hidden=(("sums", "latency_ms"),),
            interval="both",
            size="slide",
            dark=True,
            method=True,
            hidden_columns=("items",),
            roll_up="level",
            runs=("New", "Old"),
            candidate_first=True,
            first_rows=("Sums",),
            categories={"maths/score": "Reasoning"},
            conditions={"maths/score": "5-shot"},
            notes={"New": {"maths/score": "With tools"}},
            colours={"New": "#882255"},
            titles={"New is better": "Sums, solved"},
        ),
        policy=Policy(criteria=(Criterion(task="sums", metric="score", at_least=0.5),)),
        exclude_flagged=True,
        rater_choices=RaterChoices(
            raters=("judge", "human"),
            people=("human",),
            truth="",
            level="nominal",
            relabel=(("maybe", None), ("y", "yes")),
            order=("no", "yes"),
            higher_is_better=False,
        ),
        judged_metric="score",
        use_corrected=True,
        order="(given)",
        ranked=("old", "new"),
        resource="latency_ms",
        spare_weights={"sums": 2},
        spare_edits={"": ChartEdits("By task", (("sums", "score"),))},
    )
    return Review(
        baseline=runs[0],
        candidate=runs[1],
        names=("Old", "New"),
        choices=choices,
        scan=scan(items_to_screen(runs, ["input"]), [corpus]),
        screened_columns=("input",),
        ratings=read_ratings(Source.from_bytes("ratings.csv", ratings.encode())),
        annotations=(
            {("sums", "011"): Annotation(grades=(Grade("score", 0, 0, 0),))},
            {("sums", "002"): Annotation(starred=True, tags=("carry",), comment="Café")},
        ),
        sign_off=SignOff(
            course="ship_accepting",
            accepted=(("sums", "score"),),
            note="Synthetic",
            name="A reviewer",
            date=datetime.date(2026, 1, 2),
            basis=Basis(runs="0", settings={"seed": 7}, grades="", scan=2, ratings=("1",)),
            run_names=("Old", "New"),
            headline="Better",
        ),
        synthetic=True,
    )


def pair(baseline, candidate):
    return Review(baseline=baseline, candidate=candidate).with_settings(resamples=200)


def harness_review(path):
    runs = read_runs(DATA / "harnesses" / path)
    return pair(runs[0], replace(runs[-1]))


REVIEWS = {
    "table": table_review,
    "no ids": lambda: pair(*read("baseline,candidate\n1,0.5\n0,\n0.25,1\n0,1\n")),
    "lm-eval": lambda: harness_review("lm-eval/output"),
    "inspect": lambda: harness_review("inspect/sums.eval"),
    "promptfoo": lambda: harness_review("promptfoo/results.json"),
    "totals": lambda: pair(*(run_from_counts(f"v{n}", {"math": (n, 20)}) for n in (9, 15))),
    "side by side": lambda: pair(*read("item,winner\na,A\nb,B\nc,B\nd,tie\ne,\n")),
}


def workspace_of(review):
    runs = (review.baseline, review.candidate)
    return Workspace(
        uploads=(Upload(runs),),
        chosen=runs,
        names={run: name for run, name in zip(runs, review.names, strict=True) if name},
        choices=review.choices,
        choices_about=runs,
        annotations={
            run: marks for run, marks in zip(runs, review.annotations, strict=True) if marks
        },
        sign_off=review.sign_off,
        screening=Screening(eval_fields=review.screened_columns),
        scan=review.scan,
        scan_applies=review.scan is not None,
        ratings=review.ratings,
        synthetic=review.synthetic,
    )


def saved(review):
    return save_review(workspace_of(review))


def reopened(data):
    return open_review(Source.from_bytes("saved.evalstats", data))


def opened(data):
    return reopened(data).review


def assert_same_run(run, expected):
    for field in fields(run):
        value, wanted = getattr(run, field.name), getattr(expected, field.name)
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(value, wanted, check_categorical=False, check_exact=True)
        else:
            assert value == wanted, field.name


@pytest.mark.parametrize("kind", REVIEWS)
def test_a_round_trip_keeps_every_field_and_number(kind):
    review = REVIEWS[kind]()
    again = opened(saved(review))
    assert_same_run(again.baseline, review.baseline)
    assert_same_run(again.candidate, review.candidate)
    for name in {field.name for field in fields(review)[2:]} - {"_memo"}:
        assert getattr(again, name) == getattr(review, name), name
    assert again.decision.to_dict() == review.decision.to_dict()
    assert again.agreement == review.agreement
    pd.testing.assert_frame_equal(again.items, review.items)


def left_at_default(value):
    """A field that no example sets could be lost without any test noticing."""
    defaults = {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(value)
        if (field.default, field.default_factory) != (MISSING, MISSING)
    }
    return [name for name, default in defaults.items() if getattr(value, name) == default]


def test_the_table_review_sets_every_field():
    review = table_review()
    for part in (review, review.choices, review.display, review.choices.rater_choices):
        assert set(left_at_default(part)) <= {"gated", "_memo"}  # These belong to one command.


@pytest.mark.parametrize(("margin", "weights"), [(0.5, "items"), ({"a": 0.5}, {"sums": 2})])
def test_every_setting_is_kept(margin, weights):
    settings = Settings(
        metrics=["a", "b"],
        primary=["a"],
        where={"level": ["easy"]},
        compute=["pass@2"],
        added_metrics=["b"],
        ignored=["level"],
        unscored_when={"a": ["-1"]},
        lower_is_better=["a"],
        higher_is_better=["b"],
        bounds={"a": (-1, 1.5), "b": None},
        margin=margin,
        confidence=0.99,
        correction="none",
        weights=weights,
        unscored="worst",
        must_pass=["sums"],
        cluster="level",
        pool=True,
        by="level",
        task_names={"adding": "sums"},
        metric_names={"c": "a"},
        design_fixed=False,
        bootstrap="bca",
        resamples=300,
        seed=1,
    )
    assert left_at_default(settings) == []
    review = replace(table_review(), choices=Choices(settings=settings))
    assert opened(saved(review)).settings == settings


def test_every_field_of_a_run_and_of_how_it_was_read_is_kept():
    options = ReadOptions(
        columns={"score": "score", "cluster": None},
        runs=["old"],
        total=12,
        decimal=".",
        sheet="Sheet1",
        header_row=1,
        unscored_words=["ERROR"],
        score_words={"good": 2},
        plus_minus="se",
    )
    assert left_at_default(options) == ["references"]  # Saved as each item's expected text.
    guess = Assumption(
        code="sides",
        subject="winner",
        status="doubted",
        text="A is the baseline.",
        question="Is it?",
        answers=(Answer("No", ("--runs", "b", "a"), {"runs": ["b", "a"]}),),
    )
    run = replace(
        table_review().baseline,
        notes=(Note("code", "Text."),),
        assumptions=(guess,),
        has_ids=False,
        shared_lines="wide.csv",
        layout="preferences",
        published=read("Benchmark,Ours,stderr\nMaths,62.0 (CoT),1.5\n")[0].published,
    )
    assert left_at_default(run) == []
    (again,) = reopened(save_review(Workspace(uploads=(Upload((run,), (), options),)))).uploads
    assert again.options == options
    assert_same_run(again.runs[0], run)


def test_any_number_of_runs_is_kept_with_their_names_and_roles():
    space = workspace_of(table_review())
    space = replace(space, synthetic=False, choices=space.choices.with_grouping(None))
    space = add_runs(space, Upload(tuple(read("model,score\nx,1\ny,0\nz,1\n"))))
    again = reopened(save_review(rename_run(space, space.runs[3], "Nightly")))
    assert [*map(again.name_of, again.runs)] == ["Old", "New", "x", "Nightly", "z"]
    assert (again.chosen, again.choices) == (tuple(again.runs[:2]), space.choices)
    assert again.choices.spare_edits["level"].title == "Synthetic sums"


def test_a_reopened_review_says_when_todays_answer_differs(monkeypatch):
    review = REVIEWS["table"]().with_choices(exclude_flagged=False)
    data = saved(review)
    assert (review.decision.verdict, reopened(data).notice) == ("better", "")
    monkeypatch.setattr("evalstats.model.settings.Settings.alpha", 1e-6)
    today = reopened(data)
    assert today.review.decision.verdict == "leans_better"
    assert f"evalstats {__version__} said: “{gate(review).headline}”" in today.notice


@pytest.mark.parametrize(
    ("path", "value", "differs"),
    [
        (["headline"], "The same in other words", False),
        (["rows", 0, "difference"], 0.6 + 1e-15, False),
        (["rows", 0, "difference"], 0.5, True),
        (["rows", 0, "verdict"], "worse", True),
        (["rows"], [], True),
    ],
)
def test_an_answer_is_its_verdicts_and_changes_and_not_its_wording(path, value, differs):
    data = with_value("review.json", ["answer", *path], value, saved(table_review()))
    assert ("Today’s answer differs on sums (score)." in reopened(data).notice) == differs


def test_no_absolute_path_is_saved(command, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "broken.jsonl").write_text('{"text": "whole"}\n{"text": \n')
    training = ["--train", TRAINING, "--train", tmp_path / "corpus"]
    command("compare", *SAMPLE, *training, "--ratings", RATINGS, "--save", tmp_path / "saved")
    texts = b"".join(members((tmp_path / "saved").read_bytes()).values()).decode(errors="ignore")
    assert all(name in texts for name in ("training.jsonl", "broken.jsonl", "baseline.csv"))
    assert not any(json.dumps(str(folder))[1:-1] in texts for folder in (ROOT, tmp_path))


def test_reference_files_are_saved_as_texts_and_not_as_paths(command, tmp_path):
    for name, word in (("old", "dog"), ("new", "cat"), ("right", "cat")):
        (tmp_path / f"{name}.txt").write_text("".join(f"a {word} has {n} toys\n" for n in range(9)))
    paths, saved = [tmp_path / "old.txt", tmp_path / "new.txt"], tmp_path / "saved.evalstats"
    flags = ["--reference", tmp_path / "right.txt", "--compute=wer", "--json"]
    first = command("compare", *paths, *flags, "--save", saved).json
    assert command("compare", saved, "--json").json == first
    assert tmp_path.name.encode() not in b"".join(members(saved.read_bytes()).values())


def test_the_same_review_gives_the_same_bytes_and_is_known_by_them():
    data = saved(table_review())
    assert data == saved(table_review())
    assert is_saved_review(Source.from_bytes("renamed.zip", data))
    assert not is_saved_review(Source.from_bytes("runs.zip", zipped({"a.csv": "score\n1\n"})))


def members(data=VERSION_1):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_value(member, path, value, archive=VERSION_1):
    data = json.loads(members(archive)[member])
    reduce(getitem, path[:-1], data)[path[-1]] = value
    return zipped(members(archive) | {member: json.dumps(data)})


def with_table(name, edit):
    member = f"baseline/{name}.parquet"
    table = edit(pq.read_table(io.BytesIO(members()[member])))
    pq.write_table(table, stream := io.BytesIO())
    return zipped(members() | {member: stream.getvalue()})


def with_column(name, column, value):
    return with_table(
        name, lambda t: t.drop_columns(column).append_column(column, pa.array([value] * len(t)))
    )


def test_a_newer_file_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"saved\.evalstats was saved by a newer .* Upgrade"):
        opened(zipped({"review.json": '{"version": 4}'}))


def test_a_field_from_a_later_release_is_ignored():
    assert opened(with_value("review.json", ["display", "font"], "serif")).excluded == 2


@pytest.mark.parametrize("member", members())
def test_no_member_may_be_missing_or_cut_short(member):
    intact = members()
    with pytest.raises(InputError, match=f"damaged .{member} is missing"):
        opened(zipped({name: data for name, data in intact.items() if name != member}))
    with pytest.raises(InputError, match=rf"saved\.evalstats/{member}.*cut short"):
        opened(zipped(intact | {member: intact[member][:-9]}))


@pytest.mark.parametrize("data", [b"", b"item,score\n", VERSION_1[:-30]], ids=len)
def test_what_is_no_whole_archive_is_refused(data):
    with pytest.raises(InputError, match=r"saved\.evalstats: .*damaged"):
        opened(data)


def test_a_flipped_bit_is_refused_or_changes_nothing():
    expected = save_review(reopened(VERSION_1))
    refused = 0
    for position in range(0, len(VERSION_1), 53):
        data = bytearray(VERSION_1)
        data[position] ^= 1
        try:
            assert save_review(reopened(bytes(data))) == expected
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("member", "path", "value", "message"),
    [
        ("review.json", ["version"], "1", r"`int`, got `str` - at `\$.version"),
        ("review.json", ["settings", "confidence"], 2, "The confidence is 2"),
        ("review.json", ["settings", "confidence"], 1 - 1e-16, "confidence too near 1"),
        (
            "review.json",
            ["settings", "margin"],
            1e-320,
            "margin, weight or bound is too large or too",
        ),
        ("review.json", ["settings", "bounds"], {"score": [0, 1e308]}, "bound is too large"),
        ("review.json", ["display", "colours"], {"New": "red"}, "regex .* - at .*display.colours"),
        ("review.json", ["display", "size"], "huge", "'huge' - at .*display.size"),
        (
            "review.json",
            ["options", 1, "decimal"],
            ";",
            r"decimal mark .* not ';' - at .*uploads\[1\]",
        ),
        ("review.json", ["baseline", "metrics"], {}, "do not fit together"),
        ("review.json", ["baseline", "metrics", "score", "bounds"], [1, 0], "not in order"),
        ("contamination.json", ["eval_items"], -1, "saved scan .*eval_items"),
        ("ratings.json", ["keys"], [], "a cell for each line"),
    ],
)
def test_a_damaged_value_is_named(member, path, value, message):
    with pytest.raises(InputError, match=rf"saved\.evalstats: .*damaged .*{message}"):
        opened(with_value(member, path, value))


@pytest.mark.parametrize(
    "data",
    [
        with_column("scores", "record", 12),
        with_column("scores", "record", -1),
        with_column("scores", "score", "high"),
        with_column("scores", "metric", "other"),
        with_column("records", "item", None),
        with_column("records", "input", [1]),
        with_table("records", lambda table: table.drop_columns("task")),
        with_table("records", lambda table: table.append_column("task", table["item"])),
    ],
    ids=lambda _: "",
)
def test_damaged_tables_are_refused(data):
    with pytest.raises(InputError, match=r"saved\.evalstats: this saved review is damaged"):
        opened(data)


def test_numbers_too_large_to_compute_with_are_refused():
    with pytest.raises(InputError, match="score of inf is too large"):
        opened(with_column("scores", "score", float("inf")))
    with pytest.raises(InputError, match="bounds of score are too large"):
        opened(with_value("review.json", ["baseline", "metrics", "score", "bounds"], [0, 1e308]))
