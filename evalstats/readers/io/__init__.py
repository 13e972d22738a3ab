"""Bytes: where they come from, how many may be read, and their text."""
