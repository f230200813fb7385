"""Resolve what one kustomization file refers to, never to anything outside the artifact."""

import posixpath
import re

from render.kube.diagnostics import Position
from render.predict.load.artifact import Artifact, join
from render.predict.load.faults import BuildError
from render.predict.load.kustomization_file import Fields
from render.predict.tree import Gap


def is_remote(reference: str) -> bool:
    """Whether kustomize would take it for a URL or a Git repository."""
    return bool(re.match(r"(?i)git::|gh:|[a-z][a-z0-9+.-]+://|[\w-]+@|github\.com[:/]", reference))


def shown(reference: str) -> str:
    """Without the credentials that a URL may hold."""
    return re.sub(r"(?i)(?<=://)[^/]*@|(?<=[?&])(?!ref=|version=)[^&]*&?", "", reference[:500])


class Place:
    """A kustomization's folder. `gaps` and `folders` gather what a whole build comes across."""

    def __init__(
        self, artifact: Artifact, folder: str, file: str | None, gaps: list[Gap], folders: set[str]
    ) -> None:
        self.artifact = artifact
        self.folder = folder
        self.file = file
        """None where Flux generates it."""
        self.origin = file or folder
        self._gaps = gaps
        self._folders = folders
        folders.add(folder)

    def locate(self, reference: str) -> str | None:
        """The path that a reference names; None, with a gap, for what cannot be seen."""
        path = posixpath.normpath(join(self.folder, reference) or ".")
        path = "" if path == "." else path
        self._folders.add(posixpath.dirname(path))
        if is_remote(reference) and not reference.lower().startswith("file:"):
            why = f"the remote base {shown(reference)} is not fetched"
        elif re.match(r"(?i)/|file:", reference) or path.partition("/")[0] == "..":
            raise self.fault(
                f"names '{shown(reference)}', which is outside the repository", reference
            )
        elif origin := self.artifact.origin_of_unseen(path):
            why = f"{path} comes from {origin}"
        elif path in self.artifact.files or self.artifact.under(path):
            return path
        else:
            problem = f"names '{shown(reference)}', which {self.artifact.why_missing(path)}"
            raise self.fault(problem, reference)
        self._gaps.append(Gap(None, why, hides_objects=True))
        return None

    def relative(self, path: str) -> str:
        """It starts with a dot, so that kustomize cannot take it for a URL."""
        return "./" + posixpath.relpath(f"/{path}", f"/{self.folder}")

    def texts(self, fields: Fields, name: str) -> list[str]:
        items = fields.get(name, [])
        if not isinstance(items, list) or {dict, list} & set(map(type, items)):
            raise self.fault(f"has a field '{name}' that is not a list of paths", name)
        return [str(item) for item in items if item is not None]

    def fault(self, problem: str, near: str = "") -> BuildError:
        if self.file is None:
            return BuildError(f"the build of ./{self.folder} {problem}")
        content = self.artifact.side.read(self.file)
        offset = content.find(near.encode(errors="replace")) if near else -1
        line = content.count(b"\n", 0, offset) + 1 if offset >= 0 else 0
        return BuildError(f"{self.file} {problem}", Position(self.file, line))
