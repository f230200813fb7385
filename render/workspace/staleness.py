"""How the files under rendered/ differ from the tree that the specs give."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from render.estate.files import EstateFiles, canonical
from render.files.paths import join
from render.files.snapshot import FileType
from render.layout import RENDERED, RENDERED_CLUSTERS, RENDERED_PROJECTS
from render.manifests.emit import HEADER

_OUR_PLACES = rf"({RENDERED_CLUSTERS}/[^/]+|{RENDERED_PROJECTS}/[^/]+/[^/]+)/[^/]+\.yaml"


class Staleness(NamedTuple):
    missing: list[str]
    changed: list[str]
    surplus: list[str]
    """Files of ours that the specs no longer give."""
    foreign: list[str]
    """Those of `changed` that we did not write."""

    def __bool__(self) -> bool:
        return any(self)

    def lines(self) -> list[str]:
        states = (("missing", self.missing), ("changed", self.changed), ("surplus", self.surplus))
        listed = sorted((path, state) for state, paths in states for path in paths)
        return [f"{state}  {path}" for path, state in listed]


def staleness(wanted: Mapping[str, bytes], files: EstateFiles) -> Staleness:
    """Compare, following no link. A checkout that turned the line ends into CRLF is not stale."""
    skipped = len(files.root) + bool(files.root)
    below = files.snapshot.walk(join(files.root, RENDERED))
    present = {path[skipped:] for path, found in below if found is FileType.FILE}

    def read(path: str) -> bytes:
        return files.snapshot.read(join(files.root, path))

    def differs(path: str) -> bool:
        return (data := read(path)) != wanted[path] and canonical(data) != wanted[path]

    changed = [path for path in wanted if path in present and differs(path)]
    others = (path for path in present if path not in wanted and re.fullmatch(_OUR_PLACES, path))
    return Staleness(
        missing=[path for path in wanted if path not in present],
        changed=changed,
        surplus=sorted(p for p in others if canonical(read(p)).startswith(HEADER.encode())),
        foreign=[path for path in changed if not _was_ours(path, wanted[path], present, read)],
    )


def _was_ours(
    path: str, wanted: bytes, present: Collection[str], read: Callable[[str], bytes]
) -> bool:
    """It has our header, was cut short, or is one that our kustomization.yaml beside it lists."""
    data = canonical(read(path))
    if re.search(b"(?m)^" + HEADER.encode(), data) or wanted.startswith(data):
        return True
    folder, _, name = path.rpartition("/")
    if (listing := f"{folder}/kustomization.yaml") not in present:
        return False
    text = canonical(read(listing))
    return text.startswith(HEADER.encode()) and f"- {name}\n".encode() in text
