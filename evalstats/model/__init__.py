"""What every layer speaks of: runs, metrics, ratings, options, notes and assumptions."""
