"""One side's artifacts and recipes, each made once."""

import posixpath
from functools import cached_property

from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at, object_id
from render.predict.load.artifact import Artifact, checkout, clean
from render.predict.load.documents import read_loosely
from render.predict.load.planner import plan
from render.predict.load.recipe import Recipe
from render.predict.load.sides import Side


class Shelf:
    """`twin` is the other side's shelf, whose recipes serve here where the files are the same."""

    def __init__(self, side: Side, twin: "Shelf | None" = None) -> None:
        self.side = side
        self._twin = twin
        self._artifacts: dict[object, Artifact] = {}
        self._twins: dict[Artifact, tuple[Artifact, set[str]]] = {}
        self._recipes: dict[tuple[Artifact, int], tuple[Recipe, set[str], Body]] = {}

    def checkout(self, root: str, source: Body) -> Artifact:
        """`source` is a GitRepository's spec, or empty if that is not known."""
        ignore = str(source.get("ignore") or "")
        sparse = tuple(map(clean, list_at(source, "sparseCheckout")))
        elsewhere = [
            (clean(dig(item, "toPath") or name), f"the included GitRepository {name}")
            for item in list_at(source, "include")
            if (name := dig(item, "repository", "name"))
        ]
        if not source or source.get("recurseSubmodules"):
            submodules = (posixpath.relpath(path, root or ".") for path in self.side.submodules)
            elsewhere += [(path, "a Git submodule") for path in sorted(submodules)]
        key = (root, ignore, sparse, tuple(elsewhere))
        if key not in self._artifacts:
            made = self._artifacts[key] = checkout(self.side, *key)
            if self._twin and (other := self._twin._artifacts.get(key)):
                self._twins[made] = (other, _changed_folders(made, other))
        return self._artifacts[key]

    def plan(self, artifact: Artifact, spec: Body) -> Recipe:
        key = (artifact, id(spec))  # the entry holds on to the spec, so no other gets its id
        if key not in self._recipes:
            self._recipes[key] = self._borrowed(artifact, spec) or (*plan(artifact, spec), spec)
        return self._recipes[key][0]

    def _borrowed(self, artifact: Artifact, spec: Body) -> tuple[Recipe, set[str], Body] | None:
        if not self._twin or artifact not in self._twins:
            return None
        other, changed = self._twins[artifact]
        known = self._twin._recipes.get((other, id(spec)))
        return known if known and changed.isdisjoint(known[1]) else None

    def declared(self, source: ObjectId) -> Body | None:
        """The spec of a GitRepository that no Kustomization applies, as after `kubectl apply`."""
        specs = [
            mapping_at(body, "spec")
            for found, body in self._git_repositories
            if found in (source, source._replace(namespace=""))
        ]
        return specs[0] if specs and all(spec == specs[0] for spec in specs) else None

    @cached_property
    def _git_repositories(self) -> list[tuple[ObjectId, Body]]:
        return [
            (object_id(body), body)
            for path, data in self.side.yaml_files.items()
            if b"source.toolkit.fluxcd.io/v" in data and b"GitRepository" in data
            for body, _ in read_loosely(data, path)
            if dig(body, "kind") == "GitRepository"
        ]

    @cached_property
    def remote_urls(self) -> list[str]:
        return self.side.repository.remote_urls() if self.side.repository else []


def _changed_folders(one: Artifact, other: Artifact) -> set[str]:
    """Each folder with a file in or below it that differs, or that has not been compared."""
    ours, theirs = one.side.yaml_files, other.side.yaml_files
    changed = [*(other.files.keys() - one.files.keys())]
    changed += [
        path
        for path, origin in one.files.items()
        if path not in other.files or ours.get(origin, 0) != theirs.get(origin, 1)
    ]
    folders = set()
    for path in changed:
        while path and (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders
