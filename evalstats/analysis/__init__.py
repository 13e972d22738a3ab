"""From runs to findings: a comparison of two, a ranking of many, or the history of a series."""
