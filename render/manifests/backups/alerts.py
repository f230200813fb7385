"""The alerts for a backup that is overdue and a backup claim that is filling."""

from collections.abc import Iterator

from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.objects import Body
from render.kube.schedules import longest_gap
from render.manifests.item import new_object

FULL_PERCENT = 85
_LEAST_GRACE_SECONDS = 2 * 3600


def backup_alerts(placement: Placement, claim: Claim, cron_job: Body) -> Iterator[Body]:
    """Make a PrometheusRule over the metrics of kube-state-metrics and the kubelet."""
    labels = placement.platform.monitoring
    if labels is None or placement.project.retire or cron_job["spec"].get("suspend"):
        return
    name, namespace = cron_job["metadata"]["name"], placement.namespace
    period = longest_gap(cron_job["spec"]["schedule"])
    overdue = period + max(_LEAST_GRACE_SECONDS, period // 4)
    job = f'{{namespace="{namespace}", cronjob="{name}"}}'
    store = f'{{namespace="{namespace}", persistentvolumeclaim="{name}"}}'
    last = f"max(kube_cronjob_status_last_successful_time{job}) or max(kube_cronjob_created{job})"
    free = (
        f"min(kubelet_volume_stats_available_bytes{store}"
        f" / kubelet_volume_stats_capacity_bytes{store})"
    )

    def alert(title: str, expression: str, severity: str, summary: str, fix: str) -> Body:
        return {
            "alert": title,
            "expr": expression,
            "for": "15m",
            "labels": {"severity": severity, "namespace": namespace, "claim": claim.name},
            "annotations": {"summary": summary, "description": fix},
        }

    rules = [
        alert(
            "BackupOverdue",
            # A CronJob that is gone, or no metrics at all, must not look like success.
            f"time() - ({last} or vector(0)) > {overdue}",
            "critical",
            f"Claim {namespace}/{claim.name} has had no good backup for {overdue // 3600} hours.",
            f"Read the log of the last Job of the CronJob {name}.",
        ),
        alert(
            "BackupClaimFilling",
            # The claim is measured only while a Job mounts it.
            f"100 * (1 - last_over_time({free}[{overdue}s:1m])) > {FULL_PERCENT}",
            "warning",
            f"Backup claim {namespace}/{name} is more than {FULL_PERCENT}% full.",
            "Raise the claim's backup.size. When it is full, the oldest snapshots go early.",
        ),
    ]
    spec = {"groups": [{"name": name, "rules": rules}]}
    body = new_object(placement, "monitoring.coreos.com/v1", "PrometheusRule", name, spec=spec)
    body["metadata"]["labels"] = {**labels, **body["metadata"]["labels"]}
    yield body
