"""Changing files from the inside, so that checksums and syntax do not stop the fuzzer at the door.

An input is a zip of the files that are loaded together.
"""

import copy
import csv
import datetime
import gzip
import io
import json
import math
import random
import re
import tomllib
import zipfile

import atheris
import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w

from evalstats.model.vocabulary.columns import NAMES
from evalstats.readers.io.unpack import zipfile as any_zipfile
from tests.fuzz.seeds import EVERY_KEY
from tests.readers.harnesses.test_malformed import JUNK

ODD_VALUES = [*JUNK[1:], False, 0, 1, 2, 0.5, 1e-320, -1e308, 2**63 - 1, math.inf, "\ud83d", "\0"]
ODD_CELLS = [
    *("", " ", "0", "-1", "1e308", "1e-320", "9" * 30, "nan", "inf", "1,234", "5%", "1/0", "²"),
    *('"', "[]", "[[1]]", "{}", "total", "tie", "pass", "item", "score", "metric", "model", "task"),
    *("0/0", "3/3", "9 of 4", "8.5/10", "1.2.3", "100%", "150%", "0.5", "62,5", "1e99", "1e-99"),
    *("—", "n/a", "*", "†", "٣", "0:01:23", "2026-01-31", "Average", "all", "baseline", "ERROR"),
]
ODD_HEADERS = [
    *(names[0] for names in map(sorted, NAMES.values())),
    *("", "#", "Benchmark", "Category", "Shots", "n", "SE", "±", "95% CI", "Notes", "Δ", "Elo"),
    *("latency_ms", "cost", "WER ↓", "accuracy", "candidate", "baseline score", "date"),
]
AFFIXES = [
    *("{}%", "{} ± 1.2", "{} ± 0", "{} ± 1e99", "{} ± 1.2.3", "{}/500", "{}/0", "{} (n=40)"),
    *("{} (n=1)", "**{}**", "{}*", "{}[^1]", "~{}", "<{}", "-{}", "{}e9", "{}000", "0.{}", "{},5"),
    *(" {} ", "{} (5-shot)", "${}", "{} ms", "{}\n", "<b>{}</b>", "{}/score"),
    *("{} of 10", "{}.5/10", "{}% of 500", "{} s", "{} 000", "{} / 62.3"),
]
ODD_SETTINGS = [
    *(0.01, 0.85, 0.9999999, 85, 1e-59, 1e59, 1e308, 10**400, math.nan, datetime.date(2026, 1, 1)),
    *("0%", "100%", "250%", "9" * 300 + "%", "b", "t2", "tier", "latency_ms", "a/score", "*"),
]
RAW_SHARE = 0.15


def pack(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def unpack(data):
    with any_zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def mutate(data, max_size, seed):
    """libFuzzer's custom mutator."""
    if not data:  # libFuzzer tries the empty input first.
        return data
    rng, mutated = random.Random(seed), data
    for _ in range(rng.choice([1, 1, 2, 3])):
        mutated = _in_zip(mutated, rng)
    return mutated if len(mutated) <= max_size else data


def _changed(data, rng):
    if rng.random() > RAW_SHARE:
        for inside in _KINDS:
            try:
                return inside(data, rng)
            except Exception:  # It is not of this kind, or no longer.
                continue
    return atheris.Mutate(data, len(data) + 64)


def _in_zip(data, rng):
    files = unpack(data)
    name = rng.choice(list(files))
    if len(files) > 1 and rng.random() < 0.02:
        del files[name]
    elif len(files) == 2 and rng.random() < 0.5:  # Two runs of one tool have the same quirks.
        seed = rng.random()
        files = {name: _changed(content, random.Random(seed)) for name, content in files.items()}
    else:
        files[name] = _changed(files[name], rng)
    return pack(files)


def _in_gzip(data, rng):
    return gzip.compress(_changed(gzip.decompress(data), rng), mtime=0)


def _in_parquet(data, rng):
    rows = pq.read_table(io.BytesIO(data)).to_pylist()
    if rng.random() < 0.3:
        column, value = rng.choice(list(rows[0])), rng.choice(ODD_VALUES)
        rows = [row | {column: value} for row in rows]
    else:
        _change_a_value(rows, rng)
    pq.write_table(pa.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


def _in_json(data, rng):
    value = json.loads(data)
    _change_a_value(value, rng)
    return json.dumps(value).encode()


def _in_json_lines(data, rng):
    values = list(map(json.loads, data.splitlines()))
    _change_a_value(values, rng)
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def _in_toml(data, rng):
    """Change a value, or add one of the keys that a criteria file may have."""
    document = tomllib.loads(data.decode())
    if rng.random() < 0.5:
        _change_a_value(document, rng, ODD_SETTINGS)
    else:
        table, model = document, tomllib.loads(EVERY_KEY)
        while (key := rng.choice(list(model))) in table and key in ("read", "compare", "criteria"):
            table, model = table[key], model[key]
            if key == "criteria":
                table, model = rng.choice(table), rng.choice(model)
        table[key] = {} if key in ("read", "compare") else model[key]
    return tomli_w.dumps(document).encode()


def _in_table(data, rng):
    """Change a header, a cell, or a whole row or column of a text table."""
    text = data.decode()
    separator = max(",;\t|", key=text.count)
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    if data.startswith(b"<") or separator not in text or rng.random() < 0.1:
        raise ValueError("Leave it to _in_cells.")
    header = next(row for row in rows if len(row) > 1)
    column, row = rng.randrange(len(header)), rng.randrange(len(rows))
    body = [cells for cells in rows[1:] if len(cells) > column and "--" not in cells[column]]
    form = rng.choice(rng.choice([ODD_CELLS, AFFIXES, [rng.choice(rng.choice(rows))]]))
    match rng.choice(["header", "cell", "cell", "column", "add", "drop", "rows", "transpose"]):
        case "header":
            header[column] = rng.choice([*ODD_HEADERS, *header]) or form.replace("{}", "x")
        case "cell" | "column" as extent:
            for cells in body if extent == "column" else [rng.choice(body)]:
                cells[column] = form.replace("{}", cells[column].strip())
        case "add" | "drop" as change:
            for cells in rows:
                cells[column : column + 1] *= 2 if change == "add" else 0
            header[column] = rng.choice(ODD_HEADERS) if change == "add" else header[column]
        case "rows":
            rows[row : row + rng.choice([1, 1, len(rows)])] = rng.choices(rows, k=rng.randrange(3))
        case "transpose":
            rows = list(zip(*rows, strict=True))
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue().encode()


def _in_cells(data, rng):
    """Replace a cell of a text table, or a text or attribute in a spreadsheet's XML."""
    parts = re.split(r'([<>"])' if data.startswith(b"<") else r"([,;\t\n /])", data.decode())
    at = rng.randrange(0, len(parts), 2)
    parts[at] = rng.choice(rng.choice([ODD_CELLS, AFFIXES, parts[::2]])).replace("{}", parts[at])
    return "".join(parts).encode()


_KINDS = (_in_zip, _in_gzip, _in_parquet, _in_json, _in_json_lines, _in_toml, _in_table, _in_cells)


def _slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


def _change_a_value(document, rng, more=()):
    slots = list(_slots(document))
    holder, key = rng.choice(slots)
    alike = [other[at] for other, at in slots if type(other[at]) is type(holder[key])]
    if rng.random() < 0.15:
        del holder[key]
    else:
        values = [*ODD_VALUES, *more]
        odd = [value for value in values if type(value) is type(holder[key])] or values
        holder[key] = copy.deepcopy(rng.choice(rng.choice([values, odd, alike])))
