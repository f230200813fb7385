"""`data-abandoned` and `orphaned`: what stays on the cluster after Git lets go of it."""

from collections.abc import Iterator

from render.kube.kinds import CLAIM, KUSTOMIZATION, NAMESPACE
from render.kube.marks import BACKUP_OF, ENVIRONMENT, PROJECT, PRUNE_DISABLED, is_retired
from render.kube.objects import Body, annotations, labels
from render.predict.findings.wording import (
    finding,
    is_kept,
    is_precious,
    its_data,
    project_of,
    why_disposable,
)
from render.predict.model.outcome import Outcome
from render.predict.model.state import Copy, Key
from render.predict.verdict import Action, Finding, FindingCode, Severity

_REPOINT = (
    "Flux keeps reading the old path. If the cluster lives on, keep its entry, or point Flux at "
    "the new folder with `flux bootstrap --path`."
)


def data_abandoned(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        if not (fate.before and is_kept(body := fate.before.body)):
            continue
        owner = _base_owner(outcome, fate.key)
        stake = "everything in it" if fate.key.id.group_kind == NAMESPACE else its_data(body)
        if fate.action is Action.ORPHANED:
            message = (
                f"is left behind with {stake}: {_why_left(outcome, fate.key, fate.before)}. "
                "Nothing manages it any more, and the data does not follow the Project."
            )
            fix = _take_it_along(outcome, fate.key, body, owner)
        elif fate.after and not fate.risk and _is_renamed(outcome, body, fate.after.body, owner):
            message = (
                f"is let go, with {stake}: the Project or its environment has a new name, so "
                f"{owner} is deleted and stops the workloads. A new Kustomization then adopts "
                "whatever has kept its name."
            )
            fix = (
                f"Set `flux.name: {owner.id.name}` for this environment in Project "
                f"{project_of(fate.after.body)}, so that the same Kustomization carries on."
            )
        else:
            continue
        yield finding(
            outcome,
            fate.key,
            FindingCode.DATA_ABANDONED,
            Severity.ERROR,
            message,
            fix,
            chain=(owner, fate.key),
            intended=why_disposable(body),
        )


def orphaned(outcome: Outcome) -> Iterator[Finding]:
    for entry in _entries_gone(outcome):
        yield finding(
            outcome,
            entry,
            FindingCode.ORPHANED,
            Severity.WARNING,
            "is an entry that the head no longer has. What it applied stays on the cluster.",
            _REPOINT,
        )
    for fate in outcome.fates.values():
        if fate.action is not Action.ORPHANED or not fate.before or is_kept(fate.before.body):
            continue
        body = fate.before.body
        is_data = is_precious(outcome, body)
        owner = _base_owner(outcome, fate.key)
        lingers = owner in outcome.settled.status and owner not in outcome.plan.head.versions
        if lingers and owner != fate.key and not is_data:
            continue  # the warning on its Kustomization stands for it
        fix = "Flux never collects it. Delete it by hand only once nothing needs it."
        if not outcome.plan.head.versions:
            fix = _REPOINT
        if is_data and (fate.before.excluded or fate.before.if_not_present):
            fix += (
                f" Before you merge, check that the live object has `{PRUNE_DISABLED}`: "
                "a mark added to a skipped object never landed."
            )
        runs = fate.key.id.group_kind == KUSTOMIZATION
        yield finding(
            outcome,
            fate.key,
            FindingCode.ORPHANED,
            Severity.WARNING,
            f"stays on the cluster, {'still reconciling' if runs else 'unmanaged'}: "
            f"{_why_left(outcome, fate.key, fate.before)}.",
            fix,
            intended="retired" if is_retired(body) else None,
        )


def _base_owner(outcome: Outcome, key: Key) -> Key:
    return next(iter(outcome.plan.base.holders[key]))


def _entries_gone(outcome: Outcome) -> list[Key]:
    plan = outcome.plan
    gone = (key for key in plan.base.roots if key not in plan.head.versions)
    return [key for key in gone if key not in outcome.fates]


def _why_left(outcome: Outcome, key: Key, live: Copy) -> str:
    owner, plan = _base_owner(outcome, key), outcome.plan
    if not plan.head.versions:
        return "the cluster's entry is gone"
    before, after = plan.base.versions[owner], plan.head.versions.get(owner)
    if after and after.target != before.target:
        return f"{owner} now applies to another cluster"
    if not after and owner in outcome.settled.status:
        return f"no entry leads to {owner} any more"
    act = f"{owner} no longer builds it" if after else f"{owner} is deleted"
    if live.spared:
        return f"{act}, and its mark spares it"
    return f"{act}, and {'does not prune' if after else 'leaves what it applied'}"


def _is_renamed(outcome: Outcome, before: Body, after: Body, owner: Key) -> bool:
    old, new = ([labels(body).get(x) for x in (PROJECT, ENVIRONMENT)] for body in (before, after))
    return bool(old[0] and new[0]) and old != new and owner not in outcome.plan.head.versions


def _take_it_along(outcome: Outcome, key: Key, body: Body, owner: Key) -> str:
    project = project_of(body)
    if not project:
        return "Put it back in Git."
    environment = labels(body).get(ENVIRONMENT, "ENV")
    namespace = key.id.namespace or key.id.name
    retire = f"first merge `retire: <reason>` on Project {project}"
    version = outcome.plan.head.versions.get(owner)
    if version is None:
        return _bring_it_back(outcome, owner, project, str(environment), namespace)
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
            "it, first merge `retire: <reason>` on it, then delete it."
        )
    return f"Keep it in Project {project} under this name, or {retire}."


def _bring_it_back(
    outcome: Outcome, owner: Key, project: str, environment: str, namespace: str
) -> str:
    """For a Project whose Kustomization goes. What arrives in its place tells why."""
    if cluster := outcome.arrivals.get(owner.id):
        return (
            f"To change cluster, to {cluster}: first merge `paused: true` on the workloads and "
            "take a last backup. Then make this change, accept this finding, and restore the "
            "backup there. Or run it in both places, as two environments, and retire the old one."
        )
    remove = (
        f"To remove the Project, put it back and first merge `retire: <reason>` on Project "
        f"{project}, then delete it."
    )
    if {(PROJECT, project), (ENVIRONMENT, environment)} & outcome.arriving_labels:
        return (
            f"If it or its environment was renamed, set `flux.name: {owner.id.name}` and keep the "
            f"namespace {namespace} with `namespace.name`. {remove}"
        )
    return (
        f"{remove} If {environment} has gained `promoteFrom`, pin what runs there: `render promote "
        f"{project} --to {environment} --from REV --reason TEXT`."
    )
