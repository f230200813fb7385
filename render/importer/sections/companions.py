"""The objects that a workload's fields render beside it: its Service, its account and so on."""

from collections.abc import Sequence

from render.importer.carried import but
from render.importer.draft import EXACT, Draft
from render.kube import kinds, marks
from render.kube.objects import (
    Body,
    annotations,
    dig,
    labels,
    list_at,
    mapping_at,
    object_id,
    pod_spec,
)
from render.manifests.item import present
from render.yaml.reader import YamlPath

_RBAC, _MONITORING = "rbac.authorization.k8s.io", "monitoring.coreos.com"
_MONITORS = {"ServiceMonitor": "endpoints", "PodMonitor": "podMetricsEndpoints"}


def add_companions(
    draft: Draft, field: YamlPath, body: Body, fields: Body, containers: Sequence[Body], pods: Body
) -> None:
    """Add to a workload's `fields`, and to its containers' ports. `pods` are its Pods' labels."""
    ports = {name: port for each in containers for name, port in each.get("ports", {}).items()}
    if body["kind"] not in ("Job", "CronJob"):
        service = _service(draft, field, body, ports, pods)
        if service:
            fields["service"] = service
        elif service is None and ports:
            fields["service"] = False
        fields |= _scaling(draft, field, body)
    fields |= _account(draft, field, body) | _network(draft, field, body, ports)


def _serves(service: Body, pods: Body) -> bool:
    """Whether a Service has ports, and selects Pods with these labels."""
    selector, ports = mapping_at(service, "spec", "selector"), list_at(service, "spec", "ports")
    if not selector or not ports or not all(isinstance(port, dict) for port in ports):
        return False
    return all(pods.get(key) == value for key, value in selector.items())


def _service(draft: Draft, field: YamlPath, body: Body, ports: Body, pods: Body) -> Body | None:
    selector = dig(body, "spec", "selector", "matchLabels")
    services = draft.find(kinds.SERVICE, object_id(body).namespace)
    found = [service for service in services if _serves(service, pods)]
    found.sort(key=lambda s: (s["spec"]["selector"] != selector, object_id(s).name != field[1]))
    if not found or not draft.takes((*field, "service"), found[0]):
        return None
    name, spec = object_id(found[0]).name, draft.wanted[object_id(found[0])]["spec"]
    rest, unserved = [], dict(ports)
    for port in spec["ports"]:
        own, target = unserved.get(str(port.get("name"))), port.get("targetPort", port.get("port"))
        if (
            own
            and target in (port["name"], own["port"])
            and own.get("protocol") == port.get("protocol")
        ):
            del unserved[port["name"]]
            own |= present(service=port.get("port") != own["port"] and port.get("port"))
            own |= present(nodePort=port.get("nodePort"))
            if not draft.subject.is_rendered:
                port["targetPort"] = port["name"]  # the same port, by its name
            extra = but(port, "name", "port", "protocol", "nodePort")
            extra = but(extra, "targetPort") if extra.get("targetPort") == port["name"] else extra
            rest += [{"name": port["name"], **extra}] if extra else []
        else:
            rest.append(port)
    if all("name" in port for port in rest):  # else they replace the list whole
        for own in unserved.values():
            own["service"] = False
    return present(
        name=name != field[1] and name,
        type=spec.get("type"),
        labels=labels(found[0]),
        annotations=annotations(found[0]),
        spec=but(spec, "type", "selector", "ports") | present(ports=rest),
    )


def _scaling(draft: Draft, field: YamlPath, body: Body) -> Body:
    namespace, name = object_id(body).namespace, field[1]
    fields: Body = {}
    scaler = draft.named(kinds.AUTOSCALER, namespace, name)
    if scaler and "replicas" not in body["spec"] and draft.takes((*field, "replicas"), scaler):
        targets = (mapping_at(each, "resource") for each in list_at(scaler, "spec", "metrics"))
        fields["disruptionBudget"] = False
        fields["replicas"] = present(
            min=dig(scaler, "spec", "minReplicas"),
            max=dig(scaler, "spec", "maxReplicas"),
            **{
                each["name"]: dig(each, "target", "averageUtilization")
                for each in targets
                if each.get("name") in ("cpu", "memory")
            },
        )
    budget = draft.named(("policy", "PodDisruptionBudget"), namespace, name)
    if budget and draft.takes((*field, "disruptionBudget"), budget):
        limits = mapping_at(budget, "spec").items()
        fields["disruptionBudget"] = {k: v for k, v in limits if k.endswith("vailable")}
    return fields


def _account(draft: Draft, field: YamlPath, body: Body) -> Body:
    namespace, name = object_id(body).namespace, pod_spec(body).get("serviceAccountName")
    field, account = (*field, "serviceAccount"), draft.named(kinds.SERVICE_ACCOUNT, namespace, name)
    if not (account and draft.takes(field, account, leeway=EXACT)):
        return {}
    fields = present(name=name != field[1] and name, annotations=annotations(account))
    for section, kind, place, role_name in (
        ("rules", "Role", namespace, name),
        ("clusterRules", "ClusterRole", "", f"{namespace}.{name}"),
    ):
        role = draft.named((_RBAC, kind), place, role_name)
        binding = draft.named((_RBAC, f"{kind}Binding"), place, role_name)
        if role and binding and draft.takes((*field, section), role, binding, leeway=EXACT):
            fields[section] = role.get("rules")
    return {"serviceAccount": fields}


def _network(draft: Draft, field: YamlPath, body: Body, ports: Body) -> Body:
    """Take the monitor and the NetworkPolicy, if they are just what the short fields render."""
    namespace, name, fields = object_id(body).namespace, field[1], {}
    for kind, listed in _MONITORS.items():
        monitor = draft.named((_MONITORING, kind), namespace, name)
        endpoints = list_at(monitor, "spec", listed)
        # Ours selects the Service by a label, which a hand-written Service lacks.
        is_ours = kind == "PodMonitor" or dig(
            monitor, "spec", "selector", "matchLabels", marks.WORKLOAD
        )
        is_simple = len(endpoints) == 1 and str(dig(endpoints[0], "port")) in ports and is_ours
        if monitor and is_simple and draft.takes((*field, "metrics"), monitor, leeway=EXACT):
            fields["metrics"] = endpoints[0] | present(kind=kind == "PodMonitor" and kind)
    policy = draft.named(("networking.k8s.io", "NetworkPolicy"), namespace, name)
    peers = [p for rule in list_at(policy, "spec", "ingress") for p in list_at(rule, "from")]
    named = ("namespaceSelector", "matchLabels", "kubernetes.io/metadata.name")
    allowed = [dig(peer, "ipBlock", "cidr") or dig(peer, *named) for peer in peers[1:]]
    # A name that is also a Project's would be read as that Project's namespace.
    is_literal = all(allowed) and not any(
        str(each) in draft.subject.misleading_names for each in allowed
    )
    if policy and is_literal and draft.takes((*field, "allowFrom"), policy, leeway=EXACT):
        fields["allowFrom"] = allowed
    return fields
