"""Reviews kept on disk as they change."""
