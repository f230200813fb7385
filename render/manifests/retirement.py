"""What the first of a retirement's two merges removes, and what it leaves for the second."""

from render.kube import kinds
from render.manifests.item import Item

_RUNNING = {
    ("", "Pod"),
    ("apps", "DaemonSet"),
    kinds.DEPLOYMENT,
    ("apps", "ReplicaSet"),
    kinds.STATEFUL_SET,
    ("batch", "CronJob"),
    ("batch", "Job"),
    ("gateway.networking.k8s.io", "HTTPRoute"),
    ("networking.k8s.io", "Ingress"),
}


def retired(items: list[Item], reason: str) -> list[Item]:
    """Secrets and configs stay, since a database or a release that stays may need them."""
    return [item._replace(retire=item.retire or reason) for item in items if _stays(item)]


def _stays(item: Item) -> bool:
    if item.standing or item.kind == kinds.VOLUME:
        return True
    is_workload = item.kind in _RUNNING or item.file.startswith("workload-")
    return not is_workload and bool(item.id.namespace)
