"""Each of the product's tables and forest plots, described once."""
