"""`data-abandoned` and `orphaned`: what stays on the cluster after Git lets go of it."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache

from render.flux.helm_release import RELEASE_NAME, HelmRelease
from render.kube.kinds import CLAIM, FLUX_INSTANCE, HELM_RELEASE, KUSTOMIZATION, NAMESPACE
from render.kube.marks import BACKUP_OF, ENVIRONMENT, PROJECT, is_retired
from render.kube.objects import Body, annotations, dig, labels
from render.kube.references import products
from render.predict.findings.unapplied import how_to_check, rests_on_mark
from render.predict.findings.wording import (
    finding,
    is_kept,
    is_precious,
    its_data,
    project_of,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity

_REPOINT = (
    "Flux keeps reading the old path. If the cluster still runs, keep its entry, or point Flux at "
    "the new folder with `flux bootstrap --path`."
)


def data_abandoned(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        if not (changed.before and is_kept(body := changed.before.body)):
            continue
        owner = result.base.owner(changed.key)
        stake = "everything in it" if changed.key.id.group_kind == NAMESPACE else its_data(body)
        if changed.action is Action.ORPHANED:
            message = (
                f"is left behind with {stake}: {_why_left(result, changed.key, changed.before)}. "
                "Nothing manages it any more, and the data does not follow the Project."
            )
            fix = _take_it_along(result, changed.key, body, owner) + _check(result, changed.key)
        elif (
            changed.after
            and not changed.risk
            and _is_renamed(result, body, changed.after.body, owner)
        ):
            message = (
                f"is no longer managed, with {stake}: the Project or its environment has a new "
                f"name, so {owner} is deleted and stops the workloads. A new Kustomization then "
                "adopts whatever has kept its name."
            )
            fix = (
                f"Set `flux.name: {owner.id.name}` for this environment in Project "
                f"{project_of(changed.after.body)}, so that the Kustomization stays the same."
            )
        else:
            continue
        yield finding(
            result,
            changed.key,
            FindingCode.DATA_ABANDONED,
            Severity.ERROR,
            message,
            fix,
            chain=(owner, changed.key),
            intended=why_disposable(body),
        )


def orphaned(result: ClusterResult) -> Iterator[Finding]:
    for entry in _entries_gone(result):
        yield finding(
            result,
            entry,
            FindingCode.ORPHANED,
            Severity.WARNING,
            "is an entry that the head no longer has. What it applied stays on the cluster.",
            _REPOINT,
        )
    adopters = cache(lambda: _adopters(result))
    for changed in result.objects.values():
        if (
            changed.action is not Action.ORPHANED
            or not changed.before
            or is_kept(changed.before.body)
        ):
            continue
        body = changed.before.body
        is_data = is_precious(result, body)
        owner = result.base.owner(changed.key)
        lingers = result.spec(owner) and owner not in result.head.appliers
        if lingers and owner != changed.key and not is_data:
            continue  # the warning on its Kustomization stands for it
        if adopter := _adopter(adopters(), changed.key, body):
            yield finding(
                result,
                changed.key,
                FindingCode.ORPHANED,
                Severity.NOTE,
                f"leaves {owner} and stays on the cluster, where {adopter} takes it over.",
                "Nothing to do.",
            )
            continue
        fix = "Flux never deletes it. Delete it by hand only once nothing needs it."
        if not result.head.appliers:
            fix = _REPOINT
        fix += _check(result, changed.key)
        runs = changed.key.id.group_kind == KUSTOMIZATION
        yield finding(
            result,
            changed.key,
            FindingCode.ORPHANED,
            Severity.WARNING,
            f"stays on the cluster, {'still reconciling' if runs else 'unmanaged'}: "
            f"{_why_left(result, changed.key, changed.before)}.",
            fix,
            intended="retired" if is_retired(body) else None,
        )


def _adopters(result: ClusterResult) -> dict[Hashable, Key]:
    """Index the head's objects by what their controllers go on managing."""
    found: dict[Hashable, Key] = {}
    for key in result.head.owners:
        kind, body = key.id.group_kind, result.head.body(key)
        if kind == HELM_RELEASE:
            found.setdefault((kind, HelmRelease.parse(body).target.name), key)
        elif kind == FLUX_INSTANCE:
            found.setdefault((kind, "flux"), key)
        for made in products(body):
            found.setdefault(made, key)
    return found


def _adopter(adopters: Mapping[Hashable, Key], key: Key, body: Body) -> Key | None:
    """Find the object whose controller goes on managing an orphan."""
    release = annotations(body).get(RELEASE_NAME)
    part_of = labels(body).get("app.kubernetes.io/part-of")
    ties = (key.id, (HELM_RELEASE, str(release)), (FLUX_INSTANCE, str(part_of)))
    return next((adopters[tie] for tie in ties if tie in adopters), None)


