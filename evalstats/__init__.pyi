from .agreement.coefficients import (
    agreement_by_field as agreement_by_field,
    agreement_ci as agreement_ci,
    cohen_kappa as cohen_kappa,
    compare_to_ground_truth as compare_to_ground_truth,
    fleiss_kappa as fleiss_kappa,
    gwet_ac1 as gwet_ac1,
    gwet_ac2 as gwet_ac2,
    jaccard as jaccard,
    kendall_w as kendall_w,
    krippendorff_alpha as krippendorff_alpha,
    masi as masi,
    percent_agreement as percent_agreement,
    scott_pi as scott_pi,
)
from .agreement.permutation import agreement_permutation_test as agreement_permutation_test
from .api import (
    Comparison as Comparison,
    assert_no_regression as assert_no_regression,
    audit as audit,
    compare as compare,
    history as history,
    rank as rank,
)
from .contamination import contamination_overlap as contamination_overlap
from .errors import InputError as InputError
from .model.metric import Metric as Metric
from .model.notes import Note as Note
from .model.run import Run as Run
from .model.settings import Settings as Settings
from .readers.options import ReadOptions as ReadOptions
from .readers.read import read_runs as read_runs
from .stats.bootstrap import (
    bootstrap_ci as bootstrap_ci,
    paired_bootstrap_ci as paired_bootstrap_ci,
)
from .stats.exact import fisher_exact_p as fisher_exact_p, sign_test as sign_test
from .stats.fixed_suite import (
    BenchmarkSamples as BenchmarkSamples,
    MetricScale as MetricScale,
    SampleSummary as SampleSummary,
    aggregate_welch as aggregate_welch,
    hoeffding_bound as hoeffding_bound,
    minimum_paired_clusters as minimum_paired_clusters,
    normalize_and_average_metrics_per_repeat as normalize_and_average_metrics_per_repeat,
    normalize_score as normalize_score,
    summarize_sample as summarize_sample,
)
from .stats.intervals import (
    Interval as Interval,
    excludes_zero as excludes_zero,
    is_significant as is_significant,
    newcombe_ci as newcombe_ci,
    paired_difference_ci as paired_difference_ci,
    wilson_ci as wilson_ci,
)
from .stats.judge_correction import corrected_change as corrected_change
from .stats.power import detectable_change as detectable_change, items_needed as items_needed
from .stats.sign_flip import sign_flip_test as sign_flip_test
from .stats.summary import (
    mean as mean,
    median as median,
    normalized_gain as normalized_gain,
    paired_gain as paired_gain,
    stddev as stddev,
)

__version__: str
from .workspace.criteria_file import read_criteria as read_criteria
