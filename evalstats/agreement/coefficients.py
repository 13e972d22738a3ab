"""The public agreement coefficients, and their bootstrap intervals.

Labels that differ only in case or type are one label. An object, or a list of objects, counts as
one rating for each field. `weights` act on positions in `categories`. The formulas are in
`estimators`.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from evalstats.agreement.estimators import Weights, estimator, usable_rows
from evalstats.agreement.label_matrix import RatingRows, as_rows, tabulate
from evalstats.model.labels import field_name, split_fields
from evalstats.model.ratings import Level
from evalstats.stats.bootstrap import BootstrapEstimate
from evalstats.stats.constants import SEED
from evalstats.stats.weighted_bootstrap import WEIGHTED_RESAMPLES, weighted_bootstrap

Coefficient = str | Callable[..., float | None]
"""One of this module's coefficients, or its name."""
Categories = Iterable[Any] | None


def percent_agreement(ratings: RatingRows) -> float | None:
    """The share of an item's pairs of raters who agree, averaged over items.

    Args:
        ratings: Items × raters, with None for a missing rating.

    Returns:
        From 0 to 1. None if no item has two ratings.

    Examples:
        >>> percent_agreement([["a", "a"], ["a", "a"], ["b", "b"], ["a", "b"]])
        0.75
    """
    return _value("percent_agreement", ratings)


