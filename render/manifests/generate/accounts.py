"""A workload's ServiceAccount, and the roles that it is bound to."""

from collections.abc import Iterator

from render.estate.model.workload import Workload
from render.estate.placement import Placement
from render.manifests.item import Data, new_object

_GROUP = "rbac.authorization.k8s.io"


def account_objects(placement: Placement, workload: Workload) -> Iterator[Data]:
    if not (name := workload.account_name):
        return
    account, namespace = workload.service_account or {}, placement.namespace
    yield new_object(placement, "v1", "ServiceAccount", name, account.get("annotations"))
    subject = {"kind": "ServiceAccount", "name": name, "namespace": namespace}
    for section, kind, role in (
        ("rules", "Role", name),
        # A namespace has no dot, so no two accounts of a cluster get one name.
        ("clusterRules", "ClusterRole", f"{namespace}.{name}"),
    ):
        if rules := account.get(section):
            reference = {"apiGroup": _GROUP, "kind": kind, "name": role}
            binding: Data = {"roleRef": reference, "subjects": [subject]}
            for each, fields in ((kind, {"rules": rules}), (f"{kind}Binding", binding)):
                body = new_object(placement, f"{_GROUP}/v1", each, role, **fields)
                if kind == "ClusterRole":
                    del body["metadata"]["namespace"]
                yield body
