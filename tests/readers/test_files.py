"""Folders and archives: what merges, what is left out, and the limits."""

import gc
import gzip
import hashlib
import io
import json
import weakref
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from evalstats.errors import InputError
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.io.unpack import zipfile
from evalstats.readers.merge import Part, merge_parts
from evalstats.readers.read import read_runs, read_sources
from tests.readers.reading import (
    codes,
    jsonl,
    ods,
    read,
    read_files,
    read_one,
    values,
    xlsx,
    zipped,
)

ONE = "item,score\na,1\n"


def names(files, **options):
    return [run.name for run in read_files(files, **options)]


def test_a_folder_of_tasks_is_one_run(tmp_path):
    folder = tmp_path / "v1"
    (folder / "more").mkdir(parents=True)
    (folder / "a.csv").write_text("task,item,score\nmath,1,1\n")
    (folder / "more" / "b.jsonl").write_text(jsonl({"task": "code", "item": 1, "score": 0}))
    (folder / "README.md").write_text("item,score\nis the header,of each file\n")
    (folder / "config.json").write_text('{"temperature": 0.7, "seed": 1}')
    (folder / "summary.csv").write_text("task,passed,total\nmath,5,10\n")
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1")
    (folder / "a_failures.jsonl").touch()
    (run,) = read_runs(folder)
    assert (run.name, run.tasks, values(run)) == ("v1", ("code", "math"), [1, 0])
    assert [file.name for file in run.reading.files] == ["v1/a.csv", "v1/more/b.jsonl"]
    assert (
        run.reading.files[0].sha256 == hashlib.sha256((folder / "a.csv").read_bytes()).hexdigest()
    )
    left_out = {tally.file for tally in run.reading.account if tally.left_out}
    assert {"v1/README.md", "v1/config.json", "v1/summary.csv", "v1/.DS_Store"} <= left_out


def test_a_damaged_file_in_a_folder_is_an_error():
    with pytest.raises(InputError, match=r"v1/b\.jsonl, line 2"):
        read_files({"v1/a.csv": ONE, "v1/b.jsonl": '{"score": 1}\n{"sco'})


def test_a_missing_path_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_runs(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder is empty"):
        read_runs(tmp_path)


def test_files_that_share_items_are_runs_and_equal_names_gain_their_folder():
    assert names({"x/old.csv": ONE, "x/new.csv": ONE}) == ["new", "old"]
    assert names({"x/a/run.csv": ONE, "x/b/run.csv": ONE}) == ["a/run", "b/run"]


def test_each_subfolder_merges_on_its_own():
    files = {f"x/{run}/{t}.csv": f"task,item,score\n{t},1,1\n" for run in "ab" for t in "st"}
    assert [(run.name, run.tasks) for run in read_files(files)] == [(r, ("s", "t")) for r in "ab"]


def test_files_named_as_runs_stay_apart():
    files = {"x/old.csv": ONE, "x/new.csv": "item,score\nb,1\n"}
    assert names(files) == ["x"]
    assert names(files, runs=["old", "new"]) == ["old", "new"]


def test_ids_that_restart_over_other_questions_make_each_file_a_task():
    (run,) = read_files({f"x/{t}.csv": f"id,input,score\n1,{t}?,1\n" for t in ("code", "math")})
    assert run.tasks == ("code", "math")


def test_equal_ids_over_other_questions_are_never_repeats():
    files = {f"x/{f}/run.csv": f"model,id,input,score\nm,1,{f}?,1\n" for f in "ab"}
    assert names(files) == ["a/m", "b/m"]


def test_one_models_items_in_two_files_are_repeats():
    (run,) = read_files({f"x/{n}.csv": f"model,item,score\nm,a,{n}\n" for n in (0, 1)})
    assert (run.name, values(run), codes(run)) == ("m", [0, 1], ["repeats"])
    assert run.records["repeat"].tolist() == ["1", "2"]


def test_lines_without_ids_stay_distinct_when_merged():
    (run,) = read_files({f"x/{n}.csv": "model,score\nm,1\nm,0\n" for n in (0, 1)})
    assert (run.records["item"].nunique(), run.has_ids) == (4, False)


@pytest.mark.parametrize("defaults", [(True, False), (False, True), (False, False)])
def test_a_merged_metric_is_compared_if_any_file_suggests_it(defaults):
    parts = []
    for task, default in zip("st", defaults, strict=True):
        run = read_one(f"task,item,score\n{task},1,1\n")
        run = replace(run, metrics={"score": replace(run.metrics["score"], default=default)})
        parts.append(Part(run, PurePosixPath("x", task), named=True))
    (run,) = merge_parts(parts)
    assert (run.tasks, run.metrics["score"].default) == (("s", "t"), any(defaults))


def test_zstandard_members_and_duplicate_names():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("a.json", "1")
        with pytest.warns(UserWarning, match="Duplicate"):
            archive.writestr("a.json", "2")
    (member,) = Source.from_bytes("logs.zip", stream.getvalue()).members()
    assert (member.name, member.json()) == ("logs.zip/a.json", 2)


def test_records_split_on_line_feeds_only():
    source = Source.from_bytes("a", '{"a": "x\u2028y\x85"}\r\n\n{"a": 2}'.encode())
    assert list(source.records()) == [("line 1", {"a": "x\u2028y\x85"}), ("line 3", {"a": 2})]


@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_is_recognised_wherever_its_head_ends(encoding, shift, caplog):
    text = "№,input,score\n" + "x" * shift + f"a,{'これは何😍' * 50},1\n" * 400
    assert Source.from_bytes("a", text.encode(encoding)).head.startswith(text[:1000])
    assert not caplog.records


def test_lines_keep_their_numbers_from_block_to_block(monkeypatch):
    monkeypatch.setattr("evalstats.readers.io.source._BLOCK_BYTES", 5)
    source = Source.from_bytes("a", '"ééé"\n\n"é"\r\n\n\n4'.encode())
    assert list(source.numbered_records()) == [(1, "ééé"), (3, "é"), (6, 4)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_json_lines_in_utf_16_are_never_read_in_part(encoding, monkeypatch):
    monkeypatch.setattr("evalstats.readers.io.source._BLOCK_BYTES", 100)
    with pytest.raises(InputError, match="in UTF-8"):
        read(("\ufeff" + jsonl(*[{"score": 1}] * 20)).encode(encoding), "run.jsonl")


def test_progress_moves_within_one_file(monkeypatch):
    monkeypatch.setattr("evalstats.readers.io.source._BLOCK_BYTES", 100_000)
    shares = []
    source = Source.from_bytes(
        "a.jsonl", jsonl(*[{"output": "x" * 500, "score": 1}] * 4000).encode()
    )
    read_sources([source], progress=lambda share, file: shares.append(share))
    assert shares == sorted(shares)
    assert len(shares) > 10
    assert shares[-1] == 1


def repeated_text_parquet():
    column = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 1000])
    stream = io.BytesIO()
    parquet.write_table(pa.table({"output": column, "score": [1] * 1000}), stream)
    return stream.getvalue()


