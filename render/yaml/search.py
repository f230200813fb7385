"""Read YAML that may be anything, to look for something in it."""

from typing import Any

from render.diagnostics import InputError, Position
from render.yaml.reader import LENIENT, read_documents


def read_loosely(data: bytes | str, file: str) -> list[tuple[Any, Position]]:
    """Read each document and its place; none if the file is broken."""
    try:
        return [(each.value(LENIENT), each.at()) for each in read_documents(data, file)]
    except InputError:
        return []
