"""A writer for each medium. Each takes any `Report`."""
