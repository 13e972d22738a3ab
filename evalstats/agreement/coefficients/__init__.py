"""Agreement coefficients, with their intervals and tests."""
