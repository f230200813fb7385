"""The table of controllers that apply objects, and the ways in which they differ.

Code that must treat them differently asks for the difference that it cares about, not for the kind.
What a removal deletes is `deletes` of each typed spec.
"""

from typing import NamedTuple

from render.kube.kinds import HELM_RELEASE, KUSTOMIZATION, RESOURCE_SET
from render.kube.objects import GroupKind, ObjectId


class Controller(NamedTuple):
    """The defaults are those of a controller that applies with github.com/fluxcd/pkg/ssa."""

    kind: GroupKind
    owner_labels: str
    """The prefix of the labels `name` and `namespace`, which it puts on what it applies."""
    deletes_by_label: bool = True
    """It deletes only what has its owner labels. Helm deletes by name, whoever wrote last."""
    dry_runs: bool = True
    """It applies in stages, each after a strict dry run. Helm writes whatever is not refused."""
    corrects_drift: bool = True
    """It applies again at each interval, which also undoes edits by kubectl."""
    always_has_inventory: bool = True
    """Without `status.inventory` it has applied nothing. An older release has none."""
    finalizer_reads_live_marks: bool = True
    """An uninstall reads marks from the manifest that Helm has stored instead."""
    installs_chart: bool = False
    """Its objects are not in Git, so Git can only remove, or mark, the applier as a whole."""


KUSTOMIZE_CONTROLLER = Controller(KUSTOMIZATION, "kustomize.toolkit.fluxcd.io/")
RESOURCE_SET_CONTROLLER = Controller(RESOURCE_SET, "resourceset.fluxcd.controlplane.io/")
HELM_CONTROLLER = Controller(
    HELM_RELEASE,
    "helm.toolkit.fluxcd.io/",
    deletes_by_label=False,
    dry_runs=False,
    corrects_drift=False,
    always_has_inventory=False,
    finalizer_reads_live_marks=False,
    installs_chart=True,
)

CONTROLLERS = {
    controller.kind: controller
    for controller in (KUSTOMIZE_CONTROLLER, RESOURCE_SET_CONTROLLER, HELM_CONTROLLER)
}
"""By the kind of their appliers. Those that delete by label come first."""


def controller_of(applier: ObjectId) -> Controller:
    return CONTROLLERS[applier.group_kind]


def is_release(name: ObjectId) -> bool:
    """Tell whether an object of any kind is an applier that installs a chart."""
    return name.group_kind in CONTROLLERS and controller_of(name).installs_chart
