"""What the controllers write on the cluster: inventories, readiness and owner labels."""

import re
from collections.abc import Iterator

from render.flux.controllers import CONTROLLERS
from render.flux.helm_release import HelmRelease
from render.kube.kinds import HELM_RELEASE
from render.kube.objects import Body, ObjectId, dig, group_kind, labels, list_at, mapping_at


def inventory(applier: Body) -> dict[ObjectId, str] | None:
    """Map each object that it applied to its apiVersion. Mirrors cli-utils' ParseObjMetadata."""
    if not isinstance(dig(applier, "status", "inventory"), dict):
        return None
    found = {}
    for entry in list_at(applier, "status", "inventory", "entries"):
        if parts := re.fullmatch(r"([^_]*)_(.+)_([^_]*)_([^_]+)", str(dig(entry, "id"))):
            namespace, name, group, kind = parts.groups()
            api_version = f"{group}/{dig(entry, 'v')}".removeprefix("/")
            found[ObjectId(group, kind, namespace, name.replace("__", ":"))] = api_version
    return found


def labelled_owners(body: Body) -> Iterator[ObjectId]:
    """List the appliers that its labels name, those that prune by them first."""
    found = labels(body)
    for kind, controller in CONTROLLERS.items():
        prefix = controller.owner_labels
        if name := found.get(f"{prefix}name"):
            yield ObjectId(*kind, str(found.get(f"{prefix}namespace")), str(name))


def why_not_ready(applier: Body) -> str | None:
    """Give the reason of its Ready condition. The message is left out: it may quote a Secret."""
    ready = _condition(applier, "Ready")
    if ready.get("status") != "True":
        return f"it is not ready ({ready.get('reason') or 'never reconciled'})"
    generation = dig(applier, "metadata", "generation")
    if dig(applier, "status", "observedGeneration") not in (None, generation):
        return "it has not acted on its latest spec"
    return None


def is_stalled(applier: Body) -> bool:
    """Tell whether it has given up, until its spec or its inputs change."""
    return _condition(applier, "Stalled").get("status") == "True"


def _condition(applier: Body, wanted: str) -> Body:
    conditions = list_at(applier, "status", "conditions")
    return mapping_at(next((one for one in conditions if dig(one, "type") == wanted), None))


def applied_commit(applier: Body) -> str | None:
    """Find the commit of its last full reconcile. For an OCI source that is the origin's."""
    status = mapping_at(applier, "status")
    revision = status.get("lastAppliedOriginRevision") or status.get("lastAppliedRevision")
    found = re.search(r"sha1:([0-9a-f]{40})$", str(revision))
    return found[1] if found else None


def installed_release(release: Body) -> Body:
    """Find the newest item of a HelmRelease's history."""
    return mapping_at(next(iter(list_at(release, "status", "history")), None))


def as_installed(applier: Body) -> Body:
    """Point a HelmRelease at the release that it has, which its spec may no longer name."""
    if group_kind(applier) != HELM_RELEASE or not (last := installed_release(applier)):
        return applier
    target = HelmRelease.parse(applier).target
    stored = (last.get("name"), last.get("namespace"), dig(applier, "status", "storageNamespace"))
    installed = [was or wanted for was, wanted in zip(stored, target, strict=True)]
    if installed == list(target):
        return applier
    fields = zip(("releaseName", "targetNamespace", "storageNamespace"), installed, strict=True)
    return {**applier, "spec": {**mapping_at(applier, "spec"), **dict(fields)}}
