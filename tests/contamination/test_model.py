"""The sentence model: finding it, failing to, and what it finds in GSM8K."""

import json
import os
import shutil
import subprocess
import sys
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from evalstats.contamination.results import DEFAULT_MODEL
from evalstats.contamination.reworded import model
from evalstats.contamination.reworded.search import THRESHOLD
from evalstats.errors import InputError
from tests.benchmarks import reworded
from tests.conftest import ROOT, SAMPLE, TRAINING, lacking

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


@pytest.fixture(scope="module")
def downloaded():
    """The default model's folder."""
    try:
        return model._from_hub(DEFAULT_MODEL)[0].parent
    except InputError as error:
        lacking(str(error))


def refuse_requests(monkeypatch, cached):
    download = model.huggingface_hub.hf_hub_download

    def without_network(*arguments, local_files_only=False, **options):
        if cached and local_files_only:
            return download(*arguments, local_files_only=True, **options)
        raise ConnectionError("No route to host")

    monkeypatch.setattr(model.huggingface_hub, "hf_hub_download", without_network)


def search_on_a_new_machine(tmp_path, flag="--reworded", **environment):
    """Run the command with nothing downloaded, on one question and its rewording."""
    (tmp_path / "eval.csv").write_text(
        "item,input,score\n"
        "q1,A baker sells 48 loaves on Monday and 24 on Tuesday. How many loaves did she sell?,1\n"
    )
    (tmp_path / "train.txt").write_text(
        "On Monday a baker sold 48 loaves, then 24 more on Tuesday. What number of loaves is that?"
    )
    arguments = [tmp_path / "eval.csv", "--train", tmp_path / "train.txt", flag, "--json"]
    return subprocess.run(
        [sys.executable, "-m", "evalstats", "contamination", *arguments],
        cwd=ROOT,
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path / "cache")} | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_the_real_model_is_downloaded_by_name_and_finds_a_rewording(tmp_path):
    done = search_on_a_new_machine(tmp_path)
    if "could not be downloaded" in done.stderr:
        lacking(done.stderr)
    scan = json.loads(done.stdout)
    assert (scan["reworded_model"], scan["reworded_revision"]) == (DEFAULT_MODEL, REVISION)
    assert scan["items"][0]["reworded"]["text"].startswith("On Monday a baker")
    assert [*tmp_path.glob(f"cache/*/snapshots/{REVISION}/onnx/*.onnx")]


@pytest.mark.parametrize(
    ("name", "asked", "recorded"),
    [(DEFAULT_MODEL, REVISION, REVISION), ("synthetic/model", "main", "a" * 40)],
)
def test_a_download_names_its_revision_and_sends_no_token(
    downloaded, tmp_path, name, asked, recorded
):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, str(self.headers)))
            file = downloaded / self.path.removeprefix(f"/{name}/resolve/").partition("/")[2]
            content = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", recorded)
            self.send_header("ETag", sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        done = search_on_a_new_machine(
            tmp_path, f"--model={name}", HF_ENDPOINT=address, HF_TOKEN="hf_synthetic"
        )
        hub.shutdown()
    assert json.loads(done.stdout)["reworded_revision"] == recorded, done.stderr
    assert f"/{name}/resolve/{asked}/tokenizer.json" in dict(requests)
    assert "authorization" not in str(requests).lower()
    assert "hf_synthetic" not in str(requests)


def test_a_folder_and_a_downloaded_name_need_no_network(downloaded, tmp_path, monkeypatch):
    refuse_requests(monkeypatch, cached=True)
    shutil.copy(downloaded / "tokenizer.json", tmp_path)
    shutil.copy(downloaded / "onnx/model_quantized.onnx", tmp_path / "model.onnx")
    by_name, in_folder = model.Embedder(DEFAULT_MODEL), model.Embedder(str(tmp_path))
    assert by_name("A cat sat. " * 300) @ in_folder("A cat sat. " * 300) == pytest.approx(1)
    assert not by_name.is_multilingual
    assert (by_name.revision, in_folder.revision) == (REVISION, None)
    (tmp_path / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be used as a sentence-embedding model"):
        model.Embedder(str(tmp_path))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--reworded", f"{DEFAULT_MODEL} could not be downloaded from Hugging Face (No route"),
        ("--model=./absent", "absent is not a model’s folder"),
        ("--model=any/name", "reworded extra"),
    ],
)
def test_without_a_model_the_scan_is_still_given(command, monkeypatch, flag, message):
    refuse_requests(monkeypatch, cached=False)
    if "extra" in message:
        monkeypatch.delitem(sys.modules, model.__name__)
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    arguments = ["contamination", SAMPLE[0], "--train", TRAINING, "--json"]
    outcome = command(*arguments, flag)
    assert outcome.status == 2
    assert message in outcome.err
    assert outcome.json == command(*arguments).json


def test_telemetry_is_off_before_the_libraries_load(tmp_path):
    """They are mocked, so that a failure here contacts nobody."""
    for library, switch in (("onnxruntime", "ORT"), ("huggingface_hub", "HF_HUB")):
        code = f"import os; print(os.environ['{switch}_DISABLE_TELEMETRY'])"
        (tmp_path / f"{library}.py").write_text(code)
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {model.__name__}"
    switches = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    said = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path], env=os.environ | switches
    )
    assert said.split() == [b"1", b"1"]


def test_a_sample_of_gsm8k_is_found(real, downloaded):
    """The benchmark has the rates, on all of it."""
    copies, others = reworded.gsm8k(range(660, 760))
    assert (copies >= THRESHOLD).sum() >= 46
    assert (others >= THRESHOLD).sum() <= 1
