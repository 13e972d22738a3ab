"""One task and metric: its scores, and the evidence of a change."""