def cohen_kappa(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Cohen's (1960, 1968) kappa for two raters, with chance taken from each one's own labels.

    Args:
        ratings: Items × two raters. An item with a rating of None is left out.
        weights: Credit for near misses: "identity" (none), "linear" or "quadratic".
        categories: Every label, in order. By default, those seen, sorted.

    Returns:
        1 for perfect agreement and 0 for chance's. None if there is only one label.

    Examples:
        >>> ratings = [["a", "a"], ["a", "a"], ["b", "b"], ["a", "b"]]
        >>> round(cohen_kappa(ratings), 3)
        0.5
    """
    return _value("cohen_kappa", ratings, weights=weights, categories=categories)


def scott_pi(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Scott's (1955) pi, which for more than two raters is Fleiss's kappa.

    Args:
        ratings: Items × raters. A missing rating is refused.
        weights: Credit for near misses: "identity" (none), "linear" or "quadratic".
        categories: Every label, in order. By default, those seen, sorted.

    Returns:
        1 for perfect agreement and 0 for chance's. None if there is only one label.

    Examples:
        >>> ratings = [["a", "a"], ["a", "a"], ["b", "b"], ["a", "b"]]
        >>> round(scott_pi(ratings), 3)
        0.467
    """
    return _value("scott_pi", ratings, weights=weights, categories=categories)


def fleiss_kappa(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Fleiss's (1971) kappa for any number of raters, with chance taken from the pooled labels.

    Args:
        ratings: Items × raters. A missing rating is refused.
        weights: Credit for near misses: "identity" (none), "linear" or "quadratic".
        categories: Every label, in order. By default, those seen, sorted.

    Returns:
        1 for perfect agreement and 0 for chance's. None if there is only one label.

    Examples:
        >>> ratings = [["a", "a", "a"], ["b", "b", "b"], ["a", "a", "b"]]
        >>> round(fleiss_kappa(ratings), 3)
        0.55
    """
    return _value("fleiss_kappa", ratings, weights=weights, categories=categories)


def gwet_ac1(ratings: RatingRows, *, categories: Categories = None) -> float | None:
    """Gwet's (2008) AC1, which one very common label does not depress as it does kappa.

    Args:
        ratings: Items × raters. A missing rating is refused.
        categories: Every label, in order. By default, those seen, sorted.

    Returns:
        1 for perfect agreement and 0 for chance's. None without items.

    Examples:
        >>> ratings = [["pass", "pass"]] * 9 + [["pass", "fail"]]
        >>> round(gwet_ac1(ratings), 3)
        0.89
    """
    return _value("gwet_ac1", ratings, categories=categories)


def gwet_ac2(
    ratings: RatingRows, *, weights: Weights = "linear", categories: Categories = None
) -> float | None:
    """Gwet's AC2: AC1 with credit for near misses on an ordered scale.

    Args:
        ratings: Items × raters. A missing rating is refused.
        weights: How the credit falls with distance: "linear" or "quadratic".
        categories: Every label, in order. By default, those seen, sorted.

    Returns:
        1 for perfect agreement and 0 for chance's. None without items.

    Examples:
        >>> ratings = [[1, 1], [2, 2], [3, 3], [2, 3]]
        >>> round(gwet_ac2(ratings), 3)
        0.724
    """
    return _value("gwet_ac2", ratings, weights=weights, categories=categories)


def krippendorff_alpha(
    ratings: RatingRows, *, level: Level = "nominal", categories: Categories = None
) -> float | None:
    """Krippendorff's alpha, on the items with two ratings or more.

    Args:
        ratings: Items × raters, with None for a missing rating.
        level: The level of measurement: "nominal", "ordinal", "interval" or "ratio".
        categories: Every label, in order. Ordinal labels that are not numbers need it.

    Returns:
        1 for perfect agreement and 0 for chance's. None if there is only one label.

    Examples:
        >>> ratings = [["a", "a"], ["a", "a"], ["b", "b"], ["a", "b"], ["b", None]]
        >>> round(krippendorff_alpha(ratings), 3)
        0.533
    """
    return _value("krippendorff_alpha", ratings, level=level, categories=categories)


def kendall_w(ratings: RatingRows, *, categories: Categories = None) -> float | None:
    """Kendall's W: how alike the raters rank the items, allowing for ties.

    Args:
        ratings: Items × raters. A missing rating is refused.
        categories: Every label, in order. Labels that are not numbers need it.

    Returns:
        From 0 to 1, where the rankings are the same. None if every rater ties every item.

    Examples:
        >>> ratings = [[1, 1], [2, 3], [3, 2]]
        >>> round(kendall_w(ratings), 3)
        0.75
    """
    return _value("kendall_w", ratings, categories=categories)


def jaccard(ratings: RatingRows) -> float | None:
    """Jaccard's index of lists of labels: intersection over union, by pair and then by item.

    Args:
        ratings: Items × raters. Each rating is a list of labels, or None if it is missing.

    Returns:
        From 0 to 1. None if no item has two ratings.

    Examples:
        >>> jaccard([[["rude", "wrong"], ["wrong"]]])
        0.5
    """
    return _value("jaccard", ratings)


def masi(ratings: RatingRows) -> float | None:
    """MASI (Passonneau 2006): Jaccard's index, times ⅔ for nested lists and ⅓ for others.

    Args:
        ratings: Items × raters. Each rating is a list of labels, or None if it is missing.

    Returns:
        From 0 to 1. None if no item has two ratings.

    Examples:
        >>> round(masi([[["rude", "wrong"], ["wrong"]]]), 3)
        0.333
    """
    return _value("masi", ratings)


def compare_to_ground_truth(
    coefficient: Coefficient,
    runs: Mapping[str, Sequence[Any]],
    truth: Sequence[Any],
    **options: Any,
) -> dict[str, float | None]:
    """Each run's agreement with the true labels.

    Args:
        coefficient: One of the coefficients' functions, or its name.
        runs: Each run's labels, by its name, in the order of `truth`.
        truth: The true label of each item.
        **options: The coefficient's own, such as `weights`.

    Returns:
        The coefficient for each run, or None where it is undefined.

    Examples:
        >>> runs = {"old": ["a", "a"], "new": ["a", "b"]}
        >>> compare_to_ground_truth("percent_agreement", runs, truth=["a", "b"])
        {'old': 0.5, 'new': 1.0}
    """
    values = {}
    for run, labels in runs.items():
        if len(labels) != len(truth):
            raise ValueError(f"{run!r} has {len(labels)} ratings for {len(truth)} true labels.")
        values[run] = _value(coefficient, zip(labels, truth, strict=True), **options)
    return values


def agreement_by_field(
    coefficient: Coefficient, ratings: RatingRows, **options: Any
) -> dict[str, float | None]:
    """A coefficient for each field of structured outputs.

    Args:
        coefficient: One of the coefficients' functions, or its name.
        ratings: Items × raters. Each rating is an object or a list of objects.
        **options: The coefficient's own, such as `weights`.

    Returns:
        The coefficient, or None, by the field's name. A nested field is "outer.inner".

    Examples:
        >>> ratings = [[{"tone": "calm", "topic": "tax"}, {"tone": "rude", "topic": "tax"}]]
        >>> agreement_by_field("percent_agreement", ratings)
        {'tone': 0.0, 'topic': 1.0}
    """
    fields = defaultdict(list)
    for row in as_rows(ratings):
        for path, labels in split_fields(row).items():
            fields[field_name(path)].append(labels)
    return {name: _value(coefficient, fields[name], **options) for name in sorted(fields)}


def name_of(coefficient: Coefficient) -> str:
    """The name of a coefficient that may be given as its function."""
    return getattr(coefficient, "__name__", str(coefficient))


def _value(
    coefficient: Coefficient, ratings: RatingRows, *, categories: Categories = None, **options: Any
) -> float | None:
    """The named coefficient of raw ratings, or None where it is undefined."""
    name = name_of(coefficient)
    table = usable_rows(name, tabulate(as_rows(ratings), categories))
    return estimator(name, table, **options).value(table.codes)


def agreement_ci(
    coefficient: Coefficient,
    ratings: RatingRows,
    confidence: float = 0.95,
    resamples: int = WEIGHTED_RESAMPLES,
    clusters: Iterable[Hashable] | None = None,
    seed: int = SEED,
    *,
    weights: Weights | None = None,
    level: Level | None = None,
    categories: Categories = None,
) -> BootstrapEstimate | None:
    """A coefficient with its bootstrap standard error and BCa interval.

    Whole items are resampled, with every field of a structured output. Resamples keep the full
    table's categories.

    Args:
        coefficient: One of the coefficients' functions, or its name.
        ratings: Items × raters, with None for a missing rating.
        confidence: The interval's level.
        resamples: How many to draw.
        clusters: A label for each item. Items with one label are resampled together.
        seed: Of the resampling.
        weights, level, categories: As the coefficient takes them.

    Returns:
        None if the coefficient is undefined. Where `low` and `high` are None, `caveat` says why.

    Examples:
        >>> ratings = [["a", "a"], ["a", "a"], ["b", "b"], ["a", "b"]] * 25
        >>> kappa = agreement_ci("cohen_kappa", ratings)
        >>> round(kappa.estimate, 2), 0.3 < kappa.low < kappa.high < 0.7
        (0.5, True)
    """
    name = name_of(coefficient)
    table = usable_rows(name, tabulate(as_rows(ratings), categories, clusters))
    chosen = estimator(name, table, weights=weights, level=level)
    return weighted_bootstrap(
        chosen.statistic, table.codes, table.clusters, confidence, resamples, seed
    )
