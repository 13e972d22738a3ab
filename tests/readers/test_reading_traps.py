import pytest

from tests.conftest import ROOT
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "reading"


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_a_trap_in_reading_holds(command, trap):
    check_trap(command, trap, TRAPS)
