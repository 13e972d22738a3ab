"""The two chart specifications, and how they are drawn. Nothing here knows of any result."""
