"""A marker is planted in every text of each format's file, and sought in every export."""

import csv
import io
import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from xml.etree import ElementTree

import pandas as pd
import pytest

from evalstats import Settings, history, rank, read_runs
from evalstats.contamination import corpus_files
from evalstats.model.run import TEXTS
from evalstats.readers.harnesses import HARNESSES
from evalstats.readers.io.unpack import zipfile
from evalstats.report.records import review_dict
from evalstats.report.writers.files import MEDIA
from evalstats.review import Review
from evalstats.workspace.screening import Screening
from tests.conftest import ROOT, SAMPLE
from tests.readers.harnesses import test_benchmarks, test_malformed
from tests.readers.harnesses.support import encoded, read_all
from tests.report.files import exported
from tests.synthetic import flips, review_of, tables, training_file, written

MARKER = "zqxsecret"
STUDY = ("brief", "html", "markdown", "csv", "svg")
QUICK = Settings(resamples=100, unscored="exclude")
NAMES = re.compile(r"(^|\.)(config\.description|task|name|metric|created_at|timestamp)$")
"""The fields with a space in them that are no texts."""
FIXTURES = (
    *("harnesses/inspect/lookups.eval", "harnesses/deepeval/conversations.json"),
    *(f"harnesses/promptfoo/results.{kind}" for kind in ("jsonl", "csv")),
    *(f"tools/{tool}/run.json" for tool in ("azure", "braintrust", "phoenix")),
    *(f"tools/{tool}/run.csv" for tool in ("langsmith", "mlflow", "phoenix", "ragas")),
    "traps/tools/langfuse-traces/baseline.json",
)
FILES = {
    **{
        name: files
        for name, files in (test_malformed.EXAMPLES | test_benchmarks.EXAMPLES).items()
        if " " not in name  # The others are variants of these.
    },
    **{name: {name: (ROOT / "tests" / "data" / name).read_bytes()} for name in FIXTURES},
    "table": {"run.csv": b"".join(SAMPLE[0].read_bytes().splitlines(keepends=True)[:41])},
}


def marked(value, known, path=""):
    """With the marker at both ends of each `known` text, and of any string of several words."""
    match value:
        case dict():
            return {key: marked(member, known, f"{path}.{key}") for key, member in value.items()}
        case list():
            return [marked(member, known, path) for member in value]
        case str() if value in known or re.search(r"[^\W\d] \S", value):
            with suppress(ValueError):
                return json.dumps(marked(json.loads(value), known, path))
            if re.match(r"[\[{]\W*['{]", value):  # Python's repr
                return value.replace("': '", f"': '{MARKER} ")
            for text in known if "\n" in value else ():  # A template with texts inside it
                value = value.replace(f"\n{text}\n", f"\n{MARKER} {text}\n")
            return value if NAMES.search(path) else f"{MARKER} {value} {MARKER}"
    return value


def planted(name, data, known):
    match name.rpartition(".")[2]:
        case "json":
            return json.dumps(marked(json.loads(data), known)).encode()
        case "jsonl":
            return encoded(name, [marked(json.loads(line), known) for line in data.splitlines()])
        case "csv":
            header, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig")))
            rows = [[*map(marked, row, repeat(known), header)] for row in rows]
            header = [label.replace("{{", f"{MARKER} {{{{") for label in header]
            return pd.DataFrame(rows, columns=header).to_csv(index=False).encode()
        case "parquet":
            rows = pd.read_parquet(io.BytesIO(data)).to_json(orient="records")
            return pd.DataFrame(marked(json.loads(rows), known)).to_parquet()
        case "eval":
            archive = io.BytesIO()
            with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(archive, "w") as new:
                for member in dict.fromkeys(old.namelist()):
                    new.writestr(member, planted(member, old.read(member), known))
            return archive.getvalue()
    return data


def with_some_scores(run, *, best):
    """The run with every other quality score at its best, or at its worst."""
    scores = run.scores.copy()
    for name, metric in run.metrics.items():
        if metric.item_mean and not metric.resource:
            chosen = (scores["metric"] == name) & (scores["record"] % 2 == 0)
            scores.loc[chosen, "score"] = (metric.bounds or (0, 1))[best == metric.higher_is_better]
    return replace(run, scores=scores)


