"""Tables that evaluation tools export, whose columns need no guessing."""
