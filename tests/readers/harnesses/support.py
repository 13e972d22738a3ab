"""Reading documents from memory, and summing up a run with plain pandas."""

import json
from pathlib import Path

from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions
from evalstats.readers.read import read_sources

DATA = Path(__file__).parents[2] / "data" / "harnesses"


def encoded(name, content):
    """A document as a file's bytes. A list in a .jsonl file is written a line an element."""
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode()
    if name.endswith(".jsonl"):
        return "".join(json.dumps(line) + "\n" for line in content).encode()
    return json.dumps(content).encode()


def read_all(files, **options):
    sources = [Source.from_bytes(name, encoded(name, content)) for name, content in files.items()]
    return read_sources(sources, ReadOptions(**options))


def read_one(files, **options):
    (run,) = read_all(files, **options)
    return run


def observed(run, metric, task=None):
    lines = run.observations
    return lines[(lines["metric"] == metric) & (task is None or lines["task"] == task)]


def item_means(run, metric, task=None):
    return observed(run, metric, task).groupby(["task", "item"])["score"].mean()


def mean(run, metric, task=None):
    return item_means(run, metric, task).mean()


def scores(run, metric):
    """A metric's scores in the file's order, with None for the unscored."""
    return [None if score != score else score for score in observed(run, metric)["score"]]


def defaults(run):
    return {name for name, metric in run.metrics.items() if metric.default and not metric.resource}


def notes(run):
    return {note.code: note.text for note in run.notes}


def account(run):
    return {tally.left_out: tally.count for tally in run.reading.account}
