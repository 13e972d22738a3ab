"""SWE-bench reports: lists of instance ids, of which only the resolved ones score."""

from collections import Counter
from typing import Any

from evalstats.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import counted, listed
from evalstats.model.run import Run
from evalstats.readers.harnesses.builder import RunBuilder, StatedFigure
from evalstats.readers.harnesses.format import file_by_file, has_keys
from evalstats.readers.harnesses.values import as_list, identifier, number, paragraphs
from evalstats.readers.io import limits
from evalstats.readers.io.source import Source
from evalstats.readers.options import ReadOptions

_RESOLVED = Metric(name="resolved", bounds=(0, 1))
_NOT_SUBMITTED, _EMPTY, _ERROR = "not submitted", "with an empty patch", "with an error"
_REASONS = {
    _NOT_SUBMITTED: "No patch was submitted.",
    _EMPTY: "The patch was empty.",
    _ERROR: "The patch could not be tested.",
}
_UNTESTED = {
    "incomplete_ids": _NOT_SUBMITTED,
    "no_generation": _NOT_SUBMITTED,
    "empty_patch_ids": _EMPTY,
    "error_ids": _ERROR,
    "no_logs": _ERROR,
}
_OTHERS = ("completed_ids", "unresolved_ids", "unresolved", "generated", "applied", "with_logs")


def _claims(source: Source) -> bool:
    return has_keys(source, "resolved_ids") or has_keys(source, "resolved[]")


def _read(source: Source, options: ReadOptions) -> list[Run]:
    report = source.json()
    solved_key = "resolved_ids" if "resolved_ids" in report else "resolved"
    resolved = _ids(report, solved_key)
    untested = {item: why for key, why in _UNTESTED.items() for item in _ids(report, key)}
    total = _total(source, report, options)
    items = resolved.union(untested, *(_ids(report, key) for key in _OTHERS))
    # Predictions for instances outside the chosen subset are listed as submitted too.
    if len(items) < total:
        items |= _ids(report, "submitted_ids")
    if len(items) > total and "total_instances" not in report:
        raise InputError(
            f"{source.name}: it lists {len(items):,} instances, more than the total of {total:,}. "
            "Give the size of the whole benchmark."
        )
    builder = RunBuilder("swe-bench", [source], {solved_key: "score", "submitted_ids": "item"})
    unnamed = [f"unlisted {n + 1}" for n in range(total - len(items))]
    diagnoses = report.get("failure_reasons") or {}
    for item in (*sorted(items), *unnamed):
        project = None if unnamed or "__" not in item else item.rpartition("-")[0]
        record = builder.add({"repository": project}, task="swe-bench", item=item)
        reason = paragraphs([_REASONS.get(untested.get(item, "")), diagnoses.get(item)])
        builder.score(record, _RESOLVED, item in resolved, reason)
    builder.count_used(source, len(items))
    builder.stated += [
        StatedFigure(_RESOLVED.name, number(report.get("resolved_instances")), "sum"),
        StatedFigure(_RESOLVED.name, total, "items"),
    ]
    _explain(builder, len(resolved), [untested[item] for item in untested.keys() - resolved])
    if broken := _ids(report, "infra_failure_ids"):
        builder.note(
            "environment_failed",
            f"SWE-bench blames the test environment for {counted(len(broken), 'instance')}. "
            "As it defines the score, that is still not resolved.",
        )
    if not unnamed:
        return [builder.build()]
    # Pairing only the listed instances would drop the very ones that one run solved alone.
    builder.note(
        "totals_only",
        f"The report names only {len(items):,} of the {total:,} instances, so it is compared "
        "by its total and not instance by instance. The others count as not resolved.",
    )
    return [builder.build(has_ids=False, layout="totals")]


def _ids(report: dict[str, Any], key: str) -> set[str]:
    return set(map(identifier, as_list(report.get(key))))


def _total(source: Source, report: dict[str, Any], options: ReadOptions) -> int:
    total = report.get("total_instances", options.total)
    if total is None:
        raise InputError(
            f"{source.name}: the report does not say how many instances the benchmark has. "
            "Give the total number of items, such as 500 for SWE-bench Verified."
        )
    limits.check_observations(total := int(total), source.name)
    return total


def _explain(builder: RunBuilder, resolved: int, untested: list[str]) -> None:
    if not untested:
        return
    total, submitted = builder.count, builder.count - untested.count(_NOT_SUBMITTED)
    causes = listed([f"{count:,} {why}" for why, count in sorted(Counter(untested).items())])
    builder.note(
        "missing_items",
        f"{resolved:,} of all {counted(total, 'instance')} are resolved ({resolved:,} of the "
        f"{submitted:,} submitted). As SWE-bench defines it, the {len(untested):,} that were never "
        f"tested score 0 ({causes}).",
    )


SWE_BENCH = file_by_file("swe-bench", _claims, _read)
