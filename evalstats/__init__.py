"""Compare two evaluation runs: is the change real, where did it get worse, can it be trusted?

The names below are the whole public interface. Each is imported when first used, so that
`import evalstats` is instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "errors": ["InputError"],
    "notes": ["Note"],
    "metric": ["Metric"],
    "run": ["Run"],
    "readers.options": ["ReadOptions"],
    "readers.read": ["read_runs"],
    "comparison": ["Comparison", "Settings", "compare"],
    "review.gate": ["assert_no_regression"],
    "contamination": ["contamination_overlap"],
    "stats.summary": ["mean", "median", "normalized_gain", "paired_gain", "stddev"],
    "stats.exact": ["fisher_exact_p", "sign_test"],
    "stats.sign_flip": ["sign_flip_test"],
    "stats.intervals": [
        "Interval",
        "excludes_zero",
        "is_significant",
        "newcombe_ci",
        "paired_difference_ci",
        "wilson_ci",
    ],
    "stats.bootstrap": ["bootstrap_ci", "paired_bootstrap_ci"],
    "stats.fixed_suite": [
        "BenchmarkSamples",
        "MetricScale",
        "SampleSummary",
        "aggregate_welch",
        "hoeffding_bound",
        "minimum_paired_clusters",
        "normalize_and_average_metrics_per_repeat",
        "normalize_score",
        "summarize_sample",
    ],
    "stats.power": ["detectable_change", "items_needed"],
    "agreement": [
        "agreement_by_field",
        "agreement_ci",
        "agreement_permutation_test",
        "cohen_kappa",
        "compare_to_ground_truth",
        "corrected_change",
        "fleiss_kappa",
        "gwet_ac1",
        "gwet_ac2",
        "jaccard",
        "kendall_w",
        "krippendorff_alpha",
        "masi",
        "percent_agreement",
        "scott_pi",
    ],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'evalstats' has no attribute {name!r}")
    return getattr(import_module(f"evalstats.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
