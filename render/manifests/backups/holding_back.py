"""How each kind of object is kept from running while its claims are filled."""

from render.kube import kinds
from render.kube.merging import merge
from render.kube.objects import Body, GroupKind, group_kind

_NO_REPLICAS: Body = {"spec": {"replicas": 0}}
_SUSPENDED: Body = {"spec": {"suspend": True}}
_PAUSED: Body = {"spec": {"paused": True}}
_ON_NO_NODE: Body = {
    "spec": {"template": {"spec": {"nodeSelector": {"gitops-render/held": "true"}}}}
}

SCALED_OBJECT = ("keda.sh", "ScaledObject")

# None for a kind that has no such switch, and is left out of the tree.
_SWITCHES: dict[GroupKind, Body | None] = {
    kinds.DEPLOYMENT: _NO_REPLICAS,
    kinds.STATEFUL_SET: _NO_REPLICAS,
    ("apps", "ReplicaSet"): _NO_REPLICAS,
    ("argoproj.io", "Rollout"): _NO_REPLICAS,
    ("apps", "DaemonSet"): _ON_NO_NODE,
    ("", "Pod"): None,
    kinds.CRON_JOB: _SUSPENDED,
    kinds.JOB: _SUSPENDED,
    kinds.HELM_RELEASE: _SUSPENDED,
    # A HorizontalPodAutoscaler leaves zero replicas alone, but KEDA does not.
    SCALED_OBJECT: {"metadata": {"annotations": {"autoscaling.keda.sh/paused-replicas": "0"}}},
    ("volsync.backube", "ReplicationSource"): _PAUSED,
    ("velero.io", "Schedule"): _PAUSED,
    ("k8up.io", "Schedule"): None,
}


def can_be_held(body: Body) -> bool:
    return group_kind(body) in _SWITCHES


def held_back(body: Body) -> Body | None:
    """Give the object in a form that runs nothing; None if it must be left out."""
    switch = _SWITCHES[group_kind(body)]
    held: Body | None = merge(body, switch, by_name=False) if switch else None
    return held
