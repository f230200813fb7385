"""Settle which custom kinds are cluster-scoped, from the CRDs that the cluster's trees hold."""

from collections.abc import Iterable
from dataclasses import replace

from render.kube.kinds import CRD
from render.kube.objects import GroupKind, dig
from render.predict.load.documents import without_namespace
from render.predict.tree import Build


def cluster_scoped_kinds(builds: Iterable[Build]) -> set[GroupKind]:
    return {
        (str(dig(found.body, "spec", "group")), str(dig(found.body, "spec", "names", "kind")))
        for build in builds
        for found in build.objects.values()
        if found.id.kind == CRD[1] and dig(found.body, "spec", "scope") == "Cluster"
    }


def rescoped(build: Build, kinds: set[GroupKind]) -> Build:
    """kustomize stamps its namespace on every kind that it does not know."""
    if not kinds or not any(found.namespace and found[:2] in kinds for found in build.objects):
        return build
    objects = [
        without_namespace(found) if found.id.group_kind in kinds else found
        for found in build.objects.values()
    ]
    gaps = tuple(
        replace(gap, subject=gap.subject._replace(namespace=""))
        if gap.subject and gap.subject.group_kind in kinds
        else gap
        for gap in build.gaps
    )
    return replace(build, objects={found.id: found for found in objects}, gaps=gaps)
