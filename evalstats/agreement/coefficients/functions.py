"""The agreement coefficients.

Each takes items × raters, with None for a missing rating, and returns None when it is undefined.
Labels that differ only in case or type are one label. An object, or a list of objects, counts as
one rating for each field. `weights` act on positions in `categories`, or else in the sorted labels.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from evalstats.agreement.coefficients.estimators import Level, Weights, estimator, usable
from evalstats.agreement.coefficients.matrix import RatingRows, as_rows, tabulate
from evalstats.model.labels import field_name, split_fields

Coefficient = str | Callable[..., float | None]
"""One of this module's coefficients, or its name."""
Categories = Iterable[Any] | None


def percent_agreement(ratings: RatingRows) -> float | None:
    """The share of an item's pairs of raters who agree, averaged over items: from 0 to 1."""
    return _value("percent_agreement", ratings)


def cohen_kappa(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Cohen's (1960, 1968) kappa for two raters, on the items that both rated."""
    return _value("cohen_kappa", ratings, weights=weights, categories=categories)


def scott_pi(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Scott's (1955) pi, which for more than two raters is Fleiss's kappa. Needs every rating."""
    return _value("scott_pi", ratings, weights=weights, categories=categories)


def fleiss_kappa(
    ratings: RatingRows, *, weights: Weights = "identity", categories: Categories = None
) -> float | None:
    """Fleiss's (1971) kappa, with chance taken from the pooled labels. Needs every rating."""
    return _value("fleiss_kappa", ratings, weights=weights, categories=categories)


def gwet_ac1(ratings: RatingRows, *, categories: Categories = None) -> float | None:
    """Gwet's (2008) AC1, which one very common label does not depress. Needs every rating."""
    return _value("gwet_ac1", ratings, categories=categories)


def gwet_ac2(
    ratings: RatingRows, *, weights: Weights = "linear", categories: Categories = None
) -> float | None:
    """Gwet's AC2: AC1 with credit for near misses on an ordered scale. Needs every rating."""
    return _value("gwet_ac2", ratings, weights=weights, categories=categories)


def krippendorff_alpha(
    ratings: RatingRows, *, level: Level = "nominal", categories: Categories = None
) -> float | None:
    """Krippendorff's alpha, on the items with two ratings or more.

    Ordinal labels that are not numbers take their order from `categories`.
    """
    return _value("krippendorff_alpha", ratings, level=level, categories=categories)


def kendall_w(ratings: RatingRows, *, categories: Categories = None) -> float | None:
    """Kendall's W: how alike the raters rank the items, corrected for ties. Needs every rating."""
    return _value("kendall_w", ratings, categories=categories)


def jaccard(ratings: RatingRows) -> float | None:
    """For ratings that are lists of labels: intersection over union, by pair and then by item."""
    return _value("jaccard", ratings)


def masi(ratings: RatingRows) -> float | None:
    """Jaccard's overlap, times ⅔ when one list holds the other and ⅓ when they merely overlap."""
    return _value("masi", ratings)


def compare_to_ground_truth(
    coefficient: Coefficient,
    runs: Mapping[str, Sequence[Any]],
    truth: Sequence[Any],
    **options: Any,
) -> dict[str, float | None]:
    """Each run's agreement with the truth. `options` are the coefficient's own."""
    values = {}
    for run, labels in runs.items():
        if len(labels) != len(truth):
            raise ValueError(f"{run!r} has {len(labels)} ratings for {len(truth)} true labels.")
        values[run] = _value(coefficient, zip(labels, truth, strict=True), **options)
    return values


def agreement_by_field(
    coefficient: Coefficient, ratings: RatingRows, **options: Any
) -> dict[str, float | None]:
    """The coefficient for each field of structured outputs. Nested fields are "outer.inner"."""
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
    name = name_of(coefficient)
    table = usable(name, tabulate(as_rows(ratings), categories))
    return estimator(name, table, **options).value(table.codes)
