"""Finding runs of words that two texts share."""
