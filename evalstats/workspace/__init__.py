"""What one visitor has loaded, and the steps that change it."""
