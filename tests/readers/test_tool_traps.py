"""Files in the shapes that tools write, each of which a careless reader gets wrong."""

from pathlib import Path

import pytest

from tests.traps import check_trap, traps_in

TRAPS = Path(__file__).parents[1] / "data" / "traps" / "tools"


@pytest.mark.parametrize("trap", traps_in(TRAPS))
def test_trap(command, trap):
    check_trap(command, trap, TRAPS)
