"""gzip and Zstandard, told by their first bytes."""

import gzip
import io
import sys
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZstdError = zstd.ZstdError

_GZIP = b"\x1f\x8b"
_ZSTANDARD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a skippable frame.


def is_compressed(start: bytes) -> bool:
    return start.startswith((_GZIP, *_ZSTANDARD))


def unpacked(stored: Any) -> io.BufferedIOBase:
    """The content of a seekable stream: the stream itself, unless it is compressed."""
    magic = stored.read(4)
    stored.seek(0)
    if magic in _ZSTANDARD:
        # Large corpora are often packed with `zstd --long=31`, which the default refuses.
        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        return zstd.ZstdFile(stored, options=window)
    return gzip.GzipFile(fileobj=stored) if magic.startswith(_GZIP) else stored
