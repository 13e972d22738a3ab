"""What is fuzzed: each reader, followed by the first things that the product does with a result."""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evalstats.agreement.reliability import measure_agreement
from evalstats.analysis.summary import summary_dict
from evalstats.contamination import CorpusFile, Scan, scan
from evalstats.contamination.eval_items import eval_items
from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.readers.read import read_sources
from evalstats.report.charts.pictures import picture
from evalstats.report.records import agreement_json
from evalstats.report.reports import ReviewReport
from evalstats.review.gate import gate
from evalstats.workspace.criteria import open_criteria
from evalstats.workspace.criteria_file import parse_criteria
from evalstats.workspace.saved import open_review
from evalstats.workspace.store import Store, checksum
from evalstats.workspace.workspace import Workspace
from tests.fuzz import seeds
from tests.fuzz.mutation import unpack


@dataclass(frozen=True)
class Target:
    use: Callable
    seeds: Callable

    def check(self, data):
        if data:
            with suppress(InputError):
                self.use(
                    [Source.from_bytes(name, content) for name, content in unpack(data).items()]
                )


def strict_json(value):
    """Raises on NaN, infinity and half characters, none of which can be printed or saved."""
    return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def use_runs(sources):
    strict_json(summary_dict(read_sources(sources)))


def use_ratings(sources):
    strict_json(agreement_json(measure_agreement(read_ratings(*sources), resamples=100)))


def use_corpus(sources):
    files = [CorpusFile(source.name, source.read()) for source in sources]
    items = list(seeds.ITEMS)
    with suppress(InputError):
        items += eval_items(sources[0])[:20]
    result = scan(items, files)
    try:
        again = Scan.from_dict(Source.from_bytes("scan", strict_json(result.to_dict())).json())
    except InputError as error:
        raise AssertionError("A scan refuses its own saved form.") from error
    assert again == result


def use_scan(sources):
    strict_json(Scan.from_dict(sources[0].json()).to_dict())


def use_criteria(sources):
    stated = parse_criteria(sources[0])
    try:
        again = parse_criteria(Source.from_bytes("again.toml", stated.to_toml()))
    except InputError as error:
        raise AssertionError("Criteria refuse their own file.") from error
    assert again.policy.criteria == stated.policy.criteria
    # Whatever a file asks for, so many resamples would only be slow.
    stated = replace(stated, settings=replace(stated.settings, resamples=100))
    review = open_criteria(seeds.pair(), stated).review
    if review and not review.fault:
        strict_json(gate(review).to_criteria_dict())
        if table := ReviewReport.of(review).summary("short").checklist:
            picture(table, "document")


def use_review(sources):
    review = open_review(sources[0]).review
    if review is None:
        return
    with suppress(InputError):
        strict_json(review.decision.to_dict())
    with suppress(InputError):
        if review.agreement:
            strict_json(agreement_json(review.agreement))
    for name in ("items", "leaks", "judge_check", "regrading", "scoreboard", "facets"):
        with suppress(InputError):
            getattr(review, name)


def use_store(sources):
    """The first file is a kept review's entry, and the others are its parts."""
    entry, *parts = (source.read() for source in sources)
    with tempfile.TemporaryDirectory() as folder:
        store, address = Store(Path(folder)), "0" * 32
        store.save(Workspace(), "browser", None, anew=True)
        (store.recent("browser")[0].folder / f"{address}.1.zip").write_bytes(entry)
        for data in parts:
            (store.folder / "parts" / checksum(data)).write_bytes(data)
        strict_json([entry.label for entry in store.recent("browser")])
        with suppress(InputError):
            kept = store.open(address)
            store.save(kept.space, "browser", kept, anew=False)
        store.forget(address, "browser")


TARGETS = {
    "runs": Target(use_runs, seeds.runs),
    "ratings": Target(use_ratings, seeds.ratings),
    "corpus": Target(use_corpus, seeds.corpora),
    "scan": Target(use_scan, seeds.scans),
    "criteria": Target(use_criteria, seeds.criteria),
    "review": Target(use_review, seeds.reviews),
    "store": Target(use_store, seeds.stores),
}
