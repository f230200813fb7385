"""Who a Pod and its containers run as, and what they may do."""

from render.estate.model.container import Container
from render.estate.model.workload import Workload
from render.kube.objects import Body, dig, list_at
from render.manifests.item import present


def pod_security(user: int) -> Body:
    """Give the securityContext of a Pod of ours that runs as one user."""
    return _identity(user, None) | _around_identity(user)


def container_security(user: int) -> Body:
    return _privileges(may_be_root=not user)


def security_of_pod(workload: Workload) -> Body:
    main = workload.container
    if not main.has_defaults:
        return _written_identity(main)
    identity = _identity(main.user, main.group) if _pod_names_user(workload) else {}
    return identity | _around_identity(main.user if main.group is None else main.group)


def security_of_container(container: Container, workload: Workload) -> Body:
    main = workload.container
    if not container.has_defaults:
        identity = {} if container is main else _written_identity(container)
        return identity | present(readOnlyRootFilesystem=container.read_only_root)
    security = _privileges(workload.may_be_root(container))
    is_like_main = (container.user, container.group) == (main.user, main.group)
    if not (is_like_main and _pod_names_user(workload)):
        security = _identity(container.user, container.group) | security
    if container.read_only_root:
        security["readOnlyRootFilesystem"] = True
    own = container.rest.get("securityContext")
    if dig(own, "privileged") or "CAP_SYS_ADMIN" in list_at(own, "capabilities", "add"):
        del security["allowPrivilegeEscalation"]  # the API server refuses them together
    return security


def _pod_names_user(workload: Workload) -> bool:
    """Say whether the Pod can set the user: no container could go back to its image's."""
    return all(container.user is not None for container in workload.containers)


def _identity(user: int | None, group: int | None) -> Body:
    if user is None:
        return {} if group is None else {"runAsGroup": group}
    group = user if group is None else group
    return {"runAsNonRoot": user != 0, "runAsUser": user, "runAsGroup": group}


def _written_identity(container: Container) -> Body:
    ids = {"runAsUser": container.user, "runAsGroup": container.group}
    return {field: number for field, number in ids.items() if number is not None}


def _around_identity(group: int | None) -> Body:
    # Without the policy, every Pod that mounts a volume changes the mode of every file on it.
    owner = {} if group is None else {"fsGroup": group, "fsGroupChangePolicy": "OnRootMismatch"}
    return {**owner, "seccompProfile": {"type": "RuntimeDefault"}}


def _privileges(may_be_root: bool) -> Body:
    """Drop all capabilities, unless the image starts as root, which it does to use them."""
    dropped = {} if may_be_root else {"capabilities": {"drop": ["ALL"]}}
    return {"allowPrivilegeEscalation": False, **dropped}
