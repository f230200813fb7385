"""Digest an immutable value whole, so that no field can be left out of a key by mistake."""

import hashlib
from collections.abc import Callable
from enum import Enum
from typing import Any


def digest_of(value: object) -> str:
    """Take nested tuples and frozen sets of plain values, and of things that have a `digest`."""
    digest = hashlib.sha256()
    _feed(digest.update, value)
    return digest.hexdigest()


def _feed(update: Callable[[bytes], None], value: Any) -> None:
    """Write each part with its type and its length, so no two values give the same bytes."""
    if isinstance(value, str):
        data = value.encode(errors="surrogatepass")
        update(b"s%d:%b" % (len(data), data))
    elif isinstance(value, bytes):
        update(b"b%d:" % len(value))
        update(value)
    elif isinstance(value, tuple | frozenset):
        update(b"t%d:" % len(value))
        for item in value if isinstance(value, tuple) else sorted(value):
            _feed(update, item)
    elif value is None or isinstance(value, int | Enum):
        update(f"v{value};".encode())
    else:
        update(f"d{value.digest};".encode())
