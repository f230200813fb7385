"""Tell what a controller has yet to do, from the objects alone."""

from collections.abc import Iterator

from tests.conformance.lab.objects import (
    APPLIERS,
    Body,
    Objects,
    claims_of,
    condition,
    is_suspended,
    is_terminating,
    is_true,
    name_for,
    name_of,
    of_kind,
    referred_to,
    status,
)

REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"
_CANNOT_FINALIZE = ("UninstallFailed", "PruneFailed")
_READING_FIELDS = {"decryption", "healthChecks", "postBuild", "serviceAccountName"}
"""With these, a Kustomization depends on objects that are not in its inventory."""
_MOST_FAILURES = 6
"""After that many, a release is taken to retry for ever."""


def unfinished(objects: Objects) -> Iterator[str]:
    uids = {body["metadata"]["uid"] for body in objects.values()}
    for name, body in objects.items():
        owners = {owner["uid"] for owner in body["metadata"].get("ownerReferences", [])}
        if is_terminating(body):
            why = None if _is_held(body, objects) else "is being deleted"
        elif owners and owners.isdisjoint(uids):
            why = "has lost its owner"
        elif body["kind"] in APPLIERS:
            why = None if is_suspended(body) else _applier(body, objects)
        elif body["kind"] in ("Deployment", "ReplicaSet", "StatefulSet"):
            why = _workload(body)
        elif body["kind"] == "PersistentVolume":
            why = _volume(body, objects)
        else:
            why = None
        if why:
            yield f"{name} {why}"


def has_nothing_to_correct(applier: Body, objects: Objects) -> bool:
    """Tell whether a Kustomization's next interval can be spared: it is most of a play's cost."""
    if applier["kind"] != "Kustomization" or not _READING_FIELDS.isdisjoint(applier["spec"]):
        return False
    if not is_true(applier, "Ready") or _source(applier) not in objects:
        return False
    if not _may_go_ahead(applier, objects):
        return False
    for entry in status(applier).get("inventory", {}).get("entries") or []:
        namespace, name, *_, kind = entry["id"].split("_")
        body = objects.get(name_for(kind, namespace, name))
        if body is None or not _is_as_applied(body, applier):
            return False
    return True


def _is_as_applied(body: Body, kustomization: Body) -> bool:
    owner = body["metadata"].get("labels", {}).get("kustomize.toolkit.fluxcd.io/name")
    if is_terminating(body) or owner != kustomization["metadata"]["name"]:
        return False
    written, reconciled = (int(one["metadata"]["resourceVersion"]) for one in (body, kustomization))
    # An applier writes its own status all the time.
    return written < reconciled or body["kind"] in APPLIERS


def _is_held(body: Body, objects: Objects) -> bool:
    """Tell whether a deletion will not end by itself."""
    if body["kind"] in APPLIERS:
        return condition(body, "Ready").get("reason") in _CANNOT_FINALIZE
    if body["kind"] == "PersistentVolumeClaim":
        running = [pod for pod in of_kind(objects, "Pod") if "nodeName" in pod["spec"]]
        return any(name_of(body) in claims_of(pod) for pod in running)
    if body["kind"] == "PersistentVolume":
        return status(body).get("phase") == "Bound"
    if body["kind"] == "Namespace":
        name = body["metadata"]["name"]
        inside = [
            one for one in of_kind(objects, *APPLIERS) if one["metadata"]["namespace"] == name
        ]
        is_refused = is_true(body, "NamespaceDeletionContentFailure")
        return is_refused or any(is_terminating(one) and _is_held(one, objects) for one in inside)
    return False


def _applier(body: Body, objects: Objects) -> str | None:
    ready = condition(body, "Ready")
    seen = [one.get("observedGeneration") for one in status(body).get("conditions", [])]
    requested = body["metadata"].get("annotations", {}).get(REQUESTED_AT)
    if body["metadata"]["generation"] not in [*seen, status(body).get("observedGeneration")]:
        return "has a new spec"
    if requested and requested != status(body).get("lastHandledReconcileAt"):
        return "was asked to reconcile"
    if ready.get("status", "Unknown") == "Unknown":
        return "is reconciling"
    if ready["reason"] == "DependencyNotReady":
        return "no longer has to wait" if _may_go_ahead(body, objects) else None
    if body["kind"] == "HelmRelease":
        return _release(body, objects)
    revision = _source_revision(body, objects)
    has_tried = revision == status(body).get("lastAttemptedRevision")
    return None if has_tried or not revision or ready["status"] == "False" else "has a new revision"


def _may_go_ahead(body: Body, objects: Objects) -> bool:
    names = [referred_to(body, one, body["kind"]) for one in body["spec"].get("dependsOn", [])]
    return all(name in objects and _lets_pass(objects[name], body, objects) for name in names)


def _lets_pass(dependency: Body, dependant: Body, objects: Objects) -> bool:
    """Mirror checkDependencies."""
    if status(dependency).get("observedGeneration") != dependency["metadata"]["generation"]:
        return False
    if dependant["kind"] == "Kustomization" and _source(dependency) == _source(dependant):
        applied = status(dependency).get("lastAppliedRevision")
        if applied != _source_revision(dependant, objects):
            return False
    return is_true(dependency, "Ready")


def _release(body: Body, objects: Objects) -> str | None:
    reconciling, ready = condition(body, "Reconciling"), condition(body, "Ready")
    if ready["reason"] == "SourceNotReady":
        return "has its chart now" if _has_chart(body, objects) else None
    if not reconciling or status(body).get("failures", 0) > _MOST_FAILURES:
        return None
    if reconciling["reason"] == "ProgressingWithRetry":
        return None if reconciling["message"].startswith("retrying after") else "tries again"
    return "is reconciling" if ready["status"] == "True" else None


def _has_chart(release: Body, objects: Objects) -> bool:
    if "chartRef" in release["spec"]:
        source = objects.get(referred_to(release, release["spec"]["chartRef"]))
    else:
        source = objects.get(f"HelmChart/{status(release).get('helmChart')}")
    if source is None:
        return False
    return status(source).get("observedGeneration") == source["metadata"]["generation"]


def _source(kustomization: Body) -> str:
    return referred_to(kustomization, kustomization["spec"]["sourceRef"])


def _source_revision(kustomization: Body, objects: Objects) -> str | None:
    return status(objects.get(_source(kustomization), {})).get("artifact", {}).get("revision")


def _workload(body: Body) -> str | None:
    if status(body).get("observedGeneration") != body["metadata"]["generation"]:
        return "has a new spec"
    pods, ready = (status(body).get(field, 0) for field in ("replicas", "readyReplicas"))
    if body["kind"] == "StatefulSet" and 0 < pods == ready != body["spec"]["replicas"]:
        return "is scaling"
    return None


def _volume(body: Body, objects: Objects) -> str | None:
    wanted = body["spec"].get("claimRef", {})
    claim = objects.get(f"PersistentVolumeClaim/{wanted.get('namespace')}/{wanted.get('name')}")
    if not claim or claim["metadata"]["uid"] != wanted.get("uid") or is_terminating(claim):
        return None
    return "is being bound" if status(claim)["phase"] == "Pending" else None
