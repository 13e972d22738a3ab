"""Each stated limit at its true size is refused by name, under a cap on memory and time."""

import gzip
import io
import multiprocessing
import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from evalstats.contamination import CorpusFile, EvalItem, scan
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.io.unpack import zipfile
from evalstats.readers.read import read_runs
from evalstats.workspace.saved import open_review
from tests.readers.reading import as_bytes, ods, xlsx, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

MB = 1024**2
MEMORY_CAP, CPU_CAP = 700 * MB, 30
TOO_MANY = 10_000_001
SAVED = Path(__file__).parent / "data" / "saved" / "version-1.evalstats"


def capped(use, path, answer):
    """Runs in a child. Its memory may grow by MEMORY_CAP, and the kernel ends it at CPU_CAP."""
    import resource

    def kilobytes(name):
        return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    # Allocators reserve more than they touch, so the kernel's cap is the wider of the two.
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * kilobytes("VmData") + 3 * MEMORY_CAP,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP, CPU_CAP))
    before = kilobytes("VmRSS")
    try:
        message = use(path)
    except InputError as error:
        message = str(error)
    answer.send((message, 1024 * (kilobytes("VmHWM") - before)))


def refusal(use, path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    answer, sent = context.Pipe(duplex=False)
    child = context.Process(target=capped, args=(use, path, sent))
    child.start()
    child.join()
    assert child.exitcode == 0
    message, grown = answer.recv()
    assert grown < MEMORY_CAP
    return message


def read(path):
    if path.suffix == ".evalstats":
        open_review(Source.from_path(path))
    else:
        read_runs(path)
    return "It was read."


def gzipped(start, filler, megabytes, end=b""):
    """gzip files can be joined, so a megabyte is packed once and repeated."""
    megabyte = gzip.compress(filler * (MB // len(filler)))
    return gzip.compress(start) + megabyte * megabytes + gzip.compress(end)


def large_zip(name):
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(stream, "w", zipfile.ZIP_ZSTANDARD) as archive,
        archive.open(name, "w", force_zip64=True) as member,
    ):
        for _ in range(2049):
            member.write(b" " * MB)
    return stream.getvalue()


def as_parquet(values, *, groups=1, **options):
    table, stream = pa.table({"text": values}), io.BytesIO()
    options |= {"compression": "zstd", "store_schema": False, "write_statistics": False}
    with parquet.ParquetWriter(stream, table.schema, **options) as writer:
        for _ in range(groups):
            writer.write_table(table)
    return stream.getvalue()


def one_text_many_times():
    return as_parquet(pa.DictionaryArray.from_arrays([0] * 2049, ["x" * MB]))


def many_numbers():
    return as_parquet(np.ones(TOO_MANY, np.int8))


def saved_with(name, content):
    with zipfile.ZipFile(SAVED) as archive:
        return zipped({n: archive.read(n) for n in archive.namelist()} | {name: content})


def far_cells(*places):
    rows = [["item", "score"], ["a", 1], ["b", 0]]
    return xlsx({"S": rows}, lambda book: [book["S"].cell(*place, 1) for place in places])


def numbered(header, line, count):
    return header + "\n" + "".join(line.format(number) + "\n" for number in range(count))


def wide(columns, rows):
    return (
        ",".join(f"m{n}" for n in range(columns)) + "\n" + (",".join("1" * columns) + "\n") * rows
    )


PAST_THE_LIMIT = {
    "2 GB": {
        "run.csv.gz": lambda: gzipped(b"item,score\n", b" ", 2048),
        "run.zip": lambda: large_zip("run.csv"),
        "dictionary.parquet": one_text_many_times,
        "delta.parquet": lambda: as_parquet(
            ["x" * MB] * 50, groups=41, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
        ),
        "repeated.ods": lambda: ods([["x" * 3000]], repeat=1_000_000),
        "table.evalstats": lambda: saved_with("baseline/records.parquet", one_text_many_times()),
    },
    "10,000,000 observations": {
        "long.csv": lambda: "score\n" + "1\n" * TOO_MANY,
        "quoted.csv": lambda: '"score"\n' + "1\n" * TOO_MANY,
        "wide.csv": lambda: wide(11, 1_000_000),
        "run.jsonl": lambda: "{}\n" * TOO_MANY,
        "array.json": lambda: "[" + "{}," * TOO_MANY + "{}]",
        "object.json": lambda: '{"results": [' + "{}," * TOO_MANY + "{}]}",
        "run.parquet": many_numbers,
        "totals.csv": lambda: f"task,passed,total\na,2,{TOO_MANY}\n",
        "scores.evalstats": lambda: saved_with("baseline/scores.parquet", many_numbers()),
    },
    "20,000,000": {"runs.csv": lambda: numbered("model,passed,total", "m{},2,9000000", 100)},
    "1,048,576 rows": {"long.ods": lambda: ods([["score"], [1]], repeat=TOO_MANY)},
    "5,000": {
        "tasks.csv": lambda: numbered("task,score", "t{},1", 5001),
        "metrics.csv": lambda: numbered("item,metric,score", "a,m{},1", 5001),
        "totals.csv": lambda: numbered("task,passed,total", "t{},2,1900", 5001),
        "columns.csv": lambda: wide(5001, 3),
        "columns.xlsx": lambda: xlsx({"S": [["score"], [1] * 5001]}),
    },
    "200 levels": {
        "run.json": lambda: "[" * 60_000_000,
        "run.jsonl": lambda: '{"score": 1, "a": ' + "[" * 200 + "]" * 200 + "}\n",
        "manifest.evalstats": lambda: saved_with("review.json", "[" * 201),
    },
}


@pytest.mark.parametrize(
    ("limit", "name"), [(limit, name) for limit, files in PAST_THE_LIMIT.items() for name in files]
)
def test_a_run_past_a_limit_is_refused(limit, name, tmp_path):
    (path := tmp_path / name).write_bytes(as_bytes(PAST_THE_LIMIT[limit][name]()))
    message = refusal(read, path)
    path.unlink()
    assert f"limit of {limit}" in message
    assert name.removesuffix(".gz") in message


@pytest.mark.parametrize(
    ("count", "outcome"), [(1, "It was read."), (9, "far.xlsx: cell BH1000008 holds a value far")]
)
def test_cells_far_down_a_sheet_cost_no_memory(count, outcome, tmp_path):
    places = [(1_000_000 + n, 60) for n in range(count)]
    (path := tmp_path / "far.xlsx").write_bytes(far_cells(*places))
    assert refusal(read, path).startswith(outcome)


def test_a_plain_file_is_refused_by_its_size(tmp_path):
    with (path := tmp_path / "run.csv").open("wb") as file:
        file.write(b"item,score\n" + b"a,1\n" * 20_000)
        file.truncate(2048 * MB + 1)
    assert "limit of 2 GB" in refusal(read, path)
    path.unlink()


def test_a_run_at_the_limit_of_rows_is_read(tmp_path):
    (path := tmp_path / "run.csv").write_text(numbered("task,score", "t{},1", 5000))
    assert refusal(read, path) == "It was read."


def skipped_in(path):
    result = scan([EvalItem("task", "1", "one two three four five six")], [CorpusFile(path)])
    return " ".join(note.text for note in result.notes)


LONG_DOCUMENTS = {
    "train.txt.gz": lambda: gzipped(b"", b"word", 96),
    "train.jsonl.gz": lambda: gzipped(b'{"text": "a"}\n{"text": "', b"word", 96, b'"}\n'),
    "train.json.gz": lambda: gzipped(b'[{"text": "', b"word", 96, b'"}]'),
    "train.csv.gz": lambda: gzipped(b'id,text\n1,"', b"word" * 255 + b"end\n", 96, b'"\n'),
    "train.parquet": lambda: as_parquet(["w" * 96 * MB]),
}


@pytest.mark.parametrize("name", LONG_DOCUMENTS)
def test_a_training_document_over_100_mb_is_skipped_and_named(name, tmp_path):
    (path := tmp_path / name).write_bytes(LONG_DOCUMENTS[name]())
    assert re.search(f"incomplete.*{name}.*100 MB", refusal(skipped_in, path))