def _check(result: ClusterResult, key: Key) -> str:
    return f" {how_to_check(key)}" if rests_on_mark(result, key) else ""


def _entries_gone(result: ClusterResult) -> list[Key]:
    gone = (key for key in result.base.entries if key not in result.head.appliers)
    return [key for key in gone if key not in result.objects]


def _why_left(result: ClusterResult, key: Key, live: Copy) -> str:
    owner = result.base.owner(key)
    if not result.head.appliers:
        return "the cluster's entry is gone"
    before, after = result.base.appliers[owner], result.head.appliers.get(owner)
    if after and after.target != before.target:
        return f"{owner} now applies to another cluster"
    if not after and result.spec(owner):
        return f"no entry leads to {owner} any more"
    act = f"{owner} no longer builds it" if after else f"{owner} is deleted"
    if result.observed and result.observed.labelled.get(key, owner) != owner:
        return f"{act}, but its labels on the cluster do not name that owner"
    if live.spared:
        return f"{act}, and its mark protects it"
    return f"{act}, and {'does not prune' if after else 'leaves what it applied'}"


def _is_renamed(result: ClusterResult, before: Body, after: Body, owner: Key) -> bool:
    old, new = ([labels(body).get(x) for x in (PROJECT, ENVIRONMENT)] for body in (before, after))
    return bool(old[0] and new[0]) and old != new and owner not in result.head.appliers


def _take_it_along(result: ClusterResult, key: Key, body: Body, owner: Key) -> str:
    project = project_of(body)
    if not project:
        return "Put it back in Git."
    environment = labels(body).get(ENVIRONMENT, "ENV")
    namespace = key.id.namespace or key.id.name
    retire = f"first merge a change that sets `retire: <reason>` on Project {project}"
    version = result.head.appliers.get(owner)
    if version is None:
        return _bring_it_back(result, owner, project, str(environment), namespace)
    if key.id.group_kind == NAMESPACE or all(k.id.namespace != namespace for k in version.objects):
        return (
            f"Keep the namespace {namespace} with `namespace.name`. To move, add a second "
            f"Project in the new namespace, restore a backup there, and {retire}, then delete it."
        )
    if claim := annotations(body).get(BACKUP_OF):
        return (
            f"Keep claim {claim} under its name and with its backups. To remove both, first "
            f"merge `retire: <reason>` on that claim."
        )
    if key.id.group_kind == CLAIM:
        return (
            f"Keep claim {key.id.name} in Project {project}: a claim cannot be renamed. To remove "
            "it, first merge a change that sets `retire: <reason>` on it, then delete it."
        )
    return f"Keep it in Project {project} under this name, or {retire}."


def _bring_it_back(
    result: ClusterResult, owner: Key, project: str, environment: str, namespace: str
) -> str:
    """For a Project whose Kustomization goes. What arrives in its place tells why."""
    if cluster := result.arrivals.get(owner.id):
        return (
            f"To change cluster, to {cluster}: first merge a change that sets `paused: true` on "
            "the workloads, and take a last backup. Then make this change, accept this finding, "
            "and restore the backup there. Or run it in both places, as two environments, and "
            "retire the old one."
        )
    cluster = result.cluster_of(owner)
    path = str(dig(result.base.appliers[owner].copy.body, "spec", "path"))
    staying = (labels(v.copy.body).get(ENVIRONMENT) for v in result.head.appliers.values())
    is_dropped = path.endswith(f"/{environment}.{cluster}/{project}") and environment not in staying
    remove = (
        f"To remove the Project, put it back and first merge a change that sets "
        f"`retire: <reason>` on Project {project}, then delete it."
    )
    if is_dropped:
        remove = (
            f"To take {environment} off {cluster}, put that cluster back under `clusters` and "
            f"first merge a change that sets `retire: <reason>` on it. {remove}"
        )
    new = (
        labels(v.copy.body)
        for k, v in result.head.appliers.items()
        if k not in result.base.appliers
    )
    if any(found.get(PROJECT) == project or found.get(ENVIRONMENT) == environment for found in new):
        return (
            f"If it or its environment was renamed, set `flux.name: {owner.id.name}` and keep the "
            f"namespace {namespace} with `namespace.name`. {remove}"
        )
    return (
        f"{remove} If {environment} has gained `promoteFrom`, pin what runs there: `render promote "
        f"{project} --to {environment} --from REV --reason TEXT`."
    )
