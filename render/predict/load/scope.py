"""Settle which custom kinds are cluster-scoped, from the CRDs that the cluster's trees hold."""

from collections.abc import Set
from dataclasses import replace

from render.kube.kinds import CRD
from render.kube.objects import GroupKind, ObjectId, defined_kind, dig
from render.predict.build.kustomize.documents import without_namespace
from render.predict.build.outcome import Built, known_objects, with_objects
from render.predict.load.tree import Applier, Transition


def rescoped(transition: Transition, known: Set[GroupKind] = frozenset()) -> Transition:
    """Drop the namespace that kustomize stamps on every kind that it does not know.

    Both sides agree on a kind's scope, even if only one of them has its CRD. `known` are the
    kinds that a live cluster says have no namespace.
    """
    kinds = {
        defined_kind(found.body)
        for applier in (*transition.base.values(), *transition.head.values())
        for found in known_objects(applier.build).values()
        if found.id.kind == CRD[1] and dig(found.body, "spec", "scope") == "Cluster"
    } | known
    if not kinds:
        return transition
    return replace(
        transition,
        base={key: _rescoped(applier, kinds) for key, applier in transition.base.items()},
        head={key: _rescoped(applier, kinds) for key, applier in transition.head.items()},
        interim=[_rescoped(applier, kinds) for applier in transition.interim],
    )


def _rescoped(applier: Applier, kinds: set[GroupKind]) -> Applier:
    def scoped(name: ObjectId) -> ObjectId:
        return name._replace(namespace="") if name.group_kind in kinds else name

    build = applier.build
    if not any(name.namespace and name.group_kind in kinds for name in known_objects(build)):
        return applier
    objects = {
        scoped(name): without_namespace(found) if name.group_kind in kinds else found
        for name, found in known_objects(build).items()
    }
    if isinstance(build, Built):
        gaps = tuple(g._replace(subject=g.subject and scoped(g.subject)) for g in build.gaps)
        build = replace(build, gaps=gaps)
    return replace(applier, build=with_objects(build, objects))
