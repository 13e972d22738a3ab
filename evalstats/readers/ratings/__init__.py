"""Tables of raters' labels."""
