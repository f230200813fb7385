"""`claim-replaced`: the data survives, but the workload starts on an empty volume."""

from collections.abc import Iterator

from render.kube.kinds import CLAIM, HELM_RELEASE, STATEFUL_SET
from render.kube.marks import BACKUP_OF
from render.kube.objects import Body, ObjectId, annotations, dig, list_at, mapping_at, pod_spec
from render.predict.findings.data_loss import claim_templates
from render.predict.findings.wording import finding, its_data, listed, why_disposable
from render.predict.model.helm import borrowed_claims, identity, values_of
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.plan import Side
from render.predict.model.state import Key
from render.predict.verdict import Action, Finding, FindingCode, Severity

_SOURCES = ("volumeName", "dataSource", "dataSourceRef", "selector")


def claim_replaced(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    fresh = {fate.key for fate in outcome.fates.values() if _is_new_and_empty(fate)}
    if not fresh:
        return
    starts: dict[str, list[tuple[Key, Key]]] = {}
    for fate in outcome.fates.values():
        for place, claim in _mounts(plan.head, fate.key):
            if claim in fresh:
                starts.setdefault(place, []).append((fate.key, claim))
    told = set()
    # A claim is told of once, by the workload that uses it rather than by its backup job.
    for fate in sorted(outcome.fates.values(), key=lambda fate: fate.key.id.group == "batch"):
        still_mounted = {claim for _, claim in _mounts(plan.head, fate.key)}
        for place, old in _mounts(plan.base, fate.key):
            if old in still_mounted or old in outcome.risks or old not in plan.base.holders:
                continue
            for workload, new in starts.get(place, ()):
                is_same = workload == fate.key or (
                    not fate.after and _succeeds(outcome, workload, fate)
                )
                if (
                    is_same
                    and old not in told
                    and BACKUP_OF not in annotations(plan.base.body(old))
                ):
                    told.add(old)
                    yield _swap(outcome, workload, old, new)


def _swap(outcome: Outcome, workload: Key, old: Key, new: Key) -> Finding:
    body = outcome.plan.base.body(old)
    is_spared = old not in outcome.plan.head.holders
    return finding(
        outcome,
        old,
        FindingCode.CLAIM_REPLACED,
        Severity.ERROR if is_spared else Severity.WARNING,
        f"keeps {its_data(body)}, but {workload} swaps it for {new}, which is new and empty.",
        f"Keep the name {old.id.name}. To move the data, first merge the new claim beside the old "
        "one, copy or restore the data into it, and then switch the workload.",
        chain=(next(iter(outcome.plan.head.holders[workload])), workload, old),
        intended=why_disposable(body),
    )


def claim_unmounted(outcome: Outcome) -> Iterator[Finding]:
    """A volume keeps its name, but now holds scratch space or a claim that nothing defines."""
    plan = outcome.plan
    for fate in outcome.fates.values():
        if fate.action is not Action.CONFIGURED or not fate.after:
            continue
        mounts = dict(_mounts(plan.base, fate.key))
        still_mounted = {claim for _, claim in _mounts(plan.head, fate.key)}
        for volume in list_at(pod_spec(fate.after.body), "volumes"):
            old = mounts.get(f"volume {dig(volume, 'name')}")
            if not old or old in still_mounted or old not in plan.head.holders:
                continue
            name = dig(volume, "persistentVolumeClaim", "claimName")
            if name and Key(old.id._replace(name=str(name)), old.remote) not in plan.head.holders:
                instead = "a claim that this repository does not define"
            elif "emptyDir" in volume or "ephemeral" in volume:
                instead = "scratch space"
            else:
                continue
            body = plan.head.body(old)
            yield finding(
                outcome,
                old,
                FindingCode.CLAIM_REPLACED,
                Severity.WARNING,
                f"keeps {its_data(body)}, but {fate.key} now mounts {instead} in its place.",
                "Check the workload's volumes.",
                intended=why_disposable(body),
            )


def stateful_set_replaced(outcome: Outcome) -> Iterator[Finding]:
    """A StatefulSet's claims are named after it and after their template."""
    sets = [f for f in outcome.fates.values() if f.key.id.group_kind == STATEFUL_SET]
    for fate in sets:
        if not (fate.before and fate.risk) or outcome.owns_data(fate.before.body):
            continue
        if any(container in outcome.risks for container in outcome.plan.containers(fate.key)):
            continue
        old = _templates(fate.before.body)
        if fate.after:
            new = _templates(fate.after.body)
            heirs = [fate.key] if old - new and new - old else []
        else:
            heirs = [
                other.key
                for other in sets
                if other.after
                and old & _templates(other.after.body)
                and _succeeds(outcome, other.key, fate)
            ]
        if heirs:
            yield finding(
                outcome,
                fate.key,
                FindingCode.CLAIM_REPLACED,
                Severity.ERROR,
                f"leaves its Pods' claims from {listed(claim_templates(fate.before.body))} behind, "
                f"and {heirs[0]} starts on new, empty ones.",
                "Keep the names of the StatefulSet and of its claim templates, or create the new "
                "claims from the old volumes first.",
                intended=why_disposable(fate.before.body),
            )
        elif old and not fate.after:
            yield finding(
                outcome,
                fate.key,
                FindingCode.ORPHANED,
                Severity.WARNING,
                "is deleted, and leaves its Pods' claims from "
                f"{listed(claim_templates(fate.before.body))} behind.",
                "Flux never collects them. Delete them by hand once the data is not needed.",
                intended=why_disposable(fate.before.body),
            )


def _templates(body: Body) -> set[str]:
    return {str(dig(t, "metadata", "name")) for t in list_at(body, "spec", "volumeClaimTemplates")}


def _is_new_and_empty(fate: Fate) -> bool:
    if fate.key.id.group_kind != CLAIM or fate.action is not Action.CREATED or not fate.after:
        return False
    return not any(mapping_at(fate.after.body, "spec").get(source) for source in _SOURCES)


def _succeeds(outcome: Outcome, workload: Key, gone: Fate) -> bool:
    """Whether a new workload looks like a removed one under another name or namespace."""
    plan = outcome.plan
    if workload in plan.base.holders or workload.remote != gone.key.remote:
        return False
    if workload.id.namespace != gone.key.id.namespace:
        is_same_owner = plan.head.holders[workload].keys() & plan.base.holders[gone.key].keys()
        return bool(is_same_owner) and workload.id.name == gone.key.id.name
    return _runs(plan.head, workload) == _runs(plan.base, gone.key)


def _runs(side: Side, key: Key) -> object:
    body = side.body(key)
    if key.id.group_kind == HELM_RELEASE:
        return identity(side, key, body)["chart name"]
    images = (str(dig(container, "image")) for container in list_at(pod_spec(body), "containers"))
    return {image.rpartition("/")[2].partition("@")[0].partition(":")[0] for image in images}


def _mounts(side: Side, key: Key) -> Iterator[tuple[str, Key]]:
    """Each claim that a workload or a release uses, by every place that could identify it."""
    body = side.body(key)
    namespace, places = key.id.namespace, []
    if key.id.group_kind == HELM_RELEASE:
        namespace = str(dig(body, "spec", "targetNamespace") or namespace)
        values = values_of(side, key, body)
        places = [(".".join(path), name) for path, name in borrowed_claims(values)]
    pod = pod_spec(body)
    for volume in list_at(pod, "volumes"):
        if name := dig(volume, "persistentVolumeClaim", "claimName"):
            places.append((f"volume {volume.get('name')}", str(name)))
            places += [
                (str(mount.get("mountPath")), str(name))
                for container in list_at(pod, "containers")
                for mount in list_at(container, "volumeMounts")
                if isinstance(mount, dict) and mount.get("name") == volume.get("name")
            ]
    for place, name in places:
        yield place, Key(ObjectId(*CLAIM, namespace, name), key.remote)
