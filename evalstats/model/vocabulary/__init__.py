"""Word lists and heuristics that infer meaning from headers, cells and names of runs."""
