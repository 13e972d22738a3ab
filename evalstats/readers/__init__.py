"""From files to runs and ratings."""
