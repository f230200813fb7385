"""What Flux's own CRDs refuse. A tree often lacks them, as when an operator installs Flux.

Under force such a slip deletes the Kustomization or the HelmRelease, and all that goes with it.
"""

import re
from collections.abc import Iterator, Mapping

from render.kube.fields import values_at
from render.kube.kinds import HELM_RELEASE, KUSTOMIZATION
from render.kube.objects import Body, GroupKind, dig, group_kind, is_visible
from render.predict.apiserver.refusal import Refusal
from render.predict.apiserver.validation import CORRECT_IT, choice_faults

_DURATION = re.compile(r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+")
_DURATIONS = (
    *("interval", "retryInterval", "timeout", "chart.spec.interval"),
    *(f"{action}.timeout" for action in ("install", "upgrade", "test", "rollback", "uninstall")),
    *(f"{action}.strategy.retryInterval" for action in ("install", "upgrade")),
)
_LONGEST = {"releaseName": 53, "targetNamespace": 63, "storageNamespace": 63}
_CHOICES: Mapping[GroupKind, Mapping[str, str]] = {
    KUSTOMIZATION: {
        "spec.decryption.provider": "sops",
        "spec.deletionPolicy": "MirrorPrune Delete WaitForTermination Orphan",
        "spec.postBuild.substituteFrom.*.kind": "Secret ConfigMap",
        "spec.sourceRef.kind": "GitRepository OCIRepository Bucket ExternalArtifact",
    },
    HELM_RELEASE: {
        "spec.chart.spec.reconcileStrategy": "ChartVersion Revision",
        "spec.chart.spec.sourceRef.kind": "HelmRepository GitRepository Bucket",
        "spec.chartRef.kind": "OCIRepository HelmChart ExternalArtifact",
        "spec.driftDetection.mode": "enabled warn disabled",
        "spec.install.crds": "Skip Create CreateReplace",
        "spec.install.strategy.name": "RemediateOnFailure RetryOnFailure",
        "spec.uninstall.deletionPropagation": "background foreground orphan",
        "spec.upgrade.crds": "Skip Create CreateReplace",
        "spec.upgrade.remediation.strategy": "rollback uninstall",
        "spec.upgrade.strategy.name": "RemediateOnFailure RetryOnFailure",
        "spec.valuesFrom.*.kind": "Secret ConfigMap",
    },
}


def flux_faults(body: Body, has_definition: bool) -> Iterator[Refusal]:
    """Check one of Flux's objects. With its CRD in the tree, only the CEL rules are left."""
    kind = group_kind(body)
    if kind == HELM_RELEASE and dig(body, "spec", "chart") and dig(body, "spec", "chartRef"):
        yield Refusal("it has both spec.chart and spec.chartRef", "keep one of the two")
    if has_definition or not kind[0].endswith(".toolkit.fluxcd.io"):
        return
    for field in _DURATIONS:
        for path, value in values_at(body, f"spec.{field}").items():
            if is_visible(value) and not _DURATION.fullmatch(value):
                yield Refusal(f"{path} is not a duration", "write it like 90s, 10m or 24h")
    for field, most in _LONGEST.items():
        if is_visible(name := dig(body, "spec", field)) and len(name) > most:
            yield Refusal(f"spec.{field} is longer than {most} characters", "shorten it")
    for reason in choice_faults(body, _CHOICES.get(kind, {})):
        yield Refusal(reason, CORRECT_IT)
