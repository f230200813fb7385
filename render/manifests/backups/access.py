"""How another Pod reaches a claim's files: as the user, and on the node, of the Pod that has it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from render.estate.model.backup import ClaimBackup
from render.estate.model.claim import Claim
from render.estate.model.container import DEFAULT_USER
from render.kube import kinds
from render.kube.mounts import Mount, mounts_of, names_claim, on_node_of
from render.kube.objects import Body, dig, group_kind, list_at, mapping_at
from render.manifests.item import present
from render.manifests.security import pod_security

SCHEDULING = ("nodeName", "nodeSelector", "tolerations", "affinity")
ANY_TAINT = [{"operator": "Exists", "effect": "NoSchedule"}]


class Access(NamedTuple):
    user: int
    security: Body
    """A Pod's security context. It has an fsGroup only if the claim's own Pod has one."""
    scheduling: Body
    """Those of a Pod's fields that choose its node."""
    is_guessed: bool
    """Whether nothing says who the user is."""


def access_to(claim: Claim, mounts: Sequence[Mount]) -> Access:
    """Follow the first Pod that writes to the claim. What `backup` says of it wins."""
    mounts = sorted(mounts, key=lambda mount: (not mount.is_writer, not _holds(mount)))
    pod, container = (mounts[0].pod, mounts[0].container) if mounts else ({}, {})
    access = access_of(pod, container, claim.backup, mounts[1:])
    scheduling = beside_holder(access.scheduling, [(claim, mounts)])
    if claim.backup.pod_labels and claim.binds_to_node and not mounts:
        # The chart's tolerations are unknown, and the claim can be on its node alone.
        scheduling["tolerations"] = ANY_TAINT
    return access._replace(scheduling=scheduling)


def access_of(
    pod: Body, container: Body, named: ClaimBackup, others: Iterable[Mount] = ()
) -> Access:
    """Run as that container does, with the groups of the `others` that write the same files."""
    context = _context(pod, container)
    found = context.get("runAsUser") if named.user is None else named.user
    user = int(found) if isinstance(found, int | float) else DEFAULT_USER
    group = context.get("runAsGroup", user) if named.group is None else named.group
    security = pod_security(user) | {"runAsGroup": group, "fsGroup": context.get("fsGroup")}
    if not pod:
        security["fsGroup"] = group
    elif security["fsGroup"] is None:
        del security["fsGroup"]
    groups = list(list_at(context, "supplementalGroups"))
    for other in others:
        if other.is_writer:
            groups.append(_context(other.pod, other.container).get("runAsGroup"))
    security |= present(
        supplementalGroups=sorted({g for g in groups if isinstance(g, int) and g != group}),
        seLinuxOptions=context.get("seLinuxOptions"),
    )
    scheduling = {name: pod[name] for name in SCHEDULING if pod.get(name) and name != "affinity"}
    if nodes := dig(pod, "affinity", "nodeAffinity"):
        scheduling["affinity"] = {"nodeAffinity": nodes}
    return Access(user, security, scheduling, found is None)


def beside_holder(scheduling: Body, claims: Iterable[tuple[Claim, Sequence[Mount]]]) -> Body:
    """Bind `scheduling` to the node of the Pod that holds one of these claims, if one does."""
    for claim, mounts in claims:
        selectors = [mount.selector for mount in mounts if _holds(mount)]
        if claim.backup.pod_labels:
            selectors.insert(0, {"matchLabels": dict(claim.backup.pod_labels)})
        if selectors and claim.binds_to_node:
            beside = on_node_of(selectors[0])
            return scheduling | {"affinity": scheduling.get("affinity", {}) | beside}
    return dict(scheduling)


def unseen_users(claim: Claim, bodies: Sequence[Body]) -> list[Body]:
    """Find what hands the claim to Pods that are not rendered. If nothing does, any chart may."""
    releases = [body for body in bodies if group_kind(body) == kinds.HELM_RELEASE]
    named = [body for body in bodies if names_claim(body, claim.name)]
    if claim.release:
        makers = [body for body in releases if body["metadata"]["name"] == claim.release]
        return makers + [body for body in named if body not in makers]
    return named if named or mounts_of(claim.name, bodies) else releases


def _holds(mount: Mount) -> bool:
    return not (mount.is_stopped or mount.runs_to_completion)


def _context(pod: Body, container: Body) -> Body:
    return {**mapping_at(pod, "securityContext"), **mapping_at(container, "securityContext")}
