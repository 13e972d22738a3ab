"""Every harness's format, in the order in which they are offered a file."""

from evalstats.readers.harnesses.alpaca_eval import ALPACA_EVAL
from evalstats.readers.harnesses.bfcl import BFCL
from evalstats.readers.harnesses.deepeval import DEEPEVAL
from evalstats.readers.harnesses.format import Format
from evalstats.readers.harnesses.harbor import HARBOR
from evalstats.readers.harnesses.helm import HELM
from evalstats.readers.harnesses.inspect_log import INSPECT_EVAL, INSPECT_JSON
from evalstats.readers.harnesses.lighteval import LIGHTEVAL
from evalstats.readers.harnesses.lm_eval import LM_EVAL
from evalstats.readers.harnesses.mt_bench import MT_BENCH_GRADES, MT_BENCH_PAIRS
from evalstats.readers.harnesses.nemo_gym import NEMO_GYM
from evalstats.readers.harnesses.promptfoo import PROMPTFOO_CSV, PROMPTFOO_JSON
from evalstats.readers.harnesses.raif import RAIF
from evalstats.readers.harnesses.swe_bench import SWE_BENCH
from evalstats.readers.harnesses.tau_bench import TAU2_BENCH, TAU_BENCH
from evalstats.readers.harnesses.terminal_bench import TERMINAL_BENCH
from evalstats.readers.harnesses.waza import WAZA

HARNESSES: tuple[Format, ...] = (
    # These two come first, because their trials' folders hold files of any format.
    HARBOR,
    TERMINAL_BENCH,
    LM_EVAL,
    INSPECT_EVAL,
    INSPECT_JSON,
    PROMPTFOO_JSON,
    PROMPTFOO_CSV,
    NEMO_GYM,
    WAZA,
    RAIF,
    SWE_BENCH,
    HELM,
    LIGHTEVAL,
    DEEPEVAL,
    TAU_BENCH,
    TAU2_BENCH,
    BFCL,
    ALPACA_EVAL,
    MT_BENCH_GRADES,
    MT_BENCH_PAIRS,
)
