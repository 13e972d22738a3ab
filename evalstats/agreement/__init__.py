"""Do raters agree, and does a verdict survive its judge's mistakes?

Nothing named here needs pandas. Ratings come from `readers.ratings`, `from_runs` or
`labelling_form`, and `reliability` turns them into what a page shows.
"""

from evalstats.agreement.coefficients.functions import (
    agreement_by_field,
    cohen_kappa,
    compare_to_ground_truth,
    fleiss_kappa,
    gwet_ac1,
    gwet_ac2,
    jaccard,
    kendall_w,
    krippendorff_alpha,
    masi,
    percent_agreement,
    scott_pi,
)
from evalstats.agreement.coefficients.intervals import agreement_ci
from evalstats.agreement.coefficients.permutation import agreement_permutation_test
from evalstats.stats.judge_correction import CorrectedChange, corrected_change

__all__ = [
    "CorrectedChange",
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
]
