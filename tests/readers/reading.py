"""Shorthand for reading made-up files."""

import io
import json
import zipfile

import openpyxl

from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_sources


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def read_files(files, **options):
    sources = [Source.from_bytes(name, as_bytes(content)) for name, content in files.items()]
    return read_sources(sources, ReadOptions(**options))


def read(content, name="run.csv", **options):
    return read_files({name: content}, **options)


def read_one(content, name="run.csv", **options):
    (run,) = read(content, name, **options)
    return run


def scores(run, metric=None):
    """Each observation as (item, score), with None for unscored."""
    lines = run.observations
    lines = lines if metric is None else lines[lines["metric"] == metric]
    return [
        (item, None if s != s else s) for item, s in zip(lines["item"], lines["score"], strict=True)
    ]


def values(run, metric=None):
    return [score for _, score in scores(run, metric)]


def codes(run):
    return [note.code for note in run.notes]


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def xlsx(sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def ods(rows, repeat=1):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeat}">{"".join(map(cell, row))}'
        "</table:table-row>"
        for row in rows
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet1">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": content,
        }
    )


def run_from_counts(name, counts):
    """A run of totals, from how many passed and how many there were in each task."""
    rows = "".join(f"{task},{passed} of {total}\n" for task, (passed, total) in counts.items())
    return read_one(f"task,result\n{rows}", f"{name}.csv")