def text_of(data):
    """What a reader could find, with a deck unpacked."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return " ".join(text_of(archive.read(name)) for name in archive.namelist())
    return data.decode(errors="replace").casefold()


def review_exports(review):
    for medium in MEDIA.keys() - {"explorer"}:
        yield medium, exported(review, medium, texts=not MEDIA[medium].quotes)


def study_exports(runs):
    for result in (rank(runs, runs[0], QUICK), history(runs, QUICK, order="(given)")):
        for medium in STUDY:
            yield (
                f"{type(result).__name__} {medium}",
                exported(result, medium, texts=not MEDIA[medium].quotes),
            )


def quotations(*exports):
    return {
        name: match[0]
        for name, data in exports
        if (match := re.search(rf".{{0,80}}{MARKER}.{{0,80}}", text_of(data)))
    }


def texts_of(runs):
    columns = [column for run in runs for name, column in run.records.items() if name in TEXTS]
    return {text for column in columns if column.name != "fingerprint" for text in column.dropna()}


def test_every_format_is_tried():
    tried = {read_all(files)[0].format for files in FILES.values()}
    assert tried >= {"table", *(harness.name for harness in HARNESSES)}


@pytest.mark.parametrize("name", FILES)
def test_no_export_without_texts_quotes_one(name, tmp_path):
    plain = read_all(FILES[name])
    texts = texts_of(plain) - {run.name for run in plain}
    known = {text for text in texts if re.search("[a-z]{2}", text)}
    marked_runs = read_all(
        {
            path: planted(path, encoded(path, content), known)
            for path, content in FILES[name].items()
        }
    )
    assert not known or any(MARKER in text for text in texts_of(marked_runs))
    runs = [
        with_some_scores(marked_runs[0], best=True),
        with_some_scores(marked_runs[-1], best=False),
    ]
    review = Review(baseline=runs[0], candidate=runs[1]).with_choices(settings=QUICK)
    if runs[0].texts is not None:
        training = corpus_files(training_file(tmp_path, runs[0].texts.dropna()))
        review = review.updated(scan=Screening(training=tuple(training)).run(runs))
    printed = json.dumps(review_dict(review, texts=False))
    assert quotations(*review_exports(review), ("json", printed.encode())) == {}


def secrets(count=60):
    return [f"{MARKER} number {n} of these, {MARKER}" for n in range(count)]


def cells(*values):
    """A column of 60 cells that repeats these values, in which "*" stands for the marker."""
    return [str(value).replace("*", MARKER) for value in values] * (60 // len(values))


IDS, PASSING, HALF = range(60), [1] * 60, [0, 1] * 30
BEFORE, AFTER = {"id": IDS, "score": PASSING}, {"id": IDS, "score": HALF}
ODD_TABLES = {
    "ids": (
        {"id": secrets(), "score": PASSING, "output": cells("*")},
        {"id": secrets(), "score": HALF, "output": cells("", "*")},
    ),
    "ids of other questions": (
        {"id": secrets(), "input": secrets(), "score": PASSING},
        {"id": secrets(), "input": secrets(120)[60:], "score": HALF},
    ),
    "no ids": (
        {"input": secrets(), "expected": cells("*"), "output": cells("*"), "score": PASSING},
        {"input": secrets(), "expected": cells("*"), "output": cells("*x", "*"), "score": HALF},
    ),
    "a short message": tuple(side | {"message": cells("* hi", "*")} for side in (BEFORE, AFTER)),
    "errors": (BEFORE, AFTER | {"error": cells("Timeout on * of these", "")}),
    "statuses": (BEFORE, AFTER | {"status": cells("* timeout", "ok")}),
    "two values": (BEFORE | {"route": cells("*a")}, AFTER | {"route": cells("*a", "*a", "*b")}),
    "three values": (
        BEFORE | {"route": cells("*a", "*a", "*a", "*a", "*b", "*c")},
        AFTER | {"route": cells("*b", "*b", "*b", "*b", "*a", "*c")},
    ),
    "grades": (
        BEFORE | {"tone": cells("good *", "good *", "bad *")},
        BEFORE | {"tone": cells("bad *", "good *", "bad *")},
    ),
    "a word among numbers": (BEFORE | {"cost": IDS}, AFTER | {"cost": [*IDS[1:], MARKER]}),
    "prompts tried": (
        {"id": [*IDS] * 2, "system_prompt": sorted(cells("*a", "*b") * 2), "score": PASSING + HALF},
        BEFORE,
    ),
}
EXPORTS = {
    "compare": ((*STUDY, "pptx"), ["--explain", "--strict"]),
    "rank": ((*STUDY, "latex"), ["--baseline", "v0"]),
    "history": (STUDY, ["--strict"]),
    "audit": (("html", "csv"), []),
}


@pytest.mark.parametrize("name", ODD_TABLES)
def test_nor_does_any_command_where_a_table_has_texts_in_odd_places(name, command, tmp_path):
    before, after = map(pd.DataFrame, ODD_TABLES[name])
    runs = written(tmp_path, [before, before, after, after], ["v0", "v1", "v2", "v3"])
    answer = ["--unscored-when", f"error=Timeout on {MARKER}"] if name == "errors" else []
    outputs = []
    for verb, (media, flags) in EXPORTS.items():
        arguments = [verb, *(runs[1:3] if verb == "compare" else runs), *flags, "--no-texts"]
        files = {medium: tmp_path / f"{verb}.{medium}" for medium in media}
        writing = [part for medium, path in files.items() for part in (f"--{medium}", path)]
        for outcome in (command(*arguments, *writing, *answer), command(*arguments, "--json")):
            assert outcome.status != 2, outcome.err
            outputs.append((f"{verb} {len(outputs)}", (outcome.out + outcome.err).encode()))
        outputs += [(path.name, path.read_bytes()) for path in files.values()]
    assert quotations(*outputs) == {}


@pytest.mark.parametrize("flag", ["--save", "--explorer", "--save-criteria"])
def test_a_file_that_needs_texts_is_refused_and_nothing_is_written(flag, command, tmp_path):
    outcome = command(
        "compare", *SAMPLE, "--html", tmp_path / "a", flag, tmp_path / "b", "--no-texts"
    )
    assert (outcome.status, [*tmp_path.iterdir()]) == (2, [])
    assert f"{flag} writes texts" in outcome.err


def test_runs_named_by_their_prompts_are_numbered_and_answer_to_both_names(real, command, tmp_path):
    path, report = real / "promptfoo" / "version1" / "output.json", tmp_path / "review.md"
    runs = read_runs(path)
    names = [run.name for run in runs]
    assert "You are a helpful assistant" in names[0]
    assert "holds 2 runs: Prompt 1 and Prompt 2. Choose" in command("compare", path).err
    for given in (names, ["Prompt 1", "Prompt 2"]):
        saving = ("--markdown", report, "--save", tmp_path / "saved", "--json")
        assert command("compare", path, "--runs", *given, *saving).json["baseline"] == names[0]
        assert "Candidate Prompt 2 against baseline Prompt 1" in report.read_text("utf-8")
    assert "You are" not in report.read_text("utf-8") + command("compare", tmp_path / "saved").out
    assert rank(runs, baseline=names[1]).to_dict()["baseline"] == "Prompt 2"
    assert [name for name, data in study_exports(runs) if b"You are" in data] == []


@pytest.mark.parametrize("odd", ["\uffff", "\x1b[31m"])
def test_odd_characters_in_names_are_spelled_out(odd):
    review = review_of(tables({f"maths{odd}": flips(broken=9), "law": flips(passing=9)}))
    review = review.updated(names=(f"old{odd}", "")).with_display(title=f"title{odd}")
    assert ascii(odd)[1:-1] in "".join(ElementTree.fromstring(exported(review, "svg")).itertext())
    for name in ("html", "markdown", "csv"):
        assert odd.encode() not in exported(review, name)
