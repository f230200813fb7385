"""What `managedFields` tells of a live object: who wrote a field, and so whether it lasts."""

import re
from collections.abc import Iterator

from render.flux.controllers import CONTROLLERS, Controller
from render.flux.helm_release import RESOURCE_POLICY
from render.flux.markers import without_marks
from render.kube.merging import merge
from render.kube.objects import Body, dig, group_kind, list_at, mapping_at

FieldNames = tuple[str, ...]

MARK = re.compile(r"fluxcd.*/(prune|reconcile|ssa|force)$|^helm\.sh/resource-policy$")
_POLICY = ("metadata", "annotations", RESOURCE_POLICY)
_SWITCHES = ("suspend", "force", "deletionPolicy")


def managers_of(live: Body, path: FieldNames) -> set[str]:
    """Name those who wrote a field. For one inside a list, nobody is named."""
    steps = [f"f:{name}" for name in path]
    return {
        str(entry.get("manager"))
        for entry in list_at(live, "metadata", "managedFields")
        if dig(entry, "fieldsV1", *steps) is not None
    }


def kept_by_others(live: Body, old: Body | None, controller: Controller) -> Body:
    """Find the marks and the applier's switches that Git lacks and that an apply leaves in place.

    `flux suspend` is one.
    """
    patch: Body = {}
    for path in _steering_fields(live):
        value = dig(live, *path)
        if value and dig(old, *path) is None and _outlasts_an_apply(live, path, controller):
            for name in reversed(path):
                value = {name: value}
            patch = merge(patch, value, by_name=False)
    return patch


def as_the_finalizer_sees_it(live: Body, controller: Controller) -> Body:
    """Take off a mark that was set by hand, where the finalizer reads a stored manifest."""
    if controller.finalizer_reads_live_marks or not _is_by_others(live, _POLICY, controller):
        return live
    return without_marks(live)


def has_policy_from(controller: Controller, live: Body) -> bool:
    """Tell whether the controller itself has written the object's resource policy."""
    return not managers_of(live, _POLICY).isdisjoint(_own_managers(live, controller))


def _steering_fields(live: Body) -> Iterator[FieldNames]:
    for part in ("labels", "annotations"):
        for name in mapping_at(live, "metadata", part):
            if MARK.search(name):
                yield "metadata", part, name
    if group_kind(live) in CONTROLLERS:
        for name in _SWITCHES:
            yield "spec", name


def _outlasts_an_apply(live: Body, path: FieldNames, controller: Controller) -> bool:
    is_by_kubectl = any(name.startswith("kubectl") for name in managers_of(live, path))
    if is_by_kubectl and controller.corrects_drift:
        return False
    return _is_by_others(live, path, controller)


def _is_by_others(live: Body, path: FieldNames, controller: Controller) -> bool:
    own, managers = _own_managers(live, controller), managers_of(live, path)
    return bool(own and managers) and managers.isdisjoint(own)


def _own_managers(live: Body, controller: Controller) -> set[str]:
    """Know the controller by the owner labels that it has written, whatever it is called."""
    return managers_of(live, ("metadata", "labels", f"{controller.owner_labels}name"))
