"""Many runs: which is best, and when a series changed."""
