"""Hashes for pins and for names that must change with their content."""

import hashlib


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hashed_name(name: str, content: str, limit: int = 253) -> str:
    """`name` and a short hash. Stored trees hold these names, so the recipe never changes."""
    return f"{name[: limit - 9].rstrip('-.')}-{sha256(content.encode())[:8]}"
