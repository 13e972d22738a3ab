from .catalogue import HARNESSES as HARNESSES
from .promptfoo import PROMPTFOO_CSV as PROMPTFOO_CSV
