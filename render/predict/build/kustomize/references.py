"""Resolve what one kustomization file refers to, never to anything outside the artifact."""

import posixpath
import re

from render.diagnostics import Position
from render.files.paths import join
from render.predict.build.kustomize.kustomization_file import KustomizationFields
from render.predict.errors import BuildError
from render.predict.sources.artifact import Artifact, ArtifactFile
from render.predict.unread import Obstacle, Unread


def is_remote(reference: str) -> bool:
    """Tell whether kustomize would take it for a URL or a Git repository."""
    return bool(re.match(r"(?i)git::|gh:|[a-z][a-z0-9+.-]+://|[\w-]+@|github\.com[:/]", reference))


def without_credentials(reference: str) -> str:
    """Shorten a reference to what a message may show."""
    return re.sub(r"(?i)(?<=://)[^/]*@|(?<=[?&])(?!ref=|version=)[^&]*&?", "", reference[:500])


class Place:
    """A kustomization's folder. `gaps` gathers what a whole build comes across."""

    def __init__(
        self, artifact: Artifact, folder: str, file: ArtifactFile | None, gaps: list[Unread]
    ) -> None:
        self.artifact = artifact
        self.folder = folder
        self.file = file
        """None where Flux generates it."""
        self.origin = file.origin if file else folder
        self._gaps = gaps

    def locate(self, reference: str) -> str | None:
        """Find the path that a reference names. None, with a gap, for what cannot be seen."""
        path = posixpath.normpath(join(self.folder, reference) or ".")
        path = "" if path == "." else path
        if is_remote(reference) and not reference.lower().startswith("file:"):
            why = f"the remote base {without_credentials(reference)} is not fetched"
        elif re.match(r"(?i)/|file:", reference) or path.partition("/")[0] == "..":
            raise self.fault(
                f"names '{without_credentials(reference)}', which is outside the repository",
                reference,
            )
        elif origin := self.artifact.origin_of_unseen(path):
            why = f"{path} comes from {origin}"
        elif path in self.artifact.files or self.artifact.under(path):
            return path
        else:
            # A generator's KEY=value is easily listed under `envs` in place of `literals`.
            named = re.sub(r"(?s)=.*", "=...", without_credentials(reference))
            raise self.fault(f"names '{named}', which {self.artifact.why_missing(path)}", reference)
        self._gaps.append(Unread(Obstacle.REMOTE_FILES, why, hides_objects=True))
        return None

    def relative(self, path: str) -> str:
        """Spell a path with a leading dot, so that kustomize cannot take it for a URL."""
        return "./" + posixpath.relpath(f"/{path}", f"/{self.folder}")

    def texts(self, fields: KustomizationFields, name: str) -> list[str]:
        items = fields.get(name, [])
        if not isinstance(items, list) or {dict, list} & set(map(type, items)):
            raise self.fault(f"has a field '{name}' that is not a list of paths", name)
        return [str(item) for item in items if item is not None]

    def fault(self, problem: str, near: str = "") -> BuildError:
        if self.file is None:
            return BuildError(f"the build of ./{self.folder} {problem}")
        content = self.file.read()
        offset = content.find(near.encode(errors="replace")) if near else -1
        line = content.count(b"\n", 0, offset) + 1 if offset >= 0 else 0
        return BuildError(f"{self.origin} {problem}", Position(self.origin, line))
