"""How the files under rendered/ differ from the tree that the specs give."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from render.estate.files import EstateFiles, canonical
from render.files.paths import join
from render.files.snapshot import FileType
from render.layout import RENDERED, RENDERED_CLUSTERS, RENDERED_PROJECTS
from render.manifests.emit import HEADER

_OUR_PLACES = re.compile(
    rf"({RENDERED_CLUSTERS}/[^/]+|{RENDERED_PROJECTS}/[^/]+/[^/]+)/[^/]+\.yaml"
)
_CONFLICT = re.compile(rb"(?m)^<{7} ")
_OUR_START = re.compile(rb"(<{7} .*\n)?" + HEADER.encode())
"""Two branches may disagree about the header too."""


class Staleness(NamedTuple):
    missing: list[str]
    changed: list[str]
    surplus: list[str]
    """Files of ours that the specs no longer give."""
    foreign: list[str]
    """Those of `changed` that we did not write."""
    conflicted: list[str]
    """Those of `changed` and `surplus` that hold a merge conflict."""

    def __bool__(self) -> bool:
        return any(self)

    def lines(self) -> list[str]:
        states = (("missing", self.missing), ("changed", self.changed), ("surplus", self.surplus))
        listed = sorted((path, state) for state, paths in states for path in paths)
        return [f"{state}  {path}" for path, state in listed]


def staleness(wanted: Mapping[str, bytes], files: EstateFiles) -> Staleness:
    """Compare, following no link. A checkout that turned the line ends into CRLF is not stale."""
    present = _rendered_files(files)

    def read(path: str) -> bytes:
        return files.snapshot.read(join(files.root, path))

    def differs(path: str) -> bool:
        data = read(path)
        return data != wanted[path] and canonical(data) != wanted[path]

    def is_surplus(path: str) -> bool:
        return bool(_OUR_PLACES.fullmatch(path) and _OUR_START.match(canonical(read(path))))

    changed = [path for path in wanted if path in present and differs(path)]
    surplus = sorted(filter(is_surplus, present - wanted.keys()))
    return Staleness(
        missing=[path for path in wanted if path not in present],
        changed=changed,
        surplus=surplus,
        foreign=[path for path in changed if not _was_ours(path, wanted[path], present, read)],
        conflicted=[path for path in (*changed, *surplus) if _CONFLICT.search(read(path))],
    )


def _rendered_files(files: EstateFiles) -> set[str]:
    prefix = f"{files.root}/" if files.root else ""
    below = files.snapshot.walk(prefix + RENDERED)
    return {path.removeprefix(prefix) for path, found in below if found is FileType.FILE}


def _was_ours(
    path: str, wanted: bytes, present: Collection[str], read: Callable[[str], bytes]
) -> bool:
    """Tell whether a file has our header, was cut short, or is listed in our kustomization.yaml."""
    data = canonical(read(path))
    if re.search(b"(?m)^" + HEADER.encode(), data) or wanted.startswith(data):
        return True
    folder, _, name = path.rpartition("/")
    listing = f"{folder}/kustomization.yaml"
    if listing not in present:
        return False
    text = canonical(read(listing))
    return bool(_OUR_START.match(text)) and f"- {name}\n".encode() in text
