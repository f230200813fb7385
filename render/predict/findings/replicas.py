"""`replicas-reset`: a workload drops to one Pod as an autoscaler takes over its count."""

from collections.abc import Iterator

from render.kube.kinds import DEPLOYMENT, STATEFUL_SET
from render.kube.objects import dig, mapping_at
from render.kube.stateful_sets import AUTOSCALERS, deletes_claims
from render.predict.findings.wording import finding
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity


def replicas_reset(result: ClusterResult) -> Iterator[Finding]:
    """Find a count that goes from Git while no one else owns it. The API server then sets 1."""
    for key, old, new in result.edits():
        if key.id.group_kind not in (DEPLOYMENT, STATEFUL_SET):
            continue
        count = dig(old, "spec", "replicas")
        is_dropped = isinstance(count, int) and count > 1 and dig(new, "spec", "replicas") is None
        # Under `whenScaled: Delete` the same drop is reported as a loss.
        if is_dropped and not deletes_claims(new, "whenScaled") and _has_autoscaler(result, key):
            yield finding(
                result,
                key,
                FindingCode.REPLICAS_RESET,
                Severity.WARNING,
                f"loses `replicas`, so its {count} Pods drop to one until the autoscaler's first "
                "pass.",
                f"Before you merge, give the count a second owner: `kubectl -n {key.id.namespace} "
                f"apply --server-side --field-manager=autoscaler-handover -f -` with only the "
                f"{key.id.kind}'s name and `spec.replicas: {count}`.",
            )


def _has_autoscaler(result: ClusterResult, workload: Key) -> bool:
    for key in result.head.owners:
        if key.id.group_kind in AUTOSCALERS and key.id.namespace == workload.id.namespace:
            target = mapping_at(result.head.body(key), "spec", "scaleTargetRef")
            if (target.get("kind", "Deployment"), target.get("name")) == (
                workload.id.kind,
                workload.id.name,
            ):
                return True
    return False
