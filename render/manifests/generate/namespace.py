"""The Project's Namespace."""

from collections.abc import Iterator

from render.diagnostics import Code, refusal
from render.estate.resolve import Resolved
from render.kube.marks import OWNER, Durability
from render.manifests.item import Item, Names, generated, our_labels, present

_POD_SECURITY = ("pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/warn")


def namespace(resolved: Resolved, _names: Names) -> Iterator[Item]:
    placement = resolved.placement
    if not placement.owns_namespace:
        return
    settings, owner = placement.project.namespace, placement.project.owner
    labels = {**our_labels(placement), **settings.labels}
    if level := placement.tier.get("podSecurity"):
        for key in _POD_SECURITY:
            labels.setdefault(key, level)
        if labels[_POD_SECURITY[0]] != level:
            raise refusal(
                placement.at("namespace", "labels", _POD_SECURITY[0]),
                Code.CONFLICT,
                f"the tier sets the Pod Security level to '{level}'",
                "remove the label, and choose a tier with the podSecurity that you need",
            )
    annotations = {OWNER: owner.strip()} if owner else {}
    annotations.update(settings.annotations)
    metadata = present(name=placement.namespace, labels=labels, annotations=annotations)
    yield generated(
        placement,
        {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
        "namespace.yaml",
        "namespace" if settings.is_written else "name",
        durability=Durability.KEPT,
        create_only=settings.create_only,
    )
