"""What the first of a retirement's two merges removes, and what it leaves for the second."""

from collections.abc import Collection

from render.estate.model.project import Project
from render.kube import kinds
from render.manifests.item import Item

_RUNNING = {
    ("", "Pod"),
    ("apps", "DaemonSet"),
    kinds.DEPLOYMENT,
    ("apps", "ReplicaSet"),
    kinds.STATEFUL_SET,
    kinds.CRON_JOB,
    kinds.JOB,
    ("gateway.networking.k8s.io", "HTTPRoute"),
    ("networking.k8s.io", "Ingress"),
}
# These go with the workload whose name they have. Others may serve a database that stays.
_SERVING = {
    kinds.SERVICE,
    kinds.SERVICE_ACCOUNT,
    kinds.AUTOSCALER,
    ("monitoring.coreos.com", "PodMonitor"),
    ("monitoring.coreos.com", "ServiceMonitor"),
    ("networking.k8s.io", "NetworkPolicy"),
    ("policy", "PodDisruptionBudget"),
    ("rbac.authorization.k8s.io", "Role"),
    ("rbac.authorization.k8s.io", "RoleBinding"),
}


def retired(items: list[Item], project: Project) -> list[Item]:
    """Remove what runs. Secrets and configs stay: a database or a release may still need them."""
    of_workloads: set[str] = set()
    for workload in project.workloads.values():
        of_workloads |= workload.object_names
    staying = (item for item in items if _stays(item, of_workloads))
    return [item._replace(retire=item.retire or project.retire) for item in staying]


def _stays(item: Item, workloads: Collection[str]) -> bool:
    if item.durability or item.kind == kinds.VOLUME:
        return True
    is_workload = item.kind in _RUNNING or (item.kind in _SERVING and item.id.name in workloads)
    return not is_workload and bool(item.id.namespace)
