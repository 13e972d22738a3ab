"""What the names of columns and metrics give away."""
