"""The files that users take away."""
