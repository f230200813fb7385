"""A container's probes, from its `health`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.kube.objects import Body

ACTION_FIELDS = ("port", "path", "command")
_KINDS = ("readiness", "liveness", "startup")


class Probe(NamedTuple):
    kind: str
    """`readiness`, `liveness` or `startup`."""
    command: Sequence[str] | None
    port: str | None
    """A name or a number."""
    path: str | None
    timings: Mapping[str, int]
    """By Kubernetes' names."""


def parse_probes(health: Body | None) -> list[Probe]:
    """Read the readiness probe, and the two others, which start from it."""
    if not health:
        return []
    shared = {key: value for key, value in health.items() if key not in _KINDS}
    probes = []
    if health.get("readiness", True):
        probes.append(_probe("readiness", shared))
    for kind in ("liveness", "startup"):
        own = health.get(kind, False)
        if own is not False:
            probes.append(_probe(kind, _on_top_of(shared, {} if own is True else own)))
    return probes


def _on_top_of(shared: Body, own: Body) -> Body:
    unfit = {"successThreshold"}  # Kubernetes allows only 1 on these probes
    if "command" in own:
        unfit |= {"port", "path"}
    elif "port" in own or "path" in own:
        unfit.add("command")
    return {**{key: value for key, value in shared.items() if key not in unfit}, **own}


def _probe(kind: str, fields: Body) -> Probe:
    timings = {key: int(fields[key]) for key in sorted(fields) if key not in ACTION_FIELDS}
    return Probe(kind, fields.get("command"), fields.get("port"), fields.get("path"), timings)
