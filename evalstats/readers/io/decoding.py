"""Bytes to text."""

import logging

from bs4 import UnicodeDammit

# It warns about the start of every binary file, which readers look at to tell the format.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether it was UTF-8."""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    return decoded.unicode_markup or "", decoded.original_encoding == "utf-8"
