"""Which tasks, metrics and items of two runs correspond, and on what scale."""
