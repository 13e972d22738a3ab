"""A review's table as CSV."""

from typing import Any

from evalstats.analysis.findings import Finding, Row
from evalstats.literal import csv_bytes
from evalstats.report.text import marks, provenance, words
from evalstats.review import Review


def table_csv(review: Review) -> bytes:
    lines = table_records(review)
    return csv_bytes(list(lines[0]), (list(line.values()) for line in lines))


def table_records(review: Review) -> list[dict[str, Any]]:
    """Every row and the overall row, unrounded and in its metric's own units."""
    baseline, candidate = review.run_names
    shared = {
        "baseline_run": baseline,
        "candidate_run": candidate,
        "flagged_items_left_out": review.excluded,
        "settings": provenance.settings_line(review.settings, review.decision.rows),
    }
    if review.regrading:
        shared["grades"] = " ".join(marks.regrading_lines(review))
    return [_csv_line(review, found) | shared for found in review.comparison.findings]


def _csv_line(review: Review, found: Finding) -> dict[str, Any]:
    row = found if isinstance(found, Row) else None
    intervals = {
        "interval": found.interval,
        "bootstrap": found.bootstrap,
        "baseline_wilson": found.baseline.wilson,
        "baseline_bootstrap": found.baseline.bootstrap,
        "candidate_wilson": found.candidate.wilson,
        "candidate_bootstrap": found.candidate.bootstrap,
    }
    own = (
        "kind",
        "design",
        "improved",
        "worsened",
        "sign_p",
        "fisher_p",
        "normalized_gain",
        "must_pass",
    )
    return {
        "task": row.task if row else words.overall_name(review.comparison),
        "metric": row and row.metric,
        "range": (
            f"{found.scale.bounds[0]:g} to {found.scale.bounds[1]:g}"
            if found.scale.bounds
            else None
        ),
        "higher_is_better": found.scale.higher_is_better,
        "items": found.items,
        "baseline": found.baseline.mean,
        "candidate": found.candidate.mean,
        **{
            name: getattr(found, name)
            for name in (
                "difference",
                "verdict",
                "test",
                "pvalue",
                "adjusted_p",
                "margin",
                "items_to_settle",
            )
        },
        **{name: getattr(row, name, None) for name in own},
        **{
            f"{name}_{end}": getattr(interval, end, None)
            for name, interval in intervals.items()
            for end in ("low", "high")
        },
        "notes": " ".join(note.text for note in found.notes),
    }
