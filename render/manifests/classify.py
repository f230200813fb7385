"""The facts that the rules need, for objects that users wrote or patched."""

from collections.abc import Collection

from render.diagnostics import Code, refusal, suggest
from render.kube import kinds, marks
from render.kube.data import holds_data
from render.kube.marks import Durability
from render.kube.objects import GroupKind, annotations, is_sops_encrypted, mapping_at
from render.manifests.item import Item

_DECLARABLE = [
    durability.value for durability in Durability if durability is not Durability.EPHEMERAL
]


def classify(item: Item, data_kinds: Collection[GroupKind]) -> Item:
    """Keep a data owner unless it says otherwise. What a spec's field decided stays decided."""
    if item.authors and annotations(item.body).get(marks.CREATE_ONLY) == "true":
        item = item._replace(create_only=True)
    if not item.authors or item.durability or item.secret_source:
        return item
    if item.kind == kinds.NAMESPACE:
        return item._replace(durability=Durability.KEPT)
    if item.kind == kinds.SECRET and (source := _secret_source(item)):
        return item._replace(secret_source=source)
    if (declared := annotations(item.body).get(marks.DURABILITY)) is not None:
        if declared not in _DECLARABLE:
            cause = f"{item.id} has an unknown {marks.DURABILITY}"
            fix = suggest(str(declared), _DECLARABLE)
            raise refusal(item.authors[-1](), Code.BAD_VALUE, cause, fix)
        return item._replace(durability=Durability(declared))
    if item.kind == kinds.HELM_RELEASE or holds_data(item.body, data_kinds):
        return item._replace(durability=Durability.KEPT)
    return item


def _secret_source(item: Item) -> str | None:
    """Say who fills a Secret. One without values is a placeholder, as plaintext is refused."""
    if marks.REPLICATE_FROM in annotations(item.body):
        return "copy"
    has_values = mapping_at(item.body, "data") or mapping_at(item.body, "stringData")
    if is_sops_encrypted(item.body) and has_values:
        return None
    # Kubernetes issues a new token, and an old one that is left behind still opens doors.
    return None if item.body.get("type") == "kubernetes.io/service-account-token" else "filled"
