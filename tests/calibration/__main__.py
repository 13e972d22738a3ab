"""Run the simulations, and rewrite their tables in the docs.

Name tables on the command line to rewrite only those.
"""

import os
import re
import sys
import time
from functools import partial

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Before NumPy loads: more threads only spin.

from tests.calibration import (
    computed,
    criteria,
    families,
    gates,
    halves,
    judges,
    many_runs,
    patterns,
    planning,
    rows,
)
from tests.conftest import ROOT

PAGE = ROOT / "docs" / "calibration" / "tables.md"
TABLES = {
    "paired": partial(rows.table, paired=True),
    "unpaired": partial(rows.table, paired=False),
    "mixture": rows.mixture_table,
    "unpaired_drops": rows.unpaired_drops_table,
    "overall": families.overall_table,
    "families": families.alarms_table,
    "power": families.power_table,
    "slices": families.slices_table,
    "halves": halves.table,
    "ranking": many_runs.ranking_table,
    "steady": many_runs.alarms_table,
    "changes": many_runs.changes_table,
    "newest": many_runs.newest_table,
    "gates": gates.table,
    "criteria": criteria.table,
    "computed": computed.table,
    "patterns": patterns.table,
    "planning": planning.table,
    "judges": partial(judges.table, quick=False),
}
NEEDS = {"halves": halves.FILE, "computed": computed.FOLDER, "patterns": patterns.FILE}


def with_table(page, name, table):
    """The page, with new text between the table's two markers."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    pattern = f"{re.escape(start)}.*?{re.escape(end)}"
    page, replaced = re.subn(pattern, lambda _: f"{start}\n{table}\n{end}", page, flags=re.DOTALL)
    if replaced != 1:
        raise ValueError(f"The page needs one pair of markers {start} and {end}.")
    return page


def main(names):
    if unknown := set(names) - TABLES.keys():
        sys.exit(f"There is no table {sorted(unknown)}. Choose from {[*TABLES]}.")
    for name in names or TABLES:
        if name in NEEDS and not NEEDS[name].exists():
            print(f"{name}: left as it is, since {NEEDS[name]} is absent (see EVALSTATS_REAL_DATA)")
            continue
        start = time.process_time()
        table = TABLES[name]()
        PAGE.write_text(with_table(PAGE.read_text("utf-8"), name, table), "utf-8")
        short = table.count("**") // 2
        print(f"{name}: {short} figures in bold ({time.process_time() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
