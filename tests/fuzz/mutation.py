"""Changing files from the inside, so that checksums and syntax do not stop the fuzzer at the door.

An input is a zip of the files that are loaded together.
"""

import gzip
import io
import json
import math
import random
import re
import zipfile

import atheris
import pyarrow as pa
import pyarrow.parquet as pq

from evalstats.readers.io.unpack import zipfile as any_zipfile
from tests.readers.harnesses.test_malformed import JUNK

ODD_VALUES = [*JUNK[1:], False, 0, 1, 2, 0.5, 1e-320, -1e308, 2**63 - 1, math.inf, "\ud83d", "\0"]
ODD_CELLS = [
    *("", " ", "0", "-1", "1e308", "1e-320", "9" * 30, "nan", "inf", "1,234", "5%", "1/0", "²"),
    *('"', "[]", "[[1]]", "{}", "total", "tie", "pass", "item", "score", "metric", "model", "task"),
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
    mutated = _in_zip(data, random.Random(seed))
    return mutated if len(mutated) <= max_size else data


def _changed(data, rng):
    if rng.random() > RAW_SHARE:
        for inside in (_in_zip, _in_gzip, _in_parquet, _in_json, _in_json_lines, _in_cells):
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


def _in_cells(data, rng):
    """Replace a cell of a text table, or a text or attribute in a spreadsheet's XML."""
    parts = re.split(r'([<>"])' if data.startswith(b"<") else r"([,;\t\n])", data.decode())
    parts[rng.randrange(0, len(parts), 2)] = rng.choice(rng.choice([ODD_CELLS, parts[::2]]))
    return "".join(parts).encode()


def _slots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


def _change_a_value(document, rng):
    slots = list(_slots(document))
    holder, key = rng.choice(slots)
    alike = [other[at] for other, at in slots if type(other[at]) is type(holder[key])]
    if rng.random() < 0.15:
        del holder[key]
    else:
        odd = [value for value in ODD_VALUES if type(value) is type(holder[key])] or ODD_VALUES
        holder[key] = json.loads(json.dumps(rng.choice(rng.choice([ODD_VALUES, odd, alike]))))
