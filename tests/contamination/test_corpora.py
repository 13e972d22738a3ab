import gzip
import io
import json
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalstats.contamination import CorpusFile, Skipped, corpus_files, scan
from evalstats.errors import InputError
from evalstats.readers.io.unpack import zstd
from evalstats.readers.streaming import records
from tests.contamination.support import as_items, flags, json_lines, notes, words

TEXT = "Zoë’s café sells nine crêpes, and then twelve more before noon"
ROWS = [{"id": 1, "text": "first"}, {"id": 2, "text": TEXT}, {"id": 3, "text": "last"}]
CHAT = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": TEXT}]


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


# Each layout, the line that holds TEXT, and the number of documents.
LAYOUTS = {
    "text": (f"first\n\n{TEXT}\nlast", 3, 3),
    "text with one line": (TEXT, 1, 1),
    "text with commas": (f"Well, yes\n{TEXT}\nNo, thanks\n", 2, 3),
    "text in brackets": (f"[Chorus]\n{TEXT}\n", 2, 2),
    "text from Windows": (f"first\r\n{TEXT}\r\n", 2, 2),
    "text from an old Mac": (f"first\r{TEXT}\r", 2, 2),
    "JSON Lines": ("\n".join(map(dumps, ROWS)) + "\n\n", 2, 3),
    "chat": (dumps({"messages": CHAT}), 1, 1),
    "bare chats": (f"{dumps(CHAT[:1])}\n{dumps(CHAT)}\n", 2, 2),
    "JSON array": (dumps(ROWS), 2, 3),
    "indented JSON array": (dumps(ROWS, indent=2), 2, 3),
    "JSON array by lines": ("[" + ",\n".join(map(dumps, ROWS)) + "]", 2, 3),
    "JSON array of texts": (dumps(["first", TEXT]), 2, 2),
    "JSON object": (dumps({"data": ROWS}, indent=2), 1, 1),
    "CSV": (f'id,text\n1,"two\nlines"\n2,"{TEXT}"\n', 4, 2),
    "CSV with semicolons": (f"id;text\r\n1;first\r\n2;{TEXT}\r\n", 3, 2),
    "TSV": (f"row id\ttext\n1\tfirst\n2\t{TEXT}\n", 3, 2),
}


def scan_file(data, name="train", **options):
    return scan(as_items([TEXT]), [CorpusFile(name, data)], **options)


def assert_found(result, line, documents):
    assert result.exact_duplicates == 1
    assert (result.items[0].passage.line, result.documents, result.skipped) == (line, documents, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_formats_are_recognised_by_content_in_any_common_encoding(layout, encoding, monkeypatch):
    monkeypatch.setattr(records, "_READ_BYTES", 7)  # Reads now end inside records and characters.
    text, *expected = LAYOUTS[layout]
    result = scan_file(text.encode(encoding))
    assert_found(result, *expected)
    assert notes(result).keys() == ({"not_utf8"} if encoding == "cp1252" else set())


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
@pytest.mark.parametrize("layout", ["text", "JSON Lines", "JSON array", "CSV"])
def test_compressed_files_are_read_through_every_member(layout, compress):
    text, *expected = LAYOUTS[layout]
    data = text.encode()
    assert_found(scan_file(compress(data[:9]) + compress(data[9:])), *expected)


@pytest.mark.parametrize("fields", [(), ["messages"]])
def test_parquet(fields):
    rows = [{"score": 1.0, "messages": CHAT[:1]}] * 300 + [{"score": 0.0, "messages": CHAT}]
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), stream, row_group_size=100)
    assert_found(scan_file(stream.getvalue(), fields=fields), 301, 301)


def test_parquet_of_token_numbers_is_not_screened():
    stream = io.BytesIO()
    pq.write_table(pa.table({"input_ids": [[1, 2], [3]]}), stream)
    result = scan_file(stream.getvalue())
    assert result.status == "not_screened"
    assert result.skipped == (Skipped("train", "it has no text", 2, 1),)


@pytest.mark.parametrize(
    ("text", "line", "documents"),
    [(f'1,"{TEXT}"\n2,last\n', 1, 2), (f"text\n{TEXT}\n", 2, 1), (f'"{TEXT}"\nlast\n', 1, 2)],
)
def test_a_csv_may_have_no_header_or_one_column(text, line, documents):
    assert_found(scan_file(text.encode(), "train.csv"), line, documents)


def test_one_line_in_another_encoding_does_not_garble_its_neighbours():
    assert_found(scan_file("né\n".encode("cp1252") + TEXT.encode()), 2, 2)


@pytest.mark.parametrize("name", ["train", "train.json"])
def test_json_lines_may_start_with_a_very_long_record(name):
    assert_found(scan_file(json_lines([{"text": "long " * 20_000}, *ROWS]), name), 3, 4)


def test_unreadable_records_are_counted_and_named():
    good = json_lines(ROWS)
    result = scan_file(b'{"text": "cut\n' + good * 2 + b"[" * 100_000 + b'\n{"tokens": [1]}\n')
    assert result.skipped == (
        Skipped("train", "it has no text", 1, 9),
        Skipped("train", "it is not valid JSON", 2, 1),
    )
    assert "skipped 3 records" in notes(result)["skipped_records"]
    assert (flags(result), result.documents) == (["leaked"], 6)


