"""All that findings say of specs: the remedies for objects that `render build` wrote.

The prediction reads no spec. It knows a Project and an environment only by their labels.
"""

from render.kube.kinds import CLAIM, NAMESPACE
from render.kube.marks import BACKUP_OF, ENVIRONMENT, PROJECT, Durability, durability_of
from render.kube.objects import Body, annotations, dig, labels
from render.predict.findings.wording import FIRST, Remedy, project_of
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult

RETIRE = (
    "To delete a claim or a Project with its data, first merge `retire: <reason>` on it. Remove "
    "it in the next pull request."
)
KEEP_THE_GUARD = Remedy("Keep the policy.", "In a Platform, `guard: true` renders that policy.")
LAND_THE_MARK = Remedy(
    f"First merge it without `createOnly` and with a kept `durability`, {FIRST}.",
    "Flux never updates a `createOnly` object, so add `createOnly` only once the mark is applied. "
    "A claim that needs no backup can be `recoverable` with `backup: false`.",
)
STOP_SKIPPING = Remedy(
    "Make the same change on the cluster by hand.",
    "Flux never updates a `createOnly` object. Without `createOnly`, it applies every edit.",
)


def is_rendered(body: Body) -> bool:
    return project_of(body) is not None


def keep_kustomization(body: Body, old: Key, new: Key | None = None) -> Remedy:
    """Advise on a Project whose Kustomization is replaced by another."""
    has_moved = new is not None and new.id.name == old.id.name
    field = f"namespace: {old.id.namespace}" if has_moved else f"name: {old.id.name}"
    return Remedy(
        f"Set `flux.{field}` for this environment in Project {project_of(body)}.",
        "A Project keeps its objects only while its Kustomization keeps its name and namespace.",
    )


def put_back(key: Key, body: Body) -> Remedy:
    """Advise on an object that is deleted since its spec no longer has it."""
    if key.id.group_kind == CLAIM:
        return Remedy(f"Put claim {key.id.name} back in Project {project_of(body)}.", RETIRE)
    return Remedy(f"Put it back in Project {project_of(body)}.", RETIRE)


def keep_the_mark(body: Body) -> Remedy:
    if durability_of(body) is Durability.EPHEMERAL:
        return Remedy("Take `ephemeral` off the environment.", RETIRE)
    fix = f"Keep its `durability` and `createOnly` in Project {project_of(body)} as they were."
    return Remedy(fix, RETIRE)


def keep_managed(result: ClusterResult, key: Key, body: Body, owner: Key) -> Remedy:
    """Advise on kept data that a change of specs leaves behind on the cluster."""
    project, namespace = project_of(body), key.id.namespace or key.id.name
    built = result.head.appliers.get(owner)
    if built is None:
        return _keep_project(result, body, owner, namespace)
    has_moved = all(other.id.namespace != namespace for other in built.objects)
    if has_moved or key.id.group_kind == NAMESPACE:
        return Remedy(
            f"Keep Project {project} in the namespace {namespace}, with `namespace.name`.",
            "Data does not move between namespaces. To move it, add a second Project in the new "
            "namespace, restore a backup there, and then set `retire: <reason>` on the first.",
        )
    if claim := annotations(body).get(BACKUP_OF):
        return Remedy(f"Keep claim {claim} under its name, and with its backups.", RETIRE)
    what = f"claim {key.id.name}" if key.id.group_kind == CLAIM else "it"
    return Remedy(f"Keep {what} in Project {project}, under the same name.", RETIRE)


def _keep_project(result: ClusterResult, body: Body, owner: Key, namespace: str) -> Remedy:
    """Advise on a Project whose Kustomization goes. What arrives in its place tells why."""
    project, environment = project_of(body), str(labels(body).get(ENVIRONMENT, "ENV"))
    cluster = result.cluster_of(owner)
    if owner.id in result.arrivals:
        return Remedy(
            f"Keep {environment} on {cluster} until its data is on {result.arrivals[owner.id]}.",
            "To change cluster, first stop the workloads and take a last backup. Then make the "
            "change with `recover: {cluster: OLD}` on the environment, and accept this finding.",
        )
    if _has_successor(result, body):
        return Remedy(
            "Keep the old names in the renamed Project or environment: "
            f"`flux.name: {owner.id.name}` and `namespace.name: {namespace}`.",
            RETIRE,
        )
    if _has_left_cluster(result, owner, f"{environment}.{cluster}/{project}", environment):
        return Remedy(
            f"Put {cluster} back under the `clusters` of {environment}.",
            "To take an environment off a cluster, first merge `retire: <reason>` on that cluster.",
        )
    return Remedy(
        f"Put Project {project} back in {environment}. If that has just gained `promoteFrom`, do "
        f"so with `render promote {project} --to {environment} --from REV --reason TEXT`.",
        RETIRE,
    )


def _has_successor(result: ClusterResult, body: Body) -> bool:
    """Tell whether a new Kustomization has the object's Project or its environment."""
    new = (one for key, one in result.head.appliers.items() if key not in result.base.appliers)
    own = {name: labels(body).get(name) for name in (PROJECT, ENVIRONMENT)}
    return any(not own.items().isdisjoint(labels(one.copy.body).items()) for one in new)


def _has_left_cluster(result: ClusterResult, owner: Key, folder: str, environment: str) -> bool:
    """Tell whether an environment that has a folder for each cluster is no longer on this one."""
    path = str(dig(result.base.appliers[owner].copy.body, "spec", "path"))
    staying = (labels(one.copy.body).get(ENVIRONMENT) for one in result.head.appliers.values())
    return path.endswith(f"/{folder}") and environment not in staying
