"""Any damage to a saved or a kept review gives a clear message or the same review."""

import io
import json
import shutil
import tempfile
import zipfile
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from evalstats import InputError
from evalstats.readers.io.source import Source
from evalstats.review.annotations import Annotation, Grade
from evalstats.workspace.marking import annotate
from evalstats.workspace.saved import MANIFEST, open_review, save_review, zip_members
from evalstats.workspace.session import StoreSession
from evalstats.workspace.store import Store
from evalstats.workspace.upload import Upload
from tests.workspace.support import decide
from tests.workspace.test_saved import table_review, workspace_of

VALUES = [None, True, -1, 0, 2**70, 0.5, float("nan"), "", "run-2", "\ud800", [], [[]], {}, {"": 0}]


@cache
def saved():
    review = table_review()
    uploads = tuple(Upload((run,)) for run in (review.baseline, review.candidate))
    space = replace(workspace_of(review), uploads=uploads)
    marks = Annotation(starred=True, tags=("cut off",), grades=(Grade("score", 0, 1.0, 0.0),))
    space = annotate(space, review.candidate, ("sums", "000"), lambda _: marks)
    return save_review(decide(space, date=date(2026, 1, 5)))


def opened(data):
    return open_review(Source.from_bytes("review.evalstats", data))


@cache
def expected():
    return save_review(opened(saved()))


def members():
    with zipfile.ZipFile(io.BytesIO(saved())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def damaged(data, random):
    """What disks and transfers do. A zip's directory is at its end, so that gets half the harm."""
    start = random.choice([0, len(data) * 9 // 10])
    at, length = random.randrange(start, len(data)), random.choice([1, 4, 512])
    before, after = data[:at], data[at + length :]
    return random.choice(
        [
            before,
            before + after,
            before + bytes(length) + after,
            before + random.randbytes(length) + after,
            before + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :],
            before + data[max(0, at - length) :],
        ]
    )


def places(value):
    """Every container in a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield value, key
        yield from places(value[key])


def is_clear(error):
    return str(error).endswith(".") and any(word in str(error) for word in ("damaged", "archive"))


@given(st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_or_is_the_same_review(random):
    try:
        resaved = save_review(opened(damaged(saved(), random)))
    except InputError as error:
        resaved = error
    assert resaved == expected() or is_clear(resaved)


@given(st.randoms(use_true_random=True))
def test_an_edited_manifest_is_refused_or_says_that_its_answer_changed(random):
    edited, original = members(), opened(saved()).review.decision
    manifest = json.loads(edited[MANIFEST])
    container, key = random.choice([*places(manifest)])
    if random.random() < 0.2:
        del container[key]
    else:
        container[key] = random.choice(VALUES)
    try:
        space = opened(zip_members(edited | {MANIFEST: json.dumps(manifest).encode()}))
    except InputError as error:
        refusal = str(error)
    else:
        save_review(space)
        rows = space.compared.decision.rows if space.compared else ()
        answer, before = (
            [(r.verdict, r.difference) for r in side] for side in (rows, original.rows)
        )
        assert answer == before or "answer differs" in space.notice
        return
    assert refusal.startswith("review.evalstats")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    session = StoreSession(Store(tmp_path_factory.mktemp("store")), "mine")
    session.save(opened(saved()))
    return session


@given(st.randoms(use_true_random=True))
def test_a_damaged_store_says_so_or_gives_the_same_review(kept, random):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(kept.store.folder, folder, dirs_exist_ok=True)
        store = Store(Path(folder))
        copies = store.find(kept.address).copies
        parts = sorted(Path(folder, "parts").iterdir())
        harmed = random.choice([copies[:1], copies[1:], copies, [random.choice(parts)]])
        for path in harmed:
            path.write_bytes(damaged(path.read_bytes(), random))
        if random.random() < 0.1:
            harmed[0].unlink()
        assert [entry.address for entry in store.recent("mine")] == [kept.address]
        try:
            resaved = save_review(store.open(kept.address).space)
        except InputError as error:
            resaved = error
        is_beyond_repair = harmed not in (copies[:1], copies[1:])
        assert resaved == expected() or (is_beyond_repair and is_clear(resaved))
