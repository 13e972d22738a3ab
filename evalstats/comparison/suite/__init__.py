"""Every task together, as one weighted score."""
