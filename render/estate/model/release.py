"""A release: a Helm chart with its values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from render.estate.model.claim import Claim, parse_claim
from render.kube.marks import Durability
from render.kube.objects import Body


class Release(NamedTuple):
    name: str
    namespace: str | None
    """None for the Project's."""
    chart: str
    repository: str | None
    version: str
    """Like `chart`, empty with `chart_ref`."""
    source_ref: Body | None
    chart_ref: Body | None
    values: Body
    values_from: Sequence[Body]
    durability: Durability
    retire: str | None
    metadata: Body
    rest: Body
    """Its `spec`, in Flux's own form."""
    claims: Mapping[str, Claim]
    """Those that its chart makes."""


def parse_release(name: str, fields: Body) -> Release:
    durability = Durability(fields.get("durability", Durability.KEPT))
    inherited = {"durability": durability, "retire": fields.get("retire")}
    claims = {
        claim: parse_claim(claim, {**own, **inherited})._replace(release=name)
        for claim, own in sorted(fields.get("claims", {}).items())
    }
    return Release(
        name=name,
        namespace=fields.get("namespace"),
        chart=fields.get("chart", ""),
        repository=fields.get("repository"),
        version=fields.get("version", ""),
        source_ref=fields.get("sourceRef"),
        chart_ref=fields.get("chartRef"),
        values=fields.get("values", {}),
        values_from=fields.get("valuesFrom", ()),
        durability=durability,
        retire=fields.get("retire"),
        metadata=fields.get("metadata", {}),
        rest=fields.get("spec", {}),
        claims=claims,
    )


def remediations(spec: Body) -> dict[str, str]:
    """Say what a HelmRelease does after a failed `install` and `upgrade`, if they remediate."""
    if "install" not in spec and "upgrade" not in spec:
        return {}
    from render.flux.helm_release import HelmRelease, Remediation  # slow to import

    release = HelmRelease.parse({"spec": spec})
    found = {"install": release.install.remediation, "upgrade": release.upgrade.remediation}
    return {action: what for action, what in found.items() if what is not Remediation.NONE}


def uninstalling_actions(spec: Body) -> Iterator[tuple[str, str, str]]:
    """List each action whose failure uninstalls the release, with a cause and a fix."""
    for action, remediation in remediations(spec).items():
        if remediation == "uninstall":
            cause = f"a failed {action} would uninstall the release, and delete the data it keeps"
            fix = f"remove {action}.remediation, since the release is tried again without it"
            yield action, cause, fix + "; or declare it 'durability: reconstructible'"
