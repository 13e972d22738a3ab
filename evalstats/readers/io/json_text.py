"""JSON from a user's file, be it the whole file, a line or one cell of a table."""

import json
import re
from typing import Any

from evalstats.readers.io import limits

_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def parse_json(text: str, where: str, **options: Any) -> Any:
    """`json.loads` within the limits. `where` names the text if it is past one."""
    limits.check_json(text, where)
    if "\\ud" in text or "\\uD" in text:
        # An output cut off inside an emoji leaves half of it, which no table can hold.
        text = _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
    return json.loads(text, **options)
