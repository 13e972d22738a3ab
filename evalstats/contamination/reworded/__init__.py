"""Reworded copies: a shortlist by shared rare words, and then a comparison of meaning."""