def test_a_document_over_the_limit_is_skipped_and_the_rest_scanned(monkeypatch):
    monkeypatch.setattr(records, "DOCUMENT_BYTES", 200)
    monkeypatch.setattr(records, "_READ_BYTES", 64)
    result = scan_file(f"first\n{'x' * 500}\n{TEXT}\n".encode())
    assert [(s.records, s.line) for s in result.skipped] == [(1, 2)]
    assert result.items[0].passage.line == 3


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return stream.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("layout", ["text", "JSON Lines", "JSON array", "CSV"])
def test_a_zip_is_read_like_a_folder(layout, method):
    text, line, documents = LAYOUTS[layout]
    members = {"a.txt": "one more", "part/": "", "part/b.gz": gzip.compress(text.encode())}
    result = scan_file(zipped(members | {"__MACOSX/._a": b"\0", ".DS_Store": b"\0"}, method))
    assert_found(result, line, documents + 1)
    assert (result.items[0].passage.file, result.files) == ("train/part/b.gz", 1)


def test_the_fields_of_a_zip_are_those_of_its_first_file():
    file = CorpusFile("train.zip", zipped({"a.jsonl": json_lines(ROWS)}))
    assert records.first_fields(file) == ["id", "text"]


def test_a_member_that_cannot_be_read_is_named_and_the_others_are_scanned():
    members = {"locked": "secret", "altered": "as it was", "inner": zipped({"a": "b"}), "ok": TEXT}
    data = bytearray(zipped(members, zipfile.ZIP_STORED).replace(b"as it was", b"as it is!"))
    data[data.rindex(b"locked") - 38] |= 1  # The directory's flag for encryption.
    result = scan_file(bytes(data))
    assert flags(result) == ["leaked"]
    reasons = {skip.file: skip.reason for skip in result.skipped}
    assert [*reasons] == ["train/locked", "train/altered", "train/inner"]
    for word, reason in zip(["password", "damaged", "inside"], reasons.values(), strict=True):
        assert word in reason


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({"a.txt": TEXT})[:-30], "damaged"),
        (zipped({}), "empty"),
        (zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": TEXT}), "office"),
        ("日本語の文\n".encode("utf-16"), "save it as UTF-8"),
        (TEXT.encode("utf-16-le"), "save it as UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"PAR1 and nothing more", "damaged"),
        (b"\x1f\x8b is no gzip header", "damaged"),
        (b"\x28\xb5\x2f\xfd\xff is no frame", "damaged"),
    ],
    ids=[
        "cut zip",
        "empty zip",
        "Word",
        "UTF-16",
        "UTF-16 unmarked",
        "pointer",
        "Parquet",
        "gzip",
        "Zstandard",
    ],
)
def test_an_unreadable_file_is_named_and_never_reads_as_low(data, reason):
    result = scan_file(data, "broken")
    assert result.status == "not_screened"
    assert reason in result.skipped[0].reason
    assert "broken" in notes(result)["skipped_files"]


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(f"{TEXT}\nrest".encode(), mtime=0)[:-8],
        zstd.compress(f"{TEXT}\n{words('w', 90_000)}".encode())[:-50],
        json.dumps(ROWS).encode()[:-9],
        json.dumps(ROWS).encode()[:-1],
    ],
    ids=["gzip", "Zstandard", "array cut in a record", "array cut after one"],
)
def test_a_file_cut_short_is_scanned_as_far_as_it_goes(data):
    result = scan_file(data)
    assert flags(result) == ["leaked"]
    assert "incomplete" in notes(result)["skipped_files"]


def test_a_file_that_vanishes_is_named(tmp_path):
    result = scan(as_items([TEXT]), [CorpusFile(tmp_path / "gone.txt")], workers=2)
    assert "gone.txt (no such file" in notes(result)["skipped_files"]


@pytest.mark.parametrize(
    ("field", "flag"),
    [("answer", "clean"), ("question", "leaked"), ("doc.question", "leaked"), ("DOC", "leaked")],
)
def test_fields_choose_the_text(field, flag):
    data = json_lines([{"doc": {"question": TEXT}, "answer": "nine"}])
    assert flags(scan_file(data, fields=[field])) == [flag]


def test_a_field_that_no_record_has_is_refused_or_noted():
    with pytest.raises(InputError, match=r"named question\. train has id and text"):
        scan_file(json_lines(ROWS), fields=["question"])
    result = scan_file(json_lines(ROWS), fields=["question", "text"])
    assert "named question." in notes(result)["missing_field"]
    result = scan_file(TEXT.encode(), fields=["question"])
    assert flags(result) == ["leaked"]
    assert "scanned whole" in notes(result)["missing_field"]


def test_folders_give_each_visible_file_once(tmp_path):
    for name in ["b.txt", "part/a.txt", ".git/HEAD", ".DS_Store"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text")
    if sys.platform != "win32":  # Where a link takes an administrator.
        (tmp_path / "part/loop").symlink_to(tmp_path)
    files = corpus_files([tmp_path, tmp_path / "b.txt"])
    assert files == [CorpusFile(tmp_path / "b.txt"), CorpusFile(tmp_path / "part/a.txt")]


def test_a_missing_path_or_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        corpus_files([tmp_path / "absent"])
    with pytest.raises(InputError, match="has no files"):
        corpus_files([tmp_path])
