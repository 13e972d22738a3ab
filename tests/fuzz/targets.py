"""What is fuzzed: each reader, followed by the first things that the product does with a result."""

import json
import random
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evalstats.agreement.reliability import measure_agreement
from evalstats.analysis.column_table import ColumnTable
from evalstats.analysis.summary import summary_dict
from evalstats.contamination import CorpusFile, Scan, scan
from evalstats.contamination.eval_items import eval_items
from evalstats.errors import InputError
from evalstats.readers.grids import read_grids
from evalstats.readers.grids.markup import pasted_source
from evalstats.readers.io.source import Source
from evalstats.readers.ratings.read import read_ratings
from evalstats.readers.read import read_sources
from evalstats.report.charts.pictures import picture
from evalstats.report.exhibits.columns import USES, columns_exhibit
from evalstats.report.records import agreement_json
from evalstats.report.reports import ReviewReport, report_of
from evalstats.report.writers.files import export
from evalstats.workspace.columns import with_use
from evalstats.workspace.criteria import open_criteria, save_criteria
from evalstats.workspace.criteria_file import parse_criteria
from evalstats.workspace.drop import Drop
from evalstats.workspace.reading import apply_answer, with_files
from evalstats.workspace.runs import choose_pair
from evalstats.workspace.saved import open_review
from evalstats.workspace.store import Store, checksum
from evalstats.workspace.studies import ranking
from evalstats.workspace.workspace import Workspace
from tests.fuzz import seeds
from tests.fuzz.mutation import unpack

RESAMPLES = 100
"""Whatever a file asks for, more would only be slow."""
NO_NUMBER = re.compile(rb"\b(nan|inf)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    use: Callable
    seeds: Callable

    def accepts(self, data):
        """Whether these files give a result. Anything but that or an InputError is a fault."""
        with suppress(InputError):
            self.use([Source.from_bytes(name, content) for name, content in unpack(data).items()])
            return True
        return False


def strict_json(value):
    """Raises on NaN, infinity and half characters, none of which can be printed or saved."""
    return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def use_runs(sources):
    strict_json(summary_dict(read_sources(sources)))


def use_ratings(sources):
    strict_json(agreement_json(measure_agreement(read_ratings(*sources), resamples=RESAMPLES)))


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
    again = read_back(stated.to_toml())
    assert again.to_toml() == stated.to_toml()
    assert again.policy.criteria == stated.policy.criteria
    stated = replace(stated, settings=replace(stated.settings, resamples=RESAMPLES))
    space = open_criteria(seeds.pair(), stated)
    assert (
        read_back(save_criteria(space)).policy.criteria
        == space.choices.policy.for_new_results().criteria
    )
    report_on(space, sources)


def read_back(content):
    try:
        return parse_criteria(Source.from_bytes("again.toml", content))
    except InputError as error:
        raise AssertionError("Criteria refuse their own file.") from error


def use_paste(sources):
    pasted = pasted_source(sources[0].read().decode(errors="replace"))
    space = Drop(Workspace(), {pasted.name: pasted.read()}).load()
    look_and_correct(space, sources)


def use_tables(sources):
    space = Drop(Workspace(), {source.name: source.read() for source in sources}).load()
    if len(space.runs) == 1:  # Then it is compared with itself.
        space = with_files(space, 1, sources[-1:])
    look_and_correct(space, sources)


def look_and_correct(space, sources):
    """Report on what was read. Then answer a question or give a column another use, and again."""
    for upload in space.uploads:
        check_rows(upload)
    if not space.runs:  # It was a file of another kind.
        return
    if len(space.runs) > 1 and not space.ready:
        space = choose_pair(space, *space.runs[:2])
    space = space.with_settings(resamples=RESAMPLES)
    table = ColumnTable.of(space.runs, space.choices.settings)
    strict_json([(column.range, column.means) for column in table.columns])
    report_on(space, sources)

    rng = random.Random(sources[0].read())
    asked = space.compared.comparison.assumptions if space.compared else ()
    if answers := [answer for question in asked for answer in question.answers]:
        with suppress(InputError):
            report_on(apply_answer(space, rng.choice(answers)), sources)
    if table.columns and rng.random() < 0.5:
        use = rng.choice([use for use in USES if use != "text"])
        report_on(with_use(space, table, rng.choice(table.columns).name, use), sources)


def check_rows(upload):
    """Each row of a table gave a score or a record, or is counted as left out."""
    grids = read_grids(upload.sources[0]) if len(upload.sources) == 1 else []
    if len(grids) != 1 or grids[0].unit == "record":
        return
    for run in upload.runs:
        assert sum(tally.count for tally in run.reading.account) >= len(grids[0].cells)
        used = sum(tally.count for tally in run.reading.account if not tally.left_out)
        if run.layout == "items":
            assert sum(max(len(each.records), len(each.scores)) for each in upload.runs) >= used


def report_on(space, sources):
    """Write the comparison, and the ranking if there is one. No number may be NaN or infinite."""
    reports = [ReviewReport.of(space.review)] if space.compared else []
    if len(space.runs) > 2:
        reports.append(report_of(ranking(space)))
    for report in reports:
        strict_json(report.to_dict())
        shown = b" ".join(export(report, medium) for medium in ("markdown", "svg"))
        if not any(NO_NUMBER.search(source.read()) for source in sources):
            assert not NO_NUMBER.search(shown), NO_NUMBER.search(shown)
    if space.compared:
        picture(columns_exhibit(space.review.comparison), "document")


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
    "tables": Target(use_tables, seeds.tables),
    "paste": Target(use_paste, seeds.pastes),
    "ratings": Target(use_ratings, seeds.ratings),
    "corpus": Target(use_corpus, seeds.corpora),
    "scan": Target(use_scan, seeds.scans),
    "criteria": Target(use_criteria, seeds.criteria),
    "review": Target(use_review, seeds.reviews),
    "store": Target(use_store, seeds.stores),
}
