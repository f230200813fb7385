"""Paths inside a repository: in POSIX form, from its root, which is the empty string."""

import posixpath


def clean(path: object) -> str:
    """Read a `spec.path` as SecureJoin does: it cannot climb above the root, which is ''."""
    return posixpath.normpath(f"/{path or ''}").lstrip("/")


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def folders_above(path: str) -> list[str]:
    """List the folders that hold a path, from the root down."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]
