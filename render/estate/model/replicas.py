"""How many Pods a workload has, and the claims that a StatefulSet has for each of them."""

from collections.abc import Mapping
from typing import NamedTuple

from render.kube.objects import Body
from render.yaml.reader import YamlPath

RETENTION = "persistentVolumeClaimRetentionPolicy"
MOST_REPLICAS_WITH_CLAIMS = 100

_DEFAULT_TARGETS = {"cpu": 80}


class Autoscaling(NamedTuple):
    fewest: int
    most: int
    targets: Mapping[str, int]
    """The mean use of `cpu` and `memory` to aim at, in percent of the request."""


class ReplicaClaim(NamedTuple):
    workload: str
    template: str
    pod: str

    @property
    def field(self) -> YamlPath:
        return "workloads", self.workload, "claimTemplates", self.template


def parse_replicas(written: int | Body | None) -> tuple[int | None, Autoscaling | None]:
    """Read the count, or the fewest Pods and their autoscaler."""
    if written is None:
        return None, None
    if isinstance(written, int | float):
        return int(written), None
    targets: dict[str, int] = {
        name: int(written[name]) for name in ("cpu", "memory") if name in written
    }
    fewest, most = int(written.get("min", 1)), int(written["max"])
    return fewest, Autoscaling(fewest, most, targets or _DEFAULT_TARGETS)


def parse_disruption_budget(written: bool | Body) -> Body | None:
    if written is False:
        return None
    return {"maxUnavailable": 1} if written is True or not written else written
