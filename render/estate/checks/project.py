"""Check a whole Placement."""

from render.diagnostics import Code, Problems
from render.estate.checks.checker import SpecChecker
from render.estate.checks.claim import check_claim
from render.estate.checks.config import check_config
from render.estate.checks.release import check_release
from render.estate.checks.route import check_route
from render.estate.checks.secret import check_secret
from render.estate.checks.workload import check_workload
from render.estate.placement import Placement

_LONGEST_LABEL = 63


def check_placement(placement: Placement, problems: Problems) -> None:
    check, project = SpecChecker(placement, problems), placement.project
    _check_names(check)
    _check_namespace(check)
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
    placement, project = check.placement, check.project
    field = ("namespace", "name") if project.namespace.name else ("name",)
    check.fits(field, "namespace", placement.namespace, _LONGEST_LABEL, key=False)
    # Flux puts the Kustomization's name in a label of every object.
    field = ("flux", "name") if project.flux.name else ("name",)
    check.fits(field, "Kustomization", placement.kustomization, _LONGEST_LABEL, key=False)


def _check_namespace(check: SpecChecker) -> None:
    namespace = check.project.namespace
    if namespace.create:
        if not namespace.create_only and check.project.flux.namespace == check.placement.namespace:
            cause = (
                "the Kustomization is in the namespace that it creates, so Flux can create neither"
            )
            fix = "create the namespace elsewhere, and write 'namespace: {createOnly: true}' here"
            check.warn(("flux", "namespace"), Code.CYCLE, cause, fix)
        return
    settings = {
        "labels": namespace.labels,
        "annotations": namespace.annotations,
        "createOnly": namespace.create_only,
    }
    for name, value in settings.items():
        if value:
            cause = f"with 'create: false' there is no Namespace to take {name}"
            fix = "move it to the Project that creates the namespace"
            check.report(("namespace", name), Code.CONFLICT, cause, fix)
