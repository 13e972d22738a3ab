"""A review as the JSON that `evalstats compare` prints."""

from typing import Any

from evalstats.comparison.results import json_value
from evalstats.review import Review
from evalstats.review.gate import Gate


def review_dict(review: Review, gate: Gate | None = None) -> dict[str, Any]:
    """`Comparison.to_dict`, with a key for each of a scan, a correction and a gate, if any."""
    data = review.comparison.to_dict()
    if (scan := review.scan) and (leaks := review.leaks):
        data["contamination"] = {
            **{
                name: json_value(getattr(scan, name))
                for name in ("n", "status", "overlap", "exact_duplicates", "eval_items", "notes")
            },
            "screened": int(leaks.screened.sum()),
            "leaked": int(leaks.leaked.sum()),
            "flagged": int(leaks.flagged.sum()),
            "excluded": review.excluded,
            "all_items": leaks.everything.to_dict(),
            "without_flagged": leaks.remaining.to_dict() if leaks.remaining else None,
        }
    if correction := review.usable_correction:
        change = correction.change
        data["correction"] = {
            "metric": correction.metric,
            "tasks": [*correction.tasks],
            "items": change.items,
            "labelled": change.labelled,
            "outcome": change.outcome,
            **{
                name: {"difference": own.estimate, "interval": json_value(own)}
                for name, own in (("judged", change.judged), ("corrected", change.corrected))
            },
        }
    if gate:
        data["gate"] = {"status": gate.status.name.lower(), "reasons": [*gate.reasons]}
    return data
