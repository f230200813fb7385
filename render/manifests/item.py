"""An object on its way to the tree, with the facts that the rules decide on."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from render.diagnostics import Position
from render.estate.placement import Placement
from render.kube.marks import ENVIRONMENT, PROJECT, Durability
from render.kube.objects import Body, GroupKind, ObjectId, group_kind, object_id

Origin = Callable[[], Position]


class Item(NamedTuple):
    body: Body
    """Never changed in place: each step makes a new one."""
    file: str
    """In the Project's folder."""
    origin: Origin
    source: str
    """The file that the header names."""
    durability: Durability | None = None
    """Set for a Namespace, a data owner and a release."""
    create_only: bool = False
    secret_source: str | None = None
    """`copy` or `filled`."""
    retire: str | None = None
    key: str | None = None
    """Its name in the spec, which its own name may differ from. Never set for a manifest."""
    authors: tuple[Origin, ...] = ()
    """The manifest and the patches in which a user wrote parts of it freely."""
    field: tuple[str | int, ...] = ()
    """The part of the spec that it is generated from."""

    @property
    def id(self) -> ObjectId:
        return object_id(self.body)

    @property
    def kind(self) -> GroupKind:
        return group_kind(self.body)

    def last_written_at(self) -> Position:
        """Find the last patch or manifest that wrote to it, or else its field of the spec."""
        return self.authors[-1]() if self.authors else self.origin()


class Names(NamedTuple):
    """The objects' names, by their keys in the spec."""

    secrets: Mapping[str, str]
    configs: Mapping[str, str]


def elsewhere(placement: Placement, names: Names, namespace: str | None) -> tuple[Placement, Names]:
    """Move a part to the namespace that it names, where none of the Project's names hold."""
    if namespace is None:
        return placement, names
    return placement._replace(namespace=namespace), Names({}, {})


def generated(placement: Placement, body: Body, file: str, *field: str | int, **facts: Any) -> Item:
    """Make an item that stems from `field` of the spec."""
    layers = placement.layers
    document = layers.claims.get(str(field[1])) if field[:1] == ("claims",) else None
    source = (document or layers.project).path
    return Item(body, file, lambda: layers.at(*field, key=True), source, field=field, **facts)


def our_labels(placement: Placement) -> dict[str, str]:
    return {PROJECT: placement.project.name, ENVIRONMENT: placement.environment.name}


def new_object(
    placement: Placement,
    api_version: str,
    kind: str,
    name: str,
    annotations: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    /,
    **fields: Any,
) -> Body:
    metadata: Body = {
        "name": name,
        "namespace": placement.namespace,
        "labels": {**labels, **our_labels(placement)} if labels else our_labels(placement),
    }
    if annotations:
        metadata["annotations"] = dict(annotations)
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def with_metadata(body: Body, more: Mapping[str, Mapping[str, str]]) -> Body:
    """Add a spec's further labels and annotations. Ours win."""
    if not more:
        return body
    metadata = dict(body["metadata"])
    for part in ("labels", "annotations"):
        if more.get(part):
            metadata[part] = {**more[part], **metadata.get(part, {})}
    return body | {"metadata": metadata}


def present(**fields: Any) -> Body:
    """Leave out the fields that are empty."""
    return {key: value for key, value in fields.items() if value}
