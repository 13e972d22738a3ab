"""Kinds of damage that fuzzing found to end in something other than a result or an InputError."""

import io
import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet

from evalstats.errors import InputError
from tests.readers.reading import read, read_one, scores, values, zipped


def as_parquet(columns, **options):
    parquet.write_table(pa.table(columns), stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.mark.parametrize("content", ["0\n", "null", '"text"'])
def test_json_that_is_a_bare_value(content):
    with pytest.raises(InputError, match=r"r\.json: it holds no list of results"):
        read(content, "r.json")


def test_a_score_whose_square_would_overflow_is_refused():
    with pytest.raises(InputError, match=r"run\.csv, item 'b': its score of 1e\+308 is too large"):
        read("item,score\na,0.5\nb,1e308\n")


def test_counts_whose_sum_would_overflow_are_refused():
    with pytest.raises(InputError, match=r"row 2: 1 of 1e\+308 is not a count"):
        read("model,passed,total\na,1,1e308\nb,1,1e308\n")


def test_an_answer_too_long_for_a_machine_integer_is_only_wrong():
    rows = [f"{'9' * 30},cat,1", *["cat,cat,1", "dog,dog,0"] * 10]
    assert len(read_one("\n".join(["model_prediction,gold_class,score", *rows])).records) == 21


def test_a_header_row_beyond_any_file_is_refused():
    with pytest.raises(InputError, match="header row is too large"):
        read("item,score\na,1\n", header_row=10**30)


def test_a_score_whose_square_would_vanish_is_zero():
    assert values(read_one("score\n1e-320\n1e-30\n")) == [0, 1e-30]


def test_damage_that_is_met_in_seeking_through_an_archive():
    table = as_parquet({"score": [n / 7 for n in range(20_000)]}, compression="none")
    data = bytearray(zipped({"run.parquet": table}))
    data[-5000:-4000] = b"\xff" * 1000
    with pytest.raises(InputError, match=r"run\.parquet: .*damaged"):
        read(bytes(data), "run.zip")


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encoded_parquet_is_not_damage(encoding):
    columns = {"item": ["a", "b"], "score": [1, 0]}
    data = as_parquet(columns, use_dictionary=False, column_encoding={"item": encoding})
    assert scores(read_one(data)) == [("a", 1), ("b", 0)]


def test_a_parquet_footer_at_odds_with_itself_does_not_end_the_process(tmp_path):
    # The schema now says that the column has no nulls, and its statistics still count them.
    optional, required = b"\x25\x02\x18\x05score", b"\x25\x00\x18\x05score"
    data = as_parquet({"score": [1.0, None]})
    assert optional in data
    (path := tmp_path / "run.parquet").write_bytes(data.replace(optional, required))
    code = "import sys, evalstats; evalstats.read_runs(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert "InputError: run.parquet: the Parquet file is damaged" in done.stderr


def test_half_an_emoji_in_a_cell_of_json():
    run = read_one('item,scores\na,"{""f\\ud83d"": 1}"\n')
    assert list(run.metrics) == ["f\ufffd"]
