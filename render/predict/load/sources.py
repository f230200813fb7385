"""Which of a cluster's Flux sources are this repository, and what files each of them serves."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from render.kube.kinds import SOURCE_GROUP
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at
from render.predict.load.artifact import Artifact, clean
from render.predict.load.faults import OpaqueError
from render.predict.load.shelf import Shelf
from render.predict.tree import Manifest

FLUX_SYSTEM = "flux-system"


def source_id(reference: object, namespace: str) -> ObjectId:
    namespace = str(dig(reference, "namespace") or namespace or FLUX_SYSTEM)
    return ObjectId(
        SOURCE_GROUP, str(dig(reference, "kind")), namespace, str(dig(reference, "name"))
    )


def source_of(kustomization: Manifest) -> ObjectId:
    return source_id(dig(kustomization.body, "spec", "sourceRef"), kustomization.id.namespace)


def address(url: object) -> str:
    """One spelling for a repository's HTTPS, SSH and scp-like URLs."""
    text = re.sub(r"^[a-z+]+://|[^/]*@", "", str(url or "").strip().lower())
    return re.sub(r"^([^/:]+):(?:\d+/)?/?", r"\1/", text).rstrip("/").removesuffix(".git")


def revision(spec: Body) -> str:
    """What a GitRepository follows, by the precedence of its fields; empty for the default."""
    reference = mapping_at(spec, "ref")
    for name in ("commit", "name", "semver", "tag", "branch"):
        if value := str(reference.get(name) or ""):
            if value.startswith("refs/heads/"):
                return f"branch {value.removeprefix('refs/heads/')}"
            return f"{'ref' if name == 'name' else name} {value}"
    return ""


@dataclass
class Home:
    """What is known, from either side, of the sources that are this repository."""

    ids: set[ObjectId] = field(default_factory=set)
    revisions: dict[str, set[str]] = field(default_factory=dict)
    """By address, what those sources follow."""


class Sources:
    """One walk's view of the sources. `find` looks an object up among those that Flux applies."""

    def __init__(
        self, shelf: Shelf, root: str, home: Home, find: Callable[[ObjectId], Manifest | None]
    ) -> None:
        self._shelf = shelf
        self._root = root
        self._home = home
        self._find = find
        self._resolved: dict[ObjectId, Artifact] = {}

    def whole(self) -> Artifact:
        return self._shelf.checkout(self._root, {})

    def adopt(self, source: ObjectId) -> None:
        self._home.ids.add(source)
        spec = self._spec(source)
        if spec and spec.get("url"):
            self._home.revisions.setdefault(address(spec["url"]), set()).add(revision(spec))

    def follows(self, source: ObjectId) -> str | None:
        spec = self._spec(source)
        if not spec or not spec.get("url"):
            return None
        return f"{revision(spec) or 'the default branch'} of {address(spec['url'])}"

    def adopt_likeliest(self, kustomizations: Iterable[Manifest], *, any_kind: bool) -> bool:
        """For an entry that names no source: the one whose Kustomizations' paths are here."""
        votes: Counter[ObjectId] = Counter()
        for found in kustomizations:
            path = clean(dig(found.body, "spec", "path"))
            votes[source_of(found)] += bool(path and self.whole().under(path))

        def evidence(source: ObjectId) -> tuple[bool, int]:
            if source.kind == "ExternalArtifact":
                return False, 0
            named = source.name == FLUX_SYSTEM or source in self._home.ids
            if source.kind != "GitRepository" and not any_kind:
                return named, 0
            url = address(dig(self._spec(source), "url"))
            return named or bool(url and self._is_a_remote(url)), votes[source]

        best = max(sorted(votes), key=evidence, default=None)
        if best is None or not any(evidence(best)):
            return False
        self.adopt(best)
        return True

    def artifact(self, source: ObjectId) -> Artifact:
        """Raises OpaqueError, or BuildError if the source cannot be made."""
        if source not in self._resolved:
            generator = self._find(source) if source.kind == "ExternalArtifact" else None
            made = self._generated(generator, source) if generator else self._checkout(source)
            self._resolved[source] = made
        return self._resolved[source]

    def _generated(self, generator: Manifest, source: ObjectId) -> Artifact:
        from render.predict.load.artifact_generator import compose

        def by_alias(alias: str) -> Artifact:
            for item in list_at(generator.body, "spec", "sources"):
                if dig(item, "alias") == alias:
                    return self._checkout(source_id(item, generator.id.namespace))
            raise OpaqueError(alias)

        return compose(generator, source.name, self._shelf.side, by_alias)

    def _checkout(self, source: ObjectId) -> Artifact:
        spec = self._spec(source)
        if source not in self._home.ids:
            self._require_alias(source, spec)
        return self._shelf.checkout(
            self._root, spec if spec and source.kind == "GitRepository" else {}
        )

    def _require_alias(self, source: ObjectId, spec: Body | None) -> None:
        if spec is None:
            own = [(known.kind, known.name) for known in self._home.ids]
            if (source.kind, source.name) not in (*own, ("GitRepository", FLUX_SYSTEM)):
                raise OpaqueError(f"its source {source} is not defined in this repository")
            return
        url, follows = address(spec.get("url")), revision(spec)
        known = self._home.revisions.get(url)
        if source.kind != "GitRepository" or (known is None and not self._is_a_remote(url)):
            raise OpaqueError(f"its source {source} is not this repository")
        is_branch = follows.startswith("branch ") and (known is None or "" in known)
        if follows and not is_branch and follows not in (known or ()):
            raise OpaqueError(f"its source {source} follows {follows} of this repository")

    def _is_a_remote(self, url: str) -> bool:
        return url in map(address, self._shelf.remote_urls)

    def _spec(self, source: ObjectId) -> Body | None:
        if found := self._find(source):
            return mapping_at(found.body, "spec")
        return self._shelf.declared(source) if source.kind == "GitRepository" else None
