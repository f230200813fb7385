"""How the files under rendered/ differ from the tree that the specs give."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from render.cli.transaction import link_refused
from render.estate.files import canonical
from render.kube.diagnostics import Code, Diagnostic, InputError, Position
from render.kube.spread import Spread, in_turn
from render.manifests.emit import HEADER

_OUR_PLACES = r"rendered/(clusters/[^/]+|projects/[^/]+/[^/]+)/[^/]+\.yaml"
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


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

    def refuse_foreign(self) -> None:
        cause = "render would write this file, but did not write the one that is there"
        fix = "move it away or delete it; or rename the Project"
        if self.foreign:
            raise InputError(
                *(
                    Diagnostic(Position(path), Code.FOREIGN_FILE, cause, fix)
                    for path in self.foreign
                )
            )


def compare(
    wanted: Mapping[str, bytes],
    present: Collection[str],
    read: Callable[[str], bytes],
    spread: Spread = in_turn,
) -> Staleness:
    """A checkout that turned the line ends into CRLF is not stale."""

    def comparing(paths: list[str]) -> list[str]:
        found = ((path, read(path)) for path in paths)
        return [p for p, data in found if data != wanted[p] and canonical(data) != wanted[p]]

    shared = [path for path in wanted if path in present]
    batches = [shared[start : start + 32] for start in range(0, len(shared), 32)]
    changed = [path for batch in spread(comparing, batches) for path in batch]
    others = (path for path in present if path not in wanted and re.fullmatch(_OUR_PLACES, path))
    return Staleness(
        missing=[path for path in wanted if path not in present],
        changed=changed,
        surplus=sorted(
            path for path in others if canonical(read(path)).startswith(HEADER.encode())
        ),
        foreign=[path for path in changed if not _was_ours(path, wanted[path], present, read)],
    )


def compare_with_disk(root: str, wanted: Mapping[str, bytes], spread: Spread) -> Staleness:
    present: set[str] = set()
    obstacles: set[str] = set()
    _scan(root, "", present, obstacles)
    if obstacles:
        for path in wanted:
            while path and path not in obstacles:
                path = path.rpartition("/")[0]
            if path:
                raise link_refused(path)

    def read(path: str) -> bytes:
        file = os.open(f"{root}/{path}", _READ)
        try:  # enough to tell it from what is wanted, were every line end doubled
            return os.read(file, 2 * len(wanted.get(path, b"")) + 4096)
        finally:
            os.close(file)

    return compare(wanted, present, read, spread)


def _scan(root: str, folder: str, files: set[str], links: set[str]) -> None:
    with os.scandir(f"{root}/{folder}") as entries:
        for entry in entries:
            path = folder + entry.name
            if not folder and entry.name != "rendered":
                continue
            if entry.is_file(follow_symlinks=False):
                files.add(path)
            elif not entry.is_dir(follow_symlinks=False):
                links.add(path)
            elif path.count("/") < 4:
                _scan(root, path + "/", files, links)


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
