"""The objects in a user's files, as Items of a Placement."""

from collections.abc import Iterable

from render.diagnostics import Problems
from render.estate.placement import Placement
from render.kube import kinds
from render.kube.objects import Body, GroupKind, defined_kind, dig, group_kind, labels
from render.manifests.item import Item, Names, Origin, our_labels
from render.manifests.templates.user_files import UserFile


def load_files(placement: Placement, files: dict[str, str], names: Names) -> list[Item]:
    problems = Problems()
    found: list[tuple[str, Body, Origin]] = []
    for path in files:
        with problems:
            found += ((path, *each) for each in UserFile(placement, path, names).objects())
    problems.raise_any()
    scopes = _declared_scopes(body for _, body, _ in found)
    return [
        Item(_placed(body, placement, scopes), files[path], origin, path, authors=(origin,))
        for path, body, origin in found
    ]


def _declared_scopes(bodies: Iterable[Body]) -> dict[GroupKind, bool]:
    """Say whether each kind that a CRD here defines is cluster-scoped."""
    return {
        defined_kind(body): dig(body, "spec", "scope") == "Cluster"
        for body in bodies
        if group_kind(body) == kinds.CRD
    }


def _placed(body: Body, placement: Placement, scopes: dict[GroupKind, bool]) -> Body:
    """Add our labels, and the Project's namespace unless it names one or can have none."""
    kind, metadata = group_kind(body), body["metadata"]
    namespace = metadata.get("namespace")
    if scopes.get(kind, kind in kinds.CLUSTER_SCOPED) or namespace == "":
        head = {"name": metadata["name"]}
    else:
        head = {"name": metadata["name"], "namespace": namespace or placement.namespace}
    head["labels"] = {**labels(body), **our_labels(placement)}
    rest = {k: v for k, v in metadata.items() if k not in head and k != "namespace" and v}
    return {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": head | rest} | {
        key: value for key, value in body.items() if key != "metadata"
    }
