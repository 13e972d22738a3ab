"""Inputs on which a careless gate passes a loss, or fails what lost nothing."""

import pytest

from tests.conftest import ROOT
from tests.traps import check_trap, traps_in

TRAPS = ROOT / "tests" / "data" / "traps" / "gates"


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_the_gate_gives_the_safe_answer(command, trap):
    check_trap(command, trap, TRAPS)
