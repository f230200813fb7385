"""A Project in one environment, as typed values with their defaults filled in."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from render.diagnostics import Code, Problems
from render.estate.model.checker import Fields, SpecChecker
from render.estate.model.claim import Claim, check_claim, parse_claim
from render.estate.model.config import check_config
from render.estate.model.release import Release, check_release, parse_release
from render.estate.model.replicas import ReplicaClaim, replica_claims
from render.estate.model.route import Route, check_route, parse_route
from render.estate.model.secret import Secret, check_secret, parse_secret
from render.estate.model.workload import Workload, check_workload, parse_workload

if TYPE_CHECKING:
    from render.estate.placement import Placement

_LONGEST_LABEL = 63


class Project(NamedTuple):
    name: str
    owner: str | None
    depends_on: Sequence[str]
    flux: Fields
    namespace: Fields
    claims: Mapping[str, Claim]
    """With those that its releases' charts make."""
    replica_claims: Mapping[str, ReplicaClaim]
    """Those of `claims` that belong to one replica of a StatefulSet."""
    workloads: Mapping[str, Workload]
    secrets: Mapping[str, Secret]
    configs: Mapping[str, Fields]
    routes: Mapping[str, Route]
    releases: Mapping[str, Release]
    manifests: Sequence[str]
    patches: Sequence[str | Fields]
    retire: str | None
    shared: bool | None
    """None if the Project does not say."""

    def users_of(self, claim: str) -> list[Workload]:
        """The workloads that mount a claim, those that hold it all the time first."""
        users = [workload for workload in self.workloads.values() if claim in workload.claims]
        if replica := self.replica_claims.get(claim):
            users.insert(0, self.workloads[replica.workload])
        return sorted(users, key=lambda workload: not workload.is_running)


def build_project(data: Fields) -> Project:
    """From fields that satisfy the schema. Named things are sorted, so their order is no input."""

    def section(name: str) -> dict[str, Fields]:
        return dict(sorted(data.get(name, {}).items()))

    def parse_workloads() -> dict[str, Workload]:
        return {n: parse_workload(n, fields, claims) for n, fields in section("workloads").items()}

    claims = section("claims")
    workloads = parse_workloads()
    replicas = {n: of for each in workloads.values() for n, of in replica_claims(each).items()}
    if replicas:
        # One that is declared by name wins: a template cannot change, so that is how a claim grows.
        made = {
            n: workloads[of.workload].claim_templates[of.template] for n, of in replicas.items()
        }
        claims = dict(sorted({**made, **claims}.items()))
        workloads = parse_workloads()
    releases = {name: parse_release(name, each) for name, each in section("releases").items()}
    all_claims = {name: parse_claim(name, fields) for name, fields in claims.items()}
    for release in releases.values():
        all_claims = {**release.claims, **all_claims}
    return Project(
        name=data["name"],
        owner=data.get("owner"),
        depends_on=data.get("dependsOn", ()),
        flux=data.get("flux", {}),
        namespace=data.get("namespace", {}),
        claims=dict(sorted(all_claims.items())),
        replica_claims=replicas,
        workloads=workloads,
        secrets={name: parse_secret(fields) for name, fields in section("secrets").items()},
        configs=section("configs"),
        routes={name: parse_route(name, fields) for name, fields in section("routes").items()},
        releases=releases,
        manifests=data.get("manifests", ()),
        patches=data.get("patches", ()),
        retire=data.get("retire"),
        shared=data.get("shared"),
    )


def check_placement(placement: "Placement", problems: Problems) -> None:
    check, project = SpecChecker(placement, problems), placement.project
    _check_names(check)
    for claim in project.claims.values():
        check_claim(check, ("claims", claim.name), claim)
    for workload in project.workloads.values():
        check_workload(check, ("workloads", workload.name), workload)
    for name, secret in project.secrets.items():
        check_secret(check, ("secrets", name), secret)
    for name, config in project.configs.items():
        check_config(check, ("configs", name), config)
    for name, route in project.routes.items():
        check_route(check, ("routes", name), route)
    for name, release in project.releases.items():
        check_release(check, ("releases", name), release)


def _check_names(check: SpecChecker) -> None:
    placement, namespace = check.placement, check.project.namespace
    field = ("namespace", "name") if "name" in namespace else ("name",)
    check.fits(field, "namespace", placement.namespace, _LONGEST_LABEL, key=False)
    # Flux puts the Kustomization's name in a label of every object.
    is_derived = placement.kustomization == "-".join(placement.key)
    field = ("name",) if is_derived else ("flux", "name")
    check.fits(field, "Kustomization", placement.kustomization, _LONGEST_LABEL, key=False)
    is_ours = placement.owns_namespace and not namespace.get("createOnly")
    if is_ours and check.project.flux.get("namespace") == placement.namespace:
        cause = "the Kustomization is in the namespace that it creates, so Flux can create neither"
        fix = "create the namespace elsewhere, and write 'namespace: {createOnly: true}' here"
        check.warn(("flux", "namespace"), Code.CYCLE, cause, fix)
    if not placement.owns_namespace:
        for key in ("labels", "annotations", "createOnly"):
            if namespace.get(key):
                cause = f"with 'create: false' there is no Namespace to take {key}"
                fix = "move it to the Project that creates the namespace"
                check.report(("namespace", key), Code.CONFLICT, cause, fix)
