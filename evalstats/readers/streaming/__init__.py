"""Files of any size, a record at a time."""
