"""Refuse to judge an estate whose rendered tree is behind its specs."""

from collections.abc import Callable, Collection


def require_fresh(paths: Collection[str], read: Callable[[str], bytes]) -> None:
    """Check every estate among a side's files. Raises InputError."""