LONG = ONE + "a,1\n" * 30_000
INFLATING = {
    "zip": zipped({"a.csv": LONG}),
    "nested zips": zipped({f"{n}.zip": zipped({"a.csv": LONG[:60_000]}) for n in (1, 2)}),
    "gzip": gzip.compress(LONG.encode()),
    "parquet": repeated_text_parquet(),
    "far row": xlsx({"S": [["score"], *[[]] * 5000, [1] * 50]}),
    "repeated rows": ods([["score"], [1]], repeat=5000),
}


@pytest.mark.parametrize("kind", INFLATING)
def test_small_files_that_inflate_past_the_limit(kind, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert len(INFLATING[kind]) < 10_000
    with pytest.raises(InputError, match="limit of 2 GB"):
        read(INFLATING[kind])


@pytest.mark.parametrize(
    "content",
    [
        "score\n" + "1\n" * 6,
        "a,b\n" + "1,1\n" * 3,
        jsonl(*[{"score": 1}] * 6),
        pd.DataFrame({"score": [1] * 6}).to_parquet(),
    ],
    ids=["csv", "two metrics", "jsonl", "parquet"],
)
def test_too_many_observations(content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBSERVATIONS", 5)
    with pytest.raises(InputError, match="limit of 5 observations"):
        read(content)


def test_json_depth_counts_brackets_outside_strings_only():
    def nested(depth):
        return Source.from_bytes(
            "a", ("[" * depth + json.dumps('\\"[{' * 300) + "]" * depth).encode()
        )

    assert isinstance(nested(200).json(), list)
    with pytest.raises(InputError, match="limit of 200 levels"):
        nested(201).json()


def test_json_depth_carries_across_the_stretches_it_is_checked_in(monkeypatch):
    monkeypatch.setattr(limits, "_MARKS_AT_A_TIME", 7)
    test_json_depth_counts_brackets_outside_strings_only()


def test_archives_nested_too_deeply():
    content = ONE
    for _ in range(5):
        content = zipped({"a.zip": content})
    with pytest.raises(InputError, match="nested past the limit"):
        read(content)


def test_a_zip_that_was_read_is_not_kept_in_memory():
    source = Source.from_bytes("run.zip", zipped({"run.csv": "item,score\nq1,1\n"}))
    read_sources([source])
    held = weakref.ref(source)
    del source
    gc.collect()
    assert held() is None


def test_a_size_that_no_compression_could_give_is_damage():
    data = bytearray(zipped({"run.csv": "item,score\na,1\n"}))
    data[data.rindex(b"PK\x01\x02") + 27] = 0xF0  # The last byte of the member's stated size.
    with pytest.raises(InputError, match="damaged"):
        read(bytes(data))
