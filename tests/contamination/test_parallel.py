import gzip
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import zipfile

import pytest

from evalstats.contamination import corpus_files, parallel, scan, scanning, searching
from evalstats.errors import InputError
from tests.contamination.support import as_items, json_lines, words

TEXTS = [words(f"q{number}x", 30) for number in range(40)] + ["q1x2 q1x3"]
ITEMS = as_items(TEXTS)


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Three files that hold parts of the items many times over, and a few broken records."""
    monkeypatch.setattr(searching, "_SMALLEST_SHARD", 1)
    monkeypatch.setattr(searching, "_LARGEST_SHARD", 5000)
    rng = random.Random(0)
    texts = [rng.choice(TEXTS)[rng.randrange(90) :][: rng.randrange(200)] for _ in range(1500)]
    records = json_lines({"text": f"é {text}"} for text in texts[:900])
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + records + b"{broken\n" * 3)
    (tmp_path / "b.txt").write_bytes("\r\n".join([*texts[900:1400], TEXTS[3]]).encode())
    (tmp_path / "c.gz").write_bytes(gzip.compress("\n".join(texts[1400:]).encode()))
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for number in range(9):
            archive.writestr(f"{number}.txt", "\n".join([*texts[number::90], TEXTS[9 + number]]))
    return corpus_files([tmp_path])


def test_large_plain_files_are_cut_between_lines(corpus):
    parts = [
        shard
        for shard in searching.shards_for_workers(searching.file_shards(corpus), 2)
        if shard.number == 0
    ]
    data = corpus[0].path.read_bytes()
    assert len(parts) > 5
    assert b"".join(data[part.start :][: part.size] for part in parts) == data
    assert all(data[part.start + part.size - 1] == ord("\n") for part in parts)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_shards_and_files_changes_nothing(corpus, seed, monkeypatch):
    expected = scan(ITEMS, corpus)
    assert (expected.skipped[0].line, expected.items[3].passage.line) == (901, 501)

    def shuffled(files, _):
        parts = searching.shards_for_workers(files, 3 + 9 * seed)
        random.Random(seed).shuffle(parts)
        return parts

    monkeypatch.setattr(scanning, "shards_for_workers", shuffled)
    assert scan(ITEMS, corpus[::-1]) == expected


@pytest.mark.parametrize("threads", [1, 2], ids=["forked", "spawned"])
def test_several_processes_find_the_same(corpus, threads, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    assert scan(ITEMS, corpus, workers=2) == scan(ITEMS, corpus)


@pytest.mark.parametrize("count", [1, 2])
def test_progress_runs_from_nothing_to_every_stored_byte(corpus, count, monkeypatch):
    monkeypatch.setattr(parallel, "_REPORT_SECONDS", 0.0001)
    seen = []
    scan(ITEMS, corpus, workers=count, progress=seen.append)
    done = [progress.bytes_done for progress in seen]
    assert done == sorted(set(done))
    assert (done[0], seen[0].seconds_left) == (0, None)
    assert done[-1] == seen[-1].bytes_total == sum(file.size for file in corpus)
    for progress in seen[1:]:
        left = progress.bytes_total - progress.bytes_done
        assert progress.seconds_left == pytest.approx(left / progress.bytes_per_second)


def test_an_interrupted_scan_leaves_no_process_behind(corpus):
    def interrupt(progress):
        if progress.bytes_done:
            raise KeyboardInterrupt

    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt):
        scan(ITEMS, corpus, workers=2, progress=interrupt)
    assert set(multiprocessing.active_children()) <= before


ENDLESS_SCAN = """
import os, sys, threading, time
from evalstats.contamination import CorpusFile, EvalItem, parallel, scan

def stall(*_, **__):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(60)

parallel.search_shard, threading.active_count = stall, lambda: 1
scan([EvalItem("", "", "a")], [CorpusFile("a", b"a"), CorpusFile("b", b"b")], workers=2)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_that_ends_a_scan_ends_its_workers(name):
    with subprocess.Popen([sys.executable, "-c", ENDLESS_SCAN], stdout=subprocess.PIPE) as process:
        assert len({int(process.stdout.readline()) for _ in range(2)}) == 2
        process.send_signal(getattr(signal, name))
        process.communicate(timeout=30)  # The pipe closes when the last worker has gone.


def test_the_command_scans_on_a_cluster(corpus, command, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    path = tmp_path_factory.mktemp("eval") / "eval.jsonl"
    path.write_bytes(json_lines({"question": text} for text in TEXTS))
    arguments = ["contamination", path, "--train", corpus[0].path.parent, "--json"]
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = command(*arguments, "--scheduler", cluster.scheduler_address).json
        assert cluster.workers[0].state.executed_count > len(corpus)
    assert remote == command(*arguments).json
    assert remote["status"] == "stop"


def test_a_cluster_that_loses_a_worker_finds_the_same(corpus, tmp_path_factory, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_REPORT_SECONDS", 0)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        address = cluster.scheduler_address
        with monkeypatch.context() as hurried:
            hurried.setattr(parallel, "_CONNECT_SECONDS", 1)
            with pytest.raises(InputError, match="has no workers"):
                scan(ITEMS, corpus, scheduler=address)

        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard"]
        command += [f"--local-directory={tmp_path_factory.mktemp('dask')}"]
        processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        left_at_loss = []

        def end_a_worker(progress):
            if progress.bytes_done and not left_at_loss:
                processes[0].kill()
                processes[0].wait()
                left_at_loss.append(1 - progress.bytes_done / progress.bytes_total)

        try:
            cluster.wait_for_workers(2, timeout=60)
            result = scan(ITEMS, corpus, scheduler=address, progress=end_a_worker)
            assert len(cluster.scheduler.workers) == 1
        finally:
            for process in processes:
                process.kill()
                process.wait()
    assert left_at_loss[0] > 0.5
    assert result == scan(ITEMS, corpus)


def test_a_scheduler_needs_the_cluster_extra(corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="cluster extra"):
        scan(ITEMS, corpus, scheduler="tcp://127.0.0.1:8786")


def test_a_scheduler_that_does_not_answer_is_named(corpus, monkeypatch):
    def refuse(*_, **__):
        raise OSError("Timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", refuse)
    with pytest.raises(InputError, match="No Dask scheduler answered at nowhere"):
        scan(ITEMS, corpus, scheduler="nowhere")


def test_the_package_loads_nothing_heavy():
    heavy = "{'pandas', 'streamlit', 'pyarrow', 'distributed', 'evalstats.analysis'}"
    code = f"import sys, evalstats.contamination; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_a_worker_that_dies_gives_a_message(corpus, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # A fork inherits the patch below.
    monkeypatch.setattr(parallel, "search_shard", lambda *_, **__: os._exit(1))
    with pytest.raises(InputError, match="fewer workers"):
        scan(ITEMS, corpus, workers=2)
