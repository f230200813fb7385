"""A workload's ServiceAccount, and the roles that it is bound to."""

from collections.abc import Iterator, Sequence

from render.estate.model.workload import Workload
from render.estate.placement import Placement
from render.kube.objects import Body
from render.manifests.item import new_object

_GROUP = "rbac.authorization.k8s.io"


def account_objects(placement: Placement, workload: Workload) -> Iterator[Body]:
    account = workload.service_account
    if account is None:
        return
    yield new_object(placement, "v1", "ServiceAccount", account.name, account.annotations)
    if account.rules:
        yield from _bound_role(placement, "Role", account.name, account.rules, account.name)
    if account.cluster_rules:
        # A namespace has no dot, so no two accounts of a cluster get one name.
        name = f"{placement.namespace}.{account.name}"
        for body in _bound_role(
            placement, "ClusterRole", name, account.cluster_rules, account.name
        ):
            del body["metadata"]["namespace"]
            yield body


def _bound_role(
    placement: Placement, kind: str, name: str, rules: Sequence[Body], account: str
) -> Iterator[Body]:
    yield new_object(placement, f"{_GROUP}/v1", kind, name, rules=rules)
    yield new_object(
        placement,
        f"{_GROUP}/v1",
        f"{kind}Binding",
        name,
        roleRef={"apiGroup": _GROUP, "kind": kind, "name": name},
        subjects=[{"kind": "ServiceAccount", "name": account, "namespace": placement.namespace}],
    )
