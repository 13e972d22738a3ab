"""The headers of tables of published scores."""

import re

from evalstats.model.vocabulary.columns import NEVER_METRICS, word_set

BENCHMARKS = word_set("benchmark benchmarks dataset datasets eval evals evaluation evaluations")
MAYBE_BENCHMARKS = word_set("task tasks subset suite test category subject metric") | {""}
CATEGORIES = word_set("category capability domain area group type section") | {""}
SHOTS = word_set("shots shot nshot nshots fewshot numfewshot kshot")
SETTINGS = CATEGORIES | SHOTS | word_set("metric scorer metricname setting settings language")
REMARKS = word_set("note notes source")
DIFFERENCES = word_set("delta δ ∆ diff difference change gain improvement")
NO_SCORES = NEVER_METRICS | word_set("# rank size params parameters sd std stdev stddev p pvalue")
MODEL_SIZES = re.compile(r"^#|\bparam(eter)?s\b|\bcontext (length|window)\b", re.IGNORECASE)
UNCERTAINTY = {
    "total": r"n|#? ?(num(ber)?[ _](of[ _])?|n_)?(items|samples|questions|examples|problems)|count"
    r"|total|n_total|out[ _]of|sample[ _]size",
    "stderr": r"s\.?e\.?m?|st(an)?d(ard)?[ ._]*err(or)?",
    "±": r"±|\+/-|(95 ?% ?)?ci( ?95)?|margin([ _]of[ _]error)?|moe",
}
"""Headers, or the ends of headers, that say how sure a score is."""
